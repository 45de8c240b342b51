"""The pull requests of the repository that `clawban work` pushes to."""

import re
from pathlib import Path

from clawban.adapters.github.pulls import answering, checks, publishing, status
from clawban.adapters.github.pulls.address import locate
from clawban.adapters.github.pulls.checks import Check, CheckState
from clawban.adapters.github.pulls.feedback import Feedback, Trust
from clawban.adapters.github.pulls.publishing import PullRequest
from clawban.adapters.github.pulls.remote import Remote
from clawban.adapters.github.pulls.status import PullStatus

__all__ = ["Check", "CheckState", "Feedback", "PullRequest", "PullRequests", "PullStatus", "Trust"]


class PullRequests:
    """Reads, opens and answers the pull requests of one GitHub repository."""

    def __init__(self, remote_url: str, board_repo: str | None, state_dir: Path) -> None:
        self._remote = Remote(locate(remote_url, board_repo), state_dir)
        self.repo, self.host = self._remote.repo, self._remote.host

    def check(self) -> None:
        """Fail unless `gh` is signed in, sees the repository, and may push to it."""
        publishing.check(self._remote)

    def find(self, branch: str) -> PullRequest | None:
        """Return a branch's open pull request, or else its newest. A fork's does not count."""
        return publishing.find(self._remote, branch)

    def publish(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a draft, or update our part of the open one's body. Its title is left to people."""
        return publishing.publish(self._remote, branch, base, title, body)

    def retarget(self, pull: PullRequest, base: str) -> None:
        """Change the branch into which a pull request is to be merged."""
        publishing.retarget(self._remote, pull, base)

    def status(self, branch: str, url: str | None, trust: Trust) -> PullStatus | None:
        """Return the checks and feedback of the pull request that `find` gives.

        Its `url`, if known, saves the search. Its feedback is the unresolved threads, reviews and
        comments, less our own replies.
        """
        number = re.search(r"/pull/(\d+)$", url or "")
        return status.read(self._remote, branch, int(number[1]) if number else None, trust)

    def end_of_log(self, check: Check) -> str:
        """Return the end of a check's log. It is untrusted text, and may hold secrets."""
        return checks.end_of_log(self._remote, check)

    def answer(self, pull: PullRequest, item: Feedback, text: str, *, resolve: bool) -> None:
        """Reply to a thread or a comment, once for each wording that it has had.

        `resolve` also resolves a thread, unless that went on since it was read.
        """
        if item.kind == "thread":
            answering.answer_thread(self._remote, pull.id, item, text, resolve=resolve)
        else:
            answering.answer_comment(self._remote, pull.id, item, text)
