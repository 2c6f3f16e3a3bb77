"""Takes from the code's graph and the reader's memory the part that one query can match."""

from collections import Counter
from itertools import chain
from typing import Any

from codegraph.cypher.scope import Scope
from codegraph.model.graph import Edge, GraphExport, Node
from codegraph.model.graph_tables import CodeTables, EdgeColumns, Shape


class Subgraph:
    """The nodes and edges in a scope. `memory` has what it adds to the code, and no more.

    `ids` are the nodes in order, `labels` has the label of each, and `edges` are by type.
    """

    def __init__(self, code: CodeTables, memory: GraphExport, scope: Scope) -> None:
        self._code = code
        self._memory = {node.id: node for node in memory.nodes}
        self.all_labels = {*code.labels(), *(node.label for node in memory.nodes)}
        recorded: dict[Shape, list[Edge]] = {}
        for edge in memory.edges:
            shape = Shape(edge.type, self._label_of(edge.source), self._label_of(edge.target))
            recorded.setdefault(shape, []).append(edge)
        in_code = code.shapes()
        self.all_types = {shape.type for shape in (*in_code, *recorded)}

        self.labels: dict[str, str] = {}
        for label in filter(scope.has_label, code.labels()):
            self.labels |= dict.fromkeys(code.ids(label), label)
        by_type: dict[str, list[EdgeColumns]] = {}
        for shape in scope.shapes_among({*in_code, *recorded}):
            parts = [code.edges(shape)] if shape in in_code else []
            for edges in (*parts, _as_columns(recorded.get(shape, []))):
                by_type.setdefault(shape.type, []).append(edges)
                self.labels |= dict.fromkeys(edges.sources, shape.source)
                self.labels |= dict.fromkeys(edges.targets, shape.target)
        self.edges = {name: _concatenate(parts) for name, parts in by_type.items()}
        self.labels |= {
            node.id: node.label
            for node in memory.nodes
            if scope.has_label(node.label) or node.id in self.labels
        }
        self.ids = sorted(self.labels)

    def _label_of(self, node: str) -> str:
        return self._memory[node].label if node in self._memory else self._code.label_of(node)

    def count_labels(self) -> Counter[str]:
        return Counter(self.labels.values())

    def properties(self, node: str) -> dict[str, Any]:
        """Return all that a query can read of a node."""
        if node in self._memory:
            return properties_of(self._memory[node])
        label, path = self.labels[node], self._code.path_of(node)
        return {"id": node, "label": label, "name": _name_in_id(node, label, path), "path": path}


def _as_columns(edges: list[Edge]) -> EdgeColumns:
    edges = sorted(edges, key=lambda edge: (edge.source, edge.target, edge.kind))
    return EdgeColumns(
        [edge.source for edge in edges],
        [edge.target for edge in edges],
        [(edge.kind, edge.certainty, edge.path) for edge in edges],
        [edge.line for edge in edges],
    )


def _concatenate(parts: list[EdgeColumns]) -> EdgeColumns:
    return EdgeColumns._make(list(chain(*columns)) for columns in zip(*parts, strict=True))


def properties_of(node: Node) -> dict[str, Any]:
    name = _name_in_id(node.id, node.label, node.path) if node.name is None else node.name
    return {**node.properties, "id": node.id, "label": node.label, "name": name, "path": node.path}


def _name_in_id(node: str, label: str, path: str | None) -> str:
    if label == "Symbol":
        return node.removeprefix(f"{path}::")
    if label == "Dependency":
        return node.partition("/")[2]
    return node.rpartition("/")[2] if label == "CodeFile" else node
