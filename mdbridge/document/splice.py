"""Put new lines among a file's own."""

from collections.abc import Iterable
from dataclasses import dataclass

from mdbridge.document.blocks import Blocks


@dataclass(frozen=True, slots=True)
class Splice:
    """New lines in the place of the file's from `line` to `end`. They are never fewer."""

    line: int
    end: int
    lines: list[str]
    blank_before: bool = False


def apply(blocks: Blocks, splices: Iterable[Splice]) -> str:
    """Return the file's text with the splices in it. Those at one place keep their order."""
    lines: list[str] = []
    ends: list[str] = []
    position = 0
    usual = next(filter(None, blocks.line_ends), "\n")
    restored = (Splice(line, line + 1, [run]) for line, run in blocks.omitted.items())
    for splice in sorted([*splices, *restored], key=lambda splice: (splice.line, splice.end)):
        lines += blocks.lines[position : splice.line]
        ends += blocks.line_ends[position : splice.end]
        position = splice.end
        new = splice.lines
        if splice.line == splice.end:
            if splice.blank_before and lines and lines[-1].strip(" \t"):
                new = ["", *new]
            if ends:
                ends[-1] = ends[-1] or usual
            ends += [ends[-1] if ends else usual] * len(new)
        elif extra := len(new) - (splice.end - splice.line):
            ends[-1:-1] = [ends[-1] or usual] * extra
        lines += new
    lines += blocks.lines[position:]
    ends += blocks.line_ends[position:]
    return blocks.bom + "".join([line + end for line, end in zip(lines, ends, strict=True)])
