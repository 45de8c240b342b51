"""Plain git as a forge: a remote that has no pull requests, or no remote at all."""

from clawban.forges.port import Clone, Delivery, Forge


class LocalGit(Forge):
    """Keeps each branch in the person's repository, even if that has a remote."""

    delivery = Delivery.NONE
    shares_branches = False

    def __init__(self, clone: Clone) -> None:
        self._clone = clone

    def check(self) -> None:
        pass

    def check_push(self, commit: str) -> None:
        pass

    def shared_tip(self, branch: str) -> str | None:
        return None

    def shared_branches(self, prefix: str) -> list[str]:
        return []


class RemoteGit(Forge):
    """Shares each branch through the remote."""

    delivery = Delivery.PUSH
    shares_branches = True

    def __init__(self, clone: Clone) -> None:
        self._clone = clone

    def check(self) -> None:
        self._clone.require_remote()

    def check_push(self, commit: str) -> None:
        self._clone.check_push(commit)

    def shared_tip(self, branch: str) -> str | None:
        return self._clone.fetch(branch)

    def shared_branches(self, prefix: str) -> list[str]:
        return self._clone.remote_branches(prefix)
