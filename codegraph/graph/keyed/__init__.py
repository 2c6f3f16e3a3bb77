"""The links by key of one snapshot: each question is put to every kind in `KINDS`."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from codegraph.base.memo import memo, memoized
from codegraph.graph.keyed.kind import GraphChange, LinkKind, NodeKind
from codegraph.graph.linker import Budget
from codegraph.graph.schema import DependsOn, Link
from codegraph.languages.keys import KINDS
from codegraph.model.changes import Changed

if TYPE_CHECKING:
    from codegraph.graph.graph import Graph

__all__: list[str] = []

K = TypeVar("K", bound=LinkKind)


class KeyedLinks:
    """Every kind of link by key, for one graph."""

    def __init__(self, graph: "Graph") -> None:
        self._graph = graph
        self._reads_uses: dict[str, bool] = memo()

    @memoized
    def kinds(self) -> list[LinkKind]:
        return [import_module(f"{__name__}.{name}").Kind(self._graph) for name in KINDS]

    @memoized
    def node_kinds(self) -> list[NodeKind]:
        """The kinds whose keys are nodes of the graph."""
        return [kind for kind in self.kinds if isinstance(kind, NodeKind)]

    def of(self, wanted: type[K]) -> K:
        """Return this graph's instance of a kind."""
        return next(kind for kind in self.kinds if isinstance(kind, wanted))

    def kind_of(self, key_node: str) -> NodeKind:
        """Return the kind that a node such as `env:PORT` belongs to."""
        namespace = key_node.partition(":")[0]
        return next(kind for kind in self.node_kinds if namespace in kind.NAMESPACES)

    def listed_under(self, path: str) -> Iterator[Link]:
        """Yield a file's share of all links by key, with those from the nodes that it declares."""
        for kind in self.kinds:
            yield from kind.listed_under(path)
        for kind in self.node_kinds:
            yield from kind.declared_in(path)

    def named_in(self, path: str) -> Iterator[Link]:
        """Yield the DEPENDS_ON edges from a file's code."""
        for kind in self.kinds:
            yield from kind.links_from(path) if kind.EDGE is DependsOn else ()

    def dependents(self, node: str, uses: Sequence[Link], budget: Budget | None) -> list[Link]:
        """Return the links to a file or a symbol. `uses` are its links from ordinary code."""
        return [link for kind in self.kinds for link in kind.dependents(node, uses, budget)]

    def reads_uses_in(self, path: str) -> bool:
        """Return whether `dependents` may make anything of the `uses` that are in a file."""
        if path not in self._reads_uses:
            self._reads_uses[path] = any(kind.reads_uses_in(path) for kind in self.kinds)
        return self._reads_uses[path]

    def held_by(self, node: str, budget: Budget | None) -> list[Link]:
        """Return the links from the nodes that are declared inside a file or a symbol."""
        return [link for kind in self.kinds for link in kind.held_by(node, budget)]

    def edited_in(self, change: GraphChange, entry: Changed) -> list[Link]:
        """Return the links from the nodes whose declarations a change edits inside `entry`."""
        return [link for kind in self.node_kinds for link in kind.edited_in(change, entry)]
