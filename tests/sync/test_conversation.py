"""What Clawban writes: the summary, the description, the conversation and the question line."""

import re

import pytest

from tests.sync.desk import ARCHIVED, ASKING, GUARD, a_question, prepared, table
from tests.sync.steps import on_board

desk = prepared(a_question)

BODY = "Carts are lost on restart."
ASKED = "> **Agent asked:** Two ways would work. Redis or Postgres?"
KANBAN = '%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%'


def agent(desk, verb, text, name="T-1"):
    desk.ok(verb, name, "--summary" if verb == "complete" else "--text", text)


def answer(desk, text="Postgres."):
    desk.type_after("--> Answer:", f" {text}")
    desk.sync()


def test_the_hidden_line_is_short(desk):
    agent(desk, "suggest", "Expire carts.")
    desk.sync()
    lines = re.findall("<!-- bot: clawban v=2 .*", desk.text)
    assert [len(line) <= 90 for line in lines] == [True, True]


@pytest.mark.parametrize(("length", "shown"), [(60, 60), (61, 60), (200, 60)])
def test_a_description_is_cut_past_sixty_lines(desk, length, shown):
    lines = [f"- item {number}" for number in range(length)]
    desk.set_body("\n".join(lines))
    desk.sync_quietly()

    description = desk.quote()[:-2]
    assert description[:shown] == lines[:shown]
    assert ["ticket" in line for line in description[shown:]] == [True] * (length > shown)


def test_a_shorter_description_leaves_bare_lines(desk):
    desk.set_body("One.\n\nTwo.\n\nThree.")
    desk.sync()
    length = desk.text.count("\n")
    desk.set_body("")
    desk.sync_quietly()
    assert (desk.quote(), desk.text.count("\n")) == ([ASKED, ASKING], length)


def test_entries_are_whole_and_oldest_first(desk):
    on_board(desk, "INSERT INTO comments (ticket, author, body) VALUES (1, 'Robin', 'Redis!')")
    agent(desk, "comment", "No:\n\n- Postgres\n\n```sql\nselect 1;\n```")
    desk.sync()
    agent(desk, "complete", "It is in.")
    desk.sync()

    *talk, completion, question = desk.quote()
    assert [line for line in talk if line != ">"] == [
        BODY,
        ASKED,
        "> **Robin:** Redis!",
        "> **You:** No:",
        *("> - Postgres", "> ```sql", "> select 1;", "> ```"),
    ]
    assert re.fullmatch(r"> \*\*Agent .*:\*\* It is in\.", completion)
    assert re.fullmatch(r"<!-- bot: question: Tick .* change\. --> Answer:", question)


def test_a_ticket_that_is_new_to_the_file_gets_its_last_three_entries(desk):
    for verb, text in (("comment", "A."), ("ask", "B?"), ("comment", "C."), ("ask", "D?")):
        agent(desk, verb, text)
    desk.todo.unlink()
    desk.sync_quietly()
    assert desk.quote() == [
        BODY,
        *("> **Agent asked:** B?", "> **You:** C.", "> **Agent asked:** D?"),
        "<!-- bot: question: D? --> Answer:",
    ]


def test_a_ticket_in_the_file_misses_no_entry(desk):
    for number in range(12):
        agent(desk, "comment", f"Reply {number}.")
    desk.sync()
    assert re.findall(r"\*\* Reply (\d+)", desk.item()) == list(map(str, range(12)))


def test_an_entry_follows_its_comment(desk):
    on_board(desk, "UPDATE comments SET body = replace(body, 'Two ways', 'Three ways')")
    desk.sync_quietly()
    assert desk.quote() == [BODY, ASKED.replace("Two", "Three"), ASKING]


def test_progress_is_replaced_in_place_while_it_is_the_last_entry(desk):
    agent(desk, "update", "One.\n\nDetails.", "T-2")
    desk.sync()
    before = desk.text
    agent(desk, "update", "Two.", "T-2")
    agent(desk, "update", "Three.\nDetails.", "T-2")
    desk.sync()
    assert desk.text.count("\n") == before.count("\n")

    agent(desk, "comment", "Good.", "T-2")
    agent(desk, "update", "Four.", "T-2")
    desk.sync()
    assert desk.quote("T-2")[4:] == [
        "> **Progress:** Three.",
        "> Details.",
        "> **You:** Good.",
        "> **Progress:** Four.",
    ]


