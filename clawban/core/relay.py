"""A person's answer from the todo file, as a comment."""

from clawban.core.conversation import ReopenBy, questions
from clawban.core.marks import Kind, Mark, derive_key
from clawban.core.tickets import Thread


def compose(thread: Thread, key: str, question_id: str | None, text: str) -> tuple[str, Mark]:
    """An answer that comes late quotes its question, since readers would assume the newest."""
    asked = questions(thread.comments, ReopenBy.ANYONE)
    question = next((q for q in asked if q.id == question_id), None)
    if question and (question is not asked[-1] or thread.card.closed):
        quotation = "\n".join(f"> {line}" for line in question.text.splitlines())
        text = f"In answer to:\n\n{quotation}\n\n{text}"
    return text, Mark(Kind.ANSWER, derive_key(Kind.ANSWER, key), question and question.id)
