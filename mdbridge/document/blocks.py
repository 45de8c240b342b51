"""Finds a file's tasks, sections and code by line number, with markdown-it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block.html_block import HTML_SEQUENCES
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from mdbridge.document import waiting_heading
from mdbridge.errors import FileError

MAX_CHARACTERS = 20_000_000
MAX_LINES = 500_000
MAX_NESTING = 100  # A quote counts as one level, a list as two.

BOM = "\ufeff"
LINE_END = re.compile(r"(\r\n|\n|\r)")
_BULLETS = re.compile(r"(?:[\s>]|(?:[-+*]|[0-9]{1,9}[.)])(?=\s))*+")
_CHECKBOX = re.compile(r"\[[ \xa0xX]\](?!\S)")
_ANY_BOX = re.compile(r"\\?\[\s*+(?:\\?[^\s\]]\ufe0f?)?\s*+\\?\](?!\()")
_KEYWORD_BOX = re.compile(r"(?:TODO|DOING|DONE|CANCELL?ED)(?=[ \t]+\S)")  # Logseq's.
# Obsidian Kanban's settings, and those of Emacs and Vim.
_TAIL = re.compile(
    r"^(?:(?>%%\s*kanban:settings.*?%%|<!--\s*(?:Local Variables|vim?):.*?-->)\s*+)++\Z",
    re.MULTILINE | re.DOTALL,
)
# Settings that have to come first: a comment that is not about the next block, or Logseq's.
_HEAD = re.compile(r"<!--(?!.*(?:ignore|next-line) ).*-->\s*|(?:[\w-]+::(?: .*)?\n?)+")
_CONFLICT = re.compile(r"<{7}(?: |$)|>{7} \S")
_HTML_CLOSERS = ("</{}>", "-->", "?>", ">", "]]>")  # In the order of HTML_SEQUENCES.

# The parser silently skips whatever lies past maxNesting, so our own limit must trip first.
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2})
    .use(front_matter_plugin)
    .disable(["inline", "text_join", "reference"])
)


@dataclass(slots=True, eq=False)
class Item:
    """Where a list item that is a task stands: its lines, its box, its parent and its quotes."""

    line: int
    column: int  # Where the box starts, or the words if it has none.
    box: str
    is_loose: bool
    title_end: int
    end: int
    level: int
    depth: int
    parent: "Item | None"
    list_id: int  # Shared by the items of one list, and higher for a list that starts later.
    quotes: list[range] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Candidate:
    """A list item with no checkbox of GFM's, which may be meant as a task all the same."""

    line: int
    box: str
    title: str
    html: Iterator[str]  # The HTML blocks that are its direct children.


@dataclass(slots=True)
class Section:
    """A top-level heading and what follows it, up to the next heading of any level."""

    heading: str
    level: int
    line: int
    heading_end: int
    end: int
    bullet: str = ""  # Set when the section ends in a bullet list.
    has_list: bool = False
    lead: list[int] = field(default_factory=list)  # The paragraph lines before its first list.


@dataclass(slots=True)
class Blocks:
    """A file's lines, and where its tasks, sections, code and comments are among them."""

    bom: str
    lines: list[str]
    line_ends: list[str]
    items: list[Item] = field(default_factory=list)
    top_items: dict[int, int] = field(default_factory=dict)  # Their ends, by their first lines.
    omitted: dict[int, str] = field(default_factory=dict)  # What a line stands in for: see items.
    sections: list[Section] = field(default_factory=list)
    headings: set[int] = field(default_factory=set)
    front_matter: range = range(0)
    code: set[int] = field(default_factory=set)
    # The further lines of blocks such as <div>, in which Markdown is off up to a blank line.
    raw: set[int] = field(default_factory=set)
    comment_ends: dict[int, int] = field(default_factory=dict)
    # The line that would close an unclosed fence or HTML block, by the block's end.
    closers: dict[int, str] = field(default_factory=dict)
    unclosed: set[int] = field(default_factory=set)  # The first lines of those blocks.
    final_closer: str | None = None  # The same, for a block that would swallow an appended line.
    top: int = 0  # The line below the front matter, the opening settings and the title.
    waiting_heading: int | None = None  # Its line. It is among `headings`, but starts no section.
    tail: int = 0  # Where the blocks start that have to stay last, or else the file's end.

    @property
    def waiting_line(self) -> str:
        """The text of the waiting heading's line, or "" if the file has none."""
        return "" if self.waiting_heading is None else self.lines[self.waiting_heading]

    def prose(self, numbers: Iterable[int]) -> set[int]:
        """Return those of the lines that are not code, front matter or in a long HTML comment."""
        comments = (range(start, end) for start, end in self.comment_ends.items())
        return set(numbers).difference(self.code, self.front_matter, *comments)


