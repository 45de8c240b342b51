"""Takes secrets, and quotes of what commands printed, out of text that leaves this machine."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NewType
from urllib.parse import quote, unquote

from pydantic import Field

from clawban.work.state import StateFile

Public = NewType("Public", str)
"""Text that may be posted. It has been through `masked`, or holds only Clawban's own words."""

MASK = "***"
LEFT_OUT = "(from a command's output)"

_SHORTEST_VALUE = 4
_SWITCHES = {"true", "false"}
"""Like `1`, these hide nothing, and masking them would garble every text."""
_SHORTEST_VALUE_INSIDE_A_WORD = 8
_SHORTEST_LINE = 12
_SHORTEST_RUNS = {3: 20, 4: 16, 5: 12}
"""By the number of words in a row, from how many characters on they count as a quote."""
_LONGEST_RUN = max(_SHORTEST_RUNS)
_WORD = re.compile(r"\w(?:\S*\w)?")
_URL_PASSWORD = re.compile(r"(://[^\s/:@]*:)([^\s/]+)(?=@)")
_SECRET = re.compile(
    r"""(?: (?:token|secret|passw(?:or)?d|[_-]key|apikey) ["']? [ ]* [=:] | bearer ) [ ]* ["']?
          ([^\s"']{6,})
      | :// [^\s/:@]* : ([^\s/]+) @
      | (?<![a-z\d]) ((?=[a-z]*\d) (?=\d*[a-z]) [a-z\d]{16,})""",
    re.IGNORECASE | re.VERBOSE,
)


class PrivateOutput(StateFile):
    """What a ticket's agents could quote of its commands' output. It is kept beside the ledger.

    A paraphrase is not recognised.
    """

    file_name = "private-output.json"
    phrases: set[str] = Field(default_factory=set)
    """The short lines, and the runs of a few words in any line, without punctuation."""
    secrets: set[str] = Field(default_factory=set)
    """The words that look like a password or a token."""

    def add(self, output: str, known: str) -> None:
        """Remember `output`, but not the phrases that it only repeats from the text `known`."""
        self.secrets |= {found[found.lastindex or 0] for found in _SECRET.finditer(output)}
        repeatable = f" {' '.join(_WORD.findall(known))} "
        for line in output.splitlines():
            self.phrases |= {each for each in _phrases(line) if f" {each} " not in repeatable}

    def without_secrets(self, text: str) -> str:
        """Replace the secret-looking words in `text`."""
        return _replaced(text, _places(text, self.secrets), LEFT_OUT)

    def without_quotes(self, text: str) -> str:
        """Replace the quotes in `text`, however they are wrapped, and the secret-looking words.

        After the output `no route to db.internal`, the text "I got `no route to db.internal`."
        becomes "I got `(from a command's output)`."
        """
        words = list(_WORD.finditer(text))
        runs = (
            words[start : start + length]
            for start in range(len(words))
            for length in range(1, _LONGEST_RUN + 1)
        )
        quotes = [
            (run[0].start(), run[-1].end())
            for run in runs
            if " ".join(word[0] for word in run) in self.phrases
        ]
        return _replaced(text, [*quotes, *_places(text, self.secrets)], LEFT_OUT)


def masked(text: str, values: Iterable[str]) -> Public:
    """Hide these values, the password of any URL, and the home folder's path in `text`.

    "postgres://shop:hunter2@db" becomes "postgres://shop:***@db".
    """
    forms = {form for value in values for form in _forms(value)}
    text = _replaced(text, _places(text, forms), MASK)
    return Public(_without_home(_URL_PASSWORD.sub(rf"\1{MASK}", text)))


def paragraphs(*parts: Public) -> Public:
    """Join the parts that are not empty."""
    return Public("\n\n".join(filter(None, parts)))


def _phrases(line: str) -> Iterator[str]:
    words = _WORD.findall(line)
    if len(words) <= _LONGEST_RUN and len(whole := " ".join(words)) >= _SHORTEST_LINE:
        yield whole
    yield from filter(_URL_PASSWORD.search, words)
    for length, shortest in _SHORTEST_RUNS.items():
        runs = (" ".join(words[start : start + length]) for start in range(len(words) - length + 1))
        yield from (run for run in runs if len(run) >= shortest)


def _forms(value: str) -> set[str]:
    """Return the ways in which a variable's value, or a telling part of it, may be written."""
    passwords = [found[2] for found in _URL_PASSWORD.finditer(value)]
    parts = (*value.splitlines(), *passwords, *map(unquote, passwords))
    forms = {quote(value, safe="", errors="replace"), *map(str.strip, parts)}
    return {
        each for each in forms if len(each) >= _SHORTEST_VALUE and each.lower() not in _SWITCHES
    }


def _places(text: str, values: Iterable[str]) -> list[tuple[int, int]]:
    """Find the values in `text`. A short one counts only as a word of its own."""
    places = []
    for value in (each for each in values if each in text):
        pattern = re.escape(value)
        if len(value) < _SHORTEST_VALUE_INSIDE_A_WORD:
            pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
        places += [found.span() for found in re.finditer(pattern, text)]
    return places


def _replaced(text: str, places: Sequence[tuple[int, int]], stand_in: str) -> str:
    """Put `stand_in` at each of the places, and only once where they overlap."""
    pieces, position = [], 0
    for start, end in sorted(places):
        if start >= position:
            pieces += [text[position:start], stand_in]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _without_home(text: str) -> str:
    """The home folder's path names the person's account, so `~` is published in its place."""
    home = Path.home()
    for form in (home.resolve(), home):
        # One like /root names nobody, and could as well be a route of the project.
        if form.parent != form.parent.parent:
            text = re.sub(rf"(?<![\w.-]){re.escape(str(form))}(?![\w-])", "~", text)
    return text
