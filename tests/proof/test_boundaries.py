"""No method that reads or writes stored data escapes the crash tests."""

import inspect

import pytest

from clawban.adapters.local.board import LocalBoard
from clawban.core.board import Board
from mdbridge.sync.read.skipping import IdleItems
from mdbridge.sync.state import State
from tests.proof.boundaries import GROUPINGS, STEPS

# These touch no stored data, or only through methods that are steps.
OTHERS_OF_A_BOARD = """
    ref exact_name allowances put_back require_title_fits require_body_fits
    can_set_body finish_creating disconnect relatives
    find_all_created relate_all move_all reorder_all add_to_order"""


@pytest.mark.parametrize(
    ("interface", "owner", "others"),
    [
        (Board, LocalBoard, {*OTHERS_OF_A_BOARD.split(), *GROUPINGS}),
        (State, State, {"close", "rehearsal"}),
        (IdleItems, IdleItems, {"close"}),
    ],
)
def test_each_public_method_is_a_step_or_is_known_to_be_none(interface, owner, others):
    methods = {name for name, _ in inspect.getmembers(interface, inspect.isfunction)}
    steps = {name for (each, _), names in STEPS.items() if each is owner for name in names.split()}
    assert {name for name in methods if not name.startswith("_")} == steps | others
