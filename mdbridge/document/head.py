"""Reads a title line: parts its words from what the person's tools have added to them."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from markdown_it.common.utils import unescapeAll

from mdbridge.document import additions
from mdbridge.document.literal import as_typed, survives_formatters
from mdbridge.document.rows import (
    LINK,
    PUNCTUATION,
    Kind,
    Piece,
    Row,
    Span,
    Zone,
    cut,
    due_date,
    join,
    tag_name,
    to_pieces,
    within,
)
from mdbridge.document.text import CODE_SPAN, blank_out, names_itself, plain, read_inline

WORDS = (Kind.LABEL, Kind.TEXT)
AGENT_TAG = "agent"
OWN_TAG = "me"
CANCEL_TAG = "wontfix"
PARKING_TAGS = ("later", "someday")
ASIDE_TAGS = (CANCEL_TAG, *PARKING_TAGS)
"""The tags that set a ticket aside. Unlike a stage tag, they do not say where a title ends."""

_STAGE_TAG = re.compile(r"backlog|blocked|in[-_]?progress|in[-_]?review")
_LINK = re.compile(LINK)
_NOT_TITLE = (Kind.MARKER, Kind.ANSWER)
_TAG_WORD = rf"(?:\\_|\+|[^\s{PUNCTUATION}])++"
_TAG = rf"(?<!\S)\\?#(?![-+/]){_TAG_WORD}(?:(?:\\?[:.'=@&\u2019\uff1a])++{_TAG_WORD})*+"
# Ids end in a digit, and a date or a time is none. After a space, only a plain id counts.
_SPACED_ID = r" (?:[A-Za-z][A-Za-z0-9]*-|\\?#)[0-9]+(?![\w-])"
_IDS = rf"(?:(?![0-9]+(?:-[0-9]+-|:))[\w#/.:,~\\-]*[0-9](?![\w-])|{_SPACED_ID})(?:,{_SPACED_ID})*"
_AFTER = rf"(?<!\S)(?:(?i:after):{_IDS},?|\((?i:after):{_IDS}\))"
_PART = re.compile(
    rf"(?P<TAG>{_TAG})|(?P<DUE>(?<!\S)due:{additions.DATE}(?!\w))|(?P<DONE>{additions.DONE})"
    rf"|(?P<AFTER>{_AFTER})"
    rf"|(?P<FIELD>{additions.FIELD})|(?P<ANCHOR>{additions.ANCHOR})|\\.|{CODE_SPAN}|{LINK}"
)
_STRUCK_LABEL = re.compile(r"\[(~+)([^~\]]+)\1\]")


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True, slots=True)
class Head:
    """What a task's title line says. No field holds private text.

    `title` has the characters that were typed, and `markdown` a formatter's escapes too. Both start
    with the ticket's id, if the line has one, and lack the person's own tags and other additions.
    """

    title: str
    markdown: str
    link: Link | None
    tags: tuple[str, ...]
    due: date | None
    """That of `due:`, or else of another tool's field."""
    after: frozenset[str]
    """The ids in each `after:`."""
    has_links: bool
    untagged: str
    """`markdown` without any tag."""
    with_inner_tags: str
    """`title`, with the tags amid its words if this is a ticket's line without a stage tag."""
    start: date | None = None
    """That of `start:`, or of another tool's field."""
    reason: str = ""
    """On the line of a ticket that it cancels, the words right of `#wontfix` or the stage tag."""

    @property
    def rendered(self) -> str:
        """The title with no markup and no tags, which is how release 0.2.0 read it."""
        return read_title(self.untagged)

    @property
    def needs_escapes(self) -> bool:
        """Whether a formatter, or the loss of the stage tag, could seem to rename it."""
        return self.markdown != self.untagged or not survives_formatters(self.markdown)


def read_head(
    rows: Sequence[Row],
    *,
    is_ticket: bool = False,
    is_cancelled: bool = False,
    is_inherited: bool = False,
) -> Head:
    """Read a title's rows: "Pay %%x%% #home ⏫" gives the title "Pay" and the tag "home".

    A task whose `#agent` is inherited reads as if that tag came first.
    """
    lines = cut_head(rows)
    reason = _reason(lines, has_cancelled_box=is_cancelled) if is_ticket else []
    lines = [[piece for piece in line if piece not in reason] for line in lines]
    pieces = [piece for line in lines for piece in line]
    joining = additions_in_title(pieces, is_ticket=is_ticket)
    if is_inherited:
        joining = [*unread_tags(pieces), *(e for e in pieces if e.kind is Kind.ORNAMENT)]
    markdown = "\n".join(_words(line, joining) for line in lines).strip()
    has_id = is_ticket or not (is_inherited or any(map(_is_agent_tag, pieces)))
    dates = [piece.text for piece in pieces if piece.kind is Kind.DUE]
    dates += [additions.due_in(piece.text) for piece in pieces if piece.kind is Kind.FIELD]
    starts = [additions.start_in(piece.text) for piece in pieces if piece.kind is Kind.FIELD]
    title = with_inner_tags = _with_plain_id(markdown) if has_id else as_typed(markdown)
    if is_ticket and (inner := inner_tags(pieces)):
        with_inner_tags = _with_plain_id("\n".join(_words(line, inner) for line in lines).strip())
    return Head(
        title=title,
        markdown=markdown,
        link=read_link(markdown),
        tags=tuple(dict.fromkeys(tag_name(piece) for piece in pieces if piece.kind is Kind.TAG)),
        due=next(filter(None, map(due_date, dates)), None),
        after=frozenset(id_ for e in pieces if e.kind is Kind.AFTER for id_ in ids_in(e)),
        has_links=has_links(markdown),
        untagged="\n".join(map(_words, lines)).strip() if joining else markdown,
        with_inner_tags=with_inner_tags,
        start=next(filter(None, map(due_date, starts)), None),
        reason=_words(reason, reason).strip(),
    )


