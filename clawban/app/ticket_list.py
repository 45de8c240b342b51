"""`clawban list`: the tickets that match a query."""

from clawban.app import views
from clawban.app.project import Project
from clawban.core.listing import Query, list_tickets
from clawban.core.tickets import Card


def matching(project: Project, query: Query) -> views.Json:
    """Return the document of `clawban list`: the first matches, and how many there are."""
    found = list_tickets(project.board, project.config.pick, project.find_unvetted, query)
    return views.ok(
        tickets=list(map(_row, found.cards)), total=found.total, unsearched=found.unsearched
    )


def _row(card: Card) -> views.Json:
    return views.card(card) | {
        "updated_at": views.timestamp(card.updated_at),
        "due": card.due and card.due.isoformat(),
        "assignees": list(card.assignees),
        "parent": card.parent and card.parent.id,
    }
