"""The board port on one Planka board's cards."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime

from clawban.adapters import Site
from clawban.adapters.failures import ConflictError
from clawban.adapters.planka import replies
from clawban.adapters.planka.cancelling import CancelLabel
from clawban.adapters.planka.connection import Connection
from clawban.adapters.planka.fields import fields_of
from clawban.adapters.planka.linking import Linker
from clawban.adapters.planka.marking import MARK_LINE, marked_comment
from clawban.adapters.planka.positions import position_between
from clawban.adapters.planka.reader import Reader
from clawban.adapters.planka.settings import Settings
from clawban.adapters.planka.translation import attachments_of, links_of
from clawban.adapters.remote import Creation, RemoteBoard
from clawban.adapters.retry import repeatable
from clawban.core.board import Board, Changes, Queue
from clawban.core.errors import ClawbanError, Code, read_each, unless_gone
from clawban.core.marks import Mark
from clawban.core.selection import in_order
from clawban.core.tickets import Card, Comment, Move, Relative, Stage, Thread, Ticket

LARGEST_BODY = 2**20 - 100
"""A whole request may have 1 MiB. The rest is for the mark and the JSON around it."""

DUE_TIME = "11:00:00.000Z"
"""Planka shows a due date in the viewer's zone. This is the same day from UTC-11 to UTC+12."""


def open_board(site: Site) -> Board:
    return PlankaBoard(site)


