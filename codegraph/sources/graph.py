"""Traces, edge cases and rules as parts of the graph."""

from collections.abc import Iterable, Sequence

from codegraph.model import Anchor, Edge, Entity, GraphExport, Node, Rule, Skill, Trace
from codegraph.text import digest


def edge_case_of(trace: Trace) -> Entity | None:
    if trace.edge_case is None:
        return None
    key = digest("EdgeCase", trace.edge_case.casefold())[:12]
    return Entity(id=f"entity:{key}", label="EdgeCase", name=trace.edge_case, properties={})


def with_traces(code: GraphExport, traces: Iterable[Trace]) -> GraphExport:
    """Adds `Trace EXPLAINS Symbol`, and `Symbol HANDLES EdgeCase` for a fix that names one."""
    nodes = {node.id: node for node in code.nodes}
    edges: dict[tuple[str, str], Edge] = {}

    def link(source: str, how: str, target: str, trace: Trace, anchor: Anchor) -> None:
        nodes.setdefault(anchor.id, Node(id=anchor.id, label="CodeFile", path=anchor.path))
        edge = Edge(
            source=source,
            target=target,
            type=how,
            kind=trace.source.kind,
            certainty="inferred",
            path=anchor.path,
            line=anchor.line,
        )
        edges.setdefault((source, target), edge)

    for trace in sorted(traces, key=lambda each: each.id):
        nodes[trace.id] = Node(id=trace.id, label="Trace", path=None, name=trace.intent)
        case = edge_case_of(trace) if trace.status != "anti-pattern" else None
        for anchor in trace.anchors:
            link(trace.id, "EXPLAINS", anchor.id, trace, anchor)
            if case:
                nodes.setdefault(
                    case.id, Node(id=case.id, label=case.label, path=None, name=case.name)
                )
                link(anchor.id, "HANDLES", case.id, trace, anchor)
    return GraphExport(nodes=tuple(nodes.values()), edges=(*code.edges, *edges.values()))


def with_rules(graph: GraphExport, rules: Sequence[Rule], skills: Sequence[Skill]) -> GraphExport:
    """Adds `Trace SUPPORTS Rule` and `Skill BUNDLES Rule`."""
    known = {node.id for node in graph.nodes}
    nodes = [Node(id=rule.id, label="Rule", path=None, name=rule.text) for rule in rules]
    nodes += [Node(id=f"skill:{s.name}", label="Skill", path=None, name=s.name) for s in skills]
    links = [(t, "SUPPORTS", rule.id) for rule in rules for t in rule.traces if t in known]
    links += [(f"skill:{skill.name}", "BUNDLES", rule) for skill in skills for rule in skill.rules]
    edges = (
        Edge(
            source=source,
            target=target,
            type=how,
            kind="recorded",
            certainty="inferred",
            path=None,
            line=None,
        )
        for source, how, target in links
    )
    return GraphExport(nodes=(*graph.nodes, *nodes), edges=(*graph.edges, *edges))
