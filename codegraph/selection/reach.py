"""Walks from a change to all that it can reach: along the graph's links, and along every way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from codegraph.graph.fans import Fan, links_in
from codegraph.graph.schema import Link, paths_of, split_id
from codegraph.graph.walk import Reached, Seed, walk_impacts
from codegraph.model.graph import Chain
from codegraph.selection.suite import Suite
from codegraph.selection.ways import WAYS
from codegraph.selection.ways.browsers import Browsers


class Reach:
    """All that some seeds reach, with the code that reads the `edited` files as text.

    The walk goes in rounds. The first takes the graph's links, and each later one starts with the
    ways' guesses about what the last has reached. So a test has a guess in its chain only if
    nothing surer leads to it. The rounds end once every test file is reached, unless the walk is
    `exhaustive`.
    """

    def __init__(
        self,
        suite: Suite,
        seeds: Sequence[Seed],
        depth: int | None,
        edited: Sequence[str] = (),
        *,
        exhaustive: bool = False,
    ) -> None:
        self.reached: dict[str, Reached] = {}
        self._suite, self._ways = suite, [way(suite) for way in WAYS]
        self._passed: dict[str, Reached] = {}  # The nodes that the walk has gone on from.
        self._finished: set[str] = set()  # Those whose links an earlier round has followed.
        self._this_round: dict[str, list[Fan]] = {}
        self._reasons: set[str | None] = set()
        self._drivers: set[str] = set()  # The files and symbols that drive a browser.
        self._is_first_round = True
        readers = [link for way in self._ways for link in way.guess_for_text(edited)]
        guesses = chain(self._guesses_for_any(seeds), readers)
        read = {link.target for link in readers}.difference(seed.node for seed in seeds)
        seeds = [*seeds, *(Seed(path, spreads=False) for path in sorted(read))]
        # These seeds lead only along their own links, unless the walk comes back to them.
        self._contained = {s.node for s in seeds if not s.spreads and s.node in suite.graph}
        missing = set(suite.tests)
        while seeds:
            for each in walk_impacts(
                suite.graph, seeds, depth, steer=self._steer, closed=self._finished, as_tree=False
            ):
                self.reached.setdefault(each.node, each)
            missing.difference_update(paths_of(self.reached))
            # A walk to a given depth asks for what is near, and not for all that is possible.
            seeds = self._next_round(guesses) if (missing or exhaustive) and not depth else ()

    def reason_for(self, steps: Chain) -> str | None:
        """Return the reason for the first guess in a chain, if it has one."""
        return next((step.detail for step in steps if step.detail in self._reasons), None)

    def _guesses_for_any(self, seeds: Sequence[Seed]) -> Iterator[Link]:
        first_in_file = {split_id(seed.node)[0]: seed.node for seed in reversed(seeds)}
        code = [n for path, n in first_in_file.items() if not self._suite.has_only_tests(path)]
        for way in self._ways if code else ():
            yield from way.guess_for_any(sorted(code))

    def _steer(self, here: Reached, fans: list[Fan]) -> list[Fan]:
        node = here.node
        if not here.depth and not self._is_first_round:
            here.continue_from(self._passed[node])
            return fans
        self._passed[node] = here
        if here.depth or node not in self._contained:
            fans = self._fans_from(node, fans)
        return fans

    def _fans_from(self, node: str, fans: list[Fan]) -> list[Fan]:
        """Return a node's links as the ways correct them, and note it for their guesses."""
        stored = self._suite.refined
        refined = stored.refine(node, fans) if stored else None
        if refined is None:
            links = links_in(fans)
            for way in self._ways:
                links = way.refine(node, links)
            refined = [Fan(self._suite.graph, links)]
        if self._drivers and split_id(node)[0] in self._drivers:
            # Whoever holds such a helper is reached anyway. A namesake of its `Close` or `Error`
            # would lead into the product, and from there to every test.
            kept = [
                link
                for link in links_in(refined)
                if link.certainty != "possible"
                or self._suite.is_test_code(link.path or link.source)
            ]
            refined = [Fan(self._suite.graph, kept)]
        self._this_round[node] = refined
        return refined

    def _next_round(self, more: Iterable[Link]) -> list[Seed]:
        passed, self._this_round, self._is_first_round = self._this_round, {}, False
        self._finished.update(passed)
        with_links = ((node, links_in(fans)) for node, fans in passed.items())
        guesses = (g for n, links in with_links for w in self._ways for g in w.guess(n, links))
        by_target: dict[str, list[Link]] = defaultdict(list)
        for link in chain(guesses, more):
            self._reasons.add(link.detail)
            if link.kind == Browsers.KIND:
                self._drivers.add(link.source)
            if link.source not in (self.reached if link.passive else self._finished):
                by_target[link.target].append(link)
        return [
            Seed(node, self._passed[node].score, spreads=False, links=links)
            for node, links in by_target.items()
        ]
