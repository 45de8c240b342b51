"""Reads when a usage limit ends, which Codex tells only in words."""

import re
from contextlib import suppress
from datetime import datetime

_RESET = re.compile(
    r"try again at (?:(?P<day>\w{3} \d{1,2})(?:st|nd|rd|th), (?P<year>\d{4}) )?"
    r"(?P<time>\d{1,2}:\d\d [AP]M)",
    re.IGNORECASE,
)
_SECONDS_LEFT_OUT = 60


def reset_in(message: str) -> float | None:
    """Return the reset that a message states, in epoch seconds.

    Codex gives the local time, such as "Jan 6th, 2027 1:05 PM", with no date if that is today.
    """
    if found := _RESET.search(message):
        today = datetime.now().astimezone()
        day = f"{found['day']} {found['year']}" if found["day"] else f"{today:%b %d %Y}"
        with suppress(ValueError):
            stated = datetime.strptime(f"{day} {found['time']}", "%b %d %Y %I:%M %p").astimezone()
            return stated.timestamp() + _SECONDS_LEFT_OUT
    return None
