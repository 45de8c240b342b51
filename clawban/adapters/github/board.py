"""The board port on one repository's issues."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import RootModel

from clawban.adapters import Site
from clawban.adapters.github import escapes, gh, keys, pacing, queries, replies
from clawban.adapters.github.order import Order, read_project
from clawban.adapters.github.paging import FULL_PAGE
from clawban.adapters.github.reader import (
    LAST_UPDATED_FIRST,
    OLDEST_FIRST,
    AnyIssue,
    Reader,
    Variables,
)
from clawban.adapters.github.reordering import add_to_project, reorder_in_project
from clawban.adapters.github.roles import Roles
from clawban.adapters.github.settings import NUMBER, REPO, Settings
from clawban.adapters.github.translation import MARK_LINE, PRECEDENCE
from clawban.adapters.remote import Creation, RemoteBoard, parse_reply
from clawban.adapters.retry import at_most_once, repeatable
from clawban.core.board import MOST_ANCESTORS, Board, Changes, Queue, Relation
from clawban.core.errors import ClawbanError, Code, no_such_ticket, unless_gone
from clawban.core.marks import KEY_DIGITS, Kind, Mark
from clawban.core.pacing import Allowance
from clawban.core.tickets import Card, Comment, Move, Relative, Stage, Thread, Ticket

LONGEST_BODY = 65_536
OVERLAP = timedelta(minutes=1)
"""How far a poll reaches back into the one before, because listings can trail behind writes."""

_CREATE_MARK_SIZE = len(MARK_LINE.attach(Mark(Kind.CREATE, "0" * KEY_DIGITS), "") + "\n\n")
_SPELLINGS = (
    rf"(?:#|gh-)?(?P<number>{NUMBER})",
    rf"(?P<repo>{REPO})#(?P<number>{NUMBER})",
    rf"(?:https?://)?(?:www\.)?(?P<host>[^/\s]+)/(?P<repo>{REPO})/issues/(?P<number>{NUMBER})"
    r"/?(?:[?#]\S*)?",
)


def open_board(site: Site) -> Board:
    return GitHubBoard(site)


class GitHubBoard(RemoteBoard):
    platform = "GitHub"
    longest_title = 256
    has_due_dates = False
    writes_at_once = 16
    orders_new_tickets = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._settings = Settings.model_validate(site.settings)
        self._reader = Reader(self._settings.repo, site.stages, self._settings.repo_id)
        self.name = f"github:{self._settings.known_as or self._settings.repo}"
        self.lasting_id = self._settings.repo_id
        self.has_order = self._settings.project is not None
        self.staging_hint = f"Give an issue the label `{site.stages[Stage.BACKLOG]}` to add it."
        self._is_in_batch = False
        self._newest: replies.Page[replies.Issue] | None = None
        """In a batch, the newest issues as `find_created` has just listed them."""
        self._newest_since_create: replies.Page[replies.Issue] | None = None
        """The same, once the number of an issue that we made has shown that none is missing."""

    @property
    def present_name(self) -> str:
        return f"github:{self._settings.repo}"

    def allowances(self) -> Sequence[Allowance]:
        return [self._reader.allowance] if self._reader.allowance else []

    def transaction(self) -> AbstractContextManager[object]:
        # Now, so that a burst neither sleeps on the lock, nor between a read and its write.
        pacing.shared.wait_for_turn()
        return super().transaction()

    @contextmanager
    def batch(self) -> Iterator[None]:
        self._is_in_batch = True
        try:
            yield
        finally:
            self._is_in_batch = False
            self._newest = self._newest_since_create = None

    def ticket(self, name: str) -> Ticket:
        project = self._settings.project
        document = queries.TICKET_IN_PROJECT if project else queries.TICKET
        issue = self._issue(name, document, replies.OneIssue[replies.LinkedDiscussion])
        self._confirm_roles(issue, [issue, *issue.comments.items])
        return self._reader.scope.ticket(issue, project)

    def thread(self, name: str) -> Thread:
        issue = self._issue(name, queries.THREAD, replies.OneIssue[replies.Discussion])
        if not self._reader.scope.holds(issue):
            raise no_such_ticket(name, f"is not in {self._settings.repo}")
        self._confirm_roles(issue, [issue, *issue.comments.items])
        return self._reader.scope.thread(issue)

    def threads(self, cards: Sequence[Card]) -> Iterator[Thread]:
        shape = replies.Found[dict[str, replies.Discussion | None]]
        for issue in self._issues(cards, queries.threads, shape):
            self._confirm_roles(issue, issue.comments.items)
            yield self._reader.scope.thread(issue)

    def cards(self, names: Sequence[str]) -> Iterator[Card]:
        wanted = []
        for name in names:
            with unless_gone():
                wanted.append(_parse_name(name))
        while wanted:
            issues = self._look_up(wanted[:FULL_PAGE])
            for each, issue in zip(wanted, issues, strict=False):
                if issue and each.fits_host_of(issue.url):
                    yield self._reader.scope.card(self._reader.whole(issue))
            del wanted[: len(issues)]

    def relatives(self, parent: Relative | None, others: Sequence[Relative]) -> Iterator[Thread]:
        names = [_parse_name(each.uid) for each in (parent, *others) if each]
        document = queries.relatives(len(names), MOST_ANCESTORS - 1 if parent else 0)
        found = self._reader.read(document, replies.RelativeLookups, *self._variables_for(names))
        for issue in map(self._reader.whole, found.issues()):
            if self._reader.scope.holds(issue):
                self._confirm_roles(issue, [issue, *issue.comments.items])
                yield self._reader.scope.thread(issue)
            else:  # Another repository's members are none of this one's.
                yield Thread(self._reader.scope.card(issue)._replace(member=False), ())

    def closed_cards(self) -> Iterator[Card]:
        selection = {"states": ["CLOSED"], "order": LAST_UPDATED_FIRST}
        for issue in self._reader.issues(self._reader.listing(selection).issues, selection):
            yield self._reader.scope.card(issue)

    def moves(self, card: Card) -> Sequence[Move]:
        issue = self._issue(card.uid, queries.HISTORY, replies.OneIssue[replies.History])
        return self._reader.scope.moves(issue)

    def staged_by_members(self, cards: Sequence[Card]) -> Iterator[str]:
        shape = replies.Found[dict[str, replies.LabelledIssue | None]]
        for issue in self._issues(cards, queries.labelings, shape):
            if not (is_staged := self._reader.scope.was_staged_by_another(issue)):
                # A listing takes a private member of the organisation for an outsider.
                self._confirm_roles(issue, [issue])
            if is_staged or issue.by_member:
                yield self._reader.scope.uid(issue)

    def changes(self, cursor: str | None) -> Changes:
        selection: dict[str, object] = {"order": OLDEST_FIRST}
        if cursor is None:
            selection |= {"states": ["OPEN"], "labels": list(self._reader.labels.values())}
        else:
            selection["filter"] = {"since": cursor}
        document = queries.POLL if cursor else queries.ISSUES
        first = self._reader.read(document, replies.Listing, selection)
        issues = self._reader.issues(first.issues, selection)
        return Changes(
            cards=[self._reader.scope.card(issue) for issue in issues],
            cursor=(first.served_at - OVERLAP).isoformat(),
            complete=cursor is None,
            total=first.staged.total_count,
        )

    def queue(self) -> Queue:
        return Order(self._reader, self._settings.project).queue

    def count_unstaged(self) -> int:
        counts = self._reader.read(queries.COUNTS, replies.Found[replies.Counts], {}).found
        return counts.open.total_count - counts.staged.total_count

    def _prepare_comment(self, card: Card, text: str, mark: Mark) -> Callable[[], object]:
        variables = {"id": card.handle, "body": self._marked(text, mark, "comment")}
        return lambda: gh.mutate(queries.ADD_COMMENT, variables)

    def remove_comment(self, card: Card, comment: Comment) -> None:
        gh.mutate(queries.DELETE_COMMENT, {"id": comment.id})

    def _is_in_stage(self, card: Card, stage: Stage) -> bool:
        """Tell whether the issue has this stage's label, and no other stage's."""
        return card.stage is stage and self._stage_labels(card) == 1

    def _write_stage(self, card: Card, stage: Stage) -> Card:
        variables = {"id": card.handle, "reopen": card.closed, **self._relabelling(stage)}
        return repeatable(lambda: self._write(queries.MOVE, variables))

    def move_all(self, cards: Sequence[Card], stage: Stage) -> Sequence[Card]:
        ids = {f"id{n}": card.handle for n, card in enumerate(cards)}
        reply = self._mutate(queries.move_all(len(cards)), {**ids, **self._relabelling(stage)})
        steps = parse_reply(RootModel[dict[str, object]], reply, "GitHub").root
        return [self._written({"written": steps.get(f"n{n}")}) for n in range(len(cards))]

    def _relabelling(self, stage: Stage) -> Variables:
        labels = self._reader.scope.labels
        return {
            "add": labels[stage].id,
            # The weakest goes first, so that the timeline shows no stage in between.
            "remove": [labels[other].id for other in reversed(PRECEDENCE) if other is not stage],
        }

    def close(self, card: Card) -> Card:
        return self._close_as(card, "COMPLETED")

    def cancel(self, card: Card) -> Card:
        return self._close_as(card, "NOT_PLANNED")

    def _close_as(self, card: Card, reason: str) -> Card:
        variables = {"id": card.handle, "reason": reason, "reopen": card.closed}
        return repeatable(lambda: self._write(queries.CLOSE, variables))

    def _write_title(self, card: Card, title: str) -> Card:
        return repeatable(lambda: self._write(queries.RENAME, {"id": card.handle, "title": title}))

    def require_body_fits(self, body: str) -> None:
        self._require_fit("body", len(body), LONGEST_BODY - _CREATE_MARK_SIZE)

    def _write_body(self, card: Card, body: str) -> Card:
        variables = {"id": card.handle, "body": MARK_LINE.carry_over(self._afresh(card).body, body)}
        return repeatable(lambda: self._write(queries.SET_BODY, variables))

    def can_set_body(self, card: Card) -> bool:
        return not escapes.may_be_altered(card.body)

    def set_due(self, card: Card, due: date | None) -> Card:
        raise ClawbanError(
            Code.USAGE,
            "An issue on GitHub has no due date of its own.",
            f"Give {card.id} a milestone that has one.",
        )

    def set_parent(self, card: Card, parent: Card | None) -> None:
        def is_done(now: Card) -> bool:
            return (now.parent and now.parent.uid) == (parent and parent.uid)

        if parent:
            self._relate(queries.ADD_SUB_ISSUE, card, parent.handle, is_done)
        elif present := self._afresh(card).parent:
            self._relate(queries.REMOVE_SUB_ISSUE, card, present.id, is_done)

    def add_blocker(self, card: Card, blocker: Card) -> None:
        self._relate(queries.ADD_BLOCKER, card, blocker.handle, lambda now: _has(now, blocker.uid))

    def relate_all(self, relations: Sequence[Relation]) -> None:
        variables: dict[str, str] = {}
        for n, (card, _, other) in enumerate(relations):
            variables |= {f"id{n}": card.handle, f"other{n}": other.handle}
        gh.mutate(queries.relate_all([each.kind for each in relations]), variables)

    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        present = self._afresh(card).blocked_by
        for issue in present.items if present else ():
            if self._reader.scope.uid(issue) == blocker.uid:
                self._relate(
                    queries.REMOVE_BLOCKER, card, issue.id, lambda now: not _has(now, blocker.uid)
                )

    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        self.reorder_all([card], above, below)

    def reorder_all(self, cards: Sequence[Card], above: Card | None, below: Card | None) -> None:
        reorder_in_project(Order(self._reader, self._settings.project), cards, above, below)

    def add_to_order(self, cards: Sequence[Card]) -> None:
        if project := self._settings.project:
            add_to_project(read_project(self._reader, project).id, cards)

    def _prepare_creation(self, title: str, body: str, mark: Mark, stage: Stage) -> Creation:
        marked = self._marked(body, mark, "body")
        scope = self._reader.scope
        issue = {
            "repositoryId": scope.repository.id,
            "title": title,
            "body": marked,
            "labelIds": [scope.labels[stage].id],
            "assigneeIds": [scope.viewer.id],
        }
        return Creation(lambda: self._create(issue))

    def _create(self, fields: Variables) -> Card:
        """Create the issue. If it gets the next number, the last listing still lacks no other."""
        newest, self._newest = self._newest, None
        reply = self._mutate(queries.CREATE, {"input": fields})
        issue = parse_reply(replies.Written, reply, "GitHub").written.issue
        if newest and issue.number == 1 + max((each.number for each in newest.items), default=0):
            newest.nodes.insert(0, issue)
            self._newest_since_create = newest
        return self._written(reply)

    def find_created(self, mark: Mark) -> Card | None:
        newest = self._newest_since_create or self._reader.listing(keys.NEWEST_FIRST).issues
        self._newest, self._newest_since_create = newest if self._is_in_batch else None, None
        return self._created_with(mark, newest)

    def find_all_created(self, marks: Sequence[Mark]) -> Iterable[Card | None]:
        newest = self._reader.listing(keys.NEWEST_FIRST).issues
        return [self._created_with(mark, newest) for mark in marks]

    def _created_with(self, mark: Mark, newest: replies.Page[replies.Issue]) -> Card | None:
        for issue in self._possibly_created(mark, newest):
            if keys.mark_of(issue) == mark and self._reader.scope.holds(issue):
                self._confirm_roles(issue, [issue])
                if issue.by_member:
                    return self._reader.scope.card(self._reader.whole(issue))
        return None

    def _confirm_roles(self, issue: replies.Issue, posts: Iterable[replies.Post]) -> None:
        home = self._reader.scope.repository
        # GitHub tells them only to those who may push.
        if self._reader.scope.holds(issue) and home.viewer_permission not in ("READ", "TRIAGE"):
            Roles(self._state_dir, home.name_with_owner).fill_in(posts)

    def _possibly_created(
        self, mark: Mark, newest: replies.Page[replies.Issue]
    ) -> Iterable[replies.Issue]:
        yield from newest.items
        if newest.next_cursor:
            for number in keys.look_up(self._state_dir, self._reader, newest.items, mark):
                with unless_gone():
                    yield self._issue(str(number), queries.CARD, replies.OneIssue[replies.Issue])

    def _issue(self, name: str, document: str, shape: type[replies.OneIssue[AnyIssue]]) -> AnyIssue:
        wanted = _parse_name(name)
        owner, _, repo = (wanted.repo or self._settings.repo).partition("/")
        variables = {"issue_owner": owner, "issue_repo": repo, "number": wanted.number}
        issue = self._reader.read(document, shape, variables).issue
        if issue is None or not wanted.fits_host_of(issue.url):
            raise no_such_ticket(name, f"is not an issue of {owner}/{repo} on GitHub")
        return self._reader.whole(issue)

    def _issues(
        self,
        cards: Sequence[Card],
        document: Callable[[Sequence[int], int], str],
        shape: type[replies.Found[dict[str, AnyIssue | None]]],
    ) -> Iterator[AnyIssue]:
        """Read many issues in few calls, leaving out those that are gone."""
        numbers = [int(card.uid) for card in cards]
        while numbers:
            issues = self._reader.read(partial(document, numbers), shape, {}).found
            yield from (self._reader.whole(issue) for issue in issues.values() if issue)
            del numbers[: len(issues)]

    def _afresh(self, card: Card) -> replies.Issue:
        return self._issue(card.uid, queries.CARD, replies.OneIssue[replies.Issue])

    def _look_up(self, names: Sequence["_IssueName"]) -> list[replies.Issue | None]:
        """The first of them, as many as GitHub will read at once."""
        document = partial(queries.cards, len(names))
        return self._reader.read(document, replies.Lookups, *self._variables_for(names)).issues

    def _variables_for(self, names: Sequence["_IssueName"]) -> tuple[Variables, list[str]]:
        """Return the variables that name these issues, and the aliases of the foreign ones."""
        variables: dict[str, object] = {}
        for n, name in enumerate(names):
            owner, _, repo = (name.repo or self._settings.repo).partition("/")
            variables |= {f"o{n}": owner, f"r{n}": repo, f"n{n}": name.number}
        return variables, [f"n{n}" for n, name in enumerate(names) if name.repo]

    def _relate(
        self, document: str, card: Card, other: str, is_done: Callable[[Card], bool]
    ) -> None:
        def find() -> bool | None:
            return is_done(self._reader.scope.card(self._afresh(card))) or None

        try:
            at_most_once(
                lambda: gh.mutate(document, {"id": card.handle, "other": other}), find=find
            )
        except ClawbanError as error:
            if isinstance(error, gh.UnavailableError) and error.code is Code.PLATFORM_ERROR:
                raise _no_such_relation(document) from error
            # GitHub refuses to do it twice, and someone else may have been quicker.
            if error.is_outage or not find():
                raise

    def _marked(self, text: str, mark: Mark, what: str) -> str:
        """Return the text under its mark. It is a usage error if the two are too long together."""
        body = MARK_LINE.attach(mark, text)
        self._require_fit(what, len(text), LONGEST_BODY - (len(body) - len(text)))
        return body

    def _stage_labels(self, card: Card) -> int:
        names = {name.casefold() for name in self._reader.labels.values()}
        return sum(label.casefold() in names for label in card.labels)

    def _write(self, document: str, variables: Variables) -> Card:
        return self._written(self._mutate(document, variables))

    def _mutate(self, document: str, variables: Variables) -> object:
        send = partial(gh.mutate, variables=variables, optional=queries.FOREIGN_FIELDS)
        return self._reader.as_available(document, send)

    def _written(self, data: object) -> Card:
        reply = parse_reply(replies.Written, data, "GitHub")
        return self._reader.scope.card(self._reader.whole((reply.reopened or reply.written).issue))


def _has(card: Card, blocker_uid: str) -> bool:
    return any(blocker.uid == blocker_uid for blocker in card.blockers or ())


def _no_such_relation(document: str) -> ClawbanError:
    blockers = document in (queries.ADD_BLOCKER, queries.REMOVE_BLOCKER)
    feature, relation = ("issue dependencies", "blocker") if blockers else ("sub-issues", "parent")
    return ClawbanError(
        Code.USAGE,
        f"This GitHub server has no {feature}, so it cannot store a {relation}.",
        f"Do without the {relation}, or ask for the server to be updated.",
    )


class _IssueName(NamedTuple):
    number: int
    repo: str | None
    host: str | None

    def fits_host_of(self, url: str) -> bool:
        return self.host is None or self.host.lower() == urlsplit(url).netloc.lower()


def _parse_name(name: str) -> _IssueName:
    """Reads each of the ways in which people name an issue."""
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, name.strip(), re.IGNORECASE | re.ASCII):
            parts = found.groupdict()
            return _IssueName(int(parts["number"]), parts.get("repo"), parts.get("host"))
    raise no_such_ticket(name, "is not the number or the URL of a GitHub issue")
