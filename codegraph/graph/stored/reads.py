"""Records what each task reads, and finds the tasks that rest on a read whose answer has changed.

Reads, cached results and tasks are all numbers, and the record is a set of pairs: the second rests
on the first. The number of a read or a result is a hash. A collision only makes a task run in vain.
"""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from codegraph.base.memo import make_recording_memo

FIRST_TASK = 1 << 30  # Hashes are below this, and tasks are numbered from it.
_FIRST_ENTRY = 1 << 31  # In the log, a number from here on stands for an entry of a memo.


def read_id(*words: str) -> int:
    """Return the number of a read, such as that of one definition in one file."""
    return zlib.crc32("\0".join(words).encode("utf-8", "surrogatepass")) % FIRST_TASK


class ReadLog:
    """The reads of some tasks, in order. An entry of a memo is a stretch of this log."""

    def __init__(self) -> None:
        self._log = array("I")
        self.note = self._log.append
        self._starts, self._ends = array("I"), array("I")
        self._hashes: dict[int, int] = {}  # Of the entries whose pairs are listed already.
        self._pairs: list[int] = []
        self._task_start = 0
        self.misses: dict[tuple[int, Any], int] = {}  # Where the present task first missed a key.

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Make the memos that are created meanwhile report to this log."""
        token = make_recording_memo.set(lambda: _RecordingMemo(self))
        try:
            yield
        finally:
            make_recording_memo.reset(token)

    def note_miss(self, key: tuple[int, Any]) -> None:
        self.misses.setdefault(key, len(self._log))

    def add_entry(self, key: tuple[int, Any]) -> int:
        """Return the number that stands for all reads since a key was missed."""
        self._starts.append(self.misses.get(key, self._task_start))
        self._ends.append(len(self._log))
        return _FIRST_ENTRY + len(self._ends) - 1

    def end_task(self, task: int) -> None:
        """Record that a task rests on all that was read since the last one ended."""
        reads, entries = self._within(self._task_start, len(self._log))
        self._list_entries(entries)
        reads.update(map(self._hashes.__getitem__, entries))
        self._pairs += [read << 32 | task for read in reads if read]
        self._task_start = len(self._log)
        self.misses.clear()

    def _within(self, start: int, end: int) -> tuple[set[int], list[int]]:
        """Return the reads in a stretch, and the entries that it uses which began before it."""
        reads = set(self._log[start:end])
        entries = [each for each in reads if each >= _FIRST_ENTRY]
        reads.difference_update(entries)
        return reads, [each for each in entries if self._starts[each - _FIRST_ENTRY] < start]

    def _list_entries(self, entries: list[int]) -> None:
        """Give each entry a hash of what it rests on, and list its pairs."""
        hashes = self._hashes
        waiting = [each for each in entries if each not in hashes]
        while waiting:
            position = (entry := waiting.pop()) - _FIRST_ENTRY
            if entry in hashes:
                continue
            reads, earlier = self._within(self._starts[position], self._ends[position])
            if unknown := [each for each in earlier if each not in hashes]:
                waiting += (entry, *unknown)
                continue
            reads.update(map(hashes.__getitem__, earlier))
            reads.discard(0)  # It stands for an entry that rests on nothing.
            if len(reads) < 2:
                hashes[entry] = reads.pop() if reads else 0
            else:
                own = hashes[entry] = hash(frozenset(reads)) % FIRST_TASK or 1
                self._pairs += [read << 32 | own for read in reads]

    def take_pairs(self) -> bytes:
        """Return the pairs that were recorded since the last call, as one sorted run."""
        pairs, self._pairs = self._pairs, []
        return array("Q", sorted(pairs)).tobytes()


class _RecordingMemo(dict[Any, Any]):
    """A memo that notes, each time an entry is used, what was read to compute it."""

    __slots__ = ("_entries", "_log")

    def __init__(self, log: ReadLog) -> None:
        self._log = log
        self._entries: dict[Any, int] = {}

    def __contains__(self, key: object) -> bool:
        entry = self._entries.get(key)
        if entry is None:
            self._log.note_miss((id(self), key))
            return False
        self._log.note(entry)
        return True

    def get(self, key: Any, default: Any = None) -> Any:
        return dict.__getitem__(self, key) if self.__contains__(key) else default

    def __getitem__(self, key: Any) -> Any:
        self._log.note(self._entries[key])
        return dict.__getitem__(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._entries[key] = self._log.add_entry((id(self), key))
        dict.__setitem__(self, key, value)


def merge_runs(runs: Sequence[bytes | memoryview]) -> bytes:
    """Merge sorted runs of pairs into one. It goes by slices, to need little memory."""
    views, merged = [memoryview(run).cast("Q") for run in runs], array("Q")
    step = (FIRST_TASK << 32) // 64
    for low in range(0, FIRST_TASK << 32, step):
        slices = (v[bisect_left(v, low) : bisect_left(v, low + step)] for v in views)
        merged.extend(dict.fromkeys(sorted(chain.from_iterable(slices))))
    return merged.tobytes()


def tasks_resting_on(reads: Iterable[int], runs: Sequence[bytes | memoryview]) -> set[int]:
    """Return the tasks that made one of these reads, themselves or through a memo."""
    views = [memoryview(run).cast("Q") for run in runs]
    seen = set(reads)
    waiting = list(seen)
    while waiting:
        low = waiting.pop() << 32
        for view in views:
            start = bisect_left(view, low)
            if start < len(view) and view[start] - low < 1 << 32:
                end = bisect_left(view, low + (1 << 32), start)
                found = {pair - low for pair in view[start:end]} - seen
                seen |= found
                waiting += (each for each in found if each < FIRST_TASK)
    return {each for each in seen if each >= FIRST_TASK}
