"""The base of the adapters that go through a platform's CLI, and the parser of its replies."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from clawban.adapters import Site
from clawban.adapters.base import BaseBoard
from clawban.adapters.failures import ConflictError
from clawban.adapters.retry import at_most_once
from clawban.core.errors import ClawbanError, Code, SpentMarkError
from clawban.core.marks import Mark
from clawban.core.tickets import Card, Stage

Model = TypeVar("Model", bound=BaseModel)
T = TypeVar("T")


class Creation(NamedTuple):
    """The calls that create one ticket, prepared but not yet made."""

    send: Callable[[], Card]
    """Makes the write that carries the mark."""
    finish: Callable[[Card], Card] = lambda card: card
    """Does the rest, once the ticket has been written, or found after a doubtful failure."""


class RemoteBoard(BaseBoard):
    """A board behind a network, which stores each comment and each new ticket only once.

    A write that failed may have been stored all the same. So an adapter only prepares the write,
    and this class sends it, and looks for its mark before sending it again.
    """

    takes_each_mark_once = False
    """Whether the platform refuses a mark that it has had before, with a `ConflictError`."""

    def __init__(self, site: Site) -> None:
        self._state_dir = site.state_dir

    def transaction(self) -> AbstractContextManager[object]:
        return self._lock

    def add_comment(self, card: Card, text: str, mark: Mark) -> None:
        send = self._prepare_comment(card, text, mark)
        try:
            self._send_once(send, find=lambda: self._has_comment(card, mark) or None)
        except ConflictError as error:
            if not self.takes_each_mark_once:
                raise
            raise SpentMarkError(
                Code.PLATFORM_ERROR,
                f"{self.platform} has taken this comment before, but {card.id} does not show it.",
                "If it was deleted, reword it or give another --key. If not, try again.",
            ) from error

    def create(self, title: str, body: str, mark: Mark, stage: Stage = Stage.BACKLOG) -> Card:
        self.require_title_fits(title)
        send, finish = self._prepare_creation(title, body, mark, stage)
        return finish(self._send_once(send, find=lambda: self.find_created(mark)))

    @abstractmethod
    def _prepare_comment(self, card: Card, text: str, mark: Mark) -> Callable[[], object]:
        """Return the call that posts a comment with its mark."""

    @abstractmethod
    def _prepare_creation(self, title: str, body: str, mark: Mark, stage: Stage) -> Creation:
        """Return the calls that create a ticket with its mark.

        Read here all that they need: a failure after the write would invite a second ticket.
        """

    def _has_comment(self, card: Card, mark: Mark) -> bool:
        """Ask the platform whether the ticket has a comment with this mark."""
        return self.thread(card.uid).holds(mark)

    def _send_once(self, send: Callable[[], T], find: Callable[[], T | None]) -> T:
        """Make a marked write, and return its result or what `find` shows to be stored already."""
        try:
            return self._send_with_retries(send, find)
        except ConflictError:
            if self.takes_each_mark_once and (stored := find()) is not None:
                return stored
            raise

    def _send_with_retries(self, send: Callable[[], T], find: Callable[[], T | None]) -> T:
        """Make a marked write, and after a transient failure try again unless `find` shows it."""
        return at_most_once(send, find=find)

    @cached_property
    def _lock(self) -> AbstractContextManager[object]:
        from clawban.lock import Lock  # Slow to import, and reads do without it.

        return Lock(self._state_dir / "board.lock")


def parse_reply(model: type[Model], reply: object, platform: str) -> Model:
    """Validate a platform's reply as `model`, or raise an error that says where it differs."""
    try:
        return model.model_validate(reply)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top"
        raise ClawbanError(
            Code.PLATFORM_ERROR,
            f"{platform} sent a reply that Clawban cannot read (at {place}: {problem['msg']}).",
            "Update Clawban and the platform's CLI, then try again.",
        ) from error
