"""A ticket as readable text."""

from clawban.app import views


def heading(ticket: views.Json) -> str:
    place = ticket["stage"] or ("closed" if ticket["closed"] else "no stage")
    return f"{ticket['id']} [{place}] {' '.join(ticket['title'].split())}"


def in_full(ticket: views.Json) -> str:
    facts = {
        "URL": ticket["url"],
        "Assignees": ", ".join(ticket["assignees"]),
        "Labels": ", ".join(ticket["labels"]),
        "Due": ticket["due"],
        "Updated": ticket["updated_at"],
    }
    lists = {
        "Attachments": [f"{file['filename']}: {file['url']}" for file in ticket["attachments"]],
        "Links": [
            f"{link['relation']} {link['id']} {link['title'] or ''}" for link in ticket["links"]
        ],
        "Comments, newest first": [_comment(comment) for comment in ticket["comments"]],
    }
    sections = [
        "\n".join([heading(ticket), *(f"{name}: {fact}" for name, fact in facts.items() if fact)]),
        _indented(ticket["body"]),
        *(f"{name}:\n" + _indented("\n".join(rows)) for name, rows in lists.items() if rows),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _comment(comment: views.Json) -> str:
    notes = ["person" if comment["human"] else "agent or bot"]
    if not comment["member"]:
        notes.append("outsider")
    if comment["internal"]:
        notes.append("internal")
    author = comment["author"] or "a deleted account"
    return f"{comment['created_at']} {author} ({', '.join(notes)})\n{_indented(comment['body'])}"


def _indented(text: str) -> str:
    """People's text is set off, so that it cannot pass for Clawban's own lines."""
    return "\n".join(f"  {line}".rstrip() for line in text.strip("\r\n").splitlines())
