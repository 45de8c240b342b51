"""What in the file is a task, a step, a checklist or the person's own."""

import re
import sqlite3
from contextlib import closing

from clawban.app.project import open_project
from mdbridge.sync.grace import GRACE_SECONDS, Grace
from mdbridge.sync.report import Report
from tests.sync.desk import prepared, table

desk = prepared(lambda desk: None)

RELEASE = "- [ ] Release #agent\n  1. [ ] Build\n  2. [ ] Sign secretly #me\n  3. [ ] Announce\n"


def plan(desk):
    """Each ticket as "title < parent > blocker"."""
    titles = {f"T-{n}": title for n, title in enumerate(desk.column("title"), 1)}
    signs = {"parent": "<", "blocked-by": ">"}
    found = []
    for name, title in titles.items():
        links = desk.ok("show", name)["ticket"]["links"]
        named = (
            f"{signs[e['relation']]} {titles[e['id']]}" for e in links if e["relation"] in signs
        )
        found.append(" ".join([title, *sorted(named)]))
    return found


def ready(desk):
    return [each["title"] for each in desk.ok("list", "--ready")["tickets"]]


def blocked(desk):
    return re.findall(r"T-\d+ (.*?)(?: after:\S+)? #blocked", desk.text)


def synced(desk, text):
    desk.save(text)
    return desk.sync()


def go_ahead(desk):
    (word,) = re.findall(r"confirm-\w+", desk.text)
    desk.save(f"{desk.text}\n{word}\n")
    desk.ok("sync")


STEPS = ["P", "1. A < P", "2. B < P > 1. A", "3. C < P > 2. B"]
SHAPES = {
    "numbered steps": ("- [ ] P #agent\n  1. [ ] A\n  2. [ ] B\n", ["P", "A < P", "B < P > A"]),
    "a finished step": (
        "- [ ] P #agent\n  1. [ ] A\n  2. [x] B\n  3. [ ] C\n",
        ["P", "A < P", "C < P > A"],
    ),
    "typed numbers": ("- [ ] P #agent\n  - [ ] 1. A\n  - [ ] 2. B\n  - [ ] 3. C\n", STEPS),
    "the app's chain": (
        "- [ ] P #agent\n  - [ ] 1\\. A\n    - [ ] 2\\. B\n      - [ ] 3\\. C\n",
        STEPS,
    ),
    "only the first is nested": ("- [ ] P #agent\n  - [ ] 1. A\n- [ ] 2. B\n- [ ] 3. C\n", STEPS),
    "flat sub-steps": (
        "# Plan #agent\n- [ ] 1. A\n- [ ] 1.1 B\n- [ ] 1.2 C\n- [ ] 2. D\n",
        ["1. A", "1.1 B < 1. A", "1.2 C < 1. A > 1.1 B", "2. D > 1. A"],
    ),
    "numbers that start again": (
        "# Plan #agent\n- [ ] 1. A\n  - [ ] 1. B\n- [ ] 2. C\n",
        ["1. A", "1. B < 1. A", "2. C > 1. A"],
    ),
    "a version is no step": ("- [ ] P #agent\n  - [ ] 3.12 support\n", ["P"]),
    "a finished plan": ("- [x] P #agent\n  1. [ ] A\n", []),
    "a heading's reach": (
        "- [ ] No\n## H #agent\n- [ ] A\n- [x] No\n- [-] No\n- [ ] No #me\n  - [ ] No\n"
        "### Deep\n- [ ] B\n### Mine #me\n- [ ] No\n## Other\n- [ ] No\n",
        ["A", "B"],
    ),
    "headings that are set aside": (
        "# H #agent\n- [ ] A\n## Ideas #later\n- [ ] No\n## Dropped #wontfix\n- [ ] No\n"
        "# G #agent #someday\n- [ ] No\n",
        ["A"],
    ),
    "never under Tickets": ("# H #agent\n- [ ] A\n## Tickets\n- [ ] No\n", ["A"]),
    "a heading in a comment or in code": (
        "%%\n# H #agent\n%%\n\n```\n# H #agent\n```\n- [ ] No\n",
        [],
    ),
    "the whole line is the title": (
        "# H #agent\n- [ ] From #ff0000 to #00aa55\n",
        ["From #ff0000 to #00aa55"],
    ),
    "a heading's quote": (
        "## Shop #agent\n\n> Why.\n\n1. [ ] A\n2. [ ] B\n",
        ["Shop", "A < Shop", "B < Shop > A"],
    ),
    "Logseq": (
        "# H #agent\n- TODO A\n- DOING B\n- DONE No\n- CANCELED No\n- TODOS are no task\n",
        ["A", "B"],
    ),
}


