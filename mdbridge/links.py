"""Sends the address of a reference link, such as `[spec][s]`, along with the text that uses it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from markdown_it.common.utils import normalizeReference

from mdbridge.document import Document
from mdbridge.document.rows import LINK
from mdbridge.document.text import CODE_SPAN
from mdbridge.private import commented_out_lines
from mdbridge.quote.compare import meaning

_DEFINITION = re.compile(
    r" {0,3}\[(?!\^)(?P<name>[^\[\]\n]+)\]:[ \t]*(?P<url><[^<>\n]+>|[^\s<]\S*)"
    r"""(?:[ \t]+(?:"[^"\n]*"|'[^'\n]*'|\([^()\n]*\)))?[ \t]*(?:(?:%%|<!--).*)?$""",
    re.MULTILINE,
)
_REFERENCE = re.compile(
    r"(?ms:^[ \t>]*(?P<fence>```+|~~~+).*?(?:^[ \t>]*(?P=fence)|\Z))"
    rf"|\\.|{CODE_SPAN}|{LINK}|\[\[.*?\]\]"
    r"|\[(?P<text>[^\[\]]+)\](?:\[(?P<name>[^\[\]]*)\])?"
)


def with_inline_links(text: str, document: Document, unless_in: str = "") -> str:
    """Return the text with "[spec](url)" for each "[spec][s]" that the file defines elsewhere.

    A reference that `unless_in` has too is not the person's, and stays as it is.
    """
    for found, url in reversed(list(_references(text, document))):
        if found[0] not in unless_in:
            text = f"{text[: found.start()]}[{found['text']}]({url}){text[found.end() :]}"
    return text


def with_definitions(text: str, document: Document) -> str:
    """Return the text, and below it "[s]: url" for each reference that is defined elsewhere."""
    lines = dict.fromkeys(f"[{_name(found)}]: {url}" for found, url in _references(text, document))
    return "\n\n".join([text, "\n".join(lines)]) if lines else text


def without_definitions(text: str) -> str:
    return _DEFINITION.sub("", text)


def has_lost_only_definitions(before: str, after: str) -> bool:
    """Tell whether a text is as it was, but for link definitions that markdownlint has deleted."""
    old, new = (_addresses(text.split("\n")).items() for text in (before, after))
    return new < old and meaning(without_definitions(before)) == meaning(without_definitions(after))


def _references(text: str, document: Document) -> Iterator[tuple[re.Match[str], str]]:
    """Yield the references that the text does not define itself, each with the file's address."""
    if "[" not in text:
        return
    own = _addresses(text.split("\n"))
    for found in _REFERENCE.finditer(text):
        name = normalizeReference(_name(found))
        if name and name not in own and (url := _addresses_in(document).get(name)):
            yield found, url


def _name(reference: re.Match[str]) -> str:
    return reference["name"] or reference["text"] or ""


@lru_cache(maxsize=1)
def _addresses_in(document: Document) -> dict[str, str]:
    """Return the addresses that the file defines outside code and comments, by name."""
    lines = document.blocks.lines
    numbers = document.blocks.prose(n for n, line in enumerate(lines) if "]:" in line)
    return _addresses(lines[n] for n in sorted(numbers.difference(commented_out_lines(document))))


def _addresses(lines: Iterable[str]) -> dict[str, str]:
    """Return the addresses that these lines define, by name. The first of a name counts."""
    definitions = list(filter(None, map(_DEFINITION.match, lines)))
    return {normalizeReference(each["name"]): each["url"] for each in reversed(definitions)}
