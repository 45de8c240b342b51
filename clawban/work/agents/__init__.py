"""The headless coding-agent CLIs, and how to find the one that the person asked for."""

import os
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from clawban.app.config.work import WorkSettings
from clawban.core.errors import ClawbanError, Code
from clawban.work.agents.base import Agent
from clawban.work.agents.claude import Claude
from clawban.work.agents.codex import Codex
from clawban.work.agents.custom import CustomAgent
from clawban.work.agents.installation import INSTALL_COMMANDS, refuse_stub
from clawban.work.agents.launcher import Launcher
from clawban.work.sandbox import Sandbox


def configured_agent(settings: WorkSettings, project: Path, sandbox: Sandbox) -> Agent:
    """Return the agent that the config names. Its files are those in the folder `project`."""
    command, acp = (
        _anchored(each or (), project) for each in (settings.agent_command, settings.acp)
    )
    return find_agent(settings.agent, command, sandbox, acp=acp)


def find_agent(
    name: Literal["claude", "codex"],
    command: Sequence[str] | None,
    sandbox: Sandbox,
    *,
    acp: Sequence[str] | None = None,
) -> Agent:
    if acp:
        return _acp_agent(Launcher(_located(acp, sandbox, "Correct --acp or `work.acp`."), sandbox))
    if command:
        located = _located(command, sandbox, "Correct --agent-command or `work.agent_command`.")
        return CustomAgent(Launcher(located, sandbox))
    variable = f"CLAWBAN_{name.upper()}"
    located = _located(
        [os.environ.get(variable) or name],
        sandbox,
        f"Run `{INSTALL_COMMANDS[name]}`, set {variable} to its path, "
        "or choose another with --agent, --acp or --agent-command.",
    )
    if name == "claude" and not sandbox.wrap:
        refuse_stub(located[0])
    launcher = Launcher(located, sandbox, has_own_sandbox=True)
    return Claude(launcher) if name == "claude" else Codex(launcher)


def _acp_agent(launcher: Launcher) -> Agent:
    if not find_spec("acp"):
        raise ClawbanError(
            Code.CLI_MISSING,
            "--acp needs the extra `acp`, which is not installed.",
            "Install Clawban again with it: run `pip install '.[acp]'` in its source folder.",
        )
    from clawban.work.agents.acp import AcpAgent  # It is slow to import, too.

    return AcpAgent(launcher)


def _located(command: Sequence[str], sandbox: Sandbox, hint: str) -> list[str]:
    # Agents run in the worktree, but the person named these files from where they stand.
    program, *arguments = (os.path.abspath(word) if _is_script(word) else word for word in command)
    # What a wrap has installed is not known out here.
    return [program if sandbox.wrap else _locate(program, hint), *arguments]


def _anchored(command: Sequence[str], project: Path) -> list[str]:
    """Spell out the project's files. In a worktree, their names would mean the developer's."""

    def names_a_file(position: int, word: str) -> bool:
        if position == 0:
            return os.sep in word
        return word.startswith(("./", "../")) or os.path.isfile(project / word)

    return [
        str(project / word) if names_a_file(position, word) else word
        for position, word in enumerate(command)
    ]


def _is_script(word: str) -> bool:
    return word.startswith(("./", "../")) and os.path.isfile(word)


def _locate(program: str, hint: str) -> str:
    if path := shutil.which(program):
        return os.path.abspath(path)
    if os.path.isfile(program):
        hint = "Make it executable with `chmod +x`, and give its path, starting with / or ./"
        raise ClawbanError(Code.CLI_MISSING, f"The agent `{program}` cannot be run.", hint)
    raise ClawbanError(Code.CLI_MISSING, f"The agent `{program}` was not found.", hint)
