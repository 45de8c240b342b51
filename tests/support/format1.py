"""Puts a ticket of a local board back into format 1, as in `tests/app/released/v0_1_0/TODO.md`."""

import re

from clawban.bridge.profile import STAGE_TAGS
from mdbridge.sync.hidden_line import HiddenLine, key_of
from mdbridge.sync.tracker import Profile
from tests.support.local import LocalPlatform
from tests.support.todo import entry, retype


def downgrade(clawban, ticket):
    """For a synced ticket whose title, body and open question are each a short, plain line."""
    board = LocalPlatform()
    board.attach(clawban.folder)
    [board_id] = board.sql("SELECT id FROM board")
    profile = Profile("clawban", f"local:{board_id}", tuple(STAGE_TAGS.values()))
    lines = entry(clawban.todo, ticket)
    hidden_line = HiddenLine.read({"t": re.search(r" v=2 t=(\S+)", lines)[1]}, profile)
    shown = clawban.ok("show", ticket)["ticket"]
    fields = {
        "ticket": hidden_line.ticket,
        "ask": hidden_line.ask,
        "turn": "040c6442",
        "stage": hidden_line.state,
        "title": key_of(shown["title"])[:8],
        "summary": key_of(shown["body"])[:8],
        "at": hidden_line.at,
    }
    hidden = " ".join(f"{name}={value}" for name, value in fields.items() if value)
    blocks = filter(None, [shown["body"], *re.findall("<!-- bot: question: .* -->", lines)])
    quote = "  >\n".join(f"  > {block}\n" for block in blocks)
    title = lines.splitlines()[0]
    retype(clawban.todo, ticket, lines, f"{title}\n  <!-- bot: clawban {hidden} -->\n{quote}")
