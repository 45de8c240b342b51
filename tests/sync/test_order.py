from hypothesis import given
from hypothesis import strategies as st

from mdbridge.sync.hidden_line import HIGHEST_RANK
from mdbridge.sync.read.order import Slot, read_order

ranks = st.one_of(st.none(), st.integers(1, 40), st.integers(HIGHEST_RANK - 5, HIGHEST_RANK))


@given(st.lists(ranks, max_size=12))
def test_new_ranks_rise_and_then_rest(old):
    names = list(map(str, range(len(old))))
    new = read_order(list(map(Slot, names, old))).ranks
    assert list(new.values()) == sorted(set(new.values()))
    assert all(0 < rank <= HIGHEST_RANK for rank in new.values())
    assert read_order(list(map(Slot, names, new.values()))) == (new, [])


@given(st.permutations("abcdefg"))
def test_the_drags_give_a_board_that_agreed_the_files_order(shown):
    board = sorted(shown)
    for drag in read_order([Slot(ref, board.index(ref) + 1) for ref in shown]).drags:
        places = [board.index(ref) for ref in (drag.ref, *drag.others)]
        board.insert(min(places) if drag.is_up else max(places), board.pop(places[0]))
    assert board == shown
