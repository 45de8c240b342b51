"""The machine stays awake while work runs, and a sleep ends no claim."""

import os

import pytest

from tests.support.processes import wait_until
from tests.work.preflight.conftest import write_script


@pytest.fixture
def working(shop, agent):
    """Start a run, and return it once its developer is at work."""
    agent.follows(developer=[{"gate": "work"}])

    def start(*args):
        run = shop.spawn("work", *args, *shop.flags)
        wait_until(lambda: agent.has_reached("work"), run)
        return run

    return start


@pytest.mark.parametrize("is_killed", [False, True], ids=["ends", "is killed"])
def test_sleep_is_held_off_until_the_run_is_over(shop, agent, working, tmp_path, is_killed):
    os.mkfifo(held := tmp_path / "held")
    script = f'exec 3> {held}; echo "$@" >&3; while [ $# -gt 1 ]; do shift; done; exec "$1"'
    shop.env["CLAWBAN_INHIBITOR"] = str(write_script(tmp_path / "inhibit", script))
    with working("task", "Keep carts") as run, held.open("rb", buffering=0) as pipe:
        assert pipe.readline().startswith((b"--what=sleep ", b"-i "))
        os.set_blocking(pipe.fileno(), False)
        assert pipe.read(1) is None  # It is still open.
        run.kill() if is_killed else agent.open("work")
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read() == b""
        run.communicate()


@pytest.mark.parametrize("script", ["echo Access denied >&2; exit 1", "exec sleep 600"])
def test_an_inhibitor_that_does_not_work_is_no_obstacle(shop, tmp_path, script):
    shop.env["CLAWBAN_INHIBITOR"] = str(write_script(tmp_path / "inhibit", script))

    assert shop.work("task", "Keep carts")["work"][0]["phase"] == "done"


def sleep_for_long(shop, board):
    board.sql("UPDATE comments SET created_at = '2020' || substr(created_at, 5)")
    board.sql("UPDATE moves SET at = '2019' || substr(at, 5)")
    [note] = (shop.folder / ".clawban" / "running").glob("*.json")
    os.utime(note, (0, 0))


@pytest.mark.parametrize("rival", [("next", "--claim"), ("start", "T-1")], ids=" ".join)
def test_on_waking_a_running_jobs_claim_is_not_taken_over(shop, agent, board, working, rival):
    with working("next", "--as", "night") as run:
        try:
            sleep_for_long(shop, board)
            shop.run(*rival, "--as", "rival")
        finally:
            agent.open("work")
            run.communicate()

    assert (run.returncode, board.stage("T-1")) == (0, "in-review")


def test_a_killed_jobs_claim_is_taken_over(shop, board, working):
    with working("next", "--as", "night") as run:
        run.kill()
        run.communicate()
    sleep_for_long(shop, board)

    assert shop.ok("next", "--claim", "--as", "rival")["ticket"]["id"] == "T-1"
