"""What a kind of task is, and how a batch of tasks is run with its reads recorded."""

import marshal
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from codegraph.git.blobs import BlobReader
from codegraph.git.listing import Blobs, Listing
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Snapshot
from codegraph.graph.graph import Graph
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.stored.reads import ReadLog
from codegraph.graph.stored.recording_files import RecordingFiles
from codegraph.graph.stored.tables import Row, Tables
from codegraph.index.fact_loader import FactLoader
from codegraph.index.files import IndexedFiles
from codegraph.index.store import IndexStore

Task = tuple[int, str]
"""A task's number, and its subject: a path or a node."""

Outcome = tuple[list[Any], bytes, list[str], list[str]]
"""What a batch gives: its rows, its reads, further subjects, and the broken manifests it met."""

_BATCHES_PER_GRAPH = 150  # Then a worker starts afresh, so that its memory is bounded.


class TaskKind:
    """A way to fill some tables, by one task for each file or each node.

    Tasks read only from `graph`, and from the tables of the kinds that they come `AFTER`. They
    cache only in a `memo`.
    """

    AFTER: ClassVar[tuple[type["TaskKind"], ...]] = ()
    DOING: ClassVar[str]  # For the report of progress.
    BATCH_SIZE: ClassVar[int]  # Tasks that take about a fifth of a second.

    def __init__(self, graph: Graph, tables: Tables) -> None:
        self.graph, self.tables = graph, tables
        self.further_subjects: list[str] = []

    @staticmethod
    def subjects_in(graph: Graph, path: str) -> Iterable[str]:
        """Return the subjects of the tasks that a file with facts brings."""
        return (path,)

    @staticmethod
    def sort_key(subject: str) -> str:
        """Return a key that puts tasks next to each other which need the same things."""
        return subject

    def run(self, subject: str) -> Iterable[Row]:
        """Yield a task's rows. Its subject may be gone, and its rows must then be deleted."""
        raise NotImplementedError

    def end_batch(self) -> None:
        """Drop what later batches are unlikely to need."""


class Runner:
    """Runs tasks of one kind, on a graph of its own that records what they read."""

    def __init__(self, kind: type[TaskKind], files: IndexedFiles, tables: Tables) -> None:
        self._kind, self._files, self._tables = kind, files, tables
        self._batches = 0

    def run(self, batch: Sequence[Task]) -> Outcome:
        if self._batches % _BATCHES_PER_GRAPH == 0:
            self._log = ReadLog()
            with self._log.recording():
                self._recording = RecordingFiles(self._files, self._log, self._tables)
                self._tasks = self._kind(Graph(self._recording), self._tables)
        self._batches += 1
        rows: list[Row] = []
        self._tables.note = self._log.note
        try:
            with self._log.recording():
                for number, subject in batch:
                    rows += self._tasks.run(subject)
                    self._log.end_task(number)
                self._tasks.end_batch()
        finally:
            self._tables.note = None
        plain = [(*row[0], *row[1:]) for row in (*rows, *self._recording.rows)]
        self._recording.rows = []
        further, self._tasks.further_subjects = self._tasks.further_subjects, []
        return plain, self._log.take_pairs(), further, list(self._recording.broken_manifests)


def run_on_all_cores(
    kind: type[TaskKind],
    batches: Sequence[Sequence[Task]],
    files: IndexedFiles,
    tables: Tables,
    repository: Repository,
) -> Iterator[Outcome]:
    """Run batches in worker processes, which get the snapshot and the tables through a file."""
    from codegraph.index.workers import in_parallel

    blobs, store = files.snapshot.blobs, files.loader.store
    index = str(store.file), store.deletions
    snapshot = blobs.listing.output, dict(blobs.changes), list(blobs.exclude)
    setup = kind.__module__, kind.__name__, index, snapshot, dict(files.snapshot.unstored)
    # Beside the index, what a killed process leaves is found and deleted later.
    folder, name = os.path.split(str(store.file))
    handle, file = tempfile.mkstemp(dir=folder, prefix=f"{name}.graph-", suffix=".draft")
    try:
        with open(handle, "wb") as stream:
            stream.write(marshal.dumps((*setup, tables.pack(), tables.lines.edited)))
        items = [(file, list(batch)) for batch in batches]
        with closing(in_parallel(run_in_worker, items, 1, repository)) as outcomes:
            yield from outcomes
    finally:
        Path(file).unlink(missing_ok=True)


def run_in_worker(repository: Repository, items: list[tuple[str, list[Task]]]) -> Outcome:
    ((file, batch),) = items
    files, runner = _open_in_worker(file, str(repository.root), *repository.environment.items())
    outcome = runner.run(batch)
    if files.lacks_content:
        raise LookupError("a file's content is not in this clone")
    return outcome


@lru_cache(maxsize=1)
def _open_in_worker(file: str, root: str, *environment: Any) -> tuple[IndexedFiles, Runner]:
    module, name, index, snapshot, unstored, pages, edited = marshal.loads(Path(file).read_bytes())
    listing, changes, exclude = snapshot
    reader = BlobReader(Repository(Path(root), Path(), Path(), dict(environment)))
    store = IndexStore(Path(index[0]))
    store.query("SELECT 1")  # From here on, this process sees the index as it is now.
    blobs = Blobs(Listing(listing), changes, exclude)
    files = IndexedFiles(Snapshot(blobs, unstored), FactLoader(store, reader))
    # Pruning may keep a file's facts and drop its path, which would hide the file from searches.
    if store.deletions != index[1] or not files.is_complete():
        raise LookupError("the index was pruned or cleared")
    kind = getattr(import_module(module), name)
    return files, Runner(kind, files, Tables(pages, LineIds(edited)))
