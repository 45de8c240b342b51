"""Edits to a task's checkbox and title. What the person's tools have added stays as it is."""

from collections.abc import Collection
from datetime import date

from mdbridge.document.additions import START, start_in
from mdbridge.document.draft import Draft
from mdbridge.document.head import (
    AGENT_TAG,
    WORDS,
    additions_in_title,
    cut_head,
    id_order,
    ids_in,
    inner_tags,
    read_title,
    unread_tags,
    unstruck,
)
from mdbridge.document.literal import as_typed
from mdbridge.document.rows import Kind, Piece, Row, is_cancelled, is_ticked, tag_name, text_in

_TRAILING = (Kind.MARKER, Kind.ANSWER, Kind.DONE, Kind.SPACE, Kind.ANCHOR, Kind.UNCLOSED)


def set_checked(draft: Draft, checked: bool) -> None:
    if checked != is_ticked(draft.box) or is_cancelled(draft.box):
        boxes = ("TODO", "DONE") if draft.box.isalpha() else ("[ ]", "[x]")
        draft.set_box(boxes[checked])
    if not checked:
        _recut(draft)
        for piece in _pieces(draft, Kind.DONE):
            draft.swap(piece, None)


def set_words(draft: Draft, label: str, words: str) -> None:
    """Replace the title's words, and its ticket id if `label` is given. Both are Markdown."""
    # If the line says these words already, what looks like an addition is the ticket's own text.
    if read_title(f"{label} {words}".strip()) != read_title(text_in(draft.task.title_rows)):
        _recut(draft)
    _clear_additions_in_title(draft, as_typed(words))
    first, *further = draft.title()
    old_label = next((piece for piece in first.pieces if piece.kind is Kind.LABEL), None)
    if old_label and unstruck(old_label) != label:
        draft.swap(old_label, label)
    elif label and not old_label:
        words = f"{label} {words}".rstrip()
    place = _words_place(first.pieces)
    for piece in _pieces(draft, Kind.TEXT):
        draft.swap(piece, None)
    if words:
        first.pieces.insert(place, Piece(Kind.TEXT, " ", words))
    _unwrap(draft, further)
    first.pieces = _spaced(first.pieces)
    if label:
        draft.set_box(draft.box or "[ ]")


def set_label(draft: Draft, label: str) -> None:
    """Put a ticket id before the title's words, and a box if there is none."""
    _recut(draft)
    draft.set_box(draft.box or "[ ]")
    pieces = draft.rows[0].pieces
    # An ornament is one only in front of an id, so it has to stay in front.
    place = next((index for index, piece in enumerate(pieces) if piece.kind is Kind.LABEL), 0)
    lead = pieces[place].lead if place else " "
    pieces[place : place + 1] = [Piece(Kind.LABEL, lead, label), *_spaced(pieces[place:][:1])]


def replace_tags(draft: Draft, remove: Collection[str], add: str | None) -> None:
    """Put one tag in the place of others, or before the person's own if none of them is there."""
    _recut(draft)
    wanted = add.lower() if add else None
    names = {name.lower() for name in remove} | {wanted}
    tags = [tag for tag in _pieces(draft, Kind.TAG) if tag_name(tag) in names]
    present = next((tag.text for tag in tags if tag_name(tag) == wanted), None)
    pieces = draft.rows[0].pieces
    if add and not tags and (own := _first_tag_after_id(pieces)):
        pieces.insert(pieces.index(own), Piece(Kind.TAG, " ", f"#{add}"))
    else:
        _keep_one(draft, tags, Kind.TAG, present or (add and f"#{add}"))


def add_tag(draft: Draft, tag: str) -> None:
    """Put a tag after all the words and tags of the title's first line."""
    _recut(draft)
    _append(draft.rows[0].pieces, Piece(Kind.TAG, " ", f"#{tag}"))


def set_due(draft: Draft, due: date | None) -> None:
    """Write or remove `due:`. None is added if another tool's field already has that date."""
    _recut(draft)
    pieces = _pieces(draft, Kind.DUE)
    if pieces or due != draft.task.head.due:
        _keep_one(draft, pieces, Kind.DUE, f"due:{due}" if due else None)


def set_start(draft: Draft, start: date | None) -> None:
    """Write or remove the start date, in the field that the line has for it, or else `start:`."""
    _recut(draft)
    pieces = [piece for piece in _pieces(draft, Kind.FIELD) if start_in(piece.text)]
    text = pieces[0].text.replace(start_in(pieces[0].text), str(start)) if pieces else None
    _keep_one(draft, pieces, Kind.FIELD, (text or f"{START}{start}") if start else None)


