"""Finds the tests that a file defines, and the marks that keep a test from running."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple


class Definition(NamedTuple):
    """One test."""

    name: str
    body: str


class Skip(NamedTuple):
    """A mark that skips a test, expects it to fail, or runs it alone."""

    mark: str
    test: str
    """The name of the test that it is on or in. It is empty above the first."""


class _Language(NamedTuple):
    endings: str
    test: str
    """A regular expression for the start of a test. Its last group that matches is the name."""
    skip: str


_TITLE = r"""(?:"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`]*)`)"""
_LANGUAGES = (
    _Language(
        "py",
        r"^[ \t]*(?:async )?def (test\w*)",
        r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\("
        r"|@(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b|\b[sS]kipTest\b"
        r"|\b__test__\s*=\s*False",
    ),
    _Language(
        "js jsx mjs cjs ts tsx mts cts",
        rf"^[ \t]*(?:await )?(?:t\.)?[xf]?(?:it|test)(?:\.\w+)*\(\s*{_TITLE}",
        r"\b(?:it|test|describe|suite|context|t|this)(?:\.\w+)*"
        r"\.(?:skip|skipIf|only|todo|fails|failing|fixme)\b(?=\s*[(.`])"
        r"|\b[xf](?:it|test|describe)\((?=\s*[\"'`])"
        rf"|\b(?:it|test|describe|suite)\(\s*{_TITLE}\s*,\s*\{{[^{{}}]*\b(?:skip|only|todo)\b",
    ),
    _Language("go", r"^func (Test\w*)", r"\.Skip(?:f|Now)?\(|go:build ignore"),
    _Language("rs", r"#\[(?:\w+::)?test\b[^{]*?\bfn (\w+)", r"#\[ignore\b"),
    _Language(
        "java kt",
        r"@(?:Parameterized)?Test\b[^{]*?\b(?:void|fun) (\w+|`[^`]*`)",
        r"@(?:Disabled\w*|Ignore)\b",
    ),
    _Language(
        "cs", r"\[(?:Fact|Theory|Test\w*)\b[^{]*?\b(?:void|Task) (\w+)", r"\[Ignore\b|\bSkip\s*="
    ),
    _Language(
        "rb",
        rf"^[ \t]*(?:def (test_\w+)|[xf]?(?:it|test)[ (]{_TITLE})",
        r"^[ \t]*(?:skip|pending|[xf](?:it|describe|context))\b",
    ),
    _Language("php", r"\bfunction (test\w*)", r"\bmarkTest(?:Skipped|Incomplete)\("),
)
_BY_ENDING = {f".{end}": each for each in _LANGUAGES for end in each.endings.split()}
_ANNOTATION = ("@", "#[", "[")


def tests_in(name: str, text: str) -> list[Definition]:
    """Return the tests of a file. A body reaches to the next test, and has its spacing evened."""
    starts = _starts(name, text)
    ends = [*(start.start() for start in starts[1:]), len(text)]
    return [
        Definition(_name(start), " ".join(text[start.end() : end].split()))
        for start, end in zip(starts, ends, strict=False)
    ]


def skips_in(name: str, text: str) -> list[Skip]:
    language, starts, skips = _language(name), _starts(name, text), []
    for mark in re.finditer(language.skip, text, re.MULTILINE) if language else ():
        line = text[text.rfind("\n", 0, mark.start()) + 1 : mark.end()].lstrip()
        if line.startswith(_ANNOTATION):
            owners = [start for start in starts if start.end() > mark.start()][:1]
        elif line.startswith(("# ", "// ")):
            continue
        else:
            owners = [start for start in starts if start.start() <= mark.start()][-1:]
        kind = re.findall(r"\w+", mark[0])[-1]
        skips.append(Skip(kind, _name(owners[0]) if owners else ""))
    return skips


def _language(name: str) -> _Language | None:
    return _BY_ENDING.get(PurePosixPath(name).suffix)


def _starts(name: str, text: str) -> list[re.Match[str]]:
    language = _language(name)
    return list(re.finditer(language.test, text, re.MULTILINE)) if language else []


def _name(start: re.Match[str]) -> str:
    return start[start.lastindex or 0]
