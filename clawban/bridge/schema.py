"""The tables of `catalog.db`."""

# Random, so that a catalog which was deleted and rebuilt never repeats a version.
_NEW_VERSION = "BEGIN UPDATE listing SET version = random(); END"

MIGRATIONS = [
    (
        """CREATE TABLE listing (
            scope TEXT NOT NULL,
            cursor TEXT,
            complete_at REAL NOT NULL,
            rotated_until REAL NOT NULL,
            version INTEGER NOT NULL
        )""",
        "INSERT INTO listing VALUES ('', NULL, 0, 0, random())",
        """CREATE TABLE threads (
            uid TEXT PRIMARY KEY,
            stage TEXT,
            card TEXT NOT NULL,
            comments TEXT NOT NULL DEFAULT '[]',
            unread INTEGER NOT NULL DEFAULT 0,
            unexamined INTEGER NOT NULL DEFAULT 0,
            read_at REAL NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX threads_by_stage ON threads (stage)",
        "CREATE INDEX unread_threads ON threads (unread) WHERE unread",
        "CREATE INDEX unexamined_threads ON threads (unexamined) WHERE unexamined",
        f"CREATE TRIGGER thread_added AFTER INSERT ON threads {_NEW_VERSION}",
        f"CREATE TRIGGER thread_removed AFTER DELETE ON threads {_NEW_VERSION}",
        f"""CREATE TRIGGER thread_changed AFTER UPDATE ON threads
        WHEN (old.card, old.comments) != (new.card, new.comments) {_NEW_VERSION}""",
    ),
]
