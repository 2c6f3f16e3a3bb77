BEGIN TRANSACTION;
CREATE TABLE entries (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, audience TEXT NOT NULL,
            private INTEGER NOT NULL, created TEXT NOT NULL, payload TEXT NOT NULL,
            cites TEXT NOT NULL
        );
INSERT INTO "entries" VALUES('t-aca2d83d91c1','trace','team','null',0,'2026-12-25T11:13:04.627500Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "The law sets it", "constraints": [{"type": "blocker", "text": "The tills have no network"}], "concepts": ["tax"], "anchors": [{"id": "shop/tax.py::rate", "prints": [394086464, 727490798, 805780867, 1317656672, 1495975698, 1695191250, 2023358112, 2334943233, 2834437272, 3163814450, 3326281024, 3679297299, 3868429968, 3879038783], "line": [958760641, 1317656672, 1495975698, 2023358112, 2334943233, 3163814450, 3679297299, 3879038783], "committed": true}], "branch": "main", "head": "be6695b123006663b020e5236f6214b54b2e2e7a"}','[]');
INSERT INTO "entries" VALUES('e-b6425407bb97','event','team','null',0,'2026-12-25T11:13:04.632218Z','{"action": "record", "target": "t-aca2d83d91c1", "session": null}','["t-aca2d83d91c1"]');
INSERT INTO "entries" VALUES('t-61c9d6a70a0f','trace','qa','["team"]',0,'2026-12-25T11:13:04.700372Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "For two", "constraints": [], "concepts": [], "anchors": [{"id": "shop/cart.py::total", "prints": [55509132, 160802611, 857889128, 869571708, 1737339603, 2255743730, 2979948469, 2985988034, 3021892181, 4059053507, 4198094517], "line": [], "committed": true}], "branch": "main", "head": "be6695b123006663b020e5236f6214b54b2e2e7a"}','[]');
INSERT INTO "entries" VALUES('e-5d15d7e34cf2','event','qa','null',0,'2026-12-25T11:13:04.710389Z','{"action": "record", "target": "t-61c9d6a70a0f", "session": null}','["t-61c9d6a70a0f"]');
INSERT INTO "entries" VALUES('t-b376609588fb','trace','security','null',1,'2026-12-25T11:13:04.790006Z','{"intent": "Keep totals right", "action": "Changed it", "justification": "Recorded in isolation, then shared", "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [394086464, 727490798, 805780867, 1317656672, 1495975698, 1695191250, 2023358112, 2334943233, 2834437272, 3163814450, 3326281024, 3679297299, 3868429968, 3879038783], "line": [], "committed": true}], "branch": "main", "head": "be6695b123006663b020e5236f6214b54b2e2e7a"}','[]');
INSERT INTO "entries" VALUES('e-decee5f2505b','event','security','null',1,'2026-12-25T11:13:04.797189Z','{"action": "record", "target": "t-b376609588fb", "session": null}','["t-b376609588fb"]');
INSERT INTO "entries" VALUES('s-d9ad51c3b747','share','security','null',0,'2026-12-25T11:13:04.810035Z','{}','["t-b376609588fb"]');
INSERT INTO "entries" VALUES('e-ad1bfd114971','event','security','null',0,'2026-12-25T11:13:04.810295Z','{"action": "share", "target": "t-b376609588fb", "session": null}','["s-d9ad51c3b747"]');
INSERT INTO "entries" VALUES('e-8ffeed652e68','event','team','null',0,'2026-12-25T11:13:04.884406Z','{"action": "record", "target": "t-7d44c373feab", "session": null}','["t-7d44c373feab"]');
INSERT INTO "entries" VALUES('t-7d44c373feab','tombstone','team','null',0,'2026-12-25T11:13:04.877881Z','{}','[]');
INSERT INTO "entries" VALUES('e-70b64354586d','event','team','null',0,'2026-12-25T11:13:04.893108Z','{"action": "forget", "target": "t-7d44c373feab", "session": null}','["t-7d44c373feab"]');
INSERT INTO "entries" VALUES('d-fe56649ed87a','dismissal','team','null',0,'2026-12-25T11:13:05.067753Z','{"finding": "539b17a44c", "reason": "Meant", "kind": "undoes-fix", "place": "shop/tax.py", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682]}','[]');
INSERT INTO "entries" VALUES('e-d6b71ad78459','event','team','null',0,'2026-12-25T11:13:05.067811Z','{"action": "dismiss", "target": "539b17a44c", "session": null}','["d-fe56649ed87a"]');
INSERT INTO "entries" VALUES('u-28bb45154e77','undo','team','null',0,'2026-12-25T11:13:05.080684Z','{}','["d-fe56649ed87a"]');
INSERT INTO "entries" VALUES('e-0e3f342ae820','event','team','null',0,'2026-12-25T11:13:05.080774Z','{"action": "undismiss", "target": "539b17a44c", "session": null}','["u-28bb45154e77"]');
INSERT INTO "entries" VALUES('s-45e7999ae1d7','suppression','team','null',0,'2026-12-25T11:13:05.109995Z','{"trace": "c-975af1632114", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "about": ["maintainers@users.noreply.codegraph.example", []]}','[]');
INSERT INTO "entries" VALUES('e-98ccf2fe2069','event','team','null',0,'2026-12-25T11:13:05.110054Z','{"action": "forget", "target": "c-975af1632114", "session": null}','["s-45e7999ae1d7"]');
CREATE INDEX entries_by_kind ON entries (kind, created);
COMMIT;
PRAGMA application_id = 1128746309;
PRAGMA user_version = 1;
