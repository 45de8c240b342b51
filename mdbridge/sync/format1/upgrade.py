"""Turns the quote of a format 1 ticket into one of the present format. No I/O."""

from dataclasses import replace
from datetime import datetime

from mdbridge.document import Editor, Marker, Task, flatten, tombstone
from mdbridge.document.format1 import answers_of, summary_of
from mdbridge.document.rows import Kind, Piece, Row, Zone, join
from mdbridge.document.text import is_unformatted
from mdbridge.quote.guards import guard_own_text
from mdbridge.quote.lines import private_texts
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import QuoteInFile
from mdbridge.sync.conversation.reading import description_digest
from mdbridge.sync.conversation.writing import (
    Exchange,
    Shown,
    exchange_of_answer,
    exchange_of_question,
    show_conversation,
)
from mdbridge.sync.format1.hidden_line import Format1HiddenLine
from mdbridge.sync.hidden_line import HiddenLine, digest
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Ticket


def upgrade(
    editor: Editor,
    line: TicketLine,
    hidden: Format1HiddenLine,
    new: HiddenLine,
    ticket: Ticket,
    *,
    now: datetime,
    is_logged: bool,
) -> Shown:
    """Return the line's quote in the present format, with `new` filled in to match.

    The tracker must have the task's answers. The editor clears those outside the quote.
    """
    task, place, bot = line.task, line.place, line.profile.bot
    exchanges = _exchanges(task, hidden, ticket, now)
    ending_marker = tombstone(exchanges[0].fate if exchanges else "answered", logged=is_logged)
    for answer in answers_of(task):
        if not place.start <= answer.line < place.end:
            editor.retire(task, replace(answer, question=None), ending_marker)

    own, others = _sorted_lines(task, hidden, place, ticket, bot)
    quote = Quote(own, bot).with_lines(others)
    new = replace(new, body=description_digest(""))
    shown = show_conversation(
        quote, new, _without_deleted_suggestions(ticket, task, hidden), "", now, is_logged=is_logged
    )
    quote = shown.quote.with_tombstone(ending_marker) if exchanges else shown.quote
    known = {each.text for each in task.markers}
    events = [event for event in shown.events if flatten(event.text) not in known]
    cursor = digest(ticket.entries[-1].id) if ticket.entries else shown.hidden.cursor
    return Shown(quote, replace(shown.hidden, cursor=cursor), events, exchanges)


def _exchanges(task: Task, hidden: HiddenLine, ticket: Ticket, now: datetime) -> list[Exchange]:
    """Return one for each answer, or else one for a question that has ended on the board."""
    ask = hidden.ask
    question = task.question.text if task.question and ask else None
    found = [exchange_of_answer(ticket, ask, question, e.text, now) for e in answers_of(task)]
    is_open = ticket.open_question and ticket.open_question.id == ask
    if ask and question and not (found or is_open):
        return [exchange_of_question(ticket, ask, question, now)]
    return found


def _is_ours(each: Marker, ticket: Ticket, bot: str) -> bool:
    """Tell whether a marker is as the bot wrote it. The person may have typed on at its end."""
    if each.kind == "question":
        return any(flatten(question.text) == each.text for question in ticket.questions)
    if each.kind == "suggested":
        return any(
            flatten(e.text or "") == each.text for e in ticket.entries if e.kind == "suggestion"
        )
    return each.kind == "archived" or each.bot == bot


def _has_our_summary(task: Task, hidden: Format1HiddenLine) -> bool:
    """Tell whether the quote starts with the line of the description that the bot wrote."""
    row, summary = (
        next((row for row in task.rows if row.zone is Zone.QUOTE), None),
        summary_of(task),
    )
    is_unchanged = (hidden.summary or "").startswith(digest(summary))
    return bool(row and summary and is_unchanged and is_unformatted(row.content))


def _sorted_lines(
    task: Task, hidden: Format1HiddenLine, place: QuoteInFile, ticket: Ticket, bot: str
) -> tuple[list[str], list[str]]:
    """Return the person's lines of the quote, and those of other bots."""
    markers = {each.piece: each for each in task.markers}
    own: list[str] = []
    others: list[str] = []
    for row in task.rows:
        if not place.start <= row.line < place.end:
            continue
        foreign = (markers.get(piece) for piece in row.pieces if piece.kind is Kind.MARKER)
        if not row.has(Kind.ANSWER) and any(
            _is_foreign(each, task, hidden, bot) for each in foreign
        ):
            others += ["", *row.content.split("\n")]
        else:
            own += _persons_text(row, markers, ticket, bot).split("\n")
    own += (part for answer in answers_of(task) for part in private_texts(answer.text))
    text = guard_own_text("\n".join(own)).strip("\n")
    if _has_our_summary(task, hidden) and "\n" not in text:
        text = ""
    return text.split("\n") if text else [], others


def _is_foreign(each: Marker | None, task: Task, hidden: HiddenLine, bot: str) -> bool:
    if each is None:
        return True
    if each.kind == "question":
        return not (hidden.ask and each is task.question)
    return each.kind not in ("suggested", "archived") and each.bot != bot


def _persons_text(row: Row, markers: dict[Piece, Marker], ticket: Ticket, bot: str) -> str:
    if not (row.has(Kind.MARKER) or row.has(Kind.ANSWER)):
        return row.content
    changed = (markers[piece] for piece in row.pieces if piece in markers)
    texts = [each.text for each in changed if not _is_ours(each, ticket, bot)]
    return " ".join([*texts, join([p for p in row.pieces if p.kind is Kind.TEXT]).strip()]).strip()


def _without_deleted_suggestions(ticket: Ticket, task: Task, hidden: Format1HiddenLine) -> Ticket:
    """Return the ticket without the suggestions that were shown, and that the person deleted."""
    suggestions = [entry for entry in ticket.entries if entry.kind == "suggestion"]
    ids = [entry.mark for entry in suggestions]
    seen = suggestions[: ids.index(hidden.seen) + 1] if hidden.seen in ids else []
    shown = {each.text for each in task.markers}
    deleted = [entry for entry in seen if flatten(entry.text or "") not in shown]
    return ticket._replace(entries=[entry for entry in ticket.entries if entry not in deleted])
