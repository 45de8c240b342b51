"""A parsed task as the readers above `mdbridge.document` give it."""

from weakref import WeakKeyDictionary

from mdbridge import document
from mdbridge.answers import answers_in
from mdbridge.document import format1

_DOCUMENTS = WeakKeyDictionary()


def parse(text):
    """Parse the text, and remember its blocks so that `answers_of` needs only a task."""
    parsed = document.parse(text)
    _DOCUMENTS.update(dict.fromkeys(parsed.tasks, document.Document(text, (), parsed.blocks)))
    return parsed


def answers_of(task):
    if task.ticket_format == 1:
        return format1.answers_of(task)
    return tuple(answers_in(_DOCUMENTS[task], task))
