"""Lays a graph out as the engine's tables, and builds the statements that fill them.

All nodes share one table, and a label is a column. With a table for each label, the engine takes a
node for the one at the same row of another table, in OPTIONAL MATCH and in subqueries.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from operator import itemgetter
from typing import Any

from codegraph.cypher.subgraph import Subgraph
from codegraph.model.graph_tables import EdgeColumns

# These can be asked for even where the graph has none of them.
LABELS = ["CodeFile", "Symbol", "APIEndpoint", "Dependency", "Trace", "Rule", "Skill", "Commit"]
LABELS += ["Agent", "Person", "Document", "Session", "Query", "Event", "EdgeCase", "Concept"]
LABELS += ["APIField", "EnvVariable"]
TYPES = ["DEPENDS_ON", "IMPACTS", "DEFINES", "EXPLAINS", "HANDLES", "SUPPORTS", "BUNDLES"]
TYPES += ["MADE", "COMES_FROM", "DID", "LED_TO", "ASKED", "WORKED_IN", "CONTAINS", "TOUCHED"]
TYPES += ["RETRIEVED", "MENTIONS", "LINKS_TO", "SUPERSEDED_BY", "DECIDED", "AUTHORED", "REVIEWED"]
TYPES += ["CLOSES"]
_NUMBERS = {"confidence": "DOUBLE"}

EDGE_COLUMNS = {"kind": "STRING", "certainty": "STRING", "path": "STRING", "line": "INT64"}

Statement = tuple[str, dict[str, Any]]
Column = tuple[str, Sequence[Any]]
"""A column's type in the engine, and its values."""

_NO_EDGES = EdgeColumns((), (), (), ())
_ROW_BITS = 32


class Projection:
    """Holds what one query can read: the properties that it names, and its sets of labels.

    `types`, `properties` and `label_tests` give the engine's names for those. On one thread, the
    engine numbers rows as they are inserted, so whole nodes and edges are looked up here.
    """

    def __init__(
        self, graph: Subgraph, asked: Iterable[str], label_sets: Iterable[frozenset[str]]
    ) -> None:
        self._graph, self._asked = graph, list(dict.fromkeys(asked))
        self.labels = {*LABELS, *graph.all_labels}
        self.types = _spellings(sorted({*TYPES, *graph.all_types}))
        self.properties = _spellings(["id", "label", *EDGE_COLUMNS, *self._asked])
        self.label_tests = {labels: f"`_is{at}`" for at, labels in enumerate(label_sets)}

    def node_at(self, row: int) -> dict[str, Any]:
        """Return the properties of a node."""
        return self._graph.properties(self._graph.ids[row])

    def edge_at(self, edge_type: str, row: int) -> dict[str, Any]:
        """Return an edge with its ends and its properties."""
        edges = self._graph.edges[edge_type]
        ends = {"source": edges.sources[row], "target": edges.targets[row], "type": edge_type}
        values = *edges.details[row][:3], edges.lines[row]
        return ends | dict(zip(EDGE_COLUMNS, values, strict=True))

    def statements(self, named_types: Iterable[str]) -> Iterator[Statement]:
        """Yield the statements that load the graph. A type that is named gets a table even so."""
        ids, columns = self._graph.ids, self._node_columns()
        declared = "".join(f", {name} {kind}" for name, (kind, _) in columns.items())
        yield f"CREATE NODE TABLE _Node(_row SERIAL{declared}, PRIMARY KEY(_row))", {}
        yield from _copy("_Node", list(columns.values()), "c1")
        row_of = dict(zip(ids, count())).__getitem__
        asked = [name for name in EDGE_COLUMNS if name in self._asked]
        declared = "".join(f", {name} {EDGE_COLUMNS[name]}" for name in asked)
        # With no table of edges, the engine would refuse a pattern that names no type.
        for name in sorted({*named_types, *self._graph.edges, TYPES[0]}):
            table, edges = self.types[name], self._graph.edges.get(name, _NO_EDGES)
            yield f"CREATE REL TABLE {table}(FROM _Node TO _Node{declared})", {}
            # One number for both ends loads three times faster than two.
            rows = zip(map(row_of, edges.sources), map(row_of, edges.targets), strict=True)
            ends = "INT64", [source << _ROW_BITS | target for source, target in rows]
            cells = [ends, *((EDGE_COLUMNS[each], _edge_column(edges, each)) for each in asked)]
            yield from _copy(table, cells, f"c1 / {1 << _ROW_BITS}, c1 % {1 << _ROW_BITS}")

    def _node_columns(self) -> dict[str, Column]:
        ids = self._graph.ids
        labels = list(map(self._graph.labels.__getitem__, ids))
        known: dict[str, Sequence[Any]] = {"id": ids, "label": labels}
        properties = [] if known.keys() >= {*self._asked} else [*map(self._graph.properties, ids)]
        named = {*chain.from_iterable(self.label_tests)}
        columns: dict[str, Column] = {}
        # A table cannot be filled without a column.
        for name in self._asked or ["label"]:
            values = known.get(name) or [each.get(name) for each in properties]
            # An invented `confidence` is text, but a question about traces is about their numbers.
            labelled = (each for each, label in zip(values, labels, strict=True) if label in named)
            kind = _kind_of(labelled) or _kind_of(values) or _NUMBERS.get(name, "STRING")
            if kind != "STRING":
                columns[self.properties[name]] = kind, [_number(each) for each in values]
            else:
                columns[self.properties[name]] = kind, values
        for tested, column in self.label_tests.items():
            columns[column] = "BOOLEAN", list(map(tested.__contains__, labels))
        return columns


