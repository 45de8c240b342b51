"""Finds the backlog's tickets that are not ready, from the catalog and with few calls."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from clawban.app.project import Project
from clawban.core.plan_graph import Plan, lists_relatives
from clawban.core.tickets import Card, Relative, Stage

MOST_READS = 10
"""How many tickets to read for the blockers and children that a listing omits, at a call each."""


class Readiness(NamedTuple):
    """Which tickets of the backlog are not ready, and why."""

    awaited: dict[str, list[Relative]]
    """By uid, the tickets that each ticket of the backlog waits for, as far as it was checked."""
    not_ready: list[Card]
    unchecked: int
    """How many tickets were not checked, to save calls."""
    cycle: list[str]
    """The ids of tickets that wait for each other, if any do."""
    unvetted: set[str]
    """The uids of the outsiders' tickets that wait for a member."""


def check_backlog(project: Project, top: Sequence[Card] = ()) -> Readiness:
    """Find out what the backlog's tickets wait for, and which of them are unvetted.

    `top` is the head of the backlog, if the caller has just read it.
    """
    # A platform may rename a blocker, and not report the tickets that name it as changed.
    staged = set() if project.board.calls_cost else project.catalog.staged_uids()
    listed = [*project.catalog.related(spared=staged), *_maybe_unvetted(project)]
    known = {card.uid: card for card in listed}
    cards = {card.uid: _with_current_relatives(card, known) for card in listed}
    cards |= {card.uid: card for card in top}
    backlog = [card for card in cards.values() if card.stage is Stage.BACKLOG]
    untold = {card.uid for card in backlog if not lists_relatives(card)}
    if len(untold) > MOST_READS:
        first = top or islice(project.board.queue().backlog, MOST_READS)
        unchecked = untold - set(islice((c.uid for c in first if c.uid in untold), MOST_READS))
    else:
        unchecked = set()
    checked = [card for card in backlog if card.uid not in unchecked]

    plan = Plan(project.board)
    plan.note(cards.values())
    plan.read_ahead(c for c in checked if c.parent or c.uid in untold)
    awaited = {card.uid: plan.waits_for(card) for card in checked}
    unvetted = project.find_unvetted(checked)
    not_ready = [card for card in checked if awaited[card.uid] or card.uid in unvetted]
    free = staged - cards.keys()  # They have no relatives, so no cycle leads through them.
    entangled = {uid for uid, others in awaited.items() for each in others if each.uid not in free}
    suspects = [card for card in not_ready if card.uid in entangled]
    # The search for a cycle would go on to read the tickets that were not checked.
    cycle = [] if unchecked else plan.cycle_behind(suspects, free)
    return Readiness(awaited, not_ready, len(unchecked), cycle, unvetted)


def _maybe_unvetted(project: Project) -> list[Card]:
    """Return the cards that may be unvetted: outsiders' in the backlog, and any that last were."""
    catalog = project.catalog
    known = catalog.threads_of(project.verdicts.last_unvetted())
    return [*catalog.outsiders_backlog(), *(thread.card for thread in known)]


def _with_current_relatives(card: Card, known: Mapping[str, Card]) -> Card:
    """Return the card with its blockers and children open or closed as `known` has them.

    When a ticket closes or reopens, a platform need not report its relatives as changed.
    """
    if card.blockers is not None and card.children is not None:
        for each in card.blockers + card.children:
            if each.uid in known and each != known[each.uid].as_relative():
                return card._replace(
                    blockers=_as_known(card.blockers, known),
                    children=_as_known(card.children, known),
                )
    return card


def _as_known(relatives: Iterable[Relative], known: Mapping[str, Card]) -> tuple[Relative, ...]:
    return tuple(known[e.uid].as_relative() if e.uid in known else e for e in relatives)
