"""Parse only some of a file's top-level list items, with the result that the whole would give.

One line stands in for each run of items that are left out. If the parser does not take it for a
top-level item, something above has reached into the run, and the whole file is parsed.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise

from mdbridge.document.blocks import LINE_END, check_size, count_lines
from mdbridge.document.model import Document
from mdbridge.document.reader import parse
from mdbridge.errors import FileError

_BEFORE_ITEM = re.compile(r"\n(?=(?:[-*+]|[0-9]{1,9}[.)])[ \t]+\S)")


def cut_items(text: str) -> list[str]:
    """Cut the text before each line that seems to start a top-level item, without parsing."""
    check_size(text)
    cuts = [0, *(found.end() for found in _BEFORE_ITEM.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def parse_items(items: Sequence[str], known: Collection[int]) -> Document:
    """Parse the file that `cut_items` has cut, and leave out the items at the indexes in `known`.

    Each of those must once have been among `Document.self_contained_items`.
    """
    # The first and the last item set the line ends, and the bullet of what is appended.
    if omitted := set(known) - {0, len(items) - 1}:
        with suppress(FileError):  # It would name the wrong line.
            document = _parse_without(items, omitted)
            if all(map(document.starts_item, document.blocks.omitted)):
                return document
    return _parse_without(items, ())


def _parse_without(items: Sequence[str], omitted: Collection[int]) -> Document:
    """Parse the items, with only the first line of each run of omitted ones."""
    texts, places, runs = [], {}, {}
    line = 0
    for is_omitted, group in groupby(range(len(items)), omitted.__contains__):
        if is_omitted:
            run = "".join([items[place] for place in group])
            end = "\r\n" if run.endswith("\r\n") else "\n"
            texts.append(LINE_END.split(run[: run.index("\n")], maxsplit=1)[0] + end)
            runs[line] = run.removesuffix(end)
            line += 1
            continue
        for place in group:
            texts.append(items[place])
            places[place] = range(line, line + count_lines(items[place]))
            line = places[place].stop
    document = parse("".join(texts))
    return replace(
        document,
        tasks=tuple(task for task in document.tasks if task.line not in runs),
        blocks=replace(document.blocks, omitted=runs),
        places=places,
    )
