"""The board port on one project's work items."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from operator import attrgetter

from clawban.adapters import Site
from clawban.adapters.attachments import find_uploads
from clawban.adapters.plane import api, order, replies
from clawban.adapters.plane.addresses import assets_url
from clawban.adapters.plane.items import Items
from clawban.adapters.plane.people import People, Roster
from clawban.adapters.plane.relatives import Relatives
from clawban.adapters.plane.replies import Page
from clawban.adapters.plane.settings import Settings
from clawban.adapters.plane.translation import Translator, as_listed, external_pair, other_fields
from clawban.adapters.remote import Creation, RemoteBoard, parse_reply
from clawban.adapters.retry import repeatable
from clawban.core.board import Board, Changes, Queue
from clawban.core.errors import ClawbanError, Code, no_such_ticket, unless_gone
from clawban.core.marks import Mark
from clawban.core.pacing import Allowance
from clawban.core.selection import in_order
from clawban.core.tickets import Card, Move, Relative, Stage, Thread, Ticket

LARGEST_REQUEST = 5 * 2**20


def open_board(site: Site) -> Board:
    return PlaneBoard(site)


class PlaneBoard(RemoteBoard):
    platform = "Plane"
    longest_title = 255
    takes_each_mark_once = True
    reports_every_comment = False
    most_threads_searched = 20
    staging_hint = "Give a work item the state that `--map-backlog` named to add it."

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._settings = Settings.model_validate(site.settings)
        self._state_ids = site.stages
        self._api = api.Api(polls=site.sessions is not None)
        self._people = People(
            self._api,
            api.project_path(self._settings.workspace, self._settings.project),
            site.sessions.get(Roster) if site.sessions else Roster(),
        )
        self._items = Items(self._api, self._settings, self._people)
        self._translate = Translator(self._settings, site.stages, self._people)
        self._relatives = Relatives(self._api, self._items)
        self._unplaced: set[str] = set()
        """New items outside the backlog, whose `sort_order` would be a random place in it."""
        self.has_order = self._settings.order == "manual"
        self.name = f"plane:{self._settings.project}"

    def allowances(self) -> Sequence[Allowance]:
        allowance = self._api.pacing.allowance
        return [allowance] if allowance else []

    def ticket(self, name: str) -> Ticket:
        self._api.pacing.count_ticket()
        item = self._items.find(name)
        card, comments = self._thread(self._whole_card(item))
        images = find_uploads(
            [card.body, *(comment.body for comment in comments)],
            re.compile(re.escape(assets_url(self._settings, item.project.id))),
        )
        attachments = {file.url: file for file in (*images, *self._items.attachments(item))}
        links = tuple(self._relatives.links(item))
        return Ticket(card, comments, tuple(attachments.values()), links, other_fields(item))

    def thread(self, name: str) -> Thread:
        item = self._items.find(name)
        if item.project.id != self._settings.project:
            raise no_such_ticket(name, "is in another project")
        return self._thread(self._translate.card(item))

    def threads(self, cards: Sequence[Card]) -> Iterator[Thread]:
        """Plane answers for an item that is gone as for any other, so `changes` must notice it."""
        return map(self._thread, cards)

    def _read_relative(self, relative: Relative) -> Thread:
        self._api.pacing.count_ticket()
        if not (item := self._items.listed().get(relative.uid)):
            return self.thread(relative.uid)
        return self._thread(self._translate.card(item))

    def cards(self, names: Sequence[str]) -> Iterator[Card]:
        return filter(None, map(self._read_card, names))

    def closed_cards(self) -> Iterator[Card]:
        closed = (item for item in self._items.listed().values() if item.closed)
        return map(self._translate.card, sorted(closed, key=attrgetter("updated_at"), reverse=True))

    def moves(self, card: Card) -> Sequence[Move]:
        return self._translate.moves(self._activities(card), card)

    def staged_by_members(self, cards: Sequence[Card]) -> Iterator[str]:
        for card in cards:
            self._api.pacing.count_ticket()
            if self._translate.was_staged_by_member(self._activities(card)):
                yield card.uid

    def changes(self, cursor: str | None) -> Changes:
        self._api.pacing.start_over()
        if cursor is None:
            # So that a watcher, which lives for days, learns of new members and states.
            self._people.forget_members()
            self._items.forget_states()
        listing = self._items.since(cursor) if cursor else self._items.everything()
        cards = [self._translate.card(item) for item in listing.items]
        return Changes(cards, listing.cursor, complete=len(cards) == listing.total)

    def queue(self) -> Queue:
        self._api.pacing.start_over()
        items = self._items.everything().items

        def cards(stage: Stage) -> list[Card]:
            staged = (item for item in items if self._translate.stage(item.state) is stage)
            return [self._translate.card(item) for item in staged]

        manual = order.manual(items) if self.has_order else {}
        positions = {uid: place for place, uid in enumerate(manual)}
        return Queue(cards(Stage.IN_PROGRESS), in_order(cards(Stage.BACKLOG), positions))

    def count_unstaged(self) -> int:
        states = (item.state for item in self._items.listed().values())
        return sum(
            not (state and (state.closed or self._translate.stage(state))) for state in states
        )

    def _prepare_comment(self, card: Card, text: str, mark: Mark) -> Callable[[], object]:
        comment = {"comment_html": self._html(text), **external_pair(card.uid, mark)}
        return lambda: self._api.request("POST", f"{self._path(card)}comments/", body=comment)

    def _has_comment(self, card: Card, mark: Mark) -> bool:
        return self._thread(card).holds(mark)

    def move(self, card: Card, stage: Stage) -> Card:
        return as_listed(super().move(card, stage))

    def _write_stage(self, card: Card, stage: Stage) -> Card:
        if card.closed and self._items.find(card.uid).archived_at:
            # Plane would change its state, and go on hiding it.
            raise ClawbanError(
                Code.USAGE, f"{card.id} is archived.", "Restore it from the project's Archives."
            )
        fields = {}
        if stage is Stage.BACKLOG and card.uid in self._unplaced:
            self._unplaced.remove(card.uid)
            if backlog := self._sort_orders():
                fields["sort_order"] = order.SPACING.between(max(backlog.values()), None)
        return self._put_in(card, self._state_of(stage), **fields)

    def close(self, card: Card) -> Card:
        return self._close_as(card, "completed")

    def cancel(self, card: Card) -> Card:
        return self._close_as(card, "cancelled")

    def _close_as(self, card: Card, group: str) -> Card:
        """Put the item in the project's first state of this group."""
        for state in self._items.states():
            if state.group == group:
                return self._put_in(card, state)
        raise ClawbanError(
            Code.PLATFORM_ERROR,
            f"{card.id} cannot be closed: its project has no state in the group {group.title()}.",
            "Add one in the project's settings in Plane.",
        )

    def _write_title(self, card: Card, title: str) -> Card:
        written = self._patch(card.uid, {"name": title})
        return as_listed(card)._replace(title=written.name, updated_at=written.updated_at)

    def _write_body(self, card: Card, body: str) -> Card:
        from clawban.adapters.plane.to_html import to_html

        def newly_mentioned(name: str) -> str | None:
            """What was plain text stays so, whatever else is edited."""
            was_text = re.search(rf"@{re.escape(name)}\b", card.rich_body)
            return None if was_text else self._people.id_of(name)

        # Plane refuses an empty description.
        fields = {"description_html": to_html(body, newly_mentioned) or "<p></p>"}
        self._require_fit("body", len(json.dumps(fields)), LARGEST_REQUEST, "bytes as sent")
        return self._translate.with_body(card, self._patch(card.uid, fields))

    def can_set_body(self, card: Card) -> bool:
        from clawban.adapters.plane.outline import outline
        from clawban.adapters.plane.to_html import to_html

        return outline(to_html(card.body, lambda _: None)) == outline(card.rich_body)

    def set_due(self, card: Card, due: date | None) -> Card:
        written = self._patch(card.uid, {"target_date": due and due.isoformat()})
        return as_listed(card)._replace(due=written.target_date, updated_at=written.updated_at)

    def set_parent(self, card: Card, parent: Card | None) -> None:
        written = self._patch(card.uid, {"parent": parent and parent.uid})
        if written.parent != (parent and parent.uid):
            raise _not_made(f"the change of {card.id}'s parent")
        stored = parent and replies.Parent(
            id=parent.uid, project_id=parent.handle, sequence_id=_number(parent)
        )
        self._items.recent.amend(card.uid, {"parent": stored})

    def add_blocker(self, card: Card, blocker: Card) -> None:
        self._relatives.add_blocker(card, blocker)

    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        raise ClawbanError(
            Code.USAGE,
            f"{card.id} still waits for {blocker.id}: Plane's API cannot remove a relation.",
            f"Remove it by hand, under Relations at {card.url}",
        )

    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        orders = self._sort_orders()
        others = [uid for uid in orders if uid != card.uid]
        # A neighbour may have left the backlog since it was listed.
        if below and below.uid in others:
            place = others.index(below.uid)
        elif above and above.uid in others:
            place = others.index(above.uid) + 1
        else:
            place = len(others) if above else 0
        low = orders[others[place - 1]] if place else None
        lower = {uid: orders[uid] for uid in others[place:]}
        self._unplaced.discard(card.uid)
        for uid, value in order.SPACING.insert(card.uid, low, lower).items():
            if self._patch(uid, {"sort_order": value}).sort_order != value:
                raise _not_made(f"the new place of {card.id}")

    def _prepare_creation(self, title: str, body: str, mark: Mark, stage: Stage) -> Creation:
        state, viewer = self._state_of(stage), self._people.viewer
        fields: dict[str, object] = {"name": title, "state": state.id, "assignees": [viewer.id]}
        fields |= external_pair(self._settings.project, mark)
        if html := self._html(body):  # Plane refuses an empty description.
            fields["description_html"] = html

        def send() -> Card:
            reply = self._api.request("POST", self._items.list_path, body=fields)
            written = parse_reply(replies.WrittenItem, reply, "Plane")
            expanded = {
                "project": state.project,
                "state": state if written.state == state.id else None,
                "assignees": [viewer] if viewer.id in written.assignees else [],
                "created_by": viewer.id,
                "parent": None,
                "labels": [],
            }
            item = replies.Item.model_validate(dict(written) | expanded)
            self._items.recent.add(item)
            return self._translate.card(item)

        return Creation(send, self.finish_creating)

    def find_created(self, mark: Mark) -> Card | None:
        query = api.ITEM_QUERY | external_pair(self._settings.project, mark)
        with unless_gone():
            return self._translate.card(self._api.get(replies.Item, self._items.list_path, query))
        return None

    def finish_creating(self, card: Card) -> Card:
        if card.stage is Stage.BLOCKED:
            self._unplaced.add(card.uid)
        return card

    def _state_of(self, stage: Stage) -> replies.ListedState:
        for state in self._items.states():
            if state.id == self._state_ids[stage] and not state.closed:
                return state
        raise ClawbanError(
            Code.INVALID_CONFIG,
            f"The state that stands for {stage.word} is gone from Plane, or counts as closed.",
            "Map the stages anew with `clawban setup --force`.",
        )

    def _path(self, card: Card) -> str:
        return self._items.path(card.handle, card.uid)

    def _activities(self, card: Card) -> Sequence[replies.Activity]:
        path = f"{self._path(card)}activities/"
        return self._api.get_all(Page[replies.Activity], path, {"order_by": "created_at"})

    def _read_card(self, name: str) -> Card | None:
        self._api.pacing.count_ticket()
        listed = self._items.listed()
        with unless_gone():
            item = listed.get(name) or self._items.find(name)
            if item.project.id == self._settings.project:
                return self._whole_card(item)
        return None

    def _whole_card(self, item: replies.Item) -> Card:
        return self._relatives.fill_in(self._translate.card(item), item)

    def _sort_orders(self) -> dict[str, float]:
        """Of the backlog, by id and in its order."""
        items = self._items.listed().values()
        return order.manual(i for i in items if self._translate.stage(i.state) is Stage.BACKLOG)

    def _thread(self, card: Card) -> Thread:
        path = f"{self._path(card)}comments/"
        newest_first = self._api.get_all(Page[replies.Comment], path, {"expand": "actor"})
        return Thread(card, tuple(self._translate.comment(c, card) for c in reversed(newest_first)))

    def _put_in(self, card: Card, state: replies.State, **fields: float) -> Card:
        written = self._patch(card.uid, {"state": state.id, **fields})
        if written.state != state.id:
            raise _not_made(f"the move of {card.id} to {state.name}")
        self._items.recent.amend(card.uid, {"state": state})
        return as_listed(card)._replace(
            stage=self._translate.stage(state),
            state=state.name,
            closed=state.closed,
            cancelled=state.cancelled,
            updated_at=written.updated_at,
        )

    def _patch(self, uid: str, fields: Mapping[str, object]) -> replies.WrittenItem:
        path = self._items.path(self._settings.project, uid)
        reply = repeatable(lambda: self._api.request("PATCH", path, body=fields))
        written = parse_reply(replies.WrittenItem, reply, "Plane")
        plain = {name: getattr(written, name) for name in replies.ItemBase.model_fields}
        self._items.recent.amend(uid, plain)
        return written

    def _html(self, markdown: str) -> str:
        from clawban.adapters.plane.to_html import to_html  # Only writes need it.

        return to_html(markdown, self._people.id_of)


def _number(card: Card) -> int:
    return int(card.id.rpartition("-")[2])


def _not_made(change: str) -> ClawbanError:
    """Plane drops without complaint what it does not understand."""
    return ClawbanError(
        Code.PLATFORM_ERROR,
        f"Plane accepted {change}, but did not make it.",
        "Make it in Plane, which may tell why.",
    )
