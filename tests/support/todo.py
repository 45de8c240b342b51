"""Reads and edits a todo file as a person does, with none of Clawban's own parsing."""

import os
import re


def entry(path, ticket):
    """A ticket's task line and the indented lines below it, or "" if it is not in the file."""
    pattern = rf"^- \[.\] \[?{re.escape(ticket)}\b.*\n?(?:[ \t].*\n?)*"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    found = re.findall(pattern, text, re.MULTILINE)
    assert len(found) <= 1, text
    return "".join(found)


def answer(path, ticket, text):
    """Type an answer after the ticket's open question, and save.

    Format 2 ends the line with an empty `Answer:`. On a format 1 line the person types that too.
    """

    def typed(found):
        line = found[0]
        return f"{line} {text}" if line.endswith("Answer:") else f"{line} Answer: {text}"

    before = entry(path, ticket)
    after, questions = re.subn(r"<!-- bot: question.*", typed, before)
    assert questions == 1, before
    _rewrite(path, before, after)


def retype(path, ticket, old, new):
    """Change the first `old` in a ticket's lines, and save."""
    before = entry(path, ticket)
    assert old in before, before
    _rewrite(path, before, before.replace(old, new, 1))


def tick(path, ticket):
    retype(path, ticket, "- [ ]", "- [x]")


def untick(path, ticket):
    retype(path, ticket, "- [x]", "- [ ]")


def add_lines(path, ticket, lines):
    """Type more lines at the end of a ticket, and save."""
    before = entry(path, ticket)
    retype(path, ticket, before, before + lines)


def restore(path, content):
    """Put an old copy back, with an old time."""
    path.write_bytes(content)
    os.utime(path, (1e9, 1e9))


def bot_log(path):
    return path.read_text(encoding="utf-8").partition("## Bot Log")[2]


def _rewrite(path, before, after):
    path.write_text(path.read_text(encoding="utf-8").replace(before, after), encoding="utf-8")
