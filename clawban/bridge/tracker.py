"""mdbridge's `Tracker`, on any board."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TypeVar

from clawban.bridge.catalog import Catalog, Listed
from clawban.bridge.profile import STAGE_TAGS, profile_of
from clawban.bridge.rehearsal import RehearsedBoard
from clawban.core import acceptance, conversation, editing, pausing, verbs
from clawban.core.board import Board, Relation
from clawban.core.conversation import Conversation
from clawban.core.errors import ClawbanError, Code, no_such_ticket, unless_gone
from clawban.core.marks import QUESTION_DIGITS, Kind, Mark
from clawban.core.pauses import gates_of, is_paused, parking_of
from clawban.core.plan_graph import Plan, backlog_order, put_at
from clawban.core.reopen import ReopenRule
from clawban.core.tickets import WAITING, Card, Comment, Move, Relative, Stage, Thread
from mdbridge.document.head import normalised_id
from mdbridge.errors import RefusedError, SignedOutError, UnavailableError
from mdbridge.quote.entries import MERGE_PROMPT, REVIEW_PROMPT
from mdbridge.sync.conversation.reading import with_what_was_seen
from mdbridge.sync.line_state import is_closed
from mdbridge.sync.outgoing import ASIDE
from mdbridge.sync.tracker import (
    CLOSED,
    OFF_BOARD,
    Answer,
    Edit,
    Entry,
    EntryKind,
    Heading,
    Parking,
    Question,
    Reply,
    Ticket,
    Tie,
    Waiting,
)

T = TypeVar("T")

_STAGES = {tag: stage for stage, tag in STAGE_TAGS.items()}
_ENTRY_KINDS: Mapping[Kind, EntryKind] = {
    Kind.ASK: "question",
    Kind.COMPLETE: "completion",
    Kind.UPDATE: "progress",
    Kind.SUGGEST: "suggestion",
}


class BoardTracker:
    """Serves one pass, and remembers what it has read in it."""

    def __init__(self, board: Board, catalog: Catalog, rule: ReopenRule) -> None:
        self.profile = profile_of(board)
        self._board = board
        self._catalog = catalog
        self._rule = rule
        self._threads: dict[str, Thread] = {}
        self._listed: dict[str, tuple[Listed, Ticket]] = {}
        self._looked_for: set[str] = set()
        self._moves: dict[str, Sequence[Move]] = {}
        self._written: list[Card] = []
        self._plan = Plan(board)
        self._related: set[str] = set()
        self._backlog: list[Card] | None = None
        self._ancestors: dict[str, Thread | None] = {}
        """By uid, what `release` has read of drafts' ancestors. None if that is outdated."""
        self._stalls: dict[str, list[str]] = {}
        """By uid, what stalls the tickets under each one, as of the last call of `tickets`."""
        self._places: Mapping[str, int] = {}
        self._released_ahead: set[str] = set()

    def refresh(self, in_use: Collection[str] = ()) -> None:
        with _translated(refusable=False):
            doubted = map(_uid, in_use)
            self._catalog.refresh(full=self._catalog.full_read_is_due, doubted=doubted)

    def revisions(self) -> dict[str, int]:
        return self._catalog.revisions()

    def headings(self) -> Iterator[Heading]:
        for uid, id_, title, stage in self._catalog.headings():
            yield Heading(f"{self._board.name}#{uid}", id_, title, stage is not None)

    def tickets(self, refs: Collection[str]) -> dict[str, Ticket]:
        tickets = {}
        self._stalls.clear()
        with _translated(refusable=False):
            for listed, ticket in map(self._with_ticket, self._catalog.look_up(map(_uid, refs))):
                tickets[ticket.ref], self._threads[ticket.ref] = ticket, listed.thread
            for ref in sorted(ref for ref in refs if ref not in tickets):
                if unlisted := self._read_unlisted(ref):
                    tickets[ref] = self._ticket(unlisted)._replace(ref=ref)
                    if tickets[ref].has_landing_note:  # So that the next pass points to it too.
                        self._catalog.record_writes([unlisted.card])
        return _in_order(tickets, self._places) if self._places else tickets

    def read_order(self) -> None:
        with _translated(refusable=False):
            backlog = backlog_order(self._board)
        self._places = {self._board.ref(card): place for place, card in enumerate(backlog)}

    def read_blockers(self, refs: Collection[str]) -> None:
        with _translated(refusable=False):
            self._catalog.record_writes(self._plan.read(list(map(_uid, refs))))

    def behind(self, refs: Collection[str]) -> set[str]:
        uids, related = set(map(_uid, refs)), self._catalog.related()
        children = defaultdict(list)
        for card in related:
            children[card.parent.uid if card.parent else None].append(card)
        queue = [card for card in related if any(e.uid in uids for e in card.blockers or ())]
        queue += (card for uid in uids for card in children.pop(uid, ()))
        for card in queue:
            queue += children.pop(card.uid, ())
        return set(map(self._board.ref, queue))

    def is_draft(self, ref: str) -> bool:
        with _translated(refusable=False), unless_gone():
            thread = self._threads[ref]
            return not parking_of(thread) and editing.is_draft(self._board, thread.card)
        return False

    def waiting(self, is_known: Callable[[str], bool] = lambda _: False) -> dict[str, Waiting]:
        name = self._board.name
        uids = (uid for uid in self._catalog.uids(*WAITING) if not is_known(f"{name}#{uid}"))
        tickets = map(self._ticket, self._catalog.threads_of(uids))
        asking = (ticket for ticket in tickets if ticket.open_question)
        return {ticket.ref: found for ticket in asking if (found := Waiting.of(ticket))}

    def find(self, keys: Sequence[str]) -> dict[str, Ticket | None]:
        with _translated():
            cards = verbs.find_all_created(self._board, list(map(_create_key, keys)))
        refs = {key: self._board.ref(card) for key, card in zip(keys, cards, strict=True) if card}
        tickets = self.tickets(refs.values()) if refs else {}
        return dict.fromkeys(keys) | {key: tickets.get(ref) for key, ref in refs.items()}

    def has_moved(self, edit: Edit, since: datetime) -> bool:
        card = self._threads[edit.ref].card
        if card.stage is None and not card.closed:
            # Closing and reopening a ticket that has no stage is no move, and leaves no history.
            return card.updated_at > since
        with _translated(), unless_gone():
            stages = {move.stage for move in self._history(card) if move.at > since} - {card.stage}
            # Closing goes with any move between stages, and collides only with an earlier closing.
            return None in stages if is_closed(edit.value) else bool(stages)
        return False

    def answered(self, answers: Sequence[Answer]) -> list[str]:
        unexamined = {self._board.ref(each.card): each for each in self._catalog.unexamined()}
        refs = [answer.ref for answer in answers]
        threads = unexamined | {ref: self._threads[ref] for ref in self.tickets(refs)}
        due = [ref for ref, thread in threads.items() if self._is_due(ref, thread, answers)]
        self._catalog.record_examined(unexamined[ref] for ref in unexamined.keys() - due)
        return due

    def rehearsal(self) -> "BoardTracker":
        board = RehearsedBoard(self._board)
        twin = BoardTracker(
            board, self._catalog.rehearsal(board), self._rule._replace(on_answer=None)
        )
        twin._threads, twin._moves = dict(self._threads), dict(self._moves)
        twin._places = self._places
        return twin

    def post(self, answer: Answer) -> str | None:
        with _translated(), self._board.transaction():
            thread = self._read(answer.ref)
            text, mark = _relayed(thread, answer)
            is_new = not thread.holds(mark)
            if is_new:
                if self._rule.on_answer:
                    self._rule.on_answer(thread.card, answer.text)
                self._board.add_comment(thread.card, text, mark)
                if thread.card.closed:
                    acceptance.note_late_words(self._board, self._read(answer.ref))
        self._threads[answer.ref] = _with_answers(answer.ref, thread, [answer])
        self._moves.pop(thread.card.uid, None)
        self._catalog.record_writes([thread.card])
        return thread.card.id if is_new else None

    def has_posted(self, answer: Answer) -> bool:
        with _translated():
            thread = self._read(answer.ref)
        return thread.holds(_relayed(thread, answer)[1])

    @contextmanager
    def batch(self) -> Iterator[None]:
        with self._board.batch():
            yield
        self._catalog.record_writes(self._written)
        self._written.clear()
        # A platform may not report a change of relations.
        related, self._related = sorted(self._related), set()
        with _translated(refusable=False):
            self._catalog.record_writes(Plan(self._board).read(related))

    def change(self, ticket: Ticket, field: str, value: str) -> bool:
        with _translated(), self._board.transaction():
            card = (thread := self._read(ticket.ref)).card
            current = _state_of(card) if field == "state" else str(getattr(card, field) or "")
            is_tick = (field, value) == ("state", CLOSED)
            is_untick = card.closed and (field, value) == ("state", STAGE_TAGS[Stage.BACKLOG])
            if is_untick and gates_of(thread):
                value = STAGE_TAGS[Stage.BLOCKED]
            elif is_untick and acceptance.is_last_word(thread):
                value = STAGE_TAGS[Stage.IN_REVIEW]  # Only the tick is taken back, not the work.
            is_free = is_tick or current in (str(getattr(ticket, field) or ""), value)
            is_now_done = is_tick and ticket.is_cancelled and card.cancelled
            if is_free and (current != value or is_now_done):
                if field == "state":
                    acceptance.withdraw(self._board, thread)
                if is_tick:
                    acceptance.note_bare_tick(self._board, thread)
                if (field, value) == ("state", STAGE_TAGS[Stage.BLOCKED]):
                    pausing.forget_parking(self._board, thread)
                card = self._write(card, field, value)
        self._written.append(card)
        return is_free

    def accept(self, ref: str, receipt: str) -> bool:
        with _translated(), self._board.transaction():
            card = (thread := self._read(ref)).card
            newest = Conversation(thread, self._rule.reopen_by).questions[-1:]
            is_as_seen = any(asked.id == receipt and not asked.replies for asked in newest)
            if is_free := is_as_seen and not card.cancelled:
                card = acceptance.accept(self._board, thread).card
        self._written.append(card)
        return is_free

    def block(self, ref: str, added: Collection[str], removed: Collection[str]) -> None:
        with _translated(), self._board.transaction():
            card = self._card(ref)
            # First, so that a mistake in one id changes nothing.
            new = list(map(self._card, sorted(added)))
            self._related.add(card.uid)
            for uid in self._blockers_named(card, removed) - {each.uid for each in new}:
                self._plan.remove_blocker(card, uid)
            for each in new:
                self._plan.add_blocker(card, each)

    def nest(self, ref: str, parent: str | None) -> None:
        with _translated(), self._board.transaction():
            card, above = self._card(ref), self._card(parent) if parent else None
            self._related.update(each.uid for each in (card, card.parent, above) if each)
            self._plan.set_parent(card, above)

    def reorder(self, ref: str, others: Collection[str], *, is_up: bool) -> set[str]:
        with _translated(), self._board.transaction():
            if self._backlog is None:
                self._backlog = backlog_order(self._board)
            backlog, uids = self._backlog, set(map(_uid, others))
            old = next((n for n, card in enumerate(backlog) if card.uid == _uid(ref)), None)
            if old is not None:
                places = [old, *(n for n, card in enumerate(backlog) if card.uid in uids)]
                new = min(places) if is_up else max(places)
                if put_at(self._board, backlog, backlog[old], new):
                    self._related.add(_uid(ref))
                backlog.insert(new, backlog.pop(old))
        return {ref, *others}.difference(map(self._board.ref, backlog))

    def add_to_order(self, refs: Sequence[str]) -> None:
        if not self._board.orders_new_tickets:
            with _translated(), self._board.transaction():
                self._backlog = None
                self._board.add_to_order(self._plan.read(list(map(_uid, refs))))

    def relate_ahead(self, ties: Sequence[Tie]) -> None:
        for some in self._by_call(ties):
            with self._trying_ahead():
                self._related.update(_uid(ref) for tie in some for ref in (tie.ref, tie.other))
                self._plan.relate_all(
                    [Relation(self._card(e.ref), e.kind, self._card(e.other)) for e in some]
                )

    def release_ahead(self, refs: Sequence[str]) -> None:
        for some in self._by_call(refs):
            with self._trying_ahead():
                threads = self._board.threads(self._plan.read(list(map(_uid, some))))
                drafts = [each.card for each in threads if self._is_plain_draft(each)]
                moved = self._board.move_all(drafts, Stage.BACKLOG) if drafts else ()
                self._written += moved
                self._released_ahead.update(map(self._board.ref, moved))

    def place_ahead(self, refs: Sequence[str], below: Collection[str]) -> None:
        if self._board.writes_at_once == 1:
            return
        with self._trying_ahead():
            backlog, self._backlog = self._backlog or backlog_order(self._board), None
            others = {self._board.ref(card): card for card in backlog}
            cards = [others.pop(ref) for ref in refs if ref in others]
            place = next((n for n, ref in enumerate(others) if ref in below), None)
            if cards and place is not None:
                rest = list(others.values())
                self._board.reorder_all(cards, rest[place - 1] if place else None, rest[place])
                self._related.update(card.uid for card in cards)
                backlog = [*rest[:place], *cards, *rest[place:]]
            self._backlog = backlog

    def _by_call(self, items: Sequence[T]) -> list[Sequence[T]]:
        """Split what is to be written ahead. There is nothing, where a call takes one write."""
        size = self._board.writes_at_once
        return [items[n : n + size] for n in range(0, len(items), size)] if size > 1 else []

    @contextmanager
    def _trying_ahead(self) -> Iterator[None]:
        """Leave a failure to the single steps, which then read anew what was stored."""
        try:
            with self._board.transaction():
                yield
        except ClawbanError as error:
            self._plan = Plan(self._board)
            if error.code in (Code.RATE_LIMITED, Code.UNREACHABLE, Code.NOT_AUTHENTICATED):
                raise _translation(error) from error

    def _is_plain_draft(self, thread: Thread) -> bool:
        """Tell whether a move to the backlog is all that `release` would do."""
        is_under_parked = any(map(parking_of, self._ancestors_of(thread.card)))
        return thread.card.stage is editing.DRAFT and not (is_paused(thread) or is_under_parked)

    def release(self, ref: str) -> None:
        if ref in self._released_ahead:
            return
        with _translated(), self._board.transaction():
            if (draft := self._read(ref)).card.stage is editing.DRAFT:
                above = self._ancestors_of(draft.card)
                self._written.append(pausing.release_draft(self._board, draft, above))
            else:
                self._written.append(draft.card)

    def cancel(self, ref: str, reason: str = "") -> None:
        with _translated():
            name = self._board.exact_name(_uid(ref))
            self._written.append(editing.cancel(self._board, name, reason, kind=Kind.ANSWER).card)

    def park(self, ref: str, until: date | None) -> None:
        with _translated(), self._board.transaction():
            if (thread := self._read(ref)).card.closed:
                acceptance.withdraw(self._board, thread)
                thread = thread._replace(card=self._board.move(thread.card, Stage.BLOCKED))
                self._written.append(thread.card)
            self._note_paused(pausing.park(self._board, thread, until))

    def unpark(self, ref: str) -> None:
        with _translated(), self._board.transaction():
            self._note_paused(pausing.unpark(self._board, self._read(ref)))

    def set_gates(self, ref: str, keys: Collection[str]) -> None:
        with _translated(), self._board.transaction():
            self._note_paused(pausing.set_gates(self._board, self._read(ref), keys))

    def create(self, key: str, title: str, body: str, *, as_draft: bool) -> tuple[Ticket, bool]:
        stage = editing.DRAFT if as_draft else Stage.BACKLOG
        with _translated():
            card, is_new, _ = verbs.create(self._board, title, body, _create_key(key), stage)
        self._written.append(card)
        if is_new:
            self._plan.note(
                [card._replace(blockers=card.blockers or (), children=card.children or ())]
            )
        return self._ticket(Thread(card, ())), is_new

    def reopen(self, ref: str) -> bool:
        thread, card, self._backlog = self._threads[ref], None, None
        with _translated(), unless_gone():
            moves = self._moves.get(thread.card.uid)
            card = self._rule.apply(self._board, thread, moves, self._catalog.record_writes)
        self._catalog.record_examined([thread])
        if card:
            self._catalog.record_writes([card], unread=False)
            # Or the end of a batch would store the ticket as an earlier write has left it.
            self._written = [card if each.uid == card.uid else each for each in self._written]
        return card is not None

    def _note_paused(self, cards: Sequence[Card]) -> None:
        self._written += cards
        self._ancestors.update((card.uid, None) for card in cards)

    def _ancestors_of(self, card: Card) -> Iterator[Thread]:
        """Yield the ticket's ancestors. Only one that this pass paused costs a call."""
        for ancestor in self._plan.ancestors(card) if card.parent else ():
            uid = ancestor.uid
            if uid not in self._ancestors:
                self._ancestors[uid] = next(self._catalog.threads_of([uid]), Thread(ancestor, ()))
            thread = self._ancestors[uid] or self._read(self._board.ref(ancestor))
            self._ancestors[uid] = thread
            yield thread

    def _stalled_by(self, card: Card) -> list[str]:
        """Return the ids of the cancelled blockers and ancestors, as far as the catalog knows."""
        line: dict[str, tuple[Relative, Card | None]] = {}
        parent = card.parent
        while parent and parent.uid not in self._stalls and parent.uid not in line:
            known = next((each.card for each in self._catalog.threads_of([parent.uid])), None)
            line[parent.uid] = known.as_relative() if known else parent, known
            parent = known.parent if known else None
        above = self._stalls.get(parent.uid, []) if parent else []
        for uid, (ancestor, known) in reversed(line.items()):
            own = (ancestor, *((known.blockers or ()) if known else ()))
            above = self._stalls[uid] = [*(each.id for each in own if each.cancelled), *above]
        return list(dict.fromkeys([*(e.id for e in card.blockers or () if e.cancelled), *above]))

    def _is_due(self, ref: str, thread: Thread, answers: Sequence[Answer]) -> bool:
        answered = _with_answers(ref, thread, answers)
        if not self._rule.may_be_due(answered):
            return False
        # A reply that is posted now comes after every move, so the history needs no call.
        before, after = (Conversation(t, self._rule.reopen_by).replies for t in (thread, answered))
        try:
            return after != before or self._rule.is_due(thread, self._history(thread.card))
        except ClawbanError as error:
            if error.is_outage:
                raise _translation(error) from error
            return error.code is not Code.NOT_FOUND  # Then `reopen` tells what is wrong.

    def _history(self, card: Card) -> Sequence[Move]:
        if card.uid not in self._moves:
            self._moves[card.uid] = self._board.moves(card)
        return self._moves[card.uid]

    def _write(self, card: Card, field: str, value: str) -> Card:
        if field == "title":
            return self._board.rename(card, value)
        if field == "body":
            return self._board.set_body(card, value)
        if field == "due":
            return self._board.set_due(card, date.fromisoformat(value) if value else None)
        if value == CLOSED:
            return self._board.close(card)
        return self._board.move(card, _STAGES[value])

    def _blockers_named(self, card: Card, names: Collection[str]) -> set[str]:
        """Return the uids of these blockers. A bare number among the names costs a call."""
        blockers = card.blockers or ()
        uids = {normalised_id(each.id): each.uid for each in blockers}
        uids |= {f"{self._board.name}#{each.uid}": each.uid for each in blockers}
        for name in (name for name in names if name.lstrip("#").isdigit() and name not in uids):
            with unless_gone():
                uids[name] = self._board.thread(name).card.uid
        return {uids[name] for name in names if name in uids} & {each.uid for each in blockers}

    def _card(self, name: str) -> Card:
        """Read a ticket with all its relatives. `name` is a ref, or what the person has typed."""
        uid = _uid(name) if self.profile.owns(name) else self._board.thread(name).card.uid
        if not (found := self._plan.read([uid])):
            raise no_such_ticket(uid)
        return found[0]

    def _read(self, ref: str) -> Thread:
        return self._board.thread(self._board.exact_name(_uid(ref)))

    def _read_unlisted(self, ref: str) -> Thread | None:
        if ref not in self._looked_for:
            self._looked_for.add(ref)
            self._threads.pop(ref, None)
            with unless_gone():
                self._threads[ref] = self._read(ref)
        return self._threads.get(ref)

    def _with_ticket(self, listed: Listed) -> tuple[Listed, Ticket]:
        """Return a listed ticket with its `Ticket`: the same objects, if it is unchanged."""
        thread, revision, is_read, former = listed
        known = self._listed.get(thread.card.uid)
        if known is None or known[0] != listed:
            ticket = self._ticket(thread)._replace(
                revision=revision, is_read=is_read, former_bodies=former
            )
            known = self._listed[thread.card.uid] = listed, ticket
        return known

    def _ticket(self, thread: Thread) -> Ticket:
        card, blockers = thread.card, thread.card.blockers
        talk = Conversation(thread, self._rule.reopen_by)
        return Ticket(
            ref=self._board.ref(card),
            label=card.id,
            url=card.url,
            title=card.title,
            body=card.body,
            state=_state_of(card),
            updated_at=card.updated_at,
            due=card.due,
            parent=f"{self._board.name}#{card.parent.uid}" if card.parent else None,
            blockers=None if blockers is None else [e.id for e in blockers if not e.is_done],
            questions=[_question(q, is_open=q is talk.open_question) for q in talk.questions],
            entries=list(_entries(thread)),
            awaits_reply=card.stage in WAITING and not is_paused(thread),
            is_cancelled=card.cancelled,
            parking=Parking(parking.until) if (parking := parking_of(thread)) else None,
            gates=() if card.closed else gates_of(thread),
            stalled_by=() if card.closed else tuple(self._stalled_by(card)),
            is_accepted=acceptance.acceptance_of(thread) is not None,
            has_landing_note=acceptance.landing_note(thread) is not None,
            is_editable=self._board.can_set_body(card),
        )


