"""Stores what was mined from each commit. Like facts, it never changes and can be rebuilt."""

import json
import math
import time
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from codegraph.base.sqlite import IN_JSON_LIST, escape_surrogates, unescape_surrogates
from codegraph.index.store import IndexStore

_MAX_TIPS, _MAX_ORDERS = 40, 4
_IS_GUARDED = (
    "(is_fix OR reverts IS NOT NULL"
    " OR EXISTS (SELECT 1 FROM commits other WHERE other.patch = commits.inverse))"
)


class CommitRow(NamedTuple):
    """One row of the `commits` table.

    `packed_info` is None for a commit with no source change worth keeping. `has_decision` is set if
    its own words state a decision. `patch` is a digest of its change, and `inverse` that of the
    change that would undo it. `reverts` is the hash that its message names, or "" for a revert that
    names none. `signers` are the emails of its author and co-authors, one per line.
    """

    hash: str
    trace: str | None = None
    is_fix: bool = False
    reverts: str | None = None
    patch: int | None = None
    inverse: int | None = None
    packed_info: bytes | None = None
    has_decision: bool = False
    time: int = 0
    signers: str = ""


CommitEdits = tuple[tuple[Any, ...], dict[str, bytes], dict[tuple[str, str], bytes]]
"""A `CommitRow` as a plain tuple, its packed pieces by path, and its moves.

The moves map a source and a target to the packed fingerprints of the code. A rename has none.
"""
Authorship = tuple[int, str, dict[str, float]]
"""A commit's time, its authors, and for each file a weight for the expertise that it shows."""
MinedCommit = tuple[CommitEdits, Authorship]


def _json_paths(paths: Iterable[str]) -> str:
    """Return the paths, escaped as they are stored, as the parameter of `IN_JSON_LIST`."""
    return json.dumps(list(map(escape_surrogates, paths)))


