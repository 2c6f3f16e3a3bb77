"""Stores entries in `memory.db`, which is never dropped or repaired."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.sqlite import (
    IN_JSON_LIST,
    connect,
    copy_to_memory,
    escape_surrogates,
    is_disk_error,
    use_write_ahead_log,
)
from codegraph.memory import search_keys
from codegraph.memory.entries import Entry, from_row
from codegraph.memory.sharing import prompts
from codegraph.memory.store import Cursors, Streams

_APPLICATION_ID = 0x43474D45  # "CGME"
_MAX_BYTES_CHECKED = 4_000_000  # Checking reads the whole file. A write that meets damage stops.
_HAS_SECRET = "has_secret"  # A key in the payload of an entry that is redacted as it is read.
# A file at version N has had the first N applied. Add to the end, and never edit one.
# `keys` and `words` are rebuilt after any of them.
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
    (
        """CREATE TABLE keys (key TEXT, created TEXT, id TEXT, PRIMARY KEY (key, created, id))
            WITHOUT ROWID""",
        """CREATE VIRTUAL TABLE words USING fts5 (
            id UNINDEXED, owner, text, tokenize = 'porter unicode61 remove_diacritics 2'
        )""",
        """CREATE TABLE cursors (owner TEXT, source TEXT, cursor TEXT, PRIMARY KEY (owner, source))
            WITHOUT ROWID""",
    ),
    (),  # The words of prompts are indexed apart from the rest.
)


class MemoryUnusable(UserError):
    """The memory file is damaged, or is not one that this version may change."""


class MemoryFile:
    """A `Store` in a SQLite file. It keeps no connection open, and only the gate uses it."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def exists(self) -> bool:
        return self._file.exists()

    def select(self, kinds: Collection[str] | None = None) -> list[Entry]:
        """Return the entries of these kinds, or all entries, oldest first."""
        if kinds is None:
            return self._select("1")
        return self._select(f"kind {IN_JSON_LIST}", json.dumps(list(kinds)))

    def get(self, ids: Collection[str]) -> list[Entry]:
        return self._select(f"id {IN_JSON_LIST}", json.dumps(list(ids)))

    def _select(self, condition: str, *values: str) -> list[Entry]:
        with self._open_for_reading() as db:
            query = f"SELECT * FROM entries WHERE {condition} ORDER BY created, id"
            return list(map(_entry, db.execute(query, values))) if db else []

    def find_by_keys(
        self, keys: Iterable[str], owners: Collection[str] | None, limit: int | None
    ) -> Streams:
        """Yield a stream of entries for each key, newest first. Rows are read lazily."""
        query = (
            "SELECT entries.* FROM keys CROSS JOIN entries USING (id) WHERE key = ?"
            f" AND (? OR owner {IN_JSON_LIST}) ORDER BY keys.created DESC, keys.id DESC"
        )
        named = (owners is None, json.dumps(list(owners or ())))
        return self._streams(query, ((escape_surrogates(key), *named) for key in keys))

    def matching(
        self, queries: Iterable[str], kind: str, owners: Collection[str] | None, limit: int
    ) -> Streams:
        """Yield a stream of entries for each FTS5 query, the last written first."""
        query = (
            "SELECT entries.* FROM words CROSS JOIN entries USING (id) WHERE words MATCH ?"
            " ORDER BY words.rowid DESC"
        )
        if owners is None:
            owners = [
                key.removeprefix(search_keys.BY) for key in self.keys_starting([search_keys.BY])
            ]
        owned = f"owner: ({' OR '.join(_owner_token(kind, owner) for owner in owners)})"
        return self._streams(query, ((f"{owned} AND text: ({q})",) for q in queries if owners))

    def _streams(self, query: str, parameters: Iterable[tuple[object, ...]]) -> Streams:
        def stream(rows: sqlite3.Cursor) -> Iterator[Entry]:
            with self._translate_errors():
                yield from map(_entry, rows)

        with self._open_for_reading() as db:
            for values in parameters:
                if db:
                    with closing(db.execute(query, values)) as rows:
                        yield stream(rows)

    def keys_starting(self, prefixes: Iterable[str]) -> list[str]:
        # Skip from key to key, so that the entries under each are not read.
        query = """WITH RECURSIVE found (key) AS (
            SELECT min(key) FROM keys WHERE key >= :first AND key < :end UNION ALL
            SELECT (SELECT min(key) FROM keys WHERE key > found.key AND key < :end)
            FROM found WHERE key IS NOT NULL
        ) SELECT key FROM found WHERE key IS NOT NULL"""
        ranges = (
            {"first": each, "end": f"{each}\U0010ffff"} for each in map(escape_surrogates, prefixes)
        )
        with self._open_for_reading() as db:
            return [row[0] for each in ranges for row in db.execute(query, each)] if db else []

    def cursor(self, owner: str, source: str) -> dict[str, Any]:
        with self._open_for_reading() as db:
            query = "SELECT cursor FROM cursors WHERE (owner, source) = (?, ?)"
            row = db.execute(query, (owner, source)).fetchone() if db else None
            return json.loads(row[0]) if row else {}

    def write(self, entries: Sequence[Entry], erasing: Collection[str], cursors: Cursors) -> None:
        """Write all of the entries or none. An existing id is kept, unless in `erasing`."""
        self._file.parent.mkdir(exist_ok=True)
        with self._open() as db:
            self._version(db)
            self._refuse_damage(db)
            use_write_ahead_log(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA secure_delete = ON")
            self._migrate(db)
            db.execute("BEGIN IMMEDIATE")
            with db:
                if erasing:
                    _erase(db, erasing)
                insert = "INSERT OR IGNORE INTO entries VALUES (?,?,?,?,?,?,?,?)"
                _index(db, [entry for entry in entries if db.execute(insert, _row(entry)).rowcount])
                rows = [(*key, json.dumps(cursor)) for key, cursor in cursors.items()]
                db.executemany("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", rows)
            if erasing:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log still holds the text.

    def _refuse_damage(self, db: sqlite3.Connection) -> None:
        if self._file.stat().st_size <= _MAX_BYTES_CHECKED:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
            if verdict != "ok":
                raise sqlite3.DatabaseError(" ".join(verdict.split()))

    @contextmanager
    def _open_for_reading(self) -> Iterator[sqlite3.Connection | None]:
        """Open the file for reading. Yields None if nothing was ever written."""
        if not self._file.exists():
            yield None
            return
        with self._open() as db, ExitStack() as stack:
            try:
                readable = self._up_to_date(db)
            except sqlite3.OperationalError as error:
                if not is_disk_error(error):
                    raise
                db.close()
                readable = self._up_to_date(
                    stack.enter_context(closing(copy_to_memory(self._file)))
                )
            yield readable

    def _up_to_date(self, db: sqlite3.Connection) -> sqlite3.Connection | None:
        if not self._version(db):
            return None
        self._migrate(db)
        return db

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._translate_errors(), closing(connect(self._file)) as db:
            yield db

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Turn SQLite's errors into messages for the user."""
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            if is_disk_error(error):
                hint = "See that the disk has room, and that the folder may be written to."
                raise CodegraphError(f"{self._file} cannot be used: {error}.", hint=hint) from None
            raise MemoryUnusable(
                f"{self._file} is damaged ({error}). It was left untouched.",
                hint="Restore it from a copy, or move it away and import an export.",
            ) from None

    def _version(self, db: sqlite3.Connection) -> int:
        # One statement, so that all three values are consistent.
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
            self._refuse_damage(db)
            db.execute("BEGIN IMMEDIATE")
            with db:
                # Read the version again under the lock: another process may have been first.
                for migration in MIGRATIONS[self._version(db) :]:
                    for statement in migration:
                        db.execute(statement)
                _mark_secrets(db)
                db.execute("DELETE FROM keys")
                db.execute("DELETE FROM words")
                _index(db, map(_entry, db.execute("SELECT * FROM entries ORDER BY created, id")))
                db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _mark_secrets(db: sqlite3.Connection) -> None:
    """Mark the entries with a secret that an earlier release missed.

    Their text is kept, since a redaction can be mistaken. Marking spares reads of all the others.
    """
    from codegraph.memory.secrets import REDACTED

    marked = [
        (json.dumps({**entry.payload, _HAS_SECRET: True}), entry.id)
        for entry in map(_entry, db.execute("SELECT * FROM entries"))
        if str(_redacted(entry).payload).count(REDACTED) > str(entry.payload).count(REDACTED)
    ]
    db.executemany("UPDATE entries SET payload = ? WHERE id = ?", marked)


def _redacted(entry: Entry) -> Entry:
    from codegraph.memory.validation import redact_entry  # The git hook seldom needs it.

    return redact_entry(entry)


def _index(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """Add entries to the index of keys and to the full-text index."""
    from codegraph.base.words import join_words  # A check writes nothing.

    for entry in entries:
        db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", _key_rows(entry))
        forms: dict[str, Entry] = {entry.kind: prompts.without_prompt(entry)}
        if prompts.has_prompt(entry):
            forms[prompts.search_kind(entry.kind)] = entry
        for kind, form in forms.items():
            if wording := search_keys.search_text(form):
                row = (
                    entry.id,
                    _owner_token(kind, entry.owner),
                    join_words(" ".join(wording)),
                )
                db.execute("INSERT INTO words VALUES (?, ?, ?)", row)


def _erase(db: sqlite3.Connection, ids: Collection[str]) -> None:
    listed = (json.dumps(list(ids)),)
    for row in db.execute(f"SELECT * FROM entries WHERE id {IN_JSON_LIST}", listed).fetchall():
        db.executemany(
            "DELETE FROM keys WHERE (key, created, id) = (?, ?, ?)", _key_rows(_entry(row))
        )
    db.execute(f"DELETE FROM entries WHERE id {IN_JSON_LIST}", listed)
    if db.execute(f"DELETE FROM words WHERE id {IN_JSON_LIST}", listed).rowcount:
        # FTS5 keeps the words of deleted rows until it is optimized.
        db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _key_rows(entry: Entry) -> list[tuple[str, str, str]]:
    return [(escape_surrogates(key), entry.created, entry.id) for key in search_keys.keys_of(entry)]


def _owner_token(kind: str, owner: str) -> str:
    """Encode a kind and an owner as one token of the full-text index."""
    return f"{kind} {owner}".encode().hex()


def _row(entry: Entry) -> tuple[object, ...]:
    audience, payload, cites = map(json.dumps, (entry.audience, entry.payload, entry.cites))
    return (
        entry.id,
        entry.kind,
        entry.owner,
        audience,
        entry.private,
        entry.created,
        payload,
        cites,
    )


def _entry(row: tuple[Any, ...]) -> Entry:
    entry_id, kind, owner, audience, private, created, payload, cites = row
    audience, payload, cites = map(json.loads, (audience, payload, cites))
    entry = from_row((entry_id, kind, owner, audience, bool(private), created, payload, cites))
    return _redacted(entry) if _HAS_SECRET in entry.payload else entry
