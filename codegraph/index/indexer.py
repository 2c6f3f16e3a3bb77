"""Brings the index up to date with snapshots, and opens them for reading."""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import closing
from typing import TypeVar

from codegraph.git.blobs import BlobReader
from codegraph.git.listing import Blobs, Span
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Snapshot
from codegraph.index.extraction import PackedFacts, extract, extract_on_all_cores
from codegraph.index.fact_loader import FactLoader
from codegraph.index.files import IndexedFiles, source_keys
from codegraph.index.store import IndexStore, PathAndKey
from codegraph.model import Progress

T = TypeVar("T")

_MIN_FILES_FOR_WORKERS = 40  # Fewer files are parsed sooner than workers start.
_BLOBS_PER_TRANSACTION = 256


class Indexer:
    """Extracts the facts that the store lacks, and gives access to the files of snapshots."""

    def __init__(
        self,
        repository: Repository,
        store: IndexStore,
        reader: BlobReader,
        progress: Progress | None,
    ) -> None:
        self.store = store
        self.reader = reader
        self.repository = repository
        self.progress = progress or (lambda doing, done, total: None)

    def open(self, build: Callable[[IndexedFiles], T], *snapshots: Snapshot) -> list[T]:
        """Index the snapshots, and return what `build` makes of each one's files.

        A warm indexer reuses the result for an equal snapshot.
        """
        loader = FactLoader(self.store, self.reader, lacking=self._ensure_indexed(snapshots))
        return [build(IndexedFiles(each, loader)) for each in snapshots]

    def open_once(self, build: Callable[[IndexedFiles], T], *snapshots: Snapshot) -> list[T]:
        """Open snapshots that are needed for one call, and that a warm indexer should not keep."""
        return self.open(build, *snapshots)

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return `make()`, which a warm indexer caches. The value must depend on `key` alone."""
        return make()

    def _ensure_indexed(self, snapshots: Sequence[Snapshot]) -> list[PathAndKey]:
        """Store the facts and the path of each source file, and return those that the clone lacks.

        Only the snapshots' changes and the new parts of their listings are looked at. Drafts are
        left out.
        """
        wanted: set[PathAndKey] = set()
        for each in snapshots:
            changed = source_keys({path: each.blobs.get(path) for path in each.blobs.changes})
            wanted.update(p for p in changed.items() if p[1].partition(".")[0] not in each.drafts)
        parts = self._new_parts([each.blobs for each in snapshots])
        listed = {place for places in parts.values() for place in places}
        # The git index may hold much that no snapshot of an older commit needs.
        wanted.update(
            (path, key)
            for path, key in listed
            if any(path not in each.blobs.changes for each in snapshots if each.blobs.listing.parts)
        )
        known = self.store.paths_of({key for _, key in wanted | listed})
        if missing := {key: path for path, key in wanted if key not in known}:
            self._extract_and_store(
                missing, {b: data for each in snapshots for b, data in each.unstored.items()}
            )
            known |= self.store.paths_of(missing)
        unplaced = [(p, key) for p, key in wanted | listed if p not in known.get(key, (p,))]
        covered = [part for part, places in parts.items() if all(k in known for _, k in places)]
        if unplaced or covered:
            self.store.add_paths(unplaced, covered)
        return [(path, key) for path, key in wanted if key not in known]

    def _new_parts(self, sides: Sequence[Blobs]) -> dict[str, list[PathAndKey]]:
        """Return the source files of each part of a listing that is not indexed yet.

        A part counts as new under other exclusions. Its small parts are listed too, and the files
        of those that are indexed already are left out.
        """
        found: dict[str, list[PathAndKey]] = {}
        for blobs in {(id(each.listing), *each.exclude): each for each in sides}.values():
            for name, part in self._unindexed(blobs, blobs.listing.parts).items():
                all_places = []
                for small, span in self._unindexed(blobs, blobs.listing.small_parts(part)).items():
                    placed = source_keys(blobs.listing.blobs_in(span)).items()
                    found[small] = [each for each in placed if not blobs.is_excluded(each[0])]
                    all_places += found[small]
                found[name] = all_places
        return found

    def _unindexed(self, blobs: Blobs, parts: Mapping[str, Span]) -> dict[str, Span]:
        """Return the parts that are not indexed yet, by the name that the store knows them by."""
        named = {f"{checksum} {blobs.exclude}": span for checksum, span in parts.items()}
        return {name: named[name] for name in self.store.unindexed_parts(named)}

    def _extract_and_store(self, missing: Mapping[str, str], unstored: Mapping[str, bytes]) -> None:
        """Extract and store the facts of blobs. `missing` has a path for each key."""
        jobs = {key: unstored.get(key.partition(".")[0]) for key in sorted(missing)}
        started = time.time()
        if len(missing) < _MIN_FILES_FOR_WORKERS:
            self.store.add(extract(jobs.items(), self.reader), started)
            return
        with self.store.indexing_lock():
            stored, done = self.store.paths_of(missing), 0
            remaining = [job for job in jobs.items() if job[0] not in stored]
            waiting: list[PackedFacts] = []
            batches = extract_on_all_cores(remaining, missing, self.repository, self.reader)
            with closing(batches):
                for batch in batches:
                    waiting += batch
                    done += len(batch)
                    self.progress("Indexing", done, len(remaining))
                    # A run that is cut short keeps what it has committed. Each commit is costly.
                    if len(waiting) >= _BLOBS_PER_TRANSACTION:
                        self.store.add(waiting, started)
                        waiting = []
            self.store.add(waiting, started)
            self.progress("Indexing", len(remaining), len(remaining))
