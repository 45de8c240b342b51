"""Parks, unparks and gates tickets. `pauses` has the reading side.

Each function returns the tickets that it changed, and is harmless to repeat. The move goes before
the comment, so that a repeat after a crash posts no second one.
"""

from collections.abc import Collection, Iterable
from datetime import date

from clawban.core.board import Board
from clawban.core.conversation import Conversation, ReopenBy
from clawban.core.errors import ticket_closed
from clawban.core.marks import GATES_TAG, UNPARKED_TAG, Kind, Mark, random_key
from clawban.core.pauses import Parking, gates_of, is_paused, parking_of
from clawban.core.plan_graph import Plan
from clawban.core.tickets import Card, Stage, Thread


def park(board: Board, thread: Thread, until: date | None) -> list[Card]:
    """Park a ticket, and the backlog under it. What was parked by itself keeps its own date."""
    if thread.card.closed:
        raise ticket_closed(thread.card.id)
    parked = _park(board, thread, Parking(until))
    for below in _threads_under(board, thread.card, Stage.BACKLOG, Stage.BLOCKED):
        parking = parking_of(below)
        if parking.with_parent if parking else below.card.stage is Stage.BACKLOG or gates_of(below):
            parked += _park(board, below, Parking(until, with_parent=True))
    return parked


def unpark(board: Board, thread: Thread) -> list[Card]:
    """Return a parked ticket to the backlog, with those that were parked along with it.

    Those go first, so that a repeat after a crash still finds the ticket parked.
    """
    if not parking_of(thread):
        return []
    return [*unpark_under(board, thread.card), _unpark(board, thread)]


def unpark_under(board: Board, card: Card) -> list[Card]:
    """Return to the backlog the tickets that were parked along with this one."""
    blocked = _threads_under(board, card, Stage.BLOCKED)
    return [_unpark(board, e) for e in blocked if (how := parking_of(e)) and how.with_parent]


def forget_parking(board: Board, thread: Thread) -> None:
    """End a parking that the ticket has left by a move, and that blocking it would bring back."""
    if parking_of(thread._replace(card=thread.card._replace(stage=Stage.BLOCKED))):
        _say_unparked(board, thread.card)


def set_gates(board: Board, thread: Thread, keys: Collection[str]) -> list[Card]:
    """Block a ticket behind these gates, or free it if there are none.

    A ticket on which an agent works, or has a question, is left as it is.
    """
    card = thread.card
    if set(keys) == set(gates_of(thread)) or card.closed or (keys and _is_started(thread)):
        return []
    if keys:
        card = board.move(card, Stage.BLOCKED)
        named = ", ".join(f"`{key}`" for key in sorted(set(keys)))
        text = f"Waits for a step that a person does, and ticks in their todo file ({named})."
    else:
        if card.stage is Stage.BLOCKED and not parking_of(thread):
            card = board.move(card, Stage.BACKLOG)
        text = "No longer waits for a person's step."
    board.add_comment(card, text, Mark(Kind.UPDATE, random_key(), GATES_TAG))
    return [card]


def release_draft(board: Board, draft: Thread, ancestors: Iterable[Thread]) -> Card:
    """Move a draft to the backlog, unless it is paused. Under a parked ancestor, park it too."""
    inherited = next(filter(None, map(parking_of, ancestors)), None)
    if inherited and not parking_of(draft):
        return _park(board, draft, inherited._replace(with_parent=True))[0]
    return draft.card if is_paused(draft) else board.move(draft.card, Stage.BACKLOG)


def _park(board: Board, thread: Thread, parking: Parking) -> list[Card]:
    if parking_of(thread) == parking:
        return []
    card = board.move(thread.card, Stage.BLOCKED)
    how = " with its parent" if parking.with_parent else ""
    when = f" until {parking.until}" if parking.until else ""
    text = f"Parked{how}{when}. A member's comment returns it to the backlog."
    board.add_comment(card, text, parking.new_mark())
    return [card]


def _unpark(board: Board, thread: Thread) -> Card:
    """End one ticket's parking. The comment keeps a later move to blocked from parking it again."""
    card = thread.card if gates_of(thread) else board.move(thread.card, Stage.BACKLOG)
    _say_unparked(board, card)
    return card


def _say_unparked(board: Board, card: Card) -> None:
    board.add_comment(card, "No longer parked.", Mark(Kind.UPDATE, random_key(), UNPARKED_TAG))


def _threads_under(board: Board, card: Card, *stages: Stage) -> list[Thread]:
    """Read the ticket's descendants that are in these stages."""
    if card.children == ():
        return []
    cards = [each for each in Plan(board).descendants(card) if each.stage in stages]
    return list(board.threads(cards)) if cards else []


def _is_started(thread: Thread) -> bool:
    if thread.card.stage is Stage.BLOCKED:
        return Conversation(thread, ReopenBy.MEMBERS).open_question is not None
    return thread.card.stage is not Stage.BACKLOG
