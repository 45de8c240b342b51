"""The GitHub Actions example."""

import subprocess
from pathlib import Path

import pytest

from clawban.adapters.github.translation import MARK_LINE
from clawban.core.marks import Kind, Mark, random_key

ROOT = Path(__file__).parents[2]
ACTIONLINT = ROOT / ".tools" / "actionlint" / "bin" / "actionlint"
WORKFLOW = (ROOT / "examples" / "github-actions" / "clawban-reopen.yml").read_text(encoding="utf-8")


def lint(workflow):
    if not ACTIONLINT.exists():
        pytest.skip("needs actionlint in .tools/: run .ci/install-tools")
    return subprocess.run([ACTIONLINT, "-"], input=workflow, capture_output=True, text=True)


def test_actionlint_accepts_it():
    result = lint(WORKFLOW)

    assert result.returncode == 0, result.stdout + result.stderr


def test_actionlint_would_notice_a_comment_in_a_script():
    result = lint(WORKFLOW.replace("$ISSUE", "${{ github.event.comment.body }}"))

    assert "potentially untrusted" in result.stdout


def test_it_skips_comments_by_the_mark_that_clawban_writes():
    prefix = WORKFLOW.partition("!startsWith(github.event.comment.body, '")[2].partition("'")[0]

    assert prefix
    assert MARK_LINE.attach(Mark(Kind.ASK, random_key()), "Which?").startswith(prefix)
