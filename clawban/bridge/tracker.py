"""mdbridge's `Tracker`, on any board."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from clawban.bridge.catalog import Catalog
from clawban.bridge.items import STAGE_TAGS, state_of, to_item
from clawban.core import relay, verbs
from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.marks import Mark
from clawban.core.reopen import ReopenRule
from clawban.core.tickets import Card, Thread
from mdbridge.errors import RefusedError, SignedOutError, UnavailableError
from mdbridge.sync.tracker import CLOSED, Change, Delivery, Item

_STAGES = {tag: stage for stage, tag in STAGE_TAGS.items()}


class BoardTracker:
    bot = "clawban"
    stage_tags: Sequence[str] = tuple(STAGE_TAGS.values())

    def __init__(
        self, board: Board, catalog: Catalog, rule: ReopenRule, warn: Callable[[str], None]
    ) -> None:
        self._board = board
        self._catalog = catalog
        self._rule = rule
        self._warn = warn
        self._written: list[Card] = []
        self._listed: dict[str, Item] | None = None
        self._unlisted: dict[str, Item | None] = {}

    def owns(self, ref: str) -> bool:
        return ref.rpartition("#")[0] == self._board.name

    def refresh(self) -> None:
        with _translated(refusable=False):
            self._catalog.refresh(full=self._catalog.full_read_is_due)

    def items(self, refs: Collection[str]) -> dict[str, Item]:
        if self._listed is None or self._catalog.version != self._catalog.version_read:
            self._listed = {item.ref: item for item in map(self._item, self._catalog.threads())}
        items = self._listed.copy()
        for ref in refs:
            if ref not in items and (item := self._look_up(ref)):
                items[ref] = item
        return items

    def reopen(self) -> list[str]:
        with _translated(refusable=False):
            return [card.id for card in self._catalog.reopen_answered(self._rule, self._warn)]

    def post(self, answer: Delivery) -> str | None:
        with _translated(), self._board.transaction():
            thread = self._board.thread(_uid(answer.ref))
            text, mark = relay.compose(thread, answer.key, answer.question, answer.text)
            is_new = not thread.holds(mark)
            if is_new:
                self._comment(thread.card, text, mark)
        self._catalog.note_writes([thread.card])
        return thread.card.id if is_new else None

    @contextmanager
    def batch(self) -> Iterator[None]:
        with self._board.batch():
            yield
        self._catalog.note_writes(self._written)
        self._written.clear()

    def apply(self, change: Change) -> bool:
        with _translated(), self._board.transaction():
            card = self._board.thread(_uid(change.item.ref)).card
            current = card.title if change.field == "title" else state_of(card)
            is_free = current == change.value or not self._has_changed(card, change)
            if is_free and current != change.value:
                card = self._write(card, change)
        self._written.append(card)
        return is_free

    def create(self, key: str, title: str, body: str) -> tuple[Item, bool]:
        with _translated():
            card, is_new = verbs.create(self._board, title, body, _create_key(key))
        self._written.append(card)
        return self._item(Thread(card, ())), is_new

    def find(self, key: str) -> Item | None:
        with _translated():
            card = verbs.find_created(self._board, _create_key(key))
        return self._item(Thread(card, ())) if card else None

    def _has_changed(self, card: Card, change: Change) -> bool:
        if change.field == "title":
            return card.title != change.item.title
        # Closing goes with any move between stages, and collides only with an earlier closing.
        is_tick = change.value == CLOSED
        if not is_tick and state_of(card) != change.item.state:
            return True
        if not (since := change.unmoved_since):
            return False
        if card.stage is None and not card.closed:
            # Closing and reopening a ticket that has no stage is no move, and leaves no history.
            return card.updated_at > since
        stages = {move.stage for move in self._board.moves(card) if move.at > since} - {card.stage}
        return None in stages if is_tick else bool(stages)

    def _write(self, card: Card, change: Change) -> Card:
        if change.field == "title":
            return self._board.rename(card, change.value)
        if change.value == CLOSED:
            return self._board.close(card)
        return self._board.move(card, _STAGES[change.value])

    def _comment(self, card: Card, text: str, mark: Mark) -> None:
        self._board.add_comment(card, text, mark)

    def _look_up(self, ref: str) -> Item | None:
        if ref not in self._unlisted:
            self._unlisted[ref] = None
            with _translated(refusable=False), unless_gone():
                self._unlisted[ref] = self._item(self._board.thread(_uid(ref)))._replace(ref=ref)
        return self._unlisted[ref]

    def _item(self, thread: Thread) -> Item:
        return to_item(self._board.ref(thread.card), thread, self._rule.reopen_by)


def _uid(ref: str) -> str:
    return ref.rpartition("#")[2]


def _create_key(key: str) -> str:
    """Apart from the keys that agents choose."""
    return f"todo-file:{key}"


@contextmanager
def _translated(*, refusable: bool = True) -> Iterator[None]:
    """Tell the failure of one step from that of the platform. The cause stays attached."""
    try:
        yield
    except ClawbanError as error:
        if error.code is Code.NOT_AUTHENTICATED:
            raise SignedOutError(f"{error.message} {error.hint}") from error
        if error.is_outage or not refusable:
            raise UnavailableError(error.message) from error
        for_good = error.code in (Code.NOT_FOUND, Code.USAGE)
        raise RefusedError(error.message, for_good=for_good) from error
