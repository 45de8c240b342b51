"""The tables of `board.db`. Triggers keep the history, so that it is right after any SQL."""

_NOW = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"
_RANDOM_CHARACTER = "substr('abcdefghijklmnopqrstuvwxyz0123456789', 1 + abs(random() % 36), 1)"
_REVISIONS_KEPT = 10_000
_RELATIVES_OF_NEW = """id IN (
    SELECT new.parent
    UNION SELECT id FROM tickets WHERE parent = new.id
    UNION SELECT ticket FROM blockers WHERE blocker = new.id
)"""


def _touch(ticket: str) -> str:
    return f"""
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = {_NOW}, revision = (SELECT revision FROM board)
        WHERE id = {ticket};"""


def _revise(condition: str) -> str:
    """For tickets that read differently now, though nobody has edited them."""
    return f"""
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET revision = (SELECT revision FROM board) WHERE {condition};"""


MIGRATIONS = [
    (
        # The random id tells this board's T-1 from the T-1 of one that was here before.
        "CREATE TABLE board (id TEXT NOT NULL, revision INTEGER NOT NULL)",
        "INSERT INTO board VALUES (lower(hex(randomblob(4))), 0)",
        f"""CREATE TABLE tickets (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            title TEXT NOT NULL,
            body TEXT NOT NULL DEFAULT '',
            stage TEXT CHECK (stage IN ('backlog', 'blocked', 'in-progress', 'in-review')),
            closed INTEGER NOT NULL DEFAULT 0 CHECK (NOT closed OR stage IS NULL),
            assignee TEXT,
            position REAL NOT NULL,
            due TEXT CHECK (due IS date(due)),
            create_key TEXT UNIQUE,
            updated_at TEXT NOT NULL DEFAULT ({_NOW}),
            revision INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX tickets_by_stage ON tickets (stage, position)",
        "CREATE INDEX tickets_by_position ON tickets (position)",
        "CREATE INDEX tickets_by_revision ON tickets (revision)",
        f"""CREATE TABLE comments (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            ticket INTEGER NOT NULL REFERENCES tickets,
            author TEXT NOT NULL,
            body TEXT NOT NULL,
            mark TEXT,
            created_at TEXT NOT NULL DEFAULT ({_NOW})
        )""",
        "CREATE INDEX comments_by_ticket ON comments (ticket)",
        f"""CREATE TABLE moves (
            ticket INTEGER NOT NULL REFERENCES tickets,
            stage TEXT,
            at TEXT NOT NULL DEFAULT ({_NOW})
        )""",
        "CREATE INDEX moves_by_ticket ON moves (ticket)",
        f"""CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
            INSERT INTO moves (ticket, stage) VALUES (new.id, new.stage); {_touch("new.id")}
        END""",
        """CREATE TRIGGER ticket_moved AFTER UPDATE OF stage ON tickets
        WHEN old.stage IS NOT new.stage BEGIN
            INSERT INTO moves (ticket, stage) VALUES (new.id, new.stage);
        END""",
        f"""CREATE TRIGGER ticket_changed
        AFTER UPDATE OF title, body, stage, closed, assignee, due ON tickets
        BEGIN {_touch("new.id")} END""",
        f"CREATE TRIGGER comment_added AFTER INSERT ON comments BEGIN {_touch('new.ticket')} END",
        f"CREATE TRIGGER comment_edited AFTER UPDATE ON comments BEGIN {_touch('new.ticket')} END",
        f"CREATE TRIGGER comment_removed AFTER DELETE ON comments BEGIN {_touch('old.ticket')} END",
    ),
    (
        # After a restore, numbers and revisions are given out again. What is random is not.
        # The tickets that exist get no birth mark, because todo files refer to them without one.
        "ALTER TABLE tickets ADD COLUMN birth TEXT",
        f"""CREATE TRIGGER ticket_born AFTER INSERT ON tickets WHEN new.birth IS NULL BEGIN
            UPDATE tickets SET birth = {" || ".join([_RANDOM_CHARACTER] * 4)} WHERE id = new.id;
        END""",
        """CREATE TABLE revisions (
            number INTEGER PRIMARY KEY,
            stamp INTEGER NOT NULL DEFAULT (random())
        )""",
        "INSERT INTO revisions (number) SELECT revision FROM board",
        f"""CREATE TRIGGER board_revised AFTER UPDATE OF revision ON board BEGIN
            DELETE FROM revisions WHERE number >= new.revision;
            DELETE FROM revisions WHERE number <= new.revision - {_REVISIONS_KEPT};
            INSERT INTO revisions (number) VALUES (new.revision);
        END""",
    ),
    (
        "ALTER TABLE tickets ADD COLUMN parent INTEGER REFERENCES tickets",
        "CREATE INDEX tickets_by_parent ON tickets (parent) WHERE parent IS NOT NULL",
        """CREATE TABLE blockers (
            ticket INTEGER NOT NULL REFERENCES tickets,
            blocker INTEGER NOT NULL REFERENCES tickets,
            PRIMARY KEY (ticket, blocker)
        ) WITHOUT ROWID""",
        "CREATE INDEX blockers_by_blocker ON blockers (blocker)",
        f"CREATE TRIGGER blocker_added AFTER INSERT ON blockers BEGIN {_touch('new.ticket')} END",
        f"CREATE TRIGGER blocker_removed AFTER DELETE ON blockers BEGIN {_touch('old.ticket')} END",
        f"""CREATE TRIGGER blocker_edited AFTER UPDATE ON blockers
        BEGIN {_touch("old.ticket")} {_touch("new.ticket")} END""",
        f"""CREATE TRIGGER child_added AFTER INSERT ON tickets WHEN new.parent IS NOT NULL
        BEGIN {_revise("id = new.parent")} END""",
        f"""CREATE TRIGGER ticket_nested AFTER UPDATE OF parent ON tickets
        WHEN old.parent IS NOT new.parent
        BEGIN {_touch("new.id")} {_revise("id IN (old.parent, new.parent)")} END""",
        f"""CREATE TRIGGER relative_closed AFTER UPDATE OF closed ON tickets
        WHEN old.closed IS NOT new.closed BEGIN {_revise(_RELATIVES_OF_NEW)} END""",
        f"""CREATE TRIGGER ticket_removed AFTER DELETE ON tickets BEGIN
            DELETE FROM blockers WHERE ticket = old.id OR blocker = old.id;
            UPDATE tickets SET parent = NULL WHERE parent = old.id; {_revise("id = old.parent")}
        END""",
    ),
    ("ALTER TABLE tickets ADD COLUMN author TEXT",),
    (
        "ALTER TABLE tickets ADD COLUMN cancelled INTEGER NOT NULL DEFAULT 0",
        f"""CREATE TRIGGER ticket_cancelled AFTER UPDATE OF cancelled ON tickets
        WHEN old.cancelled IS NOT new.cancelled
        BEGIN {_touch("new.id")} {_revise(_RELATIVES_OF_NEW)} END""",
        """CREATE TRIGGER ticket_reopened AFTER UPDATE OF closed ON tickets
        WHEN new.cancelled AND NOT new.closed
        BEGIN UPDATE tickets SET cancelled = 0 WHERE id = new.id; END""",
    ),
]
