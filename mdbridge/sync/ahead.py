"""Tells the tracker of a run of like steps beforehand, so that it can write them in few calls.

Each step is still taken. It finds its write done, or else makes it and reports any refusal.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from mdbridge.sync.done import Done
from mdbridge.sync.fields import AFTER, PARENT
from mdbridge.sync.steps import Place, Release, SetField, Step
from mdbridge.sync.tracker import Tie, Tracker


def writing_ahead(steps: Sequence[Step], tracker: Tracker, done: Done) -> Iterator[Step]:
    """Yield the steps, of which each must be taken before the next is asked for."""
    for _, alike in groupby(steps, key=_kind):
        run = list(alike)
        if len(ties := list(_ties(run, done))) > 1:
            tracker.relate_ahead(ties)
        elif len(drafts := list(_drafts(run, done))) > 1:
            tracker.release_ahead(drafts)
        elif isinstance(run[0], Place) and run[0].below and len(new := _unplaced(run, done)) > 1:
            tracker.place_ahead(new, run[0].below)
        yield from run


def _kind(step: Step) -> object:
    """Return what steps must share to be written together."""
    if isinstance(step, Release):
        return Release, step.state
    return (Place, step.below) if isinstance(step, Place) else type(step)


def _ties(steps: Sequence[Step], done: Done) -> Iterator[Tie]:
    """Yield the relations among the tickets that this pass has created."""
    for step in steps:
        if isinstance(step, SetField) and step.field in (PARENT, AFTER):
            ticket, other = done.created.get(step.ticket.ref), done.created.get(step.edit.value)
            if ticket and other:
                yield Tie(ticket.ref, "parent" if step.field is PARENT else "blocker", other.ref)


def _drafts(steps: Sequence[Step], done: Done) -> Iterator[str]:
    """Yield the tickets that this pass has created, and that are ready for the backlog."""
    for step in steps:
        if isinstance(step, Release) and step.state is None:
            ticket = done.created.get(step.ticket.ref)
            if ticket and done.unfinished.isdisjoint([step.line, *step.ancestors]):
                yield ticket.ref


def _unplaced(steps: Sequence[Step], done: Done) -> list[str]:
    ready = (e for e in steps if isinstance(e, Place) and e.line not in done.unfinished)
    return [done.created.get(step.ticket.ref, step.ticket).ref for step in ready]