def _number(value: object) -> object:
    return None if isinstance(value, str) else value


def _edge_column(edges: EdgeColumns, name: str) -> Sequence[Any]:
    if name == "line":
        return edges.lines
    return list(map(itemgetter(list(EDGE_COLUMNS).index(name)), edges.details))


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """Quote names for the engine. It ignores case, so trailing spaces keep similar ones apart."""
    taken: set[str] = set()
    spellings = {}
    for name in dict.fromkeys(names):
        spelled = name
        while spelled.upper() in taken:
            spelled += " "
        taken.add(spelled.upper())
        spellings[name] = f"`{spelled}`"
    return spellings


def _kind_of(values: Iterable[object]) -> str | None:
    kinds = set(map(type, values)) - {type(None)}
    return ("DOUBLE" if kinds <= {int, float} else "STRING") if kinds else None


def _copy(table: str, columns: Sequence[Column], first: str) -> Iterator[Statement]:
    """Yield a COPY of the columns as one string, which loads many times faster than lists.

    `first` is what the table gets of the first column, `c1`.
    """
    if not columns[0][1]:
        return
    strings = (filter(None, values) for kind, values in columns if kind == "STRING")
    used = "".join(map(str, set(chain.from_iterable(strings))))
    unused = (mark for mark in map(chr, chain(range(1, 9), count(0xF0000))) if mark not in used)
    after_row, between, null, empty = next(unused), next(unused), next(unused), next(unused)
    texts: list[Iterable[str]] = []
    casts = []
    for at, (kind, values) in enumerate(columns, 1):
        cell = f"cells[{at}]" if len(columns) > 1 else "cells"
        if None in values or (kind == "STRING" and "" in values):
            texts.append([null if each is None else str(each) or empty for each in values])
            cell = f"CASE {cell} WHEN '{null}' THEN NULL WHEN '{empty}' THEN '' ELSE {cell} END"
        else:
            texts.append(map(str, values))
        casts.append(f"CAST({cell} AS {kind}) AS c{at}")
    text = after_row.join(map(between.join, zip(*texts, strict=True)))
    if not text.isascii():  # A path that is not UTF-8 holds lone surrogates.
        text = text.encode(errors="backslashreplace").decode()
    cells = f"string_split(line, '{between}')" if len(columns) > 1 else "line"
    rows = f"UNWIND string_split($text, '{after_row}') AS line WITH {cells} AS cells"
    returned = ", ".join([first, *(f"c{at}" for at in range(2, len(columns) + 1))])
    yield f"COPY {table} FROM ({rows} WITH {', '.join(casts)} RETURN {returned})", {"text": text}
