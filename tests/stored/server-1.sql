SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.audit (
    seq bigint NOT NULL,
    "time" timestamp with time zone DEFAULT now() NOT NULL,
    project integer NOT NULL,
    agent text,
    token text,
    action text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE ONLY public.audit FORCE ROW LEVEL SECURITY;
ALTER TABLE public.audit ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.codegraph_version (
    tables integer,
    filing integer
);
CREATE TABLE public.cursors (
    project integer NOT NULL,
    owner text NOT NULL,
    source text NOT NULL,
    cursor text NOT NULL
);
ALTER TABLE ONLY public.cursors FORCE ROW LEVEL SECURITY;
CREATE TABLE public.entries (
    seq bigint NOT NULL,
    project integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    owner text NOT NULL,
    audience text[],
    private boolean NOT NULL,
    created text NOT NULL COLLATE pg_catalog."C",
    payload text NOT NULL,
    cites text[] NOT NULL
);
ALTER TABLE ONLY public.entries FORCE ROW LEVEL SECURITY;
CREATE TABLE public.keys (
    project integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    created text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL
);
ALTER TABLE ONLY public.keys FORCE ROW LEVEL SECURITY;
CREATE TABLE public.projects (
    id integer NOT NULL,
    tenant text NOT NULL,
    name text NOT NULL,
    policy json NOT NULL,
    tended timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY public.projects FORCE ROW LEVEL SECURITY;
ALTER TABLE public.projects ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.projects_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE UNLOGGED TABLE public.rates (
    token text NOT NULL,
    minute bigint NOT NULL,
    used integer NOT NULL
);
ALTER TABLE ONLY public.rates FORCE ROW LEVEL SECURITY;
CREATE TABLE public.skills (
    project integer NOT NULL,
    name text NOT NULL,
    tenant text NOT NULL,
    publisher text NOT NULL,
    description text NOT NULL,
    text text NOT NULL,
    cites text[] NOT NULL
);
ALTER TABLE ONLY public.skills FORCE ROW LEVEL SECURITY;
CREATE TABLE public.tokens (
    id text NOT NULL,
    hash text NOT NULL,
    project integer NOT NULL,
    agent text NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    revoked timestamp with time zone
);
ALTER TABLE ONLY public.tokens FORCE ROW LEVEL SECURITY;
CREATE TABLE public.vectors (
    seq bigint NOT NULL,
    project integer NOT NULL,
    kind text NOT NULL,
    owner text NOT NULL,
    audience text[],
    model text,
    embedding public.vector(384)
);
ALTER TABLE ONLY public.vectors FORCE ROW LEVEL SECURITY;
CREATE TABLE public.words (
    word bigint NOT NULL,
    seq bigint NOT NULL,
    project integer NOT NULL,
    owner text NOT NULL
);
ALTER TABLE ONLY public.words FORCE ROW LEVEL SECURITY;
CREATE SEQUENCE public.written
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-12-25 19:54:45.185193+00', 1, NULL, NULL, 'create-token', 'k-d99459025f33 for team'),
	(2, '2026-12-25 19:54:45.185193+00', 1, NULL, NULL, 'set-policy', 'others shared'),
	(3, '2026-12-25 19:54:45.185193+00', 1, NULL, NULL, 'import', '58 entries');
INSERT INTO public.codegraph_version VALUES
	(1, 2);
INSERT INTO public.entries VALUES
	(1, 1, 't-be1fc2c98cc3f36d', 'trace', 'team', NULL, false, '2025-01-02T10:00:01Z', '{"intent": "Skip empty carts, please.", "action": "Raised by reviewer-1", "justification": null, "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [110036263, 285436761, 295945724, 394086464, 727490798, 805780867, 967565956, 1317656672, 1430006272, 1503146573, 1695191250, 1708617458, 2023358112, 2334943233, 2756615457, 2839300557, 3163814450, 3300891937, 3326281024, 3448541283, 3489093682, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "source": {"kind": "review", "ref": "https://example.com/acme/shop/pull/7#discussion_r1"}, "branch": null, "head": null, "thread": [{"key": "github:comment:1", "author": "reviewer-1", "body": "Skip empty carts, please.", "created": "2025-01-02T10:00:01Z", "updated": "2025-01-02T10:00:01Z"}], "asked": {"was": [1685035145], "seams": [1446252945, 3021892181], "around": [805780867, 1695191250], "beside": [], "suggested": [], "commit": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "answer": null}}', '{}'),
	(2, 1, 't-152d73de249b88b5', 'trace', 'team', NULL, false, '2025-01-04T14:13:20.000001Z', '{"intent": "Keep totals right", "action": "Changed it", "justification": "The law sets it", "constraints": [{"type": "blocker", "text": "The tills expect it"}], "concepts": ["tax"], "anchors": [{"id": "shop/tax.py::rate", "prints": [110036263, 285436761, 295945724, 394086464, 727490798, 805780867, 967565956, 1317656672, 1430006272, 1503146573, 1695191250, 1708617458, 2023358112, 2334943233, 2756615457, 2839300557, 3163814450, 3300891937, 3326281024, 3448541283, 3489093682, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "602da29fea134062b940a145b4353a521c2cd41d"}', '{}'),
	(3, 1, 'e-79aa3ab37f5cffd0', 'event', 'team', NULL, false, '2025-01-04T14:13:21.000001Z', '{"action": "record", "target": "t-152d73de249b88b5", "session": null}', '{t-152d73de249b88b5}'),
	(4, 1, 't-13046cc43c744d8d', 'trace', 'qa', '{bob}', false, '2025-01-04T14:13:22.000001Z', '{"intent": "Keep totals right", "action": "Changed it", "justification": "For two", "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [110036263, 285436761, 295945724, 394086464, 727490798, 805780867, 967565956, 1317656672, 1430006272, 1503146573, 1695191250, 1708617458, 2023358112, 2334943233, 2756615457, 2839300557, 3163814450, 3300891937, 3326281024, 3448541283, 3489093682, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "602da29fea134062b940a145b4353a521c2cd41d"}', '{}'),
	(5, 1, 'e-e42d87e3f4f6dff9', 'event', 'qa', NULL, false, '2025-01-04T14:13:23.000001Z', '{"action": "record", "target": "t-13046cc43c744d8d", "session": null}', '{t-13046cc43c744d8d}'),
	(6, 1, 't-ffe683d8855bf195', 'trace', 'security', NULL, true, '2025-01-04T14:13:24.000001Z', '{"intent": "Keep totals right", "action": "Changed it", "justification": "A hole", "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [110036263, 285436761, 295945724, 394086464, 727490798, 805780867, 967565956, 1317656672, 1430006272, 1503146573, 1695191250, 1708617458, 2023358112, 2334943233, 2756615457, 2839300557, 3163814450, 3300891937, 3326281024, 3448541283, 3489093682, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "602da29fea134062b940a145b4353a521c2cd41d"}', '{}'),
	(7, 1, 'e-3c58cb3ef9026c58', 'event', 'security', NULL, true, '2025-01-04T14:13:25.000001Z', '{"action": "record", "target": "t-ffe683d8855bf195", "session": null}', '{t-ffe683d8855bf195}'),
	(8, 1, 't-2a9d45e224cfc708', 'trace', 'security', NULL, true, '2025-01-04T14:13:26.000001Z', '{"intent": "Keep totals right", "action": "Changed it", "justification": "Recorded in isolation, then shared", "constraints": [], "concepts": [], "anchors": [{"id": "shop/tax.py::rate", "prints": [110036263, 285436761, 295945724, 394086464, 727490798, 805780867, 967565956, 1317656672, 1430006272, 1503146573, 1695191250, 1708617458, 2023358112, 2334943233, 2756615457, 2839300557, 3163814450, 3300891937, 3326281024, 3448541283, 3489093682, 3679297299, 3868429968, 3879038783], "line": [], "twins": [], "committed": true}], "branch": "main", "head": "602da29fea134062b940a145b4353a521c2cd41d"}', '{}'),
	(9, 1, 'e-6f52495a66720e5d', 'event', 'security', NULL, true, '2025-01-04T14:13:27.000001Z', '{"action": "record", "target": "t-2a9d45e224cfc708", "session": null}', '{t-2a9d45e224cfc708}'),
	(10, 1, 's-42a950ae2eb73d5b', 'share', 'security', NULL, false, '2025-01-04T14:13:28.000001Z', '{}', '{t-2a9d45e224cfc708}'),
	(11, 1, 'e-6c351ee4e86e80a8', 'event', 'security', NULL, true, '2025-01-04T14:13:29.000001Z', '{"action": "share", "target": "t-2a9d45e224cfc708", "session": null}', '{s-42a950ae2eb73d5b}'),
	(12, 1, 't-86b2cecd4aa490b0', 'trace', 'team', NULL, false, '2025-01-04T14:13:31.000001Z', '{"intent": "Never use `eval`; use `json.loads`.", "action": "Gave a correction", "justification": null, "constraints": [], "concepts": ["json.loads", "eval"], "lesson": {"id": "r-5d391798704e", "text": "Never use `eval`; use `json.loads`.", "forbid": "eval", "prefer": "json.loads", "paths": [], "concepts": ["json.loads", "eval"]}, "anchors": [], "branch": "main", "head": "602da29fea134062b940a145b4353a521c2cd41d", "source": {"kind": "correction", "ref": null}, "thread": [{"key": "", "author": "team", "body": "Never use `eval`; use `json.loads`.", "created": "2025-01-04T14:13:30.000001Z", "updated": "2025-01-04T14:13:30.000001Z"}], "asked": {"was": [], "seams": [], "around": [], "beside": [], "suggested": [], "commit": "602da29fea134062b940a145b4353a521c2cd41d", "answer": null}}', '{}'),
	(13, 1, 'r-373e5e62610fcc2c', 'ruling', 'team', NULL, false, '2025-01-04T14:13:32.000001Z', '{"lesson": {"id": "r-5d391798704e", "text": "Never use `eval`; use `json.loads`.", "forbid": "eval", "prefer": "json.loads", "paths": [], "concepts": ["json.loads", "eval"]}, "of": "team", "trace": "t-86b2cecd4aa490b0", "prints": [], "places": [], "status": "active"}', '{t-86b2cecd4aa490b0}'),
	(14, 1, 'e-f110306b65ca4296', 'event', 'team', NULL, false, '2025-01-04T14:13:33.000001Z', '{"action": "correct", "target": "t-86b2cecd4aa490b0", "session": null}', '{t-86b2cecd4aa490b0}'),
	(15, 1, 'v-a848fd5144303b4e', 'vote', 'team', NULL, false, '2025-01-04T14:13:34.000001Z', '{"lesson": {"id": "r-f3a3e8540199", "text": "Keep totals right. Changed it. The law sets it.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": ["tax"]}, "of": "team", "trace": "t-152d73de249b88b5", "prints": [], "places": ["shop/tax.py::rate"], "success": true, "evidence": "one release"}', '{t-152d73de249b88b5}'),
	(16, 1, 'e-488b230c7c03b81a', 'event', 'team', NULL, false, '2025-01-04T14:13:35.000001Z', '{"action": "validate", "target": "t-152d73de249b88b5", "session": null}', '{v-a848fd5144303b4e}'),
	(17, 1, 'v-7d25c8b44dcd1e86', 'vote', 'team', NULL, false, '2025-01-04T14:13:36.000001Z', '{"lesson": {"id": "r-f3a3e8540199", "text": "Keep totals right. Changed it. The law sets it.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": ["tax"]}, "of": "team", "trace": "t-152d73de249b88b5", "prints": [], "places": ["shop/tax.py::rate"], "success": true, "evidence": "another"}', '{t-152d73de249b88b5}'),
	(18, 1, 'e-3f26b03da264d172', 'event', 'team', NULL, false, '2025-01-04T14:13:37.000001Z', '{"action": "validate", "target": "t-152d73de249b88b5", "session": null}', '{v-7d25c8b44dcd1e86}'),
	(19, 1, 'v-c2b9cb636f9c63e8', 'vote', 'team', NULL, false, '2025-01-04T14:13:38.000001Z', '{"lesson": {"id": "r-3d3a29dd1816", "text": "Fix the rate when the country is Monaco. Monaco has no tax law, and cannot be billed.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": []}, "of": "team", "trace": "c-d7a979115b5e", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "places": ["shop/tax.py"], "about": ["maintainer@example.com", []], "success": true, "evidence": "one release"}', '{}'),
	(20, 1, 'e-eba947021d47b5e7', 'event', 'team', NULL, false, '2025-01-04T14:13:39.000001Z', '{"action": "validate", "target": "c-d7a979115b5e", "session": null}', '{v-c2b9cb636f9c63e8}'),
	(21, 1, 'v-c697d1837c8f52ea', 'vote', 'team', NULL, false, '2025-01-04T14:13:40.000001Z', '{"lesson": {"id": "r-3d3a29dd1816", "text": "Fix the rate when the country is Monaco. Monaco has no tax law, and cannot be billed.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": []}, "of": "team", "trace": "c-d7a979115b5e", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "places": ["shop/tax.py"], "about": ["maintainer@example.com", []], "success": true, "evidence": "another"}', '{}'),
	(22, 1, 'e-17df9fa2a0a52c1e', 'event', 'team', NULL, false, '2025-01-04T14:13:41.000001Z', '{"action": "validate", "target": "c-d7a979115b5e", "session": null}', '{v-c697d1837c8f52ea}'),
	(23, 1, 's-a300808ee711c26e', 'sighting', 'team', NULL, false, '2025-01-04T14:13:42.000001Z', '{"lesson": {"id": "r-3d3a29dd1816", "text": "Fix the rate when the country is Monaco. Monaco has no tax law, and cannot be billed.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": []}, "of": "team", "trace": "c-d7a979115b5e", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "places": ["shop/tax.py"], "about": ["maintainer@example.com", []], "signs": [{"kind": "test", "success": true, "evidence": "test_monaco"}]}', '{v-c2b9cb636f9c63e8}'),
	(24, 1, 's-1b90febc23780cfd', 'sighting', 'team', NULL, false, '2025-01-04T14:13:43.000001Z', '{"lesson": {"id": "r-3d3a29dd1816", "text": "Fix the rate when the country is Monaco. Monaco has no tax law, and cannot be billed.", "forbid": null, "prefer": null, "paths": ["shop/tax.py"], "concepts": []}, "of": "team", "trace": "c-d7a979115b5e", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682], "places": ["shop/tax.py"], "about": ["maintainer@example.com", []], "signs": [{"kind": "test", "success": true, "evidence": "test_monaco"}]}', '{v-c697d1837c8f52ea}'),
	(25, 1, 'e-7004a3ecfb4926bd', 'evolution', 'team', NULL, false, '2025-01-04T14:13:44.000001Z', '{}', '{}'),
	(26, 1, 'e-d3b00373ca07f164', 'event', 'team', NULL, false, '2025-01-04T14:13:45.000001Z', '{"action": "evolve", "target": null, "session": null}', '{}'),
	(27, 1, 's-ae838c10aeeb21fd', 'suppression', 'team', NULL, false, '2025-01-04T14:13:46.000001Z', '{"trace": "c-9046ccf77833", "prints": [855664983, 2400037238, 2536509328, 4045615001], "about": ["maintainer@example.com", []]}', '{}'),
	(28, 1, 'e-1b976e5bec7cdc31', 'event', 'team', NULL, false, '2025-01-04T14:13:47.000001Z', '{"action": "forget", "target": "c-9046ccf77833", "session": null}', '{s-ae838c10aeeb21fd}'),
	(29, 1, 'e-9102cf06ff9989b1', 'event', 'team', NULL, false, '2025-01-04T14:13:49.000001Z', '{"action": "import-reviews", "target": null, "session": null}', '{}'),
	(30, 1, 'd-313df7d1954e8092', 'dismissal', 'qa', NULL, false, '2025-01-04T14:13:50.000001Z', '{"finding": "673860836f", "reason": "Meant", "kind": "undoes-fix", "place": "shop/tax.py", "commit": "050eee8bb22ade8fbb03dba78c471c793df769a7", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682]}', '{}'),
	(31, 1, 'e-456b0f07e2d2e473', 'event', 'qa', NULL, false, '2025-01-04T14:13:51.000001Z', '{"action": "dismiss", "target": "673860836f", "session": null}', '{d-313df7d1954e8092}'),
	(32, 1, 'd-fea7fd52c769b268', 'dismissal', 'team', NULL, false, '2025-01-04T14:13:52.000001Z', '{"finding": "673860836f", "reason": "By mistake", "kind": "undoes-fix", "place": "shop/tax.py", "commit": "050eee8bb22ade8fbb03dba78c471c793df769a7", "prints": [110036263, 285436761, 1430006272, 1503146573, 1708617458, 2839300557, 3300891937, 3489093682]}', '{}'),
	(33, 1, 'e-261a968da3b261a0', 'event', 'team', NULL, false, '2025-01-04T14:13:53.000001Z', '{"action": "dismiss", "target": "673860836f", "session": null}', '{d-fea7fd52c769b268}'),
	(34, 1, 'u-755f4a7165508d55', 'undo', 'team', NULL, false, '2025-01-04T14:13:54.000001Z', '{}', '{d-fea7fd52c769b268}'),
	(35, 1, 'e-46dcbf7f2e551120', 'event', 'team', NULL, false, '2025-01-04T14:13:55.000001Z', '{"action": "undismiss", "target": "673860836f", "session": null}', '{u-755f4a7165508d55}'),
	(36, 1, 'e-b629986ef387e153', 'entity', 'team', NULL, false, '2025-01-04T14:13:56.000001Z', '{"entity": "entity:risk/rounding", "label": "Risk", "name": "Rounding", "properties": {"cost": "a cent"}, "reason": "It adds up"}', '{}'),
	(37, 1, 'e-dca5f96bd366474d', 'event', 'team', NULL, false, '2025-01-04T14:13:57.000001Z', '{"action": "entity", "target": "e-b629986ef387e153", "session": null}', '{e-b629986ef387e153}'),
	(38, 1, 'l-16070ef4ce1fe9b5', 'link', 'team', NULL, false, '2025-01-04T14:13:58.000001Z', '{"source": "shop/checkout.py::pay", "type": "IMPACTS", "target": "entity:risk/rounding", "reason": "It rounds", "anchors": [{"id": "shop/checkout.py::pay", "prints": [512833857, 688928648, 1345579231, 1767968039, 2143596074, 2183084325, 2414200305, 3763928739], "line": [], "twins": [], "committed": true}]}', '{e-b629986ef387e153}'),
	(39, 1, 'e-4f032082850bd224', 'event', 'team', NULL, false, '2025-01-04T14:13:59.000001Z', '{"action": "link", "target": "l-16070ef4ce1fe9b5", "session": null}', '{l-16070ef4ce1fe9b5}'),
	(40, 1, 'e-e96f838a07aaeaa9', 'edition', 'team', NULL, false, '2025-01-04T14:14:03.000001Z', '{"batch": "b-958de8f75dbb"}', '{d-c88af13c3ba68f8a}'),
	(41, 1, 't-7778a11faac30373', 'trace', 'team', NULL, false, '2025-01-04T14:14:05.000001Z', '{"intent": "Use mills", "action": "`shop/cart.py::total` is whole.", "justification": null, "constraints": [], "concepts": [], "branch": null, "head": null, "source": {"kind": "document", "ref": ".git/0001-money.md:9"}, "anchors": [{"id": "shop/cart.py::total", "prints": [55509132, 160802611, 857889128, 869571708, 1737339603, 2255743730, 2979948469, 2985988034, 3021892181, 4059053507, 4198094517], "line": [], "twins": [], "committed": true}], "revised": "2025-01-04T14:14:11.000001Z"}', '{d-c88af13c3ba68f8a}'),
	(42, 1, 'e-4e0b8c9605ce8b82', 'event', 'team', NULL, false, '2025-01-04T14:14:06.000001Z', '{"action": "ingest", "target": "b-958de8f75dbb", "session": null}', '{d-c88af13c3ba68f8a}'),
	(43, 1, 'd-c88af13c3ba68f8a', 'document', 'team', NULL, false, '2025-01-04T14:14:09.000001Z', '{"source": ".git/0001-money.md", "title": "Use mills", "digest": "0355cbdad6c4c5248be922dc7941c970", "sections": [{"heading": "Use mills", "line": 1, "level": 1, "labels": [], "describes": null, "passages": []}, {"heading": "Status", "line": 3, "level": 2, "labels": [], "describes": null, "passages": [{"line": 5, "text": "Accepted"}]}, {"heading": "Decision", "line": 7, "level": 2, "labels": [], "describes": null, "passages": [{"line": 9, "text": "`shop/cart.py::total` is whole."}]}], "links": [], "people": [], "statements": [], "decision": {"status": "accepted", "line": 9, "action": "`shop/cart.py::total` is whole.", "justification": null, "constraints": [], "names": ["shop/cart.py::total"]}, "batch": "b-44938a0d05eb", "revised": "2025-01-04T14:14:08.000001Z"}', '{}'),
	(44, 1, 'e-c05a66e3f8868b08', 'edition', 'team', NULL, false, '2025-01-04T14:14:10.000001Z', '{"batch": "b-44938a0d05eb", "before": {"source": ".git/0001-money.md", "title": "Use cents", "digest": "fe9bbf407f064f00f66207abb7edb06b", "sections": [{"heading": "Use cents", "line": 1, "level": 1, "labels": [], "describes": null, "passages": []}, {"heading": "Status", "line": 3, "level": 2, "labels": [], "describes": null, "passages": [{"line": 5, "text": "Accepted"}]}, {"heading": "Decision", "line": 7, "level": 2, "labels": [], "describes": null, "passages": [{"line": 9, "text": "`shop/cart.py::total` is whole."}]}], "links": [], "people": [], "statements": [], "decision": {"status": "accepted", "line": 9, "action": "`shop/cart.py::total` is whole.", "justification": null, "constraints": [], "names": ["shop/cart.py::total"]}, "batch": "b-958de8f75dbb", "revised": "2025-01-04T14:14:01.000001Z"}}', '{d-c88af13c3ba68f8a}'),
	(45, 1, 'e-889da77301ca8dff', 'event', 'team', NULL, false, '2025-01-04T14:14:13.000001Z', '{"action": "ingest", "target": "b-44938a0d05eb", "session": null}', '{d-c88af13c3ba68f8a}'),
	(46, 1, 'd-77aef4e1eea8c129', 'document', 'team', NULL, false, '2025-01-04T14:14:15.000001Z', '{"source": "https://example.com/acme/shop/issues/12", "title": "Monaco pays too little", "digest": "0df0c957cabb53466e457e17efcbb3a6", "sections": [{"heading": "", "line": 1, "level": 0, "labels": [], "describes": null, "passages": [{"line": 1, "text": "It shares a customs union with France."}]}], "links": [], "people": [], "statements": [], "origin": {"connector": "github", "resource": "acme/shop#12", "author": "reporter", "email": null, "state": "closed", "updated": "2025-01-02T10:00:12Z", "etag": "W/\"86313e9d524e0ae15c6bfc49c0264632d865bd5e447ef73e8d278b9840ab7523\""}, "batch": null, "revised": "2025-01-04T14:14:14.000001Z"}', '{}'),
	(47, 1, 'e-04aa66125b8b522f', 'event', 'team', NULL, false, '2025-01-04T14:14:16.000001Z', '{"action": "fetch", "target": "d-77aef4e1eea8c129", "session": null}', '{d-77aef4e1eea8c129}'),
	(48, 1, 'b-76cb99035d375e15', 'bookmark', 'team', NULL, false, '2025-01-04T14:14:17.000001Z', '{"item": "d-77aef4e1eea8c129", "kept": true}', '{d-77aef4e1eea8c129}'),
	(49, 1, 'e-74df030ef799b900', 'event', 'team', NULL, false, '2025-01-04T14:14:18.000001Z', '{"action": "bookmark", "target": "d-77aef4e1eea8c129", "session": null}', '{b-76cb99035d375e15}'),
	(50, 1, 'a-013ff0c5aad570f5', 'alias', 'team', NULL, false, '2025-01-04T14:14:19.000001Z', '{"person": "maintainer@example.com", "same_as": "m@example.com", "confirmed": true}', '{}'),
	(51, 1, 'e-9316223e2ce469a0', 'event', 'team', NULL, false, '2025-01-04T14:14:20.000001Z', '{"action": "merge", "target": "a-013ff0c5aad570f5", "session": null}', '{a-013ff0c5aad570f5}'),
	(52, 1, 'i-da94f582b9d4c6c4', 'interaction', 'qa', NULL, false, '2025-01-04T14:14:21.000001Z', '{"summary": "Rounded it", "query": "Why cents?", "user": null, "action": "interaction", "targets": ["shop/cart.py::total"]}', '{}'),
	(53, 1, 'r-a367747192f4a13d', 'retrieval', 'qa', '{}', false, '2025-01-04T14:14:22.000001Z', '{"ids": ["t-152d73de249b88b5"]}', '{i-da94f582b9d4c6c4}'),
	(54, 1, 'e-c47d07b12669a025', 'event', 'qa', NULL, false, '2025-01-04T14:14:23.000001Z', '{"action": "interaction", "target": "i-da94f582b9d4c6c4", "session": null}', '{i-da94f582b9d4c6c4}'),
	(55, 1, 'o-2c5a3075a5816e48', 'observation', 'team', NULL, false, '2025-01-04T14:14:24.000001Z', '{"items": ["t-152d73de249b88b5"]}', '{t-152d73de249b88b5}'),
	(56, 1, 't-def74669491d7204', 'tombstone', 'team', NULL, false, '2025-01-04T14:14:25.000001Z', '{}', '{}'),
	(57, 1, 'e-540917e59ec7df45', 'event', 'team', NULL, false, '2025-01-04T14:14:26.000001Z', '{"action": "record", "target": "t-def74669491d7204", "session": null}', '{t-def74669491d7204}'),
	(58, 1, 'e-955fa4739cbef9b7', 'event', 'team', NULL, false, '2025-01-04T14:14:27.000001Z', '{"action": "forget", "target": "t-def74669491d7204", "session": null}', '{t-def74669491d7204}'),
	(59, 1, 'e-8dbdd1e7e8451706', 'event', 'team', NULL, false, '2026-12-25T19:54:45.198619Z', '{"action": "import", "target": null, "session": "admin"}', '{}');
INSERT INTO public.keys VALUES
	(1, 'traces', '2025-01-02T10:00:01Z', 't-be1fc2c98cc3f36d', 'team'),
	(1, 'named rate shop/tax.py::rate', '2025-01-02T10:00:01Z', 't-be1fc2c98cc3f36d', 'team'),
	(1, 'by team', '2025-01-02T10:00:01Z', 't-be1fc2c98cc3f36d', 'team'),
	(1, 'thread github:comment:1', '2025-01-02T10:00:01Z', 't-be1fc2c98cc3f36d', 'team'),
	(1, 'on shop/tax.py::rate', '2025-01-02T10:00:01Z', 't-be1fc2c98cc3f36d', 'team'),
	(1, 'traces', '2025-01-04T14:13:20.000001Z', 't-152d73de249b88b5', 'team'),
	(1, 'done by team', '2025-01-04T14:13:20.000001Z', 't-152d73de249b88b5', 'team'),
	(1, 'named rate shop/tax.py::rate', '2025-01-04T14:13:20.000001Z', 't-152d73de249b88b5', 'team'),
	(1, 'by team', '2025-01-04T14:13:20.000001Z', 't-152d73de249b88b5', 'team'),
	(1, 'on shop/tax.py::rate', '2025-01-04T14:13:20.000001Z', 't-152d73de249b88b5', 'team'),
	(1, 'by qa', '2025-01-04T14:13:22.000001Z', 't-13046cc43c744d8d', 'qa'),
	(1, 'traces', '2025-01-04T14:13:22.000001Z', 't-13046cc43c744d8d', 'qa'),
	(1, 'done by qa', '2025-01-04T14:13:22.000001Z', 't-13046cc43c744d8d', 'qa'),
	(1, 'named rate shop/tax.py::rate', '2025-01-04T14:13:22.000001Z', 't-13046cc43c744d8d', 'qa'),
	(1, 'on shop/tax.py::rate', '2025-01-04T14:13:22.000001Z', 't-13046cc43c744d8d', 'qa'),
	(1, 'done by security', '2025-01-04T14:13:24.000001Z', 't-ffe683d8855bf195', 'security'),
	(1, 'traces', '2025-01-04T14:13:24.000001Z', 't-ffe683d8855bf195', 'security'),
	(1, 'named rate shop/tax.py::rate', '2025-01-04T14:13:24.000001Z', 't-ffe683d8855bf195', 'security'),
	(1, 'by security', '2025-01-04T14:13:24.000001Z', 't-ffe683d8855bf195', 'security'),
	(1, 'on shop/tax.py::rate', '2025-01-04T14:13:24.000001Z', 't-ffe683d8855bf195', 'security'),
	(1, 'done by security', '2025-01-04T14:13:26.000001Z', 't-2a9d45e224cfc708', 'security'),
	(1, 'traces', '2025-01-04T14:13:26.000001Z', 't-2a9d45e224cfc708', 'security'),
	(1, 'named rate shop/tax.py::rate', '2025-01-04T14:13:26.000001Z', 't-2a9d45e224cfc708', 'security'),
	(1, 'by security', '2025-01-04T14:13:26.000001Z', 't-2a9d45e224cfc708', 'security'),
	(1, 'on shop/tax.py::rate', '2025-01-04T14:13:26.000001Z', 't-2a9d45e224cfc708', 'security'),
	(1, 'cites t-2a9d45e224cfc708', '2025-01-04T14:13:28.000001Z', 's-42a950ae2eb73d5b', 'security'),
	(1, 'by team', '2025-01-04T14:13:31.000001Z', 't-86b2cecd4aa490b0', 'team'),
	(1, 'done by team', '2025-01-04T14:13:31.000001Z', 't-86b2cecd4aa490b0', 'team'),
	(1, 'traces', '2025-01-04T14:13:31.000001Z', 't-86b2cecd4aa490b0', 'team'),
	(1, 'states r-5d391798704e', '2025-01-04T14:13:31.000001Z', 't-86b2cecd4aa490b0', 'team'),
	(1, 'cites t-86b2cecd4aa490b0', '2025-01-04T14:13:32.000001Z', 'r-373e5e62610fcc2c', 'team'),
	(1, 'cites t-152d73de249b88b5', '2025-01-04T14:13:34.000001Z', 'v-a848fd5144303b4e', 'team'),
	(1, 'voted for t-152d73de249b88b5', '2025-01-04T14:13:34.000001Z', 'v-a848fd5144303b4e', 'team'),
	(1, 'voted at shop/tax.py::rate', '2025-01-04T14:13:34.000001Z', 'v-a848fd5144303b4e', 'team'),
	(1, 'cites t-152d73de249b88b5', '2025-01-04T14:13:36.000001Z', 'v-7d25c8b44dcd1e86', 'team'),
	(1, 'voted for t-152d73de249b88b5', '2025-01-04T14:13:36.000001Z', 'v-7d25c8b44dcd1e86', 'team'),
	(1, 'voted at shop/tax.py::rate', '2025-01-04T14:13:36.000001Z', 'v-7d25c8b44dcd1e86', 'team'),
	(1, 'voted commits', '2025-01-04T14:13:38.000001Z', 'v-c2b9cb636f9c63e8', 'team'),
	(1, 'voted commits', '2025-01-04T14:13:40.000001Z', 'v-c697d1837c8f52ea', 'team'),
	(1, 'cites v-c2b9cb636f9c63e8', '2025-01-04T14:13:42.000001Z', 's-a300808ee711c26e', 'team'),
	(1, 'voted commits', '2025-01-04T14:13:42.000001Z', 's-a300808ee711c26e', 'team'),
	(1, 'cites v-c697d1837c8f52ea', '2025-01-04T14:13:43.000001Z', 's-1b90febc23780cfd', 'team'),
	(1, 'voted commits', '2025-01-04T14:13:43.000001Z', 's-1b90febc23780cfd', 'team'),
	(1, 'by team', '2025-01-04T14:13:44.000001Z', 'e-7004a3ecfb4926bd', 'team'),
	(1, 'evolved', '2025-01-04T14:13:44.000001Z', 'e-7004a3ecfb4926bd', 'team'),
	(1, 'cites d-fea7fd52c769b268', '2025-01-04T14:13:54.000001Z', 'u-755f4a7165508d55', 'team'),
	(1, 'chaining', '2025-01-04T14:13:58.000001Z', 'l-16070ef4ce1fe9b5', 'team'),
	(1, 'cites e-b629986ef387e153', '2025-01-04T14:13:58.000001Z', 'l-16070ef4ce1fe9b5', 'team'),
	(1, 'batch b-958de8f75dbb', '2025-01-04T14:14:03.000001Z', 'e-e96f838a07aaeaa9', 'team'),
	(1, 'cites d-c88af13c3ba68f8a', '2025-01-04T14:14:03.000001Z', 'e-e96f838a07aaeaa9', 'team'),
	(1, 'decisions', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'traces', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'cites d-c88af13c3ba68f8a', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'on shop/cart.py::total', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'done by team', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'by team', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'named total shop/cart.py::total', '2025-01-04T14:14:05.000001Z', 't-7778a11faac30373', 'team'),
	(1, 'document .git/0001-money.md', '2025-01-04T14:14:09.000001Z', 'd-c88af13c3ba68f8a', 'team'),
	(1, 'cites d-c88af13c3ba68f8a', '2025-01-04T14:14:10.000001Z', 'e-c05a66e3f8868b08', 'team'),
	(1, 'batch b-44938a0d05eb', '2025-01-04T14:14:10.000001Z', 'e-c05a66e3f8868b08', 'team'),
	(1, 'fetched acme/shop#12', '2025-01-04T14:14:15.000001Z', 'd-77aef4e1eea8c129', 'team'),
	(1, 'document https://example.com/acme/shop/issues/12', '2025-01-04T14:14:15.000001Z', 'd-77aef4e1eea8c129', 'team'),
	(1, 'cites d-77aef4e1eea8c129', '2025-01-04T14:14:17.000001Z', 'b-76cb99035d375e15', 'team'),
	(1, 'done', '2025-01-04T14:14:21.000001Z', 'i-da94f582b9d4c6c4', 'qa'),
	(1, 'by qa', '2025-01-04T14:14:21.000001Z', 'i-da94f582b9d4c6c4', 'qa'),
	(1, 'done by qa', '2025-01-04T14:14:21.000001Z', 'i-da94f582b9d4c6c4', 'qa'),
	(1, 'done to shop/cart.py', '2025-01-04T14:14:21.000001Z', 'i-da94f582b9d4c6c4', 'qa'),
	(1, 'cites i-da94f582b9d4c6c4', '2025-01-04T14:14:22.000001Z', 'r-a367747192f4a13d', 'qa'),
	(1, 'cites t-152d73de249b88b5', '2025-01-04T14:14:24.000001Z', 'o-2c5a3075a5816e48', 'team');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES
	(1, 'acme', 'shop', '{"default": "shared", "days": 0, "agents": {}}', '2026-12-25 19:54:45.185193+00');
INSERT INTO public.tokens VALUES
	('k-d99459025f33', 'c5c028421f27924656346c38e02899fae110fcb99b4ad445a1c9063bee768239', 1, 'team', '2026-12-25 19:54:45.185193+00', NULL);
INSERT INTO public.vectors VALUES
	(1, 1, 'trace', 'team', NULL, NULL, NULL),
	(2, 1, 'trace', 'team', NULL, NULL, NULL),
	(4, 1, 'trace', 'qa', '{bob}', NULL, NULL),
	(6, 1, 'trace', 'security', NULL, NULL, NULL),
	(8, 1, 'trace', 'security', NULL, NULL, NULL),
	(12, 1, 'trace', 'team', NULL, NULL, NULL),
	(41, 1, 'trace', 'team', NULL, NULL, NULL),
	(52, 1, 'interaction', 'qa', NULL, NULL, NULL);
INSERT INTO public.words VALUES
	(-8916320230611825949, 1, 1, 'team'),
	(-2182841126743801566, 1, 1, 'team'),
	(-720451892799646521, 1, 1, 'team'),
	(-5231663476388966258, 1, 1, 'team'),
	(6657116998184334093, 1, 1, 'team'),
	(2784352585878296370, 1, 1, 'team'),
	(-5644180208009504010, 1, 1, 'team'),
	(-3310626227452429477, 1, 1, 'team'),
	(5909091390964977914, 1, 1, 'team'),
	(-3154044527786327967, 2, 1, 'team'),
	(-3067159573298470175, 2, 1, 'team'),
	(-4059040351377006236, 2, 1, 'team'),
	(5200146784718282883, 2, 1, 'team'),
	(35353521143447590, 2, 1, 'team'),
	(-3773533526128584309, 2, 1, 'team'),
	(6657116998184334093, 2, 1, 'team'),
	(1389016030808990800, 2, 1, 'team'),
	(-3198565444986172043, 2, 1, 'team'),
	(3359377877104733779, 2, 1, 'team'),
	(5715279182384831764, 2, 1, 'team'),
	(395826904819719259, 2, 1, 'team'),
	(-3067159573298470175, 4, 1, 'qa'),
	(5200146784718282883, 4, 1, 'qa'),
	(35353521143447590, 4, 1, 'qa'),
	(-3773533526128584309, 4, 1, 'qa'),
	(877070082392475821, 4, 1, 'qa'),
	(6657116998184334093, 4, 1, 'qa'),
	(1389016030808990800, 4, 1, 'qa'),
	(-7226295743186956766, 4, 1, 'qa'),
	(-3067159573298470175, 6, 1, 'security'),
	(5200146784718282883, 6, 1, 'security'),
	(35353521143447590, 6, 1, 'security'),
	(-3773533526128584309, 6, 1, 'security'),
	(2839392236970973098, 6, 1, 'security'),
	(6657116998184334093, 6, 1, 'security'),
	(1389016030808990800, 6, 1, 'security'),
	(6835954712735799986, 6, 1, 'security'),
	(-3067159573298470175, 8, 1, 'security'),
	(-7305285579211029435, 8, 1, 'security'),
	(5200146784718282883, 8, 1, 'security'),
	(35353521143447590, 8, 1, 'security'),
	(-3773533526128584309, 8, 1, 'security'),
	(6657116998184334093, 8, 1, 'security'),
	(1389016030808990800, 8, 1, 'security'),
	(634331394893733588, 8, 1, 'security'),
	(4594438628698432467, 8, 1, 'security'),
	(-5629265923273812935, 8, 1, 'security'),
	(694708180895251293, 8, 1, 'security'),
	(2839392236970973098, 12, 1, 'team'),
	(-661884881111455538, 12, 1, 'team'),
	(-8209646207791360653, 12, 1, 'team'),
	(1349041919904037104, 12, 1, 'team'),
	(-2213563890605845292, 12, 1, 'team'),
	(-7655059651617364486, 12, 1, 'team'),
	(-6961868779557007749, 12, 1, 'team'),
	(2541667012823182811, 12, 1, 'team'),
	(-3067159573298470175, 41, 1, 'team'),
	(-3323576767906643534, 41, 1, 'team'),
	(1397468075050396435, 41, 1, 'team'),
	(7907619497484667220, 41, 1, 'team'),
	(-6961868779557007749, 41, 1, 'team'),
	(-3310626227452429477, 41, 1, 'team'),
	(6073756205210146971, 41, 1, 'team'),
	(-1119856763049114786, 41, 1, 'team'),
	(22226095066141729, 52, 1, 'qa'),
	(2223694028316220953, 52, 1, 'qa'),
	(-6607839498607144943, 52, 1, 'qa'),
	(8231255628406268846, 52, 1, 'qa'),
	(-7224987458897840492, 52, 1, 'qa'),
	(6329113894447069425, 52, 1, 'qa'),
	(-170009238416426663, 52, 1, 'qa'),
	(5240546897887640092, 52, 1, 'qa');
SELECT pg_catalog.setval('public.audit_seq_seq', 3, true);
SELECT pg_catalog.setval('public.projects_id_seq', 1, true);
SELECT pg_catalog.setval('public.written', 59, true);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (project, owner, source);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id, project);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_seq_key UNIQUE (seq);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (project, key, created, id) INCLUDE (owner);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_tenant_name_key UNIQUE (tenant, name);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (token);
ALTER TABLE ONLY public.skills
    ADD CONSTRAINT skills_pkey PRIMARY KEY (project, name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.vectors
    ADD CONSTRAINT vectors_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.words
    ADD CONSTRAINT words_pkey PRIMARY KEY (word, seq) INCLUDE (project, owner);
CREATE INDEX audit_by_time ON public.audit USING btree (project, "time");
CREATE INDEX entries_by_kind ON public.entries USING btree (kind, project, created, id);
CREATE INDEX entries_by_time ON public.entries USING btree (project, created, id);
CREATE INDEX vectors_due ON public.vectors USING btree (project, seq) WHERE (model IS NULL);
CREATE INDEX vectors_made ON public.vectors USING btree (project, kind) WHERE (model IS NOT NULL);
CREATE INDEX vectors_near ON public.vectors USING hnsw (embedding public.vector_cosine_ops);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id);
ALTER TABLE ONLY public.vectors
    ADD CONSTRAINT vectors_seq_fkey FOREIGN KEY (seq) REFERENCES public.entries(seq) ON DELETE CASCADE;
ALTER TABLE public.audit ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.cursors ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.entries ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.keys ENABLE ROW LEVEL SECURITY;
CREATE POLICY may_all ON public.audit USING (( SELECT (NULLIF(current_setting('codegraph.admin'::text, true), ''::text))::boolean AS "nullif"));
CREATE POLICY may_all ON public.cursors USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (owner = ( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif"))));
CREATE POLICY may_all ON public.projects USING (( SELECT (NULLIF(current_setting('codegraph.admin'::text, true), ''::text))::boolean AS "nullif"));
CREATE POLICY may_all ON public.rates USING ((token IN ( SELECT tokens.id
   FROM public.tokens)));
CREATE POLICY may_all ON public.tokens USING (( SELECT (NULLIF(current_setting('codegraph.admin'::text, true), ''::text))::boolean AS "nullif"));
CREATE POLICY may_all ON public.vectors USING (( SELECT (NULLIF(current_setting('codegraph.admin'::text, true), ''::text))::boolean AS "nullif"));
CREATE POLICY may_delete ON public.entries FOR DELETE USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_delete ON public.keys FOR DELETE USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_delete ON public.skills FOR DELETE USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text))));
CREATE POLICY may_delete ON public.words FOR DELETE USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_insert ON public.audit FOR INSERT WITH CHECK ((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")));
CREATE POLICY may_insert ON public.entries FOR INSERT WITH CHECK (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_insert ON public.keys FOR INSERT WITH CHECK (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_insert ON public.skills FOR INSERT WITH CHECK (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (tenant = ( SELECT NULLIF(current_setting('codegraph.tenant'::text, true), ''::text) AS "nullif")) AND (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)));
CREATE POLICY may_insert ON public.vectors FOR INSERT WITH CHECK (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_insert ON public.words FOR INSERT WITH CHECK (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = owner) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = 'team'::text)))));
CREATE POLICY may_select ON public.entries FOR SELECT USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((owner = ANY (( SELECT (NULLIF(current_setting('codegraph.exceptions'::text, true), ''::text))::text[] AS "nullif")::text[])) <> ( SELECT (NULLIF(current_setting('codegraph.sees'::text, true), ''::text))::boolean AS "nullif"))) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR (owner = ( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif")) OR (audience IS NULL) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = ANY (audience)))));
CREATE POLICY may_select ON public.keys FOR SELECT USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((owner = ANY (( SELECT (NULLIF(current_setting('codegraph.exceptions'::text, true), ''::text))::text[] AS "nullif")::text[])) <> ( SELECT (NULLIF(current_setting('codegraph.sees'::text, true), ''::text))::boolean AS "nullif")))));
CREATE POLICY may_select ON public.projects FOR SELECT USING ((id IN ( SELECT tokens.project
   FROM public.tokens)));
