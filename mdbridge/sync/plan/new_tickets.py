"""Plans a ticket for each `#agent` task that has none, and joins the others to theirs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mdbridge.quote.description import changed_blocks
from mdbridge.quote.guards import guard
from mdbridge.sync import go_ahead
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import TITLE
from mdbridge.sync.plan.description import hold_description, merged_description_steps
from mdbridge.sync.plan.many import held_if_many
from mdbridge.sync.plan.matching import match_tasks
from mdbridge.sync.plan.state import tick_of_task
from mdbridge.sync.read.agent_tasks import AgentTask
from mdbridge.sync.reasons import UNCLEAR_DESCRIPTION
from mdbridge.sync.steps import (
    Adopt,
    CountAsSent,
    Create,
    Hold,
    Post,
    SetField,
    Step,
    hold_namesake,
    hold_task,
)
from mdbridge.sync.tracker import AS_TASK, Edit, Ticket


def new_tickets(facts: Facts) -> Iterator[Step | Post]:
    """Yield the steps for the `#agent` tasks, so that each makes one ticket, once."""
    new = defaultdict(list)
    for task, ticket, is_retitled, is_taken, doubtful, mistake in match_tasks(facts):
        if mistake:
            yield hold_task(task.line, task.title, mistake, (ticket.ref,) if ticket else ())
        elif ticket and not is_taken:
            yield from _adoption(task, ticket, facts, is_retitled=is_retitled)
        elif task.task.checked:
            continue
        elif ticket:
            yield hold_namesake(task.line, task.title, ticket)
        elif doubtful and not facts.options.has_go_ahead(_word_for_new(task)):
            yield _ask_which_one(task, doubtful)
        else:
            new[task.keys[0]].append(task)
    yield from _creations(new, facts)


def _creations(new: Mapping[str, list[AgentTask]], facts: Facts) -> Iterator[Step]:
    """Yield a `Create` for each key, or hold them all if they are too many."""
    tasks = [task for namesakes in new.values() for task in namesakes]
    holds = [hold_task(task.line, task.title, "") for task in tasks]
    if held := held_if_many(holds, "created", facts.options):
        yield from held
        return
    for key, (task, *others) in new.items():
        namesakes = tuple((each.line, each.title) for each in others)
        yield Create(task.line, key, task.title, task.body, task.number, namesakes)


def _adoption(
    task: AgentTask, ticket: Ticket, facts: Facts, *, is_retitled: bool
) -> Iterator[Step | Post]:
    """Yield the steps that join a task to its ticket, and send what was typed in it since."""
    if is_retitled:
        rename = Edit(ticket.ref, TITLE.name, "", task.title)
        yield SetField(task.line, ticket, rename, TITLE.in_words(task.title), TITLE)
    if task.task.checked:
        yield tick_of_task(task, ticket, facts)
    edit = Edit(ticket.ref, "body", AS_TASK, guard(task.body_for(ticket)))
    if versions := facts.journal.values_before(edit):
        yield from merged_description_steps(task.line, ticket, edit, versions[0], versions[1:])
    elif changed_blocks(edit.value, guard(ticket.body)):
        yield hold_description(task.line, ticket, UNCLEAR_DESCRIPTION)
    else:
        yield CountAsSent(edit)
    found_by = next((key for key in task.keys if key in facts.found), None)
    yield Adopt(task.line, found_by or task.keys[0], ticket, may_be_cut_off=bool(found_by))


def _word_for_new(task: AgentTask) -> str:
    return go_ahead.word_for("new", task.name)


def _ask_which_one(task: AgentTask, tickets: Sequence[Ticket]) -> Hold:
    reason = (
        f"Held: this may be {' or '.join(each.label for each in tickets)} in other words. "
        "If so, delete it, and edit that ticket when it is back in the file. "
        f"If not, it is new. {go_ahead.ask(_word_for_new(task))} Or run sync --yes."
    )
    return hold_task(task.line, task.title, reason, tuple(each.ref for each in tickets))
