"""Follows up, for the loop, on the work that it has handed over for review."""

import math
import time
from collections.abc import Collection, Iterator

from clawban.app import ticket_edits
from clawban.app.failures import explained
from clawban.app.project import Project
from clawban.core.errors import ClawbanError
from clawban.core.marks import derive_key
from clawban.core.tickets import Card, Stage
from clawban.work import history
from clawban.work.automation import awaits_review
from clawban.work.channel import sync_file
from clawban.work.commands import land, lost_ledgers
from clawban.work.commands.started_tickets import ledgers_by_uid
from clawban.work.commands.ticket import channel_to, is_taken, record_crash
from clawban.work.forge import follow_up, merges, stack
from clawban.work.forge.follow_up import Standing
from clawban.work.job import Run
from clawban.work.ledger import Ledger, Phase
from clawban.work.names import Names
from clawban.work.privacy import Public
from clawban.work.state import WorkTicket

_MOST_LOOKS_PER_POLL = 10
"""With more pull requests than this, each is looked at less often."""


class ReviewMonitor:
    """Polls the pull requests and branches of completed tickets."""

    def __init__(self, run: Run, names: Names, poll: float) -> None:
        self._run = run
        self._names = names
        self._poll = poll
        self._has_rebuilt_ledgers = False
        self._looked_at: dict[str, float] = {}
        self._pending_since: dict[str, float] = {}
        self._closed: set[str] = set()
        self._rounds: set[str] = set()

    @property
    def awaits_checks(self) -> bool:
        """Whether any pull request's checks are pending, for less than `command_seconds`."""
        oldest = time.monotonic() - self._run.workspace.settings.command_seconds
        return any(
            at > oldest for uid, at in self._pending_since.items() if uid not in self._closed
        )

    def look_again(self) -> None:
        """Have the next call of `rounds` look at every ticket, however recently it last did."""
        self._looked_at.clear()

    def rounds(self, project: Project, running: Collection[str]) -> Iterator[Card]:
        """Yield the tickets that need another round, but for those whose uids are in `running`.

        On the way, it closes a ticket whose pull request was merged, and asks about one that was
        closed.
        """
        if not self._has_rebuilt_ledgers:
            lost_ledgers.rebuild(self._run, project, self._names)
            self._has_rebuilt_ledgers = True
        due = self._due_ledgers(project, running)
        names = [project.board.exact_name(uid) for uid in due]
        cards = {card.uid: card for card in project.board.cards(names)} if due else {}
        for uid, ledger in due.items():
            self._looked_at[uid] = time.monotonic()
            if uid not in cards or cards[uid].closed:
                self._closed.add(uid)
            else:
                self._closed.discard(uid)
            if uid in cards and self._needs_round(project, cards[uid], ledger.ticket.key):
                yield cards[uid]

    def _needs_round(self, project: Project, card: Card, key: str) -> bool:
        """Follow up on one ticket under its lock, and tell whether it needs a round.

        Trouble with one ticket is a warning, so that the others go on.
        """
        try:
            with explained(), self._run.workspace.claim(key):
                return self._follow_up(project, card, self._run.workspace.find(key))
        except ClawbanError as error:
            if error.is_outage:
                raise
            if not is_taken(error):
                self._run.warn(f"{key} cannot be followed up. {error.message} {error.hint}")
        except Exception as error:  # noqa: BLE001
            self._run.warn(" ".join(record_crash(self._run.workspace, key, error)))
        self._pending_since.pop(card.uid, None)
        return False

    def _due_ledgers(self, project: Project, running: Collection[str]) -> dict[str, Ledger]:
        """Return by uid the ledgers of the watched tickets that it is time to look at again."""
        watched = {
            uid: ledger
            for uid, ledger in ledgers_by_uid(self._run.workspace, project).items()
            if uid not in running and self._is_watched(ledger)
            if uid not in self._closed or ledger.sent_back or ledger.landing_note
        }
        self._pending_since = {u: at for u, at in self._pending_since.items() if u in watched}
        last = time.monotonic() - self._poll * max(1, len(watched) / _MOST_LOOKS_PER_POLL)
        return {u: each for u, each in watched.items() if self._looked_at.get(u, -math.inf) <= last}

    def _is_watched(self, ledger: Ledger) -> bool:
        """Tell whether the work is unmerged, and was delivered as this run delivers."""
        if ledger.phase is Phase.WORKING or ledger.pull_fate == "merged":
            return False
        # A run that pushes must not publish what was made with `--no-pr`.
        is_shared_alike = self._run.forge.shares_branches == bool(ledger.shared_commit)
        follows_stack = bool(ledger.stack) and ledger.phase is Phase.DONE and is_shared_alike
        is_delivered = ledger.was_delivered or ledger.phase is Phase.DONE
        return (is_delivered and ledger.delivery is self._run.delivery) or follows_stack

    def _follow_up(self, project: Project, card: Card, ledger: Ledger) -> bool:
        """Act on a merge or a closed pull request, and tell whether the ticket needs a round."""
        found = follow_up.look(self._run, ledger)
        standing = found.standing
        since = self._pending_since.pop(card.uid, time.monotonic())
        is_handed_in = ledger.phase is Phase.DONE and awaits_review(project.board, card)
        # In review, a reply reopens the ticket. In progress, nothing else would hear it.
        is_moved_back = is_handed_in and card.stage is Stage.IN_PROGRESS
        if is_moved_back and self._has_reply(project, card, ledger):
            return self._allow_round(project, card, ledger, "the ticket has a reply")
        if standing is Standing.MERGED:
            self._finish_merged(project, card, ledger)
            return False
        if not is_handed_in:
            return False
        if standing is Standing.CLOSED:
            self._ask_about_closed_pull(project, card, ledger)
        elif ledger.sent_back:
            return self._allow_round(project, card, ledger, ledger.sent_back)
        elif standing is Standing.NEEDS_ROUND:
            return self._allow_round(project, card, ledger, found.reason)
        elif stack.must_follow(self._run, ledger):
            return self._allow_round(project, card, ledger, "the branch below it has moved")
        elif standing is Standing.PENDING:
            self._pending_since[card.uid] = since
        return False

    def _allow_round(self, project: Project, card: Card, ledger: Ledger, reason: str) -> bool:
        """Tell whether a round may start for this reason, and if so record that it does.

        One that changed nothing is not repeated, since that would go on for ever.
        """
        state = derive_key(reason, ledger.model_dump_json())
        if state in self._rounds or not self._is_still_ours(project, card, ledger):
            return False
        self._rounds.add(state)
        self._record(ledger, f"another round, since {reason}")
        return True

    def _is_still_ours(self, project: Project, card: Card, ledger: Ledger) -> bool:
        """Tell whether no other agent has asked or completed on the ticket since our last run.

        Our own last comment is not in the ledger, so one unknown comment is allowed for.
        """
        ticket = self._read_ticket(project, card, ledger)
        known = {remark.id for remark in ledger.ticket.conversation}
        if sum(r.by == "agent" and r.id not in known for r in ticket.conversation) <= 1:
            return True
        self._run.warn(f"{card.id} went on elsewhere, so it is not followed up from here.")
        return False

    def _has_reply(self, project: Project, card: Card, ledger: Ledger) -> bool:
        """Tell whether a person has commented on the ticket since the ledger was written."""
        remarks = self._read_ticket(project, card, ledger).conversation
        return any(each.by == "person" and each.id not in ledger.heard for each in remarks)

    def _read_ticket(self, project: Project, card: Card, ledger: Ledger) -> WorkTicket:
        channel = channel_to(self._run, project, card.uid)
        return channel.as_ticket(channel.thread, ledger.ticket.key, ledger.ticket.project_name)

    def _finish_merged(self, project: Project, card: Card, ledger: Ledger) -> None:
        """Record that the work was merged, and close the ticket unless more is wanted."""
        if _waits_for_merge(project, card):
            card = ticket_edits.close(project, card.uid).card
        ledger.land(merges.delivered_commit(self._run.workspace, ledger))
        if ledger.landing_note:  # Or the todo file would go on saying that it waits.
            land.announce(project, card, f"Merged into `{ledger.base}`.", str(ledger.landed_commit))
        if card.closed:
            ledger.close_as_merged()
        else:
            ledger.record_pull_fate("merged")
        self._record(ledger, f"{ledger.pull_url or ledger.branch} was merged")
        sync_file(project, self._run.warn)

    def _ask_about_closed_pull(self, project: Project, card: Card, ledger: Ledger) -> None:
        """Ask on the ticket whether the work is still wanted, as its pull request was closed."""
        if not self._is_still_ours(project, card, ledger) or project.reopen_one(card.uid):
            return
        question = Public(
            f"{ledger.pull_url} was closed without a merge. If the work is still wanted, reopen "
            "the pull request and say here what should change. If not, close this ticket."
        )
        channel = channel_to(self._run, project, card.uid)
        ticket = channel.as_ticket(channel.thread, ledger.ticket.key, ledger.ticket.project_name)
        channel.ask(question)
        ledger.wait_on_closed_pull(ticket, question)
        self._record(ledger, f"asks: {question}")

    def _record(self, ledger: Ledger, text: str) -> None:
        """Print a line about a ticket, add it to its history, and have the report include it."""
        key = ledger.ticket.key
        self._run.touched.add(key)
        self._run.say(f"{key}: {text}")
        history.record(self._run.workspace.records(key), text)


def _waits_for_merge(project: Project, card: Card) -> bool:
    """Tell whether the merge is all that a ticket still waits for, so that it may be closed.

    Someone who has answered it, taken it up or reopened it wants more of it.
    """
    if card.stage in (None, Stage.BACKLOG) or project.reopen_one(card.uid):
        return False
    was_reopened = any(move.stage is None for move in project.board.moves(card)[-2:])
    return not (was_reopened or project.show(card.uid).claim)