CREATE POLICY may_select ON public.skills FOR SELECT USING ((tenant = ( SELECT NULLIF(current_setting('codegraph.tenant'::text, true), ''::text) AS "nullif")));
CREATE POLICY may_select ON public.tokens FOR SELECT USING ((hash = ( SELECT NULLIF(current_setting('codegraph.token'::text, true), ''::text) AS "nullif")));
CREATE POLICY may_select ON public.vectors FOR SELECT USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((owner = ANY (( SELECT (NULLIF(current_setting('codegraph.exceptions'::text, true), ''::text))::text[] AS "nullif")::text[])) <> ( SELECT (NULLIF(current_setting('codegraph.sees'::text, true), ''::text))::boolean AS "nullif"))) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR (owner = ( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif")) OR (audience IS NULL) OR (( SELECT NULLIF(current_setting('codegraph.agent'::text, true), ''::text) AS "nullif") = ANY (audience)))));
CREATE POLICY may_select ON public.words FOR SELECT USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((owner = ANY (( SELECT (NULLIF(current_setting('codegraph.exceptions'::text, true), ''::text))::text[] AS "nullif")::text[])) <> ( SELECT (NULLIF(current_setting('codegraph.sees'::text, true), ''::text))::boolean AS "nullif")))));
CREATE POLICY may_update ON public.vectors FOR UPDATE USING (((project = ( SELECT (NULLIF(current_setting('codegraph.project'::text, true), ''::text))::integer AS "nullif")) AND (( SELECT (NULLIF(current_setting('codegraph.steward'::text, true), ''::text))::boolean AS "nullif") OR ((owner = ANY (( SELECT (NULLIF(current_setting('codegraph.exceptions'::text, true), ''::text))::text[] AS "nullif")::text[])) <> ( SELECT (NULLIF(current_setting('codegraph.sees'::text, true), ''::text))::boolean AS "nullif")))));
ALTER TABLE public.projects ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.rates ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.skills ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.tokens ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.vectors ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.words ENABLE ROW LEVEL SECURITY;
