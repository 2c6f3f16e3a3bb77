"""Fields of HTTP bodies, which stand between a schema and the code that reads or sends them.

The node `field:GET /users/me response.name` is a field of one endpoint. `graph/fields` works out
what has it and who uses it, and is loaded only for a symbol that may shape a body.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from codegraph.base.memo import memo, memoized
from codegraph.graph.keyed import http
from codegraph.graph.keyed.kind import GraphChange, NodeKind, StaleUse
from codegraph.graph.linker import Budget
from codegraph.graph.schema import ENDPOINT_PREFIX, FIELD_PREFIX, Impacts, Link, node_id, split_id
from codegraph.languages import language_name
from codegraph.languages.core.source import as_source
from codegraph.languages.keys.http import SERVES_KEY
from codegraph.model.changes import Changed

if TYPE_CHECKING:
    from codegraph.graph.endpoints import Endpoint, Endpoints
    from codegraph.graph.fields.changes import AlteredField
    from codegraph.graph.fields.schemas import Place, Schemas
    from codegraph.graph.fields.users import User, Users
    from codegraph.graph.graph import Graph

_TYPES = ("class", "interface", "type")
_QUOTED_KEYS = rb"""["'](\w++)["'] ?:"""
_BARE_KEYS = rb"[{,(]\s*+(\w++) ?(?=[:,}]|=(?!=))"
_TYPE_NAMES = rb"\b[A-Z]\w*+"
_QUICK_FILES, _QUICK_USES = 80, 1000


class Kind(NodeKind):
    """The fields of the requests and responses of one snapshot."""

    NAMESPACES = ("field",)
    EDGE = Impacts

    def __init__(self, graph: "Graph") -> None:
        super().__init__(graph)
        self._has_routes: dict[str | None, bool] = memo()
        self._held: dict[str, list[Link]] = memo()
        self._broken: WeakKeyDictionary[GraphChange, list[tuple[AlteredField, StaleUse]]]
        self._broken = WeakKeyDictionary()

    @property
    def endpoints(self) -> "Endpoints":
        return http.of(self.graph).endpoints

    @memoized
    def schemas(self) -> "Schemas":
        from codegraph.graph.fields.schemas import Schemas

        return Schemas(self.graph, self.endpoints)

    @memoized
    def field_users(self) -> "Users":
        from codegraph.graph.fields.users import Users

        return Users(self.graph, self.endpoints, self.schemas)

    def _is_beside_routes(self, path: str) -> bool:
        """Return whether a file is not a test, and its language serves routes here."""
        language, serves = language_name(path), http.of(self.graph).serves
        if language and language not in self._has_routes:
            own = (p for p in self.files.mentioning(SERVES_KEY) if language_name(p) == language)
            self._has_routes[language] = any(map(serves, own))
        has_routes = self._has_routes.get(language, False) or serves(path)
        return has_routes and not self.graph.is_test(path)

    def _is_schema(self, node: str) -> bool:
        """Return whether a symbol is a type, a field, or a variable that holds a zod schema."""
        definition = self.graph.definition(node)
        if definition is None:
            return False
        if definition.kind == "variable" and not definition.owner:
            return any(self.files.mentions(split_id(node)[0], each) for each in ("z", "zod"))
        is_computed = any(each.endswith("computed_field") for each in definition.decorators)
        return definition.kind in (*_TYPES, "variable") or is_computed

    def _shaping_words(self, node: str) -> set[bytes]:
        """Return the keys in a function or a file, and the types too if it declares routes."""
        path, definition = split_id(node)[0], self.graph.definition(node)
        if node not in self.graph or self.files.why_skipped(path):
            return set()
        source = as_source(self.files.content(path) or b"")
        spans = [(each[0], each[2]) for each in definition.spans] if definition else [(0, None)]
        text = b"\n".join(source[start:end] for start, end in spans)
        serves = http.of(self.graph).serves(path)
        patterns = [_QUOTED_KEYS]
        if serves or language_name(path) == "typescript":
            patterns.append(_BARE_KEYS)
        if serves:
            patterns.append(_TYPE_NAMES)
        return {word for pattern in patterns for word in re.findall(pattern, text)}

    def held_by(self, node: str, budget: Budget | None) -> list[Link]:
        """Return the used fields that a symbol declares, or that a type inherits.

        An endpoint's field is left out if it has no user that an earlier one lacks.
        """
        if node in self._held:
            return self._held[node]
        if not (
            self._is_beside_routes(split_id(node)[0])
            and (self._is_schema(node) or self._shaping_words(node))
        ):
            return []
        candidates = [
            (field, self._users(*field, budget)) for field in dict.fromkeys(self._fields_of(node))
        ]
        candidates.sort(key=lambda each: all(user.mirror for user in each[1]))
        links, covered = [], set[tuple[str, int]]()
        for (endpoint, place, name), users in candidates:
            if lines := {(user.path, user.line) for user in users} - covered:
                covered |= lines
                links.append(_declaration(endpoint, place, name, node))
        if not budget:
            self._held[node] = links
        return links

    def clients_of(self, node: str, budget: Budget | None) -> Iterator[Link]:
        """Yield a link to a schema's field from each line that uses it over HTTP.

        The search is too slow for a `budget`, which it only marks as spent.
        """
        path, definition = split_id(node)[0], self.graph.definition(node)
        is_member = definition and definition.owner and definition.kind not in _TYPES
        if not (is_member and self._is_schema(node) and self._is_beside_routes(path)):
            return
        if budget:
            budget.ran_out = True
            return
        for field in self.held_by(node, None):
            for link in self.users(field.source, field.home, None):
                yield link._replace(target=node)

    def _fields_of(self, node: str) -> Iterator[tuple["Endpoint", "Place", str]]:
        near = self.schemas.endpoints_near(node)
        for endpoint in sorted(near, key=lambda each: (each.method != "GET", each.route)):
            yield from ((endpoint, *each) for each in self.schemas.fields_from(endpoint, node))

    def _users(
        self, endpoint: "Endpoint", place: "Place", name: str, budget: Budget | None
    ) -> list["User"]:
        found = self.field_users.of(endpoint, place, name, budget)
        return [user for user in found if not user.has_other_source]

    def _named(self, node: str, home: str) -> Iterator[tuple["Endpoint", "Place", str]]:
        """Yield the fields that a node's id stands for, on the endpoints of `home` if given."""
        method, route, dotted = [*node.removeprefix(FIELD_PREFIX).split(" ", 2), "", ""][:3]
        *place, name = dotted.split(".")
        served = self.endpoints.served_in(home) if home else self.endpoints.all_endpoints()
        for endpoint in served:
            if endpoint.id == f"{ENDPOINT_PREFIX}{method} {route}":
                yield endpoint, tuple(place), name

    def users(self, node: str, home: str, budget: Budget | None) -> Iterator[Link]:
        for field in self._named(node, home):
            for path, line, _, mirror, _ in self._users(*field, budget):
                source = node_id(path, self.files.outline(path).symbol_at(line))
                # Such a use may well get its value from another route with the same schema.
                detail = "over HTTP, by its type" if mirror else None
                yield Impacts(source, node, "field", "inferred", path, line, detail=detail)

    def declared_in(self, path: str) -> Iterator[Link]:
        if not http.of(self.graph).serves(path):
            return
        symbols: dict[str, None] = {}
        for endpoint in self.endpoints.served_in(path):
            for schema in self.schemas.of(endpoint).values():
                fields = (self.schemas.flows.symbol_of(each.at) for each in schema.fields.values())
                symbols |= dict.fromkeys((*schema.types.values(), *fields))
        for symbol in symbols:
            yield from (link for link in self.held_by(symbol, None) if link.home == path)

    def declarations(self, node: str) -> Iterator[Link]:
        paths = dict.fromkeys(endpoint.path for endpoint, _, _ in self._named(node, ""))
        return (link for path in paths for link in self.declared_in(path) if link.source == node)

    @memoized
    def _all_declarations(self) -> list[Link]:
        paths = filter(http.of(self.graph).serves, self.files.mentioning(SERVES_KEY))
        return [link for path in paths for link in self.declared_in(path)]

    def listed_under(self, path: str) -> Iterator[Link]:
        return self.users_of_nodes_in(path)

    def all_nodes(self) -> set[str]:
        return {link.source for link in self._all_declarations}

    def find(self, target: str) -> list[str] | None:
        """Find a field. Its route may be spelled in any way that an endpoint's may."""
        if not target.startswith(FIELD_PREFIX):
            return None
        route, _, dotted = target.removeprefix(FIELD_PREFIX).rpartition(" ")
        *place, name = dotted.split(".")
        found = set()
        for node in http.of(self.graph).find(ENDPOINT_PREFIX + route) or () if route else ():
            for endpoint in self.endpoints.with_id(node):
                schema = self.schemas.of(endpoint).get(tuple(place))
                if schema and name in schema.fields:
                    found.add(f"{FIELD_PREFIX}{endpoint.method} {endpoint.route} {dotted}")
        return sorted(found)

    def _may_alter_body(self, change: GraphChange, entry: Changed) -> bool:
        """Return whether a changed symbol or file may take a field from a body, or add one."""
        before = change.old.keyed.of(Kind)
        if entry.path not in before.files or not language_name(entry.path):
            return False
        if entry.id not in change.old:
            may_alter = "." in split_id(entry.id)[1] and self._is_schema(entry.id)
        elif not (may_alter := before._is_schema(entry.id)):
            old, new = before._shaping_words(entry.id), self._shaping_words(entry.id)
            may_alter = bool(old - new) or b"response_model" in new - old
        return may_alter and before._is_beside_routes(entry.path)

    def _broken_by(self, change: GraphChange) -> list[tuple["AlteredField", StaleUse]]:
        if change not in self._broken:
            self._broken[change] = []
            if entries := [
                e for e in change.real_changes.values() if self._may_alter_body(change, e)
            ]:
                from codegraph.graph.fields.changes import Comparison

                comparison = Comparison(change, change.old.keyed.of(Kind), self)
                self._broken[change] = comparison.broken_uses(entries)
        return self._broken[change]

    def stale_uses(self, change: GraphChange) -> list[StaleUse]:
        return [use for _, use in self._broken_by(change)]

    def _is_retyped(self, change: GraphChange, entry: Changed) -> bool:
        is_member = "." in split_id(entry.id)[1] and self._is_schema(entry.id)
        if not (is_member and self._is_beside_routes(entry.path)):
            return False
        from codegraph.graph.fields.changes import is_retyped

        old, new = (k.schemas.declared_by(entry.id) for k in (change.old.keyed.of(Kind), self))
        return any(is_retyped(old[place], new[place]) for place in old.keys() & new.keys())

    def edited_in(self, change: GraphChange, entry: Changed) -> Iterator[Link]:
        """Yield the fields whose users a change breaks, and those that it gives another type."""
        broken = [(field, use) for field, use in self._broken_by(change) if field.cause == entry]
        # Tests call every route, and would bury the few that the product's own code calls.
        in_product = [field for field, use in broken if not self.graph.is_test(use.path)]
        fields = dict.fromkeys(in_product or (field for field, _ in broken))
        yield from (_declaration(*field[:3], entry.id) for field in fields)
        if not fields and self._is_retyped(change, entry):
            yield from self.held_by(entry.id, Budget(_QUICK_FILES, _QUICK_USES))


def _declaration(endpoint: "Endpoint", place: "Place", name: str, symbol: str) -> Link:
    """Return the link by which a change to a symbol reaches a field of an endpoint."""
    node = f"{FIELD_PREFIX}{endpoint.method} {endpoint.route} {'.'.join((*place, name))}"
    path = endpoint.path
    return Impacts(node, symbol, "field", "inferred", path, endpoint.line, home=path)
