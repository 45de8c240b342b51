"""Tells Clawban's text on a pull request from a person's, even if they share a login."""

import re
from hashlib import sha256

from clawban.adapters.github import escapes

_LONGEST_BODY = 65_536
_LONGEST_TEXT = 60_000
_LONGEST_TITLE = 256

_START = "<!-- clawban:start "
_END = "<!-- clawban:end -->"
_REPLY_START = "<!-- clawban:reply "
_SECTION = re.compile(rf"{_START}(?P<digest>\w+) -->(?P<text>.*?){_END}", re.DOTALL)
_REPLY = re.compile(rf"(?P<text>.*)\n{_REPLY_START}\w+ (?P<digest>\w+) -->\s*", re.DOTALL)


def digest(text: str) -> str:
    """The same for either line end, as GitHub's editor saves CRLF."""
    return sha256(text.replace("\r\n", "\n").strip().encode()).hexdigest()[:16]


def title(text: str) -> str:
    return " ".join(escapes.stable(text).split())[:_LONGEST_TITLE]


def described(body: str, text: str) -> str:
    """`body` with `text` as our section. A section that a person has edited stays as it is."""
    if escapes.may_be_altered(_SECTION.sub("", body)):
        return body
    text = _fitted(text)
    ours = f"{_START}{digest(text)} -->\n\n{text}\n\n{_END}"
    if _START not in body and _END not in body:
        updated = f"{body}\n\n{ours}" if body else ours
    elif (old := _SECTION.search(body)) and _is_intact(old) and old["digest"] != digest(text):
        updated = body[: old.start()] + ours + body[old.end() :]
    else:
        return body
    return updated if len(updated) <= _LONGEST_BODY else body


def reply(text: str, key: str) -> str:
    text = _fitted(text)
    return f"{text}\n\n{_reply_mark(key)}{digest(text)} -->"


def lead(url: str) -> str:
    """How a reply begins that does not stand under what it answers."""
    return f"In reply to {url}\n\n"


def has_key(body: str, key: str) -> bool:
    return _reply_mark(key) in body


def is_reply(body: str) -> bool:
    """One that a person has quoted or edited is theirs."""
    found = _REPLY.fullmatch(f"\n{body}")
    return found is not None and _is_intact(found)


def is_marked(body: str) -> bool:
    return _REPLY_START in body


def reply_text(body: str) -> str:
    return body.rpartition(_REPLY_START)[0].strip()


def _reply_mark(key: str) -> str:
    return f"{_REPLY_START}{digest(key)} "


def _is_intact(marked: re.Match[str]) -> bool:
    return digest(marked["text"]) == marked["digest"]


def _fitted(text: str) -> str:
    text = escapes.stable(text).replace("<!-- clawban:", "&lt;!-- clawban:").strip()
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
