"""Finds the objects in an endpoint's request and response, and the endpoints near a symbol."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.memo import memo
from codegraph.graph.endpoints import Endpoint, Endpoints
from codegraph.graph.fields.flows import Flows
from codegraph.graph.linker import Budget
from codegraph.graph.schema import ENDPOINT_PREFIX, Link, is_key_node, node_id, split_id
from codegraph.languages.core.routes.flow import Code, Field, Flow, Values

if TYPE_CHECKING:
    from codegraph.graph.graph import Graph

REQUEST, RESPONSE = "request", "response"

Place = tuple[str, ...]
"""Where an object is in a body: `REQUEST` or `RESPONSE`, then the fields that lead to it."""

_MAX_NESTING, _MAX_OBJECTS = 4, 200
_MAX_TYPES, _MAX_FUNCTIONS, _MAX_CALLS = 300, 40, 3
_MAX_FILES, _MAX_USES = 400, 4000


class Schema(NamedTuple):
    """The fields of an object, by name. If `is_open`, it may have others.

    `types` has the id of each class or type that describes it, by its name.
    """

    fields: dict[str, Field]
    types: dict[str, str]
    is_open: bool


class Schemas:
    """The schemas that the endpoints of one snapshot have."""

    def __init__(self, graph: "Graph", endpoints: Endpoints) -> None:
        self._graph, self._endpoints = graph, endpoints
        self.flows = Flows(graph.linker, endpoints)
        self._by_endpoint: dict[Endpoint, dict[Place, Schema]] = memo()
        self._by_values: dict[tuple[Values, str], Schema] = memo()
        self._by_symbol: dict[Endpoint, dict[str, list[tuple[Place, str]]]] = memo()
        self._links: dict[str, list[Link]] = memo()
        self._near: dict[str, list[Endpoint]] = memo()

    def of(self, endpoint: Endpoint) -> dict[Place, Schema]:
        """Return each object in an endpoint's request and response, the outer ones first."""
        if endpoint not in self._by_endpoint:
            found: dict[Place, Schema] = {}
            with suppress(IndexError, RecursionError):  # Error recovery gives nodes any shape.
                found.update(self._objects(endpoint))
            self._by_endpoint[endpoint] = found
        return self._by_endpoint[endpoint]

    def _objects(self, endpoint: Endpoint) -> Iterator[tuple[Place, Schema]]:
        opened = self.flows.open(endpoint.path)
        if opened is None:
            return
        flow, reader = opened
        route = Code(reader, reader.route_call(endpoint.line) or reader.root)
        handler = self.flows.name_of(*split_id(endpoint.holder)) if endpoint.is_handler else None
        queue: list[tuple[Place, Values, Values]] = [
            ((side,), tuple(flow.payload(route, handler, is_request=side == REQUEST)), ())
            for side in (RESPONSE, REQUEST)
        ]
        for place, values, around in queue:
            schema = self._schema(flow, values, place[0])
            if schema.fields:
                yield place, schema
            for name, field in schema.fields.items() if len(place) <= _MAX_NESTING else ():
                inner = flow.values(field.value)
                is_new = any(each and each not in around for each in inner)
                if is_new and len(queue) < _MAX_OBJECTS:
                    queue.append(((*place, name), inner, (*around, *inner)))

    def _schema(self, flow: Flow, values: Values, side: str) -> Schema:
        if (values, side) not in self._by_values:
            listed = list(flow.fields(values, is_request=side == REQUEST))
            named = ((flow.type_name(each), each) for each in values if isinstance(each, Code))
            self._by_values[values, side] = Schema(
                {each.name: each for each in reversed(listed) if each},
                {name: self.flows.symbol_of(code) for name, code in named if name},
                None in listed,
            )
        return self._by_values[values, side]

    def fields_from(self, endpoint: Endpoint, node: str) -> list[tuple[Place, str]]:
        """Return the fields of an endpoint that a symbol declares, or that a type inherits."""
        if endpoint not in self._by_symbol:
            found: dict[str, list[tuple[Place, str]]] = {}
            for place, schema in self.of(endpoint).items():
                for name, field in schema.fields.items():
                    symbol = self.flows.symbol_of(field.at)
                    heirs = (t for t in schema.types.values() if not symbol.startswith(f"{t}."))
                    for each in {symbol, *heirs}:
                        found.setdefault(each, []).append((place, name))
            self._by_symbol[endpoint] = found
        return self._by_symbol[endpoint].get(node, [])

    def declared_by(self, node: str) -> dict[Place, Field]:
        """Return the fields that a member of a type gives it, by their side and name."""
        path, name = split_id(node)
        opened = self.flows.open(path) if node in self._graph else None
        owner = self.flows.name_of(path, name.rpartition(".")[0]) if opened else None
        if not (opened and owner):
            return {}
        flow = opened[0]
        return {
            (side, each.name): each
            for side in (REQUEST, RESPONSE)
            for each in self._schema(flow, flow.values(owner), side).fields.values()
            if self.flows.symbol_of(each.at) == node
        }

    def endpoints_near(self, node: str) -> list[Endpoint]:
        """Return the endpoints whose bodies may have the fields that a symbol or file declares.

        The search goes through any number of types, and then through a few calls.
        """
        start = self._with_owner(node)
        if start not in self._near:
            self._near[start] = list(dict.fromkeys(self._search_from(start)))
        return self._near[start]

    def _with_owner(self, node: str) -> str:
        """Return the outermost type that holds a field or a nested class, or else the node."""
        path, name = split_id(node)
        while (definition := self._graph.definition(node_id(path, name))) and definition.owner:
            if definition.kind in ("function", "method") and not definition.decorators:
                break
            if definition.kind == "method" and "computed_field" not in str(definition.decorators):
                break
            name = definition.owner
        return node_id(path, name)

    def _search_from(self, start: str) -> Iterator[Endpoint]:
        types, functions = deque([start]), deque[tuple[str, int]]()
        seen, left = {start}, [_MAX_TYPES, _MAX_FUNCTIONS]
        while (types and left[0]) or (functions and left[1]):
            is_type = bool(types and left[0])
            node, calls = (types.popleft(), 0) if is_type else functions.popleft()
            held = [e for e in self._endpoints.served_in(split_id(node)[0]) if e.holder == node]
            yield from held
            if not split_id(node)[1] or any(each.is_handler for each in held):
                continue
            left[not is_type] -= 1
            for link in self._links_to(node):
                if link.source.startswith(ENDPOINT_PREFIX):
                    served = self._endpoints.served_in(link.home)
                    yield from (each for each in served if each.id == link.source)
                elif not is_key_node(link.source) and link.kind != "import":
                    user = self._with_owner(link.source)
                    path, name = split_id(user)
                    if user in seen or not name or self._graph.is_test(path):
                        continue
                    seen.add(user)
                    if not (calls or self._is_function(user)):
                        types.append(user)
                    elif self._endpoints.served_in(path):
                        functions.appendleft((user, calls + 1))
                    elif calls < _MAX_CALLS:
                        functions.append((user, calls + 1))

    def _is_function(self, node: str) -> bool:
        definition = self._graph.definition(node)
        return definition is not None and definition.kind in ("function", "method")

    def _links_to(self, node: str) -> list[Link]:
        """Return the links to a node. A view's method also has the routes of its class."""
        if node in self._links:
            return self._links[node]
        budget = Budget(_MAX_FILES, _MAX_USES)
        links = self._graph.dependents(node, budget)
        definition = self._graph.definition(node)
        if definition and definition.owner and not any(is_key_node(k.source) for k in links):
            owner = node_id(split_id(node)[0], definition.owner)
            links += (k for k in self._graph.dependents(owner, budget) if is_key_node(k.source))
        self._links[node] = links
        return links
