"""Twelve tickets from the backlog to the base, with real git and the real `gh`.

The model and GitHub are fakes.
"""

from contextlib import contextmanager
from datetime import timedelta

import pytest

from clawban.work.commands import land
from tests.contract.steps import set_up
from tests.fakes.github.platform import GitHubPlatform
from tests.support import todo
from tests.support.github import github_or_skip
from tests.support.processes import wait_until
from tests.work.shop import REJECT, asks

TITLES = {
    (TABLE := "GH-1"): "Add the orders table",
    (ENDPOINT := "GH-2"): "Add the orders endpoint",
    (PAGE := "GH-3"): "Add the orders page",
    (PRAISED := "GH-4"): "Sort the catalogue",
    (RED := "GH-5"): "Round the totals",
    (KILLED := "GH-6"): "Keep carts",
    (UNCLEAR := "GH-7"): "Show a currency",
    (PLAIN := "GH-8"): "Mend a typo",
    (CHATTY := "GH-9"): "Add a sitemap",
    (REJECTED := "GH-10"): "Cache the prices",
    (IMPRINT := "GH-11"): "Link the imprint in the footer",
    (CONTACT := "GH-12"): "Link the contact page in the footer",
}
DELIVERED = [ticket for ticket in TITLES if ticket != UNCLEAR]
STACKED = {ENDPOINT: TABLE, PAGE: ENDPOINT}
NIGHT = ("--jobs", 3, "--stack", "--until-empty", "--land")
QUESTION = "Francs or euros?"
CI_LOG = "test_totals: 0.30000000000000004 is not 0.3"
MOST_CALLS = 40
"""Half of what this night took when every role was called for every ticket."""
SCRIPT = {
    TABLE: {"gatekeeper": [{}, {"reply": "There is an index now."}]},
    KILLED: {"developer": [{"write": {"CARTS": "half\n"}, "hang": True}]},
    UNCLEAR: {"developer": [asks(QUESTION)] * 2},
    CHATTY: {"gatekeeper": [{"stdout": 'Fine by me.\n```json\n{"approved": true}\n```\nBye!'}]},
    REJECTED: {"gatekeeper": [REJECT]},
    IMPRINT: {"developer": [{"write": {"FOOTER": "Imprint\n"}}]},
    CONTACT: {"developer": [{"write": {"FOOTER": "Contact\n"}}], "gatekeeper": [{"gate": "late"}]},
}


@pytest.fixture(params=["pull requests", "bare remote", "no remote"])
def delivery(request, shop):
    flags = {"pull requests": (), "bare remote": ("--push-only",), "no remote": ("--no-pr",)}
    shop.flags = ("--agent-command", shop.agent.command, *flags[request.param])
    if request.param != "no remote":
        request.getfixturevalue("remote")
    return request.param


@pytest.fixture
def github(shop, delivery, short_path):
    """It holds the board, and can look into the repository where the work lands."""
    with github_or_skip() as fake:
        platform = GitHubPlatform(fake)
        platform.use_real_time()  # Or every claim would be stale.
        platform.repository.git_folder = remote_of(shop) or str(shop.folder)
        shop.env |= platform.env | {"CLAWBAN_GH": None}
        set_up(shop, platform)
        shop.configure(settle=0)
        shop.settings(checks=[["test", "-s", "FOOTER"]])
        yield platform


