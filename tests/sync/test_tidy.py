import re
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdbridge import file
from mdbridge.document import parse, spelling
from mdbridge.errors import FileError
from mdbridge.sync.hidden_line import HiddenLine, digest
from mdbridge.sync.read.index import read
from mdbridge.sync.tidy import tidy
from mdbridge.sync.tracker import Profile
from tests.support.format1 import downgrade
from tests.support.todo import bot_log
from tests.sync.steps import append, edit, replies

ORDER = ("blocked", "inreview", "inprogress", "backlog")
PROFILE = Profile("tool", "b", ORDER)


def titles(clawban):
    return re.findall(r"^- \[.\] (\S+)", clawban.todo.read_text(), re.M)


def actions(result):
    return [(task["action"], task["title"]) for task in result["tasks"]]


def archive(clawban):
    return clawban.todo.with_name("TODO.archive.md").read_text()


@pytest.fixture
def finished(clawban):
    """T-1 has had a suggestion, and is ticked and closed."""
    clawban.ok("suggest", "T-1", "--text", "Try SQLite.")
    clawban.ok("sync")
    edit(clawban.todo, "[ ] T-1", "[x] T-1")
    clawban.ok("sync")
    return clawban


def test_finished_tickets_go_and_the_rest_are_ordered(finished):
    for title in "BCDE":
        finished.ok("create", "--title", title)
    finished.ok("sync")
    edit(finished.todo, "- [ ] T-3", "- [x] Mine\n- [ ] T-3")
    finished.ok("start", "T-4")
    finished.ok("complete", "T-4", "--summary", "Done.")
    finished.ok("start", "T-3")
    finished.ok("ask", "T-5", "--text", "Why?")

    assert ("dropped", "T-1 Keep carts") in actions(finished.ok("tidy"))
    assert titles(finished) == ["T-5", "Mine", "T-4", "T-3", "T-2"]
    assert (finished.ok("tidy")["changed"], finished.ok("sync")["changed"]) == (False, False)


def test_a_dry_run_only_tells(finished):
    before = finished.todo.read_bytes()
    assert "dropped  T-1 Keep carts" in finished.run("tidy", "--dry-run").stdout
    assert finished.todo.read_bytes() == before


def test_a_dry_run_counts_in_the_sync_that_comes_first(clawban):
    for title in "BC":
        clawban.ok("create", "--title", title)
    clawban.ok("sync")
    edit(clawban.todo, "[ ] T-1", "[x] T-1")
    clawban.ok("ask", "T-3", "--text", "Why?")

    foreseen = actions(clawban.ok("tidy", "--dry-run"))

    assert foreseen == [("dropped", "T-1 Keep carts"), ("moved", "T-2 B"), ("moved", "T-3 C")]
    assert foreseen == actions(clawban.ok("tidy"))


def test_an_answer_is_sent_before_its_ticket_goes(finished):
    edit(finished.todo, "(closed) -->", "(closed) --> Answer: Thanks")
    finished.ok("tidy")
    assert (replies(finished), titles(finished)) == (["Thanks"], [])


IN_DESCRIPTION = [
    ("restart.", "restart. Mine"),
    ("restart.", "restart.\n  > Mine"),
    ("on restart", "on [restart](Mine)"),
]


