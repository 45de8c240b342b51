BEGIN TRANSACTION;
CREATE TABLE listing (
            scope TEXT NOT NULL,
            cursor TEXT,
            complete_at REAL NOT NULL,
            rotated_until REAL NOT NULL,
            version INTEGER NOT NULL
        );
INSERT INTO "listing" VALUES('(''local:dbb67be0'', {}, {<Stage.BACKLOG: ''stage:backlog''>: ''stage:backlog'', <Stage.BLOCKED: ''stage:blocked''>: ''stage:blocked'', <Stage.IN_PROGRESS: ''stage:in-progress''>: ''stage:in-progress'', <Stage.IN_REVIEW: ''stage:in-review''>: ''stage:in-review''}, ReopenRule(pick=<Pick.MINE_OR_UNASSIGNED: ''mine-or-unassigned''>, reopen_by=<ReopenBy.ANYONE: ''anyone''>))','24 -1181532793429149678',1.79891866395906686783e+09,0.0,-6518706505288690286);
CREATE TABLE resting_items (digest BLOB PRIMARY KEY, rest TEXT NOT NULL)
        WITHOUT ROWID;
INSERT INTO "resting_items" VALUES(X'0BB68CEC0AD8625BF620B48587D5238C','[{"local:dbb67be0#6~3a84": -2165528141594199181}, [], [96], {}]');
INSERT INTO "resting_items" VALUES(X'336715170CC32BB0CD8B56AF067F7408','[{"local:dbb67be0#2~jrtl": -511269459644073854}, [], [32], {"local:dbb67be0#2~jrtl": "T-2"}]');
INSERT INTO "resting_items" VALUES(X'3A77980D3CF1A9A47E5F38448A8B7265','[{"local:dbb67be0#4~89f7": -4050009579712794540}, [], [64], {}]');
INSERT INTO "resting_items" VALUES(X'3B62111830A159518B3DBE3888773481','[{"local:dbb67be0#3~cyvu": 842591393914024270}, [], [48], {"local:dbb67be0#3~cyvu": "T-3"}]');
INSERT INTO "resting_items" VALUES(X'3C5B41480BB7CB18F111A2F81F5608AF','[{"local:dbb67be0#9~i2pp": 1033780551556209874}, [], [144], {}]');
INSERT INTO "resting_items" VALUES(X'4BD4368C3C30B57CDC93EC43378CA2B2','[{"local:dbb67be0#8~4yma": 5256751676462184249}, [], [128], {}]');
INSERT INTO "resting_items" VALUES(X'A9A8169F13B940B6F491B0D6AEC2BD67','[{}, [], [], {}]');
INSERT INTO "resting_items" VALUES(X'C12D25802702DB0899A27A2CE20957F5','[{"local:dbb67be0#7~2q2h": 2609146071731541040}, [], [112], {}]');
INSERT INTO "resting_items" VALUES(X'CADF2FE7CC3D13A707AD4C2E407E0F06','[{"local:dbb67be0#1~7bov": 3952563805894494092}, [], [16], {}]');
CREATE TABLE resting_scope (scope TEXT NOT NULL);
INSERT INTO "resting_scope" VALUES('(b''6beb89356ada26e1'', ''local:dbb67be0'', Config(adapter=''local'', board={}, stages={<Stage.BACKLOG: ''stage:backlog''>: ''stage:backlog'', <Stage.BLOCKED: ''stage:blocked''>: ''stage:blocked'', <Stage.IN_PROGRESS: ''stage:in-progress''>: ''stage:in-progress'', <Stage.IN_REVIEW: ''stage:in-review''>: ''stage:in-review''}, file=''TODO.md'', pick=<Pick.MINE_OR_UNASSIGNED: ''mine-or-unassigned''>, reopen_by=<ReopenBy.ANYONE: ''anyone''>, share=(''description'', ''order'', ''plan'', ''due''), mirror=''all'', answered=''archive'', settle=0.0, poll=30.0, claim_minutes=52560000.0))');
CREATE TABLE threads (
            uid TEXT PRIMARY KEY,
            stage TEXT,
            card TEXT NOT NULL,
            comments TEXT NOT NULL DEFAULT '[]',
            unread INTEGER NOT NULL DEFAULT 0,
            unexamined INTEGER NOT NULL DEFAULT 0,
            read_at REAL NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT (random())
        , former_bodies TEXT NOT NULL DEFAULT '[]');
