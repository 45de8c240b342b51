"""Decides to which part of a quote each line belongs, and which question is this bot's."""

import re
from collections.abc import Sequence

from mdbridge.document.rows import ANSWER_LABEL
from mdbridge.quote.compare import wording
from mdbridge.quote.entries import ENTRY_HEAD, PROMPTS
from mdbridge.quote.guards import guard_line
from mdbridge.quote.lines import Line, Role
from mdbridge.quote.notes import NOT_SENT, NoteMarkers

_LEAST_SHARE_KNOWN = 0.7
_INDENT_AND_BULLET = re.compile(r"\s*(?:[-*+]\s+)?")
_LABEL_WORD = re.compile(rf"(?i:answer)|You:|Suggestion:|{NOT_SENT}")
_QUESTION = re.compile(r"question\b:? ?(?P<text>.*)", re.IGNORECASE)
_TOMBSTONE = re.compile(r"(?:Archived: moved to Bot Log|Cleared question) \(\w+\)")


def question_in(line: Line) -> str | None:
    """Return the question in a line's marker, whichever bot asks it, or None if it holds none.

    "<!-- bot: question: Why? --> Answer:" gives "Why?".
    """
    found = _QUESTION.fullmatch(line.marker)
    return found["text"] if found else None


def repeats_question(line: Line, question: str | None) -> bool:
    """Return whether a line's marker holds this question: its own line, or a pasted copy of it."""
    return question is not None and question_in(line) == question


def match_answer_label(text: str) -> re.Match[str] | None:
    """Match an `Answer:` label at the start of a text, or after a bullet as in "- **answer:**"."""
    bullet = _INDENT_AND_BULLET.match(text)
    return bullet and ANSWER_LABEL.match(text, bullet.end())


def starts_with_answer_label(line: Line) -> bool:
    """Return whether a line is no code, and its words start with an `Answer:` label."""
    return not line.is_code and match_answer_label(line.words) is not None


def starts_entry(line: Line) -> bool:
    """Return whether a line is the first of an entry, as "> **Ann, 2026-12-24:** Yes." is."""
    return not line.is_code and ENTRY_HEAD.match(line.words) is not None


def find_question_line(lines: Sequence[Line]) -> int | None:
    """Return the index of the line that holds this bot's question, or None if it is gone.

    This bot's question takes its words from the conversation. Another bot's does not.
    """
    asked = {i: text for i, line in enumerate(lines) if (text := question_in(line)) is not None}
    if not asked:
        return None
    conversation = [line.words for line in lines if line.words.lstrip().startswith(">")]
    shown = "\n".join([*conversation, *PROMPTS])
    known = set(wording(f"{shown}\n{guard_line(shown)}").split())
    shares = {index: _share_known(text, known) for index, text in asked.items()}
    likeliest = max(shares, key=shares.__getitem__)
    if shares[likeliest] < _LEAST_SHARE_KNOWN and _agent_spoke_last(conversation):
        return None
    return likeliest


def with_roles(lines: Sequence[Line], question_line: int | None, notes: NoteMarkers) -> list[Line]:
    """Return the lines of a quote, each with its `role` filled in."""
    if not any(line.marker or _may_start_part(line.words) for line in lines):
        return list(lines)  # Most quotes are all description.
    reader = _RoleReader(lines, question_line, notes)
    return [reader.read(index, line) for index, line in enumerate(lines)]


def _may_start_part(words: str) -> bool:
    """Tell quickly whether a line could be nested or start with a label, as each part does."""
    return ">" in words or ((":" in words or "\uff1a" in words) and bool(_LABEL_WORD.search(words)))


def _share_known(question: str, known: set[str]) -> float:
    """Return the share of a question's words that are in `known`, from 0 to 1.

    The person may have typed on inside the marker. So its first three words, and those up to its
    first `?`, are tried by themselves too, and the best share counts.
    """
    text = question.replace("…", "")
    whole = wording(text).split()
    starts = filter(None, (whole, whole[:3], wording(text.partition("?")[0]).split()))
    return max((sum(word in known for word in start) / len(start) for start in starts), default=1)


