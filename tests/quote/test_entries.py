"""How a comment is shown: as an entry, a question line or a suggestion."""

import pytest

from mdbridge.quote.entries import format_entry, format_suggestion, key_sentence, undated

DAY = "2026-12-24"
HEAD = f"> **Ann, {DAY}:**"

ENTRIES = {
    "a paragraph starts on the head's line": ("Yes.\nToday.", f"{HEAD} Yes.\n> Today."),
    "a list starts below it": ("- a\n- b", f"{HEAD}\n>\n> - a\n> - b"),
    "so does code": ("```\na\n```", f"{HEAD}\n>\n> ```\n> a\n> ```"),
    "so does a table": ("a|b\n-|-", f"{HEAD}\n>\n> a|b\n> -|-"),
    "blocks get a blank line between them": ("a\n- b", f"{HEAD} a\n>\n> - b"),
    "the text is guarded": ("a\nAnswer: b", f"{HEAD} a\n> \u2060Answer: b"),
    "an underlined heading gets a #": ("a\nb\n===\nc\n---", f"{HEAD} \u2060# a b\n>\n> \u2060## c"),
    "an HTML comment is left out": ("a\n\n<!-- b -->", f"{HEAD} a"),
    "unless there is nothing else": ("<!-- b -->", f"{HEAD} <\u2060!-- b --\u2060>"),
}


@pytest.mark.parametrize(("comment", "shown"), ENTRIES.values(), ids=ENTRIES)
def test_a_comment_as_an_entry(comment, shown):
    assert format_entry("Ann", DAY, comment) == shown


@pytest.mark.parametrize(
    ("name", "shown"),
    [("ann_lee", "ann_lee"), ("_ann_", "ann"), ("**ci[bot]**", "cibot"), ("a\n%%b", "a b")],
)
def test_a_name_holds_no_markdown(name, shown):
    assert format_entry(name, DAY, "Yes.") == f"> **{shown}, {DAY}:** Yes."


@pytest.mark.parametrize(
    ("length", "shown", "last"),
    [(50, 50, "> a"), (51, 16, "> *This is cut. The whole text is in the ticket.*")],
)
def test_an_entry_shows_50_lines_or_says_that_it_is_cut(length, shown, last):
    lines = format_entry("Ann", DAY, "a\n" * length).split("\n")
    assert (sum(line.endswith(" a") for line in lines), lines[-1]) == (shown, last)


@pytest.mark.parametrize(
    ("text", "expected"),
    [(f"{HEAD} By, {DAY}.", f"> **Ann:** By, {DAY}."), (f"> By, {DAY}.", f"> By, {DAY}.")],
)
def test_only_the_head_loses_its_date(text, expected):
    assert undated(text) == expected


QUESTION_LINES = {
    "the last sentence that asks": ("Why? Two ways. Which one? Say so.", "Which one?"),
    "or else the first": ("Pick one. Say so.", "Pick one."),
    "an abbreviation ends no sentence": ("So. A vs. B, e.g. today?", "A vs. B, e.g. today?"),
    "a full-width mark ends one": ("好\u3002行\uff1f", "行\uff1f"),
    "code does not ask": ("See this.\n\n```\nwhy?\n```", "See this."),
    "marks are dropped": ("- Use **Redis**?", "Use Redis?"),
    "code alone is shown as it is": ("```\na\n```", "``` a ```"),
    "it has at most 80 characters": ("a" * 100, "a" * 79 + "…"),
}


@pytest.mark.parametrize(("question", "line"), QUESTION_LINES.values(), ids=QUESTION_LINES)
def test_the_question_line(question, line):
    assert key_sentence(question) == line


def test_a_suggestion_is_one_guarded_line():
    assert format_suggestion("Cache it.\n%%Soon") == "Suggestion: Cache it. %\u2060%Soon"
