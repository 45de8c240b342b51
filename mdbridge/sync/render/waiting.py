"""The notes that the file gets while the board cannot be reached."""

from collections.abc import Collection

from mdbridge.document import Editor
from mdbridge.quote.place import QuoteInFile
from mdbridge.sync.fields import has_edited_field
from mdbridge.sync.hidden_line import Sharing
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.ticket_line import TicketLine, with_note


def render_waiting(
    index: TicketIndex, sent: Collection[str], reason: str, share: Collection[str]
) -> str:
    """Return the text with a note under each task that holds something for the tracker."""
    editor = Editor(index.document)
    for line in index.lines.values():
        if line.said.unclear:
            line.write_note(editor, f"Held: {line.said.unclear}", line.hidden.state)
        elif _has_unsent_typing(line, sent, share):
            line.write_note(editor, reason, line.hidden.state)
    for each in index.agent_tasks:
        if not each.task.checked:
            place = QuoteInFile(index.document, each.task, index.profile.bot)
            place.write(editor, with_note(place.quote_alone, reason))
    return editor.render()


def _has_unsent_typing(line: TicketLine, sent: Collection[str], share: Collection[str]) -> bool:
    is_described = "description" in share and line.hidden.sharing("description") is Sharing.ON
    return bool(
        line.edited_state
        or has_edited_field(line)
        or line.said.needs_ticket
        or any(answer.key not in sent for answer in line.answers)
        or (is_described and line.has_edited_description)
    )
