"""`--loop` and `--until-empty`: hands tickets to jobs, until a cap or the person ends the run."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

from clawban.app.platforms import Sessions
from clawban.app.project import Project, open_project
from clawban.core.errors import ClawbanError, Code, TransientError
from clawban.core.pacing import Pace
from clawban.core.selection import NoWork
from clawban.core.tickets import WAITING, Card
from clawban.work import preflight, processes
from clawban.work.channel import sync_file
from clawban.work.commands.cut_off import ledgers_by_uid, started_here
from clawban.work.commands.ticket import carry, channel_to, is_passing, is_taken
from clawban.work.commands.watch import Watch
from clawban.work.failure import Failure
from clawban.work.forge import stack
from clawban.work.job import Run
from clawban.work.names import Names
from clawban.work.pipeline import checks
from clawban.work.pipeline.lifecycle import Ending
from clawban.work.run_budget import RunBudgetError
from clawban.work.sandbox import Place

MOST_FAILURES_IN_A_ROW = 3


class Claimed(NamedTuple):
    card: Card
    name: str


class Loop:
    """The thread that calls `run` chooses and claims. Each job has a thread of its own."""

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
        self._watch = Watch(run, self._names, self._poll)
        self._running: dict[Future[Ending], Claimed] = {}
        self._given_up: set[str] = set()
        """The uids of tickets that failed, and could not even be blocked."""
        self._failures = 0
        self._paused_until = 0.0
        self._stop: ClawbanError | None = None
        """Why no more is started. The jobs that run may finish."""
        self._idle_news: str | None = None

    def run(self) -> None:
        self._check()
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
        """What this run did, and all earlier work that still waits for the person."""
        workspace, keys = self._run.workspace, set(self._run.touched)
        with suppress(ClawbanError), open_project(workspace.start) as project:
            waiting = {thread.card.uid for thread in project.catalog.threads(*WAITING)}
            ledgers = ledgers_by_uid(workspace, project)
            keys |= {ledger.ticket.key for uid, ledger in ledgers.items() if uid in waiting}
        return keys

    def _check(self) -> None:
        """The preflight. A loop that is meant to go on for ever outwaits an outage here too."""
        while True:
            try:
                return preflight.check(self._run)
            except ClawbanError as error:
                if self._until_empty or not is_passing(error):
                    raise
                time.sleep(self._pause(error))

    def _turn(self, pool: ThreadPoolExecutor) -> bool:
        """Start what can be started. False once the run is over."""
        try:
            self._run.budget.require_room()
        except RunBudgetError as error:
            self._stop = self._stop or error
        if self._stop:
            return bool(self._running)
        if len(self._running) == self._jobs or time.monotonic() < self._paused_until:
            return True
        try:
            self._start_jobs(pool)
        except ClawbanError as error:
            self._take_outage(error)
            # It takes each round for begun, and the claim for one may be what failed.
            self._watch = Watch(self._run, self._names, self._poll)
            return True
        return bool(self._running) or self._stays_idle()

    def _start_jobs(self, pool: ThreadPoolExecutor) -> None:
        if self._until_empty and not self._running:
            self._watch.look_again()  # The run may end on what this look finds.
        with open_project(self._run.workspace.start, sessions=self._sessions) as project:
            sync_file(project, self._run.warn)
            for claimed in self._claim_work(project):
                self._running[pool.submit(self._work, claimed)] = claimed
                self._given_up.discard(claimed.card.uid)
                self._idle_news = None
                if len(self._running) == self._jobs:
                    break
            for warning in project.warnings:
                self._run.warn(warning)
            self._pace.adjust(project.board.allowances())

    def _claim_work(self, project: Project) -> Iterator[Claimed]:
        """What was begun comes first. A ticket is claimed only when the next one is asked for."""
        for card, name, is_running in started_here(self._run.workspace, project, self._names):
            if not is_running and card.uid not in self._uids() | self._given_up:
                yield from self._claim(project, card, name)
        for card in self._watch.rounds(project, self._uids()):
            yield from self._claim(project, card)
        yield from self._claim_backlog(project)

    def _claim_backlog(self, project: Project) -> Iterator[Claimed]:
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
                    if card.uid not in self._uids():
                        yield from self._claim(project, card)
                return
            # A job may still run on one that was put back. It will give way to the new claim.
            if found.card.uid not in self._uids():
                yield Claimed(found.card, name)

    def _claim(self, project: Project, card: Card, name: str | None = None) -> Iterator[Claimed]:
        """Nothing, if someone else was quicker."""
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
        for name in self._names.each():
            if all(claimed.name != name for claimed in self._running.values()):
                yield name

    def _uids(self) -> set[str]:
        return {claimed.card.uid for claimed in self._running.values()}

    def _work(self, claimed: Claimed) -> Ending:
        with open_project(self._run.workspace.start, agent=claimed.name) as project:
            channel = channel_to(self._run, project, claimed.card.uid)
            return carry(self._run, channel, with_feedback=True)

    def _stays_idle(self) -> bool:
        if self._until_empty and not self._watch.awaits_checks:
            return False
        news = "Waiting for the pull requests' checks." if self._until_empty else "Waiting."
        if news != self._idle_news:
            self._run.say(f"No ticket is ready. {news}")
        self._idle_news = news
        return True

    def _wait(self) -> None:
        """Until a job ends, or it is time to look at the board again."""
        pause = self._paused_until - time.monotonic()
        seconds = pause if pause > 0 else self._pace.seconds
        if self._running:
            for job in wait(self._running, seconds, FIRST_COMPLETED).done:
                self._collect(job, self._running.pop(job).card)
        elif not self._stop:
            time.sleep(seconds)

    def _collect(self, job: Future[Ending], card: Card) -> None:
        error = job.exception()
        if error is None:
            self._take_ending(job.result())
        elif isinstance(error, RunBudgetError):
            self._stop = self._stop or error
        elif isinstance(error, ClawbanError) and (error.is_outage or is_passing(error)):
            self._take_outage(error)
        elif not (isinstance(error, ClawbanError) and is_taken(error)):
            told = (
                f"{error.message} {error.hint}" if isinstance(error, ClawbanError) else repr(error)
            )
            self._run.say(f"{card.id} failed: {told}")
            self._given_up.add(card.uid)
            self._count_failure()

    def _take_ending(self, ending: Ending) -> None:
        self._on_ending(ending)
        if not ending.failed:
            self._failures = 0
            return
        if failing := checks.holding_up(self._run.workspace.records(ending.ledger.ticket.key)):
            named = " and ".join(f"`{check}`" for check in failing)
            reason = f"{named} fails on the base already, and would cap every ticket"
            self._stop_for(self._run.masked(reason), self._run.sandbox_advice(Place.CHECKS))
        self._count_failure()

    def _count_failure(self) -> None:
        self._failures += 1
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            self._stop_for(f"{self._failures} tickets in a row failed")

    def _take_outage(self, error: ClawbanError) -> None:
        if is_passing(error):
            self._paused_until = max(self._paused_until, time.monotonic() + self._pause(error))
        elif self._run.touched:
            # The message is then sent as a notification, and the error's may quote a program.
            summary = f"The loop stopped: {Failure.of_error(error).summary}"
            hint = f"{error.message} {error.hint}"
            self._stop = self._stop or ClawbanError(error.code, summary, hint)
        else:
            self._stop = self._stop or error

    def _pause(self, error: ClawbanError) -> float:
        if isinstance(error, TransientError):
            seconds = max(self._poll, error.retry_after or 0)
        else:
            seconds = self._run.workspace.settings.pause_seconds
        self._run.say(f"Paused for {seconds:g} seconds: {error.message} {error.hint}")
        return seconds

    def _stop_for(self, reason: str, advice: str = "") -> None:
        hint = f"See `clawban work report`, answer what is asked, and start it again. {advice}"
        error = ClawbanError(Code.WORK_STOPPED, f"The loop stopped: {reason}.", hint.strip())
        self._stop = self._stop or error