@pytest.mark.parametrize(
    ("old", "new"),
    [*IN_DESCRIPTION, ("SQLite.", "SQLite. Mine"), ("(closed) -->", "(closed) --> Mine")],
)
def test_shared_words_reach_the_board_before_their_ticket_goes(finished, old, new):
    edit(finished.todo, old, new)
    assert actions(finished.ok("tidy")) == [("dropped", "T-1 Keep carts")]
    ticket = finished.ok("show", "T-1")["ticket"]
    assert repr([ticket["body"], ticket["comments"]]).count("Mine") == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *IN_DESCRIPTION,
        ("Keep carts\n", "Keep carts #Mine\n"),
        ("SQLite.", "SQLite. %%Mine%%"),
        ("(closed) -->", "(closed) --> <!-- Mine -->"),
        ("(closed) -->", "(closed) -->\n  - [x] Mine"),
        ("(closed) -->", "(closed) -->\n\n  Mine"),
        ("(closed) -->", "(closed) -->\n  <!-- bot: note: Mine -->"),
    ],
)
def test_what_is_private_goes_to_the_archive_with_its_ticket(finished, old, new):
    finished.configure(share=[])
    finished.ok("sync")
    edit(finished.todo, old, new)
    assert [did for did, _ in actions(finished.ok("tidy"))] == ["dropped"]
    assert (new in archive(finished), "Mine" in finished.todo.read_text()) == (True, False)
    assert "bot: clawban" not in archive(finished)
    assert "Mine" not in finished.run("show", "T-1").stdout


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        (" Put <!-- this --> first.", "unsent words"),
        ("\n  - [ ] Mine", "open sub-tasks"),
        ("\n  - [x] Mine\n    - [ ] Too", "open sub-tasks"),
    ],
)
def test_a_closed_ticket_that_is_not_done_with_stays_last(finished, typed, reason):
    finished.ok("create", "--title", "Open")
    finished.ok("sync")
    edit(finished.todo, "(closed) -->", f"(closed) -->{typed}")
    assert reason in [task["reason"] for task in finished.ok("tidy")["tasks"]]
    assert titles(finished) == ["T-2", "T-1"]
    assert typed in finished.todo.read_text()


def test_a_cancelled_ticket_goes_too(clawban):
    edit(clawban.todo, "[ ] T-1", "[-] T-1")
    clawban.ok("tidy")
    assert titles(clawban) == []
    assert "- [-] T-1 Keep carts #wontfix\n" in archive(clawban)


def test_a_format_1_ticket_goes_with_the_persons_words(finished):
    downgrade(finished, "T-1")
    edit(finished.todo, "restart.", "restart. Mine")
    assert actions(finished.ok("tidy")) == [("dropped", "T-1 Keep carts")]
    assert "restart. Mine" in archive(finished)
    assert "Mine" not in finished.run("show", "T-1").stdout


def test_old_log_lines_go_and_the_persons_items_among_them_stay(finished):
    old = "- 2020-01-01T09:00Z T-9 Old | Q: Why? | A: So.\n"
    mine = "- [ ] Mine\n- See 2020-01-01T09:00Z too\n"
    append(finished.todo, f"- {datetime.now(UTC):%Y-%m-%dT%H:%MZ} New\n")
    log = bot_log(finished.todo)
    append(finished.todo, old + mine + old)
    finished.ok("tidy")
    assert (bot_log(finished.todo), archive(finished).count(old)) == (log + mine, 2)


@pytest.mark.parametrize("name", ["TODO.archive.md", "TODO.md"])
def test_a_tidy_that_is_cut_short_loses_and_doubles_nothing(finished, monkeypatch, name):
    def crash(path, *others):
        if path.name == name:
            raise FileError("unreadable_file", "The disk is full.", "Make room.")
        return replace(path, *others)

    replace, before = file.replace, finished.todo.read_text()
    with monkeypatch.context() as patch:
        patch.setattr(file, "replace", crash)
        assert finished.fails("tidy")[1] == "unreadable_file"
    assert finished.todo.read_text() == before

    finished.ok("tidy")
    assert (titles(finished), archive(finished).count("[x] T-1")) == ([], 1)


def test_the_archive_grows_at_its_end_and_is_as_private_as_the_file(finished):
    finished.todo.chmod(0o600)
    finished.ok("tidy")
    first = archive(finished)
    finished.ok("create", "--title", "Next")
    finished.ok("sync")
    finished.ok("close", "T-2")
    finished.ok("tidy")
    assert re.fullmatch(r"\n## Tidied on \S+\n\n- \[x] T-2 Next\n", archive(finished)[len(first) :])
    assert finished.todo.with_name("TODO.archive.md").stat().st_mode & 0o777 == 0o600


def test_another_boards_ticket_stays(finished):
    foreign = "- [x] X-1 Far\n  <!-- bot: clawban ticket=github:a/b#1 stage=closed -->\n"
    append(finished.todo, f"\n## Other\n\n{foreign}")
    finished.ok("tidy")
    assert titles(finished) == ["X-1"]


