"""The rules that every adapter owes, so that an adapter only translates."""

from abc import abstractmethod

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Card, Stage


class BaseBoard(Board):
    """A board that skips a needless move, and refuses too long a text before sending it."""

    platform: str
    """The platform's name in messages, such as `GitHub`."""

    longest_title: int | None = None
    """In characters. None where the adapter knows of no limit."""

    def move(self, card: Card, stage: Stage) -> Card:
        return card if self._is_in_stage(card, stage) else self._write_stage(card, stage)

    def rename(self, card: Card, title: str) -> Card:
        self.require_title_fits(title)
        return self._write_title(card, title)

    def set_body(self, card: Card, body: str) -> Card:
        self.require_body_fits(body)
        return self._write_body(card, body)

    @abstractmethod
    def _write_stage(self, card: Card, stage: Stage) -> Card:
        """Put the ticket in a stage that it is not in, and reopen it if it is closed."""

    @abstractmethod
    def _write_title(self, card: Card, title: str) -> Card:
        """Store a title that has passed the size check."""

    @abstractmethod
    def _write_body(self, card: Card, body: str) -> Card:
        """Store a body that has passed `require_body_fits`, and keep the ticket's mark."""

    def _is_in_stage(self, card: Card, stage: Stage) -> bool:
        """Tell whether the ticket is in exactly this stage, so that a move needs no write."""
        return card.stage is stage

    def require_title_fits(self, title: str) -> None:
        if self.longest_title is not None:
            self._require_fit("title", len(title), self.longest_title)

    def _require_fit(self, what: str, size: int, room: int, unit: str = "characters") -> None:
        """Raise a usage error if the `size` of a text, such as the "body", exceeds `room`."""
        if size > room:
            raise ClawbanError(
                Code.USAGE,
                f"The {what} has {size:,} {unit}, and {self.platform} has room for {room:,}.",
                f"Shorten the {what}. Nothing was sent.",
            )
