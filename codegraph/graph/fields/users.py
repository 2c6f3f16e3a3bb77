"""Finds the code that reads a field of a response, or sends a field of a request.

A use counts if its value comes from a request to the endpoint, or has a type that mirrors the
endpoint's schema. A type mirrors a schema if the request's result is declared to have it, or if it
has the schema's name and fields, as the types of a generated client do.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from codegraph.base.memo import memo
from codegraph.graph.endpoints import Endpoint, Endpoints
from codegraph.graph.fields.schemas import REQUEST, RESPONSE, Place, Schema, Schemas
from codegraph.graph.fields.uses import Use, UsesOfName
from codegraph.graph.file_kinds import is_generated
from codegraph.graph.linker import Budget
from codegraph.graph.schema import split_id
from codegraph.languages import language_name
from codegraph.languages.core import facts
from codegraph.languages.core.routes import urls
from codegraph.languages.core.routes.declared import Request
from codegraph.languages.core.routes.flow import PARSED, Code, Flow, Reply, Values
from codegraph.languages.keys.fields import QUOTED_KEY

if TYPE_CHECKING:
    from codegraph.graph.graph import Graph

# The members of the objects in which HTTP clients and their hooks give a response.
_ENVELOPE = (
    *("data", "body", "json", "text", "status", "statusText", "statusCode", "ok", "headers", "url"),
    *("type", "error", "errors", "response", "request", "config", "message", "isLoading", "length"),
)
_MIRRORED_SHARE = 0.7


class User(NamedTuple):
    """A line that uses a field. `mirror` is the type that shows it, where no request does.

    `kind` is read, write or type. If `has_other_source`, the value comes from another request.
    """

    path: str
    line: int
    kind: str
    mirror: str = ""
    has_other_source: bool = False


class Sent(NamedTuple):
    """What a request has at one place in its body."""

    flow: Flow
    values: Values


class Users:
    """The users of the fields of one snapshot."""

    def __init__(self, graph: "Graph", endpoints: Endpoints, schemas: Schemas) -> None:
        self._files, self._endpoints, self._schemas = graph.files, endpoints, schemas
        self._flows = schemas.flows
        self._calls: dict[Endpoint, list[tuple[Flow, Code]]] = memo()
        self._declared: dict[Code, list[tuple[tuple[str, ...], Values]]] = memo()
        self._uses: dict[str, UsesOfName] = memo()
        self._clients: dict[tuple[str, str], bool] = memo()
        self._near: dict[Endpoint, set[str]] = memo()
        self._scripts: dict[str, set[str]] = memo()
        self._found: dict[tuple[Endpoint, Place, str], list[User]] = memo()
        self._type_fields: dict[Node, set[str]] = memo()

    def of(self, endpoint: Endpoint, place: Place, name: str, budget: Budget | None) -> list[User]:
        """Return the users of the field `name` of an object, whether it has that field or not."""
        key = (endpoint, place, name)
        if key in self._found:
            return self._found[key]
        found: list[User] = []
        with suppress(IndexError, RecursionError):  # Error recovery gives nodes any shape.
            found += self._search(endpoint, place, name, budget)
        found = [each for each in sorted(set(found)) if self._is_client(each.path, endpoint.path)]
        if not budget:
            self._found[key] = found
        return found

    def _is_client(self, path: str, server: str) -> bool:
        """Return whether a file is written by hand, and can be calling the routes of `server`."""
        if (path, server) not in self._clients:
            opened = self._flows.open(path)
            is_written = not (
                opened and is_generated(opened[1].source[:1000].decode(errors="ignore"))
            )
            self._clients[path, server] = is_written and self._endpoints.may_call(path, server)
        return self._clients[path, server]

    def _calls_to(self, endpoint: Endpoint) -> list[tuple[Flow, Code]]:
        if endpoint not in self._calls:
            self._calls[endpoint] = [
                (opened[0], Code(opened[1], request.call))
                for path, request, certainty in self._endpoints.requests_to(endpoint)
                if request.call and certainty != "possible" and _is_plain(endpoint, request)
                if (opened := self._flows.open(path))
            ]
        return self._calls[endpoint]

    def sent(self, endpoint: Endpoint, place: Place) -> Iterator[Sent]:
        """Yield what each request to an endpoint has at a place in its body."""
        for flow, call in self._calls_to(endpoint):
            yield Sent(flow, _descend(flow, tuple(flow.body(call)), place[1:]))

    def _search(
        self, endpoint: Endpoint, place: Place, name: str, budget: Budget | None
    ) -> Iterator[User]:
        objects = self._schemas.of(endpoint)
        if place not in objects:
            return
        schema, is_request = objects[place], place[0] == REQUEST
        described = list((self.sent if is_request else self._declared_types)(endpoint, place))
        if is_request:
            yield from (user for sent in described for user in _senders(sent, name, schema))
        mirrors = {
            flow.identity(owner): flow.type_name(owner)
            for flow, values in described
            for owner in flow.owners(values, name)
            if isinstance(owner, Code)
        }
        paths = self._files_to_search(endpoint, [name, *schema.types, *mirrors.values()])
        if name not in self._uses:
            self._uses[name] = UsesOfName(name, self._flows)
        uses = self._uses[name]
        uses.read(budget.allow(sorted(paths)) if budget else paths)

        found: list[tuple[Use, str]] = []
        for _, call in () if is_request else self._calls_to(endpoint):
            for use, reply in uses.by_call.get(call.node, ()):
                if _locate(objects, reply.steps, name, place) == place:
                    found.append((use, ""))
        for identity, type_name in mirrors.items():
            declared = (use for use in uses.by_type.get(identity, ()) if not use.replies)
            # A type that is sent may also describe a response, which still has the field.
            others = (use for use in declared if not is_request or use.kind != "type")
            found += ((use, type_name or "its type") for use in others)
        for type_name in (prefix + each for each in schema.types for prefix in ("", "I")):
            for use, owner in uses.by_type_name.get(type_name, ()):
                is_envelope = name in _ENVELOPE and any(not each.steps for each in use.replies)
                if not is_envelope and self._has_fields_of(use.flow, owner, schema, name):
                    found.append((use, type_name))
        seen = set()
        for use, mirror in found:
            is_new = use.path in paths and (use.path, use.line) not in seen
            if is_new and not (is_request and use.kind == "read"):
                seen.add((use.path, use.line))
                yield User(use.path, use.line, use.kind, mirror, bool(mirror and use.replies))

    def _declared_types(self, endpoint: Endpoint, place: Place) -> Iterator[Sent]:
        """Yield the types that clients declare for an object in a response."""
        for flow, call in self._calls_to(endpoint):
            if call not in self._declared:
                self._declared[call] = list(flow.declared_types(call))
            for steps, values in self._declared[call]:
                outer = _locate(self._schemas.of(endpoint), steps, "", ())
                if outer and place[: len(outer)] == outer:
                    yield Sent(flow, _descend(flow, values, place[len(outer) :]))

    def _files_to_search(self, endpoint: Endpoint, words: list[str]) -> set[str]:
        """Return the files that name a field or a type, and those near the endpoint's requests."""
        if endpoint not in self._near:
            # Python reads a field by a string, which is not indexed.
            calls = [call for _, call in self._calls_to(endpoint)]
            holders = {
                split_id(self._flows.symbol_of(each))[1].rpartition(".")[2] for each in calls
            }
            self._near[endpoint] = {
                *(call.reader.path for call in calls),
                *(path for each in holders if each for path in self._files.mentioning(each)),
            }
        return self._near[endpoint].union(*map(self._scripts_naming, filter(None, words)))

    def _scripts_naming(self, word: str) -> set[str]:
        if word not in self._scripts:
            keys = (word, f"I{word}", facts.DEFINES_KEY + word, f"{facts.DEFINES_KEY}I{word}")
            paths = (p for key in (*keys, QUOTED_KEY + word) for p in self._files.mentioning(key))
            self._scripts[word] = set(filter(_has_mirrors, paths))
        return self._scripts[word]

    def _has_fields_of(self, flow: Flow, owner: Code, schema: Schema, name: str) -> bool:
        """Return whether a client's type, which has a schema's name, has mostly its fields."""
        # If the client uses the schema itself, the compiler sees every use.
        is_itself = self._flows.symbol_of(owner) in schema.types.values()
        if is_itself or not _has_mirrors(owner.reader.path):
            return False
        if owner.node not in self._type_fields:
            fields = filter(None, flow.fields([owner], is_request=False))
            self._type_fields[owner.node] = {each.name for each in fields}
        own = self._type_fields[owner.node]
        return len(own & {name, *schema.fields}) >= max(1, _MIRRORED_SHARE * len(own))


