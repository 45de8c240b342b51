"""Reads from a workflow's file which events of a pull request start it."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import yaml

_SIGN = re.compile(r"\*\*/?|\[[\w-]+\]|\\?.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}


class Change(NamedTuple):
    """What a workflow's filters see of a pull request."""

    branch: str
    base: str
    paths: Collection[str]


def sure_events(workflow: str, change: Change) -> set[str]:
    """Return those of `pull_request` and `push` that start the workflow for each new commit."""
    tests = {"pull_request": _runs_for_pull_request, "push": _runs_for_push}
    try:
        # This loader leaves the key `on` a string, where the others make it True.
        events = yaml.load(workflow, yaml.BaseLoader)["on"]
        filters = events if isinstance(events, dict) else dict.fromkeys(_listed(events))
        return {e for e, runs in tests.items() if e in filters and runs(filters[e] or {}, change)}
    except (yaml.YAMLError, re.error, KeyError, TypeError, AttributeError):
        return set()  # GitHub runs no invalid workflow either.


def _runs_for_pull_request(filters: dict[str, Any], change: Change) -> bool:
    return (
        "synchronize" in _listed(filters.get("types", "synchronize"))
        and _admits(filters, "branches", change.base)
        and any(_admits(filters, "paths", path) for path in change.paths or [""])
    )


def _runs_for_push(filters: dict[str, Any], change: Change) -> bool:
    """A filter on paths sees only the last push, of which the pull request does not tell."""
    kinds = {name.removesuffix("-ignore") for name in filters}
    is_for_branches = kinds != {"tags"} and "paths" not in kinds
    return is_for_branches and _admits(filters, "branches", change.branch)


def _admits(filters: dict[str, Any], kind: str, name: str) -> bool:
    ignored = _matches(filters.get(f"{kind}-ignore", []), name)
    return not ignored and _matches(filters.get(kind, "**"), name)


def _matches(patterns: str | list[str], name: str) -> bool:
    """The last pattern that fits decides, and one that starts with `!` says no."""
    fitting = [p for p in _listed(patterns) if re.fullmatch(_regex(p.removeprefix("!")), name)]
    return bool(fitting) and not fitting[-1].startswith("!")


def _regex(pattern: str) -> str:
    def translated(sign: str) -> str:
        is_range = sign.startswith("[") and sign.endswith("]")
        return sign if is_range else _WILDCARDS.get(sign) or re.escape(sign[-1])

    return "".join(map(translated, _SIGN.findall(pattern)))


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
