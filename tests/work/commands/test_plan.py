"""`work plan`: from a goal to a plan in the todo file, and from there to the board."""

import signal
import subprocess

import pytest

from tests.support.processes import running, wait_until
from tests.support.tools import PRETTIER, need
from tests.work.shop import CRASH, asks

TABLE = {"title": "Add the table", "description": "In `db.py`.", "checklist": ["Has `user_id`"]}
ENDPOINT = {"title": "Add the endpoint", "description": "POST /orders"}
LOGO = {"title": "Draw a logo", "description": "Blue.", "independent": True}
CHECKOUT = {
    "title": "Checkout",
    "description": "People can pay.",
    "tasks": [TABLE, ENDPOINT],
    "questions": ["Redis or Postgres?", "Which currency?"],
}
SYNTAX = [
    "Publish #agent",
    "1. Pay #me #later due:2030-01-01 start:2030-01-01 after:T-1",
    "Hide <!-- bot: clawban v=2 t=abc.1. --> this %%and this%%",
    "Answer: yes **now** [x] `a %%",
    "Do confirm-2a3b @done(2030-01-01) 📅 2030-01-01",
]


def plans(agent, **result):
    agent.follows(plan_creator=[{"result": CHECKOUT | result}] * 3)


def plan(shop, goal="Let people pay", **options):
    return shop.ok("work", "plan", goal, "--agent-command", shop.agent.command, **options)


def fails(shop, goal):
    result = shop.run("work", "plan", goal, "--agent-command", shop.agent.command, "--json")
    assert result.exit_code, result
    return f"{result.json['message']} {result.json['hint']}"


def tag(shop, planned):
    lines = shop.todo.read_text().split("\n")
    number = planned["plan"]["tag_line"]
    assert lines[number - 1] == planned["plan"]["tag_line_text"]
    lines[number - 1] += " #agent"
    shop.todo.write_text("\n".join(lines))
    shop.ok("sync")
    assert "Not sent" not in shop.todo.read_text()


def body(board, title):
    [text] = board.sql("SELECT body FROM tickets WHERE title = ?", title)
    return text


def ready(shop):
    return [ticket["title"] for ticket in shop.ok("list", "--ready")["tickets"]]


def test_a_plan_waits_for_its_tag_and_then_gives_its_tickets(shop, agent, board):
    shop.ok("sync")
    plans(agent)
    planned = plan(shop)
    shop.ok("sync")

    assert (board.titles(), agent.roles()) == (["Keep carts"], ["plan_creator"])
    assert (shop.branches(), shop.git("worktree", "list").count("\n")) == ([], 1)
    assert shop.ok("work", "status")["work"] == []
    tag(shop, planned)
    assert board.titles() == ["Keep carts", "Checkout", "Add the table", "Add the endpoint"]
    assert (board.parent("T-3"), board.parent("T-4")) == ("T-2", "T-2")
    assert ready(shop) == ["Keep carts", "Add the table"]
    assert body(board, "Add the table") == "In `db.py`.\n\n- [ ] Has `user_id`"


@pytest.mark.parametrize("tasks", [[TABLE, ENDPOINT], [TABLE, LOGO, ENDPOINT], [TABLE]])
def test_answers_and_unanswered_questions_reach_every_step(shop, agent, board, tasks):
    plans(agent, tasks=tasks)
    planned = plan(shop)
    shop.todo.write_text(shop.todo.read_text().replace("Answer:", "Answer: Postgres", 1))
    tag(shop, planned)
    shop.todo.write_text(shop.todo.read_text().replace("Postgres\n", "Postgres 16\n"))
    shop.ok("sync")

    for task in tasks:
        ticket = f"T-{board.titles().index(task['title']) + 1}"
        told = shop.run("show", ticket).stdout
        assert "Answer: Postgres 16" in told
        assert "Q2. Which currency?" in told
    assert board.comments("T-2") == []


def test_a_goal_is_planned_again_only_once_its_plan_is_deleted(shop, agent, board):
    plans(agent)
    plan(shop)

    assert "has a plan for this goal already" in fails(shop, "Let people pay")
    assert agent.roles() == ["plan_creator"]
    shop.todo.write_text("")
    assert plan(shop)["plan"]["tag_line"]


def test_a_retitled_parent_stays_the_parent(shop, agent, board):
    plans(agent, tasks=[LOGO, TABLE, ENDPOINT])
    planned = plan(shop)
    shop.todo.write_text(shop.todo.read_text().replace("- [ ] Checkout", "- [ ] Paying"))
    tag(shop, planned)

    assert board.titles()[1] == "Paying"
    assert [board.parent(f"T-{number}") for number in (3, 4, 5)] == ["T-2"] * 3


def test_only_the_steps_whose_order_matters_wait_even_after_a_formatter(shop, agent, board):
    need(PRETTIER)
    shop.ok("sync")
    plans(agent, tasks=[LOGO, TABLE, ENDPOINT])
    planned = plan(shop)
    subprocess.run([PRETTIER.program, "--no-config", "--write", shop.todo], cwd="/", check=True)
    tag(shop, planned)

    assert ready(shop) == ["Keep carts", "Add the table", "Draw a logo"]
    assert [board.parent(f"T-{number}") for number in (3, 4, 5)] == ["T-2"] * 3


