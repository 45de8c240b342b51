import re
import shutil

import pytest
from filelock import FileLock

from tests.contract.steps import blocked_ticket, set_up
from tests.fakes.github.platform import GitHubPlatform
from tests.fakes.linear.platform import FakePlatform as LinearPlatform
from tests.fakes.linear.server import running_linear
from tests.fakes.plane.platform import FakePlatform as PlanePlatform
from tests.fakes.plane.server import running_plane
from tests.fakes.planka.install import install_cli
from tests.fakes.planka.platform import FakePlatform as PlankaPlatform
from tests.fakes.planka.server import running_planka
from tests.support import todo
from tests.support.github import github_or_skip

NO_WATCHER = {"watcher": "notice"}


def contents(folder):
    return {p: p.is_file() and (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*")}


def examine(clawban):
    """The exit code, and each check that is not ok. No run may change a thing."""
    before = contents(clawban.folder)
    result = clawban.run("doctor", "--json")
    assert contents(clawban.folder) == before
    checks = result.json["checks"]
    problems = [check for check in checks if check["status"] == "problem"]
    assert all(problem["hint"] for problem in problems)
    assert result.json.get("code") == (problems[0]["code"] if problems else None)
    return result.exit_code, {c["name"]: c["status"] for c in checks if c["status"] != "ok"}


def connect(clawban, platform):
    clawban.env |= platform.env
    set_up(clawban, platform)
    ticket = blocked_ticket(clawban, platform)
    clawban.ok("sync")
    return ticket


@pytest.fixture
def asking(clawban):
    clawban.ok("ask", "T-1", "--text", "Redis or Postgres?")
    clawban.ok("sync")
    return clawban


@pytest.fixture
def github(fresh):
    with github_or_skip() as fake:
        platform = GitHubPlatform(fake)
        connect(fresh, platform)
        yield platform


def test_a_watcher_is_told_by_its_lock(asking):
    assert examine(asking) == (0, NO_WATCHER)
    with FileLock(asking.folder / ".clawban" / "watch.lock"):
        assert examine(asking) == (0, {})
    assert examine(asking) == (0, NO_WATCHER)


def test_a_fresh_clone_gets_no_state_folder(clawban):
    shutil.rmtree(clawban.folder / ".clawban")
    clawban.todo.unlink()

    skipped = dict.fromkeys(("tickets", "answers", "steps"), "skipped")
    assert examine(clawban) == (3, NO_WATCHER | skipped | {"state": "problem", "file": "notice"})


def test_a_missing_or_invalid_config(fresh):
    assert fresh.fails("doctor") == (3, "not_configured")
    fresh.ok("setup", "--adapter", "local")
    fresh.configure(poll="often")

    assert fresh.fails("doctor") == (3, "invalid_config")


def test_an_answer_that_no_pass_has_seen_is_a_notice(asking):
    todo.answer(asking.todo, "T-1", "Postgres.")

    assert examine(asking) == (0, NO_WATCHER | {"steps": "notice"})


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda text: text + "Yes\r\n".encode("utf-16-le"), "file"),
        (lambda text: b"<<<<<<< HEAD\n" + text + b"=======\n>>>>>>> theirs\n", "file"),
        (lambda text: text + text, "tickets"),
        (lambda text: re.sub(rb" t=...", b" t=Far", text), "tickets"),
        (lambda text: text.replace(b"#blocked", b"#backlog #inreview"), "steps"),
    ],
)
def test_a_spoilt_file(asking, spoil, check):
    asking.todo.write_bytes(spoil(asking.todo.read_bytes()))

    exit_code, found = examine(asking)

    assert (exit_code, found[check]) == (7, "problem")


def test_it_goes_on_past_a_problem_and_the_first_sets_the_exit_code(asking):
    (asking.folder / ".clawban" / "sync.db").write_text("damaged " * 100)
    shutil.copy(asking.todo, asking.folder / "TODO (conflicted copy).md")
    asking.todo.chmod(0o444)

    exit_code, found = examine(asking)
    text = asking.run("doctor").stdout

    assert exit_code == 6
    assert [name for name in found if found[name] == "problem"] == ["state", "file", "copies"]
    assert text.count("Fix: ") == 3
    assert "sync.db" in text


def test_github_signed_out_with_an_answer_left_over(fresh, github):
    assert examine(fresh) == (0, NO_WATCHER)
    todo.answer(fresh.todo, "GH-1", "Postgres.")
    github.fake.writes.clear()
    assert examine(fresh) == (0, NO_WATCHER | {"steps": "notice"})
    assert github.fake.writes == []

    fresh.env["GH_TOKEN"] = "revoked"
    fresh.fails("sync")

    left = {"platform": "problem", "answers": "problem", "steps": "skipped"}
    assert examine(fresh) == (6, NO_WATCHER | left)


def test_github_without_a_label_a_permission_or_the_cli(fresh, github):
    github.repository.permissions[github.people["me"]] = "READ"
    assert fresh.fails("doctor") == (6, "forbidden")

    todo.tick(fresh.todo, "GH-1")
    fresh.run("sync")
    assert examine(fresh)[1]["tickets"] == "problem"

    del github.repository.known_labels["stage:in-review"]
    assert "gh label create stage:in-review" in fresh.run("doctor").stdout

    fresh.env["CLAWBAN_GH"] = str(fresh.folder / "missing")
    assert fresh.fails("doctor") == (6, "cli_missing")


def test_an_outdated_gh(fresh, github, tmp_path_factory):
    old = tmp_path_factory.mktemp("old") / "gh"
    old.write_text("#!/bin/sh\necho 'gh version 2.4.0+dfsg1 (2022-03-23)'\n")
    old.chmod(0o755)
    fresh.env["CLAWBAN_GH"] = str(old)

    assert fresh.fails("doctor") == (6, "cli_missing")
    assert "Install 2.23 or newer" in fresh.run("doctor").stdout


def test_linear(fresh):
    with running_linear() as fake:
        connect(fresh, LinearPlatform(fake))
        assert examine(fresh) == (0, NO_WATCHER)


def test_plane(fresh):
    with running_plane() as fake:
        connect(fresh, PlanePlatform(fake))
        assert examine(fresh) == (0, NO_WATCHER)


def test_planka_and_a_list_that_is_gone(fresh, tmp_path_factory):
    cli = install_cli(tmp_path_factory.mktemp("cli"), real_plankapy=False)
    with running_planka() as fake:
        connect(fresh, PlankaPlatform(fake, cli))
        assert examine(fresh) == (0, NO_WATCHER)

        fresh.configure(
            stages={"backlog": "1", "blocked": "2", "in-progress": "3", "in-review": "4"}
        )
        assert fresh.fails("doctor") == (3, "invalid_config")
