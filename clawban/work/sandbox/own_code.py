"""Leads a command to its worktree's code, where the person's set-up leads to their checkout's.

An editable install, `npm link` and an entry of `PATH` would each have a check judge the checkout.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from clawban.app.layout import Checkout

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "MYPYPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH")
_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX")
_SITE = "lib/python*/site-packages"
_FINDERS = ("__editable__*.py", "_editable_impl_*.py")
_QUOTED_PATH = re.compile(r"""['"](/[^'"]+)['"]""")


@dataclass(frozen=True)
class OwnCode:
    project: Path

    def variables(
        self, command: Sequence[str], worktree: Path, inherited: Mapping[str, str], scratch: Path
    ) -> dict[str, str]:
        """Return the variables to lay over the `inherited` ones, so that the worktree is first."""

        def in_worktree(names: Iterable[str | Path]) -> list[str]:
            return [str(twin) for name in names if (twin := self._twin(name, worktree))]

        first = {name: in_worktree(_entries(name)) for name in _SEARCH_PATHS}
        first["PYTHONPATH"] += in_worktree(_editable_folders(command[0]))
        for link in self._linked_programs:
            if twin := self._twin(link, worktree):
                (programs := scratch / "linked").mkdir(exist_ok=True)
                (programs / link.name).symlink_to(twin)
                first["PATH"].append(str(programs))
        found = {
            name: os.pathsep.join(dict.fromkeys([*twins, *_entries(name, inherited)]))
            for name, twins in first.items()
            if twins
        }
        return found | {name: own for name in _ENVIRONMENTS for own in in_worktree(_entries(name))}

    @cached_property
    def _checkout(self) -> Path:
        checkout = Checkout.holding(self.project)
        return (checkout.top if checkout else self.project).resolve()

    @cached_property
    def _linked_programs(self) -> list[Path]:
        """The programs on `PATH` that are links into the checkout, as `npm link` makes them."""
        folders = {Path(folder) for folder in os.get_exec_path() if not self._inside(folder)}
        links = (file for folder in folders for file in folder.glob("*") if file.is_symlink())
        into_checkout = (link for link in links if self._inside(link))
        return [link for link in into_checkout if shutil.which(link.name) == str(link)]

    def _inside(self, name: str | Path) -> Path | None:
        """Return an absolute path as it is from the top of the checkout, if it lies in that."""
        real = Path(os.path.realpath(name))
        is_inside = os.path.isabs(name) and real.is_relative_to(self._checkout)
        return real.relative_to(self._checkout) if is_inside else None

    def _twin(self, name: str | Path, worktree: Path) -> Path | None:
        """Return the worktree's counterpart of a path in the checkout, if it has one."""
        inside = self._inside(name)
        return worktree / inside if inside and os.path.exists(worktree / inside) else None


def _entries(variable: str, env: Mapping[str, str] = os.environ) -> list[str]:
    return list(filter(None, env.get(variable, "").split(os.pathsep)))


def _editable_folders(program: str) -> Iterator[Path]:
    """Yield the folders from which the Pythons within reach import editable installs."""
    programs = [*os.get_exec_path(), os.path.dirname(program)]
    prefixes = {Path(folder).parent for folder in programs if os.path.isabs(folder)}
    prefixes |= {Path(entry) for name in _ENVIRONMENTS for entry in _entries(name)}
    for site in (site for prefix in sorted(prefixes) for site in prefix.glob(_SITE)):
        yield from map(Path, "\n".join(_texts(site, ["*.pth"])).splitlines())
        for name in _QUOTED_PATH.findall("\n".join(_texts(site, _FINDERS))):
            yield Path(name.removesuffix("/__init__.py")).parent


def _texts(folder: Path, patterns: Iterable[str]) -> Iterator[str]:
    for file in (file for pattern in patterns for file in folder.glob(pattern)):
        with suppress(OSError):
            yield file.read_text(encoding="utf-8", errors="replace")
