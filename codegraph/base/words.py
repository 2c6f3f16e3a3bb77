"""Splits text into words and stems them, for searching and for comparing texts.

The memory file stores what `split` gives and the server what `stems_of_each` gives, so a change to
either needs a migration.
"""

import re
import sqlite3
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

from codegraph.base.sqlite import connect

TOKENIZER = "porter unicode61 remove_diacritics 2"
_MAX_QUERY_WORDS = 16
_MAX_KNOWN_WORDS = 50_000
_local = threading.local()

_STOP_WORDS = frozenset(
    """a about all also an and any are as at be been but by can could did do does for from had has
    have here how i if in into is it its just let me my of on or our please s should so that the
    their them then there these they this those to us was we were what when where which while who
    why will with would you your""".split()  # noqa: SIM905
)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    unspaced = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
    return (
        re.compile(rf"([{unspaced}]+)|([^\W_{unspaced}]+)"),
        re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+"),
    )


def split(text: str) -> list[str]:
    """Return the words of a text, in lower case.

    `parseDate` gives parsedate, parse and date. Scripts without spaces give pairs of characters.
    """
    chunks, name_parts = _patterns()
    found: list[str] = []
    for run, word in chunks.findall(text):
        if run:
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
            continue
        found.append(word.casefold())
        if not word[1:].islower() and word.isascii() and len(parts := name_parts.findall(word)) > 1:
            found += map(str.lower, parts)
    return found


def join_words(text: str) -> str:
    """Return the text's words joined by spaces, as full-text tables take them."""
    return " ".join(split(text))


def content_words(text: str) -> list[str]:
    """Return each word once, without stop words unless there is nothing else."""
    every = list(dict.fromkeys(split(text)))
    return [word for word in every if word not in _STOP_WORDS] or every


def fts_queries(wanted: Sequence[str]) -> list[str]:
    """Return FTS5 queries, the strictest first: all words, each two neighbours, each word."""
    quoted = [f'"{word}"' for word in wanted[:_MAX_QUERY_WORDS]]
    groups = (quoted, *pairwise(quoted), *([word] for word in quoted))
    return list(dict.fromkeys(" AND ".join(group) for group in groups if group))


def _stemmer() -> sqlite3.Connection:
    """Return this thread's empty FTS5 table, which stems as the stored full-text tables do."""
    if not hasattr(_local, "db"):
        _local.db = connect(None)
        _local.db.executescript(
            f"CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize='{TOKENIZER}');"
            "CREATE VIRTUAL TABLE stems USING fts5vocab (texts, instance);"
        )
    db: sqlite3.Connection = _local.db
    return db


def stems_of_each(texts: Sequence[str]) -> list[list[str]]:
    """Return each text's distinct stems, sorted."""
    split_texts = [text.split() for text in texts]
    known: dict[str, list[str]] = _local.__dict__.setdefault("stems", {})
    if len(known) > _MAX_KNOWN_WORDS:
        known.clear()
    if new := list(set().union(*split_texts).difference(known)):
        known.update(zip(new, _ask_stemmer(new), strict=True))
    return [sorted({stem for word in each for stem in known[word]}) for each in split_texts]


def _ask_stemmer(texts: Sequence[str]) -> list[list[str]]:
    db, found = _stemmer(), [list[str]() for _ in texts]
    db.execute("BEGIN")
    try:
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        for term, index in db.execute("SELECT DISTINCT term, doc FROM stems").fetchall():
            found[index].append(term)
    finally:
        db.execute("ROLLBACK")
    return found


def stems(words: Sequence[str]) -> list[str]:
    """Return the distinct stems of the words, sorted."""
    return stems_of_each([" ".join(words)])[0]


@lru_cache(20_000)
def stem(word: str) -> str:
    """Return the stem of one English word. A word that is not ASCII stays as it is."""
    return "".join(stems([word])) if word.isascii() else word


def content_stems(text: str) -> frozenset[str]:
    """Return the stems of a text without its stop words, for comparing two wordings."""
    return frozenset(map(stem, content_words(text)))


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the share of all their members that two sets have in common."""
    return len(one & other) / (len(one | other) or 1)
