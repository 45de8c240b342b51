"""The `Forge` port: where a ticket's finished branch is delivered, reviewed and merged.

Glossary:

- The *base* is the branch that work starts from, and ends up in.
- To *deliver* is to hand a branch over for review. The *delivery* is the way in which that is done.
- A branch is *shared* if other people and machines can fetch it and push to it.
- A *pull request* is a branch's place of review. A forge without them simply finds none.
- *Feedback* is what a reviewer said on a pull request, or a check that failed there.
- To *land* is to merge accepted work into the base.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from enum import StrEnum
from typing import ClassVar, Literal, NamedTuple, Protocol

from pydantic import BaseModel

from clawban.core.marks import derive_key

PullState = Literal["OPEN", "CLOSED", "MERGED"]
FeedbackKind = Literal["thread", "review", "comment", "check"]


class Delivery(StrEnum):
    """Where a validated branch goes. Each way has its forge."""

    PULL_REQUEST = "pull-request"
    PUSH = "push-only"
    NONE = "no-pr"


class Address(NamedTuple):
    """The repository that takes the pull requests."""

    repo: str
    host: str | None = None
    """None for the default of `gh`, which is the board's."""


class PullRequest(NamedTuple):
    id: str
    number: int
    url: str
    state: PullState
    branch: str
    head_commit: str
    base: str
    lost_its_base: bool = False
    """Nobody closed it: the forge did, because its base was deleted."""


class CheckState(StrEnum):
    PASSED = "passed"
    PENDING = "pending"
    FAILED = "failed"
    HELD = "held"
    """Cancelled, or waiting for a person's approval. No change to the code would help."""


class Check(NamedTuple):
    name: str
    outcome: CheckState
    url: str | None = None
    report: str = ""
    """What the check says of itself. Like its log, it may hold secrets."""
    job: int | None = None
    """Only a job of GitHub Actions has a log."""
    event: str | None = None
    """What started it, if it is such a job."""


class Feedback(BaseModel):
    id: str
    kind: FeedbackKind
    text: str
    path: str | None = None
    line: int | None = None
    diff_hunk: str | None = None
    version: str = ""
    """Changes whenever anyone but Clawban adds or edits a comment of it."""
    url: str | None = None
    by_bot: bool = False
    is_approval: bool = False
    """An approving review that seems to ask for nothing."""
    is_answered: bool = False
    """Clawban has replied to it as it now reads, from this machine or another."""
    earlier_reply: str | None = None
    """Clawban's newest reply in the same place, to which it may refer."""
    log: str | None = None
    """The end of a failed check's. It may hold secrets, so it is never published."""

    @property
    def fingerprint(self) -> str:
        return derive_key(self.id, self.text)


class Trust(NamedTuple):
    """Whose text is read, besides that of people with write access."""

    anyone: bool = False
    bots: Collection[str] = ()


class PullStatus(NamedTuple):
    pull: PullRequest
    base_commit: str | None
    has_conflict: bool
    is_pending: bool
    """CI has not finished, or the forge does not know yet whether it can merge."""
    checks: list[Check]
    feedback: list[Feedback]
    left_out: list[str]
    """The author and URL of each text that is not trusted, and never the text."""
    lacks_ci: bool = False
    """A workflow that should run for the newest commit has not started, and is overdue."""

    def checks_that(self, outcome: CheckState) -> list[Check]:
        return [check for check in self.checks if check.outcome is outcome]


HOW_TO_START_CI = "To start it, close and reopen the pull request."

Describe = Callable[[Address], tuple[str, str]]
"""Returns the title and the body for a pull request in that repository."""


class Landing(NamedTuple):
    """Accepted work that has passed the checks with the base merged in."""

    branch: str
    base: str
    base_commit: str
    head: str
    """The accepted commit, or in a pull request a later one that only merges the base."""
    merged: str
    """A commit whose files have passed the checks. It has both `head` and `base_commit`."""
    is_plain: bool
    """Whether git's usual merge of those two has the same files. After a squash it may not."""
    push: Callable[[str], None]
    """Pushes `merged` to a branch of the remote, with no force. Raises `NotYetError`."""


