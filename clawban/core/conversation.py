"""Questions and their replies, read back from a ticket's comments."""

import re
from datetime import datetime
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from clawban.core.marks import QUESTION_DIGITS, Kind, Mark, derive_key
from clawban.core.tickets import Comment, Stage, Thread

HEADINGS = {Kind.ASK: "Clarification needed", Kind.COMPLETE: "Completed"}
STAGE_AFTER = {Kind.ASK: Stage.BLOCKED, Kind.COMPLETE: Stage.IN_REVIEW}


class ReopenBy(StrEnum):
    ANYONE = "anyone"
    MEMBERS = "members"

    def counts(self, comment: Comment) -> bool:
        """Whether the comment is by a person whose word can answer a question."""
        return comment.human and (comment.member or self is ReopenBy.ANYONE)


class Question(NamedTuple):
    """An `ask` or a `complete`, with the people's comments that reply to it."""

    id: str
    kind: Kind
    text: str
    asked_at: datetime
    replies: list[Comment]

    @property
    def stage(self) -> Stage:
        return STAGE_AFTER[self.kind]


def phrase(kind: Kind, text: str) -> str:
    return f"**{HEADINGS[kind]}**\n\n{text}"


def without_heading(kind: Kind, body: str) -> str:
    return re.sub(rf"\A\s*\W*{HEADINGS[kind]}\S*\s+", "", body) if kind in HEADINGS else body


def without_quotation(answer: str) -> str:
    """The person's own words in a comment that `relay` has made."""
    return re.sub(r"\AIn answer to:\s*\n(?:>.*\n)+\s*", "", answer)


class Conversation:
    """The one place that tells whether a ticket has been answered."""

    def __init__(self, thread: Thread, reopen_by: ReopenBy) -> None:
        self._thread = thread
        self._reopen_by = reopen_by
        self.questions: list[Question] = []
        """Oldest first. A reply belongs to the question that it names, or else to the newest."""
        for comment in thread.comments:
            self._take_in(comment)

    @property
    def current(self) -> Question | None:
        """The question on account of which the ticket is in its stage."""
        newest = self.questions[-1] if self.questions else None
        return newest if newest and newest.stage is self._thread.card.stage else None

    @property
    def open_question(self) -> Question | None:
        return self.current if not self.replies else None

    @property
    def replies(self) -> list[Comment]:
        """The replies to the newest question. With no question, all that people have said."""
        if self.questions:
            return self.questions[-1].replies
        return list(filter(self.is_reply, self._thread.comments))

    @property
    def is_answered(self) -> bool:
        """With no question, a reply counts only if the agent has not written since."""
        if self.questions:
            return bool(self.replies)
        newest_first = reversed(self._thread.comments)
        since_agent = takewhile(lambda c: c.human or c.is_claim or not c.mark, newest_first)
        return any(map(self.is_reply, since_agent))

    def _take_in(self, comment: Comment) -> None:
        mark = comment.mark
        if mark and mark.kind in HEADINGS:
            text = without_heading(mark.kind, comment.body)
            self.questions.append(
                Question(mark.key[:QUESTION_DIGITS], mark.kind, text, comment.created_at, [])
            )
        elif self.is_reply(comment):
            named = mark.question if mark else None
            if asked := next((q for q in reversed(self.questions) if named in (None, q.id)), None):
                asked.replies.append(comment)

    def is_reply(self, comment: Comment) -> bool:
        return self._reopen_by.counts(comment)


class Exchange(NamedTuple):
    """The newest question, and the replies that have come since, oldest first."""

    kind: Kind
    question: Comment
    replies: list[Comment]
    late_replies: list[Comment]
    """Those that answer an earlier question."""


def last_exchange(thread: Thread, reopen_by: ReopenBy) -> Exchange | None:
    conversation = Conversation(thread, reopen_by)
    replies = {reply.id for reply in conversation.replies}
    late: list[Comment] = []
    for comment in reversed(thread.comments):
        if comment.mark and comment.mark.kind in HEADINGS:
            return Exchange(comment.mark.kind, comment, conversation.replies, late)
        if conversation.is_reply(comment) and comment.id not in replies:
            late.insert(0, comment)
    return None


def relay(thread: Thread, key: str, question_id: str | None, text: str) -> tuple[str, Mark]:
    """A person's answer from the todo file, as a comment.

    One that comes late quotes its question, since readers would assume the newest.
    """
    asked = Conversation(thread, ReopenBy.MEMBERS).questions
    question = next((q for q in asked if q.id == question_id), None)
    if question and (question is not asked[-1] or thread.card.closed):
        quotation = "\n".join(f"> {line}" for line in question.text.splitlines())
        text = f"In answer to:\n\n{quotation}\n\n{text}"
    return text, Mark(Kind.ANSWER, derive_key(Kind.ANSWER, key), question and question.id)
