"""Tells what the result of `init` depends on, so that it is repeated only when it could differ.

A command that is known to do no more than fetch dependencies, and link to the project's files,
depends on the manifests. Any other may build or copy anything, and depends on every file.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from clawban.app.config.work import WorkSettings
from clawban.work.git.trees import Tree
from clawban.work.package import WHOLE_REPOSITORY, Package
from clawban.work.proof.patterns import matches
from clawban.work.proof.shell import SHELLS, commands_in


class _Installer(NamedTuple):
    command: str
    """A regular expression for the whole command, without its program's folder."""
    manifests: Sequence[str]
    builds: Mapping[str, str] = {}
    """By file pattern, a regular expression for content that has the project built or copied."""
    listed: Sequence[str] = ()
    """The files whose presence matters, and whose content does not."""


_OPTIONS = r"( -[\w-]+(=\S+)?)*"
_PYTHON = r"python[\d.]*"
_PIP = rf"(pip[\d.]*|{_PYTHON} -m pip|uv pip) install"
_PIP_ARGUMENT = r"(-e|--editable|-r|--requirement|-c|--group) \S+|-[qU]+|--[\w-]+|[\w\[\],=<>~!-]+"
_PLAIN_BACKEND = r"setuptools\.|hatchling\.|flit_core\.|poetry\.core\.|pdm\.backend|uv_build"
_INSTALLERS = (
    _Installer(
        rf"(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?){_OPTIONS}",
        (
            *("package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", "patches/"),
            *("yarn.lock", ".yarn*", "pnpm-*.yaml", ".pnpmfile.*", "bun.lock*", "bunfig.toml"),
        ),
        {
            "package.json": r'"((pre|post)?(install|prepare)|prepublish|dependencies)"\s*:\s*'
            r'"(?!husky( install)?")|"(file:|\.\.?/[^"]*\.tgz)|"injected"',
            "binding.gyp": "",
        },
    ),
    _Installer(
        r"(?!.*--no-editable)((uv sync|poetry (install|sync)|pdm (install|sync))"
        r"( --(extra|group|with|python) \S+| -\S+)*"
        rf"|{_PIP}( ({_PIP_ARGUMENT}))+|({_PYTHON} -m|uv) venv( \S+)*)",
        (
            *("pyproject.toml", "setup.cfg", "*.lock", "pylock*.toml", "uv.toml", "poetry.toml"),
            *("*requirements*.txt", "*constraints*.txt", "requirements/", ".python-version"),
        ),
        {
            "setup.py": "",
            "pdm_build.py": "",
            "pyproject.toml": rf"build-backend\s*=\s*[\"'](?!{_PLAIN_BACKEND})|\.hooks\b|cmdclass"
            r"|ext-modules|force-include|[-_]scm|\bdynamic\s*=|poetry\.build|\bbuild\s*="
            r"|\bpath\s*=|file:|editable\s*=\s*false",
            "*requirements*.txt": r"(?m)^\s*(\.|\w+/)|file:",
        },
        listed=("__init__.py", "/*.py", "/src/*.py"),
    ),
    _Installer(f"cargo fetch{_OPTIONS}", ("Cargo.*", ".cargo/", "rust-toolchain*")),
    _Installer(f"go mod download{_OPTIONS}", ("go.mod", "go.sum", "go.work*")),
)
_STAYS_IN_THE_PROJECT = re.compile(r"(npm|pnpm|yarn|bun|cargo|go) |uv sync|\.venv/")


def digest_of_inputs(
    settings: WorkSettings, tree: Tree, package: Package = WHOLE_REPOSITORY
) -> str | None:
    """Return a digest that is the same only if `init` would give the same. None if in doubt."""
    commands = _simple_commands(settings.init or [])
    is_confined = settings.sandbox is not False or settings.wrap
    if not (is_confined or all(_STAYS_IN_THE_PROJECT.match(" ".join(c)) for c in commands)):
        return None  # As `pip install -e .` does, it may write where any ticket's `init` does too.
    inputs: dict[str, object] = {}
    for command in commands if settings.init else ():
        inputs |= _inputs_of(command, tree, package)
    how = settings.model_dump(mode="json", include={"init", "sandbox", "wrap"})
    return hashlib.sha256(json.dumps([how, inputs], sort_keys=True).encode()).hexdigest()


def _simple_commands(init: list[str]) -> list[list[str]]:
    """Take `sh -c "a && b"` apart, unless the shell has more to do than to start each."""
    match init:
        case [shell, "-c", script] if shell in SHELLS and not re.search(r"[$`<>*?]", script):
            return commands_in(script)
    return [init]


def _inputs_of(command: list[str], tree: Tree, package: Package) -> dict[str, object]:
    """Return by path what a command depends on: a file's content, or only its presence."""
    line = " ".join([PurePosixPath(command[0]).name, *command[1:]])
    installer = next((each for each in _INSTALLERS if re.fullmatch(each.command, line)), None)
    named = {package.from_top(word.rpartition("=")[2]) for word in command} & tree.entries.keys()
    if not installer or package.from_top(command[0]) in named or _builds(installer, named, tree):
        return dict(tree.entries)
    listed = package.patterns(installer.listed)
    return {f"{name}/": True for name in tree.entries if matches(name, listed)} | {
        name: entry
        for name, entry in tree.entries.items()
        if name in named or entry.mode == "160000" or matches(name, installer.manifests)
    }


def _builds(installer: _Installer, named: set[str], tree: Tree) -> bool:
    """Tell whether the project has its installer run or copy files that no manifest is."""
    # A list of requirements may bring in another, or a folder.
    leads_on = (re.search(r"(?m)^\s*(\.|-[rc]\b)", tree.text(name)) for name in named)
    return any(leads_on) or any(
        re.search(sign, tree.text(name))
        for pattern, sign in installer.builds.items()
        for name in tree.entries
        if matches(name, [pattern])
    )
