"""A ticket's whole way, with the real Codex, git and gh. Only the model and GitHub are fakes."""

import pytest

from tests.contract.steps import set_up
from tests.fakes.agents.model import Turn, model_or_skip
from tests.fakes.github.platform import GitHubPlatform
from tests.support import todo
from tests.support.github import github_or_skip

APPROVED = {"approved": True, "problems": []}
CHECK = ["sh", "-c", "test -f CURRENCY || { echo 'No currency is set.'; exit 1; }"]


@pytest.fixture
def model(tmp_path):
    with model_or_skip(tmp_path / "home") as model:
        yield model


@pytest.fixture
def github(shop, model, remote):
    with github_or_skip() as fake:
        platform = GitHubPlatform(fake)
        platform.repository.git_folder = shop.git("remote", "get-url", "origin").strip()
        shop.env |= platform.env | model.env | {"CLAWBAN_GH": None}
        set_up(shop, platform)
        shop.settings(agent="codex", checks=[CHECK])
        yield platform


def plans(title):
    return Turn("plan_creator", {"tasks": [{"title": title, "description": "Do it."}]})


def develops(shell):
    return Turn("developer", {"done": True, "summary": "Done."}, shell)


def test_from_the_next_ticket_to_a_reviewed_draft_pull_request(shop, github, model, remote):
    ticket = github.add_ticket("Show totals", body="Totals need a format.")
    main = remote("rev-parse", "main")

    # A rejected review, a failed check and a replan, which ends in a question.
    model.expect(
        plans("Format the total"),
        develops("echo %f > FORMAT"),
        Turn("reviewer", {"approved": False, "problems": ["FORMAT: use two decimals."]}),
        develops("echo %.2f > FORMAT"),
        Turn("reviewer", APPROVED),
        plans("Set the currency"),
        Turn("developer", {"question": "Which currency?", "done": False, "summary": ""}),
    )
    assert shop.fails("work", "next") == (5, "needs_answer")
    assert not model.turns
    assert "Totals need a format." in model.prompts("plan_creator")[0]
    assert "use two decimals" in model.prompts("developer")[1]
    assert "+%.2f" in model.prompts("reviewer")[1]
    assert "No currency is set." in model.prompts("plan_creator")[1]
    assert (github.stage(ticket), github.pulls) == ("blocked", [])
    shop.ok("sync")
    assert "Which currency?" in todo.entry(shop.todo, ticket)

    # The answer in the todo file resumes the work, up to a draft pull request.
    github.let_time_pass()
    todo.answer(shop.todo, ticket, "Swiss francs")
    model.expect(
        plans("Use francs"),
        develops("echo CHF > CURRENCY"),
        Turn("reviewer", APPROVED),
        Turn("gatekeeper", APPROVED),
        Turn("pr_creator", {"title": "Show totals in francs", "body": "With two decimals."}),
    )
    [work] = shop.ok("work", "next")["work"]
    [pull] = github.pulls
    branch = work["branch"]
    assert not model.turns
    assert "Swiss francs" in model.prompts("plan_creator")[2]
    assert (pull.is_draft, pull.head_ref_name, pull.base_ref_name) == (True, branch, "main")
    assert "Closes #1" in pull.body
    assert github.stage(ticket) == "in-review"
    assert pull.url in github.comments(ticket)[-1]
    assert remote("show", f"{branch}:CURRENCY") == ["CHF"]

    # One review round, in which an outsider's words reach no model.
    github.let_time_pass()
    thread = pull.add_thread("Group the thousands.", path="FORMAT")
    pull.add_comment("Use my logo.", by="outsider")
    reply = {"id": thread.id, "addressed": True, "reply": "They are grouped now."}
    model.expect(
        plans("Group the thousands"),
        develops("echo %,.2f > FORMAT"),
        Turn("reviewer", APPROVED),
        Turn("gatekeeper", APPROVED),
        Turn("pr_creator", {"title": "Show totals in francs", "body": "In groups."}),
        Turn("comment_handler", {"threads": [reply]}),
    )
    shop.ok("work", "review", ticket)
    assert not model.turns
    assert "Group the thousands." in model.prompts("plan_creator")[3]
    assert "Use my logo." not in str(model.requests)
    assert (github.pulls, github.stage(ticket)) == ([pull], "in-review")
    assert "In groups." in pull.body
    assert thread.is_resolved
    assert ["grouped now" in comment.body for comment in thread.comments] == [False, True]

    assert sum("Swiss francs" in comment for comment in github.comments(ticket)) == 1
    assert remote("log", "--reverse", "--format=%s", f"main..{branch}") == [
        *("Format the total", "Use francs", "Group the thousands")
    ]
    assert remote("diff", "--name-only", "main", branch) == ["CURRENCY", "FORMAT"]
    assert remote("show", f"{branch}:FORMAT") == ["%,.2f"]
    assert remote("rev-parse", "main") == main
    assert not (shop.folder / "FORMAT").exists()


@pytest.mark.usefixtures("short_path")
def test_it_works_in_a_monorepos_package(shop, model):
    (package := shop.folder / "packages" / "web").mkdir(parents=True)
    shop.folder = package
    shop.settings(agent="codex", checks=[CHECK])
    shop.env |= model.env
    writes = "echo CHF > CURRENCY && git add --all && echo web > ../../LOCK"
    model.expect(develops(writes), Turn("gatekeeper", APPROVED))
    shop.ok("work", "task", "Use francs", "--no-pr")

    assert shop.changed_files() == ["LOCK", "packages/web/CURRENCY"]
