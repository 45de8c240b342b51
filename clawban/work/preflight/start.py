"""Finds what would fail every ticket, before one is taken and before an agent is paid."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath

from clawban.app.config.work import Command
from clawban.core.errors import ClawbanError, Code
from clawban.work.git.repository import Base, Repository
from clawban.work.job import Job, Run
from clawban.work.sandbox import Sandbox
from clawban.work.workspace import Workspace

_OLDEST_GIT = (2, 38)
_PLAIN_FILE, _FOLDER = "100644", "040000"


def check(run: Run) -> None:
    """Raises the first thing that is wrong. It calls no model, and writes to no board."""
    workspace = run.workspace
    settings, repository = workspace.settings, workspace.repository
    _require_recent_git(repository)
    commands = [*filter(None, [settings.init]), *settings.checks]
    on_machine = (command for command in commands if not _is_in_worktree(command))
    _require_installed(on_machine, repository.folder, workspace.sandbox)
    repository.require_identity()
    run.forge.check()
    for caveat in run.forge.caveats():
        run.warn(caveat)
    base = _usable_base(run)
    _require_lfs(repository, base)
    run.forge.check_push(base.commit)
    check_agent(run)


def check_agent(run: Run) -> None:
    """Try the sandbox and the agent, which is all that a call needs."""
    workspace = run.workspace
    with workspace.sandbox.trial_folder(workspace.repository.folder) as folder:
        workspace.sandbox.check(folder)
        run.agent.check(folder)


def check_kept_commands(job: Job) -> None:
    """A ticket keeps the checks of an earlier `--check`, which `check` knows nothing of."""
    settings = job.run.workspace.settings
    kept = (command for command in job.checks if command not in settings.checks)
    _require_installed(kept, job.folder / job.run.workspace.package.path, job.run.workspace.sandbox)


def _require_recent_git(repository: Repository) -> None:
    version = repository.git.run("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        oldest = ".".join(map(str, _OLDEST_GIT))
        message = f"`clawban work` needs git {oldest} or newer, and this is {version}."
        raise ClawbanError(Code.CLI_MISSING, message, "Update it: https://git-scm.com/downloads.")


def _require_lfs(repository: Repository, base: Base) -> None:
    """No rehearsal shows this: without its filter, git takes the pointers for the files."""
    search = ("grep", "--quiet", "--basic-regexp", "^[^#]*filter=lfs", base.commit)
    uses_lfs = repository.git.attempt(*search, "--", ":(glob)**/.gitattributes").ok
    if uses_lfs and not repository.git.attempt("lfs", "version").ok:
        raise ClawbanError(
            Code.CLI_MISSING,
            "The repository uses Git LFS, which is not installed.",
            "Install it from https://git-lfs.com, and run `git lfs install`.",
        )


def _usable_base(run: Run) -> Base:
    workspace = run.workspace
    try:
        return _base_with_scripts(workspace, workspace.settings.base)
    except ClawbanError:
        # A single run may be about to resume a ticket, which keeps the base of an earlier `--base`.
        kept = [] if run.loops or workspace.settings.base else workspace.ledgers()
        for branch in {ledger.base for ledger in kept if ledger.base}:
            with suppress(ClawbanError):
                return _base_with_scripts(workspace, branch)
        raise


def _base_with_scripts(workspace: Workspace, branch: str | None) -> Base:
    settings, base = workspace.settings, workspace.repository.fetch_base(branch)
    # What `init` makes, such as .venv/bin/pytest, shows only when the checks are tried on the base.
    for command in filter(_is_in_worktree, [settings.init] if settings.init else settings.checks):
        _require_committed(command, workspace, base)
    return base


def _is_in_worktree(command: Command) -> bool:
    return os.sep in command[0] and not os.path.isabs(command[0])


def _require_installed(commands: Iterable[Command], folder: Path, sandbox: Sandbox) -> None:
    for command in commands:
        if not sandbox.is_installed(command[0], folder):
            fault = f"was not found{sandbox.where}"
            raise _cannot_run(command, fault, "Install it, or correct the command.")


def _require_committed(command: Command, workspace: Workspace, base: Base) -> None:
    """A script that only the person's own checkout has is in no worktree."""
    path, repository = PurePath(), workspace.repository
    for part in PurePath(workspace.package.from_top(command[0])).parts:
        path /= part
        mode = repository.git.attempt("ls-tree", base.commit, "--", str(path)).stdout[:6]
        if not mode:
            hint = "Put it on that branch, or give its absolute path."
            raise _cannot_run(command, f"is not on the base `{base.branch}`", hint)
        if mode == _PLAIN_FILE:
            hint = "Commit it after `chmod +x`, or name its interpreter before it."
            raise _cannot_run(command, f"is not executable on the base `{base.branch}`", hint)
        if mode != _FOLDER:
            return  # It is executable, or the rest lies behind a link or in a submodule.


def _cannot_run(command: Command, fault: str, hint: str) -> ClawbanError:
    message = f"`{shlex.join(command)}` cannot run: `{command[0]}` {fault}."
    return ClawbanError(Code.CLI_MISSING, message, hint)
