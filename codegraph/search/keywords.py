"""Ranks items by BM25. FTS5 stems and counts, in a table that holds only the candidates.

Its own `bm25()` will not do: on a store it counts hidden rows, and on the candidates alone it
gives no weight to a word that half of them have.
"""

import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from codegraph import words
from codegraph.database import connect
from codegraph.search.findable import Findable

_SATURATION, _LENGTH_PENALTY, _TYPICAL_WORDS = 1.2, 0.6, 20
_WORTH_OF_TITLE = 2
_PADDING = 100  # As if so many items had none of the words.


@contextmanager
def _indexed(rows: Iterable[tuple[str, str]]) -> Iterator[sqlite3.Connection]:
    with closing(connect(None)) as db:
        db.execute(
            f"CREATE VIRTUAL TABLE pool USING fts5 (title, body, tokenize='{words.TOKENIZER}')"
        )
        db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab (pool, instance)")
        db.execute("BEGIN")
        db.executemany("INSERT INTO pool VALUES (?, ?)", rows)
        db.execute("COMMIT")
        yield db


def rarity(having: int, among: int) -> float:
    return math.log(1 + (among + _PADDING) / (having + 1))


def worth(rare: float, found: float, length: float, penalty: float) -> float:
    """BM25's term for one word. `length` is the text's, where a typical one has 1."""
    stretch = 1 - penalty + penalty * length
    return rare * found * (_SATURATION + 1) / (found + _SATURATION * stretch)


def stems_of(wanted: Sequence[str]) -> list[str]:
    with _indexed([(" ".join(wanted), "")]) as db:
        return [row[0] for row in db.execute("SELECT DISTINCT term FROM terms")]


def ranked(items: Sequence[Findable], stems: Sequence[str]) -> list[tuple[float, Findable]]:
    """Those that have any of the stems, the best first."""
    spaced = [(words.spaced(d.wording.title), words.spaced(d.wording.body)) for d in items]
    scores = [0.0] * len(items)
    with _indexed(spaced) as db:
        for stem in stems:
            counts: Counter[int] = Counter()
            for row, column in db.execute("SELECT doc, col FROM terms WHERE term = ?", (stem,)):
                counts[row - 1] += _WORTH_OF_TITLE if column == "title" else 1
            rare = rarity(len(counts), len(items))
            for at, found in counts.items():
                length = sum(text.count(" ") + 1 for text in spaced[at]) / _TYPICAL_WORDS
                scores[at] += worth(rare, found, length, _LENGTH_PENALTY)
    found_in = ((s * d.weight, d) for s, d in zip(scores, items, strict=True) if s)
    return sorted(found_in, key=lambda each: (-round(each[0], 6), each[1].id))
