"""`clawban setup`: prove that a board can be used, then write the config and a new todo file."""

import json
import os
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

from clawban import adapters
from clawban.adapters import Site
from clawban.adapters.setup_types import SetupRequest, SetupResult
from clawban.app import known_projects, new_board
from clawban.app.config import VERSION, Mirror, Share
from clawban.app.config.loading import load_config
from clawban.app.failures import explained
from clawban.app.git import GitFile
from clawban.app.layout import CONFIG_PATH, Layout
from clawban.core.board import Board
from clawban.core.conversation import ReopenBy
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Pick, Stage
from mdbridge.errors import FileError
from mdbridge.file import MISSING, Snapshot, replace, write_atomically
from mdbridge.sync.state import State

DEFAULT_FILE = "TODO.md"
_NEW_FILE = "# To do\n"


class Choices(NamedTuple):
    """The options given to `clawban setup`."""

    adapter: str
    flags: Mapping[str, str] = {}
    stages: Mapping[Stage, str] = {}
    order_by_update: bool = False
    file: str | None = None
    pick: Pick = Pick.MINE_OR_UNASSIGNED
    reopen_by: ReopenBy = ReopenBy.MEMBERS
    share: tuple[Share, ...] | None = None
    mirror: Mirror | None = None


class Summary(NamedTuple):
    """What `clawban setup` has set up and found, for it to print."""

    board: str
    config: Path
    file: Path
    order: str
    unstaged: int
    staging_hint: str
    unchecked: list[str]
    """What could not be checked."""
    warnings: list[str]
    wrote_config: bool = True


@explained()
def set_up(folder: Path, choices: Choices, *, force: bool = False) -> Summary:
    """Check that the chosen board can be used, and write the config of a project in `folder`."""
    from clawban.app.config.inheritance import inherit, is_set_up, previous_board
    from clawban.app.config.model import validate

    layout = Layout.at(folder)
    request = _request(choices)
    todo = _todo_path(folder, DEFAULT_FILE if choices.file is None else choices.file)
    inside = todo.is_relative_to(folder)
    if is_set_up(layout.config) and not force:
        if choices == Choices(choices.adapter) and _lacks_board(layout, choices.adapter):
            return _start_board(layout, request)
        raise ClawbanError(
            Code.CONFIG_EXISTS,
            f"{layout.config} exists already.",
            "Go on with it, or add --force to replace it. That deletes no ticket.",
        )
    outer = None if layout.config.exists() else Layout.search(folder)

    request = request._replace(previous=previous_board(layout, choices.adapter))
    result: SetupResult = adapters.load(choices.adapter, "setup").set_up(request)
    draft = {
        "version": VERSION,
        "adapter": choices.adapter,
        "board": result.settings,
        "stages": {stage.word: result.stages[stage] for stage in Stage},
        "file": todo.relative_to(folder).as_posix() if inside else DEFAULT_FILE,
        "pick": choices.pick,
        "reopen_by": choices.reopen_by,
        **_privacy_settings(layout, choices),
    }
    values = validate(json.dumps(draft).encode(), layout.config)

    layout.prepare_state_dir()
    spec, path = adapters.spec_of(choices.adapter), layout.home / values["file"] if inside else todo
    taken = new_board.highest_number(path) if spec.lacks_database(layout.state_dir) else 0
    may_get_own = spec.is_embedded and choices.file is None
    own = new_board.own_file(layout, path, is_anothers=taken > 0) if may_get_own else None
    site = Site(
        values["board"], result.stages, layout.state_dir, may_create=True, numbers_taken=taken
    )
    board = adapters.open_board(choices.adapter, site)
    try:
        unchecked = _try_reads(board)
        unstaged = board.count_unstaged()
    finally:
        board.disconnect()

    # Read only now, so that an edit made while the board was being checked is kept too.
    inherited = inherit(layout.config, draft)
    values |= inherited.settings
    if values["share"] is None:
        del values["share"]
    layout.config.parent.mkdir(exist_ok=True)
    write_atomically(layout.config, f"{json.dumps(values, indent=2)}\n".encode())
    layout.remember_todo_file(None if inside else todo)
    known_projects.record(layout)
    file_warnings = _use_todo_file(layout, path, own)
    return Summary(
        board=board.present_name,
        config=layout.config,
        file=own or path,
        order=result.order,
        unstaged=unstaged,
        staging_hint=board.staging_hint,
        unchecked=unchecked,
        warnings=[
            *inherited.warnings,
            *file_warnings,
            *(_nesting_warnings(layout, outer) if outer else ()),
            *(_public_warnings(choices.reopen_by) if result.public else ()),
            *map(" ".join, result.caveats),
        ],
    )


def _lacks_board(layout: Layout, adapter: str) -> bool:
    """Tell whether the config is valid and names this adapter's local board, which is not here."""
    with suppress(ClawbanError):
        config = load_config(layout)
        layout.prepare_state_dir()
        return config.adapter == adapter and config.spec.lacks_database(layout.state_dir)
    return False


