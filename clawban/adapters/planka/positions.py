"""The numbers by which Planka orders things. It makes room itself where two come too close."""

from collections.abc import Iterable, Mapping

from clawban.adapters.positions import Spacing
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Card

_SPACING = Spacing(step=65_536, floor=0)


def position_after(taken: Iterable[float]) -> float:
    return _SPACING.between(max(taken, default=None), None)


def position_before(taken: Iterable[float]) -> float:
    return _SPACING.between(None, min(taken, default=None))


def position_between(
    backlog: Mapping[str, float], card: Card, above: Card | None, below: Card | None
) -> float:
    """Return the position that puts `card` between two neighbours in the backlog list.

    One neighbour is enough, for an agent may just have taken the other.
    """
    if card.uid not in backlog:
        raise ClawbanError(
            Code.USAGE,
            f"Card {card.id} is not in the backlog list, so it has no place in the order.",
            "Put it in the backlog first.",
        )
    others = sorted(position for uid, position in backlog.items() if uid != card.uid)
    if not below or not others:
        return position_after(others)
    if not above:
        return position_before(others)
    if above.uid in backlog:
        low = backlog[above.uid]
        return _SPACING.between(low, min((each for each in others if each > low), default=None))
    if below.uid in backlog:
        high = backlog[below.uid]
        return _SPACING.between(max((each for each in others if each < high), default=None), high)
    raise ClawbanError(
        Code.USAGE,
        f"Cards {above.id} and {below.id} have left the backlog, so {card.id} was not moved.",
        "Look at the order with `clawban list`, then move it again.",
    )
