"""Finds the ids of the projects, states or lists that a person named in `setup`."""

from collections.abc import Mapping

from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Stage


def find_id(wanted: str, options: Mapping[str, str], what: str) -> str:
    """Return the id of the one option that has `wanted` as its id or name, in any case.

    `options` maps ids to names: with {"7": "Done"}, "done" gives "7". `what` is their kind, for the
    usage error.
    """
    if wanted in options:
        return wanted
    found = [id_ for id_, name in options.items() if name.casefold() == wanted.strip().casefold()]
    if len(found) == 1:
        return found[0]
    problem = "There is more than one" if found else "There is no"
    listed = ", ".join(f'"{name}" ({id_})' for id_, name in options.items())
    raise ClawbanError(
        Code.USAGE,
        f'{problem} {what} "{wanted}". These exist: {listed or "none"}.',
        "Give the id of the one you mean." if found else f"Name one of them, or add the {what}.",
    )


def find_stage_ids(
    stages: Mapping[Stage, str], options: Mapping[str, str], what: str
) -> dict[Stage, str]:
    """Return the id of the state or list named for each stage. No two stages may share one."""
    ids = {stage: find_id(wanted, options, what) for stage, wanted in stages.items()}
    if len(set(ids.values())) < len(ids):
        raise ClawbanError(
            Code.USAGE,
            f"Two stages are mapped to the same {what}.",
            f"Give each stage a {what} of its own.",
        )
    return ids
