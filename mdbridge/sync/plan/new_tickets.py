"""Plans a ticket for each `#agent` task that has none, and joins the others to theirs."""

from collections.abc import Iterator, Sequence

from mdbridge.document.head import OWN_TAG, id_order
from mdbridge.quote.compare import meaning
from mdbridge.quote.guards import guard
from mdbridge.sync import go_ahead
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import TITLE
from mdbridge.sync.line_state import closing_on, is_closed
from mdbridge.sync.plan.description import merged_description_steps
from mdbridge.sync.plan.gates import unclear_owners
from mdbridge.sync.plan.many import held_if_many
from mdbridge.sync.plan.matching import Match, doubt_of, match_tasks
from mdbridge.sync.plan.merge import Subject, merge
from mdbridge.sync.plan.state import state_of_task
from mdbridge.sync.plan.stated_order import held_for_their_order
from mdbridge.sync.plan.upgrade import WORD, UpgradeHold
from mdbridge.sync.read.agent_tasks import AgentTask
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.state import SEEN_IN
from mdbridge.sync.steps import (
    UNPLACED,
    Adopt,
    CountAsSent,
    Create,
    Hold,
    Post,
    Remember,
    SetField,
    Step,
    hold_task,
)
from mdbridge.sync.tracker import CLOSED, Ticket

_IN_GRACE = f"Waiting: a new task under this heading gets a minute, so that #{OWN_TAG} can follow."


def new_tickets(facts: Facts) -> Iterator[Step | Post]:
    """Yield the steps for the `#agent` tasks, so that each makes one ticket, once."""
    yield from unclear_owners(facts.index.owners)
    new = []
    for match in match_tasks(facts):
        task, ticket = match.task, match.ticket
        if match.mistake:
            yield hold_task(task.line, task.title, match.mistake, (ticket.ref,) if ticket else ())
        elif ticket:
            yield from _adoption(match, Subject.of_task(task, ticket, facts), facts)
        elif task.task.checked or _is_in_finished_plan(task, facts):
            continue
        elif facts.index.is_under_cancelled_box(task.task):
            reason = "Held: a task above this one is cancelled. Move it out, or cancel it too."
            yield hold_task(task.line, task.title, reason)
        elif task.line in facts.in_grace:
            yield hold_task(task.line, task.title, _IN_GRACE, has_note=False)
        elif match.doubtful and not facts.options.has_go_ahead(_word_for_new(task)):
            doubts = (doubt_of(task, each) for each in match.doubtful)
            yield from (Remember(e) for e in doubts if e not in facts.journal.edits.get(e.ref, ()))
            yield _ask_which_one(task, match.doubtful)
        else:
            new.append(match)
    yield from _creations(new, facts)


def _creations(new: Sequence[Match], facts: Facts) -> Iterator[Step]:
    """Yield a `Create` for each task, but for those that need a go-ahead."""
    held = {hold.line: hold for hold in _awaiting_go_ahead([each.task for each in new], facts)}
    yield from held.values()
    for match in (each for each in new if each.task.line not in held):
        task = match.task
        as_saved = _place_of(task, facts) | {TITLE.name: task.title, "body": guard(task.body)}
        if rank := facts.order.ranks.get(task.line):
            as_saved |= {"rank": str(rank), UNPLACED: "yes"}
        yield Create(task.line, match.key, task.title, task.body, as_saved)


def _awaiting_go_ahead(new: Sequence[AgentTask], facts: Facts) -> Sequence[Hold]:
    """Return the holds of one note at most. The go-ahead for one counts for their number too."""
    options = facts.options
    holds = [hold_task(task.line, task.title, "") for task in new]
    inherits = any(each.owner is not Owner.AGENT_BY_TAG for each in new)
    if options.is_upgrading and (inherits or any(facts.index.owners.tasks(Owner.OWN_STEP))):
        return [UpgradeHold(each.line, None, each.words, "") for each in holds]
    for_order, word = held_for_their_order(new, facts)
    if for_order:
        return [] if options.has_go_ahead(word) else for_order
    return [] if options.has_go_ahead(WORD) else held_if_many(holds, "created", options)


def _is_in_finished_plan(task: AgentTask, facts: Facts) -> bool:
    """Tell whether an untagged task is a step of a task that is ticked or cancelled."""
    ancestry = facts.index.owners.outline.ancestry(task.task)
    return task.owner is Owner.AGENT_BY_PARENT and any(each.checked for each in ancestry)


def _adoption(match: Match, subject: Subject, facts: Facts) -> Iterator[Step | Post]:
    """Yield the steps that join a task to its ticket, and send what was typed in it since."""
    task, ticket = match.task, subject.ticket
    if ticket.state == CLOSED and not _is_sure_of(subject, task, facts):
        reason = f"Held: this may be the finished {ticket.label}. Reword it for a new ticket."
        yield hold_task(task.line, task.title, reason)
        return
    yield from filter(None, (_title_step(match, subject, facts), state_of_task(subject, facts)))
    versions = facts.journal.values_before(subject.edit("body", ""))
    yield from merged_description_steps(subject, guard(task.body_for(ticket)), versions, facts)
    may_be_cut_off = bool(facts.found.get(match.key))
    yield Adopt(task.line, match.key, ticket, _place_of(task, facts), may_be_cut_off)


def _is_sure_of(subject: Subject, task: AgentTask, facts: Facts) -> bool:
    """Tell whether a task may take a closed ticket: its own tick closed it, or it has no edit."""
    body = facts.journal.last_value(subject.edit("body", ""))
    known = guard(subject.ticket.body) if body is None else body
    typed = guard(task.body_for(subject.ticket))
    is_still_ticked = is_closed(subject.hidden.state) and bool(closing_on(task.task))
    return is_still_ticked or meaning(typed) == meaning(known)


def _title_step(match: Match, subject: Subject, facts: Facts) -> Step | None:
    task, edit = match.task, subject.edit(TITLE.name, match.task.title)
    if sent := facts.journal.last_value(edit):
        return None if task.has_title(sent) else merge(TITLE, task.title, subject, facts)
    if match.is_retitled:
        return SetField(task.line, subject.ticket, edit, TITLE.in_words(task.title), TITLE)
    return CountAsSent(edit)


def _place_of(task: AgentTask, facts: Facts) -> dict[str, str]:
    """Return what the journal needs to know the task again in its view's next save."""
    # Another view may be newer than this one, and still older than the ticket.
    date = max([facts.newest_date, *(int(at or "0", 16) for at in facts.journal.bases.values())])
    return {
        "line": str(task.number),
        "under": facts.index.holder_name(task.task),
        SEEN_IN: f"{facts.view.hidden_lines} {date}",
    }


def _word_for_new(task: AgentTask) -> str:
    return go_ahead.word_for("new", task.name)


def _ask_which_one(task: AgentTask, tickets: Sequence[Ticket]) -> Hold:
    labels = sorted((each.label for each in tickets), key=id_order)
    reason = (
        f"Held: this may be {' or '.join(labels)} in other words. "
        "If so, delete it, and edit that ticket when it is back in the file. "
        f"If not, it is new. {go_ahead.ask(_word_for_new(task))} Or run sync --yes."
    )
    return hold_task(task.line, task.title, reason, tuple(each.ref for each in tickets))
