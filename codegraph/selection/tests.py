"""Selects the test files that a change can reach. One is left out only if it surely cannot."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from codegraph.base.text import format_count
from codegraph.graph.walk import Seed
from codegraph.model.changes import SelectedTest, TestsReport
from codegraph.selection.ranking import rank_tests
from codegraph.selection.reach import Reach
from codegraph.selection.suite import Suite

if TYPE_CHECKING:
    from codegraph.selection.coverage.ran import Evidence


class Selection:
    """The tests for a change, in order, and the reasons why some of them are there.

    `edited` are the changed files. A test among them is selected even for an edit to a comment,
    which may hold an example or its expected output. `evidence` is a coverage run, if there is one.
    """

    def __init__(
        self,
        suite: Suite,
        seeds: Sequence[Seed],
        edited: Sequence[str],
        depth: int | None,
        evidence: "Evidence | None" = None,
    ) -> None:
        self._suite = suite
        reach = Reach(suite, seeds, depth, edited, exhaustive=evidence is not None)
        self._tests = rank_tests(suite.is_test, seeds, reach.reached.values(), reach.paths)
        self._reasons = {test.path: reach.reason_for(test.chain) for test in self._tests}
        self._reached = set(self._reasons)
        if evidence and seeds:
            self._narrow(seeds, edited, evidence, reach)
        self._add(path for path in edited if path in suite.tests)

    def _narrow(
        self, seeds: Sequence[Seed], edited: Sequence[str], evidence: "Evidence", static: Reach
    ) -> None:
        """Keep the tests that ran the change, and then those for which the run cannot speak."""
        from codegraph.selection.coverage.narrowing import CoveredReach, find_doubts

        reach = CoveredReach(self._suite, seeds, evidence, static, edited)
        ran = rank_tests(self._suite.is_test, seeds, reach.reached.values(), reach.paths)
        # The run knows only that a test ran the code. The graph knows how near it is.
        places = {test.path: place for place, test in enumerate(self._tests)}
        ran.sort(key=lambda test: places.get(test.path, len(places)))
        reasons = {test.path: reach.reason_for(test.chain) for test in ran}
        doubts = find_doubts(self._suite, evidence, static)
        doubted = [t for t in self._tests if t.path in doubts and t.path not in reasons]
        self._tests, self._reasons = [*ran, *doubted], {**doubts, **reasons}

    def _add(self, paths: Iterable[str]) -> None:
        missing = set(paths).difference(test.path for test in self._tests)
        self._tests += (SelectedTest(path=path, chain=()) for path in sorted(missing))

    def report(self, gaps: Sequence[str], runner: str | None, folder: str) -> TestsReport:
        """Report the tests, or only a runner's, as it takes them in a folder.

        `gaps` are the reasons why the change's effect is unknown. With one, every test is listed.
        """
        if gaps:
            self._add(self._suite.tests)
        tests, arguments, elsewhere = self._tests, [], []
        if runner:
            chosen = self._suite.runners[runner]
            own = [test for test in tests if chosen.collects(test.path)]
            tests = [test for test in own if chosen.can_run(test.path, folder)]
            paths = [test.path for test in tests]
            arguments = list(dict.fromkeys(chosen.arguments(paths, folder)))
            listed = set(paths)
            elsewhere = [test.path for test in self._tests if test.path not in listed]
        return TestsReport(
            tests=tuple(tests),
            unknown=(),
            incomplete=tuple(gaps),
            widened=() if gaps else self._widened(tests),
            arguments=tuple(arguments),
            left_out=tuple(elsewhere),
            ruled_out=len(self._reached.difference(test.path for test in self._tests)),
        )

    def _widened(self, tests: Sequence[SelectedTest]) -> tuple[str, ...]:
        reasons = Counter(self._reasons.get(test.path) for test in tests if test.chain)
        return tuple(
            f"{format_count(number, 'test file')}, because {reason}"
            for reason, number in reasons.most_common()
            if reason
        )
