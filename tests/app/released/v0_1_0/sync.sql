BEGIN TRANSACTION;
CREATE TABLE answers (
            key TEXT PRIMARY KEY,
            ref TEXT NOT NULL,
            question TEXT,
            text TEXT NOT NULL,
            done INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "answers" VALUES('d1ce814f68d4963e','local:35e1e737#1','ebbcf9f6','Postgres',1);
INSERT INTO "answers" VALUES('244f7bc23e1f37cb','local:35e1e737#2','df9e494b','Plain text',0);
CREATE TABLE last_read (modified_ns INTEGER, size INTEGER, inode TEXT);
INSERT INTO "last_read" VALUES(1798350525949163620,1411,'2181289');
CREATE INDEX waiting_answers ON answers (ref) WHERE NOT done;
COMMIT;
PRAGMA user_version = 1;
