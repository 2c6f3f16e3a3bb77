"""A graph as columns, for readers that would spend seconds on a record for each edge."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Protocol


class Shape(NamedTuple):
    """A type of edge, with the labels of its two ends."""

    type: str
    source: str
    target: str


class EdgeColumns(NamedTuple):
    """Edges as parallel columns. Each of `details` starts with a kind, a certainty and a path."""

    sources: Sequence[str]
    targets: Sequence[str]
    details: Sequence[tuple[Any, ...]]
    lines: Sequence[int | None]


class CodeTables(Protocol):
    """The code's graph, whose parts are loaded when they are asked for."""

    def shapes(self) -> Collection[Shape]:
        """Return every shape that an edge has, and perhaps others."""

    def edges(self, shape: Shape) -> EdgeColumns:
        """Return the edges of one shape, in an order that depends only on the snapshot."""

    def labels(self) -> Collection[str]:
        """Return every label that a node has, and perhaps others."""

    def ids(self, label: str) -> Collection[str]:
        """Return the nodes that have a label."""

    def label_of(self, node: str) -> str:
        """Return the label of one of its nodes."""

    def path_of(self, node: str) -> str | None:
        """Return the file of one of its nodes, or None if it has none."""
