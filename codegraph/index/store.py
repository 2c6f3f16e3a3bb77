"""The index's SQLite file.

It holds only what never changes for a given key, so writers cannot disagree.
"""

import json
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from codegraph.base.sqlite import IN_JSON_LIST, connect, copy_to_memory, use_write_ahead_log
from codegraph.git.repository import as_bytes, as_text
from codegraph.index.extraction import DamagedFacts, PackedFacts
from codegraph.languages import GRAMMARS
from codegraph.languages.core.confinement import OVERRUNS

_MAX_MANIFESTS = 5000
_CACHE_KILOBYTES = 16_000  # Each batch of a first index touches most pages of `mentions`.
_MAX_IDLE_LOG_BYTES = 1_000_000
WEEK = 7 * 24 * 60 * 60
# Pruning is due once the facts have grown by this share, and by this many bytes.
_GROWTH_SHARE, _GROWTH_BYTES = 0.1, 50_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS blobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, skipped TEXT, added REAL
);
CREATE INDEX IF NOT EXISTS skipped_blobs ON blobs (key) WHERE skipped != '';
CREATE TABLE IF NOT EXISTS facts (blob INTEGER PRIMARY KEY, outline BLOB, uses BLOB);
CREATE TABLE IF NOT EXISTS mentions (name TEXT, blob INTEGER, PRIMARY KEY (name, blob))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS places (blob INTEGER, path BLOB, PRIMARY KEY (blob, path))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS covered (part TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS valid_manifests (key TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS commits (
    hash TEXT PRIMARY KEY, trace TEXT, is_fix INTEGER, reverts TEXT, patch INTEGER, inverse INTEGER,
    packed_info BLOB, has_decision INTEGER, time INTEGER, signers TEXT
);
CREATE INDEX IF NOT EXISTS commits_by_signers ON commits (signers, time);
CREATE INDEX IF NOT EXISTS commits_by_trace ON commits (trace);
CREATE INDEX IF NOT EXISTS commits_by_reverts ON commits (reverts);
CREATE INDEX IF NOT EXISTS commits_by_patch ON commits (patch);
CREATE TABLE IF NOT EXISTS edits (path TEXT, hash TEXT, pieces BLOB);
CREATE INDEX IF NOT EXISTS edits_by_path ON edits (path);
CREATE INDEX IF NOT EXISTS edits_by_hash ON edits (hash);
CREATE TABLE IF NOT EXISTS moves (source TEXT, target TEXT, code BLOB, hash TEXT);
CREATE INDEX IF NOT EXISTS moves_by_source ON moves (source);
CREATE INDEX IF NOT EXISTS moves_by_target ON moves (target);
CREATE TABLE IF NOT EXISTS authors (hash TEXT, time INTEGER, signed TEXT);
CREATE TABLE IF NOT EXISTS touches (path TEXT, hash TEXT, weight REAL, PRIMARY KEY (path, hash))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS closings (hash TEXT, merge TEXT, packed TEXT, PRIMARY KEY (hash, merge))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tips (hash TEXT, boundary TEXT, added REAL, UNIQUE (hash, boundary));
CREATE TABLE IF NOT EXISTS orders (tip TEXT PRIMARY KEY, hashes TEXT);
CREATE TABLE IF NOT EXISTS deletions (id INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS prunings (last_blob INTEGER, fact_bytes INTEGER, time REAL);
PRAGMA user_version = 1;
"""
CODE_WORD_TABLES = ("code_terms", "code_words", "code_files")

PathAndKey = tuple[str, str]
"""A path, and the key of a blob that it has had."""

DAMAGE_ERRORS = (sqlite3.DatabaseError, zlib.error, DamagedFacts)
"""What reading a damaged index raises."""

_EXTRACTOR_SOURCES = (
    *("base/text.py", "base/words.py", "base/globs.py", "base/jsonc.py"),
    *("memory/labelled_secrets.py", "memory/secrets.py"),
    *("git", "graph", "index", "languages", "traces"),
)
# Stored links depend on how manifests and path patterns are read, as well as on the parsers.
_LIBRARIES = ("chardet", "pathspec", "pyyaml", "tree_sitter", *GRAMMARS)
_CHUNK_BYTES = 50_000


class IndexOutdated(Exception):
    """Raised when another process deleted from the index while this one relied on it."""


class IndexStore:
    """The index's database.

    With no `file` it is kept in memory, for a disk that cannot be written. Two stores that have the
    same `deletions` differ only by what was added.
    """

    def __init__(self, file: Path | None, starting_from: Path | None = None) -> None:
        self.file = file
        self._has_grown = False
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
        self._db = copy_to_memory(starting_from) if starting_from else connect(file)
        try:
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            self._db.execute(f"PRAGMA journal_size_limit = {_MAX_IDLE_LOG_BYTES}")
            if not self._db.execute("PRAGMA user_version").fetchone()[0]:
                self._db.execute("PRAGMA auto_vacuum = FULL")  # Deleting shrinks the file.
                use_write_ahead_log(self._db)
                self._db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            self.deletions = self._last_deletion()
        except sqlite3.Error:
            self._db.close()
            raise

    @staticmethod
    def file_in(folder: Path) -> Path:
        """Return the path of the index file for this version of the extractors."""
        return folder / f"facts-{extractor_version()}.db"

    @staticmethod
    def discard(file: Path) -> None:
        """Delete an index file, with its log and its lock."""
        for part in file.parent.glob(f"{file.name}*"):
            with suppress(OSError):
                part.unlink()

    def close(self) -> None:
        self._db.close()

    def unindexed_parts(self, parts: Collection[str]) -> set[str]:
        """Return the parts of a listing that may have a file whose facts or path are not stored."""
        self._begin()
        known = self.query(
            f"SELECT part FROM covered WHERE part {IN_JSON_LIST}", json.dumps(list(parts))
        )
        return set(parts).difference(row[0] for row in known)

    def paths_of(self, keys: Iterable[str]) -> dict[str, set[str]]:
        """Return the known paths of each of these blobs. One that is not stored is left out."""
        found: dict[str, set[str]] = {}
        query = (
            f"SELECT key, path FROM blobs LEFT JOIN places ON blob = id WHERE key {IN_JSON_LIST}"
        )
        for key, path in self.query(query, json.dumps(list(keys))):
            found.setdefault(key, set()).update([as_text(path)] if path else ())
        return found

    def add_paths(self, places: Iterable[PathAndKey], parts: Iterable[str]) -> None:
        """Record the paths of blobs, and the parts of listings that are now fully indexed."""
        with self.writing() as db:
            insert = "INSERT OR IGNORE INTO places SELECT id, ? FROM blobs WHERE key = ?"
            db.executemany(insert, ((as_bytes(path), key) for path, key in places))
            db.executemany("INSERT OR IGNORE INTO covered VALUES (?)", zip(parts))

    def _begin(self, mode: str = "DEFERRED") -> None:
        """Start a transaction. Between two of them, others may add but not delete."""
        self._end()
        self._db.execute(f"BEGIN {mode}")
        if self._last_deletion() != self.deletions:
            raise IndexOutdated

    def _end(self) -> None:
        if self._db.in_transaction:
            self._db.execute("COMMIT")

    def _last_deletion(self) -> int | None:
        last: int | None = self._db.execute("SELECT max(id) FROM deletions").fetchone()[0]
        return last

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold a read transaction.

        If a store that stays open never ended one, the log would grow for good.
        """
        self._begin()
        try:
            yield
        finally:
            self._end()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Hold a write transaction, and commit it at the end."""
        self._begin("IMMEDIATE")
        with self._db:
            yield self._db
        self._begin()

    @contextmanager
    def deleting(self) -> Iterator[sqlite3.Connection]:
        """Hold a write transaction, after which the calls that are under way start again."""
        with self.writing() as db:
            yield db
            self.deletions = db.execute("INSERT INTO deletions VALUES (NULL)").lastrowid
            db.execute("DELETE FROM deletions WHERE id < ?", (self.deletions,))

    def query(self, statement: str, *values: object) -> list[Any]:
        if not self._db.in_transaction:
            self._begin()
        return self._db.execute(statement, values).fetchall()

    @contextmanager
    def indexing_lock(self) -> Iterator[None]:
        """Hold the indexing lock, after waiting for it. SQLite's lock dies with its holder."""
        self._end()
        lock = connect(self.file and self.file.with_name(f"{self.file.name}.lock"))
        try:
            with suppress(sqlite3.DatabaseError):  # Going on without it only repeats work.
                lock.execute("BEGIN EXCLUSIVE")
            self._begin()
            yield
        finally:
            lock.close()

    def add(self, batch: Iterable[PackedFacts], started: float) -> None:
        """Store the facts and mentions of new blobs, for a call that `started` at that time."""
        self._has_grown = True
        with self.writing():
            mentions: dict[int | None, tuple[str, ...]] = {}
            for key, skipped, outline, uses, names in batch:
                row = (key, skipped, started)
                cursor = self._db.execute("INSERT OR IGNORE INTO blobs VALUES (NULL, ?, ?, ?)", row)
                if cursor.rowcount and not skipped:
                    blob = cursor.lastrowid
                    self._db.execute("INSERT INTO facts VALUES (?, ?, ?)", (blob, outline, uses))
                    mentions[blob] = names
            self._db.execute(
                "INSERT OR IGNORE INTO mentions SELECT name.value, CAST(blob.key AS INTEGER)"
                " FROM json_each(?) blob, json_each(blob.value) name ORDER BY 1, 2",
                (json.dumps(mentions, ensure_ascii=False),),
            )

    def outline(self, key: str) -> bytes | None:
        return self._facts("outline", key)

    def uses(self, key: str) -> bytes | None:
        return self._facts("uses", key)

    def _facts(self, column: str, key: str) -> bytes | None:
        query = f"SELECT {column} FROM blobs JOIN facts ON blob = id WHERE key = ?"
        packed: bytes | None = self._query_value(query, key)
        return packed

    def why_skipped(self, key: str) -> str | None:
        reason: str | None = self._query_value("SELECT skipped FROM blobs WHERE key = ?", key)
        return reason

    def skipped(self) -> list[PathAndKey]:
        query = "SELECT path, key FROM blobs CROSS JOIN places ON blob = id WHERE skipped != ''"
        return [(as_text(path), key) for path, key in self._db.execute(query)]

    def mentions(self, key: str, name: str) -> bool:
        query = "SELECT 1 FROM blobs CROSS JOIN mentions ON blob = id WHERE key = ? AND name = ?"
        return bool(self._query_value(query, key, name))

    def _query_value(self, query: str, *values: str) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None

    def files_mentioning(self, name: str) -> list[PathAndKey]:
        name = name.encode("utf-8", "replace").decode()  # A path need not be valid Unicode.
        query = (
            "SELECT path, key FROM mentions CROSS JOIN places USING (blob)"
            " CROSS JOIN blobs ON id = blob WHERE name = ?"
        )
        return [(as_text(path), key) for path, key in self._db.execute(query, (name,))]

    def mentions_starting(self, prefix: str) -> Iterable[tuple[str, str]]:
        query = (
            "SELECT name, key FROM mentions CROSS JOIN blobs ON id = blob"
            " WHERE name >= ? AND name < ?"
        )
        return self._db.execute(query, (prefix, f"{prefix}\U0010ffff"))

    def valid_manifests(self) -> set[str]:
        """Return the keys that `add_valid_manifests` was given lately."""
        return {row[0] for row in self.query("SELECT key FROM valid_manifests")}

    def add_valid_manifests(self, keys: Iterable[str]) -> None:
        """Record that some manifests parse, and forget the oldest."""
        with self.writing() as db:
            db.executemany("INSERT OR IGNORE INTO valid_manifests VALUES (?)", zip(keys))
            oldest = "(SELECT max(rowid) - ? FROM valid_manifests)"
            db.execute(f"DELETE FROM valid_manifests WHERE rowid <= {oldest}", (_MAX_MANIFESTS,))

    def mentions_of(self, keys: Collection[str]) -> dict[str, set[str]]:
        """Return the names that each of some blobs mentions. This reads the whole table."""
        query = f"SELECT id, key FROM blobs WHERE key {IN_JSON_LIST}"
        by_id = dict(self.query(query, json.dumps(list(keys)))) if keys else {}
        found: dict[str, set[str]] = {key: set() for key in keys}
        query = f"SELECT name, blob FROM mentions WHERE blob {IN_JSON_LIST}"
        for name, blob in self.query(query, json.dumps(list(by_id))) if by_id else ():
            found[by_id[blob]].add(name)
        return found

    def clear(self) -> None:
        """Delete everything: all tables, and the files that are named after this one."""
        with self.deleting() as db:
            # A virtual table takes its helper tables with it, so it goes first.
            tables = db.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
                " AND name NOT IN ('deletions', 'sqlite_sequence') ORDER BY rootpage"
            )
            self.drop(*(row[0] for row in tables))
            for statement in _SCHEMA.split(";\n"):
                db.execute(statement)
        for part in self.file.parent.glob(f"{self.file.name}.*") if self.file else ():
            with suppress(OSError):
                if part.stat().st_size:  # An empty one is a lock, which another process may hold.
                    part.unlink()

    def drop(self, *tables: str) -> None:
        """Drop the tables that exist among these, within a transaction of `deleting`."""
        for table in tables:
            self._db.execute(f"DROP TABLE IF EXISTS {table}")

    def tables_with(self, column: str) -> list[str]:
        """Return the tables that have a column of this name."""
        query = (
            "SELECT made.name FROM sqlite_master made, pragma_table_info(made.name) field"
            " WHERE made.type = 'table' AND field.name = ?"
        )
        return [row[0] for row in self.query(query, column)]

    def forget_overruns(self) -> None:
        """Forget the files that were too slow or crashed the parser, to try them again."""
        query = f"SELECT id FROM blobs WHERE skipped {IN_JSON_LIST}"
        if blobs := self.query(query, json.dumps(OVERRUNS)):
            with self.deleting() as db:
                db.executemany("DELETE FROM blobs WHERE id = ?", blobs)
                db.execute("DELETE FROM covered")
                self.drop(*CODE_WORD_TABLES)

    def claim_pruning(self) -> bool:
        """Return whether the index has grown enough to be pruned. Only one caller is told so."""
        if not self._has_grown:
            return False
        self._has_grown = False
        latest = self.query("SELECT last_blob, fact_bytes, time FROM prunings")
        is_due = any(
            when < time.time() - WEEK
            or self._fact_bytes(after=blob) > max(_GROWTH_BYTES, _GROWTH_SHARE * size)
            for blob, size, when in latest
        )
        if is_due or not latest:
            self.note_pruning()
        return is_due

    def note_pruning(self) -> None:
        """Record the size of the facts, from which their growth is counted."""
        size = self._fact_bytes(after=0)
        with self.writing() as db:
            db.execute("DELETE FROM prunings")
            insert = "INSERT INTO prunings SELECT ifnull(max(id), 0), ?, ? FROM blobs"
            db.execute(insert, (size, time.time()))

    def _fact_bytes(self, *, after: int) -> int:
        query = "SELECT total(length(outline) + length(uses)) FROM facts WHERE blob > ?"
        return int(self.query(query, after)[0][0])


@cache
def extractor_version() -> str:
    """Return a checksum of the code and the libraries that derive what the index stores.

    It is part of the index's file name, so nobody has to raise a version by hand.
    """
    checksum = checksum_of_sources(_EXTRACTOR_SOURCES)
    # An installer puts each package's version in the name of a folder beside it.
    folders = (each for each in sys.path if each.endswith("-packages") and os.path.isdir(each))
    installed = {name for home in folders for name in os.listdir(home)}
    libraries = (name for name in installed if name.partition("-")[0].lower() in _LIBRARIES)
    # Python's built-in names and standard modules are taken from the Python that runs.
    versions = " ".join((*sorted(libraries), str(sys.version_info[:2])))
    return f"{zlib.crc32(versions.encode(), checksum):08x}"


def checksum_of_sources(names: Iterable[str]) -> int:
    """Return a checksum of some of this package's modules and folders."""
    package, checksum = os.path.dirname(os.path.dirname(__file__)), 0
    for source in _source_files(package, names):
        file = os.open(source, os.O_RDONLY)  # `open` makes twice the system calls.
        while chunk := os.read(file, _CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
        os.close(file)
    return checksum


def _source_files(folder: str, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        path = f"{folder}/{name}"
        if name.endswith((".py", ".attributes")):
            yield path
        elif "." not in name and name != "__pycache__":
            yield from _source_files(path, sorted(os.listdir(path)))
