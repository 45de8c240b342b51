"""Which repository on which GitHub a git remote is."""

import os
import re
import shutil

from clawban.adapters import process
from clawban.adapters.github import gh
from clawban.adapters.github.settings import REPO
from clawban.core.errors import ClawbanError, Code
from clawban.forges.port import Address

_HOST = r"\w[\w.-]*"
_REMOTE_URL = re.compile(
    rf"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>{_HOST})(?(scheme)(?::\d+)?/|:/?)"
    rf"(?P<repo>{REPO})"
)
_CLOUD = re.compile(r"(?:.*\.)?(github\.com|[\w-]+\.ghe\.com)")
_ALIAS = re.compile(r"[^.]*|github\.com[-_].*")


def locate(remote_url: str, board_repo: str | None) -> Address:
    remote = _REMOTE_URL.fullmatch(remote_url.removesuffix("/").removesuffix(".git"))
    if remote and (address := _on_github(remote)):
        return address
    if named := re.fullmatch(rf"(?:({_HOST})/)?({REPO})", os.environ.get("GH_REPO", "")):
        return Address(named[2], named[1])
    # A proxy may stand in for the board's repository, but not under another name.
    if board_repo and (not remote or remote["repo"].casefold() == board_repo.casefold()):
        return Address(board_repo)
    hint = (
        "Pass --push-only to push the validated branch, or --no-pr to keep it here. "
        "If it is on GitHub, set GH_REPO to [HOST/]OWNER/NAME."
    )
    if remote:
        hint += f" For an Enterprise Server, run `gh auth login --hostname {remote['host']}`."
    raise ClawbanError(
        Code.USAGE,
        "The remote is not a GitHub repository, so no pull request can be opened.",
        hint,
    )


def _on_github(remote: re.Match[str]) -> Address | None:
    repo, written = remote["repo"], remote["host"].lower()
    is_ssh = "ssh" in (remote["scheme"] or "ssh")
    if host := _known(written) or (is_ssh and _known(_behind_alias(remote["host"]))):
        return Address(repo, host)
    if "github" not in written:
        return None
    # An alias that only git's own ssh command knows tells of no host.
    return Address(repo, None if is_ssh and _ALIAS.fullmatch(written) else written)


def _known(host: str) -> str | None:
    if cloud := _CLOUD.fullmatch(host):
        return cloud[1]
    return host if host == os.environ.get("GH_HOST", "").lower() or gh.has_login(host) else None


def _behind_alias(host: str) -> str:
    """`ssh -G` prints its settings, and connects to nothing."""
    settings = process.run([ssh, "-G", host]).stdout if (ssh := shutil.which("ssh")) else ""
    found = re.search(r"^hostname (\S+)", settings, re.MULTILINE)
    return (found[1] if found else host).lower()
