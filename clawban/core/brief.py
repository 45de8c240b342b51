"""The brief: what an agent is told of the plan around its ticket, and of the standing rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

from clawban.core.board import MOST_ANCESTORS, MOST_OTHER_RELATIVES, Board
from clawban.core.conversation import Conversation, ReopenBy, without_heading, without_quotation
from clawban.core.marks import Kind
from clawban.core.tickets import Card, Comment, Relative, Thread

LIMIT = 16_000
"""The most characters of people's and agents' text in one brief, apart from titles."""

_GIST = 400
"""What each text keeps, before the farthest are left out altogether."""

Relation = Literal["parent", "ancestor", "blocker", "child"]


class Answer(TypedDict):
    """What a person said on a relative, with the question that it answers, if any."""

    question: str | None
    author: str | None
    text: str


class Entry(TypedDict):
    """One relative. Only ancestors have a description, and only the others a completion."""

    relation: Relation
    id: str
    title: str
    member: bool
    state: str
    description: str | None
    completion: str | None
    answers: list[Answer]


class Brief(TypedDict):
    """A ticket's `context`, with its relatives nearest first."""

    rules: str | None
    relatives: list[Entry]
    limit: int
    cut: list[str]
    """The ids of the relatives that were shortened or not read, and `rules` if those were cut."""


class Trust(NamedTuple):
    """Whose text may go into a brief."""

    reopen_by: ReopenBy
    admits_card: Callable[[Card], bool] = lambda _: True
    admits_comment: Callable[[Comment], bool] = lambda _: True


def read_relatives(board: Board, card: Card, trust: Trust) -> list[Entry | Relative]:
    """Read a card's relatives, nearest first. One that was not read stays a mere `Relative`."""
    others = [*(card.blockers or ()), *(card.children or ())]
    wanted = list(dict.fromkeys(others))[:MOST_OTHER_RELATIVES]
    read = board.relatives(card.parent, wanted) if card.parent or wanted else ()
    threads = {thread.card.uid: thread for thread in read}
    return [
        _entry(relation, threads[each.uid], trust) if each.uid in threads else each
        for relation, each in _nearest_first(card, threads)
    ]


def _nearest_first(
    card: Card, threads: Mapping[str, Thread]
) -> Iterator[tuple[Relation, Relative]]:
    """Yield the parent, the blockers, the children, and then the further ancestors."""
    if parent := card.parent:
        yield "parent", parent
    yield from (("blocker", each) for each in card.blockers or ())
    yield from (("child", each) for each in card.children or ())
    met = {card.uid}
    while parent and parent.uid in threads and len(met) <= MOST_ANCESTORS:
        met.add(parent.uid)
        if not (parent := threads[parent.uid].card.parent) or parent.uid in met:
            return
        yield "ancestor", parent


def _entry(relation: Relation, thread: Thread, trust: Trust) -> Entry:
    """Return what a brief tells of one relative, without the text that `trust` refuses."""
    card, is_above = thread.card, relation in ("parent", "ancestor")
    heard = Thread(card, tuple(filter(trust.admits_comment, thread.comments)))
    completions = [c.body for c in heard.comments if c.mark and c.mark.kind is Kind.COMPLETE]
    completion = without_heading(Kind.COMPLETE, completions[-1]) if completions else None
    is_admitted = trust.admits_card(card)
    return Entry(
        relation=relation,
        id=card.id,
        title=card.title if is_admitted else card.id,
        member=card.member,
        state=_state(card),
        description=card.body if is_above and is_admitted and card.body else None,
        completion=None if is_above else completion,
        answers=_answers(heard, trust.reopen_by),
    )


def _state(card: Card) -> str:
    """Return where a ticket stands in a word, such as `in-review` or `cancelled`."""
    return card.close_reason or (card.stage.word if card.stage else "open")


