"""Fits text into a prompt, a comment or a line of progress."""

import re

_QUOTED_START, _QUOTED_END = 400, 600
_COMMENT_CHARACTERS = 60_000
"""Below every platform's limit, with room for a heading and a mark."""


def backticks(code: str, least: int = 3) -> str:
    """A Markdown code delimiter that `code` cannot close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def abridged(report: str) -> str:
    """Its start, where agents tell what went wrong, and its end, where programs do."""
    if len(report) <= _QUOTED_START + _QUOTED_END:
        return report
    return f"{report[:_QUOTED_START]} … {report[-_QUOTED_END:]}"


def as_comment(text: str) -> str:
    """One that is too long loses its middle, since its end says what is asked."""
    if len(text) <= _COMMENT_CHARACTERS:
        return text
    half = _COMMENT_CHARACTERS // 2
    return f"{text[:half]}\n\n(The middle is left out: it was too long.)\n\n{text[-half:]}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def as_code(text: str) -> str:
    """Return a name or a command as a Markdown code span that it cannot break out of."""
    text = one_line("".join(each if each.isprintable() else " " for each in text))
    ticks, space = backticks(text, least=1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"
