"""Stores the dependents of each node as weighed fans, so that a walk links nothing.

A node has a fan of its own, and shares those of `SharedUses` with its namesakes.
"""

import marshal
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

from codegraph.base.memo import memo
from codegraph.graph.fans import MARK, Fan
from codegraph.graph.graph import Graph, SharedUses
from codegraph.graph.schema import Link, is_key_node, split_id
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.stored.links import pack_links, unpack_links
from codegraph.graph.stored.tables import Row, Table, Tables, freeze
from codegraph.graph.stored.tasks import TaskKind
from codegraph.graph.stored.uses import ListModuleUses, StoredLinker

STEPS = Table("steps", is_read_whole=True)
"""By the key of a fan: its size, its steps, and for a node's own fan the fans that it shares.

Each of those has its `SharedUses.name`, its key, its size without the node's uses of itself, and
the key of a fan with the keyed links that its uses bring, if there are any.
"""
LINKS = Table("links")
"""By the key of a fan: its links without their target, and what else few readers need."""
_CHUNK = (
    32  # A chain needs one link of a fan that may have thousands, so they are packed in chunks.
)


def rows_of_fan(
    tables: tuple[Table, Table], key: str, fan: Fan, target: str, lines: LineIds, more: object = ()
) -> Iterator[Row]:
    """Yield the rows of a fan, for a table like `STEPS` and one like `LINKS`."""
    # With one object for each id, a page holds it once.
    steps = tuple((weight, tuple(map(sys.intern, visits))) for weight, visits in fan.steps)
    best = [place[1] for _, visits in steps for v in visits if (place := fan.position_of(v))]
    counts = array("I", fan.count_visits()).tobytes() if len(best) < fan.size else b""
    yield tables[0], sys.intern(key), None, (fan.size, steps, counts, more)
    links = pack_links(fan.links(), lines, target)
    chunks = [freeze(links[at : at + _CHUNK]) for at in range(0, len(links), _CHUNK)]
    yield tables[1], key, None, freeze((chunks, array("I", best).tobytes())) if links else None


