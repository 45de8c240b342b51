"""Collect edits to a document, and render its text with them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date
from enum import IntEnum, auto

from mdbridge.document import appends, body_edits, spelling, splice, title_edits
from mdbridge.document.draft import Draft
from mdbridge.document.head import has_links
from mdbridge.document.literal import as_typed, survives_formatters
from mdbridge.document.model import Answer, Document, Marker, Task

_Edit = Callable[[Draft], None]


class _Step(IntEnum):
    """The order in which a task's edits are made, whichever order they were asked in."""

    RETIRE = auto()
    CHECK = auto()
    TITLE = auto()
    LABEL = auto()
    TAGS = auto()
    AFTER = auto()
    DUE = auto()
    START = auto()
    HIDDEN = auto()
    SUGGEST = auto()
    ASK = auto()
    NOTE = auto()


class Editor:
    """Collects edits to a document, which `render` applies to its text.

    Edits never remove a line, and leave every byte that they are not about as it was. If the same
    thing is set twice, the later value stands.
    """

    def __init__(self, document: Document) -> None:
        self.document = document
        self._edits: dict[Task, dict[tuple[_Step, object], _Edit]] = defaultdict(dict)
        self._entries: dict[str, list[appends.Entry]] = defaultdict(list)
        self._waiting_heading: splice.Splice | None = None
        self._replacements: list[splice.Splice] = []

    @property
    def edited_tasks(self) -> Collection[Task]:
        return self._edits.keys()

    def set_checked(self, task: Task, checked: bool) -> None:
        """Tick or untick. Unticking drops `@done(…)`."""
        self._set(task, _Step.CHECK, lambda draft: title_edits.set_checked(draft, checked))

    def set_title(
        self, task: Task, title: str, label: str | None = None, url: str | None = None
    ) -> None:
        """Replace the title's words with literal text. All that is no part of `head` stays."""
        link = spelling.link(label, url) if label else ""
        is_as_typed = task.head.markdown.endswith(title) and not has_links(title)
        keeps_markup = is_as_typed and as_typed(title) == title and survives_formatters(title)
        words = spelling.title_with_markup(title) if keeps_markup else spelling.title(title)
        self._set(task, _Step.TITLE, lambda draft: title_edits.set_words(draft, link, words))

    def set_label(self, task: Task, label: str, url: str | None = None) -> None:
        """Put a label before the title as it was typed, and a box if there is none."""
        link = spelling.link(label, url)
        self._set(task, _Step.LABEL, lambda draft: title_edits.set_label(draft, link))

    def replace_tags(self, task: Task, remove: Collection[str], add: str | None) -> None:
        """Put one tag in the place of others, or after the title if none of them is there."""
        self._add(task, _Step.TAGS, lambda draft: title_edits.replace_tags(draft, remove, add))

    def add_tag(self, task: Task, tag: str) -> None:
        """Put a tag after the title and the tags that it has."""
        self._add(task, _Step.TAGS, lambda draft: title_edits.add_tag(draft, tag))

    def set_due(self, task: Task, due: date | None) -> None:
        """Write `due:` on the title line, or with None remove it."""
        self._set(task, _Step.DUE, lambda draft: title_edits.set_due(draft, due))

    def set_start(self, task: Task, start: date | None) -> None:
        """Write the start date on the title line, or with None remove it."""
        self._set(task, _Step.START, lambda draft: title_edits.set_start(draft, start))

    def set_after(self, task: Task, ids: Collection[str]) -> None:
        """Make the title line's `after:` name exactly these ticket ids."""
        self._set(task, _Step.AFTER, lambda draft: title_edits.set_after(draft, ids))

    def set_hidden(self, task: Task, bot: str, fields: Mapping[str, str]) -> None:
        """Rewrite or add the bot's hidden line."""
        copy = dict(fields)
        self._set(task, _Step.HIDDEN, lambda draft: body_edits.set_hidden(draft, bot, copy), bot)

    def ask(self, task: Task, text: str) -> None:
        """End the description with a question, in the place of an archived line if it can be."""
        self._add(task, _Step.ASK, lambda draft: body_edits.ask(draft, text))

    def retire(self, task: Task, item: Marker | Answer, text: str) -> None:
        """Turn a marker, or an answer together with its question, into `<!-- bot: text -->`."""
        self._add(task, _Step.RETIRE, lambda draft: body_edits.retire(draft, item, text))

    def suggest(self, task: Task, text: str) -> None:
        """Add a suggestion, above any question or answer."""
        self._add(task, _Step.SUGGEST, lambda draft: body_edits.suggest(draft, text))

    def set_note(self, task: Task, bot: str, text: str | None) -> None:
        """Write, change or clear the one note that is signed by `bot`."""
        self._set(task, _Step.NOTE, lambda draft: body_edits.set_note(draft, bot, text), bot)

    def add_item(self, heading: str, lines: Sequence[str]) -> str:
        """Append an item to a section, which is created if need be. Returns it as a "-" item.

        The lines come without their bullet and indentation.
        """
        self._entries[heading].append(entry := list(lines))
        return "\n".join(appends.list_item("-", entry))

    def set_waiting_heading(
        self, words: str, typed_names: Sequence[str] = (), *, create: bool
    ) -> None:
        """Rewrite the heading that says what waits. With `create`, a missing one is added.

        `typed_names` are those in the old heading that hold the person's words, and are kept.
        """
        blocks = self.document.blocks
        self._waiting_heading = appends.waiting_heading_splice(
            blocks, words, typed_names, create=create
        )

    def replace_lead(self, heading: str, pattern: re.Pattern[str], text: str) -> bool:
        """Replace a match at the start of a line above a section's list. False if there is none."""
        if found := appends.lead_splice(self.document.blocks, heading, pattern, text):
            self._replacements.append(found)
        return found is not None

    def replace_lines(self, start: int, end: int, lines: Sequence[str]) -> None:
        """Put whole lines in the place of others, whatever else is done to them, or insert them."""
        if len(lines) < end - start:
            raise ValueError("An edit never removes a line.")
        if lines:
            self._replacements.append(splice.Splice(start, end, list(lines)))

    def log(self, entry: str) -> None:
        """Append literal text to the Bot Log, as one line."""
        self._entries[spelling.BOT_LOG].append([spelling.paragraph(entry)])

    def render(self) -> str:
        """Return the document's text with all the edits in it."""
        return splice.apply(self.document.blocks, self._splices())

    def _set(self, task: Task, step: _Step, edit: _Edit, key: object = None) -> None:
        self._edits[task][step, key] = edit

    def _add(self, task: Task, step: _Step, edit: _Edit) -> None:
        self._set(task, step, edit, key=edit)

    def _splices(self) -> Iterator[splice.Splice]:
        blocks = self.document.blocks
        replaced = {line for each in self._replacements for line in range(each.line, each.end)}
        # Backwards, so that where a child and its parent add lines at one place, the child's lead.
        for task in sorted(self._edits, key=lambda task: -task.line):
            draft = Draft(task, blocks)
            edits = self._edits[task]
            for key in sorted(edits, key=lambda key: key[0]):
                edits[key](draft)
            yield from (e for e in draft.splices() if replaced.isdisjoint(range(e.line, e.end)))
        yield from self._replacements
        if self._waiting_heading:
            yield self._waiting_heading
        yield from appends.splices(blocks, self._entries)
