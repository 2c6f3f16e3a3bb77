"""Walks the graph outwards from some nodes, the likeliest to break first."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import Any, NamedTuple

from codegraph.graph.fans import MARK, Fan, best_link
from codegraph.graph.graph import Graph
from codegraph.graph.linker import Budget
from codegraph.graph.schema import DependsOn, Impacts, Link, is_key_node
from codegraph.model.graph import Certainty, Chain, Step

_CERTAINTIES: tuple[Certainty, ...] = ("resolved", "inferred", "possible")


class Seed(NamedTuple):
    """A node where a walk starts.

    The walk follows its `links`, and the graph's own if it `spreads`. Unless it `holds_nodes`, the
    keys that are declared inside it, such as endpoints, are among the `links`.
    """

    node: str
    weight: float = 1.0
    spreads: bool = True
    links: Sequence[Link] = ()
    holds_nodes: bool = True


class Reached:
    """A node that a walk reached from `previous`, which is None for a seed.

    `visit` says by which of the `fans` of that node. The edge is only read from there for a chain.
    Fans that are stored may be opened only then: `_fans` is then a function of the visit.
    If the walk reported the node earlier, as reached in another way, that is `reported_as`.
    """

    __slots__ = ("_chain", "_fans", "depth", "node", "previous", "reported_as", "score", "visit")
    EDGE: type[DependsOn] | type[Impacts] = Impacts

    def __init__(
        self, node: str, score: float, depth: int, previous: "Reached | None", visit: str
    ) -> None:
        self.node, self.score, self.depth = node, score, depth
        self.previous, self.visit = previous, visit
        self._fans: Sequence[Fan] | Callable[[str], list[Fan]] = ()
        self.reported_as: Reached | None = None
        self._chain: Chain | None = None

    @property
    def fans(self) -> Sequence[Fan]:
        """The links by which the walk went on from here."""
        return self._fans(self.visit) if callable(self._fans) else self._fans

    @property
    def took_shortcut(self) -> bool:
        """Whether the walk went on by the node's own stored fan alone, without being steered."""
        return callable(self._fans)

    @classmethod
    def by_link(cls, graph: Graph, link: Link, score: float) -> "Reached":
        """Return the source of a link, as reached in one step from a seed."""
        seed = cls(link.target, score, 0, None, link.target)
        seed._fans = [Fan(graph, [link])]
        return cls(link.source, score, 1, seed, link.source)

    def continue_from(self, earlier: "Reached") -> None:
        """Give a seed the chain by which an earlier walk reached its node."""
        self.previous, self.visit = earlier.previous, earlier.visit

    def chain(self) -> Chain:
        """Return the steps from the seed to this node: its parent's chain, and one more."""
        waiting = [self]
        while waiting:
            here, previous = waiting[-1], waiting[-1].previous
            if here._chain is not None or previous is None:
                here._chain = here._chain or ()
                waiting.pop()
            elif previous._chain is None:
                waiting.append(previous)
            elif (parent := previous.reported_as or previous)._chain is None:
                waiting.append(parent)
            else:
                step = here._step_from(previous)
                # The way that the walk really took may be less certain than the parent's chain.
                doubt = 0 if parent is previous else _doubt(previous._chain)
                if doubt and doubt > _doubt((*parent._chain, step)):
                    step = step._replace(certainty=_CERTAINTIES[doubt])
                here._chain = (*parent._chain, step)
        return self._chain or ()

    def _step_from(self, previous: "Reached") -> Step:
        link = best_link(previous.fans, self.visit)
        return Step(
            from_=previous.node,
            type=self.EDGE.TYPE,
            to=self.node,
            kind=link.kind,
            certainty=link.certainty,
            path=link.path,
            line=link.line,
            detail=link.detail,
        )


def _doubt(steps: Iterable[Step]) -> int:
    """Return the place of the least certain step's certainty in `_CERTAINTIES`."""
    return max((_CERTAINTIES.index(step.certainty) for step in steps), default=0)


class _Dependency(Reached):
    __slots__ = ()
    EDGE = DependsOn


class Steering(NamedTuple):
    """What a caller changes in a walk, and learns of it.

    `steer` is given the links from a node that the walk leaves, and returns those to follow. If
    it is known to change a stored fan only at some nodes, those are `only_at`, and it may be
    skipped at the others. Each visit that the walk leaves is added to `left`.
    """

    steer: Callable[[Reached, list[Fan]], list[Fan]]
    left: list[Reached]
    only_at: Collection[str] | None = None


class _Shortcut(NamedTuple):
    """Lets a walk take the steps of most nodes straight from their stored `rows`."""

    rows: Mapping[str, Any]
    open_fan: Callable[[str], list[Fan]]
    except_at: Container[str]
    shared_followed: Container[str]


def seeds_for_nodes(graph: Graph, nodes: Iterable[str]) -> list[Seed]:
    """Return a seed for each of the nodes, and for each symbol that they hold."""
    return [
        Seed(each) for each in dict.fromkeys(n for node in nodes for n in graph.with_members(node))
    ]


