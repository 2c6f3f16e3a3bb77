"""Helpers for SQLite files, which hooks, editors and agents use at the same time."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from codegraph.base.errors import CodegraphError

IN_JSON_LIST = "IN (SELECT value FROM json_each(?))"  # Its one parameter is a JSON list.
_BUSY_TIMEOUT_SECONDS = 60


class StorageUnavailable(CodegraphError):
    """A file cannot be written, because the disk is full or the folder is read-only."""


def connect(file: Path | None) -> sqlite3.Connection:
    """Open a database in autocommit mode. With no file, it is in memory."""
    return sqlite3.connect(file or ":memory:", timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)


def copy_to_memory(file: Path) -> sqlite3.Connection:
    """Copy a database into memory.

    This is for a read-only folder or a full disk, since even a reader writes beside the file.
    """

    def copy_with(option: str) -> sqlite3.Connection:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{option}", uri=True)) as source:
            source.execute("PRAGMA user_version")  # A backup would wait for ever on a lock.
            source.backup(copy := connect(None))
            return copy

    def file_state() -> tuple[int, int]:
        log = file.with_name(f"{file.name}-wal")
        return log.stat().st_size if log.exists() else 0, file.stat().st_mtime_ns

    try:
        return copy_with("mode=ro")
    except sqlite3.OperationalError:
        # With an empty log the file is whole, and needs no lock unless a writer came meanwhile.
        before = file_state()
        if before[0]:
            raise
        copy = copy_with("immutable=1")
        if file_state() != before:
            copy.close()
            raise
        return copy


def escape_surrogates(text: str) -> str:
    """Escape the lone surrogates of a path that is not Unicode. SQLite and UTF-8 refuse them."""
    return text.encode("utf-8", "backslashreplace").decode()


def unescape_surrogates(path: str) -> str:
    """Undo the escaping of surrogates in a stored path."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), path)


@contextmanager
def file_lock(lock: Path) -> Iterator[None]:
    """Hold an exclusive lock across processes.

    This uses SQLite's lock, which works on every platform and is released when its holder dies.
    """
    with ExitStack() as stack:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(closing(connect(lock))).execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.DatabaseError) as error:
            raise StorageUnavailable(f"{lock} cannot be used: {error}.") from None
        yield


@contextmanager
def try_lock(lock: Path | None, seconds: float) -> Iterator[bool]:
    """Hold a lock that only saves repeated work, or yield False if it stays taken for `seconds`.

    A lock whose file cannot be used counts as free.
    """
    with ExitStack() as stack:
        is_free = True
        try:
            db = sqlite3.connect(lock or ":memory:", timeout=seconds, isolation_level=None)
            stack.enter_context(closing(db)).execute("PRAGMA journal_mode = OFF")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            is_free = error.sqlite_errorcode != sqlite3.SQLITE_BUSY
        yield is_free


def use_write_ahead_log(db: sqlite3.Connection) -> None:
    """Switch a database to write-ahead logging.

    The switch ignores the busy timeout, so it is retried while another process has the lock.
    """
    for attempts_left in range(500, -1, -1):
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not attempts_left or "locked" not in str(error):
                raise
            time.sleep(0.02)
        else:
            return


def is_disk_error(error: Exception) -> bool:
    """Return whether the error means that the file is unavailable for now, and not damaged."""
    name = getattr(error, "sqlite_errorname", "")
    return any(cause in name for cause in ("BUSY", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY"))
