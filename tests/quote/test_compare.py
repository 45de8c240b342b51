"""Telling a formatter's rewrite from an edit."""

import pytest

from mdbridge.quote.compare import gist, meaning, wording, words

REWRITES = {
    "wrapping": ("One two.", "One\ntwo."),
    "guards": ("\u2060# a", "# a"),
    "composed accents": ("caf\xe9", "cafe\u0301"),
    "bullets": ("* a\n* b", "- a\n\n- b"),
    "the numbers of a list": ("1. a\n1. b", "1) a\n2) b"),
    "marks of emphasis": ("*a* __b__", "_a_ **b**"),
    "needless escapes": ("a_b", r"a\_b"),
    "a heading's style and final stop": ("Steps:\n===", "# Steps"),
    "a rule's style": ("***", "---"),
    "a table's padding": ("|a|b|\n|-|-|", "| a   | b   |\n| --- | --- |"),
    "brackets around an address": ("https://a.b/c", "<https://a.b/c>"),
    "brackets around www": ("www.a.com", "<www.a.com>"),
    "a reversed link": ("(a)[https://b.c]", "[a](https://b.c)"),
    "a capital tick": ("- [X] a", "- [x] a"),
    "quotes around a link's title": ("[a]: b 'c'", '[a]: b "c"'),
    "the style of a code block": ("    a", "~~~\na\n~~~"),
    "spaces at the end of a line of code": ("```\na  \n```", "```\na\n```"),
    "a guard in code": ("```yaml\ncomment\u2060: a\n```", "```yaml\ncomment: a\n```"),
    "a wrapped code span": ("`a\nb`", "`a b`"),
}
EDITS_OF_CODE = {
    "brackets": ("```js\na + b * c\n```", "```js\n(a + b) * c\n```"),
    "quotes": ("```yaml\na: no\n```", "```yaml\na: 'no'\n```"),
    "a comma": ("```js\nf(1, 2)\n```", "```js\nf(12)\n```"),
    "indentation": ("```py\nif a:\n  b\n  c\n```", "```py\nif a:\n  b\nc\n```"),
    "a line break": ("```sh\nrm a\nb\n```", "```sh\nrm a b\n```"),
    "spacing in a span": ("`rm a *`", "`rm a*`"),
    "a symbol in a span": ("`a_b`", "`a*b`"),
    "code in a list": ("- a\n\n      b  c", "- a\n\n      b c"),
    "a shell's prompt": ("```sh\n$ ls\n```", "```sh\nls\n```"),
    "Prettier in code": (
        "```css\na{top:.50px;color:#FFF}\n```",
        "```css\na { top: 0.5px; color: #fff; }\n```",
    ),
}
EDITS = {
    "a word": ("Use Redis.", "Use Postgres."),
    "case": ("redis", "Redis"),
    "punctuation": ("Sure.", "Sure?"),
    "a symbol": ("x = 15", "x != 15"),
    "a link's target": ("[a](https://b.c)", "[a](https://b.d)"),
    "a paragraph becomes a heading": ("a", "# a"),
    "a paragraph becomes a quote": ("a", "> a"),
    "an item is nested": ("- a\n- b", "- a\n  - b"),
    "brackets in code": ("```py\na + b * c\n```", "```py\n(a + b) * c\n```"),
    "a number in formatted code": ("```js\nx = 10\n```", "```js\nx = 100\n```"),
    "the language of code": ("```py\na\n```", "```rb\na\n```"),
}


@pytest.mark.parametrize(("before", "after"), REWRITES.values(), ids=REWRITES)
def test_a_formatter_s_rewrite_keeps_the_meaning(before, after):
    assert meaning(before) == meaning(after)


@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_the_meaning(before, after):
    assert meaning(before) != meaning(after)


@pytest.mark.parametrize(("before", "after"), EDITS_OF_CODE.values(), ids=EDITS_OF_CODE)
def test_any_change_inside_code_changes_the_meaning_and_keeps_the_gist(before, after):
    assert meaning(before) != meaning(after)
    assert gist(before) == gist(after)


def test_a_gist_is_spelt_as_the_stored_digests_expect():
    assert (
        gist("# Steps:\n\n- a\n\n> b\n\n---\n\n```sh\n$ ls\n```") == "# Steps 1- a > b --- `sh ls `"
    )


WORDINGS = {
    "case and marks do not count": ("**Use** _Redis_", "use redis"),
    "nor do a list's numbers": ("1. a\n> 2) b", "a b"),
    "nor do entities": ("a&nbsp;b", "a b"),
    "a guard parts no word": ("an\u2060swer", "answer"),
    "an accent belongs to its letter": ("cafe\u0301", "caf\xe9"),
    "an emoji is a word": ("ok👍", "ok 👍"),
    "a decimal loses its spare zeros": ("0.50 100", ".5 100"),
    "an address made a link counts once": ("[www.a.b](http://www.a.b)", "www a b"),
    "also with its scheme": ("[https://a.b](https://a.b)", "https a b"),
}


@pytest.mark.parametrize(("text", "expected"), WORDINGS.values(), ids=WORDINGS)
def test_the_wording_of_a_text(text, expected):
    assert wording(text) == expected


def test_each_word_knows_where_it_stands():
    assert words("**Use** Redis") == [("use", 2, 5), ("redis", 8, 13)]
