"""The verbs that start, release, comment on, hand over and create a ticket.

Each reads before it writes, so that repeating it does no harm.
"""

from collections.abc import Callable, Sequence

from clawban.core import claiming
from clawban.core.agent_names import Caller, signed
from clawban.core.board import Board
from clawban.core.claim_history import Claim, claim_of
from clawban.core.claiming import Won
from clawban.core.conversation import HEADINGS, STAGE_AFTER, ReopenBy, with_heading
from clawban.core.errors import LONGEST_TEXT, ClawbanError, Code, ticket_closed, too_long
from clawban.core.marks import Kind, Mark, derive_key, random_key
from clawban.core.tickets import Card, Stage, Thread, VerbResult

_CLAIM_TRIES = 3
_NAMELESS = Caller()

OnRead = Callable[[Thread], object]
"""Is given the ticket as a verb has read it, and so spares the caller a read of its own."""


def _ignore(_: Thread) -> None:
    pass


def start(
    board: Board, name: str, caller: Caller = _NAMELESS, on_read: OnRead = _ignore
) -> VerbResult:
    """Move the ticket to in-progress, and claim it if the caller has a name."""
    with board.transaction():
        if caller.agent:
            return _claim(board, name, caller.agent, caller.claim_minutes, on_read)
        thread = _read_open_thread(board, name)
        card, claim = thread.card, claiming.require_own(board, thread, caller)
        claiming.refuse_rival(card, claim, caller)
        on_read(thread)
        changed = card.stage is not Stage.IN_PROGRESS
        return VerbResult(board.move(card, Stage.IN_PROGRESS), changed, claim)


def release(board: Board, name: str, caller: Caller, *, by_agent: bool = False) -> VerbResult:
    """End the ticket's claim, and return it to the backlog. The person may end any claim.

    The move goes first, so that a crash leaves no ticket in progress under no name.
    """
    with board.transaction():
        thread = board.thread(name)
        card, claim = thread.card, claiming.require_own(board, thread, caller)
        if by_agent:
            claiming.refuse_rival(card, claim, caller)
        if card.stage is Stage.IN_PROGRESS:
            card = board.put_back(card)
        if claim:
            claiming.end(board, thread, caller.agent)
        return VerbResult(card, bool(claim) or card.stage is not thread.card.stage)


def renew(board: Board, name: str, caller: Caller) -> None:
    """Keep the caller's claim fresh, if it still holds one."""
    with board.transaction():
        thread = board.thread(name)
        claim = claim_of(thread, caller.claim_minutes)
        if claim and claim.agent == caller.agent:
            claiming.renew(board, thread, claim.agent, caller.claim_minutes)


def post(
    board: Board,
    name: str,
    kind: Kind,
    text: str,
    key: str | None = None,
    caller: Caller = _NAMELESS,
    on_read: OnRead = _ignore,
) -> VerbResult:
    """Comment without moving the ticket. The same `key` never writes twice."""
    require_text(text, "text")
    _check_key(key)
    with board.transaction():
        thread = board.thread(name)
        # Any agent may offer an idea on a ticket that another holds.
        judged_as = caller if kind is Kind.UPDATE else caller._replace(agent=None)
        claim = claiming.require_own(board, thread, judged_as)
        mark = _mark_for_key(kind, board.ref(thread.card), key)
        is_new = not thread.holds(mark)
        if is_new:
            board.add_comment(thread.card, *signed(text, mark, caller.agent))
        if claim and claim.agent == caller.agent:
            if not is_new:
                claiming.renew(board, thread, claim.agent, caller.claim_minutes)
            claim = claim._replace(stale=False)
        on_read(thread)
        return VerbResult(thread.card, is_new, claim)


def hand_over(
    board: Board,
    name: str,
    kind: Kind,
    text: str,
    caller: Caller = _NAMELESS,
    reopen_by: ReopenBy = ReopenBy.MEMBERS,
    *,
    footer: str = "",
    tag: str | None = None,
    on_read: OnRead = _ignore,
) -> VerbResult:
    """Post an `ask` or a `complete`, and move the ticket to blocked or in-review.

    The comment goes first, so that no ticket waits without a reason. `on_read` may raise, and
    nothing is then written. The `footer` goes below the text, and does not tell repeats apart.
    The `tag` goes into the comment's mark.
    """
    require_text(text, "summary" if kind is Kind.COMPLETE else "text")
    stage = STAGE_AFTER[kind]
    with board.transaction():
        thread = _read_open_thread(board, name)
        if caller.agent:
            claiming.require_own(board, thread, caller)
        else:
            claiming.require_free(board, thread, caller)
        mark = _new_question_mark(board, thread, kind, text, reopen_by)
        on_read(thread)
        if mark:
            body = with_heading(kind, f"{text.rstrip()}\n\n{footer}" if footer else text)
            board.add_comment(thread.card, *signed(body, mark._replace(question=tag), caller.agent))
        return VerbResult(
            board.move(thread.card, stage), bool(mark) or thread.card.stage is not stage
        )


