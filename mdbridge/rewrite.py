"""Changes a file without overwriting a save that came in between."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from mdbridge import file
from mdbridge.document import Document, parse
from mdbridge.errors import FileError

_TRIES = 5

_Outcome = TypeVar("_Outcome")


def rewrite(path: Path, plan: Callable[[Document], tuple[str, _Outcome]]) -> _Outcome:
    """Write the text that `plan` returns, and plan again if the file was saved meanwhile."""
    for _ in range(_TRIES):
        snapshot = file.read(path)
        text, outcome = plan(parse(snapshot.text))
        if text == snapshot.text or file.replace(path, snapshot, text):
            return outcome
    raise FileError(
        "file_conflict",
        f"{path} kept changing, so it was not written.",
        "Try again once the editing has stopped.",
    )
