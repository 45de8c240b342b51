"""Parameters that several commands share."""

import os

import click


class Text(click.ParamType):
    """A person's or an agent's words, given in place or as `-` for stdin."""

    name = "text"

    def __init__(self, *, from_stdin: bool = True) -> None:
        self._from_stdin = from_stdin

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        piped = self._from_stdin and value == "-"
        raw = click.get_binary_stream("stdin").read() if piped else os.fsencode(value)
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            self.fail("it is not UTF-8 text.", param, ctx)
        return text.rstrip("\r\n") if piped else text


class Seconds(click.FloatRange):
    name = "seconds"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        seconds = float(super().convert(value, param, ctx))
        if seconds != seconds:
            self.fail(f"{value} is not a number.", param, ctx)
        return seconds


DAY_SECONDS = 86_400

TEXT = Text()
WORD = Text(from_stdin=False)

ticket_argument = click.argument("ticket", metavar="ID", type=WORD)
text_option = click.option(
    "--text", type=TEXT, required=True, help="Markdown, or - to read it from stdin."
)
key_option = click.option("--key", type=WORD, help="The same key never writes twice.")
