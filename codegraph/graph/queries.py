"""Answers questions about nodes: dependencies, paths, definitions and references."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from codegraph.base.text import format_count
from codegraph.graph import walk
from codegraph.graph.graph import Graph
from codegraph.graph.keyed import fields, http
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Link, is_key_node, node_id, path_of, split_id
from codegraph.graph.walk import seeds_for_nodes
from codegraph.index.files import IndexedFiles
from codegraph.languages.core import facts
from codegraph.model.graph import BlindSpot, Chain, DepsReport, PathReport, Related


def find_definition(graph: Graph, path: str, line: int, word: str, earlier: int) -> str | None:
    """Find the symbol that a word defines or names.

    `earlier` counts the same word's earlier places in the line.
    """
    outline = graph.files.outline(path)
    for each in outline.definitions.values():
        # Each overload starts a span.
        if each.short_name == word and line in (each.line, *(span[3] for span in each.spans)):
            return node_id(path, each.name)
    names = {word, *(use.name for use in outline.imports if use.detail == word)}
    uses = [
        use for name in sorted(names) for use in graph.files.uses(path, name) if use.line == line
    ]
    uses = uses[earlier:] or uses
    targets = (link.target for use in uses for link in graph.linker.links(path, use) or ())
    return next(filter(graph.definition, targets), None)


def find_references(graph: Graph, node: str, budget: Budget | None = None) -> list[Link]:
    """Find the places that name a symbol, or that use it through its base or over HTTP."""
    links = list(graph.keyed.of(fields.Kind).clients_of(node, budget))
    for link in graph.dependents(node, budget):
        if not is_key_node(link.source):
            links.append(link)
        elif link.certainty != "possible":
            callers = graph.dependents(link.source, budget, home=link.home)
            links += (each._replace(target=node) for each in callers)
    return _certain_references(links, node)


def update_references(
    saved: Collection[Link], graph: Graph, node: str, edited: Collection[str]
) -> list[Link]:
    """Update the `saved` references to a node, by searching the `edited` files again."""
    name = split_id(node)[1].rpartition(".")[2]
    found = [link for link in saved if link.path not in edited]
    for path in edited:
        for use in graph.files.uses(path, name):
            found += (link for link in graph.linker.links(path, use) or () if link.target == node)
    by_key = {namespace for kind in graph.keyed.kinds for namespace in kind.NAMESPACES}
    if any(link.kind in by_key and link.path in edited for link in saved):
        found += (each for each in find_references(graph, node) if each.kind in by_key)
    return _certain_references(found, node)


def find_used_symbols(graph: Graph, node: str) -> list[Link]:
    """Find the symbols that a node names."""
    named = (link for link in graph.dependencies(node) if graph.definition(link.target))
    return _certain_references(named, "")


def _certain_references(links: Iterable[Link], own: str) -> list[Link]:
    """Return the links that point to a line and are not guesses, in order, without `own`'s."""
    known = {
        (link.path or "", link.line, link.source, link.target): link
        for link in links
        if link.line
        and link.certainty != "possible"
        and link.kind != "member"
        and link.source != own
    }
    return [known[key] for key in sorted(known)]


def find_dependencies(
    graph: Graph, nodes: Sequence[str], depth: int | None, *, reverse: bool
) -> DepsReport:
    """Find what the nodes depend on, or with `reverse` what depends on them."""
    starts = seeds_for_nodes(graph, nodes)
    if reverse:
        reached = walk.walk_impacts(graph, starts, depth, only=walk.is_named)
    else:
        reached = walk.walk_dependencies(graph, (seed.node for seed in starts), depth)
    related = (Related(id=r.node, path=path_of(r.node), chain=r.chain()) for r in reached)
    return DepsReport(deps=tuple(related))


def find_http_chains(graph: Graph, nodes: Sequence[str]) -> list[Chain]:
    """Find the chains from the handlers among the nodes to their endpoints and requests."""
    serving = [node for node in nodes if (path := path_of(node)) and http.of(graph).serves(path)]
    reached = walk.walk_impacts(
        graph, seeds_for_nodes(graph, serving), 2, only=lambda link: link.kind == "http"
    )
    return [each.chain() for each in reached]


def find_path(graph: Graph, sources: Sequence[str], goals: Sequence[str]) -> PathReport:
    """Find how a change to one of the `sources` reaches one of the `goals`."""
    starts = seeds_for_nodes(graph, sources)
    wanted = {seed.node for seed in seeds_for_nodes(graph, goals)}
    if wanted <= {seed.node for seed in starts}:
        return PathReport(found=True, chain=(), reason=None)
    searched = 0
    for reached in walk.walk_impacts(graph, starts, as_tree=False):
        if reached.node in wanted:
            return PathReport(found=True, chain=reached.chain(), reason=None)
        searched += 1
    blind = sum(1 for _ in find_blind_spots(graph.files))
    reason = (
        f"Followed every link from it, to {format_count(searched, 'symbol')} and files. "
        "That is no proof of safety: the graph cannot see names built at run time, "
        f"code in other languages, or {format_count(blind, 'place')} with a dynamic import "
        "or a syntax error."
    )
    return PathReport(found=False, chain=(), reason=reason)


def find_blind_spots(files: IndexedFiles) -> Iterator[BlindSpot]:
    """Yield the places that the graph cannot see into, such as dynamic imports."""
    for path in files.mentioning(facts.BLIND_SPOT_KEY):
        outline = files.outline(path)
        errors = [(line, "syntax error") for line in outline.syntax_errors[:1]]
        for line, reason in (*errors, *outline.blind_spots):
            yield BlindSpot(path=path, line=line, reason=reason)