@table("text, expected", SHAPES)
def test_the_board_gets_the_plan_that_the_file_shows(desk, text, expected):
    report = synced(desk, text)
    assert (plan(desk), report["held"]) == (expected, [])

    desk.save(text)  # From a view that has not reloaded.
    desk.sync_quietly()


def test_an_inherited_title_shows_its_tags_once(desk):
    synced(desk, "# H #agent\n- [ ] Paint #red\n")
    assert desk.text.count("red") == 1


def test_bulleted_checkboxes_are_a_checklist(desk):
    report = synced(desk, "- [ ] P #agent\n  - [ ] A\n  - [ ] Secret #me\n  - Secret #me\n")
    assert (desk.column("body"), report["warnings"]) == (["- [ ] A"], [])
    assert desk.text.count("Secret #me") == 2


def test_logseqs_keyword_is_the_box(desk):
    synced(desk, "- TODO A #agent\n- DOING B #agent\n")
    desk.edit("TODO T-1", "DONE T-1")
    desk.ok("close", "T-2")
    desk.sync()
    assert ready(desk) == []
    assert re.findall(r"(?m)^- (.*)", desk.text) == ["DONE T-1 A", "DONE T-2 B"]


def test_a_heading_shares_its_quote_and_says_once_that_the_rest_is_private(desk):
    synced(desk, "## Shop #agent\n> Why.\n\nSecret prose.\n\n- [ ] A\n")
    desk.edit("Secret prose.\n", "Secret prose.\n\n- [ ] B\n")
    desk.sync()
    assert plan(desk) == ["Shop", "A < Shop", "B < Shop"]
    assert desk.column("body") == ["Why.", "", ""]
    assert desk.text.count("Stays private") == 1


def test_tagging_a_heading_reaches_tasks_that_a_sync_had_skipped(desk):
    synced(desk, "## H\n- [ ] A\n- [ ] B\n- [ ] C\n- [ ] D\n")
    desk.edit("## H", "## H #agent")
    desk.sync()
    assert ready(desk) == ["A", "B", "C", "D"]


def test_the_watcher_gives_a_later_task_a_minute(desk):
    now = [0]
    grace = Grace(lambda: now[0])

    def watch():
        with open_project(desk.folder) as project:
            project.sync.try_pass(Report(), grace=grace)
        return desk.column("title")

    desk.save("## H #agent\n- [ ] A\n")
    assert watch() == ["A"]
    desk.save(f"{desk.text}- [ ] Secret\n- [ ] B\n")
    assert (watch(), grace.seconds_left) == (["A"], GRACE_SECONDS)
    desk.edit("Secret", "Secret #me")
    now[0] = GRACE_SECONDS
    assert watch() == ["A", "B"]


OWN_STEPS = {
    "tagged": (RELEASE, ["Release", "Announce"]),
    "untagged among tagged": (
        "- [ ] Release #agent\n  1. [ ] Build #agent\n  2. [ ] Sign secretly\n"
        "  3. [ ] Announce #agent\n",
        ["Release", "Announce"],
    ),
    "at the top level": (
        "1. [ ] Build #agent\n2. [ ] Sign secretly\n3. [ ] Announce #agent\n"
        "4. [ ] Rest #agent\n5. [ ] Sleep #agent\n",
        ["Announce", "Rest", "Sleep"],
    ),
}


