"""Brings the index up to date with snapshots, and opens them for reading."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import closing
from typing import TypeVar

from codegraph.database import is_about_the_disk
from codegraph.git.blobs import BlobReader
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Snapshot
from codegraph.index.extraction import Job, extract, extract_in_worker
from codegraph.index.files import IndexedFiles, keys_of_each, source_keys
from codegraph.index.graph import Graph
from codegraph.index.packing import Packed
from codegraph.index.shelf import Shelf
from codegraph.index.store import DAMAGE, Outdated, Store
from codegraph.model import Progress

T = TypeVar("T")

_WORTH_WORKERS = 40  # Fewer files are parsed sooner than workers start.
_BATCH = 32
_GRACE_DAYS = 7
_MOST_ATTEMPTS = 3


def with_index(
    repository: Repository, progress: Progress | None, work: Callable[["Indexer"], T]
) -> T:
    """Run `work`. A damaged index is rebuilt, and one that cannot be written is kept in memory."""
    file = Store.file_in(repository.data_dir / "index")

    def attempt(store: Store) -> T:
        with closing(store), closing(BlobReader(repository)) as reader:
            return work(Indexer(repository, store, reader, progress))

    for _ in range(_MOST_ATTEMPTS):
        try:
            store = None
            store = Store(file)
            return attempt(store)
        except Outdated:
            continue
        except OSError:
            if store:
                raise
            break
        except DAMAGE as error:
            if is_about_the_disk(error):
                break
            Store.discard(file)
    return attempt(Store(None))


class Indexer:
    def __init__(
        self, repository: Repository, store: Store, reader: BlobReader, progress: Progress | None
    ) -> None:
        self.store = store
        self.reader = reader
        self._repository = repository
        self.progress = progress or (lambda doing, done, total: None)

    def graphs(self, *snapshots: Snapshot) -> list[Graph]:
        keyed = keys_of_each(snapshots)
        wanted = {key for keys in keyed for key in keys.values()}
        unstored = {blob: data for each in snapshots for blob, data in each.unstored.items()}
        shelf = Shelf(self.store, self.reader, self._ids_with(wanted, unstored))
        pairs = zip(snapshots, keyed, strict=True)
        return [Graph(IndexedFiles(each, keys, shelf)) for each, keys in pairs]

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """What is costly to make, and holds as long as its key does. A warm indexer keeps it."""
        return make()

    def _ids_with(self, wanted: set[str], unstored: Mapping[str, bytes]) -> dict[str, int]:
        ids = self.store.view()
        if missing := wanted - ids.keys():
            self._add(missing, unstored)
            ids = self.store.view()
        return ids

    def _add(self, missing: set[str], unstored: Mapping[str, bytes]) -> None:
        def jobs(keys: set[str]) -> list[Job]:
            return [(key, unstored.get(key.partition(".")[0])) for key in sorted(keys)]

        if len(missing) < _WORTH_WORKERS:
            self.store.add(extract(jobs(missing), self.reader))
            return
        from codegraph.index.workers import in_parallel

        with self.store.sole_indexer():
            left, done = jobs(missing - self.store.view().keys()), 0
            # Each batch is committed, so a run that is cut short keeps what it has done.
            for batch in in_parallel(extract_in_worker, left, _BATCH, self._repository):
                self.store.add(map(Packed._make, batch))
                done += len(batch)
                self.progress("Indexing", done, len(left))
            self.progress("Indexing", len(left), len(left))

    def collect(self, reachable: Iterable[Snapshot]) -> None:
        keys = {key for snapshot in reachable for key in source_keys(snapshot.blobs).values()}
        self.store.collect(keys, _GRACE_DAYS)
