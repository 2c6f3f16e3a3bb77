"""Words as the numbers that they are looked up by.

SQLite stems them, so that a search finds on a server what it finds in the memory file.
"""

import hashlib
import sqlite3
import threading
from collections.abc import Sequence

from codegraph import words
from codegraph.database import connect

_local = threading.local()


def _stemmer() -> sqlite3.Connection:
    if not hasattr(_local, "db"):
        _local.db = connect(None)
        _local.db.executescript(
            f"CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize='{words.TOKENIZER}');"
            "CREATE VIRTUAL TABLE stems USING fts5vocab (texts, instance);"
        )
    db: sqlite3.Connection = _local.db
    return db


def terms_of(project: int, texts: Sequence[tuple[str, str]]) -> list[set[int]]:
    """Of each text, which comes with the kind of entry that it is in or is looked for in."""
    db, found = _stemmer(), [set[int]() for _ in texts]
    db.execute("BEGIN")
    try:
        rows = ((place, text) for place, (_, text) in enumerate(texts))
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)
        for stem, place in db.execute("SELECT DISTINCT term, doc FROM stems").fetchall():
            named = f"{project} {texts[place][0]} {stem}".encode()
            digest = hashlib.blake2b(named, digest_size=8).digest()
            found[place].add(int.from_bytes(digest, signed=True))
    finally:
        db.execute("ROLLBACK")
    return found


def words_asked(query: str) -> str:
    """Those of a query as `words.queries` makes them, all of which must be there."""
    return " ".join(query.split('"')[1::2])