def scan(text: str, is_task: Callable[[Candidate], bool]) -> Blocks:
    """Find the blocks of a file. `is_task` decides on list items that have no GFM checkbox.

    Raises FileError if the file holds a merge conflict or is too large.
    """
    blocks = _split(text)
    source = "\n".join([*blocks.lines, ""]).replace("\xa0", " ")
    tokens = _PARSER.parse(source)
    if any(token.level > MAX_NESTING for token in tokens):
        raise _too_large(f"nests lists and quotes more than {MAX_NESTING} levels deep")
    _find_code_and_html(tokens, blocks)
    if tokens and tokens[-1].nesting == 0:
        blocks.final_closer = blocks.closers.get(len(blocks.lines))
    _refuse_conflicts(blocks)
    _find_items(tokens, blocks, is_task)
    blocks.tail = _find_closing_settings(source, blocks)
    blocks.top = _find_top(tokens, blocks)
    waiting = (n for n in blocks.headings if waiting_heading.LINE.match(blocks.lines[n]))
    blocks.waiting_heading = min(waiting, default=None)
    _find_sections(tokens, blocks)
    return blocks


def indent_under(prefix: str) -> str:
    """Return the prefix for further lines of a block: "> - " gives ">   "."""
    return re.sub(r"[^\t>]", " ", prefix)


def count_lines(text: str) -> int:
    """Return the number of lines, whichever line ends the text has."""
    ends = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    return ends + (text[-1:] not in "\r\n")


def check_size(text: str) -> None:
    """Raise FileError if the text has too many characters or lines to be parsed."""
    if len(text) > MAX_CHARACTERS:
        raise _too_large(f"has more than {MAX_CHARACTERS:,} characters")
    if count_lines(text) > MAX_LINES:
        raise _too_large(f"has more than {MAX_LINES:,} lines")


def _split(text: str) -> Blocks:
    check_size(text)
    parts = LINE_END.split(text.removeprefix(BOM))
    parts = [*parts, ""] if parts[-1] else parts[:-1]
    return Blocks(BOM if text.startswith(BOM) else "", parts[::2], parts[1::2])


def _too_large(reason: str) -> FileError:
    return FileError(
        "too_large", f"The todo file {reason}.", "Move part of it to another file, then try again."
    )


def _refuse_conflicts(blocks: Blocks) -> None:
    for number, line in enumerate(blocks.lines):
        if _CONFLICT.match(line) and number not in blocks.code:
            raise FileError(
                "file_conflict",
                f"The todo file has a merge conflict marker on line {number + 1}.",
                "Resolve the conflict and save the file, then try again.",
            )


def _find_code_and_html(tokens: list[Token], blocks: Blocks) -> None:
    """Record in `blocks` the headings, front matter, code and HTML, and which are never closed."""
    for token in tokens:
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "heading_open":
            blocks.headings.add(start)
        if token.type == "front_matter":
            blocks.front_matter = range(start, end)
        if token.type in ("fence", "code_block"):
            blocks.code.update(range(start, end))
        if token.type == "fence" and token.content.count("\n") == end - start - 1:
            prefix = blocks.lines[start].partition(token.markup)[0]
            blocks.closers[end] = indent_under(prefix) + token.markup
            blocks.unclosed.add(start)
        if token.type == "html_block":
            _record_html_block(token.content.lstrip(), start, end, blocks)


def _record_html_block(html: str, start: int, end: int, blocks: Blocks) -> None:
    """Record in `blocks` what an HTML block is: code, a long comment, raw, or unclosed."""
    for (opening, closing, _), closer in zip(HTML_SEQUENCES, _HTML_CLOSERS, strict=False):
        if opened := opening.match(html):
            if not closing.search(html):
                prefix = blocks.lines[start].partition("<")[0]
                blocks.closers[end] = indent_under(prefix) + closer.format(*opened.groups())
                blocks.unclosed.add(start)
            if closer != "-->":
                blocks.code.update(range(start, end))
            elif end > start + 1:
                blocks.comment_ends[start] = end
            return
    blocks.raw.update(range(start + 1, end))


