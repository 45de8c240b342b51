"""Reads what people said on a pull request."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from clawban.forges.github import bodies, queries
from clawban.forges.github.queries import Listing, Remark, Thread, WholePull
from clawban.forges.github.remote import Remote
from clawban.forges.port import Feedback, FeedbackKind, Trust

_ONLY_APPROVAL = re.compile(
    r"""(?: lgtm | looks\ (?:good|great)(?:\ to\ me)? | approved? | ship\ it | thanks | thank\ you
          | (?:nice|great|good)(?:\ (?:work|job))? | :?\+1:? | :shipit: | [👍🚀🎉✅\s.,!] )++""",
    re.IGNORECASE | re.VERBOSE,
)

_SIGN_OF_REQUEST = re.compile(
    r"""[?`] | ^\s*(?:[-*]|\d+\.)\s
      | \b(?: but | however | though | except | please | nits? | should | could | must | needs?
            | consider | maybe | once | after | before | if | add | fix | remove | rename )\b""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)


class _Conversation(NamedTuple):
    item: Feedback
    """As yet without text."""
    remarks: list[Remark]
    replies: list[str]
    """The bodies of ours that may be to it, the newest last."""


def collect(remote: Remote, pull: WholePull, trust: Trust) -> tuple[list[Feedback], list[str]]:
    """The feedback, and the author and URL of each text that is not trusted."""
    items, left_out = [], []
    for item, remarks, replies in _conversations(remote, pull, trust):
        said = _by_people(remarks)
        left_out += [f"{each.login}: {each.url}" for each in said if not _is_trusted(trust, each)]
        if trusted := list(filter(partial(_is_trusted, trust), said)):
            item.text = "\n\n".join(f"{each.login}: {each.body}" for each in trusted)
            item.version, item.url = version_of(remarks), trusted[0].url
            item.by_bot = all(each.by_bot for each in trusted)
            item.is_answered = any(bodies.has_key(body, item.fingerprint) for body in replies)
            item.earlier_reply = bodies.reply_text(replies[-1]) if replies else None
            items.append(item)
    return items, left_out


def _is_trusted(trust: Trust, remark: Remark) -> bool:
    login = remark.login.casefold()
    # An app's login ends in "[bot]" everywhere but in GraphQL.
    names = {login, f"{login}[bot]"} if remark.by_bot else {login}
    is_listed = not names.isdisjoint(name.casefold() for name in trust.bots)
    return is_listed or (not remark.by_bot and (trust.anyone or remark.by_writer))


def _conversations(remote: Remote, pull: WholePull, trust: Trust) -> Iterator[_Conversation]:
    lists: dict[FeedbackKind, list[Remark]] = {
        "review": remote.whole(pull.reviews, queries.REVIEWS, Listing[Remark], pull.id),
        "comment": remote.whole(pull.comments, queries.COMMENTS, Listing[Remark], pull.id),
    }
    remote.roles.fill_in(each for each in chain(*lists.values()) if each.body)
    replies = replies_among(lists["comment"])
    for thread in _open_threads(remote, pull, trust):
        remarks = thread.page.items
        item = Feedback(id=thread.id, kind="thread", text="", path=thread.path)
        item.line = thread.line or thread.original_line
        item.diff_hunk = remarks[0].diff_hunk if remarks else None
        leads = tuple(bodies.lead(remark.url) for remark in remarks)
        outside = [body for body in replies if body.replace("\r\n", "\n").startswith(leads)]
        yield _Conversation(item, remarks, outside + replies_among(remarks))
    for kind, remarks in lists.items():
        for remark in remarks:
            if not _ONLY_APPROVAL.fullmatch(remark.body):
                approves = remark.state == "APPROVED" and not _SIGN_OF_REQUEST.search(remark.body)
                item = Feedback(id=remark.id, kind=kind, text="", is_approval=approves)
                yield _Conversation(item, [remark], replies)


def _open_threads(remote: Remote, pull: WholePull, trust: Trust) -> Iterator[Thread]:
    for start in remote.whole(pull.threads, queries.THREADS, Listing[Thread], pull.id):
        remote.roles.fill_in(start.page.items)
        thread = read_thread(remote, start.id) if start.page.next_cursor else start
        if thread and (not thread.is_resolved or _went_on_after_we_resolved(thread, trust)):
            yield thread


def _went_on_after_we_resolved(thread: Thread, trust: Trust) -> bool:
    """A comment does not reopen a thread, and "that is not fixed" must be heard."""
    remarks = thread.page.items
    ours = [index for index, remark in enumerate(remarks) if _is_our_reply(remark)]
    if not ours:
        return False
    resolver = thread.resolved_by.login.removesuffix("[bot]") if thread.resolved_by else None
    return resolver in (None, remarks[ours[-1]].login) and any(
        _is_trusted(trust, remark) and not (remark.by_bot or _ONLY_APPROVAL.fullmatch(remark.body))
        for remark in _by_people(remarks[ours[-1] :])
    )


def read_thread(remote: Remote, thread_id: str) -> Thread | None:
    """With all its comments."""
    parts = list(remote.pages(queries.THREAD, Thread, id=thread_id))
    if not parts:
        return None
    parts[-1].page.nodes = [node for part in parts for node in part.page.nodes]
    remote.roles.fill_in(parts[-1].page.items)
    return parts[-1]


def replies_among(remarks: Iterable[Remark]) -> list[str]:
    """Also those that a person has edited since. Another machine may use another login."""
    return [each.body for each in remarks if each.by_member and bodies.is_marked(each.body)]


def _by_people(remarks: list[Remark]) -> list[Remark]:
    """Without our replies, and without what was never sent or has been set aside."""
    return [
        remark
        for remark in remarks
        if remark.body.strip()
        and remark.state not in ("PENDING", "DISMISSED")
        and not _is_our_reply(remark)
    ]


def _is_our_reply(remark: Remark) -> bool:
    return remark.by_member and bodies.is_reply(remark.body)


def version_of(remarks: list[Remark]) -> str:
    return bodies.digest("\n".join(f"{each.id} {each.body}" for each in _by_people(remarks)))
