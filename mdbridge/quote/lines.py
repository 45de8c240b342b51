"""Splits a quote's text into lines, tells their shared words from the rest, and joins them again.

The rest is markers, which are `<!-- bot: … -->` comments, and private spans, which are `%%…%%` and
other HTML comments.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

from mdbridge.document import plain
from mdbridge.quote.spans import Span, find_spans

_MASKED = re.compile(r" ?\0+")


class Role(Enum):
    """The part of a quote to which a line belongs."""

    DESCRIPTION = auto()
    ENTRY = auto()
    """A comment in the conversation."""
    TYPED = auto()
    """The person's words below the description. Also the line of the question or its tombstone."""
    SUGGESTION = auto()
    NOTE = auto()
    """This bot's note, such as `Not sent: …`."""
    FOREIGN = auto()
    """Another bot's marker, the answer to its question, or a note that was typed over."""


class Line(NamedTuple):
    """One line of a quote, without the quote's own `>`."""

    text: str
    words: str
    """The text without markers and private spans."""
    marker: str = ""
    """What the line's first marker says after `bot:`."""
    marker_span: tuple[int, int] = (0, 0)
    """Where that marker starts and ends in `text`."""
    is_code: bool = False
    """Whether the line lies inside a fenced code block, or closes one."""
    role: Role = Role.DESCRIPTION

    @property
    def without_marker(self) -> str:
        """The line's text less its first marker. Private spans stay."""
        start, end = self.marker_span
        return self.text[:start] + self.text[end:]

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    def starts_with(self, prefix: str) -> bool:
        """Return whether the line is no code, and its words start with `prefix`."""
        return not self.is_code and self.words.lstrip(" ").startswith(prefix)


def read_lines(texts: Sequence[str]) -> tuple[list[Line], int | None]:
    """Return each text as a `Line`, and the index of the first that opens something unclosed.

    That is a code block, an HTML comment or `%%`. The lines get their roles later, from `Quote`.
    `["a %%b%%", "<!-- c"]` gives lines with the words "a" and "<!-- c", and the index 1.
    """
    whole = "\n".join(texts)
    markers: dict[int, tuple[str, tuple[int, int]]] = {}
    code: set[int] = set()
    unclosed = None
    spans = find_spans(whole)
    for kind, start, end in spans:
        first, last = whole.count("\n", 0, start), whole.count("\n", 0, end)
        if kind == "code":
            code.update(range(first + 1, last + 1))
        elif kind == "unclosed":
            unclosed = first if unclosed is None else unclosed
        elif kind == "marker":
            markers.setdefault(first, _read_marker(whole, start, end))
    masked = with_hidden_masked(whole, spans)
    lines = [
        Line(text, unmasked(words), *markers.get(index, ("", (0, 0))), is_code=index in code)
        for index, (text, words) in enumerate(zip(texts, masked.split("\n"), strict=False))
    ]
    return lines, unclosed


def with_hidden_masked(text: str, spans: Iterable[Span]) -> str:
    """Return the text with NULs over its markers and private spans, so that offsets stay."""
    parts, position = [], 0
    for kind, start, end in spans:
        if kind in ("marker", "private"):
            parts += [text[position:start], re.sub(r"[^\n]", "\0", text[start:end])]
            position = end
    return "".join(parts) + text[position:]


def unmasked(masked: str) -> str:
    """Return a masked text without its NULs, and without the one space before each run of them."""
    return _MASKED.sub("", masked) if "\0" in masked else masked


def shared_text(text: str) -> str:
    """Return the text without private spans, markers and spare blank lines.

    "Yes. %%Ask Ann.%%" gives "Yes.".
    """
    return join_lines(line.words for line in read_lines(text.split("\n"))[0])


def private_texts(text: str) -> list[str]:
    """Return the private spans of a text, as typed: "Yes. %%Hm.%%" gives `["%%Hm.%%"]`."""
    return [text[start:end] for kind, start, end in find_spans(text) if kind == "private"]


def only_markers_and_private(text: str) -> str:
    r"""Return the text emptied of all but its markers and private spans, each on its old line.

    "a\nb %%c%%\nd" gives "\n%%c%%\n".
    """
    kept = ""
    for kind, start, end in find_spans(text):
        if kind in ("marker", "private"):
            gap = "\n" * (text.count("\n", 0, start) - kept.count("\n"))
            kept += (gap or " " * bool(kept)) + text[start:end]
    return kept + "\n" * (text.count("\n") - kept.count("\n"))


def join_lines(texts: Iterable[str]) -> str:
    r"""Join lines into one text, less spare blank ones: `["", "a", "b"]` gives "a\nb"."""
    return "\n".join(without_spare_blanks(list(texts)))


def without_spare_blanks(texts: Sequence[str]) -> list[str]:
    """Return the lines with no blank one at either end, and no two together except in code.

    `["", "a", "", "", "b"]` gives `["a", "", "b"]`.
    """
    texts = _without_blank_ends(texts)
    if not any(map(str.isspace, texts)) and ("", "") not in pairwise(texts):
        return texts
    lines, _ = read_lines(texts)
    kept: list[str] = []
    for is_gap, group in groupby(lines, lambda line: line.is_blank and not line.is_code):
        kept += [""] if is_gap else (line.text for line in group)
    return _without_blank_ends(kept)


def with_blanks_between(*parts: Sequence[str]) -> list[str]:
    """Return the lines of all parts that hold any text, with one blank line between two parts.

    `["a", ""], [], ["b"]` gives `["a", "", "b"]`.
    """
    filled = filter(None, map(_without_blank_ends, parts))
    return [line for part in filled for line in ("", *part)][1:]


def _read_marker(text: str, start: int, end: int) -> tuple[str, tuple[int, int]]:
    """Return what the marker at `text[start:end]` says, and its span within its line."""
    said = text[start:end].partition(":")[2].removesuffix("-->")
    line_start = text.rfind("\n", 0, start) + 1
    return plain(said), (start - line_start, end - line_start)


def _without_blank_ends(texts: Sequence[str]) -> list[str]:
    filled = [index for index, text in enumerate(texts) if text.strip()]
    return list(texts[filled[0] : filled[-1] + 1]) if filled else []