def _reason(lines: Sequence[Sequence[Piece]], *, has_cancelled_box: bool) -> list[Piece]:
    """Return the words that follow a cancelled ticket's title and its first tag of a state."""
    if not (has_cancelled_box or any(_is_cancel_tag(piece) for line in lines for piece in line)):
        return []
    has_title = False
    for line in lines:
        for place, piece in enumerate(line):
            if has_title and (is_stage_tag(piece) or _is_cancel_tag(piece)):
                return [each for each in line[place:] if each.kind is Kind.TEXT]
            has_title = has_title or piece.kind is Kind.TEXT
    return []


def _is_cancel_tag(piece: Piece) -> bool:
    return piece.kind is Kind.TAG and tag_name(piece) == CANCEL_TAG


def read_title_line(text: str) -> Head:
    """Read what is no task yet, such as a heading, as a task's title."""
    return read_head([Row(0, 1, Zone.TITLE, "", cut(e, Zone.TITLE)) for e in text.split("\n")])


def additions_in_title(pieces: Sequence[Piece], *, is_ticket: bool) -> list[Piece]:
    """Return the tags and ornaments that are words of the title.

    On a ticket's line, those are the tags between its id and its stage tag. In an `#agent` task
    they are all that stand left of that tag, or all of them if it comes first.
    """
    kinds = [piece.kind for piece in pieces]
    is_divider = is_stage_tag if is_ticket else _is_agent_tag
    end = next((place for place, piece in enumerate(pieces) if is_divider(piece)), None)
    if end is None:
        return []
    if is_ticket:
        start = kinds.index(Kind.LABEL) if Kind.LABEL in kinds else 0
        return [piece for piece in pieces[start:end] if _is_unread_tag(piece)]
    is_first = not any(piece.kind in WORDS or _is_unread_tag(piece) for piece in pieces[:end])
    return [
        piece
        for place, piece in enumerate(pieces)
        if piece.kind is Kind.ORNAMENT or (_is_unread_tag(piece) and (is_first or place < end))
    ]


