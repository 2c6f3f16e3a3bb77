"""Reads the routes of Flask, FastAPI and Django, and the calls of Python's HTTP clients."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, ClassVar

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.collector import named_children
from codegraph.languages.core.routes.declared import Group, Mount, Request, Route, Router
from codegraph.languages.core.routes.reader import (
    ROOT_SETTING,
    Call,
    RouteReader,
    ancestors,
    line_of,
    lines_of,
)
from codegraph.languages.core.routes.urls import ANY, HOLE, VERBS, join_url
from codegraph.languages.core.tokens import text_of

if TYPE_CHECKING:
    from codegraph.languages.core.routes.flow import Flow

_VERBS = "|".join(VERBS)
_DJANGO = ("path", "re_path", "url")
_PATTERNS = "urlpatterns"
_REGEX_GROUP = lazy_regex(r"\((?:\?P<(\w+)>)?(?:[^()]|\([^()]*\))*\)[?*+]?|(?:\[.*?\]|\\?.)[*+]")


class PythonReader(RouteReader):
    """Reads one Python file's routes and requests."""

    CALLS: ClassVar = {"call": "function"}
    MEMBERS: ClassVar = {"attribute": ("object", "attribute")}
    BINDINGS: ClassVar = {"assignment": ("left", "right")}
    FUNCTIONS = ("function_definition",)

    @staticmethod
    def flow_class() -> "type[Flow]":
        # Loaded late, since most changes touch no field.
        from codegraph.languages.python.flow import PythonFlow

        return PythonFlow

    def declarations(self) -> Iterator[Route | Mount]:
        for call in self.calls(f"{_VERBS}|route|api_route|add_url_rule|add_api_route"):
            yield from self._routes(call)
        for call in self.calls("add_resource"):
            yield from self._resource(call)
        for call in self._wrapped_decorators():
            yield from self._routes(call)
        for call in self.calls("include_router|register_blueprint|mount"):
            yield from self._mounts(call)
        if _PATTERNS.encode() in self.source:
            for call in self.calls("|".join(_DJANGO)):
                yield from self._patterns(call)
            yield from self._joined_lists()
        if b"rest_framework" in self.source:
            for call in self.calls("register"):
                yield from self._view_set(call)

    def group_from(self, call: Call, depth: int) -> Group | None:
        prefix = call.keywords.get("prefix") or call.keywords.get("url_prefix")
        if call.name == "Api" and (app := call.argument(0, "app")):
            # Flask-RESTful adds its routes to the application or blueprint that it is given.
            group = self.group(app, depth)
            return group._replace(prefix=join_url(group.prefix, self.text(prefix)))
        return Group(self.router_at(call.node), self.text(prefix)) if prefix else None

    def _wrapped_decorators(self) -> Iterator[Call]:
        """Yield `router.get("/a")` for a decorator such as `@guarded(router.get, "/a")`."""
        for leaf in self.find_tokens(rf"(?:{_VERBS}|route|api_route)(?=\s*+,)"):
            member, _, node = [*islice(ancestors(leaf), 3), None, None][:3]
            call = node and self.call(node)
            if call and member and member.type == "attribute" and call.arguments[:1] == [member]:
                yield call._replace(
                    receiver=member.children[0], name=text_of(leaf), arguments=call.arguments[1:]
                )

    def _routes(self, call: Call) -> Iterator[Route]:
        decorator = call.node.parent
        decorated = decorator.parent if decorator and decorator.type == "decorator" else None
        rule = call.argument(0, "path", "rule")
        if not (call.receiver and rule and (decorated or call.name.startswith("add_"))):
            return
        path = self.text(rule)
        if path and "/" not in path:  # As in `@mock.patch("shop.tax")`.
            return
        if listed := call.keywords.get("methods"):
            reader, methods = self.follow(listed)
            verbs = [reader.method(each) for each in named_children(methods)] or [ANY]
        elif call.name in VERBS:
            verbs = [call.name.upper()]
        else:
            verbs = [ANY if ".as_view(" in text_of(call.node) else "GET"]
        group, lines = self.group(call.receiver), lines_of(decorated or call.node)
        for method in verbs:
            yield Route(group, method, path, call.line, lines, bool(decorated))

    def _resource(self, call: Call) -> Iterator[Route]:
        """Yield the routes of Flask-RESTful's `api.add_resource(Handler, "/a", "/b")`."""
        for path in map(self.text, call.arguments[1:]):
            if call.receiver and path.startswith("/"):
                yield Route(self.group(call.receiver), ANY, path, call.line, lines_of(call.node))

    def _mounts(self, call: Call) -> Iterator[Mount]:
        if call.name == "mount":
            prefix, child = call.argument(0, "path"), call.argument(1, "app")
        else:
            prefix = call.keywords.get("prefix") or call.keywords.get("url_prefix")
            child = call.argument(0, "router", "blueprint")
        if call.receiver and child:
            parent, replaces = self.group(call.receiver), "url_prefix" in call.keywords
            yield Mount(parent, self.group(child).router, self.text(prefix), call.line, replaces)

    def _patterns(self, call: Call) -> Iterator[Route | Mount]:
        view = call.argument(1, "view")
        if view is None:
            return
        group, inner = self._list_around(call.node), self.call(view)
        if not inner or inner.name != "include":
            yield Route(group, ANY, self._pattern(call), call.line, lines_of(call.node))
        elif inner.arguments and (child := self._included(inner.arguments[0])):
            yield Mount(group, child, self._pattern(call), call.line)

    def _joined_lists(self) -> Iterator[Mount]:
        """Yield the mounts made by `urlpatterns += router.urls`, or by importing another list."""
        own = Router(self.path, 0, _PATTERNS)
        for leaf in self.find_tokens(rf"{_PATTERNS}(?=\s*(?:[+:].*?)?=|\.extend)"):
            statement = next((a for a in ancestors(leaf) if a.type.endswith("statement")), leaf)
            for each in self._operands(
                named_children(statement)[0] if named_children(statement) else leaf
            ):
                if (child := self._included(each)) and child != own:
                    yield Mount(Group(own), child, "", line_of(each))
        definition = self.project.definition_of(self.path, [_PATTERNS])
        if definition and definition[0] != self.path:
            yield Mount(Group(own), Router(definition[0], 0, definition[1]), "", 1)

    def _operands(self, node: Node) -> Iterator[Node]:
        """Yield the names in an expression, apart from those within a URL pattern."""
        call = self.call(node)
        if self.name_parts(node):
            yield node
        elif not (call and call.name in _DJANGO):
            for each in call.arguments if call else named_children(node):
                yield from self._operands(each)

    def is_unmounted(self, router: Router, settings: Iterable[RouteReader]) -> bool:
        if router.line or router.label != _PATTERNS:
            return False
        roots = [each.text(value) for each in settings for value in each.values_named(ROOT_SETTING)]
        module = "." + router.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return bool(roots) and not any(HOLE in r or module.endswith(f".{r}") for r in roots)

    def _pattern(self, call: Call) -> str:
        path = self.text(call.argument(0, "route"))
        if call.name == "path":
            return path
        plain = _REGEX_GROUP.sub(lambda found: f"{{{found[1] or ''}}}", path)
        return re.sub(r"[\\^$?]", "", plain)

    def _list_around(self, node: Node) -> Group:
        """Return the list that holds a URL pattern, with the prefixes of the enclosing patterns."""
        name, prefix = _PATTERNS, ""
        for ancestor in ancestors(node):
            if (call := self.call(ancestor)) and call.name in _DJANGO:
                prefix = join_url(self._pattern(call), prefix)
            elif ancestor.type in ("assignment", "augmented_assignment"):
                name = text_of(ancestor.children[0])
        return Group(Router(self.path, 0, name), prefix)

    def _included(self, node: Node) -> Router | None:
        if node.type == "tuple" and named_children(node):
            return self._included(named_children(node)[0])
        steps = [ex.imported(self.text(node))] if node.type == "string" else self.name_parts(node)
        if definition := steps and self.project.definition_of(self.path, steps):
            return Router(definition[0], 0, definition[1] or _PATTERNS)
        is_router = steps[1:] and steps[-1] == "urls"
        return self.group(node.children[0]).router if is_router else None

    def _view_set(self, call: Call) -> Iterator[Route]:
        if call.receiver and len(call.arguments) > 1 and call.arguments[0].type == "string":
            group = self.group(call.receiver)
            path = join_url(self._pattern(call), "{rest...}")
            yield Route(group, ANY, path, call.line, lines_of(call.node))

    def find_requests(self) -> Iterator[Request | None]:
        for call in self.calls(f"{_VERBS}|request|stream|open"):
            is_decorator = call.node.parent and call.node.parent.type == "decorator"
            names_method = call.name in ("request", "stream")
            url = call.argument(1 if names_method else 0, "url", "path")
            if is_decorator or not (url and call.receiver and self.is_client(call.receiver)):
                continue
            if "factory" in text_of(call.receiver).lower():  # It builds a request, and sends none.
                continue
            if call.name in VERBS:
                method = call.name.upper()
            else:
                method_node = (
                    call.argument(0, "method") if names_method else call.keywords.get("method")
                )
                method = self.method(method_node)
            if request := self.request(method, url, call.line, self._base(call.receiver)):
                yield request._replace(call=call.node)
        for call in self.calls("assertRedirects"):  # Django's fetches the page that it expects.
            url = call.argument(1, "expected_url")
            if url and "fetch_redirect_response" not in call.keywords:
                yield self.request("GET", url, call.line, self._base(call.node))
        yield from map(self._opened_url, self.calls("urlopen"))

    def _opened_url(self, call: Call) -> Request | None:
        """Return the request of `urlopen`, which takes a URL or a `Request`."""
        target = call.argument(0, "url")
        reader, origin = self.follow(target) if target else (self, call.node)
        built = reader.call(origin)
        if not (built and built.name == "Request"):
            reader, built = self, call
        method = "POST" if built.argument(1, "data") or call.argument(1, "data") else "GET"
        if "method" in built.keywords:
            method = reader.method(built.keywords["method"])
        return reader.request(method, built.argument(0, "url"), call.line)

    def _base(self, client: Node) -> str:
        reader, origin = self.follow(client)
        creation = reader.call(origin)
        if creation and "base_url" in creation.keywords:
            return reader.text(creation.keywords["base_url"])
        # A client that is handed to a test starts at the root of the application.
        return "" if creation or "test" in self.path else HOLE
