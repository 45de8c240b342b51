"""Puts the label "Cancelled" on a card and takes it off, since Planka knows no reason to close."""

from contextlib import suppress
from functools import partial

from clawban.adapters.failures import ConflictError
from clawban.adapters.planka import replies
from clawban.adapters.planka.connection import Connection
from clawban.adapters.planka.positions import position_after
from clawban.adapters.planka.reader import Reader
from clawban.adapters.retry import at_most_once, repeatable
from clawban.core.errors import unless_gone

_NEW_LABEL = {"name": "Cancelled", "color": "berry-red"}


class CancelLabel:
    """It keeps the latest snapshot up to date, since the next write makes its card from that."""

    def __init__(self, connection: Connection, reader: Reader) -> None:
        self._connection = connection
        self._reader = reader

    def put_on(self, card_id: str) -> None:
        """Label the card, after adding the label to the board if it has none."""
        label = self._reader.latest.cancel_label() or self._add_to_board()
        path, shape = f"cards/{card_id}/card-labels", replies.One[replies.CardLabel]
        with suppress(ConflictError):
            repeatable(lambda: self._connection.write("POST", path, shape, labelId=label.id))
        snapshot = self._reader.latest
        snapshot.labels[label.id] = label
        snapshot.label_ids[card_id].add(label.id)

    def take_off(self, card_id: str) -> None:
        """Remove any such label from the card. It makes no call if there is none."""
        snapshot, shape = self._reader.latest, replies.One[replies.CardLabel]
        for label_id in snapshot.cancel_labels_on(card_id):
            path = f"cards/{card_id}/card-labels/labelId:{label_id}"
            with unless_gone():
                repeatable(partial(self._connection.write, "DELETE", path, shape))
            snapshot.label_ids[card_id].remove(label_id)

    def _add_to_board(self) -> replies.Label:
        snapshot = self._reader.latest
        path, shape = f"boards/{snapshot.board.id}/labels", replies.One[replies.Label]
        position = position_after(each.position or 0 for each in snapshot.labels.values())
        return at_most_once(
            lambda: (
                self._connection.write("POST", path, shape, position=position, **_NEW_LABEL).item
            ),
            find=lambda: self._reader.snapshot().cancel_label(),
        )
