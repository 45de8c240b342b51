"""mdbridge's `Tracker`, on any board."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from clawban.bridge.catalog import Catalog
from clawban.core import conversation, relay
from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code, TransientError, unless_gone
from clawban.core.marks import Kind
from clawban.core.reopen import ReopenRule
from clawban.core.tickets import Stage, Thread
from mdbridge.sync.tracker import Delivery, Item, Listing, Question, RefusedError, Reply

# The app cuts a tag at "-".
STAGE_TAGS = {stage: stage.word.replace("-", "") for stage in Stage}


class BoardTracker:
    bot = "clawban"
    stage_tags: Collection[str] = frozenset(STAGE_TAGS.values())

    def __init__(
        self, board: Board, catalog: Catalog, rule: ReopenRule, *, dry_run: bool = False
    ) -> None:
        self._board = board
        self._catalog = catalog
        self._rule = rule
        self._dry_run = dry_run

    def owns(self, ref: str) -> bool:
        return ref.rpartition("#")[0].casefold() == self._board.name.casefold()

    def listing(self, refs: Collection[str]) -> Listing:
        self._catalog.refresh(full=self._catalog.full_read_is_due)
        reopened = self._catalog.reopen_answered(self._rule, dry_run=self._dry_run)
        items = [self._item(thread) for thread in self._catalog.threads()]
        listed = {item.ref for item in items}
        for ref in refs:
            if ref not in listed:
                with unless_gone():
                    items.append(self._item(self._board.thread(_uid(ref))))
        return Listing(items, [card.id for card in reopened])

    def post(self, answer: Delivery) -> str | None:
        with _refusable(), self._board.transaction():
            thread = self._board.thread(_uid(answer.ref))
            text, mark = relay.compose(thread, answer.key, answer.question, answer.text)
            is_new = not thread.holds(mark)
            if is_new and not self._dry_run:
                self._board.add_comment(thread.card, text, mark)
        self._catalog.note_write(thread.card)
        return thread.card.id if is_new else None

    def _item(self, thread: Thread) -> Item:
        card = thread.card
        asked = conversation.questions(thread.comments, self._rule.reopen_by)
        return Item(
            ref=self._board.ref(card),
            label=card.id,
            url=card.url,
            title=card.title,
            body=card.body,
            stage=card.stage and STAGE_TAGS[card.stage],
            closed=card.closed,
            updated_at=card.updated_at,
            questions=[_question(q, waits=q is asked[-1] and q.stage is card.stage) for q in asked],
        )


def _question(question: conversation.Question, *, waits: bool) -> Question:
    text = question.text
    if question.kind is Kind.COMPLETE:
        text = f"Completed: {text} Tick to accept, or say what to change."
    if not question.replies:
        return Question(question.id, text, open=waits)
    public = " / ".join(reply.body for reply in question.replies if not reply.internal)
    reply = Reply(question.replies[0].created_at, public or None)
    return Question(question.id, text, open=False, reply=reply)


def _uid(ref: str) -> str:
    return ref.rpartition("#")[2]


@contextmanager
def _refusable() -> Iterator[None]:
    """Tell a failure of this one step from a failure of the whole platform."""
    try:
        yield
    except ClawbanError as error:
        if isinstance(error, TransientError) or error.code in (
            Code.CLI_MISSING,
            Code.NOT_AUTHENTICATED,
        ):
            raise
        raise RefusedError(error.message) from error
