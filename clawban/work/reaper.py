"""Stands between Clawban and a program, and ends all that the program started.

Run as a script, this starts the program and watches a socket that only Clawban holds open.
However Clawban dies, the socket closes. It imports only the standard library, to start at once.
"""

import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

GRACE_SECONDS = 2
TIDYING_SECONDS = 10
POLL_SECONDS = 0.05
PIPE_BYTES = 1 << 20
"""The most that a pipe holds, so one read empties it."""
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def main(
    command: list[str],
    *,
    lifeline: int,
    pipes: list[int],
    transcript: int,
    is_launcher: bool,
    ends_daemons: bool,
    interrupts: bool,
) -> None:
    """Write to the lifeline the program's exit code, or why it could not be started."""
    # Orphans become our children, so one that leaves the program's group is still found.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signals = _signal_pipe()
    try:
        program = subprocess.Popen(
            command,
            start_new_session=True,
            preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except OSError as error:
        os.write(lifeline, str(error.strerror).encode())
        return
    ended_by_itself = _wait(program, lifeline, signals)
    if interrupts and not ended_by_itself:
        _interrupt(program, is_launcher)
    _end(program, is_launcher, with_daemons=ends_daemons or not ended_by_itself)
    try:
        os.write(lifeline, b"%d" % program.wait())
    except OSError:
        # Clawban is dead, and the program's last words may tell what it cost.
        for pipe in select.select(pipes, [], [], 0)[0]:
            os.write(transcript, os.read(pipe, PIPE_BYTES))


def _signal_pipe() -> int:
    """It gets each signal's number."""
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return signals


def _wait(program: subprocess.Popen[bytes], lifeline: int, signals: int) -> bool:
    """Whether the program ended before we were told to end it."""
    while _reap(program) is None:
        ready, _, _ = select.select([lifeline, signals], [], [])
        if lifeline in ready or set(os.read(signals, 1024)) != {signal.SIGCHLD}:
            return False
    return True


def _interrupt(program: subprocess.Popen[bytes], is_launcher: bool) -> None:
    """Do as Ctrl-C does. A launcher is left out, since all under it would be killed with it."""
    for target in _descendants() if is_launcher else [-program.pid]:
        with suppress(ProcessLookupError, PermissionError):
            if not is_launcher or os.getpgid(target) == program.pid != target:
                os.kill(target, signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        program.wait(TIDYING_SECONDS)


def _end(program: subprocess.Popen[bytes], is_launcher: bool, *, with_daemons: bool) -> None:
    """End the program and what it started. Ask first, so that an agent can tidy up."""

    def send(number: int) -> bool:
        """Whether anything was there to get it."""
        _reap(program)
        targets = _descendants() if with_daemons and sys.platform == "linux" else [-program.pid]
        reached = False
        for target in targets:
            is_spared = is_launcher and target == program.pid and number == signal.SIGTERM
            # macOS refuses, rather than misses, a group that has only zombies left.
            with suppress(ProcessLookupError, PermissionError):
                os.kill(target, 0 if is_spared else number)
                reached = True
        return reached

    if not send(signal.SIGTERM):
        return
    for number in (0, signal.SIGKILL):
        deadline = time.monotonic() + GRACE_SECONDS
        while send(number) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


def _reap(program: subprocess.Popen[bytes]) -> int | None:
    """Collect the children that have ended. Returns the program's exit code, once it has one."""
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == program.pid:
                program.returncode = os.waitstatus_to_exitcode(ended[1])
    return program.returncode


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            _, parent, *_ = stat.read().rpartition(b")")[2].split()
            children.setdefault(int(parent), []).append(int(pid))
    found = children.pop(os.getpid(), [])
    for parent_id in found:
        found.extend(children.pop(parent_id, []))
    return found


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


if __name__ == "__main__":
    main(sys.argv[2:], **json.loads(sys.argv[1]))
