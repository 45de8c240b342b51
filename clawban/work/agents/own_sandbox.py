"""What Claude Code and Codex share in setting up their own sandboxes."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from clawban.work.agents.base import Call
from clawban.work.git import links
from clawban.work.sandbox import Access, Right
from clawban.work.sandbox.variables import TOOLCHAIN_PATHS


def access_of_role(call: Call, access: Access) -> Access:
    """Return the developer's access, with the worktree read-only for any other role.

    Their sandboxes cannot show `access.links`, so its variables name the toolchains' real paths.
    """
    worktree = call.folder.resolve()
    paths = dict(access.paths)
    for path, right in access.paths.items():
        if not call.may_write and right is Right.WRITE and path.is_relative_to(worktree):
            paths[path] = Right.READ
    env = dict(access.env)
    for name in env.keys() & {"PATH", *TOOLCHAIN_PATHS}:
        env[name] = os.pathsep.join(
            _past_links(each, access) for each in env[name].split(os.pathsep)
        )
    return replace(access, paths=paths, env=env)


def ignore_placeholders(access: Access, names: Iterable[str]) -> None:
    """Have the private git folders ignore what a sandbox mounts on these missing paths.

    `git add -A` and `git stash -u` would fail at them.
    """
    for stand_in in access.stand_ins.values():
        if git_folder := links.git_dir_named_in(stand_in.parent):
            with (git_folder / "info" / "exclude").open("a", encoding="utf-8") as exclude:
                exclude.writelines(f"\n{name}\n" for name in names)


def safe_path(env: Mapping[str, str]) -> dict[str, str]:
    """Return a `PATH` for the agent's own process, which runs in the worktree with no sandbox.

    An entry such as `./node_modules/.bin` would have it run a `node` that the developer wrote.
    """
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    return {"PATH": os.pathsep.join(filter(os.path.isabs, folders))}


def package_caches(scratch: Path) -> dict[str, str]:
    """Return the variables that give npm and uv a cache in a wrap, where home is read-only."""
    return {"npm_config_cache": str(scratch / "npm"), "UV_CACHE_DIR": str(scratch / "uv")}


def _past_links(name: str, access: Access) -> str:
    is_hidden = any(Path(name).is_relative_to(link) for link in access.links)
    return os.path.realpath(name) if is_hidden else name
