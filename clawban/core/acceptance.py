"""Reads and records whether the person has accepted the commit that a receipt names.

A receipt is the completion that `clawban work` posts. It and its acceptance are told by the tags in
their marks, which no verb lets its caller choose, and never by their words.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import (
    ACCEPTED_TAG,
    LANDING_NOTE_TAG,
    MERGE_RECEIPT_TAG,
    RECEIPT_TAG,
    WITHDRAWN_TAG,
    Kind,
    Mark,
    derive_key,
)
from clawban.core.tickets import Comment, Move, Thread, VerbResult

_COMMIT = r"`([0-9a-f]{40}|[0-9a-f]{64})`"
_SHOWN_DIGITS = 12


class Receipt(NamedTuple):
    """What a receipt asks the person to accept."""

    commit: str
    """The whole hash. It is the last one in the receipt's text, below all that an agent says."""
    offers_merge: bool = False
    """Whether it says "Tick to merge"."""

    @property
    def tag(self) -> str:
        """The tag that makes a completion this receipt."""
        return MERGE_RECEIPT_TAG if self.offers_merge else RECEIPT_TAG


class Acceptance(NamedTuple):
    """The person's acceptance of the newest receipt."""

    commit: str
    at: datetime
    offers_merge: bool
    has_later_words: bool = False
    """Whether a member has commented since, so that only `work land KEY` may merge the commit."""


def receipt_in(comment: Comment) -> Receipt | None:
    """Return what the comment asks the person to accept, or None if it is no receipt."""
    mark = comment.mark
    if not (mark and mark.kind is Kind.COMPLETE and _has_write_access(comment)):
        return None
    if not (commits := re.findall(_COMMIT, comment.body)):
        return None
    receipt = Receipt(commits[-1], mark.question == MERGE_RECEIPT_TAG)
    return receipt if mark.question == receipt.tag else None


def receipt_of(thread: Thread) -> Receipt | None:
    """Return the ticket's newest completion, if that is a receipt."""
    comments = _from_newest_completion(thread)
    return receipt_in(comments[0]) if comments else None


def acceptance_of(thread: Thread, moves: Sequence[Move] = ()) -> Acceptance | None:
    """Return the acceptance of a ticket that is closed as done, if it stands.

    Only `moves` show that it was reopened and closed again on the platform. So before a merge,
    use `read_acceptance`.
    """
    return _recorded(thread, moves) if thread.card.close_reason == "done" else None


def read_acceptance(board: Board, thread: Thread) -> Acceptance | None:
    """Do as `acceptance_of` with the ticket's moves, which cost a call if it looks accepted."""
    return acceptance_of(thread) and acceptance_of(thread, board.moves(thread.card))


def is_last_word(thread: Thread) -> bool:
    """Tell whether a ticket is accepted, and nothing has followed but notes on why it waits."""
    others = [each for each in thread.comments if each.tag != LANDING_NOTE_TAG]
    return acceptance_of(thread) is not None and others[-1].is_verdict


def accept(board: Board, thread: Thread) -> VerbResult:
    """Accept the commit of the ticket's newest receipt, and close the ticket as done.

    The comment goes first, so that a repeat after a crash finds it, and only closes.
    """
    card, receipt = thread.card, receipt_of(thread)
    if receipt is None:
        raise ClawbanError(
            Code.USAGE,
            f"{card.id} has no receipt, so there is no commit to accept.",
            f"`clawban work ticket {card.id}` ends with one. Or merge its work yourself.",
        )
    standing = _recorded(thread) and _recorded(thread, board.moves(card))
    if is_new := not standing or standing.has_later_words:
        _record(board, thread, ACCEPTED_TAG, f"Accepted `{receipt.commit[:_SHOWN_DIGITS]}`.")
    if card.close_reason == "done":
        return VerbResult(card, is_new)
    return VerbResult(board.close(card), True)


def withdraw(board: Board, thread: Thread) -> None:
    """Take back the ticket's acceptance, if it has one, so that no later close revives it."""
    if accepted := _recorded(thread):
        text = f"No longer accepted: `{accepted.commit[:_SHOWN_DIGITS]}`."
        _record(board, thread, WITHDRAWN_TAG, text)


def note_wait(board: Board, thread: Thread, why: str) -> VerbResult:
    """Say on a finished ticket why it is not merged yet, unless its last note says just that."""

    def following(comment: Comment) -> Mark:
        key = derive_key(board.ref(thread.card), LANDING_NOTE_TAG, why, comment.id)
        return Mark(Kind.UPDATE, key, LANDING_NOTE_TAG)

    *earlier, last = thread.comments
    if is_new := not earlier or last.mark != following(earlier[-1]):
        board.add_comment(thread.card, why, following(last))
    return VerbResult(thread.card, is_new)


def note_bare_tick(board: Board, thread: Thread) -> None:
    """Say that a tick which closes the ticket accepts nothing, if it has a receipt."""
    if receipt := receipt_of(thread):
        why = (
            "The tick closed this ticket, but accepted nothing: its receipt was outdated, or the "
            f"tick was not made on it here. To merge `{receipt.commit[:_SHOWN_DIGITS]}` as it is, "
            f"run `clawban work land {thread.card.id}`. To have the agent go on, untick it. "
            "To drop the work, tag it `#wontfix`."
        )
        note_wait(board, thread, why)


def note_late_words(board: Board, thread: Thread) -> None:
    """Say that no agent acts on the newest comment, if its ticket is accepted."""
    if acceptance_of(thread):
        why = (
            "These words came after the work was accepted, so no agent acts on them. "
            "Untick the ticket if one should."
        )
        note_wait(board, thread, why)


def landing_note(thread: Thread) -> Comment | None:
    """Return the note of `note_wait`, while it is the last comment of a ticket that is done."""
    last = thread.comments[-1] if thread.comments and thread.card.close_reason == "done" else None
    return last if last and last.tag == LANDING_NOTE_TAG else None


def _recorded(thread: Thread, moves: Sequence[Move] = ()) -> Acceptance | None:
    """Return the acceptance that the comments record, whether or not the ticket is closed."""
    receipt, verdicts = receipt_of(thread), _verdicts(thread)
    if not (receipt and verdicts and (last := verdicts[-1]).tag == ACCEPTED_TAG):
        return None
    if any(move.stage and move.at > last.created_at for move in moves):
        return None
    later = thread.comments[thread.comments.index(last) :]
    has_later_words = any(each.member and each.human for each in later)
    return Acceptance(receipt.commit, last.created_at, receipt.offers_merge, has_later_words)


def _record(board: Board, thread: Thread, tag: str, text: str) -> None:
    """Post a verdict. Its key derives from the one before, so that two machines agree on it."""
    before = (_verdicts(thread) or _from_newest_completion(thread)[:1])[-1]
    key = derive_key(board.ref(thread.card), tag, before.id)
    board.add_comment(thread.card, text, Mark(Kind.UPDATE, key, tag))


def _verdicts(thread: Thread) -> list[Comment]:
    """Return the acceptances and withdrawals since the newest completion, oldest first."""
    return [c for c in _from_newest_completion(thread) if c.is_verdict and _has_write_access(c)]


def _from_newest_completion(thread: Thread) -> Sequence[Comment]:
    """Return the newest completion and the comments after it, or nothing if there is none."""
    places = [n for n, c in enumerate(thread.comments) if c.mark and c.mark.kind is Kind.COMPLETE]
    return thread.comments[places[-1] :] if places else ()


def _has_write_access(comment: Comment) -> bool:
    return comment.mine or not comment.read_only
