"""What an agent is told at the start of a session: which ticket it has in progress."""

from pathlib import Path

from clawban.app.layout import Layout
from clawban.app.project import open_project
from clawban.core import dispatch


def tickets_in_progress(folder: Path, agent: str | None) -> list[str]:
    """Return the ids of the tickets that `agent` has in progress in the project around `folder`.

    The board is asked only if the agent has read a ticket in this clone, and not handed it over.
    """
    layout = Layout.search(folder)
    if not (layout and layout.has_seen_any(agent)):
        return []
    with open_project(folder, agent=agent, by_agent=True) as project:
        board = project.board
        return [
            thread.card.id
            for thread in dispatch.started_threads(board, project.config.pick, board.queue())
            if project.seen_file(thread.card).exists()
            and dispatch.is_callers_work(board, thread, project.caller)
        ]
