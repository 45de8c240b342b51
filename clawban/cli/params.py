"""Parameters that several commands share."""

import os
import sys

import click

from clawban.app.config import LONGEST_SECONDS


def word(value: str) -> str:
    return _decoded(os.fsencode(value))


def markdown(value: str) -> str:
    """A person's or an agent's words, given in place or as `-` for stdin."""
    return _decoded(sys.stdin.buffer.read()).rstrip("\r\n") if value == "-" else word(value)


def seconds(value: str) -> float:
    if not 0 <= float(value) <= LONGEST_SECONDS:
        raise click.BadParameter(f"give between 0 and {LONGEST_SECONDS} seconds.")
    return float(value)


def interval(value: str) -> float:
    if not seconds(value):
        raise click.BadParameter("give more than 0 seconds.")
    return float(value)


def _decoded(raw: bytes) -> str:
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.BadParameter("it is not UTF-8 text.") from None


ticket_argument = click.argument("ticket", metavar="ID", type=word)
text_option = click.option(
    "--text", type=markdown, required=True, help="Markdown, or - to read it from stdin."
)
key_option = click.option("--key", type=word, help="The same key never writes twice.")
