"""The real Prettier and markdownlint rewrite the file, and none of that is the person's typing."""

import subprocess

import pytest

from tests.support.cli import Clawban
from tests.support.tools import MARKDOWNLINT, PRETTIER, need
from tests.sync.steps import edit, on_board, replies, ticket

FORMATTERS = {
    "prettier": (PRETTIER, "--no-config", "--write"),
    "prettier wrapping": (PRETTIER, "--no-config", "--write", "--prose-wrap", "always"),
    "markdownlint": (MARKDOWNLINT, "--fix"),
}

LONG = (
    "Carts are lost whenever the shop restarts, which happens on each deploy and on most nights, "
    "and the people who lose them seldom come back to fill them again."
)
UNUSED = "[unused]: https://example.com/u\n"
TEXTS = {
    "long lines": f"{LONG}\n{LONG}\n\n- {LONG}\n\n> {LONG}",
    "bullets": "Keep:\n* items\n* coupons\n\nDrop:\n\n+ views\n+ clicks\n\nAsk:\n\n-   Ann\n-   Bo",
    "adjoining lists": "- one\n- two\n* three\n* four\n+ five",
    "nested lists": "* cart\n    * items\n        + price\n    * coupon\n* user\n\n  Signed in.",
    "numbered lists": "1) build\n1) test\n   - unit\n1) ship\n\nThen:\n\n3. rest\n7. repeat",
    "checklists": "- [ ] write it\n- [x] plan it\n  * [X] ask Ann\n\n1. [ ] ship it",
    "headings": "# Goal\nKeep carts.\n\n###  Steps: ###\n\nDetails\n-------\n\nMore\n====\n\n#hash",
    "tables": "Sizes:\n\n|store|ms|\n|:-|-:|\n|Redis|1|\n|`a\\|b`|12|\n\n"
    "name | use\n--- | ---\na | b",
    "js": "Try:\n```js\nconst cart = {'id':1,items:[1,2,],}\nfor(const a of b) f(x=>x*.50)\n```",
    "json": '```json\n{"ttl":30,"stores":["redis",\n"postgres"],"on":{}}\n```',
    "yaml": "```yaml\ncart:\n    ttl:   30\n    stores: [ 'redis',postgres ]\n"
    "    all:\n    - a\n```",
    "callouts": "Follow-up: soon\n\n**Question:** why?\n\n```yaml\na:\n  comment: keep this\n```",
    "css": "```css\na{color:#FFF;margin:0.50em}\n```",
    "html fence": "```html\n<div class='a'><p>Hi<br>there</p><!-- shown --></div>\n```",
    "sh": "Run:\n\n```sh\n$ make  test\n$ echo 'a_b' *\n```\n\n~~~\n\tplain %% text\n~~~",
    "indented code": "Like so:\n\n    cart.save()\n    cart.load()\n\nDone.",
    "emphasis": "_one_ *two* __three__ **four** ***five*** ~~six~~ user_id 2 * 3 a*b*c _x_y",
    "spaces in markup": "Use ** bold ** and ` code ` and [ a link ](https://example.com/a).",
    "bare URLs": "See https://example.com/a_b?x=1&y=2, www.example.com and ann@example.com.",
    "links": "[a](<https://example.com/a b> 'Title') ![b](c.png) <https://example.com> (d)[e.md]",
    "HTML": "<details>\n<summary>Log</summary>\n\nA <b>bold</b><br>line.\n\n"
    "</details>\n\n<!-- x -->",
    "entities": "Fish &amp; chips &copy; 2026 &lt;b&gt; &#35;7 a&nbsp;b AT&T \\* \\_ \\# 5 < 6",
    "link definitions": "See [the spec][s] and [^1].\n\n[s]: https://example.com/s 'Spec'\n"
    f"{UNUSED}\n[^1]: A footnote.",
    "HTML with URLs": '<img src="https://example.com/a.png" />\n\n'
    'See <a href="https://example.com/a">the docs</a>.',
    "long heading": f"## {LONG}",
    "heading with links": "# Shop" + " [![A b](https://a.example/a.svg)](https://b.example)" * 3,
    "spaced fence": "``` sh\nmake\n```",
    "reference links": "[a] or [b]\n\n[a]: https://example.com/a\n[b]: https://example.com/b",
    "breaks and rules": "One  \ntwo\\\nthree \n\n\n\n***\n\n___\n\nfour\tfive",
    "quotes": ">Ann said:\n>>  keep them\n\n> Bo did not.",
    "other scripts": "购物车在重启后丢失,请使用Postgres保存。" * 6 + " Налоги 🛒",
}
WITH_UNTIDY_CODE = ("js", "json", "yaml", "css", "html fence", "sh", "spaces in markup")
FENCED = "Like this:\n\n```js\nconst ttl = {'days':30}\n```\n\n* and _soon_"


