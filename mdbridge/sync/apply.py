"""Takes the steps of a plan, and keeps the journal of them. It decides nothing."""

from collections.abc import Sequence

from mdbridge.errors import UnavailableError
from mdbridge.sync.ahead import writing_ahead
from mdbridge.sync.done import Done
from mdbridge.sync.state import State
from mdbridge.sync.steps import Plan, Step
from mdbridge.sync.tracker import Tracker


def apply(plan: Plan, tracker: Tracker, state: State) -> Done:
    """Take the steps in order, until an outage. Nothing else in mdbridge writes to the tracker."""
    done = Done()
    state.keep([post.answer for post in plan.posts])
    try:
        for post in plan.posts:
            post.take(tracker, state, done)
        if plan.edits:
            _take_edits(plan.edits, tracker, state, done)
        if not done.outage:
            for reopening in plan.reopenings:
                reopening.take(tracker, done)
    except UnavailableError as outage:
        done.outage = outage
    return done


def _take_edits(steps: Sequence[Step], tracker: Tracker, state: State, done: Done) -> None:
    """Take the steps in one batch. What went through before an outage still reaches the journal."""
    attempts = (attempt for step in steps for attempt in step.attempt().items())
    state.record_attempts({edit: ticket.updated_at for edit, ticket in attempts})
    with tracker.batch():
        try:
            for step in writing_ahead(steps, tracker, done):
                step.take(tracker, done)
        except UnavailableError as outage:
            done.outage = outage
    # A description whose words were refused as a comment has to be merged again.
    edits = (*done.remembered, *done.accepted)
    sent = [e for e in edits if e.base and (e.ref, e.field) not in done.unposted]
    state.record_steps(sent, {key: ticket.ref for key, ticket in done.adopted.values()})
