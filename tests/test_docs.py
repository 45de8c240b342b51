"""Keeps the manual in step with the commands."""

import re
from itertools import pairwise
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from clawban import __version__
from clawban.cli import root
from clawban.cli.group import EXIT_CODES
from clawban.core.errors import Code
from tests.support.reference import commands_of, render

ROOT = Path(__file__).parents[1]
TOP_PAGES = ("README.md", "CHANGELOG.md", "SKILL.md", "SKILL-work.md")
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (*(ROOT / name for name in TOP_PAGES), *sorted(ROOT.glob("docs/*.md")))
}
MANUAL = [page for page in PAGES if page.startswith("docs/") and page != "docs/reference.md"]

COMMANDS = dict(commands_of(root))
GROUPS = [name for name, command in COMMANDS.items() if isinstance(command, click.Group)]
LEAVES = [name for name in COMMANDS if name not in GROUPS]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def flags_of(name):
    return flags_in(" ".join(flag for param in COMMANDS[name].params for flag in param.opts))


def calls_in(text):
    """Each `clawban [GROUP] COMMAND …` in code, with the rest of its line."""
    name = rf"(?:(?:{'|'.join(GROUPS)}) )?[a-z][\w-]*"
    return re.findall(rf"(?:^|`|Example: )clawban ({name})((?:\\\n|[^`\n])*)", text, re.M)


def anchors_in(path):
    """As GitHub derives them from the headings."""
    tokens = MarkdownIt().parse(path.read_text(encoding="utf-8"))
    headings = (text.content for tag, text in pairwise(tokens) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    target, _, anchor = link.partition("#")
    path = page.parent / target if target else page
    return path.exists() and (not anchor or anchor in anchors_in(path))


@pytest.mark.parametrize("name", LEAVES)
def test_each_command_is_documented(name):
    assert any(name in dict(calls_in(PAGES[page])) for page in MANUAL)
    assert name in dict(calls_in(COMMANDS[name].help)), "The help lacks an example."


def test_the_reference_is_current():
    assert PAGES["docs/reference.md"] == render(), "Run `make docs`."


def test_the_manual_stays_short():
    pages = PAGES.keys() - {"docs/reference.md", "CHANGELOG.md"}

    assert sum(len(PAGES[page].split()) for page in pages) < 21_000


def test_the_changelog_begins_with_this_release():
    assert re.findall("^## (.+)", PAGES["CHANGELOG.md"], re.M)[0] == __version__


@pytest.mark.parametrize("page", PAGES)
def test_each_documented_command_and_flag_exists(page):
    for name, rest in calls_in(PAGES[page]):
        assert name in COMMANDS
        assert flags_in(rest) - {"--help"} <= flags_of(name), name


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", PAGES[page])

    assert [link for link in links if not leads_somewhere(link, ROOT / page)] == []


@pytest.mark.parametrize("code", Code)
def test_each_error_is_listed_under_its_exit_code(code):
    assert re.search(rf"^\| {EXIT_CODES[code]} \|.*`{code}`", PAGES["docs/commands.md"], re.M)


def test_the_skill_teaches_the_seven_verbs():
    verbs = {"show", "next", "start", "update", "ask", "complete", "create"}

    assert re.match(r"---\nname: clawban\ndescription: .{1,1024}\n---\n", PAGES["SKILL.md"])
    assert verbs <= dict(calls_in(PAGES["SKILL.md"])).keys()


def test_the_skill_teaches_each_work_command():
    commands = {name for name in COMMANDS if name.startswith("work ")}

    assert commands
    assert commands <= dict(calls_in(PAGES["SKILL-work.md"])).keys()