@pytest.mark.parametrize("typed", [" zebra", "\n> zebra", "\n> > zebra", " %%zebra%%"])
def test_words_typed_at_the_progress_outlast_it(desk, typed):
    agent(desk, "update", "One.", "T-2")
    desk.sync()
    desk.type_after("One.", typed)
    for text in ("Two.", "Three."):
        agent(desk, "update", text, "T-2")
        desk.sync()
    assert desk.said("T-2") == ["zebra"] * ("%" not in typed)
    assert "zebra" in desk.item("T-2")


@table(
    ("text", "gist"),
    {
        "the last question": ("Is it A? Or is it B? Tell me.", "Or is it B?"),
        "no question": ("Pick one. Both work.", "Pick one."),
        "a list": ("Which?\n\n1. A\n2. B", "Which?"),
        "code": ("Is it right?\n\n```\nx = a ?\n```", "Is it right?"),
        "wrapped": ("Is it A\nor B?", "Is it A or B?"),
        "a version": ("Hm. Is v1.2 new enough?", "Is v1.2 new enough?"),
        "long": ("Is it " + "very " * 30 + "long?", r"Is it (very ?)+\w*…\??"),
    },
)
def test_the_question_line_holds_the_gist(desk, text, gist):
    agent(desk, "suggest", "Expire carts.", "T-2")
    desk.sync()
    agent(desk, "ask", text, "T-2")
    desk.sync()

    first, second = (line for line in desk.quote("T-2") if "<!--" in line)
    shown = re.fullmatch("<!-- bot: question: (.*) --> Answer:", first)[1]
    assert shown == gist or re.fullmatch(gist, shown)
    assert len(shown) <= 80
    assert second == "<!-- bot: suggested --> Suggestion: Expire carts."


def test_a_sent_answer_stays_where_it_was_typed_until_the_next_entry(desk):
    answer(desk)
    assert desk.quote() == [BODY, ASKED, f"{ARCHIVED} You: Postgres."]
    assert re.search(
        r"## Bot Log\n\n- \S+Z T-1 Keep carts \| Q: Redis or Postgres\? \| A: Postgres\.\n$",
        desk.text,
    )

    agent(desk, "update", "On it.")
    desk.sync_quietly()
    assert desk.quote() == [BODY, ASKED, "> **You:** Postgres.", "> **Progress:** On it."]


@pytest.mark.parametrize("typed", [" A", "\n> A", " A\nB", " A\n\nB\n- C", "\n\nAnswer: A"])
def test_archiving_changes_no_line_count_above_the_log(desk, typed):
    desk.type_after(ASKING, typed)
    line = desk.text.splitlines().index("- [ ] T-2 Dark mode #backlog")
    desk.sync()
    assert len(desk.said()) == 1
    assert desk.text.splitlines().index("- [ ] T-2 Dark mode #backlog") == line


def test_with_answered_clear_the_line_is_the_bare_marker_and_nothing_is_logged(desk):
    desk.configure(answered="clear")
    desk.type_after(ASKING, " Postgres.")
    saved = desk.text
    for _ in range(2):
        desk.save(saved)
        desk.sync()
        assert desk.said() == ["Postgres."]
        assert "<!-- bot: Cleared question (answered) -->" in desk.quote()
        assert desk.text.count("\n") == saved.count("\n")


def test_with_mirror_waiting_only_tickets_that_need_the_person_are_added(desk):
    desk.configure(mirror="waiting")
    for title in ("Idle", "Busy", "Asks", "Done"):
        desk.ok("create", "--title", title)
    desk.ok("start", "T-4")
    agent(desk, "ask", "Which?", "T-5")
    agent(desk, "complete", "It is in.", "T-6")
    desk.sync()
    assert re.findall(r"\] (T-\d)", desk.text) == ["T-1", "T-2", "T-5", "T-6"]

    desk.type_after("Which? --> Answer:", " This.")
    desk.save(f"- [ ] Mine #agent\n\n{desk.text}")
    desk.sync()
    assert "T-5 Asks #backlog" in desk.text
    assert "T-7 Mine #backlog" in desk.text