@table("text, waiting", OWN_STEPS)
def test_what_follows_an_own_step_waits_for_its_tick(desk, text, waiting):
    synced(desk, text)
    assert (ready(desk), blocked(desk)) == (["Build"], waiting)
    desk.edit(*re.search(r"\[ \]( T-\d Build)", desk.text).expand(r"\g<0>|[x]\1").split("|"))
    desk.sync()
    assert ready(desk) == []

    desk.edit("[ ] Sign secretly #me", "[x] Sign secretly #me")
    desk.sync()
    assert (ready(desk), blocked(desk)) == (["Announce"], [])
    assert "secretly" not in repr(desk.board())


SIGNING = "- [ ] Release #agent\n  1. [ ] Sign #me\n  2. [ ] Announce\n"


def set_box(desk, name, box):
    desk.save(re.sub(rf"\[.\] {name} ", f"[{box}] {name} ", desk.text))
    desk.sync()


@table("cancelled", {"box": "[-] Sign #me", "tag": "[ ] Sign #me #wontfix"})
def test_cancelling_an_own_step_frees_nothing_that_needed_it(desk, cancelled):
    synced(desk, SIGNING)
    desk.edit("[ ] Sign #me", cancelled)
    desk.sync()
    assert (ready(desk), blocked(desk), desk.text.count("still wait")) == ([], ["Announce"], 1)
    assert "Sign" not in repr(desk.board())

    desk.save(re.sub(r"  1\. .*\n(?:   .*\n)*", "", desk.text))
    desk.sync()
    assert ready(desk) == ["Announce"]


@table("box", {"ticked": "x", "cancelled": "-"})
def test_a_reopened_ticket_waits_for_the_own_step_again(desk, box):
    synced(desk, SIGNING)
    set_box(desk, "T-2", box)
    set_box(desk, "T-2", " ")
    assert (ready(desk), blocked(desk)) == ([], ["Release", "Announce"])


def test_a_reopened_ticket_does_not_wait_for_a_step_that_was_ticked_meanwhile(desk):
    synced(desk, SIGNING)
    set_box(desk, "T-2", "-")
    set_box(desk, "Sign", "x")
    set_box(desk, "T-2", " ")
    assert ready(desk) == ["Announce"]


def test_a_step_takes_its_place_in_the_order_as_soon_as_it_is_freed(desk):
    synced(desk, "- [ ] Old #agent\n")
    synced(desk, SIGNING + desk.text)
    desk.edit("[ ] Sign", "[x] Sign")
    desk.sync()
    assert ready(desk) == ["Announce", "Old"]


@table("text, waiting", OWN_STEPS)
def test_tidy_moves_no_step_past_an_own_step(desk, text, waiting):
    synced(desk, text)
    desk.save(re.sub(r"\[ \]( T-\d Build)", r"[x]\1", desk.text))
    desk.sync()
    desk.ok("tidy")
    desk.sync()
    assert (ready(desk), blocked(desk)) == ([], waiting)
    assert re.search(r"(?s)1\. \[ \] Sign.*2\. \[ \] T-\d Announce", desk.text)


def test_a_parking_and_an_own_step_each_hold_a_ticket_alone(desk):
    synced(desk, SIGNING.replace("Announce", "Announce #later"))
    for old, new in [(" #later", ""), ("Announce #blocked", "Announce #later"), ("[ ] S", "[x] S")]:
        desk.edit(old, new)
        desk.sync()
        assert ready(desk) == []
    desk.edit("#later", "#backlog")
    desk.sync()
    assert ready(desk) == ["Announce"]


def test_the_heading_of_what_waits_does_not_end_a_tagged_title(desk):
    synced(desk, "# H #agent\n- [ ] A\n")
    desk.ok("ask", "T-1", "--text", "Which?")
    desk.sync()
    assert desk.text.index("Waiting for you") < desk.text.index("- [ ] T-1")
    desk.edit("- [ ] T-1", "- [ ] B\n- [ ] T-1")
    desk.sync()
    assert ready(desk) == ["B"]