def ticket(bullet, name, stage):
    title = f"[x] {name} t" if stage == "closed" else f"[ ] {name} t #{stage}"
    record = HiddenLine(f"b#{name}", stage, bases={"title": digest("t")}, talk=digest(""))
    hidden = spelling.hidden("tool", record.words(PROFILE))
    return f"{bullet}{title}\n{' ' * len(bullet)}{hidden}"


def expand(sketch):
    """In a sketch, "- !", "- ." and "- x" are a blocked, a backlog and a finished ticket."""
    stages = {"!": "blocked", ".": "backlog", "x": "closed"}
    pattern = r"^(.* )([!.x])(\d*)$"
    return re.sub(pattern, lambda m: ticket(m[1], f"T{m[3]}", stages[m[2]]), sketch, flags=re.M)


def tidied(text):
    return tidy(read(parse(text), PROFILE), ORDER, datetime.now(UTC))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- .1\n- .2\n- !3", "- !3\n- .1\n- .2"),
        ("- .1\n- x2", "- .1"),
        ("- .1\n\n- x2\n\n- !3\n\n- x4\n", "- !3\n\n- .1\n"),
        ("# A\n\n- x1\n- x2\n\n# B\n", "# A\n\n# B\n"),
        ("- .1\n# B\n- !2\n", "- .1\n# B\n- !2\n"),
        ("- .1\n1. x2\n- !3\n", "- !3\n- .1\n"),
        ("1. x1\n2. .2\n3. !3\n", "1. !3\n2. .2\n"),
        ("9. .1\n   > a\n10. !2\n    > b\n", "9. !2\n   > b\n10. .1\n    > a\n"),
        ("- .1\n  - .2\n  - !3\n- !4\n", "- !4\n- .1\n  - !3\n  - .2\n"),
        ("- x1\n  - x2\n- x3\n  - .4\n", "- x3\n  - .4\n"),
        ("- x1\n  > Answer: a\n- .2\n", "- .2\n- x1\n  > Answer: a\n"),
    ],
)
def test_lists_keep_their_form(before, after, end):
    assert tidied(expand(before).replace("\n", end)).text == expand(after).replace("\n", end)


def test_a_nested_ticket_is_archived_once_and_at_the_top_level():
    result = tidied(expand("- .1\n  1. x2\n     Mine\n     - x3\n"))
    assert result.archived == ["- [x] T2 t\n  Mine\n  - [x] T3 t"]


def test_a_ticket_stays_if_it_opens_a_comment_that_keeps_others_private():
    text = expand("- x1\n\n  %% Not yet:\n- [ ] Drop the table #agent\n\n%%\n")
    assert tidied(text).text == text


def test_a_list_is_left_if_a_move_would_swallow_the_text_below():
    risky = "- .1\n  > a\n- !2\nMine\n\n"
    result = tidied(expand(f"{risky}# B\n- .3\n- !4\n"))
    assert result.text == expand(f"{risky}# B\n- !4\n- .3\n")
    assert [warning[:7] for warning in result.warnings] == ["Line 1:"]


BULLETS = ["- ", "- ", "- ", "  - ", "    - ", "1. ", "10. ", "> - "]
OWN = ["- [ ] MINE", "- MINE", "MINE", "> MINE", "# MINE", "Answer: MINE", "<!-- MINE", "```MINE"]
sketch_lines = st.one_of(
    st.tuples(st.sampled_from(BULLETS), st.sampled_from("!.x")).map("".join),
    st.tuples(st.sampled_from(["", "  ", "    "]), st.sampled_from(OWN)).map("".join),
)


@given(
    st.lists(st.tuples(sketch_lines, st.booleans()), max_size=10),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_nothing_of_the_persons_is_lost_and_twice_is_once(lines, end, final):
    sketch = "\n".join("\n" * gap + f"{line}{n}" for n, (line, gap) in enumerate(lines))
    text = (expand(sketch) + "\n" * final).replace("\n", end)
    result = tidied(text)
    once = result.text

    def kept(text):
        return Counter(re.findall(r"\S*MINE\d|T\d t #", text))

    assert kept("\n".join([once, *result.archived])) == kept(text)
    assert tidied(once).text == once