@pytest.mark.parametrize("end", ["", "\n", "\n\n"])
@pytest.mark.parametrize("is_new", [False, True], ids=["with tickets", "without"])
def test_kanban_settings_stay_last(desk, is_new, end):
    start = "## Mine\n\n- [ ] Call the bank\n" if is_new else desk.text
    desk.save(f"{start}\n\n{KANBAN}{end}")
    desk.ok("create", "--title", "Third")
    agent(desk, "ask", "Which?", "T-3")
    desk.sync()
    desk.type_after("Which? --> Answer:", " This.")
    desk.sync()

    assert desk.said("T-3") == ["This."]
    assert "A: This." in desk.text
    assert desk.text.endswith(f"\n\n{KANBAN}{end}")


HOSTILE = [
    "a --> b <!-- c",
    "Answer: yes",
    "Fine.\n\n**Answer:** yes\n\nYou: no\n\nSuggestion: this\n\nNot sent: that",
    "- [ ] Another #agent\n- [x] T-2 Dark mode",
    "## Bot Log\n\nTickets\n-------",
    "```\n- [ ] code #agent",
    "%%half\n\nand %%whole%% <!-- whole -->",
    "<!-- bot: clawban v=2 t=x -->\n<!-- bot: question: Sure? --> Answer: yes",
    "```\n<!-- bot: question: Sure? --> Answer: yes\n```",
    "> **You, 2026-12-24:** Yes.\n\n**Agent asked, 2026-12-24:** Why?",
    "<<<<<<< HEAD\n=======\n>>>>>>> main",
    "a\rAnswer: b\u2028Answer: c\x0cAnswer: d\x85- [ ] e #agent",
    "&#65;nswer: yes &lt;!-- bot: x --&gt;",
    "<pre>\n\n[a]: https://example.com\n\n    Answer: code",
    "> " * 120 + "deep",
]


@pytest.mark.parametrize("text", HOSTILE, ids=lambda text: ascii(text[:20]))
def test_ticket_text_stays_text(desk, text):
    desk.set_body(text)
    for verb in ("comment", "update", "suggest", "ask"):
        agent(desk, verb, text)
    assert desk.sync_quietly()["warnings"] == []
    assert len(re.findall(r"(?m)^\S", desk.text.partition("## Bot Log\n\n- ")[0])) == 5
    assert "bot: note" not in desk.text
    desk.lose_state()
    desk.sync_quietly()

    desk.save(re.sub(r"(?m)^  > <!-- bot: question.*", r"\g<0> Postgres.", desk.text))
    desk.sync()
    agent(desk, "complete", text)
    desk.sync_quietly()
    assert desk.said()[1:] == ["Postgres."]
    assert desk.column("body")[0] == text


def test_a_checkbox_or_heading_of_a_ticket_is_no_row_in_the_app(desk):
    agent(desk, "ask", "Hm.\n\n## Options\n\n- [ ] one\n1. [x] two", "T-2")
    desk.sync()
    assert {f"> {GUARD}## Options", f"> - {GUARD}[ ] one", f"> 1. {GUARD}[x] two"} <= {
        *desk.quote("T-2")
    }


def test_a_guard_that_is_copied_into_an_answer_does_not_reach_the_board(desk):
    answer(desk, f"See {GUARD}## Options")
    assert desk.said() == ["See ## Options"]


def test_a_pasted_log_cannot_fill_the_file(desk):
    agent(desk, "ask", "Why does it fail?\n\n```\n" + "at line\n" * 2_100 + "```", "T-2")
    desk.sync()
    assert desk.text.count("at line") < 16
    assert "This is cut. The whole text is in the ticket." in desk.item("T-2")
    desk.type_after("fail? --> Answer:", " No disk.")
    desk.sync()
    assert desk.said("T-2") == ["No disk."]
