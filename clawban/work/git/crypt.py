"""The files that git-crypt encrypts. Git in the sandbox has no key, and sees only their cipher."""

from collections.abc import Iterable
from pathlib import Path

from clawban.work.git.command import Git

_HEADER = b"\0GITCRYPT\0"


def filters(git: Git) -> list[str]:
    """Return git-crypt's filter for each key that is unlocked."""
    keys = git.attempt("config", "--name-only", "--get-regexp", r"^filter\.git-crypt.*\.clean$")
    return [key.removeprefix("filter.").removesuffix(".clean") for key in keys.stdout.split()]


def encrypted_files(git: Git, filter_names: Iterable[str]) -> list[str]:
    pathspecs = [f":(attr:filter={name})" for name in filter_names]
    return git.files("--", *pathspecs) if pathspecs else []


def is_encrypted(git: Git, blob: str) -> bool:
    """`blob` is any name that git has for one, such as `HEAD:key.pem`."""
    return git.attempt("cat-file", "blob", blob).stdout.startswith(_HEADER.decode())


def decrypt_restored(git: Git, names: Iterable[str]) -> None:
    """Decrypt what a `git restore` in the sandbox has left, or it would be encrypted twice."""
    for name in names:
        if _holds_cipher(file := git.folder.resolve() / name):
            blob = git.run("hash-object", "-w", "--no-filters", "--", name)
            git.run("update-index", "--cacheinfo", f"100644,{blob},{name}")
            mode = file.stat().st_mode
            git.run("checkout-index", "--force", "--", name)
            file.chmod(mode)


def _holds_cipher(file: Path) -> bool:
    if not (file.is_file() and file.resolve() == file):
        return False
    with file.open("rb") as content:
        return content.read(len(_HEADER)) == _HEADER
