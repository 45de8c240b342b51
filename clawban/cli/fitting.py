"""Cuts a result to what an agent can take in, so that its own tools do not cut at random."""

from collections.abc import Callable
from typing import Any

from clawban.app.views import SHOWN_COMMENTS, Json

LIMIT = 59_000
"""In characters. It leaves room for the hint and for MCP's envelope under 60,000."""

_GIST = 1_000
"""What each part keeps before people's newest replies are touched."""

_SHORTEST = 200
"""Ids, times and most URLs are within it, and so stay whole."""

_RECORD_KEYS = 16
"""No record has more, so each keeps its shape."""


def fitted(document: Json, render: Callable[[Json], str], hint: str) -> Json:
    """If anything has to go, `cut` names the parts, and has the `hint` on how to read on."""
    if len(render(document)) <= LIMIT:
        return document
    from bisect import bisect_left  # Few results get this far.

    def attempt(allowance: int) -> Json:
        """As the allowance falls, the longest parts shrink to their gist, and then the replies."""
        room = max(min(allowance, _GIST), allowance - LIMIT)
        cut = {name: _shortened(value, room) for name, value in document.items()}
        parts = _differences(document, cut)
        if "comments" in (ticket := document.get("ticket") or {}):
            cut["ticket"] = _ticket(ticket, room, min(allowance, LIMIT))
            parts = _differences(ticket, cut["ticket"])
        return cut | {"cut": {"parts": parts, "hint": hint}}

    allowances = range(2 * LIMIT, 0, -100)
    found = bisect_left(allowances, True, key=lambda each: len(render(attempt(each))) <= LIMIT)
    return attempt(allowances[found] if found < len(allowances) else 0)


def _ticket(ticket: Json, room: int, reply_room: int) -> Json:
    cut = {name: _shortened(value, room) for name, value in ticket.items()}
    comments = ticket["comments"]
    if exchange := ticket["last_exchange"]:
        cut["last_exchange"] = exchange | {
            "question": _shortened(exchange["question"], room),
            "replies": _comments(exchange["replies"][::-1], reply_room)[::-1],
            "late_replies": _comments(exchange["late_replies"][::-1], reply_room)[::-1],
        }
    else:
        # With no question, what members said last stands for the replies.
        said = sum(_size(each) for each in comments[:SHOWN_COMMENTS] if _is_members(each))
        room += min(said, reply_room)
    return cut | {"comments": _comments(comments, room)}


def _comments(newest_first: list[Json], room: int) -> list[Json]:
    """The room goes to members first, then to their agents, and last to outsiders and bots."""
    ranked = sorted(newest_first, key=lambda each: (not each["member"], not each["human"]))
    kept = {each["id"]: each for each in _shortened(ranked, room)}
    return [kept[each["id"]] for each in newest_first if each["id"] in kept]


def _is_members(comment: Json) -> bool:
    return bool(comment["human"] and comment["member"])


def _shortened(value: Any, room: int) -> Any:
    """Its beginning, of about `room` characters."""
    if isinstance(value, str):
        room = max(room, _SHORTEST)
        more = len(value) - room
        return f"{value[:room]}… [cut: {more:,} more characters]" if more > 0 else value
    if isinstance(value, list | tuple):
        items = []
        for item in value:
            if room <= 0:
                break
            items.append(_shortened(item, room))
            room -= _size(items[-1])
        return type(value)(items)
    if isinstance(value, dict):
        entries: Json = {}
        for name, item in value.items():
            if room <= 0 and len(entries) >= _RECORD_KEYS:
                break
            entries[_shortened(name, 0)] = kept = _shortened(item, room)
            room -= len(name) + _size(kept)
        return entries
    return value


def _size(value: object) -> int:
    """Close enough to share out the room. Whether the whole fits is measured exactly."""
    return len(str(value))


def _differences(whole: Json, cut: Json) -> list[str]:
    return [name for name in whole if whole[name] != cut[name]]
