"""Reads the routes of Express, Hono and Next.js, and the calls of JavaScript's HTTP clients."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from tree_sitter import Node

from codegraph.languages.core import expressions as ex
from codegraph.languages.core.collector import named_children
from codegraph.languages.core.routes.declared import (
    Group,
    Middleware,
    Mount,
    Request,
    Route,
    Router,
)
from codegraph.languages.core.routes.reader import Call, FileNode, RouteReader, line_of, lines_of
from codegraph.languages.core.routes.urls import ANY, HOLE, VERBS, join_url
from codegraph.languages.core.tokens import text_of

if TYPE_CHECKING:
    from codegraph.languages.core.routes.flow import Flow

_VERBS = "|".join(VERBS)
_ROUTE_METHODS = (*VERBS, "all", "on")
_CHAINED = (*_ROUTE_METHODS, "use", "route", "basePath", "onError", "notFound")
_MAKES_ROUTER = re.compile(r"express|\w*Router|\w*Hono|[Ff]astify|createApp")
_NAMED_AS_ROUTER = re.compile(r"(?:app|router|routes?|server|fastify)$", re.IGNORECASE)
_REQUEST_FUNCTIONS = (
    r"(?<![\w$])[\w$]*(?:[Ff]etch|[Rr]equest|[Aa]xios)\w*|api\w*|http|ky|got|ajax|inject|useSWR"
)
_NAMED_DEFAULT = r"=\s*(?!(?:true|false|null|undefined)\b)[A-Za-z_$]"
_NEXT_HANDLER = re.compile(r"(?:^|/)app/((?:.*/)?)route\.\w+$")
_NEXT_PAGE = re.compile(r"(?:^|/)pages/(api/.*?)(?:/?\bindex)?\.\w+$")
_MAX_CHAIN_LENGTH = 100


class JavaScriptReader(RouteReader):
    """Reads one JavaScript or TypeScript file's routes and requests."""

    CALLS: ClassVar = {"call_expression": "function", "new_expression": "constructor"}
    MEMBERS: ClassVar = {"member_expression": ("object", "property")}
    BINDINGS: ClassVar = {
        "variable_declarator": ("name", "value"),
        "assignment_expression": ("left", "right"),
        "public_field_definition": ("name", "value"),
        "field_definition": ("property", "value"),
        "pair": ("key", "value"),
    }
    FUNCTIONS = (
        "function_declaration",
        "function_expression",
        "arrow_function",
        "method_definition",
    )

    def _follow_once(self, node: Node, depth: int) -> FileNode | None:
        call = self.call(node)
        if call and call.name == "require" and call.arguments:
            return self.project.value_of(self.path, [ex.imported(self.text(call.arguments[0]))])
        return super()._follow_once(node, depth)

    @staticmethod
    def flow_class() -> "type[Flow]":
        # Loaded late, since most changes touch no field.
        from codegraph.languages.typescript.flow import JavaScriptFlow

        return JavaScriptFlow

    def declarations(self) -> Iterator[Route | Mount]:
        yield from self._by_file_name()
        for call in self.calls("|".join((*_ROUTE_METHODS, "use", "route"))):
            if not (call.receiver and call.arguments and self._is_on_router(call)):
                continue
            if call.name in _ROUTE_METHODS:
                yield from self._routes(call, call.receiver)
            else:
                yield from self._mounts(call, call.receiver)

    def _by_file_name(self) -> Iterator[Route]:
        named = _NEXT_HANDLER.search(self.path) or _NEXT_PAGE.search(self.path)
        if named is None:
            return
        folders = re.sub(r"\([^/]*\)/|@[^/]*/", "", named[1])  # Groups and slots.
        path = re.sub(r"\[+(\.\.\.)?(\w+)\]+", lambda m: f"{{{m[2]}{m[1] or ''}}}", folders)
        group = Group(Router(self.path, 0, ""))
        for each in self.root.named_children if named.re is _NEXT_HANDLER else ():
            # `export * from` may pass on the handler of any method.
            if each.type == "export_statement" and each.children[1].type == "*":
                yield Route(group, ANY, path, line_of(each), lines_of(each), True)
        for leaf in self.find_tokens(_VERBS.upper() if named.re is _NEXT_HANDLER else "default"):
            statement = self.root.child_with_descendant(leaf)
            parent = leaf.parent
            if not (statement and parent and statement.type == "export_statement"):
                continue
            is_listed = parent.type in ("export_specifier", "object_pattern")
            if is_listed or parent == statement or parent.child_by_field_name("name") == leaf:
                method = ANY if text_of(leaf) == "default" else text_of(leaf)
                yield Route(group, method, path, line_of(leaf), lines_of(statement), True)

    def _is_on_router(self, call: Call) -> bool:
        """Return whether a call is made on a router and not on a client.

        `app.get("/x", handler)` and `api.get("/x", options)` look alike.
        """
        node, reader = call.receiver, self
        for _ in range(_MAX_CHAIN_LENGTH):
            if node is None:
                return False
            resolved = reader.follow(node)
            creation = resolved.reader.call(resolved.node)
            if creation and _MAKES_ROUTER.fullmatch(creation.name):
                return True
            if not (
                creation
                and creation.name in _CHAINED
                and isinstance(resolved.reader, JavaScriptReader)
            ):
                break
            node, reader = creation.receiver, resolved.reader
        has_handler = len(call.arguments) > 1 and call.arguments[-1].type != "object"
        is_named = node is not None and bool(_NAMED_AS_ROUTER.search(text_of(node)))
        return is_named and (has_handler or call.name == "use")

    def group_from(self, call: Call, depth: int) -> Group | None:
        if not (call.receiver and call.name in _CHAINED):
            return None
        group = self.group(call.receiver, depth)
        if call.name == "basePath" or (call.name == "route" and len(call.arguments) == 1):
            return group._replace(prefix=join_url(group.prefix, self.text(call.argument(0))))
        return group

    def _routes(self, call: Call, receiver: Node) -> Iterator[Route]:
        arguments, methods = call.arguments, [call.name.upper() if call.name in VERBS else ANY]
        if call.name == "on":
            methods = [self.method(each) for each in _elements(arguments[0])]
            arguments = arguments[1:]
        paths = self._paths(arguments)
        if not paths and call.name != "on":
            paths = self._paths_before(receiver)
        elif len(arguments) < 2:
            return
        group = self.group(receiver)
        lines = range(call.line, lines_of(call.node).stop)
        for method in methods:
            yield from (Route(group, method, each, call.line, lines) for each in paths)

    def _paths(self, arguments: Sequence[Node]) -> list[str]:
        texts = map(self.text, _elements(arguments[0]) if arguments else ())
        return [each for each in texts if each[:1] in "/*:" or "/" in each]

    def _paths_before(self, receiver: Node | None) -> list[str]:
        """Return the last paths earlier in the call chain, which a handler without a path takes."""
        while receiver and (call := self.call(receiver)):
            if call.name == "route":
                return [""]
            if call.name in _ROUTE_METHODS and (paths := self._paths(call.arguments)):
                return paths
            receiver = call.receiver
        return []

    def _mounts(self, call: Call, receiver: Node) -> Iterator[Mount]:
        paths = self._paths(call.arguments)
        # With no literal path, the first argument of `route` is an unknown prefix.
        is_unknown = not paths and len(call.arguments) > 1 and call.name == "route"
        for child in call.arguments[1:] if paths else call.arguments:
            if child.type not in self.FUNCTIONS:
                parent, router = self.group(receiver), self.group(child).router
                for prefix in paths or [HOLE if is_unknown else ""]:
                    yield Mount(parent, router, prefix, call.line)

    def find_middleware(self) -> Iterator[Middleware]:
        for call in self.calls("use"):
            if call.receiver and self._is_on_router(call):
                group, lines = self.group(call.receiver), range(call.line, lines_of(call.node).stop)
                for prefix in self._paths(call.arguments) or [""]:
                    yield Middleware(group.router, join_url(group.prefix, prefix), lines)

    def find_requests(self) -> Iterator[Request | None]:
        for call in self.calls(f"{_VERBS}|{_VERBS.upper()}|del|{_REQUEST_FUNCTIONS}"):
            is_verb = call.name.lower() in (*VERBS, "del")
            if not call.arguments:
                continue
            if is_verb and not (call.receiver and self.is_client(call.receiver)):
                continue
            if is_verb and self._is_on_router(call):
                continue
            if request := self._request(call, is_verb=is_verb):
                yield request._replace(call=call.node)

    def _request(self, call: Call, *, is_verb: bool) -> Request | None:
        # After a verb's URL comes the body, which may have a `url` of its own.
        arguments = [self.follow(each) for each in call.arguments[: 1 if is_verb else 2]]
        reader, last = arguments[-1]
        options = reader.entries(last)
        if is_verb:
            method = "DELETE" if call.name == "del" else call.name.upper()
        elif "method" in options:
            method = reader.method(options["method"])
        else:
            is_plain = len(arguments) == 1 or last.type == "object"
            is_spread = any(key.startswith("...") for key in options)
            is_standard = call.name in ("fetch", "Request", "request", "axios", "useSWR")
            is_get = is_plain and not is_spread and (is_standard or self._wraps_fetch(call))
            method = "GET" if is_get else ANY
        base = self._base(call)
        if url := options.get("url"):
            is_inline = reader is self and last in call.arguments
            return reader.request(method, url, line_of(url) if is_inline else call.line, base)
        # OpenAPI Generator's clients pass `{path, method}`. Node's `http.request` adds a host.
        first = self.entries(call.arguments[0])
        if {"path", "method"} <= first.keys() and first.keys().isdisjoint(("host", "hostname")):
            url = first["path"]
            return self.request(self.method(first["method"]), url, line_of(url), base)
        return self.request(method, call.arguments[0], call.line, base)

    def _wraps_fetch(self, call: Call) -> bool:
        """Return whether the called function calls `fetch`, and chooses no method for it."""
        callee = call.node.child_by_field_name("function")
        reader, function = self.follow(callee) if callee else (self, call.node)
        if function.type not in reader.FUNCTIONS or "method" in text_of(function).lower():
            return False
        leaves = reader.find_tokens(r"fetch(?=\()", function.byte_range)
        fetches = [inner for leaf in leaves if (inner := leaf.parent and reader.call(leaf.parent))]
        parameters = "".join(map(text_of, function.children_by_field_name("parameters")))
        # Options from anywhere but its caller may hold a method: a default, or a `Request`.
        if "new Request(" in text_of(function) or re.search(_NAMED_DEFAULT, parameters):
            return False
        given = (
            each for inner in fetches for one in inner.arguments[1:] for each in _spread_into(one)
        )
        return bool(fetches) and all(reader.follow(each).node == function for each in given)

    def _base(self, call: Call) -> str:
        is_bare = call.name in ("fetch", "Request")
        client = call.receiver or call.node.child_by_field_name("function")
        if is_bare or client is None:
            return ""
        reader, origin = self.follow(client)
        creation = reader.call(origin)
        for argument in creation.arguments[:1] if creation else ():
            settings_reader, settings = reader.follow(argument)
            for key, value in settings_reader.entries(settings).items():
                if key.lower() in ("baseurl", "prefixurl"):
                    return settings_reader.text(value)
        return "" if re.search(r"\bapp\b", text_of(client)) else HOLE


def _elements(node: Node) -> list[Node]:
    return named_children(node) if node.type == "array" else [node]


def _spread_into(node: Node) -> list[Node]:
    """Return what an object literal spreads, or any other expression itself."""
    if node.type != "object":
        return [node]
    return [each.children[-1] for each in named_children(node) if each.type == "spread_element"]
