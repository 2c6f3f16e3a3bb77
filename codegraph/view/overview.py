"""Builds the page for the whole repository: its files, hubs, cycles and communities.

Files are numbers here. networkx keeps nodes in sets, where strings would come out in another order
at each run.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from posixpath import dirname

import networkx

from codegraph.graph import schema
from codegraph.graph.graph import Graph
from codegraph.graph.queries import find_blind_spots
from codegraph.graph.stored.questions import whole_graph
from codegraph.index.indexer import Indexer
from codegraph.model.graph import describe_kind
from codegraph.model.traces import Trace
from codegraph.selection.suite_files import find_suite_files
from codegraph.traces.lookup import Traces
from codegraph.view.content import Commands, Community, Cycle, FileNode, Link, Overview
from codegraph.view.evidence import SourceLines, TracesByNode

Pair = tuple[int, int]
"""A file, and a file that depends on it."""
_MAX_HUBS, _FILES_PER_HUB, _MIN_HUB_DEPENDENTS = 20, 8, 2
_MIN_COMMUNITY_SIZE = 3


def overview_content(
    title: str,
    commands: Commands,
    graph: Graph,
    traces: Traces,
    indexer: Indexer,
    caveats: Iterable[str],
) -> Overview:
    """Build the page's data from the graph and the reader's traces."""
    found = [k for k in whole_graph(graph, indexer).links("file") if k.certainty != "possible"]
    # A template or a file of settings is drawn only if it has a link.
    linked = filter(graph.files.has_facts, {end for k in found for end in (k.source, k.target)})
    paths, suite = sorted({*graph.files.sources(), *linked}), find_suite_files(graph)
    links = _best_links(found, paths)
    position = {pair: index for index, pair in enumerate(links)}
    # Tests use everything, and would make one community of it all.
    in_code = [pair for pair in links if not any(paths[file] in suite for file in pair)]
    imports = [pair for pair in in_code if links[pair].kind == "import"]

    traces_by_node = TracesByNode(
        sorted(traces.all_traces(indexer.progress), key=_weight, reverse=True),
        lambda each: each.path,
    )
    nodes = tuple(
        FileNode(
            path=path,
            is_code=graph.files.is_source(path),
            is_test=path in suite,
            symbols=() if path in suite else _names_to_search(graph, path),
            traces=traces_by_node.first_on(path),
            trace_count=traces_by_node.count_on(path),
        )
        for path in paths
    )
    lines = SourceLines(graph.files)
    return Overview(
        title=title,
        commands=commands,
        nodes=nodes,
        links=tuple(
            Link(
                source=used,
                target=user,
                how=describe_kind(link.kind, link.certainty, link.detail) or link.kind,
                certainty=link.certainty,
                # Most links are from tests. Their lines would double the page.
                code="" if nodes[user].is_test else lines.at(link.path, link.line),
                path=None,
                line=link.line,
            )
            for (used, user), link in links.items()
        ),
        traces=tuple(traces_by_node.summaries),
        hubs=tuple(find_hubs(in_code)),
        cycles=tuple(
            Cycle(files=tuple(files), loop=tuple(position[pair] for pair in loop))
            for files, loop in find_cycles(imports)
        ),
        communities=tuple(
            Community(name=_common_folder([paths[file] for file in files]), files=tuple(files))
            for files in find_communities(in_code)
        ),
        unknown=tuple(find_blind_spots(graph.files)),
        caveats=tuple(caveats),
    )


def find_hubs(pairs: Iterable[Pair]) -> list[int]:
    """Return the files on which most others depend."""
    graph = networkx.DiGraph(sorted(pairs))
    busiest = _by_dependents(graph)[: min(_MAX_HUBS, 1 + len(graph) // _FILES_PER_HUB)]
    return [file for file in busiest if graph.out_degree(file) >= _MIN_HUB_DEPENDENTS]


def find_cycles(pairs: Iterable[Pair]) -> list[tuple[list[int], list[Pair]]]:
    """Return each group of files that all reach each other, largest first, with one loop."""
    graph = networkx.DiGraph(sorted(pairs))
    groups = [each for each in networkx.strongly_connected_components(graph) if len(each) > 1]
    found = []
    for group in _largest_first(groups):
        component = graph.subgraph(group)
        files = _by_dependents(component)
        routes = networkx.single_source_shortest_path(component, files[0])
        back = min(
            (routes[last] for last in component.predecessors(files[0])), key=lambda w: (len(w), w)
        )
        found.append((files, list(pairwise([*back, files[0]]))))
    return found


def find_communities(pairs: Iterable[Pair]) -> list[list[int]]:
    """Return the groups with more links inside than chance would give, largest first."""
    graph = networkx.DiGraph(sorted(pairs))
    if not graph:
        return []
    groups = networkx.community.louvain_communities(graph.to_undirected(), seed=0)
    return [
        _by_dependents(graph.subgraph(group))
        for group in _largest_first(groups)
        if len(group) >= _MIN_COMMUNITY_SIZE
    ]


def _largest_first(groups: Iterable[set[int]]) -> list[set[int]]:
    return sorted(groups, key=lambda group: (-len(group), min(group)))


def _by_dependents(graph: networkx.DiGraph) -> list[int]:
    return sorted(graph, key=lambda file: (-graph.out_degree(file), file))


def _best_links(found: list[schema.Link], paths: Sequence[str]) -> dict[Pair, schema.Link]:
    """Pick one link for each pair of files, preferring the import."""
    number = {path: index for index, path in enumerate(paths)}
    found.sort(key=lambda k: (k.kind != "import", k.certainty != "resolved", k.line or 0, k.kind))
    best: dict[Pair, schema.Link] = {}
    for link in found:
        if link.target in number and link.source in number:
            best.setdefault((number[link.target], number[link.source]), link)
    return dict(sorted(best.items()))


def _names_to_search(graph: Graph, path: str) -> tuple[str, ...]:
    top_level = (name for name in graph.files.outline(path).definitions if "." not in name)
    keys = graph.files.keys(path)
    variables = (schema.ENV_PREFIX + key.word for key in keys if key.namespace == "env")
    return tuple(dict.fromkeys((*top_level, *variables)))


def _weight(trace: Trace) -> tuple[bool, bool, bool, bool, str, str]:
    is_warning, has_reason = trace.status == "anti-pattern", bool(trace.justification)
    return not trace.is_mined, is_warning, has_reason, trace.is_fix, trace.created, trace.id


def _common_folder(paths: Sequence[str]) -> str:
    """Return the deepest folder that holds most of the files."""
    counts: Counter[str] = Counter()
    for path in paths:
        while path := dirname(path):
            counts[path] += 1
    folders = (folder for folder, files in counts.items() if 2 * files > len(paths))
    return max(folders, key=len, default="")
