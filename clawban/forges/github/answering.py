"""Answers feedback once, where people can see it."""

from collections.abc import Callable
from functools import partial

from clawban.adapters.retry import at_most_once, repeatable
from clawban.core.errors import unless_gone
from clawban.forges.github import bodies, queries
from clawban.forges.github.feedback import read_thread, replies_among, version_of
from clawban.forges.github.queries import Listing, Remark, Thread
from clawban.forges.github.remote import Remote
from clawban.forges.port import Feedback


def answer_thread(
    remote: Remote, pull_id: str, feedback: Feedback, text: str, *, resolve: bool
) -> None:
    """GitHub hides a reply in the user's pending review, which only they may submit or discard.

    While there is one, the answer is a plain comment, and the thread stays open.
    """

    def read() -> Thread | None:
        return read_thread(remote, feedback.id)

    def has_reply(thread: Thread | None) -> bool:
        return thread is not None and _holds(thread.page.items, feedback)

    def resolve_unless_continued(thread: Thread | None) -> None:
        if not thread or thread.is_resolved or not thread.viewer_can_resolve:
            return
        if version_of(thread.page.items) == feedback.version:
            remote.mutate(queries.RESOLVE, id=feedback.id)

    with unless_gone():
        thread = read()
        is_due = thread and not (has_reply(thread) or thread.has_pending_review)
        if is_due and not _holds(_comments(remote, pull_id), feedback):
            _send(remote, queries.REPLY, feedback.id, feedback, text, lambda: has_reply(read()))
            thread = read()
        if thread is None:
            return
        _take_out_of_review(remote, thread, feedback)
        if not has_reply(thread):
            answer_comment(remote, pull_id, feedback, text)
        elif resolve and not thread.has_pending_review:
            repeatable(lambda: resolve_unless_continued(read()))


def answer_comment(remote: Remote, pull_id: str, feedback: Feedback, text: str) -> None:
    def is_stored() -> bool:
        return _holds(_comments(remote, pull_id), feedback)

    if not is_stored():
        lead = bodies.lead(feedback.url) if feedback.url else ""
        _send(remote, queries.COMMENT, pull_id, feedback, lead + text, is_stored)


def _take_out_of_review(remote: Remote, thread: Thread, feedback: Feedback) -> None:
    """A review may have begun just before the reply. One that the user has edited is theirs."""
    for remark in thread.page.items:
        is_ours = bodies.is_reply(remark.body) and bodies.has_key(remark.body, feedback.fingerprint)
        if is_ours and remark.state == "PENDING":
            with unless_gone():
                repeatable(partial(remote.mutate, queries.DELETE_REPLY, id=remark.id))
            thread.page.nodes.remove(remark)


def _send(
    remote: Remote,
    mutation: str,
    place: str,
    feedback: Feedback,
    text: str,
    is_stored: Callable[[], bool],
) -> None:
    body = bodies.reply(text, feedback.fingerprint)
    at_most_once(
        lambda: remote.mutate(mutation, id=place, body=body), find=lambda: is_stored() or None
    )


def _comments(remote: Remote, pull_id: str) -> list[Remark]:
    listings = remote.pages(queries.COMMENTS, Listing[Remark], id=pull_id)
    comments = [comment for listing in listings for comment in listing.page.items]
    remote.roles.fill_in(comments)
    return comments


def _holds(remarks: list[Remark], feedback: Feedback) -> bool:
    return any(bodies.has_key(body, feedback.fingerprint) for body in replies_among(remarks))
