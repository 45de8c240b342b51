BEGIN TRANSACTION;
CREATE TABLE listing (
            scope TEXT NOT NULL,
            cursor TEXT,
            complete_at REAL NOT NULL,
            rotated_until REAL NOT NULL,
            version INTEGER NOT NULL
        );
INSERT INTO "listing" VALUES('(''local:35e1e737'', {}, {<Stage.BACKLOG: ''stage:backlog''>: ''stage:backlog'', <Stage.BLOCKED: ''stage:blocked''>: ''stage:blocked'', <Stage.IN_PROGRESS: ''stage:in-progress''>: ''stage:in-progress'', <Stage.IN_REVIEW: ''stage:in-review''>: ''stage:in-review''}, ReopenRule(pick=<Pick.MINE_OR_UNASSIGNED: ''mine-or-unassigned''>, reopen_by=<ReopenBy.ANYONE: ''anyone''>))','18',1.79835051705375361438e+09,0.0,-661016898102206378);
CREATE TABLE threads (
            uid TEXT PRIMARY KEY,
            stage TEXT,
            card TEXT NOT NULL,
            comments TEXT NOT NULL DEFAULT '[]',
            unread INTEGER NOT NULL DEFAULT 0,
            unexamined INTEGER NOT NULL DEFAULT 0,
            read_at REAL NOT NULL DEFAULT 0
        );
INSERT INTO "threads" VALUES('1','stage:backlog','{"id": "T-1", "uid": "1", "title": "Keep carts", "body": "Carts are lost on restart.", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2026-12-27 05:48:43.004000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 2, "by_member": true, "handle": ""}','[{"id": "1", "author": "me", "body": "**Clarification needed**\n\nRedis or Postgres?", "created_at": "2026-12-27 05:48:39.145000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:ask:ebbcf9f6e928bd", "reply_to": null}, {"id": "4", "author": "me", "body": "Postgres", "created_at": "2026-12-27 05:48:42.931000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:answer:ca82f64bbd6812:ebbcf9f6", "reply_to": null}]',0,0,1.79835052296288228036e+09);
INSERT INTO "threads" VALUES('2','stage:blocked','{"id": "T-2", "uid": "2", "title": "Send receipts", "body": "", "stage": "stage:blocked", "state": "open", "closed": false, "url": null, "updated_at": "2026-12-27 05:48:39.572000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:blocked"], "due": null, "comment_count": 1, "by_member": true, "handle": ""}','[{"id": "2", "author": "me", "body": "**Clarification needed**\n\nHTML or plain text?", "created_at": "2026-12-27 05:48:39.571000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:ask:df9e494b6ad1bc", "reply_to": null}]',0,0,1.79835052081147789954e+09);
INSERT INTO "threads" VALUES('3','stage:backlog','{"id": "T-3", "uid": "3", "title": "Speed up search", "body": "It takes two seconds.", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2026-12-27 05:48:45.901000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 1, "by_member": true, "handle": ""}','[{"id": "3", "author": "me", "body": "Add an index first.", "created_at": "2026-12-27 05:48:39.948000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:suggest:b451d3b30205b4", "reply_to": null}]',0,0,1.79835052591996884347e+09);
INSERT INTO "threads" VALUES('4',NULL,'{"id": "T-4", "uid": "4", "title": "Drop the old API", "body": "", "stage": null, "state": "closed", "closed": true, "url": null, "updated_at": "2026-12-27 05:48:42.984000+00:00", "assignees": ["me"], "mine": true, "labels": [], "due": null, "comment_count": 0, "by_member": true, "handle": ""}','[]',0,0,1.79835052299925041196e+09);
INSERT INTO "threads" VALUES('5','stage:blocked','{"id": "T-5", "uid": "5", "title": "Show prices", "body": "", "stage": "stage:blocked", "state": "open", "closed": false, "url": null, "updated_at": "2026-12-27 05:48:44.813000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:blocked"], "due": null, "comment_count": 1, "by_member": true, "handle": ""}','[{"id": "5", "author": "me", "body": "**Clarification needed**\n\nWhich currency?", "created_at": "2026-12-27 05:48:44.808000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:ask:8cb51a5d2e9b02", "reply_to": null}]',0,0,1.79835052586904239652e+09);
INSERT INTO "threads" VALUES('6','stage:backlog','{"id": "T-6", "uid": "6", "title": "Export orders", "body": "As CSV.", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2026-12-27 05:48:42.985000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 0, "by_member": true, "handle": ""}','[]',0,0,1.79835052299935698513e+09);
CREATE INDEX threads_by_stage ON threads (stage);
CREATE INDEX unread_threads ON threads (unread) WHERE unread;
CREATE INDEX unexamined_threads ON threads (unexamined) WHERE unexamined;
CREATE TRIGGER thread_added AFTER INSERT ON threads BEGIN UPDATE listing SET version = random(); END;
CREATE TRIGGER thread_removed AFTER DELETE ON threads BEGIN UPDATE listing SET version = random(); END;
CREATE TRIGGER thread_changed AFTER UPDATE ON threads
        WHEN (old.card, old.comments) != (new.card, new.comments) BEGIN UPDATE listing SET version = random(); END;
COMMIT;
PRAGMA user_version = 1;
