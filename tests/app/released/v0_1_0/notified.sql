BEGIN TRANSACTION;
CREATE TABLE targets (target TEXT PRIMARY KEY);
INSERT INTO "targets" VALUES('353591278d324c');
CREATE TABLE told (
            target TEXT, ticket TEXT, question TEXT, PRIMARY KEY (target, ticket, question)
        );
INSERT INTO "told" VALUES('353591278d324c','1','ebbcf9f6');
INSERT INTO "told" VALUES('353591278d324c','2','df9e494b');
COMMIT;
PRAGMA user_version = 1;
