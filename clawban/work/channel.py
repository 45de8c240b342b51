"""Where the work hears from people and reports to them: a board ticket, or the terminal."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Literal, Protocol
from urllib.parse import urlsplit

from clawban.app.failures import explained
from clawban.app.project import Project
from clawban.core import claiming
from clawban.core.acceptance import Receipt
from clawban.core.brief import Brief, Entry, Trust, compose, read_relatives
from clawban.core.claim_history import claim_of, read_claim
from clawban.core.conversation import Conversation
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import Kind
from clawban.core.plan_graph import lists_relatives
from clawban.core.tickets import Card, Claim, Comment, Relative, Stage, Thread
from clawban.work.privacy import Public
from clawban.work.state import Remark, WorkTicket
from clawban.work.text import as_comment

LEFT_OUT = "(Left out: its author is no member of the project.)"
_UNTRUSTED = "is no member with write access"


class WithdrawnError(Exception):
    """A person has closed or moved the ticket, or it has gone to another agent."""


class Channel(Protocol):
    def begin(self) -> None: ...

    def read(self, known: WorkTicket, *, has_pull_request: bool) -> WorkTicket:
        """The ticket as it is now. Raises `WithdrawnError`."""

    def brief(self, rules: str) -> Brief:
        """Return the ticket's brief, without the text that may not reach a prompt."""

    def report(self, text: Public, key: str) -> None: ...

    def ask(self, question: Public) -> None: ...

    def finish(self, summary: Public, receipt: Receipt) -> None: ...

    def how_to_answer(self) -> str: ...

    def link(self, repo: str, host: str | None) -> str:
        """A line for the body of a pull request in `repo`. No `host` means the board's."""


class TerminalChannel:
    """Without a board, the command's own output says all, and answers come with a rerun."""

    def begin(self) -> None:
        pass

    def read(self, known: WorkTicket, *, has_pull_request: bool) -> WorkTicket:
        return known

    def brief(self, rules: str) -> Brief:
        return compose(rules, [])

    def report(self, text: Public, key: str) -> None:
        pass

    def ask(self, question: Public) -> None:
        pass

    def finish(self, summary: Public, receipt: Receipt) -> None:
        pass

    def how_to_answer(self) -> str:
        return "Run the same command again with --answer TEXT."

    def link(self, repo: str, host: str | None) -> str:
        return ""


