"""Prints what a pass or a watcher did, one line for each event."""

import json
import textwrap
from datetime import UTC, datetime

import click

from clawban.app import views
from clawban.cli import output

_TEMPLATES = {
    "watching": "Watching {file}. Ctrl-C stops.",
    "posted": "{ticket} answer posted: {text}",
    "closed": "{ticket} closed",
    "withdrawn": "{ticket} is no longer accepted",
    "moved": "{ticket} moved to #{text}",
    "renamed": "{ticket} renamed: {text}",
    "described": "{ticket} description changed",
    "dated": "{ticket} due date changed: {text}",
    "linked": "{ticket} blockers changed: {text}",
    "nested": "{ticket} parent changed: {text}",
    "reordered": "{ticket} took its place in the order: {text}",
    "created": "{ticket} created: {text}",
    "reopened": "{ticket} reopened to backlog",
    "added": "{ticket} added to the file: {text}",
    "updated": "{ticket} updated in the file: {text}",
    "asked": "{ticket} asks: {text}",
    "archived": "{ticket} no longer asks: {text}",
    "suggested": "{ticket} suggests: {text}",
    "overruled": "{ticket} stays as the board has it, and your edit went to the Bot Log: {text}",
    "held": "{subject}: {reason}",
    "warning": "Warning: {message}",
    "error": "Error: {message} {hint}",
    "recovered": "Working again.",
    "stopped": "Stopped. Any edit that is not sent yet waits for the next sync.",
}


def describe(event: views.Json) -> str:
    text = textwrap.shorten(event.get("text", ""), 120, placeholder=" …")
    subject = f"{event.get('ticket') or ''} {event.get('step')}"
    line = _TEMPLATES[event["event"]].format_map(event | {"text": text, "subject": subject})
    return " ".join(line.split())


def log(event: views.Json, *, as_json: bool) -> None:
    now = datetime.now(UTC)
    if as_json:
        click.echo(json.dumps({"at": views.timestamp(now), **event}))
    else:
        is_notice = event["event"] in ("warning", "error")
        output.say(f"{now.astimezone():%Y-%m-%d %H:%M:%S} {describe(event)}", err=is_notice)