@pytest.fixture(params=FORMATTERS)
def reformat(request):
    tool, *options = FORMATTERS[request.param]
    need(tool)

    def run(path):
        before = path.read_bytes()
        done = subprocess.run(
            [tool.program, *options, path.name], cwd=path.parent, capture_output=True, check=False
        )
        # markdownlint exits with 1 for what it cannot fix.
        assert done.returncode in ((0, 1) if tool is MARKDOWNLINT else (0,)), done.stderr
        assert path.read_bytes() != before

    return run


@pytest.fixture
def empty(tmp_path):
    clawban = Clawban(tmp_path)
    clawban.ok("setup", "--adapter", "local")
    clawban.configure(settle=0)
    clawban.todo.write_text("# Shop\n* [ ] A task of my own, which _each_ formatter changes\n")
    return clawban


def create(clawban, title, body="Carts are lost."):
    return clawban.ok("create", "--title", title, "--body", body)["ticket"]["id"]


def board(clawban):
    tickets = on_board(clawban, "SELECT id, title, body, stage, closed FROM tickets")
    return {
        title: (*rest, [comment["body"] for comment in ticket(clawban, f"T-{number}")["comments"]])
        for number, title, *rest in tickets
    }


def notes(clawban):
    return clawban.todo.read_text().count("bot: note")


def unindented(clawban):
    """markdownlint leaves the quote lines that it adds without indentation, which a pass mends."""
    return [line.lstrip() for line in clawban.todo.read_text().splitlines()]


def visible(clawban):
    return [line for line in unindented(clawban) if not line.startswith("<!-- bot: clawban")]


def type_answer(clawban, question, text):
    first, *rest = text.split("\n")
    lines = "".join(f"\n  > {line}".rstrip(" ") for line in rest)
    edit(clawban.todo, f"{question} --> Answer:", f"{question} --> Answer: {first}{lines}")


def assert_nothing_is_sent(clawban, reformat):
    clawban.ok("sync")
    before, noted = board(clawban), notes(clawban)

    reformat(clawban.todo)
    formatted = unindented(clawban)

    assert clawban.ok("sync")["warnings"] == []
    assert board(clawban) == before
    assert notes(clawban) == noted, clawban.todo.read_text()
    # Or else the formatter and the watcher would take turns for ever.
    assert unindented(clawban) == formatted


def test_bodies_keep_their_bytes(empty, reformat):
    for name in sorted(TEXTS.keys() - WITH_UNTIDY_CODE):
        create(empty, name, TEXTS[name])

    assert_nothing_is_sent(empty, reformat)


def test_a_body_follows_its_formatted_code_and_nothing_is_posted(empty, reformat):
    names = [create(empty, name, f"_So_:\n\n{TEXTS[name]}") for name in WITH_UNTIDY_CODE]
    empty.ok("sync")
    reformat(empty.todo)
    formatted = visible(empty)

    assert empty.ok("sync")["warnings"] == []

    assert visible(empty) == formatted
    assert [ticket(empty, name)["comments"] for name in names] == [[]] * len(names)
    assert all(ticket(empty, name)["body"].startswith("_So_:") for name in names)
    assert empty.ok("sync")["changed"] is False


