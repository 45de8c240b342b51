"""Reads a task's quote from the file, with any answer typed outside it, and writes it back.

It also tells why an answer cannot be read safely, in the words of the `Not sent:` note.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from mdbridge.document import Document, Editor, Task
from mdbridge.document.blocks import indent_under
from mdbridge.document.rows import Kind, Zone
from mdbridge.document.spelling import END_OF_ANSWER
from mdbridge.document.text import plain, shorten
from mdbridge.quote.lines import Role
from mdbridge.quote.outside_answer import find_outside_answer
from mdbridge.quote.parts import Quote
from mdbridge.quote.spans import find_spans
from mdbridge.quote.task_lines import BULLET, DIVIDER, PLAIN_ITEM, TaskLines, consecutive

_TASK_OR_HEADING = re.compile(rf"{BULLET}\\?\[.{{0,2}}\]\s|#+\s|.*<!--\s*bot:")
_UNCLOSED = '"{}" opens a code block or a comment, and nothing closes it. Close it.'
_HIDDEN_NOT_ALONE = (
    "the line below the title must stand alone, with no > before it and no answer after it."
)
_ASKED_TWICE = "the question stands here twice. Answer after the first, and delete the second."
_UNCLEAR_END = (
    "it is unclear whether the text below belongs to your answer. "
    "{} if so, and else put the line <!-- --> above it."
)


class QuoteInFile:
    """A task's quote as it stands in the file, from line `start` up to line `end`.

    If the task has no quote, both are the line before which a new one goes.
    """

    def __init__(
        self, document: Document, task: Task, bot: str, *, is_asking: bool = False
    ) -> None:
        """Find the task's quote. `is_asking` says that `bot` has a question open there."""
        self._document = document
        self._task = task
        self._bot = bot
        self._lines = lines = TaskLines(document, task, bot)
        self.start, self.end = lines.quote_start, lines.quote_end
        self.quote_alone = Quote([line.text for line in lines.in_quote], bot, is_asking=is_asking)
        """The quote alone, without an answer that was typed outside it."""
        self._outside, self._has_unclear_end = find_outside_answer(lines, self.quote_alone)

    # Reading.

    @cached_property
    def quote(self) -> Quote:
        """The quote, followed by the lines of any answer that was typed outside it."""
        if not self._outside:
            return self.quote_alone
        texts = [line.text for line in self._outside]
        return self.quote_alone.with_lines(
            texts if self._outside[0].number == self.end else ["", *texts]
        )

    def is_followed_by_own_text(self, end: int, moved: set[int]) -> bool:
        """Return whether the person's own text stands from line `end` on, with no divider above.

        It could then pass for an answer. The lines in `moved` do not count.
        """
        below = self._lines.up_to_divider(end)
        if any(line.text.strip() and line.number not in moved for line in below):
            return True
        after = self._lines.raw_line(end) if end == self._task.end else ""
        is_task = re.match(BULLET, after) and not PLAIN_ITEM.match(after)
        starts_something_else = is_task or DIVIDER.match(after) or after.startswith("#")
        return bool(after.strip(" \t>")) and not starts_something_else

    def why_unclear(self) -> str | None:
        """Return why the person's answer cannot be read safely, as a note's text, or else None."""
        if (number := self._unclosed_line()) is not None:
            return self.unclosed_reason(number)
        hidden = self._lines.hidden
        if hidden and (hidden.zone is Zone.QUOTE or hidden.has(Kind.ANSWER)):
            return _HIDDEN_NOT_ALONE
        if self._has_second_question():
            return _ASKED_TWICE
        if self._has_unclear_end:
            return _UNCLEAR_END.format("Start its lines with >")
        if reason := self.quote.why_unclear():
            return reason
        return _UNCLEAR_END.format("Indent it") if self._may_continue_in_next_item() else None

    def unclosed_reason(self, line: int) -> str:
        """Return the text of the note that says that a line opens code or a comment with no end."""
        text = self._document.blocks.lines[line]
        start = next((span.start for span in find_spans(text) if span.kind == "unclosed"), 0)
        return _UNCLOSED.format(shorten(plain(text[start:].lstrip(" \t>")), 40))

    def _shared_numbers(self) -> list[int]:
        """Return the line numbers of the quote, and then those of the answer outside it."""
        return [line.number for line in (*self._lines.in_quote, *self._outside)]

    def _unclosed_line(self) -> int | None:
        """Return the number of the line in the quote or answer that opens something with no end."""
        if (index := self.quote.unclosed) is not None:
            numbers = self._shared_numbers()
            if len(self.quote.texts) > len(numbers) and index > len(self._lines.in_quote):
                index -= 1  # The blank line above the outside answer is not in the file.
            return numbers[min(index, len(numbers) - 1)]
        # A fence that is not indented runs on through the tasks below, up to some other fence.
        strays = [line for line in self._outside if line.is_stray]
        if any(_TASK_OR_HEADING.match(line.text) for line in strays):
            openers = (line for line in strays if re.search("```|~~~|<!--", line.text))
            return next(openers, strays[0]).number
        return None

    def _has_second_question(self) -> bool:
        """Return whether a copy of the open question's line stands outside the quote.

        With an answer on it, the copy would pass for another bot's question.
        """
        if self.quote_alone.question is None:
            return False
        shared = set(self._shared_numbers())
        texts = (line.text for line in self._lines.all if line.number not in shared)
        copies = (Quote([text], "", is_asking=True) for text in texts if "<!--" in text)
        return any(copy.question == self.quote_alone.question for copy in copies)

    def _may_continue_in_next_item(self) -> bool:
        """Return whether an answer ends the task, and the next list item may be more of it."""
        quote = self.quote
        end = max([self.end, *(line.number + 1 for line in self._outside)])
        if not (
            quote.typed and end == self._task.end and (quote.is_asking or quote.has_answer_label)
        ):
            return False
        after = self._lines.raw_line(end)
        if quote.typed.endswith(":") and not after.strip():
            after = self._lines.raw_line(end + 1)
        return PLAIN_ITEM.match(after) is not None

    # Writing.

    @cached_property
    def indent(self) -> str:
        """The white space that puts a line inside the task's list item."""
        return indent_under(self._task.bullet)

    def quoted(self, text: str) -> str:
        """Return a line of the quote as the file has it, indented and with `>`: "  > text"."""
        return f"{self.indent}> {text}" if text else f"{self.indent}>"

    def write(
        self,
        editor: Editor,
        quote: Quote,
        *,
        takes_in_answer: bool = False,
        is_upgrade: bool = False,
    ) -> bool:
        """Replace the task's quote with `quote`, and return whether that changes the file.

        No line is removed: a shorter quote is filled up with blank ones. `takes_in_answer` says
        that `quote` holds the answer that was typed outside, whose old lines are then emptied.
        `is_upgrade` says that the task is in format 1, where the text below it is no answer.
        """
        cut_off_notes = self._cut_off_note_lines()
        for number in cut_off_notes:
            editor.replace_lines(number, number + 1, [self.quoted("")])

        outside = self._outside if takes_in_answer else []
        old = [line.text for line in (*self._lines.in_quote, *consecutive(outside, self.end))]
        texts = [*quote.texts, *[""] * (len(old) - len(quote.texts))]
        if not outside and texts == old:
            return bool(cut_off_notes)

        new, end = self._file_lines(texts), self.start + len(old)
        moved = {line.number for line in outside}
        is_ended = is_upgrade or self._may_end_answer(quote, takes_in_answer=takes_in_answer)
        if is_ended and self.is_followed_by_own_text(end, moved):
            new.append(self.indent + END_OF_ANSWER)
        editor.replace_lines(self.start, end, new)
        for number in moved.difference(range(self.start, end)):
            editor.replace_lines(number, number + 1, [self.indent.rstrip()])
        return True

    def _file_lines(self, texts: Sequence[str]) -> list[str]:
        """Return a new quote's lines as they go into the file. Unchanged ones keep their bytes."""
        raw = self._document.blocks.lines
        as_written = {
            line.text: raw[line.number]
            for line in self._lines.in_quote
            if ">" in raw[line.number].removesuffix(line.text)
        }
        new = [as_written.get(text) or self.quoted(text) for text in texts]
        # The unchanged start of the description stays as it is, even where it has no `>`.
        # A `>` before an unindented line would share what may be private.
        for index, (line, text) in enumerate(zip(self.quote_alone.lines, texts, strict=False)):
            if line.role is not Role.DESCRIPTION or line.text != text:
                break
            if text.strip():
                new[index] = raw[self.start + index]
        return new

    def _may_end_answer(self, quote: Quote, *, takes_in_answer: bool) -> bool:
        """Return whether the `end of answer` marker may go below the new `quote`.

        Not below a question that stays open, or a held answer: the text there may be an answer.
        """
        if quote.ends_in_foreign_answer:
            return False
        if takes_in_answer:
            return True
        is_open = (
            (self.quote_alone.is_asking and quote.is_asking) or self._outside or self.why_unclear()
        )
        return self._lines.hidden is not None and not is_open

    def _cut_off_note_lines(self) -> list[int]:
        """Return the numbers of lines that hold only an old note, and are cut off from the quote.

        The person does that by typing something above the note, such as a sub-task.
        """
        noted = {each.line for each in self._task.markers if each.bot == self._bot}
        if not noted:
            return []
        noted.difference_update(self._shared_numbers())
        return [
            line.number
            for line in self._lines.all
            if line.number in noted
            and line.zone is Zone.QUOTE
            and not any(Quote([line.text], self._bot).with_note(None).texts)
        ]
