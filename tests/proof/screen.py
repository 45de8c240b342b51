"""What a view shows, and the edits that a person makes in it, with none of Clawban's parsing.

Each edit takes the text, a number that picks the row, a number that makes its words unique, and a
number that picks their shape. A new feature adds its edit to `EDITS`, and its field to `Row.fields`
and to `on_board`.
"""

import re
from typing import NamedTuple

from tests.proof.page import TAGS

WORDS = [
    "Change #ff0000 to #00aa55 in",
    "Create pkg/__init__.py and a_b_c",
    "Match *.py and **/*.md, not",
    "Cut 50% (or 5 % 3) of",
    'Run `a * b_c` & say "hi", it\'s',
    r"Open C:\temp\new; then C# or C++",
    "Is x != y? See https://x.io/a_b#c at",
    "Make *this* and _that_",
]
ANSWERS = ["Blue.", "Green.", "Use `a_b` at 5%, not #fff or *.py"]
CHORE = "Water the plants"

_ROW = re.compile(r"^- \[(.)\] (?:(T-\d+) |(?=.* #agent))(.*)\n(?:  .*\n)*", re.MULTILINE)
_TAG = rf" #({'|'.join(TAGS)}|agent)\b"
_DUE = r" due:(\S+)"
_PARKED = r" #later| #someday| start:2999\S+"
_CANCELLED = " #wontfix"
_ADDED = r"(?m)^(?:  > )?(Also .*)"


class Row(NamedTuple):
    """A ticket's lines, or an `#agent` task."""

    ticket: str | None
    is_ticked: bool
    head: str
    text: str

    @property
    def stage(self):
        if self.text.startswith("- [-]") or _CANCELLED in self.head:
            return "cancelled"
        if self.is_ticked:
            return "closed"
        if re.search(_PARKED, self.head):
            return "parked"
        return TAGS.get(_first(_TAG, self.head), "backlog")

    @property
    def title(self):
        """Each typed title ends in a number, so a colour after that is the person's own tag."""
        words = re.sub(f"{_TAG}|{_DUE}|{_PARKED}|{_CANCELLED}", "", self.head)
        return re.sub("( #[0-9a-f]{6})+$", "", words)

    @property
    def details(self):
        """The first line of its description, which is never edited."""
        return _first(r"> (Details.*)", self.text)

    @property
    def hidden_line(self):
        return _first(r"bot: clawban (v.*)", self.text)

    @property
    def answer(self):
        return _first(r"--> Answer: (.+)", self.text)

    @property
    def has_note(self):
        return "Not sent" in re.sub(r"<!--.*?-->", "", self.text)

    @property
    def fields(self):
        return {
            "stage": self.stage,
            "title": re.sub(r"\\([^\w\s]|_)", r"\1", self.title.replace("\N{WORD JOINER}", "")),
            "due": _first(_DUE, self.head),
            "body": re.findall(_ADDED, self.text.replace("\N{WORD JOINER}", "")),
        }


def rows(text):
    return [Row(each[2], each[1] != " ", each[3], each[0]) for each in _ROW.finditer(text)]


def on_board(world):
    """By ticket and field, what `Row.fields` should be."""
    plan, aside = world.plan(), world.set_aside()
    return {
        (name, field): value
        for name, ticket in world.tickets().items()
        for field, value in {
            "stage": aside.get(name, ticket.stage),
            "title": ticket.title,
            "due": plan[name].due,
            "body": re.findall(_ADDED, ticket.body),
        }.items()
    }


def _first(pattern, text):
    return next(iter(re.findall(pattern, text)), None)


def _pick(choices, number):
    return choices[number % len(choices)]


def words(serial, shape):
    return f"{_pick(WORDS, shape)} {serial}"


def _in_row(change):
    def edit(text, where, serial, shape):
        row = _pick(rows(text), where) if rows(text) else None
        return text.replace(row.text, change(row, serial, shape)) if row else text

    edit.__name__ = edit.__qualname__ = change.__name__
    return edit


@_in_row
def toggle(row, *_):
    return f"- [{' ' if row.is_ticked else 'x'}]{row.text[5:].replace(_CANCELLED, '')}"


@_in_row
def cancel(row, _serial, shape):
    """Cancels by the box or by the tag, or takes that back."""
    if row.stage == "cancelled":
        return f"- [ ]{row.text[5:].replace(_CANCELLED, '')}"
    if shape % 2:
        return f"- [-]{row.text[5:]}"
    return row.text.replace(row.head, row.head + _CANCELLED, 1)


@_in_row
def park(row, _serial, shape):
    """Parks by a tag or by a date, or takes that back."""
    head, was_parked = re.subn(_PARKED, "", row.head)
    added = "" if was_parked else _pick([" #later", " #someday", " start:2999-01-01"], shape)
    return row.text.replace(row.head, head + added, 1)


@_in_row
def retag(row, _serial, shape):
    if row.stage not in TAGS.values() or not row.ticket:
        return row.text
    return re.sub(_TAG, f" #{_pick(list(TAGS), shape)}", row.text, count=1)


@_in_row
def retitle(row, serial, shape):
    return row.text.replace(row.title, words(serial, shape), 1)


@_in_row
def set_due(row, _serial, shape):
    due = _pick(["", " due:2031-01-01", " due:2032-02-02"], shape)
    return row.text.replace(row.head, re.sub(_DUE, "", row.head) + due, 1)


@_in_row
def describe(row, serial, shape):
    """Adds a paragraph, or else replaces or deletes the one that was added."""
    new = f"  >\n  > Also {words(serial, shape)}\n"
    if old := _first(r"  >\n  > Also .*\n", row.text):
        return row.text.replace(old, new if shape % 2 else "")
    return row.text.replace(f"> {row.details}\n", f"> {row.details}\n{new}", 1)


def answer(text, where, serial, shape):
    """Types an answer, replaces it or goes on with it."""
    if not (asking := [row for row in rows(text) if "--> Answer:" in row.text]):
        return text
    row = _pick(asking, where)
    goes_on = row.answer and shape % 4 == len(ANSWERS)
    new = f"{row.answer} And {words(serial, where)}" if goes_on else _pick(ANSWERS, shape)
    return text.replace(row.text, re.sub("--> Answer:.*", lambda _: f"--> Answer: {new}", row.text))


def drag(text, where, _serial, shape):
    if not rows(text[1:]):
        return text
    row, target = (_pick(rows(text), number).text for number in (where, shape))
    return text if row == target else text.replace(row, "").replace(target, row + target)


def add_task(text, _where, serial, shape, title=None):
    task = f"- [ ] {title or words(serial, shape)} #agent\n  > Details of task {serial}.\n"
    at = max((each.end() for each in _ROW.finditer(text)), default=len(text))
    return text[:at] + task + text[at:]


def add_chore(text, where, serial, shape):
    return add_task(text, where, serial, shape, CHORE)


def type_privately(text, _where, serial, _shape):
    return text.replace("# A list of MINE", f"# A list of MINE {serial}")


EDITS = [
    toggle,
    cancel,
    park,
    retag,
    retitle,
    set_due,
    describe,
    answer,
    drag,
    add_task,
    type_privately,
]
