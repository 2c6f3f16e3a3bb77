"""Finds what a change or some targets reach, and reports the impact and the tests."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from codegraph.graph import queries, walk
from codegraph.graph.graph import Graph
from codegraph.graph.linker import Budget, Site
from codegraph.graph.schema import Impacts, path_of, paths_of, split_id
from codegraph.graph.walk import Reached, Seed
from codegraph.impact import blind_spots, start_nodes
from codegraph.impact.affected_uses import find_affected_uses
from codegraph.impact.diff import Diff
from codegraph.index.indexer import Indexer
from codegraph.languages import language_name
from codegraph.model.changes import (
    Changed,
    Impacted,
    ImpactReport,
    ImpactSummary,
    Partner,
    TestsReport,
)
from codegraph.model.graph import BlindSpot
from codegraph.selection.ranking import rank_tests

if TYPE_CHECKING:
    from codegraph.selection.coverage.ran import Evidence

# These limits make a check's cost follow the size of the change, and not of the repository.
_SUMMARY_FILES, _SUMMARY_USES, _SUMMARY_NODES = 60, 1000, 80
_PARTNER_SCORE = 0.2  # The score of a file that has always changed with another.


class ImpactAnalysis:
    """Everything that some seeds reach. `opaque` are the files whose effect is unknown."""

    def __init__(
        self,
        graph: Graph,
        starts: Sequence[Seed],
        changed: Iterable[Changed],
        opaque: Sequence[BlindSpot],
        depth: int | None,
        indexer: Indexer,
    ) -> None:
        self._graph, self._seeds, self._depth, self._indexer = graph, starts, depth, indexer
        self._changed, self._opaque = tuple(changed), opaque

    @classmethod
    def of_change(cls, diff: Diff, depth: int | None, indexer: Indexer) -> "ImpactAnalysis":
        """Start from a change."""
        starts = start_nodes.seeds_for_change(diff, find_affected_uses(diff))
        opaque = blind_spots.opaque_changes(diff)
        return cls(diff.new, starts, diff.changes.values(), opaque, depth, indexer)

    @classmethod
    def of_targets(
        cls, graph: Graph, nodes: Sequence[str], depth: int | None, indexer: Indexer
    ) -> "ImpactAnalysis":
        """Start from named nodes."""
        graph = graph.without_earlier_gaps()
        paths = list(dict.fromkeys(filter(None, map(path_of, nodes))))
        skipped = [
            BlindSpot(path=path, line=None, reason=f"not read: {reason}")
            for path in paths
            if (reason := graph.files.why_skipped(path))
        ]
        opaque = [*skipped, *blind_spots.find_unmapped_files(graph, paths)]
        return cls(graph, walk.seeds_for_nodes(graph, nodes), (), opaque, depth, indexer)

    @property
    def origins(self) -> list[str]:
        """The nodes that the walk starts from."""
        return [seed.node for seed in self._seeds]

    @cached_property
    def _reached(self) -> list[Reached]:
        if not self._seeds:
            return []
        from codegraph.graph.stored.questions import for_walks  # The hook never loads this.

        graph = for_walks(self._graph, self._indexer, self._depth)
        return list(walk.walk_impacts(graph, self._seeds, self._depth))

    @cached_property
    def _reached_paths(self) -> list[str]:
        return paths_of([each.node for each in self._reached])

    def _unknown(self) -> tuple[BlindSpot, ...]:
        languages = {language_name(split_id(seed.node)[0]) for seed in self._seeds}
        spots = queries.find_blind_spots(self._graph.files)
        others = (s for s in spots if language_name(s.path) in languages)
        ids = (split_id(seed.node) for seed in self._seeds)
        names = (blind_spots.DefinedName(name.rpartition(".")[2], path) for path, name in ids)
        users = (each.as_blind_spot() for each in blind_spots.find_unread_users(self._graph, names))
        return tuple(dict.fromkeys((*self._opaque, *users, *others)))

    def _with_partners(self, partners: Iterable[Partner]) -> list[Reached]:
        """Return what is reached, with the files that history shows to change with the seeds.

        History is too weak a sign to lead any further, or to select a test.
        """
        starts = {split_id(seed.node)[0]: seed for seed in reversed(self._seeds)}
        seen = {*starts, *self._reached_paths}
        added = []
        for each in partners:
            if each.path not in seen:
                seen.add(each.path)
                node, weight = starts[each.of].node, starts[each.of].weight
                link = Impacts(each.path, node, "co-change", "possible", None, None)
                score = weight * _PARTNER_SCORE * each.together / each.commits
                added.append(Reached.by_link(self._graph, link, score))
        return sorted((*self._reached, *added), key=lambda each: -each.score)

    def impact(self, limit: int, partners: Sequence[Partner] = ()) -> ImpactReport:
        """Report the best `limit` nodes that are reached, or all of them for a limit of 0."""
        reached = self._with_partners(partners) if partners else self._reached
        shown = reached[: limit or None]
        tests = rank_tests(self._graph.is_test, self._seeds, self._reached, self._reached_paths)
        return ImpactReport(
            changed=self._changed,
            impacted=tuple(map(_as_impacted, shown)),
            tests=tuple(tests),
            unknown=self._unknown(),
            omitted=len(reached) - len(shown),
            partners=tuple(partners),
        )

    def tests(
        self, runner: str | None, folder: str, diff: Diff | None, evidence: "Evidence | None"
    ) -> TestsReport:
        """Report the tests to run. If a file's effect is unknown, that is all of them.

        `diff` is the change that the seeds come from, if they are no targets. `evidence` is a
        coverage run, if there is one.
        """
        # Loaded late, since the hook only names the nearest tests.
        from codegraph.impact.loading import with_loading
        from codegraph.selection.stored_ways import open_suite
        from codegraph.selection.suite import Suite
        from codegraph.selection.tests import Selection

        seeds = with_loading(diff, self._seeds) if diff else self._seeds
        is_wide = seeds and self._depth != 1
        suite = open_suite(self._graph, self._indexer) if is_wide else Suite(self._graph)
        selection = Selection(suite, seeds, diff.paths if diff else (), self._depth, evidence)
        opaque = (s for s in self._opaque if not evidence or s.path != evidence.run.source)
        gaps = [f"the effect of {s.path} is unknown ({s.reason})" for s in opaque]
        gaps += blind_spots.manifest_gaps(self._graph, [split_id(seed.node)[0] for seed in seeds])
        return selection.report(gaps, runner, folder)._replace(unknown=self._unknown())


def _as_impacted(reached: Reached) -> Impacted:
    score = float(f"{reached.score:.3g}")
    return Impacted(id=reached.node, path=path_of(reached.node), score=score, chain=reached.chain())


def summarize_nodes(graph: Graph, nodes: Iterable[str]) -> ImpactSummary:
    """Return the part of the nodes' impact that is quick to find."""
    budget = Budget(_SUMMARY_FILES, _SUMMARY_USES)
    return _summarize(graph, walk.seeds_for_nodes(graph, nodes), (), budget)


