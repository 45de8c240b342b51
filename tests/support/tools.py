"""The outside programs that some tests need: where each comes from, and what to do without it.

Run as a script, this installs into .tools/ what it can without root. With `--debian`, it prints
the Debian packages of the missing ones instead. Both work before pytest is installed.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import SkipTest

FOLDER = Path(__file__).parents[2] / ".tools"
IS_LINUX = sys.platform == "linux"
TRY_AGAIN = "make tools"
MICROMAMBA_INSTALLER = '"$SHELL" <(curl -L https://micro.mamba.pm/install.sh)'


@dataclass(frozen=True)
class Program:
    """The machine's own if it has one, and otherwise conda-forge's."""

    name: str
    conda: str | None = None
    debian: str | None = None
    brew: str | None = None
    linux_only: bool = False

    def is_installed(self):
        return bool(shutil.which(self.name))

    def can_install(self):
        return self.conda and MICROMAMBA.is_installed() and (IS_LINUX or not self.linux_only)

    def install(self):
        _from_conda_forge(FOLDER / self.name, self.conda)

    def remedy(self):
        if self.linux_only and not IS_LINUX:
            return "run on Linux"
        if self.debian and shutil.which("apt-get"):
            return f"sudo apt-get install {self.debian}"
        if self.brew and shutil.which("brew"):
            return f"brew install {self.brew}"
        if self.conda:
            return TRY_AGAIN if self.can_install() else MICROMAMBA.remedy()
        return f"install {self.debian} with your system's package manager"


class Micromamba(Program):
    def remedy(self):
        return "brew install micromamba" if shutil.which("brew") else MICROMAMBA_INSTALLER


@dataclass(frozen=True)
class NpmPackage:
    """Always a copy of our own, so that no test runs an agent that somebody has signed in to."""

    name: str
    package: str
    version: str
    flags: tuple[str, ...] = ()
    setup_script: str | None = None

    @property
    def files(self):
        return FOLDER / self.name / "node_modules" / self.package

    @property
    def program(self):
        return FOLDER / self.name / "node_modules" / ".bin" / self.name

    def is_installed(self):
        manifest = self.files / "package.json"
        is_there = NPM.is_installed() and manifest.exists()
        return is_there and json.loads(manifest.read_bytes())["version"] == self.version

    def can_install(self):
        return NPM.is_installed()

    def install(self):
        _run(
            *("npm", "install", "--loglevel=error", "--ignore-scripts", "--no-audit", "--no-fund"),
            # Without a network, npm would keep trying for over a minute.
            *("--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=2000"),
            *("--prefix", FOLDER / self.name, *self.flags, f"{self.package}@{self.version}"),
        )
        if self.setup_script:
            _run("node", self.files / self.setup_script)

    def remedy(self):
        return TRY_AGAIN if self.can_install() else NPM.remedy()


@dataclass(frozen=True)
class PythonPackage:
    """In an environment of its own."""

    name: str
    version: str
    python: str

    @property
    def environment(self):
        return FOLDER / self.name

    def is_installed(self):
        record = f"lib/python*/site-packages/{self.name}-{self.version}.dist-info"
        return (self.environment / "bin" / "python").exists() and any(self.environment.glob(record))

    def can_install(self):
        return self._interpreter() or MICROMAMBA.is_installed()

    def install(self):
        if interpreter := self._interpreter():
            _run(interpreter, "-m", "venv", self.environment)
        else:
            _from_conda_forge(self.environment, f"python={self.python}", "pip")
        pip = (self.environment / "bin" / "python", "-m", "pip", "--disable-pip-version-check")
        _run(*pip, "install", "--quiet", f"{self.name}=={self.version}")

    def remedy(self):
        return TRY_AGAIN if self.can_install() else MICROMAMBA.remedy()

    def _interpreter(self):
        """One that can make an environment. pyenv's shim runs only the version that it is told."""
        command = [f"python{self.python}", "-c", "import ensurepip, sys; print(sys.executable)"]
        env = os.environ | {"PYENV_VERSION": self.python}
        with suppress(FileNotFoundError):
            return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()


