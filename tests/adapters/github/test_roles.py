"""Who is a member, and whose text `work` trusts."""

import subprocess
import threading
import time

import pytest

from clawban.app.project import open_project
from clawban.core import verbs
from clawban.core.errors import ClawbanError
from clawban.work.channel import LEFT_OUT, BoardChannel
from tests.fakes.github.server import Fault
from tests.fakes.github.world import Issue

ASKED = "/repos/acme/shop/collaborators/{}/permission"


@pytest.fixture
def ticket(platform):
    """By `ann`, who has yet to be given a role, and with a comment of hers."""
    ann = platform.add_person("ann", "WRITE")
    ticket = platform.add_ticket("Carts", body="Her body")
    platform.issue(ticket).author = ann
    platform.comment(ticket, "Her comment", by="ann")
    return ticket


@pytest.fixture
def project(clawban, board):
    with open_project(clawban.folder) as project:
        yield project


def channel(project, warn=print, trust_anyone=False):
    return BoardChannel(
        project, "1", trust_anyone=trust_anyone, warn=warn, stopping=threading.Event()
    )


def give(platform, role):
    platform.repository.permissions[platform.people["ann"]] = role


def is_member(board, ticket):
    return board.thread(ticket).comments[0].member


@pytest.mark.parametrize("is_private", [False, True])
@pytest.mark.parametrize(
    ("role", "member"), [("READ", False), ("TRIAGE", True), ("WRITE", True), ("ADMIN", True)]
)
def test_the_role_makes_the_member(board, platform, ticket, role, member, is_private):
    give(platform, role)
    if is_private:
        platform.repository.private_members.add(platform.people["ann"])

    [listed] = board.threads(board.changes(None).cards)

    reads = (listed, board.thread(ticket), board.ticket(ticket))
    assert [read.comments[0].member for read in reads] == [member] * 3


@pytest.mark.parametrize(
    ("role", "own_role", "is_trusted"),
    [
        ("READ", "WRITE", False),
        ("TRIAGE", "WRITE", False),
        ("MAINTAIN", "WRITE", True),
        ("WRITE", "TRIAGE", False),
    ],
)
def test_work_trusts_only_known_write_access(platform, project, ticket, role, own_role, is_trusted):
    give(platform, role)
    platform.repository.permissions[platform.people["me"]] = own_role
    for kind in ("ask", "answer"):
        platform.comment(ticket, f"<!-- clawban:v1:{kind}:{'0' * 14} -->\n\nMarked", by="ann")
    warnings = []
    opened = channel(project, warnings.append)

    read = opened.as_ticket(opened.thread, "GH-1", "shop")

    told = (read.description, len(read.conversation), len(warnings))
    assert told == (("Her body", 3, 0) if is_trusted else (LEFT_OUT, 0, 4))


@pytest.mark.parametrize(("reopen_by", "remarks"), [("members", 0), ("anyone", 1)])
def test_an_outsider_answers_work_only_where_outsiders_answer(
    clawban, board, platform, ticket, reopen_by, remarks
):
    give(platform, "READ")
    clawban.configure(reopen_by=reopen_by)
    with open_project(clawban.folder) as project:
        opened = channel(project, trust_anyone=True)

        assert len(opened.as_ticket(opened.thread, "GH-1", "shop").conversation) == remarks


def test_the_report_of_work_calls_no_outsiders_ticket_ready(clawban, board, platform):
    subprocess.run(["git", "init", "-q", clawban.folder], check=True)
    platform.add_outsiders_ticket("Add my tracker")

    assert "(waits for a member" in clawban.run("work", "report").stdout


def test_a_pull_request_on_another_host_closes_no_issue_there(platform, project, ticket):
    opened = channel(project)

    links = [opened.link("acme/shop", host) for host in (None, "github.com", "code.test")]

    assert links == ["Closes #1", "Closes #1", f"Ticket: {platform.issue(ticket).url}"]


def test_each_author_is_asked_for_once_by_all_commands(clawban, platform, github, ticket):
    for login in ("ann", "me", "bot", "deleted", "outsider", "outsider"):
        platform.comment(ticket, "More", by=login)
    github.requests.clear()

    clawban.ok("show", ticket)
    clawban.ok("show", ticket)

    assert github.requests == ["Ticket", ASKED.format("ann"), ASKED.format("outsider"), "Ticket"]


def test_a_listing_asks_for_no_role(board, github, ticket):
    board.changes(None)

    assert github.requests == ["Issues"]


def test_a_change_of_role_shows_within_minutes_and_a_removal_at_once(
    board, platform, ticket, monkeypatch
):
    now = time.time()

    def after(seconds):
        monkeypatch.setattr(time, "time", lambda: now + seconds)
        return is_member(board, ticket)

    assert after(0)
    give(platform, "READ")
    assert (after(299), after(301)) == (True, False)
    give(platform, "WRITE")
    assert after(602)
    del platform.repository.permissions[platform.people["ann"]]
    assert not after(602)


@pytest.mark.parametrize("status", [403, 404])
def test_where_github_will_not_tell_the_association_counts(board, github, ticket, status):
    github.fail(ASKED.format("ann"), Fault(status, {"message": "No"}))

    [comment] = board.thread(ticket).comments

    assert (comment.member, comment.read_only) == (True, True)


def test_an_outage_makes_nobody_an_outsider(board, platform, github, ticket):
    platform.repository.private_members.add(platform.people["ann"])
    github.fail(ASKED.format("ann"), *[Fault(503)] * 3)

    with pytest.raises(ClawbanError, match="HTTP 503"):
        board.thread(ticket)
    assert is_member(board, ticket)


@pytest.mark.parametrize(("role", "counts"), [("READ", False), ("WRITE", True)])
def test_a_key_counts_by_its_authors_role(board, platform, role, counts):
    author = platform.add_person("ann", role)
    platform.repository.private_members.add(author)
    original = platform.issue(verbs.create(board, "Carts", key="k").card.id)
    original.delete()
    Issue(platform.repository, author, "Copy", original.body)

    assert verbs.create(board, "Carts", key="k").changed is not counts
