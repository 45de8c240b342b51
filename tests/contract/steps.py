"""Steps and comparisons that the parts of the contract share."""

import shutil
from contextlib import contextmanager

import pytest
from markdown_it import MarkdownIt

from clawban.app.project import open_project


@contextmanager
def opened(clawban, **options):
    """Yield the project in this process, with the platform's environment."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in clawban.env.items():
            if value is None:
                patch.delenv(name, raising=False)
            else:
                patch.setenv(name, value)
        with open_project(clawban.folder, **options) as project:
            yield project


def set_up(clawban, platform, *flags):
    clawban.ok("setup", *platform.setup_args, "--force", *flags)
    clawban.configure(settle=0)


def show(clawban, ticket):
    return clawban.ok("show", ticket)["ticket"]


def next_id(clawban):
    ticket = clawban.ok("next")["ticket"]
    return ticket and ticket["id"]


def blocked_ticket(clawban, platform, title="Keep carts", **details):
    ticket = platform.add_ticket(title, **details)
    clawban.ok("ask", ticket, "--text", "Redis or Postgres?")
    return ticket


def forget_local_state(clawban):
    """Become a second machine, which has the config and the board and nothing else."""
    shutil.rmtree(clawban.folder / ".git" / "clawban" / "spares", ignore_errors=True)
    for path in (clawban.folder / ".clawban").glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
        elif not path.name.startswith("board.db"):
            path.unlink()


def rendered(markdown):
    """What a reader sees. A platform may escape and wrap the same text differently."""
    return " ".join(MarkdownIt().render(markdown).split())


def said(ticket):
    """The rendered comments of a ticket as `show` gives it, newest first."""
    return [rendered(comment["body"]) for comment in ticket["comments"]]
