"""Commits in two parts: the hooks run in the sandbox, and git signs and commits outside it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from clawban.core.errors import ClawbanError, Code
from clawban.work import state
from clawban.work.git.command import Git, Refusal

_MESSAGE_FILE = "COMMIT_EDITMSG"


class Hooks(Protocol):
    """The git hooks of one worktree."""

    def find(self) -> dict[str, Path]:
        """Return those that exist, by name."""

    def folders(self) -> list[Path]:
        """Return where they are looked for."""

    def keep_installed(self) -> None:
        """Remember those that `init` has just installed, before an agent can change them."""

    def run(self, hook: Path, arguments: Sequence[str] = (), stdin: str = "") -> Refusal | None:
        """Run one where it can do no harm, and return its refusal, if any."""


def commit_staged(
    git: Git, hooks: Hooks, message: str, stage: Callable[[], Refusal | None]
) -> Refusal | None:
    """Commit as git would. `stage` takes in what a hook has changed, as a formatter does."""
    require_identity(git)
    found = hooks.find()
    text = f"{message}\n".replace("\0", "").encode(errors="replace")
    if "pre-commit" in found and (refusal := hooks.run(found["pre-commit"]) or stage()):
        return refusal
    for name, source in (("prepare-commit-msg", ["message"]), ("commit-msg", [])):
        if name in found:
            text, refusal = through_hook(git, hooks, found[name], text, source)
            if refusal:
                return refusal
    with TemporaryDirectory(prefix="clawban-") as folder:
        (file := Path(folder, _MESSAGE_FILE)).write_bytes(text)
        result = git.attempt("commit", "--quiet", "--cleanup=whitespace", f"--file={file}")
    if result.ok and "post-commit" in found:
        hooks.run(found["post-commit"])
    return result.refusal_by("git commit")


def through_hook(
    git: Git, hooks: Hooks, hook: Path, message: bytes, arguments: Sequence[str]
) -> tuple[bytes, Refusal | None]:
    """Return the message as the hook has left it. Its file is where a container finds it too."""
    folder = git.folder / state.FOLDER
    state.prepare(folder)
    (file := folder / _MESSAGE_FILE).write_bytes(message)
    try:
        refusal = hooks.run(hook, [str(file), *arguments])
        state.prepare(folder)  # A link in its place would have us commit any of the person's files.
        return (file.read_bytes() if os.path.exists(file) else b""), refusal
    finally:
        state.prepare(folder)
        file.unlink(missing_ok=True)


def require_identity(git: Git) -> None:
    """Raise if git has no name to commit in. No agent can put that right."""
    if not git.attempt("var", "GIT_COMMITTER_IDENT").ok:
        raise ClawbanError(
            Code.USAGE,
            "Git does not know in whose name to commit.",
            "Set user.name and user.email with `git config`, then run the command again.",
        )
