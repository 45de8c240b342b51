"""Pushes a ticket's branch from the person's checkout, so no worktree code gets their login."""

from clawban.work.git.command import Refusal
from clawban.work.git.commit import Hooks
from clawban.work.git.repository import Repository
from clawban.work.git.urls import without_login

_ONLY_THAT_BRANCH = ("--no-follow-tags", "--recurse-submodules=no")


def push(repository: Repository, hooks: Hooks, branch: str, commit: str | None) -> Refusal | None:
    """Push the branch, or as far as `commit`, if the `pre-push` hook agrees in the sandbox."""
    git, remote, ref = repository.git, repository.remote, f"refs/heads/{branch}"
    tip = git.run("rev-parse", commit or ref)
    if hook := hooks.find().get("pre-push"):
        theirs = repository.fetch(branch) or "0" * len(tip)
        url = without_login(repository.require_remote())
        if refusal := hooks.run(hook, [remote, url], f"{commit or ref} {tip} {ref} {theirs}\n"):
            return refusal
    refusal = _upload_large_files(repository, tip)
    if not refusal:
        pushed = git.attempt("push", *_ONLY_THAT_BRANCH, "--", remote, f"{tip}:{ref}")
        refusal = pushed.refusal_by("git push")
    if refusal:
        repository.fetch(branch)  # Raises if the remote is only out of reach.
    return refusal


def _upload_large_files(repository: Repository, tip: str) -> Refusal | None:
    """Do what the `pre-push` hook of Git LFS would, if the repository has any of its files."""
    if not any((repository.git_dir / "lfs").glob("objects/*/*/*")):
        return None
    return repository.git.attempt("lfs", "push", repository.remote, tip).refusal_by("git lfs push")
