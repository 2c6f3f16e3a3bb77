"""Stores each node's links as the ways refine them, so that selecting tests is one quick walk."""

from collections import Counter
from collections.abc import Iterator, Sequence

from codegraph.base.memo import memo
from codegraph.graph.fans import Fan
from codegraph.graph.file_kinds import is_test_data
from codegraph.graph.graph import Graph
from codegraph.graph.schema import Link, is_key_node
from codegraph.graph.stored.dependents import (
    FanReader,
    ListDependents,
    StoredDependents,
    StoredFan,
    rows_of_fan,
    with_stored_dependents,
)
from codegraph.graph.stored.overlay import open_stored
from codegraph.graph.stored.tables import Row, Table, Tables
from codegraph.graph.stored.tasks import TaskKind
from codegraph.graph.stored.uses import StoredLinker
from codegraph.index.indexer import Indexer
from codegraph.selection.suite import Suite
from codegraph.selection.ways import WAYS

_STEPS, _LINKS = Table("refined steps", is_read_whole=True), Table("refined links")
"""The fan that takes the place of a node's own, where the ways change it."""
_NOT_STORED = "not stored"  # In `_STEPS`: the ways' work depends on the fans that are shared.
_TESTS = Table("tests", is_read_whole=True)  # By a test's path: whether it has only tests.


class FindTests(TaskKind):
    """Finds the test files in one task, which rests on many files but seldom gives others."""

    DOING, BATCH_SIZE = "Finding tests", 1

    @staticmethod
    def subjects_in(graph: Graph, path: str) -> list[str]:
        return ["all"]

    def run(self, subject: str) -> Iterator[Row]:
        suite = Suite(self.graph)
        for path in suite.tests.union(self.tables.whole(_TESTS)):
            yield _TESTS, path, None, suite.has_only_tests(path) if path in suite.tests else None


class _TaskSuite(Suite):
    """A suite that answers from the tables where it can."""

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph)
        self._tables = tables

    def has_only_tests(self, path: str) -> bool:
        return bool(self._tables.get(_TESTS, path))


class RefineLinks(TaskKind):
    """Lets the ways refine the links to each file and symbol."""

    AFTER = (ListDependents, FindTests)
    DOING, BATCH_SIZE = "Following tests", 1200

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph, tables)
        graph.searcher = StoredLinker(graph, tables)
        graph.stored = self._stored = StoredDependents(tables, is_for_tasks=True)
        suite = _TaskSuite(graph, tables)
        self._ways = [way(suite) for way in WAYS]
        self._samples: dict[str, list[Link] | None] = memo()

    subjects_in = staticmethod(ListDependents.subjects_in)

    def run(self, subject: str) -> Iterator[Row]:
        own, *shared = self._stored.fans(subject, None) or [Fan(self.graph, [])]
        links = own.links()
        refined = self._refine(subject, links) if subject in self.graph else links
        if shared and not self._leaves_alone(subject, links, refined, shared):
            yield from ((_STEPS, subject, None, _NOT_STORED), (_LINKS, subject, None, None))
        elif refined == links:
            yield from ((_STEPS, subject, None, None), (_LINKS, subject, None, None))
        else:
            fan = Fan(self.graph, refined)
            yield from rows_of_fan((_STEPS, _LINKS), subject, fan, subject, self.tables.lines)

    def _refine(self, node: str, links: list[Link]) -> list[Link]:
        for way in self._ways:
            links = way.refine(node, links)
        return links

    def _leaves_alone(
        self, node: str, own: list[Link], refined: list[Link], shared: Sequence[Fan]
    ) -> bool:
        """Return whether the ways keep a node's shared links, and do the same with them as without.

        A way treats a shared link alike for all the members that share it, so one is asked.
        """
        for fan in shared:
            if not (isinstance(fan, StoredFan) and fan.is_shared):
                return False
            if fan.key not in self._samples:
                links = fan.stored_links()
                is_kept = set(links) <= set(self._refine(node, links))
                self._samples[fan.key] = links[:1] if is_kept else None
            if (sample := self._samples[fan.key]) is None:
                return False
            sample = [link._replace(target=node) for link in sample]
            together = self._refine(node, [*own, *sample])
            if together != [*refined, *sample] and Counter(together) != Counter(refined + sample):
                return False
        return True


class RefinedFans:
    """Reads the stored work of the ways."""

    def __init__(self, tables: Tables) -> None:
        self._steps, self._reader = tables.whole(_STEPS), FanReader(tables, _LINKS)

    def refine(self, node: str, fans: list[Fan]) -> list[Fan] | None:
        """Return a node's fans as the ways refine them, or None if that is not stored."""
        if type(fans[-1]) is not StoredFan or is_key_node(node):
            return None
        row = self._steps.get(node)
        if row is None:
            return fans
        if row == _NOT_STORED:
            return None
        return [StoredFan(self._reader, node, row, node, row[0]), *fans[1:]]


def open_suite(graph: Graph, indexer: Indexer) -> Suite:
    """Return a snapshot's suite, on the stored graph wherever that serves."""
    suite, stored = Suite(graph), open_stored(graph, indexer)
    if stored is None:
        return suite
    for kind in (*RefineLinks.AFTER, RefineLinks):
        stored.update(kind)
        if not all(map(is_test_data, stored.broken_manifests)):
            # Only linking on demand tells whether this question needs the manifest.
            stored.save()
            return suite
    stored.save()
    suite.graph = with_stored_dependents(graph, stored.tables)
    suite.tests = frozenset(stored.tables.whole(_TESTS))
    suite.refined = RefinedFans(stored.tables)
    return suite
