"""The index file. It holds only what never changes for a given key, so writers cannot disagree."""

import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from codegraph.index.packing import Packed

_PATIENCE_SECONDS = 60
_DAY = 24 * 60 * 60
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS blobs (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, skipped TEXT NOT NULL, added INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS facts (blob INTEGER PRIMARY KEY, outline BLOB, uses BLOB);
CREATE TABLE IF NOT EXISTS mentions (name TEXT, blob INTEGER, PRIMARY KEY (name, blob))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value BLOB, added INTEGER NOT NULL);
PRAGMA user_version = 1;
COMMIT;
"""
_GRAMMARS = (
    "tree_sitter",
    "tree_sitter_javascript",
    "tree_sitter_python",
    "tree_sitter_typescript",
)

DAMAGE = (sqlite3.DatabaseError, zlib.error)
"""What reading a damaged index raises."""


@cache
def extractor_version() -> str:
    """Changes with any code that derives what is stored, so that nobody must remember to."""
    package, checksum = Path(__file__).parent.parent, 0
    for pattern in ("text.py", "index/*.py", "languages/*.py", "languages/*/*.py"):
        for source in sorted(package.glob(pattern)):
            checksum = zlib.crc32(source.read_bytes(), checksum)
    for grammar in filter(None, map(find_spec, _GRAMMARS)):
        for binary in Path(grammar.origin or "").parent.glob("_binding*"):
            checksum = zlib.crc32(str(binary.stat().st_size).encode(), checksum)
    return f"{checksum:08x}"


class Store:
    """`file` is None for a store in memory, which serves where the disk will not."""

    def __init__(self, file: Path | None) -> None:
        self.file = file
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
        self._db = connect(file)
        try:
            self._db.execute("PRAGMA synchronous = NORMAL")
            if not self._db.execute("PRAGMA user_version").fetchone()[0]:
                use_write_ahead_log(self._db)
                self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self._db.close()
            raise

    @staticmethod
    def file_in(folder: Path) -> Path:
        return folder / f"facts-{extractor_version()}.db"

    @staticmethod
    def discard(file: Path) -> None:
        for part in file.parent.glob(f"{file.name}*"):
            with suppress(OSError):
                part.unlink()

    def close(self) -> None:
        self._db.close()

    def view(self) -> dict[str, int]:
        """The id of each key. Until the next write, reads see the store as it is now."""
        self._end_view()
        self._db.execute("BEGIN")
        return dict(self._db.execute("SELECT key, id FROM blobs"))

    def _end_view(self) -> None:
        if self._db.in_transaction:
            self._db.execute("COMMIT")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._end_view()
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def sole_indexer(self) -> Iterator[None]:
        """Wait for another process that is indexing. SQLite's lock dies with its holder."""
        self._end_view()
        lock = connect(self.file and self.file.with_name(f"{self.file.name}.lock"))
        try:
            with suppress(sqlite3.DatabaseError):  # Going on without it only repeats work.
                lock.execute("BEGIN EXCLUSIVE")
            yield
        finally:
            lock.close()

    def add(self, batch: Iterable[Packed]) -> None:
        with self._writing():
            mentions = []
            for key, skipped, outline, uses, names in batch:
                row = (key, skipped, int(time.time()))
                cursor = self._db.execute("INSERT OR IGNORE INTO blobs VALUES (NULL, ?, ?, ?)", row)
                if cursor.rowcount and not skipped:
                    blob = cursor.lastrowid
                    self._db.execute("INSERT INTO facts VALUES (?, ?, ?)", (blob, outline, uses))
                    mentions += [(name, blob) for name in names]
            self._db.executemany("INSERT INTO mentions VALUES (?, ?)", sorted(mentions))

    def outline(self, blob: int) -> bytes | None:
        return self._one("SELECT outline FROM facts WHERE blob = ?", blob)

    def uses(self, blob: int) -> bytes | None:
        return self._one("SELECT uses FROM facts WHERE blob = ?", blob)

    def _one(self, query: str, key: int | str) -> bytes | None:
        row = self._db.execute(query, (key,)).fetchone()
        return row[0] if row else None

    def skipped(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, skipped FROM blobs WHERE skipped != ''"))

    def mentioning(self, name: str) -> list[int]:
        name = name.encode("utf-8", "replace").decode()  # A path need not be valid Unicode.
        return [
            row[0] for row in self._db.execute("SELECT blob FROM mentions WHERE name = ?", (name,))
        ]

    def mentions_starting(self, prefix: str) -> Iterable[tuple[str, int]]:
        query = "SELECT name, blob FROM mentions WHERE name >= ? AND name < ?"
        return self._db.execute(query, (prefix, f"{prefix}\U0010ffff"))

    def note(self, key: str) -> bytes | None:
        """A result that was kept because it is slow to derive."""
        value = self._one("SELECT value FROM notes WHERE key = ?", key)
        return value and zlib.decompress(value)

    def keep_note(self, key: str, value: bytes) -> None:
        with self._writing():
            row = (key, zlib.compress(value, 1), int(time.time()))
            self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", row)

    def clear(self) -> None:
        with self._writing():
            for table in ("blobs", "facts", "mentions", "notes"):
                self._db.execute(f"DELETE FROM {table}")

    def collect(self, reachable: Collection[str], grace_days: float) -> None:
        """Drop old blobs that nothing reaches, and the files of extractors no longer in use."""
        cutoff = time.time() - grace_days * _DAY
        with self._writing():
            old = self._db.execute("SELECT key, id FROM blobs WHERE added <= ?", (cutoff,))
            dropped = [(blob,) for key, blob in old if key not in reachable]
            if dropped:
                self._db.executemany("DELETE FROM blobs WHERE id = ?", dropped)
                for table in ("facts", "mentions"):
                    self._db.execute(
                        f"DELETE FROM {table} WHERE blob NOT IN (SELECT id FROM blobs)"
                    )
            self._db.execute("DELETE FROM notes WHERE added <= ?", (cutoff,))
        for other in self.file.parent.glob("facts-*.db") if self.file else ():
            with suppress(OSError):
                if other != self.file and other.stat().st_mtime <= cutoff:
                    self.discard(other)


def connect(file: Path | None) -> sqlite3.Connection:
    return sqlite3.connect(file or ":memory:", timeout=_PATIENCE_SECONDS, isolation_level=None)


def use_write_ahead_log(db: sqlite3.Connection) -> None:
    """The switch ignores the busy timeout, so two first runs at once must take turns."""
    for attempt in range(200, -1, -1):
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not attempt or "locked" not in str(error):
                raise
            time.sleep(0.02)
        else:
            return
