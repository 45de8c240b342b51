"""Pull requests, through the real `gh` against the fake."""

import os
from types import SimpleNamespace

import pytest

from clawban.core.errors import ClawbanError, Code
from clawban.forges.github.forge import GitHub
from clawban.forges.port import CheckState, Trust
from tests.fakes.github.platform import GitHubPlatform
from tests.fakes.github.server import Fault
from tests.fakes.github.world import Bot
from tests.support.github import github_or_skip


@pytest.fixture
def site(monkeypatch):
    with github_or_skip() as fake:
        platform = GitHubPlatform(fake)
        for name, value in platform.env.items():
            if value is None:
                monkeypatch.delenv(name)
            else:
                monkeypatch.setenv(name, value)
        yield platform


def forge_at(url, board_repo, state_dir):
    return GitHub(SimpleNamespace(require_remote=lambda: url), board_repo, state_dir)


def described(title, body):
    return lambda address: (title, body)


@pytest.fixture
def pulls(site, tmp_path):
    return forge_at("git@github.com:acme/shop.git", None, tmp_path)


def test_one_draft_keeps_what_a_person_typed(site, pulls):
    site.fake.fail("OpenPull", Fault(502, stored=True))
    pulls.publish("topic", "main", described("Title", "First"))
    (pull,) = site.pulls
    pull.body += "\r\nMine"
    pulls.publish("topic", "main", described("Other", "Second"))
    assert (pull.title, pull.is_draft) == ("Title", True)
    assert pull.body.endswith("Second\n\n<!-- clawban:end -->\r\nMine")
    pull.body = edited = pull.body.replace("Second", "Edited")
    pulls.publish("topic", "main", described("Other", "Third"))
    assert pull.body == edited


@pytest.fixture
def pull(site, pulls):
    pulls.publish("topic", "main", described("Title", "Body"))
    return site.pulls[0]


def status(pulls, pull, **trust):
    return pulls.status("topic", pull.url, Trust(**trust))


def said(pulls, pull, **trust):
    return [item.text for item in status(pulls, pull, **trust).feedback]


def test_feedback_is_paged_filtered_and_answered_once(site, pulls, pull):
    site.fake.page_size = 1
    quiet, busy = pull.add_thread("A"), pull.add_thread("B")
    stranger = quiet.add_comment("Mine", by="outsider")
    review = pull.add_review("C")
    pull.add_comment("D", by="me")
    pull.add_comment("E")
    found = status(pulls, pull)
    assert said(pulls, pull) == [
        "colleague: A",
        "colleague: B",
        "colleague: C",
        "me: D",
        "colleague: E",
    ]
    assert found.left_out == [f"outsider: {stranger.url}"]

    busy.add_comment("Later")
    site.fake.fail("ReplyInThread", Fault(502, stored=True))
    site.fake.fail("CommentOnPull", Fault(502, stored=True))
    for item in found.feedback[:3] * 2:
        pulls.answer(found.pull, item, "Done", resolve=True)
    assert [(len(t.comments), t.is_resolved) for t in (quiet, busy)] == [(3, True), (3, False)]
    [reply] = pull.comments[2:]
    assert reply.body.startswith(f"In reply to {review.url}\n\nDone")
    after = status(pulls, pull).feedback
    assert [item.is_answered for item in after] == [False, True, False, False]
    assert (after[0].text, after[0].earlier_reply) == ("colleague: B\n\ncolleague: Later", "Done")


def test_an_objection_in_a_thread_that_we_resolved_is_heard(site, pulls, pull):
    disputed, thanked, settled = threads = [pull.add_thread(text) for text in "ABC"]
    found = status(pulls, pull)
    for item in found.feedback:
        pulls.answer(found.pull, item, "Done", resolve=True)
    disputed.add_comment("It is not.")
    thanked.add_comment("Thanks!")
    thanked.add_comment("It is not.", by="outsider")
    settled.add_comment("That will do.")
    settled.resolved_by = site.people["colleague"]
    assert all(thread.is_resolved for thread in threads)
    assert said(pulls, pull) == ["colleague: A\n\ncolleague: It is not."]