def inner_tags(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the tags between two words, unless a stage tag says where the title ends."""
    places = [place for place, piece in enumerate(pieces) if piece.kind in WORDS]
    if not places or any(map(is_stage_tag, pieces)):
        return []
    return list(filter(_is_unread_tag, pieces[places[0] : places[-1]]))


def unread_tags(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the tags that mean nothing to the bot."""
    return list(filter(_is_unread_tag, pieces))


def has_stage_tag(head: Head) -> bool:
    return any(map(_STAGE_TAG.fullmatch, head.tags))


def is_stage_tag(piece: Piece) -> bool:
    return piece.kind is Kind.TAG and _STAGE_TAG.fullmatch(tag_name(piece)) is not None


def _is_agent_tag(piece: Piece) -> bool:
    return piece.kind is Kind.TAG and tag_name(piece) == AGENT_TAG


def _is_unread_tag(piece: Piece) -> bool:
    """Whether it is a tag that means nothing to the bot."""
    if piece.kind is not Kind.TAG or tag_name(piece) in (OWN_TAG, *ASIDE_TAGS):
        return False
    return not is_stage_tag(piece) and not _is_agent_tag(piece)


def _with_plain_id(markdown: str) -> str:
    """Return a title as typed, but for its id: "[T-1](u) *Fix*" gives "T-1 *Fix*"."""
    found = additions.LABELLED.match(markdown) or _LINK.match(markdown)
    if found is None:
        return as_typed(markdown)
    rest = markdown[found.end() :]
    return plain(read_title(found[0]) + " " * rest[:1].isspace() + as_typed(rest))


def ids_in(after: Piece) -> set[str]:
    """Return the ticket ids in an AFTER piece: "after:t-1,4" gives "T-1" and "4"."""
    return set(
        map(normalised_id, re.findall(r"[^\s,)]+", unescapeAll(after.text).partition(":")[2]))
    )


def unreadable_date(title: str) -> str | None:
    """Return the first `due:…` left in a parsed title, or None: "a due:soon" gives "due:soon".

    It checks no date. The parser takes a valid one out of the title, so any that is left is a
    mistake.
    """
    found = re.search(r"(?<!\S)due:\S+", title)
    return found[0] if found else None


def normalised_id(name: str) -> str:
    """Return a ticket id in upper case, or an address as it is: "gh-1" gives "GH-1"."""
    return name if "/" in name else name.upper()


def id_order(id_: str) -> tuple[int, str]:
    """Return the key by which ticket ids sort, so that "T-9" comes before "T-10"."""
    return len(id_), id_


def read_link(markdown: str) -> Link | None:
    """Return the link that starts a title, unless it is only a bare address."""
    found = _LINK.match(markdown)
    if found is None:
        return None
    target = found["target"].strip().partition(" ")[0].removeprefix("<").removesuffix(">")
    link = Link(read_inline(found["label"]), unescapeAll(target))
    return None if names_itself(link.label, link.url) else link


def read_title(markdown: str) -> str:
    """Return a title's Markdown as plain text: "[T-1](u) *Fix*" gives "T-1 Fix"."""
    if found := _LINK.match(markdown):  # Spares most tickets the inline parser.
        rest = markdown[found.end() :]
        gap = " " if rest[:1].isspace() else ""
        return plain(read_inline(found["label"]) + gap + read_inline(rest))
    return read_inline(markdown)


def has_links(markdown: str) -> bool:
    return _LINK.search(markdown) is not None


def unstruck(label: Piece) -> str:
    """Return a linked ticket id without its strike-through: "[~~T-1~~](u)" gives "[T-1](u)"."""
    return _STRUCK_LABEL.sub(r"[\2]", label.text, count=1)


def cut_head(rows: Sequence[Row]) -> list[list[Piece]]:
    """Return each title row's pieces, with the id, private text and every addition told apart.

    Markers and answers stay the pieces they are.
    """
    text = "\n".join("".join(map(_title_text, row.pieces)) for row in rows)
    spans = _spans(text)
    lines = []
    start = 0
    for row in rows:
        line: list[Piece] = []
        for is_kept, group in groupby(row.pieces, lambda piece: piece.kind in _NOT_TITLE):
            pieces = list(group)
            content = join(pieces)
            line += pieces if is_kept else to_pieces(content, within(spans, start, len(content)))
            start += len(content)
        lines.append(line)
        start += 1
    return lines


def _title_text(piece: Piece) -> str:
    """Return a piece as typed, or as spaces if it is a marker or an answer."""
    return piece.lead + (" " * len(piece.text) if piece.kind in _NOT_TITLE else piece.text)


def _words(pieces: list[Piece], joining: Collection[Piece] = ()) -> str:
    """Return the Markdown of the pieces that are the ticket's id, words, or `joining` those."""
    parts = []
    gap = ""  # That of an addition which the next word touches, as in "a %%b%%c".
    for piece in pieces:
        if piece.kind not in WORDS and piece not in joining:
            gap = gap or piece.lead
            continue
        text = unstruck(piece) if piece.kind is Kind.LABEL else piece.text
        parts.append((piece.lead or (gap if text[0].isalnum() else "")) + text)
        gap = ""
    return "".join(parts)


def _spans(text: str) -> list[Span]:
    """Return the spans of a title that are not its words: private text, the id, and additions."""
    private = [
        (*found.span(), Kind.UNCLOSED if found["unclosed"] is not None else Kind.PRIVATE)
        for found in additions.find_private(text)
    ]
    text = blank_out(text, [span[:2] for span in private])
    label = list(_ticket_id_spans(text))
    text = blank_out(text, [span[:2] for span in label])
    added = list(_additions(text))
    words_end = len(blank_out(text, [span[:2] for span in added]).rstrip())
    added = [span for span in added if span[2] is not Kind.ANCHOR or span[0] >= words_end]
    spans: list[Span] = []
    for span in sorted([*private, *label, *added], key=lambda span: span[0]):
        if not spans or span[0] >= spans[-1][1]:  # A comment in a field is part of the field.
            spans.append(span)
    return spans


def _additions(text: str) -> Iterator[Span]:
    for found in _PART.finditer(text):
        if kind := _kind_of(found):
            yield *found.span(), kind


def _kind_of(found: re.Match[str]) -> Kind | None:
    """Return the kind of a matched addition. None for a look-alike, an escape, code or a link."""
    if found["TAG"] and not any(c.isalpha() or unicodedata.category(c) == "So" for c in found[0]):
        return None
    if found["DUE"] and not due_date(found[0]):
        return None
    if found[0].startswith(additions.START) and not due_date(additions.start_in(found[0])):
        return None
    return Kind.__members__.get(found.lastgroup or "")


def _ticket_id_spans(text: str) -> Iterator[Span]:
    """Yield the spans of a ticket's id that stands before the words, and of its decoration."""
    position = 0
    while not (found := additions.LABELLED.match(text, position)):
        position = len(text) - len(text[position:].lstrip())
        added = _PART.match(text, position)
        if not added or not _kind_of(added):
            return
        position = added.end()
    yield *found.span("front"), Kind.ORNAMENT
    yield *found.span("label"), Kind.LABEL
    if strike := found["strike"]:
        closer = re.compile(rf"(?<!\\)(?:\\\\)*({re.escape(strike)})(?!~)")
        if closed := closer.search(text, found.end()):
            yield *closed.span(1), Kind.ORNAMENT
