"""No sequence of verbs, edits, stale saves, failures and crashes loses or repeats anything.

`PROOF_SEQUENCES` and `PROOF_SEED` choose a longer or another run; see `make soak`.
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.proof import page, scribbles, teamwork
from tests.proof.life import FIELD_EDITS, Life, Scribbling, crash
from tests.proof.reviews import Reviews
from tests.proof.teamwork import Teamwork
from tests.proof.views import Views

SEQUENCES = int(os.environ.get("PROOF_SEQUENCES", "60"))
SEED = int(os.environ.get("PROOF_SEED", "0"))


@pytest.mark.slow
@pytest.mark.parametrize("machine", [Life, Scribbling, Teamwork, Views, Reviews])
def test_random_sequences(prepared, machine):
    run_state_machine_as_test(
        seed(SEED)(lambda: machine(prepared)),
        settings=settings(
            max_examples=SEQUENCES,
            stateful_step_count=15,
            phases=[Phase.generate, Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )


@pytest.fixture
def life(prepared):
    life = Life(prepared)
    yield life
    life.teardown()


@pytest.mark.parametrize("forgotten", [False, True], ids=["state kept", "state deleted"])
@pytest.mark.parametrize("moment", [("board-write", 1), ("file", 0)], ids=["stored", "journalled"])
@pytest.mark.parametrize("edit", [*FIELD_EDITS, page.answer, page.add_agent_task])
def test_a_step_that_a_crash_cut_off_is_not_taken_again(life, edit, moment, forgotten):
    life.a_copy_returns_after_the_board_went_back(edit, 1, moment, forgotten)


@pytest.mark.parametrize("edit", [page.answer, page.add_note, page.retitle])
def test_a_save_just_before_the_write_survives(life, edit):
    life.person_saves_during_a_pass(page.add_agent_task, edit, 0, 0, ("file", 0))


def test_an_old_copy_that_agrees_with_the_board_takes_new_edits(life):
    old = life.world.read()
    for stage in ("in-progress", "backlog"):
        life.world.platform.let_time_pass()
        life.person_acts_on_the_board(stage, 1)
        life.sync()
    life.world.write(old)
    life.an_unopposed_edit_is_applied(page.retag, 1)
    assert life.world.tickets()["T-2"].stage == "blocked"


def test_a_copy_from_before_a_redrawn_conversation_takes_no_tick_back(life):
    life.agent_creates()
    life.agent_creates()
    life.person_saves_during_a_pass(page.answer, page.answer, 0, 0, ("board-write", 0))
    life.process_dies(page.retag, 0, 3, ("board-write", 1))
    life.agent_creates()
    life.process_dies(page.say_yes, 0, 0, ("board-write", 0))
    life.person_saves_during_a_pass(page.toggle, page.retag, 0, 0, ("board-write", 0))
    life.process_dies(page.say_yes, 0, 6, ("board-write", 1))
    assert life.world.tickets()["T-1"].stage == "closed"


def test_the_note_of_a_newer_answer_withdraws_no_overwritten_one(life):
    for age in (0, 2):
        life.platform_fails(page.answer, 0, age, ("board-write", 0), by_next=False)
        next(life.serials)
    life.sync()
    assert [body for _, body in life.world.comments("T-1")[1:]] == ["Use 1", "Use 3"]


@pytest.mark.parametrize(
    ("moments", "posted"),
    [
        ([1], ["Use 1", "and 2"]),
        ([0], ["Use 1 and 2"]),
        ([1, 0], ["Use 1", "and 2 and 3"]),
        ([1, 1], ["Use 1", "and 2", "and 3"]),
    ],
)
def test_what_went_out_unconfirmed_is_not_repeated_when_the_answer_grows(life, moments, posted):
    """Moment 0 is before the comment is stored, and 1 is before the reply comes."""
    for edit, moment in zip((page.answer, page.type_on), moments, strict=False):
        life.platform_fails(edit, 0, 0, ("board-write", moment), by_next=False)
    life.save_and_sync(page.type_on, 0, 0)
    assert [body for _, body in life.world.comments("T-1")[1:]] == posted


@pytest.mark.parametrize("moment", [0, 1])
@pytest.mark.parametrize("additions", [1, 2])
def test_a_waiting_answer_that_grows_and_shrinks_again_is_sent_once(life, additions, moment):
    life.platform_fails(page.answer, 0, 0, ("board-write", moment), by_next=False)
    for _ in range(additions):
        life.platform_fails(page.type_on, 0, 0, ("board-write", 0), by_next=False)
    life.save_and_sync(page.change_nothing, 0, additions)
    assert [body for _, body in life.world.comments("T-1")[1:]] == ["Use 1"]


def test_the_note_in_an_older_copy_withdraws_no_newer_answer(life):
    life.platform_fails(page.answer, 0, 0, ("board-write", 0), by_next=False)
    old = life.world.read()
    life.sync()
    life.platform_fails(page.answer, 0, 0, ("board-write", 0), by_next=False)
    life.world.write(old)
    life.sync()
    assert [body for _, body in life.world.comments("T-1")[1:]] == ["Use 1", "Use 2"]


def test_a_ticket_that_is_answered_and_renamed_below_a_new_task_shows_as_reopened(life):
    life.person_saves(page.answer, 0, 0)
    life.person_saves(page.add_agent_task, 1, 0)
    life.save_and_sync(page.retitle, 2, 0)
    assert "T-1 Typed title 3 #backlog" in life.world.read()


def test_a_cut_off_tick_of_a_ticket_with_no_stage_is_not_taken_again(life):
    life.person_acts_on_the_board(None, 0)
    life.a_copy_returns_after_the_board_went_back(page.toggle, 0, ("board-write", 1), False)


def test_a_changed_line_above_the_label_sends_the_answer_whole(prepared):
    life = Scribbling(prepared)
    life.type_and_sync((scribbles.answer, 1, 0, 0, 0), (scribbles.type_a_block, 0, 0, -10, 0))
    life.type_and_sync(
        (scribbles.type_on_a_line, 1, 0, 5, 0), (scribbles.type_on_a_line, 0, 0, 0, 0)
    )
    answers = [scribbles.words(e) for kind, e in life.world.comments("T-2") if kind == "answer"]
    life.teardown()
    assert answers == [["said2x", "said1x"], ["said2x", "said3x", "said1x"]]


def test_a_tick_accepts_a_receipt_that_a_new_file_shows_last(prepared):
    reviews = Reviews(prepared)
    reviews.an_unopposed_tick_accepts()
    reviews.something_is_deleted("file")
    reviews.an_unopposed_tick_accepts()
    line, stages = reviews.line_of("T-1"), [e.stage for e in reviews.world.tickets().values()]
    reviews.teardown()
    assert (line, stages) == (1, ["closed", "backlog"])


def test_a_landing_note_that_an_old_copy_brings_to_light_stays_in_the_heading(prepared):
    reviews = Reviews(prepared)
    reviews.agent_acts("ask", 0)
    reviews.person_saves(page.toggle, 0)
    reviews.sync()
    reviews.an_old_copy_is_restored(1)
    reviews.something_is_deleted("state")
    reviews.sync()
    reviews.sync()
    text = reviews.world.read()
    reviews.teardown()
    assert "Waiting for you: see the note on T-1" in text


@pytest.fixture
def team(prepared):
    team = Teamwork(prepared)
    yield team
    team.teardown()


@pytest.mark.parametrize("forgotten", [False, True], ids=["state kept", "state deleted"])
@pytest.mark.parametrize("edit", dict.fromkeys(teamwork.EDITS))
def test_an_edit_of_the_plan_is_not_made_again(team, edit, forgotten):
    team.a_copy_returns_after_the_board_went_back(edit, 2, 0, forgotten)


def test_cancelling_and_parking_get_no_step_past_an_own_step(team):
    park, cancel, reopen = teamwork.park, teamwork.cancel, teamwork.reopen
    team.no_detour_gets_a_step_past_an_own_step([cancel, reopen, park, park, park, cancel, reopen])
    assert "Not sent" not in team.world.read()


def test_a_note_names_the_tickets_that_a_task_may_be_in_their_order(team):
    for _ in range(2):
        team.an_own_step_holds_the_next_one_until_it_is_ticked(0)
    team.something_is_deleted("file")
    team.no_detour_gets_a_step_past_an_own_step([teamwork.cancel])
    team.an_old_copy_is_restored(1)
    team.sync()
    assert "this may be T-7 or T-10 in other words" in team.world.read()


def test_an_old_copy_places_no_task_again_once_its_line_was_seen(team):
    team.person_edits_the_plan(teamwork.type_a_plan, 0, 0, 0)
    team.something_is_deleted("state")
    team.an_old_copy_undoes_nothing(which=0, change=0, at=1, other=0)
    assert team.world.order()[0] == "T-2"


@pytest.mark.parametrize("writes", range(18))
def test_a_plan_that_a_crash_cut_off_is_finished(team, writes):
    team.a_pass_is_cut_off(teamwork.type_a_plan, 0, 0, ("board-write", writes), crash)
    team.sync()
    plan, new = team.world.plan(), list(team.world.tickets().values())[4:]
    assert [ticket.stage for ticket in new] == ["backlog"] * 3
    assert [plan[ticket.id][:2] for ticket in new] == [
        (None, set()),
        ("T-5", set()),
        ("T-5", {"T-6"}),
    ]


@pytest.mark.parametrize("moment", range(16))
def test_two_agents_never_get_one_ticket(team, moment):
    assert len(team.two_agents_race_at(moment, dies=False)) == 2
