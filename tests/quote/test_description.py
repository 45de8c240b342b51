"""A ticket's body as its description, and the person's edits merged back into the body."""

import pytest

from mdbridge.quote.description import changed_blocks, description_of, is_branch, merge_description

CUT = "*The description goes on in the ticket.*"


def items(count):
    return "\n".join(f"- item {number}" for number in range(count))


DESCRIPTIONS = {
    "prose is shown as it is": ("One.\n\nTwo.", "One.\n\nTwo."),
    "headings and boxes are guarded": ("# A\n- [ ] b", "\u2060# A\n\n- \u2060[ ] b"),
    "spare blank lines go": ("\nOne.\n\n\n\nTwo.\n", "One.\n\nTwo."),
    "a template's comment is left out": ("<!-- Say why. -->\n\nOne.", "One."),
    "60 lines are shown whole": (items(60), items(60)),
    "more are cut": (items(61), f"{items(60)}\n\n{CUT}"),
    "the cut falls between blocks": ("One.\n\n" + "a\n" * 60, f"One.\n\n{CUT}"),
    "a first block is cut, and closed": (
        "```\n" + "a\n" * 70,
        "```\n" + "a\n" * 59 + f"```\n\n{CUT}",
    ),
}


@pytest.mark.parametrize(("body", "shown"), DESCRIPTIONS.values(), ids=DESCRIPTIONS)
def test_a_body_as_a_description(body, shown):
    assert description_of(body) == shown


CHANGES = {
    "a rewrite is no change": ("* _a_\n* b", "- *a*\n- b", []),
    "a paragraph": ("One.\n\nNew.", "One.\n\nTwo.", ["New."]),
    "each list item is a block": ("- a\n- c", "- a\n- b", ["- c"]),
    "guards and the line about the cut are none": (f"\u2060# A\n\n{CUT}", "# A", []),
}


@pytest.mark.parametrize(("typed", "known", "changed"), CHANGES.values(), ids=CHANGES)
def test_the_blocks_that_are_new(typed, known, changed):
    assert changed_blocks(typed, known) == changed


# The body, the description as the person left it, and the new body.
EDITS = {
    "a rewrite changes no byte": ("* _a_\n* b", "- *a*\n- b", "* _a_\n* b"),
    "only the touched paragraph changes": ("_A_\n\n\nB", "*A*\n\nC", "_A_\n\n\nC"),
    "line ends are kept": ("A\r\n\r\nB", "A\n\nC\nD", "A\r\n\r\nC\r\nD"),
    "a hidden comment is kept": ("<!-- c -->\n\nA", "B", "<!-- c -->\n\nB"),
    "what is below the cut is kept": (items(61), f"- x\n{items(60)}\n\n{CUT}", f"- x\n{items(61)}"),
    "an empty body is filled": ("", "A", "A"),
    "a paragraph is added at the top": ("B", "A\n\nB", "A\n\nB"),
    "in the middle": ("A\n\nC", "A\n\nB\n\nC", "A\n\nB\n\nC"),
    "at the end": ("A", "A\n\nB", "A\n\nB"),
    "the first is deleted with its blank line": ("A\n\nB", "B", "B"),
    "so is a middle one": ("A\n\nB\n\nC", "A\n\nC", "A\n\nC"),
    "so is the last": ("A\n\nB", "A", "A"),
    "an item is deleted": ("- a\n- b\n- c", "- a\n- c", "- a\n- c"),
    "a new item takes the list's bullet": ("* a\n* c", "- a\n- b\n- c", "* a\n* b\n* c"),
    "or its number's mark": ("1) a", "1. a\n2. b", "1) a\n2) b"),
    "a numbered item below bullets stays one": ("- a", "- a\n\n1. b", "- a\n\n1. b"),
    "a block of the same kind gets no blank line": ("# A\nB", "# A\n\nC", "# A\nC"),
    "one of another kind does": ("A\n# B\nC", "A\n\nD\n\nC", "A\n\nD\n\nC"),
    "no guard is sent": ("- [ ] a", "- \u2060[x] a", "- [x] a"),
    "a stray space goes": ("A", "B \nC ", "B\nC"),
    "but not in code": ("A", "```\nb \n```", "```\nb \n```"),
}


@pytest.mark.parametrize(("body", "typed", "merged"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_only_what_was_touched(body, typed, merged):
    assert merge_description(description_of(body), typed, body, editable=True) == (merged, "")


# The person and the board both start from "A", "B". Theirs, the board's, the new body, the comment.
BOTH_EDITED = {
    "different blocks are both changed": ("A\n\nMine", "Board\n\nB", "Board\n\nMine", ""),
    "in the same block the board wins": ("A\n\nMine", "A\n\nBoard", "A\n\nBoard", "Mine"),
    "also over a deletion": ("A", "A\n\nBoard", "A\n\nBoard", ""),
    "the same edit is made once": ("A\n\nSame", "A\n\nSame", "A\n\nSame", ""),
    "more may follow it": ("A\n\nSame\n\nMore", "A\n\nSame", "A\n\nSame\n\nMore", ""),
    "an addition follows the nearest block left": ("A\n\nB\n\nMine", "A", "A\n\nMine", ""),
}


@pytest.mark.parametrize(
    ("typed", "body", "merged", "comment"), BOTH_EDITED.values(), ids=BOTH_EDITED
)
def test_the_board_has_changed_too(typed, body, merged, comment):
    assert merge_description("A\n\nB", typed, body, editable=True) == (merged, comment)


def test_an_edit_becomes_a_comment_if_the_platform_would_lose_formatting():
    assert merge_description("A\n\nB", "A\n\nC\n\nD", "A\n\nB", editable=False) == (
        "A\n\nB",
        "C\n\nD",
    )


@pytest.mark.parametrize(
    ("edited", "typed", "expected"),
    [
        ("Base\n\nOne", "Base", True),
        ("Base\n\nOne", "Other base", True),
        ("Base\n\nOne", "Top\n\nBase", True),
        ("First", "Base\n\nMore", True),
        ("First", "Second", False),
        ("Base\n\nOne", "Base\n\nTwo", False),
        ("Base\n\nOne", "One\n\nBase", False),
        ("Base\n\nOne\n\nTwo", "Base\n\nTwo", False),
    ],
)
def test_whether_a_text_goes_on_from_before_an_edit(edited, typed, expected):
    assert is_branch("Base", edited, typed) is expected