NO_TICKETS = {
    "below a property": ("# H #agent\nheading:: 1\n\t- TODO A\n\t- TODO B\n", "Line 3: this and"),
    "indented as code": ("# H #agent\n\t- TODO A\n\t- TODO B\n", "Line 2: this and"),
    "Logseq's other words": ("# H #agent\n- LATER A\n- NOW B\n", "Line 2: this and"),
    "a parked heading": ("# H #agent #later\n- [ ] A\n", "Line 1: this heading"),
}


@table("text, start", NO_TICKETS)
def test_a_tagged_heading_that_makes_no_tickets_says_why_once(desk, text, start):
    (warning,) = synced(desk, text)["warnings"]
    assert warning.startswith(start)
    assert (plan(desk), desk.sync()["warnings"]) == ([], [])


@table("text, start", {name: row for name, row in NO_TICKETS.items() if "this and" in row[1]})
def test_a_note_under_it_says_so_until_its_tasks_are_mended(desk, text, start):
    synced(desk, text)
    noted = desk.text
    desk.sync()
    assert (desk.text, noted.count("that are no tasks to Markdown")) == (noted, 1)
    assert [line for line in noted.split("\n") if line and "bot:" not in line] == text.splitlines()

    synced(desk, re.sub(r"(?m)^\t?- (TODO|LATER|NOW)", "- TODO", desk.text))

    assert ready(desk) == ["A", "B"]
    assert "no tasks to Markdown" not in desk.text


def test_that_note_comes_for_lines_that_a_sync_had_skipped(desk):
    synced(desk, "# H\n- x\n- NOW A\n- y\n- z\n")
    desk.edit("# H", "# H #agent")
    desk.sync()
    assert "no tasks to Markdown" in desk.text


def test_words_typed_on_that_note_outlast_its_cause(desk):
    synced(desk, "# H #agent\n- NOW A\n")
    desk.edit("do not indent it.", "do not indent it. Ask Ops why.")
    desk.sync()
    assert desk.text.count("no tasks to Markdown") == 1
    desk.edit("- NOW A", "- TODO A")
    desk.sync()
    assert "Ask Ops why." in desk.text


def test_that_note_leaves_a_quote_to_the_parent(desk):
    synced(desk, "# H #agent\n> Why.\n\n- NOW A\n")
    desk.edit("- NOW A", "- TODO A")
    desk.sync()
    assert (plan(desk), desk.column("body")) == (["H", "A < H"], ["Why.", ""])


def test_a_heading_that_is_set_aside_says_which_tickets_go_on(desk):
    synced(desk, "# All #agent\n## H\n### Deeper\n- [ ] A #later\n- [ ] B\n- [ ] C #later\n")
    desk.sync()
    desk.edit("## H\n", "## H #later\n")
    desk.sync()
    desk.sync()
    assert desk.text.count("Agents still work on these") == 1
    assert desk.text.index("## H") < desk.text.index("Agents still") < desk.text.index("### Deep")

    desk.edit("B #backlog", "B #later")
    desk.sync()

    assert ready(desk) == []
    assert "Agents still" not in desk.text


def test_deleting_an_own_step_frees_what_followed(desk):
    synced(desk, RELEASE)
    desk.edit("  2. [ ] Sign secretly #me\n", "")
    desk.sync()
    assert blocked(desk) == []


def test_a_tick_frees_it_after_the_state_is_lost(desk):
    synced(desk, RELEASE)
    desk.lose_state()
    desk.edit("[ ] Sign", "[x] Sign")
    desk.sync()
    assert blocked(desk) == []


def test_a_file_without_the_step_lifts_no_gate(desk):
    synced(desk, RELEASE)
    desk.lose_state()
    desk.save("")
    desk.sync_quietly()
    assert sorted(blocked(desk)) == ["Announce", "Release"]


@table("old_text", {"emptied": "", "an old copy": "- [ ] Chore\n"})
def test_losing_a_plan_from_the_file_lifts_no_gate(desk, old_text):
    synced(desk, RELEASE)
    plan_text = desk.text
    desk.save(old_text)
    desk.sync_quietly()
    assert sorted(blocked(desk)) == ["Announce", "Release"]

    synced(desk, plan_text.replace("[ ] Sign", "[x] Sign"))
    assert blocked(desk) == []


