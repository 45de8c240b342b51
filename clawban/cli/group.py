"""Finds the commands, and is the one place that turns errors into exit codes."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from clawban.app.failures import not_utf8
from clawban.cli import output
from clawban.core.errors import ClawbanError, Code
from mdbridge.terminal import prepare_output

# The help's sections, with each command's module, which is imported only when it is needed.
_SECTIONS = {
    "For the agent": {
        "next": "reading",
        "show": "reading",
        "start": "verbs",
        "update": "verbs",
        "ask": "verbs",
        "wait": "wait",
        "suggest": "verbs",
        "complete": "verbs",
        "release": "verbs",
        "list": "ticket_list",
        "create": "ticket_edits",
        "edit": "ticket_edits",
        "move": "ticket_edits",
    },
    "For the person": {
        "inbox": "overview",
        "board": "overview",
        "watch": "todo",
        "sync": "todo",
        "comment": "verbs",
        "close": "ticket_edits",
        "park": "ticket_edits",
        "unpark": "ticket_edits",
        "reopen": "reopen",
        "tidy": "tidy",
        "work": "work",
    },
    "Setting up": {
        "demo": "demo",
        "setup": "setup",
        "skill": "skill",
        "mcp": "mcp",
        "service": "service",
        "doctor": "doctor",
    },
}
_MODULE_OF = {name: module for section in _SECTIONS.values() for name, module in section.items()}

EXIT_CODES = {
    Code.USAGE: 2,
    Code.NOT_CONFIGURED: 3,
    Code.INVALID_CONFIG: 3,
    Code.CONFIG_EXISTS: 3,
    Code.NOT_FOUND: 4,
    Code.ALREADY_IN_PROGRESS: 5,
    Code.INCONSISTENT_STATE: 5,
    Code.TICKET_CLOSED: 5,
    Code.ALREADY_WATCHING: 5,
    Code.WORK_STOPPED: 5,
    Code.NEEDS_ANSWER: 5,
    Code.CLAIMED: 5,
    Code.PERSON_ONLY: 5,
    Code.UNREAD: 5,
    Code.CLI_MISSING: 6,
    Code.NOT_AUTHENTICATED: 6,
    Code.FORBIDDEN: 6,
    Code.RATE_LIMITED: 6,
    Code.UNREACHABLE: 6,
    Code.PLATFORM_ERROR: 6,
    Code.UNREADABLE_FILE: 7,
    Code.FILE_CONFLICT: 7,
    Code.TOO_LARGE: 7,
}
_INTERRUPTED = 130


class Group(click.Group):
    """Lists its commands in sections, and wraps a summary where click would cut it off."""

    def sections(self) -> Mapping[str, Iterable[str]]:
        return {"Commands": sorted(self.commands)}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in self.sections().items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(limit=sys.maxsize))
                        for name in names
                        if (command := self.get_command(ctx, name))
                    ]
                )


class Root(Group):
    """The top command. It imports a subcommand only when that is needed, and prints errors."""

    def sections(self) -> Mapping[str, Iterable[str]]:
        return _SECTIONS

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        module = import_module(f"clawban.cli.{_MODULE_OF[cmd_name]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULE_OF and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for name in get_close_matches(args[0], _MODULE_OF, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {name!r}?")
        return super().resolve_command(ctx, args)

    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> NoReturn:
        arguments = sys.argv[1:] if args is None else list(args)
        prepare_output()
        options["standalone_mode"] = False
        try:
            if sys.stdout is None:
                raise output.StdoutError("it is closed")
            sys.exit(super().main(arguments, *rest, **options) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(EXIT_CODES[Code.USAGE])
        except click.UsageError as error:
            command = error.ctx.command_path if error.ctx else "clawban"
            failure = ClawbanError(Code.USAGE, error.format_message(), f"See `{command} --help`.")
        except click.Abort:
            sys.exit(_INTERRUPTED)
        except ClawbanError as error:
            failure = _deleted_folder(error.__cause__) or error
        except UnicodeEncodeError as error:
            failure = not_utf8(error)
        except FileNotFoundError as error:
            if not (explanation := _deleted_folder(error)):
                raise
            failure = explanation
        # A usage error ends the parsing, perhaps before it has reached the flag.
        output.fail(failure, as_json="--json" in arguments)
        sys.exit(EXIT_CODES[failure.code])


def _deleted_folder(cause: BaseException | None) -> ClawbanError | None:
    """Asked only after a failure, so that a command which needs no current folder still runs."""
    if isinstance(cause, FileNotFoundError):
        try:
            os.getcwd()
        except FileNotFoundError:
            return ClawbanError(
                Code.USAGE,
                "The current folder has been deleted.",
                "Change to the project with `cd` and its full path, then run the command again.",
            )
    return None
