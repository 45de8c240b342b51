"""Runs the examples of docs/mdbridge.md."""

import doctest
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import mdbridge
from mdbridge.standalone.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "mdbridge.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S))


@pytest.fixture(autouse=True)
def example_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("TODO.md").write_text(BLOCKS["md"])


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], encoding="utf-8")


def test_the_commands_print_what_is_shown():
    calls = re.findall(r"^\$ (.*)", BLOCKS["console"], re.M)
    session = "".join(f"$ {call}\n{python('-m', *shlex.split(call))}" for call in calls)
    assert session == BLOCKS["console"]


def test_the_python_example_runs_as_shown():
    example = doctest.DocTestParser().get_doctest(BLOCKS["pycon"], {}, "mdbridge.md", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 5)


@pytest.mark.parametrize("name", mdbridge.__all__)
def test_each_public_name_is_documented(name):
    assert hasattr(mdbridge, name)
    assert re.search(rf"^\| `{name}\b", PAGE, re.M)


@pytest.mark.parametrize("name", main.commands)
def test_the_example_in_each_commands_help_runs(name):
    [example] = re.findall(rf"Example: (mdbridge {name} .*)", python("-m", "mdbridge", name, "-h"))
    assert python("-m", *shlex.split(example))


def test_the_version_is_that_of_the_distribution():
    assert python("-m", "mdbridge", "--version") == f"mdbridge {version('clawban')}\n"


def test_importing_the_package_does_not_load_the_parser():
    assert python("-c", "import sys, mdbridge; print('markdown_it' in sys.modules)") == "False\n"
