"""Guarding a ticket's text, and taking the guards out. In the tables, `¦` is a guard, U+2060."""

import pytest

from mdbridge.quote.guards import guard, guard_line, guard_own_text, unguard


def visible(text):
    return text.replace("\u2060", "¦")


GUARDED = {
    "prose and lists need none": ("Keep:\n\n- a\n1. *b*", "Keep:\n\n- a\n1. *b*"),
    "a heading": ("## Steps", "¦## Steps"),
    "a tag is no heading": ("#urgent", "#urgent"),
    "an underline": ("Steps\n---", "Steps\n¦---"),
    "a checkbox": ("- [ ] a\n  1. [x] b", "- ¦[ ] a\n  1. ¦[x] b"),
    "a link definition, and its address": ("[a]: https://b.c", "¦[a]: https:¦//b.c"),
    "an answer's label": ("**answer:** no", "¦**answer:** no"),
    "the other labels": (
        "You: a\nSuggestion: b\nNot sent: c",
        "¦You: a\n¦Suggestion: b\n¦Not sent: c",
    ),
    "the head of an entry": ("> **Ann, 2026-12-24:** a", "> ¦**Ann, 2026-12-24:** a"),
    "a private span": ("%%a%%", "%¦%a%¦%"),
    "a marker": ("<!-- bot: a -->", "<¦!-- bot: a --¦>"),
    "a tag of HTML, and its address": ('<a href="https://b.c">', '<¦a href="https:¦//b.c">'),
    "an autolink needs none": ("<https://b.c>", "<https://b.c>"),
    "code needs none": ("```\n# a\n%%b%%\n```", "```\n# a\n%%b%%\n```"),
    "but a marker in code does": ("`<!-- bot: a -->`", "`<¦!-- bot: a -->`"),
    "no line starts after a code span": ("`a` # b `c`\n# d", "`a` # b `c`\n¦# d"),
    "an open fence is closed": ("- ```\n  a", "- ```\n  a\n  ```"),
    "an entity for a letter is decoded first": ("&#65;nswer: a", "¦Answer: a"),
    "an entity for syntax stays": ("&lt;b&gt;", "&lt;b&gt;"),
    "line ends and leading tabs are made regular": ("a\r\n\tb\rc\xa0d", "a\n    b\nc d"),
    "what nests too deeply is shown as code": (">" * 21 + " a", f"```\n{'>' * 21} a\n```"),
    "so is what guards cannot make safe": ("    ```\na", "````\n    ```\na\n````"),
}


@pytest.mark.parametrize(("text", "guarded"), GUARDED.values(), ids=GUARDED)
def test_guarding_a_ticket_s_text(text, guarded):
    assert visible(guard(text)) == guarded


ONE_LINE = {
    "lines are joined": ("a\n\nb", "a b"),
    "a label is guarded anywhere": ("Is the answer: no?", "Is the answer¦: no?"),
    "it cannot end its marker": ("a --> b", "a --¦> b"),
    "code is no shelter": ("`%%a`", "`%¦%a`"),
}


@pytest.mark.parametrize(("text", "guarded"), ONE_LINE.values(), ids=ONE_LINE)
def test_guarding_text_for_a_marker_s_line(text, guarded):
    assert visible(guard_line(text)) == guarded


OWN_TEXT = {
    "headings and private spans stay": ("# a\n%%b%%", "# a\n%%b%%"),
    "a label would end the description": ("You: a", "¦You: a"),
    "an open comment would run on": ("a <!-- b\n%%c", "a <!-¦- b\n%¦%c"),
    "an open fence is closed": ("```\na", "```\na\n```"),
}


@pytest.mark.parametrize(("text", "guarded"), OWN_TEXT.values(), ids=OWN_TEXT)
def test_guarding_the_person_s_own_text(text, guarded):
    assert visible(guard_own_text(text)) == guarded


LONG = "word " * 13 + "end"
UNGUARDED = {
    "no guard reaches the board": ("¦## a %¦%", "## a %%"),
    "a formatter's needless escapes go": (r"cart\_store \& 2 \* 3", "cart_store & 2 * 3"),
    "an escape that matters stays": (r"\&amp; a\_b", r"\&amp; a_b"),
    "a backslash in code stays": (r"`a\_b`", r"`a\_b`"),
    "a backslash before a letter stays": (r"C:\temp", r"C:\temp"),
    "an encoded space is a space": ("a&#x20;b", "a b"),
    "a guarded address loses its escapes": (r"https:¦//a.b/c\-d", "https://a.b/c-d"),
    "a heading that a formatter wrapped is joined": (f"¦# {LONG}\nmore", f"# {LONG} more"),
    "a line typed below a short heading is not": ("¦# Steps\nmore", "# Steps\nmore"),
}


@pytest.mark.parametrize(("text", "sent"), UNGUARDED.values(), ids=UNGUARDED)
def test_unguarding_text_for_the_board(text, sent):
    assert unguard(text.replace("¦", "\u2060")) == sent