def test_how_it_stands_takes_one_request(site, pulls, pull):
    pull.add_thread("A")
    pull.add_check("test", "FAILURE")
    status(pulls, pull)
    site.fake.requests.clear()
    found = status(pulls, pull)
    assert (len(found.feedback), len(found.checks), site.fake.requests) == (1, 1, ["PullStatus"])


def test_a_mere_approval_is_no_feedback_but_a_request_in_one_is(pulls, pull):
    for text in ("", "LGTM", "Looks good to me, thanks! 🚀", ":+1:", "Approved.\r\n"):
        pull.add_review(text, state="APPROVED")
        pull.add_comment(text)
    pull.add_review("LGTM, but rename it.", state="APPROVED")
    pull.add_comment("Looks good?")
    assert said(pulls, pull) == ["colleague: LGTM, but rename it.", "colleague: Looks good?"]


@pytest.mark.parametrize(
    ("trust", "heard"),
    [
        ({}, []),
        ({"anyone": True}, ["outsider: C"]),
        ({"bots": ["Lint"]}, ["lint: A"]),
        ({"bots": ["lint[bot]", "outsider[bot]"]}, ["lint: A"]),
    ],
)
def test_only_listed_bots_are_heard(site, pulls, pull, trust, heard):
    Bot(site.world, "lint")
    for text, login in (("A", "lint"), ("B", "bot"), ("C", "outsider")):
        pull.add_comment(text, by=login)
    assert said(pulls, pull, **trust) == heard


def test_only_the_newest_run_of_each_check_counts(site, pulls, pull):
    site.fake.page_size = 2
    pull.add_check("flaky", "FAILURE")
    pull.add_check("slow", None)
    pull.add_check("deploy", "ACTION_REQUIRED")
    pull.add_status("jenkins", "ERROR", description="Out of disk.")
    pull.add_check("flaky", "SUCCESS")
    found = status(pulls, pull)
    outcomes = {check.name: check.outcome for check in found.checks}
    assert outcomes == {"flaky": "passed", "slow": "pending", "deploy": "held", "jenkins": "failed"}
    assert found.is_pending
    assert pulls.end_of_log(*found.checks_that(CheckState.FAILED)) == "Out of disk."


def test_a_token_that_may_not_read_checks_still_sees_a_failure(site, pulls, pull):
    site.people["me"].is_fine_grained = True
    site.fake.page_size = 1
    pull.add_check("lint", "SUCCESS")
    pull.add_check("test", "FAILURE")
    assert [check.outcome for check in status(pulls, pull).checks] == [CheckState.FAILED]


def test_a_log_ends_at_the_failure_and_may_be_gone(pulls, pull):
    tidying = "Post job cleanup.\n" * 1000
    log = f"{'Installing' * 1000}\n\x1b[31m1 failed\x1b[0m\n##[error]Exit code 1.\n{tidying}"
    pull.add_check("test", "FAILURE", log=log)
    pull.add_check("old", "FAILURE", log=None)
    end, gone = map(pulls.end_of_log, status(pulls, pull).checks)
    assert end.endswith("Installing\n1 failed\n##[error]Exit code 1.")
    assert (len(end), gone) == (8000, "(Its log could not be read.)")


def test_a_pull_request_that_replaces_a_closed_one_is_found(site, pulls, pull):
    pull.close()
    assert status(pulls, pull).pull.state == "CLOSED"
    pulls.publish("topic", "main", described("Again", "Body"))
    assert status(pulls, pull).pull.url == site.pulls[1].url


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda site: site.repository.permissions.clear(), "may not see it"),
        (lambda site: site.repository.permissions.update({site.people["me"]: "TRIAGE"}), "push"),
        (lambda site: setattr(site.repository, "is_archived", True), "archived"),
    ],
)
def test_the_check_refuses_a_repository_that_takes_no_pull_request(site, pulls, spoil, words):
    pulls.check()
    spoil(site)
    with pytest.raises(ClawbanError, match=words) as refusal:
        pulls.check()
    assert refusal.value.code is Code.FORBIDDEN


