"""A pass parses only what has changed, and ends as one that parses everything."""

import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clawban.app.project import open_project
from clawban.bridge import catalog
from clawban.bridge.profile import STAGE_TAGS
from mdbridge.document import items
from mdbridge.quote.compare import gist, wording
from mdbridge.sync import untouched
from mdbridge.sync.conversation.shown import digest_of
from mdbridge.sync.facts import Options
from mdbridge.sync.hidden_line import HiddenLine, digest
from mdbridge.sync.read.skipping import IdleItems
from mdbridge.sync.tracker import Profile
from tests.support.cli import Clawban
from tests.support.todo import answer, entry, retype
from tests.sync.steps import append, on_board, replies

TICKETS = 7
OWN = "- [ ] T-9 Job 9 #backlog\n- [ ] Milk\n- A note\n1. [ ] First\n2. Second\n- [ ] Tea\n"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    clawban = Clawban(tmp_path_factory.mktemp("prepared"))
    clawban.ok("setup", "--adapter", "local")
    for number in range(1, TICKETS + 1):
        clawban.ok("create", "--title", f"Job {number}", "--body", "Details.")
    for number in (2, 5):
        clawban.ok("ask", number, "--text", "Which?")
    clawban.ok("sync")
    append(clawban.todo, OWN)
    clawban.ok("sync")
    return clawban.folder


@pytest.fixture
def clawban(prepared, tmp_path):
    return Clawban(shutil.copytree(prepared, tmp_path / "project"))


@pytest.fixture
def parsed(monkeypatch):
    """The ids of the tickets whose lines reach the parser whole."""
    found, parse = set(), items.parse

    def spy(text):
        found.update(re.findall(r"(T-\d) .*\n  <!--", text))
        return parse(text)

    monkeypatch.setattr(items, "parse", spy)
    return found


def test_only_what_changed_on_either_side_is_parsed(clawban, parsed):
    answer(clawban.todo, "T-5", "This")
    clawban.ok("start", "T-3")
    clawban.ok("sync")

    assert parsed == {"T-3", "T-5"}
    assert (replies(clawban, "T-5"), "#inprogress" in entry(clawban.todo, "T-3")) == (
        ["This"],
        True,
    )


def test_what_a_first_pass_wrote_is_not_parsed_by_the_second(clawban, parsed):
    clawban.todo.unlink()
    clawban.ok("sync")
    clawban.ok("sync")

    assert parsed == {f"T-{TICKETS}"}  # The last item always is.


def test_tickets_that_are_skipped_while_they_wait_are_named_but_not_loaded(clawban, monkeypatch):
    loaded, load = set(), catalog._load_card

    def spy(text):
        loaded.add((card := load(text)).id)
        return card

    clawban.ok("ask", "T-3", "--text", "When?")
    monkeypatch.setattr(catalog, "_load_card", spy)
    clawban.ok("sync")

    assert loaded == {"T-3"}
    assert "answer T-2 “Job 2”, T-3 “Job 3”, T-5 “Job 5”\n" in clawban.todo.read_text()


def test_a_pass_with_nothing_to_do_leaves_the_memory_as_it_is(clawban):
    clawban.todo.unlink()
    for _ in range(2):
        clawban.ok("sync")
    cache = clawban.folder / ".clawban" / "cache.db"
    before = cache.read_bytes()

    clawban.ok("sync")

    assert cache.read_bytes() == before


def test_a_changed_config_forgets_the_memory(clawban, parsed):
    clawban.configure(answered="clear")
    clawban.ok("sync")

    assert len(parsed) == TICKETS


def set_own_tasks_apart(clawban):
    """A numbered list that a pass has not seen before has its whole section parsed."""
    clawban.todo.write_text(clawban.todo.read_text().replace(OWN, f"\n## Mine\n\n{OWN}"))


def sync_without_cache(clawban):
    """As on a large file, where a pass first looks for the items that nobody has touched."""
    (clawban.folder / ".clawban" / "cache.db").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(untouched, "FEWEST_ITEMS", 0)
        return result_of_sync(clawban)


