"""An agent's process. For each line on stdin it takes the next ticket, and reports which.

It asks about a ticket that has no reply, and completes one that has.
"""

import json
import sys
from pathlib import Path

from tests.support.cli import Clawban


def work(clawban):
    ticket = clawban.ok("next")["ticket"]
    replies = [comment["body"] for comment in ticket["comments"] if comment["human"]]
    clawban.ok("start", ticket["id"])
    if replies:
        clawban.ok("complete", ticket["id"], "--summary", "Done as you said.")
    else:
        clawban.ok("ask", ticket["id"], "--text", "Redis or Postgres?")
    return ticket["id"], replies


if __name__ == "__main__":
    for _ in sys.stdin:
        print(json.dumps(work(Clawban(Path(sys.argv[1])))), flush=True)
