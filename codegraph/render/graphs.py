"""An exported graph, or some chains, as plain text, DOT, Mermaid or GraphML."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from codegraph.base.text import one_line
from codegraph.model.graph import LINK_LABELS, Chain, Edge, GraphExport, Step
from codegraph.render.chains import short_name, step_label
from codegraph.render.terminal import location


def _escape_unprintable(name: str) -> str:
    """Escape unprintable characters. Dropping them could give two nodes the same name."""
    if name.isprintable():
        return name
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in name
    )


def _edges_to_draw(graph: GraphExport) -> Iterator[Edge]:
    """Yield the edges, except an IMPACTS edge that only mirrors a DEPENDS_ON."""
    dependencies = {(e.target, e.source, e.kind) for e in graph.edges if e.type == "DEPENDS_ON"}
    return (
        e
        for e in graph.edges
        if e.type != "IMPACTS" or (e.source, e.target, e.kind) not in dependencies
    )


def _caption(edge: Edge) -> str:
    return edge.kind if edge.type == "DEPENDS_ON" else f"{edge.type} ({edge.kind})"


def text(graph: GraphExport) -> str:
    """Return one tab-separated line for each edge."""
    rows = ((e.source, e.type, e.target, e.kind, e.certainty) for e in graph.edges)
    return "".join("\t".join(map(_escape_unprintable, row)) + "\n" for row in rows)


def dot(graph: GraphExport) -> str:
    def quoted(value: str) -> str:
        return '"' + _escape_unprintable(value).replace("\\", "\\\\").replace('"', '\\"') + '"'

    style = {"resolved": "solid", "inferred": "dashed", "possible": "dotted"}
    lines = ["digraph codegraph {", "  rankdir=LR;", "  node [shape=box];"]
    lines += [f"  {quoted(node.id)};" for node in graph.nodes]
    lines += [
        f"  {quoted(e.source)} -> {quoted(e.target)}"
        f" [label={quoted(_caption(e))}, style={style[e.certainty]}];"
        for e in _edges_to_draw(graph)
    ]
    return "\n".join([*lines, "}", ""])


def _mermaid_label(*lines: str) -> str:
    """Return a quoted Mermaid label.

    Mermaid reads Markdown in a label, so an underscore that may start emphasis is escaped.
    """
    special = re.compile(r"[^\w ./:()-]|(?<![^\W_])_|_(?![^\W_])")
    safe = (special.sub(lambda found: f"#{ord(found[0])};", one_line(line)) for line in lines)
    return f'"{"<br>".join(safe)}"'


def mermaid(graph: GraphExport) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = ["flowchart LR", *(f"  {name}[{_mermaid_label(node)}]" for node, name in names.items())]
    for edge in _edges_to_draw(graph):
        arrow = "-->" if edge.certainty == "resolved" else "-.->"
        lines.append(
            f"  {names[edge.source]} {arrow}|{_mermaid_label(_caption(edge))}| {names[edge.target]}"
        )
    return "\n".join([*lines, ""])


def mermaid_chains(
    chains: Iterable[Chain], max_nodes: int, notes: Mapping[str, str], broken: Collection[str]
) -> list[str]:
    """Return the lines of a Mermaid diagram with as many of the chains as fit.

    `notes` holds the text to show under the first node of a chain.
    """
    reached: dict[str, Step | None] = {}
    arrows: dict[tuple[str, str], Step] = {}
    for chain in filter(None, chains):
        if not reached or len({*reached, chain[0].from_, *(s.to for s in chain)}) <= max_nodes:
            reached.setdefault(chain[0].from_, None)
            for step in chain:
                reached.setdefault(step.to, step)
                arrows.setdefault((step.from_, step.to), step)
    names = {node: f"n{number}" for number, node in enumerate(reached)}
    lines = ["flowchart LR"]
    for node, last in reached.items():
        name, note = short_name(node), notes.get(node, "")
        where = location(last.path, last.line).text if last else note
        label = _mermaid_label(*filter(None, (step_label(last) if last else name, where)))
        style = ":::broken" if node in broken else ":::changed" if last is None else ""
        lines.append(f"  {names[node]}[{label}]{style}")
    for (source, target), step in arrows.items():
        arrow = "-->" if step.certainty == "resolved" else "-.->"
        caption = f"|{_mermaid_label(LINK_LABELS[step.kind])}|" if step.kind in LINK_LABELS else ""
        lines.append(f"  {names[source]} {arrow}{caption} {names[target]}")
    styles = ("changed stroke-width:3px", "broken stroke:#d1242f,stroke-width:3px")
    return [*lines, *(f"  classDef {style}" for style in styles)]


def graphml(graph: GraphExport) -> str:
    import networkx

    network = networkx.MultiDiGraph()
    for node in graph.nodes:
        network.add_node(
            _escape_unprintable(node.id),
            label=node.label,
            path=_escape_unprintable(node.path or ""),
        )
    for number, edge in enumerate(graph.edges):
        attributes = {"type": edge.type, "kind": edge.kind, "certainty": edge.certainty}
        evidence = {"path": _escape_unprintable(edge.path or ""), "line": edge.line or 0}
        ends = _escape_unprintable(edge.source), _escape_unprintable(edge.target)
        network.add_edge(*ends, key=f"e{number}", **attributes, **evidence)
    return "\n".join(networkx.generate_graphml(network)) + "\n"
