"""What a `<!-- bot: … -->` comment means."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from mdbridge.document.model import HiddenLine, Marker
from mdbridge.document.rows import Kind, Piece, Row
from mdbridge.document.text import plain

_KINDS = ("question", "suggested", "note", "digest", "last_review", "archived")
_TYPED = re.compile(r"(?P<kind>\w+) ?(?::|$) ?(?P<text>.*)")
_HIDDEN = re.compile(r"(?P<bot>[\w.-]+)(?: (?P<fields>.*=.*))?")
_SIGNED = re.compile(r"(?P<text>.*?) ?\(via (?P<bot>[\w.-]+)\)")


def read_markers(row: Row) -> Iterator[Marker | HiddenLine]:
    for index, piece in enumerate(row.pieces):
        if piece.kind is Kind.MARKER:
            after = row.pieces[index + 1 : index + 2]
            caption = after[0].text if after and after[0].kind is Kind.CAPTION else ""
            yield _read(piece, plain(caption), row.line)


def _read(piece: Piece, caption: str, line: int) -> Marker | HiddenLine:
    body = plain(piece.text.partition(":")[2].removesuffix("-->"))
    hidden = _HIDDEN.fullmatch(body)
    if hidden and hidden["bot"].lower() not in _KINDS:
        pairs = (word.split("=", 1) for word in (hidden["fields"] or "").split() if "=" in word)
        return HiddenLine(hidden["bot"], {unquote(k): unquote(v) for k, v in pairs}, piece)
    typed = _TYPED.fullmatch(body)
    if typed is None:
        is_retired = body.lower().startswith(("archived", "cleared"))
        return Marker("archived" if is_retired else "other", body, line, None, piece)
    kind = typed["kind"].lower()
    if kind == "note" and (signed := _SIGNED.fullmatch(typed["text"])):
        return Marker(kind, signed["text"], line, signed["bot"], piece)
    return Marker(kind, caption or typed["text"], line, None, piece)
