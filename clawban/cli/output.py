"""Prints results: data on stdout, notices on stderr."""

import json
import re
from collections.abc import Iterable

import click

from clawban.app import views
from clawban.core.errors import ClawbanError

_CONTROL_CHARACTER = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def result(document: views.Json, text: str, hint: str, *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(document))
    else:
        say(f"{text}\nNext: {hint}")


def fail(error: ClawbanError, *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(views.error(error)))
    else:
        say(f"Error: {error.message}\n{error.hint}", err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", err=True)


def say(text: str, *, err: bool = False) -> None:
    click.echo(harmless(text), err=err)


def harmless(text: str) -> str:
    """Spell out control characters, so that a ticket cannot drive the terminal."""
    return re.sub(_CONTROL_CHARACTER, lambda c: f"\\x{ord(c[0]):02x}", text.replace("\r\n", "\n"))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
