"""The invisible mark on everything that Clawban writes: its kind, and a key against repeats.

The sizes are fixed so that a whole mark fits into one UUID, for platforms that hide no text.
"""

import os
import re
from enum import StrEnum
from typing import NamedTuple, Self

KEY_DIGITS = 14
QUESTION_DIGITS = 8

# Tags tell kinds of an agent's comment apart. They go in a mark's `question`, so that a release
# that knows no tags still takes the comment for an agent's.
SIGNED_TAG = "a9e00001"
CLAIM_TAG = "c1a10001"
FORMER_DESCRIPTION_TAG = "de5c0001"
PARKED_TAG = "9a4c0001"
UNPARKED_TAG = "9a4c0002"
GATES_TAG = "6a7e0001"
RECEIPT_TAG = "4ece0001"
MERGE_RECEIPT_TAG = "4ece0002"
ACCEPTED_TAG = "acce0001"
WITHDRAWN_TAG = "acce0002"
LANDING_NOTE_TAG = "acce0003"
ASIDE_TAG = "a51de001"
"""On a person's comment, in the place of a question's id: it answers none."""


class Kind(StrEnum):
    """The kind of write that a mark labels."""

    ASK = "ask"
    COMPLETE = "complete"
    UPDATE = "update"
    CREATE = "create"
    ANSWER = "answer"
    COMMENT = "comment"
    SUGGEST = "suggest"

    @property
    def speaks_for_person(self) -> bool:
        """Tell whether a comment of this kind holds a person's words, and not an agent's."""
        return self in (Kind.ANSWER, Kind.COMMENT)


_ENCODED = rf"v1:({'|'.join(Kind)}):([0-9a-f]{{{KEY_DIGITS}}})(?::([0-9a-f]{{{QUESTION_DIGITS}}}))?"


class Mark(NamedTuple):
    """The invisible label on a comment or a ticket. Its `key` identifies that one write."""

    kind: Kind
    key: str
    question: str | None = None
    """On an answer, the id of the question that it answers. On an agent's comment, a tag."""

    def encode(self) -> str:
        """Return the mark as text, such as `v1:ask:0123456789abcd`."""
        return ":".join(filter(None, ("v1", *self)))

    @classmethod
    def decode(cls, text: str) -> Self | None:
        """Parse text such as `v1:ask:0123456789abcd`. Return None if it is no mark."""
        found = re.fullmatch(_ENCODED, text)
        return cls(Kind(found[1]), found[2], found[3]) if found else None


def derive_key(*parts: str) -> str:
    """Hash the parts into a mark's key, which is the same on every machine and in every release."""
    import hashlib  # Loading OpenSSL would slow down the verbs that need no key.

    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:KEY_DIGITS]


def random_key() -> str:
    """Return a key for a write that nobody will repeat."""
    return os.urandom(KEY_DIGITS // 2).hex()


class MarkLine(NamedTuple):
    """A Markdown construct that a platform does not display, used to carry a mark."""

    prefix: str
    suffix: str

    def attach(self, mark: Mark, text: str) -> str:
        r"""Return the text under a line that holds the mark.

        In an HTML comment, "Hi" becomes "<!-- clawban:v1:ask:0123456789abcd -->\n\nHi".
        """
        line = f"{self.prefix}{mark.encode()}{self.suffix}"
        return f"{line}\n\n{text}" if text else line

    def detach(self, body: str) -> tuple[Mark | None, str]:
        """Split a body into its mark, or None, and the rest. It undoes `attach`.

        Only the first line can be a mark, so one that is quoted or pasted stays text.
        """
        pattern = rf"{re.escape(self.prefix)}(\S+?){re.escape(self.suffix)}(?:(?:\r?\n){{1,2}}|\Z)"
        found = re.match(pattern, body)
        if found and (mark := Mark.decode(found[1])):
            return mark, body[found.end() :]
        return None, body

    def carry_over(self, old_body: str, text: str) -> str:
        """Return `text` under the mark of the body that it replaces, if that body has one."""
        mark, _ = self.detach(old_body)
        return self.attach(mark, text) if mark else text
