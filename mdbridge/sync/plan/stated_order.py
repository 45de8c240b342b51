"""Holds a new plan that states an order in words which set none, such as "depends on T001"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mdbridge.sync import go_ahead
from mdbridge.sync.facts import MOST_UNCONFIRMED, Facts
from mdbridge.sync.read.agent_tasks import AgentTask
from mdbridge.sync.read.outline import Outline
from mdbridge.sync.reasons import cited
from mdbridge.sync.steps import Hold, hold_task

_IN_WORDS = re.compile(
    r"(?i)\b(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|requires|prerequisites?|after(?!:\S))"
    r"[\s:*_]+(?:(?:task|step|phase)s? #?|T-?)[0-9][0-9.]*\b"
)
# Spec Kit's tasks run in the order of their ids, but for those that are marked as parallel.
_SPEC_KIT_ID = re.compile(r"^T[0-9]{3}\b")
_PHASE = re.compile(r"(?i)\b(?:phase|stage|step|milestone) [0-9]+|(?<=# )[0-9]+[.)] .*")


def held_for_their_order(new: Sequence[AgentTask], facts: Facts) -> tuple[list[Hold], str]:
    """Return a hold for each task of such a plan, under one note, and the word that frees them."""
    outline = facts.index.owners.outline
    plans = {each.line: _plan_of(each, facts) for each in new}
    sizes = Counter(plans.values())
    found = [
        (each, words)
        for each in new
        for words in _stated_orders(each, outline, is_alone=sizes[plans[each.line]] == 1)
    ] or list(_phases(new, facts))
    if not found:
        return [], ""
    first, words = found[0]
    doubted = {plans[each.line] for each, _ in found}
    held = [e for e in new if plans[e.line] in doubted or len(new) > MOST_UNCONFIRMED]
    word = go_ahead.word_for("order", *sorted(each.name for each in held))
    reason = (
        f"Held: {cited(words)} sets no order, so {len(held)} new "
        f"{'tickets wait' if len(held) > 1 else 'ticket waits'}. Only numbered steps do, and "
        "after: with a ticket's id. Number the steps and delete such words, or take the plan as "
        f"it is. {go_ahead.ask(word)} Or run sync --yes."
    )
    return [hold_task(e.line, e.title, reason, has_note=e is first) for e in held], word


def _plan_of(task: AgentTask, facts: Facts) -> int:
    """Return a number that the tasks of one plan share."""
    owners = facts.index.owners
    *_, root = owners.outline.ancestry(task.task)
    sections = owners.outline.sections
    is_tree = root.end > root.rows[-1].end and root not in owners.first_step
    is_whole_plan = is_tree and not sections.heading_at(root.line)
    return root.line if is_whole_plan else sections.part_at(root.line)


def _stated_orders(task: AgentTask, outline: Outline, *, is_alone: bool) -> Iterator[str]:
    is_step = task.task in outline.numbers
    if is_step:  # The number may be meant as a step's, and would be taken for a ticket's.
        yield from (f"after:{name}" for name in sorted(task.head.after) if name.isdigit())
    if not is_alone:
        yield from _IN_WORDS.findall(f"{task.title}\n{task.body}")
        yield from () if is_step else _SPEC_KIT_ID.findall(task.title)


def _phases(new: Sequence[AgentTask], facts: Facts) -> Iterator[tuple[AgentTask, str]]:
    """Yield each first task of a later phase of a tagged heading, unless it waits for a step."""
    outline, lines = facts.index.owners.outline, facts.index.document.blocks.lines
    sections = outline.sections
    firsts = {sections.start_of(each.line): each for each in reversed(new)}
    begun = set()
    for start, each in sorted(firsts.items()):
        if sections.heading_at(each.line) and (phase := _PHASE.search(lines[start])):
            part = sections.part_at(start)
            if part in begun and not outline.positions[each.task].step_before:
                yield each, phase[0]
            begun.add(part)
