"""`work land` and `--land`: merges accepted work, in the plan's order."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from clawban.app import ticket_edits
from clawban.app.failures import explained
from clawban.app.project import Project, open_project
from clawban.core import acceptance
from clawban.core.acceptance import Acceptance
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import Kind, Mark, derive_key
from clawban.core.tickets import Card, Stage, Thread, VerbResult
from clawban.forges.port import NotYetError
from clawban.work import history
from clawban.work.channel import TerminalChannel, sync_file
from clawban.work.commands import lost_ledgers
from clawban.work.commands.started_tickets import ledgers_by_uid
from clawban.work.commands.ticket import is_taken, is_temporary, record_crash
from clawban.work.failure import Failure
from clawban.work.forge import merges
from clawban.work.job import Job, Run
from clawban.work.ledger import Ledger, Phase
from clawban.work.pipeline import landing
from clawban.work.pipeline.landing import NeedsChangeError

TIME_TO_UNTICK = timedelta(minutes=1)
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_MOST_TRIES = 3
"""While the base moves on during the checks."""


class Fate(StrEnum):
    """What became of a ticket that was to land."""

    MERGED = "merged"
    WAITING = "waiting"
    SENT_BACK = "sent_back"


class LandingResult(NamedTuple):
    key: str
    fate: Fate
    reason: str
    is_brief: bool = False
    """Whether the wait will end with nobody's help."""
    changed: bool = True

    def describe(self) -> str:
        return f"{self.key}: {'Not merged yet. ' * (self.fate is Fate.WAITING)}{self.reason}"


class Accepted(NamedTuple):
    """Work that the person wants merged."""

    ledger: Ledger
    commit: str
    card: Card | None = None
    """None for work that is on no board."""
    mark: Acceptance | None = None
    """None where no receipt can be accepted. Naming such work holds only for that one command."""

    @property
    def key(self) -> str:
        return self.ledger.ticket.key


def land(run: Run, keys: Sequence[str]) -> list[LandingResult]:
    """Accept and land the named work, with accepted work that it contains, or else all accepted."""
    workspace = run.workspace
    if not workspace.has_board:
        named = [_accept_here(run, workspace.find(key)) for key in keys]
        return Lander(run).land(None, named)
    with open_project(workspace.start) as project:
        sync_file(project, run.warn)
        lost_ledgers.rebuild_accepted(run, project, keys)
        ledgers = {each.branch: each for each in map(workspace.find, keys)}.values()
        named = [_accept(run, project, ledger) for ledger in ledgers]
        lander = Lander(run)
        accepted = {each.key: each for each in (*lander.accepted(project), *named)}
        wanted = [each.key for each in named] or [
            key for key, each in accepted.items() if not _has_later_words(run, each)
        ]
        return lander.land(project, accepted.values(), wanted)


def _accept(run: Run, project: Project, ledger: Ledger) -> Accepted:
    """Accept a ticket's receipt, or what was delivered without one."""
    uid = next((u for u, e in ledgers_by_uid(run.workspace, project).items() if e == ledger), None)
    if uid is None:
        return _accept_here(run, ledger)
    with run.workspace.claim(ledger.ticket.key):  # A round would make its receipt a stale one.
        thread = project.board.thread(name := project.board.exact_name(uid))
        if acceptance.receipt_of(thread) is None or merges.is_merged(run.workspace, ledger):
            return _accept_here(run, ledger)._replace(card=thread.card)
        project.accept(name)
    thread = project.board.thread(name)
    if (mark := acceptance.read_acceptance(project.board, thread)) is None:
        message = f"{thread.card.id} was reopened just now."
        raise ClawbanError(Code.WORK_STOPPED, message, "Look at it, and run the command again.")
    return Accepted(ledger, mark.commit, thread.card, mark)


def _accept_here(run: Run, ledger: Ledger) -> Accepted:
    commit = merges.delivered_commit(run.workspace, ledger) if ledger.phase is Phase.DONE else None
    if not (commit or merges.is_merged(run.workspace, ledger)):
        message = f"The work on {ledger.ticket.key} is not finished."
        raise ClawbanError(Code.USAGE, message, "`clawban work report` tells what it waits for.")
    return Accepted(ledger, commit or ledger.landed_commit or "")


def _has_later_words(run: Run, work: Accepted) -> bool:
    """Tell whether someone has commented since the acceptance, and if so say how to go on."""
    if has_words := work.mark is not None and work.mark.has_later_words:
        run.warn(_after_later_words(work.key))
    return has_words


def _after_later_words(key: str) -> str:
    return f"{key} has a comment since it was accepted. `clawban work land {key}` merges it anyway."


