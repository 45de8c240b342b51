"""Hands SKILL.md to the coding agents on this machine."""

import os
from contextlib import suppress
from pathlib import Path

import click

from clawban.app import skill, views
from clawban.cli import output
from clawban.cli.group import Group
from clawban.cli.output import json_option
from clawban.cli.params import agent_option
from clawban.core.errors import ClawbanError


@click.group("skill", cls=Group)
def skill_group() -> None:
    """Teach a coding agent to work the board.

    \b
    Example: clawban skill install
    """


@skill_group.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Install only in this folder of skills, as DIR/clawban/SKILL.md.",
)
@click.option("--force", is_flag=True, help="Overwrite a SKILL.md that was edited.")
@json_option
def install(folder: Path | None, force: bool, as_json: bool) -> None:
    """Put SKILL.md where Claude Code, Codex and OpenClaw look for it.

    That is ~/.claude/skills and ~/.agents/skills. Run it again after an upgrade.

    \b
    Example: clawban skill install --dir .claude/skills
    """
    installed = skill.install([folder] if folder else skill.usual_folders(), force=force)
    document = views.ok(changed=any(installed.values()), files=list(map(str, installed)))
    text = "\n".join(
        f"{'Installed' if changed else 'Up to date:'} {path}" for path, changed in installed.items()
    )
    hint = "start your agent anew, and ask it to take the next ticket."
    output.result(document, text, hint, as_json=as_json)


@skill_group.command()
@agent_option
@json_option
def remind(agent: str | None, as_json: bool) -> None:
    """Name the ticket that an agent has begun here, for a start-up hook.

    It prints nothing if there is none, if the board cannot be read, or under `clawban work`.

    \b
    Example: clawban skill remind
    """
    from clawban.app.reminder import tickets_in_progress

    ids = []
    if not os.environ.get("CLAWBAN_ROLE"):
        with suppress(ClawbanError, OSError):
            ids = tickets_in_progress(Path.cwd(), agent)
    if as_json:
        output.result(views.ok(changed=False, tickets=ids), "", "", as_json=True)
        return
    # Never a title: a model trusts a hook's words, and anyone may have written that.
    for ticket in ids:
        output.say(
            f"Clawban: {ticket} was begun here, and is still in progress. If you go on with it, "
            f"first run `clawban show {ticket}`, and end with `ask` or `complete`."
        )
