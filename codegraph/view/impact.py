"""Builds the page for a change or for targets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from codegraph.graph.graph import Graph
from codegraph.graph.schema import (
    ENDPOINT_PREFIX,
    ENTITY_PREFIX,
    ENV_PREFIX,
    FIELD_PREFIX,
    PACKAGE_PREFIX,
    node_id,
    path_of,
    split_id,
)
from codegraph.model.changes import Finding, Impacted, ImpactReport
from codegraph.model.graph import Step, describe_kind
from codegraph.model.traces import Trace
from codegraph.selection.suite_files import find_suite_files
from codegraph.traces.lookup import Traces
from codegraph.view.content import ChainNode, Commands, Impact, Link, PlacedFinding, PlacedTest
from codegraph.view.edits import Edits
from codegraph.view.evidence import SourceLines, TracesByNode

MAX_ORIGINS, MAX_REACHED, MAX_TEST_CHAINS = 500, 1000, 200
_MAX_MINED_FILES = 80
_MAX_TESTS_PER_NODE = 12
_WITHOUT_FILE = {
    ENDPOINT_PREFIX: "endpoint",
    ENTITY_PREFIX: "entity",
    PACKAGE_PREFIX: "package",
    FIELD_PREFIX: "field of a request or response",
    ENV_PREFIX: "environment variable",
}

_Ranks = dict[str | None, int]


def impact_content(
    title: str,
    commands: Commands,
    graph: Graph,
    origins: Sequence[str],
    report: ImpactReport,
    traces: Sequence[Traces],
    *,
    findings: Sequence[Finding] = (),
    edits: Edits | None = None,
    caveats: Iterable[str] = (),
) -> Impact:
    """Build the page's data from an untruncated report.

    Only a change has `edits`. `traces` has one item for each side of a change.
    """
    reached = {each.id: each for each in report.impacted}
    places = {
        each: node_id(each.path, graph.files.outline(each.path).symbol_at(each.line))
        for each in findings
    }
    # A node keeps only the last step of its chain, so all chains on the page are one tree.
    last_steps = {each.id: each.chain[-1] for each in report.impacted}
    beyond: Counter[str] = Counter()
    for node, step in reversed(last_steps.items()):
        beyond[step.from_] += 1 + beyond[node]
    widest_first = sorted(origins, key=lambda node: -beyond[node])
    shown = _select_nodes(graph, widest_first, report, last_steps, places.values())
    position = {node: index for index, node in enumerate(shown)}

    mined_files = set(list(dict.fromkeys(map(path_of, shown)))[:_MAX_MINED_FILES])
    traces_by_node = TracesByNode(_traces_on(shown, mined_files, traces), lambda anchor: anchor.id)
    test_ranks: _Ranks = {test.path: rank for rank, test in enumerate(report.tests)}
    tests_through = _tests_through(last_steps, test_ranks)
    suite = find_suite_files(graph)
    changed = {each.id: each for each in report.changed if each.change != "cosmetic"}
    lines = SourceLines(graph.files)

    def link(step: Step) -> Link:
        return Link(
            source=position[step.from_],
            target=position[step.to],
            how=describe_kind(step.kind, step.certainty, step.detail) or step.kind,
            certainty=step.certainty,
            path=None if step.path == path_of(step.to) else step.path,
            line=step.line,
            code=lines.at(step.path, step.line),
        )

    def describe(node: str) -> ChainNode:
        path, definition, change = path_of(node), graph.definition(node), changed.get(node)
        tests = sorted({*tests_through[node], *_tests_using(graph, node, test_ranks)})
        return ChainNode(
            id=node,
            path=path,
            name=split_id(node)[1],
            kind=_kind(graph, node),
            line=definition.line if definition else None,
            is_test=path in suite,
            change=change.change if change else None,
            counterpart=change.counterpart if change else None,
            edit=edits.of(change) if edits and change else None,
            is_target=not edits or node in graph,
            score=reached[node].score if node in reached else 1,
            link=link(last_steps[node]) if node in last_steps else None,
            beyond=beyond[node],
            traces=traces_by_node.first_on(node),
            trace_count=traces_by_node.count_on(node),
            history_searched=path is None or path in mined_files,
            tests=tuple(tests[:_MAX_TESTS_PER_NODE]),
            test_count=len(tests),
        )

    nodes = tuple(map(describe, shown))
    return Impact(
        title=title,
        is_change=edits is not None,
        commands=commands,
        nodes=nodes,
        traces=tuple(traces_by_node.summaries),
        tests=tuple(
            PlacedTest(
                path=test.path, node=position.get(test.chain[-1].to if test.chain else test.path)
            )
            for test in report.tests
        ),
        findings=tuple(
            PlacedFinding(finding=each, node=position.get(node)) for each, node in places.items()
        ),
        unknown=report.unknown,
        origin_count=len(origins),
        reached_count=len(reached),
        file_count=len({each.path for each in report.impacted if each.path}),
        caveats=tuple(caveats),
    )


def _select_nodes(
    graph: Graph,
    origins: Sequence[str],
    report: ImpactReport,
    last_steps: Mapping[str, Step],
    with_findings: Collection[str],
) -> list[str]:
    """Select the nodes to show, with every node on their chains: origins first, then by score."""
    waiting = [
        *with_findings,
        *origins[:MAX_ORIGINS],
        *_worth_drawing(graph, report.impacted)[:MAX_REACHED],
        *(test.chain[-1].to for test in report.tests[:MAX_TEST_CHAINS] if test.chain),
    ]
    wanted: set[str] = set()
    while waiting:
        node = waiting.pop()
        if node not in wanted:
            wanted.add(node)
            waiting += [last_steps[node].from_] if node in last_steps else []
    return [node for node in dict.fromkeys((*origins, *last_steps)) if node in wanted]


def _worth_drawing(graph: Graph, impacted: Sequence[Impacted]) -> list[str]:
    """Drop tests, which are drawn separately, and imports by files that also have a use."""
    with_symbols = {each.path for each in impacted if each.id != each.path}
    return [
        each.id
        for each in impacted
        if not graph.is_test(each.path or "")
        and not (each.id in with_symbols and each.chain[-1].kind == "import")
    ]


def _traces_on(
    nodes: Sequence[str], mined_files: Collection[str | None], sides: Sequence[Traces]
) -> list[Trace]:
    """Return the nodes' traces. Mined ones are slow to locate, so only `mined_files` get them."""
    nearest = [node for node in nodes if path_of(node) in mined_files]
    further = [node for node in nodes if path_of(node) not in mined_files]
    return [
        trace
        for side in sides
        for trace in (*side.find_on_nodes(nearest), *side.find_on_nodes(further, mined=None))
    ]


def _tests_through(last_steps: Mapping[str, Step], ranks: _Ranks) -> dict[str, set[int]]:
    through: dict[str, set[int]] = defaultdict(set)
    for node in last_steps:
        rank = ranks.get(path_of(node))
        while rank is not None and node in last_steps:
            node = last_steps[node].from_
            if rank in through[node]:
                break
            through[node].add(rank)
    return through


def _tests_using(graph: Graph, node: str, ranks: _Ranks) -> set[int]:
    """Return the tests that use the node directly, which their one chain may not show."""
    links = graph.dependents(node) if node in graph else ()
    return {ranks[k.path] for k in links if k.path in ranks and k.certainty != "possible"}


def _kind(graph: Graph, node: str) -> str:
    if definition := graph.definition(node):
        return definition.kind
    if path_of(node) is None:
        return next(kind for start, kind in _WITHOUT_FILE.items() if node.startswith(start))
    return "symbol" if split_id(node)[1] else "file"
