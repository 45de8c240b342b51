"""Plane's manual order, which goes by each item's `sort_order`."""

from collections.abc import Iterable

from clawban.adapters.plane.replies import Item
from clawban.adapters.positions import Spacing

SPACING = Spacing(step=10000, least_gap=0.001)
"""The step is what Plane leaves between new items.

Ties are common, because an item keeps its value when it changes state.
"""


def manual(items: Iterable[Item]) -> dict[str, float]:
    """Each `sort_order` by id, in the order that Plane shows: of equals, the newest first."""
    rows = sorted(
        (item.sort_order, -item.created_at.timestamp(), item.id)
        for item in items
        if item.sort_order is not None
    )
    return {item_id: sort_order for sort_order, _, item_id in rows}
