"""Loads the config, and validates it only when it has changed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from clawban import __version__
from clawban.app.layout import Layout
from clawban.core.conversation import ReopenBy
from clawban.core.errors import ClawbanError, Code
from clawban.core.selection import Pick
from clawban.core.tickets import Stage

LONGEST_SECONDS = 86_400


class Config(NamedTuple):
    adapter: str
    board: Mapping[str, Any]
    stages: Mapping[Stage, str]
    file: str
    pick: Pick
    reopen_by: ReopenBy
    answered: str
    settle: float
    poll: float


def load(layout: Layout) -> Config:
    found = values(layout)
    if "adapter" not in found:
        raise ClawbanError(
            Code.NOT_CONFIGURED, f"{layout.config} names no board.", "Run `clawban setup --force`."
        )
    return Config(
        adapter=found["adapter"],
        board=found["board"],
        stages={stage: found["stages"][stage.word] for stage in Stage},
        file=found["file"],
        pick=Pick(found["pick"]),
        reopen_by=ReopenBy(found["reopen_by"]),
        answered=found["answered"],
        settle=found["settle"],
        poll=found["poll"],
    )


def values(layout: Layout) -> dict[str, Any]:
    """Pydantic takes longer to import than a whole verb takes to run, so its verdict is kept."""
    source = layout.config.read_bytes()
    cache = layout.state_dir / "config.cache"
    stamp = __version__.encode() + b"\n" + source
    with suppress(FileNotFoundError, ValueError):
        cached, _, cached_stamp = cache.read_bytes().partition(b"\n")
        if cached_stamp == stamp:
            return dict(json.loads(cached))

    from clawban.app.config_model import validate

    valid = validate(source, layout.config)
    layout.prepare_state_dir()
    # The stamp comes last, so that a write which was cut off never passes for a whole one.
    cache.write_bytes(json.dumps(valid).encode() + b"\n" + stamp)
    return valid