def _agent_spoke_last(conversation: Sequence[str]) -> bool:
    """Return whether the last entry in these lines is the agent's question or completion."""
    speakers = [head["who"] for head in map(ENTRY_HEAD.match, conversation) if head]
    return bool(speakers) and speakers[-1].startswith("Agent")


class _RoleReader:
    """Gives the lines of a quote their roles, from the top down, by what stands above each."""

    def __init__(
        self, lines: Sequence[Line], question_line: int | None, notes: NoteMarkers
    ) -> None:
        self._notes = notes
        self._question = None if question_line is None else question_in(lines[question_line])
        ends = (
            index
            for index, line in enumerate(lines)
            if index == question_line or _TOMBSTONE.fullmatch(line.marker)
        )
        self._conversation_end = next(ends, None)
        self._previous: Line | None = None
        self._default = Role.DESCRIPTION
        """The role of a line that does not show one by itself."""
        self._is_entry_open = False
        """Whether a nested line continues an entry. The person may type into the middle of one."""
        self._is_prose_nested = False
        """Whether the last line outside code had a `>`, and so any fence that it has opened."""

    def read(self, index: int, line: Line) -> Line:
        """Return the next line of the quote with its role."""
        is_nested = line.text.lstrip(" ").startswith(">")
        if not line.is_code:
            self._is_prose_nested = is_nested
        if starts_entry(line) or (self._is_entry_open and is_nested and self._is_prose_nested):
            role: Role | None = Role.ENTRY
        else:
            role = self._role_by_marker(line) if line.marker else self._role_by_words(line)
        self._advance(index, line, role)
        role = role or self._default
        self._previous = line if role is line.role else line._replace(role=role)
        return self._previous

    def _advance(self, index: int, line: Line, role: Role | None) -> None:
        """Update the default role, and whether an entry is open, for a line that shows `role`."""
        end = self._conversation_end
        is_past_conversation = role is Role.TYPED if end is None else index >= end
        if role is Role.ENTRY:
            self._is_entry_open = True
        elif is_past_conversation:
            self._is_entry_open = False
        if role is Role.FOREIGN and question_in(line) is not None:
            self._default, self._is_entry_open = Role.FOREIGN, False
        elif role not in (None, Role.NOTE, Role.FOREIGN):
            self._default = Role.TYPED

    def _role_by_marker(self, line: Line) -> Role:
        """Return the role of a line that has a marker."""
        if repeats_question(line, self._question) or _TOMBSTONE.fullmatch(line.marker):
            return Role.TYPED
        notes = self._notes
        if notes.has_one_on(line) and (not line.starts_with(NOT_SENT) or notes.text_end(line)):
            return Role.NOTE
        is_ours = "Suggestion:" in line.words or (
            line.marker == "suggested" and not line.words.strip()
        )
        return Role.SUGGESTION if line.marker.startswith("suggested") and is_ours else Role.FOREIGN

    def _role_by_words(self, line: Line) -> Role | None:
        """Return the role that a line without a marker shows by its first words, if any."""
        if line.starts_with(NOT_SENT):
            return Role.NOTE if self._notes.text_end(line) else Role.FOREIGN
        if self._default is Role.FOREIGN:
            return None
        if line.starts_with("Suggestion:"):
            return Role.SUGGESTION
        if line.starts_with("You:") or self._starts_answer(line):
            return Role.TYPED
        return Role.SUGGESTION if self._continues_suggestion(line) else None

    def _starts_answer(self, line: Line) -> bool:
        """Return whether a line has an `Answer:` label, and is no list item of the description."""
        if not starts_with_answer_label(line):
            return False
        return self._default is Role.TYPED or not any(map(line.starts_with, ("- ", "* ", "+ ")))

    def _continues_suggestion(self, line: Line) -> bool:
        """Return whether a line is the rest of a suggestion that a formatter has wrapped."""
        above = self._previous
        is_open = above is not None and above.role is Role.SUGGESTION and not above.marker
        return is_open and line.text[:1].isalnum()
