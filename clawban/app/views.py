"""Turns results into the JSON documents that `--json` and MCP print."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from clawban.core.conversation import ReopenBy, last_exchange
from clawban.core.errors import ClawbanError
from clawban.core.pauses import parking_of
from clawban.core.tickets import Card, Claim, Comment, Thread, Ticket, VerbResult

if TYPE_CHECKING:
    from clawban.core.selection import NoWork, Waiting
    from mdbridge.sync.report import Report

Json = dict[str, Any]

SHOWN_COMMENTS = 10
_NAMED = 5


def ok(**fields: object) -> Json:
    """Return the document of a command that succeeded."""
    return {"status": "ok", **fields}


def info(code: str, message: str, **fields: object) -> Json:
    """Return the document of a command that found nothing to do, which is no error."""
    return {"status": "info", "code": code, "message": message, "ticket": None, **fields}


def error(failure: ClawbanError) -> Json:
    return {
        "status": "error",
        "code": failure.code.value,
        "message": failure.message,
        "hint": failure.hint,
        **failure.details,
    }


def no_work(found: "NoWork") -> Json:
    """Return the document of a `next` that found no ready ticket, with the reasons."""
    message = "No ticket is ready in the backlog."
    plan: Json = {}
    if found.waiting:
        message += f" {_waiting_notice(found.waiting)}"
        plan["waiting"] = list(map(_waiting, found.waiting))
    if any(each.stalled_by for each in found.waiting):
        message += " A cancelled ticket frees none, until a person removes the relation to it."
    if found.unvetted:
        message += (
            " From outsiders, and not ready until a member comments or changes the stage: "
            f"{_first_few(found.unvetted, ', ')}."
        )
        plan["unvetted"] = list(found.unvetted)
    if skipped := [*(each.id for each in found.waiting), *found.unvetted]:
        plan["skipped"] = skipped
    if found.cycle:
        message += (
            f" These wait for each other, until a person parts them: {' → '.join(found.cycle)}."
        )
        plan["cycle"] = list(found.cycle)
    if found.unstaged:
        message += f" {unstaged_notice(found.unstaged, found.staging_hint)}"
    return info("no_work", message, unstaged=found.unstaged, **plan)


def no_reply(ticket: str) -> Json:
    """Return the document of a `wait` that timed out."""
    return info("no_reply", f"No reply on {ticket} was seen before the time ran out.")


def unstaged_notice(unstaged: int, staging_hint: str) -> str:
    """Return a sentence on how many open tickets have no stage, followed by the hint."""
    tickets = "1 open ticket has" if unstaged == 1 else f"{unstaged} open tickets have"
    return f"{tickets} no stage. {staging_hint}"


def written(outcome: VerbResult) -> Json:
    """Return the document of a write: the ticket, its claim, and whether anything changed."""
    return ok(changed=outcome.changed, ticket=card(outcome.card) | {"claim": claim(outcome.claim)})


def shown(ticket: Ticket, *, every_comment: bool = False) -> Json:
    """Return the document of `show` and `next`: a ticket in full, with its last ten comments."""
    comments = ticket.comments
    listed = comments if every_comment else _newest_comments(ticket)
    details = {
        "author": ticket.card.author,
        "member": ticket.card.member,
        "body": ticket.card.body,
        "updated_at": timestamp(ticket.card.updated_at),
        "due": ticket.card.due and ticket.card.due.isoformat(),
        "parked": parked(Thread(ticket.card, ticket.comments)),
        "claim": claim(ticket.claim),
        "assignees": list(ticket.card.assignees),
        "labels": list(ticket.card.labels),
        "attachments": [attachment._asdict() for attachment in ticket.attachments],
        "links": [
            {"relation": link.relation, "id": link.id, "title": link.title} for link in ticket.links
        ],
        "fields": _fields(ticket),
        "context": ticket.context,
        "last_exchange": _last_exchange(ticket),
        "comment_count": len(comments),
        "comments": list(map(_comment, reversed(listed))),
    }
    return ok(changed=False, ticket=card(ticket.card) | details)


def card(card: Card) -> Json:
    """Return the fields that every document has for a ticket."""
    return {
        "id": card.id,
        "title": card.title,
        "stage": card.stage and card.stage.value,
        "state": card.state,
        "closed": card.closed,
        "close_reason": card.close_reason,
        "url": card.url,
    }


def parked(thread: Thread) -> Json | None:
    """Return until when the ticket is parked, or None if it is not."""
    parking = parking_of(thread)
    return parking and {"until": parking.until and parking.until.isoformat()}


def awaited(ids: Sequence[str], cancelled: Collection[str]) -> list[str]:
    """Return the ids that a ticket waits for as people read them, as in "T-1 (cancelled)"."""
    return [f"{each} (cancelled)" if each in cancelled else each for each in ids]


def claim(held: Claim | None) -> Json | None:
    return held and {"agent": held.agent, "since": timestamp(held.since), "stale": held.stale}


def steps(report: "Report") -> list[Json]:
    """Return an event for each step that a pass took."""
    return [
        {"event": each.action, "ticket": each.ticket, "text": each.text} for each in report.events
    ]


def held(report: "Report") -> list[Json]:
    """Return an event for each edit that a pass held."""
    return [{"event": "held", **step._asdict()} for step in report.held]


def timestamp(moment: datetime) -> str:
    """Format a time in UTC, as in "2027-01-15T09:30:00Z"."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _waiting(ticket: "Waiting") -> Json:
    stalled = {"stalled_by": list(ticket.stalled_by)} if ticket.stalled_by else {}
    return {"id": ticket.id, "waits_for": list(ticket.waits_for), **stalled}


