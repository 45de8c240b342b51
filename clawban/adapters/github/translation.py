"""Turns GitHub's issues into the core's tickets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from clawban.adapters.attachments import find_uploads
from clawban.adapters.github import replies
from clawban.adapters.github.settings import Project
from clawban.core.agent_names import with_agent
from clawban.core.marks import MarkLine
from clawban.core.tickets import Card, Comment, Link, Move, Relative, Stage, Thread, Ticket

MARK_LINE = MarkLine("<!-- clawban:", " -->")

PRECEDENCE = (Stage.BLOCKED, Stage.IN_REVIEW, Stage.IN_PROGRESS, Stage.BACKLOG)
"""Of several stage labels the first counts, so that doubt never hands an agent more work."""


class Scope(NamedTuple):
    """The configured repository, as the signed-in user sees it."""

    viewer: replies.Viewer
    repository: replies.Home
    labels: Mapping[Stage, replies.StageLabel]

    def holds(self, issue: replies.Reference) -> bool:
        return issue.repository.id == self.repository.id

    def stages(self, labels: Iterable[str]) -> list[Stage]:
        names = {name.casefold() for name in labels}
        return [stage for stage in PRECEDENCE if self.labels[stage].name.casefold() in names]

    def card(self, issue: replies.Issue) -> Card:
        labels = tuple(label.name for label in issue.labels.items)
        assignees = tuple(account.login for account in issue.assignees.items)
        due = issue.milestone.due_on if issue.milestone else None
        return Card(
            id=self._id(issue),
            uid=self.uid(issue),
            title=issue.title,
            body=MARK_LINE.detach(issue.body)[1],
            stage=self._stage(labels, issue.closed) if self.holds(issue) else None,
            state="closed" if issue.closed else "open",
            closed=issue.closed,
            cancelled=issue.cancelled,
            url=issue.url,
            updated_at=issue.updated_at,
            assignees=assignees,
            mine=self.viewer.login in assignees,
            labels=labels,
            due=due.date() if due else None,
            comment_count=issue.comment_count.total_count,
            author=issue.author.login if issue.author else None,
            member=issue.by_member,
            read_only=issue.by_member and not issue.by_writer,
            handle=issue.id,
            parent=self._relative(issue.parent) if issue.parent else None,
            children=self._relatives(issue.sub_issues),
            blockers=self._relatives(issue.blocked_by),
        )

    def uid(self, issue: replies.Reference) -> str:
        return str(issue.number) if self.holds(issue) else self._id(issue)

    def thread(self, issue: replies.Discussion) -> Thread:
        return Thread(self.card(issue), tuple(map(_comment, issue.comments.items)))

    def ticket(self, issue: replies.LinkedDiscussion, project: Project | None) -> Ticket:
        card, comments = self.thread(issue)
        texts = [card.body, *(comment.body for comment in comments)]
        links = (
            Link(relation, self._id(other), other.title, other.closed)
            for relation, other in _relations(issue)
            if other
        )
        uploads = find_uploads(texts, _upload_url(issue.url))
        return Ticket(
            card, comments, uploads, tuple(dict.fromkeys(links)), tuple(_fields(issue, project))
        )

    def moves(self, issue: replies.History) -> list[Move]:
        """Replays the timeline. An event that leaves the stage as it was is no move."""
        moves: list[Move] = []
        labels: set[str] = set()
        closed = False

        def reach(move: Move) -> None:
            if move.stage is not (moves[-1].stage if moves else None):
                moves.append(move)

        for event in issue.events.items:
            if event.label is None:
                closed = event.kind == "ClosedEvent"
            elif event.kind == "LabeledEvent":
                labels.add(event.label.name)
            else:
                labels.discard(event.label.name)
            reach(Move(self._stage(labels, closed), event.created_at))
        # The timeline can trail behind the issue itself.
        reach(Move(self.card(issue).stage, issue.updated_at))
        return moves

    def was_staged_by_another(self, issue: replies.LabelledIssue) -> bool:
        """Whether a person other than its author has given the issue a stage label.

        That takes the Triage role, while a template's labels are set in the author's name.
        """
        return any(
            each.actor and each.actor.kind == "User" and each.actor != issue.author
            for each in issue.labelings.items
            if self.stages([each.label.name])
        )

    def _relative(self, issue: replies.Reference) -> Relative:
        return Relative(self._id(issue), self.uid(issue), issue.closed, issue.cancelled)

    def _relatives(self, page: replies.Page[replies.Reference] | None) -> tuple[Relative, ...]:
        issues = page.items if page else []
        issues.sort(key=lambda issue: (issue.repository.name_with_owner, issue.number))
        return tuple(map(self._relative, issues))

    def _stage(self, labels: Iterable[str], closed: bool) -> Stage | None:
        return None if closed else next(iter(self.stages(labels)), None)

    def _id(self, issue: replies.Reference) -> str:
        prefix = "GH-" if self.holds(issue) else f"{issue.repository.name_with_owner}#"
        return f"{prefix}{issue.number}"


def _comment(comment: replies.IssueComment) -> Comment:
    mark, body = MARK_LINE.detach(comment.body)
    author = comment.author
    read = Comment(
        id=comment.id,
        author=author.login if author else None,
        body=body,
        created_at=comment.created_at,
        member=comment.by_member,
        bot=author is not None and author.kind == "Bot",
        claimed_mark=mark,
        mine=comment.viewer_did_author,
        read_only=comment.by_member and not comment.by_writer,
    )
    return with_agent(read)


def _relations(issue: replies.LinkedDiscussion) -> Iterator[tuple[str, replies.Reference | None]]:
    yield "parent", issue.parent
    yield "duplicate-of", issue.duplicate_of
    lists = {
        "child": issue.sub_issues,
        "blocked-by": issue.blocked_by,
        "blocks": issue.blocking,
        "related": issue.relates_to,
    }
    for relation, page in lists.items():
        if page:
            yield from ((relation, other) for other in page.items)
    yield from (("mentioned-by", mention.source) for mention in issue.mentions.items)


def _fields(
    issue: replies.LinkedDiscussion, project: Project | None
) -> Iterator[tuple[str, object]]:
    if issue.milestone:
        yield "Milestone", issue.milestone.title
    if issue.issue_type:
        yield "Type", issue.issue_type.name
    for item in issue.project_items.items if issue.project_items else ():
        if project and item.project_path.lower().endswith(_path_end(project)):
            yield from _project_fields(filter(None, item.values))


def _path_end(project: Project) -> str:
    return f"/{project.owner.lower()}/projects/{project.number}"


def _project_fields(values: Iterable[replies.FieldValue]) -> Iterator[tuple[str, object]]:
    for each in values:
        options = [option.name for option in each.options] if each.options else None
        kinds = (each.text, each.number, each.date, each.name, each.title, options)
        if each.field and each.field.data_type != "TITLE":
            yield from ((each.field.name, value) for value in kinds if value is not None)


def _upload_url(issue_url: str) -> re.Pattern[str]:
    host = re.escape(urlsplit(issue_url).netloc)
    return re.compile(
        rf"https://{host}/(user-attachments/(assets|files)/|[\w-]+/[\w.-]+/(assets|files)/\d+/)"
        r"|https://(private-)?user-images\.githubusercontent\.com/"
    )
