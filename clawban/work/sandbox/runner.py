"""Starts commands in the sandbox, in `work.wrap`, or with neither if the sandbox is off."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Unpack

from filelock import FileLock

from clawban.app.config.work import SandboxSettings, WorkSettings
from clawban.core.errors import ClawbanError, Code
from clawban.work.git import links
from clawban.work.git.command import Git
from clawban.work.git.locks import remove_stale_locks
from clawban.work.git.submodules import set_aside_foreign_git_folders
from clawban.work.package import WHOLE_REPOSITORY, Package
from clawban.work.processes import Finished, Supervision, not_started, supervise
from clawban.work.sandbox import known_agents, variables
from clawban.work.sandbox.access import Access, Place
from clawban.work.sandbox.home import Home
from clawban.work.sandbox.own_code import OwnCode
from clawban.work.sandbox.policy import Needs, Policy
from clawban.work.sandbox.private_git import private_gits
from clawban.work.state import FOLDER

if sys.platform == "darwin":
    from clawban.work.sandbox import seatbelt as system
else:
    from clawban.work.sandbox import bubblewrap as system

PROBE_SECONDS = 300
"""A wrap may have to fetch its image first."""


class Prepared(NamedTuple):
    """Everything that is set up for one command."""

    folder: Path
    scratch: Path
    """A temporary folder that the command can reach."""
    out_of_reach: Path
    """A temporary folder of Clawban's own."""
    access: Access | None
    """None in a wrap, or if the sandbox is off."""


class Sandbox:
    def __init__(self, settings: WorkSettings, project: Path, private: Sequence[Path]) -> None:
        """`private` is hidden even where it lies in a folder that is not."""
        self.wrap = settings.wrap
        self.is_off = settings.sandbox is False
        self.network = settings.network
        places = settings.sandbox
        self._places = SandboxSettings() if isinstance(places, bool) else places
        self._policy = Policy(self._places, settings.network, project, private)
        self._own_code = OwnCode(project)

    @property
    def where(self) -> str:
        """Where a program was looked for, as the end of a sentence."""
        return " inside `work.wrap`" if self.wrap else ""

    @property
    def secrets(self) -> frozenset[str]:
        """The values of the variables that are passed in, which nothing posted may show."""
        names = (name for login in known_agents.LOGINS.values() for name in login.variables)
        passed = {k: v for k, v in variables.named(names).items() if variables.is_secret(k)}
        for place in Place:
            passed |= self._policy.passed_variables(place)
        return variables.secrets(passed)

    def check(self, folder: Path) -> None:
        """Raise, with the remedy, if this machine cannot make the sandbox."""
        if self._is_ours and (trial := self.probe(Place.CHECKS, ["true"], folder)).exit_code != 0:
            raise _unavailable(trial.stderr.strip() or "it gave no reason")

    def is_installed(self, program: str, folder: Path) -> bool:
        if not self.wrap:
            return bool(shutil.which(folder / program if os.sep in program else program))
        search = ["sh", "-c", 'command -v "$0" || echo missing', program]
        if (found := self.probe(Place.CHECKS, search, folder)).exit_code != 0:
            reason = found.stderr.strip() or "it gave no reason"
            raise ClawbanError(
                Code.CLI_MISSING,
                f"`{self.wrap[0]}` could not run a command: {reason}",
                "Correct `work.wrap` in the config.",
            )
        return found.stdout.split()[-1:] != ["missing"]

    @contextmanager
    def trial_folder(self, checkout: Path) -> Iterator[Path]:
        """Yield a folder in which to try programs before there is a worktree."""
        if not self._is_ours:
            yield checkout
            return
        with _temporary_folder() as parent:
            (parent / "trial").mkdir()
            yield parent / "trial"

    def probe(self, place: Place, command: Sequence[str], folder: Path) -> Finished:
        """Run a short command whose output need not be kept."""
        with self.prepared(place, folder, Needs([command])) as prepared:
            log = Path(os.devnull)
            return self.start(prepared, command, log=log, timeout_seconds=PROBE_SECONDS)

    def run(
        self,
        place: Place,
        command: Sequence[str],
        *,
        folder: Path,
        reads: Sequence[Path] = (),
        env: Mapping[str, str] = {},
        package: Package = WHOLE_REPOSITORY,
        **supervision: Unpack[Supervision],
    ) -> Finished:
        """Run `init`, a check or a hook in a worktree. It may also read the folders `reads`."""
        with (
            self._turn(place, Home(folder)),
            self.prepared(place, folder, Needs([command], reads)) as prepared,
        ):
            if not self.wrap:  # Its own program must not be looked for in the worktree.
                inherited = prepared.access.env if prepared.access else os.environ
                own = self._own_code.variables(command, folder, inherited, prepared.scratch)
                env = {**own, **env}
            return self.start(prepared, command, env, package=package, **supervision)

    @contextmanager
    def prepared(self, place: Place, folder: Path, needs: Needs) -> Iterator[Prepared]:
        """Set up a command's folders. Afterwards, make the worktree safe for Clawban's own git."""
        with ExitStack() as stack:
            ours = stack.enter_context(_temporary_folder())
            is_agents = not self.is_off and folder not in self._policy.private
            if is_agents and (record := links.git_dir_named_in(folder)):
                stack.callback(set_aside_foreign_git_folders, Git.confined_to(folder), record)
                stack.enter_context(links.kept(folder / ".git"))
            if folder not in self._policy.private:
                stack.callback(remove_stale_locks, folder)
            # A container has only the worktree.
            parent = folder / FOLDER if self.wrap and (folder / FOLDER).is_dir() else ours
            scratch = stack.enter_context(_temporary_folder(parent))
            access = None
            if self._is_ours:
                access = stack.enter_context(self._access(place, folder, needs, scratch, ours))
            yield Prepared(folder, scratch, ours, access)

    def start(
        self,
        prepared: Prepared,
        command: Sequence[str],
        env: Mapping[str, str] = {},
        *,
        package: Package = WHOLE_REPOSITORY,
        has_own_sandbox: bool = False,
        **supervision: Unpack[Supervision],
    ) -> Finished:
        """Run a command to its end. Every command that an agent could have written starts here.

        One that `has_own_sandbox` must itself hold the commands that it runs to `prepared.access`.
        """
        folder, access = package.folder_in(prepared.folder), prepared.access
        confinement: AbstractContextManager[Sequence[str]]
        no_logins = prepared.out_of_reach / "empty"
        no_logins.mkdir(exist_ok=True)
        environment: Mapping[str, str] = variables.all_but_tokens(no_logins)
        if self.wrap:
            folder = prepared.folder
            confinement = nullcontext(_wrapping(self.wrap, folder, package, env))
        elif access is None:
            confinement = nullcontext([])
        elif has_own_sandbox:
            confinement = system.placing_stand_ins(_program(), access, folder)
        else:
            environment = access.env
            confinement = system.confining(_program(), access, folder, prepared.scratch)
            _require_program(command, folder, env.get("PATH", environment["PATH"]))
        with confinement as prefix:
            return supervise(
                [*prefix, *command],
                folder=folder,
                env={**environment, **env},
                is_launcher=access is not None and system.STAYS_AS_PARENT,
                **supervision,
            )

    @property
    def _is_ours(self) -> bool:
        return not (self.wrap or self.is_off)

    @contextmanager
    def _access(
        self, place: Place, folder: Path, needs: Needs, scratch: Path, ours: Path
    ) -> Iterator[Access]:
        home, gits = Home(folder), private_gits(folder, ours)
        shown = self._policy.sought_in_home(place, needs.login)
        home.furnish(shown, git_config=gits[0].global_config if gits else "")
        if place is Place.CHECKS and self._places.checks.ports:
            needs = needs._replace(commands=[*needs.commands, *system.PORT_HELPERS])
        for own in gits[:1]:
            own.take_setup(home.git_setup)
        try:
            yield self._policy.access(place, needs, home, scratch, gits, system.sockets())
        finally:
            for own in gits[:1]:
                own.pass_on_aborted_merge()
                if place is Place.INIT:
                    own.keep_setup(home.git_setup)
            for submodule in gits[1:]:
                submodule.pass_on_checkout()

    def _turn(self, place: Place, home: Home) -> AbstractContextManager[object]:
        """Have checks run one at a time where they could meet, on a port or in a database."""
        is_apart = self._is_ours and system.HAS_OWN_LOOPBACK and not self.network
        if place is not Place.CHECKS or (is_apart and not self._places.checks.ports):
            return nullcontext()
        return FileLock(home.checks_lock)