class StoredFan(Fan):
    """A stored fan, as one node has it. Its links are unpacked only if they are needed."""

    __slots__ = ("_node", "_reader", "_row", "key")

    def __init__(self, reader: "FanReader", key: str, row: Any, node: str, size: int) -> None:
        self._reader, self.key, self._row, self._node = reader, key, row, node
        self.size, self.steps = size, row[1]

    @property
    def is_shared(self) -> bool:
        return self.key[0] == MARK

    def stored_links(self) -> list[Link]:
        """Return the links. Those of a shared fan include the node's uses of itself."""
        rows = (row for chunk in self._reader.packed(self.key)[0] for row in marshal.loads(chunk))
        return unpack_links(rows, self._reader.lines, self._node)

    def links(self) -> list[Link]:
        links = self.stored_links()
        return [each for each in links if each.source != self._node] if self.is_shared else links

    def position_of(self, visit: str) -> tuple[float, int] | None:
        passed = 0
        for weight, visits in self.steps:
            if visit in visits:
                return weight, self._reader.packed(self.key)[1][passed + visits.index(visit)]
            passed += len(visits)
        return None

    def link_at(self, position: int) -> Link:
        row = marshal.loads(self._reader.packed(self.key)[0][position // _CHUNK])[position % _CHUNK]
        return unpack_links([row], self._reader.lines, self._node)[0]

    def size_without(self, sources: Container[str]) -> int:
        visits = (visit for _, visits in self.steps for visit in visits)
        counts = memoryview(self._row[2]).cast("I")
        size = self.size
        for position, visit in enumerate(visits):
            node = visit.partition(MARK)[0]
            if node in sources and not (node == self._node and self.is_shared):
                size -= counts[position] if counts else 1
        return size


class FanReader:
    """Reads the links of stored fans from one table."""

    def __init__(self, tables: Tables, table: Table) -> None:
        self.lines, self._tables, self._table = tables.lines, tables, table
        self._unpacked: dict[str, tuple[list[bytes], Sequence[int]]] = memo()

    def packed(self, key: str) -> tuple[list[bytes], Sequence[int]]:
        """Return a fan's packed links, and the place of the best one for each of its visits."""
        if key not in self._unpacked:
            data = self._tables.get(self._table, key)
            chunks, best = marshal.loads(data) if data else ([], b"")
            self._unpacked[key] = chunks, memoryview(best).cast("I")
        return self._unpacked[key]


class StoredDependents:
    """What a graph reads from the tables in place of linking."""

    def __init__(self, tables: Tables, *, is_for_tasks: bool = False) -> None:
        self._tables, self._reader = tables, FanReader(tables, LINKS)
        # A walk asks for most rows. Only a task's reads are noted.
        self._row: Callable[[str], Any] = (
            partial(tables.get, STEPS) if is_for_tasks else tables.whole(STEPS).get
        )

    def rows(self) -> dict[str, Any]:
        """Return all of `STEPS`. It is not for tasks."""
        return self._tables.whole(STEPS)

    def own_fan(self, visit: str) -> list[Fan]:
        """Return the fans of a stored node without those that it shares."""
        row = self._row(visit)
        return [StoredFan(self._reader, visit, row, visit.partition(MARK)[0], row[0])]

    def fans(self, visit: str, reported: set[str] | None) -> list[Fan] | None:
        """Return the fans of `Graph.fans`, or None for a node that is not stored."""
        reader = self._reader
        if (row := self._row(visit)) is None:
            return None
        node = visit.partition(MARK)[0] if MARK in visit else visit
        fans: list[Fan] = [StoredFan(reader, visit, row, node, row[0])]
        for name, key, size, keyed in row[3]:
            if reported is not None:
                if name in reported:
                    continue
                reported.add(name)
            fans.append(StoredFan(reader, key, self._row(key), node, size))
            if keyed:
                more = self._row(keyed)
                fans.append(StoredFan(reader, keyed, more, node, more[0]))
        return fans


def with_stored_dependents(graph: Graph, tables: Tables) -> Graph:
    """Return a copy of a graph that reads the stored uses and dependents."""
    graph = copy(graph)
    graph.searcher = StoredLinker(graph, tables)
    graph.stored = StoredDependents(tables)
    return graph


class ListDependents(TaskKind):
    """Lists the dependents of each file and symbol, and of the key nodes that those lead to."""

    AFTER = (ListModuleUses,)
    DOING, BATCH_SIZE = "Storing the graph", 600

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph, tables)
        graph.searcher = StoredLinker(graph, tables)
        self._shared: dict[str, tuple[int, Counter[str], list[Link]]] = memo()

    @staticmethod
    def subjects_in(graph: Graph, path: str) -> list[str]:
        return graph.with_members(path)

    @staticmethod
    def sort_key(subject: str) -> str:
        return split_id(subject)[1].rpartition(".")[2]  # Namesakes need the same search.

    def run(self, subject: str) -> Iterator[Row]:
        graph, (node, _, home) = self.graph, subject.partition(MARK)
        if is_key_node(node):
            yield from self._rows(subject, node, graph.dependents(node, home=home))
        elif node in graph:
            yield from self._rows_of_code(node)
        else:
            yield from ((STEPS, node, None, None), (LINKS, node, None, None))

    def end_batch(self) -> None:
        self.graph.forget_searches()
        self.graph.searcher, self._shared = StoredLinker(self.graph, self.tables), memo()

    def _rows_of_code(self, node: str) -> Iterator[Row]:
        graph, found = self.graph, list(self.graph.uses_of(node, None))
        uses = [each for each in found if not isinstance(each, SharedUses)]
        keyed, shared = graph.keyed.dependents(node, uses, None), []
        for each in (each for each in found if isinstance(each, SharedUses)):
            key = sys.intern(MARK.join(("", each.search, each.name)))
            if key not in self._shared:
                links = list(each.find_links())
                yield from self._rows(key, node, links)
                by_routes = [link for link in links if graph.keyed.reads_uses_in(link.path or "")]
                self._shared[key] = len(links), Counter(link.source for link in links), by_routes
            size, sources, by_routes = self._shared[key]
            own = [link._replace(target=node) for link in by_routes if link.source != node]
            with_these = graph.keyed.dependents(node, [*uses, *own], None) if own else []
            more = list((Counter(with_these) - Counter(keyed)).elements())
            more_key = f"{node}{MARK}{MARK}{each.name}" if more else ""
            yield from self._rows(more_key, node, more) if more else ()
            shared.append((sys.intern(each.name), key, size - sources[node], more_key))
        yield from self._rows(
            node, node, [*uses, *keyed, *graph.implied_links(node)], tuple(shared)
        )

    def _rows(self, key: str, node: str, links: list[Link], shared: object = ()) -> Iterator[Row]:
        fan = Fan(self.graph, links)
        visits = (visit for _, visits in fan.steps for visit in visits)
        self.further_subjects += (each.rstrip(MARK) for each in visits if is_key_node(each))
        return rows_of_fan((STEPS, LINKS), key, fan, node, self.tables.lines, shared)