def _entries(thread: Thread) -> Iterator[Entry]:
    """Yield the comments that belong in the file, an outsider's too."""
    for comment in thread.comments:
        id_, at, mark = comment.id, comment.created_at, comment.mark
        if comment.human or comment.is_verdict:
            is_relayed = mark is not None and mark.kind is Kind.ANSWER
            author = None if comment.mine else comment.author or "A deleted account"
            yield Entry(id_, "reply", at, _public_text(comment), None, author, is_relayed)
        elif mark and mark.kind in _ENTRY_KINDS and not (comment.is_claim or comment.is_pause):
            text = conversation.without_heading(mark.kind, comment.body)
            entry = Entry(
                id_, _ENTRY_KINDS[mark.kind], at, text, mark.key[:QUESTION_DIGITS], comment.agent
            )
            if receipt := acceptance.receipt_in(comment):
                entry = entry._replace(is_receipt=True, offers_merge=receipt.offers_merge)
            yield entry


def _public_text(reply: Comment) -> str | None:
    """Return a reply's text, or None if the platform keeps it private and we did not post it."""
    if reply.mark and reply.mark.kind is Kind.ANSWER:
        return conversation.without_quotation(reply.body)
    return None if reply.internal and not reply.is_verdict else reply.body


def question_text(question: conversation.Question) -> str:
    """Return a question or a request for review as the person is shown it."""
    prompt = MERGE_PROMPT if question.offers_merge else REVIEW_PROMPT
    if question.receipt:  # A notification may cut its end off.
        return f"Completed. {prompt}\n\n{question.text}"
    if question.kind is Kind.COMPLETE:
        return f"Completed: {question.text} {prompt}"
    return question.text