def walk_impacts(
    graph: Graph,
    seeds: Sequence[Seed],
    depth: int | None = None,
    budget: Budget | None = None,
    *,
    only: Callable[[Link], bool] | None = None,
    steering: Steering | None = None,
    closed: Collection[str] = (),
    as_tree: bool = True,
) -> Iterator[Reached]:
    """Follow IMPACTS edges to all that a change to the seeds can break.

    The best score comes first, and each node comes once. Links from the `closed` nodes do not
    count.

    The walk may go on from a node by another way than the one that it reported, as from a file
    that was first reached by an import. If `as_tree`, the chains still extend the reported one.
    """
    by_node = {seed.node: seed for seed in seeds}
    # Under a limit, the same callers may be worth reaching again by a shorter way.
    reported: set[str] | None = None if depth else set()

    def next_fans(here: Reached) -> list[Fan]:
        node = here.node
        seed = None if here.depth else by_node[node]
        if not (seed or budget or only):
            return graph.fans(here.visit, reported)
        links = list(seed.links) if seed else []
        if seed is None or seed.spreads:
            links += graph.dependents(node, budget, reported, here.visit.partition(MARK)[2])
        if seed and seed.spreads:
            # Only the start: a change that reaches a base method leaves its overrides alone.
            links += graph.overrides(node, budget)
            links += graph.keyed.held_by(node, budget) if seed.holds_nodes else ()
        if only and not is_key_node(node):  # A consumer names its key.
            links = list(filter(only, links))
        return [Fan(graph, links)]

    def steered_fans(here: Reached) -> list[Fan]:
        return steering.steer(here, next_fans(here)) if steering else next_fans(here)

    shortcut, steered = None, steering.only_at if steering else ()
    if graph.stored and steered is not None and not (budget or only or closed):
        if recorded := graph.nodes_with_recorded_dependents():
            steered = {*steered, *recorded}
        followed = () if reported is None else reported
        shortcut = _Shortcut(graph.stored.rows(), graph.stored.own_fan, steered, followed)
    left = steering.left if steering else []
    return _best_first(seeds, steered_fans, depth, Reached, closed, as_tree, shortcut, left)


def is_named(link: Link) -> bool:
    """Return whether the source code names the target, or someone recorded the link."""
    return bool(isinstance(link, DependsOn) and link.line) or link.kind == "recorded"


def walk_dependencies(graph: Graph, nodes: Iterable[str], depth: int | None) -> Iterator[Reached]:
    """Follow DEPENDS_ON edges to all that the nodes depend on."""
    seeds = [Seed(node) for node in nodes]

    def next_fans(here: Reached) -> list[Fan]:
        return [Fan(graph, graph.dependencies(here.node), to_targets=True)]

    return _best_first(seeds, next_fans, depth, _Dependency, (), True, None, [])


def _best_first(
    seeds: Sequence[Seed],
    next_fans: Callable[[Reached], list[Fan]],
    max_depth: int | None,
    reached_type: type[Reached],
    closed: Collection[str],
    as_tree: bool,
    shortcut: _Shortcut | None,
    left: list[Reached],
) -> Iterator[Reached]:
    """Walk from the seeds. This loop meets every link of a large repository, so it is kept flat."""
    waiting: list[tuple[float, str, int, Reached | None]]
    waiting = sorted((-seed.weight, seed.node, 0, None) for seed in seeds)
    reported = {s.node: reached_type(s.node, s.weight, 0, None, s.node) for s in seeds}
    spreading = dict.fromkeys((seed.node for seed in seeds if seed.spreads), math.inf)
    # The best score that each visit waits with. Under a limit, a worse but shorter way may still
    # lead further, so each depth has its own.
    scores: dict[int, dict[str, float]] = defaultdict(
        lambda: defaultdict(partial(float, -1), spreading)
    )
    rows, open_fan, except_at, shared_followed = shortcut or _Shortcut({}, lambda _: [], (), ())
    left_at: dict[str, int] = {}  # The least depth from which each visit was left.
    order = 0
    while waiting:
        negated, visit, _, previous = heappop(waiting)
        if previous is None:
            here = reached_type(visit, -negated, 0, None, visit)
        else:
            depth = previous.depth + 1
            if visit in left_at and (not max_depth or left_at[visit] <= depth):
                continue
            left_at[visit] = depth
            node = visit.partition(MARK)[0] if MARK in visit else visit
            if node in closed:
                continue
            here = reached_type(node, -negated, depth, previous, visit)
            if node not in reported:
                reported[node] = here
                yield here
            elif as_tree:
                here.reported_as = reported[node]
            if visit[-1] == MARK:
                continue
        if here.depth == max_depth:
            continue
        left.append(here)
        row = None if previous is None or here.node in except_at else rows.get(visit)
        for shared in row[3] if row else ():
            if shared[0] not in shared_followed:
                row = None
                break
        if row:
            here._fans, size, steps = open_fan, row[0], row[1]
        else:
            here._fans = fans = next_fans(here)
            size, steps = 0, []
            for fan in fans:
                size += fan.size_without(closed) if closed else fan.size
                steps += fan.steps
        # Each user of a hub is less likely to care than the only user of a helper.
        base = -negated / (1 + math.log10(size / 5) / 2) if size > 5 else -negated
        best = scores[here.depth if max_depth else 0]
        order += 1
        for weight, visits in steps:
            score = base * weight
            for visit in visits:
                if score > best[visit]:
                    best[visit] = score
                    heappush(waiting, (-score, visit, order, here))
