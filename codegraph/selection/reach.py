"""Walks from a change to all that it can reach: along the graph's links, and along every way."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from codegraph.graph.fans import Fan, links_in
from codegraph.graph.schema import Link, paths_of, split_id
from codegraph.graph.stored.dependents import StoredFan
from codegraph.graph.walk import Reached, Seed, Steering, walk_impacts
from codegraph.model.graph import Chain
from codegraph.selection.suite import Suite
from codegraph.selection.ways import WAYS
from codegraph.selection.ways.browsers import Browsers
from codegraph.selection.ways.way import find_signs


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
        self._left: list[Reached] = []  # In this round.
        self._refined: dict[str, Sequence[Fan]] = {}  # In this round.
        self._watching: dict[str, set[int]] = {}  # By each file that is passed: places in `WAYS`.
        for way in self._ways:
            way.reached, way.finished = self.reached, self._finished
        self._reasons: set[str | None] = set()
        self._drivers: set[str] = set()  # The files and symbols that drive a browser.
        self._is_first_round = True
        readers = [link for way in self._ways for link in way.guess_for_text(edited)]
        guesses = chain(self._guesses_for_any(seeds), readers)
        read = {link.target for link in readers}.difference(seed.node for seed in seeds)
        seeds = [*seeds, *(Seed(path, spreads=False) for path in sorted(read))]
        # These seeds lead only along their own links, unless the walk comes back to them.
        self._contained = {s.node for s in seeds if not s.spreads and s.node in suite.graph}
        self.paths: list[str] = []  # Of `reached`, in its order.
        missing = set(suite.tests)
        while seeds:
            only_at = self._nodes_to_steer() if self._is_first_round else None
            steering = Steering(self._steer, self._left, only_at)
            for each in walk_impacts(
                suite.graph, seeds, depth, steering=steering, closed=self._finished, as_tree=False
            ):
                self.reached.setdefault(each.node, each)
            self.paths += paths_of(islice(self.reached, len(self.paths), None))
            missing.difference_update(self.paths)
            # A walk to a given depth asks for what is near, and not for all that is possible.
            seeds = self._next_round(guesses) if (missing or exhaustive) and not depth else ()
        if suite.stored:
            suite.stored.save()

    def reason_for(self, steps: Chain) -> str | None:
        """Return the reason for the first guess in a chain, if it has one."""
        return next((step.detail for step in steps if step.detail in self._reasons), None)

    def _guesses_for_any(self, seeds: Sequence[Seed]) -> Iterator[Link]:
        first_in_file = {split_id(seed.node)[0]: seed.node for seed in reversed(seeds)}
        code = [n for path, n in first_in_file.items() if not self._suite.has_only_tests(path)]
        for way in self._ways if code else ():
            yield from way.guess_for_any(sorted(code))

    def _nodes_to_steer(self) -> Collection[str] | None:
        """Return the only nodes whose stored fans `_fans_from` may change, if they are known."""
        return self._suite.stored.nodes_to_refine() if self._suite.stored else None

    def _steer(self, here: Reached, fans: list[Fan]) -> list[Fan]:
        node = here.node
        if not here.depth and not self._is_first_round:
            here.continue_from(self._passed[node])
            return fans
        return self._fans_from(node, fans) if here.depth or node not in self._contained else fans

    def _fans_from(self, node: str, fans: list[Fan]) -> list[Fan]:
        """Return a node's links as the ways correct them, and note it for their guesses."""
        stored = self._suite.stored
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
        self._refined[node] = refined
        return refined

    def _next_round(self, more: Iterable[Link]) -> list[Seed]:
        left = [each for each in self._left if each.depth or self._is_first_round]
        refined, self._refined, self._left, self._is_first_round = self._refined, {}, [], False
        self._passed.update((each.node, each) for each in left)
        passed = {
            each.node: refined.get(each.node, ())
            for each in left
            if each.took_shortcut or (each.node in refined and self._was_refined(each))
        }
        self._finished.update(passed)
        by_target: dict[str, list[Link]] = defaultdict(list)
        for link in chain(self._guesses(passed), more):
            if link.kind == Browsers.KIND:
                self._drivers.add(link.source)
            if link.source not in (self.reached if link.passive else self._finished):
                self._reasons.add(link.detail)
                by_target[link.target].append(link)
        return [
            Seed(node, self._passed[node].score, spreads=False, links=links)
            for node, links in by_target.items()
        ]

    def _was_refined(self, left: Reached) -> bool:
        return bool(left.depth) or left.node not in self._contained

    def _guesses(self, passed: Mapping[str, Sequence[Fan]]) -> Iterator[Link]:
        """Yield the guesses for some nodes. One without fans has only its own stored one."""
        ways, stored = self._ways, self._suite.stored
        for (node, fans), path in zip(passed.items(), paths_of(passed), strict=True):
            if stored and (not fans or type(fans[0]) is StoredFan):
                signs = stored.signs(node, fans[1:])
            else:
                signs = find_signs(ways, node, links_in(fans))
            if (watching := self._watching.get(path)) is None:
                self._watching[path] = watching = {n for n, w in enumerate(ways) if w.watches(path)}
                for place, way in enumerate(ways):
                    yield from way.guess_for_file(path, node)
                    if place in signs or place in watching:
                        yield from way.guess(node, signs.get(place, ()))
            elif signs or watching:
                for place in sorted(watching.union(signs)):
                    yield from ways[place].guess(node, signs.get(place, ()))