def _start_board(layout: Layout, request: SetupRequest) -> Summary:
    """Make the local board that the config names, as on a fresh clone. The config is kept."""
    config = load_config(layout)
    path = layout.todo_file(config.file)
    own = new_board.own_file(layout, path, is_anothers=True)
    file_warnings = _use_todo_file(layout, path, own)  # First, in case this is cut off.
    taken = new_board.highest_number(path)
    site = Site(config.board, config.stages, layout.state_dir, may_create=True, numbers_taken=taken)
    board = adapters.open_board(config.adapter, site)
    board.disconnect()
    layout.prepare_state_dir()
    known_projects.record(layout)
    return Summary(
        board=board.present_name,
        config=layout.config,
        file=own or path,
        order=adapters.load(config.adapter, "setup").set_up(request).order,
        unstaged=0,
        staging_hint=board.staging_hint,
        unchecked=[],
        warnings=file_warnings,
        wrote_config=False,
    )


def _request(choices: Choices) -> SetupRequest:
    """Check the flags and the stages' names, and return them as the adapter's setup takes them."""
    spec = adapters.spec_of(choices.adapter)
    own_flags = {flag.name for flag in spec.flags}
    if foreign := sorted(choices.flags.keys() - own_flags):
        raise _usage(f"--adapter {choices.adapter} does not take {', '.join(foreign)}.")
    stages = {**spec.default_stages, **choices.stages}
    if missing := [f"--map-{stage.word}" for stage in Stage if not stages.get(stage, "").strip()]:
        raise _usage(f"All four stages must be mapped. Missing: {', '.join(missing)}.")
    if len({name.casefold() for name in stages.values()}) < len(Stage):
        raise _usage("The four --map options must be distinct.")
    return SetupRequest(choices.flags, stages, choices.order_by_update)


def _privacy_settings(layout: Layout, choices: Choices) -> dict[str, Any]:
    """Return the `share` and `mirror` settings to write. A first setup shares all by default.

    What is left out is inherited, so that a second setup publishes nothing that was private.
    """
    from clawban.app.config.inheritance import is_set_up

    share = choices.share
    if share is None and not (is_set_up(layout.config) or is_set_up(layout.home / CONFIG_PATH)):
        share = get_args(Share)
    chosen = {"share": share, "mirror": choices.mirror}
    return {key: value for key, value in chosen.items() if value is not None}


def _todo_path(folder: Path, file: str) -> Path:
    """Return the absolute path that `--file` names, which has to be a `.md` file."""
    # Not resolved: a link inside the project is the project's own file, wherever it leads.
    path = Path(os.path.normpath(folder / os.path.expanduser(file)))
    if path.suffix.lower() != ".md" or path.is_dir():
        raise _usage(f"--file must name a .md file, and {file} is not one.")
    return path


def _use_todo_file(layout: Layout, path: Path, own: Path | None) -> list[str]:
    """Make ready the todo file at `path`, or the clone's `own` in its place. Return warnings."""
    if own is None:
        return _create_todo_file(layout, path)
    layout.remember_todo_file(own.relative_to(layout.home))
    GitFile(own).keep_out()
    return [new_board.own_file_warning(layout, path, own), *_create_todo_file(layout, own)]


def _create_todo_file(layout: Layout, path: Path) -> list[str]:
    """Create a missing todo file that git ignores, so that an app can open it. Return warnings."""
    git = GitFile(path)
    may_be_away = not (path.is_relative_to(layout.home) or path.parent.is_dir())
    if os.path.lexists(path) or may_be_away or git.operation() or git.is_tracked():
        return []
    git.keep_out()
    try:
        written = replace(path, Snapshot("", MISSING), _NEW_FILE)
    except FileError as error:
        return [f"{error.message} {error.hint}"]
    if written:
        with closing(State(layout.state_db)) as state:
            state.record_read(written)  # Or the next command would wait for the typing to end.
            state.record_synced(written)
    return []


def _try_reads(board: Board) -> list[str]:
    """Try each kind of read on the board, and name those that it has no ticket to try on."""
    card = next(iter(board.changes(None).cards), None)
    next(iter(board.queue().backlog), None)
    if card is None:
        return ["body", "comments", "attachments", "history"]
    board.ticket(card.uid)
    board.moves(card)
    return []


def _nesting_warnings(layout: Layout, outer: Layout) -> list[str]:
    """Warn that the new project lies inside `outer`, unless they are the same project."""
    if outer.home == layout.home:  # The same project, in another worktree.
        return []
    return [
        f"This folder is inside the project of {outer.config}, and now has a board of its own. "
        f"To use that project's here, delete {layout.config}."
    ]


def _public_warnings(reopen_by: ReopenBy) -> list[str]:
    warnings = ["This project is public: a committed todo file publishes the answers in it."]
    if reopen_by is ReopenBy.ANYONE:
        warnings.append("Anyone's comment reopens a ticket. `--reopen-by members` prevents that.")
    return warnings


def _usage(message: str) -> ClawbanError:
    return ClawbanError(Code.USAGE, message, "See `clawban setup --help`.")
