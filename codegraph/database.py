"""How every SQLite file is opened: hooks, editors and agents use them at the same time."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

AMONG = "IN (SELECT value FROM json_each(?))"  # Its one parameter is a JSON list.
_PATIENCE_SECONDS = 60


def connect(file: Path | None) -> sqlite3.Connection:
    return sqlite3.connect(file or ":memory:", timeout=_PATIENCE_SECONDS, isolation_level=None)


def storable(text: str) -> str:
    """A path need not be valid Unicode."""
    return text.encode("utf-8", "backslashreplace").decode()


@contextmanager
def taking_turns(lock: Path) -> Iterator[None]:
    """SQLite's lock works everywhere, and dies with its holder."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with closing(connect(lock)) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield


def use_write_ahead_log(db: sqlite3.Connection) -> None:
    """The switch ignores the busy timeout, so two first runs at once must take turns."""
    for attempt in range(500, -1, -1):
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not attempt or "locked" not in str(error):
                raise
            time.sleep(0.02)
        else:
            return


def is_about_the_disk(error: Exception) -> bool:
    """Whether the file is out of reach for now, and not damaged."""
    name = getattr(error, "sqlite_errorname", "")
    return any(cause in name for cause in ("BUSY", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY"))