class NotYetError(Exception):
    """Accepted work cannot land as things stand. The text says why, and is fit to be published."""

    def __init__(self, reason: str, detail: str = "", *, is_brief: bool = False) -> None:
        super().__init__(reason)
        self.detail = detail
        """What a program printed, which is never published."""
        self.is_brief = is_brief
        """Whether the wait will end with nobody's help."""


class Clone(Protocol):
    """The person's git repository, as far as a forge needs it."""

    def require_remote(self) -> str:
        """Return the remote's URL, or fail if there is none."""

    def check_push(self, commit: str) -> None:
        """Fail unless the remote would admit a push."""

    def fetch(self, branch: str) -> str | None:
        """Return the tip of the remote's branch, if it has that branch."""

    def remote_branches(self, prefix: str) -> dict[str, str]:
        """Return by name the tips of the remote's branches that begin with `prefix`."""

    def local_tip(self, branch: str) -> str | None:
        """Return the tip of the person's own branch, if they have that branch."""

    def fast_forward(self, branch: str, commit: str) -> str | None:
        """Move the person's branch on to `commit`. Return what git said, if it refused."""


class Forge(ABC):
    """One way to deliver work. What concerns pull requests does nothing unless it is overridden."""

    delivery: ClassVar[Delivery]
    shares_branches: ClassVar[bool]

    @abstractmethod
    def check(self) -> None:
        """Fail if nothing could be delivered here."""

    def caveats(self) -> list[str]:
        """Return what the person may not expect of delivering here. It costs no call."""
        return []

    @abstractmethod
    def check_push(self, commit: str) -> None:
        """Fail if a branch at `commit` could not be shared. Nothing is sent."""

    @abstractmethod
    def shared_tip(self, branch: str) -> str | None:
        """Fetch a shared branch and return its tip, or None if no such branch is shared."""

    @abstractmethod
    def shared_branches(self, prefix: str) -> dict[str, str]:
        """Return by name the tips of the shared branches that begin with `prefix`."""

    @abstractmethod
    def base_tip(self, base: str) -> str | None:
        """Return the tip of the branch that work lands on, or None if there is no such branch."""

    @abstractmethod
    def land(self, landing: Landing) -> None:
        """Merge the work into its base, with no force and past no rule, or raise `NotYetError`."""

    def was_merged(self, url: str) -> bool:
        """Tell whether the pull request at `url` was merged, even if its branch is gone."""
        return False

    def find(self, branch: str) -> PullRequest | None:
        """Return a branch's open pull request, or else its newest. A fork's does not count."""
        return None

    def publish(self, branch: str, base: str, describe: Describe) -> PullRequest | None:
        """Open a draft, or update our part of the open one's body. Its title is left to people.

        `describe` may cost an agent's call, so it is called only if its text is needed.
        """
        return None

    def status(self, branch: str, url: str | None, trust: Trust) -> PullStatus | None:
        """Return the checks and feedback of the pull request that `find` gives.

        Its `url`, if known, saves the search. Its feedback is the unresolved threads, reviews and
        comments, less our own replies.
        """
        return None

    def retarget(self, pull: PullRequest, base: str) -> PullRequest:
        """Aim a pull request at another base, or open a copy there of one that lost its base.

        Do so before a push, because a change of base starts no CI.
        """
        return pull

    def end_of_log(self, check: Check) -> str:
        """Return the end of a check's log. It is untrusted text, and may hold secrets."""
        return check.report

    def answer(self, pull: PullRequest, item: Feedback, text: str, *, resolve: bool) -> None:
        """Reply to a thread or a comment, once for each wording that it has had.

        `resolve` also resolves a thread, unless that went on since it was read.
        """
        return
