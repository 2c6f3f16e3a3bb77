"""Brings a base up to date with a snapshot, by running again the tasks that are outdated."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from codegraph.base.errors import CodegraphError
from codegraph.git.listing import Blobs, Listing
from codegraph.git.snapshots import Snapshot
from codegraph.graph.graph import Graph
from codegraph.graph.stored import base_files
from codegraph.graph.stored.changes import Side, changed_reads
from codegraph.graph.stored.lines import LineIds, match_lines
from codegraph.graph.stored.reads import FIRST_TASK, merge_runs, read_id, tasks_resting_on
from codegraph.graph.stored.tables import Packed, Row, Table, Tables
from codegraph.graph.stored.tasks import Outcome, Runner, Task, TaskKind, run_on_all_cores
from codegraph.index.files import IndexedFiles
from codegraph.index.indexer import Indexer

MIN_FILES = 200  # Fewer source files are linked in a moment.
_SUBJECT_BITS = 26
_MAX_SHARE_CHANGED = 0.4  # With more changed files, linking afresh is quicker than comparing.
_MIN_BATCHES_FOR_WORKERS = 8
_MAX_RUNS = 8
_MAX_GROWTH = 2  # Reads are never deleted, so a base is linked afresh once they have doubled.
_SECONDS_WORTH_SAVING = 0.4  # Writing a base takes about half of this.
_MAX_CHANGES_TO_REPLACE = 25  # A base that is further away may serve another branch.


class _Tasks:
    """The tasks of one kind: their subjects in order, and what is outdated.

    `paths` are the files that may bring new subjects. `first_reads` is the size of the record of
    the reads after the first run.
    """

    def __init__(
        self, number: int, joined: str, outdated: set[int], paths: set[str], first_reads: int
    ) -> None:
        self.number, self.joined, self.outdated, self.paths = number, joined, outdated, paths
        self.first_reads = first_reads

    def fields(self) -> tuple[Any, ...]:
        return self.number, self.joined, self.outdated, self.paths, self.first_reads

    def take(self, subjects: Iterable[str]) -> list[Task]:
        """Return the outdated tasks, and new ones for those of the subjects that have none."""
        known = self.joined.split("\n\0")[1:]
        if new := set(subjects).difference(known):
            self.outdated.update(range(len(known), len(known) + len(new)))
            known += sorted(new)
            self.joined = "\n\0".join(("", *known))
        outdated, self.outdated = self.outdated, set()
        first = FIRST_TASK + (self.number << _SUBJECT_BITS)
        return [(first + position, known[position]) for position in outdated]


class StoredGraph:
    """The tables of one snapshot: the nearest base, with an overlay of what differs from it."""

    def __init__(self, graph: Graph, indexer: Indexer) -> None:
        started = time.process_time()
        self._graph, self._files, self._indexer = graph, graph.files, indexer
        self._blobs = dict(graph.files.snapshot.blobs.items())
        self._is_worth_saving = False
        self._replaced: Path | None = None
        self._tasks: dict[str, _Tasks] = {}
        self._reads: list[Packed] = []
        self.tables = Tables({}, LineIds({}))
        self.broken_manifests: set[str] = set()
        index = indexer.store.file
        if index and (nearest := base_files.read_nearest(index, self._blobs)):
            self._start_from(*nearest)
        self._unsaved_seconds = time.process_time() - started

    def _start_from(self, base: base_files.Base, file: Path, paths: list[str]) -> None:
        edited, tasks, broken, skipped = base.state
        reads, pages, loader = base.reads, base.pages, self._files.loader
        if len(paths) > _MAX_SHARE_CHANGED * len(self._blobs) + 1:
            return
        if len(paths) <= _MAX_CHANGES_TO_REPLACE:
            self._replaced = file
        kinds = {name: _Tasks(*fields) for name, fields in tasks.items()}
        if sum(map(len, reads)) > _MAX_GROWTH * sum(each.first_reads for each in kinds.values()):
            return
        # A file that was too slow to parse is tried again by `index`, under the same key.
        if any(loader.why_skipped(key) == "" for key in skipped):
            return
        blobs = Blobs(Listing(), {path: base.blobs.get(path) for path in paths})
        (old,) = self._indexer.open_once(lambda files: files, Snapshot(blobs))
        # The facts of an edit that was never committed are gone for good once they are pruned.
        if old.loader.lacking:
            return
        lines = LineIds(edited)
        new_lines = lines.after({path: match_lines(old, self._files, path) for path in paths})
        self.tables, self._tasks, self._reads = Tables(pages, new_lines, file), kinds, reads
        self.broken_manifests = broken.difference(paths)
        for each in kinds.values():
            each.paths.update(paths)
        sides = Side(old, base.blobs, lines), Side(self._files, self._blobs, new_lines)
        self._outdate({read_id(*words) for words in changed_reads(*sides, paths, self.tables)})

    def _outdate(self, reads: Iterable[int]) -> None:
        by_number = {each.number: each for each in self._tasks.values()}
        for task in tasks_resting_on(reads, self._reads):
            number, position = divmod(task - FIRST_TASK, 1 << _SUBJECT_BITS)
            by_number[number].outdated.add(position)

    def _put(self, rows: Iterable[Row], *, is_new: bool) -> None:
        """Write rows, and outdate the tasks that have read a value which now differs.

        No task has read a table that `is_new`.
        """
        changed = {(row[0].name, row[1]) for row in rows if self.tables.put(*row)}
        if not is_new:
            self._outdate(read_id(*each) for each in changed)

    def update(self, kind: type[TaskKind]) -> None:
        """Bring the tables of one kind of task up to date, after those that it reads."""
        for earlier in kind.AFTER:
            self.update(earlier)
        name, graph = kind.__name__, self._graph
        if is_first := name not in self._tasks:
            self._tasks[name] = _Tasks(len(self._tasks), "", set(), set(self._blobs), 0)
        tasks = self._tasks[name]
        if not (tasks.paths or tasks.outdated):
            return
        paths, tasks.paths = filter(self._files.has_facts, tasks.paths), set()
        subjects = [subject for path in paths for subject in kind.subjects_in(graph, path)]
        runner, runs = Runner(kind, self._files, self.tables), []
        while (subjects or tasks.outdated) and (waiting := tasks.take(subjects)):
            waiting.sort(key=lambda task: (kind.sort_key(task[1]), task[1]))
            subjects, all_rows, started = [], [], time.process_time()
            for rows, reads, further, broken in self._run(kind, runner, waiting):
                all_rows += rows
                runs.append(reads)
                subjects += further
                self.broken_manifests.update(broken)
            # Writing the rows is not counted: it unpacks tables that a new base would need as well.
            self._unsaved_seconds += time.process_time() - started
            found = ((Table(*table), key, part, value) for *table, key, part, value in all_rows)
            self._put(found, is_new=is_first)
            tasks.outdated = set()  # A task may read its own rows, to delete those that are gone.
        self._reads += [merge_runs(runs)] if len(runs) > 1 else runs
        if is_first:
            tasks.first_reads, self._is_worth_saving = sum(map(len, self._reads[-1:])), True

    def _run(self, kind: type[TaskKind], runner: Runner, tasks: list[Task]) -> Iterator[Outcome]:
        size = kind.BATCH_SIZE
        batches = [tasks[at : at + size] for at in range(0, len(tasks), size)]
        for done, outcome in enumerate(self._outcomes(kind, runner, batches), 1):
            yield outcome
            if len(batches) >= _MIN_BATCHES_FOR_WORKERS:
                self._indexer.progress(kind.DOING, min(done * size, len(tasks)), len(tasks))

    def _outcomes(
        self, kind: type[TaskKind], runner: Runner, batches: Sequence[list[Task]]
    ) -> Iterator[Outcome]:
        if len(batches) >= _MIN_BATCHES_FOR_WORKERS and self._indexer.store.file:
            self._is_worth_saving = True
            files, repository = self._files, self._indexer.repository
            # What stops a worker happens again below, where it gets its proper handling.
            with suppress(CodegraphError, OSError):
                for outcome in run_on_all_cores(kind, batches, files, self.tables, repository):
                    files.loader.pulse()
                    yield outcome
                return
        yield from map(runner.run, batches)

    def save(self) -> None:
        """Write the tables as a new base, if the overlay has taken long enough to be worth it."""
        index = self._indexer.store.file
        is_slow = self._unsaved_seconds > _SECONDS_WORTH_SAVING
        if not (index and (is_slow or self._is_worth_saving)) or self._files.lacks_content:
            return
        if len(self._reads) > _MAX_RUNS:
            by_size = sorted(self._reads, key=len)
            self._reads = [merge_runs(by_size[: -_MAX_RUNS // 2]), *by_size[-_MAX_RUNS // 2 :]]
        files = self._files
        skipped = [key for path, key in files.loader.skipped() if files.key(path) == key]
        tasks = {name: each.fields() for name, each in self._tasks.items()}
        state = self.tables.lines.edited, tasks, self.broken_manifests, skipped
        base = base_files.Base(self._blobs, state, self._reads, self.tables.pack())
        self._replaced = base_files.write(index, base, self._replaced) or self._replaced
        self._is_worth_saving, self._unsaved_seconds = False, 0


def open_stored(graph: Graph, indexer: Indexer) -> StoredGraph | None:
    """Open a graph's tables, or return None where lazy linking serves better.

    That is so for a few files, for an editor's buffers, and for a clone that lacks content.
    """
    files: IndexedFiles = graph.files
    if files.snapshot.drafts or files.loader.lacking or not files.has_more_sources_than(MIN_FILES):
        return None
    return StoredGraph(graph, indexer)
