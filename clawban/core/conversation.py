"""Questions and their replies, read back from a ticket's comments."""

import re
from datetime import datetime
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from clawban.core.acceptance import Receipt, receipt_in
from clawban.core.marks import ASIDE_TAG, QUESTION_DIGITS, Kind, Mark, derive_key
from clawban.core.pauses import is_paused
from clawban.core.tickets import Comment, Stage, Thread

HEADINGS = {Kind.ASK: "Clarification needed", Kind.COMPLETE: "Completed"}
STAGE_AFTER = {Kind.ASK: Stage.BLOCKED, Kind.COMPLETE: Stage.IN_REVIEW}


class ReopenBy(StrEnum):
    """Whose comments count as replies, and so can reopen a ticket."""

    ANYONE = "anyone"
    MEMBERS = "members"

    def counts(self, comment: Comment) -> bool:
        """Tell whether the comment is by a person who may answer a question."""
        is_allowed = comment.member or self is ReopenBy.ANYONE
        return comment.human and is_allowed and not comment.is_aside


class Question(NamedTuple):
    """An `ask` or a `complete`, with the people's comments that reply to it."""

    id: str
    kind: Kind
    text: str
    asked_at: datetime
    replies: list[Comment]
    receipt: Receipt | None = None

    @property
    def offers_merge(self) -> bool:
        """Tell whether it is a receipt that says "Tick to merge"."""
        return self.receipt is not None and self.receipt.offers_merge

    @property
    def stage(self) -> Stage:
        """Return the stage in which a ticket waits for the answer to this question."""
        return STAGE_AFTER[self.kind]


def with_heading(kind: Kind, text: str) -> str:
    r"""Return the comment for an `ask` or a `complete`: its text under a bold heading.

    A `complete` with "Done." becomes "**Completed**\n\nDone.".
    """
    return f"**{HEADINGS[kind]}**\n\n{text}"


def without_heading(kind: Kind, body: str) -> str:
    r"""Return a question's text without the heading that `with_heading` put over it.

    "**Completed**\n\nDone." becomes "Done.".
    """
    return re.sub(rf"\A\s*\W*{HEADINGS[kind]}\S*\s+", "", body) if kind in HEADINGS else body


def without_quotation(answer: str) -> str:
    r"""Return an answer without the quoted question that `relay` put over it.

    "In answer to:\n\n> Which?\n\nRed." becomes "Red.".
    """
    return re.sub(r"\AIn answer to:\s*\n(?:>.*\n)+\s*", "", answer)


class Conversation:
    """A ticket's questions with their replies. It alone tells whether a ticket is answered."""

    def __init__(self, thread: Thread, reopen_by: ReopenBy) -> None:
        self._thread = thread
        self._reopen_by = reopen_by
        self.questions: list[Question] = []
        """All questions, oldest first. A reply goes to the one it names, or else to the newest."""
        for comment in thread.comments:
            self._record(comment)

    @property
    def current(self) -> Question | None:
        """Return the newest question, if the ticket still waits in the stage that it led to."""
        newest = self.questions[-1] if self.questions else None
        is_in_stage = newest and newest.stage is self._thread.card.stage
        return newest if is_in_stage and not is_paused(self._thread) else None

    @property
    def open_question(self) -> Question | None:
        """Return the question that the ticket waits on, if nobody has replied to it."""
        return self.current if not self.replies else None

    @property
    def replies(self) -> list[Comment]:
        """Return the replies to the newest question, or with none all that people have said."""
        if self.questions:
            return self.questions[-1].replies
        return list(filter(self.is_reply, self._thread.comments))

    @property
    def is_answered(self) -> bool:
        """Tell whether the newest question has a reply.

        With no question, a reply counts only if the agent has not written since.
        """
        if self.questions:
            return bool(self.replies)
        newest_first = reversed(self._thread.comments)
        since_agent = takewhile(lambda c: c.human or c.is_claim or not c.mark, newest_first)
        return any(map(self.is_reply, since_agent))

    def is_said_while_waiting(self, comment: Comment) -> bool:
        """Tell whether the comment came after the newest question, which still has no reply."""
        newest = self.questions[-1] if self.questions else None
        return newest is not None and not newest.replies and comment.created_at >= newest.asked_at

    def _record(self, comment: Comment) -> None:
        """Add the comment as a new question, or as a reply to the question that it answers."""
        mark = comment.mark
        if mark and mark.kind in HEADINGS:
            text = without_heading(mark.kind, comment.body)
            id_, at = mark.key[:QUESTION_DIGITS], comment.created_at
            self.questions.append(Question(id_, mark.kind, text, at, [], receipt_in(comment)))
        elif self.is_reply(comment):
            named = mark.question if mark else None
            if asked := next((q for q in reversed(self.questions) if named in (None, q.id)), None):
                asked.replies.append(comment)

    def is_reply(self, comment: Comment) -> bool:
        """Tell whether the comment is by a person who may answer a question."""
        return self._reopen_by.counts(comment)


class Exchange(NamedTuple):
    """The newest question, and the replies that have come since, oldest first."""

    kind: Kind
    question: Comment
    replies: list[Comment]
    late_replies: list[Comment]
    """Replies that came after the newest question, but answer an earlier one."""


def last_exchange(thread: Thread, reopen_by: ReopenBy) -> Exchange | None:
    """Return the ticket's newest question with the replies since, or None if it has none."""
    conversation = Conversation(thread, reopen_by)
    replies = {reply.id for reply in conversation.replies}
    late: list[Comment] = []
    for comment in reversed(thread.comments):
        if comment.mark and comment.mark.kind in HEADINGS:
            return Exchange(comment.mark.kind, comment, conversation.replies, late)
        if conversation.is_reply(comment) and comment.id not in replies:
            late.insert(0, comment)
    return None


def relay(
    thread: Thread, key: str, question_id: str | None, text: str, *, has_quotation: bool = False
) -> tuple[str, Mark]:
    """Return the text and mark of the comment that posts a person's answer from the todo file.

    An answer that comes late quotes its question, since readers would assume the newest.
    """
    asked = Conversation(thread, ReopenBy.MEMBERS).questions
    question = next((q for q in asked if q.id == question_id), None)
    if question and not has_quotation and (question is not asked[-1] or thread.card.closed):
        quotation = "\n".join(f"> {line}" for line in question.text.splitlines())
        text = f"In answer to:\n\n{quotation}\n\n{text}"
    return text, Mark(Kind.ANSWER, derive_key(Kind.ANSWER, key), question and question.id)


def aside_mark(key: str) -> Mark:
    """Return the mark of a person's comment from the todo file that leaves the question open."""
    return Mark(Kind.ANSWER, derive_key(Kind.ANSWER, key), ASIDE_TAG)
