"""Plain git as a forge: a remote that has no pull requests, or no remote at all."""

from clawban.forges.port import Clone, Delivery, Forge, Landing, NotYetError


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

    def shared_branches(self, prefix: str) -> dict[str, str]:
        return {}

    def base_tip(self, base: str) -> str | None:
        return self._clone.local_tip(base)

    def land(self, landing: Landing) -> None:
        if refusal := self._clone.fast_forward(landing.base, landing.merged):
            reason = f"Merging it would disturb your unfinished work on `{landing.base}`."
            raise NotYetError(reason, refusal)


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

    def shared_branches(self, prefix: str) -> dict[str, str]:
        return self._clone.remote_branches(prefix)

    def base_tip(self, base: str) -> str | None:
        return self._clone.fetch(base)

    def land(self, landing: Landing) -> None:
        landing.push(landing.base)
