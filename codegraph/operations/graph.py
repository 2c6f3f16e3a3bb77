"""Builds the index, and answers questions about the graph: its state and its dependencies."""

import os
from collections import Counter

from codegraph.base.errors import UserError
from codegraph.graph import queries
from codegraph.graph.file_kinds import unsupported_language
from codegraph.index.files import source_keys
from codegraph.index.indexer import Indexer
from codegraph.languages import language_name
from codegraph.model.graph import (
    Chain,
    DepsReport,
    PathReport,
    Skipped,
    Status,
    Unsupported,
)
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


@retry.on_tree
def count_files(session: TreeSession) -> tuple[int, int]:
    """Return how many source files there are, and how many the index lacks. None is parsed."""
    keys = [k for p, k in source_keys(session.working_snapshot.blobs).items() if language_name(p)]
    return len(keys), len(set(keys)) - len(session.indexer.store.paths_of(keys))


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
    from codegraph.graph.stored.questions import whole_graph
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
        edges=whole_graph(session.graph, session.indexer).count_links(),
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
