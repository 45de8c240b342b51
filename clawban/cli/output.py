"""Prints results: data on stdout, notices on stderr."""

import io
import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TextIO

import click

from clawban.app import views
from clawban.core.errors import ClawbanError, Code
from mdbridge.terminal import escape_controls

if TYPE_CHECKING:
    from clawban.core.selection import NoWork

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


class StdoutError(ClawbanError):
    def __init__(self, reason: object) -> None:
        super().__init__(
            Code.PLATFORM_ERROR,
            f"The output cannot be written to stdout: {reason}.",
            "Send it somewhere that takes it. The command may have done its work all the same, "
            "so look at `clawban board` before you repeat it.",
        )


class _Stream(io.FileIO):
    """After a failure it drops what it is given, or Python would fail again on its way out."""

    _has_failed = False

    def write(self, data: Any) -> int:
        if not self._has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self._has_failed = True
                # Without stderr there is nobody to tell, and the exit code still speaks.
                if self.fileno() == 1:
                    raise StdoutError(error.strerror) from None
        return len(data)


def guard_streams() -> None:
    """Have a failure of stdout told as such, whichever library is printing."""
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)


def _guarded(stream: TextIO | None) -> TextIO | None:
    if stream is None or stream.isatty():
        return stream
    raw = _Stream(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, stream.errors, line_buffering=True
    )


def result(document: views.Json, text: str, hint: str, *, as_json: bool) -> None:
    if as_json:
        # JSON has no colours, and `color` spares click the search for any.
        click.echo(json.dumps(document, check_circular=False), color=True)
    else:
        say(f"{text}\nNext: {hint}")


def no_work(found: "NoWork", *, as_json: bool) -> None:
    document = views.no_work(found)
    hint = "`clawban create TITLE` adds a ticket, as `clawban sync` does for new #agent tasks."
    if found.waiting:
        hint = "a ticket is ready once all that it waits for is done; see `clawban board`."
    elif found.unvetted:
        hint = "a person decides on outsiders' tickets, which `clawban inbox` lists."
    result(document, document["message"], hint, as_json=as_json)


def fail(error: ClawbanError, *, as_json: bool) -> None:
    if as_json and not isinstance(error, StdoutError):
        with suppress(StdoutError):
            click.echo(json.dumps(views.error(error)))
            return
    say(f"Error: {error.message}\n{error.hint}", err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", err=True)


def say(text: str, *, err: bool = False) -> None:
    click.echo(escape_controls(text), err=err)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def is_at_terminal() -> bool:
    """A person may pipe text in or out, while a program that runs us takes both outputs."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return sum(stream is not None and _is_terminal(stream) for stream in streams) > 1


def _is_terminal(stream: TextIO) -> bool:
    if sys.platform == "win32" and stream.isatty():  # There, NUL passes for one too.
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return stream.isatty()
