"""`--help`, which is where a newcomer looks first."""

import re
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from clawban.cli import root
from tests.support.reference import commands_of

COMMANDS = dict(commands_of(root))
GROUPS = ["", *(name for name, command in COMMANDS.items() if isinstance(command, click.Group))]


def help_of(group, width=78):
    result = CliRunner().invoke(root, [*group.split(), "--help"], terminal_width=width)
    assert result.exit_code == 0
    return result.stdout


def test_the_commands_are_grouped_by_who_uses_them():
    sections = {
        title: re.findall(r"^  (\w+)", rows, re.M)
        for title, rows in re.findall(r"^(\w.*):\n((?:  \w.*\n)+)", help_of(""), re.M)
    }

    assert list(sections) == ["For the agent", "For the person", "Setting up"]
    assert {"next", "start", "ask", "complete"} <= set(sections["For the agent"])
    assert {"inbox", "watch", "comment", "work"} <= set(sections["For the person"])
    assert {"demo", "setup", "skill", "doctor"} <= set(sections["Setting up"])
    listed = [name for names in sections.values() for name in names]
    assert listed == [name for name in COMMANDS if " " not in name]


@pytest.mark.parametrize("width", [50, 78])
@pytest.mark.parametrize("group", GROUPS)
def test_each_summary_is_a_whole_sentence(group, width):
    shown = re.sub(r"\s", "", help_of(group, width))

    for name, command in COMMANDS.items():
        parent, _, word = name.rpartition(" ")
        if parent == group:
            sentence = re.match(r".*?\.(?=\s|$)", command.help)[0]
            assert re.sub(r"\s", "", word + sentence) in shown


def test_a_mistyped_command_gets_a_suggestion(fresh):
    assert "Did you mean 'sync'?" in fresh.run("snyc").stderr
    assert fresh.fails("snyc") == (2, "usage")


def test_a_command_loads_no_other_commands():
    script = (
        "import sys; from clawban.cli import root\n"
        "try: root(['next', '--help'])\n"
        "finally: print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())

    modules = {command.callback.__module__ for command in COMMANDS.values()}
    assert modules & loaded == {"clawban.cli.reading"}