def test_the_check_refuses_when_gh_is_signed_out(site, pulls, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    with pytest.raises(ClawbanError, match="no login"):
        pulls.check()


def test_it_is_pending_while_github_or_ci_has_yet_to_speak(site, pulls, pull, shop, remote):
    shop.git("branch", "topic")
    shop.git("push", "origin", "topic")
    site.repository.git_folder = shop.git("remote", "get-url", "origin").strip()
    assert not status(pulls, pull).is_pending
    pull.is_being_computed = True
    assert status(pulls, pull).is_pending

    pull.is_being_computed = False
    (shop.folder / ".github" / "workflows").mkdir(parents=True)
    (shop.folder / ".github" / "workflows" / "ci.yml").write_text("on: pull_request\n")
    shop.git("add", ".")
    shop.git("commit", "-m", "Add CI")
    shop.git("push", "origin", "main")
    assert status(pulls, pull).is_pending
    assert not status(pulls, pull).lacks_ci
    site.let_time_pass()
    assert not status(pulls, pull).is_pending
    assert status(pulls, pull).lacks_ci

    pull.add_status("licence", "SUCCESS")
    assert status(pulls, pull).lacks_ci
    site.repository.disabled_workflows = [".github/workflows/ci.yml"]
    assert not status(pulls, pull).lacks_ci


def test_only_people_with_write_access_are_heard(site, pulls, pull):
    for role in ("READ", "TRIAGE", "WRITE", "MAINTAIN", "ADMIN"):
        site.add_person(role.lower(), role)
    site.repository.private_members.add(site.add_person("private", "WRITE"))
    for login in ("read", "triage", "write", "maintain", "admin", "private"):
        pull.add_thread("A", by=login)
        pull.add_review("B", by=login)
        pull.add_comment("C", by=login)

    heard = ["write", "maintain", "admin", "private"]
    assert said(pulls, pull) == [f"{login}: {text}" for text in "ABC" for login in heard]
    assert len(status(pulls, pull).left_out) == 6


@pytest.mark.parametrize("begins", ["before", "meanwhile"])
def test_a_reply_does_not_vanish_into_the_users_pending_review(
    site, pulls, pull, monkeypatch, begins
):
    thread = pull.add_thread("Why?")
    found = status(pulls, pull)
    respond = site.fake.respond

    def begin_review():
        pull.add_review("Half a thought", by="me", state="PENDING")
        thread.add_comment("A draft", by="me").state = "PENDING"

    def interrupted(path, token, body):
        if b"ReplyInThread" in body:
            begin_review()
        return respond(path, token, body)

    if begins == "before":
        begin_review()
    monkeypatch.setattr(site.fake, "respond", interrupted)

    pulls.answer(found.pull, found.feedback[0], "Because.", resolve=True)

    [review], [reply], [item] = pull.all_reviews, pull.comments, status(pulls, pull).feedback
    assert (review.state, review.body, thread.is_resolved) == ("PENDING", "Half a thought", False)
    assert reply.body.startswith(f"In reply to {thread.comments[0].url}\n\nBecause.")
    assert item.is_answered

    review.state = "COMMENTED"
    pulls.answer(found.pull, found.feedback[0], "Because.", resolve=True)
    assert ([each.body for each in thread.comments], pull.comments) == (
        ["Why?", "A draft"],
        [reply],
    )


def test_text_that_gh_would_alter_is_still_known_as_ours(pulls, pull):
    codes = [*range(0x20), *range(0x7F, 0xA0)]
    text = "\x1b[31mRed\x1b[0m " + " ".join(f"{chr(n)} \\u{n:04x} \\\\u{n:04X}" for n in codes)
    pull.add_thread("Why?")
    pull.add_comment("How?")
    found = status(pulls, pull)

    for item in found.feedback:
        pulls.answer(found.pull, item, text, resolve=False)
    pulls.publish("topic", "main", described("Title", text))
    assert ("Red " in pull.body, "\\x1b" in pull.body) == (True, True)
    pulls.publish("topic", "main", described("Title", "Second"))

    after = [(item.text, item.is_answered) for item in status(pulls, pull).feedback]
    assert after == [("colleague: Why?", True), ("colleague: How?", True)]
    assert "Second" in pull.body


def test_a_persons_text_that_gh_has_altered_is_not_written_back(pulls, pull):
    pull.body = typed = f"{pull.body}\nIt prints `\\u001b[0m`."
    pulls.publish("topic", "main", described("Title", "Second"))
    assert pull.body == typed


def test_a_heavy_pull_request_is_read_in_smaller_pages(site, pulls, pull):
    for number in range(30):
        pull.add_comment(f"Point {number}")
    site.world.most_posts = 20
    assert len(said(pulls, pull)) == 30


@pytest.fixture
def hosts(site, tmp_path, monkeypatch):
    """`gh` sends to the fake whatever the host. The board is on board.test."""
    (site.fake.home / "hosts.yml").write_text("code.test:\n  user: me\n  oauth_token: me\n")
    ssh = tmp_path / "ssh"
    ssh.write_text(
        '#!/bin/sh\ncase "$2" in work) set code.test;; home) set github.com;; *) set "$2";; esac\n'
        'echo "hostname $1"\n'
    )
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("GH_HOST", "board.test")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "me")
    return lambda: {host.removeprefix("api.") for host in site.fake.hosts}


