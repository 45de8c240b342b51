"""Tells on stderr what a slow command is doing. A quick one stays silent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from clawban.cli import output

INTERVAL_SECONDS = 3.0


@contextmanager
def showing_progress(activity: Callable[[], str]) -> Iterator[None]:
    finished = threading.Event()

    def tell() -> None:
        while not finished.wait(INTERVAL_SECONDS):
            output.say(f"{activity()} …", err=True)

    thread = threading.Thread(target=tell, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
