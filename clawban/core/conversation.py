"""Questions and their replies, read back from a ticket's comments."""

import re
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from clawban.core.marks import QUESTION_DIGITS, Kind
from clawban.core.tickets import Comment, Stage

HEADINGS = {Kind.ASK: "Clarification needed", Kind.COMPLETE: "Completed"}
STAGE_AFTER = {Kind.ASK: Stage.BLOCKED, Kind.COMPLETE: Stage.IN_REVIEW}


class ReopenBy(StrEnum):
    ANYONE = "anyone"
    MEMBERS = "members"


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


def questions(comments: Sequence[Comment], reopen_by: ReopenBy) -> list[Question]:
    """Oldest first. A reply belongs to the question that it names, or else to the newest."""
    found: list[Question] = []
    for comment in comments:
        mark = comment.mark
        if mark and mark.kind in HEADINGS:
            text = re.sub(rf"\A\s*\W*{HEADINGS[mark.kind]}\S*\s+", "", comment.body)
            found.append(
                Question(mark.key[:QUESTION_DIGITS], mark.kind, text, comment.created_at, [])
            )
        elif is_reply(comment, reopen_by):
            named = mark.question if mark else None
            if question := next((q for q in reversed(found) if named in (None, q.id)), None):
                question.replies.append(comment)
    return found


def is_reply(comment: Comment, reopen_by: ReopenBy) -> bool:
    return comment.human and (comment.member or reopen_by is ReopenBy.ANYONE)
