"""Packs a mark into the id of a comment or an issue, since Linear hides no text.

The 122 free bits of a version 4 UUID, from the top: kind (5), whether there is a question (1),
key (56), question (32) and check (28). The check tells our ids from random ones. It covers the
place too, so one mark gives different ids on different issues.
"""

import hashlib
import uuid

from clawban.core.marks import KEY_DIGITS, QUESTION_DIGITS, Kind, Mark

# A kind's position is stored in Linear: only ever append. There is room for 32.
_KINDS = ("ask", "complete", "update", "create", "answer", "comment", "suggest")
_CHECK_BITS = 28
_VERSION, _VARIANT = "0100", "10"


def marked_id(mark: Mark, place: str) -> str:
    """`place` is the issue that gets the comment, or the board that gets the issue."""
    head = _KINDS.index(mark.kind) << 1 | (mark.question is not None)
    digits = f"{head:02x}{mark.key}{mark.question or '0' * QUESTION_DIGITS}"
    check = hashlib.sha256(f"{place} {digits}".encode()).hexdigest()[: _CHECK_BITS // 4]
    bits = f"{int(digits + check, 16):0122b}"
    return str(uuid.UUID(int=int(bits[:48] + _VERSION + bits[48:60] + _VARIANT + bits[60:], 2)))


def read_mark(id_: uuid.UUID, place: str) -> Mark | None:
    bits = f"{id_.int:0128b}"
    payload = int(bits[:48] + bits[52:64] + bits[66:], 2) >> _CHECK_BITS
    digits = f"{payload:0{2 + KEY_DIGITS + QUESTION_DIGITS}x}"
    position, has_question = divmod(int(digits[:2], 16), 2)
    kind = next((kind for kind in Kind if _KINDS.index(kind) == position), None)
    if kind is None:
        return None
    question = digits[-QUESTION_DIGITS:] if has_question else None
    mark = Mark(kind, digits[2:-QUESTION_DIGITS], question)
    return mark if marked_id(mark, place) == str(id_) else None
