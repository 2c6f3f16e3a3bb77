"""Stores the links as the ways refine them, and what their guesses need to know of the code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from codegraph.base.memo import memo
from codegraph.graph.fans import MARK, Fan
from codegraph.graph.file_kinds import is_test_data
from codegraph.graph.graph import Graph
from codegraph.graph.schema import KEY_NODES, Link, is_key_node
from codegraph.graph.stored.dependents import (
    STEPS,
    FanReader,
    ListDependents,
    StoredDependents,
    StoredFan,
    rows_of_fan,
    with_stored_dependents,
)
from codegraph.graph.stored.overlay import StoredGraph, open_stored
from codegraph.graph.stored.tables import Row, Table, Tables
from codegraph.graph.stored.tasks import TaskKind
from codegraph.graph.stored.uses import StoredLinker
from codegraph.index.indexer import Indexer
from codegraph.selection.suite import Suite
from codegraph.selection.ways import WAYS
from codegraph.selection.ways.way import Signs, Way, find_signs, merge_signs

_STEPS, _LINKS = Table("refined steps", is_read_whole=True), Table("refined links")
"""The fan that takes the place of a node's own, where the ways change it."""
_NOT_STORED = "not stored"  # In `_STEPS`: the ways' work depends on the fans that are shared.
_TESTS = Table("tests", is_read_whole=True)  # By a test's path: whether it has only tests.
_EXAMPLES = Table("examples", is_read_whole=True)  # `Suite.examples_by_word`, and `_ANY`.
_ANY = "any"
# By a file, and a way's name.
_SCANS, _SURVEYS = Table("scans", is_read_whole=True), Table("surveys", is_read_whole=True)
_SIGNS = Table("signs", is_read_whole=True)  # By a node, and a shared fan's key or "" for its own.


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
        by_word: dict[str, object] = {**suite.examples_by_word, _ANY: bool(suite.examples) or None}
        for key in {*by_word, *self.tables.whole(_EXAMPLES)}:
            yield _EXAMPLES, key, None, by_word.get(key)


class _StoredSuite(Suite):
    """A suite that answers from the tables where it can."""

    def __init__(self, graph: Graph, tables: Tables, *, is_for_tasks: bool = False) -> None:
        super().__init__(graph)
        self._tables = tables
        # Only a task's reads are noted.
        self._only_tests: Callable[[str], bool | None] = (
            partial(tables.get, _TESTS) if is_for_tasks else tables.whole(_TESTS).get
        )

    def has_examples(self) -> bool:
        return bool(self._tables.get(_EXAMPLES, _ANY))

    def examples_with(self, key: str) -> Sequence[str]:
        return self._tables.get(_EXAMPLES, key) or ()

    def is_test(self, path: str) -> bool:
        return self._only_tests(path) is not None

    def has_only_tests(self, path: str) -> bool:
        return bool(self._only_tests(path))


class _WayTasks(TaskKind):
    """Tasks that ask the ways."""

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph, tables)
        graph.searcher = StoredLinker(graph, tables)
        graph.stored = self._stored = StoredDependents(tables, is_for_tasks=True)
        self._suite = _StoredSuite(graph, tables, is_for_tasks=True)
        self._ways = [way(self._suite) for way in WAYS]

    def _row_of_file(self, table: Table, path: str, ask: Callable[[Way], object]) -> Row:
        if not self.graph.files.has_facts(path):
            return table, path, None, None
        return table, path, None, {type(w).__name__: found for w in self._ways if (found := ask(w))}


class RefineLinks(_WayTasks):
    """Lets the ways refine the links to each file and symbol."""

    AFTER = (ListDependents, FindTests)
    DOING, BATCH_SIZE = "Following tests", 1200

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph, tables)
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


class ScanFiles(_WayTasks):
    """Lets the ways scan the text of each file."""

    AFTER = (ListDependents, FindTests)
    DOING, BATCH_SIZE = "Reading tests", 40

    def run(self, subject: str) -> Iterator[Row]:
        yield self._row_of_file(_SCANS, subject, lambda way: way.scan(subject))

    def end_batch(self) -> None:
        self._suite.forget_texts()


class SurveyFiles(_WayTasks):
    """Lets the ways look at the users of each file."""

    AFTER = (ListDependents, FindTests)
    DOING, BATCH_SIZE = "Following imports", 400

    def run(self, subject: str) -> Iterator[Row]:
        yield self._row_of_file(_SURVEYS, subject, lambda way: way.survey(subject))


