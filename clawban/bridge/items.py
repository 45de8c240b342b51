"""Tickets as mdbridge sees them."""

from clawban.core import conversation
from clawban.core.conversation import ReopenBy
from clawban.core.marks import QUESTION_DIGITS, Kind
from clawban.core.tickets import Card, Stage, Thread
from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Item, Question, Reply, Suggestion

# The app cuts a tag at "-".
STAGE_TAGS = {stage: stage.word.replace("-", "") for stage in Stage}


def to_item(ref: str, thread: Thread, reopen_by: ReopenBy) -> Item:
    card, comments = thread
    asked = conversation.questions(comments, reopen_by)
    return Item(
        ref=ref,
        label=card.id,
        url=card.url,
        title=card.title,
        body=card.body,
        state=state_of(card),
        updated_at=card.updated_at,
        due=card.due,
        questions=[_question(q, waits=q is asked[-1] and q.stage is card.stage) for q in asked],
        suggestions=[
            Suggestion(comment.mark.key[:QUESTION_DIGITS], comment.body)
            for comment in comments
            if comment.mark and comment.mark.kind is Kind.SUGGEST
        ],
    )


def state_of(card: Card) -> str:
    if card.stage:
        return STAGE_TAGS[card.stage]
    return CLOSED if card.closed else OFF_BOARD


def _question(question: conversation.Question, *, waits: bool) -> Question:
    text = question.text
    if question.kind is Kind.COMPLETE:
        text = f"Completed: {text} Tick to accept, or say what to change."
    if not question.replies:
        return Question(question.id, text, open=waits)
    # What was relayed from the file is no secret from the file.
    public = [
        r.body
        for r in question.replies
        if not r.internal or (r.mark and r.mark.kind is Kind.ANSWER)
    ]
    reply = Reply(question.replies[0].created_at, " / ".join(public) or None)
    return Question(question.id, text, open=False, reply=reply)
