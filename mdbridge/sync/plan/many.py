"""Holds many closes or creates at once, which are more likely an accident, under one note."""

from collections.abc import Sequence
from dataclasses import replace

from mdbridge.sync import go_ahead
from mdbridge.sync.facts import MOST_UNCONFIRMED, Options
from mdbridge.sync.steps import Hold


def held_if_many(holds: Sequence[Hold], action: str, options: Options) -> list[Hold]:
    """Return the holds with their reason, or none if they are few or have the go-ahead.

    `action` is "closed" or "created".
    """
    word = go_ahead.word_for(action, *sorted(hold.label or hold.words for hold in holds))
    if len(holds) <= MOST_UNCONFIRMED or options.has_go_ahead(word):
        return []
    reason = (
        f"Held: {len(holds)} tickets would be {action} at once, this one first. "
        f"{go_ahead.ask(word)} Or run sync --yes."
    )
    first = min(hold.line for hold in holds)
    return [replace(hold, reason=reason, has_note=hold.line == first) for hold in holds]
