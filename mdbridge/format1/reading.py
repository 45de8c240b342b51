"""Reads a task's title, summary and answers as format 1 does.

This reading must never change: an old copy of a file would then hold new edits and new answers.
"""

from mdbridge.document import Answer, Task


def title_of(task: Task) -> str:
    """Return the title as plain text, without tags, `due:`, `@done(…)` and markers.

    Unlike `Task.head`, it keeps what other tools add: "*Pay* ⏫ #home" gives "Pay ⏫".
    """
    return task.title


def summary_of(task: Task) -> str:
    """Return the quote's first line as plain text, or "" if it is code, a marker or an answer."""
    return task.summary


def answers_of(task: Task) -> tuple[Answer, ...]:
    """Return the answers under a format 1 ticket, with any private text still in them."""
    return task.answers


def has_unlabelled_reply(task: Task) -> bool:
    """Whether there is no answer, but words on the question's line or a label out of place."""
    return task.has_unlabelled_reply
