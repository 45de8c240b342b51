"""Reads and edits the parts of a quote: description, conversation, question, answer and note."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby, takewhile
from typing import NamedTuple

from mdbridge.document import plain
from mdbridge.document.rows import ANSWER_LABEL
from mdbridge.document.spelling import marker
from mdbridge.quote.compare import wording
from mdbridge.quote.entries import YOU, format_suggestion, undated, verbatim_entry
from mdbridge.quote.guards import guard_line
from mdbridge.quote.lines import (
    Line,
    Role,
    join_lines,
    only_markers_and_private,
    private_texts,
    read_lines,
    with_blanks_between,
    without_spare_blanks,
)
from mdbridge.quote.notes import NOT_SENT, NoteMarkers, format_note
from mdbridge.quote.roles import (
    find_question_line,
    match_answer_label,
    question_in,
    repeats_question,
    starts_entry,
    starts_with_answer_label,
    with_roles,
)
from mdbridge.quote.spans import find_spans

_TYPED_OVER = 'a "Not sent" note was typed over. Put your words below it, and delete it.'
_TWO_BOTS = "two bots have asked here. Put each answer right after its question."


class BotText(NamedTuple):
    """An entry, question or suggestion of the bot's, with any words that were typed into it."""

    role: Role
    """`Role.TYPED` stands for the question."""
    line: int
    """The index of its first line in the quote."""
    text: str


