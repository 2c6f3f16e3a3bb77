"""Exports the whole graph of a snapshot, as nodes and edges."""

from codegraph.graph.schema import DependsOn, Impacts, Link, label_of, path_of
from codegraph.graph.whole import DEFINES, WholeGraph
from codegraph.model.graph import Edge, ExportLevel, GraphExport, Node


def export(graph: WholeGraph, level: ExportLevel) -> GraphExport:
    """Return all nodes and edges at a level of detail, in order."""
    edges = []
    for link in graph.links(level):
        edges.append(_edge(link.target, Impacts.TYPE, link.source, link))
        if isinstance(link, DependsOn):
            edges.append(_edge(link.source, DependsOn.TYPE, link.target, link))
    if level != "file":
        edges += (_edge(link.source, DEFINES, link.target, link) for link in graph.definitions())
    nodes = {*graph.paths, *(edge.source for edge in edges), *(edge.target for edge in edges)}
    return GraphExport(
        nodes=tuple(
            Node(id=node, label=label_of(node), path=path_of(node)) for node in sorted(nodes)
        ),
        edges=tuple(
            sorted(edges, key=lambda edge: (edge.source, edge.target, edge.type, edge.kind))
        ),
    )


def _edge(source: str, edge_type: str, target: str, link: Link) -> Edge:
    return Edge(
        source=source,
        target=target,
        type=edge_type,
        kind=link.kind,
        certainty=link.certainty,
        path=link.path,
        line=link.line,
    )
