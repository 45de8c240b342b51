BEGIN TRANSACTION;
CREATE TABLE answers (
            key TEXT PRIMARY KEY,
            ref TEXT NOT NULL,
            question TEXT,
            text TEXT NOT NULL,
            done INTEGER NOT NULL DEFAULT 0
        , noted INTEGER NOT NULL DEFAULT 0);
INSERT INTO "answers" VALUES('190d9c4ca7b6c584','local:dbb67be0#4~89f7','0c5a1e37','On names.',1,0);
INSERT INTO "answers" VALUES('05dee66b7f218b77','local:dbb67be0#2~jrtl','eb289384','Plain text',0,0);
CREATE TABLE attempts (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            at TEXT NOT NULL, PRIMARY KEY (ref, field, base, value)
        );
CREATE TABLE bases (ref TEXT PRIMARY KEY, base TEXT NOT NULL);
INSERT INTO "bases" VALUES('local:dbb67be0#6~3a84','1a2d7e86d8a');
INSERT INTO "bases" VALUES('local:dbb67be0#7~2q2h','1a2d7e86d8d');
INSERT INTO "bases" VALUES('local:dbb67be0#8~4yma','1a2d7e86d90');
INSERT INTO "bases" VALUES('local:dbb67be0#10~murc','1a2d7e86d95');
INSERT INTO "bases" VALUES('local:dbb67be0#1~7bov','1a2d7e86f33');
INSERT INTO "bases" VALUES('local:dbb67be0#2~jrtl','1a2d7e87273');
INSERT INTO "bases" VALUES('local:dbb67be0#3~cyvu','1a2d7e8727e');
INSERT INTO "bases" VALUES('local:dbb67be0#9~i2pp','1a2d7e87262');
INSERT INTO "bases" VALUES('local:dbb67be0#4~89f7','1a2d7e87382');
INSERT INTO "bases" VALUES('local:dbb67be0#5~5yeu','1a2d7e873d4');
CREATE TABLE creations (key TEXT PRIMARY KEY, ref TEXT NOT NULL);
CREATE TABLE edits (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            PRIMARY KEY (ref, field, base, value)
        );
INSERT INTO "edits" VALUES('local:dbb67be0#5~5yeu','title','1a2d7e86d87','Add a mascot');
INSERT INTO "edits" VALUES('local:dbb67be0#5~5yeu','title','1a2d7e8736f','Add a logo');
CREATE TABLE first_bases (ref TEXT PRIMARY KEY, base TEXT NOT NULL);
INSERT INTO "first_bases" VALUES('local:dbb67be0#1~7bov','1a2d7e86d7c');
INSERT INTO "first_bases" VALUES('local:dbb67be0#2~jrtl','1a2d7e86d7f');
INSERT INTO "first_bases" VALUES('local:dbb67be0#3~cyvu','1a2d7e86d81');
INSERT INTO "first_bases" VALUES('local:dbb67be0#4~89f7','1a2d7e86d84');
INSERT INTO "first_bases" VALUES('local:dbb67be0#5~5yeu','1a2d7e86d87');
INSERT INTO "first_bases" VALUES('local:dbb67be0#6~3a84','1a2d7e86d8a');
INSERT INTO "first_bases" VALUES('local:dbb67be0#7~2q2h','1a2d7e86d8d');
INSERT INTO "first_bases" VALUES('local:dbb67be0#8~4yma','1a2d7e86d90');
INSERT INTO "first_bases" VALUES('local:dbb67be0#9~i2pp','1a2d7e86d92');
INSERT INTO "first_bases" VALUES('local:dbb67be0#10~murc','1a2d7e86d95');
CREATE TABLE hints (key TEXT PRIMARY KEY);
CREATE TABLE last_clean (checksum TEXT);
INSERT INTO "last_clean" VALUES('local:dbb67be0 1703 52242112');
CREATE TABLE last_read (modified_ns INTEGER, size INTEGER, inode TEXT);
INSERT INTO "last_read" VALUES(1798918665187727120,1703,'2204929');
CREATE TABLE versions (part TEXT PRIMARY KEY, version INT);
INSERT INTO "versions" VALUES('sync',5);
CREATE INDEX waiting_answers ON answers (ref) WHERE NOT done;
COMMIT;
PRAGMA user_version = 0;
