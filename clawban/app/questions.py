"""Finds the questions that tickets wait on, their lines in the todo file, and their answers."""

from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from clawban.app.project import Project
from clawban.bridge.profile import profile_of
from clawban.core.conversation import Conversation, Question
from clawban.core.tickets import Card, Thread
from mdbridge import encoding, file
from mdbridge.errors import FileError
from mdbridge.sync import without_parser
from mdbridge.sync.outgoing import ASIDE, Answer
from mdbridge.sync.without_parser import Asked


class TicketQuestion(NamedTuple):
    """The question or completion for which a ticket is blocked or in review."""

    card: Card
    question: Question
    answered: bool
    """On the board, or by an answer or a change of state that is not yet sent."""
    line: int | None = None
    """Counted from 1. None while the file does not show this question."""


def current(project: Project, waiting: Iterable[Thread]) -> list[TicketQuestion]:
    """Return the question of each ticket in `waiting` that has one, oldest first."""
    by_ref = {}
    for thread in waiting:
        talk = Conversation(thread, project.config.reopen_by)
        if question := talk.current:
            by_ref[project.board.ref(thread.card)] = TicketQuestion(
                thread.card, question, talk.is_answered
            )
    try:
        found = _check_file(project, by_ref)
    except FileError as error:
        project.warnings.append(f"The todo file was passed over. {error.message} {error.hint}")
        found = _mark_answered(by_ref, _questions_of(project.state.unsent()))
    return sorted(found, key=lambda each: each.question.asked_at)


def _check_file(project: Project, by_ref: Mapping[str, TicketQuestion]) -> Iterable[TicketQuestion]:
    """Return the questions with their lines in the todo file, and whether it answers them.

    A file that shows every open question as a pass left it, or with a plain answer, needs no
    parser.
    """
    data, profile = file.read_raw(project.todo_file).data, profile_of(project.board)
    lines, answered, rest = without_parser.questions_in(data, profile)
    placed = {ref: e._replace(line=lines.get((ref, e.question.id))) for ref, e in by_ref.items()}
    if (
        all(each.line or each.answered for each in placed.values())
        and project.state.last_clean == without_parser.checksum(rest, profile)
        and not project.state.unsent()
        and not any(_may_be_sent(project, asked) for asked in answered)
    ):
        return _mark_answered(placed, answered)
    return _check_parsed_file(project, encoding.decode(data), placed)


def _may_be_sent(project: Project, asked: Asked) -> bool:
    """Tell whether an answer in the file may have gone out already, and been deleted since."""
    ref, question = asked
    sent = project.state.last_sent(ref)
    return sent is not None and sent.question in (question, ASIDE)


def _check_parsed_file(
    project: Project, text: str, placed: Mapping[str, TicketQuestion]
) -> Iterable[TicketQuestion]:
    """Do as `_check_file`, with the parser.

    It parses only the items that have changed, and those whose question was not found without it.
    """
    from clawban.app.idle_items import items_of
    from mdbridge.sync.go_ahead import without_words
    from mdbridge.sync.read.troubles import named_tickets

    items = items_of(without_words(text), project.layout, project.config, project.board)
    unplaced = {ref: each.card for ref, each in placed.items() if not each.line}
    # A task that has lost its hidden line is known by its id.
    ids = (card.id.casefold() for card in unplaced.values())
    items.unskip([*unplaced, *ids, *(answer.ref for answer in project.state.unsent())])
    index = items.index()
    awake = {*unplaced, *named_tickets(index.document, index.profile)} & placed.keys()
    unsure = [
        ref
        for ref in awake
        if not placed[ref].answered
        and (ref not in index.lines or index.lines[ref].said.needs_ticket)
    ]
    index = index.with_tickets(project.sync.tracker().tickets(unsure) if unsure else {})
    project.warnings += index.warnings()

    found = dict(placed)
    for ref in awake:
        card, question, answered, _ = placed[ref]
        number = None
        if line := index.lines.get(ref):
            answered = answered or bool(line.edited_state)
            if line.hidden.ask == question.id:
                number = index.document.line_number((line.task.question or line.task).line)
        found[ref] = TicketQuestion(card, question, answered, number)
    unsent = project.state.unsent(index.answers(), index.noted())
    return _mark_answered(found, _questions_of(unsent))


def _questions_of(answers: Iterable[Answer]) -> set[tuple[str, str | None]]:
    return {(answer.ref, answer.question) for answer in answers}


def _mark_answered(
    by_ref: Mapping[str, TicketQuestion], unsent: AbstractSet[tuple[str, str | None]]
) -> Iterable[TicketQuestion]:
    """Return the questions, marking as answered those in `unsent`, by ref and question id."""
    return [
        each._replace(answered=True) if unsent & {(ref, each.question.id), (ref, None)} else each
        for ref, each in by_ref.items()
    ]
