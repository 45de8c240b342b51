"""Reads a config of version 1, which releases 0.1.0 and 0.2.0 wrote."""

from clawban.core.conversation import ReopenBy


def chosen_reopen_by(version: int, written: ReopenBy) -> ReopenBy:
    """Return the `reopen_by` that holds for a config of this version, which says `written`.

    In version 1, `setup` wrote `anyone` unasked, so that value is no choice of the person's.
    """
    return ReopenBy.MEMBERS if version == 1 else written
