"""The HTML of Plane's editor to Markdown."""

import re
from collections.abc import Callable

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from markdownify import ATX, MarkdownConverter

from clawban.adapters.plane.settings import UUID

_READER = MarkdownIt("js-default", {"html": True})


def to_markdown(html: str, name_of: Callable[[str], str], assets_url: str) -> str:
    """`name_of` gives a mentioned user's name. An uploaded image's id follows `assets_url`."""
    soup = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for mention in soup.select("mention-component"):
        mention.replace_with(f"@{name_of(str(mention.get('entity_identifier', '')))}")
    for image in soup.select("image-component, img"):
        image.name = "img"
        if re.fullmatch(UUID, source := str(image.get("src", ""))):
            image["src"] = f"{assets_url}{source}/"
    escaped, plain = (_Converter(escape).convert_soup(soup).strip() for escape in (True, False))
    # Backslashes clutter the todo file, so they stay only in a text that needs them.
    needless = plain == escaped or _READER.render(plain) == _READER.render(escaped)
    return plain if needless else escaped


class _Converter(MarkdownConverter):
    def __init__(self, escape: bool) -> None:
        super().__init__(
            heading_style=ATX,
            bullets="-",
            escape_asterisks=escape,
            escape_underscores=escape,
            escape_misc=escape,
        )

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text}" if "_inline" in parent_tags else f"\n{text}"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Also in a heading or a table, where markdownify would keep only the description."""
        image = f"![{el.get('alt', '')}]({el.get('src', '')})"
        return image if parent_tags & {"p", "_inline", "a"} else f"\n\n{image}\n\n"

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.get("data-type") == "taskItem" or el.has_attr("data-checked"):
            box = "[x]" if el.get("data-checked") in ("true", "") else "[ ]"
            text = f"{box} {text.strip()}"
        item: str = super().convert_li(el, text, parent_tags)  # type: ignore[misc]
        return item

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Keeps the language, and picks a fence that the code cannot close."""
        classes = " ".join(map(str, (el.code or el).get_attribute_list("class")))
        language = re.search(r"language-([^\s`]+)", classes)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        code = text.removesuffix("\n")
        return f"\n\n{fence}{language[1] if language else ''}\n{code}\n{fence}\n\n"
