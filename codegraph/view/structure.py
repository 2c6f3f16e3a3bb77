"""Hubs, cycles and communities of a graph of files.

Files are numbers here. networkx keeps nodes in sets, where strings would come out in another order
at each run.
"""

from collections.abc import Iterable
from itertools import pairwise

import networkx

Pair = tuple[int, int]
"""A file, and a file that depends on it."""

_MOST_HUBS, _FILES_TO_A_HUB, _LEAST_DEPENDENTS_OF_HUB = 20, 8, 2
_LEAST_COMMUNITY = 3


def hubs(pairs: Iterable[Pair]) -> list[int]:
    """The files on which most others depend."""
    graph = networkx.DiGraph(sorted(pairs))
    busiest = _by_dependents(graph)[: min(_MOST_HUBS, 1 + len(graph) // _FILES_TO_A_HUB)]
    return [file for file in busiest if graph.out_degree(file) >= _LEAST_DEPENDENTS_OF_HUB]


def cycles(pairs: Iterable[Pair]) -> list[tuple[list[int], list[Pair]]]:
    """Each group of files that all reach each other, largest first, with one way round it."""
    graph = networkx.DiGraph(sorted(pairs))
    groups = [each for each in networkx.strongly_connected_components(graph) if len(each) > 1]
    found = []
    for group in _largest_first(groups):
        tangle = graph.subgraph(group)
        files = _by_dependents(tangle)
        ways = networkx.single_source_shortest_path(tangle, files[0])
        back = min(
            (ways[last] for last in tangle.predecessors(files[0])), key=lambda w: (len(w), w)
        )
        found.append((files, list(pairwise([*back, files[0]]))))
    return found


def communities(pairs: Iterable[Pair]) -> list[list[int]]:
    """Groups with more links inside than chance would give, largest first."""
    graph = networkx.DiGraph(sorted(pairs))
    if not graph:
        return []
    groups = networkx.community.louvain_communities(graph.to_undirected(), seed=0)
    return [
        _by_dependents(graph.subgraph(group))
        for group in _largest_first(groups)
        if len(group) >= _LEAST_COMMUNITY
    ]


def _largest_first(groups: Iterable[set[int]]) -> list[set[int]]:
    return sorted(groups, key=lambda group: (-len(group), min(group)))


def _by_dependents(graph: networkx.DiGraph) -> list[int]:
    return sorted(graph, key=lambda file: (-graph.out_degree(file), file))
