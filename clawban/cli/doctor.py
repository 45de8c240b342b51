"""The command that finds what is wrong."""

import textwrap
from pathlib import Path

import click

from clawban.app.doctor import diagnose
from clawban.app.views import Json
from clawban.cli import output
from clawban.cli.group import EXIT_CODES
from clawban.cli.output import json_option
from clawban.cli.progress import showing_progress

_INDENT = " " * 18


@click.command()
@json_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Check the config, the platform, the todo file and the watcher.

    It changes nothing. Each problem comes with its fix, and the first sets the exit code.

    \b
    Example: clawban doctor
    """
    with showing_progress(lambda: "Checking"):
        document = diagnose(Path.cwd())
    checks = document["checks"]
    if problems := sum(check["status"] == "problem" for check in checks):
        verdict = f"Found {output.count(problems, 'problem')}."
        hint = "apply each fix, then run `clawban doctor` again."
    else:
        verdict, hint = "Found no problem.", "`clawban board` shows the tickets."
    output.result(document, "\n".join([*map(_describe, checks), verdict]), hint, as_json=as_json)
    if problems:
        context.exit(EXIT_CODES[document["code"]])


def _describe(check: Json) -> str:
    """Lines are not wrapped, since a fix may be a command to paste."""
    details = check["message"]
    if check["hint"]:
        details += f"\n{'Fix: ' if check['status'] == 'problem' else ''}{check['hint']}"
    lead = f"{check['status']:<9}{check['name']}".ljust(len(_INDENT))
    return lead + textwrap.indent(details, _INDENT).lstrip()
