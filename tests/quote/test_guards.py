"""Guarding a ticket's text, and taking the guards out. In the tables, `¦` is a guard, U+2060."""

import random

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
    "a line that the app takes for a question": (
        "Follow-up: a\nq: b\n**Question:** c\n> Reminder: d\n\nA comment: e",
        "Follow-up¦: a\nq¦: b\n**Question¦:** c\n> Reminder¦: d\n\nA comment: e",
    ),
    "even in code": ("```yaml\na:\n  comment: b\n```", "```yaml\na:\n  comment¦: b\n```"),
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
    "a formatter's needless escapes go": (r"cart\_store a\&b 2 \* 3", "cart_store a&b 2 * 3"),
    "also in a link": (r"[a\_b](c?d\&e=\(f\))", r"[a_b](c?d&e=\(f\))"),
    "and beside escapes that matter": (r"\_a\_ b\_c \[WIP]", r"\_a\_ b_c [WIP]"),
    "a guarded checkbox loses its escape": (r"- ¦\[ ] a", "- [ ] a"),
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


TYPED_BACKSLASHES = [
    *(r"\# a", r"\[a](b)", r"\*a\*", r"\*a b\*", r"\_\_init\_\_", r"\~\~a\~\~", r"\<div>"),
    *(r"- \[ ] a", r"see \#12", r"a \& b", r"1 \< 2", r"\[a\]", "`a&#x20;b`", r"`a\_b`"),
    *(r"C:\temp\_build", r"D:\_old", r"C:\logs\*.txt", r".\_site", r"\\nas\_share", r"src\app\_x"),
    *(r"^\d+\*$", r"\[\w+\]", r"^\*", r"\*\.py", r"a\\\_b"),
]


@pytest.mark.parametrize("text", TYPED_BACKSLASHES)
def test_a_backslash_that_was_typed_arrives(text):
    assert unguard(text) == text


@pytest.mark.parametrize("seed", range(200))
def test_only_the_formatter_s_escapes_and_the_guards_are_taken_out(seed):
    escaped = [r"cart\_store", r"2 \* 3", r"\[WIP]", r"a\&b"]
    syntax = ["## Steps", "- [ ] a", "Q: why?", "%%time", "<b>", "```yaml\ncomment: a\\_b\n```"]
    parts = random.Random(seed).choices([*TYPED_BACKSLASHES, *escaped * 3, *syntax * 2], k=6)
    typed = (part.replace("\\", "") if part in escaped else part for part in parts)

    assert unguard(guard("\n\n".join(parts))) == "\n\n".join(typed)
