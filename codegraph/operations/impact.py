"""Finds what a change or a target can break, who knows that code, and which tests to run."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from codegraph.base import meanwhile
from codegraph.base.errors import UserError
from codegraph.graph.graph import Graph
from codegraph.graph.schema import path_of
from codegraph.impact.analysis import ImpactAnalysis
from codegraph.impact.diff import ChangeTooLarge
from codegraph.index.files import IndexedFiles
from codegraph.knowledge.new_entries import as_sequence
from codegraph.model.changes import (
    RUNNERS,
    Change,
    Expert,
    Impacted,
    ImpactReport,
    Partner,
    TestsReport,
)
from codegraph.model.traces import Trace
from codegraph.operations.graph import require_depth, require_limit
from codegraph.session import ChangeSession, Session, TreeSession, retry
from codegraph.session.context import RepoContext

if TYPE_CHECKING:
    from codegraph.knowledge.people.codeowners import CodeOwners
    from codegraph.selection.coverage.ran import Evidence
    from codegraph.traces.lookup import Traces

_MAX_MINED_NODES = 30  # History is searched for this many of the nearest impacted nodes.
_LONG_HISTORY, _MAX_FILES_IN_LONG_HISTORY = 5000, 3
_MAX_EXPERT_FILES = 40
_TEST_FILE_WEIGHT = 0.3
_FOR_WALKS = ("graph.stored.questions",)
_FOR_REPORTS = ("git.co_change", "traces.lookup", "traces.ranking", "knowledge.people.experts")


def impact(
    context: RepoContext,
    targets: Sequence[str],
    change: Change | None,
    *,
    depth: int | None,
    limit: int,
    max_commits: int = 0,
) -> ImpactReport:
    require_limit(limit, 0)
    require_limit(max_commits, 0)
    _import_meanwhile(*_FOR_WALKS, *_FOR_REPORTS)
    if targets := _checked_targets(targets, change, depth):
        return _impact_of_targets(context, targets, depth, limit, max_commits)
    return _impact_of_change(context, change or Change.working(), depth, limit, max_commits)


def tests(
    context: RepoContext,
    targets: Sequence[str],
    change: Change | None,
    *,
    depth: int | None,
    runner: str | None,
) -> TestsReport:
    if runner not in (None, *RUNNERS):
        raise UserError(
            f"There is no runner {runner!r}.", hint=f"Use one of: {', '.join(RUNNERS)}."
        )
    _import_meanwhile(*_FOR_WALKS, "selection.stored_ways", "selection.tests", "impact.loading")
    try:
        if targets := _checked_targets(targets, change, depth):
            return _tests_for_targets(context, targets, depth, runner)
        return _tests_for_change(context, change or Change.working(), depth, runner)
    except ChangeTooLarge as error:
        reason = error.message[0].lower() + error.message[1:].rstrip(".")
    return _all_tests(context, reason, runner)


def _import_meanwhile(*modules: str) -> None:
    """Import what the answer needs while git lists the changes and the parser reads them."""
    meanwhile.add(*(partial(import_module, f"codegraph.{name}") for name in modules))


def _checked_targets(
    targets: Sequence[str], change: Change | None, depth: int | None
) -> Sequence[str]:
    require_depth(depth)
    targets = as_sequence(targets)
    if targets and change:
        raise UserError("Give either targets or a change, not both.")
    return targets


@retry.on_tree
def _impact_of_targets(
    session: TreeSession, targets: Sequence[str], depth: int | None, limit: int, max_commits: int
) -> ImpactReport:
    return _build_report(session, _walk_from_targets(session, targets, depth), limit, max_commits)


@retry.on_change
def _impact_of_change(
    session: ChangeSession, depth: int | None, limit: int, max_commits: int
) -> ImpactReport:
    return _build_report(session, _walk_from_change(session, depth), limit, max_commits)


@retry.on_tree
def _tests_for_targets(
    session: TreeSession, targets: Sequence[str], depth: int | None, runner: str | None
) -> TestsReport:
    analysis = _walk_from_targets(session, targets, depth)
    graph = session.graph_with_recorded_links
    evidence = _coverage_evidence(session, graph, graph, depth)
    return analysis.tests(runner, _current_folder(session.context), None, evidence)


@retry.on_change
def _tests_for_change(session: ChangeSession, depth: int | None, runner: str | None) -> TestsReport:
    analysis = _walk_from_change(session, depth)
    evidence = _coverage_evidence(session, session.diff.old, session.diff.new, depth)
    return analysis.tests(runner, _current_folder(session.context), session.diff, evidence)


def _coverage_evidence(
    session: Session, old: Graph, new: Graph, depth: int | None
) -> "Evidence | None":
    """Open the coverage run, if there is one. It has no links for a depth to count."""
    if depth or not session.context.coverage_file.exists():
        return None
    from codegraph.operations.coverage import open_evidence

    return open_evidence(session, old, new)


@retry.on_tree
def _all_tests(session: TreeSession, reason: str, runner: str | None) -> TestsReport:
    from codegraph.selection.suite import Suite
    from codegraph.selection.tests import Selection

    selection = Selection(Suite(session.graph), (), (), None)
    return selection.report([reason], runner, _current_folder(session.context))


def _current_folder(context: RepoContext) -> str:
    """Return the caller's folder as a path in the repository."""
    folder, root = context.folder, context.repository.root.resolve()
    return "/".join(folder.relative_to(root).parts) if folder.is_relative_to(root) else ""


