"""Opens a project's record of the todo file's idle items, which need no parsing."""

from contextlib import closing

from clawban.app.config import Config
from clawban.app.config.loading import code_digest
from clawban.app.layout import Layout
from clawban.bridge.profile import profile_of
from clawban.core.board import Board
from mdbridge.sync.read.skipping import IdleItems, Items

_PASS_CODE = ("../mdbridge/", "bridge/", "core/")
"""The code that decides what a pass does."""


def open_idle_items(layout: Layout, config: Config, board: Board) -> closing[IdleItems]:
    """Return the record, which is empty if the code, the board or the config has changed."""
    scope = repr((code_digest(*_PASS_CODE), board.name, config))
    return closing(IdleItems(layout.cache_db, scope))


def items_of(text: str, layout: Layout, config: Config, board: Board) -> Items:
    """Cut a text into items, of which the idle ones are parsed only on request."""
    with open_idle_items(layout, config, board) as idle_items:
        return Items(text, idle_items.load(), profile_of(board))
