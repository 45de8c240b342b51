"""The verbs that shape a plan: `create`, `edit`, `move`, `close`, `park` and `unpark`.

Each checks all that it is given before its first write. Their `agent` is the caller if that is an
agent, with or without a name, and None for the person.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple

from clawban.core import acceptance, claiming, pausing, verbs
from clawban.core.agent_names import Caller, signed
from clawban.core.board import Board
from clawban.core.conversation import HEADINGS
from clawban.core.errors import ClawbanError, Code, person_only, ticket_closed
from clawban.core.former_descriptions import save_description
from clawban.core.marks import ASIDE_TAG, Kind, Mark, derive_key
from clawban.core.pauses import is_paused, parking_of
from clawban.core.plan_graph import Plan, put_at, require_order
from clawban.core.tickets import WAITING, Card, Stage, Thread, VerbResult

DRAFT = Stage.BLOCKED
"""The stage in which a new ticket waits until its relations are written."""

_PLACEHOLDER = Card(
    "the new ticket", "", "", "", None, "", False, None, datetime.fromtimestamp(0, UTC)
)
"""Stands for a ticket whose relations are checked before it is created."""


class Edit(NamedTuple):
    """The fields and relations to set on a ticket. None leaves one as it is, False clears it."""

    title: str | None = None
    body: str | None = None
    due: date | Literal[False] | None = None
    parent: str | Literal[False] | None = None
    after: Sequence[str] = ()
    not_after: Sequence[str] = ()


class _Relations(NamedTuple):
    """The changes to a ticket's parent and blockers, with the named tickets looked up."""

    parent: Card | Literal[False] | None
    blockers: Sequence[Card]
    dropped: Sequence[str] = ()
    """The uids of the blockers to remove."""

    def apply(self, plan: Plan, card: Card) -> bool:
        """Make the changes through `plan`, and return whether any was needed.

        Removals go first, so that turning a relation round is no cycle.
        """
        changed = [plan.remove_blocker(card, uid) for uid in self.dropped]
        if self.parent is not None:
            changed.append(plan.set_parent(card, self.parent or None))
        changed += [plan.add_blocker(card, blocker) for blocker in self.blockers]
        return any(changed)


def create(
    board: Board, title: str, body: str, key: str | None, place: Edit, *, top: bool = False
) -> VerbResult:
    """Create a ticket with the due date and relations in `place`, last or at the `top`.

    One that takes several writes waits in blocked until the last, so that no agent gets it early.
    """
    verbs.check_new_ticket(title, body, key)
    if top:
        require_order(board)
    _require_due_dates(board, place)
    with board.transaction():
        if place.due or place.parent or place.after:
            outcome = _create_through_draft(board, title, body, key, place)
        else:
            outcome = verbs.create(board, title, body, key)
        if top and outcome.changed and outcome.card.stage is Stage.BACKLOG:
            with _explaining_half_created(outcome.card):
                put_at(board, list(board.backlog_at("top")), outcome.card, 0)
        return outcome


def edit(board: Board, name: str, wanted: Edit, agent: Caller | None = None) -> VerbResult:
    """Change a ticket's fields and relations. A body that an agent replaces is saved first."""
    if wanted == Edit():
        raise ClawbanError(
            Code.USAGE, "Nothing to change was given.", "Give --title, --after or another field."
        )
    if wanted.title is not None:
        verbs.require_text(wanted.title, "title")
    verbs.require_within_limit(wanted.body or "", "body")
    _require_due_dates(board, wanted)
    with board.transaction():
        thread = _read_to_change(board, name, agent)
        card, plan = thread.card, Plan(board)
        relations = _look_up_relations(
            board, wanted, _blocker_uids(board, plan, card, wanted.not_after)
        )
        relations.apply(plan.dry_run(), card)
        if agent and wanted.body is not None:
            save_description(board, thread, wanted.body, agent.agent)
        related = relations.apply(plan, card)
        edited = _set_fields(board, card, wanted)
        return VerbResult(edited, related or edited is not card)


