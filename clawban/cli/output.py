"""Prints results: data on stdout, notices on stderr."""

import json
from collections.abc import Iterable

import click

from clawban.app import views
from clawban.core.errors import ClawbanError
from clawban.core.selection import NoWork
from mdbridge.terminal import harmless

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def result(document: views.Json, text: str, hint: str, *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(document))
    else:
        say(f"{text}\nNext: {hint}")


def no_work(found: NoWork, *, as_json: bool) -> None:
    document = views.no_work(found)
    result(
        document, document["message"], "`clawban create --title …` adds a ticket.", as_json=as_json
    )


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


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
