"""Parameters that several commands share."""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from clawban.app.config import LONGEST_SECONDS
from clawban.core.agent_names import valid_name
from clawban.core.errors import LONGEST_TEXT, too_long

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_MOST_BYTES = 4 * LONGEST_TEXT + len("\ufeff\r\n".encode())
_NAME_KEY = "clawban.agent"


def word(value: str) -> str:
    return _decoded(os.fsencode(value))


def markdown(value: str) -> str:
    """A person's or an agent's words, given in place or as `-` for stdin."""
    # Completion parses the line too, and must not wait for the terminal.
    if value != "-" or click.get_current_context().resilient_parsing:
        return word(value)
    return _decoded(_read_stdin()).rstrip("\r\n")


def agent_name(value: str) -> str:
    return value if click.get_current_context().resilient_parsing else valid_name(value)


def as_flag() -> str:
    """The `--as NAME` of this call, if any, for a hint to pass on to the next."""
    name = click.get_current_context().meta.get(_NAME_KEY)
    return f" --as {name}" if name else ""


def _keep_name(context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    context.meta[_NAME_KEY] = name
    return name


def seconds(value: str) -> float:
    if not 0 <= float(value) <= LONGEST_SECONDS:
        raise click.BadParameter(f"give between 0 and {LONGEST_SECONDS} seconds.")
    return float(value)


def interval(value: str) -> float:
    if not seconds(value):
        raise click.BadParameter("give more than 0 seconds.")
    return float(value)


def complete_ticket(
    _context: click.Context, _parameter: click.Parameter, typed: str
) -> list["CompletionItem"]:
    from clawban.cli.completion import tickets_starting

    return tickets_starting(typed)


def _read_stdin() -> bytes:
    """It may have no end."""
    try:
        raw = sys.stdin.buffer.read(_MOST_BYTES + 1) if sys.stdin else None
    except OSError:
        raw = None
    if raw is None:
        raise click.BadParameter(
            "stdin cannot be read. Pipe the text in, or give it in place of -."
        )
    if len(raw) > _MOST_BYTES:
        raise too_long("text on stdin")
    return raw


def _decoded(raw: bytes) -> str:
    try:
        return raw.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise click.BadParameter("it is not UTF-8 text.") from None


ticket_argument = click.argument("ticket", metavar="ID", type=word, shell_complete=complete_ticket)
text_option = click.option(
    "--text", type=markdown, required=True, help="Markdown, or - to read it from stdin."
)
key_option = click.option("--key", type=word, help="The same key never writes twice.")
_as_option = partial(
    click.option,
    "--as",
    "agent",
    type=agent_name,
    metavar="NAME",
    envvar="CLAWBAN_AGENT",
    callback=_keep_name,
)
agent_option = _as_option(help="The agent's name in a team. The default is $CLAWBAN_AGENT.")
unused_agent_option = _as_option(
    expose_value=False, help="The agent's name. It has no effect here."
)
refused_agent_option = _as_option(expose_value=False, help="An agent's name. Agents are refused.")
poll_file_option = click.option(
    "--poll-file",
    is_flag=True,
    help="Use no file events: only look at the todo file each second.",
)
