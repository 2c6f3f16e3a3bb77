"""Deletes from the index what no worktree, branch tip or recent call needs.

Nothing here can change an answer: a call that lacks a blob or a commit reads it again. A table
takes part by having a column named `blob`, for an id of `blobs`, or `hash`, for a commit.
"""

import json
import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from codegraph.base import processes
from codegraph.base.errors import CodegraphError
from codegraph.base.sqlite import IN_JSON_LIST
from codegraph.git.repository import Repository, as_text, neutral_environment
from codegraph.git.snapshots import Snapshots
from codegraph.git.worktrees import list_other_worktrees
from codegraph.index.files import source_keys
from codegraph.index.store import CODE_WORD_TABLES, WEEK, IndexStore, PathAndKey

_GRACE_SECONDS = WEEK
_SPARE_SHARE = 0.05  # Of the facts that are needed, this much again is kept for recent drafts.
_MAX_UNUSED_WORDS = 1 / 3
_ROWS_PER_TRANSACTION = 20_000  # A hook that wants to write waits for no more than these.


def prune_later(repository: Repository) -> None:
    """Prune in a detached process, so that no hook waits for it. In CI, prune at once."""
    with suppress(OSError):
        if not processes.may_leave_running():
            _prune_file(repository)
            return
        command = processes.python_command(_prune_job)
        processes.start_detached(command, stdin=b"", cwd=repository.root, env=neutral_environment())


def _prune_job() -> None:
    _prune_file(Repository.discover(Path.cwd()))


def _prune_file(repository: Repository) -> None:
    """Prune through a store of its own, so that the caller's store notices the deletions."""
    file = IndexStore.file_in(repository.data_dir / "index")
    if file.exists():  # Opening it would bring back an index that was deleted meanwhile.
        with closing(IndexStore(file)) as store:
            prune(store, repository)


def prune(store: IndexStore, repository: Repository) -> None:
    """Delete unneeded facts, commits and index files. The space goes back to the disk."""
    if store.file is None:
        return
    discard_other_versions(store.file, spare=1)
    if store.query("SELECT 1 FROM prunings"):  # Or else this call has only just made the index.
        with suppress(CodegraphError):  # If git cannot list what is needed, everything stays.
            _prune_blobs(store, repository)
            _prune_commits(store, repository)
        _delete_rows_of_deleted_blobs(store)
        _prune_code_words(store)
    store.note_pruning()


def discard_other_versions(file: Path, *, spare: int) -> None:
    """Delete the index files of other versions of codegraph, except the `spare` latest ones.

    Those are kept for a week after their last use, since a project may pin another version.
    """
    used: dict[Path, float] = {}
    for part in file.parent.glob("facts-*.db*"):
        other = part.with_name(f"{part.name.partition('.')[0]}.db")
        with suppress(OSError):
            used[other] = max(used.get(other, 0), part.stat().st_mtime)
    used.pop(file, None)
    for rank, other in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if rank >= spare or used[other] <= time.time() - _GRACE_SECONDS:
            IndexStore.discard(other)


def _prune_blobs(store: IndexStore, repository: Repository) -> None:
    """Delete the unneeded blobs, and the paths and parts of listings that no worktree has."""
    # These are read before git is asked, so what another process adds meanwhile stays.
    stored = store.query(
        "SELECT id, key, added, ifnull(length(outline) + length(uses), 0)"
        " FROM blobs LEFT JOIN facts ON blob = id ORDER BY id DESC"
    )
    placed = store.query("SELECT blob, path, key FROM places CROSS JOIN blobs ON id = blob")
    places, parts = _in_worktrees(repository)
    needed = _objects_at_tips(repository) | {key.partition(".")[0] for _, key in places}
    unneeded = list(_beyond_spare_room(stored, needed))
    moved = [(blob, path) for blob, path, key in placed if (as_text(path), key) not in places]
    if not unneeded and len(moved) <= _SPARE_SHARE * len(placed):
        return
    with store.deleting() as db:
        db.executemany("DELETE FROM blobs WHERE id = ?", zip(unneeded))
        db.executemany("DELETE FROM places WHERE blob = ? AND path = ?", moved)
        # A part that a worktree lists has lost nothing, so its next check is as quick as ever.
        covered = db.execute("SELECT part FROM covered").fetchall()
        outdated = (row for row in covered if row[0].partition(" ")[0] not in parts)
        db.executemany("DELETE FROM covered WHERE part = ?", outdated)


