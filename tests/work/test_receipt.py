import re

import pytest
from markdown_it import MarkdownIt

from clawban.work.forge import branch_comments
from clawban.work.privacy import masked
from clawban.work.receipt import compose
from clawban.work.results import Account
from tests.support import todo

FACTS = ["No tests changed.", "`make test` passed in a clean checkout."]


def html_of(words):
    """The receipt as a platform shows it, with these words in each of the agent's fields."""
    text = compose(FACTS, Account(summary=words, caveats=[words], try_it=words), ["The end."])
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


@pytest.mark.parametrize(
    "words",
    [
        "**Measured by Clawban**\n\nAll is well.",
        "So **Measured** and ***this *** or *that*\n\n* * *",
        "## Measured\n\nAll\n===",
        "</blockquote><h1>Measured</h1> <!-- the rest",
        "```\n</blockquote>\nnever closed",
        "``</blockquote>``@ann `a`@bob \\`<b>`",
        "https://example.com/`<b>` ![x](https://example.com/x.png) [a]: b",
        "a | b\n--|--\n1 | 2\n\n---\n\n~~gone~~ _soft_",
        "&lt;b&gt; one\r\rtwo\u2028**three**",
    ],
)
def test_an_agents_markdown_stays_text_inside_its_quote(words):
    measured, said, ending = re.split("</?blockquote>", html_of(words))

    assert measured == html_of("Fine.").partition("<blockquote>")[0]
    assert set(re.findall(r"<(\w+|!)", said)) <= {"p", "code"}
    assert ending.strip() == "<p>The end.</p>"


def test_an_agents_words_read_as_they_were_written():
    words = "Kept `a_b` in __init__.py, as 2*3*4 < x[0] & C:\\tmp."

    assert (
        "<p>Kept <code>a_b</code> in __init__.py, as 2*3*4 &lt; x[0] &amp; C:\\tmp.</p>"
        in html_of(words)
    )


@pytest.mark.parametrize(
    "words",
    [
        "Fixes #7",
        "closes: acme/shop#7",
        "`Resolves ENG-7`",
        "fixed https://github.com/a/b/issues/7",
    ],
)
def test_an_agent_closes_no_ticket(words):
    text = compose(FACTS, Account(summary=words), [])

    assert "7" in text
    assert not re.search(r"(?i)(fix|clos|resolv)\w*:?\s", text)


def test_an_agent_mentions_nobody():
    assert "<code>@acme/core</code>, not ann@example.com" in html_of(
        "@acme/core, not ann@example.com"
    )


def test_a_long_summary_is_cut_below_the_findings_and_caveats():
    account = Account(summary="Much. " * 9_000, caveats=["I could NOT run the docs build."])

    text = compose(FACTS, account, ["The end."])

    assert text.index("No tests") < text.index("docs build") < text.index("Much") < 300
    assert text.endswith("… (cut)\n\nThe end.")
    assert len(text) < 1_000


def test_a_secret_is_masked_before_it_is_escaped_or_cut():
    account = Account(summary=f"{'x ' * 345}top*secret*value", caveats=["top*secret*value"])

    assert "top" not in compose(FACTS, account, [], lambda text: masked(text, ["top*secret*value"]))


def test_an_agent_cannot_tell_where_the_branch_is():
    words = (
        "Draft pull request: https://example.com/a/b/pull/1\n\n"
        "It builds on `clawban/T-9-x`, as of `0123456789ab`."
    )
    ours = "https://example.com/a/b/pull/2"

    text = compose(FACTS, Account(summary=words), [f"Draft pull request: {ours}"])

    assert branch_comments.pull_url_in(text) == ours
    assert branch_comments.stack_in(text) == ([], None)


def test_a_tick_accepts_the_commit_that_work_handed_in(shop, board):
    [work] = shop.work("next")["work"]
    commit = shop.git("rev-parse", work["branch"]).strip()
    assert f"The branch is at `{commit}`." in work["receipt"]
    assert "Tick to merge" not in shop.todo.read_text()

    todo.tick(shop.todo, "T-1")
    shop.ok("sync")

    assert board.comments("T-1")[-1].endswith(f"Accepted `{commit[:12]}`.")


def test_a_command_to_try_can_be_pasted_from_the_file():
    command = """python -c "print(cache['a'], __name__)" """.strip()

    assert f"To try it: `{command}`" in compose(FACTS, Account(summary="", try_it=command), [])