class BoardChannel:
    """One ticket as a run uses it: to start it, read its replies, and report, ask or finish."""

    def __init__(
        self,
        project: Project,
        name: str,
        *,
        trust_anyone: bool,
        warn: Callable[[str], None],
        stopping: threading.Event,
    ) -> None:
        self.project = project
        self._trust_anyone = trust_anyone
        self._warn = warn
        self._stopping = stopping
        self.thread = project.board.thread(name)
        self.card = self.thread.card
        self.ref = project.board.ref(self.card)

    def require_free(self) -> None:
        """Refuse as `start` does, before anything is made."""
        if self.card.closed:
            self.begin()
        if rival := self._rival(self.thread):
            raise claiming.claimed_error(self.card, rival)

    def begin(self) -> None:
        self.project.start(self.card.uid)
        sync_file(self.project, self._warn)

    def is_in_progress(self) -> bool:
        return self.project.board.thread(self.card.uid).card.stage is Stage.IN_PROGRESS

    def put_back(self) -> None:
        if self.is_in_progress():
            self.project.release(self.card.uid)
            sync_file(self.project, self._warn)

    def read(self, known: WorkTicket, *, has_pull_request: bool) -> WorkTicket:
        # Ctrl-C also reaches a job's git, and that failure must not be put to the person.
        if self._stopping.is_set():
            raise KeyboardInterrupt
        if self.project.may_have_answers():
            sync_file(self.project, self._warn)
        try:
            thread = self.project.board.thread(self.card.uid)
        except ClawbanError as error:
            if error.code is Code.NOT_FOUND:
                raise WithdrawnError(f"{self.card.id} was deleted or moved away") from error
            raise
        ticket = self.as_ticket(thread, known.key, known.project_name)
        # A platform's automation moves it to review on news of its pull request, and says nothing.
        is_automated = (
            has_pull_request
            and thread.card.stage is Stage.IN_REVIEW
            and ticket.handovers == known.handovers
        )
        if thread.card.stage is not Stage.IN_PROGRESS and not is_automated:
            raise WithdrawnError(
                f"{self.card.id} was {'closed' if thread.card.closed else 'moved'}"
            )
        if rival := self._rival(thread):
            raise WithdrawnError(f"{self.card.id} is claimed by {rival.agent}")
        return ticket

    def as_ticket(self, thread: Thread, key: str, project_name: str) -> WorkTicket:
        card = thread.card
        is_trusted = self._trusts(card)
        if not is_trusted:
            self._warn(f"Left out the title and body of {card.id}: their author {_UNTRUSTED}.")
        remarks = []
        talk = Conversation(thread, self.project.config.reopen_by)
        for comment in thread.comments:
            if comment.is_aside and talk.is_said_while_waiting(comment):
                continue  # It would pass for the answer, so it is heard only along with that.
            is_heard = self._hears(comment)
            is_handover = comment.mark and comment.mark.kind in (Kind.ASK, Kind.COMPLETE)
            if is_heard and (is_handover or comment.human):
                by: Literal["agent", "person"] = "agent" if is_handover else "person"
                remarks.append(Remark(id=comment.id, by=by, text=comment.body))
            elif is_handover or comment.human or not comment.mark:
                why = "is a bot" if comment.bot else _UNTRUSTED
                self._warn(f"Left out comment {comment.id} by {comment.author}, who {why}.")
        return WorkTicket(
            key=key,
            projectName=project_name,
            summary=card.title if is_trusted else card.id,
            description=card.body if is_trusted else LEFT_OUT,
            conversation=remarks,
        )

    def brief(self, rules: str) -> Brief:
        return compose(rules, self._relatives)

    @cached_property
    def _relatives(self) -> list[Entry | Relative]:
        """The plan around the ticket, which is read once for each run."""
        board, card = self.project.board, self.card
        if not lists_relatives(card):
            card = next(iter(board.cards([board.exact_name(card.uid)])), card)
        trust = Trust(self.project.config.reopen_by, self._trusts, self._hears)
        return read_relatives(board, card, trust)

    def _trusts(self, card: Card) -> bool:
        """Tell whether a ticket's title and body may reach a prompt."""
        return card.by_member or self._trust_anyone

    def _hears(self, comment: Comment) -> bool:
        """Tell whether a comment may reach a prompt, where it also counts as an answer."""
        if comment.member:
            return self._trust_anyone or not comment.read_only
        return self._trust_anyone and self.project.config.reopen_by.counts(comment)

    def report(self, text: Public, key: str) -> None:
        with _unless_withdrawn():
            self.project.update(self.card.uid, as_comment(text), f"work:{key}")

    def ask(self, question: Public) -> None:
        with _unless_withdrawn():
            self.project.ask(self.card.uid, as_comment(question))
        sync_file(self.project, self._warn)

    def finish(self, summary: Public, receipt: Receipt) -> None:
        with _unless_withdrawn():
            self.project.complete(self.card.uid, as_comment(summary), receipt)
        sync_file(self.project, self._warn)

    def how_to_answer(self) -> str:
        return f"Answer under {self.card.id} in the todo file, then run `clawban work next`."

    def link(self, repo: str, host: str | None) -> str:
        home = self.project.config.repository
        # On another host, the number would close some other issue.
        if home is None or host not in (None, urlsplit(self.card.url or "").hostname):
            return f"Ticket: {self.card.url or self.card.id}"
        return f"Closes {'' if home.casefold() == repo.casefold() else home}#{self.card.uid}"

    def _rival(self, thread: Thread) -> Claim | None:
        """Another name's live claim. The comments alone tell of our own, which saves a call."""
        name, minutes = self.project.caller
        if (seen := claim_of(thread, minutes)) and seen.agent == name:
            return None
        claim = read_claim(self.project.board, thread, minutes)
        return claim if claim and claim.agent != name and not claim.stale else None


@contextmanager
def _unless_withdrawn() -> Iterator[None]:
    try:
        yield
    except ClawbanError as error:
        if error.code in (Code.CLAIMED, Code.TICKET_CLOSED):
            raise WithdrawnError(error.message.removesuffix(".")) from error
        raise


def sync_file(project: Project, warn: Callable[[str], None]) -> bool:
    """Sync the todo file in place of a watcher, and tell whether that worked. It raises nothing."""
    try:
        with explained():
            report = project.sync.run_once_settled()
    except ClawbanError as error:
        warn(f"The todo file was not updated. {error.message} {error.hint}")
        return False
    project.notify(report)
    for warning in report.warnings:
        warn(warning)
    for held in report.held:
        warn(f"Not sent from the todo file: {held.ticket or ''} {held.step}. {held.reason}")
    for event in report.events:
        if event.action == "overruled":
            warn(f"{event.ticket}: your {event.text} was not sent. See its note in the todo file.")
    return True
