"""Conducts one pass over a todo file. No two may run at once.

A pass compares three versions of each ticket: what the file shows, what the ticket's hidden line
says was last written there, and what the board has. Where the file differs from the hidden line,
the person has made an edit. Where the board differs, there is news to show. Where both do, the
board wins, and a note says so. An editor that has not reloaded saves old hidden lines again and
again, so these are first brought up to what that view has sent. Its undo is then an edit like any.

1. The answers in the file are kept on disk, where neither a crash nor a stale save reaches them.
   The save is added to its view.
2. `gather` asks the tracker and the journal for all that the pass has to know.
3. `plan` turns those facts into steps. It does no I/O, and runs once.
4. `apply` takes the steps. Each write has a key or a journal entry, so a repeat does no harm.
5. `read_back` gets the tickets as they are now, and `render` edits the text to show them.
6. `save` replaces the file, unless the person has saved it meanwhile. The caller then starts a
   new pass, which finds in the journal what this one has sent.

A dry run is the same pass without the last step, on a tracker and a state that only rehearse.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from mdbridge.errors import SignedOutError, UnavailableError
from mdbridge.sync.apply import apply
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Facts, Options
from mdbridge.sync.gather import gather, gather_answers, read_back
from mdbridge.sync.plan import plan, plan_posts, upgrade
from mdbridge.sync.plan.withholding import with_holds
from mdbridge.sync.read.todo import Todo
from mdbridge.sync.render import render
from mdbridge.sync.report import Report
from mdbridge.sync.save import give_hints, save, save_waiting_notes
from mdbridge.sync.state import State
from mdbridge.sync.steps import Plan, Post
from mdbridge.sync.tracker import Ticket, Tracker


class Result(NamedTuple):
    """How a pass leaves things, or a dry run would."""

    text: str
    tickets: Mapping[str, Ticket]
    """Those that it had to do with."""
    waiting: Collection[str]
    """The refs of all that wait for the person."""


def run_pass(
    todo: Todo, tracker: Tracker, state: State, report: Report, options: Options
) -> Result:
    """Send the person's edits, and write the board's news. What happens is added to `report`."""
    if options.dry_run:
        state = state.rehearsal()
    options = options._replace(go_aheads=todo.provenance.go_aheads)
    if state.is_upgrading and options.has_go_ahead(upgrade.WORD):
        state.record_upgraded()
    options = options._replace(is_upgrading=state.is_upgrading)
    todo.keep(state)
    try:
        facts = _gather_or_post(todo, tracker, state, report, options)
        if options.dry_run:
            tracker = tracker.rehearsal()
        steps = with_holds(plan(facts), facts, todo.provenance, todo.held_answers(state))
        if options.is_upgrading and not any(
            isinstance(e, upgrade.UpgradeHold) for e in steps.edits
        ):
            state.record_upgraded()
        done = _told(report, apply(steps, tracker, state))
        afterwards = read_back(todo, facts, steps, done, tracker, state)
    except UnavailableError as outage:
        if not options.dry_run:
            save_waiting_notes(todo, outage, state, options)
        raise
    rendered = render(facts, done, afterwards)
    report.left_out, report.is_file_full = rendered.left_out, rendered.is_file_full
    if options.dry_run or save(todo, facts, done, afterwards, rendered, state, report):
        report.events += rendered.events
        report.warn(*rendered.warnings)
    if not rendered.is_file_full:
        give_hints(todo, state, report)
    return Result(rendered.text, afterwards.tickets, afterwards.all_waiting().keys())


def send_answers(todo: Todo, tracker: Tracker, state: State, report: Report) -> None:
    """Post the file's answers, and leave the rest and the file as they are."""
    todo.keep(state)
    gather_answers(todo, tracker, state)
    state.record_read(todo.snapshot.stamp)
    report.warn(*todo.index.unclear(todo.path.name))
    if todo.held_answers(state):
        report.warn(f"An answer is held. After a sync, a note in {todo.path.name} says why.")
    _post_answers(todo, tracker, state, report)


def send_kept_answers(tracker: Tracker, state: State, report: Report) -> None:
    """Post what earlier passes have kept, for when the file cannot be read."""
    kept = [Post(answer) for answer in state.unsent() if tracker.profile.owns(answer.ref)]
    _told(report, apply(Plan(kept), tracker, state))


def _gather_or_post(
    todo: Todo, tracker: Tracker, state: State, report: Report, options: Options
) -> Facts:
    """Return the facts. Posting needs none, so a tracker that fails here still gets the answers."""
    try:
        return gather(todo, tracker, state, options)
    except UnavailableError as outage:
        if not (options.dry_run or isinstance(outage, SignedOutError)):
            _post_answers(todo, tracker, state, report)
        raise


def _post_answers(todo: Todo, tracker: Tracker, state: State, report: Report) -> None:
    posts = plan_posts(todo.index, todo.unsent_answers(state), todo.answers_in_copies())
    _told(report, apply(Plan(posts), tracker, state))


def _told(report: Report, done: Done) -> Done:
    """Add what was done to the report, and then raise the outage that ended it, if any."""
    report.events += done.events
    report.held += done.held
    report.warn(*done.warnings)
    if done.outage:
        raise done.outage
    return done
