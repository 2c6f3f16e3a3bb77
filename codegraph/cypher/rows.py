"""The schema of an exported graph in a graph database, which files and live exports share."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from codegraph.cypher.projection import EDGE_COLUMNS
from codegraph.cypher.subgraph import properties_of
from codegraph.model.graph import Edge, GraphExport, Node

# A live export keeps its state under these names, so their first letter is encoded too.
_RESERVED = "Codegraph(?:Node|Export)|codegraph_(?:key|export|digest|label|properties)"
_UNSAFE = re.compile(rf"\W|^(?=(?:{_RESERVED})$).")

Values = dict[str, Any]


class Row(NamedTuple):
    """A node or an edge, ready to be written.

    `names` holds a node's label, or an edge's type and the labels of its ends.
    """

    names: tuple[str, ...]
    ids: tuple[str, ...]
    values: Values


def node_rows(graph: GraphExport) -> list[Row]:
    def row(node: Node) -> Row:
        properties = {k: v for k, v in properties_of(node).items() if k not in ("id", "label")}
        return Row((safe_name(node.label),), (node.id,), _without_nulls(properties))

    return list(map(row, graph.nodes))


def edge_rows(graph: GraphExport) -> list[Row]:
    labels = {node.id: safe_name(node.label) for node in graph.nodes}

    def row(edge: Edge) -> Row:
        properties = {
            name: value for name in EDGE_COLUMNS if (value := getattr(edge, name)) is not None
        }
        names = safe_name(edge.type), labels[edge.source], labels[edge.target]
        return Row(names, (edge.source, edge.target), properties)

    return [row(edge) for edge in graph.edges if edge.source in labels and edge.target in labels]


def _without_nulls(values: Mapping[str, Any]) -> Values:
    return {safe_name(name): value for name, value in sorted(values.items()) if value is not None}


@lru_cache(maxsize=1024)
def safe_name(name: str) -> str:
    """Encode a label or property name in word characters. No quoting works in every loader."""
    return _UNSAFE.sub(lambda match: f"_{ord(match[0]):x}_", name) or "_"
