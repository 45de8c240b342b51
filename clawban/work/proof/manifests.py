"""Tells apart the two halves of a manifest: how the project is checked, and what it needs.

A new dependency is part of the code, while a test script or pytest's options are a check script.
"""

import json
import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

PACKAGE = "package.json"
MANIFESTS = (PACKAGE, "pyproject.toml", "setup.cfg")

_CHECKERS_KEYS = ("jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "eslintIgnore", "xo")
_HOOKS_KEYS = ("husky", "lint-staged", "simple-git-hooks", "commitlint")
_CHECKERS_SECTION = re.compile(
    r"""\[+\s*(tool\s*\]|(tool\s*[.:]\s*)?["']?
        (pytest|coverage|tox|mypy|pyright|ruff|pylint|flake8|black|isort|poe|hatch\.envs)\b)""",
    re.VERBOSE,
)
_SECTION_START = re.compile(r"""^(?=[ \t]*\[+[\w"' .:*-]+\]+[ \t\r]*(?:#.*)?$)""", re.MULTILINE)


def is_manifest(name: str) -> bool:
    return PurePosixPath(name).name in MANIFESTS


def scripts_in(text: str) -> dict[str, str]:
    """Return the scripts of a `package.json`, by name."""
    scripts = _package(text).get("scripts")
    return {k: str(v) for k, v in scripts.items()} if isinstance(scripts, dict) else {}


def hooks_in(text: str) -> dict[str, object]:
    """Return what a `package.json` says about git hooks."""
    return {key: value for key, value in _package(text).items() if key in _HOOKS_KEYS}


def check_settings(name: str, text: str, scripts: Collection[str]) -> str:
    """Return the half that is about checks. `scripts` are those of npm that the checks run."""
    if not name.endswith(PACKAGE):
        return "\n".join(section.strip() for section in _sections(text, of_checkers=True))
    settings = {key: value for key, value in _package(text).items() if key in _CHECKERS_KEYS}
    used = {key: value for key, value in scripts_in(text).items() if key in scripts}
    return json.dumps([settings, used], sort_keys=True)


def with_check_settings(name: str, text: str, other: str, scripts: Collection[str]) -> str:
    """Return the manifest `text`, with the half about checks taken from `other`."""
    if not name.endswith(PACKAGE):
        return "\n".join(
            [*_sections(text, of_checkers=False), *_sections(other, of_checkers=True), ""]
        )
    package = _mixed(_package(text), _package(other), _CHECKERS_KEYS)
    package["scripts"] = _mixed(scripts_in(text), scripts_in(other), scripts)
    return f"{json.dumps(package, indent=2)}\n"


def _mixed(own: dict[str, Any], other: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    kept = {key: value for key, value in own.items() if key not in keys}
    return kept | {key: value for key, value in other.items() if key in keys}


def _package(text: str) -> dict[str, Any]:
    try:
        package = json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return {}
    return package if isinstance(package, dict) else {}


def _sections(text: str, *, of_checkers: bool) -> list[str]:
    sections = _SECTION_START.split(text)
    return [each for each in sections if bool(_CHECKERS_SECTION.match(each.strip())) is of_checkers]
