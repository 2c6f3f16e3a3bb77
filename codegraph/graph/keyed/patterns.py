"""Code that loads files by a pattern or a path depends on each file that matches, and its names."""

from collections.abc import Iterator, Sequence
from posixpath import dirname

from codegraph.base.memo import memo, memoized
from codegraph.graph.keyed.kind import GraphChange, KeyAt, LinkKind, StaleUse
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Impacts, Link, split_id
from codegraph.languages.core.paths import join_path


class Kind(LinkKind):
    """The globs, workers and embedded files of one snapshot."""

    NAMESPACES = ("pattern",)
    EDGE = Impacts

    @memoized
    def _loaders(self) -> dict[str, list[KeyAt]]:
        return memo()

    def loaders_of(self, path: str) -> list[KeyAt]:
        """Return the places that load a file."""
        if path not in self._loaders:
            words = dict.fromkeys(("", *path.split("/")))
            places = (each for word in words for each in self.consumers(f"pattern:{word}"))
            self._loaders[path] = [each for each in places if self._matches(each, path)]
        return self._loaders[path]

    def _matches(self, loader: KeyAt, path: str) -> bool:
        from codegraph.base.wildcards import matches_glob

        glob = loader.key.detail
        glob = glob if glob.startswith("**") else join_path(dirname(loader.path), glob)
        is_other_test = self.graph.is_test(path) and not self.graph.is_test(loader.path)
        return path != loader.path and not is_other_test and matches_glob(path, glob)

    def _is_loaded(self, loader: KeyAt, node: str) -> bool:
        """Return whether a loader gets hold of a node. Ruby's and PHP's only run the file."""
        name = split_id(node)[1]
        return not name or ("." not in name and not loader.path.endswith((".rb", ".php")))

    def links_from(self, path: str) -> Iterator[Link]:
        for key in self.consumed(path):
            loader = KeyAt(path, key)
            for loaded in (
                p for p in self.files.paths if key.word in p and self._matches(loader, p)
            ):
                nodes = self.graph.with_members(loaded)
                yield from (self.link(loader, n) for n in nodes if self._is_loaded(loader, n))

    def dependents(self, node: str, uses: Sequence[Link], budget: Budget | None) -> Iterator[Link]:
        loaders = self.loaders_of(split_id(node)[0])
        return (self.link(each, node) for each in loaders if self._is_loaded(each, node))

    def link(self, consumer: KeyAt, target: str) -> Link:
        link = super().link(consumer, target)
        # Of the files that a wildcard matches, any one may never be asked for.
        is_one_of_many = "*" in consumer.key.detail.removeprefix("**/")
        return link._replace(certainty="possible") if is_one_of_many else link

    def stale_uses(self, change: GraphChange) -> tuple[StaleUse, ...]:
        return ()  # A pattern may match nothing.
