"""Which ticket an agent takes next."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.tickets import Card, Stage, Ticket


class Pick(StrEnum):
    MINE_OR_UNASSIGNED = "mine-or-unassigned"
    MINE = "mine"
    ANY = "any"

    def admits(self, card: Card) -> bool:
        if self is Pick.ANY or card.mine:
            return True
        return self is Pick.MINE_OR_UNASSIGNED and not card.assignees


class NoWork(NamedTuple):
    unstaged: int
    """How many open tickets have no stage, which is the usual reason for an empty backlog."""
    staging_hint: str
    skipped: tuple[str, ...] = ()
    """The tickets that were passed over for an open blocker."""


def in_order(cards: Iterable[Card], positions: Mapping[str, float]) -> list[Card]:
    """The people's order (`positions`, by uid), then the rest by last update. Ties go by id."""

    def rank(card: Card) -> tuple[bool, float, list[str | int]]:
        parts = re.split(r"([0-9]+)", card.id)
        natural_id = [int(part) if index % 2 else part for index, part in enumerate(parts)]
        position = positions.get(card.uid, -card.updated_at.timestamp())
        return card.uid not in positions, position, natural_id

    return sorted(cards, key=rank)


def next_ticket(board: Board, pick: Pick, *, skip_blocked: bool = False) -> Ticket | NoWork:
    queue = board.queue()
    _guard([card for card in queue.in_progress if pick.admits(card)])
    skipped = []
    for card in filter(pick.admits, queue.backlog):
        # A listing can trail behind a write, so the ticket itself has the last word.
        with unless_gone():
            ticket = board.ticket(card.uid)
            if pick.admits(ticket.card) and ticket.card.stage is Stage.IN_PROGRESS:
                _guard([ticket.card])
            if pick.admits(ticket.card) and ticket.card.stage is Stage.BACKLOG:
                if not (skip_blocked and _has_open_blocker(ticket)):
                    return ticket
                skipped.append(ticket.card.id)
    return NoWork(board.count_unstaged(), board.staging_hint, tuple(skipped))


def _has_open_blocker(ticket: Ticket) -> bool:
    """One that cannot be read may be archived or deleted, and would then block for good."""
    return any(link.relation == "blocked-by" and link.closed is False for link in ticket.links)


def _guard(in_progress: list[Card]) -> None:
    names = ", ".join(f"{card.id} ({card.title})" for card in in_progress)
    if len(in_progress) > 1:
        raise ClawbanError(
            Code.INCONSISTENT_STATE,
            f"{len(in_progress)} tickets are in progress at once: {names}.",
            "Ask a person to move all but one of them out of in-progress.",
        )
    if in_progress:
        raise ClawbanError(
            Code.ALREADY_IN_PROGRESS,
            f"{names} is already in progress.",
            f"Continue with `clawban show {in_progress[0].id}`, and end with `ask` or `complete`.",
        )
