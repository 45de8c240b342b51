"""Translates an `Access` into a permission profile of Codex, and a policy for its variables."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from clawban.work.agents.base import Call
from clawban.work.agents.own_sandbox import access_of_role, package_caches
from clawban.work.sandbox import Access, Prepared, Right, Sandbox, variables

PLACEHOLDERS = ("/.agents/", "/.aws/", "/.codex/")
"""Where one of these is missing in the worktree, it mounts an empty folder."""

_PROFILE = "clawban"
_RIGHTS = {Right.NONE: "deny", Right.READ: "read", Right.WRITE: "write"}
_MINIMAL = ("/usr", "/etc", "/private/etc", "/System", "/Library", "/Applications", "/opt/homebrew")
"""Where `:minimal`, without which no program starts, lets commands read."""
_OPEN_ON_MACOS = (Path("/private/tmp"), Path("/private/var/tmp"))
"""`:minimal` lets commands write there, and only a pattern overrules it."""
_OUTSIDE_THE_SANDBOX = (
    *("apps", "plugins", "hooks", "skill_mcp_dependency_install", "tool_suggest", "memories"),
    *("browser_use", "computer_use", "image_generation", "shell_snapshot"),
    # A subagent's role file in the person's home has settings of its own.
    *("multi_agent", "multi_agent_v2"),
)
"""Features that run a program, or reach a service, where the sandbox does not hold."""


def settings(call: Call, prepared: Prepared, sandbox: Sandbox) -> dict[str, object]:
    """Return the settings that hold Codex's commands and tools to the role's rights."""
    found: dict[str, object] = {f"features.{name}": False for name in _OUTSIDE_THE_SANDBOX}
    found["approval_policy"] = "never"
    if not sandbox.network:
        found["web_search"] = "disabled"
    if prepared.access:
        return found | _held_to(access_of_role(call, prepared.access))
    if sandbox.is_off:
        return found | {"sandbox_mode": "danger-full-access"}
    return found | _in_a_wrap(call, sandbox.network, prepared.scratch)


def _held_to(access: Access) -> dict[str, object]:
    # With the network off, it refuses even a command's own loopback, and asyncio hangs. So it is
    # on, behind a proxy that allows no host. The proxy knows no ports, so `access.ports` stay shut.
    network = {"enabled": True, "allow_local_binding": True}
    filesystem = _filesystem(access.paths)
    changed = {name: value for name, value in access.env.items() if value != os.environ.get(name)}
    # zsh keeps here-documents in /tmp, whatever TMPDIR says.
    changed |= {"PATH": access.env["PATH"], "TMPPREFIX": f"{access.env['TMPDIR']}/zsh"}
    return {
        "default_permissions": _PROFILE,
        "permissions": {_PROFILE: {"filesystem": filesystem, "network": network}},
        "features.network_proxy": not access.network,
        "shell_environment_policy": _variables(access.env, changed),
        # A login shell would put the system's PATH in the place of the person's.
        "allow_login_shell": False,
    }


def _in_a_wrap(call: Call, network: bool, scratch: Path) -> dict[str, object]:
    """The wrap decides what can be read, and has variables of its own."""
    names = ("HOME", "TMPDIR", "*_PROXY", *variables.TOOLCHAIN_PATHS, *variables.allowed())
    return {
        "sandbox_mode": "workspace-write" if call.may_write else "read-only",
        # Commands have a TMPDIR of their own instead.
        "sandbox_workspace_write": {"network_access": network, "exclude_slash_tmp": True},
        "shell_environment_policy": _variables(names, package_caches(scratch) if network else {}),
    }


def _variables(inherited: Iterable[str], changed: Mapping[str, str]) -> dict[str, object]:
    """Only `changed` has its values on the command line, where everyone can see them."""
    return {
        "inherit": "all",
        "ignore_default_excludes": True,
        "include_only": sorted({*inherited, *changed}),
        "set": changed,
    }


def _filesystem(paths: Mapping[Path, Right]) -> dict[str, object]:
    rules: dict[str, object] = {":minimal": "read"}
    for path, right in _without_reopening(paths).items():
        # In this form, a bracket in the path makes no pattern of it.
        rules[str(path)] = {".": _RIGHTS[right]}
    for shared in _OPEN_ON_MACOS if sys.platform == "darwin" else ():
        if not any(path.is_relative_to(shared) for path in paths):
            rules[f"{shared}{{,/**}}"] = "deny"
    return rules


def _without_reopening(paths: Mapping[Path, Right]) -> dict[Path, Right]:
    """Return rules that hide a folder by naming its neighbours, if a part of it stays readable.

    Codex cannot read anything under a folder that it denies, such as the history of `/opt/shop`.
    """
    rules = dict(paths)
    reopened = {up for path, right in paths.items() if right is Right.READ for up in path.parents}
    for hidden in (path for path in paths if paths[path] is Right.NONE and path in reopened):
        outer = next((parent for parent in hidden.parents if parent in rules), None)
        if any(map(hidden.is_relative_to, _MINIMAL)) or (outer and rules[outer] is not Right.READ):
            continue
        if outer:
            rules = dict.fromkeys(_neighbours(hidden, outer), Right.READ) | rules
            del rules[outer]
        del rules[hidden]
    return rules


def _neighbours(path: Path, outer: Path) -> Iterator[Path]:
    """Yield all else that is in `outer`, but no link, which could lead anywhere."""
    for step in (path, *path.parents):
        if outer in step.parents:
            entries = step.parent.glob("*")
            yield from (entry for entry in entries if entry != step and not entry.is_symlink())
