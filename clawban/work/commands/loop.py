"""`--loop` and `--until-empty`: hands tickets to jobs, until a cap or the person ends the run."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from clawban.app.platforms import Sessions
from clawban.app.project import Project, open_project
from clawban.core.errors import ClawbanError, Code
from clawban.core.pacing import Pace
from clawban.core.selection import NoWork
from clawban.core.tickets import WAITING, Card
from clawban.work import preflight, processes
from clawban.work.channel import sync_file
from clawban.work.commands.land import Lander
from clawban.work.commands.pauses import Pauses
from clawban.work.commands.review_monitor import ReviewMonitor
from clawban.work.commands.started_tickets import ledgers_by_uid, started_here
from clawban.work.commands.ticket import channel_to, is_taken, is_temporary, run_ticket
from clawban.work.failure import Failure
from clawban.work.faults import SetupError
from clawban.work.forge import stack
from clawban.work.job import Run
from clawban.work.names import Names
from clawban.work.pipeline import checks
from clawban.work.pipeline.lifecycle import Ending
from clawban.work.run_budget import RunBudgetError
from clawban.work.sandbox import Place

MOST_FAILURES_IN_A_ROW = 3


class Claimed(NamedTuple):
    """A ticket that the loop has claimed for a job, and the name of that claim."""

    card: Card
    name: str


class Loop:
    """Works through the board with up to `jobs` tickets at once.

    The thread that calls `run` chooses and claims. Each job has a thread of its own.
    """

    def __init__(
        self, run: Run, *, jobs: int, until_empty: bool, on_ending: Callable[[Ending], None]
    ) -> None:
        self._run = run
        self._jobs = run.budget.jobs = jobs
        self._until_empty = until_empty
        self._on_ending = on_ending
        with open_project(run.workspace.start) as project:
            self._poll = project.config.poll
        self._pace = Pace(self._poll, run.warn)
        self._sessions = Sessions()
        self._names = Names.of(run.workspace.layout, run.name)
        self._reviews = ReviewMonitor(run, self._names, self._poll)
        self._lander = Lander(run)
        self._landing_since: dict[str, float] = {}
        """By key, since when each accepted ticket has been in a wait that will end by itself."""
        self._running: dict[Future[Ending], Claimed] = {}
        self._given_up: set[str] = set()
        """The uids of tickets that failed, and could not even be blocked."""
        self._failures = 0
        self._pauses = Pauses(run, self._poll)
        self._stop: ClawbanError | None = None
        """Why no more is started. The jobs that run may finish."""
        self._idle_news: str | None = None

    def run(self) -> None:
        """Start jobs until the run is over. If an error or a cap ended it, raise that."""
        self._run_preflight()
        with self._sessions, ThreadPoolExecutor(self._jobs) as pool:
            try:
                while self._turn(pool):
                    self._wait()
            except KeyboardInterrupt:
                self._run.stopping.set()
                with processes.ending_all():
                    pool.shutdown()
                raise
        if self._stop:
            raise self._stop

    def keys_to_report(self) -> set[str]:
        """Return the keys of this run's tickets, and of earlier ones that wait for the person."""
        workspace, keys = self._run.workspace, set(self._run.touched)
        with suppress(ClawbanError), open_project(workspace.start) as project:
            waiting = {thread.card.uid for thread in project.catalog.threads(*WAITING)}
            ledgers = ledgers_by_uid(workspace, project)
            keys |= {ledger.ticket.key for uid, ledger in ledgers.items() if uid in waiting}
        return keys

    def _run_preflight(self) -> None:
        """Check that work can begin. An endless loop waits out an outage here too."""
        while True:
            try:
                return preflight.check(self._run)
            except ClawbanError as error:
                if self._until_empty or not is_temporary(error):
                    raise
                self._pauses.begin(error)
                self._pauses.sleep()

    def _turn(self, pool: ThreadPoolExecutor) -> bool:
        """Start what can be started, and return False once the run is over."""
        try:
            self._run.budget.require_room()
        except RunBudgetError as error:
            self._stop = self._stop or error
        if self._stop:
            return bool(self._running)
        is_busy = len(self._running) == self._jobs and not self._run.lands
        if is_busy or self._pauses.holds_board:
            return True
        is_paused = self._pauses.sleep_seconds > 0
        try:
            self._start_jobs(pool, 0 if is_paused else self._jobs - len(self._running))
        except ClawbanError as error:
            self._handle_outage(error)
            # The monitor takes each round for begun, and the claim for one may be what failed.
            self._reviews = ReviewMonitor(self._run, self._names, self._poll)
            return True
        return bool(self._running) or is_paused or self._keeps_waiting()

    def _start_jobs(self, pool: ThreadPoolExecutor, most: int) -> None:
        """Sync the todo file, land what is due, and claim up to `most` tickets for jobs."""
        if self._until_empty and not self._running:
            self._reviews.look_again()  # The run may end on what this look finds.
        with open_project(self._run.workspace.start, sessions=self._sessions) as project:
            sync_file(project, self._run.warn)
            if self._run.lands:
                self._land(project)
            for claimed in islice(self._claim_work(project), most):
                self._running[pool.submit(self._work, claimed)] = claimed
                self._given_up.discard(claimed.card.uid)
                self._idle_news = None
            for warning in project.warnings:
                self._run.warn(warning)
            self._pace.adjust(project.board.allowances())

    def _land(self, project: Project) -> None:
        """Merge the ticked work, and keep track of what will be ready for that in a while."""
        results = self._lander.land_ticked(project)
        for each in results:
            if each.changed:
                self._run.say(each.describe())
                self._reviews.look_again()
        since = self._landing_since
        self._landing_since = {
            each.key: since.get(each.key, time.monotonic()) for each in results if each.is_brief
        }

    def _claim_work(self, project: Project) -> Iterator[Claimed]:
        """Claim and yield tickets: interrupted ones, those that need a round, and then the backlog.

        A ticket is claimed only when the next one is asked for.
        """
        for card, name, is_running in started_here(self._run.workspace, project, self._names):
            if not is_running and card.uid not in self._running_uids() | self._given_up:
                yield from self._claim(project, card, name)
        for card in self._reviews.rounds(project, self._running_uids()):
            yield from self._claim(project, card)
        yield from self._claim_backlog(project)

    def _claim_backlog(self, project: Project) -> Iterator[Claimed]:
        """Claim and yield the ready tickets, and then those that can stack on a blocker."""
        for name in self._free_names():
            try:
                with project.acting_as(name):
                    found = project.next(claim=True)
            except ClawbanError as error:
                if error.code in (Code.ALREADY_IN_PROGRESS, Code.INCONSISTENT_STATE):
                    continue  # Another run on this machine works under that name.
                raise
            if isinstance(found, NoWork):
                for card in stack.startable(self._run, project.board, found):
                    if card.uid not in self._running_uids():
                        yield from self._claim(project, card)
                return
            # A job may still run on one that was put back. It will give way to the new claim.
            if found.card.uid not in self._running_uids():
                yield Claimed(found.card, name)

    def _claim(self, project: Project, card: Card, name: str | None = None) -> Iterator[Claimed]:
        """Claim one ticket and yield it, or yield nothing if someone else was quicker."""
        name = name or next(self._free_names())
        try:
            with project.acting_as(name):
                project.start(card.uid)
        except ClawbanError as error:
            if not (is_taken(error) or error.code is Code.NOT_FOUND):
                raise
        else:
            yield Claimed(card, name)

    def _free_names(self) -> Iterator[str]:
        """Yield this worker's names that no running job has."""
        for name in self._names.each():
            if all(claimed.name != name for claimed in self._running.values()):
                yield name

    def _running_uids(self) -> set[str]:
        return {claimed.card.uid for claimed in self._running.values()}

    def _work(self, claimed: Claimed) -> Ending:
        """Run the pipeline on a claimed ticket. This is what a job's thread does."""
        with open_project(self._run.workspace.start, agent=claimed.name) as project:
            channel = channel_to(self._run, project, claimed.card.uid)
            return run_ticket(self._run, channel, with_feedback=True)

    def _keeps_waiting(self) -> bool:
        """Tell whether a loop with nothing to do goes on, and say once what it waits for."""
        oldest = time.monotonic() - self._run.workspace.settings.command_seconds
        if not self._until_empty:
            news = "Waiting."
        elif self._reviews.awaits_checks:
            news = "Waiting for the pull requests' checks."
        elif any(since > oldest for since in self._landing_since.values()):
            news = "Waiting to merge accepted work."
        else:
            return False
        if news != self._idle_news:
            self._run.say(f"No ticket is ready. {news}")
        self._idle_news = news
        return True

    def _wait(self) -> None:
        """Wait until a job ends or it is time to look at the board, and collect the ended jobs."""
        seconds = self._pauses.sleep_seconds or self._pace.seconds
        if self._running:
            for job in wait(self._running, seconds, FIRST_COMPLETED).done:
                self._collect(job, self._running.pop(job).card)
        elif not self._stop:
            time.sleep(seconds)

    def _collect(self, job: Future[Ending], card: Card) -> None:
        """Act on the result or the error of a job that has ended."""
        error = job.exception()
        if error is None:
            self._handle_ending(job.result())
        elif isinstance(error, RunBudgetError):
            self._stop = self._stop or error
        elif isinstance(error, ClawbanError) and (error.is_outage or is_temporary(error)):
            self._handle_outage(error)
        elif not (isinstance(error, ClawbanError) and is_taken(error)):
            told = (
                f"{error.message} {error.hint}" if isinstance(error, ClawbanError) else repr(error)
            )
            self._run.say(f"{card.id} failed: {told}")
            self._given_up.add(card.uid)
            self._count_failure()

    def _handle_ending(self, ending: Ending) -> None:
        """Report a job's ending, and count a failure. Stop if a check fails on the base too."""
        self._on_ending(ending)
        self._pauses.note_progress()
        if not ending.failed:
            self._failures = 0
            return
        if failing := checks.holding_up(self._run.workspace.records(ending.ledger.ticket.key)):
            named = " and ".join(f"`{check}`" for check in failing)
            reason = f"{named} fails on the base already, and would cap every ticket"
            self._stop_for(self._run.masked(reason), self._run.sandbox_advice(Place.CHECKS))
        self._count_failure()

    def _count_failure(self) -> None:
        """Count a failed ticket, and stop the loop after too many in a row."""
        self._failures += 1
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            self._stop_for(f"{self._failures} tickets in a row failed")

    def _handle_outage(self, error: ClawbanError) -> None:
        """Pause the loop if waiting may cure the error, and otherwise stop it."""
        if self._stop:
            return
        if is_temporary(error) and not (self._until_empty and self._pauses.are_in_vain):
            self._pauses.begin(error)
        elif isinstance(error, SetupError):
            public = self._run.masked(error.message)
            self._stop = ClawbanError(error.code, public, error.hint)
        elif self._run.touched:
            # The message is then sent as a notification, and the error's may quote a program.
            summary = f"The loop stopped: {Failure.of_error(error).summary}"
            self._stop = ClawbanError(error.code, summary, f"{error.message} {error.hint}")
        else:
            self._stop = error

    def _stop_for(self, reason: str, advice: str = "") -> None:
        """Start no more jobs, and end with this reason unless there is one already."""
        hint = f"See `clawban work report`, answer what is asked, and start it again. {advice}"
        error = ClawbanError(Code.WORK_STOPPED, f"The loop stopped: {reason}.", hint.strip())
        self._stop = self._stop or error
