BEGIN TRANSACTION;
CREATE TABLE board (id TEXT NOT NULL, revision INTEGER NOT NULL);
INSERT INTO "board" VALUES('35e1e737',18);
CREATE TABLE comments (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            ticket INTEGER NOT NULL REFERENCES tickets,
            author TEXT NOT NULL,
            body TEXT NOT NULL,
            mark TEXT,
            created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
        );
INSERT INTO "comments" VALUES(1,1,'me','**Clarification needed**

Redis or Postgres?','v1:ask:ebbcf9f6e928bd','2026-12-27T05:48:39.145Z');
INSERT INTO "comments" VALUES(2,2,'me','**Clarification needed**

HTML or plain text?','v1:ask:df9e494b6ad1bc','2026-12-27T05:48:39.571Z');
INSERT INTO "comments" VALUES(3,3,'me','Add an index first.','v1:suggest:b451d3b30205b4','2026-12-27T05:48:39.948Z');
INSERT INTO "comments" VALUES(4,1,'me','Postgres','v1:answer:ca82f64bbd6812:ebbcf9f6','2026-12-27T05:48:42.931Z');
INSERT INTO "comments" VALUES(5,5,'me','**Clarification needed**

Which currency?','v1:ask:8cb51a5d2e9b02','2026-12-27T05:48:44.808Z');
CREATE TABLE moves (
            ticket INTEGER NOT NULL REFERENCES tickets,
            stage TEXT,
            at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
        );
INSERT INTO "moves" VALUES(1,'backlog','2026-12-27T05:48:34.778Z');
INSERT INTO "moves" VALUES(2,'backlog','2026-12-27T05:48:35.103Z');
INSERT INTO "moves" VALUES(3,'backlog','2026-12-27T05:48:35.421Z');
INSERT INTO "moves" VALUES(4,'backlog','2026-12-27T05:48:35.864Z');
INSERT INTO "moves" VALUES(5,'backlog','2026-12-27T05:48:36.221Z');
INSERT INTO "moves" VALUES(1,'blocked','2026-12-27T05:48:39.146Z');
INSERT INTO "moves" VALUES(2,'blocked','2026-12-27T05:48:39.572Z');
INSERT INTO "moves" VALUES(4,NULL,'2026-12-27T05:48:42.984Z');
INSERT INTO "moves" VALUES(6,'backlog','2026-12-27T05:48:42.985Z');
INSERT INTO "moves" VALUES(1,'backlog','2026-12-27T05:48:43.004Z');
INSERT INTO "moves" VALUES(5,'blocked','2026-12-27T05:48:44.813Z');
CREATE TABLE tickets (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            title TEXT NOT NULL,
            body TEXT NOT NULL DEFAULT '',
            stage TEXT CHECK (stage IN ('backlog', 'blocked', 'in-progress', 'in-review')),
            closed INTEGER NOT NULL DEFAULT 0 CHECK (NOT closed OR stage IS NULL),
            assignee TEXT,
            position REAL NOT NULL,
            due TEXT CHECK (due IS date(due)),
            create_key TEXT UNIQUE,
            updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
            revision INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "tickets" VALUES(1,'Keep carts','Carts are lost on restart.','backlog',0,'me',1.0,NULL,'61679ce21a9db0','2026-12-27T05:48:43.004Z',15);
INSERT INTO "tickets" VALUES(2,'Send receipts','','blocked',0,'me',2.0,NULL,'8a4af9117f5464','2026-12-27T05:48:39.572Z',9);
INSERT INTO "tickets" VALUES(3,'Speed up search','It takes two seconds.','backlog',0,'me',3.0,NULL,'f8bc7d669eedbc','2026-12-27T05:48:45.901Z',18);
INSERT INTO "tickets" VALUES(4,'Drop the old API','',NULL,1,'me',4.0,NULL,'ba516c016ecc7e','2026-12-27T05:48:42.984Z',13);
INSERT INTO "tickets" VALUES(5,'Show prices','','blocked',0,'me',5.0,NULL,'66de444139b3a4','2026-12-27T05:48:44.813Z',17);
INSERT INTO "tickets" VALUES(6,'Export orders','As CSV.','backlog',0,'me',6.0,NULL,'fd324e1a212340','2026-12-27T05:48:42.985Z',14);
CREATE INDEX tickets_by_stage ON tickets (stage, position);
CREATE INDEX tickets_by_position ON tickets (position);
CREATE INDEX tickets_by_revision ON tickets (revision);
CREATE INDEX comments_by_ticket ON comments (ticket);
CREATE INDEX moves_by_ticket ON moves (ticket);
CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
            INSERT INTO moves (ticket, stage) VALUES (new.id, new.stage); 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.id;
        END;
CREATE TRIGGER ticket_moved AFTER UPDATE OF stage ON tickets
        WHEN old.stage IS NOT new.stage BEGIN
            INSERT INTO moves (ticket, stage) VALUES (new.id, new.stage);
        END;
CREATE TRIGGER ticket_changed
        AFTER UPDATE OF title, body, stage, closed, assignee, due ON tickets
        BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.id; END;
CREATE TRIGGER comment_added AFTER INSERT ON comments BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.ticket; END;
CREATE TRIGGER comment_edited AFTER UPDATE ON comments BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.ticket; END;
CREATE TRIGGER comment_removed AFTER DELETE ON comments BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = old.ticket; END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tickets',6);
INSERT INTO "sqlite_sequence" VALUES('comments',5);
COMMIT;
PRAGMA user_version = 1;