class FindSigns(_WayTasks):
    """Lets the ways find their signs in the refined links to each file and symbol."""

    AFTER = (RefineLinks,)
    DOING, BATCH_SIZE = "Following what tests load", 1200

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph, tables)
        self._refined = FanReader(tables, _LINKS)
        self._shared: dict[tuple[str, str], dict[str, Signs]] = memo()

    subjects_in = staticmethod(ListDependents.subjects_in)

    def run(self, subject: str) -> Iterator[Row]:
        fans, row = self._stored.fans(subject, None), self.tables.get(_STEPS, subject)
        by_fan: dict[str, Signs] = {}
        if fans and row != _NOT_STORED:
            own = StoredFan(self._refined, subject, row, subject, row[0]) if row else fans[0]
            by_fan[""] = find_signs(self._ways, subject, own.links())
            for fan in fans[1:]:
                assert isinstance(fan, StoredFan)
                by_source = self._signs_of_shared(subject, fan)
                by_fan[fan.key] = merge_signs(v for k, v in by_source.items() if k != subject)
        yield _SIGNS, subject, None, {key: signs for key, signs in by_fan.items() if signs} or None

    def _signs_of_shared(self, member: str, fan: StoredFan) -> dict[str, Signs]:
        """Return the signs in a shared fan.

        A member does not use itself, so each namesake's links are apart from the rest.
        """
        definition = self.graph.definition(member)
        assert definition
        if (fan.key, definition.kind) not in self._shared:
            parts, ending = defaultdict[str, list[Link]](list), f".{definition.short_name}"
            for link in fan.stored_links():
                parts[link.source if link.source.endswith(ending) else ""].append(link)
            found, alone = {}, find_signs(self._ways, member, [])
            for source, links in parts.items():
                signs = find_signs(self._ways, member, links)
                found[source] = {
                    way: rest
                    for way, each in signs.items()
                    if (rest := tuple(sign for sign in each if sign not in alone.get(way, ())))
                }
            self._shared[fan.key, definition.kind] = {k: v for k, v in found.items() if v}
        return self._shared[fan.key, definition.kind]


class StoredWays:
    """Reads the stored work of the ways. What only guesses need is updated at its first use."""

    def __init__(self, stored: StoredGraph) -> None:
        self._stored, tables = stored, stored.tables
        self._steps, self._reader = tables.whole(_STEPS), FanReader(tables, _LINKS)

    def _by_file(self, kind: type[TaskKind], table: Table) -> dict[str, Any]:
        self._stored.update(kind)
        return {} if _met_broken_manifest(self._stored) else self._stored.tables.whole(table)

    @cached_property
    def scans(self) -> dict[str, dict[str, Any]]:
        return self._by_file(ScanFiles, _SCANS)

    @cached_property
    def surveys(self) -> dict[str, dict[str, Any]]:
        return self._by_file(SurveyFiles, _SURVEYS)

    @cached_property
    def _signs(self) -> dict[str, dict[str, Signs]]:
        self._stored.update(FindSigns)
        return self._stored.tables.whole(_SIGNS)

    def save(self) -> None:
        """Keep what has been updated, if that took long."""
        self._stored.save()

    def nodes_to_refine(self) -> set[str]:
        """Return the nodes whose stored fans the ways may change."""
        prefixes = tuple(KEY_NODES)
        keys = [visit for visit in self._stored.tables.whole(STEPS) if visit.startswith(prefixes)]
        return {*self._steps, *(visit.partition(MARK)[0] for visit in keys)}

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

    def signs(self, node: str, shared: Sequence[Fan]) -> Signs:
        """Return the signs in a node's own fan as `refine` gave it, and in the `shared` ones."""
        by_fan = self._signs.get(node, {})
        if not (shared and by_fan):
            return by_fan.get("", {})
        keys = ("", *(fan.key for fan in shared if isinstance(fan, StoredFan)))
        return merge_signs(by_fan[key] for key in keys if key in by_fan)


def _met_broken_manifest(stored: StoredGraph) -> bool:
    """Return whether any task needed a broken manifest.

    Only linking on demand then tells whether a question needs it too.
    """
    return not all(map(is_test_data, stored.broken_manifests))


def open_suite(graph: Graph, indexer: Indexer) -> Suite:
    """Return a snapshot's suite, on the stored graph wherever that serves."""
    stored = open_stored(graph, indexer)
    if stored is None:
        return Suite(graph)
    for kind in (*RefineLinks.AFTER, RefineLinks):
        stored.update(kind)
        if _met_broken_manifest(stored):
            stored.save()
            return Suite(graph)
    stored.save()
    suite = _StoredSuite(graph, stored.tables)
    suite.graph = with_stored_dependents(graph, stored.tables)
    suite.tests = frozenset(stored.tables.whole(_TESTS))
    suite.stored = StoredWays(stored)
    return suite