@pytest.mark.slow
def test_twelve_tickets_end_as_eleven_merges_and_one_question(
    shop, github, agent, delivery, monkeypatch, record_property
):
    has_pulls = delivery == "pull requests"
    push_to_main(shop, FOOTER="Shop\n")
    for ticket, title in TITLES.items():
        assert github.add_ticket(title) == ticket
    github.block(ENDPOINT, TABLE)
    github.block(PAGE, ENDPOINT)
    github.repository.ci = failing_once(RED)
    agent.follows(tickets=SCRIPT)

    with night(shop) as process:
        wait_while_it_works(shop, process, agent.is_hanging)
        process.kill()

    with night(shop) as process:
        wait_while_it_works(shop, process, lambda: only_the_last_is_left(github, agent))
        main = push_to_main(shop, FOOTER="Shop 2026\n", NEWS="We have moved.\n")
        github.let_time_pass()
        if has_pulls:
            pull_of(github, TABLE).add_thread("Add an index.")
            pull_of(github, TABLE).add_comment("Will this be fast enough?")
            pull_of(github, PRAISED).add_review("LGTM", state="APPROVED")
        else:
            github.comment(TABLE, "Add an index.")
        praised_commit = tip_of(github, PRAISED)
        agent.open("late")
        wait_while_it_works(shop, process, lambda: process.poll() is not None)
    assert process.returncode == 0, printed(shop)
    assert "Traceback" not in printed(shop)
    assert github.repository.tip_of("main") == main
    assert tip_of(github, PRAISED) == praised_commit
    check_the_branches(shop, github, agent)
    check_the_report(shop, github, agent)
    if has_pulls:
        check_the_pull_requests(github, agent)

    # In the morning all is ticked. The two footers clash, so the later one comes back once.
    monkeypatch.setattr(land, "TIME_TO_UNTICK", timedelta.min)
    tick_and_land(shop, reversed(DELIVERED))
    assert [ticket for ticket in DELIVERED if github.stage(ticket)] == [CONTACT]
    assert github.stage(CONTACT) == "in-review"
    tick_and_land(shop, [CONTACT])

    step = step_on_main(github)
    assert all(step[below] < step[ticket] for ticket, below in STACKED.items())
    assert step[PRAISED] < step[PLAIN] < step[IMPRINT] < step[CONTACT]
    footer = github.repository.read("main", "FOOTER")
    assert sorted(footer.splitlines()) == ["Contact", "Imprint", "Shop 2026"]
    assert [pull.state for pull in github.pulls] == ["MERGED"] * (11 if has_pulls else 0)
    counts = shop.ok("work", "report")["report"]["counts"]
    assert {outcome: n for outcome, n in counts.items() if n} == {"waiting": 1, "merged": 11}
    assert sorted(shop.ok("work", "clean")["removed"]) == sorted(DELIVERED)
    record_property("calls", {ticket: len(agent.roles(ticket)) for ticket in TITLES})
    assert len(agent.roles()) <= MOST_CALLS


def check_the_branches(shop, github, agent):
    """Eleven receipts and one question."""
    for ticket in DELIVERED:
        assert github.stage(ticket) == "in-review"
        assert tip_of(github, ticket) in github.comments(ticket)[-1]
    assert github.stage(UNCLEAR) == "blocked"
    assert sum(QUESTION in comment for comment in github.comments(UNCLEAR)) == 1
    assert QUESTION in todo.entry(shop.todo, UNCLEAR)

    # The chain is a stack, which has followed the review of its first ticket.
    assert "Add an index." in agent.prompts("developer", TABLE)[-1]
    assert len(changed_files(github, TABLE)) == 2
    for ticket, below in STACKED.items():
        assert contains(github, tip_of(github, ticket), tip_of(github, below)), ticket
        assert len(changed_files(github, ticket)) == 1, ticket

    # One footer met the moved base in review, and the other before it was delivered.
    for ticket, line in {IMPRINT: "Imprint", CONTACT: "Contact"}.items():
        footer = github.repository.read(tip_of(github, ticket), "FOOTER")
        assert footer.splitlines() == [line, "Shop 2026"]
        assert changed_files(github, ticket) == ["FOOTER"]
    assert "We have moved." not in str(agent.prompts("gatekeeper"))

    # The kill lost nothing.
    assert "CARTS" in changed_files(github, KILLED)
    assert sum("cut off" in comment for comment in github.comments(KILLED)) == 1


def check_the_report(shop, github, agent):
    report = shop.ok("work", "report")["report"]
    entries = {entry["key"]: entry for entry in report["tickets"]}
    urls = {ticket_of(pull): pull.url for pull in github.pulls}
    assert {key: (entry["outcome"], entry["pull_request"]) for key, entry in entries.items()} == {
        UNCLEAR: ("waiting", None),
        **{ticket: ("finished", urls.get(ticket)) for ticket in DELIVERED},
    }
    assert entries[UNCLEAR]["reason"] == QUESTION
    assert (report["backlog"], report["warnings"]) == ([], [])
    assert entries[KILLED]["spent"]["calls"] == len(agent.roles(KILLED))
    # Each of the other two jobs may have paid for a call that the kill kept from starting.
    assert 0 <= report["spent"]["calls"] - len(agent.roles()) <= 2
    assert "1 waiting, 11 finished." in printed(shop)
    assert QUESTION in shop.run("work", "logs", UNCLEAR).stdout