def test_every_call_goes_to_the_remotes_host(site, hosts, tmp_path):
    pulls = forge_at("https://code.test/acme/shop.git", "acme/tickets", tmp_path)
    site.fake.page_size = 1
    pulls.check()
    pulls.publish("topic", "main", described("Title", "First"))
    pulls.retarget(pulls.publish("topic", "main", described("Title", "Second")), "next")
    [pull] = site.pulls
    for text in "AB":
        pull.add_thread(text).add_comment(text)
        pull.add_review(text)
        pull.add_check(text, "FAILURE", log="It broke.")
    found = status(pulls, pull)
    for item in found.feedback:
        pulls.answer(found.pull, item, "Done", resolve=True)

    assert pulls.end_of_log(found.checks[0]) == "It broke."
    assert (hosts(), os.environ["GH_HOST"]) == ({"code.test"}, "board.test")


@pytest.mark.parametrize(
    ("url", "named", "host"),
    [
        ("https://me@GitHub.com/acme/shop", "", "github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "", "github.com"),
        ("acme@acme.ghe.com:acme/shop.git", "", "acme.ghe.com"),
        ("https://github.acme.test/acme/shop.git/", "", "github.acme.test"),
        ("ssh://git@code.test:2222/acme/shop.git", "other/one", "code.test"),
        ("git@board.test:acme/shop.git", "", "board.test"),
        ("work:acme/shop", "", "code.test"),
        ("git@home:acme/shop.git", "", "github.com"),
        ("git@github-unlisted:acme/shop.git", "", "board.test"),
        ("https://proxy.test/acme/shop.git", "", "board.test"),
        ("/srv/shop.git", "code.test/acme/shop", "code.test"),
        ("/srv/shop.git", "", "board.test"),
    ],
)
def test_the_host_of_a_remote(hosts, tmp_path, monkeypatch, url, named, host):
    monkeypatch.setenv("GH_REPO", named)
    forge_at(url, "acme/shop", tmp_path).check()
    assert hosts() == {host}


def test_nothing_is_sent_for_a_host_that_gh_does_not_know(hosts, tmp_path):
    with pytest.raises(ClawbanError, match="not a GitHub repository") as refusal:
        forge_at("git@other.test:acme/secret.git", "acme/shop", tmp_path)
    assert ("gh auth login --hostname other.test" in refusal.value.hint, hosts()) == (True, set())


def test_a_refused_token_names_its_host(hosts, tmp_path, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "revoked")
    with pytest.raises(ClawbanError, match="not signed in") as refusal:
        forge_at("https://code.test/acme/shop", None, tmp_path).check()
    assert "--hostname code.test" in refusal.value.hint
