"""Finds what the person has changed in the bot's own text, by holding it against the comments."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, combinations
from typing import NamedTuple

from mdbridge.document.rows import ANSWER_LABEL
from mdbridge.quote.compare import Word, gist, wording, words
from mdbridge.quote.entries import YOU, quoted, undated
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import BotText, Quote
from mdbridge.sync.conversation.shown import (
    ASKERS,
    EARLIER,
    IN_TICKET,
    digest_of,
    has_words,
    read_back,
    says,
    shown_entries,
    spellings,
    talk_digest,
    without_head,
)
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Ticket

_MOST_CHANGES_TRIED = 3


class Run(NamedTuple):
    """Words in a piece of the bot's text that the tracker's version of it lacks."""

    start: int
    end: int


class Compared(NamedTuple):
    """A piece of the bot's text, held against the comment that it came from."""

    own: BotText
    words: list[Word]
    original: BotText
    """Its text is empty if no comment is like it."""
    runs: list[Run]

    @property
    def is_all_new(self) -> bool:
        return self.own.role is not Role.TYPED and self.runs == [(0, len(self.words))]

    @property
    def differs(self) -> bool:
        return says(self.own) != says(self.original)

    @property
    def has_lost_words(self) -> bool:
        """Whether some word of the comment is missing."""
        left = (word.text for word in self.words)
        return not all(word in left for word in wording(self.original.text).split())

    def without_runs(self) -> str:
        new = {index for run in self.runs for index in range(*run)}
        return " ".join(word.text for index, word in enumerate(self.words) if index not in new)

    def insertions(self) -> list[str]:
        """Return each run as it was typed. From the middle of an entry, it quotes its line."""
        return [self._insertion(run) for run in self.runs]

    def correction(self) -> str | None:
        """Return the changed lines as they were and are, or None if words were only added."""
        rest = self.own.text
        for _, start, end, _ in map(self._bounds, reversed(self.runs)):
            rest = rest[:start] + rest[end:]
        left, original = (says(self.own._replace(text=t)) for t in (rest, self.original.text))
        if self.runs and left.replace(" ", "") == original.replace(" ", ""):
            return None
        old, new = (without_head(each.text).split("\n") for each in (self.original, self.own))
        changes = _changed_lines(old, new, by_meaning=True) or _changed_lines(old, new)
        return "\n\n".join(changes) or _change(self.original.text, self.own.text)

    def _bounds(self, run: Run) -> tuple[int, int, int, int]:
        """Return the start of the run's line, the typing's start and end, and the line's end."""
        text, found = self.own.text, self.words
        first, last = found[run.start], found[run.end - 1]
        line_start = text.rfind("\n", 0, first.start) + 1
        line_end = text.find("\n", last.end) % (len(text) + 1)
        start, end = line_start, line_end
        if run.start and (before := found[run.start - 1].end) >= line_start:
            gap = re.search(r"\s", text[before : first.start])
            start = before + gap.end() if gap else first.start
        if run.end < len(found) and (after := found[run.end].start) <= line_end:
            end = last.end + len(re.sub(r"\s+\S*$", "", text[last.end : after]))
        return line_start, start, end, line_end

    def _insertion(self, run: Run) -> str:
        text = self.own.text
        line_start, start, end, line_end = self._bounds(run)
        typed = text[start:end].strip()
        if label := ANSWER_LABEL.match(typed):
            typed = typed[label.end() :].removesuffix(label["unclosed"] or "").strip()
        around = without_head(text[line_start:start] + text[end:line_end])
        is_amid = run.end < len(self.words) and self.own.role is Role.ENTRY
        return f"> {around}\n\n{typed}" if typed and is_amid and wording(around) else typed


def compare(quote: Quote, hidden: HiddenLine, ticket: Ticket) -> list[Compared]:
    """Find for each piece of the bot's text its comment, and the words that this lacks."""
    entries = list(ticket.entries)
    originals = [(place, text) for place, entry in enumerate(entries) for text in spellings(entry)]
    originals.insert(0, (0, f"**{EARLIER}:** {IN_TICKET}"))
    questions = [(n, read_back(e, Role.TYPED)) for n, e in enumerate(entries) if e.kind in ASKERS]
    shown = shown_entries(hidden, ticket)
    compared = []
    for own in quote.bot_texts:
        found = words(own.text)
        texts = [word.text for word in found]
        place, original = _closest(own, questions if own.role is Role.TYPED else originals)
        # Words that were typed here before, and sent, may still be here.
        later = (entries if shown is None else shown)[place:]
        sent = [
            wording(spelling).split()
            for entry in later
            if entry.is_relayed and entry.text
            for paragraph in (entry.text, *entry.text.split("\n\n"))
            for spelling in {paragraph, undated(paragraph)}
        ]
        runs = (
            _without(run, texts, [[YOU.lower()], *sent] if run.start == 0 else sent)
            for run in _insertions(wording(original).split(), texts)
        )
        filled = [run for run in runs if run.start < run.end]
        compared.append(Compared(own, found, own._replace(text=original), filled))
    return compared