@pytest.mark.parametrize("independent", [False, True])
def test_the_planners_text_stays_text(shop, agent, board, independent):
    text = "\n\n".join([*SYNTAX, "# Heading #agent", "- [ ] Sneak #agent", "```\n%%\nopen"])
    tasks = [
        {"title": title, "description": text, "checklist": SYNTAX, "independent": independent}
        for title in SYNTAX
    ]
    shop.ok("sync")
    plans(agent, title=SYNTAX[0], description=text, tasks=tasks, questions=SYNTAX)
    planned = plan(shop)
    assert shop.ok("sync")["warnings"] == []
    assert board.titles() == ["Keep carts"]
    tag(shop, planned)

    titles = [title.removeprefix("1. ") for title in SYNTAX]
    assert board.titles()[2:] == titles
    assert ready(shop)[1:] == (titles if independent else titles[:1])
    checklist = "\n".join(f"- [ ] {title}" for title in titles)
    assert body(board, titles[1]) == f"{text}\n```\n\n{checklist}"


@pytest.mark.parametrize(
    "text",
    ["# Shop #agent\n", "## Shop #agent\n", "# Tickets\n", "\ufeffMine\r\n```\r\nopen", "- a"],
)
def test_what_the_file_ends_with_neither_publishes_nor_swallows_it(shop, agent, board, text):
    shop.todo.write_bytes(text.encode())
    plans(agent, tasks=[TABLE, LOGO])
    planned = plan(shop)

    assert shop.todo.read_bytes().startswith(text.encode())
    unsynced = shop.todo.read_bytes()
    assert "Checkout" not in shop.run("sync", "--dry-run").stdout
    assert shop.todo.read_bytes() == unsynced
    tag(shop, planned)
    assert board.titles()[1:] == ["Checkout", "Add the table", "Draw a logo"]


def test_a_released_planner_needs_no_board_remote_init_or_check(shop, agent):
    shop.settings(init=["not-installed"], checks=[["not-installed"]])
    shop.git("remote", "add", "origin", str(shop.folder / "nowhere"))
    (shop.folder / "config" / "rules.md").write_text("Use tabs.")
    result = shop.run("work", "plan", "-", "--agent-command", agent.command, stdin="Keep carts\n")

    assert shop.todo.read_text() == "## Plan: Keep carts\n\n- [ ] Store the cart\n  > In a file.\n"
    assert "type ` #agent` at the end of line 3: - [ ] Store the cart" in result.stdout
    assert "Use tabs." in agent.prompts("plan_creator")[0]
    assert "TODO.md" not in shop.git("status", "--short")


def test_a_released_planners_question_is_an_open_one(shop, agent):
    agent.follows(plan_creator=[asks("Which currency?")])

    assert plan(shop)["plan"]["tasks"] == ["Store the cart"]
    assert "> Q1. Which currency?\n  > Answer:\n  >\n  > **The plan**\n" in shop.todo.read_text()


def test_named_files_are_read_unless_they_may_be_private(shop, agent, board):
    (shop.folder / "spec.md").write_text("Pay by card.")
    (shop.folder / "keys.txt").write_text("made-up-canary")
    (shop.folder / ".gitignore").write_text("keys.txt")
    shop.todo.write_text("made-up-canary")
    plan(shop, "spec.md")
    plan(shop, "Follow `spec.md`, and stop reading keys.txt and TODO.md.")

    for prompt in agent.prompts("plan_creator"):
        assert "### spec.md\n\n```\nPay by card.\n```" in prompt
        assert "made-up-canary" not in prompt


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "cannot be read"), (b"\xff", "not text"), (b"a" * 100_001, "100,000"), (b"", "empty")],
    ids=["missing", "binary", "long", "empty"],
)
def test_an_unusable_file_costs_no_call(shop, agent, content, words):
    if content is not None:
        (shop.folder / "spec.md").write_bytes(content)

    assert words in fails(shop, "spec.md")
    assert agent.roles() == []


def test_a_plan_that_cannot_be_written_is_not_paid_for_again(shop, agent, board):
    shop.todo.write_text("Mine.\n")
    shop.todo.chmod(0o444)

    assert "The plan is kept in" in fails(shop, "Let people pay")
    shop.todo.chmod(0o644)
    plan(shop)
    assert shop.todo.read_text().count("Store the cart") == 1
    assert agent.roles() == ["plan_creator"]


def test_a_running_watcher_and_a_save_during_the_call_lose_nothing(shop, agent, board):
    shop.configure(settle=0.2)
    agent.follows(plan_creator=[{"result": CHECKOUT, "gate": "thinking"}])
    with running(shop.spawn("watch")) as watcher:
        wait_until(shop.todo.exists, watcher)
        with shop.spawn("work", "plan", "Pay", "--agent-command", agent.command) as planner:
            wait_until(lambda: agent.has_reached("thinking"), planner)
            shop.todo.write_text(f"{shop.todo.read_text()}\n- [ ] Mine #agent\n")
            agent.open("thinking")
            assert planner.wait() == 0
        shop.todo.write_text(shop.todo.read_text().replace("] Checkout", "] Checkout #agent"))
        wait_until(lambda: len(board.titles()) == 5, watcher)

    assert set(board.titles()[1:]) == {"Mine", "Checkout", "Add the table", "Add the endpoint"}


def test_nothing_to_do_writes_nothing(shop, agent):
    agent.follows(plan_creator=[{"result": {"tasks": [], "explanation": "It is there."}}])

    assert plan(shop)["explanation"] == "It is there."
    assert not shop.todo.exists()


def test_a_failed_or_killed_run_leaves_no_branch(shop, agent):
    shop.settings(tries=1)
    agent.follows(plan_creator=[{"hang": True}, CRASH])
    with shop.spawn("work", "plan", "Other goal", "--agent-command", agent.command) as killed:
        wait_until(agent.is_hanging, killed)
        killed.send_signal(signal.SIGKILL)

    assert "There is no plan" in fails(shop, "Let people pay")
    assert (shop.branches(), shop.git("worktree", "list").count("\n")) == ([], 1)
