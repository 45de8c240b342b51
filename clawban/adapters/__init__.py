"""The platforms that can hold a board.

An adapter is a package with three modules, each imported only when it is needed:

- `settings` has `Settings`, the pydantic model of the config's `board` object.
- `setup` has `set_up(request: SetupRequest) -> SetupResult`, which only reads the platform,
  and `recheck(site: Site)`, with which `doctor` repeats those checks.
- `board` has `open_board(site: Site) -> Board`, which makes no call yet.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

from clawban.core.board import Board
from clawban.core.tickets import Stage


class Flag(NamedTuple):
    """An option of `clawban setup` that belongs to one adapter."""

    name: str
    metavar: str
    help: str


ADAPTERS: Mapping[str, tuple[Flag, ...]] = {
    "github": (
        Flag("--github-repo", "OWNER/REPO", "The repository whose issues are the tickets."),
        Flag("--github-project-number", "N", "The Project that orders the backlog."),
        Flag("--github-project-owner", "LOGIN", "Its owner, if not the repository's."),
    ),
    "linear": (
        Flag("--linear-team-id", "ID", "The team whose issues are the tickets."),
        Flag("--linear-project-id", "ID", "Or the project whose issues they are."),
        Flag("--linear-view-id", "ID", "The view that orders the backlog."),
    ),
    "plane": (
        Flag("--plane-workspace-slug", "SLUG", "The workspace."),
        Flag("--plane-project-id", "ID", "The project whose work items are the tickets."),
        Flag("--plane-web-url", "URL", "Where people open Plane, for links."),
    ),
    "planka": (Flag("--planka-board-id", "ID", "The board whose cards are the tickets."),),
    "local": (),
}


class Site(NamedTuple):
    """Where a board is: the config's `board` and `stages`, and the folder for local state."""

    settings: Mapping[str, Any]
    stages: Mapping[Stage, str]
    state_dir: Path


class SetupRequest(NamedTuple):
    flags: Mapping[str, str]
    """Those of the adapter's own flags that were given, by their full name."""
    stages: Mapping[Stage, str]
    """What the person typed after each `--map-…`."""
    order_by_update: bool


class SetupResult(NamedTuple):
    settings: Mapping[str, Any]
    stages: Mapping[Stage, str]
    order: str
    """Completes the sentence "`next` takes tickets …"."""
    public: bool = False


def load(adapter: str, part: Literal["settings", "setup", "board"]) -> ModuleType:
    return import_module(f"{__name__}.{adapter}.{part}")


def open_board(adapter: str, site: Site) -> Board:
    board: Board = load(adapter, "board").open_board(site)
    return board
