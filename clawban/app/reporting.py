"""`update` and `complete` as an agent calls them, which also bring it the news.

`clawban work` reads its ticket before each step, and so uses the plain methods of `Project`.
"""

import json

from clawban.app.project import Project
from clawban.core import news, verbs
from clawban.core.marks import Kind
from clawban.core.news import News
from clawban.core.tickets import Card, Stage, Thread, VerbResult


def update(
    project: Project, ticket: str, text: str, key: str | None
) -> tuple[VerbResult, list[News]]:
    """Post an update, and return with its outcome what is new on the ticket."""
    found: list[News] = []
    outcome = verbs.post(
        project.board,
        ticket,
        Kind.UPDATE,
        text,
        key,
        project.caller,
        on_read=lambda thread: found.extend(_take_news(project, thread)),
    )
    return project.record_change(outcome), found


def complete(project: Project, ticket: str, summary: str) -> VerbResult:
    """Hand a ticket in with its branch and commit, or raise `unread` once if it has news."""
    from clawban.app.git import describe_head  # `update` starts faster without it.

    def require_no_news(thread: Thread) -> None:
        if found := _take_news(project, thread):
            raise news.unread_error(thread.card, found)

    project.post_answers()  # There may be no watcher, and this is the agent's last look.
    outcome = verbs.hand_over(
        project.board,
        ticket,
        Kind.COMPLETE,
        summary,
        project.caller,
        project.config.reopen_by,
        footer=describe_head(project.folder),
        on_read=require_no_news,
    )
    return project.end_turn(outcome)


def note_own_edit(project: Project, card: Card, fields: list[str]) -> None:
    """Record that the caller knows these fields as they are now, since it has just set them."""
    if seen := _last_seen(project, card):
        now = Thread(card, ()).wording()
        project.store_seen(card, seen | {field: now[field] for field in fields})


def _take_news(project: Project, thread: Thread) -> list[News]:
    """Return the news on a ticket in progress, and record it as seen."""
    card = thread.card
    if card.stage is not Stage.IN_PROGRESS:
        return []
    seen = _last_seen(project, card)
    found = news.since(
        thread, seen or news.presumably_seen(project.board, thread, project.caller.agent)
    )
    if found or not seen:
        project.note_seen(thread)
    return found


def _last_seen(project: Project, card: Card) -> dict[str, str] | None:
    """Return the ticket's wording as the caller last saw it, or None if that record is lost."""
    try:
        return dict(json.loads(project.seen_file(card).read_bytes()))
    except (OSError, ValueError):
        return None
