"""Runs the repository's git hooks in the sandbox. Git itself is never let run one in a worktree.

With a relative `core.hooksPath`, as husky sets it, the hooks are the worktree's own, and the files
that git does not track have to be brought from the person's checkout.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from clawban.work.git.command import TIMEOUT_SECONDS, Git, Refusal
from clawban.work.sandbox import Place, Sandbox
from clawban.work.sandbox.home import Home

_VARIABLES = {"GIT_EDITOR": ":", "GIT_LFS_SKIP_PUSH": "1"}
"""Clawban uploads the files of Git LFS itself, since a hook has no network and no login."""
_AS_GIT_DOES = ("sh", "-c", '"$0" "$@"')
"""A hook need not start with `#!`."""


@dataclass(frozen=True)
class SandboxedHooks:
    sandbox: Sandbox
    checkout: Git
    worktree: Git
    log: Path

    def find(self) -> dict[str, Path]:
        """Return the worktree's hooks by name. The person's come before those `init` installed."""
        found: dict[str, Path] = {}
        for folder in self._folders():
            for hook in folder.glob("*"):
                if os.path.isfile(hook) and os.access(hook, os.X_OK):
                    found.setdefault(hook.name, hook)
        return found

    def run(self, hook: Path, arguments: Sequence[str] = (), stdin: str = "") -> Refusal | None:
        is_outside = not hook.is_relative_to(self.worktree.folder)
        # Husky's hooks are in `.husky/_`, and run the scripts one folder up.
        neighbours = hook.parents[1] if hook.parent.name == "_" else hook.parent
        finished = self.sandbox.run(
            Place.CHECKS,
            [*_AS_GIT_DOES, str(hook), *arguments],
            folder=self.worktree.folder,
            reads=[neighbours] if is_outside else [],
            env=_VARIABLES,
            log=self.log,
            timeout_seconds=TIMEOUT_SECONDS,
            stdin=stdin,
        )
        if finished.exit_code == 0:
            return None
        reason = (finished.stdout + finished.stderr).strip() or f"The {hook.name} hook refused."
        if finished.killed_for:
            reason = f"The {hook.name} hook did not end within {TIMEOUT_SECONDS:g} seconds."
        return Refusal(reason, f"the {hook.name} hook", finished.exit_code, hook=hook.name)

    def _folders(self) -> Iterator[Path]:
        top = self.worktree.folder
        unmuted = replace(self.worktree, mutes_hooks=False)
        yield self._persons_folder(unmuted)
        installed = Home(top).git_setup
        if (config := installed / "config").exists():
            if not (hooks := _hooks_path(unmuted, f"--file={config}")):
                yield installed / "hooks"
            # An agent could have `init` name any folder, and so get to read it.
            elif not hooks.is_absolute() and ".." not in hooks.parts:
                yield top / hooks

    def _persons_folder(self, unmuted: Git) -> Path:
        checkout, worktree = self.checkout, self.worktree
        hooks = _hooks_path(unmuted) or unmuted.path_of("hooks")
        if hooks.is_absolute() or not (checkout.folder / hooks).is_dir():
            return worktree.folder / hooks
        ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        listing = checkout.attempt(*ignored, "--", f":(literal){hooks}").stdout
        _copy_missing(listing.split("\0")[:-1], checkout, worktree)
        has_own = any((worktree.folder / hooks).glob("*"))
        return (worktree.folder if has_own else checkout.folder.absolute()) / hooks


def _hooks_path(git: Git, *options: str) -> Path | None:
    setting = git.attempt("config", *options, "--type=path", "core.hooksPath").stdout[:-1]
    return Path(setting) if setting else None


def _copy_missing(names: list[str], checkout: Git, worktree: Git) -> None:
    top, copied = worktree.folder.resolve(), []
    for name in names:
        original, copy = checkout.folder / name, top / name
        # An agent may have put a link on the way.
        if original.is_file() and not os.path.lexists(copy) and copy.resolve() == copy:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)
            copied.append(f":(literal){name}")
    if copied:
        # The rule that ignores them may not be committed, and then they would be.
        exposed = worktree.run("ls-files", "-z", "--others", "--exclude-standard", "--", *copied)
        for name in exposed.split("\0")[:-1]:
            (top / name).unlink()
