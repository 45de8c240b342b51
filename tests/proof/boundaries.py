"""Stops a pass before and after each of its steps, so that a test can make something happen."""

from contextlib import contextmanager, nullcontext
from functools import wraps
from typing import NamedTuple

import pytest

from clawban.adapters.local.board import LocalBoard
from mdbridge import file
from mdbridge.sync.read.skipping import IdleItems
from mdbridge.sync.state import State

# They are named, so that a method that moves is an error here. test_boundaries.py finds a new one.
STEPS = {
    (LocalBoard, "board-read"): """
        ticket thread threads cards closed_cards moves staged_by_members changes queue backlog_at
        search count_unstaged find_created""",
    (LocalBoard, "board-write"): """
        add_comment remove_comment move close cancel rename set_body create set_due set_parent
        add_blocker remove_blocker reorder""",
    (State, "state"): """
        record_read record_clean given_hints record_hints unsent sent last_sent keep confirm
        record_notes journal created view record_view record_tidied record_attempts record_steps
        record_added record_written is_synced record_synced has_heading record_heading
        record_upgraded outgrown_starts""",
    (IdleItems, "state"): "load replace",
    (file, "file"): "replace",
}
GROUPINGS = {"transaction", "batch"}


class Boundary(NamedTuple):
    place: str
    """One of "board-read", "board-write", "state" and "file"."""
    step: str
    side: str
    """Either "before" or "after"."""


@contextmanager
def watched(reach):
    """Call `reach` at each boundary. As on a remote board, no write is ever rolled back."""

    def wrap(function, place):
        @wraps(function)
        def step(*args, **options):
            reach(Boundary(place, function.__name__, "before"))
            result = function(*args, **options)
            reach(Boundary(place, function.__name__, "after"))
            return result

        return step

    with pytest.MonkeyPatch.context() as patch:
        for grouping in GROUPINGS:
            patch.setattr(LocalBoard, grouping, lambda _: nullcontext())
        for (owner, place), names in STEPS.items():
            for name in names.split():
                patch.setattr(owner, name, wrap(getattr(owner, name), place))
        yield
