"""What a check of `doctor` can find."""

from typing import Literal, NamedTuple

from clawban.core.errors import Code


class Finding(NamedTuple):
    status: Literal["ok", "notice", "problem", "skipped"]
    message: str
    hint: str | None = None
    code: Code | None = None


def ok(message: str) -> Finding:
    return Finding("ok", message)


def notice(message: str, hint: str) -> Finding:
    return Finding("notice", message, hint)


def problem(code: Code, message: str, hint: str) -> Finding:
    return Finding("problem", message, hint, code)
