"""Finds the files that the checks name, also through npm's scripts, make and shell scripts."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from clawban.work.git.trees import Tree
from clawban.work.proof import manifests
from clawban.work.proof.patterns import matches
from clawban.work.proof.shell import SHELLS, commands_in

_LAUNCHER = re.compile(
    r"""([\w.-]+=.* | -.* | \d+\w? | env|exec|time|timeout|xvfb-run|cross-env|npx|bunx|uvx|c8|nyc
        | if|then|else|do|!|coverage|run|uv|poetry|pdm|pipenv|hatch|bundle)""",
    re.VERBOSE,
)
"""A word before the program that does the work, as in `CI=1 uv run pytest`."""
_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|deno|ruby|perl|php|source|\.")
_TEST_RUNNER = re.compile(r"pytest|py\.test|unittest|jest|vitest|mocha|ava|tape?|rspec|bats")
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p"})
_FOLDER_OPTIONS = frozenset({"-C", "--prefix", "--dir", "--cwd", "--directory"})
_FILE_OPTIONS = frozenset(
    {"-c", "--config", "--config-file", "--rcfile", "--require", "--import", "--loader"}
)
_TASK_FILES = {
    "make": ("GNUmakefile", "Makefile", "makefile", "*.mk"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.y*ml",),
    "rake": ("Rakefile",),
    "tsc": ("tsconfig*.json",),
}
_RULE = re.compile(r"^([^\s:=#][^:=\n]*):(?!=)(.*)((?:\n[ \t].*|\n(?=\n))*)", re.MULTILINE)
_VARIABLE = re.compile(r"^(\w+)\s*[:?]?=\s*(.*)", re.MULTILINE)


@dataclass
class NamedFiles:
    """What some commands name in one commit's files."""

    tree: Tree
    scripts: set[str] = field(default_factory=set)
    """The files that they run, or take their settings from."""
    tests: set[str] = field(default_factory=set)
    """The patterns that they give to a test runner. A folder among them may hold code too."""
    npm_scripts: set[str] = field(default_factory=set)
    _seen: set[tuple[str, ...]] = field(default_factory=set)

    def follow(self, commands: Iterable[Sequence[str]], folder: str = "") -> None:
        """Note what commands name that run one after the other, starting in `folder`."""
        for command in commands:
            words = list(command)
            while words and _LAUNCHER.fullmatch(words[0]):
                del words[0]
            if words[:1] == ["cd"]:
                folder = _path(folder, words[-1])
            elif words and (seen := (folder, *words)) not in self._seen:
                self._seen.add(seen)
                self._follow(words[0], words[1:], folder)

    def _follow(self, program: str, arguments: list[str], folder: str) -> None:
        words = [part for word in arguments for part in _split_option(word)]
        values, folder = dict(pairwise(words)), self._follow_options(words, folder)
        operands = [word for word in words if not word.startswith("-")]
        name = posixpath.basename(program)
        if "/" in program:
            self._note_script(_path(folder, program), folder)
        if name in _PACKAGE_MANAGERS:
            self._follow_npm(operands, folder)
        elif name in _TASK_FILES:
            self._follow_tasks(name, operands, folder)
        elif _TEST_RUNNER.fullmatch(name) or "--test" in words:
            paths = {_path(folder, word.partition("::")[0]) for word in operands}
            self.tests |= {f"/{path}" for path in paths - self.scripts}
        elif name in SHELLS and any(re.fullmatch(r"-[a-z]*c", word) for word in words):
            self.follow(commands_in("\n".join(operands)), folder)
        elif name.startswith("python") and (module := values.get("-m")):
            self._note_script(_path(folder, f"{module.replace('.', '/')}.py"))
            self.follow([words[words.index("-m") + 1 :]], folder)
        elif name in SHELLS or _INTERPRETER.fullmatch(name):
            files = (_path(folder, word) for word in operands)
            self._note_script(next(filter(self.tree.entries.__contains__, files), ""), folder)

    def _follow_options(self, words: list[str], folder: str) -> str:
        """Note the files that options name. Returns the folder in which the command works."""
        for option, value in pairwise(words):
            if option in _FOLDER_OPTIONS:
                folder = _path(folder, value)
            elif option in _FILE_OPTIONS:
                self._note_script(_path(folder, value))
        return folder

    def _note_script(self, name: str, runs_in: str | None = None) -> None:
        if name in self.tree.entries:
            self.scripts.add(name)
            text = self.tree.text(name) if runs_in is not None else ""
            if name.endswith("sh") or re.match(r"#!.*sh\b", text):
                self.follow(commands_in(text), runs_in or "")

    def _follow_npm(self, operands: list[str], folder: str) -> None:
        self._note_script(_path(folder, ".npmrc"))  # It can replace the shell.
        scripts = manifests.scripts_in(self.tree.text(_path(folder, manifests.PACKAGE)))
        wanted = ["test" if word == "t" else word for word in operands]
        wanted += [f"{when}{word}" for word in wanted for when in ("pre", "post")]
        for name in (name for name in scripts if matches(name, wanted)):
            self.npm_scripts.add(name)
            self.follow(commands_in(scripts[name]), folder)
        self.follow([operands], folder)  # As in `yarn jest`.

    def _follow_tasks(self, program: str, operands: list[str], folder: str) -> None:
        patterns = [f"/{_path(folder, pattern)}" for pattern in _TASK_FILES[program]]
        files = sorted(name for name in self.tree.entries if matches(name, patterns))
        self.scripts.update(files)
        text = "\n".join(map(self.tree.text, files)).replace("\\\n", " ")
        variables = {"MAKE": "make"} | dict(_VARIABLE.findall(text))
        text = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], ""), text)
        rules = [rule for rule in _RULE.findall(text) if not rule[0].startswith(".")]
        wanted = {word for word in operands if "=" not in word}
        for targets, needs, recipe in rules if wanted else rules[:1]:
            if not wanted or wanted & set(targets.split()):
                self.follow(([program, need] for need in needs.split()), folder)
                for line in recipe.splitlines():
                    self.follow(commands_in(line.lstrip(" \t@+-")), folder)


def _path(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
