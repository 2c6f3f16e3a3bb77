"""Brings the index up to date with snapshots, and opens them for reading."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import TypeVar

from codegraph.git.blobs import BlobReader
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Snapshot
from codegraph.index import worker
from codegraph.index.files import IndexedFiles, Shelf, keys_of_each, source_keys
from codegraph.index.packing import Packed
from codegraph.index.store import DAMAGE, Store
from codegraph.model import Progress

T = TypeVar("T")

_WORTH_WORKERS = 40  # Fewer files are parsed sooner than workers start.
_GRACE_DAYS = 7


def with_index(
    repository: Repository, progress: Progress | None, work: Callable[["Indexer"], T]
) -> T:
    """Run `work`. A damaged index is rebuilt, and one that cannot be written is kept in memory."""
    file = Store.file_in(repository.data_dir / "index")

    def attempt(store: Store) -> T:
        with closing(store), closing(BlobReader(repository)) as reader:
            return work(Indexer(repository, store, reader, progress))

    for _ in range(2):
        try:
            store = None
            store = Store(file)
            return attempt(store)
        except OSError:
            if store:
                raise
            break
        except DAMAGE as error:
            if _is_about_the_disk(error):
                break
            Store.discard(file)
    return attempt(Store(None))


def _is_about_the_disk(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "") if isinstance(error, sqlite3.Error) else ""
    return any(cause in name for cause in ("BUSY", "CANTOPEN", "FULL", "PERM", "READONLY"))


class Indexer:
    def __init__(
        self, repository: Repository, store: Store, reader: BlobReader, progress: Progress | None
    ) -> None:
        self.store = store
        self.reader = reader
        self._repository = repository
        self._progress = progress or (lambda doing, done, total: None)

    def open(self, *snapshots: Snapshot) -> list[IndexedFiles]:
        keyed = keys_of_each(snapshots)
        wanted = {key for keys in keyed for key in keys.values()}
        unstored = {blob: data for each in snapshots for blob, data in each.unstored.items()}
        ids, unavailable = self.store.view(), set[str]()
        # Again if need be: another process may clear the index between a write and the next view.
        while missing := wanted - ids.keys() - unavailable:
            unavailable |= self._add(missing, unstored)
            ids = self.store.view()
        shelf = Shelf(self.store, self.reader, ids)
        return [
            IndexedFiles(each, keys, shelf) for each, keys in zip(snapshots, keyed, strict=True)
        ]

    def _add(self, missing: set[str], unstored: dict[str, bytes]) -> set[str]:
        """Store the facts of these keys. Returns those whose content is not to be had."""

        def jobs() -> list[worker.Job]:
            return [(key, unstored.get(key.partition(".")[0])) for key in sorted(missing)]

        if len(missing) < _WORTH_WORKERS:
            return self._store_batches([worker.extract(jobs(), self.reader)], missing)
        from codegraph.index.extraction import extract_in_parallel

        with self.store.sole_indexer():
            missing = missing - self.store.view().keys()
            if not missing:
                return missing
            return self._store_batches(extract_in_parallel(jobs(), self._repository), missing)

    def _store_batches(self, batches: Iterable[Sequence[Packed]], keys: set[str]) -> set[str]:
        # Each batch is committed, so a run that is cut short keeps what it has done.
        left = set(keys)
        for batch in batches:
            self.store.add(batch)
            left.difference_update(packed.key for packed in batch)
            self._progress("Indexing", len(keys) - len(left), len(keys))
        return left

    def collect(self, reachable: Iterable[Snapshot]) -> None:
        keys = {key for snapshot in reachable for key in source_keys(snapshot.blobs).values()}
        self.store.collect(keys, _GRACE_DAYS)
