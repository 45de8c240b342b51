"""Adds N tickets to the project in the current folder. One in twenty waits on a question."""

import sys

from clawban.app.project import open_project

with open_project() as project, project.board.batch():
    for number in range(1, int(sys.argv[1]) + 1):
        made = project.create(f"Rotate key {number}", f"The key for service {number} expires soon.")
        if number % 20 == 0:
            project.ask(made.card.id, f"Which vault holds key {number}?")
