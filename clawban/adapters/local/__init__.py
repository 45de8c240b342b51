"""The embedded board: one SQLite file, with no account and no server."""
