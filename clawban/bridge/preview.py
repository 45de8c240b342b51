"""The tracker of a dry run."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Any

from clawban.bridge.catalog import Catalog
from clawban.bridge.tracker import BoardTracker
from clawban.core.board import Board
from clawban.core.marks import Mark
from clawban.core.reopen import ReopenRule
from clawban.core.tickets import Card
from mdbridge.sync.tracker import Change, Item


class PreviewTracker(BoardTracker):
    """Reads all that a pass would, and writes nothing to the board."""

    def __init__(
        self, board: Board, catalog: Catalog, rule: ReopenRule, warn: Callable[[str], None]
    ) -> None:
        super().__init__(board, catalog, rule, warn)
        self._planned: dict[str, dict[str, Any]] = {}
        self._imagined: dict[str, Item] = {}

    def reopen(self) -> list[str]:
        due = self._catalog.reopen_answered(self._rule, self._warn, dry_run=True)
        return [card.id for card in due]

    def apply(self, change: Change) -> bool:
        if is_free := super().apply(change):
            self._planned.setdefault(change.item.ref, {})[change.field] = change.value
        return is_free

    def items(self, refs: Collection[str]) -> dict[str, Item]:
        items = super().items([ref for ref in refs if ref not in self._imagined]) | self._imagined
        for ref, values in self._planned.items():
            items[ref] = items[ref]._replace(**values)
        return items

    def create(self, key: str, title: str, body: str) -> tuple[Item, bool]:
        if item := self.find(key):
            return item, False
        ref = f"{self._board.name}#new-{key}"
        item = Item(ref, "(new)", None, title, body, self.stage_tags[0], datetime.now(UTC))
        self._imagined[ref] = item
        return item, True

    def _write(self, card: Card, change: Change) -> Card:
        return card

    def _comment(self, card: Card, text: str, mark: Mark) -> None:
        pass
