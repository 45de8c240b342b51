"""One ticket's worktree and branch. The caller holds the ticket's lock."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from clawban.core.errors import ClawbanError, Code
from clawban.forges.workflow_scope import scope_advice
from clawban.work import disk
from clawban.work.git import links
from clawban.work.git.branch import SharedBranch
from clawban.work.git.command import Git, PrintedError, Refusal
from clawban.work.git.commit import Hooks, commit_staged
from clawban.work.git.locks import remove_stale_locks
from clawban.work.git.placeholders import remove_placeholders
from clawban.work.git.private import PrivateFiles
from clawban.work.git.push import push
from clawban.work.git.repository import LOCAL_NOTES, Base, Repository
from clawban.work.git.secret_files import SecretFiles
from clawban.work.git.submodules import Submodules, relink_submodules, set_aside_foreign_git_folders
from clawban.work.git.trees import Tree
from clawban.work.state import FOLDER

_PLAIN_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv")


@dataclass
class Guard:
    violated: bool = False
    patch: Path | None = None
    """What was undone in the files."""


class Worktree:
    def __init__(
        self,
        repository: Repository,
        path: Path,
        branch: str,
        private: Sequence[Path],
        hooks: Hooks,
        base: Callable[[], Tree],
        secrets: SecretFiles,
    ) -> None:
        """`private` paths, relative to the top, are never committed and never count as changes.

        `base` gives the files whose git attributes hold for a diff.
        """
        self.repository = repository
        self.path = path.absolute()
        self.branch = branch
        self._ref = f"refs/heads/{branch}"
        self.git = repository.git_in(self.path)
        self.hooks = hooks
        self.base = base
        self.shared_branch = SharedBranch(repository, self.git, branch)
        self._secrets = secrets
        included = secrets.included.names
        names = [FOLDER, LOCAL_NOTES, *included, *(each.as_posix() for each in private)]
        self._private = PrivateFiles(self.git, branch, names)
        self._submodules = Submodules(repository, self.git)

    def ensure(self, start_commit: str) -> None:
        """Make whatever is missing."""
        if self._is_empty():
            self._register(start_commit)
        remove_stale_locks(self.path)
        # Git writes the index last, so a checkout that was cut short has none.
        if not self.git.path_of("index").exists():
            self.git.run("read-tree", "--reset", "-u", "HEAD")
        self._secrets.included.copy_into(self.path, keep_newer=True)
        self._secrets.take_note(self.git)
        notes = self.repository.folder / LOCAL_NOTES
        if notes.is_file() and not os.path.lexists(self.path / LOCAL_NOTES):
            shutil.copyfile(notes, self.path / LOCAL_NOTES)
        remove_placeholders(self.git)
        self.update_submodules()

    def take_branch(self) -> None:
        """Get back on the branch for a new round, with what the person has committed to it."""
        self.shared_branch.take()
        self.update_submodules()

    def reconnect(self) -> None:
        """Have the worktree and the repository find each other again, after either was moved."""
        named = links.git_dir_named_in(self.path)
        if not named or self._is_empty():
            return
        record = self.repository.git_dir / "worktrees" / named.name
        if links.worktree_of(record) != self.path.resolve():
            record = self._relink(named, record)
        set_aside_foreign_git_folders(self.git, record)  # A run may have been killed before it did.

    def update_submodules(self) -> None:
        """Due after a merge, or the next commit would take a submodule back to where it was."""
        self._submodules.update()

    def empty_submodules(self) -> list[str]:
        return self._submodules.empty()

    def head(self) -> str:
        return self.git.run("rev-parse", "HEAD")

    def tree(self, commit: str = "HEAD") -> str:
        """Return the id of the commit's files, which its message and parents do not change."""
        return self.git.run("rev-parse", f"{commit}^{{tree}}")

    def is_on_its_branch(self) -> bool:
        return self.shared_branch.is_followed()

    def uncommitted_files(self) -> list[str]:
        return self.git.changes(*self._private.all_others)

    def has_changes_since(self, commit: str) -> bool:
        return bool(self.diff(commit, "--name-only"))

    def diff(self, since: str, *options: str) -> str:
        """All that changed, committed or not, with new files."""
        with self._snapshot() as (_, files):
            compared = (since, files, "--", *self._private.all_others)
            return self.base().compare(*options or ["--patch"], *compared).replace("\0", "␀")

    def stage(self, private_from: str = "HEAD") -> Refusal | None:
        """Stage all that changed, but private files as that commit has them."""
        remove_placeholders(self.git)
        self.update_submodules()
        if nested := self._submodules.nested_repositories():
            return Refusal(
                f"{nested[0]} is a git repository of its own, so its files cannot be part of this "
                "branch. Delete its .git, or have git ignore the folder."
            )
        self._secrets.decrypt_restored(self.git)
        if refusal := self.git.attempt("add", "--all", "--sparse").refusal_by("git add"):
            return refusal
        self.git.run("reset", "--quiet", private_from, "--", *self._private.pathspecs)
        return self._secrets.refuse_staged(self.git, private_from)

    def commit_all(self, message: str) -> Refusal | None:
        """Commit what changed, if anything did."""
        if reason := self._make_fit() or self._submodules.objection():
            return Refusal(reason)
        if refusal := self.stage():
            return refusal
        if self.git.attempt("diff", "--cached", "--quiet").ok:
            return None
        return commit_staged(self.git, self.hooks, message, self.stage)

    @contextmanager
    def unchanged(self, patches: Path) -> Iterator[Guard]:
        """Undo what the block does to the branch and to files that git does not ignore.

        What is undone stays as a file in `patches`, in case a person typed it.
        """
        guard = Guard()
        branch, head = self.git.current_branch(), self.head()
        with self._snapshot() as (before, files):
            try:
                yield guard
            finally:
                with self._snapshot() as (_, files_now):
                    now = (self.git.current_branch(), self.git.commit_of("HEAD"), files_now)
                guard.violated = now != (branch, head, files)
                if files_now != files:
                    guard.patch = patch = patches / f"undone-{files_now[:12]}.patch"
                    self.git.run(*_PLAIN_DIFF, "--binary", f"--output={patch}", files, files_now)
                    before.run("read-tree", "--reset", "-u", files)
                    before.run("clean", "--force", "-d", f"--exclude=/{FOLDER}")
                if guard.violated:
                    self._return_to(branch, head)

    def catch_up(self, shared: str | None) -> str | None:
        """Take in what people have pushed since the commit `shared`. Returns their newest."""
        theirs = self.repository.fetch(self.branch)
        if theirs is None:
            return None
        if objection := self._make_fit():
            raise self._stopped(objection)
        tracking = f"{self.repository.remote}/{self.branch}"
        is_ancestor = self.git.is_ancestor
        if shared and is_ancestor(shared, "HEAD") and not is_ancestor(shared, theirs):
            # They forced a push. A merge would bring back the commits that they dropped.
            self._integrate("rebase", "--no-autostash", "--onto", tracking, shared)
        else:
            self._integrate("merge", "--ff", "-m", f"Merge {tracking}", tracking)
        self.update_submodules()
        return theirs

    def push(self, base: Base, commit: str | None = None) -> None:
        """The whole branch, or as far as `commit`."""
        if self.branch == base.branch:
            raise ClawbanError(
                Code.USAGE,
                f"{self.branch} is the base branch, and Clawban never pushes to that.",
                "Name another base with --base.",
            )
        if objection := self._objection():
            raise self._stopped(objection)
        if refusal := push(self.repository, self.hooks, self.branch, commit):
            raise PrintedError(
                Code.WORK_STOPPED,
                f"The push was refused: {refusal.command} {refusal.fate}."
                + scope_advice(refusal.reason),
                f"Put that right in {self.path}.",
                output=refusal.reason,
            )

    def push_to(self, branch: str, commit: str) -> Refusal | None:
        """Push accepted work to any branch, the base included."""
        return push(self.repository, self.hooks, branch, commit)

    def _is_empty(self) -> bool:
        return not self.path.exists() or all(
            entry.name == ".git" and entry.is_file() for entry in self.path.iterdir()
        )

    def _register(self, start_commit: str) -> None:
        if self.path.exists():
            shutil.rmtree(self.path)
        git = self.repository.git
        disk.delete(git.path_of(f"{self._ref}.lock"))  # With reftable, its folder is a file.
        with self.repository.lock:
            if not git.commit_of(self._ref):
                git.run("branch", "--no-track", "--", self.branch, start_commit)
            self._add_at(self.path)

    def _relink(self, named: Path, record: Path) -> Path:
        """Return the record that the worktree names from now on."""
        with self.repository.lock:
            if (now := links.git_dir_named_in(self.path)) and now != named:
                return now  # Another job has just seen to it.
            if links.worktree_of(record) or not (record / "HEAD").exists():
                record = self._record_anew()
            located = {"GIT_DIR": str(record), "GIT_WORK_TREE": str(self.path)}
            relink_submodules(Git(self.path, located, self.git.settings), named, record)
            links.link(self.path, record)
        return record

    def _record_anew(self) -> Path:
        """Git prunes the record of a worktree that it has lost. The files stay as they are."""
        with TemporaryDirectory(dir=self.path.parent) as folder:
            stand_in = Git.confined_to(Path(folder, self.path.name))
            self._add_at(stand_in.folder)
            stand_in.run("read-tree", "HEAD")
            return Path(stand_in.run("rev-parse", "--absolute-git-dir"))

    def _add_at(self, path: Path) -> None:
        self.repository.forget_worktree(path, self.branch)
        add = ("worktree", "add", "--no-checkout")
        if not self.repository.git.attempt(*add, "--", str(path), self.branch).ok:
            # The person may be on the branch.
            self.repository.git.run(*add, "--detach", "--", str(path), self._ref)
            SharedBranch(self.repository, Git.confined_to(path), self.branch).detach()

    def _integrate(self, verb: str, *arguments: str) -> None:
        a_person_is_merging = self.git.commit_of("MERGE_HEAD")
        if (result := self.git.attempt(verb, *arguments)).ok:
            return
        if not a_person_is_merging:
            self.git.attempt(verb, "--abort")
        raise ClawbanError(
            Code.WORK_STOPPED,
            f"What was pushed to {self.branch} does not merge with the work: {result.report}",
            f"Run `{shlex.join(['git', verb, *arguments])}` in {self.path}, and finish it.",
        )

    @contextmanager
    def _snapshot(self) -> Iterator[tuple[Git, str]]:
        """The files as they are now: a git whose own index lists them, and their tree."""
        remove_placeholders(self.git)
        with TemporaryDirectory(prefix="clawban-") as folder:
            index = Path(shutil.copy2(self.git.path_of("index"), folder))
            git = self.git.using_index(index)
            # What git cannot add, such as a nested repository with no commit, `commit_all` reports.
            git.attempt("add", "--all", "--sparse", "--ignore-errors")
            yield git, git.run("write-tree")

    def _return_to(self, branch: str | None, commit: str) -> None:
        if branch:
            self.git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
            self.git.run("update-ref", "HEAD", commit)
        else:
            self.git.run("update-ref", "--no-deref", "HEAD", commit)
        self.git.run("reset", "--quiet")

    def _make_fit(self) -> str | None:
        """Put right what an agent's own commits hold. Returns the objection that remains."""
        if self.is_on_its_branch():
            self._private.take_out_of_commits()
        return self._objection()

    def _objection(self) -> str | None:
        """Why the branch cannot be built on as it stands."""
        if not self.is_on_its_branch():
            return f"The worktree has left its branch. Switch back to {self.branch}."
        if conflicts := self.git.run("diff", "--name-only", "--diff-filter=U"):
            return f"These files have unresolved conflicts:\n{conflicts}"
        if leaks := self._private.leaks():
            return f"Take these private files out of the branch's commits: {', '.join(leaks)}."
        return None

    def _stopped(self, reason: str) -> ClawbanError:
        return ClawbanError(Code.WORK_STOPPED, reason, f"Put that right in {self.path}.")
