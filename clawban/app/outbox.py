"""Whether any answer can be waiting. `next` asks each time, so this imports next to nothing."""

from contextlib import closing
from typing import TYPE_CHECKING

from mdbridge import file
from mdbridge.copies import conflict_copies
from mdbridge.sync.outbox import Outbox

if TYPE_CHECKING:
    from clawban.app.project import Project


def may_have_answers(project: "Project") -> bool:
    path = project.todo_file
    with open_outbox(project) as outbox:
        return file.stamp(path) != outbox.last_read or bool(
            outbox.waiting() or conflict_copies(path)
        )


def open_outbox(project: "Project", *, dry_run: bool = False) -> closing[Outbox]:
    return closing(Outbox(project.layout.state_dir / "sync.db", dry_run=dry_run))