class HistoryTables:
    """The queries on the index's tables of mined commits."""

    def __init__(self, store: IndexStore) -> None:
        self._store = store
        self._query = store.query

    def _query_with_paths(self, column: int, statement: str, *values: object) -> list[Any]:
        """Run a query, and decode the paths in the given column."""
        return [
            (*row[:column], unescape_surrogates(row[column]), *row[column + 1 :])
            if "\\" in row[column]
            else row
            for row in self._query(statement, *values)
        ]

    def tips(self, boundary: str) -> list[str]:
        """Return the commits whose whole history is mined, down to this shallow boundary."""
        found = self._query("SELECT hash FROM tips WHERE boundary = ?", boundary)
        return [row[0] for row in found]

    def add_tip(self, commit: str, boundary: str, *, replacing: str | None = None) -> None:
        with self._store.writing() as db:
            db.execute("DELETE FROM tips WHERE boundary = ?", (replacing,))
            db.execute(
                "INSERT OR REPLACE INTO tips VALUES (?, ?, ?)", (commit, boundary, time.time())
            )
            newest = "SELECT hash FROM tips ORDER BY added DESC LIMIT ?"
            db.execute(f"DELETE FROM tips WHERE hash NOT IN ({newest})", (_MAX_TIPS,))

    def order(self, tip: str) -> list[str] | None:
        """Return the cached list of the commits that a tip reaches, newest first."""
        found = self._query("SELECT hashes FROM orders WHERE tip = ?", tip)
        return found[0][0].split() if found else None

    def has_orders(self) -> bool:
        return bool(self._query("SELECT 1 FROM orders LIMIT 1"))

    def add_order(self, tip: str, hashes: list[str]) -> None:
        with self._store.writing() as db:
            db.execute("INSERT OR REPLACE INTO orders VALUES (?, ?)", (tip, " ".join(hashes)))
            newest = "SELECT rowid FROM orders ORDER BY rowid DESC LIMIT ?"
            db.execute(f"DELETE FROM orders WHERE rowid NOT IN ({newest})", (_MAX_ORDERS,))

    def unmined(self, hashes: list[str]) -> list[str]:
        known = self._query(
            f"SELECT hash FROM commits WHERE hash {IN_JSON_LIST}", json.dumps(hashes)
        )
        mined = {row[0] for row in known}
        return [each for each in hashes if each not in mined]

    def add(self, batch: Iterable[MinedCommit]) -> None:
        with self._store.writing() as db:
            for (row, edits, moves), (commit_time, authors, weights) in batch:
                insert = "INSERT OR IGNORE INTO commits VALUES (?,?,?,?,?,?,?,?,?,?)"
                values = (*row[:-2], commit_time, escape_surrogates(row[-1]))
                if db.execute(insert, values).rowcount:
                    rows = [(escape_surrogates(path), row[0], data) for path, data in edits.items()]
                    db.executemany("INSERT INTO edits VALUES (?, ?, ?)", rows)
                    moved = [(*map(escape_surrogates, ends), code) for ends, code in moves.items()]
                    insert = "INSERT INTO moves VALUES (?, ?, ?, ?)"
                    db.executemany(insert, ((*move, row[0]) for move in moved))
                    db.execute(
                        "INSERT INTO authors VALUES (?, ?, ?)", (row[0], commit_time, authors)
                    )
                    touches = [
                        (escape_surrogates(path), row[0], each) for path, each in weights.items()
                    ]
                    db.executemany("INSERT OR IGNORE INTO touches VALUES (?, ?, ?)", touches)

    def add_closing_merges(self, rows: Iterable[tuple[str, str, str]]) -> None:
        """Store rows of a commit, the merge that brought it in, and its packed `ClosingMerge`."""
        with self._store.writing() as db:
            db.executemany("INSERT OR IGNORE INTO closings VALUES (?, ?, ?)", rows)

    def closing_merges_of(self, commit: str) -> list[tuple[str, str]]:
        """Return the hash and packed `ClosingMerge` of each merge that brought the commit in."""
        return self._query(
            "SELECT merge, packed FROM closings WHERE hash = ? ORDER BY merge", commit
        )

    def closing_merges(self) -> set[str]:
        return {row[0] for row in self._query("SELECT DISTINCT merge FROM closings")}

    def _commits(self, condition: str, *values: object) -> list[CommitRow]:
        found = self._query(f"SELECT * FROM commits WHERE {condition} ORDER BY hash", *values)
        return list(map(CommitRow._make, found))

    def commits_with_prefix(self, prefix: str) -> list[CommitRow]:
        return self._commits("hash >= ? AND hash < ?", prefix, f"{prefix}z")

    def with_trace(self, trace: str) -> list[CommitRow]:
        return self._commits("trace = ?", trace)

    def with_traces(self) -> list[CommitRow]:
        return self._commits("trace IS NOT NULL")

    def with_traces_among(self, hashes: list[str]) -> list[CommitRow]:
        """Return those of the commits that have a trace, in the order given."""
        query = (
            "SELECT commits.* FROM json_each(?) wanted CROSS JOIN commits ON hash = wanted.value"
            " WHERE packed_info IS NOT NULL ORDER BY wanted.key"
        )
        return list(map(CommitRow._make, self._query(query, json.dumps(hashes))))

    def paths_edited_by(self, hashes: Collection[str]) -> list[tuple[str, str]]:
        """Return the hash and path of each edit to the source that these commits made."""
        query = f"SELECT hash, path FROM edits WHERE hash {IN_JSON_LIST} ORDER BY hash, path"
        return self._query_with_paths(1, query, json.dumps(list(hashes)))

    def signers(self) -> list[str]:
        """Return each distinct value of `CommitRow.signers`."""
        return [row[0] for row in self._query("SELECT DISTINCT signers FROM commits")]

    def authorships(self) -> list[tuple[str, int, str]]:
        """Return each commit's hash, time and authors, the last as lines of `Name <email>`."""
        return self._query("SELECT hash, time, signed FROM authors")

    def commits_touching(self, paths: Collection[str]) -> list[tuple[str, str, float]]:
        """Return the path, hash and weight of each commit that added or edited these files."""
        return self._query_with_paths(
            0,
            f"SELECT path, hash, weight FROM touches WHERE path {IN_JSON_LIST} AND weight > 0"
            " ORDER BY path, hash",
            _json_paths(paths),
        )

    def hashes_touching(self, paths: Collection[str]) -> set[str]:
        """Return the commits that added, edited, deleted or renamed one of these files."""
        query = f"SELECT hash FROM touches WHERE path {IN_JSON_LIST}"
        return {row[0] for row in self._query(query, _json_paths(paths))}

    def recent_edits_by(
        self, row: CommitRow, signers: Collection[str], seconds: int
    ) -> list[tuple[str, str, str, bytes]]:
        """Return what these signers did to the commit's files in the `seconds` before it.

        Each row is a hash, the signers, a path and its packed pieces.
        """
        return self._query_with_paths(
            2,
            "SELECT hash, signers, path, pieces FROM commits CROSS JOIN edits USING (hash)"
            f" WHERE signers {IN_JSON_LIST} AND time BETWEEN ? AND ?"
            " AND +path IN (SELECT path FROM edits WHERE hash = ?) ORDER BY time DESC, hash, path",
            *(json.dumps(list(signers)), row.time - seconds, row.time, row.hash),
        )

    def near_reverts(self, hashes: list[str]) -> set[str]:
        """Return those of the commits that may revert another, or may be reverted."""
        query = (
            f"SELECT hash FROM commits WHERE hash {IN_JSON_LIST} AND (reverts IS NOT NULL"
            " OR EXISTS (SELECT 1 FROM commits other WHERE other.patch = commits.inverse)"
            " OR EXISTS (SELECT 1 FROM commits other"
            " WHERE other.reverts BETWEEN substr(commits.hash, 1, 7) AND commits.hash))"
        )
        return {row[0] for row in self._query(query, json.dumps(hashes))}

    def with_patch(self, digest: int | None) -> list[CommitRow]:
        return self._commits("patch = ?", digest)

    def reverts_naming(self, commit: str) -> list[CommitRow]:
        """Return the commits that say they revert this one, by its full or short hash."""
        prefixes = [commit[:length] for length in range(7, len(commit) + 1)]
        return self._commits(f"reverts {IN_JSON_LIST}", json.dumps(prefixes))

    def edits_of(self, commit: str) -> list[tuple[str, bytes]]:
        """Return the path and packed pieces of each file that the commit changed."""
        return self._query_with_paths(
            0, "SELECT path, pieces FROM edits WHERE hash = ? ORDER BY path", commit
        )

    def edits_in(
        self, path: str, until: float = math.inf, *, guarded: bool = False
    ) -> list[tuple[str, bytes]]:
        """Return the hash and packed pieces of each edit to a file, up to a time.

        If `guarded`, return only those of fixes and of possible reverts.
        """
        return self._query(
            "SELECT hash, pieces FROM edits JOIN commits USING (hash)"
            f" WHERE path = ? AND time <= ? AND {_IS_GUARDED if guarded else 1} ORDER BY hash",
            *(escape_surrogates(path), until),
        )

    def last_moves_from(self, source: str) -> list[tuple[str, int, bool]]:
        """Return each file that code moved to, the last time, and whether that was a rename."""
        return self._query_with_paths(
            0,
            "SELECT target, max(time), min(length(code)) = 0 FROM moves JOIN commits USING (hash)"
            " WHERE source = ? GROUP BY target",
            escape_surrogates(source),
        )

    def has_guarded_edit(self, paths: Collection[str]) -> bool:
        """Return whether a fix or a possible revert edited one of these files."""
        query = (
            "SELECT 1 FROM edits JOIN commits USING (hash)"
            f" WHERE path {IN_JSON_LIST} AND {_IS_GUARDED} LIMIT 1"
        )
        return bool(self._query(query, _json_paths(paths)))

    def moves_of(self, node: str, *, forwards: bool) -> list[str]:
        """Return where the code of a file or symbol moved to, or came from if not `forwards`."""
        return sorted({other for other, _ in self.moved_code(node, forwards=forwards)})

    def all_moves(self) -> list[tuple[str, str, bytes]]:
        """Return the source, target and packed fingerprints of every move, in order."""
        return self._query_with_paths(0, "SELECT source, target, code FROM moves ORDER BY 1, 2, 3")

    def moved_code(self, node: str, *, forwards: bool) -> list[tuple[str, bytes]]:
        """Return each move from or to a node, with its packed fingerprints. Renames come first."""
        wanted, known = ("target", "source") if forwards else ("source", "target")
        return self._query_with_paths(
            0,
            f"SELECT {wanted}, code FROM moves WHERE {known} = ? ORDER BY length(code) > 0, 1",
            escape_surrogates(node),
        )
