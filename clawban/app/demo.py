"""A small real project on the local board, to try Clawban in."""

from pathlib import Path
from typing import NamedTuple

from clawban.app import known_projects, overview
from clawban.app.failures import explained
from clawban.app.layout import Layout
from clawban.app.project import open_project
from clawban.app.setup import Choices, set_up
from clawban.core.errors import ClawbanError, Code

QUESTION = "Redis or Postgres?"

_ASKED = f"""\
Two ways would work.

1. Redis: fast, but new to us
2. Postgres: `cart_store` is there already

{QUESTION}"""

_TICKETS = {
    "Keep carts across restarts": "Each restart empties them. They must keep:\n\n"
    "- the items\n- the coupon",
    "Export orders as CSV": "The accountant needs last month's orders in a spreadsheet.",
    "Add a dark mode": "Follow the system setting.",
}


class Demo(NamedTuple):
    """A demo's todo file, and whether its sample question is still open."""

    todo_file: Path
    is_asking: bool


@explained()
def prepare(folder: Path) -> Demo:
    """Make the demo project in `folder`, or take up the one that is there, and sync it."""
    layout = Layout.at(folder)
    marker = layout.state_dir / "demo"
    is_used = folder.exists() and any(folder.iterdir())
    if is_used and not layout.locate(marker.name).exists():
        raise ClawbanError(Code.USAGE, f"{folder} is not empty.", "Name a new folder with --dir.")
    if layout.spares and not is_used:
        if layout.locate(marker.name).exists():
            layout.spares.drop_all()  # Deleting the demo is the way to start over.
        elif layout.spares.of_lost_files():
            message = f"{folder} held a project, whose state is kept."
            raise ClawbanError(Code.USAGE, message, "Name a new folder with --dir.")
    folder.mkdir(parents=True, exist_ok=True)
    known_projects.keep_unlisted(layout)
    if not layout.config.exists():
        set_up(folder, Choices("local"))
    if not marker.exists():
        with open_project(folder) as project:
            first, *_ = (project.create(*ticket).card for ticket in _TICKETS.items())
            project.start(first.id)
            project.ask(first.id, _ASKED)
        marker.touch()
    with open_project(folder) as project:
        project.sync.run()
        tickets = overview.inbox(project)["tickets"]
        asked = (each["question"]["text"] for each in tickets if each["question"])
        return Demo(project.todo_file, any(text.endswith(QUESTION) for text in asked))