def move(
    board: Board,
    name: str,
    *,
    top: bool,
    bottom: bool,
    before: str | None,
    agent: Caller | None = None,
) -> VerbResult:
    """Put a backlog ticket at the top, at the bottom, or just before another ticket."""
    if top + bottom + (before is not None) != 1:
        raise ClawbanError(
            Code.USAGE, "A move needs one place.", "Give one of --top, --bottom and --before ID."
        )
    require_order(board)
    with board.transaction():
        card = _require_backlog(_read_to_change(board, name, agent).card)
        anchor = None if before is None else _require_backlog(board.thread(before).card)
        backlog = list(board.backlog_at(anchor or ("top" if top else "bottom")))
        others = [each.uid for each in backlog if each.uid != card.uid]
        end = 0 if top else len(others)
        place = _place_of(anchor, others) if anchor else end
        return VerbResult(card, put_at(board, backlog, card, place))


def close(board: Board, name: str, agent: Caller | None = None) -> VerbResult:
    """Close a ticket as done, accepting nothing. Only the person can do so to a cancelled one."""
    with board.transaction():
        card = (thread := _read_unless_waiting(board, name, agent, "close")).card
        if card.closed and (agent or not card.cancelled):
            return VerbResult(card, False)
        acceptance.withdraw(board, thread)
        return VerbResult(board.close(card), True)


def cancel(
    board: Board,
    name: str,
    reason: str = "",
    agent: Caller | None = None,
    kind: Kind = Kind.COMMENT,
) -> VerbResult:
    """Close a ticket as not planned. Only the person turns a done one into a cancelled one.

    The reason goes first, so that no failure loses it. The person's is a comment of this `kind`.
    """
    verbs.require_within_limit(reason, "reason")
    with board.transaction():
        thread = _read_unless_waiting(board, name, agent, "cancel")
        card = thread.card
        if agent and card.close_reason == "done":
            raise ticket_closed(card.id)
        acceptance.withdraw(board, thread)
        key = derive_key(board.ref(card), "cancel", reason.strip())
        mark = Mark(Kind.UPDATE, key) if agent else Mark(kind, key, ASIDE_TAG)
        if is_new := bool(reason.strip()) and not thread.holds(mark):
            board.add_comment(card, *signed(reason, mark, agent.agent if agent else None))
        return VerbResult(card, is_new) if card.cancelled else VerbResult(board.cancel(card), True)


def park(
    board: Board, name: str, until: date | None, agent: Caller | None = None
) -> tuple[Card, list[Card]]:
    """Park a ticket and the backlog under it. Return its card, and all those that changed."""
    with board.transaction():
        thread = _read_to_change(board, name, agent)
        if not ((parking := parking_of(thread)) and parking.until == until):
            _refuse_waiting(thread.card, agent, "park")
        return _with_own_card(thread.card, pausing.park(board, thread, until))


def unpark(board: Board, name: str, agent: Caller | None = None) -> tuple[Card, list[Card]]:
    """Undo `park`, which only the person may. Return as that does."""
    with board.transaction():
        thread = _read_unless_waiting(board, name, agent, "unpark")
        return _with_own_card(thread.card, pausing.unpark(board, thread))


def is_draft(board: Board, card: Card) -> bool:
    """Tell whether the ticket was created in blocked, and has had no move or question since.

    Such a ticket is left by a `create` that was cut off before its last write.
    """
    if card.stage is not DRAFT:
        return False
    asked = any(c.mark and c.mark.kind in HEADINGS for c in board.thread(card.uid).comments)
    return not asked and all(move.stage is DRAFT for move in board.moves(card))


def _read_to_change(board: Board, name: str, agent: Caller | None) -> Thread:
    """Read a ticket's thread, and raise if the caller is an agent and another holds it."""
    thread = board.thread(name)
    if agent:
        claiming.require_free(board, thread, agent)
    return thread


def _read_unless_waiting(board: Board, name: str, agent: Caller | None, verb: str) -> Thread:
    """Do as `_read_to_change`, and also refuse an agent a ticket that waits for a person."""
    thread = _read_to_change(board, name, agent)
    _refuse_waiting(thread.card, agent, verb)
    return thread


def _refuse_waiting(card: Card, agent: Caller | None, verb: str) -> None:
    if agent and card.stage in WAITING:
        raise person_only(
            f"{verb} {card.id}, which waits for one", "Leave it to them, and run `clawban next`."
        )


def _with_own_card(card: Card, changed: list[Card]) -> tuple[Card, list[Card]]:
    return next((each for each in changed if each.uid == card.uid), card), changed


