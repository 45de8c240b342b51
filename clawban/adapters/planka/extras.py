"""What only `show` tells of a card: its attachments and its links."""

from urllib.parse import quote

from clawban.adapters.planka.snapshot import Snapshot
from clawban.core.tickets import Attachment, Link

# Planka has no typed relations. A task can link a card, and its list's name tells how.
_OPPOSITES = {"blocked-by": "blocks", "blocks": "blocked-by", "parent": "child", "child": "parent"}


def attachments(snapshot: Snapshot, card_id: str) -> tuple[Attachment, ...]:
    return tuple(
        _upload(each.data.url) if each.type == "file" else Attachment(each.name, each.data.url)
        for each in snapshot.attachments
        if each.card_id == card_id
    )


def links(snapshot: Snapshot, card_id: str) -> tuple[Link, ...]:
    found = []
    for task in snapshot.tasks:
        task_list = snapshot.task_lists[task.task_list_id]
        relation = "-".join(task_list.name.casefold().split())
        if task.linked_card_id == card_id:
            opposite = _OPPOSITES.get(relation, "related")
            found.append(_link(snapshot, opposite, task_list.card_id, None))
        elif task.linked_card_id and task_list.card_id == card_id:
            known = relation if relation in _OPPOSITES else "related"
            found.append(_link(snapshot, known, task.linked_card_id, task.name))
    return tuple(dict.fromkeys(found))


def _upload(url: str) -> Attachment:
    """The URL ends in the file's own name, which Planka leaves unescaped."""
    folder, _, filename = url.rpartition("/")
    return Attachment(filename, f"{folder}/{quote(filename)}")


def _link(snapshot: Snapshot, relation: str, card_id: str, last_title: str | None) -> Link:
    if card_id not in snapshot.records:
        return Link(relation, snapshot.url(card_id), last_title)
    card = snapshot.card(card_id)
    return Link(relation, card.id, card.title, card.closed)
