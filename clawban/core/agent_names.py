"""The names of agents that share a login, and how a comment carries one.

A mark has no room for a name and Linear hides no text, so the name is the comment's first line.
"""

import re
from typing import NamedTuple

from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import (
    CLAIM_TAG,
    FORMER_DESCRIPTION_TAG,
    MERGE_RECEIPT_TAG,
    RECEIPT_TAG,
    SIGNED_TAG,
    Mark,
)
from clawban.core.tickets import Comment

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
_SIGNATURE = rf"Agent `({_NAME})`[ \t]*(?:(?:\r?\n){{1,2}}|\Z)"
_SIGNED_TAGS = (SIGNED_TAG, CLAIM_TAG, FORMER_DESCRIPTION_TAG, RECEIPT_TAG, MERGE_RECEIPT_TAG)


class Caller(NamedTuple):
    """The agent that runs a verb: its name, if any, and the minutes until a claim is stale."""

    agent: str | None = None
    claim_minutes: float = float("inf")


def valid_name(name: str) -> str:
    """Return `name` if an agent may have it, such as `ada-2`, and else raise a usage error."""
    if not re.fullmatch(_NAME, name):
        raise ClawbanError(
            Code.USAGE,
            f"{name[:80]!r} cannot be an agent's name.",
            "Give --as or CLAWBAN_AGENT up to 64 letters, digits, dots, hyphens and underscores, "
            "the first a letter or a digit.",
        )
    return name


def signed(text: str, mark: Mark, agent: str | None) -> tuple[str, Mark]:
    r"""Return a comment's text under the agent's name, and its mark tagged as signed.

    "Done." by ada becomes "Agent `ada`\n\nDone.". With no agent, both stay as they are.
    """
    if agent is None:
        return text, mark
    return f"Agent `{agent}`\n\n{text}", mark._replace(question=mark.question or SIGNED_TAG)


def with_agent(comment: Comment) -> Comment:
    """Return the comment with the agent's name moved from its first line to `agent`.

    It undoes `signed`. Only the mark tells a signature from text that looks like one.
    """
    is_signed = comment.mark and comment.mark.question in _SIGNED_TAGS
    if is_signed and not comment.human and (found := re.match(_SIGNATURE, comment.body)):
        return comment._replace(agent=found[1], body=comment.body[found.end() :])
    return comment
