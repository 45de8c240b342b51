"""Any change inside a description's code is sent, and no line of it misleads the app."""

import pytest

from mdbridge.quote.compare import gist
from mdbridge.sync.conversation import reading
from tests.sync.desk import GUARD, prepared, table

BODY = """Sum `a * b` up:

```js
x = a + b * c
f(1, 2, 'no')
```

```yaml
cart:
  comment: keep this
  ttl: 30
```"""
EDITS = {
    "brackets": ("a + b * c", "(a + b) * c"),
    "a comma": ("1, 2", "12"),
    "quotes": ("'no'", "no"),
    "indentation": ("  ttl", "ttl"),
    "spacing in a span": ("`a * b`", "`a *b`"),
}


def a_body_with_code(desk):
    desk.ok("create", "--title", "Keep carts", "--body", BODY)
    desk.ok("sync")


def as_0_2_0_wrote_it(desk):
    """Its hidden lines have a digest of the description's gist."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "meaning", gist)
        a_body_with_code(desk)


present, released = prepared(a_body_with_code), prepared(as_0_2_0_wrote_it)


@pytest.fixture(params=["present", "released"])
def desk(request):
    return request.getfixturevalue(request.param)


def test_a_file_that_was_not_edited_sends_nothing(desk):
    desk.sync_quietly()

    assert "Not sent:" not in desk.text


@table(("old", "new"), EDITS)
def test_an_edit_of_code_is_sent(desk, old, new):
    desk.edit(old, new)

    desk.sync()

    assert (desk.column("body"), desk.said()) == ([BODY.replace(old, new)], [])


@table(("old", "new"), EDITS)
def test_the_board_s_edit_of_code_is_shown(desk, old, new):
    desk.set_body(BODY.replace(old, new))

    desk.sync_quietly()

    assert old not in desk.text
    assert new in desk.text


def test_an_edit_of_prose_leaves_the_board_s_edit_of_code(desk):
    theirs = BODY.replace(*EDITS["brackets"])
    desk.set_body(theirs)
    desk.edit("Sum", "Add")

    desk.sync()

    assert desk.column("body") == [theirs.replace("Sum", "Add")]


def test_reformatted_code_that_the_board_has_changed_too_is_held_and_not_posted(desk):
    desk.set_body(BODY.replace("1, 2", "3, 4"))
    desk.edit("'no')", '"no");')

    desk.sync_quietly()

    assert '"no");' in desk.text
    assert "Not sent: the code in this description was changed here" in desk.text


@pytest.mark.parametrize("line", ["Follow-up: later", "Q: why", "**Question:** why", "comment: a"])
def test_an_agent_s_line_becomes_no_question_in_the_app(present, line):
    present.ok("ask", "T-1", "--text", f"Ready?\n\n{line}\n\n```\n{line}\n```")

    present.sync_quietly()

    assert line not in present.text
    assert present.text.count(line.replace(":", f"{GUARD}:")) == 2


@table(
    ("typed", "shown"),
    {
        "a checkbox": ("- [ ] Test it", "- ¦[ ] Test it"),
        "a numbered checkbox": ("1. [x] Test it", "1. ¦[x] Test it"),
        "a heading": ("## Steps", "¦## Steps"),
        "a line like a question": ("Reminder: test it", "Reminder¦: test it"),
    },
)
def test_what_would_mislead_the_app_is_guarded_once_it_is_sent(present, typed, shown):
    present.type_after("` up:", f"\n>\n> {typed}")

    present.sync()

    assert present.column("body") == [BODY.replace(" up:", f" up:\n\n{typed}")]
    assert shown.replace("¦", GUARD) in present.quote()
