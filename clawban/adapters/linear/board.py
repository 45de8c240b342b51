"""The board port on the issues of one team or project."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

from clawban.adapters import Site
from clawban.adapters.linear import order, queries, replies
from clawban.adapters.linear.changes import read_changes, read_everything
from clawban.adapters.linear.cli import Variables
from clawban.adapters.linear.client import BoardClient
from clawban.adapters.linear.listing import read_queue
from clawban.adapters.linear.marks import marked_id
from clawban.adapters.linear.replies import Discussion, Family, LinkedDiscussion, Page
from clawban.adapters.linear.settings import UUID, Settings
from clawban.adapters.linear.translation import Handle, Scope, Translator
from clawban.adapters.remote import Creation, RemoteBoard
from clawban.core.board import MOST_ANCESTORS, Board, Changes, Queue
from clawban.core.errors import ClawbanError, Code, no_such_ticket, unless_gone
from clawban.core.marks import Mark
from clawban.core.pacing import Allowance
from clawban.core.tickets import Card, Move, Relative, Stage, Thread, Ticket

AnyIssue = TypeVar("AnyIssue", bound=replies.Issue)
T = TypeVar("T")

_NUMBER = "[0-9]{1,9}"
_IDENTIFIER = f"[a-z0-9]+-{_NUMBER}"
_SPELLINGS = (
    f"(?P<id>{UUID}|{_IDENTIFIER})",
    f"#?(?P<number>{_NUMBER})",
    rf"https://linear\.app/(?P<workspace>[^/\s]+)/issue/(?P<id>{_IDENTIFIER})(?:[/?#]\S*)?",
)
_MENTION_OR_FILE = re.compile(
    r"(?<![\w/@`])@\w|(?<!!)\[[^\[\]\n]*\]\(<?https://uploads\.linear\.app/"
)
"""Written back, `@name` mentions nobody, and an embedded file may be left a plain link."""


def open_board(site: Site) -> Board:
    return LinearBoard(site)


class LinearBoard(RemoteBoard):
    platform = "Linear"
    takes_each_mark_once = True
    staging_hint = "Move an issue to the state that is mapped to the backlog to add it."

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._settings = Settings.model_validate(site.settings)
        self._client = BoardClient(self._settings)
        self._scope = Scope(self._settings, site.stages)
        self._translator = Translator(self._client, self._scope)
        self.name = f"linear:{self._scope.id}"
        self.has_order = self._settings.view_id is not None
        self._positions_to_keep: dict[str, float] = {}
        """Of new issues on their way to the backlog: a team may reorder on a change of state."""
        self._polled: Sequence[Discussion] = []
        """What came with the last poll. It spares the read of comments that follows, once."""

    def allowances(self) -> Sequence[Allowance]:
        return self._client.allowances

    def ticket(self, name: str) -> Ticket:
        issue = self._issue(name, queries.TICKET, queries.TICKET_BY_NUMBER, LinkedDiscussion)
        return self._translator.ticket(issue)

    def thread(self, name: str) -> Thread:
        issue = self._issue(name, queries.THREAD, queries.THREAD_BY_NUMBER, Discussion)
        if not self._scope.holds(issue):
            raise no_such_ticket(name, f"is not in the configured {self._scope.kind}")
        return self._translator.thread(issue)

    def threads(self, cards: Sequence[Card]) -> Iterator[Thread]:
        polled, self._polled = self._polled, []
        versions = {(card.uid, card.updated_at, card.handle) for card in cards}
        at_hand = {
            issue.id: issue
            for issue in polled
            if (issue.id, issue.updated_at, Handle.of_issue(issue).encode()) in versions
        }
        uids = [card.uid for card in cards if card.uid not in at_hand]
        issues = chain(
            at_hand.values(),
            self._client.by_ids(queries.THREADS, Page[Discussion], uids, queries.THREADS_PER_CALL),
        )
        return map(self._translator.thread, filter(self._scope.holds, issues))

    def cards(self, names: Sequence[str]) -> Iterator[Card]:
        """A UUID may name a relative outside the scope, whose own blockers count too."""
        uids = [name for name in names if re.fullmatch(UUID, name)]
        issues = self._client.by_ids(
            queries.FAMILIES, Page[Family], uids, queries.FAMILIES_PER_CALL
        )
        yield from (self._translator.whole_card(each) for each in issues if not each.trashed)
        for name in (name for name in names if name not in uids):
            with unless_gone():
                issue = self._issue(name, queries.FAMILY, queries.FAMILY_BY_NUMBER, Family)
                if self._scope.holds(issue):
                    yield self._translator.whole_card(issue)

    def relatives(self, parent: Relative | None, others: Sequence[Relative]) -> Iterator[Thread]:
        filters = {
            "parent": {"id": {"in": [parent.uid] if parent else []}},
            "others": {"id": {"in": [each.uid for each in others]}},
        }
        document = queries.relatives(len(others), MOST_ANCESTORS - 1 if parent else 0)
        found = self._client.read(document, replies.Relatives, filters)
        issues, above = found.others.nodes, next(iter(found.parents.nodes), None)
        while above:
            issues.append(above)
            above = above.above
        return (self._translator.thread(issue) for issue in issues if not issue.trashed)

    def closed_cards(self) -> Iterator[Card]:
        variables = {"filter": self._scope.closed()}
        issues = self._client.listing(queries.BY_UPDATE, Page[replies.Issue], variables)
        return map(self._translator.card, filter(self._scope.holds, issues))

    def moves(self, card: Card) -> Sequence[Move]:
        page = self._client.find(queries.HISTORY, replies.History, {"id": card.uid}).state_history
        return self._translator.moves(self._client.all_of(card.uid, "stateHistory", page))

    def staged_by_members(self, cards: Sequence[Card]) -> Iterator[str]:
        uids, shape = [card.uid for card in cards], Page[replies.ChangeLog]
        issues = self._client.by_ids(queries.CHANGE_LOGS, shape, uids, queries.THREADS_PER_CALL)
        return (issue.id for issue in issues if self._translator.was_staged_by_member(issue))

    def changes(self, cursor: str | None) -> Changes:
        self._polled = []
        if cursor is None:
            return read_everything(self._client, self._scope)
        changes, self._polled = read_changes(self._client, self._scope, cursor)
        return changes

    def queue(self) -> Queue:
        return read_queue(self._client, self._scope, self._settings.view_id)

    def count_unstaged(self) -> int:
        variables = {"filter": self._scope.open_without_stage()}
        return len(list(self._client.listing(queries.IDS, Page[replies.Entity], variables)))

    def _prepare_comment(self, card: Card, text: str, mark: Mark) -> Callable[[], object]:
        self._polled = []
        comment = {"id": marked_id(mark, card.uid), "issueId": card.uid, "body": text}
        return lambda: self._client.write(queries.ADD_COMMENT, replies.Success, comment)

    def _send_with_retries(self, send: Callable[[], T], find: Callable[[], T | None]) -> T:
        """Make the write, which the client repeats unchecked, since Linear takes each id once."""
        return send()

    def _write_stage(self, card: Card, stage: Stage) -> Card:
        handle = Handle.of(card)
        values: dict[str, object] = {"stateId": self._scope.state_id(handle.team_id, stage)}
        if card.uid in self._positions_to_keep:
            values["sortOrder"] = self._positions_to_keep.pop(card.uid)
        return self._update(card.uid, values, unarchive=handle.archived)

    def close(self, card: Card) -> Card:
        return self._close_as(card, "completed")

    def cancel(self, card: Card) -> Card:
        return self._close_as(card, "canceled")

    def _close_as(self, card: Card, state_type: str) -> Card:
        """Put the issue in its team's first state of this type."""
        team = self._client.find(queries.TEAM, replies.Team, {"id": Handle.of(card).team_id})
        states = [state for state in team.states.nodes if state.type == state_type]
        if not states:
            raise ClawbanError(
                Code.PLATFORM_ERROR,
                f"{card.id} cannot be closed: the team {team.key} has no {state_type} state.",
                "Add one in the team's settings, under its issue statuses.",
            )
        first = min(states, key=lambda state: state.position)
        return self._update(card.uid, {"stateId": first.id}, unarchive=Handle.of(card).archived)

    def _write_title(self, card: Card, title: str) -> Card:
        return self._update(card.uid, {"title": title})

    def _write_body(self, card: Card, body: str) -> Card:
        return self._update(card.uid, {"description": body})

    def can_set_body(self, card: Card) -> bool:
        # An inline comment's anchor is in the rich text, and has no Markdown.
        return not (Handle.of(card).has_inline_comments or _MENTION_OR_FILE.search(card.body))

    def set_due(self, card: Card, due: date | None) -> Card:
        return self._update(card.uid, {"dueDate": due and due.isoformat()})

    def set_parent(self, card: Card, parent: Card | None) -> None:
        self._update(card.uid, {"parentId": parent and parent.uid})

    def add_blocker(self, card: Card, blocker: Card) -> None:
        relation = {"type": "blocks", "issueId": blocker.uid, "relatedIssueId": card.uid}
        self._client.write_once(
            queries.RELATE, relation, lambda: bool(self._blocking_relations(card, blocker.uid))
        )

    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        for relation_id in self._blocking_relations(card, blocker.uid):
            with unless_gone():
                self._client.write(queries.UNRELATE, replies.Success, {}, id=relation_id)

    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        # A card does not tell its position, which an earlier move may have changed anyway.
        places = order.read_places(self._client, self._scope, self._settings.view_id)
        for uid, position in order.new_positions(places, card, above).items():
            self._update(uid, {"sortOrder": position})
            if uid in self._positions_to_keep:
                self._positions_to_keep[uid] = position

    def _prepare_creation(self, title: str, body: str, mark: Mark, stage: Stage) -> Creation:
        position = order.last_position()
        issue = {
            "id": marked_id(mark, self.name),
            "title": title,
            "description": body,
            "teamId": self._settings.team_id,
            "projectId": self._settings.project_id,
            "stateId": self._scope.state_id(self._settings.team_id, stage),
            "assigneeId": self._viewer_id,
            "sortOrder": position,
            "preserveSortOrderOnCreate": True,
        }

        def send() -> Card:
            written = self._client.write(queries.CREATE, replies.Written, issue)
            return self._translator.card(written.issue)

        def keep_position(card: Card) -> Card:
            if card.stage is not Stage.BACKLOG:
                self._positions_to_keep[card.uid] = position
            return card

        return Creation(send, keep_position)

    def find_created(self, mark: Mark) -> Card | None:
        variables = {"filter": {"id": {"eq": marked_id(mark, self.name)}}}
        issues = self._client.listing(queries.CREATED, Page[replies.Issue], variables)
        return next(map(self._translator.card, issues), None)

    def find_all_created(self, marks: Sequence[Mark]) -> Iterator[Card | None]:
        if len(marks) == 1:  # Linear charges for a page as if it were full.
            return map(self.find_created, marks)
        ids = [marked_id(mark, self.name) for mark in marks]
        issues = self._client.by_ids(
            queries.ALL_CREATED, Page[replies.Issue], ids, queries.CREATED_PER_CALL
        )
        return map({issue.id: self._translator.card(issue) for issue in issues}.get, ids)

    @cached_property
    def _viewer_id(self) -> str:
        return self._client.viewer_id()

    def _issue(self, name: str, by_id: str, by_number: str, shape: type[AnyIssue]) -> AnyIssue:
        wanted = _parse_name(name)
        found: list[AnyIssue] = []
        if wanted.number:
            variables = {"filter": {**self._scope.filter, "number": {"eq": int(wanted.number)}}}
            page = Page[shape]  # type: ignore[valid-type]
            found = list(self._client.listing(by_number, page, variables))
        else:
            with unless_gone():
                found = [self._client.find(by_id, shape, {"id": wanted.id})]
        found = [each for each in found if wanted.fits_workspace_of(each.url) and not each.trashed]
        if len(found) > 1:
            raise no_such_ticket(name, f"could be {' or '.join(i.identifier for i in found)}")
        if not found:
            raise no_such_ticket(name, "is not an issue that the signed-in user can see on Linear")
        return found[0]

    def _blocking_relations(self, card: Card, blocker_uid: str) -> list[str]:
        inward = self._client.list_of(card.uid, "inverseRelations", Page[replies.Relation])
        return [each.id for each in inward if (each.type, each.other.id) == ("blocks", blocker_uid)]

    def _update(self, uid: str, values: Variables, *, unarchive: bool = False) -> Card:
        self._polled = []
        written = self._client.write(
            queries.UPDATE, replies.Written, values, id=uid, unarchive=unarchive
        )
        return self._translator.card(written.issue)


class _IssueName(NamedTuple):
    """Either an `id` that Linear can look up, or a bare `number`."""

    id: str | None = None
    number: str | None = None
    workspace: str | None = None

    def fits_workspace_of(self, url: str) -> bool:
        """Another workspace may have an ENG-7 of its own."""
        return not self.workspace or f"linear.app/{self.workspace}/" in url.lower()


def _parse_name(name: str) -> _IssueName:
    """Reads each of the ways in which people name an issue."""
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, name.strip().lower()):
            wanted = _IssueName(**found.groupdict())
            is_identifier = wanted.id and not re.fullmatch(UUID, wanted.id)
            return wanted._replace(id=found["id"].upper()) if is_identifier else wanted
    raise no_such_ticket(name, "is not an id such as ENG-7, nor the URL of a Linear issue")
