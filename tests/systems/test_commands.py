"""What the commands do where the system is not Linux."""

import ctypes
import subprocess
import sys

import pytest

from clawban.app.birth_time import birth_time_ns
from clawban.app.layout import Layout
from clawban.cli.work import work
from mdbridge.exchange import exchange

_HELP_WITHOUT_POSIX = """
import os, signal, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios"]))
del signal.SIGHUP, signal.SIGKILL, os.getuid, os.killpg
from clawban.__main__ import main
main()
"""


@pytest.mark.parametrize("command", work.commands)
def test_on_windows_work_names_wsl(fresh, monkeypatch, command):
    monkeypatch.setattr(sys, "platform", "win32")

    result = fresh.run("work", command, "--json")

    assert (result.exit_code, "WSL" in result.json["hint"]) == (2, True)


def test_the_help_imports_nothing_that_windows_lacks():
    command = [sys.executable, "-c", _HELP_WITHOUT_POSIX, "--help"]

    assert b"\n  work " in subprocess.check_output(command)


def test_on_windows_no_c_library_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delattr(ctypes, "CDLL")

    assert not exchange(tmp_path / "one", tmp_path / "other")
    assert birth_time_ns(tmp_path)


def test_agents_whose_names_differ_only_in_case_share_no_file(tmp_path):
    ann, other = (Layout.at(tmp_path).seen_file("1", name) for name in ("ann", "Ann"))

    assert ann.name.lower() != other.name.lower()
