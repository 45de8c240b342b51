import time

from clawban.adapters.local.board import LocalBoard
from clawban.cli import output, progress
from tests.contract.steps import forget_local_state


def test_a_slow_first_sync_says_what_it_is_doing(clawban, monkeypatch):
    said, changes = [], LocalBoard.changes

    def list_once_told(board, cursor):
        deadline = time.monotonic() + 60
        while "Listing every ticket …" not in said and time.monotonic() < deadline:
            time.sleep(0.01)
        return changes(board, cursor)

    forget_local_state(clawban)
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 0.01)
    monkeypatch.setattr(output, "say", lambda text, err: said.append(text))
    monkeypatch.setattr(LocalBoard, "changes", list_once_told)
    clawban.ok("sync")
    assert "Listing every ticket …" in said
