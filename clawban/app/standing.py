"""Who holds which ticket, and which tickets are not ready: from the catalog, in few calls."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from clawban.app.project import Project
from clawban.core.claims import claim_of, read_claim
from clawban.core.errors import unless_gone
from clawban.core.plans import Plan, tells_relatives
from clawban.core.tickets import Card, Claim, Relative, Stage, Thread

MOST_READS = 10
"""Of tickets whose listing does not tell their relatives. Each may cost a call."""


class Readiness(NamedTuple):
    waits_for: dict[str, list[str]]
    """By uid, the ids that each ticket of the backlog waits for, as far as it was checked."""
    not_ready: list[Card]
    unchecked: int
    cycle: list[str]
    unvetted: set[str]
    """The uids of the outsiders' tickets that wait for a member."""


def claims(project: Project, started: Iterable[Thread]) -> dict[str, Claim]:
    """By uid, the oldest first."""
    board, minutes = project.board, project.config.claim_minutes
    held = [each for each in started if claim_of(each, minutes)]
    if held and not board.reports_every_comment:
        # The catalog may have missed a renewal.
        held = list(board.threads([thread.card for thread in held]))
    found = {}
    for thread in held:
        with unless_gone():
            if claim := read_claim(board, thread, minutes):
                found[thread.card.uid] = claim
    return dict(sorted(found.items(), key=lambda each: each[1].since))


def readiness(project: Project, top: Sequence[Card] = ()) -> Readiness:
    """`top` is the head of the backlog, if it has just been read."""
    listed = [*project.catalog.related(), *_maybe_unvetted(project)]
    known = {card.uid: card for card in listed}
    cards = {card.uid: _brought_up_to_date(card, known) for card in listed}
    cards |= {card.uid: card for card in top}
    backlog = [card for card in cards.values() if card.stage is Stage.BACKLOG]
    untold = {card.uid for card in backlog if not tells_relatives(card)}
    if len(untold) > MOST_READS:
        first = top or islice(project.board.queue().backlog, MOST_READS)
        unchecked = untold - set(islice((c.uid for c in first if c.uid in untold), MOST_READS))
    else:
        unchecked = set()
    checked = [card for card in backlog if card.uid not in unchecked]

    plan = Plan(project.board)
    plan.note(cards.values())
    plan.read_ahead(checked)
    waits_for = {card.uid: [each.id for each in plan.waits_for(card)] for card in checked}
    unvetted = project.find_unvetted(checked)
    not_ready = [card for card in checked if waits_for[card.uid] or card.uid in unvetted]
    # The search for a cycle would go on to read the tickets that were spared.
    cycle = [] if unchecked else plan.cycle_behind(not_ready)
    return Readiness(waits_for, not_ready, len(unchecked), cycle, unvetted)


def _maybe_unvetted(project: Project) -> list[Card]:
    catalog = project.catalog
    known = catalog.threads_of(project.verdicts.last_unvetted())
    return [*catalog.outsiders_backlog(), *(thread.card for thread in known)]


def _brought_up_to_date(card: Card, known: Mapping[str, Card]) -> Card:
    """When a ticket closes or reopens, a platform need not report its relatives as changed."""

    def now(relatives: Iterable[Relative] | None) -> tuple[Relative, ...]:
        return tuple(e._replace(closed=known.get(e.uid, e).closed) for e in relatives or ())

    if not (tells_relatives(card) and (card.blockers or card.children)):
        return card
    return card._replace(blockers=now(card.blockers), children=now(card.children))
