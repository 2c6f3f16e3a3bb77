"""`memory.db`. It appends, erases and selects, and it is never dropped or repaired."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from codegraph.database import connect, is_about_the_disk, use_write_ahead_log
from codegraph.errors import CodegraphError, UserError
from codegraph.memory.entries import Entry

_APPLICATION_ID = 0x43474D45  # "CGME"
# A file at version N has had the first N applied. Add to the end, and never edit one.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE entries (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, audience TEXT NOT NULL,
            private INTEGER NOT NULL, created TEXT NOT NULL, payload TEXT NOT NULL,
            cites TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_kind ON entries (kind, created)",
        f"PRAGMA application_id = {_APPLICATION_ID}",
    ),
)


class MemoryUnusable(UserError):
    """The file is damaged, or not one that this version may touch."""


class MemoryFile:
    """Holds nothing open between calls. Only the gate uses it."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def select(self, kinds: Collection[str] | None = None) -> list[Entry]:
        """Oldest first."""
        if kinds is None:
            return self._select("1")
        return self._select("kind IN (SELECT value FROM json_each(?))", json.dumps(list(kinds)))

    def get(self, ids: Collection[str]) -> list[Entry]:
        return self._select("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def _select(self, condition: str, *values: str) -> list[Entry]:
        if not self._file.exists():
            return []
        with self._opened() as db:
            if self._version(db) == 0:
                return []
            self._migrate(db)
            rows = db.execute(
                f"SELECT * FROM entries WHERE {condition} ORDER BY created, id", values
            )
            return list(map(_entry, rows))

    def write(self, entries: Sequence[Entry], erasing: Collection[str]) -> None:
        """All or none. An id that is there already stays, unless it is one of `erasing`."""
        self._file.parent.mkdir(exist_ok=True)
        with self._opened() as db:
            self._version(db)
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(" ".join(verdict.split()))
            use_write_ahead_log(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA secure_delete = ON")
            self._migrate(db)
            db.execute("BEGIN IMMEDIATE")
            with db:
                for entry in entries:
                    verb = "REPLACE" if entry.id in erasing else "IGNORE"
                    db.execute(
                        f"INSERT OR {verb} INTO entries VALUES (?,?,?,?,?,?,?,?)", _row(entry)
                    )
            if erasing:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log still holds the text.

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(connect(self._file)) as db:
                yield db
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            if is_about_the_disk(error):
                raise CodegraphError(f"{self._file} cannot be used: {error}.") from None
            raise MemoryUnusable(
                f"{self._file} is damaged ({error}). It was left untouched.",
                hint="Restore it from a copy, or move it away and import an export.",
            ) from None

    def _version(self, db: sqlite3.Connection) -> int:
        # One statement, so that all three are of one moment.
        version, application, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > len(MIGRATIONS):
            raise MemoryUnusable(
                f"{self._file} is from a newer codegraph. It was left untouched.",
                hint="Upgrade codegraph to use it.",
            )
        if tables and application != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        return int(version)

    def _migrate(self, db: sqlite3.Connection) -> None:
        if self._version(db) < len(MIGRATIONS):
            db.execute("BEGIN IMMEDIATE")
            with db:
                # Asked again under the lock: another process may have been first.
                for migration in MIGRATIONS[self._version(db) :]:
                    for statement in migration:
                        db.execute(statement)
                db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _row(entry: Entry) -> tuple[object, ...]:
    audience, payload, cites = map(json.dumps, (entry.audience, entry.payload, entry.cites))
    return (*entry[:3], audience, entry.private, entry.created, payload, cites)


def _entry(row: tuple[Any, ...]) -> Entry:
    own, kind, owner, audience, private, created, payload, cites = row
    named = json.loads(audience)
    limited = None if named is None else tuple(named)
    return Entry(
        own,
        kind,
        owner,
        limited,
        bool(private),
        created,
        json.loads(payload),
        tuple(json.loads(cites)),
    )
