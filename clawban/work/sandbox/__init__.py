"""Runs whatever an agent could have written, out of reach of the person's secrets and files.

`Sandbox.start` starts every such command. `policy` puts its `Access` together from:

- `variables` and `toolchains`: what every command needs of the machine;
- `home`: a home folder of the ticket's own, with caches that the person's tools never read;
- `private_git`: a git folder that has the repository's history, and nothing else of it;
- the settings of its `Place`, and for an agent `known_agents`.

`bubblewrap` enforces that on Linux, and `seatbelt` on macOS. Claude Code and Codex translate it
into the settings of their own sandboxes.
"""

from clawban.work.sandbox.access import Access, Place, Right
from clawban.work.sandbox.policy import Needs
from clawban.work.sandbox.runner import PROBE_SECONDS, Prepared, Sandbox

__all__ = ["PROBE_SECONDS", "Access", "Needs", "Place", "Prepared", "Right", "Sandbox"]