class Quote:
    """The lines of one quote, each with its role. An edit returns a new quote, read afresh."""

    def __init__(self, texts: Sequence[str], bot: str, *, is_asking: bool = False) -> None:
        """Read lines that lack the quote's `>`. `is_asking` says that `bot` has a question open."""
        self.texts = list(texts)
        self.is_asking = is_asking
        self._bot = bot
        lines, self.unclosed = read_lines(texts)
        """The index of the first line that opens a code block or a comment which never ends."""
        self.question_line = find_question_line(lines) if is_asking else None
        """The index of the line that holds this bot's open question."""
        self._notes = NoteMarkers(lines, bot)
        self.lines = with_roles(lines, self.question_line, self._notes)

    # Reading.

    @cached_property
    def description(self) -> str:
        """The text of the description, with its guards, and without private spans."""
        return join_lines(line.words for line in self.lines if line.role is Role.DESCRIPTION)

    @cached_property
    def typed(self) -> str:
        """The person's words below the description, without labels and private spans.

        "Answer: Redis. %%Cheap.%%" gives "Redis.". An answer that was sent is still part of it.
        """
        return self.typed_with(())

    def typed_with(self, lookalikes: Collection[BotText]) -> str:
        """Return the person's words, including these texts that only look like the bot's."""
        starts = {each.line: each in lookalikes for each in self.bot_texts} if lookalikes else {}
        texts, is_lookalike = [], False
        for index, line in enumerate(self.lines):
            is_lookalike = starts.get(index, is_lookalike)
            if line.role is Role.TYPED:
                texts.append(self._without_labels(index, line.words))
            elif is_lookalike and line.role in (Role.ENTRY, Role.SUGGESTION):
                texts.append(line.words)
            else:
                texts.append(self._typed_after_note(index))
        return join_lines(texts)

    @cached_property
    def bot_texts(self) -> list[BotText]:
        """The bot's entries, question and suggestions in order, without dates and `>`."""
        found: list[BotText] = []
        for index, line in enumerate(self.lines):
            if index == self.question_line:
                found.append(BotText(Role.TYPED, index, self.question or ""))
            elif line.role is Role.ENTRY:
                _add_entry_line(found, index, line)
            elif line.role is Role.SUGGESTION:
                _add_suggestion_line(found, index, line)
        return found

    def is_suggested(self, own: BotText) -> bool:
        """Return whether a text is a suggestion with a marker, which the app may have moved."""
        if own.role is not Role.SUGGESTION or not own.text.strip():
            return False
        bare = (each for each in self.bot_texts if not each.text.strip())
        return bool(self.lines[own.line].marker) or any(e.role is Role.SUGGESTION for e in bare)

    def replies(self) -> dict[BotText, str]:
        """Return by suggestion the words that the person has typed on the lines below it."""
        lines = self._reply_lines.items()
        typed = {own: join_lines(self.lines[n].words for n in below) for own, below in lines}
        return {own: text for own, text in typed.items() if text}

    @cached_property
    def _reply_lines(self) -> dict[BotText, list[int]]:
        """By suggestion, the typed lines below it, up to a marker or a label such as `Answer:`."""

        def is_reply(index: int) -> bool:
            line = self.lines[index]
            is_labelled = line.marker or starts_with_answer_label(line) or index == self._you_line
            return line.role is Role.TYPED and not is_labelled

        return {
            own: list(takewhile(is_reply, range(self._end_of(own), len(self.lines))))
            for own in self.bot_texts
            if self.is_suggested(own)
        }

    def _end_of(self, own: BotText) -> int:
        """Return the index after the last line of an entry, a suggestion or the question."""
        later = (each.line for each in self.bot_texts if each.line > own.line)
        below = range(
            own.line, own.line + 1 if own.role is Role.TYPED else next(later, len(self.lines))
        )
        return max(index for index in below if self.lines[index].role is own.role) + 1

    @property
    def question(self) -> str | None:
        """This bot's open question as its marker shows it, or None if there is no such marker."""
        index = self.question_line
        return None if index is None else question_in(self.lines[index])

    @property
    def has_entries(self) -> bool:
        return any(line.role is Role.ENTRY for line in self.lines)

    @property
    def note(self) -> str:
        """The visible text of this bot's note, such as "Not sent: …", on one line."""
        return plain(" ".join(line.words for line in self.lines if line.role is Role.NOTE))

    @property
    def has_answer_label(self) -> bool:
        """Whether one of the person's lines, or the question line, starts with `Answer:`."""
        return _has_answer_label(self.lines)

    @property
    def has_unclosed_comment(self) -> bool:
        """Whether a `<!--` or `%%` is never closed. An unclosed code block does not count."""
        text = "\n".join(self.texts)
        return any(kind == "unclosed" and text[at] in "<%" for kind, at, _ in find_spans(text))

    @property
    def ends_in_foreign_answer(self) -> bool:
        """Whether the last marker is another bot's question, so that what follows answers that."""
        last = self.last_marker_line
        return last is not None and last.role is Role.FOREIGN and question_in(last) is not None

    @property
    def last_marker_line(self) -> Line | None:
        """The last line that has a marker, leaving out this bot's notes, which come and go."""
        marked = (line for line in reversed(self.lines) if line.marker)
        return next((line for line in marked if line.role is not Role.NOTE), None)

    @property
    def below_description(self) -> str:
        """The words between the description and the first entry, less this bot's note.

        They may be the rest of the description, cut off by a label that was typed into it.
        """
        lines = takewhile(lambda line: line.role is not Role.ENTRY, self.lines)
        return "\n".join(e.words for e in lines if e.role not in (Role.DESCRIPTION, Role.NOTE))

    def why_unclear(self) -> str | None:
        """Return why the person's words cannot be told from the rest, or None if they can."""
        foreign = [line for line in self.lines if line.role is Role.FOREIGN]
        if any(line.starts_with(NOT_SENT) for line in foreign):
            return _TYPED_OVER
        return _TWO_BOTS if self._may_answer_either_bot(foreign) else None

    def _may_answer_either_bot(self, foreign: Sequence[Line]) -> bool:
        """Return whether another bot has asked too, and an answer may be meant for either."""
        if all(question_in(line) is None for line in foreign):
            return False
        if self.question_line is None:
            # This bot's question is gone, unless it is one of these and its entry is gone.
            answers = (ANSWER_LABEL.sub("", line.words).strip() for line in foreign)
            return self.is_asking and any(answers)
        # The app parts answers from their questions when the description is edited.
        return bool(self.typed) and _has_answer_label(self.lines[: self.question_line])

    @cached_property
    def _you_line(self) -> int | None:
        """The index of the line whose `You:` labels a sent answer. Any later `You:` is text."""
        typed = self._typed_lines()
        return next((index for index in typed if self.lines[index].starts_with("You:")), None)

    def _typed_lines(self) -> list[int]:
        """Return the indexes of the lines whose role is `TYPED`."""
        return [index for index, line in enumerate(self.lines) if line.role is Role.TYPED]

    def _without_labels(self, index: int, text: str) -> str:
        """Return `text`, which is some form of line `index`, without its `Answer:` and `You:`."""
        line = self.lines[index]
        if line.is_code:
            return text
        rest = text.lstrip() if line.marker else text
        if index == self.question_line:  # The person may type in front of the empty label.
            rest = re.sub(r"\s+Answer:\s*$", "", rest)
        if index == self._you_line:
            rest = rest.replace("You:", "", 1).lstrip()
        while label := match_answer_label(rest):
            rest = rest[label.end() :].rstrip().removesuffix(label["unclosed"] or "").lstrip()
        return rest

    def _typed_after_note(self, index: int) -> str:
        """Return the words that the person has added to a note's line, or "" for any other line."""
        line = self.lines[index]
        if line.role is not Role.NOTE:
            return ""
        return self._without_labels(index, line.words[self._notes.text_end(line) :].strip())

    # Editing.

    def with_description(self, description: str) -> "Quote":
        """Return the quote with a new description, and the old one's private spans below that."""
        old = [line.text for line in self.lines if line.role is Role.DESCRIPTION]
        rest = [line.text for line in self.lines if line.role is not Role.DESCRIPTION]
        private = [span.split("\n") for span in private_texts("\n".join(old))]
        new = with_blanks_between(description.split("\n"), *private)
        if rest:  # It never moves up, and a blank line stands above it.
            new += [""] * max(len(old) - len(new), bool(new))
        return self._with_texts([*new, *rest])

    def with_lines(self, texts: Sequence[str]) -> "Quote":
        """Return the quote with these lines added at its end."""
        return self._with_texts([*self.texts, *texts])

    def with_question_archived(self, tombstone: str) -> "Quote":
        """Return the quote with a tombstone for its question, and `You:` before the answer.

        Every line stays in its place. "<!-- bot: question: Why? --> Answer: Speed." becomes
        "<!-- bot: Archived: moved to Bot Log (answered) --> You: Speed.".
        """
        texts, typed = list(self.texts), self._typed_lines()
        answer_line = self._first_answer_line()
        tombstone_line = self.question_line
        if tombstone_line is None and not any(self.lines[index].marker for index in typed):
            tombstone_line = answer_line  # An answer to no question, which has no tombstone yet.
        for index in typed:
            line = self.lines[index]
            head = marker(tombstone) if index == tombstone_line else self._marker_to_keep(line)
            label = "You:" if index == answer_line else ""
            text = self._without_labels(index, line.without_marker)
            if head or label:
                text = " ".join(filter(None, (head, label, text.strip())))
            texts[index] = text
        return Quote(texts, self._bot)

    def _first_answer_line(self) -> int | None:
        """Return the index of the first typed line with a label, or with words beside a marker.

        It is None if there is no such line, or the person has typed nothing.
        """
        for index in self._typed_lines() if self.typed else ():
            line = self.lines[index]
            is_labelled = starts_with_answer_label(line) or index == self._you_line
            if is_labelled or (line.marker and line.words.strip()):
                return index
        return None

    def _marker_to_keep(self, line: Line) -> str:
        """Return a line's marker as it is written, or "" if it is a copy of the open question."""
        return "" if repeats_question(line, self.question) else line.text[slice(*line.marker_span)]

    def without_answer(self) -> "Quote":
        """Return the quote without the answer's words. Lines, markers and private spans stay."""
        texts = []
        for is_typed, lines in groupby(self.lines, lambda line: line.role is Role.TYPED):
            text = "\n".join(line.text for line in lines)
            texts += (only_markers_and_private(text) if is_typed else text).split("\n")
        return self._with_texts(texts)

    def without_replies(self) -> "Quote":
        """Return the quote less the words below its suggestions. Lines and private spans stay."""
        texts = list(self.texts)
        for lines in filter(None, self._reply_lines.values()):
            below = slice(lines[0], lines[-1] + 1)
            texts[below] = only_markers_and_private("\n".join(texts[below])).split("\n")
        return self._with_texts(texts)

    def with_rewritten(self, own: BotText, text: str) -> "Quote":
        """Return the quote with a new text for an entry, a suggestion or the question.

        The person's lines and private spans in the old one stay, and no line below moves up.
        """
        first, end = self.lines[own.line], self._end_of(own)
        if own.role is Role.TYPED:
            start, stop = first.marker_span
            new = [first.text[:start] + _question_marker(text) + first.text[stop:]]
        else:
            old = self.lines[own.line : end]
            private = private_texts("\n".join(e.text for e in old if e.role is own.role))
            if own.role is Role.SUGGESTION:
                head = marker("suggested") if first.marker else ""
                text = f"{head} {format_suggestion(text)}".lstrip()
            new = with_blanks_between(
                text.split("\n"),
                *(span.split("\n") for span in private),
                [line.text for line in old if line.role is not own.role],
            )
            new += [""] * (len(old) - len(new))
        return self._with_texts([*self.texts[: own.line], *new, *self.texts[end:]])

    def with_entries_above_answer(self, entries: Sequence[str]) -> "Quote":
        """Return the quote with these entries added, and its answer as it is."""
        end = self._conversation_end()
        new = (entry.split("\n") for entry in entries)
        below = without_spare_blanks(self.texts[end:])
        return self._with_texts(with_blanks_between(self.texts[:end], *new, below))

    def with_entries(self, entries: Sequence[str], sent_on: str) -> "Quote":
        """Return the quote with these entries added at the end of its conversation.

        A sent answer becomes an entry above them, dated `sent_on`, and its tombstone goes.
        """
        texts = list(self.texts)
        if not self.is_asking:
            entries = [*self._sent_answer_as_entries(sent_on), *entries]
            for index in self._typed_lines():
                texts[index] = ""
        return self._with_texts(texts).with_entries_above_answer(entries)

    def _sent_answer_as_entries(self, sent_on: str) -> list[str]:
        """Return the typed lines as one entry, or as none if they are empty.

        Private spans with no words beside them are kept, but get no head.
        """
        sent = join_lines(
            self._without_labels(index, line.without_marker) if line.role is Role.TYPED else ""
            for index, line in enumerate(self.lines)
        )
        if not sent:
            return []
        return [verbatim_entry(YOU, sent_on, sent) if self.typed else sent]

    def _conversation_end(self) -> int:
        """Return the index after the last line of text in the description or an entry."""
        ends = (
            index + 1
            for index, line in enumerate(self.lines)
            if line.role in (Role.DESCRIPTION, Role.ENTRY) and not line.is_blank
        )
        return max(ends, default=0)

    def without_last_entry(self) -> "Quote":
        """Return the quote without the last entry of its conversation, which must have one."""
        start = max(each.line for each in self.bot_texts if each.role is Role.ENTRY)
        end = start
        while end < len(self.lines) and self.lines[end].role is Role.ENTRY:
            end += 1
        return self._with_texts([*self.texts[:start], *self.texts[end:]])

    def with_question(self, question: str) -> "Quote":
        """Return the quote with a question line, which ends in an empty `Answer:`.

        It goes above all other markers, since the first one makes the app's robot icon amber.
        """
        index = next(
            (i for i, line in enumerate(self.lines) if line.marker or line.role is Role.SUGGESTION),
            len(self.lines),
        )
        index = max(index, self._conversation_end())  # Or what follows would be its answer.
        asking = f"{_question_marker(question)} Answer:"
        texts = with_blanks_between(self.texts[:index], [asking], self.texts[index:])
        return Quote(texts, self._bot, is_asking=True)

    def with_tombstone(self, tombstone: str) -> "Quote":
        """Return the quote with a tombstone at its end, or unchanged if a question is open."""
        return self if self.is_asking else self._with_paragraph(marker(tombstone))

    def with_suggestion(self, text: str) -> "Quote":
        """Return the quote with a `Suggestion:` line at its end."""
        return self._with_paragraph(f"{marker('suggested')} {format_suggestion(text)}")

    def with_note(self, callout: str | None, text: str = "") -> "Quote":
        """Return the quote with this bot's note added, replaced, or cleared if `callout` is None.

        `callout` goes into the marker, and `text` after `Not sent:`. Words that the person has
        typed after the old note stay.
        """
        note = format_note(self._bot, callout, text) if callout else ""
        old = [index for index, line in enumerate(self.lines) if line.role is Role.NOTE]
        shown = "\n".join(self.texts[index] for index in old)
        if sorted(wording(shown).split()) == sorted(wording(note).split()):
            return self  # In any order, since the app may part the text from its marker.
        texts = list(self.texts)
        for index in old:
            kept = [self._typed_after_note(index), *private_texts(texts[index])]
            texts[index] = " ".join(kept).strip()
        if not note:
            return self._with_texts(texts)
        if self.unclosed is not None:  # At the end it would lie inside the open code or comment.
            return self._with_texts(with_blanks_between([note], texts))
        return self._with_texts(with_blanks_between(texts, [note]))

    def _with_paragraph(self, text: str) -> "Quote":
        """Return the quote with a blank line and then this line at its end."""
        return self._with_texts(with_blanks_between(self.texts, [text]))

    def _with_texts(self, texts: Sequence[str]) -> "Quote":
        """Return a quote of these lines, for the same bot and the same open question."""
        return Quote(texts, self._bot, is_asking=self.is_asking)


