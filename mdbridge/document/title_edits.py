"""Edits to a task's checkbox and title."""

from collections.abc import Collection
from datetime import date

from mdbridge.document.draft import Draft
from mdbridge.document.rows import Kind, Piece, tag_name

_TRAILING = (Kind.MARKER, Kind.ANSWER, Kind.DONE, Kind.SPACE)


def set_checked(draft: Draft, checked: bool) -> None:
    row = draft.rows[0]
    if checked != (row.prefix[-2] in "xX"):
        row.prefix = row.prefix[:-2] + ("x]" if checked else " ]")
    if not checked:
        for piece in _pieces(draft, Kind.DONE):
            draft.swap(piece, None)


def set_words(draft: Draft, markdown: str) -> None:
    first, *further = draft.title()
    for piece in _pieces(draft, Kind.TEXT):
        draft.swap(piece, None)
    # Past an emptied line, the tags of a wrapped title would no longer be part of it.
    for row in further:
        if not row.has(Kind.ANSWER) and not row.has(Kind.MARKER):
            for piece in row.pieces:
                if piece.text:
                    _append(draft, piece.kind, piece.text)
            row.pieces = []
        else:  # Unindented, it was in the task only by running on from the words that are gone.
            draft.rewrite(row, row.zone, row.pieces)
    prepend(draft, markdown)
    first.pieces = [
        each if each.lead else Piece(each.kind, " ", each.text) for each in first.pieces
    ]


def prepend(draft: Draft, markdown: str) -> None:
    if markdown:
        draft.rows[0].pieces.insert(0, Piece(Kind.TEXT, " ", markdown))


def replace_tags(draft: Draft, remove: Collection[str], add: str | None) -> None:
    wanted = add.lower() if add else None
    names = {name.lower() for name in remove} | {wanted}
    tags = [tag for tag in _pieces(draft, Kind.TAG) if tag_name(tag) in names]
    present = next((tag.text for tag in tags if tag_name(tag) == wanted), None)
    _keep_one(draft, tags, Kind.TAG, present or (add and f"#{add}"))


def set_due(draft: Draft, due: date | None) -> None:
    _keep_one(draft, _pieces(draft, Kind.DUE), Kind.DUE, f"due:{due}" if due else None)


def _keep_one(draft: Draft, pieces: list[Piece], kind: Kind, text: str | None) -> None:
    for index, piece in enumerate(pieces):
        draft.swap(piece, None if index else text)
    if text and not pieces:
        _append(draft, kind, text)


def _append(draft: Draft, kind: Kind, text: str) -> None:
    pieces = draft.rows[0].pieces
    stops = (index for index, piece in enumerate(pieces) if piece.kind in _TRAILING)
    pieces.insert(next(stops, len(pieces)), Piece(kind, " ", text))


def _pieces(draft: Draft, kind: Kind) -> list[Piece]:
    return [piece for row in draft.title() for piece in row.pieces if piece.kind is kind]
