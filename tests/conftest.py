import gc
import os
import signal
import sys
import tempfile
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import settings

from clawban.adapters.github import pacing

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
pytest.register_assert_rewrite("tests.contract", "tests.support")

RAM_DISK = "/dev/shm"
"""There, the thousands of commits to SQLite wait for no disk."""


def pytest_configure():
    from tests.support import tools  # Not before its assertions are set to be rewritten.

    tools.add_to_path()
    if "TMPDIR" not in os.environ and _can_hold_the_tests(RAM_DISK):
        os.environ["TMPDIR"] = tempfile.tempdir = RAM_DISK
    gc.set_threshold(50_000)  # At the usual 700, it keeps walking the tests and GitHub's schema.
    # A script's background job ignores SIGINT, and so would each process that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _can_hold_the_tests(folder):
    """In a container, the RAM disk is tiny and runs no programs."""
    if sys.platform != "linux" or not os.access(folder, os.W_OK):
        return False
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize > 2**30 and not disk.f_flag & os.ST_NOEXEC


def pytest_collection_modifyitems(items):
    """A long test that began last would leave the other workers idle."""
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    """End with one line for each reason to skip, where pytest would give one for each test."""
    yield
    skips = (report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    reasons = Counter(line for skip in skips for line in skip.removeprefix("Skipped: ").split("\n"))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason}", yellow=True)


@pytest.fixture(autouse=True, scope="session")
def _no_real_home(tmp_path_factory):
    """HOME itself, since an MCP client hands its server little else."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("XDG_STATE_HOME", raising=False)
        yield


@pytest.fixture(autouse=True)
def _no_real_notifications(monkeypatch):
    monkeypatch.delenv("CLAWBAN_NOTIFY", raising=False)


@pytest.fixture(autouse=True)
def _no_real_inhibitor(monkeypatch):
    monkeypatch.setenv("CLAWBAN_INHIBITOR", "true")


@pytest.fixture(autouse=True)
def _no_inherited_name(monkeypatch):
    monkeypatch.delenv("CLAWBAN_AGENT", raising=False)
    monkeypatch.delenv("CLAWBAN_ROLE", raising=False)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that retries would have slept."""
    slept = []
    monkeypatch.setattr("clawban.adapters.retry.sleep", slept.append)
    return slept


@pytest.fixture(autouse=True)
def write_clock(monkeypatch):
    """The clock by which writes to GitHub are paced. It moves only when they sleep."""
    clock = SimpleNamespace(now=1_000.0)

    def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(pacing, "sleep", sleep)
    monkeypatch.setattr(pacing, "monotonic", lambda: clock.now)
    monkeypatch.setattr(pacing, "shared", pacing.Pacing())
    return clock
