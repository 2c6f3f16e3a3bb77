BEGIN TRANSACTION;
CREATE TABLE entries (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, audience TEXT NOT NULL,
            private INTEGER NOT NULL, created TEXT NOT NULL, payload TEXT NOT NULL,
            cites TEXT NOT NULL
        );
INSERT INTO entries VALUES('t-3480f3389cd5','trace','team','null',0,'2026-12-25T11:33:18.819051Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "The law sets it", "constraints": [{"type": "blocker", "text": "The tills have no network"}], "concepts": ["tax"], "anchors": [{"id": "shop/tax.py::rate", "prints": [394086464, 727490798, 805780867, 1317656672, 1495975698, 1695191250, 2023358112, 2334943233, 2834437272, 3163814450, 3326281024, 3679297299, 3868429968, 3879038783], "line": [958760641, 1317656672, 1495975698, 1735758825, 2023358112, 2334943233, 3163814450, 3679297299, 3879038783], "twins": [], "committed": true}], "branch": "main", "head": "c18e07450475d626f71ae31cd45ec2bb249def71"}','[]');
INSERT INTO entries VALUES('e-74271647e474','event','team','null',0,'2026-12-25T11:33:18.821718Z','{"action": "record", "target": "t-3480f3389cd5", "session": null}','["t-3480f3389cd5"]');
INSERT INTO entries VALUES('t-13da233bf4f6','trace','qa','["team"]',0,'2026-12-25T11:33:18.860432Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "For two", "constraints": [], "concepts": [], "anchors": [{"id": "shop/cart.py::total", "prints": [55509132, 160802611, 857889128, 869571708, 1737339603, 2255743730, 2979948469, 2985988034, 3021892181, 4059053507, 4198094517], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "c18e07450475d626f71ae31cd45ec2bb249def71"}','[]');
INSERT INTO entries VALUES('e-86831b29402c','event','qa','null',0,'2026-12-25T11:33:18.865228Z','{"action": "record", "target": "t-13da233bf4f6", "session": null}','["t-13da233bf4f6"]');
INSERT INTO entries VALUES('t-d5faf2d27b5e','trace','security','null',1,'2026-12-25T11:33:18.911047Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "Recorded in isolation, then shared", "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [394086464, 727490798, 805780867, 1317656672, 1495975698, 1695191250, 2023358112, 2334943233, 2834437272, 3163814450, 3326281024, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "c18e07450475d626f71ae31cd45ec2bb249def71"}','[]');
INSERT INTO entries VALUES('e-247ae07e1725','event','security','null',1,'2026-12-25T11:33:18.914313Z','{"action": "record", "target": "t-d5faf2d27b5e", "session": null}','["t-d5faf2d27b5e"]');
INSERT INTO entries VALUES('s-52ddbbdf747c','share','security','null',0,'2026-12-25T11:33:18.926845Z','{}','["t-d5faf2d27b5e"]');
INSERT INTO entries VALUES('e-cc9bfb270991','event','security','null',0,'2026-12-25T11:33:18.927102Z','{"action": "share", "target": "t-d5faf2d27b5e", "session": null}','["s-52ddbbdf747c"]');
INSERT INTO entries VALUES('e-4354669f941b','event','team','null',0,'2026-12-25T11:33:18.973910Z','{"action": "record", "target": "t-2dc7f8cc61ff", "session": null}','["t-2dc7f8cc61ff"]');
INSERT INTO entries VALUES('t-2dc7f8cc61ff','tombstone','team','null',0,'2026-12-25T11:33:18.970486Z','{}','[]');
INSERT INTO entries VALUES('e-e0f2c27e0c4d','event','team','null',0,'2026-12-25T11:33:18.984442Z','{"action": "forget", "target": "t-2dc7f8cc61ff", "session": null}','["t-2dc7f8cc61ff"]');
INSERT INTO entries VALUES('d-4ebedd345d61','dismissal','team','null',0,'2026-12-25T11:33:19.122112Z','{"finding": "1259314f94", "reason": "Meant", "kind": "undoes-fix", "place": "shop/tax.py", "commit": "ac6a86297827c9ea6e97b4e1c744e7658829b7b3", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682]}','[]');
INSERT INTO entries VALUES('e-79e87bd49b0c','event','team','null',0,'2026-12-25T11:33:19.122172Z','{"action": "dismiss", "target": "1259314f94", "session": null}','["d-4ebedd345d61"]');
INSERT INTO entries VALUES('u-9f5ee50c403d','undo','team','null',0,'2026-12-25T11:33:19.135333Z','{}','["d-4ebedd345d61"]');
INSERT INTO entries VALUES('e-8812ebe2912a','event','team','null',0,'2026-12-25T11:33:19.135430Z','{"action": "undismiss", "target": "1259314f94", "session": null}','["u-9f5ee50c403d"]');
INSERT INTO entries VALUES('s-5eb7b5ee674d','suppression','team','null',0,'2026-12-25T11:33:19.165894Z','{"trace": "c-72185bf9ce16", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "about": ["maintainers@users.noreply.codegraph.example", []]}','[]');
INSERT INTO entries VALUES('e-a1602076722d','event','team','null',0,'2026-12-25T11:33:19.165961Z','{"action": "forget", "target": "c-72185bf9ce16", "session": null}','["s-5eb7b5ee674d"]');
INSERT INTO entries VALUES('t-3fdc9b3652b2','trace','team','null',0,'2026-12-25T16:00:33.906729Z','{"intent": "Never use `eval`; use `json.loads`.", "action": "Gave a correction", "justification": null, "constraints": [], "concepts": ["json.loads", "eval"], "lesson": {"id": "r-5d391798704e", "text": "Never use `eval`; use `json.loads`.", "forbid": "eval", "prefer": "json.loads", "paths": [], "concepts": ["json.loads", "eval"]}, "anchors": [{"id": "shop/stars.py::rate", "prints": [1095835930, 1135128878, 1445927221, 1483647518, 2255743730, 2725933877, 3191429651, 3469795849], "line": [1135128878, 1445927221, 1483647518, 2255743730, 2725933877, 2887511962], "twins": [], "committed": true}], "branch": "main", "head": "d794a9f0c58271da30272049f0e3b17c296756eb", "source": {"kind": "correction", "ref": null}, "thread": [{"key": "", "author": "team", "body": "Never use `eval`; use `json.loads`.", "created": "2026-12-25T16:00:33.904094Z", "updated": "2026-12-25T16:00:33.904094Z"}], "asked": {"was": [1135128878, 1445927221, 1483647518, 2725933877], "seams": [2255743730, 3191429651], "around": [1095835930, 3469795849], "beside": [], "suggested": [], "commit": "d794a9f0c58271da30272049f0e3b17c296756eb", "answer": null}}','[]');
INSERT INTO entries VALUES('r-feff5c351fed','ruling','team','null',0,'2026-12-25T16:00:33.916242Z','{"lesson": {"id": "r-5d391798704e", "text": "Never use `eval`; use `json.loads`.", "forbid": "eval", "prefer": "json.loads", "paths": [], "concepts": ["json.loads", "eval"]}, "of": "team", "trace": "t-3fdc9b3652b2", "prints": [], "places": [], "status": "active"}','["t-3fdc9b3652b2"]');
INSERT INTO entries VALUES('e-4518960b9c6f','event','team','null',0,'2026-12-25T16:00:33.916997Z','{"action": "correct", "target": "t-3fdc9b3652b2", "session": null}','["t-3fdc9b3652b2"]');
INSERT INTO entries VALUES('v-5243645047e6','vote','team','null',0,'2026-12-25T16:00:33.938151Z','{"lesson": {"id": "r-5d391798704e", "text": "Never use `eval`; use `json.loads`.", "forbid": "eval", "prefer": "json.loads", "paths": [], "concepts": ["json.loads", "eval"]}, "of": "team", "trace": "t-3fdc9b3652b2", "prints": [], "places": [], "success": true, "evidence": "The audit"}','["t-3fdc9b3652b2"]');
INSERT INTO entries VALUES('e-0ead08ee97ca','event','team','null',0,'2026-12-25T16:00:33.939285Z','{"action": "validate", "target": "t-3fdc9b3652b2", "session": null}','["v-5243645047e6"]');
INSERT INTO entries VALUES('v-6d700b1d3e3c','vote','team','null',0,'2026-12-25T16:00:33.982026Z','{"lesson": {"id": "r-113ee65afd45", "text": "Fix the label for small letters.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": []}, "of": "team", "trace": "c-16018a01a4f6", "prints": [410823537, 1416285358, 3326389745, 3677262580], "places": ["shop/tax.py"], "about": ["maintainer@example.com", []], "success": true, "evidence": null}','[]');
INSERT INTO entries VALUES('e-7771d405a510','event','team','null',0,'2026-12-25T16:00:33.983039Z','{"action": "validate", "target": "c-16018a01a4f6", "session": null}','["v-6d700b1d3e3c"]');
INSERT INTO entries VALUES('e-2d066e228b5c','evolution','team','null',0,'2026-12-25T16:00:34.010882Z','{}','[]');
INSERT INTO entries VALUES('s-ee98c47c270e','sighting','team','null',0,'2026-12-25T16:00:34.010853Z','{"lesson": {"id": "r-113ee65afd45", "text": "Fix the label for small letters.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": []}, "of": "team", "trace": "c-16018a01a4f6", "prints": [410823537, 1416285358, 3326389745, 3677262580], "places": ["shop/tax.py"], "about": ["maintainer@example.com", []], "signs": [{"kind": "test", "success": true, "evidence": "test_label"}]}','["v-6d700b1d3e3c"]');
INSERT INTO entries VALUES('e-2fcd68e0d8f4','event','team','null',0,'2026-12-25T16:00:34.013292Z','{"action": "evolve", "target": null, "session": null}','[]');
INSERT INTO entries VALUES('t-be1fc2c98cc3','trace','team','null',0,'2025-01-02T10:00:01Z','{"intent": "Please skip empty carts, because they cost a call.", "action": "Raised by reviewer-1", "justification": "they cost a call", "constraints": [], "concepts": [], "anchors": [{"id": "shop/checkout.py::pay", "prints": [512833857, 688928648, 1345579231, 1767968039, 2143596074, 2183084325, 2414200305, 3763928739], "line": [512833857, 688928648, 1345579231, 2414200305, 3028272333, 3763928739], "twins": [], "committed": true}], "source": {"kind": "review", "ref": "https://example.com/acme/shop/pull/7#discussion_r1"}, "branch": null, "head": null, "thread": [{"key": "github:comment:1", "author": "reviewer-1", "body": "Please skip empty carts, because they cost a call.", "created": "2025-01-02T10:00:01Z", "updated": "2025-01-02T10:00:01Z"}], "asked": {"was": [512833857, 688928648, 2414200305, 3763928739], "seams": [1345579231, 2143596074], "around": [1767968039, 2183084325], "beside": [1767968039, 2183084325], "suggested": [], "commit": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "answer": null}}','[]');
INSERT INTO entries VALUES('e-ec3cb586f32f','event','team','null',0,'2026-12-25T16:00:34.069912Z','{"action": "import-reviews", "target": null, "session": null}','[]');
CREATE INDEX entries_by_kind ON entries (kind, created);
CREATE TABLE keys (key TEXT, created TEXT, id TEXT, PRIMARY KEY (key, created, id))
            WITHOUT ROWID;
