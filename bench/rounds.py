"""Interleaved timing: a change of load falls on every contender alike."""

import random
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple, TypeVar

from bench.lab import Run

Name = TypeVar("Name")


class Summary(NamedTuple):
    seconds: float
    """The median."""
    peak_bytes: int
    """The highest."""


def interleave(contenders: Mapping[Name, Callable[[], Run]], rounds: int) -> dict[Name, Summary]:
    runs: dict[Name, list[Run]] = {name: [] for name in contenders}
    # Shuffled, so that none always follows the one that empties the processor's caches.
    shuffler = random.Random(0)
    for _ in range(rounds):
        for name in shuffler.sample(list(contenders), len(contenders)):
            runs[name].append(contenders[name]())
    return {
        name: Summary(median(run.seconds for run in own), max(run.peak_bytes for run in own))
        for name, own in runs.items()
    }
