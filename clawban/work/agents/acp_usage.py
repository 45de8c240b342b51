"""Turns the running totals that an ACP agent reports for a session into what one call has used."""

from acp import schema

from clawban.work.agents.base import Call
from clawban.work.agents.sessions import Session


class _RunningTotal:
    def __init__(self, before: float) -> None:
        self.reported = before
        self.growth: float = 0

    def report(self, total: float, *, may_restart: bool) -> None:
        """Add what is new. A total that has fallen was restarted, or else tells nothing new."""
        if total >= self.reported:
            self.growth += total - self.reported
        elif may_restart:
            self.growth += total
        self.reported = total


class AcpUsage:
    def __init__(self, call: Call, resumed: Session | None) -> None:
        self._call = call
        self._dollars = _RunningTotal(resumed.dollars if resumed else 0)
        self._tokens = _RunningTotal(resumed.tokens if resumed else 0)
        self._has_exact_tokens = False

    @property
    def dollars(self) -> float | None:
        return self._dollars.growth or None

    @property
    def tokens(self) -> int | None:
        return int(self._tokens.growth) or None

    @property
    def is_used_up(self) -> bool:
        has_spent_dollars = self.dollars is not None and self.dollars >= self._call.dollars_left
        return has_spent_dollars or self._call.is_out_of_tokens()

    def totals_of(self, session_id: str) -> Session:
        dollars, tokens = self._dollars.reported, int(self._tokens.reported)
        return Session(id=session_id, dollars=dollars, tokens=tokens)

    def hear(self, update: schema.UsageUpdate) -> None:
        dollars_before, tokens_before = self.dollars, self.tokens
        if update.cost and update.cost.currency == "USD":
            self._dollars.report(update.cost.amount, may_restart=True)
        if exact := update.cumulative_usage:
            self._has_exact_tokens = True
            uncached = exact.total_tokens - (exact.cached_read_tokens or 0)
            self._tokens.report(uncached, may_restart=True)
        elif not self._has_exact_tokens:
            # What its context has grown by is what a cache could not have held.
            self._tokens.report(update.used, may_restart=False)
        if self.dollars and self.dollars != dollars_before:
            self._call.on_cost(self.dollars)
        if self.tokens and self.tokens != tokens_before:
            self._call.on_tokens(self.tokens)
