"""Plans what dragging a line, or typing a task above others, does to the backlog's order."""

from collections.abc import Iterator, Sequence

from mdbridge.sync.facts import Facts
from mdbridge.sync.plan.gates import Gate
from mdbridge.sync.plan.merge import Subject, unless_undo
from mdbridge.sync.read.order import Drag
from mdbridge.sync.reasons import MAYBE_OLD_COPY
from mdbridge.sync.steps import (
    UNPLACED,
    AddToOrder,
    CountAsSent,
    Hold,
    Place,
    PlaceAgain,
    Remember,
    Reopen,
    Reorder,
    SetState,
    Step,
    missed_drag,
)
from mdbridge.sync.tracker import Edit
from mdbridge.sync.view import ORDER

_NO_ORDER = (
    "Held: this board has no order of its own, so a drag changes nothing. "
    'Drag it back, or take "order" out of "share" in the config.'
)


def order_steps(subjects: Sequence[Subject], facts: Facts) -> Iterator[Step]:
    """Yield a step for each drag in the backlog, and one that records each other new rank."""
    ranks, backlog = facts.order.ranks, facts.index.profile.stage_tags[0]
    reranked = {
        each.ticket.ref: each
        for each in subjects
        if ranks.get(each.ticket.ref, each.hidden.rank) != each.hidden.rank
        and (each.hidden.rank or each.task_name)
    }
    for drag in facts.order.drags:
        subject = reranked.get(drag.ref)
        if subject and not subject.task.checked and _may_be_in(backlog, subject):
            yield _drag_step(drag, reranked.pop(drag.ref), facts)
        elif subject and facts.index.profile.has_order:
            yield Remember(missed_drag(drag.ref))
    yield from (CountAsSent(_new_rank(subject, facts)) for subject in reranked.values())


def placing_steps(tasks: Sequence[Subject], facts: Facts) -> list[Step]:
    """Return, from the top, the steps for the `#agent` tasks whose tickets lack their places."""
    index, adopted = facts.index, {each.ticket.ref for each in tasks}
    # Unless one has had a line, the pass that made it may have been killed before it placed it.
    found = {ticket.ref for ticket in facts.found.values() if ticket}
    unjournalled = found - facts.journal.first_bases.keys()
    unplaced = {
        each.task.line if index.profile.is_new(each.ticket.ref) else each.ticket.ref: each
        for each in tasks
        if index.profile.is_new(each.ticket.ref)
        or facts.journal.last_value(each.edit(UNPLACED, ""))
        or each.ticket.ref in unjournalled
    }
    if not unplaced:
        return []
    steps: list[Place] = []
    below: list[str] = []
    for name in reversed(list(facts.order.ranks)):
        if subject := unplaced.get(name):
            steps.append(Place(subject.task.line, subject.ticket, tuple(below)))
        elif index.profile.has_order and (name in adopted or index.holds(str(name))):
            below.append(str(name))
    steps.reverse()
    return [AddToOrder(steps), *steps] if steps and index.profile.has_order else [*steps]


def returning_steps(
    subjects: Sequence[Subject], steps: Sequence[Step], facts: Facts
) -> Iterator[PlaceAgain]:
    """Yield, from the top, a step for each ticket that is back from missing a drag, or may be."""
    moved = {step.ticket.ref for step in steps if isinstance(step, SetState) and not step.closes}
    gates = (step for step in steps if isinstance(step, Gate) and not step.awaits_own_step)
    moved |= {gate.ticket.ref for gate in gates if gate.ticket.gates}
    backlog, ranks = facts.index.profile.stage_tags[0], facts.order.ranks
    may_drag = bool(facts.order.drags or facts.index.agent_tasks)
    returning: dict[str, tuple[Subject, bool]] = {}
    for each in (each for each in subjects if each.ticket.ref in ranks):
        ref, is_back = each.ticket.ref, each.ticket.state == backlog
        has_missed = bool(facts.journal.last_value(missed_drag(ref)))
        # A parked ticket may come back along with its parent.
        is_moved = ref in moved or bool(moved and each.ticket.parking)
        comes_back = not is_back and (ref in facts.answered or is_moved)
        if (has_missed and is_back) or (comes_back and (has_missed or may_drag)):
            returning[ref] = each, has_missed
    refs = [name for name in ranks if isinstance(name, str)] if returning else []
    for place, ref in enumerate(refs):
        if ref in returning:
            subject, has_missed = returning.pop(ref)
            # One that is yet to be placed is no landmark.
            below = [each for each in refs[place + 1 :] if each not in returning]
            reopening = Reopen(subject.ticket) if ref in facts.answered else None
            yield PlaceAgain(
                subject.task.line, subject.ticket, refs[:place], below, has_missed, reopening
            )


def _may_be_in(stage: str, subject: Subject) -> bool:
    """Tell whether the ticket is in this stage, or this same save may put it there."""
    return (
        stage == subject.ticket.state or stage in subject.task.head.tags or bool(subject.hidden.ask)
    )


def _drag_step(drag: Drag, subject: Subject, facts: Facts) -> Step:
    line, ticket = subject.task.line, subject.ticket
    words = f"drag {'up' if drag.is_up else 'down'}"
    if not facts.index.profile.has_order:
        return Hold(line, ticket.label, words, _NO_ORDER, ("rank",))
    step = Reorder(line, ticket, _new_rank(subject, facts), words, drag)
    trail = facts.view.trail(ORDER)
    may_take_back = (trail.is_return or trail.origin.is_old) and _has_dragged_before(facts)
    if may_take_back and (doubt := unless_undo(step, trail.origin)):
        return doubt
    return step if facts.journal.covers(step.edit) else step.overruled(MAYBE_OLD_COPY)


def _has_dragged_before(facts: Facts) -> bool:
    """Tell whether any rank has moved on from the one in its hidden line, or may have."""
    lines = facts.index.lines.values()
    return bool(facts.index.agent_tasks) or any(e.hidden.rank != e.written.rank for e in lines)


def _new_rank(subject: Subject, facts: Facts) -> Edit:
    return subject.edit("rank", str(facts.order.ranks[subject.ticket.ref]))
