"""The planner, as a table: a file and some facts in, steps out."""

from datetime import UTC, datetime
from itertools import chain

import pytest

from mdbridge.document import parse, spelling
from mdbridge.sync.conversation.reading import description_digest
from mdbridge.sync.facts import Facts, Options
from mdbridge.sync.format1 import Format1HiddenLine
from mdbridge.sync.hidden_line import HiddenLine, Sharing, digest, key_of
from mdbridge.sync.plan import plan
from mdbridge.sync.plan.matching import unknown_keys
from mdbridge.sync.plan.state import doubtful_edits
from mdbridge.sync.read.index import read
from mdbridge.sync.state import Journal
from mdbridge.sync.steps import SetField, SetState
from mdbridge.sync.tracker import AS_TASK, Answer, Edit, Profile, Ticket

PROFILE = Profile("tool", "b", ("backlog", "blocked", "inprogress"))
NOW = datetime(2026, 12, 24, tzinfo=UTC)


def line(title="T-1 Carts #blocked", box=" ", stage="blocked", number=1, body="", **fields):
    """`body` is the description that was last written under it."""
    kind = Format1HiddenLine if fields.pop("version", 2) == 1 else HiddenLine
    sharing = fields.pop("sharing", Sharing.ON)
    fields = {"talk": digest(""), "body": description_digest(body)} | fields
    hidden = kind(f"b#{number}", stage, "a", {"title": digest("Carts")}, **fields)
    words = hidden.with_sharing("description", sharing).words(PROFILE)
    return f"- [{box}] {title}\n  {spelling.hidden('tool', words)}\n"


def board(number=1, **fields):
    ticket = Ticket(f"b#{number}", f"T-{number}", None, "Carts", "", "blocked", NOW)
    return {ticket.ref: ticket._replace(**fields)}


def applied(field, *values):
    return Journal(edits={"b#1": [Edit("b#1", field, "a", value) for value in values]})


def made(field=None, value=None):
    """The journal after `TASK` became T-1, with one thing that it knows of that task."""
    edits = [Edit("b#1", field, AS_TASK, value)] if field else []
    return Journal(edits={"b#1": edits}, created={key_of("carts"): "b#1"})


def facts_of(text, tickets, confirmed=False, share=("description",), **facts):
    index = read(parse(text), PROFILE).with_tickets(tickets)
    index = index.with_sent_edits(facts.get("journal", Journal()))
    options = Options(confirmed=confirmed, share=share)
    return Facts(index, tickets, options, NOW, **{"unsent": index.answers()} | facts)


def planned(text, confirmed=False, **facts):
    steps = plan(facts_of(text, **{"tickets": board()} | facts, confirmed=confirmed))
    names = [name_of(step) for step in chain.from_iterable(steps)]
    # Beside other steps, these only keep the journal.
    return [name for name in names if name not in ("CountAsSent", "Remember")] or names


def name_of(step):
    if isinstance(step, SetState):
        return "Close" if step.closes else "Move"
    is_rename = isinstance(step, SetField) and step.field.name == "title"
    return "Rename" if is_rename else type(step).__name__


ANSWER = "  > Answer: Postgres\n"
ASKED = "  > <!-- bot: question: Which? --> Answer: both:\n"
TICK = line(box="x")
MOVE = line("T-1 Carts #inprogress")
RENAME = line("T-1 Baskets #blocked")
TASK = "- [ ] Carts #agent\n"
MADE = made("body", "")
DESCRIBED = line(body="Old") + "  > New\n"

