"""Helpers for tests that run beside a real process."""

import subprocess
import sys
import time
from contextlib import contextmanager

PATIENCE = 60
"""Seconds after which a test gives up. No test depends on how much of it is used."""


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.05)


@contextmanager
def running(process):
    """End the process with SIGTERM afterwards, which it has to take as a clean stop."""
    with process:
        try:
            yield process
            process.terminate()
            _, stderr = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 0, stderr
    assert "Traceback" not in stderr


@contextmanager
def holding(script, *args, cwd):
    """Runs Python code that prints a line once it holds a lock, and then waits for its input."""
    command = [sys.executable, "-c", script, *args]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=cwd, **pipes) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def holding_without_a_name(lock):
    """Hold a bare lock, with no name beside it."""
    script = "import filelock, sys\nwith filelock.FileLock(sys.argv[1]): input('held\\n')"
    return holding(script, lock.name, cwd=lock.parent)