class PlankaBoard(RemoteBoard):
    platform = "Planka"
    staging_hint = "Drag a card into the backlog list to add it."

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        board_id = Settings.model_validate(site.settings).board_id
        self._lists = site.stages
        self._is_polled = site.sessions is not None
        self._connection = site.sessions.get(Connection) if site.sessions else Connection()
        self._reader = Reader(self._connection, board_id, site.stages)
        self._linker = Linker(self._connection, self._reader)
        self._cancel_label = CancelLabel(self._connection, self._reader)
        self.name = f"planka:{board_id}"

    def ticket(self, name: str) -> Ticket:
        snapshot, card_id = self._reader.locate(name, anywhere=True)
        card, comments = self._reader.thread(snapshot, card_id)
        attachments = attachments_of(snapshot, card_id)
        fields = fields_of(snapshot, card_id, lambda: self._reader.project_fields(snapshot))
        return Ticket(card, comments, attachments, links_of(snapshot, card_id), fields)

    def thread(self, name: str) -> Thread:
        return self._reader.thread(*self._reader.locate(name))

    def threads(self, cards: Sequence[Card]) -> Iterator[Thread]:
        snapshot = self._reader.snapshot()

        def read(card: Card) -> Thread:
            listed = card.uid in snapshot.records
            return self._reader.thread(snapshot, card.uid) if listed else self.thread(card.uid)

        yield from read_each(read, cards)

    def _read_relative(self, relative: Relative) -> Thread:
        return self._reader.thread(*self._reader.locate(relative.uid, self._reader.latest))

    def cards(self, names: Sequence[str]) -> Iterable[Card]:
        return self._reader.cards(names)

    def closed_cards(self) -> Iterable[Card]:
        closed = (card for card in self._reader.with_archive().cards() if card.closed)
        return in_order(closed, {})

    def moves(self, card: Card) -> Sequence[Move]:
        stages = {list_id: stage for stage, list_id in self._lists.items()}
        moves = [
            Move(stages.get(entered.id), action.created_at)
            for action in self._reader.actions(card)
            if (entered := action.data.to_list or action.data.list)
        ]
        # A card that came from another board has no action to show for it.
        arrival = Move(card.stage, datetime.fromisoformat(card.handle))
        if not moves or (moves[-1].stage is not arrival.stage and moves[-1].at < arrival.at):
            moves.append(arrival)
        return moves

    def staged_by_members(self, cards: Sequence[Card]) -> Iterator[str]:
        snapshot = self._reader.latest
        for card in cards:
            with unless_gone():
                if any(
                    snapshot.is_member(action.user_id)
                    for action in self._reader.actions(card)
                    if action.data.to_list and action.data.to_list.id in snapshot.stages
                ):
                    yield card.uid

    def changes(self, cursor: str | None) -> Changes:
        """Planka cannot be asked what changed, so the cursor only tells a first call from later."""
        cards = self._reader.snapshot().cards()
        wanted = [card for card in cards if card.stage or cursor is not None]
        return Changes(wanted, cursor="all", complete=True)

    def queue(self) -> Queue:
        snapshot = self._reader.snapshot()
        cards = snapshot.cards()
        positions = snapshot.positions(self._lists[Stage.BACKLOG])
        return Queue(
            in_progress=[card for card in cards if card.stage is Stage.IN_PROGRESS],
            backlog=in_order((card for card in cards if card.stage is Stage.BACKLOG), positions),
            at_hand=cards,
        )

    def count_unstaged(self) -> int:
        return sum(not (card.stage or card.closed) for card in self._reader.snapshot().cards())

    def _prepare_comment(self, card: Card, text: str, mark: Mark) -> Callable[[], object]:
        path, shape = f"cards/{card.uid}/comments", replies.One[replies.Record]
        marked = marked_comment(mark, text)
        return lambda: self._connection.write("POST", path, shape, text=marked)

    def remove_comment(self, card: Card, comment: Comment) -> None:
        self._connection.write("DELETE", f"comments/{comment.id}", replies.One[replies.Record])

    def _write_stage(self, card: Card, stage: Stage) -> Card:
        if card.cancelled:
            self._cancel_label.take_off(card.uid)
        return self._put_last(card, self._lists[stage])

    def put_back(self, card: Card) -> Card:
        backlog = self._lists[Stage.BACKLOG]
        return self._put(card, backlog, self._reader.latest.top_of(backlog))

    def close(self, card: Card) -> Card:
        done = self._done_list(card)
        self._cancel_label.take_off(card.uid)
        return self._put_last(card, done)

    def cancel(self, card: Card) -> Card:
        """The label goes first, so that the card never passes for done."""
        if not (target := self._reader.latest.closed_list(for_cancelled=True)):
            target = self._done_list(card)
            self._cancel_label.put_on(card.uid)
        return self._put_last(card, target)

    def _done_list(self, card: Card) -> str:
        if not (done := self._reader.latest.closed_list(for_cancelled=False)):
            raise ClawbanError(
                Code.FORBIDDEN,
                f"Card {card.id} cannot be closed, because the board has no closed list.",
                'In Planka, set the type of a list such as "Done" to Closed.',
            )
        return done

    def _write_title(self, card: Card, title: str) -> Card:
        return repeatable(lambda: self._write("PATCH", f"cards/{card.uid}", name=title))

    def require_body_fits(self, body: str) -> None:
        self._require_fit("body", len(json.dumps(body)), LARGEST_BODY, "bytes as sent")

    def _write_body(self, card: Card, body: str) -> Card:
        stored = self._reader.holding(card.uid).records[card.uid].description or ""
        text = MARK_LINE.carry_over(stored, body) or None  # Planka refuses an empty description.
        return repeatable(lambda: self._write("PATCH", f"cards/{card.uid}", description=text))

    def set_due(self, card: Card, due: date | None) -> Card:
        if due == card.due:
            return card  # It keeps the hour that a person chose.
        if due and due.year < 100:
            message = f"Planka would turn {due} into a day of another century."
            raise ClawbanError(Code.USAGE, message, "Give the whole year, as in 2027-01-31.")
        moment = f"{due.isoformat()}T{DUE_TIME}" if due else None
        return repeatable(lambda: self._write("PATCH", f"cards/{card.uid}", dueDate=moment))

    def set_parent(self, card: Card, parent: Card | None) -> None:
        """The old one goes last, so that a failure never leaves the card without a parent."""
        if parent:
            self._linker.link(card.uid, "parent", parent.uid)
        ties = self._linker.ties(card.uid, "parent")
        self._linker.unlink(tie for tie in ties if not parent or tie.other_id != parent.uid)

    def add_blocker(self, card: Card, blocker: Card) -> None:
        self._linker.link(card.uid, "blocked-by", blocker.uid)

    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        ties = self._linker.ties(card.uid, "blocked-by")
        self._linker.unlink(tie for tie in ties if tie.other_id == blocker.uid)

    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        def send() -> Card:
            # Read anew each time, since any write may have shifted the neighbours.
            positions = self._reader.snapshot().positions(self._lists[Stage.BACKLOG])
            position = position_between(positions, card, above, below)
            return self._write("PATCH", f"cards/{card.uid}", position=position)

        repeatable(send)

    def _prepare_creation(self, title: str, body: str, mark: Mark, stage: Stage) -> Creation:
        snapshot, list_id = self._reader.latest, self._lists[stage]

        def send() -> Card:
            return self._write(
                "POST",
                f"lists/{list_id}/cards",
                type=snapshot.board.default_card_type,
                name=title,
                description=MARK_LINE.attach(mark, body),
                position=snapshot.bottom_of(list_id),
            )

        return Creation(send, self._assign)

    def find_created(self, mark: Mark) -> Card | None:
        return self._reader.find_marked(self._reader.snapshot(), mark)

    def find_all_created(self, marks: Sequence[Mark]) -> Iterable[Card | None]:
        snapshot = self._reader.snapshot()
        return [self._reader.find_marked(snapshot, mark) for mark in marks]

    def finish_creating(self, card: Card) -> Card:
        """Assign the card, unless that was done once and a person has since undone it."""
        if card.closed or card.assignees:
            return card
        if any(action.type == "addMemberToCard" for action in self._reader.actions(card)):
            return card
        return self._assign(card)

    def disconnect(self) -> None:
        if not self._is_polled or self._connection.is_old:
            self._connection.close()

    def _assign(self, card: Card) -> Card:
        snapshot = self._reader.latest
        path, shape = f"cards/{card.uid}/card-memberships", replies.One[replies.CardMembership]
        me = snapshot.me.user_id
        try:
            with suppress(ConflictError):
                repeatable(lambda: self._connection.write("POST", path, shape, userId=me))
        except ClawbanError as error:
            raise type(error)(
                error.code,
                f"Card {card.id} was created, but not assigned. {error.message}",
                "If you gave --key, run the same command again. If not, assign the card in "
                "Planka, and do not create it again.",
            ) from error
        snapshot.note_assignment(card.uid, me)
        return snapshot.card(card.uid)

    def _put_last(self, card: Card, list_id: str) -> Card:
        return self._put(card, list_id, self._reader.latest.bottom_of(list_id))

    def _put(self, card: Card, list_id: str, position: float) -> Card:
        place = {"listId": list_id, "position": position}
        return repeatable(lambda: self._write("PATCH", f"cards/{card.uid}", **place))

    def _write(self, method: str, path: str, **body: object) -> Card:
        snapshot = self._reader.latest
        record = self._connection.write(method, path, replies.One[replies.Card], **body).item
        if record.list_id not in snapshot.lists:
            return self.thread(record.id).card
        snapshot.records[record.id] = record
        return snapshot.card(record.id)
