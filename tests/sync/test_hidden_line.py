"""The hidden line takes a further field, state or key of `share` without a new layout."""

from dataclasses import replace

from mdbridge.sync.hidden_line import HiddenLine, Sharing
from mdbridge.sync.tracker import Profile

PROFILE = Profile("clawban", "local:ab12", ["backlog", "blocked"])
PLAIN = HiddenLine("local:ab12#7", "backlog", "19b0", {"title": "abcdef", "due": "2027-01-15"})


def test_the_fields_of_format_2_need_only_the_token():
    words = PLAIN.words(PROFILE)
    assert (list(words), HiddenLine.read(words, PROFILE)) == (["v", "t"], PLAIN)


def test_further_words_come_back_and_leave_the_token_as_it_is():
    wider = PLAIN.with_base("size", "large").with_sharing("size", Sharing.PRIVATE)
    words = wider.words(PROFILE)
    assert words == PLAIN.words(PROFILE) | {"size": "large", "share.size": "2"}
    assert HiddenLine.read(words, PROFILE) == wider


def test_a_further_state_comes_back():
    hidden = replace(PLAIN, state="frozen")
    assert HiddenLine.read(hidden.words(PROFILE), PROFILE) == hidden
