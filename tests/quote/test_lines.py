"""The lines of a text: their markers, their private spans and their blank lines."""

import pytest

from mdbridge.quote.lines import (
    only_markers_and_private,
    private_texts,
    read_lines,
    shared_text,
    with_blanks_between,
    without_spare_blanks,
)

PRIVACY = {
    "plain text is shared": ("Use Redis.", "Use Redis.", []),
    "%% is private": ("Yes. %%Ask Ann.%%", "Yes.", ["%%Ask Ann.%%"]),
    "an HTML comment is private": ("Yes. <!-- Ask Ann. -->", "Yes.", ["<!-- Ask Ann. -->"]),
    "a private span leaves one space": ("Yes. %%Hm.%% Today.", "Yes. Today.", ["%%Hm.%%"]),
    "a private span may run over lines": ("A\n%%b\n\nc%%\nD", "A\n\nD", ["%%b\n\nc%%"]),
    "each span is private by itself": ("%%a%%\nB\n%%c%%", "B", ["%%a%%", "%%c%%"]),
    "a marker is neither shared nor private": ("Yes. <!-- bot: suggested -->", "Yes.", []),
    "nothing is private in a code span": ("`%%a%%` `<!-- b -->`", "`%%a%%` `<!-- b -->`", []),
    "nothing is private in a fence": ("```\n%%a%%\n```", "```\n%%a%%\n```", []),
    "nor in a fence of tildes": ("~~~\n<!-- a -->\n~~~", "~~~\n<!-- a -->\n~~~", []),
    "nor in a list item's fence": ("- ```\n  %%a%%\n  ```", "- ```\n  %%a%%\n  ```", []),
    "an escaped comment is text": (r"\<!-- a -->", r"\<!-- a -->", []),
    "escaped backticks make no code": (r"\` %%a%% \`", r"\` \`", ["%%a%%"]),
}


@pytest.mark.parametrize(("text", "shared", "private"), PRIVACY.values(), ids=PRIVACY)
def test_what_is_shared_and_what_is_private(text, shared, private):
    assert (shared_text(text), private_texts(text)) == (shared, private)


MARKERS = {
    "a line may have none": ("Yes.", "", "Yes."),
    "it may start the line": ("<!-- bot: suggested --> Idea", "suggested", " Idea"),
    "case and spacing do not count": ("A<!--BOT:  question:  Why?-->", "question: Why?", "A"),
    "the first counts": ("<!-- bot: a --><!-- bot: b -->", "a", "<!-- bot: b -->"),
    "in code it is text": ("`<!-- bot: a -->`", "", "`<!-- bot: a -->`"),
}


@pytest.mark.parametrize(("text", "marker", "rest"), MARKERS.values(), ids=MARKERS)
def test_the_marker_of_a_line(text, marker, rest):
    (_, line), _ = read_lines(["Above.", text])
    assert (line.marker, line.without_marker) == (marker, rest)


UNCLOSED = {
    "all is closed": ("%%a%%\n```\nb\n```", None),
    "a fence": ("a\n```py\nb", 1),
    "a shorter fence closes nothing": ("````\nb\n```", 0),
    "a comment": ("a\n\n<!-- b", 2),
    "a private span": ("a %%b", 0),
    "the first of several": ("a\n<!-- b\n%%c", 1),
}


@pytest.mark.parametrize(("text", "index"), UNCLOSED.values(), ids=UNCLOSED)
def test_the_line_that_opens_what_nothing_closes(text, index):
    assert read_lines(text.split("\n"))[1] == index


def test_a_label_in_a_fence_starts_nothing():
    lines, _ = read_lines(["  You: a", "```", "You: b", "```"])
    assert [line.is_code for line in lines] == [False, False, True, True]
    assert [line.starts_with("You:") for line in lines] == [True, False, False, False]


COMMENTS = {
    "words go, and their lines stay": ("a\nb", "\n"),
    "comments keep their lines": ("a\nb %%c%%\nd", "\n%%c%%\n"),
    "a space parts two on a line": ("<!-- bot: a --> b %%c%%", "<!-- bot: a --> %%c%%"),
    "code goes": ("`%%a%%`", ""),
}


@pytest.mark.parametrize(("text", "kept"), COMMENTS.values(), ids=COMMENTS)
def test_a_text_without_its_words(text, kept):
    assert only_markers_and_private(text) == kept


BLANK_LINES = {
    "none stays at either end": (["", "a", " "], ["a"]),
    "several become one": (["a", "", " ", "b"], ["a", "", "b"]),
    "those in code stay": (["```", "", "", "```"], ["```", "", "", "```"]),
    "a blank text is empty": (["", ""], []),
}


@pytest.mark.parametrize(("texts", "kept"), BLANK_LINES.values(), ids=BLANK_LINES)
def test_spare_blank_lines(texts, kept):
    assert without_spare_blanks(texts) == kept


def test_one_blank_line_stands_between_parts():
    assert with_blanks_between(["a", ""], [], [" "], ["", "b", "c"]) == ["a", "", "b", "c"]
