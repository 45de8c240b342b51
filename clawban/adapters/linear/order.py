"""Linear's manual order: one number on each issue, lowest first, shared by the whole workspace."""

import time
from collections.abc import Iterable, Sequence

from clawban.adapters.linear import queries
from clawban.adapters.linear.client import Client
from clawban.adapters.linear.replies import Page, Place
from clawban.adapters.linear.translation import Scope, natural_id
from clawban.adapters.positions import Spacing
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.tickets import Card, Stage

_SPACING = Spacing(step=1000.0, least_gap=1e-5)
"""The least gap is well above the precision of a float that is as large as the time."""


def last_position() -> float:
    """Return a position behind all others without a read: the time, which outgrows them all."""
    return time.time()


def in_manual_order(places: Iterable[Place]) -> list[Place]:
    once = {place.id: place for place in places}
    return sorted(once.values(), key=lambda place: (place.sort_order, natural_id(place)))


def read_places(client: Client, scope: Scope, view_id: str | None) -> list[Place]:
    """Of the view's issues in the backlog."""
    variables = {"filter": scope.in_stages(Stage.BACKLOG), "view": view_id}
    with unless_gone():
        return in_manual_order(client.listing(queries.PLACES, Page[Place], variables))
    raise ClawbanError(
        Code.INVALID_CONFIG,
        "The view that orders the backlog is deleted, or is someone else's personal one.",
        "Run `clawban setup --force` with the id of a shared view.",
    )


def new_positions(places: Sequence[Place], card: Card, above: Card | None) -> dict[str, float]:
    """Return the positions to write, by uid, that put `card` right behind `above`, or first."""
    in_view = {place.id for place in places}
    for each in (card, above):
        if each and each.stage is Stage.BACKLOG and each.uid not in in_view:
            raise ClawbanError(
                Code.USAGE,
                f"{card.id} cannot be put there: {each.id} is not in the view that orders the "
                "backlog, and what is outside the view goes by last update.",
                f"Change the view's filters or {each.id} in Linear, so that the view shows it.",
            )
    others = [place for place in places if place.id != card.uid]
    start = next((i + 1 for i, place in enumerate(others) if above and place.id == above.uid), 0)
    low = others[start - 1].sort_order if start else None
    below = {place.id: place.sort_order for place in others[start:]}
    return _SPACING.insert(card.uid, low, below, end=last_position())
