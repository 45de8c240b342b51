"""The reads. One call gives the whole board, so each of them starts from a new snapshot."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from clawban.adapters.planka import replies
from clawban.adapters.planka.connection import Connection
from clawban.adapters.planka.failures import EDITOR_HINT
from clawban.adapters.planka.marking import MARK_LINE
from clawban.adapters.planka.settings import ID
from clawban.adapters.planka.translation import Snapshot
from clawban.core.errors import ClawbanError, Code, no_such_ticket, unless_gone
from clawban.core.marks import Mark
from clawban.core.tickets import Card, Stage, Thread

_LARGEST_ID = 2**63 - 1


class Reader:
    def __init__(self, connection: Connection, board_id: str, stages: Mapping[Stage, str]) -> None:
        self._connection = connection
        self._board_id = board_id
        self._stages = stages
        self._latest: Snapshot | None = None

    @property
    def latest(self) -> Snapshot:
        """Good enough for a write, which always follows a read."""
        return self._latest or self.snapshot()

    def snapshot(self) -> Snapshot:
        snapshot = self._read_board(self._board_id, self._stages)
        for stage, list_id in self._stages.items():
            if list_id not in snapshot.list_ids("active"):
                raise ClawbanError(
                    Code.INVALID_CONFIG,
                    f"The {stage.word} list ({list_id}) is gone, or is no longer an active list.",
                    "Restore it in Planka, or run `clawban setup --force`.",
                )
        self._note_cancelled_in_archive(snapshot)
        for card_id in snapshot.doubtful_relatives():
            if reply := self._read_card(card_id):
                snapshot.note_relative(reply.item, reply.included.card_labels)
        self._latest = snapshot
        return snapshot

    def holding(self, card_id: str) -> Snapshot:
        """The latest snapshot, or a new one if that lacks the card."""
        return self.latest if card_id in self.latest.records else self.locate(card_id)[0]

    def locate(
        self, name: str, snapshot: Snapshot | None = None, *, anywhere: bool = False
    ) -> tuple[Snapshot, str]:
        """A card's id, and a snapshot that holds it. `anywhere` follows a URL off the board."""
        wanted = parse_name(name, "cards")
        if not wanted:
            raise no_such_ticket(name, "is neither the id nor the URL of a card")
        snapshot = snapshot or self.snapshot()
        if wanted.id in snapshot.records:
            return snapshot, wanted.id
        reply = self._read_card(wanted.id)
        if reply and reply.item.board_id != self._board_id and anywhere and wanted.is_url:
            snapshot = self._read_board(reply.item.board_id, {})
        if not reply or reply.item.list_id not in snapshot.lists:
            raise no_such_ticket(name)
        if reply.item.list_id in snapshot.list_ids("trash"):
            raise no_such_ticket(name, "is in the trash")
        if wanted.id not in snapshot.records:
            snapshot.add([reply.item], reply.included)
        return snapshot, wanted.id

    def cards(self, names: Iterable[str]) -> list[Card]:
        snapshot, found = self.snapshot(), []
        for name in names:
            with unless_gone():
                found.append(snapshot.card(self.locate(name, snapshot)[1]))
        return found

    def with_archive(self) -> Snapshot:
        """Its newest page. Planka 2.1.1 answers an HTTP request for the next with status 500."""
        snapshot = self.snapshot()
        for list_id in snapshot.list_ids("archive"):
            page = self._connection.get(f"lists/{list_id}/cards", replies.Cards)
            snapshot.add(page.items, page.included)
        return snapshot

    def project_fields(self, snapshot: Snapshot) -> list[replies.CustomField]:
        path = f"projects/{snapshot.board.project_id}"
        return self._connection.get(path, replies.WholeProject).included.custom_fields

    def thread(self, snapshot: Snapshot, card_id: str) -> Thread:
        card = snapshot.card(card_id)
        if not card.comment_count:
            return Thread(card, ())
        pages = self._connection.pages(f"cards/{card_id}/comments", replies.Comments)
        return Thread(card, snapshot.comments(pages))

    def actions(self, card: Card) -> list[replies.Action]:
        """Oldest first."""
        pages = self._connection.pages(f"cards/{card.uid}/actions", replies.Page[replies.Action])
        return [action for page in pages for action in page.items][::-1]

    def find_marked(self, snapshot: Snapshot, mark: Mark) -> Card | None:
        """Duplicating a card copies its mark, so the oldest is the one."""

        def oldest(records: list[replies.Card]) -> str | None:
            marked = (r.id for r in records if MARK_LINE.detach(r.description or "")[0] == mark)
            return min(marked, key=int, default=None)

        if card_id := oldest(list(snapshot.records.values())):
            return snapshot.card(card_id)
        for list_id in snapshot.list_ids("archive", "trash"):
            # This search scans the table of cards itself, so it cannot trail behind a write.
            path, shape = f"lists/{list_id}/cards", replies.Page[replies.Card]
            card_id = oldest(self._connection.get(path, shape, search=mark.key).items)
            if card_id and (reply := self._read_card(card_id)):
                snapshot.add([reply.item], reply.included)
                return snapshot.card(card_id)
        return None

    def _note_cancelled_in_archive(self, snapshot: Snapshot) -> None:
        """Read the archive's cancelled cards, whose own tasks may name the cards that they stall.

        Planka can filter by label, but not by the list that a card left.
        """
        for list_id in snapshot.list_ids("archive"):
            path, shape = f"lists/{list_id}/cards", replies.Cards
            if label := snapshot.cancel_label():
                snapshot.note_archived(self._connection.get(path, shape, labelIds=label.id))
            if snapshot.closed_list(for_cancelled=True):
                snapshot.note_archived(self._connection.get(path, shape))

    def _read_card(self, card_id: str) -> replies.WholeCard | None:
        with unless_gone():
            return self._connection.get(f"cards/{card_id}", replies.WholeCard)
        return None

    def _read_board(self, board_id: str, stages: Mapping[Stage, str]) -> Snapshot:
        with unless_gone():
            reply = self._connection.board(board_id)
            return Snapshot(reply, self._connection.whoami(), stages)
        # Not `not_found`, which would pass every ticket off as deleted.
        raise ClawbanError(
            Code.FORBIDDEN,
            f"Board {board_id} does not exist, or you may not see it.",
            f"Check the id in the board's URL. {EDITOR_HINT}",
        )


class Name(NamedTuple):
    id: str
    is_url: bool


def parse_name(text: str, kind: Literal["boards", "cards"]) -> Name | None:
    """The id in what people paste.

    Any host will do: one server often has several addresses, and ids are all but unique.
    """
    pattern = rf"(?:#?|(?P<url>https?://[^\s?#]+/{kind}/))(?P<id>{ID})(?(url)/?(?:[?#]\S*)?)"
    found = re.fullmatch(pattern, text.strip(), re.IGNORECASE)
    if not found or int(found["id"]) > _LARGEST_ID:
        return None
    return Name(found["id"], bool(found["url"]))
