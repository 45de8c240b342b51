"""The argument and the result of an adapter's `set_up`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clawban.core.tickets import Stage


class SetupRequest(NamedTuple):
    """The options of `clawban setup`, as an adapter is given them."""

    flags: Mapping[str, str]
    """The values of the adapter's own flags that were given, by their full name."""
    stages: Mapping[Stage, str]
    """What the person typed after each `--map-…`, or else the adapter's default."""
    order_by_update: bool
    previous: Mapping[str, Any] = {}
    """The `board` of this adapter's config that is being replaced, which may be invalid."""


class Caveat(NamedTuple):
    """A warning, for `setup` and `doctor`, of something on the platform that gets in the way."""

    message: str
    hint: str


class SetupResult(NamedTuple):
    """What `setup` found on the platform: the config's `board` and `stages`, and what to report."""

    settings: Mapping[str, Any]
    stages: Mapping[Stage, str]
    order: str
    """Completes the sentence "`next` takes tickets …"."""
    public: bool = False
    caveats: Sequence[Caveat] = ()