def test_with_no_cache_only_what_was_touched_on_either_side_is_parsed(clawban, parsed):
    set_own_tasks_apart(clawban)
    answer(clawban.todo, "T-5", "This")
    clawban.ok("edit", "T-3", "--body", "Other details.")
    sync_without_cache(clawban)

    assert parsed == {"T-3", "T-5", "T-7"}  # The last one has the heading in its item.
    assert replies(clawban, "T-5") == ["This"]
    assert "Other details." in entry(clawban.todo, "T-3")


def test_a_line_with_the_digest_of_a_former_description_is_not_untouched(clawban, monkeypatch):
    retype(clawban.todo, "T-3", "Details.", "Details. %%")  # Holds the description as it is.
    for number in (3, 4):
        clawban.ok("edit", number, "--title", f"Work {number}", "--body", "Other details.")
    clawban.ok("sync")
    held = entry(clawban.todo, "T-3")
    head = "".join(held.splitlines(keepends=True)[:2])
    text = clawban.todo.read_text().replace(held, f"{head}  > Other details.\n")
    monkeypatch.setattr(untouched, "FEWEST_ITEMS", 0)

    with open_project(clawban.folder) as project:
        options = Options(share=project.config.share)
        found = untouched.untouched_items(text, project.sync.tracker(), project.state, options)

    numbers = {re.search(r"#(\d)", ref)[1] for item in found.values() for ref in item.revisions}
    assert "Work 3" in head
    assert numbers == {"1", "2", "4", "5", "6", "7"}


def write_as_0_2_0(clawban):
    """Give T-4 some code, and each line the digests that release 0.2.0 would have given it."""
    clawban.ok("edit", "T-4", "--body", "Details. Run `a  b`.")
    clawban.ok("sync")
    with open_project(clawban.folder) as project:
        index = project.sync.index()
    text = clawban.todo.read_text()
    for line in index.lines.values():
        released = replace(
            line.hidden,
            bases={"title": digest(line.title(""))},
            body=digest(gist(line.description)),
            talk=digest_of(wording(own.text) for own in line.place.quote.bot_texts),
        )
        text = text.replace(*(each.words(index.profile)["t"] for each in (line.hidden, released)))
    today = clawban.todo.read_text()
    clawban.todo.write_text(text)
    return today


@pytest.mark.parametrize("fewest_items", [0, 200])
def test_lines_of_0_2_0_get_new_digests_and_keep_their_dates(
    clawban, parsed, monkeypatch, fewest_items
):
    set_own_tasks_apart(clawban)
    today = write_as_0_2_0(clawban)
    assert clawban.todo.read_text() != today
    (clawban.folder / ".clawban" / "cache.db").unlink()
    monkeypatch.setattr(untouched, "FEWEST_ITEMS", fewest_items)
    parsed.clear()

    assert clawban.ok("sync", "--dry-run")["steps"] == []
    assert clawban.ok("sync")["steps"] == []

    assert clawban.todo.read_text() == today
    assert len(parsed) == (TICKETS if fewest_items else 1)


def test_an_edit_of_code_that_the_digest_of_0_2_0_misses_is_not_untouched(clawban):
    set_own_tasks_apart(clawban)
    write_as_0_2_0(clawban)
    retype(clawban.todo, "T-4", "`a  b`", "`a b`")
    sync_without_cache(clawban)

    assert clawban.ok("show", "T-4")["ticket"]["body"] == "Details. Run `a b`."


def test_a_warning_counts_the_lines_that_were_not_parsed(clawban):
    copy = entry(clawban.todo, "T-3")
    retype(clawban.todo, "T-6", "- [ ] T-6", f"{copy}- [ ] T-6")
    lines = clawban.todo.read_text().splitlines()
    first, second = (number for number, line in enumerate(lines, 1) if "T-3" in line)

    [warning] = clawban.ok("sync")["warnings"]

    assert warning.startswith(f"Lines {first} and {second}: copies")


TYPED = [
    *["Answer: a", "  > Answer: b", "Answer: both:", "- plain", "- [ ] New #agent", "3. [ ] c", ""],
    *["```", "  ```", "<!--", "-->", "<div>", "---", "  ---", "words", "## Tickets", "## Bot Log"],
    *["<<<<<<< HEAD", "- [ ] T-4 Job 4", "* * *", "  - [ ] Child"],
    *["  > quoted", "  > > nested", "  wrapped", "  > - bullet", "  >", "  > %%mine%%", "  > %%"],
    *["- Bullet #agent", "Nothing waits for you.", "- ## Nothing waits for you"],
]
places = st.integers(0, 70)
tickets = st.integers(1, TICKETS)


