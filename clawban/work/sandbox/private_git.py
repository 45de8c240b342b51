"""A git folder for one command, so that git works there and changes nothing of the person's.

It borrows the repository's objects, and has copies of the index, the branches and the harmless
settings. The worktree's `.git` file has a stand-in that names it. Afterwards it is thrown away:
what the command did to the files stays, and Clawban commits that.
"""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

from clawban.work.git import links
from clawban.work.git.command import Git
from clawban.work.git.submodules import checked_out_submodules
from clawban.work.git.urls import without_login

_HARMLESS = re.compile(
    r"""user\.(name|email) | init\.defaultbranch | filter\.lfs\..* | (hooks|secrets|gerrit)\..*
      | core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|whitespace|commentchar)
      | core\.sparsecheckout.* | remote\..*\.(url|fetch) | branch\..*\.(remote|merge)""",
    re.VERBOSE,
)
"""Any other setting may hold a token, or name a program or a key that is out of reach."""
_OWN_FILES = ("index", "sharedindex.*", "MERGE_HEAD", "MERGE_MSG", "info/sparse-checkout")
_COMMON_FILES = ("shallow", "info/exclude", "info/attributes")
_SETUP = ("config", "hooks")


@dataclass(frozen=True)
class PrivateGit:
    git: Git
    """The real one, of the worktree or of a submodule in it."""
    path: Path
    stand_in: Path
    """A `.git` file that names it."""
    objects: list[Path]
    """The folders of the history that it borrows."""
    head: str
    """The commit at which it starts."""
    global_config: str

    @classmethod
    def make(cls, git: Git, path: Path, stand_ins: Path) -> "PrivateGit":
        asked = ("--git-dir", "--git-common-dir", "--show-object-format", "HEAD")
        answer = git.run("rev-parse", *asked, "--symbolic-full-name", "HEAD").split("\n")
        own, common = ((git.folder / name).resolve() for name in answer[:2])
        hash_name, head, branch = answer[2:]
        refs = ("refs/heads", "refs/remotes", "refs/tags")
        listing = git.run("for-each-ref", "--format=%(objectname) %(refname)", *refs)
        global_config, local_config = _harmless_settings(git)
        files = {
            "HEAD": head if branch == "HEAD" else f"ref: {branch}",
            "packed-refs": listing,
            "objects/info/alternates": str(common / "objects"),
            "config": _CONFIG.format(hash_name=hash_name),
            "inherited": local_config,
        }
        for folder in ("objects/info", "refs", "hooks", "info"):
            (path / folder).mkdir(parents=True)
        for name, text in files.items():
            (path / name).write_text(f"{text}\n" if text else "", encoding="utf-8")
        for folder_of_git, patterns in ((own, _OWN_FILES), (common, _COMMON_FILES)):
            for file in (file for pattern in patterns for file in folder_of_git.glob(pattern)):
                shutil.copy2(file, path / file.relative_to(folder_of_git))
        _add_global_ignores(git, path / "info" / "exclude")
        objects = [*_object_folders(common / "objects"), common / "lfs" / "objects"]
        stand_in = Path(mkdtemp(dir=stand_ins))
        links.name_git_dir(stand_in, path)
        return cls(git, path, stand_in / ".git", objects, head, global_config)

    def keep_setup(self, folder: Path) -> None:
        """Keep the config and the hooks that `init` has installed, as husky does."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name in _SETUP:
            _copy_plain(self.path / name, folder / name)

    def take_setup(self, folder: Path) -> None:
        for name in _SETUP:
            _copy_plain(folder / name, self.path / name)

    def pass_on_aborted_merge(self) -> None:
        """End the real merge too, or its commit would undo all that the other side brought."""
        if (self.path / "MERGE_HEAD").exists() or not self.git.commit_of("MERGE_HEAD"):
            return
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(self.path / "objects")}
        with_its_commits = replace(self.git, env={**self.git.env, **borrowed})
        if not with_its_commits.is_ancestor("MERGE_HEAD", self._head_now()):
            self.git.run("reset", "--quiet")

    def pass_on_checkout(self) -> None:
        """Move the real submodule to the commit that was checked out, if that is published."""
        if (head := self._head_now()) != self.head:
            if not self.git.commit_of(head):
                self.git.attempt("fetch", "--quiet", "--no-recurse-submodules")
            self.git.attempt("reset", "--quiet", head, "--")

    def _head_now(self) -> str:
        # Only reading a ref is safe here. Anything more could run a program that its config names.
        found = self.git.attempt(f"--git-dir={self.path}", "rev-parse", "--verify", "-q", "HEAD")
        return found.stdout.strip() if found.ok else self.head


_CONFIG = """\
[core]
repositoryformatversion = 1
bare = false
[extensions]
objectformat = {hash_name}
[include]
path = inherited"""


def private_gits(worktree: Path, parent: Path) -> list[PrivateGit]:
    """Make one for a linked worktree, and then one for each of its submodules.

    They lie as the real ones do, so that `Worktree.reconnect` mends a stand-in that a kill left.
    """
    record = links.git_dir_named_in(worktree)
    if record is None:
        return []
    top = Git.confined_to(worktree)
    gits = {record: top} | checked_out_submodules(top, record)
    path = parent / "worktrees" / record.name
    return [
        PrivateGit.make(git, path / real.relative_to(record), parent) for real, git in gits.items()
    ]


def _harmless_settings(git: Git) -> tuple[str, str]:
    """Return the text of a global config, and of the repository's."""
    *fields, _ = git.run("config", "--list", "--show-scope", "-z").split("\0")
    everywhere: list[str] = []
    here: list[str] = []
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = setting.partition("\n")
        if _HARMLESS.fullmatch(key):
            entry = _config_entry(key, without_login(value) if has_value else "true")
            (everywhere if scope in {"system", "global"} else here).append(entry)
    return "\n".join(everywhere), "\n".join(here)


def _config_entry(key: str, value: str) -> str:
    section, *subsection, name = key.split(".")
    heading = f"{section} {_quoted('.'.join(subsection))}" if subsection else section
    return f"[{heading}]\n{name} = {_quoted(value)}"


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n"))


def _add_global_ignores(git: Git, exclude: Path) -> None:
    default = "--default=~/.config/git/ignore"
    ignores = Path(git.attempt("config", "--type=path", default, "core.excludesFile").stdout[:-1])
    if ignores.is_absolute() and ignores.is_file():
        own = exclude.read_bytes() if exclude.exists() else b""
        exclude.write_bytes(ignores.read_bytes() + b"\n" + own)


def _object_folders(objects: Path) -> Iterator[Path]:
    """Yield the folder, and those that it borrows from in turn."""
    yield objects
    alternates = objects / "info" / "alternates"
    if alternates.is_file():
        for line in alternates.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                yield from _object_folders(objects / line)


def _copy_plain(source: Path, copy: Path) -> None:
    """Copy files and folders, but no link, which could bring any of the person's files along."""
    if source.is_symlink() or source.parent.resolve() != source.parent:
        return
    if source.is_file():
        shutil.copy(source, copy)
    elif source.is_dir():
        copy.mkdir(exist_ok=True)
        for entry in source.iterdir():
            _copy_plain(entry, copy / entry.name)
