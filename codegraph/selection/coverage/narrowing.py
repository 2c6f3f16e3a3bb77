"""Selects by what a run saw, and keeps the static selection for all that it did not see."""

from collections.abc import Iterable, Iterator, Sequence

from codegraph.graph.fans import Fan, links_in
from codegraph.graph.schema import Impacts, Link, node_id, split_id
from codegraph.graph.walk import Seed
from codegraph.languages import language_name
from codegraph.languages.core.names import dotted_prefixes
from codegraph.selection.coverage import shared_results
from codegraph.selection.coverage.ran import FUNCTIONS, Evidence, body_lines
from codegraph.selection.coverage.run import OUTSIDE
from codegraph.selection.reach import Reach
from codegraph.selection.suite import Suite

_KIND = "coverage"


class CoveredReach(Reach):
    """All that some seeds reach, where a function leads straight to the tests that ran it.

    The walk follows the graph only where the run is blind: from what is no measured function, from
    what ran outside any test, and from what keeps a result for later tests. `static` is the walk
    from the same seeds without the run.
    """

    def __init__(
        self,
        suite: Suite,
        seeds: Sequence[Seed],
        evidence: Evidence,
        static: Reach,
        edited: Sequence[str] = (),
    ) -> None:
        self._suite, self._evidence, self._static = suite, evidence, static
        self._credited = 0  # The tests that are known to run what the walk has reached.
        self._shared_from = 0  # Those of them whose results have been followed to later tests.
        self._changed = {seed.node for seed in seeds}
        self._origin = seeds[0].node if seeds else ""
        self._redeclared = {n for n in self._changed if not evidence.keeps_its_header(n)}
        # After an edit to an import, an unedited line of a function may mean something else.
        keeps_imports = not any(
            language_name(seed.node) and "::" not in seed.node for seed in seeds
        )
        starts = [*map(self._confined, seeds)] if keeps_imports else seeds
        super().__init__(suite, starts, None, edited)

    def _confined(self, seed: Seed) -> Seed:
        """Return a seed that leads only to the tests that ran its edited lines, if that is safe."""
        node, evidence = seed.node, self._evidence
        if node in self._redeclared or evidence.tests_running(node) is None:
            return seed
        tests = evidence.tests_running_edit(node)
        if tests is None or tests & OUTSIDE or self._serves_later_tests(node):
            return seed
        tests |= self._tests_finding_it_done(node, tests)
        return seed._replace(spreads=False, links=[*seed.links, *self._credit(node, tests)])

    def _credit(self, node: str, tests: int) -> list[Link]:
        self._credited |= tests & ~OUTSIDE
        paths = self._evidence.run.paths_of(tests)
        return [Impacts(path, node, _KIND, "resolved", None, None, True) for path in paths]

    def _nodes_to_steer(self) -> None:
        return None

    def _fans_from(self, node: str, fans: list[Fan]) -> list[Fan]:
        return [Fan(self._suite.graph, self._links_from(node, fans))]

    def _links_from(self, node: str, fans: list[Fan]) -> list[Link]:
        suite, path, tests = self._suite, split_id(node)[0], self._evidence.tests_running(node)
        function = suite.graph.definition(node)
        found = self._credit(node, tests or 0)
        if function is None or function.kind not in FUNCTIONS:
            return [*found, *links_in(super()._fans_from(node, fans))]
        for variable in shared_results.variables_set_by(suite, path, function):
            found.append(Impacts(variable, node, "reference", "possible", None, None))
        is_blind = (
            tests is None
            or node in self._redeclared
            or shared_results.runs_once(suite, path, function)
        )
        if not is_blind and not (tests or 0) & OUTSIDE:
            return found
        # Namesakes share their callers, which the walk gives only for the first that it leaves.
        links = list(dict.fromkeys((*links_in(fans), *suite.graph.dependents(node))))
        links = links_in(super()._fans_from(node, [Fan(suite.graph, links)]))
        if is_blind or suite.is_test_code(path):
            return [*found, *links]
        return [*found, *filter(self._may_run_outside, links)]

    def _may_run_outside(self, link: Link) -> bool:
        """Return False for a link from a function's body that ran only in tests."""
        path, tests = split_id(link.source)[0], self._evidence.tests_running(link.source)
        caller = self._suite.graph.definition(link.source)
        if caller is None or tests is None or tests & OUTSIDE or link.path != path:
            return True
        return link.line not in body_lines(self._suite.files, path, caller)

    def _serves_later_tests(self, node: str) -> bool:
        """Return whether any user of a function may get a result that it made for another."""
        suite, path, function = self._suite, split_id(node)[0], self._suite.graph.definition(node)
        return function is not None and (
            shared_results.runs_once(suite, path, function)
            or shared_results.fills_global(suite, path, function)
        )

    def _tests_finding_it_done(self, node: str, first_users: int) -> int:
        """Return the tests for which a function may have found a result that others had left."""
        evidence, path, function = (
            self._evidence,
            split_id(node)[0],
            self._evidence.then.definition(node),
        )
        if function is None:
            return 0
        files = evidence.then.files
        found = evidence.run.running(path, shared_results.table_lines(files, path, function)) or 0
        found = found & ~OUTSIDE if found & first_users else 0
        for block in shared_results.lazy_blocks(files, path, function):
            setting = evidence.run.running(path, block[-1:]) or 0
            if setting & first_users and self._may_hold_change(node, block):
                found |= (evidence.tests_running(node) or 0) & ~setting
        return found

    def _may_hold_change(self, node: str, block: range) -> bool:
        """Return whether some lines of a function, as it ran, use what the change reaches."""
        then = self._evidence.then
        used = [link.target for link in then.dependencies(node) if link.line in block]
        used += [link.source for each in used for link in then.overrides(each)]
        is_edited = not self._changed.isdisjoint((node, *used))
        return is_edited or any(each in self._static.reached for each in used)

    def _next_round(self, more: Iterable[Link]) -> list[Seed]:
        return super()._next_round([*more, *self._links_to_later_users()])

    def _links_to_later_users(self) -> Iterator[Link]:
        """Yield guesses for the results of the changed code that its first test may have left."""
        evidence, credited = self._evidence, self._credited
        if credited == self._shared_from:
            return
        self._shared_from = credited
        for node in self._static.reached:
            path, found = split_id(node)[0], self._suite.graph.definition(node)
            is_function = found is not None and found.kind in FUNCTIONS
            tests = evidence.tests_running(node) if is_function else evidence.tests_loading(path)
            if tests is not None and not tests & credited:
                continue
            reason = f"{node} may keep a result of the changed code for later tests"
            if not is_function or self._serves_later_tests(node):
                yield Impacts(node, self._origin, _KIND, "possible", None, None, detail=reason)
            else:
                later = self._credit(self._origin, self._tests_finding_it_done(node, credited))
                yield from (each._replace(certainty="possible", detail=reason) for each in later)


def find_doubts(suite: Suite, evidence: Evidence, static: Reach) -> dict[str, str]:
    """Return why the run cannot speak for a test file that the static walk may have reached."""
    run, doubts = evidence.run, dict[str, str]()
    untraced = [Seed(node) for node in run.untraced if node in suite.graph]
    for seeds, sides, reason in (
        (untraced, [], "they may run code where coverage cannot trace it"),
        (evidence.drift, [suite.files], "what they run has changed since the coverage run"),
    ):
        if seeds:
            whole = Reach(suite, seeds, None, exhaustive=True)
            reach = CoveredReach(suite, seeds, evidence._replace(sides=sides), whole)
            nodes = (*reach.reached, *(seed.node for seed in seeds))
            doubts |= {split_id(node)[0]: reason for node in nodes}
    for path in suite.tests:
        if path not in run.seen or any(_is_reached(node, static) for node in run.seen[path]):
            doubts[path] = "the coverage run has not seen all their tests"
    return doubts


def _is_reached(test: str, static: Reach) -> bool:
    """Return whether a walk reached a test, or a class or file whose set-up runs for it."""
    path, name = split_id(test)
    return any(node_id(path, each) in static.reached for each in (*dotted_prefixes(name), ""))