INSERT INTO "threads" VALUES('1~7bov','stage:in-progress','{"id": "T-1", "uid": "1~7bov", "title": "Keep carts", "body": "", "stage": "stage:in-progress", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:44.271000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:in-progress"], "due": null, "comment_count": 2, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[{"id": "1", "author": "me", "body": "Claims this ticket.", "created_at": "2027-01-02 19:37:43.987000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:update:01000100010000:c1a10001", "reply_to": null, "mine": true, "agent": "work-6a2a8980", "read_only": false}, {"id": "2", "author": "me", "body": "Plan:\n\n- Store the cart\n- Load the cart", "created_at": "2027-01-02 19:37:44.271000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:update:a1e95433088362:a9e00001", "reply_to": null, "mine": true, "agent": "work-6a2a8980", "read_only": false}]',0,0,1.79891866495167541506e+09,3952563805894494092,'[]');
INSERT INTO "threads" VALUES('2~jrtl','stage:blocked','{"id": "T-2", "uid": "2~jrtl", "title": "Send receipts", "body": "", "stage": "stage:blocked", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:44.819000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:blocked"], "due": null, "comment_count": 1, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[{"id": "4", "author": "me", "body": "**Clarification needed**\n\nHTML or plain text?", "created_at": "2027-01-02 19:37:44.818000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:ask:eb289384c7062f", "reply_to": null, "mine": true, "agent": null, "read_only": false}]',0,0,1.7989186649517934322e+09,-511269459644073854,'[]');
INSERT INTO "threads" VALUES('3~cyvu','stage:blocked','{"id": "T-3", "uid": "3~cyvu", "title": "Show prices", "body": "", "stage": "stage:blocked", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:44.830000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:blocked"], "due": null, "comment_count": 1, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[{"id": "5", "author": "me", "body": "**Clarification needed**\n\nWhich currency?", "created_at": "2027-01-02 19:37:44.829000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:ask:e019dc0ef20b4c", "reply_to": null, "mine": true, "agent": null, "read_only": false}]',0,0,1.7989186649518318176e+09,842591393914024270,'[]');
INSERT INTO "threads" VALUES('4~89f7','stage:backlog','{"id": "T-4", "uid": "4~89f7", "title": "Speed up search", "body": "It takes two seconds.", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:45.090000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 2, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[{"id": "6", "author": "me", "body": "**Clarification needed**\n\nWhich index?", "created_at": "2027-01-02 19:37:44.836000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:ask:0c5a1e37b11a53", "reply_to": null, "mine": true, "agent": null, "read_only": false}, {"id": "7", "author": "me", "body": "On names.", "created_at": "2027-01-02 19:37:45.049000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:answer:e55dd5270d0685:0c5a1e37", "reply_to": null, "mine": true, "agent": null, "read_only": false}]',0,0,1.79891866509767389299e+09,-4050009579712794540,'[]');
INSERT INTO "threads" VALUES('5~5yeu','stage:backlog','{"id": "T-5", "uid": "5~5yeu", "title": "Add a logo", "body": "", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:45.172000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 0, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[]',0,0,1.79891866518243026735e+09,-7907427622366151667,'[]');
INSERT INTO "threads" VALUES('6~3a84','stage:backlog','{"id": "T-6", "uid": "6~3a84", "title": "Renew the domain", "body": "", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:43.562000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 0, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[]',0,0,0.0,-2165528141594199181,'[]');
INSERT INTO "threads" VALUES('7~2q2h','stage:backlog','{"id": "T-7", "uid": "7~2q2h", "title": "Write the FAQ", "body": "", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:43.565000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 0, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[]',0,0,0.0,2609146071731541040,'[]');
INSERT INTO "threads" VALUES('8~4yma','stage:backlog','{"id": "T-8", "uid": "8~4yma", "title": "Drop the old API", "body": "", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:43.568000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 0, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[]',0,0,0.0,5256751676462184249,'[]');
INSERT INTO "threads" VALUES('9~i2pp','stage:in-progress','{"id": "T-9", "uid": "9~i2pp", "title": "Fix the footer", "body": "", "stage": "stage:in-progress", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:44.802000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:in-progress"], "due": null, "comment_count": 1, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[{"id": "3", "author": "me", "body": "Claims this ticket.", "created_at": "2027-01-02 19:37:44.802000+00:00", "member": true, "bot": false, "internal": false, "claimed_mark": "v1:update:01000100010000:c1a10001", "reply_to": null, "mine": true, "agent": "a1", "read_only": false}]',0,0,1.79891866495188188553e+09,1033780551556209874,'[]');
INSERT INTO "threads" VALUES('10~murc','stage:backlog','{"id": "T-10", "uid": "10~murc", "title": "Add a sitemap", "body": "", "stage": "stage:backlog", "state": "open", "closed": false, "url": null, "updated_at": "2027-01-02 19:37:43.573000+00:00", "assignees": ["me"], "mine": true, "labels": ["stage:backlog"], "due": null, "comment_count": 0, "by_member": true, "handle": "", "rich_body": "", "parent": null, "children": [], "blockers": []}','[]',0,0,0.0,-592262968803611785,'[]');
CREATE TABLE versions (part TEXT PRIMARY KEY, version INT);
INSERT INTO "versions" VALUES('catalog',3);
INSERT INTO "versions" VALUES('resting items',1);
CREATE INDEX threads_by_stage ON threads (stage);
CREATE INDEX revisions ON threads (uid, revision);
CREATE INDEX unread_threads ON threads (unread) WHERE unread;
CREATE INDEX unexamined_threads ON threads (unexamined) WHERE unexamined;
CREATE TRIGGER thread_added AFTER INSERT ON threads BEGIN UPDATE listing SET version = random(); END;
CREATE TRIGGER thread_removed AFTER DELETE ON threads BEGIN UPDATE listing SET version = random(); END;
CREATE TRIGGER thread_changed AFTER UPDATE ON threads
        WHEN (old.card, old.comments) != (new.card, new.comments) BEGIN
            UPDATE threads SET revision = random() WHERE uid = new.uid; UPDATE listing SET version = random();
        END;
CREATE TRIGGER body_changed AFTER UPDATE OF card ON threads
        WHEN json_extract(old.card, '$.body') != json_extract(new.card, '$.body') BEGIN
            UPDATE threads SET former_bodies = json_insert(
                iif(json_array_length(former_bodies) < 20, former_bodies,
                    json_remove(former_bodies, '$[0]')),
                '$[#]', json_extract(old.card, '$.body')
            ) WHERE uid = new.uid;
        END;
CREATE INDEX related_threads ON threads (stage) WHERE json_extract(card, '$.parent', '$.children', '$.blockers') != '[null,[],[]]';
COMMIT;
PRAGMA user_version = 0;
