"""Turns the quote of a format 1 ticket into one of format 2. No I/O.

Format 1 shared only answers, so whatever else the person had in the quote stays private.
"""

from dataclasses import replace
from datetime import datetime

from mdbridge.document import Editor, Marker, Task, flatten, tombstone
from mdbridge.document.rows import Kind, Piece, Row, Zone, join
from mdbridge.document.text import is_unformatted
from mdbridge.quote.lines import private_parts
from mdbridge.quote.markdown import guard_lightly
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import Place
from mdbridge.sync.answers import description_digest
from mdbridge.sync.conversation import Shown, answered, ending, show_conversation
from mdbridge.sync.record import Record, digest
from mdbridge.sync.tracker import Ticket


def upgrade(
    editor: Editor,
    task: Task,
    record: Record,
    place: Place,
    ticket: Ticket,
    *,
    bot: str,
    now: datetime,
    is_logged: bool,
) -> Shown:
    """The tracker must have the task's answers. The editor clears those outside the quote."""
    question = task.question.text if task.question and record.ask else None
    exchanges = [answered(ticket, record.ask, question, each.text, now) for each in task.answers]
    is_open = ticket.open_question and ticket.open_question.id == record.ask
    if record.ask and question and not (exchanges or is_open):
        exchanges.append(ending(ticket, record.ask, question, now))
    ending_marker = tombstone(exchanges[0].fate if exchanges else "answered", logged=is_logged)
    for answer in task.answers:
        if not place.start <= answer.line < place.end:
            editor.retire(task, replace(answer, question=None), ending_marker)

    own, others = _sorted_lines(task, record, place, ticket, bot)
    quote = Quote(own, bot).with_lines(others)
    new = Record(record.ticket, 2, record.stage, record.title, record.due, record.at)
    new = new._replace(body=description_digest(""))
    shown = show_conversation(
        quote, new, _without_deleted_suggestions(ticket, task, record), "", now, is_logged=is_logged
    )
    quote = shown.quote.with_tombstone(ending_marker) if exchanges else shown.quote
    known = {each.text for each in task.markers}
    events = [event for event in shown.events if flatten(event.text) not in known]
    cursor = digest(ticket.entries[-1].id) if ticket.entries else shown.record.cursor
    return Shown(quote, shown.record._replace(cursor=cursor), events, exchanges)


def is_all_ours(task: Task, record: Record, ticket: Ticket, bot: str) -> bool:
    """Whether the person has typed nothing under the title."""
    ours = {each.piece for each in task.markers if _is_ours(each, ticket, bot)}
    ours.update(hidden.piece for hidden in task.hidden_lines if hidden.bot == bot)
    quoted = (row for row in task.rows if row.zone is Zone.QUOTE)
    summary = next(quoted) if _has_our_summary(task, record) else None
    return all(
        piece in ours
        or not piece.text
        or (piece.kind is Kind.CAPTION and before in ours)
        or (row.zone is Zone.TITLE and piece.kind not in (Kind.MARKER, Kind.ANSWER))
        for row in task.rows
        if row is not summary
        for before, piece in zip([None, *row.pieces], row.pieces, strict=False)
    )


def _is_ours(each: Marker, ticket: Ticket, bot: str) -> bool:
    """By its words too, since the person may have typed on at their end."""
    if each.kind == "question":
        return any(flatten(question.text) == each.text for question in ticket.questions)
    if each.kind == "suggested":
        return any(
            flatten(e.text or "") == each.text for e in ticket.entries if e.kind == "suggestion"
        )
    return each.kind == "archived" or each.bot == bot


def _has_our_summary(task: Task, record: Record) -> bool:
    row = next((row for row in task.rows if row.zone is Zone.QUOTE), None)
    is_unchanged = (record.summary or "").startswith(digest(task.summary))
    return bool(row and task.summary and is_unchanged and is_unformatted(row.content))


def _sorted_lines(
    task: Task, record: Record, place: Place, ticket: Ticket, bot: str
) -> tuple[list[str], list[str]]:
    """The person's lines of the quote, and those of other bots."""
    markers = {each.piece: each for each in task.markers}
    own: list[str] = []
    others: list[str] = []
    for row in task.rows:
        if not place.start <= row.line < place.end:
            continue
        foreign = (markers.get(piece) for piece in row.pieces if piece.kind is Kind.MARKER)
        if not row.has(Kind.ANSWER) and any(
            _is_foreign(each, task, record, bot) for each in foreign
        ):
            others += ["", *row.content.split("\n")]
        else:
            own += _persons_text(row, markers, ticket, bot).split("\n")
    own += (part for answer in task.answers for part in private_parts(answer.text))
    text = guard_lightly("\n".join(own)).strip("\n")
    if _has_our_summary(task, record) and "\n" not in text:
        text = ""
    return text.split("\n") if text else [], others


def _is_foreign(each: Marker | None, task: Task, record: Record, bot: str) -> bool:
    if each is None:
        return True
    if each.kind == "question":
        return not (record.ask and each is task.question)
    return each.kind not in ("suggested", "archived") and each.bot != bot


def _persons_text(row: Row, markers: dict[Piece, Marker], ticket: Ticket, bot: str) -> str:
    if not (row.has(Kind.MARKER) or row.has(Kind.ANSWER)):
        return row.content
    changed = (markers[piece] for piece in row.pieces if piece in markers)
    texts = [each.text for each in changed if not _is_ours(each, ticket, bot)]
    return " ".join([*texts, join([p for p in row.pieces if p.kind is Kind.TEXT]).strip()]).strip()


def _without_deleted_suggestions(ticket: Ticket, task: Task, record: Record) -> Ticket:
    """Each is shown once: one that the person has deleted stays away."""
    suggestions = [entry for entry in ticket.entries if entry.kind == "suggestion"]
    ids = [entry.mark for entry in suggestions]
    seen = suggestions[: ids.index(record.seen) + 1] if record.seen in ids else []
    shown = {each.text for each in task.markers}
    deleted = [entry for entry in seen if flatten(entry.text or "") not in shown]
    return ticket._replace(entries=[entry for entry in ticket.entries if entry not in deleted])
