"""A Planka board as one call gave it, translated into the core's terms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC
from urllib.parse import quote

from clawban.adapters.planka import replies
from clawban.adapters.planka.marking import MARK_LINE, MarkReader
from clawban.adapters.planka.positions import position_after, position_before
from clawban.adapters.planka.relations import Tasks, Tie
from clawban.core.agent_names import with_agent
from clawban.core.tickets import Attachment, Card, Comment, Link, Relative, Stage


class Snapshot:
    """It starts without the cards in the archive and the trash, which `add` can supply."""

    def __init__(
        self, reply: replies.WholeBoard, me: replies.Identity, stages: Mapping[Stage, str]
    ) -> None:
        parts = reply.included
        self.board = reply.item
        self.me = me
        self.roles = {member.user_id: member.role for member in parts.board_memberships}
        self.lists = {each.id: each for each in sorted(parts.lists, key=lambda x: x.position or 0)}
        self.stages = {list_id: stage for stage, list_id in stages.items()}
        self.records = {record.id: record for record in parts.cards}
        self.attachments: list[replies.Attachment] = []
        self.tasks = Tasks()
        self.field_names: dict[str, str] = {}
        self.field_values: dict[str, replies.CustomFieldValue] = {}
        self._archived: dict[str, replies.Card] = {}
        self._cancelled_in_archive: set[str] = set()
        self._trashed: set[str] = set()
        self.labels = {label.id: label for label in parts.labels}
        self._handles: dict[str, str] = {}
        self._assignee_ids: defaultdict[str, set[str]] = defaultdict(set)
        self.label_ids: defaultdict[str, set[str]] = defaultdict(set)
        self._absorb(parts)

    def add(self, records: Iterable[replies.Card], parts: replies.CardParts) -> None:
        self.records |= {record.id: record for record in records}
        self._absorb(parts)

    def doubtful_relatives(self) -> set[str]:
        """Return the linked cards off the board's lists whose tasks tell too little.

        Archiving or trashing an open card leaves the tasks that link it open. And a completed
        task does not say whether its card was cancelled, which stalls an open card.
        """
        can_cancel = self.cancel_label() or self.closed_list(for_cancelled=True)
        active = self.list_ids("active") if can_cancel else []
        return {
            tie.other_id
            for record in self.records.values()
            for tie in self.ties(record.id)
            if tie.relation in ("blocked-by", "parent", "child")
            and not (self._is_listed(tie.other_id) or tie.other_id in self._archived)
            if not tie.task.is_completed or (tie.relation != "child" and record.list_id in active)
        }

    def note_relative(self, record: replies.Card, labels: Iterable[replies.CardLabel]) -> None:
        """On another board, only the lack of a position tells of the archive or the trash."""
        self.label_ids[record.id].update(e.label_id for e in labels if e.card_id == record.id)
        if record.list_id in self.list_ids("trash"):
            self._trashed.add(record.id)
        elif record.position is None:
            self._archived[record.id] = record

    def note_archived(self, page: replies.Cards) -> None:
        """Take in a page of the archive, so that the tasks of its cancelled cards count."""
        for record in page.items:
            self.note_relative(record, page.included.card_labels)
            if self._is_cancelled(record.id):
                self._cancelled_in_archive.add(record.id)
        self.tasks.add(page.included.task_lists, page.included.tasks)

    def ties(self, card_id: str) -> list[Tie]:
        """Return the card's ties, without those held by archived cards that most reads miss."""
        return [
            tie
            for tie in self.tasks.ties(card_id)
            if tie.holder_id == card_id
            or tie.holder_id in self._cancelled_in_archive
            or self._is_listed(tie.holder_id)
        ]

    def relative(self, tie: Tie) -> Relative | None:
        """Off the board it goes by its URL, which `show` accepts wherever the card is."""
        other = tie.other_id
        if self._is_listed(other):
            is_closed = self.lists[self.records[other].list_id].type == "closed"
            return Relative(other, other, is_closed, self._is_cancelled(other))
        if other in self._trashed:
            return None
        is_closed = tie.task.is_completed or other in self._archived
        return Relative(self.url(other), other, is_closed, is_closed and self._is_cancelled(other))

    def cancel_label(self) -> replies.Label | None:
        return next((each for each in self.labels.values() if means_cancelled(each.name)), None)

    def cancel_labels_on(self, card_id: str) -> list[str]:
        """Return the ids of the card's labels that make it a cancelled one, once it is closed."""
        return [id_ for id_ in self.label_ids[card_id] if means_cancelled(self._label_name(id_))]

    def closed_list(self, *, for_cancelled: bool) -> str | None:
        """Return the leftmost closed list for done cards, or else for cancelled ones."""
        closed = (each for each in self.lists.values() if each.type == "closed")
        return next((e.id for e in closed if means_cancelled(e.name) == for_cancelled), None)

    def is_member(self, user_id: str | None) -> bool:
        return user_id == self.me.user_id or user_id in self.roles

    def note_assignment(self, card_id: str, user_id: str) -> None:
        self._assignee_ids[card_id].add(user_id)

    def list_ids(self, *types: str) -> list[str]:
        """From left to right."""
        return [each.id for each in self.lists.values() if each.type in types]

    def positions(self, list_id: str) -> dict[str, float]:
        records = (record for record in self.records.values() if record.list_id == list_id)
        return {record.id: record.position or 0 for record in records}

    def bottom_of(self, list_id: str) -> float:
        return position_after(self.positions(list_id).values())

    def top_of(self, list_id: str) -> float:
        return position_before(self.positions(list_id).values())

    def url(self, card_id: str) -> str:
        return f"{self.me.url}/cards/{card_id}"

    def cards(self) -> list[Card]:
        return [self.card(card_id) for card_id in self.records]

    def card(self, card_id: str) -> Card:
        record = self.records[card_id]
        home = self.lists[record.list_id]
        assignees = self._assignee_ids[card_id]
        return Card(
            id=card_id,
            uid=card_id,
            title=record.name,
            body=MARK_LINE.detach(record.description or "")[1],
            stage=self.stages.get(home.id),
            state=home.name or home.type,
            closed=home.type != "active",
            cancelled=self._is_cancelled(card_id),
            url=self.url(card_id),
            updated_at=record.updated_at or record.created_at,
            assignees=_names(assignees, self._handles),
            mine=self.me.user_id in assignees,
            labels=tuple(sorted(map(self._label_name, self.label_ids[card_id]))),
            due=record.due_date.astimezone(UTC).date() if record.due_date else None,
            comment_count=record.comments_total,
            author=self._handles.get(record.creator_user_id or ""),
            member=self.is_member(record.creator_user_id),
            handle=(record.list_changed_at or record.created_at).isoformat(),
            parent=next(iter(self._relatives(card_id, "parent")), None),
            children=self._relatives(card_id, "child"),
            blockers=self._relatives(card_id, "blocked-by"),
        )

    def comments(self, pages: Iterable[replies.Comments]) -> tuple[Comment, ...]:
        newest_first = [(comment, page.included.users) for page in pages for comment in page.items]
        marks = MarkReader()
        return tuple(self._comment(*each, marks) for each in reversed(newest_first))

    def _comment(
        self, comment: replies.Comment, users: Iterable[replies.User], marks: MarkReader
    ) -> Comment:
        mark, body = marks.detach(comment.text)
        read = Comment(
            id=comment.id,
            author=next((user.handle for user in users if user.id == comment.user_id), None),
            body=body,
            created_at=comment.created_at,
            member=self.is_member(comment.user_id),
            claimed_mark=mark,
            mine=comment.user_id == self.me.user_id,
        )
        return with_agent(read)

    def _relatives(self, card_id: str, relation: str) -> tuple[Relative, ...]:
        found = (self.relative(tie) for tie in self.ties(card_id) if tie.relation == relation)
        return tuple(dict.fromkeys(filter(None, found)))

    def _is_cancelled(self, card_id: str) -> bool:
        """Tell whether the card is cancelled. An archived one goes by the list that it left."""
        record = self.records.get(card_id) or self._archived.get(card_id)
        if not record or record.list_id in self.list_ids("active"):
            return False
        is_archived = record.list_id in self.list_ids("archive")
        home = self.lists.get((record.prev_list_id or "") if is_archived else record.list_id)
        by_list = home and home.type == "closed" and means_cancelled(home.name)
        return bool(by_list or self.cancel_labels_on(card_id))

    def _label_name(self, label_id: str) -> str:
        label = self.labels.get(label_id)
        return (label.name or label.color) if label else label_id

    def _is_listed(self, card_id: str) -> bool:
        record = self.records.get(card_id)
        return record is not None and self.lists[record.list_id].type in ("active", "closed")

    def _absorb(self, parts: replies.CardParts) -> None:
        self._handles |= {user.id: user.handle for user in parts.users}
        self.attachments += parts.attachments
        self.tasks.add(parts.task_lists, parts.tasks)
        self.field_names |= {field.id: field.name for field in parts.custom_fields}
        self.field_values |= {value.id: value for value in parts.custom_field_values}
        for membership in parts.card_memberships:
            self.note_assignment(membership.card_id, membership.user_id)
        for card_label in parts.card_labels:
            self.label_ids[card_label.card_id].add(card_label.label_id)


