BEGIN TRANSACTION;
CREATE TABLE marks (mark TEXT, number INTEGER, PRIMARY KEY (mark, number));
CREATE TABLE progress (scope TEXT PRIMARY KEY, read_through INTEGER NOT NULL);
COMMIT;
PRAGMA user_version = 1;
