"""Adds a plan to the file that stays private until the person types `#agent`, once. No I/O.

Its texts may be anybody's, so none of them is read as a tag, a date, a step or a marker.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mdbridge.document import Document, Editor, parse, plain, spelling
from mdbridge.document.head import AGENT_TAG
from mdbridge.quote.guards import guard
from mdbridge.sync.read.outline import PARENT_SIGN, TYPED_NUMBER
from mdbridge.sync.read.sections import Sections

_QUESTIONS = "**Open questions.** Where one has no answer, agents ask before they rely on a guess."
_AFTER_QUESTIONS = "**The plan**"
"""Keeps the description from reading as the last answer."""
_OWN_NUMBER = re.compile(r"^[0-9]+[.)] ")
# These count even inside a quote or a code span.
_SIGNAL_START = re.compile(rf"(?i)[#@\uff03](?= ?{AGENT_TAG})|%(?=%)|confirm(?=-)")


class Step(NamedTuple):
    title: str
    description: str = ""
    checklist: Sequence[str] = ()
    is_independent: bool = False
    """It waits for no other step, and none waits for it."""


class NewPlan(NamedTuple):
    title: str
    description: str
    steps: Sequence[Step]
    questions: Sequence[str] = ()

    @property
    def numbered_steps(self) -> list[Step]:
        in_order = [step for step in self.steps if not step.is_independent]
        return in_order if len(in_order) > 1 else []

    @property
    def is_tagged_on_heading(self) -> bool:
        """Whether it needs a tagged heading, since bullets under a task are only its checklist."""
        return len(self.steps) > max(len(self.numbered_steps), 1)

    @property
    def ticket_count(self) -> int:
        """One for each step and one for their parent. A lone step needs no parent."""
        return len(self.steps) + 1 if len(self.steps) > 1 else 1


class TagPlace(NamedTuple):
    """The line at whose end `#agent` hands the whole plan over."""

    number: int
    """As an editor counts."""
    text: str


def with_plan(text: str, plan: NewPlan) -> tuple[str, TagPlace]:
    """Return the file's text with the plan as its last section, but for the Bot Log."""
    document = parse(text)
    heading = f"{_heading_marks(document)} {_title(f'Plan: {plan.title}')}"
    tasks = list(_lines_of(plan))
    text, start = _with_lines(document, [heading, "", *tasks])
    if plan.is_tagged_on_heading:
        return text, TagPlace(start + 1, heading)
    return text, TagPlace(start + 3, tasks[0])


def _with_lines(document: Document, lines: Sequence[str]) -> tuple[str, int]:
    """Return the text with a new section, and the line on which that starts."""
    blocks = document.blocks
    last = blocks.sections[-1] if blocks.sections else None
    is_log_last = last and plain(last.heading).casefold() == spelling.BOT_LOG.casefold()
    place = last.line if last and is_log_last else blocks.tail
    is_at_end = place == len(blocks.lines)
    before = [blocks.final_closer] if is_at_end and blocks.final_closer else []
    if before or (place and blocks.lines[place - 1].strip()):
        before.append("")
    editor = Editor(document)
    editor.replace_lines(place, place, [*before, *lines, *([] if is_at_end else [""])])
    return editor.render(), place + len(before)


def _heading_marks(document: Document) -> str:
    """Return "##", or "#" where a heading above would hand the plan over or keep it back."""
    text, line = _with_lines(document, [f"## Plan #{AGENT_TAG}"])
    heading = Sections(parse(text)).heading_at(line)
    return "##" if heading and not heading.outer else "#"


def _lines_of(plan: NewPlan) -> Iterator[str]:
    """Yield the plan's tasks. The questions are the parent's, whose text every step is told."""
    questions = [
        f"Q{number}. {guard(plain(question))}\nAnswer:"
        for number, question in enumerate(plan.questions, 1)
    ]
    opening = [_QUESTIONS, *questions, _AFTER_QUESTIONS] if questions else []
    if len(plan.steps) == 1:
        [step] = plan.steps
        yield from _item("-", step, [*opening, guard(plan.description)])
        return
    if plan.is_tagged_on_heading:
        opening.insert(0, PARENT_SIGN)
    yield from _item("-", Step(plan.title, plan.description), opening)
    indent = "" if plan.is_tagged_on_heading else "  "
    for number, step in enumerate(plan.numbered_steps, 1):
        yield from (indent + line for line in _item(f"{number}.", step))
    for step in plan.steps:
        if step not in plan.numbered_steps:
            yield from _item("-", step)


def _item(bullet: str, step: Step, opening: Sequence[str] = ()) -> Iterator[str]:
    """Yield a task's lines. The paragraphs of `opening` stand before its description."""
    indent = " " * len(f"{bullet} ")
    yield f"{bullet} [ ] {_title(step.title)}"
    if quote := "\n\n".join(filter(str.strip, (*opening, guard(step.description)))):
        yield from (f"{indent}> {line}".rstrip() for line in _defused(quote).split("\n"))
    for entry in filter(plain, step.checklist):
        yield f"{indent}- [ ] {_defused(spelling.title_with_markup(_unnumbered(entry)))}"


def _title(text: str) -> str:
    return _defused(spelling.title(_unnumbered(text) or "Untitled"))


def _unnumbered(text: str) -> str:
    """Return a task's words so that they make no step: "1. Pay" gives "Pay"."""
    words = _OWN_NUMBER.sub("", plain(text))
    return f"“{words}”" if TYPED_NUMBER.match(words) else words


def _defused(text: str) -> str:
    return _SIGNAL_START.sub(rf"\g<0>{spelling.JOINER}", text)
