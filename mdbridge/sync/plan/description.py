"""The part of a plan that deals with edits: a merge of a line, its base and its ticket. No I/O."""

from collections.abc import Iterator, Sequence

from mdbridge.document import has_answer_label, plain
from mdbridge.document.head import unreadable_date
from mdbridge.document.text import shorten
from mdbridge.quote.description import changed_blocks, describe, merge
from mdbridge.quote.lines import Role
from mdbridge.quote.markdown import meaning, wording
from mdbridge.sync.agent_tasks import tagged_items, unindented
from mdbridge.sync.answers import description_digest
from mdbridge.sync.read import TicketIndex
from mdbridge.sync.record import Sharing, step_key
from mdbridge.sync.steps import (
    Accept,
    Close,
    Describe,
    Facts,
    Hold,
    Move,
    Overrule,
    Part,
    Post,
    Rename,
    Step,
)
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import CLOSED, Answer, Edit, Ticket

_MEND = (
    'Type what the agent should know after "Answer:". Empty the description to get the board\'s.'
)
PRIVATE = f"Held: this description has edits from when they stayed private. {_MEND}"
STRANDED = f"Held: this description differs from the board's, and may be older. {_MEND}"
NO_DATE = "{} is no date. Write it as due:YYYY-MM-DD."
UNINDENTED = (
    "Held: {} is not indented, so it may be private. "
    "Indent it if it is for the agent, and else make it a task of its own."
)
_TASK_IN_QUOTE = (
    "Held: {} is part of the description, where it makes no ticket. "
    "Move it below the quote, without its >. Or take its tag off."
)


def cited(line: str) -> str:
    """A note names a line by its words, since the note itself moves the lines below it."""
    return f'"{shorten(plain(line), 40)}"'


def title_line_steps(
    index: TicketIndex, line: TicketLine, ticket: Ticket, facts: Facts
) -> list[Step]:
    edits = list(line.edits(ticket.label))
    slips = [slip for edit in edits if (slip := _slipped_title(index, line, edit, ticket, facts))]
    held = {part for slip in slips for part in slip.parts}
    return [
        *slips,
        *(_merged(edit, line, ticket, facts) for edit in edits if edit.field not in held),
    ]


def quote_steps(line: TicketLine, ticket: Ticket, facts: Facts) -> Sequence[Step]:
    number, record = line.task.line, line.record
    if line.said.unclear:
        parts: tuple[Part, ...] = ("answer", "body")
        parts += ("state", "title", "hidden line") if line.words_in_hidden_line else ()
        return [Hold(number, ticket.label, "answer", f"Held: {line.said.unclear}", parts)]
    typed = line.place.inner.description if record.version == 2 else ""
    is_due = record.sharing is Sharing.STRANDED or (
        "description" in facts.share and line.has_edited_description
    )
    if not (
        typed and is_due and record.sharing and meaning(typed) != meaning(describe(ticket.body))
    ):
        return []
    edit = Edit(ticket.ref, "body", record.at or "", typed)
    if record.sharing is not Sharing.ON:
        reason = PRIVATE if record.sharing is Sharing.PRIVATE else STRANDED
        return [Hold(number, ticket.label, "description", reason, ("body",))]
    if slip := _slipped_description(line, ticket):
        return [Hold(number, ticket.label, "description", slip, ("body",))]
    versions = map(describe, (ticket.body, *reversed(ticket.former_bodies)))
    base = next((each for each in versions if description_digest(each) == record.body), None)
    sent = facts.journal.values_before(edit)
    if base is not None:
        return list(description_steps(number, ticket, edit, base, sent))
    if changed_blocks(typed, "\n\n".join([describe(ticket.body), *sent])):
        return [Hold(number, ticket.label, "description", STRANDED, ("body",))]
    return [Accept(edit)]


