"""Gives wide questions what they need, from the stored graph wherever that serves."""

from functools import partial

from codegraph.graph.graph import Graph
from codegraph.graph.schema import Link
from codegraph.graph.stored.dependents import ListDependents, with_stored_dependents
from codegraph.graph.stored.overlay import open_stored
from codegraph.index.indexer import Indexer
from codegraph.model.graph import ExportLevel


def for_walks(graph: Graph, indexer: Indexer, depth: int | None = None) -> Graph:
    """Return a graph that gives the same as this one, and is quick to walk to a depth."""
    stored = None if depth == 1 else open_stored(graph, indexer)
    if stored is None:
        return graph
    stored.update(ListDependents)
    stored.save()
    return with_stored_dependents(graph, stored.tables)


def all_links(graph: Graph, indexer: Indexer, level: ExportLevel) -> list[Link]:
    """Return the links of the whole graph: one for each source, target and kind."""
    from codegraph.graph.export import links_at_level, links_under
    from codegraph.graph.stored.listing import ListLinks, stored_links_under

    stored = open_stored(graph, indexer)
    if stored is None:
        return links_at_level(graph, level, partial(links_under, graph))
    stored.update(ListLinks)
    stored.save()
    return links_at_level(graph, level, partial(stored_links_under, stored.tables, level))