def _answers(thread: Thread, reopen_by: ReopenBy) -> list[Answer]:
    """Return all that people have said on a ticket, oldest first."""
    talk = Conversation(thread, reopen_by)
    asked = {q.replies[0].id: q.text for q in talk.questions if q.kind is Kind.ASK and q.replies}
    return [
        Answer(question=asked.get(each.id), author=each.author, text=without_quotation(each.body))
        for each in filter(talk.is_reply, thread.comments)
    ]


def compose(rules: str, relatives: Sequence[Entry | Relative]) -> Brief:
    """Return a brief within `LIMIT`, cutting the farthest relative first and the rules last.

    Texts are first cut to their gist, so that one long description pushes out no short answer.
    """
    entries = [each for each in relatives if not isinstance(each, Relative)]
    unread = [each.id for each in relatives if isinstance(each, Relative)]
    cut = []
    if len(rules) > LIMIT:
        rules, cut = _shortened(rules, LIMIT), ["rules"]
    room = LIMIT - len(rules)
    gists: list[Entry] = []
    for entry in entries:
        gists.append(_fitted(entry, room, longest=_GIST))
        room -= _size(gists[-1])
    kept = []
    for entry, gist in zip(entries, gists, strict=True):
        room += _size(gist)
        kept.append(_widened(entry, gist, room))
        room -= _size(kept[-1])
    cut += [whole["id"] for whole, part in zip(entries, kept, strict=True) if whole != part]
    return Brief(rules=rules or None, relatives=kept, limit=LIMIT, cut=cut + unread)


def _widened(entry: Entry, gist: Entry, room: int) -> Entry:
    """Return as much of an entry as fits into `room`, and at least its `gist`."""
    if _size(entry) <= room:
        return entry
    wider = _fitted(entry, room, longest=_GIST + room - _size(gist))
    return wider if len(wider["answers"]) >= len(gist["answers"]) else gist


def _fitted(entry: Entry, room: int, *, longest: int) -> Entry:
    """Return an entry with at most `room` characters in all, and `longest` in any one text.

    Its answers are served first and only ever as gists, the newest first.
    """
    answers: list[Answer] = []
    for answer in reversed(entry["answers"]):
        question = answer["question"] and _shortened(answer["question"], _GIST)
        text = _shortened(answer["text"], _GIST)
        if (size := len(question or "") + len(text)) > room:
            break
        room -= size
        answers.insert(0, Answer(question=question, author=answer["author"], text=text))
    fitted = entry.copy()
    fitted["answers"] = answers
    fitted["description"] = _shortened(entry["description"] or "", min(room, longest)) or None
    fitted["completion"] = _shortened(entry["completion"] or "", min(room, longest)) or None
    return fitted


def _shortened(text: str, length: int) -> str:
    """Return at most `length` characters of a text: "abcdef" and 4 give "abc…"."""
    if len(text) <= length:
        return text
    return f"{text[: length - 1]}…" if length > 1 else ""


def _size(entry: Entry) -> int:
    said = (text for each in entry["answers"] for text in (each["question"], each["text"]))
    return sum(len(text or "") for text in (entry["description"], entry["completion"], *said))


def in_parts(brief: Brief) -> Iterator[tuple[str, str]]:
    """Yield a heading of Clawban's own words and a text, for each thing told of a relative."""
    for entry in brief["relatives"]:
        name = entry["id"]
        facts = entry["state"] if entry["member"] else f"{entry['state']}, an outsider's"
        text = "\n\n".join(filter(None, (entry["title"], entry["description"])))
        yield f"{entry['relation'].capitalize()} {name} ({facts})", text
        if entry["completion"]:
            yield f"Completion of {name}", entry["completion"]
        for answer in entry["answers"]:
            if answer["question"]:
                yield f"Asked on {name}", answer["question"]
            yield f"A person wrote on {name}", answer["text"]
    if brief["cut"]:
        yield f"Shortened or left out, to fit {LIMIT:,} characters", ", ".join(brief["cut"])
