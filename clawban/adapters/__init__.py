"""The platforms that can hold a board.

An adapter is a package that describes itself in `SPEC`, an `AdapterSpec`. Every command imports
that, so the rest is in three modules that are imported only when they are needed:

- `settings` has `Settings`, the pydantic model of the config's `board` object.
- `setup` has `set_up(request: SetupRequest) -> SetupResult`, which only reads the platform,
  and, unless the board is embedded, `recheck(site: Site) -> SetupResult`, for `doctor`.
- `board` has `open_board(site: Site) -> Board`, which makes no call yet.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Stage

if TYPE_CHECKING:
    from clawban.adapters.sessions import Sessions

ADAPTERS = ("github", "linear", "plane", "planka", "local")

STAGE_NAMES = {stage: stage.value for stage in Stage}
"""The default where a stage is a mere label: `stage:backlog` and so on."""

CACHE_FILE = "cache.db"
"""In the state folder: the database for all that can be read again."""


class Flag(NamedTuple):
    """An option of `clawban setup` that belongs to one adapter."""

    name: str
    metavar: str
    help: str


class AdapterSpec(NamedTuple):
    """All that the rest of Clawban may know of an adapter without opening its board."""

    flags: tuple[Flag, ...] = ()
    default_stages: Mapping[Stage, str] = {}
    """The label or state of each stage. Without these, `setup` needs every `--map-…`."""
    variables: tuple[str, ...] = ()
    """Environment variables that hold no secret, and that a service needs too."""
    credential_words: tuple[str, ...] = ()
    """What stands for the platform in the name of a secret variable, like GH in GH_TOKEN."""
    sign_in_variables: tuple[str, ...] = ()
    """Environment variables that name the folder in which the CLI keeps its sign-in."""
    database: str | None = None
    """The file in the state folder that is the board, if there is no platform behind it."""
    repository_setting: str | None = None
    """The setting that names the repository, if the tickets are issues that a merge can close."""

    @property
    def is_embedded(self) -> bool:
        """Tell whether the board is a local file, which needs no CLI and costs no calls."""
        return self.database is not None

    def lacks_database(self, state_dir: Path) -> bool:
        """Tell whether the board is a local file, and that file is missing or empty."""
        if self.database is None:
            return False
        path = state_dir / self.database
        # `sqlite3` leaves an empty file where it found none.
        return not path.exists() or not path.stat().st_size

    def require_database(self, state_dir: Path) -> None:
        """Raise if the board is a local file, and that file is missing or empty.

        An empty board in place of a lost one would hide the loss.
        """
        if self.database and self.lacks_database(state_dir):
            raise ClawbanError(
                Code.INVALID_CONFIG,
                f"The board's file {state_dir / self.database} is missing or empty. It holds all "
                "the tickets, and git ignores it: a fresh clone has none.",
                "If the board was yours, put its file or a backup there. For an empty board of "
                f"your own, run `clawban setup --adapter local` in {state_dir.parent}. "
                "Only a board on a platform can be shared with colleagues.",
            )

    def repository(self, settings: Mapping[str, Any]) -> str | None:
        """Return the repository whose issues are the tickets, or None on other platforms."""
        return settings[self.repository_setting] if self.repository_setting else None


class Site(NamedTuple):
    """Where a board is: the config's `board` and `stages`, and the folder for local state."""

    settings: Mapping[str, Any]
    stages: Mapping[Stage, str]
    state_dir: Path
    may_create: bool = False
    """Whether an embedded board is made if there is none."""
    sessions: "Sessions | None" = None
    """The connections that a polling command keeps. The board's `disconnect` leaves them open."""
    numbers_taken: int = 0
    """An embedded board that has never had a ticket counts on from this number."""


def spec_of(adapter: str) -> AdapterSpec:
    """Return the `SPEC` of the adapter with this name."""
    spec: AdapterSpec = import_module(f"{__name__}.{adapter}").SPEC
    return spec


def load(adapter: str, part: Literal["settings", "setup", "board"]) -> ModuleType:
    """Import one of an adapter's three modules."""
    return import_module(f"{__name__}.{adapter}.{part}")


def open_board(adapter: str, site: Site) -> Board:
    """Return the adapter's board for this site, without calling the platform."""
    board: Board = load(adapter, "board").open_board(site)
    return board
