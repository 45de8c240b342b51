"""Where well-known agents keep their key and their login, so that they need no setting."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple


class Login(NamedTuple):
    variables: Sequence[str] = ()
    folders: Sequence[str] = ()
    """In the home folder. The agent may write them, since it renews its token there."""
    settings: Sequence[str] = ()
    """Only read, since they name commands that would later run outside the sandbox."""
    history: Sequence[str] = ()
    """The entries of `folders` that hold conversations. Each worktree has its own."""

    def shared(self, home: Path) -> Iterator[Path]:
        """Yield what the agent gets of the person's `folders`: all but their history."""
        for folder in (home / name for name in self.folders):
            if self.history:
                yield from (entry for entry in folder.glob("*") if entry.name not in self.history)
            else:
                yield folder


_ANTHROPIC = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL")
_OPENAI = ("OPENAI_API_KEY", "OPENAI_BASE_URL")
_GOOGLE = ("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT")
LOGINS = {
    "claude": Login(
        (*_ANTHROPIC, "CLAUDE_CODE_OAUTH_TOKEN"),
        (".claude",),
        (".claude.json", ".claude/settings.json"),
    ),
    "codex": Login((*_OPENAI, "CODEX_API_KEY"), (".codex",), (".codex/config.toml",)),
    "gemini": Login(
        _GOOGLE, (".gemini",), (".gemini/settings.json",), ("tmp", "history", "projects.json")
    ),
    "opencode": Login(
        (*_ANTHROPIC, *_OPENAI, *_GOOGLE, "OPENROUTER_API_KEY", "OPENCODE_*"),
        (".local/share/opencode",),
        (".config/opencode",),
    ),
}
_PACKAGE_RUNNERS = {"npx", "bunx", "pnpx", "uvx"}


def login_of(command: Sequence[str]) -> Login:
    """Return the login of the agent that the program is named after, as `codex-acp` is."""
    program, *arguments = command
    if os.path.basename(program) in _PACKAGE_RUNNERS:
        program = next((word for word in arguments if not word.startswith("-")), program)
    words = re.findall("[a-z]+", os.path.basename(program))
    return next((LOGINS[word] for word in words if word in LOGINS), Login())
