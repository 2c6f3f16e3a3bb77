"""What a kind of link by key gives the graph and the checks.

The defaults join each consumer of a key to its providers. A kind overrides what differs.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

from codegraph.base.memo import memo
from codegraph.graph.linker import Budget
from codegraph.graph.schema import DependsOn, Impacts, Link, node_id, split_id
from codegraph.languages.core.facts import CONSUMES, PROVIDES, Key, key_mention
from codegraph.languages.core.source import as_source
from codegraph.model.changes import Changed

if TYPE_CHECKING:
    from codegraph.graph.graph import Graph


class KeyAt(NamedTuple):
    """A key, and the file that has it."""

    path: str
    key: Key


class StaleUse(NamedTuple):
    """A line that still has a `name` which the change `cause` retires."""

    path: str
    line: int
    name: str
    message: str
    cause: Changed | None = None


def describe_retirement(cause: Changed | None) -> str | None:
    """Say what became of a file or a symbol, or return None if it is still there."""
    if cause is None or cause.change not in ("removed", "renamed"):
        return None
    path, symbol = split_id(cause.id)
    to_path, to_symbol = split_id(cause.counterpart or "")
    if not symbol:
        return f"{path} was moved to {to_path}" if to_path else f"{path} was deleted"
    if not to_path:
        return f"`{symbol}` was removed from {path}"
    if to_path == path:
        return f"`{symbol}` was renamed to `{to_symbol}` in {path}"
    return f"`{symbol}` was moved from {path} to {to_path}"


class GraphChange(Protocol):
    """The two sides of a change, the paths that differ, and the changed nodes by id."""

    old: "Graph"
    new: "Graph"
    paths: list[str]

    @property
    def real_changes(self) -> Mapping[str, Changed]: ...


class LinkKind:
    """One kind of link by key, in one snapshot.

    A key's name is a namespace, a colon and the rest. The namespace is also the kind of its links.
    """

    NAMESPACES: ClassVar[tuple[str, ...]]
    EDGE: ClassVar[type[DependsOn] | type[Impacts]] = DependsOn

    def __init__(self, graph: "Graph") -> None:
        self.graph, self.files = graph, graph.files
        self._keys: dict[tuple[str, str], list[Key]] = memo()
        self._by_name: dict[tuple[str, str], dict[str, list[KeyAt]]] = memo()
        self._by_node: dict[str, dict[str, list[Key]]] = memo()

    def provided(self, path: str) -> list[Key]:
        """Return the keys that a file provides."""
        return self._keys_in(path, PROVIDES)

    def consumed(self, path: str) -> list[Key]:
        """Return the keys that a file consumes."""
        return self._keys_in(path, CONSUMES)

    def providers(self, name: str) -> list[KeyAt]:
        """Return the places that provide a key."""
        return self._places(name, PROVIDES, None)

    def consumers(self, name: str, budget: Budget | None = None) -> list[KeyAt]:
        """Return the places that consume a key."""
        return self._places(name, CONSUMES, budget)

    def _keys_in(self, path: str, role: str) -> list[Key]:
        if (path, role) not in self._keys:
            self._keys[path, role] = self.files.keys_in(path, role, self.NAMESPACES)
        return self._keys[path, role]

    def _places(self, name: str, role: str, budget: Budget | None) -> list[KeyAt]:
        paths = self.files.mentioning(key_mention(role, name))
        found: list[KeyAt] = []
        for path in budget.allow(paths) if budget else paths:
            if (path, role) not in self._by_name:
                by_name: dict[str, list[KeyAt]] = {}
                for key in self._keys_in(path, role):
                    by_name.setdefault(key.name, []).append(KeyAt(path, key))
                self._by_name[path, role] = by_name
            found += self._by_name[path, role].get(name, ())
        return found

    def node_at(self, path: str, key: Key) -> str:
        """Return the symbol or file that provides or consumes a key."""
        return node_id(path, self.files.outline(path).symbol_at(key.line))

    def provided_by(self, node: str) -> Sequence[Key]:
        """Return the keys that a symbol or file provides."""
        path = split_id(node)[0]
        if path not in self._by_node:
            by_node: dict[str, list[Key]] = {}
            for key in self.provided(path):
                by_node.setdefault(self.node_at(path, key), []).append(key)
            self._by_node[path] = by_node
        return self._by_node[path].get(node, ())

    def joins(self, consumer: KeyAt, provider: KeyAt) -> bool:
        """Return whether a consumer can mean this provider of its key."""
        return True

    def link(self, consumer: KeyAt, target: str) -> Link:
        """Return the link from a consumer to a node."""
        path, key = consumer
        return self.EDGE(self.node_at(path, key), target, key.namespace, "inferred", path, key.line)

    def links_from(self, path: str) -> Iterable[Link]:
        """Yield all the links whose source is in a file."""
        for consumer in (KeyAt(path, key) for key in self.consumed(path)):
            for provider in self.providers(consumer.key.name):
                yield from self._links_between(consumer, provider)

    def listed_under(self, path: str) -> Iterable[Link]:
        """Yield a file's share of all the kind's links. It should rest on few other files."""
        return self.links_from(path)

    def dependents(self, node: str, uses: Sequence[Link], budget: Budget | None) -> Iterable[Link]:
        """Yield those links of `links_from`, over all files, whose target is a file or symbol.

        `uses` are its links from ordinary code. Every walk asks this of every node.
        """
        for key in self.provided_by(node):
            for consumer in self.consumers(key.name, budget):
                yield from self._links_between(consumer, KeyAt(split_id(node)[0], key))

    def reads_uses_in(self, path: str) -> bool:
        """Return whether `dependents` may make anything of the `uses` that are in a file."""
        return False

    def held_by(self, node: str, budget: Budget | None) -> Iterable[Link]:
        """Yield the links to a file or symbol that come from what is declared inside it.

        Only a walk that starts there follows them: what reaches a file leaves those alone.
        """
        return ()

    def _links_between(self, consumer: KeyAt, provider: KeyAt) -> Iterator[Link]:
        link = self.link(consumer, self.node_at(*provider))
        if link.source != link.target and self.joins(consumer, provider):
            yield link

    def stale_uses(self, change: GraphChange) -> Iterable[StaleUse]:
        """Yield the consumers that a change leaves without a provider. This is its newer side."""
        before = change.old.keyed.of(type(self))
        for lost in self.lost_keys(change, PROVIDES):
            name, cause = lost.key.name, before.cause_of(change, lost)
            for consumer in self.consumers(name):
                is_served = any(self.joins(consumer, each) for each in self.providers(name))
                if not is_served and before.joins(consumer, lost):
                    path, key = consumer
                    yield StaleUse(path, key.line, key.word, self.describe(name), cause)

    def describe(self, name: str) -> str:
        """Return the message for a use of a key that is no longer provided."""
        namespace, _, word = name.partition(":")
        return f"the {namespace} `{word}` no longer exists"

    def lost_keys(self, change: GraphChange, role: str) -> Iterator[KeyAt]:
        """Yield the keys that a changed file had in a role, and has no longer."""
        before = change.old.keyed.of(type(self))
        for path in change.paths:
            old, new = (k.provided if role == PROVIDES else k.consumed for k in (before, self))
            if had := old(path) if path in before.files else ():
                kept = {key.name for key in new(path)} if path in self.files else ()
                yield from (KeyAt(path, key) for key in had if key.name not in kept)

    def cause_of(self, change: GraphChange, lost: KeyAt) -> Changed | None:
        """Return the entry of a change that took a key away. This is the change's older side."""
        changes = change.real_changes
        return changes.get(self.node_at(*lost)) or changes.get(lost.path)


