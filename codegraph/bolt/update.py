"""Compares a graph with its export in a database, and sends the difference.

Each node and edge carries a digest of its content, written in the same transaction. The database is
thus the only state, and a run that is cut off leaves nothing that the next one does not see.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

from codegraph.base.sqlite import escape_surrogates
from codegraph.bolt.owner import Export
from codegraph.cypher.projection import EDGE_COLUMNS
from codegraph.cypher.rows import Values, edge_rows, node_rows, safe_name
from codegraph.model import Progress
from codegraph.model.graph import GraphExport
from codegraph.model.live_export import DatabaseReport, ElementCounts

T = TypeVar("T")

_BATCH_SIZE = 2000
# These two stay on a removed node that other data still hangs on.
_PLACEHOLDER_PROPERTIES = {"codegraph_key", "codegraph_export"}
_STATE_PROPERTIES = ("codegraph_digest", "codegraph_label", "codegraph_properties")

# Only a sum of each node's edges comes back. Edges are read where it is not the expected one.
_SUMMARY = """
    MATCH (n:CodegraphNode {codegraph_export: $export})
    OPTIONAL MATCH (n)-[r]->()
    RETURN n.codegraph_key, n.codegraph_digest, sum(r.codegraph_digest)
"""
_EACH_KEY = "UNWIND $keys AS key MATCH (n:CodegraphNode {codegraph_key: key})"
_STORED_EDGES = f"""
    {_EACH_KEY} MATCH (n)-[r]->(m) WHERE r.codegraph_digest IS NOT NULL
    RETURN key, type(r), m.codegraph_key, r.kind, r.codegraph_digest
"""
_STORED_NODES = f"""
    {_EACH_KEY} OPTIONAL MATCH (n)-[r]-()
    WITH key, n, count(r) AS edges
    RETURN key, n.codegraph_label, n.codegraph_properties, labels(n), keys(n), edges
"""
# In these statements, NAME stands for a label or a type, which Neo4j 5 takes as no parameter.
_EACH_NODE = "UNWIND $rows AS row MATCH (n:CodegraphNode {codegraph_key: row.key})"
_CREATE_NODES = "UNWIND $rows AS row CREATE (n:CodegraphNode:NAME) SET n = row"
_UPDATE_NODES = f"{_EACH_NODE} SET n += row.values SET n:NAME"
_EMPTY_NODES = f"{_EACH_NODE} SET n += row.values REMOVE n:NAME"
# Without DETACH, this fails if somebody has linked to the node since it was read.
_DELETE_NODES = f"{_EACH_NODE} DELETE n"
_EACH_PAIR = """
    UNWIND $rows AS row
    MATCH (a:CodegraphNode {codegraph_key: row.source})
    MATCH (b:CodegraphNode {codegraph_key: row.target})
"""
_EACH_EDGE = f"{_EACH_PAIR} MATCH (a)-[r:NAME]->(b) WHERE r.codegraph_digest = row.digest"
_CREATE_EDGES = f"{_EACH_PAIR} CREATE (a)-[r:NAME]->(b) SET r = row.values"
_UPDATE_EDGES = f"{_EACH_EDGE} SET r += row.values"
_DELETE_EDGES = f"{_EACH_EDGE} DELETE r"


class _EdgeId(NamedTuple):
    """What identifies an edge. `source` and `target` are the keys of nodes."""

    source: str
    type: str
    target: str
    kind: str


class _StoredNode(NamedTuple):
    """A node in the database. `label` and `properties` name what an export gave it."""

    label: str | None
    properties: list[str]
    has_other_data: bool


def update(export: Export, graph: GraphExport, progress: Progress | None) -> DatabaseReport:
    """Make the export equal to the graph. What must go is removed before anything is added."""
    nodes, edges = _wanted(export.name, graph)
    summary = export.read(_SUMMARY)
    digests = {key: digest for key, digest, _ in summary}
    sums: dict[str, int] = defaultdict(int)
    for edge, values in edges.items():
        sums[edge.source] += values["codegraph_digest"]
    settled = {key for key, _, total in summary if (total or 0) == sums[key]}
    stored_edges = {
        _EdgeId(*row[:4]): row[4]
        for keys in _batches(sorted(digests.keys() - settled))
        for row in export.read(_STORED_EDGES, keys=keys)
    }
    unsettled = {edge: values for edge, values in edges.items() if edge.source not in settled}

    sender = _Sender(export, progress)
    removed_edges = _remove_edges(sender, stored_edges, unsettled)
    gone = sorted(digests.keys() - nodes.keys())
    kept = _remove_nodes(sender, gone)
    added_nodes, changed_nodes = _write_nodes(sender, digests, nodes)
    added_edges, changed_edges = _write_edges(sender, stored_edges, unsettled)
    return DatabaseReport(
        name=export.name,
        nodes=ElementCounts(
            total=len(nodes),
            added=added_nodes,
            changed=changed_nodes,
            removed=sum(digests[key] is not None for key in gone),
        ),
        edges=ElementCounts(
            total=len(edges), added=added_edges, changed=changed_edges, removed=removed_edges
        ),
        placeholders=kept,
    )


def _wanted(export: str, graph: GraphExport) -> tuple[dict[str, Values], dict[_EdgeId, Values]]:
    """Return the properties that each node and each edge should have."""
    keys, nodes, edges = {}, {}, {}
    for (label,), (id,), properties in node_rows(graph):
        key = keys[id] = blake2b(ascii((export, label, id)).encode(), digest_size=16).hexdigest()
        values = {"id": id, **properties}
        nodes[key] = values | {
            "codegraph_key": key,
            "codegraph_export": export,
            "codegraph_digest": _digest(values),
            "codegraph_label": label,
            "codegraph_properties": list(values),
        }
    for names, (source, target), values in edge_rows(graph):
        edge = _EdgeId(keys[source], names[0], keys[target], escape_surrogates(values["kind"]))
        values["codegraph_digest"] = _digest((*edge, values))
        edges[edge] = values
    return nodes, edges


def _digest(content: object) -> int:
    """Hash to 40 bits, so that the sum of eight million digests fits a database's integer."""
    return int.from_bytes(blake2b(ascii(content).encode(), digest_size=5).digest())


