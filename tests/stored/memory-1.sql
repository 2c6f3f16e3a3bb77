BEGIN TRANSACTION;
CREATE TABLE entries (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, audience TEXT NOT NULL,
            private INTEGER NOT NULL, created TEXT NOT NULL, payload TEXT NOT NULL,
            cites TEXT NOT NULL
        );
INSERT INTO "entries" VALUES('t-3480f3389cd5','trace','team','null',0,'2026-12-25T11:33:18.819051Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "The law sets it", "constraints": [{"type": "blocker", "text": "The tills have no network"}], "concepts": ["tax"], "anchors": [{"id": "shop/tax.py::rate", "prints": [394086464, 727490798, 805780867, 1317656672, 1495975698, 1695191250, 2023358112, 2334943233, 2834437272, 3163814450, 3326281024, 3679297299, 3868429968, 3879038783], "line": [958760641, 1317656672, 1495975698, 1735758825, 2023358112, 2334943233, 3163814450, 3679297299, 3879038783], "twins": [], "committed": true}], "branch": "main", "head": "c18e07450475d626f71ae31cd45ec2bb249def71"}','[]');
INSERT INTO "entries" VALUES('e-74271647e474','event','team','null',0,'2026-12-25T11:33:18.821718Z','{"action": "record", "target": "t-3480f3389cd5", "session": null}','["t-3480f3389cd5"]');
INSERT INTO "entries" VALUES('t-13da233bf4f6','trace','qa','["team"]',0,'2026-12-25T11:33:18.860432Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "For two", "constraints": [], "concepts": [], "anchors": [{"id": "shop/cart.py::total", "prints": [55509132, 160802611, 857889128, 869571708, 1737339603, 2255743730, 2979948469, 2985988034, 3021892181, 4059053507, 4198094517], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "c18e07450475d626f71ae31cd45ec2bb249def71"}','[]');
INSERT INTO "entries" VALUES('e-86831b29402c','event','qa','null',0,'2026-12-25T11:33:18.865228Z','{"action": "record", "target": "t-13da233bf4f6", "session": null}','["t-13da233bf4f6"]');
INSERT INTO "entries" VALUES('t-d5faf2d27b5e','trace','security','null',1,'2026-12-25T11:33:18.911047Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "Recorded in isolation, then shared", "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [394086464, 727490798, 805780867, 1317656672, 1495975698, 1695191250, 2023358112, 2334943233, 2834437272, 3163814450, 3326281024, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "c18e07450475d626f71ae31cd45ec2bb249def71"}','[]');
INSERT INTO "entries" VALUES('e-247ae07e1725','event','security','null',1,'2026-12-25T11:33:18.914313Z','{"action": "record", "target": "t-d5faf2d27b5e", "session": null}','["t-d5faf2d27b5e"]');
INSERT INTO "entries" VALUES('s-52ddbbdf747c','share','security','null',0,'2026-12-25T11:33:18.926845Z','{}','["t-d5faf2d27b5e"]');
INSERT INTO "entries" VALUES('e-cc9bfb270991','event','security','null',0,'2026-12-25T11:33:18.927102Z','{"action": "share", "target": "t-d5faf2d27b5e", "session": null}','["s-52ddbbdf747c"]');
INSERT INTO "entries" VALUES('e-4354669f941b','event','team','null',0,'2026-12-25T11:33:18.973910Z','{"action": "record", "target": "t-2dc7f8cc61ff", "session": null}','["t-2dc7f8cc61ff"]');
INSERT INTO "entries" VALUES('t-2dc7f8cc61ff','tombstone','team','null',0,'2026-12-25T11:33:18.970486Z','{}','[]');
INSERT INTO "entries" VALUES('e-e0f2c27e0c4d','event','team','null',0,'2026-12-25T11:33:18.984442Z','{"action": "forget", "target": "t-2dc7f8cc61ff", "session": null}','["t-2dc7f8cc61ff"]');
INSERT INTO "entries" VALUES('d-4ebedd345d61','dismissal','team','null',0,'2026-12-25T11:33:19.122112Z','{"finding": "1259314f94", "reason": "Meant", "kind": "undoes-fix", "place": "shop/tax.py", "commit": "ac6a86297827c9ea6e97b4e1c744e7658829b7b3", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682]}','[]');
INSERT INTO "entries" VALUES('e-79e87bd49b0c','event','team','null',0,'2026-12-25T11:33:19.122172Z','{"action": "dismiss", "target": "1259314f94", "session": null}','["d-4ebedd345d61"]');
INSERT INTO "entries" VALUES('u-9f5ee50c403d','undo','team','null',0,'2026-12-25T11:33:19.135333Z','{}','["d-4ebedd345d61"]');
INSERT INTO "entries" VALUES('e-8812ebe2912a','event','team','null',0,'2026-12-25T11:33:19.135430Z','{"action": "undismiss", "target": "1259314f94", "session": null}','["u-9f5ee50c403d"]');
INSERT INTO "entries" VALUES('s-5eb7b5ee674d','suppression','team','null',0,'2026-12-25T11:33:19.165894Z','{"trace": "c-72185bf9ce16", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "about": ["maintainers@users.noreply.codegraph.example", []]}','[]');
INSERT INTO "entries" VALUES('e-a1602076722d','event','team','null',0,'2026-12-25T11:33:19.165961Z','{"action": "forget", "target": "c-72185bf9ce16", "session": null}','["s-5eb7b5ee674d"]');
CREATE INDEX entries_by_kind ON entries (kind, created);
COMMIT;
PRAGMA application_id = 1128746309;
PRAGMA user_version = 1;