def type_line(text, at, words):
    lines = text.splitlines(keepends=True)
    lines.insert(at % (len(lines) + 1), f"{words}\n")
    return "".join(lines)


def delete_line(text, at):
    lines = text.splitlines(keepends=True)
    return "".join(line for number, line in enumerate(lines) if number != at % len(lines))


def copy_item(text, source, target):
    found = items.cut_items(text)
    found.insert(target % len(found), found[source % len(found)])
    return "".join(found)


def replace_in_item(text, at, change):
    found = items.cut_items(text)
    found[at % len(found)] = found[at % len(found)].replace(*change)
    return "".join(found)


CHANGES = [
    *[("[ ]", "[x]"), ("#backlog", "#blocked"), ("Job", "Work"), ("\n", "\r\n"), ("- ", "* ")],
    *[("Answer:", "Answer: c"), ("Answer:", "Answer: d\n  wrapped"), ("You: ", "You: more ")],
    *[("Details.", "Details, edited."), ("** Which?", "** Which? This"), (" v=2", " v=2 words")],
]
STATEMENTS = [
    "UPDATE tickets SET title = title || '!' WHERE id = ?",
    "UPDATE tickets SET stage = NULL, closed = 1 WHERE id = ?",
    "UPDATE tickets SET stage = 'backlog', closed = 0 WHERE id = ?",
    "UPDATE tickets SET body = body || ' More.' WHERE id = ?",
    "DELETE FROM tickets WHERE id = ?",
    "INSERT INTO comments (ticket, author, body) VALUES (?, 'me', 'A reply')",
    "INSERT OR IGNORE INTO tickets (id, title, stage, position) VALUES (9, 'Job 9', 'backlog', ?)",
]
edits = st.one_of(
    st.tuples(st.just(type_line), places, st.sampled_from(TYPED)),
    st.tuples(st.just(delete_line), places),
    st.tuples(st.just(copy_item), places, places),
    st.tuples(st.just(replace_in_item), places, st.sampled_from(CHANGES)),
    st.tuples(st.just(on_board), st.sampled_from(STATEMENTS), tickets),
)


def undated(token):
    """All else that a hidden line holds. A new ticket's uid has a random end."""
    record = HiddenLine.read({"t": token[0]}, Profile("clawban", "", tuple(STAGE_TAGS.values())))
    return repr(record and replace(record, at=None, ticket=record.ticket.partition("~")[0]))


def result_of_sync(clawban):
    """Without what differs from run to run: the folder, times and random tokens."""
    told = clawban.run("sync", "--json").stdout.replace(str(clawban.folder), "")
    text = re.sub(r"\d\d:\d\dZ", "", clawban.todo.read_bytes().decode())
    return (
        told,
        re.sub(r"(?<= t=)\S+", undated, text),
        on_board(clawban, "SELECT title, body, stage, closed FROM tickets"),
        on_board(clawban, "SELECT ticket, body FROM comments"),
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sync", "is_upgrade"),
    [(result_of_sync, False), (sync_without_cache, False), (sync_without_cache, True)],
)
@settings(max_examples=60)
@given(st.lists(st.lists(edits, max_size=3), min_size=2, max_size=4))
def test_the_result_is_that_of_a_pass_with_no_memory(prepared, sync, is_upgrade, rounds):
    with tempfile.TemporaryDirectory() as folder:
        clawban = Clawban(shutil.copytree(prepared, Path(folder, "with")))
        if sync is sync_without_cache:
            set_own_tasks_apart(clawban)
        if is_upgrade:
            write_as_0_2_0(clawban)
        for number, changes in enumerate(rounds):
            for change, *arguments in changes:
                if change is on_board:
                    on_board(clawban, *arguments)
                else:
                    text = clawban.todo.read_bytes().decode()
                    clawban.todo.write_bytes(change(text, *arguments).encode())
            twin = Clawban(shutil.copytree(clawban.folder, Path(folder, f"without{number}")))
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(IdleItems, "load", lambda _: {})
                expected = sync(twin)

            assert sync(clawban) == expected
