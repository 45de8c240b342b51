"""Edits to what stands under a title: the hidden line, markers and answers."""

from collections.abc import Mapping
from itertools import takewhile

from mdbridge.document import spelling
from mdbridge.document.additions import find_private
from mdbridge.document.answers import without_marker_end
from mdbridge.document.draft import Draft
from mdbridge.document.model import Answer, Marker, read_markers
from mdbridge.document.rows import Kind, Piece, Row, Zone, cut, whole
from mdbridge.document.text import flatten


def set_hidden(draft: Draft, bot: str, fields: Mapping[str, str]) -> None:
    """Rewrite the bot's hidden line if its fields differ, or add one under the title."""
    old = next((line for line in draft.task.hidden_lines if line.bot == bot), None)
    comment = spelling.hidden(bot, fields)
    if old is None:
        draft.insert_after(draft.title()[-1], Zone.BODY, [whole(comment, Kind.MARKER)])
    elif old.fields != fields:
        draft.swap(old.piece, comment)


def ask(draft: Draft, text: str) -> None:
    """End the description with a question, in the place of an archived one if that is last."""
    question = cut(spelling.question(text), Zone.QUOTE)
    last = next((row for row in reversed(draft.description()) if not row.is_blank), None)
    if last and _markers(last, "archived") and len([p for p in last.pieces if p.text]) == 1:
        draft.rewrite(last, Zone.QUOTE, question)
    else:
        _append(draft, question)
    draft.end_task_above_parents_answer()
    if draft.task.ticket_format != 1:
        draft.end_question_above_text()


def suggest(draft: Draft, text: str) -> None:
    """Add a suggestion to the description, above any question or answer."""
    _add_above_exchange(draft, cut(spelling.suggestion(text), Zone.QUOTE))


def set_note(draft: Draft, bot: str, text: str | None) -> None:
    """Write or change the note that `bot` has signed, or with None clear it."""
    comment = None if text is None else spelling.note(bot, text)
    if old := next((each for each in draft.task.markers if each.bot == bot), None):
        if text is None or old.text != flatten(text):
            draft.swap(old.piece, comment)
    elif comment and (spare := _spare_row(draft)):
        draft.rewrite(spare, Zone.QUOTE, whole(comment, Kind.MARKER))
    elif comment:
        _add_above_exchange(draft, whole(comment, Kind.MARKER))


def retire(draft: Draft, item: Marker | Answer, text: str) -> None:
    """Turn a marker, or an answer together with its question, into `<!-- bot: text -->`."""
    comment = spelling.marker(text)
    if isinstance(item, Marker):
        _retire_marker(draft, item, comment)
    else:
        _retire_answer(draft, item, comment)


def _retire_answer(draft: Draft, answer: Answer, comment: str) -> None:
    """Erase the answer. The comment takes its question's place, or with no question its own."""
    first, *further = rows = [draft.adopt_pieces(row) for row in answer.rows]
    has_line_to_itself = all(
        e.kind in (Kind.ANSWER, Kind.PRIVATE, Kind.SPACE) for e in first.pieces
    )
    unmarked = [row for row in further if not row.has(Kind.MARKER)]
    marker = answer.question or next(iter(_markers(first, "archived")), None)
    words = [e for row in rows if row not in unmarked for e in row.pieces if e.kind is Kind.ANSWER]
    for index, piece in enumerate(words):
        draft.swap(piece, None if marker or index else comment, Kind.MARKER)
    if marker:
        _retire_marker(draft, marker, comment)
    _empty_rows(draft, [first, *unmarked], with_first=has_line_to_itself)


