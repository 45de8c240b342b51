"""Plans a ticket for each `#agent` task that has none, and joins the others to theirs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mdbridge.quote.description import changed_blocks
from mdbridge.quote.guards import guard
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import TITLE
from mdbridge.sync.plan.description import hold_description, merged_description_steps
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
    ask_for_go_ahead,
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
        elif doubtful and not facts.options.confirmed:
            yield _ask_which_one(task, doubtful)
        else:
            new[task.keys[0]].append(task)
    yield from _creations(new, facts)


def _creations(new: Mapping[str, list[AgentTask]], facts: Facts) -> Iterator[Step]:
    """Yield a `Create` for each key, or hold them all if they are too many."""
    tasks = [task for namesakes in new.values() for task in namesakes]
    if facts.options.needs_go_ahead(tasks):
        reason = ask_for_go_ahead(len(tasks), "created")
        yield from (hold_task(task.line, task.title, reason) for task in tasks)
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
    edit = Edit(ticket.ref, "body", AS_TASK, guard(task.body))
    if versions := facts.journal.values_before(edit):
        yield from merged_description_steps(task.line, ticket, edit, versions[0], versions[1:])
    elif changed_blocks(edit.value, guard(ticket.body)):
        yield hold_description(task.line, ticket, UNCLEAR_DESCRIPTION)
    else:
        yield CountAsSent(edit)
    found_by = next((key for key in task.keys if key in facts.found), None)
    yield Adopt(task.line, found_by or task.keys[0], ticket, may_be_cut_off=bool(found_by))


def _ask_which_one(task: AgentTask, tickets: Sequence[Ticket]) -> Hold:
    reason = (
        f"Held: this may be {' or '.join(each.label for each in tickets)} in other words. "
        "If so, delete it, and edit that ticket when it is back in the file. "
        "If not, confirm with sync --yes."
    )
    return hold_task(task.line, task.title, reason, tuple(each.ref for each in tickets))