def _walk_from_targets(
    session: TreeSession, targets: Sequence[str], depth: int | None
) -> ImpactAnalysis:
    session.warn_and_skip_broken_memory()
    graph = session.graph_with_recorded_links
    nodes = [node for target in targets for node in session.targets.find(target)]
    session.warn_of_broken_manifests()
    return ImpactAnalysis.of_targets(graph, nodes, depth, session.indexer)


def _walk_from_change(session: ChangeSession, depth: int | None) -> ImpactAnalysis:
    session.warn_and_skip_broken_memory()
    session.add_recorded_links()
    session.warn_of_broken_manifests()
    return ImpactAnalysis.of_change(session.diff, depth, session.indexer)


def _build_report(
    session: TreeSession | ChangeSession, spread: ImpactAnalysis, limit: int, max_commits: int
) -> ImpactReport:
    report = spread.impact(limit, _find_partners(session, spread.origins))
    reached = [node.id for node in report.impacted]
    return report._replace(
        traces=_find_traces(session, spread.origins, reached, max_commits),
        people=_find_experts(session, spread.origins, report.impacted),
    )


def _find_partners(session: TreeSession | ChangeSession, origins: list[str]) -> list[Partner]:
    """Find the files that usually change together with those of the origins."""
    from codegraph.git.co_change import RECENT_COMMITS, files_touched, find_partners

    paths = list(dict.fromkeys(filter(None, map(path_of, origins))))
    if not paths:
        return []
    tables = session.history.tables
    recent = list(islice(session.history.order, RECENT_COMMITS))
    # The index knows which commits touch a path, except for those that are not mined yet.
    wanted = tables.hashes_touching(paths)
    wanted.update(tables.unmined(recent))
    commits = files_touched(session.context.repository, [c for c in recent if c in wanted])
    if isinstance(session, TreeSession):
        return list(find_partners(commits, paths, session.graph.files.snapshot.blobs, None))
    diff = session.diff
    return list(find_partners(commits, paths, diff.written.snapshot.blobs, set(diff.paths)))


def _find_traces(
    session: TreeSession | ChangeSession,
    origins: list[str],
    reached: list[str],
    max_commits: int,
) -> tuple[Trace, ...]:
    """Find the traces on what changed, and then those on what it reaches.

    With `max_commits`, the search of history ends once it has so many, and anchors elsewhere are
    left out.
    """
    from codegraph.traces.ranking import Question, Ranking

    if not origins:
        return ()
    found: dict[str, Trace] = {}

    def add(traces: "Traces", nodes: list[str], *, with_mined: bool = True) -> None:
        # Each further file costs a search of its history, so none is made once there are enough.
        has_enough = 0 < max_commits <= sum(trace.is_mined for trace in found.values())
        mined = bool if with_mined and not has_enough else None
        ranking = Ranking(traces, Question(nodes, mined=mined))
        for trace in ranking.with_first_commits(max_commits or None):
            if trace.id not in found:
                found[trace.id] = trace if max_commits else ranking.with_all_anchors(trace)

    if isinstance(session, ChangeSession):
        add(session.old_traces, origins)
    traces = session.new_traces if isinstance(session, ChangeSession) else session.traces
    nearest = reached[:_MAX_MINED_NODES]
    if max_commits and len(session.history.order) > _LONG_HISTORY:
        paths = list(dict.fromkeys(map(path_of, nearest)))[:_MAX_FILES_IN_LONG_HISTORY]
        nearest = list(takewhile(lambda node: path_of(node) in paths, nearest))
    add(traces, origins)
    add(traces, nearest)
    add(traces, reached[len(nearest) :], with_mined=False)
    return tuple(found.values())


def _find_experts(
    session: TreeSession | ChangeSession, origins: Sequence[str], impacted: Sequence[Impacted]
) -> tuple[Expert, ...]:
    """Find who knows the code. The changed files count as much as all that they reach."""
    from codegraph.knowledge.people.experts import find_experts
    from codegraph.knowledge.people.identities import People
    from codegraph.traces.mining.evidence import is_test_file

    changed = list(dict.fromkeys(filter(None, map(path_of, origins))))[:_MAX_EXPERT_FILES]
    if not changed:
        return ()
    reached: dict[str, float] = {}
    for node in impacted:
        if node.path and node.path not in changed and len(reached) < _MAX_EXPERT_FILES:
            weight = _TEST_FILE_WEIGHT if is_test_file(node.path) else 1
            reached.setdefault(node.path, node.score * weight)
    total = max(1.0, sum(reached.values()))
    weights = dict.fromkeys(changed, 1 / len(changed))
    weights |= {path: score / total for path, score in reached.items()}
    if isinstance(session, ChangeSession):
        files = session.diff.written
        people = People(session.context.repository, session.history, session.memory)
    else:
        files, people = session.graph.files, session.people
    owners = _read_code_owners(session.context, files)
    return tuple(find_experts(weights, people, session.history, files, owners))


def _read_code_owners(context: RepoContext, files: IndexedFiles) -> "CodeOwners | None":
    from codegraph.git.remotes import find_hosted_project
    from codegraph.knowledge.people.codeowners import LOCATIONS, MAX_LINES, CodeOwners

    present = [path for path in LOCATIONS if path in files]
    if not present:
        return None
    home = find_hosted_project(context.repository)
    is_gitlab = home is not None and home.forge == "gitlab"
    path = next((p for p in present if not (is_gitlab and p.startswith(".github"))), present[0])
    text = files.text(path) or ""
    if text.count("\n") > MAX_LINES:  # A part would mislead, since later lines override earlier.
        context.warn(f"{path} has more than {MAX_LINES:,} lines, so no owners are named.")
        return None
    return CodeOwners(text, is_gitlab=is_gitlab or path.startswith(".gitlab"))