def summarize_wide_walk(graph: Graph, nodes: Sequence[str], indexer: Indexer) -> ImpactSummary:
    """Return the likeliest nodes and tests among all that the nodes reach."""
    report = ImpactAnalysis.of_targets(graph, nodes, None, indexer).impact(_SUMMARY_NODES)
    return ImpactSummary(
        changed=(),
        impacted=report.impacted,
        tests=report.tests[:_SUMMARY_NODES],
        partial=bool(report.omitted) or len(report.tests) > _SUMMARY_NODES,
    )


def summarize_change(diff: Diff, sites: Sequence[Site]) -> ImpactSummary:
    """Return the part of a change's impact that is quick to find.

    `sites` are the uses that it may affect.
    """
    budget = Budget(_SUMMARY_FILES, _SUMMARY_USES)
    starts = start_nodes.seeds_for_change(diff, sites, budget)
    return _summarize(diff.new, starts, diff.changes.values(), budget)


def _summarize(
    graph: Graph, starts: Sequence[Seed], changed: Iterable[Changed], budget: Budget
) -> ImpactSummary:
    reached = list(islice(walk.walk_impacts(graph, starts, None, budget), _SUMMARY_NODES))
    return ImpactSummary(
        changed=tuple(changed),
        impacted=tuple(map(_as_impacted, reached)),
        tests=tuple(rank_tests(graph.is_test, starts, reached)),
        partial=budget.ran_out or len(reached) == _SUMMARY_NODES,
    )