def test_a_stage_tag_gets_past_an_own_step(desk):
    synced(desk, RELEASE)
    desk.edit("T-2 #blocked", "T-2 #backlog")
    desk.sync()
    assert blocked(desk) == ["Release"]


def test_me_on_a_tickets_line_keeps_it_from_the_agents(desk):
    synced(desk, "- [ ] A #agent\n")
    desk.edit("A #backlog", "A #me #backlog")
    desk.sync()
    assert (plan(desk), ready(desk)) == (["A"], [])
    desk.edit(" #me", "")
    desk.sync()
    assert ready(desk) == ["A"]


def test_a_step_that_is_added_to_a_synced_plan_is_held(desk):
    synced(desk, "- [ ] P #agent\n  1. [ ] A\n")
    desk.save(f"{desk.text}  2. [ ] B\n")
    desk.sync()
    assert (plan(desk), blocked(desk)) == (["P", "A < P"], ["P"])
    assert "whose step is this" in desk.text

    desk.edit("[ ] B", "[ ] B #agent")
    desk.sync()
    assert (plan(desk), blocked(desk)) == (["P", "A < P", "B < P > A"], [])


HELD_CHILDREN = {
    "a mistake": ("  1. [ ] A due:soon\n", " due:soon"),
    "a refusal": ("  - [ ] A after:T-99 #agent\n", " after:T-99"),
}


@table("child, mistake", HELD_CHILDREN)
def test_a_parent_is_not_ready_while_its_child_is_held(desk, child, mistake):
    desk.save(f"- [ ] P #agent\n{child}")
    desk.ok("sync")
    assert (ready(desk), blocked(desk)) == ([], ["P"])
    desk.edit(f"A{mistake}", "A")
    desk.sync()
    assert (ready(desk), blocked(desk)) == (["A"], [])


UNREAD_ORDERS = {
    "in words": ("# H #agent\n- [ ] A\n- [ ] B (depends on T001)\n", "depends on T001"),
    "a step's number": ("- [ ] P #agent\n  1. [ ] A\n  2. [ ] B after:1\n", "after:1"),
    "Spec Kit's ids": (
        "# H #agent\n" + "".join(f"- [ ] T{n:03} Job\n" for n in range(1, 13)),
        "T001",
    ),
    "numbered headings": ("# H #agent\n## 1. X\n- [ ] 1.1 A\n## 2. Y\n- [ ] 2.1 B\n", "2. Y"),
    "phases": ("# H #agent\n## Phase 1\n- [ ] A\n## Phase 2\n- [ ] B\n", "Phase 2"),
}


@table("text, words", UNREAD_ORDERS)
def test_an_order_that_is_not_read_gets_one_note_first(desk, text, words):
    synced(desk, text)
    assert (plan(desk), desk.text.count("Not sent")) == ([], 1)
    assert f'"{words}" sets no order' in desk.text
    go_ahead(desk)
    assert len(desk.column("title")) == text.count("[ ]")


def test_an_upgrade_sends_nothing_before_one_go_ahead(desk):
    synced(desk, "- [ ] Old\n")
    with closing(sqlite3.connect(desk.folder / ".clawban" / "state.db")) as state, state:
        state.execute("DELETE FROM upgraded")
    synced(desk, RELEASE + "## H #agent\n" + "".join(f"- [ ] Job {n}\n" for n in range(11)))
    assert (plan(desk), desk.text.count("Not sent")) == ([], 1)
    assert "since the upgrade" in desk.text

    go_ahead(desk)
    desk.edit("## H #agent\n", "## H #agent\n- [ ] Later\n")
    desk.sync()
    assert len(desk.column("title")) == 15


def test_a_long_plan_meets_no_recursion_limit(desk):
    steps = "".join(f"  - [ ] {n}. Step\n" for n in range(1, 1100))
    desk.save(f"- [ ] P #agent\n{steps}")
    desk.ok("sync", "--yes")
    assert ready(desk) == ["1. Step"]