def set_after(draft: Draft, ids: Collection[str]) -> None:
    """Make the `after:` pieces name exactly these ids. Those that are still right stay as typed."""
    _recut(draft)
    missing = set(ids)
    for piece in _pieces(draft, Kind.AFTER):
        if ids_in(piece) <= missing:
            missing -= ids_in(piece)
        else:
            draft.swap(piece, None)
    pieces = draft.rows[0].pieces
    for id_ in sorted(missing, key=id_order):
        new = Piece(Kind.AFTER, " ", f"after:{id_}")
        words = [index for index, each in enumerate(pieces) if each.kind in (*WORDS, Kind.AFTER)]
        if words and [each.kind for each in pieces[words[-1] + 1 :][:1]] == [Kind.TAG]:
            pieces.insert(words[-1] + 1, new)
        else:
            _append(pieces, new)


def _recut(draft: Draft) -> None:
    """Cut the title rows anew, so that each addition is a piece of its own."""
    rows = draft.title()
    for row, pieces in zip(rows, cut_head(rows), strict=True):
        row.pieces = pieces


def _clear_additions_in_title(draft: Draft, title: str) -> None:
    """Remove the tags that the new title has too, and move the others out of the title."""
    pieces = [piece for row in draft.title() for piece in row.pieces]
    joining = additions_in_title(pieces, is_ticket=bool(draft.task.ticket_format))
    is_untagged = not (draft.task.ticket_format or AGENT_TAG in draft.task.head.tags)
    tags = unread_tags(pieces) if is_untagged else inner_tags(pieces)
    joining += (each for each in tags if as_typed(each.text) in title)
    kept = [each for each in joining if each.kind is Kind.TAG and as_typed(each.text) not in title]
    for piece in joining:
        draft.swap(piece, None)
    tags = _pieces(draft, Kind.TAG)
    for row in draft.title():
        if kept and tags[-1] in row.pieces:
            place = row.pieces.index(tags[-1]) + 1
            row.pieces[place:place] = [Piece(Kind.TAG, " ", each.text) for each in kept]


def _first_tag_after_id(pieces: list[Piece]) -> Piece | None:
    start = next((place for place, piece in enumerate(pieces) if piece.kind is Kind.LABEL), 0)
    return next((piece for piece in pieces[start:] if piece.kind is Kind.TAG), None)


def _words_place(pieces: list[Piece]) -> int:
    """Return the index of the first words, or else that after the id and its strike-through."""
    kinds = [piece.kind for piece in pieces]
    place = kinds.index(Kind.LABEL) + 1 if Kind.LABEL in kinds else 0
    if place and kinds[place : place + 1] == [Kind.ORNAMENT]:
        return place + 1
    return kinds.index(Kind.TEXT) if Kind.TEXT in kinds else place


def _unwrap(draft: Draft, further: list[Row]) -> None:
    """Move the additions of a wrapped title up to its first row, and empty the further rows.

    Past an emptied line, they would no longer be part of the title.
    """
    pieces = draft.rows[0].pieces
    for row in further:
        if row.has(Kind.ANSWER) or row.has(Kind.MARKER):
            # Unindented, it was in the task only by running on from the words that are gone.
            draft.rewrite(row, row.zone, row.pieces)
            continue
        stops = (i for i, piece in enumerate(pieces) if piece.kind in (Kind.MARKER, Kind.ANSWER))
        place = next(stops, len(pieces) - draft.rows[0].has(Kind.SPACE))
        pieces[place:place] = [each for each in row.pieces if each.text and each.kind not in WORDS]
        row.pieces = []


def _spaced(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces with a space before each, except on the inside of a strike-through."""
    spaced: list[Piece] = []
    for piece in pieces:
        is_inside = piece.kind is Kind.ORNAMENT or (spaced and piece.kind is Kind.LABEL)
        spaced.append(piece if piece.lead or is_inside else Piece(piece.kind, " ", piece.text))
    return spaced


def _keep_one(draft: Draft, pieces: list[Piece], kind: Kind, text: str | None) -> None:
    """Leave one piece with this text in the place of `pieces`, or with None leave none."""
    for index, piece in enumerate(pieces):
        draft.swap(piece, None if index else text)
    if text and not pieces:
        _append(draft.rows[0].pieces, Piece(kind, " ", text))


def _append(pieces: list[Piece], new: Piece) -> None:
    """Add a piece after the title's words, and before the additions that have to stay last."""
    words_end = max((i for i, piece in enumerate(pieces) if piece.kind in WORDS), default=-1)
    # Obsidian Tasks reads its fields from the line's end, and stops at a word it does not know.
    stops = (
        index
        for index, piece in enumerate(pieces)
        if piece.kind in _TRAILING or (piece.kind is Kind.FIELD and index > words_end)
    )
    place = next(stops, len(pieces))
    pieces[place : place + 1] = [new, *_spaced(pieces[place : place + 1])]


def _pieces(draft: Draft, kind: Kind) -> list[Piece]:
    return [piece for row in draft.title() for piece in row.pieces if piece.kind is kind]
