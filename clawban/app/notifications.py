"""Tells the person of each new question and finished ticket, once for each target."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from clawban.app.failures import explained
from clawban.app.layout import Layout
from clawban.bridge.catalog import Catalog
from clawban.bridge.tracker import question_text
from clawban.core.conversation import Conversation, ReopenBy
from clawban.core.errors import ClawbanError
from clawban.core.marks import derive_key
from clawban.core.tickets import WAITING, Card, Stage
from clawban.lock import Lock
from mdbridge.database import Database
from mdbridge.sync.report import Report
from mdbridge.terminal import escape_controls

if TYPE_CHECKING:
    from apprise import Apprise

VARIABLE = "CLAWBAN_NOTIFY"

_MOST_SINGLE_MESSAGES = 5
_LONGEST_TEXT = 1000

# A target's URL holds a secret, so only its hash is stored.
_MIGRATIONS = [
    (
        "CREATE TABLE targets (target TEXT PRIMARY KEY)",
        """CREATE TABLE told (
            target TEXT, ticket TEXT, question TEXT, PRIMARY KEY (target, ticket, question)
        )""",
    ),
]


class _Target:
    """One URL of `CLAWBAN_NOTIFY`, to which messages are sent.

    A failure is never explained, since a plugin's error can quote the URL and its secret.
    """

    def __init__(self, number: int, url: str, sender: "Apprise", project: str) -> None:
        self.number = number
        self.url = url
        self.is_usable = False
        self._sender = sender
        self._project = escape_controls(project)
        with suppress(Exception):
            self.is_usable = sender.add(url)

    def send(self, title: str, body: str) -> bool:
        """Send one message under the project's name, and tell whether that worked."""
        from apprise import NotifyFormat

        title = f"[{self._project}] {title}"
        with suppress(Exception):
            return bool(self._sender.notify(body, title, body_format=NotifyFormat.TEXT))
        return False


class _Notification(NamedTuple):
    """The news that one ticket asks a question, or is ready for review."""

    card: Card
    question: str
    """Its id."""
    text: str

    @property
    def headline(self) -> str:
        news = "asks" if self.card.stage is Stage.BLOCKED else "is ready for review"
        return f"{self.card.id} {news}: {' '.join(self.card.title.split())}"


def open_sent_log(layout: Layout) -> Database:
    """Open the tables of `state.db` that record which notifications each target has had."""
    return Database(layout.state_db, _MIGRATIONS, part="notifications")


def notify(layout: Layout, catalog: Catalog, reopen_by: ReopenBy, report: Report) -> bool:
    """Send each target the open questions that it has not had. Return False if any is unsent."""
    if not (targets := _usable_targets(layout, report.warn)):
        return True
    try:
        with explained():
            failed = _send_to_all(
                layout, list(_open_questions(catalog, reopen_by)), targets, report
            )
    except ClawbanError as error:
        report.warn(f"Notifications have to wait. {error.message} {error.hint}")
        return False
    for target in failed:
        report.warn(f"Target {target.number} of {VARIABLE} failed. The next sync tries again.")
    return not failed


def send_message(layout: Layout, title: str, body: str, warn: Callable[[str], None]) -> None:
    """Send one message to each target, with no second try."""
    for target in _usable_targets(layout, warn):
        if not target.send(escape_controls(title), escape_controls(_cut(body))):
            warn(f"Target {target.number} of {VARIABLE} failed.")


def _usable_targets(layout: Layout, warn: Callable[[str], None]) -> list[_Target]:
    """Return the targets of `CLAWBAN_NOTIFY` that apprise can use, and warn of the others."""
    if not (urls := os.environ.get(VARIABLE, "").strip()):
        return []
    try:
        listed = _parse_targets(urls, layout.home.name)
    except ImportError:
        warn(
            f"{VARIABLE} is set, but nothing can be sent without apprise. "
            "Install Clawban with its extra: `clawban[notify]`."
        )
        return []
    for target in listed:
        if not target.is_usable:
            warn(f"Target {target.number} of {VARIABLE} is no URL that apprise can use.")
    return [target for target in listed if target.is_usable]


def _parse_targets(urls: str, project: str) -> list[_Target]:
    from apprise import Apprise  # It comes with an extra, and is slow to import.
    from apprise.utils.parse import parse_urls

    found = parse_urls(urls)  # type: ignore[no-untyped-call]
    return [_Target(number, url, Apprise(), project) for number, url in enumerate(found, start=1)]


def _send_to_all(
    layout: Layout,
    notifications: Sequence[_Notification],
    targets: Sequence[_Target],
    report: Report,
) -> list[_Target]:
    """Send each target the notifications that it has not had. Return the targets that failed."""
    written_now = {event.ticket for event in report.events if event.action == "asked"}
    old = [
        notification for notification in notifications if notification.card.id not in written_now
    ]
    with Lock(layout.notify_lock), closing(open_sent_log(layout)) as db:
        return [
            t
            for t in targets
            if not _send_unsent(t, _SentLog(db, derive_key(t.url), old), notifications)
        ]


class _SentLog:
    """The notifications that one target has had."""

    def __init__(self, db: Database, target: str, old: Sequence[_Notification]) -> None:
        """Open a target's log. A new or forgotten target's starts with `old`, to spare it those."""
        self._db = db
        self._target = target
        with db.transaction():
            if db.execute("INSERT OR IGNORE INTO targets VALUES (?)", (target,)).rowcount:
                self.record(old)

    def holds(self, notification: _Notification) -> bool:
        query = "SELECT 1 FROM told WHERE (target, ticket, question) = (?, ?, ?)"
        return bool(self._db.value(query, *self._row(notification)))

    def record(self, notifications: Sequence[_Notification]) -> None:
        with self._db.transaction():
            self._db.executemany("INSERT INTO told VALUES (?, ?, ?)", map(self._row, notifications))

    def _row(self, notification: _Notification) -> tuple[str, str, str]:
        return self._target, notification.card.uid, notification.question


def _send_unsent(target: _Target, sent: _SentLog, notifications: Sequence[_Notification]) -> bool:
    """Send a target what it has not had, in one message if that is much. Tell whether all went."""
    due = [notification for notification in notifications if not sent.holds(notification)]
    for batch in (
        [due] if len(due) > _MOST_SINGLE_MESSAGES else [[notification] for notification in due]
    ):
        if not target.send(*map(escape_controls, _message(batch))):
            return False
        sent.record(batch)
    return True


def _message(notifications: Sequence[_Notification]) -> tuple[str, str]:
    """Return the title and the body of the message for one notification, or for several."""
    if len(notifications) > 1:
        headlines = "\n".join(notification.headline for notification in notifications)
        return f"{len(notifications)} tickets wait for you", _cut(headlines)
    [notification] = notifications
    return notification.headline, "\n\n".join(
        filter(None, (_cut(notification.text), notification.card.url))
    )


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} …"


def _open_questions(catalog: Catalog, reopen_by: ReopenBy) -> Iterator[_Notification]:
    for thread in catalog.threads(*WAITING):
        if question := Conversation(thread, reopen_by).open_question:
            yield _Notification(thread.card, question.id, question_text(question))