def _waiting_notice(waiting: "Sequence[Waiting]") -> str:
    """Return a sentence such as "1 ticket waits: T-3 for T-1, T-2." for the first few."""
    named = (f"{id_} for {_first_few(awaited(on, stalls), ', ')}" for id_, on, stalls in waiting)
    count = "1 ticket waits" if len(waiting) == 1 else f"{len(waiting)} tickets wait"
    return f"{count}: {_first_few(list(named), '; ')}."


def _first_few(items: Sequence[str], separator: str) -> str:
    """Join the first five items, and count the rest: "a, b, c, d, e, and 2 more"."""
    more = [f"and {len(items) - _NAMED} more"] if len(items) > _NAMED else []
    return separator.join([*items[:_NAMED], *more])


def _fields(ticket: Ticket) -> Json:
    """Return a ticket's custom fields by name. A repeated name gets a number: "Size (2)"."""
    fields: Json = {}
    for name, value in ticket.fields:
        names = chain([name], (f"{name} ({number})" for number in count(2)))
        fields[next(each for each in names if each not in fields)] = value
    return fields


def _newest_comments(ticket: Ticket) -> list[Comment]:
    """Return the last ten comments, oldest first. Members' comments push outsiders' out."""
    said = [comment for comment in ticket.comments if not comment.is_former_description]
    by_rank = sorted(said, key=lambda comment: comment.member or ticket.outsiders_reply)
    kept = {comment.id for comment in by_rank[-SHOWN_COMMENTS:]}
    return [comment for comment in said if comment.id in kept]


def _last_exchange(ticket: Ticket) -> Json | None:
    """Return the ticket's newest question or completion with its replies, if it has one."""
    reopen_by = ReopenBy.ANYONE if ticket.outsiders_reply else ReopenBy.MEMBERS
    exchange = last_exchange(Thread(ticket.card, ticket.comments), reopen_by)
    return exchange and {
        "kind": exchange.kind.value,
        "question": _comment(exchange.question),
        "replies": list(map(_comment, exchange.replies)),
        "late_replies": list(map(_comment, exchange.late_replies)),
    }


def _comment(comment: Comment) -> Json:
    reply = {"reply_to": comment.reply_to} if comment.reply_to else {}
    return {
        "id": comment.id,
        "author": comment.author,
        "agent": comment.agent,
        "human": comment.human,
        "member": comment.member,
        "internal": comment.internal,
        "created_at": timestamp(comment.created_at),
        "body": comment.body,
        **reply,
    }
