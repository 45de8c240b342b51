"""The todo file and its copies, as one pass has read them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from mdbridge import file
from mdbridge.errors import FileError
from mdbridge.sync import go_ahead
from mdbridge.sync.read.index import TicketIndex, read_whole
from mdbridge.sync.read.provenance import Provenance
from mdbridge.sync.read.saves import keep_repeated_answers, note_save
from mdbridge.sync.read.skipping import IdleItems, Items
from mdbridge.sync.read.withheld import HeldAnswer, why_held
from mdbridge.sync.report import Report
from mdbridge.sync.state import State
from mdbridge.sync.tracker import Answer, Profile, Ticket
from mdbridge.sync.view import View


class Todo:
    """Reads the file when it is made. `index` grows as the pass finds that it needs more of it."""

    def __init__(
        self,
        path: Path,
        profile: Profile,
        idle_items: IdleItems,
        report: Report,
        *,
        copies: Sequence[Path] = (),
        conflicts: Sequence[Path] = (),
        provenance: Callable[[file.Snapshot], Provenance] = lambda _: Provenance(),
        may_write: Callable[[], bool] = lambda: True,
        is_by_git: Callable[[], bool] = lambda: False,
    ) -> None:
        """`conflicts` are read for their answers. So are `copies`, but theirs need a go-ahead.

        `may_write` is asked at the last moment. A no overtakes the pass, as a save does.
        `is_by_git` tells whether git has put the file there.
        """
        self.path = path
        self.snapshot = file.read(path)
        self.provenance = provenance(self.snapshot)
        self._conflicts = conflicts
        self._report = report
        self._may_write = may_write
        self._is_by_git = is_by_git
        self.view = View()
        """The view that saved the file, once `keep` has been called."""
        self._idle_items = idle_items
        report.begin(self.snapshot.stamp)
        self._were_idle = idle_items.load()
        with _naming(path):
            self.items = Items(go_ahead.without_words(self.snapshot.text), self._were_idle, profile)
            self.index = self.items.index()
        report.warn(*self.index.warnings())
        self._copies = dict(self._read_copies(copies, profile))

    def parse(self, names: Iterable[str]) -> None:
        """Stop skipping the items with these refs or labels. `take_tickets` then shows them."""
        self.items.unskip(names)

    def take_tickets(self, tickets: Mapping[str, Ticket]) -> None:
        """Renew `index` with all that is parsed by now, and give each line its ticket."""
        self.index = self.items.index().with_tickets(tickets)
        self._copies = {path: copy.with_tickets(tickets) for path, copy in self._copies.items()}
        self._report.warn(*self.index.warnings())

    def refs_in_doubt(self) -> set[str]:
        """Return the tickets without whose comments it cannot be told what was typed under them."""
        indexes = (self.index, *self._copies.values())
        return {ref for e in indexes for ref, line in e.lines.items() if line.said.needs_ticket}

    def answers_in_copies(self) -> list[Answer]:
        for path, copy in self._copies.items():
            self._report.warn(*copy.unclear(str(path)))
        return [a for path in self._copies for a, reason in self._judged(path) if not reason]

    def held_answers(self, state: State) -> list[HeldAnswer]:
        """Return the unsent answers, in the file and its copies, that must not be sent yet."""
        judged = (
            (*each, not path) for path in (*self._copies, None) for each in self._judged(path)
        )
        held = {a.key: HeldAnswer(a, reason, is_here) for a, reason, is_here in judged if reason}
        if not held:
            return []
        free = {answer.key for answer in (*self._all_answers(), *state.unsent())}
        free |= state.sent(each.answer for each in held.values())
        return [each for key, each in held.items() if key not in free]

    def keep(self, state: State) -> None:
        """Put on disk what a later save could wipe out: the answers, and this save of its view."""
        self.view = note_save(self.snapshot, self.items, state, self._is_by_git)
        self.index = self.items.index()
        self.keep_answers(state)
        keep_repeated_answers(self.index, self.view, state)

    def keep_answers(self, state: State) -> None:
        """Put the answers on disk. This needs nothing of the tracker, so it works offline."""
        state.keep(self._all_answers(), self.index.noted())

    def unsent_answers(self, state: State) -> list[Answer]:
        """Return the answers that this board lacks: those typed now, and those that were kept."""
        unsent = state.unsent(self._all_answers(), self.index.noted())
        return [answer for answer in unsent if self.index.profile.owns(answer.ref)]

    def record_idle_items(
        self,
        tickets: Mapping[str, Ticket],
        busy: Collection[int],
        added: Mapping[str, str],
        ranks: Mapping[str | int, int],
    ) -> None:
        """Store what the next pass may skip. The arguments are those of `Items.idle_after_pass`."""
        idle = self.items.idle_after_pass(self.index, tickets, busy, added, ranks)
        self._idle_items.replace(self._were_idle, idle)

    def write(self, text: str) -> bool:
        """Replace the file's text. Return False if the person has saved since it was read."""
        stamp: file.Stamp | None = self.snapshot.stamp
        if text != self.snapshot.text:
            stamp = file.replace(self.path, self.snapshot, text, self._may_write)
            self._report.wrote_file |= stamp is not None
        if stamp is None:
            self._report.overtaken = True
            return False
        self._report.stamp = stamp
        return True

    def _all_answers(self) -> list[Answer]:
        typed = (answer for answer, reason in self._judged(None) if not reason)
        return [*typed, *self.answers_in_copies()]

    def _judged(self, copy: Path | None) -> Iterator[tuple[Answer, str | None]]:
        """Yield each answer of a copy, or of the file itself, with any reason to hold it."""
        index = self._copies[copy] if copy else self.index
        is_linked = copy is not None and copy not in self._conflicts
        source = f"the copy {copy}" if is_linked else None
        return ((a, why_held(a, index, self.provenance, source)) for a in index.answers())

    def _read_copies(
        self, others: Sequence[Path], profile: Profile
    ) -> Iterator[tuple[Path, TicketIndex]]:
        conflicts = self._conflicts
        for copy in (*conflicts, *others):
            try:
                text = go_ahead.without_words(file.read(copy).text)
                with _naming(copy):
                    index = read_whole(text, profile)
            except FileError as error:
                kind = "A conflict copy" if copy in conflicts else "A copy of the todo file"
                self._report.warn(f"{kind} cannot be read. {error.message}")
                continue
            if copy in conflicts:
                self._report.warn(
                    f"{copy.name} is a conflict copy. Its answers are sent, and nothing else of "
                    "it. Take what you need from it, then delete it."
                )
            yield copy, index


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put the file's path into the message of a `FileError` from the block."""
    try:
        yield
    except FileError as error:
        raise FileError(error.code, f"{path}: {error.message}", error.hint) from error
