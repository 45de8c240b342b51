"""GitHub as a forge: a remote whose branches are reviewed and merged as pull requests."""

import re
from pathlib import Path

from clawban.forges.git import RemoteGit
from clawban.forges.github import answering, checks, merging, publishing, status
from clawban.forges.github.address import locate
from clawban.forges.github.remote import Remote
from clawban.forges.port import (
    Check,
    Clone,
    Delivery,
    Describe,
    Feedback,
    Landing,
    NotYetError,
    PullRequest,
    PullStatus,
    Trust,
)


class GitHub(RemoteGit):
    """Reads, opens, answers and merges the pull requests of one repository, through `gh`."""

    delivery = Delivery.PULL_REQUEST

    def __init__(self, clone: Clone, board_repo: str | None, state_dir: Path) -> None:
        super().__init__(clone)
        self._address = locate(clone.require_remote(), board_repo)
        self._remote = Remote(self._address, state_dir)
        self._board_repo = board_repo
        self._fork_of: str | None = None

    def check(self) -> None:
        self._fork_of = publishing.check(self._remote).fork_of

    def caveats(self) -> list[str]:
        fork, board = self._address.repo, self._fork_of
        if not (board and board.casefold() == (self._board_repo or "").casefold()):
            return []
        return [
            f"The remote {fork} is a fork of the board's repository, so pull requests are opened "
            f"and merged in the fork, and name their issues as {board}#N. To have them in {board}, "
            "add a git remote for that, and give its name as `work.remote` in the config."
        ]

    def land(self, landing: Landing) -> None:
        if (pull := self.find(landing.branch)) is None:
            raise NotYetError("Its pull request was not found.")
        if pull.base != landing.base:  # First, or a push would start no CI for that base.
            self.retarget(pull, landing.base)
        merging.merge(self._remote, pull, landing)

    def was_merged(self, url: str) -> bool:
        return publishing.state_of(self._remote, _number_in(url)) == "MERGED"

    def find(self, branch: str) -> PullRequest | None:
        return publishing.find(self._remote, branch)

    def publish(self, branch: str, base: str, describe: Describe) -> PullRequest:
        return publishing.publish(self._remote, branch, base, *describe(self._address))

    def status(self, branch: str, url: str | None, trust: Trust) -> PullStatus | None:
        return status.read(self._remote, branch, _number_in(url), trust)

    def retarget(self, pull: PullRequest, base: str) -> PullRequest:
        if pull.lost_its_base:
            return publishing.open_again(self._remote, pull.branch, base)
        return publishing.retarget(self._remote, pull, base)

    def end_of_log(self, check: Check) -> str:
        return checks.end_of_log(self._remote, check)

    def answer(self, pull: PullRequest, item: Feedback, text: str, *, resolve: bool) -> None:
        if item.kind == "thread":
            answering.answer_thread(self._remote, pull.id, item, text, resolve=resolve)
        else:
            answering.answer_comment(self._remote, pull.id, item, text)


def _number_in(url: str | None) -> int | None:
    found = re.search(r"/pull/(\d+)$", url or "")
    return int(found[1]) if found else None
