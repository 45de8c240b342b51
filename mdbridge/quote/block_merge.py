"""Decides where in a ticket's body each block goes that the person has changed in the file."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from mdbridge.quote.blocks import Block
from mdbridge.quote.body_edits import BodyEdits
from mdbridge.quote.compare import meaning


class BlockMerge:
    """A three-way merge of a description, block by block. Blocks of one `meaning` are equal.

    `base` is what the file showed, `typed` what the person made of it, and `board` the body as it
    is now.
    """

    def __init__(
        self, base: Sequence[Block], typed: Sequence[Block], board: Sequence[Block]
    ) -> None:
        self._base, self._typed, self._board = base, typed, board
        self._base_keys, self._typed_keys, self._board_keys = map(_keys, (base, typed, board))
        self._board_index = {
            in_base + step: on_board + step
            for in_base, on_board, size in _diff(
                self._base_keys, self._board_keys
            ).get_matching_blocks()
            for step in range(size)
        }
        """For each index of the base whose block the board has not changed, its index there."""
        self._delivered = set(self._board_keys) - set(self._base_keys)
        """The keys of the new blocks that need no sending."""

    def edits(self, *, editable: bool) -> BodyEdits:
        """Return the edits that the body needs. Unless it is `editable`, all is left over."""
        edits = BodyEdits()
        for tag, start, end, first, last in _diff(self._base_keys, self._typed_keys).get_opcodes():
            changed = self._typed[first:last]
            unsent = [block for block in changed if meaning(block.text) not in self._delivered]
            if tag == "equal" or (changed and not unsent):
                continue
            if editable:
                self._add_change(
                    edits, range(start, end), unsent, is_whole=len(unsent) == len(changed)
                )
            else:
                edits.left_over += unsent
        return edits

    def _add_change(
        self, edits: BodyEdits, replaced: range, blocks: list[Block], *, is_whole: bool
    ) -> None:
        """Add the edit that puts `blocks` in the place of a range of the base's blocks.

        If the board has changed that range, the blocks are left over. But if they are not the
        whole change, it was the rest of this very change that did so, and they are inserted.
        """
        is_unopposed = all(index in self._board_index for index in replaced)
        if not is_unopposed and is_whole:
            edits.left_over += blocks
        elif replaced and is_unopposed:
            edits.replacements |= {self._board_index[index]: [] for index in replaced}
            edits.replacements[self._board_index[replaced.start]] = blocks
        elif blocks:
            edits.insertions.setdefault(self._nearest_above(blocks[0]), []).extend(blocks)

    def _nearest_above(self, block: Block) -> int:
        """Return the index on the board of the nearest block above a typed one, or -1 for none."""
        above = reversed(self._typed_keys[: self._typed.index(block)])
        return next((self._board_keys.index(key) for key in above if key in self._board_keys), -1)


def changed_places(base: Sequence[Block], edited: Sequence[Block]) -> set[float]:
    """Return the indexes of the base's blocks that an edit changes. 0.5 is the gap after 0."""
    places: set[float] = set()
    for tag, start, end, first, last in _diff(_keys(base), _keys(edited)).get_opcodes():
        if tag != "equal":
            places.update(range(start, end))
        if last - first > end - start:
            places.add(end - 0.5)
    return places


def _keys(blocks: Sequence[Block]) -> list[str]:
    """Return the `meaning` of each block, by which blocks are compared."""
    return [meaning(block.text) for block in blocks]


def _diff(old: Sequence[str], new: Sequence[str]) -> SequenceMatcher[str]:
    """Return a matcher for two lists of keys, which ignores no key for being frequent."""
    return SequenceMatcher(None, old, new, autojunk=False)
