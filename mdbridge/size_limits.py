"""Tells whether a todo file stays within the size that can be read. No I/O."""

import random
from collections.abc import Callable, Iterable, Sequence

from mdbridge import file
from mdbridge.document import blocks

_SAMPLE = 500
_LEFT_OUT_OF_SAMPLE = 50
"""So many of the largest are not counted. The estimate is then too high in under 1 of 20,000."""
_WORTH_A_SAMPLE = 4 * _SAMPLE


def fits(text: str) -> bool:
    """Whether the text is within the limits on lines, characters and bytes."""
    return all(measure(text) <= limit for measure, limit in _limits())


def cannot_all_fit(
    text: str, refs: Sequence[str], items_of: Callable[[Sequence[str]], Iterable[str]]
) -> bool:
    """Whether a sample shows that these tickets cannot all be added to the text.

    That spares reading them all. `items_of` gives the list item of each ticket in the sample.
    """
    if len(refs) < _WORTH_A_SAMPLE:
        return False
    items = list(items_of(random.Random(0).sample(refs, _SAMPLE)))

    def least(measure: Callable[[str], int]) -> float:
        return sum(sorted(map(measure, items))[:-_LEFT_OUT_OF_SAMPLE]) * len(refs) / _SAMPLE

    return any(measure(text) + least(measure) > limit for measure, limit in _limits())


def limits_in_words() -> str:
    """Return the size limits as a phrase for an error message."""
    return (
        f"{blocks.MAX_LINES:,} lines, {blocks.MAX_CHARACTERS:,} characters "
        f"or {file.MAX_BYTES // 2**20} MiB"
    )


def _limits() -> list[tuple[Callable[[str], int], int]]:
    return [
        (len, blocks.MAX_CHARACTERS),
        (blocks.count_lines, blocks.MAX_LINES),
        (lambda text: len(text.encode()), file.MAX_BYTES),
    ]
