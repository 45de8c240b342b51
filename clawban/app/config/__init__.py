"""A project's settings. `model` defines their format, and `loading` reads them without pydantic."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from clawban.adapters import AdapterSpec, spec_of
from clawban.core.conversation import ReopenBy
from clawban.core.tickets import Pick, Stage

if TYPE_CHECKING:
    from clawban.core.reopen import ReopenRule

VERSION = 2
"""Of the config's format, as `setup` writes it."""

LONGEST_SECONDS = 86_400

Share = Literal["description", "order", "plan", "due"]
Mirror = Literal["all", "waiting"]


class Config(NamedTuple):
    """A project's validated settings. `model.Common` says what each means."""

    adapter: str
    board: Mapping[str, Any]
    stages: Mapping[Stage, str]
    file: str
    pick: Pick
    reopen_by: ReopenBy
    share: tuple[Share, ...] | None
    """None until someone has chosen, which shares nothing."""
    mirror: Mirror
    answered: str
    settle: float
    poll: float
    claim_minutes: float

    @property
    def reopen_rule(self) -> "ReopenRule":
        from clawban.core.reopen import ReopenRule  # `show` starts faster without it.

        return ReopenRule(self.pick, self.reopen_by)

    @property
    def spec(self) -> AdapterSpec:
        return spec_of(self.adapter)

    @property
    def repository(self) -> str | None:
        """The repository whose issues are the tickets, if there is one."""
        return self.spec.repository(self.board)
