"""The names under which a run's jobs claim tickets."""

import re
import secrets
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, Self

from clawban.app.layout import Layout
from clawban.core.agent_names import valid_name
from clawban.lock import Lock
from clawban.work.state import StateFile


class Worker(StateFile):
    """Stored, so that a restart knows its claims. Random, since the name is published."""

    file_name = "worker.json"
    name: str


class Names(NamedTuple):
    """`NAME`, `NAME.job2`, `NAME.job3` and so on."""

    first: str

    @classmethod
    def of(cls, layout: Layout, given: str | None) -> Self:
        if given:
            return cls(given)
        layout.prepare_state_dir()
        with Lock(layout.state_dir / "worker.lock"):
            if (worker := Worker.load(layout.state_dir)) is None:
                worker = Worker(name=f"work-{secrets.token_hex(4)}")
                worker.save(layout.state_dir)
        return cls(worker.name)

    def each(self) -> Iterator[str]:
        yield self.first
        yield from (valid_name(f"{self.first}.job{number}") for number in count(2))

    def include(self, name: str | None) -> bool:
        return bool(re.fullmatch(rf"{re.escape(self.first)}(\.job\d+)?", name or ""))
