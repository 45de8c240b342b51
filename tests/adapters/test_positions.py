import pytest

from clawban.adapters.positions import Spacing

SPACING = Spacing(step=10, least_gap=1)


@pytest.mark.parametrize(
    ("floor", "low", "high", "position"),
    [
        (None, 10, 20, 15),
        (None, 0, 20, 10),
        (None, -20, None, -10),
        (None, None, 4, -6),
        (None, None, None, 10),
        (0, None, 4, 2),
        (0, None, None, 10),
    ],
)
def test_a_position_between_two_or_at_an_end(floor, low, high, position):
    assert SPACING._replace(floor=floor).between(low, high) == position


@pytest.mark.parametrize(
    ("low", "below", "end", "writes"),
    [
        (None, {"a": 5}, 100, [("new", -5)]),
        (None, {}, None, [("new", 10)]),
        (None, {}, 100, [("new", 100)]),
        (0, {"a": 2, "b": 2}, None, [("new", 1)]),
        (0, {"a": 0, "b": 1, "c": 8, "d": 8}, None, [("b", 6), ("a", 4), ("new", 2)]),
        (0, {"a": 0}, None, [("a", 20), ("new", 10)]),
        (0, {"a": 0}, 100, [("a", 100), ("new", 50)]),
        (200, {"a": 200}, 100, [("a", 202), ("new", 201)]),
    ],
)
def test_an_insertion_moves_the_fewest_tickets_and_the_last_one_first(low, below, end, writes):
    assert list(SPACING.insert("new", low, below, end).items()) == writes
