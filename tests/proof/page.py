"""Reads and edits the text of a todo file as a person does, with none of Clawban's parsing.

Each edit takes the text, a number that picks where, and a number that makes its words unique.
"""

import re
from typing import NamedTuple

TAGS = {
    "backlog": "backlog",
    "blocked": "blocked",
    "inprogress": "in-progress",
    "inreview": "in-review",
}
_TAG = rf" #({'|'.join(TAGS)})\b"
_ENTRY = re.compile(r"^- \[(.)\] (T-\d+) (.*)\n((?:  .*\n)*)", re.MULTILINE)
_CHORE = re.compile(r"^- \[ \] (Chore \d+)( #agent)?$", re.MULTILINE)


class Answer(NamedTuple):
    ticket: str
    text: str
    question: str | None
    """Only for "yes". Any other answer is told by its words."""


class Entry(NamedTuple):
    ticket: str
    ticked: bool
    title: str
    stages: list[str]
    question: str | None
    text: str

    @property
    def stage(self):
        return "closed" if self.ticked else next(iter(self.stages), None)

    @property
    def hidden_line(self):
        """Stays the same through all saves of one view."""
        return "".join(re.findall(r"bot: clawban v.*", self.text))


def entries(text):
    return [
        Entry(
            ticket=found[2],
            ticked=found[1] != " ",
            title=re.sub(_TAG, "", found[3]),
            stages=[TAGS[tag] for tag in re.findall(_TAG, found[3])],
            question=next(iter(re.findall(r"bot: question: (.*?) -->", found[4])), None),
            text=found[0],
        )
        for found in _ENTRY.finditer(text)
    ]


def answers(text):
    return {
        Answer(entry.ticket, said, entry.question if said == "yes" else None)
        for entry in entries(text)
        for said in re.findall(r"Answer: (.+)", entry.text)
    }


def delegated(text):
    """The titles of the tasks that are tagged `#agent`."""
    return {title for title, tag in _CHORE.findall(text) if tag}


def own_lines(text, handed_over):
    """All that is the person's alone, but for the task lines whose titles are `handed_over`."""
    lines = re.findall(r"^(?:- \[ \] Chore \d+|.*\bMINE\b.*)$", text, re.MULTILINE)
    return [line for line in lines if line.removeprefix("- [ ] ") not in handed_over]


def _in_entry(change):
    def edit(text, where, serial):
        if not (found := entries(text)):
            return text
        entry = found[where % len(found)]
        return text.replace(entry.text, change(entry, serial))

    edit.__name__ = edit.__qualname__ = change.__name__
    return edit


def _say(entry, words, *, inline):
    if "Answer: " in entry.text:
        return entry.text
    if entry.question and inline:
        return entry.text.replace("--> Answer:", f"--> Answer: {words}")
    return f"{entry.text}  > Answer: {words}\n"


@_in_entry
def answer(entry, serial):
    return _say(entry, f"Use {serial}", inline=serial % 2)


@_in_entry
def say_yes(entry, serial):
    return _say(entry, "yes", inline=serial % 2) if entry.question else entry.text


@_in_entry
def type_on(entry, serial):
    return re.sub("Answer: Use .*", rf"\g<0> and {serial}", entry.text)


@_in_entry
def toggle(entry, _):
    return f"- [{' ' if entry.ticked else 'x'}]{entry.text[5:]}"


@_in_entry
def retag(entry, serial):
    head, rest = entry.text.split("\n", 1)
    return re.sub(_TAG, f" #{list(TAGS)[serial % len(TAGS)]}", head, count=1) + f"\n{rest}"


@_in_entry
def retitle(entry, serial):
    return entry.text.replace(entry.title, f"Typed title {serial}", 1)


@_in_entry
def add_note(entry, serial):
    return re.sub("  <!-- bot: clawban.*\n", rf"\g<0>  A  *note*, MINE {serial}\n", entry.text)


@_in_entry
def delete_ticket(_entry, _serial):
    return ""


def add_chore(text, where, serial, tag=""):
    starts = [0, *(found.start() for found in _ENTRY.finditer(text))]
    at = starts[where % len(starts)]
    chore = f"- [ ] Chore {serial}{tag}\n  > Details of chore {serial}\n"
    return f"{text[:at]}{chore}{'' if at else chr(10)}{text[at:]}"


def add_agent_task(text, where, serial):
    return add_chore(text, where, serial, " #agent")


def delegate(text, where, _):
    if not (chores := [title for title, tag in _CHORE.findall(text) if not tag]):
        return text
    line = f"- [ ] {chores[where % len(chores)]}"
    return text.replace(f"{line}\n", f"{line} #agent\n")


def add_paragraph(text, _, serial):
    return f"Some\t_words_ of MINE {serial}  \n\n{text}"


def change_nothing(text, _where, _serial):
    return text
