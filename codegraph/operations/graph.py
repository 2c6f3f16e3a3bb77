"""Builds the index, and answers questions about the graph: dependencies, exports and Cypher."""

import os
from collections import Counter
from typing import get_args

from codegraph.base.errors import UserError
from codegraph.graph import queries
from codegraph.graph.file_kinds import unsupported_language
from codegraph.index.indexer import Indexer
from codegraph.model.graph import (
    Chain,
    DepsReport,
    ExportLevel,
    GraphExport,
    PathReport,
    Skipped,
    Status,
    Unsupported,
)
from codegraph.model.knowledge import QueryResult, Schema
from codegraph.session import TreeSession, retry
from codegraph.session.context import RepoContext
from codegraph.settings import read_settings


def index(
    context: RepoContext, *, rebuild: bool, semantic: bool, coverage: str | os.PathLike[str] | None
) -> int:
    run = None
    if coverage is not None:
        from codegraph.operations.coverage import read_run

        run = read_run(context, coverage)  # First, so that a file that is refused erases nothing.
    if rebuild:
        from shutil import rmtree

        read_settings(context.repository.root)  # Refuses bad settings before anything is erased.
        _clear_index(context)
        rmtree(context.vectors_dir, ignore_errors=True)
        context.coverage_file.unlink(missing_ok=True)
    if run:
        run.save(context.coverage_file)
    return _update_index(context, semantic)


@retry.on_index
def _clear_index(indexer: Indexer) -> None:
    from codegraph.index.pruning import discard_other_versions

    indexer.store.clear()
    if indexer.store.file:
        discard_other_versions(indexer.store.file, spare=0)


@retry.on_tree
def _update_index(session: TreeSession, semantic: bool) -> int:
    from codegraph.index.pruning import prune

    session.indexer.store.forget_overruns()
    files = session.graph.files
    session.warn_of_broken_manifests()
    session.warn_of_history_gaps()
    if session.indexer.store.file is None:
        session.context.warn("the index could not be saved, so each command repeats this work.")
    prune(session.indexer.store, session.context.repository)
    if semantic:
        from codegraph.operations.search import embed_all

        embed_all(session)
    return sum(1 for _ in files.sources())


@retry.on_tree
def status(session: TreeSession) -> Status:
    from codegraph.graph.stored.questions import all_links
    from codegraph.operations.rule_listing import every_rule
    from codegraph.operations.unsynced import find_unsynced

    problem = session.warn_and_skip_broken_memory()
    files = session.graph.files
    reasons = ((path, files.why_skipped(path)) for path in files.paths)
    unsupported = Counter(filter(None, map(unsupported_language, files.paths)))
    session.warn_of_broken_manifests()
    return Status(
        files=sum(1 for _ in files.sources()),
        symbols=sum(len(files.outline(path).definitions) for path in files.sources()),
        edges=len(all_links(session.graph, session.indexer, "all")),
        traces=session.traces.count(),
        skipped=tuple(Skipped(path=path, reason=why) for path, why in reasons if why),
        unknown=tuple(queries.find_blind_spots(files)),
        unsupported=tuple(
            Unsupported(language=name, files=number) for name, number in unsupported.most_common()
        ),
        unsynced=() if problem else tuple(find_unsynced(session.context, session.memory)),
        candidates=sum(rule.status == "candidate" for rule in every_rule(session)),
    )


def require_depth(depth: int | None) -> None:
    if depth is not None and depth < 1:
        raise UserError(f"The depth is {depth}, but must be 1 or more.")


def require_limit(limit: int, minimum: int) -> None:
    if limit < minimum:
        raise UserError(f"The limit is {limit}, but must be {minimum} or more.")


def deps(context: RepoContext, target: str, *, reverse: bool, depth: int | None) -> DepsReport:
    require_depth(depth)
    return _find_deps(context, target, reverse, depth)


@retry.on_tree
def _find_deps(session: TreeSession, target: str, reverse: bool, depth: int | None) -> DepsReport:
    from codegraph.graph.stored.questions import for_walks

    session.warn_and_skip_broken_memory()
    graph, nodes = session.graph_with_recorded_links, session.targets.find(target)
    if reverse:
        graph = for_walks(graph, session.indexer, depth)
    return queries.find_dependencies(graph, nodes, depth, reverse=reverse)


@retry.on_tree
def path(session: TreeSession, source: str, target: str) -> PathReport:
    from codegraph.graph.stored.questions import for_walks

    session.warn_and_skip_broken_memory()
    sources, goals = session.targets.find(source), session.targets.find(target)
    graph = for_walks(session.graph_with_recorded_links, session.indexer)
    return queries.find_path(graph, sources, goals)


@retry.on_tree
def callers_over_http(session: TreeSession, target: str) -> list[Chain]:
    """Find the chains from the handlers in the target to their endpoints, and on to requests."""
    return queries.find_http_chains(session.graph, session.targets.find(target))


def export(context: RepoContext, level: ExportLevel) -> GraphExport:
    if level not in get_args(ExportLevel):
        raise UserError(f"{level!r} is not a level.", hint="Use file, symbol or all.")
    return _export_code_and_memory(context) if level == "all" else _export_code(context, level)


def schema(context: RepoContext) -> Schema:
    graph = _export_code_and_memory(context)
    labels = Counter(node.label for node in graph.nodes)
    types = Counter(edge.type for edge in graph.edges)
    return Schema(labels=dict(sorted(labels.items())), relationships=dict(sorted(types.items())))


def query(context: RepoContext, cypher: str, limit: int) -> QueryResult:
    from codegraph.cypher.availability import why_unavailable

    if refusal := why_unavailable():
        raise refusal
    from codegraph.cypher import engine, guard
    from codegraph.cypher.worker import Limits

    require_limit(limit, 0)
    tokens = guard.validate_query(cypher)  # First, since linking a large repository takes seconds.
    return engine.run(tokens, _export_code_and_memory(context), Limits(rows=limit))


@retry.on_tree
def _export_code(session: TreeSession, level: ExportLevel) -> GraphExport:
    return _code_at_level(session, level)


def _code_at_level(session: TreeSession, level: ExportLevel) -> GraphExport:
    from codegraph.graph.export import export
    from codegraph.graph.stored.questions import all_links

    return export(session.graph, level, all_links(session.graph, session.indexer, level))


@retry.on_tree
def _export_code_and_memory(session: TreeSession) -> GraphExport:
    """Build one graph of everything that the reader sees."""
    from codegraph.knowledge.export import ExportBuilder
    from codegraph.memory.events import events
    from codegraph.rules.skills import skills_of

    builder = ExportBuilder(_code_at_level(session, "all"))
    traces = session.traces.all_traces()
    builder.add_traces(traces)
    builder.add_people(session.people, traces)
    rules = session.rulebook.active()
    builder.add_rules(rules, skills_of(rules))
    builder.add_entities(session.entity_graph.recorded.values(), session.entity_graph.links)
    builder.add_documents(session.library, session.people, traces)
    builder.add_events(events(session.memory)[::-1])
    return builder.graph()
