"""The GitHub Actions examples."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clawban.adapters.github.translation import MARK_LINE
from clawban.core.marks import Kind, Mark, random_key
from tests.support.local import LocalPlatform
from tests.support.tools import ACTIONLINT, need
from tests.work.shop import Shop

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "github-actions"
REOPEN = (EXAMPLES / "clawban-reopen.yml").read_text(encoding="utf-8")
WORK = (EXAMPLES / "clawban-work.yml").read_text(encoding="utf-8")


def lint(workflow):
    need(ACTIONLINT)
    return subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)


@pytest.mark.parametrize("workflow", [REOPEN, WORK], ids=["reopen", "work"])
def test_actionlint_accepts_it(workflow):
    result = lint(workflow)

    assert result.returncode == 0, result.stdout + result.stderr


def test_actionlint_would_notice_a_comment_in_a_script():
    result = lint(REOPEN.replace("$ISSUE", "${{ github.event.comment.body }}"))

    assert "potentially untrusted" in result.stdout


def test_reopening_skips_comments_by_the_mark_that_clawban_writes():
    prefix = REOPEN.partition("!startsWith(github.event.comment.body, '")[2].partition("'")[0]

    assert prefix
    assert MARK_LINE.attach(Mark(Kind.ASK, random_key()), "Which?").startswith(prefix)


def run_steps(shop, workflow, **variables):
    """Run each step from its `clawban` command on, as GitHub's `shell: bash` does."""
    if not shutil.which("jq"):
        pytest.skip("jq is not installed.")
    steps = re.findall(r"(?m)^ {10}clawban .*\n(?: {12}.*\n)*", workflow)
    assert len(steps) == workflow.count("shell: bash")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return [
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step],
            cwd=shop.folder,
            env=shop.environment() | {"PATH": path, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for step in steps
    ]


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    shop.ok("setup", "--adapter", "local")
    shop.configure(settle=0)
    shop.ok("create", "--title", "Keep carts")
    return shop


@pytest.mark.parametrize(
    ("check", "exit_code", "log", "stage", "count"),
    [
        ("true", 0, {"status": "ok", "code": None}, "in-review", "finished"),
        ("false", 5, {"status": "error", "code": "work_stopped"}, "blocked", "waiting"),
    ],
)
def test_a_worker_prints_only_numbers(shop, tmp_path, check, exit_code, log, stage, count):
    [worker, *_] = re.search(r"worker: \[(.*)]", WORK)[1].split(", ")
    shop.settings(checks=[[check]], tries=1)
    shop.admit_agent(shop.flags)
    workflow = WORK.replace("--stack", shlex.join(["--stack", *shop.flags]))
    summary = tmp_path / "summary"

    work, report = run_steps(shop, workflow, WORKER=worker, GITHUB_STEP_SUMMARY=str(summary))

    ticket = shop.ok("show", "T-1")["ticket"]
    assert (ticket["stage"], ticket["comments"][0]["agent"]) == (f"stage:{stage}", worker)
    assert (work.returncode, json.loads(work.stdout)) == (exit_code, log)
    assert (report.returncode, report.stdout) == (0, "")
    assert f"- {count}: 1\n" in summary.read_text()
    assert re.fullmatch(r"(- \w+: [\d.e-]+\n)+", summary.read_text())


def test_reopening_prints_no_title(shop):
    shop.ok("ask", "T-1", "--text", "Which?")
    board = LocalPlatform()
    board.attach(shop.folder)
    board.let_time_pass()
    board.comment("T-1", "That one.")

    [step] = run_steps(shop, REOPEN, ISSUE="T-1")

    assert json.loads(step.stdout) == {"status": "ok", "code": None, "changed": True}
    assert board.stage("T-1") == "backlog"
