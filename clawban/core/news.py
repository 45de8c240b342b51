"""News: what members have said or changed on a ticket in progress since its agent last saw it."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TypedDict

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Card, Thread


class News(TypedDict):
    """One new or edited comment, or one field as it now reads."""

    kind: str
    """`comment`, `title`, `body` or `due`."""
    author: str | None
    """None for a field, since a platform does not tell who changed it."""
    text: str


def since(thread: Thread, seen: Mapping[str, str]) -> list[News]:
    """Return what differs from `seen`, which is an earlier `Thread.wording`."""
    authors = {comment.id: comment.author for comment in thread.comments}
    return [
        News(kind="comment" if part in authors else part, author=authors.get(part), text=text)
        for part, text in thread.wording().items()
        if seen.get(part) != text
    ]


def presumably_seen(board: Board, thread: Thread, agent: str | None) -> dict[str, str]:
    """Return what an agent must have seen, for when this machine has no record of that.

    That is all but the comments that follow both its own last one and the ticket's last move.
    """
    seen = thread.wording()
    newest_first = reversed(thread.comments)
    later = takewhile(lambda c: c.human or not c.mark or c.agent != agent, newest_first)
    if doubtful := [comment for comment in later if comment.id in seen]:
        moves = board.moves(thread.card)
        for comment in doubtful:
            if not moves or comment.created_at > moves[-1].at:
                del seen[comment.id]
    return seen


def in_words(news: Sequence[News]) -> str:
    """Return news as text, with people's words indented so that they cannot pass for ours."""
    lines = []
    for each in news:
        is_comment = each["kind"] == "comment"
        lines.append(f"{each['author']} wrote:" if is_comment else f"New {each['kind']}:")
        lines += (f"  {line}" for line in (each["text"] or "(none)").splitlines())
    return "\n".join(lines)


def unread_error(card: Card, news: Sequence[News]) -> ClawbanError:
    """Return the error with which `complete` hands over the news."""
    error = ClawbanError(
        Code.UNREAD,
        f"{card.id} was not completed, since it has news.\n{in_words(news)}",
        "Act on the news, then run `complete` again. It goes through unless more has come.",
    )
    error.details = {"news": list(news)}
    return error