def create(
    board: Board, title: str, body: str = "", key: str | None = None, stage: Stage = Stage.BACKLOG
) -> VerbResult:
    """Create a ticket, assigned to the signed-in user. The same `key` never creates two."""
    check_new_ticket(title, body, key)
    mark = _mark_for_key(Kind.CREATE, board.name, key)
    with board.transaction():
        if key is not None and (card := board.find_created(mark)):
            finished = board.finish_creating(card)
            return VerbResult(finished, finished != card)
        card = board.create(" ".join(title.split()), body, mark, stage)
    # Platforms drop what the user may not set, and still report success.
    if card.stage is not stage or not card.mine:
        raise ClawbanError(
            Code.FORBIDDEN,
            f"{card.id} was created, but the platform dropped its stage or its assignee.",
            f"Give the signed-in user write access, and put that right at {card.url}. "
            "Do not create it again.",
        )
    return VerbResult(card, True)


def check_new_ticket(title: str, body: str, key: str | None) -> None:
    """Raise a usage error if the title or the key is empty, or any of the three too long."""
    require_text(title, "title")
    require_within_limit(body, "body")
    _check_key(key)


def find_created(board: Board, key: str) -> Card | None:
    """Find the ticket that `create` made with this `key`."""
    return board.find_created(_mark_for_key(Kind.CREATE, board.name, key))


def find_all_created(board: Board, keys: Sequence[str]) -> list[Card | None]:
    """Do `find_created` for each key, in as few calls as the board allows."""
    return list(board.find_all_created([_mark_for_key(Kind.CREATE, board.name, k) for k in keys]))


def _claim(board: Board, name: str, agent: str, minutes: float, on_read: OnRead) -> VerbResult:
    """Claim and start a ticket by name, trying again after a lost race.

    The next try meets the winner and raises, unless the winner has let go already.
    """
    for _ in range(_CLAIM_TRIES):
        thread = _read_open_thread(board, name)
        result = claiming.take(board, thread, agent, minutes)
        if isinstance(result, Claim):
            raise claiming.claimed_error(thread.card, result)
        if isinstance(result, Won):
            on_read(thread)
            return VerbResult(result.card, result.changed, result.claim)
    raise ClawbanError(
        Code.CLAIMED,
        f"{thread.card.id} kept changing hands while {agent} tried to claim it.",
        "Run `clawban next --claim`, or try again.",
    )


def _new_question_mark(
    board: Board, thread: Thread, kind: Kind, text: str, reopen_by: ReopenBy
) -> Mark | None:
    """Return the mark for an `ask` or a `complete`, or None if it would be a repeat.

    It is one if the same text is the last question and has no reply. Bodies come back altered, so
    keys decide: each derives from the text and from the question or reply before it.
    """

    def following(comment_id: str) -> Mark:
        return Mark(kind, derive_key(board.ref(thread.card), kind, text.strip(), comment_id))

    turns = [
        c
        for c in thread.comments
        if reopen_by.counts(c) or c.is_pause or c.is_verdict or (c.mark and c.mark.kind in HEADINGS)
    ]
    ids = ["", *(turn.id for turn in turns)]
    if turns and (last := turns[-1].mark) and last.key == following(ids[-2]).key:
        return None
    return following(ids[-1])


def _mark_for_key(kind: Kind, scope: str, key: str | None) -> Mark:
    """Return the mark for a caller's `--key` within `scope`, or a random mark with no key."""
    if key is None:
        return Mark(kind, random_key())
    return Mark(kind, derive_key(scope, kind, key))


def _read_open_thread(board: Board, name: str) -> Thread:
    """Read a ticket's thread, or raise if the ticket is closed."""
    thread = board.thread(name)
    if thread.card.closed:
        raise ticket_closed(thread.card.id)
    return thread


def _check_key(key: str | None) -> None:
    if key is not None:
        require_text(key, "key")


def require_text(text: str, what: str) -> None:
    """Raise a usage error if the text is blank or too long. `what` is its option's name."""
    require_within_limit(text, what)
    if not text.strip():
        raise ClawbanError(Code.USAGE, f"The {what} is empty.", f"Give --{what} some words.")


def require_within_limit(text: str, what: str) -> None:
    """Raise a usage error if the text exceeds `LONGEST_TEXT`."""
    if len(text) > LONGEST_TEXT:
        raise too_long(what)