def proven_changes(compared: Sequence[Compared], hidden: HiddenLine) -> Sequence[Compared] | None:
    """Return the pieces that the person has changed, or None if the digest does not prove which.

    With their comments put back in their places, the quote is as it was written.
    """
    suspects = [each for each in compared if each.differs]
    few = (combinations(suspects, count) for count in range(1, _MOST_CHANGES_TRIED + 1))
    for changed in chain([tuple(suspects)], *few):
        written = [each.original if each in changed else each.own for each in compared]
        if talk_digest([own for own in written if own.text]) == hidden.talk:
            return changed
    return None


def are_runs_typed(compared: Sequence[Compared], hidden: HiddenLine) -> bool:
    """Tell whether the runs are the person's, and not what remains of a comment that was edited."""
    return hidden.talk is None or any(
        has_words(hidden.talk, each) for each in _as_written(compared)
    )


def is_of_release_0_2(compared: Sequence[Compared], hidden: HiddenLine) -> bool:
    """Tell whether the hidden line has the digest of words alone, which that release wrote."""
    return bool(compared) and hidden.talk in {digest_of(each) for each in _as_written(compared)}


def _as_written(compared: Sequence[Compared]) -> Iterator[list[str]]:
    """Yield what the words of the pieces may have been when they were written."""
    yield [wording(each.own.text) for each in compared]
    yield [each.without_runs() for each in compared]
    yield [wording(each.original.text) for each in compared]


def _changed_lines(old: list[str], new: list[str], *, by_meaning: bool = False) -> list[str]:
    """Return each difference in words. `by_meaning` passes over lines that were only respelt."""
    keys = ([gist(line) if by_meaning else line for line in lines] for lines in (old, new))
    matcher = SequenceMatcher(None, next(keys), next(keys), autojunk=False)
    pairs = (
        ("\n".join(old[start:end]).strip("\n"), "\n".join(new[new_start:new_end]).strip("\n"))
        for tag, start, end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    )
    return [_change(was, now) for was, now in pairs if was or now]


def _change(was: str, now: str) -> str:
    if was and now:
        return f"I changed:\n\n{quoted(was)}\n\nto:\n\n{quoted(now)}"
    return f"I {'removed' if was else 'added'}:\n\n{quoted(was or now)}"


def _closest(own: BotText, originals: Sequence[tuple[int, str]]) -> tuple[int, str]:
    """Return the original whose words are most nearly all in `own`, the newest among equals."""
    texts = wording(own.text).split()
    present = set(texts)

    def score(original: tuple[int, str]) -> tuple[bool, bool, int]:
        theirs = wording(original[1]).split()
        is_same = theirs == texts and says(own._replace(text=original[1])) == says(own)
        return is_same, theirs == texts, 2 * sum(word in present for word in theirs) - len(theirs)

    best = max(reversed(originals), key=score, default=(0, ""))
    return best if score(best)[-1] > 0 else (0, "")


def _insertions(old: list[str], new: list[str]) -> Iterator[Run]:
    """Yield the runs of words that only `new` has. A repeated word counts as typed last."""
    same = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    for tag, _, _, start, end in SequenceMatcher(
        None, old[same:], new[same:], autojunk=False
    ).get_opcodes():
        if tag in ("insert", "replace"):
            yield Run(same + start, same + end)


def _without(run: Run, texts: list[str], known: Sequence[list[str]]) -> Run:
    """Return the run without any of the `known` texts at its start or its end."""
    for part in sorted(filter(None, known), key=len, reverse=True):
        inside = texts[run.start : run.end]
        if inside[: len(part)] == part:
            return _without(run._replace(start=run.start + len(part)), texts, known)
        if inside[-len(part) :] == part:
            return _without(run._replace(end=run.end - len(part)), texts, known)
    return run