def _question(question: conversation.Question, *, is_open: bool) -> Question:
    public = filter(None, map(_public_text, question.replies))
    first = next(iter(question.replies), None)
    reply = first and Reply(first.created_at, " / ".join(public) or None)
    return Question(question.id, question_text(question), is_open, reply)


def _state_of(card: Card) -> str:
    if card.stage:
        return STAGE_TAGS[card.stage]
    return CLOSED if card.closed else OFF_BOARD


def _relayed(thread: Thread, answer: Answer) -> tuple[str, Mark]:
    if answer.question == ASIDE:
        return answer.text, conversation.aside_mark(answer.key)
    asked = next((e for e in _entries(thread) if e.mark and e.mark == answer.question), None)
    text = with_what_was_seen(answer, asked)
    return conversation.relay(
        thread, answer.key, answer.question, text, has_quotation=text != answer.text
    )


def _with_answers(ref: str, thread: Thread, answers: Sequence[Answer]) -> Thread:
    """Return the thread as it is once those of the answers that are for it have been posted."""
    for answer in answers:
        if answer.ref == ref and not thread.holds((relayed := _relayed(thread, answer))[1]):
            text, mark = relayed
            posted = Comment(
                mark.key, None, text, datetime.now(UTC), True, claimed_mark=mark, mine=True
            )
            thread = thread._replace(comments=(*thread.comments, posted))
    return thread


def _in_order(tickets: Mapping[str, Ticket], places: Mapping[str, int]) -> dict[str, Ticket]:
    """Sort the tickets that have places. The others stay where they are among them."""
    placed = iter(sorted(tickets.keys() & places.keys(), key=places.__getitem__))
    refs = (next(placed) if ref in places else ref for ref in tickets)
    return {ref: tickets[ref] for ref in refs}


def _uid(ref: str) -> str:
    return ref.rpartition("#")[2]


def _create_key(key: str) -> str:
    """Return the board's key for a task's ticket, which no agent's `--key` can equal by chance."""
    return f"todo-file:{key}"


@contextmanager
def _translated(*, refusable: bool = True) -> Iterator[None]:
    try:
        yield
    except ClawbanError as error:
        raise _translation(error, refusable=refusable) from error


def _translation(error: ClawbanError, *, refusable: bool = True) -> Exception:
    """Return mdbridge's error for ours: an outage of the platform, or the refusal of one step."""
    if error.code is Code.NOT_AUTHENTICATED:
        return SignedOutError(f"{error.message} {error.hint}")
    if error.is_outage or not refusable:
        return UnavailableError(error.message)
    return RefusedError(error.message, for_good=error.code in (Code.NOT_FOUND, Code.USAGE))
