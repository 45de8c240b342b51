import os
from functools import partial
from pathlib import Path

import pytest

from clawban.app.config.work import WorkSettings
from clawban.work.git.command import Git
from clawban.work.git.included import IncludedFiles
from clawban.work.git.repository import Repository
from clawban.work.git.secret_files import SecretFiles
from clawban.work.git.trees import Tree
from clawban.work.git.worktree import Worktree
from clawban.work.hooks import SandboxedHooks
from clawban.work.sandbox import Sandbox
from tests.support.tools import SANDBOX, need


def worktree_of(repository, path, branch):
    need(*SANDBOX)
    sandbox = Sandbox(WorkSettings(), repository.folder, [repository.folder])
    base, log = partial(Tree, repository.git, "HEAD"), Path(os.devnull)
    hooks = SandboxedHooks(sandbox, repository.git, repository.git_in(path), base, log)
    secrets = SecretFiles(repository.git, IncludedFiles(repository.git, []))
    return Worktree(repository, path, branch, [Path("TODO.md")], hooks, base, secrets)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    (tmp_path / "config").write_text("[user]\nname = Test\nemail = test@example.com\n")
    Git(tmp_path).run("init", "--bare", "-b", "main", "remote")
    Git(tmp_path).run("clone", "remote", "home")
    repository = Repository(tmp_path / "home", "origin")
    repository.git.run("commit", "--allow-empty", "-m", "Start")
    repository.git.run("push", "origin", "HEAD:main")
    tree = worktree_of(repository, tmp_path / "tree", "topic")
    tree.ensure(repository.fetch_base(None).commit)
    return tree
