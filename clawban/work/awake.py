"""Keeps the machine from going to sleep while work runs."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen

_INHIBITOR = (
    ("caffeinate", "-i")
    if sys.platform == "darwin"
    else ("systemd-inhibit", "--what=sleep", "--who=Clawban", "--why=Agents are at work")
)


@contextmanager
def staying_awake() -> Iterator[None]:
    """Hold sleep off for the block, if this machine has the means.

    The inhibitor lasts as long as a `cat` of a pipe that only we hold, however we end.
    """
    program, *options = _INHIBITOR
    command = [os.environ.get("CLAWBAN_INHIBITOR") or program, *options, "cat"]
    with ExitStack() as stack:
        with suppress(OSError):
            inhibitor = stack.enter_context(
                Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
            )
            stack.callback(inhibitor.kill)  # It may still be waiting for the system's answer.
        yield
