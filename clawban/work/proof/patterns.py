"""Matches paths against patterns like those of `.gitignore`."""

import re
from collections.abc import Iterable
from functools import cache

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Tell whether a pattern names the path or a folder around it.

    A pattern with no `/` before its end holds at any depth: `*.py` matches `shop/cart.py`.
    """
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/.*" if pattern.endswith("/") else "(?:/.*)?"
    pieces = re.split(r"(\*\*/?|[*?]|\{[^{}]*\})", pattern.removeprefix("./").strip("/"))
    return re.compile(start + "".join(map(_translated, pieces)) + end, re.DOTALL)


def _translated(piece: str) -> str:
    if piece.startswith("{") and piece.endswith("}"):
        return f"(?:{'|'.join(map(re.escape, piece[1:-1].split(',')))})"
    return _WILDCARDS.get(piece) or re.escape(piece)
