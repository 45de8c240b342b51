"""Adds TICKETS tickets to the local board of the project in the current folder."""

import sys
from itertools import pairwise
from pathlib import Path

import click

from clawban.app.project import open_project

# Last, so that Clawban still comes from where it is installed.
sys.path.append(str(Path(__file__).parents[2]))

from bench.tickets import QUESTION_EVERY, body, title


@click.command()
@click.argument("tickets", type=int)
@click.argument("relations", type=click.Choice(["none", "blockers", "parents"]))
def main(tickets: int, relations: str) -> None:
    with open_project() as project, project.board.batch():
        cards = []
        for number in range(1, tickets + 1):
            cards.append(project.create(title(number), body(number)).card)
            if number % QUESTION_EVERY == 0:
                project.ask(cards[-1].id, f"Which vault holds key {number}?")
        if relations == "blockers":
            # Agents take what is ready, so what waits gathers at the top, in the way of `next`.
            for card, blocker in zip(cards[: tickets // 2], cards[tickets // 2 :], strict=False):
                project.board.add_blocker(card, blocker)
        if relations == "parents":
            for parent, card in pairwise(cards):
                project.board.set_parent(card, parent)


main()