class Lander:
    """Lands accepted work for one command, or time and again for a loop."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._has_rebuilt_ledgers = False
        self._unaccepted: dict[str, datetime] = {}
        """By uid, when each ticket that is closed without an acceptance last changed."""
        self._red: set[str] = set()
        """The merges that fail the checks as their bases do. A loop does not try them again."""

    def land_ticked(self, project: Project) -> list[LandingResult]:
        """Land each ticket whose receipt said "Tick to merge", a minute after its tick."""
        if not self._has_rebuilt_ledgers:
            lost_ledgers.rebuild_accepted(self._run, project)
            self._has_rebuilt_ledgers = True
        due, results = [], []
        for work in self.accepted(project):
            if not (work.mark and work.mark.offers_merge):
                continue
            if work.mark.has_later_words:
                results.append(self._wait(project, work, NotYetError(_after_later_words(work.key))))
            elif datetime.now(UTC) - work.mark.at < TIME_TO_UNTICK:
                reason = "It lands a minute after its tick."
                results.append(LandingResult(work.key, Fate.WAITING, reason, True, changed=False))
            else:
                due.append(work)
        return results + self.land(project, due)

    def accepted(self, project: Project) -> Iterator[Accepted]:
        """Yield the work here that is accepted, and not known to be merged."""
        board = project.board
        ledgers = {
            uid: each
            for uid, each in ledgers_by_uid(self._run.workspace, project).items()
            if each.pull_fate != "merged" and each.start_commit
        }
        cards = board.cards(list(map(board.exact_name, ledgers))) if ledgers else ()
        done = [
            card
            for card in cards
            if card.close_reason == "done" and self._unaccepted.get(card.uid) != card.updated_at
        ]
        by_uid = {card.uid: card for card in done}
        for thread in board.threads(done) if done else ():
            card = by_uid[thread.card.uid]
            if mark := acceptance.acceptance_of(thread):
                yield Accepted(ledgers[card.uid], mark.commit, card, mark)
            elif acceptance.receipt_of(thread) is None:
                self._unaccepted[card.uid] = card.updated_at

    def land(
        self,
        project: Project | None,
        accepted: Collection[Accepted],
        keys: Collection[str] | None = None,
    ) -> list[LandingResult]:
        """Land all of `accepted`, or only `keys` and what those contain."""
        results = [self._land_one(project, each) for each in self._in_order(accepted, keys)]
        if project and any(each.changed for each in results):
            sync_file(project, self._run.warn)
        return results

    def _in_order(
        self, accepted: Collection[Accepted], keys: Collection[str] | None
    ) -> list[Accepted]:
        """Order work as it was begun, but each after what it contains or has waited for."""
        workspace = self._run.workspace
        begun = sorted(accepted, key=lambda each: each.ledger.began_at or _LONG_AGO)
        ordered: list[Accepted] = []
        seen: set[str] = set()

        def place(work: Accepted) -> None:
            seen.add(work.key)
            is_at_hand = workspace.repository.git.commit_of(work.commit)
            below = landing.contained(workspace, work.ledger, work.commit) if is_at_hand else ()
            inside = {each.ticket.key for each in below}
            card = work.card
            awaited = (
                {r.uid for r in (*(card.blockers or ()), *(card.children or ()))} if card else ()
            )
            for other in begun:
                is_wanted = keys is None or other.key in keys
                is_awaited = is_wanted and other.card is not None and other.card.uid in awaited
                is_inside = other.key in inside and (
                    is_wanted or not _has_later_words(self._run, other)
                )
                if other.key not in seen and (is_inside or is_awaited):
                    place(other)
            ordered.append(work)

        for work in begun:
            if work.key not in seen and (keys is None or work.key in keys):
                place(work)
        return ordered

    def _land_one(self, project: Project | None, work: Accepted) -> LandingResult:
        """Land one ticket under its lock. Trouble with it is a note, so that the others go on."""
        workspace = self._run.workspace
        try:
            with workspace.claim(work.key):
                work = work._replace(ledger=workspace.find(work.key))
                try:
                    with explained():
                        self._merge(project, work)
                except NeedsChangeError as reason:
                    return self._send_back(project, work, str(reason))
                except NotYetError as wait:
                    return self._wait(project, work, wait)
                except ClawbanError as error:
                    if error.is_outage or is_temporary(error):
                        raise
                    failure = Failure.of_error(error)
                    return self._wait(project, work, NotYetError(failure.summary, failure.output))
                except Exception as error:  # noqa: BLE001 - A fault of ours must not end the night.
                    told = " ".join(record_crash(workspace, work.key, error))
                    return self._wait(project, work, NotYetError(told))
                return self._finish(project, work)
        except ClawbanError as error:
            if not is_taken(error):
                raise
            return LandingResult(work.key, Fate.WAITING, error.message, True, changed=False)

    def _merge(self, project: Project | None, work: Accepted) -> None:
        """Return once the work is merged, by us or before."""
        workspace, ledger = self._run.workspace, work.ledger
        forge = workspace.forge_of(ledger)
        if _is_merged(self._run, work):
            return None
        job = Job(replace(self._run, delivery=ledger.delivery), TerminalChannel(), ledger)
        for _ in range(_MOST_TRIES):
            checked = landing.prepare(job, work.commit, self._red)
            if project and work.card and work.mark:
                self._require_still_accepted(project, work.card, work.mark)
            if forge.base_tip(checked.base) == checked.base_commit:
                return forge.land(checked)
        raise NotYetError("The base moves on faster than the checks run.", is_brief=True)

    def _require_still_accepted(self, project: Project, card: Card, mark: Acceptance) -> None:
        """The checks take their time, and the person may have unticked it meanwhile."""
        if not sync_file(project, self._run.warn):
            raise NotYetError("The todo file cannot be synced, so an untick might go unseen.")
        if acceptance.read_acceptance(project.board, _thread(project, card)) != mark:
            raise NotYetError("It was reopened or commented on since it was accepted.")

    def _finish(self, project: Project | None, work: Accepted) -> LandingResult:
        ledger, is_news = work.ledger, work.ledger.pull_fate != "merged"
        text = f"Merged into `{ledger.base}`."
        if is_news:
            ledger.land(work.commit or None)
            if project and work.card:
                if not work.mark:
                    ticket_edits.close(project, work.card.uid)
                announce(project, work.card, text, work.commit)
            ledger.close_as_merged()
            self._record(work, text)
        return LandingResult(work.key, Fate.MERGED, text, changed=is_news)

    def _wait(self, project: Project | None, work: Accepted, wait: NotYetError) -> LandingResult:
        logs = f" `clawban work logs {work.key}` has the details." if wait.detail else ""
        reason = self._run.masked(f"{wait}{logs}")
        if project and work.card:
            project.note_wait(work.card.uid, f"Not merged yet. {reason}")
        if is_news := reason != work.ledger.landing_note:
            work.ledger.wait_to_land(reason)
            self._record(work, f"Not merged yet. {reason}", wait.detail)
        return LandingResult(work.key, Fate.WAITING, reason, wait.is_brief, is_news)

    def _send_back(self, project: Project | None, work: Accepted, why: str) -> LandingResult:
        """Put the ticket in review again, where a loop gives it a round."""
        workspace, ledger = self._run.workspace, work.ledger
        how = f"`clawban work ticket {work.key}`" if work.card else "the command that began it"
        text = f"Not merged, since {why}. The loop or {how} mends that, for you to accept anew."
        local = workspace.forge_of(ledger).base_tip(ledger.base or "")
        is_apart = local != workspace.repository.fetch_base(ledger.base).commit
        ledger.send_back(why, local if is_apart else None)
        if project and work.card:
            announce(project, work.card, text, str(work.mark.at if work.mark else work.commit))
            thread = _thread(project, work.card)
            # In this order, a kill never leaves it closed with nothing accepted.
            card = project.board.move(thread.card, Stage.IN_REVIEW)
            acceptance.withdraw(project.board, thread._replace(card=card))
            project.record_change(VerbResult(card, True))
        self._record(work, text)
        return LandingResult(work.key, Fate.SENT_BACK, text)

    def _record(self, work: Accepted, text: str, detail: str = "") -> None:
        self._run.touched.add(work.key)
        history.record(self._run.workspace.records(work.key), text, detail)


def announce(project: Project, card: Card, text: str, occasion: str) -> None:
    """Say how a landing ended on its ticket, open or closed, once for each occasion."""
    thread = _thread(project, card)
    mark = Mark(Kind.UPDATE, derive_key(project.board.ref(card), "landing", text, occasion))
    if not thread.holds(mark):
        project.board.add_comment(thread.card, text, mark)
        project.record_change(VerbResult(thread.card, True))


def _is_merged(run: Run, work: Accepted) -> bool:
    """Tell whether the accepted commit is merged. Another machine may have delivered it."""
    ledger = work.ledger
    if ledger.pull_url or work.commit in ("", ledger.landed_commit):
        return merges.is_merged(run.workspace, ledger)
    return merges.base_has(run.workspace, ledger, work.commit)


def _thread(project: Project, card: Card) -> Thread:
    return project.board.thread(project.board.exact_name(card.uid))
