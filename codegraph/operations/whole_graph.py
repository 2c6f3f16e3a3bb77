"""Answers the questions about the whole graph, with the reader's memory: exports and Cypher."""

from typing import get_args

from codegraph.base.errors import UserError
from codegraph.cypher.scope import EVERYTHING, Scope, scope_of
from codegraph.cypher.subgraph import Subgraph
from codegraph.graph.stored.questions import whole_graph
from codegraph.graph.whole import WholeGraph
from codegraph.knowledge import export as drawn
from codegraph.memory.events import events
from codegraph.model.graph import ExportLevel, GraphExport
from codegraph.model.knowledge import QueryResult, Schema
from codegraph.model.traces import Trace
from codegraph.operations.graph import require_limit
from codegraph.rules.skills import skills_of
from codegraph.session import TreeSession, retry
from codegraph.session.context import RepoContext


def export(context: RepoContext, level: ExportLevel) -> GraphExport:
    if level not in get_args(ExportLevel):
        raise UserError(f"{level!r} is not a level.", hint="Use file, symbol or all.")
    return _export(context, level)


@retry.on_tree
def _export(session: TreeSession, level: ExportLevel) -> GraphExport:
    from codegraph.graph.export import export as export_code

    whole = whole_graph(session.graph, session.indexer)
    code = export_code(whole, level)
    if level != "all":
        return code
    memory = _memory(session, whole, EVERYTHING)
    nodes = {node.id: node for node in (*code.nodes, *memory.nodes)}
    return GraphExport(nodes=tuple(nodes.values()), edges=(*code.edges, *memory.edges))


def schema(context: RepoContext) -> Schema:
    graph = _subgraph(context, EVERYTHING)
    types = {name: len(edges.sources) for name, edges in graph.edges.items() if edges.sources}
    return Schema(
        labels=dict(sorted(graph.count_labels().items())), relationships=dict(sorted(types.items()))
    )


def query(context: RepoContext, cypher: str, limit: int) -> QueryResult:
    from codegraph.cypher.availability import why_unavailable

    if refusal := why_unavailable():
        raise refusal
    from codegraph.cypher import engine, guard
    from codegraph.cypher.worker import Limits

    require_limit(limit, 0)
    tokens = guard.validate_query(cypher)  # First, since linking a large repository takes seconds.
    return engine.run(tokens, _subgraph(context, scope_of(tokens)), Limits(rows=limit))


@retry.on_tree
def _subgraph(session: TreeSession, scope: Scope) -> Subgraph:
    code = whole_graph(session.graph, session.indexer)
    return Subgraph(code, _memory(session, code, scope), scope)


def _memory(session: TreeSession, code: WholeGraph, scope: Scope) -> GraphExport:
    """Return what the reader's memory adds to the code. What is out of scope may be missing."""
    builder, entities = drawn.ExportBuilder(code), session.entity_graph
    has_events = scope.may_match(drawn.EVENT_LABELS, drawn.EVENT_TYPES)
    traces: list[Trace] = []
    if scope.may_match(drawn.TRACE_LABELS, drawn.TRACE_TYPES) or drawn.links_to_edge_case(entities):
        traces = session.traces.all_traces(session.context.progress)
        builder.add_traces(traces)
        if scope.may_match(("Person",), drawn.TRACE_TYPES):
            builder.add_people(session.people, traces)
    elif has_events or scope.may_match(drawn.ANCHOR_LABELS, ()):
        unlinked = set(session.graph.files.paths).difference(code.paths)
        builder.add_anchors(session.traces.all_anchors(mined_in=unlinked))
    rules = session.rulebook.active()
    builder.add_rules(rules, skills_of(rules))
    builder.add_entities(entities.recorded.values(), entities.links)
    builder.add_documents(session.library, session.people, traces)
    if has_events:
        builder.add_events(events(session.memory)[::-1])
    return builder.graph()
