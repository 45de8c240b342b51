BEGIN TRANSACTION;
CREATE TABLE blockers (
            ticket INTEGER NOT NULL REFERENCES tickets,
            blocker INTEGER NOT NULL REFERENCES tickets,
            PRIMARY KEY (ticket, blocker)
        ) WITHOUT ROWID;
CREATE TABLE board (id TEXT NOT NULL, revision INTEGER NOT NULL);
INSERT INTO "board" VALUES('dbb67be0',25);
CREATE TABLE comments (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            ticket INTEGER NOT NULL REFERENCES tickets,
            author TEXT NOT NULL,
            body TEXT NOT NULL,
            mark TEXT,
            created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
        );
INSERT INTO "comments" VALUES(1,1,'me','Agent `work-6a2a8980`

Claims this ticket.','v1:update:01000100010000:c1a10001','2027-01-02T19:37:43.987Z');
INSERT INTO "comments" VALUES(2,1,'me','Agent `work-6a2a8980`

Plan:

- Store the cart
- Load the cart','v1:update:a1e95433088362:a9e00001','2027-01-02T19:37:44.271Z');
INSERT INTO "comments" VALUES(3,9,'me','Agent `a1`

Claims this ticket.','v1:update:01000100010000:c1a10001','2027-01-02T19:37:44.802Z');
INSERT INTO "comments" VALUES(4,2,'me','**Clarification needed**

HTML or plain text?','v1:ask:eb289384c7062f','2027-01-02T19:37:44.818Z');
INSERT INTO "comments" VALUES(5,3,'me','**Clarification needed**

Which currency?','v1:ask:e019dc0ef20b4c','2027-01-02T19:37:44.829Z');
INSERT INTO "comments" VALUES(6,4,'me','**Clarification needed**

Which index?','v1:ask:0c5a1e37b11a53','2027-01-02T19:37:44.836Z');
INSERT INTO "comments" VALUES(7,4,'me','On names.','v1:answer:e55dd5270d0685:0c5a1e37','2027-01-02T19:37:45.049Z');
CREATE TABLE moves (
            ticket INTEGER NOT NULL REFERENCES tickets,
            stage TEXT,
            at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
        );
INSERT INTO "moves" VALUES(1,'backlog','2027-01-02T19:37:43.548Z');
INSERT INTO "moves" VALUES(2,'backlog','2027-01-02T19:37:43.551Z');
INSERT INTO "moves" VALUES(3,'backlog','2027-01-02T19:37:43.553Z');
INSERT INTO "moves" VALUES(4,'backlog','2027-01-02T19:37:43.556Z');
INSERT INTO "moves" VALUES(5,'backlog','2027-01-02T19:37:43.559Z');
INSERT INTO "moves" VALUES(6,'backlog','2027-01-02T19:37:43.562Z');
INSERT INTO "moves" VALUES(7,'backlog','2027-01-02T19:37:43.565Z');
INSERT INTO "moves" VALUES(8,'backlog','2027-01-02T19:37:43.568Z');
INSERT INTO "moves" VALUES(9,'backlog','2027-01-02T19:37:43.570Z');
INSERT INTO "moves" VALUES(10,'backlog','2027-01-02T19:37:43.573Z');
INSERT INTO "moves" VALUES(1,'in-progress','2027-01-02T19:37:43.987Z');
INSERT INTO "moves" VALUES(9,'in-progress','2027-01-02T19:37:44.802Z');
INSERT INTO "moves" VALUES(2,'blocked','2027-01-02T19:37:44.819Z');
INSERT INTO "moves" VALUES(3,'blocked','2027-01-02T19:37:44.830Z');
INSERT INTO "moves" VALUES(4,'blocked','2027-01-02T19:37:44.836Z');
INSERT INTO "moves" VALUES(4,'backlog','2027-01-02T19:37:45.090Z');
CREATE TABLE revisions (
            number INTEGER PRIMARY KEY,
            stamp INTEGER NOT NULL DEFAULT (random())
        );
INSERT INTO "revisions" VALUES(0,-7187834070655706876);
INSERT INTO "revisions" VALUES(1,-4789413299741240357);
INSERT INTO "revisions" VALUES(2,-5856522337832268538);
INSERT INTO "revisions" VALUES(3,8427229694894026762);
INSERT INTO "revisions" VALUES(4,5878593231712947655);
INSERT INTO "revisions" VALUES(5,-3358261349285447439);
INSERT INTO "revisions" VALUES(6,6543979261174223822);
INSERT INTO "revisions" VALUES(7,-2265305947141275998);
INSERT INTO "revisions" VALUES(8,3526147543896901320);
INSERT INTO "revisions" VALUES(9,-2496741838464915734);
INSERT INTO "revisions" VALUES(10,6494365500115251157);
INSERT INTO "revisions" VALUES(11,-125420967672504078);
INSERT INTO "revisions" VALUES(12,-446485649809057249);
INSERT INTO "revisions" VALUES(13,2696195463567230571);
INSERT INTO "revisions" VALUES(14,6466752017575113550);
INSERT INTO "revisions" VALUES(15,5730304314638840684);
INSERT INTO "revisions" VALUES(16,-7998183094157284393);
INSERT INTO "revisions" VALUES(17,-4561851638492665125);
INSERT INTO "revisions" VALUES(18,-643627016425324049);
INSERT INTO "revisions" VALUES(19,882565290232071314);
INSERT INTO "revisions" VALUES(20,7675525953964498380);
INSERT INTO "revisions" VALUES(21,-538263499245936074);
INSERT INTO "revisions" VALUES(22,-8099135925818742570);
INSERT INTO "revisions" VALUES(23,-1689304399797848012);
INSERT INTO "revisions" VALUES(24,-1181532793429149678);
INSERT INTO "revisions" VALUES(25,-6501026583405069826);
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
        , birth TEXT, parent INTEGER REFERENCES tickets);
INSERT INTO "tickets" VALUES(1,'Keep carts','','in-progress',0,'me',1.0,NULL,'43de67a4819398','2027-01-02T19:37:44.271Z',13,'7bov',NULL);
INSERT INTO "tickets" VALUES(2,'Send receipts','','blocked',0,'me',2.0,NULL,'aacfd225d73fc7','2027-01-02T19:37:44.819Z',17,'jrtl',NULL);
INSERT INTO "tickets" VALUES(3,'Show prices','','blocked',0,'me',3.0,NULL,'469b4a4d81ac5b','2027-01-02T19:37:44.830Z',19,'cyvu',NULL);
INSERT INTO "tickets" VALUES(4,'Speed up search','It takes two seconds.','backlog',0,'me',4.0,NULL,'4863c6b4233dc0','2027-01-02T19:37:45.090Z',24,'89f7',NULL);
INSERT INTO "tickets" VALUES(5,'Add a logo','','backlog',0,'me',5.0,NULL,'18a0816cc00e22','2027-01-02T19:37:45.172Z',25,'5yeu',NULL);
INSERT INTO "tickets" VALUES(6,'Renew the domain','','backlog',0,'me',6.0,NULL,'b1f798b2566aea','2027-01-02T19:37:43.562Z',6,'3a84',NULL);
INSERT INTO "tickets" VALUES(7,'Write the FAQ','','backlog',0,'me',7.0,NULL,'1d6744a1a2df21','2027-01-02T19:37:43.565Z',7,'2q2h',NULL);
INSERT INTO "tickets" VALUES(8,'Drop the old API','','backlog',0,'me',8.0,NULL,'ad31c9dd89a62b','2027-01-02T19:37:43.568Z',8,'4yma',NULL);
INSERT INTO "tickets" VALUES(9,'Fix the footer','','in-progress',0,'me',9.0,NULL,'3163b16ae96e19','2027-01-02T19:37:44.802Z',15,'i2pp',NULL);
INSERT INTO "tickets" VALUES(10,'Add a sitemap','','backlog',0,'me',10.0,NULL,'d34f491e37be33','2027-01-02T19:37:43.573Z',10,'murc',NULL);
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
CREATE TRIGGER ticket_born AFTER INSERT ON tickets WHEN new.birth IS NULL BEGIN
            UPDATE tickets SET birth = substr('abcdefghijklmnopqrstuvwxyz0123456789', 1 + abs(random() % 36), 1) || substr('abcdefghijklmnopqrstuvwxyz0123456789', 1 + abs(random() % 36), 1) || substr('abcdefghijklmnopqrstuvwxyz0123456789', 1 + abs(random() % 36), 1) || substr('abcdefghijklmnopqrstuvwxyz0123456789', 1 + abs(random() % 36), 1) WHERE id = new.id;
        END;
CREATE TRIGGER board_revised AFTER UPDATE OF revision ON board BEGIN
            DELETE FROM revisions WHERE number >= new.revision;
            DELETE FROM revisions WHERE number <= new.revision - 10000;
            INSERT INTO revisions (number) VALUES (new.revision);
        END;
CREATE INDEX tickets_by_parent ON tickets (parent) WHERE parent IS NOT NULL;
CREATE INDEX blockers_by_blocker ON blockers (blocker);
CREATE TRIGGER blocker_added AFTER INSERT ON blockers BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.ticket; END;
CREATE TRIGGER blocker_removed AFTER DELETE ON blockers BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = old.ticket; END;
CREATE TRIGGER blocker_edited AFTER UPDATE ON blockers
        BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = old.ticket; 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.ticket; END;
CREATE TRIGGER child_added AFTER INSERT ON tickets WHEN new.parent IS NOT NULL
        BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET revision = (SELECT revision FROM board) WHERE id = new.parent; END;
CREATE TRIGGER ticket_nested AFTER UPDATE OF parent ON tickets
        WHEN old.parent IS NOT new.parent
        BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), revision = (SELECT revision FROM board)
        WHERE id = new.id; 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET revision = (SELECT revision FROM board) WHERE id IN (old.parent, new.parent); END;
CREATE TRIGGER relative_closed AFTER UPDATE OF closed ON tickets
        WHEN old.closed IS NOT new.closed BEGIN 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET revision = (SELECT revision FROM board) WHERE id IN (
    SELECT new.parent
    UNION SELECT id FROM tickets WHERE parent = new.id
    UNION SELECT ticket FROM blockers WHERE blocker = new.id
); END;
CREATE TRIGGER ticket_removed AFTER DELETE ON tickets BEGIN
            DELETE FROM blockers WHERE ticket = old.id OR blocker = old.id;
            UPDATE tickets SET parent = NULL WHERE parent = old.id; 
        UPDATE board SET revision = revision + 1;
        UPDATE tickets SET revision = (SELECT revision FROM board) WHERE id = old.parent;
        END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tickets',10);
INSERT INTO "sqlite_sequence" VALUES('comments',7);
COMMIT;
PRAGMA user_version = 3;
