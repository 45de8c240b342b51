"""Cards and comments as JSON, for the catalog."""

import json
from collections.abc import Iterable
from datetime import date, datetime

from clawban.core.marks import Mark
from clawban.core.tickets import Card, Comment, Stage, Thread


def dump_card(card: Card) -> str:
    return json.dumps(card._asdict(), default=str)


def dump_comments(comments: Iterable[Comment]) -> str:
    return json.dumps(
        [
            c._asdict() | {"claimed_mark": c.claimed_mark and c.claimed_mark.encode()}
            for c in comments
        ],
        default=str,
    )


def load_card(text: str) -> Card:
    values = json.loads(text)
    values.update(
        stage=values["stage"] and Stage(values["stage"]),
        updated_at=datetime.fromisoformat(values["updated_at"]),
        due=values["due"] and date.fromisoformat(values["due"]),
        assignees=tuple(values["assignees"]),
        labels=tuple(values["labels"]),
    )
    return Card(**values)


def load_thread(card: str, comments: str) -> Thread:
    loaded = []
    for values in json.loads(comments):
        values.update(
            created_at=datetime.fromisoformat(values["created_at"]),
            claimed_mark=values["claimed_mark"] and Mark.decode(values["claimed_mark"]),
        )
        loaded.append(Comment(**values))
    return Thread(load_card(card), tuple(loaded))