TABLE = {
    "nothing typed": (line(), {}, []),
    "the board changed": (line(), {"tickets": board(title="New", state="backlog")}, []),
    "an own task": ("- [x] Milk #blocked\n" + ANSWER, {}, []),
    "an answer": (line() + ANSWER, {"answered": ["b#1"]}, ["Post", "Reopen"]),
    "an answer that was sent": (line() + ANSWER, {"unsent": []}, []),
    "an answer that left the file": (
        line(),
        {"unsent": [Answer("k", "b#1", None, "a")]},
        ["Post"],
    ),
    "an answer and a tick": (TICK + ANSWER, {"answered": ["b#1"]}, ["Post", "Close", "Reopen"]),
    "an answer that leaves the quote": (
        line(ask="0000000a", talk=None) + ASKED + "  - a\n",
        {},
        ["Post"],
    ),
    "an unasked answer above notes": (line() + "  > Answer: both:\n  - a\n", {}, ["Hold"]),
    "a format 1 answer cut short": (line(version=1) + "  > Answer: both:\n  - a\n", {}, ["Hold"]),
    "a format 1 tick": (line(box="x", version=1), {}, ["Close"]),
    "words in the hidden line": (line().replace(" -->", " Postgres -->"), {}, ["Hold"]),
    "a reply on the board": (line(), {"answered": ["b#1"]}, ["Reopen"]),
    "a tick": (TICK, {}, ["Close"]),
    "a tick after a move": (TICK, {"tickets": board(state="backlog")}, ["Close"]),
    "a tick of a closed ticket": (TICK, {"tickets": board(state="closed")}, ["CountAsSent"]),
    "a tick of a deleted ticket": (TICK, {"tickets": {}}, []),
    "an untick": (line("T-1 Carts", stage="closed"), {"tickets": board(state="closed")}, ["Move"]),
    "a move": (MOVE, {}, ["Move"]),
    "a move on both sides": (MOVE, {"tickets": board(state="backlog")}, ["Overrule"]),
    "a move that was made": (MOVE, {"journal": applied("state", "inprogress")}, []),
    "a move before last": (MOVE, {"journal": applied("state", "inprogress", "x")}, ["Overrule"]),
    "a move that history has": (
        MOVE,
        {"replayed": {Edit("b#1", "state", "a", "inprogress")}},
        ["Overrule"],
    ),
    "a move whose history was refused": (
        MOVE,
        {"unchecked": {Edit("b#1", "state", "a", "inprogress"): "No."}},
        ["Hold"],
    ),
    "two new stage tags": (line("T-1 Carts #backlog #inprogress"), {}, ["Hold"]),
    "a rename": (RENAME, {}, ["Rename"]),
    "a rename on both sides": (RENAME, {"tickets": board(title="New")}, ["Overrule"]),
    "a second rename in a stale view": (
        RENAME,
        {"tickets": board(title="Bags"), "journal": applied("title", "Bags")},
        ["Rename"],
    ),
    "a move and a rename": (line("T-1 Baskets #backlog"), {}, ["Move", "Rename"]),
    "a task over the hidden line": (line("Milk", box="x"), {}, ["Hold"]),
    "a description": (DESCRIBED, {"tickets": board(body="Old")}, ["Describe"]),
    "a description that is not shared": (
        DESCRIBED,
        {"tickets": board(body="Old"), "share": []},
        [],
    ),
    "a description from before it was shared": (
        line(body="Old", sharing=Sharing.OFF) + "  > New\n",
        {"tickets": board(body="Old")},
        [],
    ),
    "a description that holds private edits": (
        line(body="Old", sharing=Sharing.PRIVATE) + "  > New\n",
        {"tickets": board(body="Old")},
        ["Hold"],
    ),
    "a description that only the board changed": (
        line(body="Old") + "  > Old\n",
        {"tickets": board(body="Theirs")},
        [],
    ),
    "a description that the board has": (
        DESCRIBED,
        {"tickets": board(body="New")},
        ["CountAsSent"],
    ),
    "an emptied description": (line(body="Old"), {"tickets": board(body="Old")}, ["Overrule"]),
    "a description changed in another block": (
        DESCRIBED,
        {"tickets": board(body="Old\n\nTheirs", former_bodies=["Old"])},
        ["Describe"],
    ),
    "a description changed in the same block": (
        DESCRIBED,
        {"tickets": board(body="Theirs", former_bodies=["Old"])},
        ["Post"],
    ),
    "a description that would lose formatting": (
        DESCRIBED,
        {"tickets": board(body="Old", is_editable=False)},
        ["Post"],
    ),
    "a description on an unknown base": (DESCRIBED, {"tickets": board(body="Theirs")}, ["Hold"]),
    "a description that was sent and undone": (
        DESCRIBED,
        {"tickets": board(body="Old"), "journal": applied("body", "New")},
        [],
    ),
    "an agent task": (TASK, {"tickets": {}}, ["Create"]),
    "an agent task twice": (TASK * 2, {"tickets": {}}, ["Create", "Create"]),
    "an agent bullet": ("- Carts #agent\n", {"tickets": {}}, ["Create"]),
    "a longer tag": ("- [ ] Carts #agent:later\n", {"tickets": {}}, []),
    "nested agent tasks": (f"- [ ] Shop #agent\n  {TASK}", {"tickets": {}}, ["Create", "Create"]),
    "an agent task with an open comment": (TASK + "  %% mine\n", {"tickets": {}}, ["Hold"]),
    "a ticked agent task": (TASK.replace("[ ]", "[x]"), {}, []),
    "an agent task in an old copy": (TASK, {"journal": MADE}, ["Adopt"]),
    "an agent task ticked in an old copy": (
        TASK.replace("[ ]", "[x]"),
        {"journal": MADE},
        ["Close", "Adopt"],
    ),
    "an agent task that got details": (TASK + "  - a\n", {"journal": MADE}, ["Describe", "Adopt"]),
    "an agent task with details of unknown age": (
        TASK + "  - a\n",
        {"journal": made()},
        ["Hold", "Adopt"],
    ),
    "an agent task with a typo mended": (
        "- [ ] Charts #agent\n",
        {"journal": MADE},
        ["Rename", "Adopt"],
    ),
    "another agent task in its place": (
        "- [ ] Tax #agent\n",
        {"journal": made("line", "1")},
        ["Hold"],
    ),
    "another agent task elsewhere": (
        "- [ ] Tax #agent\n",
        {"journal": made("line", "9")},
        ["Create"],
    ),
    "an agent task beside its ticket": (line() + TASK, {"journal": MADE}, ["Create"]),
    "an agent task typed further": (
        "- [ ] Carts too #agent\n",
        {"journal": MADE},
        ["Rename", "Adopt"],
    ),
}


