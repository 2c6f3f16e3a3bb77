"""The links that lead on from one node, weighed, in the form that a walk reads fastest."""

import math
from collections import Counter
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from codegraph.graph.schema import Link

if TYPE_CHECKING:
    from codegraph.graph.graph import Graph

_CERTAINTY_WEIGHTS = {"resolved": 1.0, "inferred": 0.85, "possible": 0.3}
_KIND_WEIGHTS = {
    "call": 0.7,
    "inherit": 0.7,
    "reference": 0.6,
    "import": 0.3,
    "member": 0.5,
    "http": 0.9,
    "field": 0.95,
}
_OTHER_KIND_WEIGHT = 0.55
_PASSIVE_WEIGHT = 0.5

MARK = "\0"
"""What separates a node from the rest of a visit. It sorts before any character of an id."""

Steps = Sequence[tuple[float, Sequence[str]]]
"""Each weight, with the visits whose best link has it.

A visit is a node's id. A node is visited once for each of its homes, as each has its own users, so
`MARK` and the home may follow. A visit by a passive link, which leads no further, ends in `MARK`.
"""


class Fan:
    """Some links from one node. `size` counts them, and `steps` has the best to each visit."""

    __slots__ = ("_best", "_links", "size", "steps")

    def __init__(self, graph: "Graph", links: list[Link], *, to_targets: bool = False) -> None:
        best: dict[str, tuple[float, int]] = {}
        for position, link in enumerate(links):
            visit, weight = link.target if to_targets else _visit(link), _weight(graph, link)
            current = best.get(visit)
            if (
                current is None
                or weight > current[0]
                or (weight == current[0] and (link.line or 0) < (links[current[1]].line or 0))
            ):
                best[visit] = weight, position
        by_weight: dict[float, list[str]] = {}
        for visit, (weight, _) in best.items():
            by_weight.setdefault(weight, []).append(visit)
        self.size: int = len(links)
        self.steps: Steps = list(by_weight.items())
        self._links, self._best = links, best

    def links(self) -> list[Link]:
        return self._links

    def position_of(self, visit: str) -> tuple[float, int] | None:
        """Return the weight of the best link to a visit, and its place among the links."""
        return self._best.get(visit)

    def link_at(self, position: int) -> Link:
        return self._links[position]

    def count_visits(self) -> list[int]:
        """Return the number of links to each visit, in the order of `steps`."""
        counts = Counter(map(_visit, self._links))
        return [counts[visit] for _, visits in self.steps for visit in visits]

    def size_without(self, sources: Container[str]) -> int:
        """Count the links that come from none of these nodes."""
        return sum(link.source not in sources for link in self._links)


def links_in(fans: Sequence[Fan]) -> list[Link]:
    return [link for fan in fans for link in fan.links()]


def best_link(fans: Sequence[Fan], visit: str) -> Link:
    """Return the weightiest link to a visit, and among those the one on the first line."""
    found = ((place[0], fan.link_at(place[1])) for fan in fans if (place := fan.position_of(visit)))
    return min(found, key=lambda each: (-each[0], each[1].line or 0))[1]


def _visit(link: Link) -> str:
    visit = f"{link.source}{MARK}{link.home}" if link.home else link.source
    return visit + MARK if link.passive else visit


def _weight(graph: "Graph", link: Link) -> float:
    weight = _KIND_WEIGHTS.get(link.kind, _OTHER_KIND_WEIGHT) * _CERTAINTY_WEIGHTS[link.certainty]
    if link.certainty == "possible" and link.kind != "member":
        weight /= math.sqrt(max(1, graph.count_same_name(link.target)))
    return weight * _PASSIVE_WEIGHT if link.passive else weight