def _empty_rows(draft: Draft, rows: list[Row], *, with_first: bool) -> None:
    """Empty an answer's further rows, and bring them into the description where that is safe."""
    first = rows[0]
    left = {row: _private_pieces(row) for row in rows[1:]}
    if with_first:
        left[first] = _private_pieces(first)
        if first.has(Kind.MARKER):
            left[first] = whole(first.content.strip(), Kind.MARKER)
    strays = [row for row in rows if row.is_stray]
    if strays and draft.indented_text_follows(rows[-1]):
        # The answer ended the task, so something else has to.
        for row in strays:
            if left.pop(row, None) is not None:
                row.pieces = whole(spelling.DIVIDER) * (row is strays[0]) + _private_pieces(row)
    description = draft.description()
    # A quote above the description would take its place in the app.
    is_above = first.zone is Zone.TITLE or (description and first.line < description[0].line)
    zone = Zone.BODY if is_above or draft.follows_unclosed_block(first) else Zone.QUOTE
    for row, pieces in left.items():
        draft.rewrite(row, zone, pieces)


def _private_pieces(row: Row) -> list[Piece]:
    """Return the private pieces of an answer's row, which stay when the answer is erased."""
    pieces = [piece for piece in row.pieces if piece.kind is Kind.PRIVATE]
    if pieces and pieces[0] is not row.pieces[0]:
        pieces[0] = Piece(Kind.PRIVATE, "", pieces[0].text)
    return pieces


def _retire_marker(draft: Draft, marker: Marker, comment: str) -> None:
    """Put the comment in a marker's place. A question's caption goes, and private words stay."""
    if (row := draft.row_of(marker.piece)) is None:
        return
    following = row.pieces[row.pieces.index(marker.piece) + 1 :]
    for after in takewhile(lambda piece: piece.kind in (Kind.CAPTION, Kind.PRIVATE), following):
        if after.kind is Kind.CAPTION and marker.kind == "question":
            draft.swap(after, None)
    if following and following[0].kind is Kind.ANSWER and not marker.piece.text.endswith("-->"):
        draft.swap(following[0], without_marker_end(following[0].text))
    inside = marker.piece.text.removeprefix("<!--") if marker.kind == "question" else ""
    private = [found[0] for found in find_private(inside) if found["unclosed"] is None]
    draft.swap(marker.piece, " ".join([comment, *private]))


def _markers(row: Row, kind: str) -> list[Marker]:
    return [each for each in read_markers(row) if isinstance(each, Marker) and each.kind == kind]


def _row_above_description(draft: Draft) -> Row:
    """Return the row under which a new description goes: the title's last, or a hidden line."""
    head = draft.title()[-1]
    for row in draft.rows[draft.rows.index(head) + 1 :]:
        if row.line != head.end or not (row.is_blank or row.has(Kind.MARKER)):
            break
        head = row
        if row.has(Kind.ANSWER) or _markers(row, "question"):  # The answer must stay under it.
            return draft.title()[-1]
    while head.is_blank and head.zone is Zone.BODY:
        head = draft.rows[draft.rows.index(head) - 1]
    return head


def _append(draft: Draft, pieces: list[Piece]) -> None:
    """Add a paragraph at the end of the description, which is created if need be."""
    if rows := draft.description():
        draft.insert_after(rows[-1], Zone.QUOTE, [pieces] if rows[-1].is_blank else [[], pieces])
    else:
        draft.insert_after(_row_above_description(draft), Zone.QUOTE, [pieces])


def _exchange_start(rows: list[Row]) -> int:
    """Return the index of the first row that holds a question or an answer, or else the end."""
    found = (i for i, row in enumerate(rows) if row.has(Kind.ANSWER) or _markers(row, "question"))
    return next(found, len(rows))


def _add_above_exchange(draft: Draft, pieces: list[Piece]) -> None:
    rows = draft.description()
    index = _exchange_start(rows)
    if index == len(rows):
        _append(draft, pieces)
    elif index and not rows[index - 1].is_blank:
        draft.insert_before(rows[index], [[], pieces, []])
    else:
        draft.insert_before(rows[index], [pieces, []])


def _spare_row(draft: Draft) -> Row | None:
    """Return a bare ">" above any question or answer that is not needed to part two paragraphs."""
    rows = draft.description()
    for index, row in enumerate(rows[: _exchange_start(rows)]):
        is_spare = row.is_blank and (index == 0 or rows[index - 1].is_blank)
        if is_spare and not row.is_code:
            return row
    return None
