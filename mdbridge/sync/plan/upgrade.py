"""Holds what an upgrade would newly send, such as a tagged heading, for one go-ahead.

Where `Options.is_upgrading` is set, a rule that earlier releases lacked plans an `UpgradeHold` in
the place of its step. The first pass that has none ends the upgrade.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mdbridge.sync import go_ahead
from mdbridge.sync.reasons import cited
from mdbridge.sync.steps import Hold, Step

WORD = go_ahead.word_for("upgrade")
_MOST_NAMED = 3


@dataclass(frozen=True)
class UpgradeHold(Hold):
    """Holds what an earlier release ignored. `with_one_note` gives it its reason."""


def with_one_note(steps: Sequence[Step]) -> list[Step]:
    """Return the steps, with one note that speaks for every `UpgradeHold`."""
    holds = sorted((e for e in steps if isinstance(e, UpgradeHold)), key=lambda each: each.line)
    named = [cited(f"{each.label or ''} {each.words}") for each in holds[:_MOST_NAMED]]
    more = f" and {len(holds) - len(named)} more" if len(holds) > len(named) else ""
    reason = (
        f"Held: since the upgrade, more of this file takes effect: {', '.join(named)}{more}. "
        f"{go_ahead.ask(WORD)} Or run sync --yes."
    )
    return [
        replace(step, reason=reason, has_note=step is holds[0])
        if isinstance(step, UpgradeHold)
        else step
        for step in steps
    ]