def _create_through_draft(
    board: Board, title: str, body: str, key: str | None, place: Edit
) -> VerbResult:
    """Create a ticket in blocked, set its relations and due date, and move it to the backlog.

    With a `key`, it finishes the draft that an earlier call left.
    """
    card = verbs.find_created(board, key) if key else None
    if card and (not is_draft(board, card) or is_paused(board.thread(card.uid))):
        return VerbResult(card, False)
    plan, relations = Plan(board), _look_up_relations(board, place)
    if card:
        card = board.finish_creating(card)
        # A person may have set these since.
        if any(each.parent for each in plan.read([card.uid])):
            relations = relations._replace(parent=None)
        if card.due:
            place = place._replace(due=None)
    else:
        relations.apply(plan.dry_run(_PLACEHOLDER), _PLACEHOLDER)
        card = verbs.create(board, title, body, key, DRAFT).card
    with _explaining_half_created(card):
        relations.apply(plan, card)
        draft = Thread(_set_fields(board, card, place), ())
        blocked = (
            [each for each in plan.ancestors(card) if each.stage is Stage.BLOCKED]
            if place.parent
            else []
        )
        ancestors = board.threads(blocked) if blocked else ()
        return VerbResult(pausing.release_draft(board, draft, ancestors), True)


@contextmanager
def _explaining_half_created(card: Card) -> Iterator[None]:
    """Add to any error that the ticket exists already, so that nobody creates it again."""
    try:
        yield
    except ClawbanError as error:
        raise ClawbanError(
            error.code,
            f"{card.id} was created, but is not in its place yet. {error.message}",
            f"{error.hint} Do not create it anew: repeat the call only if it has a --key, "
            f"or finish {card.id} with `edit`, `release` and `move`.",
        ) from error


def _look_up_relations(board: Board, wanted: Edit, dropped: Sequence[str] = ()) -> _Relations:
    """Read the tickets that `wanted` names as parent and as blockers."""
    parent = board.thread(wanted.parent).card if isinstance(wanted.parent, str) else wanted.parent
    blockers = [board.thread(name).card for name in wanted.after]
    if both := [blocker.id for blocker in blockers if blocker.uid in dropped]:
        raise ClawbanError(
            Code.USAGE, f"{both[0]} is given to --after and to --not-after.", "Leave one out."
        )
    return _Relations(parent, blockers, dropped)


def _blocker_uids(board: Board, plan: Plan, card: Card, names: Sequence[str]) -> list[str]:
    """Return the uids of the blockers that `--not-after` names.

    A blocker outside the scope can only be named by the id that `links` gives.
    """
    whole = plan.read([card.uid] if names else [])
    uids = {blocker.id.lower(): blocker.uid for each in whole for blocker in each.blockers or ()}
    return [uids.get(name.lower()) or board.thread(name).card.uid for name in names]


def _set_fields(board: Board, card: Card, wanted: Edit) -> Card:
    """Write the body, title and due date that differ. Return the very same card if none does."""
    if wanted.body not in (None, card.body):
        card = board.set_body(card, wanted.body or "")
    if wanted.title and (title := " ".join(wanted.title.split())) != card.title:
        card = board.rename(card, title)
    if wanted.due is not None and (due := wanted.due or None) != card.due:
        card = board.set_due(card, due)
    return card


def _require_due_dates(board: Board, wanted: Edit) -> None:
    """Raise a usage error if `wanted` changes the due date on a board that has none."""
    if wanted.due is not None and not board.has_due_dates:
        raise ClawbanError(
            Code.USAGE, "This board has no due dates.", "Leave out --due. Nothing was written."
        )


def _place_of(anchor: Card, uids: Sequence[str]) -> int:
    """Return the index of `anchor` among the backlog's `uids`, or raise a usage error."""
    if anchor.uid not in uids:
        raise ClawbanError(
            Code.USAGE,
            f"{anchor.id} is not among the other tickets in the backlog's order.",
            "See them with `clawban list --stage backlog`.",
        )
    return uids.index(anchor.uid)


def _require_backlog(card: Card) -> Card:
    """Return the card, or raise if the ticket is not in the backlog."""
    if card.stage is not Stage.BACKLOG:
        raise ClawbanError(
            Code.TICKET_CLOSED if card.closed else Code.USAGE,
            f"{card.id} is {'closed' if card.closed else 'not in the backlog'}.",
            "Only the backlog has an order. See it with `clawban list --stage backlog`.",
        )
    return card