def description_steps(
    line: int, ticket: Ticket, edit: Edit, base: str, sent: Sequence[str]
) -> Iterator[Step]:
    """`sent` are the earlier edits of the same `base`."""
    body, left_over = merge(base, edit.value, ticket.body, sent, editable=ticket.is_editable)
    if meaning(edit.value) in map(meaning, sent):
        body, left_over = ticket.body, ""
    if left_over:
        key = step_key(ticket.ref, description_digest(base), meaning(left_over))
        yield Post(Answer(key, ticket.ref, None, left_over), line, part="body")
    yield Accept(edit) if body == ticket.body else Describe(line, ticket, edit, "description", body)


def _slipped_description(line: TicketLine, ticket: Ticket) -> str | None:
    """New lines that probably mean something other than more description."""
    quote = line.place.inner
    known = wording("\n\n".join(map(describe, (ticket.body, *ticket.former_bodies))))
    for item in tagged_items(quote.description):
        if wording(item) not in known:
            return _TASK_IN_QUOTE.format(cited(item))
    lines = enumerate(quote.lines, line.place.start)
    new = (n for n, e in lines if e.role is Role.DESCRIPTION and wording(e.words) not in known)
    words = unindented(line.document, line.task, new)
    return words and UNINDENTED.format(cited(words))


def _merged(edit: Edit, line: TicketLine, ticket: Ticket, facts: Facts) -> Step:
    record, words = line.record, _words(edit, line)
    earlier = facts.journal.values_before(edit)
    current = plain(ticket.title) if edit.field == "title" else ticket.state
    if edit.value == current or earlier[-1:] == [edit.value]:
        return Accept(edit)
    if edit.value in earlier or edit in facts.moved:
        return Overrule(edit.ref, words)
    if refusal := facts.unchecked.get(edit):
        return Hold(
            line.task.line, ticket.label, words, f"Refused ({words}): {refusal}", ("state",)
        )
    kind: type[Close | Move | Rename]
    if edit.field == "title":
        # An app that has not reloaded goes on from its own last edit, on the old base.
        kind = Rename
        is_unopposed = current == earlier[-1] if earlier else record.has_title(current)
    elif " " in edit.value:
        reason = "Held: this line has several new stage tags. Keep one."
        return Hold(line.task.line, ticket.label, words, reason, ("state",))
    elif edit.value == CLOSED:
        kind, is_unopposed = Close, record.stage is not None
    else:
        kind = Move
        is_unopposed = current == (earlier[-1] if earlier else record.stage)
        is_unopposed &= not line.task.checked
    return kind(line.task.line, ticket, edit, words) if is_unopposed else Overrule(edit.ref, words)


def _words(edit: Edit, line: TicketLine) -> str:
    if edit.field == "title":
        return f"title: {edit.value}"
    if edit.value == CLOSED:
        return "tick"
    return f"{'untick to' if line.record.stage == CLOSED else 'move to'} #{edit.value}"


def _slipped_title(
    index: TicketIndex, line: TicketLine, edit: Edit, ticket: Ticket, facts: Facts
) -> Hold | None:
    """Typing that probably means something other than a new title."""
    if edit.field != "title" or edit.value == plain(ticket.title):
        return None
    parts: tuple[Part, ...] = ("title",)
    if line.runs_into(ticket.label):
        parts = ("title", "state")
        advice = f"the line of {ticket.label} is no list item to Markdown. Start its list with 1."
    elif index.is_displaced(line, ticket):
        parts = ("title", "state")
        advice = (
            f"the hidden line of {ticket.label} is under this task. Move or delete it, "
            f"or start the title with {ticket.label} if this is that ticket."
        )
    elif line.task.title_runs_on:
        advice = "the title runs on below its line. Join it up, or move a note under the >."
    elif line.record.ask and has_answer_label(edit.value) and not has_answer_label(ticket.title):
        advice = "an answer is in the title. Move it to the end of the question."
    elif "due" in facts.share and (typed := unreadable_date(edit.value) or "") not in ticket.title:
        advice = NO_DATE.format(typed)
    else:
        return None
    return Hold(line.task.line, ticket.label, _words(edit, line), f"Held: {advice}", parts)
