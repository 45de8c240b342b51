"""Decides where in a ticket's body each block goes that the person has changed in the file."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from mdbridge.quote.blocks import Block
from mdbridge.quote.body_edits import BodyEdits
from mdbridge.quote.compare import meaning, wording

_LEAST_LIKENESS_OF_TYPO = 0.75


class BlockMerge:
    """A three-way merge of a description, block by block. Blocks of one `meaning` are equal.

    `base` is what the file showed, `typed` what the person made of it, and `board` the body as it
    is now. `sent` are the person's earlier edits of the same base.
    """

    def __init__(
        self,
        base: Sequence[Block],
        typed: Sequence[Block],
        board: Sequence[Block],
        sent: Sequence[Sequence[Block]],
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
        self._sent = {key: replaced for each in sent for key, replaced in _new_blocks(base, each)}
        """For the key of each block that was sent earlier, the blocks that it replaced."""
        self._delivered = self._sent.keys() | (set(self._board_keys) - set(self._base_keys))
        """The keys of the new blocks that need no sending."""
        self._rewordable = [
            index
            for index, key in enumerate(self._board_keys)
            if key in self._sent and key not in self._typed_keys
        ]
        """The indexes on the board of the blocks that were sent earlier, and are not in `typed`."""

    def edits(self, *, editable: bool) -> BodyEdits:
        """Return the edits that the body needs. Unless it is `editable`, all is left over."""
        edits = BodyEdits()
        for tag, start, end, first, last in _diff(self._base_keys, self._typed_keys).get_opcodes():
            changed = self._typed[first:last]
            unsent = [block for block in changed if meaning(block.text) not in self._delivered]
            if tag == "equal" or (changed and not unsent):
                continue
            if editable:
                unsent = self._reword_sent_blocks(edits, unsent, self._base[start:end])
                self._add_change(
                    edits, range(start, end), unsent, is_whole=len(unsent) == len(changed)
                )
            else:
                edits.left_over += unsent
        return edits

    def _reword_sent_blocks(
        self, edits: BodyEdits, blocks: Sequence[Block], replaced: Sequence[Block]
    ) -> list[Block]:
        """Let each block that rewords one sent earlier replace that one, and return the others.

        `replaced` are the blocks of the base in whose place `blocks` stand.
        """
        others = []
        for block in blocks:
            free = (index for index in self._rewordable if index not in edits.replacements)
            index = next((each for each in free if self._rewords(block, replaced, each)), None)
            if index is None:
                others.append(block)
            else:
                edits.replacements[index] = [block]
        return others

    def _rewords(self, block: Block, replaced: Sequence[Block], index: int) -> bool:
        """Return whether a block is a later wording of the sent block at `index` on the board."""
        earlier = wording(self._board[index].text).split()
        if replaced and replaced == self._sent[self._board_keys[index]]:
            original = wording("\n".join(each.text for each in replaced)).split()
            if not set(original) <= set(earlier):
                return True  # Both reword the same text.
        later = iter(wording(block.text).split())  # Each earlier word must recur, in order.
        return all(any(_is_same_word(word, each) for each in later) for word in earlier)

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


def _new_blocks(
    base: Sequence[Block], edited: Sequence[Block]
) -> Iterator[tuple[str, Sequence[Block]]]:
    """Yield the key of each block that is new in `edited`, with the base's blocks it replaces."""
    keys = _keys(edited)
    for tag, start, end, first, last in _diff(_keys(base), keys).get_opcodes():
        if tag != "equal":
            yield from ((key, base[start:end]) for key in keys[first:last])


def _keys(blocks: Sequence[Block]) -> list[str]:
    """Return the `meaning` of each block, by which blocks are compared."""
    return [meaning(block.text) for block in blocks]


def _diff(old: Sequence[str], new: Sequence[str]) -> SequenceMatcher[str]:
    """Return a matcher for two lists of keys, which ignores no key for being frequent."""
    return SequenceMatcher(None, old, new, autojunk=False)


def _is_same_word(earlier: str, later: str) -> bool:
    """Return whether `earlier` is the word `later`, its start, or that word with a typo."""
    if later.startswith(earlier):
        return True
    return (
        later.isalpha() and SequenceMatcher(None, earlier, later).ratio() >= _LEAST_LIKENESS_OF_TYPO
    )