def _find_items(tokens: list[Token], blocks: Blocks, is_task: Callable[[Candidate], bool]) -> None:
    """Record in `blocks` each list item that is a task, unless it is in a task's quote."""
    item: Item | None = None
    quote_end = 0
    list_at_level: dict[int, int] = {}
    for index, token in enumerate(tokens):
        if token.nesting != 1 or token.map is None or token.map[0] < quote_end:
            continue
        start, end = token.map
        while item and start >= item.end:
            item = item.parent
        if token.type == "list_item_open" and token.level == 1:
            blocks.top_items[start] = end
        if token.type == "blockquote_open" and item and token.level == item.level + 1:
            item.quotes.append(range(start, end))
            quote_end = end
        elif token.type.endswith("_list_open"):
            list_at_level[token.level + 1] = index
        elif token.type == "list_item_open" and (title := _title_lines(tokens, index)):
            line = blocks.lines[title[0]]
            column = len(line) - len(_BULLETS.sub("", line, count=1))
            checkbox = _CHECKBOX.match(line, column)
            found = checkbox or _ANY_BOX.match(line, column) or _KEYWORD_BOX.match(line, column)
            box = found[0] if found else ""
            words = tokens[index + 2].content[len(box) :]
            if checkbox or is_task(Candidate(title[0], box, words, _html_children(tokens, index))):
                item = Item(
                    line=title[0],
                    column=column,
                    box=box,
                    is_loose=not checkbox,
                    title_end=title[1],
                    end=end,
                    level=token.level,
                    depth=item.depth + 1 if item else 0,
                    parent=item,
                    list_id=list_at_level[token.level],
                )
                blocks.items.append(item)


def _title_lines(tokens: list[Token], item_index: int) -> list[int] | None:
    """Return the first line and the end of a list item's opening paragraph, if it has one."""
    first = tokens[item_index + 1]
    # A stray "-" under a title underlines it as a heading; it is still the person's task.
    is_text = first.type == "paragraph_open" or (first.type, first.markup) == ("heading_open", "-")
    return first.map if is_text else None


def _html_children(tokens: list[Token], item_index: int) -> Iterator[str]:
    level = tokens[item_index].level
    for index in range(item_index + 1, len(tokens)):
        token = tokens[index]
        if token.level == level:
            return
        if token.type == "html_block" and token.level == level + 1:
            yield token.content


def _find_closing_settings(source: str, blocks: Blocks) -> int:
    """Return the line where a tool's closing settings start, or else the file's end."""
    if source.rstrip().endswith(("%%", "-->")) and (found := _TAIL.search(source)):
        line = source.count("\n", 0, found.start())
        if line not in blocks.code:
            return line
    return len(blocks.lines)


def _find_top(tokens: list[Token], blocks: Blocks) -> int:
    """Return the line below all that opens the file: settings, then a title with its quote."""
    top, has_title = 0, False
    first_task = min((item.line for item in blocks.items[:1]), default=blocks.tail)
    for token in tokens:
        if token.level or token.map is None:
            continue
        start, end = token.map
        if end > min(first_task, blocks.tail):
            break
        if has_title:
            return end if token.type == "blockquote_open" else top
        has_title = token.tag == "h1"
        is_setting = token.type == "front_matter" or _HEAD.fullmatch(
            "\n".join(blocks.lines[start:end])
        )
        if not (has_title or is_setting):
            break
        top = end
    return top


def _find_sections(tokens: list[Token], blocks: Blocks) -> None:
    for index, token in enumerate(tokens):
        if token.level or token.map is None or token.map[0] >= blocks.tail:
            continue
        start, end = token.map[0], min(token.map[1], blocks.tail)
        if token.type == "heading_open" and not waiting_heading.LINE.match(blocks.lines[start]):
            level = int(token.tag[1:])
            blocks.sections.append(Section(tokens[index + 1].content, level, start, end, end))
        elif blocks.sections:
            while token.nesting and not blocks.lines[end - 1].strip(" \t\xa0"):
                end -= 1
            section = blocks.sections[-1]
            section.end = end
            section.bullet = token.markup if token.type == "bullet_list_open" else ""
            section.has_list |= token.type.endswith("_list_open")
            if token.type == "paragraph_open" and not section.has_list:
                section.lead += range(start, end)
