"""Follows docs/tutorial.md as a reader does. A block's info string says what to do with it.

console   Run each `$` line, and compare what it prints. A line of `…` stands for any lines.
md        Find this text in TODO.md.
md edit   Make the most similar line of TODO.md read like this.
md top    Type this at the top of TODO.md.
sh        The installation, which needs a package index. The tests have their own.
"""

import difflib
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.cli import Clawban
from tests.support.processes import PATIENCE
from tests.support.tools import SANDBOX, need

ROOT = Path(__file__).parents[1]
WHAT_VARIES = {r"\d{4}-\d\d-\d\d": "DATE", r"[\d.]+ min\b": "A WHILE", r" +$": ""}


def steady(text):
    for pattern, name in WHAT_VARIES.items():
        text = re.sub(pattern, name, text, flags=re.M)
    return text


def pattern_of(shown):
    lines = steady(shown).rstrip().splitlines()
    return "".join(r"(.*\n)*" if line == "…" else f"{re.escape(line)}\n" for line in lines)


class Reader:
    def __init__(self, home):
        self.home = home
        (home / ".gitconfig").write_text("[user]\nname = You\nemail = you@example.com\n")
        self.env = {"HOME": str(home), "GIT_CONFIG_GLOBAL": str(home / ".gitconfig")}
        self.clawban = Clawban(ROOT, self.env | {"XDG_STATE_HOME": None})

    def follow(self, kind, text):
        todo = self.clawban.folder / "TODO.md"
        match kind:
            case "console":
                before, *steps = re.split(r"^\$ ", text, flags=re.M)
                assert not before
                for step in steps:
                    command, _, shown = step.partition("\n")
                    printed = steady(self.run(command))
                    assert re.fullmatch(pattern_of(shown), printed), f"{command}\n{printed}"
            case "md":
                assert re.search(pattern_of(text), steady(todo.read_text())), todo.read_text()
            case "md edit":
                lines = todo.read_text().splitlines(keepends=True)
                (line,) = difflib.get_close_matches(text, lines, n=1)
                assert text.startswith(line.rstrip()) or text == line.replace("[ ]", "[x]")
                todo.write_text(todo.read_text().replace(line, text))
            case "md top":
                todo.write_text(text + todo.read_text())
            case _:
                assert kind == "sh"
                assert "pip install" in text

    def run(self, command):
        match [word.replace("~", str(self.home)) for word in shlex.split(command)]:
            case ["cd", folder]:
                self.clawban.folder = Path(folder)
                return ""
            case ["clawban", *arguments]:
                process = self.clawban.spawn(*arguments, stderr=subprocess.STDOUT)
                printed, _ = process.communicate(timeout=PATIENCE * 4)
                assert process.returncode == 0, printed
                return printed
            case words:
                env = os.environ | self.env
                return subprocess.check_output(words, cwd=self.clawban.folder, env=env, text=True)


@pytest.mark.slow
def test_the_tutorial_goes_as_shown(tmp_path):
    need(*SANDBOX)
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    blocks = [token for token in MarkdownIt().parse(page) if token.type == "fence"]
    assert {"console", "md", "md edit", "md top"} <= {block.info for block in blocks}

    reader = Reader(tmp_path)
    for block in blocks:
        reader.follow(block.info, block.content)

    shop = (tmp_path / "clawban-shop" / "shop.py").read_text()
    assert ("cents * 80 // 100" in shop, "cents + 490" in shop) == (True, True)
