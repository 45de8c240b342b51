"""Loads the config, and validates it only when it or the rules have changed."""

import json
import os
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from typing import Any

import clawban
from clawban.adapters import ADAPTERS
from clawban.app.config import Config
from clawban.app.layout import Layout
from clawban.core.conversation import ReopenBy
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Pick, Stage

RULES = (
    "adapters/__init__.py",
    *(f"adapters/{adapter}/settings.py" for adapter in ADAPTERS),
    "app/config/__init__.py",
    "app/config/model.py",
    "app/config/work.py",
    "core/conversation.py",
    "core/errors.py",
    "core/tickets.py",
    "upgrade/config.py",
)
"""The code that validates a config and fills in its defaults: the models, and what they import."""


def load_config(layout: Layout) -> Config:
    """Return the project's config, which has to name a board."""
    found = load_values(layout)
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
        share=None if found["share"] is None else tuple(found["share"]),
        mirror=found["mirror"],
        answered=found["answered"],
        settle=found["settle"],
        poll=found["poll"],
        claim_minutes=found["claim_minutes"],
    )


def load_values(layout: Layout) -> dict[str, Any]:
    """Return the config's validated JSON values, from a cache if nothing has changed.

    Pydantic takes longer to import than a whole verb takes to run.
    """
    source = layout.config.read_bytes()
    cache_file = layout.state_dir / "config.cache"
    stamp = code_digest(*RULES) + b"\n" + source
    with suppress(FileNotFoundError, ValueError):
        cached, _, cached_stamp = cache_file.read_bytes().partition(b"\n")
        if cached_stamp == stamp:
            return dict(json.loads(cached))

    from clawban.app.config.model import validate

    valid = validate(source, layout.config)
    layout.prepare_state_dir()
    # The stamp comes last, so that a write which was cut off never passes for a whole one.
    cache_file.write_bytes(json.dumps(valid).encode() + b"\n" + stamp)
    return valid


@cache
def code_digest(*names: str) -> bytes:
    """Return a digest of some of Clawban's source files, by which a cache notices new code.

    Names are relative to Clawban's package, and one that ends in "/" stands for that folder's
    modules, at any depth.

    The digest goes by the text: a version outlives many commits, and installers may fix or keep
    mtimes. It is taken once, so that a process which outlives an upgrade does not sign for the new
    code.
    """
    package = os.path.dirname(clawban.__file__)
    texts = [clawban.__version__.encode()]
    for name in names:
        place = f"{package}/{name}"
        for path in _modules_in(place) if name.endswith("/") else [place]:
            # A build may ship no sources, which leaves only its version to go by.
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                texts.append(file.read())
    return source_hash(b"\0".join(texts)).hex().encode()  # hashlib would load OpenSSL.


def _modules_in(folder: str) -> list[str]:
    """Return the sorted paths of a folder's modules, at any depth. `Path.rglob` is far slower."""
    paths: list[str] = []
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = (name for name in subfolders if name != "__pycache__")
        paths += (os.path.join(parent, name) for name in files if name.endswith(".py"))
    return sorted(paths)
