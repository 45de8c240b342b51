"""Helpers for tests that run beside a real process."""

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
