"""Keeps the anchors and guarding tests of all commits in a file beside the index.

Finding them takes half a minute in a long history. Each result is stored with the paths that were
looked at for it, and is found again only when one of those changes. The file holds places in the
code alone, which are the same for every reader.
"""

import marshal
import zlib
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from codegraph.base.files import replace_atomically
from codegraph.graph.schema import split_id
from codegraph.model import Progress
from codegraph.model.traces import GuardingTest
from codegraph.traces.anchors import Locator
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.history import History
from codegraph.traces.implicit_votes import CommitEvidence
from codegraph.traces.pieces import Piece

Place = tuple[str, int]
"""A node, and a line in it."""

_Result = tuple[tuple[str, ...], list[Any]]
"""The paths that were looked at, and what was found."""

_TESTS = ""  # Where a commit's other results have the path that it changed.
_MIN_COMMITS_FOR_PROGRESS = 300


class _RecordingLocator(Locator):
    """Notes the files that a search goes on to. It learns of all but its first from `lineage`."""

    visited: set[str]

    def lineage(
        self,
        path: str,
        *,
        forwards: bool,
        is_wanted: Callable[[frozenset[int]], bool] | None = None,
    ) -> list[str]:
        found = super().lineage(path, forwards=forwards, is_wanted=is_wanted)
        self.visited.update(found)
        return found


class StoredPlaces:
    """The places of commits on the snapshot that `locator` looks at. `save` keeps the new ones."""

    def __init__(self, history: History, locator: Locator) -> None:
        self._history, self._files = history, locator.files
        self._locator = _RecordingLocator(locator.files, history, locator.uncommitted)
        self._evidence = CommitEvidence(history, self._locator)
        self._pieces: dict[tuple[Piece, str], _Result] = {}
        self._moves: dict[str, int] = {}
        for source, target, code in history.tables.all_moves():
            path, move = split_id(source)[0], marshal.dumps((source, target, code), 2)
            self._moves[path] = zlib.crc32(move, self._moves.get(path, 0))
        # Ignored commits rewrite the pieces of those before them.
        order = history.order
        ignored = sorted(order.keys() & locator.commits.ignored, key=order.__getitem__)
        self._ignored, self._ignored_positions = ignored, [order[each] for each in ignored]
        self._state_of = cache(self._find_state)
        self._results: dict[tuple[str, int], dict[str, _Result | None]] = self._load()
        self._has_changed = False

    @property
    def _file(self) -> Path | None:
        index = self._files.loader.store.file
        return index.with_name(f"{index.name}.places") if index else None

    def _find_state(self, path: str) -> tuple[Any, ...]:
        """Return all that a search can learn about a path."""
        files, uncommitted = self._files, self._locator.uncommitted
        peers = [each for each in uncommitted if each != path] if path in uncommitted else []
        peers_checksum = zlib.crc32(marshal.dumps(peers, 2))
        blob = files.snapshot.blobs.get(path)
        return blob, files.has_facts(path), self._moves.get(path), peers_checksum

    def _load(self) -> dict[tuple[str, int], dict[str, _Result | None]]:
        """Read the stored results, with None for each that is outdated."""
        try:
            data = self._file.read_bytes() if self._file else b""
            ignored, states, results = marshal.loads(zlib.decompress(data))
        except (OSError, zlib.error, ValueError):
            return {}
        if ignored != self._ignored:
            return {}
        changed = {path for path, state in states.items() if state != self._state_of(path)}
        return {
            key: {
                name: result if result and changed.isdisjoint(result[0]) else None
                for name, result in by_name.items()
            }
            for key, by_name in results.items()
        }

    def _results_of(self, commit: str) -> dict[str, _Result | None]:
        position = self._history.order.get(commit, 0)
        key = commit, bisect(self._ignored_positions, position)
        if key not in self._results:
            edited = (path for _, path in self._history.tables.paths_edited_by([commit]))
            self._results[key] = dict.fromkeys((_TESTS, *edited))
        return self._results[key]

    def find_all(self, commits: Iterable[str], progress: Progress | None) -> None:
        """Find the places that are not stored, and show progress if there are many."""
        lacking = [c for c in commits if any(self._lacking_origins(self._results_of(c)))]
        # Commits of one time have versions of the same files, which git then reads faster.
        lacking.sort(key=lambda commit: self._history.order.get(commit, 0))
        for done, commit in enumerate(lacking, 1):
            self.places(commit)
            if progress and len(lacking) >= _MIN_COMMITS_FOR_PROGRESS:
                progress("Placing traces", done, len(lacking))

    @staticmethod
    def _lacking_origins(results: dict[str, _Result | None]) -> Sequence[str]:
        return [name for name, result in results.items() if result is None and name != _TESTS]

    def places(self, commit: str) -> list[Place]:
        """Return each symbol that holds a piece of the commit, with that piece's first line."""
        results = self._results_of(commit)
        for origin in self._lacking_origins(results):
            results[origin], self._has_changed = self._find_places(commit, origin), True
        found = (result for name, result in results.items() if result and name != _TESTS)
        return [place for _, places in found for place in places]

    def _find_places(self, commit: str, origin: str) -> _Result:
        locator, commits = self._locator, self._locator.commits
        visited, places = {origin}, set()
        locator.visited = visited
        if self._ignored:  # Their edits are looked for under each later name of the file.
            locator.lineage(origin, forwards=True, is_wanted=lambda _: False)
        for piece in commits.carried_over(commit, origin, self._history.edits(commit)[origin]):
            if (piece, origin) not in self._pieces:  # A second search would visit nothing.
                locator.visited = set()
                match = commits.find(piece, origin)
                found = list(commits.symbols_of(match)) if match else []
                self._pieces[piece, origin] = tuple(locator.visited), found
            visited.update(self._pieces[piece, origin][0])
            places.update(self._pieces[piece, origin][1])
        return tuple(visited), list(places)

    def guarding_tests(self, row: CommitRow) -> tuple[GuardingTest, ...]:
        """Return the tests that the commit added and that still exist."""
        results = self._results_of(row.hash)
        if (result := results[_TESTS]) is None:
            self._locator.visited = set()
            found = self._evidence.guarding_tests(self._history.info(row))
            tests = [(test.path, test.name, test.line) for test in found]
            result = results[_TESTS] = tuple(self._locator.visited), tests
            self._has_changed = True
        return tuple(GuardingTest(path=path, name=name, line=at) for path, name, at in result[1])

    def save(self) -> None:
        """Replace the file, if the disk allows it. Commits of other branches are left out."""
        if not (self._file and self._has_changed) or self._files.lacks_content:
            return
        order = self._history.order
        results = {key: each for key, each in self._results.items() if key[0] in order}
        found = (result for each in results.values() for result in each.values() if result)
        paths: Collection[str] = set[str]().union(*(visited for visited, _ in found))
        states = {path: self._state_of(path) for path in paths}
        data = marshal.dumps((self._ignored, states, results))
        with suppress(OSError):
            replace_atomically(self._file, zlib.compress(data, zlib.Z_BEST_SPEED))
