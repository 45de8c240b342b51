"""Plans what an edit of a description does: it is merged into the body, or posted as a comment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mdbridge.links import with_inline_links
from mdbridge.quote.compare import gist, meaning, wording
from mdbridge.quote.description import changed_blocks, description_of, is_branch, merge_description
from mdbridge.quote.doubts import doubt_in
from mdbridge.quote.entries import ENTRY_HEAD
from mdbridge.quote.lines import Role
from mdbridge.sync.conversation.reading import description_digests, is_as_written
from mdbridge.sync.facts import Facts
from mdbridge.sync.hidden_line import Sharing, digest, key_of
from mdbridge.sync.plan.merge import Subject, unless_undo
from mdbridge.sync.read.agent_tasks import first_unindented, tagged_items
from mdbridge.sync.reasons import (
    BOARD_CHANGED,
    PRIVATE_DESCRIPTION,
    UNCLEAR_DESCRIPTION,
    UNINDENTED,
    cited,
)
from mdbridge.sync.steps import CountAsSent, Describe, Hold, Overrule, Post, Remember, Step
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Answer, Ticket

_TASK_IN_QUOTE = (
    "Held: {} is part of the description, where it makes no ticket. "
    "Move it below the quote, without its >. Or take its tag off."
)
_CONVERSATION_IN_CODE = (
    "Held: a code block in this description runs on into the conversation. Close it above that."
)
_NOT_EMPTIED = "Agents still read it, so it is back. To withdraw it, replace it with other words."
_CODE_LEFT_OVER = (
    "Held: the code in this description was changed here, and the board cannot take the change. "
    'Type it after "Answer:" if it matters. Empty the description to get the board\'s.'
)


def description_steps(line: TicketLine, ticket: Ticket, facts: Facts) -> Sequence[Step | Post]:
    """Return the steps for a line's description, or a hold if its whole quote is unclear."""
    number = line.task.line
    if line.said.unclear:
        parts: tuple[str, ...] = ("answer", "body")
        parts += ("state", "title", "hidden line") if line.words_in_hidden_line else ()
        return [Hold(number, ticket.label, "answer", f"Held: {line.said.unclear}", parts)]
    if not line.description:
        return _emptying_steps(line, ticket, facts)
    if not _is_edited(line, facts):
        return []
    # Even so it is journalled: a pass may have died just after sending it, and an undo may follow.
    is_on_board = meaning(line.description) == meaning(description_of(ticket.body))
    if not is_on_board and (reason := _reason_to_hold(line, ticket)):
        return [hold_description(number, ticket, reason)]
    subject = Subject.of_line(line, ticket)
    typed = with_inline_links(line.description, line.document, unless_in=ticket.body)
    edit = subject.edit("body", typed)
    sent = facts.journal.values_before(edit)
    written = [] if sent else _as_written(line, typed, ticket)
    recorded = [Remember(edit._replace(value=each)) for each in written]
    if is_on_board:
        return [*recorded, CountAsSent(edit)]
    return [*recorded, *merged_description_steps(subject, typed, sent or written, facts)]


def _as_written(line: TicketLine, typed: str, ticket: Ticket) -> list[str]:
    """Return the description that was written under the hidden line, if the board still has it."""
    bodies = map(description_of, (ticket.body, *reversed(ticket.former_bodies)))
    # A digest by 0.2.0 may fit several versions, which differ in their code.
    fitting = (each for each in bodies if line.hidden.body in description_digests(each))
    return sorted(fitting, key=lambda each: len(changed_blocks(typed, each)))[:1]


def _emptying_steps(line: TicketLine, ticket: Ticket, facts: Facts) -> Sequence[Step | Post]:
    """Return the steps for a line without a description.

    One that this view added is taken back. Any other returns, since deleting may be tidying up.
    """
    is_on = line.hidden.sharing("description") is Sharing.ON
    is_shared = is_on and "description" in facts.options.share
    if not (is_shared and ticket.body) or line.hidden.body in description_digests(""):
        return []
    subject = Subject.of_line(line, ticket)
    versions = facts.journal.values_before(subject.edit("body", ""))
    if "" in versions:
        return list(merged_description_steps(subject, "", versions, facts))
    return [Overrule(line.task.line, ticket, "body", "deletion of the description", _NOT_EMPTIED)]


