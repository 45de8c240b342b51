"""An open project, and what can be done in it."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from clawban import adapters
from clawban.app import known_projects
from clawban.app.config.loading import code_digest, load_config
from clawban.app.failures import explained
from clawban.app.layout import Layout
from clawban.core import claim_history
from clawban.core.agent_names import Caller
from clawban.core.conversation import ReopenBy
from clawban.core.errors import Code, TransientError, person_only, unless_gone
from clawban.core.marks import Kind
from clawban.core.tickets import Card, Stage, Thread, Ticket, VerbResult
from clawban.upgrade.paths import old_databases

if TYPE_CHECKING:
    from clawban.adapters.sessions import Sessions
    from clawban.app.sync import Sync
    from clawban.bridge.catalog import Catalog
    from clawban.bridge.verdicts import Verdicts
    from clawban.core.acceptance import Receipt
    from clawban.core.reopen import ReopenRule
    from clawban.core.selection import NoWork
    from mdbridge.file import Settling
    from mdbridge.sync.report import Report
    from mdbridge.sync.state import State


@contextmanager
def open_project(
    start: Path | None = None,
    *,
    agent: str | None = None,
    by_agent: bool = False,
    sessions: "Sessions | None" = None,
) -> Iterator["Project"]:
    """Open the project that holds `start` or the current folder. Raises only `ClawbanError`.

    `agent` is the name for claims. `by_agent` refuses what only the person may do, which a name
    alone does not, since `clawban work` acts for the person under its workers' names.
    """
    with explained(), ExitStack() as resources:
        folder = start.absolute() if start else Path.cwd()
        project = Project(Layout.find(folder), resources, agent, sessions, by_agent=by_agent)
        project.folder = folder
        known_projects.record(project.layout)
        yield project


_CATALOG_CODE = ("bridge/catalog.py", "core/marks.py", "core/tickets.py")
"""With the adapter, the code that decides what the local copy of the board holds."""


class Project:
    """A project's config, board and local state, with the agent's verbs as methods.

    Get one from `open_project`, which also closes it. Each method imports the code that only it
    needs, since imports take most of a command's time.
    """

    def __init__(
        self,
        layout: Layout,
        resources: ExitStack,
        agent: str | None = None,
        sessions: "Sessions | None" = None,
        *,
        by_agent: bool = False,
    ) -> None:
        self.layout = layout
        self.folder = layout.home
        """Where the command runs, which may be in a linked worktree."""
        self.config = load_config(layout)
        self.caller = Caller(agent, self.config.claim_minutes)
        self._by_agent = by_agent
        self.warnings: list[str] = []
        """What went wrong on the side, without making a use case fail."""
        self.activity = "Reading the todo file"
        """What is being done now, for a front end that shows progress."""
        self._resources = resources
        layout.prepare_state_dir()
        site = adapters.Site(
            self.config.board, self.config.stages, layout.state_dir, sessions=sessions
        )
        self.board = adapters.open_board(self.config.adapter, site)
        resources.callback(self.board.disconnect)

    @property
    def todo_file(self) -> Path:
        return self.layout.todo_file(self.config.file)

    @property
    def calling_agent(self) -> Caller | None:
        """Return the caller if it is an agent, and None if it is the person."""
        return self.caller if self._by_agent else None

    # These load on first use, since most verbs need none of them.

    @cached_property
    def catalog(self) -> "Catalog":
        """The local copy of the board."""
        from clawban.bridge.catalog import Catalog

        config = self.config
        code = code_digest(*_CATALOG_CODE, f"adapters/{config.adapter}/")
        scope = repr((code, self.board.name, config.board, config.stages, config.reopen_rule))
        catalog = Catalog(self.layout.cache_db, self.board, scope, self._note_activity)
        return self._resources.enter_context(closing(catalog))

    @cached_property
    def verdicts(self) -> "Verdicts":
        """The stored findings on which of the outsiders' tickets a member has vetted."""
        from clawban.bridge.verdicts import Verdicts

        return self._resources.enter_context(closing(Verdicts(self.layout.cache_db, self.board)))

    @cached_property
    def state(self) -> "State":
        """The unsent answers and the record of sent edits. Opening it upgrades old databases."""
        from mdbridge.sync.state import State

        if old_databases(self.layout.state_dir):
            self._upgrade_databases()
        return self._resources.enter_context(closing(State(self.layout.state_db)))

    @cached_property
    def sync(self) -> "Sync":
        """The use cases that read or write the todo file."""
        from clawban.app.sync import Sync

        return Sync(
            self.layout, self.config, self.board, self.catalog, self.state, self._reopen_rule
        )

    @contextmanager
    def acting_as(self, agent: str | None) -> Iterator[None]:
        """Use this agent's name for the claims and comments made inside the block."""
        before, self.caller = self.caller, self.caller._replace(agent=agent)
        try:
            yield
        finally:
            self.caller = before

    def may_have_answers(self) -> bool:
        """Tell whether the todo file, a copy of it or `state.db` may hold an unsent answer.

        `next` asks each time, so this parses nothing.
        """
        from mdbridge import file

        path = self.todo_file
        return file.stamp(path) != self.state.last_read or bool(
            self.state.unsent() or self._has_unread_copies()
        )

    def notify(self, report: "Report") -> bool:
        """Notify the person of new questions after a pass. Return False if one is still unsent.

        Any trouble is added to the report's warnings.
        """
        from clawban.app.notifications import notify

        return notify(self.layout, self.catalog, self.config.reopen_by, report)

    def find_unvetted(self, cards: Sequence[Card]) -> set[str]:
        """Return the uids of the cards that an outsider wrote, and that wait for a member."""
        if self.board.calls_cost:
            return self.verdicts.find_unvetted(cards)
        from clawban.core import vetting

        return vetting.find_unvetted(self.board, cards)

    def show(self, ticket: str) -> Ticket:
        """Return a ticket in full, with its comments and its claim."""
        found = claim_history.with_claim(
            self.board, self.board.ticket(ticket), self.config.claim_minutes
        )
        return self._with_reply_rule(found)

    def with_brief(self, ticket: Ticket) -> Ticket:
        """Return a ticket that was read in full, with its `context` filled in."""
        card, rules = ticket.card, self.layout.read_rules()
        if not (rules or card.parent or card.blockers or card.children):
            return ticket
        from clawban.core import brief

        relatives = brief.read_relatives(self.board, card, brief.Trust(self.config.reopen_by))
        return ticket._replace(context=brief.compose(rules, relatives))

    def note_seen(self, ticket: Ticket | Thread) -> None:
        """Record that the caller has seen a ticket that is in progress, or may be started next."""
        if ticket.card.stage in (Stage.BACKLOG, Stage.IN_PROGRESS):
            self.store_seen(ticket.card, Thread(ticket.card, ticket.comments).wording())

    def seen_file(self, card: Card) -> Path:
        return self.layout.seen_file(card.uid, self.caller.agent)

    def store_seen(self, card: Card, wording: dict[str, str]) -> None:
        """Store what the caller has seen. It is done without where the disk refuses."""
        with suppress(OSError):
            (path := self.seen_file(card)).parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(wording))

    def next(
        self, *, claim: bool = False, is_handed_in: Callable[[Card], bool] = lambda _: False
    ) -> "Ticket | NoWork":
        """Act on the todo file, reopen answered tickets, and return the ticket to work on.

        With `claim`, the ticket is also started under the caller's name. A ticket in progress for
        which `is_handed_in` holds does not count as the agent's unfinished work.
        """
        from clawban.core import dispatch

        board, pick = self.board, self.config.pick
        select = partial(
            dispatch.next_ticket, board, pick, self.find_unvetted, self.caller, is_handed_in
        )
        if claim:
            agent = dispatch.require_name(self.caller)
            select = partial(self._claim_next, agent)
        self._renew_running_claims()
        self._catch_up()
        self.reopen()
        found = select()
        # With no watcher, this is the safety net for a reply that the platform did not report.
        if (
            not isinstance(found, Ticket)
            and self.catalog.full_read_is_due
            and self.reopen(full=True)
        ):
            found = select()
        return self._with_reply_rule(found) if isinstance(found, Ticket) else found

    def _renew_running_claims(self) -> None:
        """Keep a job's claim from being taken over in the moment after the machine wakes."""
        from clawban.app import running_claims

        for claim in running_claims.overdue(self.layout, self.caller.claim_minutes / 2):
            with unless_gone(), self.acting_as(claim.agent):
                self.renew(claim.uid)

    def post_answers(self, settling: "Settling | None" = None) -> None:
        """Send the todo file's answers to the board. A conflict over the file is only a warning."""
        self._use_file(
            lambda: self.sync.post_answers(settling) if self.may_have_answers() else None
        )

    def _catch_up(self) -> None:
        """Sync the todo file if it has changed since the last pass. Otherwise only send answers."""
        from mdbridge import file

        def sync_if_changed() -> "Report | None":
            stamp = file.stamp(self.todo_file)
            if stamp != file.MISSING and not self.state.is_synced(stamp):
                return self.sync.catch_up()
            return self.sync.post_answers() if self.may_have_answers() else None

        self._use_file(sync_if_changed)

    def _use_file(self, use: "Callable[[], Report | None]") -> None:
        """Run a use case of the todo file on the side, and keep its warnings."""
        try:
            if (report := use()) is None:
                return
        except TransientError as error:
            if error.code is not Code.FILE_CONFLICT:
                raise
            self.warnings.append(f"The todo file was not read. {error.message} {error.hint}")
            return
        self.warnings += report.warnings
        if report.events:
            self.layout.wake_watcher()

    def reopen(self, *, full: bool = False) -> list[Card]:
        """Move the tickets that were answered to the backlog, and return them.

        With `full`, the whole board is read, and not only its changes.
        """
        self.catalog.refresh(full=full)
        reopened = self.catalog.reopen_answered(self._reopen_rule, self.warnings.append)
        if reopened:
            self.layout.wake_watcher()
        return reopened

    def reopen_one(self, ticket: str) -> list[Card]:
        """Do as `reopen` for one ticket, without listing the board."""
        card = self._reopen_rule.apply(self.board, self.board.thread(ticket))
        return [self.record_change(VerbResult(card, True)).card] if card else []

    def start(self, ticket: str) -> VerbResult:
        from clawban.core import verbs

        def note_first_sight(thread: Thread) -> None:
            """Leave what `next` or `show` has recorded, so that what came since is news."""
            if (
                thread.card.stage is not Stage.IN_PROGRESS
                and not self.seen_file(thread.card).exists()
            ):
                self.store_seen(thread.card, thread.wording())

        self._renew_running_claims()
        return self.record_change(verbs.start(self.board, ticket, self.caller, note_first_sight))

    def release(self, ticket: str) -> VerbResult:
        from clawban.core import verbs

        return self.end_turn(
            verbs.release(self.board, ticket, self.caller, by_agent=self._by_agent)
        )

    def renew(self, ticket: str) -> None:
        """Renew the caller's claim on a ticket, so that it does not go stale."""
        from clawban.core import verbs

        verbs.renew(self.board, ticket, self.caller)

    def update(self, ticket: str, text: str, key: str | None = None) -> VerbResult:
        return self._post(ticket, Kind.UPDATE, text, key, self.caller)

    def ask(self, ticket: str, text: str) -> VerbResult:
        return self._hand_over(ticket, Kind.ASK, text)

    def complete(self, ticket: str, summary: str, receipt: "Receipt | None" = None) -> VerbResult:
        """Hand a ticket in for review. As a `receipt`, the summary must name that commit last."""
        return self._hand_over(ticket, Kind.COMPLETE, summary, receipt.tag if receipt else None)

    def accept(self, ticket: str) -> VerbResult:
        """Accept the commit that the ticket's newest receipt names, and close the ticket."""
        from clawban.core import acceptance

        if self._by_agent:
            raise person_only(f"accept {ticket}", "Leave it to them, and run `clawban next`.")
        with self.board.transaction():
            return self.record_change(acceptance.accept(self.board, self.board.thread(ticket)))

    def note_wait(self, ticket: str, why: str) -> VerbResult:
        """Say why an accepted ticket is not merged yet. The file's heading points to the note."""
        from clawban.core import acceptance

        with self.board.transaction():
            thread = self.board.thread(ticket)
            if not acceptance.acceptance_of(thread):
                return VerbResult(thread.card, False)
            return self.record_change(acceptance.note_wait(self.board, thread, why))

    def create(self, title: str, body: str = "", key: str | None = None) -> VerbResult:
        from clawban.core import verbs

        return self.record_change(verbs.create(self.board, title, body, key))

    def suggest(self, ticket: str, text: str, key: str | None = None) -> VerbResult:
        return self._post(ticket, Kind.SUGGEST, text, key, self.caller)

    def comment(self, ticket: str, text: str) -> VerbResult:
        """Post a comment as the person, which counts as a reply."""
        person = self.caller._replace(agent=None)
        outcome = self._post(ticket, Kind.COMMENT, text, None, person)
        self._add_rules(outcome.card, text)
        return outcome

    def end_turn(self, outcome: VerbResult) -> VerbResult:
        """Record a write that took a ticket out of progress, and forget what the caller saw."""
        self.seen_file(outcome.card).unlink(missing_ok=True)
        return self.record_change(outcome)

    @property
    def _reopen_rule(self) -> "ReopenRule":
        return self.config.reopen_rule._replace(on_answer=self._add_rules)

    def _add_rules(self, card: Card, answer: str) -> None:
        """Add the `Always:` lines of a member's answer to the standing rules."""
        if "always:" in answer.lower():
            from clawban.app import standing_rules

            standing_rules.add_from(self.layout, card.id, answer)

    def _upgrade_databases(self) -> None:
        """Make the tables of `state.db`, and move the databases of 0.1.0 into them."""
        from clawban.app.notifications import open_sent_log
        from clawban.lock import Lock
        from clawban.upgrade import databases
        from mdbridge.sync.state import State

        layout = self.layout
        with Lock(layout.pass_lock, Code.FILE_CONFLICT):
            State(layout.state_db).close()
            open_sent_log(layout).close()
            self.warnings += databases.move_into(layout.state_db, layout.delete)

    def _post(
        self, ticket: str, kind: Kind, text: str, key: str | None, caller: Caller
    ) -> VerbResult:
        """Post a comment, and leave the ticket where it is."""
        from clawban.core import verbs

        return self.record_change(verbs.post(self.board, ticket, kind, text, key, caller))

    def _hand_over(self, ticket: str, kind: Kind, text: str, tag: str | None = None) -> VerbResult:
        """Post a question or a completion, and move the ticket to where it waits for a person."""
        from clawban.core import verbs

        return self.end_turn(
            verbs.hand_over(
                self.board, ticket, kind, text, self.caller, self.config.reopen_by, tag=tag
            )
        )

    def _with_reply_rule(self, ticket: Ticket) -> Ticket:
        """Return the ticket, marked with whether an outsider's comment counts as a reply."""
        return ticket._replace(outsiders_reply=self.config.reopen_by is ReopenBy.ANYONE)

    def _claim_next(self, agent: str) -> "Ticket | NoWork":
        from clawban.core import dispatch

        pick, minutes = self.config.pick, self.config.claim_minutes
        found = dispatch.claim_next(self.board, pick, self.find_unvetted, agent, minutes)
        if isinstance(found, Ticket):
            self.record_change(VerbResult(found.card, True))
        return found

    def _has_unread_copies(self) -> bool:
        """Tell whether any file that may be a copy of the todo file changed since it was read."""
        from mdbridge.file import named_like_copies

        path = self.todo_file
        if not (copies := [*self.layout.copies_of(path), *named_like_copies(path)]):
            return False
        from clawban.app.copies import CopiesRead

        return bool(CopiesRead(self.layout.state_db, self.board.name).changed(copies))

    def record_change(self, outcome: VerbResult) -> VerbResult:
        """Tell the catalog and the watcher if a write changed its ticket. Return `outcome`."""
        if outcome.changed:
            # The catalog may have dropped a closed ticket whose line the file still has.
            if outcome.card.closed or not self.board.reports_every_comment:
                self.catalog.record_writes([outcome.card])
            self.layout.wake_watcher()
        return outcome

    def _note_activity(self, activity: str) -> None:
        self.activity = activity