def _senders(sent: Sent, name: str, schema: Schema) -> Iterator[User]:
    """Yield the keys of a body that have a name.

    A type's member counts only where the body is of just that type, and no part of a response.
    """
    flow, values = sent
    is_round_trip = any(isinstance(each, Reply) for each in values)
    types = [each for each in values if isinstance(each, Code) and not is_round_trip]
    own = {part for each in types for part in flow.parts(each, is_request=True)}
    for field in flow.fields(values, is_request=True):
        is_sent = field and field.name == name and field != schema.fields.get(name)
        if field and is_sent and (field in own or not field.is_member):
            yield User(field.at.reader.path, field.at.line, "write")


def _has_mirrors(path: str) -> bool:
    return language_name(path) == "typescript"


def _descend(flow: Flow, values: Values, steps: tuple[str, ...]) -> Values:
    for step in steps:
        values = flow.member(values, step)
    return values


def _is_plain(endpoint: Endpoint, request: Request) -> bool:
    """Return whether a request is for a view set's list or item, and not one of its actions."""
    if not endpoint.route.endswith("...}"):
        return True
    last = urls.fixed_segments(endpoint.route)[-1:]
    rest = request.url.path.rpartition(f"/{last[0]}")[2] if last else ""
    return rest.count("/") < 2 and not re.fullmatch(r"/[a-z_-]+", rest)


def _locate(
    objects: dict[Place, Schema], steps: tuple[str, ...], name: str, asked: Place
) -> Place | None:
    """Return the object in a response that some steps from the request's result lead to.

    A client may give the body itself, or an envelope around it. `name` is the field that is read
    next, which decides where both could be meant. The object `asked` has it, or had it.
    """
    if PARSED in steps:
        readings = [steps[len(steps) - steps[::-1].index(PARSED) :]]
    elif steps[:1] in (("data",), ("body",)):
        readings = [steps[1:], steps]
    else:
        readings = [] if (steps or (name,))[0] in _ENVELOPE else [steps]
    # REST framework puts a page of a list under `results`.
    readings += [each[1:] for each in readings if each[:1] == ("results",)]
    places = [place for each in readings if (place := (RESPONSE, *each)) in objects]
    having = (place for place in places if place == asked or name in objects[place].fields)
    return next(having, places[0] if places else None)
