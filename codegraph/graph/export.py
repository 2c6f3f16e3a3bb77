"""Exports the whole graph of a snapshot, as nodes and edges."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from codegraph.graph.graph import Graph
from codegraph.graph.schema import (
    PACKAGE_PREFIX,
    CodeFile,
    DependsOn,
    Impacts,
    Link,
    edge_type_of,
    is_key_node,
    label_of,
    path_of,
    split_id,
)
from codegraph.languages import language_name
from codegraph.model.graph import Edge, ExportLevel, GraphExport, Node

Level = Literal["symbol", "file"]

_RANK = {"resolved": 0, "inferred": 1, "possible": 2}


def export(graph: Graph, level: ExportLevel, links: Iterable[Link]) -> GraphExport:
    """Return all nodes and edges at a level of detail, in order. `links` are that level's."""
    edges = []
    for link in links:
        edges.append(_export_edge(Impacts._make(link)))
        if isinstance(link, DependsOn):
            edges.append(_export_edge(link))
    nodes = {
        *(file.path for file in graph.code_files()),
        *(edge.source for edge in edges),
        *(e.target for e in edges),
    }
    if level != "file":
        edges += (defines := list(_defines_edges(graph)))
        nodes.update(edge.target for edge in defines)
    return GraphExport(
        nodes=tuple(
            Node(id=node, label=label_of(node), path=path_of(node)) for node in sorted(nodes)
        ),
        edges=tuple(
            sorted(edges, key=lambda edge: (edge.source, edge.target, edge.type, edge.kind))
        ),
    )


def _export_edge(edge: DependsOn | Impacts) -> Edge:
    return Edge(
        source=edge.start,
        target=edge.end,
        type=edge.TYPE,
        kind=edge.kind,
        certainty=edge.certainty,
        path=edge.path,
        line=edge.line,
    )


def links_at_level(
    graph: Graph, level: ExportLevel, under: Callable[[str], Mapping[Level, list[Link]]]
) -> list[Link]:
    """Return one link for each source, target and kind: the most certain, then the first.

    `under` gives what `links_under` does, for the levels that are asked for.
    """
    shares = (under(file.path) for file in graph.code_files())
    return _best_of(link for share in shares for each in levels_in(level) for link in share[each])


def levels_in(level: ExportLevel) -> tuple[Level, ...]:
    return ("symbol", "file") if level == "all" else (level,)


def links_under(graph: Graph, path: str) -> dict[Level, list[Link]]:
    """Return one file's share of the whole graph's links, at each level."""
    file = CodeFile(path)
    found = (
        *graph.code_links_from(file),
        *graph.keyed.listed_under(path),
        *_override_links(graph, file),
    )
    between_files = (link for each in found for link in _between_files(each))
    return {
        "symbol": _best_of(filter(_is_between_symbols, found)),
        "file": _best_of((*between_files, *_through_key_nodes(graph, path))),
    }


def _best_of(links: Iterable[Link]) -> list[Link]:
    best: dict[tuple[str, ...], Link] = {}
    for link in links:
        key = link[:3]
        current = best.setdefault(key, link)
        if current is not link and _order(link) < _order(current):
            best[key] = link
    return list(best.values())


def _order(link: Link) -> tuple[int, int]:
    return _RANK[link.certainty], link.line or 0


def _is_between_symbols(link: Link) -> bool:
    target_file, symbol = split_id(link.target)
    if symbol or is_key_node(link.source) or is_key_node(link.target):
        return True
    # What has no symbols, such as a package or a template, stands at every level.
    return link.target.startswith(PACKAGE_PREFIX) or (
        edge_type_of(link.kind) is not DependsOn and not language_name(target_file)
    )


def _between_files(link: Link) -> Iterator[Link]:
    target_file, symbol = split_id(link.target)
    if target_file != link.path and not (is_key_node(link.source) or is_key_node(link.target)):
        # Between files, `import` says that the statement leads to that very file.
        kind = "reference" if symbol and link.kind == "import" else link.kind
        yield link._replace(source=link.path or "", target=target_file, kind=kind)


def _through_key_nodes(graph: Graph, path: str) -> Iterator[Link]:
    """Yield a link to a file from each other file that uses a node which it declares."""
    for kind in graph.keyed.node_kinds:
        for link in kind.users_of_nodes_in(path):
            if link.path and link.path != path:
                yield link._replace(source=link.path, target=path)


def _override_links(graph: Graph, file: CodeFile) -> Iterator[Impacts]:
    path = file.path
    for member in graph.files.outline(path).definitions.values():
        if member.kind in ("method", "property") and (
            base := graph.overridden_member(path, member)
        ):
            override = file.symbol_id(member.name)
            yield Impacts(override, base, "override", "inferred", path, member.line)


def _defines_edges(graph: Graph) -> Iterator[Edge]:
    for file in graph.code_files():
        for definition in graph.files.outline(file.path).definitions.values():
            owner = file.symbol_id(definition.owner)
            yield Edge(
                source=owner if owner in graph else file.path,
                target=file.symbol_id(definition.name),
                type="DEFINES",
                kind="define",
                certainty="resolved",
                path=file.path,
                line=definition.line,
            )
