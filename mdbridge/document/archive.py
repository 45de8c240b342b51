"""The convention's words for a question that is done with."""

from datetime import UTC, datetime


def tombstone(fate: str, *, logged: bool) -> str:
    """What stands in the place of the question."""
    return f"{'Archived: moved to Bot Log' if logged else 'Cleared question'} ({fate})"


def log_entry(moment: datetime, title: str, question: str | None, answer: str) -> str:
    head = f"{moment.astimezone(UTC):%Y-%m-%dT%H:%MZ} {title}"
    return f"{head} | Q: {question or '(none)'} | A: {answer}"
