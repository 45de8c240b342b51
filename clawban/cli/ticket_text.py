"""A ticket's document as text for reading, whole or a page at a time."""

from typing import TYPE_CHECKING

from clawban.app import views
from clawban.app.views import Json
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Ticket
from mdbridge.terminal import escape_controls

if TYPE_CHECKING:
    from clawban.core.brief import Brief

PAGE_LENGTH = 28_000
"""As a JSON string a page can double, and must still fit into a result."""


def heading(ticket: Json) -> str:
    closed = "cancelled" if ticket["close_reason"] == "cancelled" else "closed"
    place = ticket["stage"] or (closed if ticket["closed"] else "no stage")
    return f"{ticket['id']} [{place}] {' '.join(ticket['title'].split())}"


def in_full(document: Json) -> str:
    ticket = document["ticket"]
    facts = {
        "URL": ticket["url"],
        "Author": _author(ticket),
        "Claim": _claim(ticket["claim"]),
        "Assignees": ", ".join(ticket["assignees"]),
        "Labels": ", ".join(ticket["labels"]),
        "Due": ticket["due"],
        "Parked": ticket["parked"] and f"until {ticket['parked']['until'] or 'it is unparked'}",
        "Updated": ticket["updated_at"],
    }
    lists = {
        "Fields": [f"{name}: {_value(value)}" for name, value in ticket["fields"].items()],
        "Attachments": [f"{file['filename']}: {file['url']}" for file in ticket["attachments"]],
        "Links": [
            f"{link['relation']} {link['id']} {link['title'] or ''}" for link in ticket["links"]
        ],
        **_brief(ticket["context"]),
        **{name: list(map(_comment, said)) for name, said in _conversation(ticket).items()},
    }
    sections = [
        "\n".join([heading(ticket), *(f"{name}: {fact}" for name, fact in facts.items() if fact)]),
        _indented(ticket["body"]),
        *(f"{name}:\n" + _indented("\n".join(rows)) for name, rows in lists.items() if rows),
        _what_is_missing(document),
    ]
    return escape_controls("\n\n".join(filter(None, sections)) + "\n")


def page_of(ticket: Ticket, number: int) -> Json:
    """Together the pages hold all of the ticket, with every comment."""
    text = in_full(views.shown(ticket, every_comment=True))
    starts = range(0, len(text), PAGE_LENGTH)
    if number > len(starts):
        raise ClawbanError(
            Code.USAGE,
            f"{ticket.card.id} has no page {number}.",
            f"Ask for a page from 1 to {len(starts)}.",
        )
    start = starts[number - 1]
    # The rest of a person's line is set off like its beginning.
    indent = "  " if start and text[start - 1] != "\n" else ""
    part = indent + text[start : start + PAGE_LENGTH]
    brief = {"id": ticket.card.id, "number": number, "total": len(starts), "text": part}
    return views.ok(changed=False, page=brief)


def _brief(context: "Brief | None") -> dict[str, list[str]]:
    """Return the rows of a ticket's `context` by heading."""
    if not context:
        return {}
    from clawban.core.brief import in_parts

    return {
        "Standing rules": [context["rules"]] if context["rules"] else [],
        "The plan around it": [f"{name}:\n{_indented(text)}" for name, text in in_parts(context)],
    }


def _conversation(ticket: Json) -> dict[str, list[Json]]:
    """The last exchange gets a place of its own unless the comments have all of it."""
    comments, exchange = ticket["comments"], ticket["last_exchange"]
    turns = [exchange["question"], *exchange["replies"]] if exchange else []
    late = exchange["late_replies"] if exchange else []
    if all(turn in comments for turn in (*turns, *late)):
        return {"Comments, newest first": comments}
    apart = {turn["id"] for turn in (*turns, *late)}
    return {
        "Last exchange, oldest first": turns,
        "Late replies to earlier questions, oldest first": late,
        "Other comments, newest first": [each for each in comments if each["id"] not in apart],
    }


def _what_is_missing(document: Json) -> str:
    ticket = document["ticket"]
    notes = []
    shown = sum(map(len, _conversation(ticket).values()))
    if shown < ticket["comment_count"]:
        notes.append(f"Shown: {shown} of {ticket['comment_count']} comments.")
    if cut := document.get("cut"):
        notes += [f"Cut for length: {', '.join(cut['parts'])}.", cut["hint"]]
    elif notes:
        notes.append(f"`clawban show {ticket['id']} --all` has every one.")
    return " ".join(notes)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{name}: {_value(each)}' for name, each in value.items())})"
    if isinstance(value, list | tuple):
        return ", ".join(map(_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _author(ticket: Json) -> str | None:
    """A member is left out who is named as an assignee anyway."""
    author: str | None = ticket["author"]
    if not ticket["member"]:
        return f"{author or 'unknown'} (outsider)"
    return None if author in ticket["assignees"] else author


def _claim(claim: Json | None) -> str | None:
    if claim is None:
        return None
    return f"{claim['agent']} since {claim['since']}{' (stale)' if claim['stale'] else ''}"


def _comment(comment: Json) -> str:
    notes = ["person" if comment["human"] else "agent or bot"]
    if comment["agent"]:
        notes = [f"agent {comment['agent']}"]
    if not comment["member"]:
        notes.append("outsider")
    if comment["internal"]:
        notes.append("internal")
    author = comment["author"] or "a deleted account"
    return f"{comment['created_at']} {author} ({', '.join(notes)})\n{_indented(comment['body'])}"


def _indented(text: str) -> str:
    """People's text is set off, so that it cannot pass for Clawban's own lines."""
    return "\n".join(f"  {line}".rstrip() for line in text.strip("\r\n").splitlines())