def _wrapping(
    wrap: Sequence[str], worktree: Path, package: Package, env: Mapping[str, str]
) -> list[str]:
    """Return the words before a command. A container has its own folder and environment."""
    prefix = [word.replace("{worktree}", str(worktree.absolute())) for word in wrap]
    if package.path:
        prefix += ["sh", "-c", 'cd "./$0" && exec "$@"', package.path]
    return [*prefix, "env", *(f"{k}={v}" for k, v in env.items())] if env else prefix


@contextmanager
def _temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    # The names are short, since the path of a Unix socket must be.
    prefix = "" if parent else "clawban-"
    with TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


def _program() -> str:
    if found := shutil.which(system.PROGRAM):
        return os.path.abspath(found)
    raise _unavailable(f"`{system.PROGRAM}` was not found")


def _require_program(command: Sequence[str], folder: Path, path: str) -> None:
    """Inside the sandbox, a missing program could not be told from one that fails."""
    program = command[0]
    folders = os.pathsep.join(str(folder / each) for each in path.split(os.pathsep))
    if not shutil.which(folder / program if os.sep in program else program, path=folders):
        raise not_started(command, folder, "it was not found, or is not executable")


def _unavailable(reason: str) -> ClawbanError:
    return ClawbanError(
        Code.CLI_MISSING,
        f"The code that agents write needs a sandbox, and none can be made here: {reason}",
        f"{system.REMEDY} Only if this machine is itself a sandbox, set `work.sandbox` to false.",
    )
