"""What agents have learned about the repository, in one short file that the person may edit.

A record is kept of the notes that agents wrote. So they change no line of the person's, and a note
that the person has deleted does not come back.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from clawban.lock import Lock
from clawban.work.job import Run
from clawban.work.results import NoteChange
from clawban.work.state import StateFile
from clawban.work.text import one_line
from clawban.work.workspace import Workspace
from mdbridge import file
from mdbridge.errors import FileError

MOST_CHARACTERS = 4_000

_LONGEST_NOTE = 400
_BYTE_ORDER_MARK = "\ufeff"
_KNOWN_SHARE = 0.8
"""A note says nothing new if an earlier one has this share of its words."""
_FILLERS = frozenset(
    {"a", "an", "and", "are", "be", "by", "can", "for", "from", "in", "is", "it", "of", "the"}
    | {"this", "to", "use", "using", "via", "with", "you"}
)


class _AgentsNotes(StateFile):
    """The notes that agents wrote, also those that the person has since deleted or reworded."""

    file_name = "notes-added.json"
    notes: list[str] = Field(default_factory=list)


def path_of(workspace: Workspace) -> Path:
    return workspace.layout.state_dir / "notes.md"


def read(run: Run) -> str:
    """Return the notes for a prompt. What cannot go into it gets a warning."""
    path = path_of(run.workspace)
    try:
        text = file.read(path).text.removeprefix(_BYTE_ORDER_MARK)
    except FileError as error:
        run.warn(f"Agents get no notes. {error.message} {error.hint}")
        return ""
    text = "\n".join(text.encode(errors="replace").decode().splitlines()).strip()
    if len(text) > MOST_CHARACTERS:
        run.warn(f"Agents get only the first {MOST_CHARACTERS} characters of {path}. Shorten it.")
    return text[:MOST_CHARACTERS]


def apply(run: Run, changes: Sequence[NoteChange]) -> None:
    """Add and correct notes. A file that cannot be written gets a warning, and stops no work."""
    if not changes:
        return
    path = path_of(run.workspace)
    with Lock(path.with_suffix(".lock")):
        record = _AgentsNotes.load(path.parent) or _AgentsNotes()

        def edit(text: str) -> tuple[str, list[str]]:
            notes = _Notes(text, record.notes)
            for change in changes:
                notes.take(change)
            return notes.text, notes.by_agents

        try:
            _AgentsNotes(notes=file.rewrite(path, edit)).save(path.parent)
        except FileError as error:
            run.warn(f"A note was not kept. {error.message} {error.hint}")


class _Notes:
    """The file's text, while it is being changed. Each other line stays as it is."""

    def __init__(self, text: str, by_agents: Sequence[str]) -> None:
        self._mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._lines = text.removeprefix(self._mark).splitlines(keepends=True)
        self.by_agents = list(by_agents)

    @property
    def text(self) -> str:
        return self._mark + "".join(self._lines)

    def take(self, change: NoteChange) -> None:
        """Remove the note that it corrects, if an agent wrote that, and add its own, if new."""
        wrong = _words(change.replaces or "")
        self._remove([line for line in self._agents_lines() if _words(line) == wrong])
        note = _note_in(change.note)
        if len(note) > _LONGEST_NOTE:
            note = f"{note[: _LONGEST_NOTE - 1]}…"
        if self._is_new(note):
            self._add(note)

    def _is_new(self, note: str) -> bool:
        words = _words(note)
        shared = (len(words & _words(known)) for known in (*self._lines, *self.by_agents))
        return max(shared, default=0) < _KNOWN_SHARE * len(words)

    def _add(self, note: str) -> None:
        """Add a note in place of the agents' oldest, if need be. The person's may leave no room."""
        line = f"- {note}{self._line_end}"
        excess, oldest = len(self.text + line) - MOST_CHARACTERS, []
        for each in self._agents_lines():
            if excess > 0:
                oldest.append(each)
                excess -= len(each)
        if excess > 0:
            return
        self._remove(oldest)
        if self._lines and not self._lines[-1].endswith(("\n", "\r")):
            self._lines[-1] += self._line_end
        self._lines.append(line)
        self.by_agents.append(note)

    def _remove(self, lines: Sequence[str]) -> None:
        notes = set(map(_note_in, lines))
        self._lines = [line for line in self._lines if line not in lines]
        self.by_agents = [note for note in self.by_agents if note not in notes]

    def _agents_lines(self) -> list[str]:
        return [line for line in self._lines if _note_in(line) in self.by_agents]


def _note_in(line: str) -> str:
    """Return a line's words without its bullet: "- Use  tabs." gives "Use tabs."."""
    return re.sub(r"^(?:[-*+] )+", "", one_line(line))


def _words(note: str) -> set[str]:
    """Return the words that carry a note's meaning: "Run the tests." gives "run" and "test"."""
    words = set(re.findall(r"\w+", note.casefold())) - _FILLERS
    return {word.removesuffix("s") for word in words}
