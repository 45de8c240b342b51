"""Checks the flags of `clawban setup` against Planka, without writing to it."""

from contextlib import closing

from clawban.adapters import Site
from clawban.adapters.name_lookup import find_stage_ids
from clawban.adapters.planka import replies
from clawban.adapters.planka.connection import Connection
from clawban.adapters.planka.failures import EDITOR_HINT
from clawban.adapters.planka.reader import Reader, parse_name
from clawban.adapters.planka.settings import Settings
from clawban.adapters.setup_types import SetupRequest, SetupResult
from clawban.core.errors import ClawbanError, Code, unless_gone

_BOARD = "--planka-board-id"


def set_up(request: SetupRequest) -> SetupResult:
    board_id = _board_id(request)
    with closing(Connection()) as connection:
        _check_release(connection)
        snapshot = Reader(connection, board_id, {}).snapshot()
    if snapshot.roles.get(snapshot.me.user_id) != "editor":
        raise ClawbanError(
            Code.FORBIDDEN,
            f'You are not an editor of the board "{snapshot.board.name}".',
            f"{EDITOR_HINT} Admins need that too.",
        )
    active = {id_: snapshot.lists[id_].name or "" for id_ in snapshot.list_ids("active")}
    return SetupResult(
        settings=Settings(board_id=board_id).model_dump(),
        stages=find_stage_ids(request.stages, active, "active list"),
        order="from the top of the backlog list down",
    )


def recheck(site: Site) -> SetupResult:
    """Repeat the checks of `set_up` on a board that is configured."""
    flags = {_BOARD: Settings.model_validate(site.settings).board_id}
    return set_up(SetupRequest(flags, site.stages, order_by_update=False))


def _board_id(request: SetupRequest) -> str:
    if request.order_by_update:
        raise ClawbanError(
            Code.USAGE, "On Planka the cards' positions are the order.", "Leave out --order."
        )
    if not (name := parse_name(request.flags.get(_BOARD, ""), "boards")):
        raise ClawbanError(
            Code.USAGE,
            "The board's id is missing or malformed.",
            f"Give {_BOARD} the board's URL, or the number at its end.",
        )
    return name.id


def _check_release(connection: Connection) -> None:
    with unless_gone():
        version = connection.get("bootstrap", replies.One[replies.Release]).item.version
        if not version.startswith("1."):
            return
    raise ClawbanError(Code.PLATFORM_ERROR, "Clawban needs Planka 2.", "Upgrade the server.")
