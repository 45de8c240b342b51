"""The note under a task, which says why something that was typed there is not sent. No I/O."""

import re
from collections.abc import Collection

from mdbridge.document import Editor, flatten
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import Place
from mdbridge.sync.read import TicketIndex
from mdbridge.sync.record import GONE, Sharing
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import OFF_BOARD

_STANDING_NOTES = {
    OFF_BOARD: "This ticket has left the board.",
    GONE: "This ticket was deleted or moved away.",
}


def render_waiting(
    index: TicketIndex, sent: Collection[str], reason: str, *, is_shared: bool
) -> str:
    """Only puts a note under each task that holds something for the tracker."""
    editor, bot = Editor(index.document), index.profile.bot
    edited = {edit.ref for edit in index.edits()}
    for ref, line in index.lines.items():
        is_described = is_shared and line.record.sharing is Sharing.ON
        if line.said.unclear:
            write_note(editor, line, f"Held: {line.said.unclear}")
        elif (
            ref in edited
            or line.said.needs_ticket
            or any(answer.key not in sent for answer in line.answers)
            or (is_described and line.has_edited_description)
            or line.has_edited_after
            or line.has_edited_due
        ):
            write_note(editor, line, reason)
    for each in index.agent_tasks:
        if not each.task.checked:
            place = Place(index.document, each.task, bot)
            place.write(editor, noted(place.inner, reason))
    return editor.render()


def write_note(editor: Editor, line: TicketLine, reason: str | None) -> bool:
    """And nothing else. Returns whether that changes anything."""
    if line.record.version == 2:
        return line.place.write(editor, noted(line.place.inner, reason, line.record.stage))
    bot, note = line.profile.bot, reason or _STANDING_NOTES.get(line.record.stage or "")
    shown = [marker.text for marker in line.task.markers if marker.bot == bot]
    if is_changed := shown != ([flatten(note)] if note else []):
        editor.set_note(line.task, bot, note)
    return is_changed


def noted(quote: Quote, reason: str | None, stage: str | None = None) -> Quote:
    """A reason starts with a word such as "Held" or "Refused"."""
    if reason is None:
        return quote.with_note(_STANDING_NOTES.get(stage or ""))
    word = re.split(r"\W", reason)[0]
    text = reason.replace("Held: ", "")
    return quote.with_note(word, text if word == "Held" else word.lower() + text[len(word) :])
