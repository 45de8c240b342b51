"""The hidden line of format 1, which spells out each value: `ticket=local:x#1 stage=backlog …`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from mdbridge.document import Task, flatten
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Profile, Ticket

_BASES = ("title", "due")


@dataclass(frozen=True, slots=True)
class Format1HiddenLine(HiddenLine):
    version: ClassVar[str] = "1"

    turn: str | None = None
    """Tells apart the occasions on which an answer was typed with no question open."""
    summary: str | None = None
    """A digest of the line of the description that was shown."""
    seen: str | None = None
    """The id of the last suggestion that was shown."""

    @classmethod
    def of(cls, words: Mapping[str, str]) -> Self | None:
        """Read a line from its `NAME=VALUE` words. Return None if they are not of format 1."""
        if "ticket" not in words:
            return None
        at = words.get("at", "")
        return cls(
            ticket=words["ticket"],
            state=words.get("stage"),
            at=at if re.fullmatch("[0-9a-f]{1,11}", at) else None,
            bases={name: words[name] for name in _BASES if words.get(name)},
            ask=words.get("ask"),
            turn=words.get("turn"),
            summary=words.get("summary"),
            seen=words.get("seen"),
        )

    def words(self, profile: Profile) -> dict[str, str]:
        title, due = map(self.bases.get, _BASES)
        words = {
            "ticket": self.ticket,
            "ask": self.ask,
            "turn": self.turn,
            "stage": self.state,
            "title": title,
            "summary": self.summary,
            "due": due,
            "seen": self.seen,
            "at": self.at,
        }
        return {name: value for name, value in words.items() if value}

    def can_remember(self, name: str) -> bool:
        return name in _BASES

    def is_other_base(self, new: HiddenLine) -> bool:
        return (new.state, new.bases.get("title")) != (self.state, self.bases.get("title"))


def recovered(task: Task, ticket: Ticket) -> Format1HiddenLine:
    """Return what can be told of a hidden line that was lost: the question that the task shows."""
    text = task.question and task.question.text
    asked = (each.id for each in reversed(ticket.questions) if flatten(each.text) == text)
    return Format1HiddenLine(ticket.ref, ask=next(asked, None))