def _question_marker(question: str) -> str:
    return marker(f"question: {guard_line(question)}")


def _has_answer_label(lines: Sequence[Line]) -> bool:
    """Return whether a `TYPED` line among these starts with `Answer:`."""
    return any(line.role is Role.TYPED and starts_with_answer_label(line) for line in lines)


def _add_entry_line(found: list[BotText], index: int, line: Line) -> None:
    """Add a line of an entry to `found`: as a new text if it has a head, or to the last entry."""
    text = re.sub(r"^ {0,3}> ?", "", line.words if line.is_code else undated(line.words))
    if starts_entry(line):
        found.append(BotText(Role.ENTRY, index, text))
    else:
        last = max(number for number, each in enumerate(found) if each.role is Role.ENTRY)
        found[last] = found[last]._replace(text=f"{found[last].text}\n{text}")


def _add_suggestion_line(found: list[BotText], index: int, line: Line) -> None:
    """Add a line of a suggestion to `found`: as a new text, or to the last if it was wrapped."""
    if line.marker or line.starts_with("Suggestion:"):
        found.append(
            BotText(Role.SUGGESTION, index, line.marker.removeprefix("suggested") + line.words)
        )
    else:
        found[-1] = found[-1]._replace(text=f"{found[-1].text}\n{line.words}")