MICROMAMBA = Micromamba("micromamba")
TOOLS = [
    ACTIONLINT := Program("actionlint", conda="actionlint=1.7.12", brew="actionlint"),
    BUBBLEWRAP := Program("bwrap", conda="bubblewrap", debian="bubblewrap", linux_only=True),
    CURL := Program("curl", conda="curl", debian="curl", brew="curl"),
    GH := Program("gh", conda="gh", debian="gh", brew="gh"),
    GIT_CRYPT := Program("git-crypt", debian="git-crypt", brew="git-crypt"),
    GIT_LFS := Program("git-lfs", conda="git-lfs", debian="git-lfs", brew="git-lfs"),
    GPG := Program("gpg", conda="gnupg", debian="gnupg", brew="gnupg"),
    NPM := Program("npm", conda="nodejs", debian="npm", brew="node"),
    SOCAT := Program("socat", conda="socat", debian="socat", brew="socat"),
    SSH_KEYGEN := Program("ssh-keygen", conda="openssh", debian="openssh-client"),
    SYSTEMD_ANALYZE := Program("systemd-analyze", debian="systemd", linux_only=True),
    # The script links this platform's build.
    CLAUDE := NpmPackage("claude", "@anthropic-ai/claude-code", "2.1.358", (), "install.cjs"),
    CODEX := NpmPackage("codex", "@openai/codex", "0.177.3"),
    GEMINI := NpmPackage("gemini", "@google/gemini-cli", "0.72.0", ("--omit=optional",)),
    GITHUB_SCHEMA := NpmPackage("github-schema", "@octokit/graphql-schema", "16.0.0"),
    HUSKY := NpmPackage("husky", "husky", "9.1.7"),
    # Debian's Node.js is too old for the newest.
    MARKDOWNLINT := NpmPackage("markdownlint", "markdownlint-cli", "0.47.0"),
    PNPM := NpmPackage("pnpm", "pnpm", "10.33.0"),
    PRETTIER := NpmPackage("prettier", "prettier", "3.10.3"),
    # It is AGPL, and needs a newer Python than Clawban does.
    PLANKAPY := PythonPackage("plankapy", "2.4.0", python="3.13"),
]
SANDBOX = (BUBBLEWRAP,) if IS_LINUX else ()
"""What `clawban work` needs for its sandbox."""


def add_to_path():
    """Last, so that nothing that comes with a program hides one of the machine's."""
    folders = (str(FOLDER / tool.name / "bin") for tool in TOOLS if isinstance(tool, Program))
    os.environ["PATH"] = os.pathsep.join([os.environ["PATH"], *folders])


def need(*tools):
    """Skip the test unless all of these are installed."""
    if lacks := [lack for lack in map(_lack, tools) if lack]:
        raise SkipTest("\n".join(lacks))


@cache
def _lack(tool):
    return None if tool.is_installed() else f"no {tool.name}. To fix: {tool.remedy()}"


def install(tool):
    print(f"Installing {tool.name} into {FOLDER.name}/", flush=True)
    folder = FOLDER / tool.name
    shutil.rmtree(folder, ignore_errors=True)
    try:
        tool.install()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Or half of it could pass for the whole.
        raise


def _from_conda_forge(folder, *packages):
    channel = ("--override-channels", "--channel", "conda-forge")
    _run("micromamba", "create", "--quiet", "--yes", "--prefix", folder, *channel, *packages)


def _run(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def main(arguments):
    add_to_path()
    missing = [tool for tool in TOOLS if not tool.is_installed()]
    if arguments == ["--debian"]:
        print(*(tool.debian for tool in missing if isinstance(tool, Program) and tool.debian))
        return
    for tool in missing:
        try:
            if tool.can_install():
                install(tool)
        except subprocess.CalledProcessError as error:
            print(f"This failed: {shlex.join(error.cmd)}")
    for lack in filter(None, map(_lack, missing)):
        print(f"Some tests will be skipped: {lack}")


if __name__ == "__main__":
    main(sys.argv[1:])
