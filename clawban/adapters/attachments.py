"""Finds uploads on platforms that keep them only as links in Markdown."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from posixpath import basename
from urllib.parse import unquote, urlsplit

from clawban.core.tickets import Attachment

# Stops before the punctuation that ends a sentence, as GFM's autolinks do.
_BARE_URL = re.compile(r"https?://[^\s<>]*[^\s<>?!.,:;*_~)'\"]")


def find_uploads(texts: Iterable[str], upload_url: re.Pattern[str]) -> tuple[Attachment, ...]:
    """Return an attachment for each distinct link in the texts that starts with `upload_url`.

    "![](https://files.example/a.png)" gives the file `a.png`. A link shown as code is only text.
    """
    found: dict[str, Attachment] = {}
    for text in filter(upload_url.search, texts):
        for url, label in _links(text):
            if upload_url.match(url):
                found.setdefault(url, Attachment(_filename(url, label), url))
    return tuple(found.values())


def _filename(url: str, label: str) -> str:
    """Return the URL's last part, or the link's label where that part has no extension."""
    name = unquote(basename(urlsplit(url).path))
    return label if "." not in name and label not in ("", url) else name


def _links(text: str) -> Iterator[tuple[str, str]]:
    """Yield the URL and the label of each link and image in Markdown, also within its HTML."""
    from markdown_it import MarkdownIt  # Slow to import, and most tickets have no upload.

    blocks = MarkdownIt().parse(text)
    tokens = [token for block in blocks for token in block.children or [block]]
    for index, token in enumerate(tokens):
        match token.type:
            case "image":
                yield str(token.attrs["src"]), token.content
            case "link_open":
                yield str(token.attrs["href"]), tokens[index + 1].content
            case "text":
                yield from ((url, "") for url in _BARE_URL.findall(token.content))
            case "html_block" | "html_inline":
                html = _HtmlLinks()
                html.feed(token.content)
                html.close()
                yield from html.links


class _HtmlLinks(HTMLParser):
    """Collects the URLs in a piece of HTML, each with its `alt` text."""

    def __init__(self) -> None:
        super().__init__()
        self.links: list[tuple[str, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if url := values.get("src") or values.get("href"):
            self.links.append((url, values.get("alt") or ""))

    def handle_data(self, data: str) -> None:
        self.links += [(url, "") for url in _BARE_URL.findall(data)]
