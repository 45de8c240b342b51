"""Decides what a command may reach: the defaults, widened by the settings of its place."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

from clawban.app.config.work import PlaceSettings, SandboxSettings
from clawban.work.git.repository import LOCAL_NOTES
from clawban.work.sandbox import toolchains, variables
from clawban.work.sandbox.access import Access, PathRules, Place, Right
from clawban.work.sandbox.home import Home
from clawban.work.sandbox.known_agents import Login
from clawban.work.sandbox.private_git import PrivateGit


class Needs(NamedTuple):
    """What one command needs beyond its place's share."""

    commands: Sequence[Sequence[str]] = ()
    """Their programs are readable, and so are the files that their arguments name."""
    folders: Sequence[Path] = ()
    """Readable too."""
    login: Login = Login()


@dataclass(frozen=True)
class Policy:
    settings: SandboxSettings
    network: bool
    project: Path
    """Where a relative path in the settings starts."""
    private: Sequence[Path]
    """The person's checkout, todo file and Clawban's state, wherever they are."""

    def passed_variables(self, place: Place) -> dict[str, str]:
        return variables.named(self._settings_of(place).env)

    def access(
        self,
        place: Place,
        needs: Needs,
        home: Home,
        scratch: Path,
        gits: Sequence[PrivateGit],
        sockets: Iterable[Path],
    ) -> Access:
        person, worktree = Path.home(), home.worktree
        env = variables.allowed()
        rules = self._machine(env, needs, home, sockets)
        rules.add(Right.READ, (folder for git in gits for folder in git.objects))
        rules.add(Right.WRITE, (person / name for name in needs.login.folders))
        rules.add(Right.READ, (person / name for name in needs.login.settings))
        rules.add(Right.WRITE if place is Place.AGENT else Right.READ, self._paths_of(place))
        rules.add(Right.WRITE, [worktree, scratch, home.path, home.caches])
        rules.add(Right.NONE, [home.all_sessions])
        rules.add(Right.WRITE, (git.path for git in gits))
        if place is Place.INIT and not (worktree / LOCAL_NOTES).is_symlink():
            rules.add(Right.NONE, [worktree / LOCAL_NOTES])
        env |= home.variables(env.get("PATH", os.defpath)) | {"TMPDIR": str(scratch)}
        network = self.network or place is not Place.CHECKS
        if not network:
            env |= variables.OFFLINE
        return Access(
            paths=rules.paths(),
            links=rules.links(),
            stand_ins={git.git.folder / ".git": git.stand_in for git in gits},
            env=env | variables.named(needs.login.variables) | self.passed_variables(place),
            network=network,
            ports=self._settings_of(place).ports,
        )

    def sought_in_home(self, place: Place, login: Login) -> list[Path]:
        """Return the paths within reach that a program would look for under `$HOME`."""
        person, names = Path.home(), (*toolchains.FOUND_THROUGH_HOME, *login.settings)
        paths = (*(person / name for name in names), *login.shared(person), *self._paths_of(place))
        return list(filter(os.path.exists, paths))

    def _machine(
        self, env: dict[str, str], needs: Needs, home: Home, sockets: Iterable[Path]
    ) -> PathRules:
        """Return the rules that show the system and the toolchains, less all that is private."""
        person = Path.home()
        found = [*toolchains.installed(env, person), *needs.folders]
        for command in needs.commands:
            found += toolchains.needed_by(command, person, home.written)
        private = [path.resolve() for path in (person, Path(gettempdir()), *self.private)]
        # An entry of PATH such as `/` or `~/..` must not bring all that lies around it.
        around_private = {parent for path in private for parent in path.parents}
        tools = [
            path
            for path in dict.fromkeys(found)
            if not path.is_relative_to(home.worktree)
            and Path(os.path.realpath(path)) not in around_private
        ]
        rules = PathRules()
        rules.add(Right.READ, (*toolchains.SYSTEM, *tools))
        rules.add(Right.NONE, (*toolchains.SYSTEM_SECRETS, *toolchains.credentials_in(tools)))
        rules.add(Right.NONE, private)
        rules.add(Right.NONE, [path for path in sockets if rules.right_to(path) is Right.READ])
        return rules

    def _settings_of(self, place: Place) -> PlaceSettings:
        found: PlaceSettings = getattr(self.settings, place)
        return found

    def _paths_of(self, place: Place) -> list[Path]:
        return [self.project / os.path.expanduser(name) for name in self._settings_of(place).paths]
