import random
import uuid

from hypothesis import given
from hypothesis import strategies as st

from clawban.adapters.linear.marks import marked_id, read_mark
from clawban.core.marks import Kind, Mark


def hex_digits(count):
    return st.text("0123456789abcdef", min_size=count, max_size=count)


@given(st.builds(Mark, st.sampled_from(Kind), hex_digits(14), st.none() | hex_digits(8)))
def test_a_mark_survives_as_a_version_4_id_of_its_own_issue(mark):
    id_ = uuid.UUID(marked_id(mark, "here"))

    assert id_.version == 4
    assert read_mark(id_, "here") == mark
    assert read_mark(id_, "elsewhere") is None


def test_a_random_id_is_no_mark():
    bits = random.Random(1).getrandbits

    assert not any(read_mark(uuid.UUID(int=bits(128), version=4), "here") for _ in range(20_000))


def test_an_id_that_is_stored_in_linear_keeps_its_meaning():
    stored = uuid.UUID("24048d15-9e26-4af3-989a-bcdef87d71e6")

    assert read_mark(stored, "here") == Mark(Kind.ANSWER, "0123456789abcd", "89abcdef")