def test_titles_stay(empty, reformat):
    for title in (LONG, "Store user_id * 2", "See https://example.com/a_b", "<b> & _co_ [WIP]"):
        create(empty, title)

    assert_nothing_is_sent(empty, reformat)


def test_the_conversation_is_no_answer(empty, reformat):
    for name, text in TEXTS.items():
        each = create(empty, name)
        for verb in ("comment", "update", "suggest", "ask"):
            empty.ok(verb, each, "--text", text)
    empty.ok("complete", create(empty, "Done"), "--summary", "\n\n".join(TEXTS.values()))

    assert_nothing_is_sent(empty, reformat)


@pytest.mark.parametrize("is_asked_again", [False, True])
def test_sent_answers_are_not_sent_again(empty, reformat, is_asked_again):
    tickets = {name: create(empty, name) for name in TEXTS}
    for name, each in tickets.items():
        empty.ok("ask", each, "--text", f"And {name}?")
    empty.ok("sync")
    for name, text in TEXTS.items():
        # markdownlint deletes an unused definition, and that is a change of the answer's words.
        type_answer(empty, f"And {name}?", f"Like so.\n\n{text.replace(UNUSED, '')}")
    empty.ok("sync")
    assert [name for name, each in tickets.items() if len(replies(empty, each)) != 1] == []
    if is_asked_again:
        for each in tickets.values():
            empty.ok("ask", each, "--text", "Anything else?")

    assert_nothing_is_sent(empty, reformat)


def test_the_waiting_heading_is_known_again(empty, reformat):
    empty.ok("ask", create(empty, "Keep a_b, *c* and www.a.org."), "--text", "Why?")
    empty.ok("complete", create(empty, "Why not?!"), "--summary", "Done.")

    assert_nothing_is_sent(empty, reformat)

    assert empty.todo.read_text().count("## Waiting for you: answer T-1 “Keep") == 1


def test_a_note_and_a_suggestion_are_no_answer(empty, reformat):
    name = create(empty, "Keep carts")
    empty.ok("ask", name, "--text", f"{LONG} Redis or Postgres?")
    empty.ok("suggest", name, "--text", f"{LONG} See https://example.com/a_b and *soon*.")
    empty.ok("sync")
    edit(empty.todo, "#blocked", "#inprogress #inreview")
    empty.ok("sync")
    assert "Not sent:" in empty.todo.read_text()
    before = board(empty)

    reformat(empty.todo)
    empty.ok("sync")

    assert board(empty) == before
    assert notes(empty) == 1


@pytest.mark.parametrize("when", ["before the pass", "after the pass", "on a stale copy"])
def test_an_answer_with_a_fence_is_posted_once(empty, reformat, when):
    name = create(empty, "Keep carts", TEXTS["bullets"])
    empty.ok("ask", name, "--text", "For how long?")
    empty.ok("sync")
    type_answer(empty, "For how long?", FENCED)
    typed = empty.todo.read_bytes()

    if when != "before the pass":
        empty.ok("sync")
    if when == "on a stale copy":
        empty.todo.write_bytes(typed)
    reformat(empty.todo)
    empty.ok("sync")

    [reply] = replies(empty, name)
    assert all(part in reply for part in ("Like this:", "```js\nconst ttl = {", "30", "soon"))
    assert when == "before the pass" or reply == FENCED
    assert ticket(empty, name)["body"] == TEXTS["bullets"]
    assert notes(empty) == 0
    assert empty.ok("sync")["changed"] is False


def test_an_edit_of_a_formatted_description_changes_one_block(empty, reformat):
    body = "\n\n".join(
        [TEXTS["bullets"], "Only on staging.", TEXTS["tables"], TEXTS["emphasis"], LONG]
    )
    name = create(empty, "Keep carts", body)
    empty.ok("sync")
    reformat(empty.todo)

    edit(empty.todo, "Only on staging.", "In production too.")
    empty.ok("sync")

    assert ticket(empty, name)["body"] == body.replace("Only on staging.", "In production too.")
    assert replies(empty, name) == []