INSERT INTO keys VALUES('by qa','2026-12-25T11:33:18.860432Z','t-13da233bf4f6');
INSERT INTO keys VALUES('by security','2026-12-25T11:33:18.911047Z','t-d5faf2d27b5e');
INSERT INTO keys VALUES('by team','2025-01-02T10:00:01Z','t-be1fc2c98cc3');
INSERT INTO keys VALUES('by team','2026-12-25T11:33:18.819051Z','t-3480f3389cd5');
INSERT INTO keys VALUES('by team','2026-12-25T16:00:33.906729Z','t-3fdc9b3652b2');
INSERT INTO keys VALUES('by team','2026-12-25T16:00:34.010882Z','e-2d066e228b5c');
INSERT INTO keys VALUES('checkable','2026-12-25T16:00:33.938151Z','v-5243645047e6');
INSERT INTO keys VALUES('cites d-4ebedd345d61','2026-12-25T11:33:19.135333Z','u-9f5ee50c403d');
INSERT INTO keys VALUES('cites t-3fdc9b3652b2','2026-12-25T16:00:33.916242Z','r-feff5c351fed');
INSERT INTO keys VALUES('cites t-3fdc9b3652b2','2026-12-25T16:00:33.938151Z','v-5243645047e6');
INSERT INTO keys VALUES('cites t-d5faf2d27b5e','2026-12-25T11:33:18.926845Z','s-52ddbbdf747c');
INSERT INTO keys VALUES('cites v-6d700b1d3e3c','2026-12-25T16:00:34.010853Z','s-ee98c47c270e');
INSERT INTO keys VALUES('done by qa','2026-12-25T11:33:18.860432Z','t-13da233bf4f6');
INSERT INTO keys VALUES('done by security','2026-12-25T11:33:18.911047Z','t-d5faf2d27b5e');
INSERT INTO keys VALUES('done by team','2026-12-25T11:33:18.819051Z','t-3480f3389cd5');
INSERT INTO keys VALUES('done by team','2026-12-25T16:00:33.906729Z','t-3fdc9b3652b2');
INSERT INTO keys VALUES('evolved','2026-12-25T16:00:34.010882Z','e-2d066e228b5c');
INSERT INTO keys VALUES('named pay shop/checkout.py::pay','2025-01-02T10:00:01Z','t-be1fc2c98cc3');
INSERT INTO keys VALUES('named rate shop/stars.py::rate','2026-12-25T16:00:33.906729Z','t-3fdc9b3652b2');
INSERT INTO keys VALUES('named rate shop/tax.py::rate','2026-12-25T11:33:18.819051Z','t-3480f3389cd5');
INSERT INTO keys VALUES('named rate shop/tax.py::rate','2026-12-25T11:33:18.911047Z','t-d5faf2d27b5e');
INSERT INTO keys VALUES('named total shop/cart.py::total','2026-12-25T11:33:18.860432Z','t-13da233bf4f6');
INSERT INTO keys VALUES('on shop/cart.py::total','2026-12-25T11:33:18.860432Z','t-13da233bf4f6');
INSERT INTO keys VALUES('on shop/checkout.py::pay','2025-01-02T10:00:01Z','t-be1fc2c98cc3');
INSERT INTO keys VALUES('on shop/stars.py::rate','2026-12-25T16:00:33.906729Z','t-3fdc9b3652b2');
INSERT INTO keys VALUES('on shop/tax.py::rate','2026-12-25T11:33:18.819051Z','t-3480f3389cd5');
INSERT INTO keys VALUES('on shop/tax.py::rate','2026-12-25T11:33:18.911047Z','t-d5faf2d27b5e');
INSERT INTO keys VALUES('states r-5d391798704e','2026-12-25T16:00:33.906729Z','t-3fdc9b3652b2');
INSERT INTO keys VALUES('thread github:comment:1','2025-01-02T10:00:01Z','t-be1fc2c98cc3');
INSERT INTO keys VALUES('traces','2025-01-02T10:00:01Z','t-be1fc2c98cc3');
INSERT INTO keys VALUES('traces','2026-12-25T11:33:18.819051Z','t-3480f3389cd5');
INSERT INTO keys VALUES('traces','2026-12-25T11:33:18.860432Z','t-13da233bf4f6');
INSERT INTO keys VALUES('traces','2026-12-25T11:33:18.911047Z','t-d5faf2d27b5e');
INSERT INTO keys VALUES('traces','2026-12-25T16:00:33.906729Z','t-3fdc9b3652b2');
CREATE VIRTUAL TABLE words USING fts5 (
            id UNINDEXED, owner, text, tokenize = 'porter unicode61 remove_diacritics 2'
        );
INSERT INTO words VALUES('t-3480f3389cd5','7472616365207465616d','keep totals right the law sets it changed it the tills have no network tax rate');
INSERT INTO words VALUES('t-13da233bf4f6','7472616365207161','keep totals right for two changed it total');
INSERT INTO words VALUES('t-d5faf2d27b5e','7472616365207365637572697479','keep totals right recorded in isolation then shared changed it rate');
INSERT INTO words VALUES('t-3fdc9b3652b2','7472616365207465616d','never use eval use json loads gave a correction json loads eval rate');
INSERT INTO words VALUES('t-be1fc2c98cc3','7472616365207465616d','please skip empty carts because they cost a call they cost a call raised by reviewer 1 pay');
CREATE TABLE cursors (owner TEXT, source TEXT, cursor TEXT, PRIMARY KEY (owner, source))
            WITHOUT ROWID;
COMMIT;
PRAGMA application_id = 1128746309;
PRAGMA user_version = 2;
