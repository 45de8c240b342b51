"""Translates an `Access` into the settings of Claude Code's sandbox, and a script for its shell."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from clawban.work.agents.claude.settings import rule_path
from clawban.work.sandbox import Access, Right

REQUIRED = {
    "enabled": True,
    # It would otherwise warn, and run commands without one.
    "failIfUnavailable": True,
    "autoAllowBashIfSandboxed": True,
    "allowUnsandboxedCommands": False,
}
PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".claude/", ".gitconfig", ".gitmodules", ".idea", ".mcp.json"),
    *(".profile", ".ripgreprc", ".vscode", ".zprofile", ".zshrc"),
)
"""Where one of these is missing in the worktree, it mounts a device."""
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OWN_MOUNTS = (Path("/dev"), Path("/proc"))
# On Linux its proxy is the only way out. This leads a port of the command's loopback there.
_FORWARD_PORT = """\
(
  proxy=${{HTTP_PROXY#http://}}
  socat TCP-LISTEN:{port},fork,reuseaddr,bind=127.0.0.1 \\
    "PROXY:127.0.0.1:127.0.0.1:{port},proxyport=${{proxy##*:}},proxyauth=${{proxy%@*}}" &
  while kill -0 $! && ! grep -q ':{port:04X} 0*:0000 0A' /proc/net/tcp; do sleep 0.01; done
) </dev/null >/dev/null 2>&1"""


def sandbox_settings(access: Access, inherited: Iterable[str]) -> dict[str, object]:
    """Return the setting `sandbox`. `inherited` names the variables of Claude Code's process."""
    hidden = (name for name in inherited if name not in access.env and _is_plain(name))
    return {
        **REQUIRED,
        "filesystem": _filesystem(access.paths),
        "network": network_settings(access.network, access.ports),
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in sorted(hidden)]},
    }


def network_settings(is_open: bool, ports: Iterable[int] = ()) -> dict[str, object]:
    """Return the setting `sandbox.network`."""
    return {
        "allowedDomains": ["*"] if is_open else [f"127.0.0.1:{port}" for port in ports],
        # A command could otherwise ask for more hosts.
        "strictAllowlist": True,
        # On Linux, each command has a loopback of its own anyway.
        "allowLocalBinding": sys.platform == "darwin",
    }


def blanked(inherited: Iterable[str]) -> dict[str, str]:
    """Empty the variables that no setting can name, such as `npm_config_//host/:_authToken`."""
    return {name: "" for name in inherited if not _is_plain(name)}


def shell_setup(access: Access, inherited: Mapping[str, str]) -> str:
    """Return the script that runs before each command, inside the sandbox.

    It shows in the list of processes, so it has no value that the command inherits anyway.
    """
    exports = (
        f"export {name}={shlex.quote(value)}"
        for name, value in access.env.items()
        if name == "PATH" or (value != inherited.get(name) and _is_ours_to_set(name))
    )
    ports = access.ports if sys.platform == "linux" else ()
    return "\n".join([*exports, *(_FORWARD_PORT.format(port=port) for port in ports)])


def file_tool_denials(paths: Mapping[Path, Right], folders: Iterable[Path]) -> Iterator[str]:
    """Yield the permission rules that hold Read and Edit to `paths`, within their `folders`."""
    tools = {Right.NONE: ("Read", "Edit"), Right.READ: ("Edit",), Right.WRITE: ()}
    for folder in folders:
        for path, right in paths.items():
            if path.is_relative_to(folder):
                pattern = rule_path(path) + ("/**" if path.is_dir() else "")
                yield from (f"{tool}({pattern})" for tool in tools[right])


def _filesystem(paths: Mapping[Path, Right]) -> dict[str, list[str]]:
    def having(*rights: Right) -> list[Path]:
        return [path for path, right in paths.items() if right in rights]

    writable = having(Right.WRITE)
    # Not `/` itself, without which no program starts on macOS.
    unruled = (
        path
        for path in sorted(Path("/").iterdir())
        if not (path in paths or path in _OWN_MOUNTS or path.is_symlink())
    )
    # It would otherwise let commands write in each folder that its file tools reach.
    read_only = (
        path
        for path in having(Right.READ)
        if not any(inner.is_relative_to(path) for inner in writable)
    )
    lists: dict[str, Iterable[Path]] = {
        "denyRead": [*unruled, *having(Right.NONE)],
        "allowRead": having(Right.READ, Right.WRITE),
        "allowWrite": writable,
        "denyWrite": read_only,
    }
    return {name: list(map(str, entries)) for name, entries in lists.items()}


def _is_plain(name: str) -> bool:
    return bool(_VARIABLE_NAME.fullmatch(name))


def _is_ours_to_set(name: str) -> bool:
    """The sandbox has a proxy and a temporary folder of its own, both for this call alone."""
    return _is_plain(name) and name != "TMPDIR" and not name.upper().endswith("_PROXY")
