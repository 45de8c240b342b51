"""A `%%` or an HTML comment that may be meant literally is held, and never cut out in silence."""

import random

import pytest

from mdbridge.sync import ticket_line
from mdbridge.sync.plan import description
from mdbridge.sync.read import agent_tasks
from tests.sync.desk import ASKING, GUARD, a_question, prepared, table

desk = prepared(a_question)

DOUBTFUL = {
    "two magics": "Start with %%time, NOT with %%capture please",
    "two percentages": "Between 5%% NOT and 10%% of them",
    "a pair inside a word": "Match a%%NOT%%b too",
    "a comment in a sentence": "Put <!-- NOT-ignore --> above the table",
    "a comment before the full stop": "Use <!-- NOT-ignore -->.",
}
PRIVATE = {
    "between words": ("Use %%secret%% Redis", "Use Redis"),
    "with spaces inside": ("Use %% secret %% Redis", "Use Redis"),
    "before a comma": ("Redis %%secret%%, please", "Redis, please"),
    "a comment between sentences": ("Redis. <!-- secret --> Soon.", "Redis. Soon."),
    "a comment at the end": ("Redis <!-- secret -->", "Redis"),
    "a comment at the start": ("<!-- secret --> Redis", "Redis"),
    "a comment after a bullet": ("Use:\n> - <!-- secret --> Redis", "Use:\n- Redis"),
}
PLACES = {
    "an answer": (ASKING, ASKING + " {}"),
    "an entry": ("would work.", "would work. {}"),
    "a description": ("lost on restart.", "lost on restart. {}"),
    "a title": ("T-2 Dark mode", "T-2 {}"),
    "a new task": ("## Tickets", "- [ ] {} #agent\n\n## Tickets"),
    "a new task's text": ("## Tickets", "- [ ] Tidy up #agent\n  {}\n\n## Tickets"),
}


def note(desk):
    [line] = (line for line in desk.text.splitlines() if "Not sent:" in line)
    return line.replace(GUARD, "")


@pytest.fixture
def as_released(monkeypatch):
    """Sync as 0.2.0 did, which took each such span for private."""

    def sync(desk):
        with monkeypatch.context() as patch:
            for module in (ticket_line, description, agent_tasks):
                patch.setattr(module, "doubt_in", lambda *_: None)
            patch.setattr(agent_tasks, "doubt_in_title", lambda _: None)
            desk.sync()

    return sync


@table(("old", "new"), PLACES)
@table("typed", DOUBTFUL)
def test_it_is_held_until_it_is_put_in_backticks(desk, old, new, typed):
    desk.edit(old, new.format(typed))

    desk.sync_quietly()

    assert typed in desk.text
    assert "may be meant literally. To send it as typed, put it in `backticks`." in note(desk)
    assert "NOT" not in note(desk)

    desk.edit(typed, f"Type `{typed}`")
    desk.sync()

    assert typed in str(desk.board())
    assert "Not sent:" not in desk.text


@table(("typed", "sent"), PRIVATE)
def test_what_is_plainly_private_holds_nothing(desk, typed, sent):
    desk.type_after(ASKING, f" {typed}")

    desk.sync()

    assert desk.said() == [sent]


@table(("old", "new"), {name: PLACES[name] for name in ("a title", "a new task")})
def test_a_title_is_not_cut_at_a_lone_opener(desk, old, new):
    desk.edit(old, new.replace("{} #agent", "#agent {}").format("Use %%time in each cell"))

    desk.sync_quietly()

    assert "%% hides the rest of the title" in note(desk)


@pytest.mark.parametrize(
    "title",
    [
        "Use %%time in cells #agent",
        "Match <!-- in pages #agent",
        "Use %%time #agent and not %%capture",
    ],
)
def test_a_span_that_hides_the_tag_gets_a_note(desk, title):
    desk.edit("## Tickets", f"- [ ] {title}\n\n## Tickets")
    desk.sync_quietly()
    desk.sync_quietly()
    assert "To send it as typed, put it in `backticks`." in note(desk)

    desk.edit(title, "Use `%%time` #agent")
    desk.sync()

    assert desk.column("title")[-1] == "Use `%%time`"
    assert "Not sent:" not in desk.text


@pytest.mark.parametrize(
    "typed",
    [
        "- [ ] Not yet %% #agent %%",
        "- [ ] Not yet <!-- #agent -->",
        "- [ ] Use %%time in cells",
        "- [ ] Explain `#agent` and %%time",
        "- [x] Use %%time in cells #agent",
        "%%\n- [ ] Use %%time #agent and not %%capture\n%%",
    ],
)
def test_a_tag_that_is_plainly_hidden_gets_none(desk, typed):
    desk.edit("## Tickets", f"{typed}\n\n## Tickets")
    desk.sync_quietly()
    assert "Not sent:" not in desk.text


@table("typed", DOUBTFUL)
def test_one_in_a_sent_answer_holds_nothing_that_follows(desk, as_released, typed):
    desk.type_after(ASKING, f" {typed}")
    old_copy = desk.text
    as_released(desk)
    [sent] = desk.said()
    desk.save(old_copy)
    desk.sync_quietly()

    desk.type_after(typed, "\n> Use the above.")
    desk.sync()
    desk.ok("ask", "T-1", "--text", "When?")
    desk.sync()
    desk.type_after("When? --> Answer:", " Today.")
    desk.sync()

    assert desk.said() == [sent, "Use the above.", "Today."]
    assert "Not sent:" not in desk.text


def test_one_in_a_sent_description_holds_no_other_edit(desk, as_released):
    desk.type_after("lost on restart.", "\n>\n> Put <!-- secret --> above.")
    as_released(desk)

    desk.edit("lost on restart.", "lost on deploy.")
    desk.sync()

    assert desk.column("body")[0] == "Carts are lost on deploy.\n\nPut above."


def test_one_in_a_task_that_became_a_ticket_is_not_held_in_an_old_copy(desk, as_released):
    desk.edit("## Tickets", "- [ ] Tidy up #agent\n  Put <!-- secret --> above.\n\n## Tickets")
    old_copy = desk.text
    as_released(desk)

    desk.save(old_copy)
    desk.sync_quietly()

    assert "Not sent:" not in desk.text


@pytest.mark.parametrize("seed", range(40))
def test_an_answer_arrives_character_for_character_or_is_held(desk, seed):
    literal = ["%%time", "5%%x", "a%%b", "<!-- c --> d"]
    plain = ["use", "#ff0000", "__init__.py", r"C:\a\_b", r"\*a\*", "`%%a%%`", "5%", "2 * 3"]
    parts = random.Random(seed).choices([*literal, *plain * 2], k=6)
    typed = " ".join(["Then", *parts, "please"])
    desk.type_after(ASKING, f"\n>\n> {typed}")

    desk.sync()

    is_held = not set(parts).isdisjoint(literal)
    assert (desk.said(), "Not sent:" in desk.text) == ([] if is_held else [typed], is_held)