@pytest.mark.parametrize(("text", "facts", "steps"), TABLE.values(), ids=TABLE)
def test_the_steps(text, facts, steps):
    assert planned(text, **facts) == steps


@pytest.mark.parametrize(
    ("count", "confirmed", "held"), [(10, False, 0), (11, False, 22), (11, True, 0)]
)
def test_many_closes_or_creates_are_held(count, confirmed, held):
    text = "".join(
        line(f"T-{n} Carts", "x", number=n) + f"- [ ] Job {n} #agent\n" for n in range(count)
    )
    tickets = {ref: ticket for n in range(count) for ref, ticket in board(n).items()}

    steps = planned(text, confirmed, tickets=tickets)

    assert (len(steps), steps.count("Hold")) == (2 * count, held)


def test_history_is_asked_for_only_where_the_journal_cannot_tell():
    knows_the_base = Journal(bases={"b#1": "a"})

    assert [edit.value for edit in doubtful_edits(facts_of(MOVE, board()))] == ["inprogress"]
    assert doubtful_edits(facts_of(MOVE, board(), journal=knows_the_base)) == {}


def test_a_key_is_looked_for_only_where_the_journal_lacks_it():
    assert unknown_keys(facts_of(TASK, board())) == [key_of("carts")]
    assert unknown_keys(facts_of(TASK, board(), journal=MADE)) == []