def merged_description_steps(
    subject: Subject, typed: str, versions: Sequence[str], facts: Facts
) -> Iterator[Step | Post]:
    """Yield the steps that bring into the body what has changed since the view's previous save.

    `versions` are the descriptions that the view has had, of which that save's is the last.
    """
    line, ticket, edit = subject.task.line, subject.ticket, subject.edit("body", typed)
    step = Describe(line, ticket, edit, "description", ticket.body)
    if not versions:
        is_new = changed_blocks(typed, description_of(ticket.body))
        yield hold_description(line, ticket, UNCLEAR_DESCRIPTION) if is_new else CountAsSent(edit)
        return
    *earlier, base = versions
    if meaning(typed) == meaning(base):
        yield CountAsSent(edit._replace(value=base))
        return
    # The person may have gone on from an earlier version, in another view that lacks the last.
    fork = next((each for each in earlier if is_branch(each, base, typed)), None)
    if fork is None and is_as_written(typed, subject.written, ticket):
        fork = typed  # The journal may have begun later.
    origin = subject.trail("body", facts).origin
    if origin.is_old and subject.task_name and not earlier:  # It may be an earlier namesake.
        yield hold_description(line, ticket, UNCLEAR_DESCRIPTION)
        return
    if fork is None and earlier and origin.is_old:
        fork = earlier[0]
    if fork is not None and (doubt := unless_undo(step, origin)):
        yield replace(doubt, words="removal of an earlier edit of the description")
        base, step = fork, replace(step, edit=edit._replace(base=""))
    if meaning(typed) != meaning(base):
        yield from _merge(step, base, versions[0], is_undo=meaning(typed) in map(meaning, earlier))


def _merge(step: Describe, base: str, first: str, *, is_undo: bool) -> Iterator[Step | Post]:
    """Yield the steps for an edit of `base`. Blocks that the board has changed go as a comment."""
    ticket, typed = step.ticket, step.edit.value
    body, left_over = merge_description(base, typed, ticket.body, editable=ticket.is_editable)
    has_no_effect = body == ticket.body and meaning(typed) != meaning(description_of(body))
    if is_undo and (left_over or has_no_effect):
        yield replace(step.overruled(BOARD_CHANGED), words="undo in the description")
        return
    if left_over:
        if not changed_blocks(left_over, base, by=gist):  # It may be a formatter's doing.
            yield hold_description(step.line, ticket, _CODE_LEFT_OVER)
            return
        key = key_of(ticket.ref, digest(gist(first)), gist(left_over))
        yield Post(Answer(key, ticket.ref, None, left_over), step.line, part="body")
    yield CountAsSent(step.edit) if body == ticket.body else replace(step, body=body)


def hold_description(line: int, ticket: Ticket, reason: str) -> Hold:
    return Hold(line, ticket.label, "description", reason, ("body",))


def _is_edited(line: TicketLine, facts: Facts) -> bool:
    """Tell whether the description has an edit that may be meant for the board."""
    sharing = line.hidden.sharing("description")
    is_due = sharing is Sharing.UNCLEAR or (
        "description" in facts.options.share and line.has_edited_description
    )
    return bool(is_due and sharing)


def _reason_to_hold(line: TicketLine, ticket: Ticket) -> str | None:
    """Return why the description may be private, or its new lines no part of it."""
    sharing, quote = line.hidden.sharing("description"), line.place.quote_alone
    if sharing is not Sharing.ON:
        return PRIVATE_DESCRIPTION if sharing is Sharing.PRIVATE else UNCLEAR_DESCRIPTION
    known = wording("\n\n".join(map(description_of, (ticket.body, *ticket.former_bodies))))
    for item in tagged_items(quote.description):
        if wording(item) not in known:
            return _TASK_IN_QUOTE.format(cited(item))
    code = (e.words for e in quote.lines if e.role is Role.DESCRIPTION and e.is_code)
    if ticket.entries and any(ENTRY_HEAD.match(e) and wording(e) not in known for e in code):
        return _CONVERSATION_IN_CODE
    typed = "\n".join(e.text for e in quote.lines if e.role is Role.DESCRIPTION)
    unsent = (each for each in quote.description.split("\n") if wording(each) not in known)
    if doubt := doubt_in(typed, "\n".join(unsent)):
        return f"Held: {doubt}"
    lines = enumerate(quote.lines, line.place.start)
    new = (n for n, e in lines if e.role is Role.DESCRIPTION and wording(e.words) not in known)
    words = first_unindented(line.document, line.task, new)
    return words and UNINDENTED.format(cited(words))