class NodeKind(LinkKind):
    """A kind whose keys are nodes, which stand between the providers and the consumers.

    A key's name is the id of its node. `schema.KEY_NODES` has the node's type.
    """

    def links_from(self, path: str) -> Iterable[Link]:
        return (self.link(KeyAt(path, key), key.name) for key in self.consumed(path))

    def dependents(self, node: str, uses: Sequence[Link], budget: Budget | None) -> Iterable[Link]:
        return ()

    def users(self, node: str, home: str, budget: Budget | None) -> Iterable[Link]:
        """Yield the links to one of the kind's nodes. `home` is as in `Link`, or ""."""
        return (self.link(each, node) for each in self.consumers(node, budget))

    def declared_in(self, path: str) -> Iterable[Link]:
        """Yield a link from each node that a file declares to the code that provides it."""
        return (self._declaration(KeyAt(path, key)) for key in self.provided(path))

    def users_of_nodes_in(self, path: str) -> Iterator[Link]:
        """Yield the links to the nodes that a file declares."""
        for node, home in dict.fromkeys((k.source, k.home) for k in self.declared_in(path)):
            yield from self.users(node, home, None)

    def declarations(self, node: str) -> Iterable[Link]:
        """Yield the links from one of the kind's nodes."""
        return map(self._declaration, self.providers(node))

    def held_by(self, node: str, budget: Budget | None) -> Iterable[Link]:
        """Yield the links from the nodes that are declared inside a file or symbol."""
        return (self._declaration(KeyAt(split_id(node)[0], key)) for key in self.provided_by(node))

    def edited_in(self, change: GraphChange, entry: Changed) -> Iterator[Link]:
        """Yield the links of `held_by` for the nodes whose declarations a change edits or removes.

        This is the change's newer side.
        """
        before = change.old.keyed.of(type(self))
        old, new = (kind._declared_texts(entry) for kind in (before, self))
        for kind, texts, others in ((self, new, old), (before, old, new)):
            for key in kind.provided_by(entry.id):
                if texts[key.name] != others.get(key.name) and (
                    kind is self or key.name not in new
                ):
                    yield kind._declaration(KeyAt(entry.path, key))

    def _declared_texts(self, entry: Changed) -> dict[str, list[bytes]]:
        """Return the line of each key that a node provides. It is only fit to be compared."""
        keys = self.provided_by(entry.id)
        lines = as_source(self.files.content(entry.path) or b"").split(b"\n") if keys else []
        texts: dict[str, list[bytes]] = {}
        for key in keys:
            texts.setdefault(key.name, []).extend(map(bytes.strip, lines[key.line - 1 : key.line]))
        return texts

    def _declaration(self, provider: KeyAt) -> Link:
        path, key = provider
        return self.EDGE(
            key.name, self.node_at(path, key), key.namespace, "inferred", path, key.line
        )

    def find(self, target: str) -> list[str] | None:
        """Return the nodes that a user's target names, or None if it is not of this kind."""
        if target.partition(":")[0] not in self.NAMESPACES:
            return None
        return [target] if self.providers(target) or self.consumers(target) else []

    def all_nodes(self) -> set[str]:
        """Return the ids of all the kind's nodes."""
        return {
            f"{namespace}:{word}"
            for namespace in self.NAMESPACES
            for role in (PROVIDES, CONSUMES)
            for word in self.files.keys_starting(key_mention(role, f"{namespace}:"))
        }