class _Sender:
    """Collects rows by statement, and sends them in batches of one transaction each."""

    def __init__(self, export: Export, progress: Progress | None) -> None:
        self.export, self._progress = export, progress
        self._rows: dict[tuple[str, str], list[Values]] = defaultdict(list)

    def add(self, statement: str, name: str, row: Values) -> None:
        self._rows[statement, name].append(row)

    def send(self, activity: str) -> None:
        done, total = 0, sum(map(len, self._rows.values()))
        for (statement, name), rows in self._rows.items():
            # The name may have been read from the database, so it is made safe once more.
            named = statement.replace("NAME", f"`{safe_name(name)}`")
            for batch in _batches(rows):
                self.export.write(named, list(map(_encodable, batch)))
                done += len(batch)
                if self._progress:
                    self._progress(activity, done, total)
        self._rows.clear()


def _encodable(value: Any) -> Any:
    """Escape the surrogates of paths that are not Unicode, as the exported files do."""
    if isinstance(value, dict):
        return {name: _encodable(each) for name, each in value.items()}
    return escape_surrogates(value) if isinstance(value, str) else value


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH_SIZE] for start in range(0, len(items), _BATCH_SIZE))


def _ends(edge: _EdgeId) -> Values:
    return {"source": edge.source, "target": edge.target}


def _remove_edges(
    sender: _Sender, stored: Mapping[_EdgeId, int], wanted: Mapping[_EdgeId, Values]
) -> int:
    gone = [edge for edge in stored if edge not in wanted]
    for edge in gone:
        sender.add(_DELETE_EDGES, edge.type, _ends(edge) | {"digest": stored[edge]})
    sender.send("Removing edges")
    return len(gone)


def _write_edges(
    sender: _Sender, stored: Mapping[_EdgeId, int], wanted: Mapping[_EdgeId, Values]
) -> tuple[int, int]:
    """Send the new and the changed edges, and count each."""
    added = changed = 0
    for edge, values in wanted.items():
        if edge not in stored:
            added += 1
            sender.add(_CREATE_EDGES, edge.type, _ends(edge) | {"values": values})
        elif stored[edge] != values["codegraph_digest"]:
            changed += 1
            row = {"digest": stored[edge], "values": dict.fromkeys(EDGE_COLUMNS) | values}
            sender.add(_UPDATE_EDGES, edge.type, _ends(edge) | row)
    sender.send("Sending edges")
    return added, changed


def _read_nodes(export: Export, keys: Sequence[str]) -> Iterator[tuple[str, _StoredNode]]:
    for batch in _batches(keys):
        for key, label, own, labels, properties, edges in export.read(_STORED_NODES, keys=batch):
            own = [*(own or ()), *_STATE_PROPERTIES]
            other_labels = {*labels} - {"CodegraphNode", label}
            other_properties = {*properties} - {*own, *_PLACEHOLDER_PROPERTIES}
            yield key, _StoredNode(label, own, bool(edges or other_labels or other_properties))


def _remove_nodes(sender: _Sender, keys: Sequence[str]) -> int:
    """Delete nodes whose own edges are gone, and count those that must stay as placeholders.

    A node with somebody else's edge, label or property loses all that the export gave it, even its
    id, which may hold forgotten text. It is refilled if it returns, and deleted once it is bare.
    """
    kept = 0
    for key, node in _read_nodes(sender.export, keys):
        kept += node.has_other_data
        if not node.has_other_data:
            sender.add(_DELETE_NODES, "", {"key": key})
        elif node.label:
            row = {"key": key, "values": dict.fromkeys(node.properties)}
            sender.add(_EMPTY_NODES, node.label, row)
    sender.send("Removing nodes")
    return kept


def _write_nodes(
    sender: _Sender, digests: Mapping[str, int | None], wanted: Mapping[str, Values]
) -> tuple[int, int]:
    """Send the new and the changed nodes, and count each. A filled placeholder counts as new."""
    outdated = []
    for key, values in wanted.items():
        if key not in digests:
            sender.add(_CREATE_NODES, values["codegraph_label"], values)
        elif digests[key] != values["codegraph_digest"]:
            outdated.append(key)
    for key, node in _read_nodes(sender.export, outdated):
        # Setting a property to null removes it.
        row = {"key": key, "values": dict.fromkeys(node.properties) | wanted[key]}
        sender.add(_UPDATE_NODES, wanted[key]["codegraph_label"], row)
    sender.send("Sending nodes")
    added = sum(digests.get(key) is None for key in wanted)
    return added, sum(digests[key] is not None for key in outdated)
