"""The `mdbridge` command: parse, call TodoFile, print."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from textwrap import indent
from typing import Any, NoReturn

import click

from mdbridge.errors import TodoError
from mdbridge.file import MAX_BYTES
from mdbridge.standalone.tasks import Answer, Selector, Task, TaskError
from mdbridge.standalone.todo_file import TodoFile
from mdbridge.terminal import escape_controls, prepare_output

_EXIT_CODES = {"usage": 2, "not_found": 4, "inconsistent_state": 5}
_OUTPUT_FAILURE = 1
_FILE_FAILURE = 7
_INTERRUPTED = 130


class _Root(click.Group):
    """The command group, which turns each failure into a message and an exit code."""

    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> NoReturn:
        try:
            self._run(sys.argv[1:] if args is None else list(args), *rest, **options)
        except OSError as error:  # Those of the todo file and of stdin are told apart by now.
            _output_failed(error)

    def _run(self, arguments: list[str], *rest: Any, **options: Any) -> NoReturn:
        prepare_output()
        options["standalone_mode"] = False
        failure: TodoError
        try:
            sys.exit(super().main(arguments, *rest, **options) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.UsageError as error:
            failure = TaskError("usage", error.format_message(), "See `mdbridge --help`.")
        except click.Abort:
            sys.exit(_INTERRUPTED)
        except TodoError as error:
            failure = error
        if "--json" in arguments:  # A usage error may end the parsing before the flag.
            fields = {"code": failure.code, "message": failure.message, "hint": failure.hint}
            click.echo(json.dumps({"status": "error", **fields}))
        else:
            click.echo(escape_controls(f"Error: {failure.message}\n{failure.hint}"), err=True)
        sys.exit(_EXIT_CODES.get(failure.code, _FILE_FAILURE))


def _selector(value: str) -> Selector:
    """Return the TASK argument as a line number if it is all digits, and else as text."""
    return int(value) if value.isdecimal() else value


def _text(value: str) -> str:
    """Return the value of `--text`, which for "-" is read from stdin."""
    try:
        return (_read_stdin() if value == "-" else os.fsencode(value)).decode()
    except UnicodeDecodeError:
        raise click.BadParameter("it is not UTF-8 text.") from None


def _read_stdin() -> bytes:
    """Return all of stdin, undecoded. Raise a usage error if it is unreadable or too long."""
    if sys.stdin is None:
        raise click.BadParameter("stdin is closed.")
    try:
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    except OSError as error:
        raise click.BadParameter(f"stdin cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise click.BadParameter(f"stdin holds more than {MAX_BYTES // 2**20} MiB.")
    return data


def _output_failed(error: OSError, output: str = "") -> NoReturn:
    """Report that stdout cannot be written, give `output` on stderr instead, and exit.

    The file may have changed by now, and a cleared answer is nowhere but in the output.
    """
    with suppress(OSError):
        click.echo(f"Error: The output could not be written: {error.strerror}.", err=True)
        if output:
            click.echo(f"The command itself succeeded:\n{output}", err=True)
    with suppress(OSError):
        sys.stdout.close()  # Or Python would try to flush it at exit, and complain.
    sys.exit(_OUTPUT_FAILURE)


_file_argument = click.argument("todo", metavar="FILE", type=TodoFile)
_task_argument = click.argument("task", type=_selector)
_text_option = click.option(
    "--text", type=_text, metavar="TEXT", required=True, help="The words, or - for stdin."
)
_answer_option = click.option(
    "--answer", metavar="ID", help="Only the answer that was read. Fails if it was edited since."
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


@click.group("mdbridge", cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="clawban", message="mdbridge %(version)s")
def main() -> None:
    """Ask and read answers in a todolist-md file.

    TASK is a line number, or text that only one task's title holds.

    \b
    Example: mdbridge ask TODO.md "domain" --text "For how many years?"
    """


@main.command("list")
@_file_argument
@_json_option
def list_tasks(todo: TodoFile, as_json: bool) -> None:
    """List the tasks, with their line numbers.

    \b
    Example: mdbridge list TODO.md
    """
    tasks = todo.tasks()
    lines = [line for task in tasks for line in _describe_task(task)]
    _print(lines or ["No tasks."], as_json, tasks=[asdict(task) for task in tasks])


@main.command()
@_file_argument
@_task_argument
@_text_option
@click.option("--force", is_flag=True, help="Even if its answer is in the Bot Log.")
@_json_option
def ask(todo: TodoFile, task: Selector, text: str, force: bool, as_json: bool) -> None:
    """Put a question under a task.

    \b
    Example: mdbridge ask TODO.md domain --text "For how many years?"
    """
    changed = todo.ask(task, text, force=force)
    _print(["Asked." if changed else "Already asked."], as_json, changed=changed)


@main.command()
@_file_argument
@_task_argument
@_text_option
@_json_option
def suggest(todo: TodoFile, task: Selector, text: str, as_json: bool) -> None:
    """Put a suggestion under a task.

    \b
    Example: mdbridge suggest TODO.md domain --text "Turn on auto-renewal."
    """
    changed = todo.suggest(task, text)
    _print(["Suggested." if changed else "Already suggested."], as_json, changed=changed)


@main.command()
@_file_argument
@_json_option
def answers(todo: TodoFile, as_json: bool) -> None:
    """Print the answers that wait, with their ids.

    \b
    Example: mdbridge answers TODO.md --json
    """
    _print_answers(todo.answers(), "Answer", as_json)


@main.command()
@_file_argument
@_task_argument
@_answer_option
@_json_option
def archive(todo: TodoFile, task: Selector, answer: str | None, as_json: bool) -> None:
    """Move a task's answers to the Bot Log, and print them.

    \b
    Example: mdbridge archive TODO.md database --answer ff183eeb86c7
    """
    retired = todo.archive(task, answer)
    _print_answers(retired, "Archived", as_json, changed=bool(retired))


@main.command()
@_file_argument
@_task_argument
@_answer_option
@_json_option
def clear(todo: TodoFile, task: Selector, answer: str | None, as_json: bool) -> None:
    """Erase a task's answers with no log entry, and print them.

    \b
    Example: mdbridge clear TODO.md database --answer ff183eeb86c7
    """
    retired = todo.clear(task, answer)
    _print_answers(retired, "Cleared", as_json, changed=bool(retired))


def _describe_task(task: Task) -> Iterator[str]:
    words = [task.title, *(f"#{tag}" for tag in task.tags), *[f"due:{task.due}"] * bool(task.due)]
    yield f"{task.line}: {'  ' * task.depth}[{'x' if task.checked else ' '}] {' '.join(words)}"
    yield from (_field("Q", question) for question in task.questions)
    yield from map(_describe_answer, task.answers)


def _describe_answer(answer: Answer) -> str:
    return _field("A (may go on in the file)" if answer.is_cut_short else "A", answer.text)


def _print_answers(found: list[Answer], label: str, as_json: bool, **fields: object) -> None:
    lines = []
    for answer in found:
        lines.append(f"{label} {answer.id} under line {answer.task_line}: {answer.task_title}")
        lines += [_field("Q", answer.question or "(none)"), _describe_answer(answer)]
    _print(lines or ["No answers."], as_json, **fields, answers=[asdict(each) for each in found])


def _field(name: str, text: str) -> str:
    return f"    {name}: {indent(text, ' ' * 7).lstrip()}"


def _print(lines: Iterable[str], as_json: bool, **fields: object) -> None:
    """Print the lines, or with `as_json` the fields."""
    if as_json:
        output = json.dumps({"status": "ok", **fields}, default=date.isoformat)
    else:
        output = escape_controls("\n".join(lines))
    try:
        click.echo(output)
    except OSError as error:
        if fields.get("changed"):
            _output_failed(error, output)
        raise
