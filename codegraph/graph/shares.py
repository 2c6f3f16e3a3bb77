"""Lists one file's share of the whole graph."""

from collections.abc import Iterable, Iterator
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
    split_id,
)
from codegraph.languages import language_name

Part = Literal["symbol", "file", "definitions"]
"""The links between symbols, those between files, and those from an owner to what it defines."""

_RANK = {"resolved": 0, "inferred": 1, "possible": 2}


def share_of(graph: Graph, path: str) -> dict[Part, list[Link]]:
    """Return the links that are listed under a file. Another file may list some of them too."""
    file = CodeFile(path)
    found = (
        *graph.code_links_from(file),
        *graph.keyed.listed_under(path),
        *_override_links(graph, file),
    )
    between_files = (link for each in found for link in _between_files(each))
    return {
        "symbol": best_of(filter(_is_between_symbols, found)),
        "file": best_of((*between_files, *_through_key_nodes(graph, path))),
        "definitions": list(_definition_links(graph, file)),
    }


def best_of(links: Iterable[Link]) -> list[Link]:
    """Return one link for each source, target and kind: the most certain, then the first."""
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


def _definition_links(graph: Graph, file: CodeFile) -> Iterator[Link]:
    for definition in graph.files.outline(file.path).definitions.values():
        owner, symbol = file.symbol_id(definition.owner), file.symbol_id(definition.name)
        source = owner if owner in graph else file.path
        yield Link(source, symbol, "define", "resolved", file.path, definition.line)
