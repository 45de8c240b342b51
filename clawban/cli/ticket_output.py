"""Prints what a command did to a ticket, with a hint on the next step."""

from typing import TYPE_CHECKING

from clawban.app import views
from clawban.cli import output, ticket_text
from clawban.cli.params import as_flag
from clawban.core.tickets import Card, Stage, VerbResult

if TYPE_CHECKING:
    from clawban.core.news import News

_HINTS = {
    Stage.BACKLOG: "`clawban start {id}{name}` begins the work.",
    Stage.IN_PROGRESS: "`clawban complete {id}{name} --summary …` when done, or `ask` when stuck.",
    Stage.BLOCKED: "a person's reply reopens {id}; meanwhile run `{next}`.",
    Stage.IN_REVIEW: "a person reviews {id}; meanwhile run `{next}`.",
    None: "`{next}` finds a ticket that is on the board.",
}


def print_outcome(outcome: VerbResult, done: str, as_json: bool, hint: str | None = None) -> None:
    """Print the result of a write. `done` opens the line if the ticket changed, as in "Started"."""
    document, text = views.written(outcome), _outcome_text(outcome, done)
    output.result(document, text, hint or next_step(outcome.card), as_json=as_json)


def print_news(outcome: VerbResult, news: "list[News]", as_json: bool) -> None:
    """Print the result of an `update`, with what is new on the ticket."""
    from clawban.core.news import in_words

    document = views.written(outcome) | {"news": news}
    text = _outcome_text(outcome, "Commented on")
    if news:
        text += f"\nNews since you last saw it, to act on first:\n{in_words(news)}"
    output.result(document, text, next_step(outcome.card), as_json=as_json)


def _outcome_text(outcome: VerbResult, done: str) -> str:
    lead = done if outcome.changed else "Nothing to change:"
    lines = (f"{lead} {ticket_text.heading(views.card(outcome.card))}", outcome.card.url)
    return "\n".join(filter(None, lines))


def next_step(card: Card) -> str:
    """Return a hint on the command to run next, given the ticket's stage."""
    name = as_flag()
    take_next = f"clawban next --claim{name}" if name else "clawban next"
    return _HINTS[card.stage].format(id=card.id, name=name, next=take_next)
