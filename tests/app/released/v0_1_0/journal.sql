BEGIN TRANSACTION;
CREATE TABLE attempts (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            at TEXT NOT NULL, PRIMARY KEY (ref, field, base, value)
        );
INSERT INTO "attempts" VALUES('local:35e1e737#3','title','1a2b60b2cdd','Rewrite search','2026-12-27T05:48:39.948000+00:00');
INSERT INTO "attempts" VALUES('local:35e1e737#4','state','1a2b60b2e98','closed','2026-12-27T05:48:35.864000+00:00');
INSERT INTO "attempts" VALUES('local:35e1e737#3','title','1a2b60b4a67','Speed up search','2026-12-27T05:48:42.983000+00:00');
CREATE TABLE bases (ref TEXT PRIMARY KEY, base TEXT NOT NULL);
INSERT INTO "bases" VALUES('local:35e1e737#2','1a2b60b3d14');
INSERT INTO "bases" VALUES('local:35e1e737#1','1a2b60b4a7c');
INSERT INTO "bases" VALUES('local:35e1e737#4','1a2b60b4a68');
INSERT INTO "bases" VALUES('local:35e1e737#6','1a2b60b4a69');
INSERT INTO "bases" VALUES('local:35e1e737#3','1a2b60b55cd');
INSERT INTO "bases" VALUES('local:35e1e737#5','1a2b60b518d');
CREATE TABLE creations (key TEXT PRIMARY KEY, ref TEXT NOT NULL);
INSERT INTO "creations" VALUES('e9e3eb664e968465','local:35e1e737#6');
CREATE TABLE edits (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            PRIMARY KEY (ref, field, base, value)
        );
INSERT INTO "edits" VALUES('local:35e1e737#3','title','1a2b60b2cdd','Rewrite search');
INSERT INTO "edits" VALUES('local:35e1e737#4','state','1a2b60b2e98','closed');
INSERT INTO "edits" VALUES('local:35e1e737#3','title','1a2b60b4a67','Speed up search');
COMMIT;
PRAGMA user_version = 1;
