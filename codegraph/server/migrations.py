"""The database's tables, and the row-level security that backs the gate.

Each transaction says for whom it runs (`server/database`), and sees no row without that.
"""


def _setting(name: str, kind: str = "text") -> str:
    # A subquery is worked out once, and not for each row.
    return f"(SELECT nullif(current_setting('codegraph.{name}', true), '')::{kind})"


_ADMIN, _STEWARD = _setting("admin", "boolean"), _setting("steward", "boolean")
_AGENT = _setting("agent")
_HERE = f"project = {_setting('project', 'integer')}"
_SEES_OWNER = (
    f"(owner = ANY({_setting('exceptions', 'text[]')}::text[])) <> {_setting('sees', 'boolean')}"
)
_SEES = f"{_HERE} AND ({_STEWARD} OR {_SEES_OWNER})"
_IS_TOLD = f"{_STEWARD} OR owner = {_AGENT} OR audience IS NULL OR {_AGENT} = ANY(audience)"
_OWNS = f"{_HERE} AND ({_STEWARD} OR {_AGENT} IN (owner, 'team'))"


def _secured(table: str, **policies: str) -> list[str]:
    """`policies` are conditions by command. FORCE holds the table's owner to them too."""
    return [
        f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        *(
            f"CREATE POLICY may_{command} ON {table} FOR {command}"
            f" {'WITH CHECK' if command == 'insert' else 'USING'} ({condition})"
            for command, condition in policies.items()
        ),
    ]


# A database at version N has had the first N applied. Add to the end, and never edit one.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE projects (
            id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tenant text NOT NULL,
            name text NOT NULL, policy json NOT NULL, tended timestamptz NOT NULL DEFAULT now(),
            UNIQUE (tenant, name)
        )""",
        """CREATE TABLE tokens (
            id text PRIMARY KEY, hash text NOT NULL UNIQUE,
            project integer NOT NULL REFERENCES projects, agent text NOT NULL,
            created timestamptz NOT NULL DEFAULT now(), revoked timestamptz
        )""",
        # Unlogged, so that a read waits for no disk. A crash only starts the count again.
        """CREATE UNLOGGED TABLE rates (
            token text PRIMARY KEY, minute bigint NOT NULL, used integer NOT NULL
        )""",
        """CREATE TABLE audit (
            seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            time timestamptz NOT NULL DEFAULT now(), project integer NOT NULL, agent text,
            token text, action text NOT NULL, detail text NOT NULL
        )""",
        "CREATE INDEX audit_by_time ON audit (project, time)",
        "CREATE SEQUENCE written",
        """CREATE TABLE entries (
            seq bigint NOT NULL UNIQUE, project integer NOT NULL, id text COLLATE "C" NOT NULL,
            kind text NOT NULL, owner text NOT NULL, audience text[], private boolean NOT NULL,
            created text COLLATE "C" NOT NULL, payload text NOT NULL, cites text[] NOT NULL,
            PRIMARY KEY (id, project)
        )""",
        "CREATE INDEX entries_by_kind ON entries (kind, project, created, id)",
        "CREATE INDEX entries_by_time ON entries (project, created, id)",
        """CREATE TABLE keys (
            project integer, key text COLLATE "C", created text COLLATE "C", id text COLLATE "C",
            owner text NOT NULL, PRIMARY KEY (project, key, created, id) INCLUDE (owner)
        )""",
        # No text index: row-level security keeps the planner from one, as its operators can leak.
        """CREATE TABLE words (
            word bigint, seq bigint, project integer NOT NULL, owner text NOT NULL,
            PRIMARY KEY (word, seq) INCLUDE (project, owner)
        )""",
        """CREATE TABLE vectors (
            seq bigint PRIMARY KEY REFERENCES entries (seq) ON DELETE CASCADE,
            project integer NOT NULL, kind text NOT NULL, owner text NOT NULL, audience text[],
            model text, embedding vector(384)
        )""",
        "CREATE INDEX vectors_made ON vectors (project, kind) WHERE model IS NOT NULL",
        "CREATE INDEX vectors_due ON vectors (project, seq) WHERE model IS NULL",
        "CREATE INDEX vectors_near ON vectors USING hnsw (embedding vector_cosine_ops)",
        """CREATE TABLE cursors (
            project integer, owner text, source text, cursor text NOT NULL,
            PRIMARY KEY (project, owner, source)
        )""",
        """CREATE TABLE skills (
            project integer, name text, tenant text NOT NULL, publisher text NOT NULL,
            description text NOT NULL, text text NOT NULL, cites text[] NOT NULL,
            PRIMARY KEY (project, name)
        )""",
        *_secured("tokens", all=_ADMIN, select=f"hash = {_setting('token')}"),
        *_secured("projects", all=_ADMIN, select="id IN (SELECT project FROM tokens)"),
        *_secured("rates", all="token IN (SELECT id FROM tokens)"),
        *_secured("audit", all=_ADMIN, insert=_HERE),
        *_secured("entries", select=f"{_SEES} AND ({_IS_TOLD})", insert=_OWNS, delete=_OWNS),
        *_secured("keys", select=_SEES, insert=_OWNS, delete=_OWNS),
        *_secured("words", select=_SEES, insert=_OWNS, delete=_OWNS),
        *_secured(
            "vectors",
            all=_ADMIN,
            select=f"{_SEES} AND ({_IS_TOLD})",
            insert=_OWNS,
            update=_SEES,
        ),
        *_secured("cursors", all=f"{_HERE} AND owner = {_AGENT}"),
        *_secured(
            "skills",
            select=f"tenant = {_setting('tenant')}",
            insert=f"{_HERE} AND tenant = {_setting('tenant')} AND {_AGENT} = 'team'",
            delete=f"{_HERE} AND ({_STEWARD} OR {_AGENT} = 'team')",
        ),
    ),
)
