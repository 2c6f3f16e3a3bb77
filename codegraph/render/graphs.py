"""An exported graph in the formats of other tools."""

import re
from collections.abc import Iterator

from codegraph.model.graph import Edge, GraphExport
from codegraph.text import one_line


def _spelled_out(name: str) -> str:
    """With escapes for what cannot be printed. Leaving that out would make two nodes one."""
    if name.isprintable():
        return name
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in name)


def _drawn(graph: GraphExport) -> Iterator[Edge]:
    """A picture needs no IMPACTS edge that only mirrors a DEPENDS_ON."""
    named = {(e.target, e.source, e.kind) for e in graph.edges if e.type == "DEPENDS_ON"}
    return (
        e for e in graph.edges if e.type != "IMPACTS" or (e.source, e.target, e.kind) not in named
    )


def _caption(edge: Edge) -> str:
    return edge.kind if edge.type == "DEPENDS_ON" else f"{edge.type} ({edge.kind})"


def text(graph: GraphExport) -> str:
    rows = ((e.source, e.type, e.target, e.kind, e.certainty) for e in graph.edges)
    return "".join("\t".join(map(_spelled_out, row)) + "\n" for row in rows)


def dot(graph: GraphExport) -> str:
    def quoted(value: str) -> str:
        return '"' + _spelled_out(value).replace("\\", "\\\\").replace('"', '\\"') + '"'

    style = {"resolved": "solid", "inferred": "dashed", "possible": "dotted"}
    lines = ["digraph codegraph {", "  rankdir=LR;", "  node [shape=box];"]
    lines += [f"  {quoted(node.id)};" for node in graph.nodes]
    lines += [
        f"  {quoted(e.source)} -> {quoted(e.target)}"
        f" [label={quoted(_caption(e))}, style={style[e.certainty]}];"
        for e in _drawn(graph)
    ]
    return "\n".join([*lines, "}", ""])


def mermaid_label(*lines: str) -> str:
    """Mermaid reads Markdown in a label, so an underscore that may start emphasis is escaped."""
    odd = re.compile(r"[^\w ./:()-]|(?<![^\W_])_|_(?![^\W_])")
    safe = (odd.sub(lambda found: f"#{ord(found[0])};", one_line(line)) for line in lines)
    return f'"{"<br>".join(safe)}"'


def mermaid(graph: GraphExport) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = ["flowchart LR", *(f"  {name}[{mermaid_label(node)}]" for node, name in names.items())]
    for edge in _drawn(graph):
        arrow = "-->" if edge.certainty == "resolved" else "-.->"
        lines.append(
            f"  {names[edge.source]} {arrow}|{mermaid_label(_caption(edge))}| {names[edge.target]}"
        )
    return "\n".join([*lines, ""])


def graphml(graph: GraphExport) -> str:
    import networkx

    network = networkx.MultiDiGraph()
    for node in graph.nodes:
        network.add_node(
            _spelled_out(node.id), label=node.label, path=_spelled_out(node.path or "")
        )
    for number, edge in enumerate(graph.edges):
        described = {"type": edge.type, "kind": edge.kind, "certainty": edge.certainty}
        evidence = {"path": _spelled_out(edge.path or ""), "line": edge.line or 0}
        ends = _spelled_out(edge.source), _spelled_out(edge.target)
        network.add_edge(*ends, key=f"e{number}", **described, **evidence)
    return "\n".join(networkx.generate_graphml(network)) + "\n"
