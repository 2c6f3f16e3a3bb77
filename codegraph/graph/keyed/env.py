"""Environment variables: `env:NAME` stands between the files that set it and those that read it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.base.memo import memo, memoized
from codegraph.graph.keyed.kind import GraphChange, KeyAt, NodeKind, StaleUse
from codegraph.graph.linker import Budget
from codegraph.languages.core.facts import CONSUMES, PROVIDES, Key, key_mention
from codegraph.languages.keys.env import CALL, WRAPPER, reads

if TYPE_CHECKING:
    from codegraph.graph.graph import Graph


class Kind(NodeKind):
    """The environment variables of one snapshot."""

    NAMESPACES = ("env",)

    def __init__(self, graph: "Graph") -> None:
        super().__init__(graph)
        self._consumed: dict[str, list[Key]] = memo()

    @memoized
    def _wrappers(self) -> dict[tuple[str, str], str]:
        """The functions that read the variable which they are given, each with its prefix."""
        return {
            (path, self.files.outline(path).symbol_at(key.line)): key.detail
            for path in self.files.mentioning(key_mention(PROVIDES, WRAPPER))
            for key in self.files.keys(path)
            if key.name == WRAPPER
        }

    def _read_through_wrappers(self, path: str) -> Iterator[Key]:
        """Yield the variables that a file reads by calling a wrapper in another file."""
        calls = [key for key in self.files.keys(path) if key.namespace == CALL]
        for key in calls if calls and self._wrappers else ():
            for use in (
                each for each in self.files.uses(path, key.detail) if each.line == key.line
            ):
                callee = self.graph.linker.target(path, use)
                prefix = self._wrappers.get((callee.path, callee.name))
                if prefix is not None and callee.path != path:
                    yield reads(prefix + key.word, key.line)

    def consumed(self, path: str) -> list[Key]:
        if path not in self._consumed:
            # A wrapper with `env` in its name also passes for a direct read, which has the flags.
            keys = (*self._read_through_wrappers(path), *super().consumed(path))
            self._consumed[path] = list({(key.name, key.line): key for key in keys}.values())
        return self._consumed[path]

    def consumers(self, name: str, budget: Budget | None = None) -> list[KeyAt]:
        word = name.partition(":")[2]
        spellings = {word.removeprefix(prefix) for prefix in self._wrappers.values()}
        mentions = [
            key_mention(CONSUMES, each) for each in (name, *(f"{CALL}:{s}" for s in spellings))
        ]
        paths = sorted({path for each in mentions for path in self.files.mentioning(each)})
        return [
            KeyAt(path, key)
            for path in (budget.allow(paths) if budget else paths)
            for key in self.consumed(path)
            if key.name == name
        ]

    def all_nodes(self) -> set[str]:
        starts = key_mention(CONSUMES, f"{CALL}:")
        words = self.files.keys_starting(starts) if self._wrappers else ()
        paths = {path for word in words for path in self.files.mentioning(starts + word)}
        return super().all_nodes().union(key.name for path in paths for key in self.consumed(path))

    def stale_uses(self, change: GraphChange) -> Iterator[StaleUse]:
        unread, unset = (list(self.lost_keys(change, role)) for role in (CONSUMES, PROVIDES))
        if unread or unset:
            # Loaded late, since few changes take a variable away.
            from codegraph.graph.keyed.env_leftovers import Leftovers

            leftovers = Leftovers(change, change.old.keyed.of(Kind), self)
            yield from (use for lost in unread for use in leftovers.setters_of(lost))
            yield from (use for lost in unset for use in leftovers.readers_of(lost))
