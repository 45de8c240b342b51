"""How each agent is installed, and how to tell an installation that npm left unfinished."""

from clawban.core.errors import ClawbanError, Code

INSTALL_COMMANDS = {
    "claude": "npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code",
    "codex": "npm install -g @openai/codex",
}
_STUB_SIGN = b"claude native binary not installed"
_STUB_BYTES = 4096


def refuse_stub(program: str) -> None:
    """Raise if `program` is the placeholder that Claude Code's install script should replace."""
    try:
        with open(program, "rb") as file:
            is_stub = _STUB_SIGN in file.read(_STUB_BYTES)
    except OSError:
        return  # A program need not be readable.
    if is_stub:
        raise ClawbanError(
            Code.CLI_MISSING,
            f"{program} is only a stub: npm did not run Claude Code's install script.",
            f"Run `{INSTALL_COMMANDS['claude']}`, with npm's `ignore-scripts` off.",
        )