def check_the_pull_requests(github, agent):
    """Eleven green, mergeable drafts."""
    pulls = {ticket: pull_of(github, ticket) for ticket in DELIVERED}
    for ticket, pull in pulls.items():
        assert (pull.state, pull.is_draft, pull.mergeable) == ("OPEN", True, "MERGEABLE"), ticket
        assert [check.conclusion for check in pull.checks] == ["SUCCESS"], ticket
        assert pull.url in github.comments(ticket)[-1]
        below = pulls.get(STACKED.get(ticket))
        assert pull.base_ref_name == (below.head_ref_name if below else "main"), ticket

    # The review was answered once.
    [thread] = pulls[TABLE].review_threads
    assert thread.is_resolved
    for comments in (thread.comments, pulls[TABLE].comments):
        assert ["an index now" in comment.body for comment in comments] == [False, True]

    # The failed check started a round, and its log stayed off the board.
    assert CI_LOG in agent.prompts("developer", RED)[-1]
    assert CI_LOG not in str([github.comments(RED), pulls[RED].body])


def tick_and_land(shop, tickets):
    for ticket in tickets:
        todo.tick(shop.todo, ticket)
    shop.ok("sync", "--yes")  # So many ticks at once need a go-ahead.
    shop.work("next", *NIGHT)


def step_on_main(github):
    """By ticket, how many commits the base had moved on when it got that ticket's work."""
    tips = {ticket: tip_of(github, ticket) for ticket in DELIVERED}
    steps = github.repository.git("rev-list", "--first-parent", "--reverse", "main").split()
    return {
        ticket: next(n for n, step in enumerate(steps) if contains(github, step, tip))
        for ticket, tip in tips.items()
    }


@contextmanager
def night(shop):
    with (
        (shop.folder.parent / "night.log").open("a") as log,
        shop.spawn("work", "next", *NIGHT, *shop.flags, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        except AssertionError as error:
            error.add_note(printed(shop))
            raise
        finally:
            process.kill()


def printed(shop):
    return (shop.folder.parent / "night.log").read_text()


def wait_while_it_works(shop, process, condition):
    """A night is long, so only a pause in its output uses up the test's patience."""
    while not condition():
        before = printed(shop)
        wait_until(lambda before=before: condition() or printed(shop) != before, process)


def only_the_last_is_left(github, agent):
    stages = [github.stage(ticket) for ticket in DELIVERED if ticket != CONTACT]
    return agent.has_reached("late") and set(stages) == {"in-review"}


def failing_once(ticket):
    """CI that fails the first commit that it sees of this ticket, and passes all others."""
    to_fail = {ticket}

    def ci(pull):
        if ticket_of(pull) in to_fail:
            to_fail.clear()
            pull.add_check("tests", "FAILURE", log=CI_LOG)
        else:
            pull.add_check("tests", "SUCCESS")

    return ci


def remote_of(shop):
    return shop.git("remote") and shop.git("remote", "get-url", "origin").strip()


def push_to_main(shop, **files):
    """From a colleague's clone, or with no remote in the person's own checkout."""
    remote = remote_of(shop)
    clone = shop.folder.parent / "colleague" if remote else shop.folder
    if not clone.exists():
        shop.git("clone", "-q", remote, clone)
    for name, text in files.items():
        (clone / name).write_text(text)
    colleague = ("-C", clone, "-c", "user.name=colleague", "-c", "user.email=c@example.com")
    shop.git(*colleague, "add", *files)
    shop.git(*colleague, "commit", "-m", "Change the footer")
    if remote:
        shop.git(*colleague, "push", "-q")
    return shop.git(*colleague, "rev-parse", "HEAD").strip()


def ticket_of(pull):
    return "GH-" + pull.head_ref_name.split("-")[1]


def pull_of(github, ticket):
    [pull] = (each for each in github.pulls if ticket_of(each) == ticket)
    return pull


def tip_of(github, ticket):
    branch = f"refs/heads/clawban/{ticket}-*"
    return github.repository.git("for-each-ref", "--format=%(objectname)", branch).strip()


def contains(github, commit, older):
    return older in github.repository.git("rev-list", commit).split()


def changed_files(github, ticket):
    below = tip_of(github, STACKED[ticket]) if ticket in STACKED else "main"
    return github.repository.git(
        "diff", "--name-only", f"{below}...{tip_of(github, ticket)}"
    ).split()
