"""Jobs and processes share one repository."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from clawban.core.errors import ClawbanError
from clawban.work.git.command import Git
from clawban.work.git.repository import Repository
from tests.work.git.conftest import worktree_of


def test_jobs_fetch_a_moving_base_and_add_worktrees_at_once(tree, tmp_path):
    remote = Git(tmp_path / "remote")

    def start(name):
        repository = Repository(tree.repository.folder, "origin")
        worktree = worktree_of(repository, tmp_path / name, name)
        worktree.ensure(repository.fetch_base("main").commit)
        return worktree.head()

    for turn in range(3):
        tip = remote.run("commit-tree", "-p", "main", "-m", "Move on", "main^{tree}")
        remote.run("update-ref", "refs/heads/main", tip)
        with ThreadPoolExecutor(6) as jobs:
            assert set(jobs.map(start, [f"job-{turn}-{n}" for n in range(6)])) == {tip}


def test_a_trial_push_sends_nothing_and_fails_where_a_push_would(tree, tmp_path):
    repository = tree.repository
    repository.check_push(tree.head())
    assert list(repository.remote_branches("")) == ["main"]

    repository.git.run("config", "remote.origin.pushurl", str(tmp_path / "missing"))
    with pytest.raises(ClawbanError, match="takes no push"):
        repository.check_push(tree.head())