def _in_worktrees(repository: Repository) -> tuple[set[PathAndKey], set[str]]:
    """Return the committed, staged and edited files of all worktrees, and their listings' parts."""
    places, parts = set[PathAndKey](), set[str]()
    for each in (repository, *(other.repository for other in list_other_worktrees(repository))):
        snapshots = Snapshots(each)
        working, head = snapshots.working().blobs, snapshots.of(each.head()).blobs
        for blobs in (working.listing.all_blobs(), working.changes, head.changes):
            places.update(source_keys(blobs).items())
        for name, part in working.listing.parts.items():
            parts.update([name], working.listing.small_parts(part))
    return places, parts


def _objects_at_tips(repository: Repository) -> set[str]:
    """Return the objects of each branch's last commit, and those that any worktree has staged."""
    options = ("--objects", "--no-object-names", "--no-walk", "--missing=allow-any")
    return set(repository.git("rev-list", *options, "--branches", "--indexed-objects").split())


def _beyond_spare_room(
    newest_first: list[tuple[int, str, float, int]], needed: Collection[str]
) -> Iterator[int]:
    """Yield the ids of the unneeded blobs, apart from a few recent ones.

    What the latest call added stays whole, since the same question is often asked again.
    """
    others = [row for row in newest_first if row[1].partition(".")[0] not in needed]
    room = _SPARE_SHARE * (sum(row[3] for row in newest_first) - sum(row[3] for row in others))
    cutoff = time.time() - _GRACE_SECONDS
    for blob, _, added, size in others:
        room -= size
        if added <= cutoff or (room < 0 and added != newest_first[0][2]):
            yield blob


def _prune_commits(store: IndexStore, repository: Repository) -> None:
    """Delete what was mined from the commits that no ref and no worktree reaches."""
    mined = "SELECT hash FROM commits UNION SELECT hash FROM tips"
    known = {row[0] for row in store.query(mined)}
    reachable = set(repository.git("rev-list", "--all").split()) if known else known
    if known <= reachable:
        return
    with store.deleting() as db:
        # They are listed again, since a tip that came meanwhile may vouch for one of them.
        gone = json.dumps([row[0] for row in db.execute(mined) if row[0] not in reachable])
        for table in store.tables_with("hash"):
            db.execute(f"DELETE FROM {table} WHERE hash {IN_JSON_LIST}", (gone,))
        if repository.is_shallow:  # A tip's own history may have been cut off.
            db.execute("DELETE FROM tips")
        if "search_progress" in store.tables_with("last"):  # SQLite uses the last rowids again.
            newest = "(SELECT ifnull(max(rowid), 0) FROM commits)"
            db.execute(f"UPDATE search_progress SET last = min(last, {newest})")


def _delete_rows_of_deleted_blobs(store: IndexStore) -> None:
    """Delete them in short transactions. No query finds them, since an id is never used again."""
    for table in store.tables_with("blob"):
        primary = store.query("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)
        key = [row[0] for row in primary] or ["rowid"]
        rows = store.query(
            f"SELECT {', '.join(key)} FROM {table} WHERE +blob NOT IN (SELECT id FROM blobs)"
        )
        delete = f"DELETE FROM {table} WHERE {' AND '.join(f'{column} = ?' for column in key)}"
        for start in range(0, len(rows), _ROWS_PER_TRANSACTION):
            with store.writing() as db:
                db.executemany(delete, rows[start : start + _ROWS_PER_TRANSACTION])


def _prune_code_words(store: IndexStore) -> None:
    """Start the words of code anew once many are unused.

    Their table holds no text, so no single row can be deleted.
    """
    share = "SELECT total(length * (key NOT IN (SELECT key FROM blobs))) / sum(length)"
    is_made = "code_files" in store.tables_with("key")
    if is_made and (store.query(f"{share} FROM code_files")[0][0] or 0) > _MAX_UNUSED_WORDS:
        with store.deleting():
            store.drop(*CODE_WORD_TABLES)
