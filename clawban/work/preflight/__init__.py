"""Finds the faults of the machine and the repository, so that they cost no call and no ticket.

`start` looks before a ticket is taken. `rehearsal` takes a ticket's first steps before its first
call. `recheck` looks again when something fails later on.
"""

from clawban.work.preflight.start import check, check_agent, check_kept_commands

__all__ = ["check", "check_agent", "check_kept_commands"]