def means_cancelled(name: str | None) -> bool:
    """Tell whether a label or a closed list with this name marks its cards as cancelled."""
    return (name or "").strip().casefold() in ("cancelled", "canceled")


def _names(ids: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(sorted(names.get(id_, id_) for id_ in ids))


def attachments_of(snapshot: Snapshot, card_id: str) -> tuple[Attachment, ...]:
    return tuple(
        _upload(each.data.url) if each.type == "file" else Attachment(each.name, each.data.url)
        for each in snapshot.attachments
        if each.card_id == card_id
    )


def links_of(snapshot: Snapshot, card_id: str) -> tuple[Link, ...]:
    return tuple(dict.fromkeys(_link(snapshot, tie) for tie in snapshot.ties(card_id)))


def _upload(url: str) -> Attachment:
    """The URL ends in the file's own name, which Planka leaves unescaped."""
    folder, _, filename = url.rpartition("/")
    return Attachment(filename, f"{folder}/{quote(filename)}")


def _link(snapshot: Snapshot, tie: Tie) -> Link:
    record, relative = snapshot.records.get(tie.other_id), snapshot.relative(tie)
    title = record.name if record else tie.task.name
    if not relative:
        return Link(tie.relation, snapshot.url(tie.other_id), title)
    return Link(tie.relation, relative.id, title, relative.closed)
