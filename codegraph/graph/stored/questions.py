"""Gives wide questions what they need, from the stored graph wherever that serves."""

from typing import TYPE_CHECKING

from codegraph.graph.graph import Graph
from codegraph.graph.stored.dependents import ListDependents, with_stored_dependents
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.stored.overlay import open_stored
from codegraph.index.indexer import Indexer

if TYPE_CHECKING:
    from codegraph.graph.whole import WholeGraph


def for_walks(graph: Graph, indexer: Indexer, depth: int | None = None) -> Graph:
    """Return a graph that gives the same as this one, and is quick to walk to a depth."""
    stored = None if depth == 1 else open_stored(graph, indexer)
    if stored is None:
        return graph
    stored.update(ListDependents)
    stored.save()
    return with_stored_dependents(graph, stored.tables)


def whole_graph(graph: Graph, indexer: Indexer) -> "WholeGraph":
    """Return all nodes and edges of a graph."""
    from codegraph.graph.shares import share_of
    from codegraph.graph.stored.listing import ListLinks, stored_whole_graph
    from codegraph.graph.whole import WholeGraph, pack_groups

    paths = [file.path for file in graph.code_files()]
    if stored := open_stored(graph, indexer):
        stored.update(ListLinks)
        stored.save()
        return stored_whole_graph(stored.tables, paths)
    lines = LineIds({})
    groups = {path: pack_groups(share_of(graph, path), lines) for path in paths}
    return WholeGraph(paths, groups, lambda path, key: groups[path][key], lines)
