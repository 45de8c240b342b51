"""What a watcher costs while nothing happens."""

import time
from collections.abc import Iterator
from pathlib import Path

from bench.boards import SCRIPTS, Shape, synced, unsynced
from bench.lab import Lab
from bench.report import MEGABYTE, Row, joined
from bench.watcher import processor_seconds, running_watcher

_NAME = "Idle watcher"
_MEMORY_BOARD_TICKETS = 20
_POLL_SECONDS = 30


def measure(lab: Lab) -> Iterator[Row]:
    # Mirrored just now: an older board would be due for its full read, which writes.
    board = unsynced(lab, Shape(lab.plan.small))
    board.first_mirror()
    with running_watcher(board, "--poll", _POLL_SECONDS) as pid:
        files, used, began = _stamps(board.folder), processor_seconds(pid), time.monotonic()
        # Processor time is counted for each process, so the wait can be put to use.
        memory = _measure_memory(lab)
        # Whole poll intervals, so that the share does not depend on where the window ends.
        time.sleep(_POLL_SECONDS - (time.monotonic() - began) % _POLL_SECONDS)
        seconds = time.monotonic() - began
        share = (processor_seconds(pid) - used) / seconds
        written = sorted({path.name for path, _ in files ^ _stamps(board.folder)})

    yield joined(
        Row(_NAME, "1% CPU", f"{share:.2%}", share < 0.01),
        Row(_NAME, "0 writes", " ".join(written) or "0", not written),
        memory,
    )


def _measure_memory(lab: Lab) -> Row:
    passes = lab.plan.idle_passes
    board = synced(lab, Shape(_MEMORY_BOARD_TICKETS))
    printed = lab.output_of(board.folder, lab.python, "-I", SCRIPTS / "repeat_passes.py", passes)
    first, *later = (int(word) / MEGABYTE for word in printed.split())
    growth = max(later) - first
    return Row(_NAME, "1 MB growth", f"{growth:.1f} MB", growth < 1)


def _stamps(folder: Path) -> set[tuple[Path, int]]:
    return {(path, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
