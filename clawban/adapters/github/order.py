"""The backlog in the people's order, read no further than `next` looks."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from clawban.adapters.github import queries, replies
from clawban.adapters.github.reader import OLDEST_FIRST, Reader, Variables
from clawban.adapters.github.settings import Project
from clawban.core.board import Queue
from clawban.core.errors import ClawbanError, Code
from clawban.core.selection import in_order
from clawban.core.tickets import Card, Stage

_LAST_UPDATED_FIRST = {"field": "UPDATED_AT", "direction": "DESC"}


def read_queue(reader: Reader, project: Project | None) -> Queue:
    def labelled(stage: Stage, order: Variables) -> Variables:
        return {"states": ["OPEN"], "labels": [reader.labels[stage]], "order": order}

    def cards(issues: Iterable[replies.Issue], stage: Stage) -> Iterator[Card]:
        return (card for card in map(reader.scope.card, issues) if card.stage is stage)

    selection = labelled(Stage.BACKLOG, _LAST_UPDATED_FIRST)
    if project:
        variables = {**selection, **_variables(project)}
        reply = reader.read(queries.QUEUE_AND_PROJECT, replies.QueueReply, variables)
        placed = _placed(reader, project, _require(reply, project).items, reply.backlog)
    else:
        reply = reader.read(queries.QUEUE, replies.QueueReply, selection)
        placed = iter(())
    started = reader.issues(reply.started, labelled(Stage.IN_PROGRESS, OLDEST_FIRST))
    by_update = reader.issues(reply.backlog, selection)
    return Queue(
        list(cards(started, Stage.IN_PROGRESS)),
        _backlog(cards(placed, Stage.BACKLOG), cards(by_update, Stage.BACKLOG)),
    )


def read_project(reader: Reader, project: Project, after: str | None = None) -> replies.Project:
    variables = {**_variables(project), "after_item": after}
    return _require(reader.read(queries.PROJECT, replies.ProjectReply, variables), project)


def _backlog(placed: Iterable[Card], by_update: Iterable[Card]) -> Iterator[Card]:
    seen = set()
    for card in placed:
        seen.add(card.uid)
        yield card
    others = (card for card in by_update if card.uid not in seen)
    for _, tied in groupby(others, key=lambda card: card.updated_at):
        yield from in_order(tied, {})


def _placed(
    reader: Reader,
    project: Project,
    page: replies.Page[replies.ProjectItem],
    backlog: replies.Page[replies.Issue],
) -> Iterator[replies.Issue]:
    """The Project's issues, up to the page after which none can be in the backlog."""
    awaited = {issue.id for issue in backlog.items}
    while True:
        for item in page.items:
            if item.content:
                awaited.discard(item.content.id)
                yield reader.whole(item.content)
        if not page.next_cursor or not (awaited or backlog.next_cursor):
            return
        page = read_project(reader, project, page.next_cursor).items


def _variables(project: Project) -> Variables:
    return {"project_owner": project.owner, "project_number": project.number}


def _require(reply: replies.ProjectReply, project: Project) -> replies.Project:
    if reply.project is None:
        raise ClawbanError(
            Code.INVALID_CONFIG,
            f"{project.owner} has no Project {project.number} that the signed-in user may see.",
            f"Find its number with `gh project list --owner {project.owner}`, and give it to "
            "`clawban setup`. To do without a Project, use `--order updated`.",
        )
    return reply.project
