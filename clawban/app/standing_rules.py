"""Adds the lines of an answer that start `Always:` to `config/rules.md`."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from clawban.app.layout import Layout
from clawban.lock import Lock
from mdbridge.private import without_private

_RULE = re.compile(r"\s*always:\s*(\S.*)", re.IGNORECASE)
_CODE = ("fence", "code_block")


def add_from(layout: Layout, ticket_id: str, answer: str) -> None:
    """Append each rule in a member's answer to the file, as in "- Use tabs. (T-1)".

    A record is kept of them, so that one which the person has reworded or deleted stays so.
    """
    with Lock(layout.state_dir / "rules.lock"):
        record = layout.state_dir / "rules-added"
        for rule in _rules_in(answer):
            line = f"- {rule} ({ticket_id})".encode()
            if not _holds(record, line):
                _append(layout.rules_file, line)
                _append(record, line)


def _rules_in(answer: str) -> Iterator[str]:
    """Yield the rules in a text, without private spans or code: "Always: a %%b%%" gives "a"."""
    text = without_private(answer)
    blocks = (token for token in MarkdownIt().parse(text) if token.type in _CODE)
    code = {number for block in blocks for number in range(*block.map or (0, 0))}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text)):
        if number not in code and (found := _RULE.match(line)):
            # Some platforms end a line with a backslash, for a hard break.
            yield found[1].removesuffix("\\").strip()


def _holds(path: Path, line: bytes) -> bool:
    return path.exists() and line in path.read_bytes().splitlines()


def _append(path: Path, line: bytes) -> None:
    """Add a line to a file that lacks it, with the file's own kind of line end."""
    if _holds(path, line):
        return
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b") as stream:
        stream.seek(0)
        before = stream.read()
        end = b"\r\n" if b"\r\n" in before else b"\n"
        stream.write((end if before and not before.endswith(b"\n") else b"") + line + end)
