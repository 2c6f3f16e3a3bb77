"""HTTP: an endpoint stands between the code that answers it and the code that calls it.

A route's prefixes are spread over several files, so the index has only hints of where routes and
URLs are, and `graph/endpoints` works out the rest.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from codegraph.base.memo import memo, memoized
from codegraph.graph.file_kinds import example_folder_of
from codegraph.graph.keyed.kind import GraphChange, NodeKind
from codegraph.graph.linker import Budget
from codegraph.graph.schema import ENDPOINT_PREFIX, CodeFile, Impacts, Link, split_id
from codegraph.languages.keys.http import SERVES_KEY, serves_by_name
from codegraph.model.changes import Changed

if TYPE_CHECKING:
    from codegraph.graph.endpoints import Endpoint, Endpoints
    from codegraph.graph.graph import Graph
    from codegraph.graph.removed_endpoints import RemovedEndpoint


def of(graph: "Graph") -> "Kind":
    """Return the HTTP links of a graph."""
    return graph.keyed.of(Kind)


class Kind(NodeKind):
    """The HTTP endpoints of one snapshot."""

    NAMESPACES = ("http",)
    EDGE = Impacts

    def __init__(self, graph: "Graph") -> None:
        super().__init__(graph)
        self._serving: dict[str, bool] = memo()
        self._removed: WeakKeyDictionary[GraphChange, list[RemovedEndpoint]] = WeakKeyDictionary()

    @memoized
    def endpoints(self) -> "Endpoints":
        # Loaded late, since most changes come near no route.
        from codegraph.graph.endpoints import Endpoints

        return Endpoints(self.graph.linker, self.serves, self.graph.is_test)

    def serves(self, path: str) -> bool:
        """Return whether a file may declare routes that others call. It opens no file."""
        if path not in self._serving:
            by_name = serves_by_name(path) and self.files.is_source(path)
            has_routes = by_name or self.files.mentions(path, SERVES_KEY)
            self._serving[path] = has_routes and not self.graph.is_test(path)
        return self._serving[path]

    def reads_uses_in(self, path: str) -> bool:
        return self.serves(path)

    def listed_under(self, path: str) -> Iterator[Link]:
        return self.users_of_nodes_in(path)

    def dependents(self, node: str, uses: Sequence[Link], budget: Budget | None) -> Iterator[Link]:
        """Yield the endpoints that a node handles, or for which it is middleware."""
        candidates = {split_id(node)[0], *(use.path for use in uses if use.path)}
        paths = sorted(filter(self.serves, candidates))
        if budget and paths:
            # A library's own examples and test applications are too many for a quick look.
            own = [path for path in paths if not example_folder_of(path, self.files)]
            budget.ran_out |= own != paths
            paths = budget.allow(own)
        for path in paths:
            uses_in_file = [use for use in uses if use.path == path]
            yield from self.endpoints.handled_by(node, path, uses_in_file)
            yield from self.endpoints.behind_middleware(node, path, uses_in_file, budget)

    def users(self, node: str, home: str, budget: Budget | None) -> Iterator[Link]:
        for endpoint in self.endpoints.with_id(node, home or None):
            yield from self.endpoints.callers(endpoint, budget)

    def declared_in(self, path: str) -> Iterator[Link]:
        served = self.endpoints.served_in(path) if self.serves(path) else []
        is_plain = all(each.is_handler for each in served)
        named = [] if is_plain else list(self.graph.code_links_from(CodeFile(path)))
        for each in served:
            yield each.link_from(each.holder)
            for link in () if each.is_handler else named:
                is_in_route = link.line in each.lines and link.certainty != "possible"
                if is_in_route and self.graph.definition(link.target):
                    yield each.link_from(link.target)

    def declarations(self, node: str) -> Iterator[Link]:
        paths = dict.fromkeys(each.path for each in self.endpoints.with_id(node))
        return (link for path in paths for link in self.declared_in(path) if link.source == node)

    def held_by(self, node: str, budget: Budget | None) -> list[Link]:
        """Return the endpoints whose handlers are written inside a node, and have no symbol."""
        path = split_id(node)[0]
        if not self.serves(path) or (budget and not budget.allow([path])):
            return []
        declared = (each for each in self.endpoints.served_in(path) if each.holder == node)
        return [each.link_from(node) for each in declared if not each.is_handler]

    def removed_by(self, change: GraphChange) -> list["RemovedEndpoint"]:
        """Return the endpoints that their file no longer serves. This is the newer side."""
        if change not in self._removed:
            # Loaded late, since that module needs this one.
            from codegraph.graph.removed_endpoints import find_removed_endpoints

            self._removed[change] = find_removed_endpoints(change)
        return self._removed[change]

    def edited_in(self, change: GraphChange, entry: Changed) -> Iterator[Link]:
        """Yield the endpoints that a changed node removes, and those declared inside it.

        If only some of the latter are edited, the others are left out.
        """
        for removed in self.removed_by(change):
            if removed.cause.id == entry.id:
                yield removed.endpoint.link_from(entry.id)
        if not self.held_by(entry.id, None):
            return
        before, old_rest = of(change.old)._endpoint_texts(entry)
        after, new_rest = self._endpoint_texts(entry)
        # What else differs there may be middleware, which holds for all of them.
        unchanged = list(before.values()) if old_rest == new_rest else []
        yield from (e.link_from(entry.id) for e, text in after.items() if text not in unchanged)

    def _endpoint_texts(self, entry: Changed) -> tuple[dict["Endpoint", object], list[bytes]]:
        """Return the lines of each endpoint that a symbol or file declares, and its other lines."""
        served = self.endpoints.served_in(entry.path)
        lines = self.endpoints.source(entry.path).split(b"\n")
        outline, name = self.files.outline(entry.path), split_id(entry.id)[1]
        taken = {n for each in served for n in each.lines} | {use.line for use in outline.imports}
        rest = [
            line
            for number, line in enumerate(lines, 1)
            if line.strip() and number not in taken and outline.symbol_at(number) == name
        ]
        declared = (each for each in served if each.holder == entry.id and not each.is_handler)
        return {e: (e.id, lines[e.lines.start - 1 : e.lines.stop - 1]) for e in declared}, rest

    def find(self, target: str) -> list[str] | None:
        """Find endpoints by route.

        Parameters may be spelled in any framework's way, and the method may be left out.
        """
        if not (target.startswith(ENDPOINT_PREFIX) or re.match(r"[A-Z]+ /", target)):
            return None
        from codegraph.languages.core.routes import urls

        method, _, route = target.removeprefix(ENDPOINT_PREFIX).strip().rpartition(" ")
        wanted = urls.without_parameter_names(urls.normalize_route(route))
        found = {
            each.id
            for each in self.endpoints.all_endpoints()
            if urls.without_parameter_names(each.route) == wanted
            and method.upper() in ("", each.method)
        }
        return sorted(found)

    def all_nodes(self) -> set[str]:
        return {each.id for each in self.endpoints.all_endpoints()}
