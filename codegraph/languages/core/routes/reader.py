"""The base of all route readers: it finds calls, and follows names to their values."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

from tree_sitter import Node

from codegraph.base.memo import memo, memoized
from codegraph.base.regex import lazy_regex
from codegraph.languages import extension_of, language_name, language_of
from codegraph.languages.core import values
from codegraph.languages.core.collector import named_children
from codegraph.languages.core.evaluator import Evaluator
from codegraph.languages.core.expressions import STEP
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.routes.declared import (
    Group,
    Middleware,
    Mount,
    Request,
    Route,
    Router,
)
from codegraph.languages.core.routes.urls import ANY, HOLE, VERBS, parse_url, truncate
from codegraph.languages.core.tokens import text_of

if TYPE_CHECKING:
    from codegraph.languages.core.routes.flow import Flow

ROOT_SETTING = "ROOT_URLCONF"

_MAX_DEPTH = 12
_WRAPPERS = (
    *("parenthesized_expression", "await", "await_expression", "as_expression"),
    *("satisfies_expression", "non_null_expression", "expression_list"),
)
_STRINGS = ("string", "string_literal")
_CONTAINERS = ("statement", "clause", "declaration", "block", "statement_list", "spec_list")
_ROUTE = lazy_regex(
    rf"(?i){'|'.join(VERBS)}|all|any|on|\w*(?:route|path|rule)|url|register|handle\w*"
)
_CLIENT = lazy_regex(
    r"axios|client|api|http|request|session|agent|fetch|instance|server|app|\b(?:ky|got|a?c|\$)$",
    re.IGNORECASE,
)


class Call(NamedTuple):
    """A call, split into its receiver, name and arguments."""

    node: Node
    receiver: Node | None
    name: str
    arguments: list[Node]
    keywords: dict[str, Node]
    line: int

    def argument(self, position: int, *keywords: str) -> Node | None:
        """Return the argument with one of these keywords, or else the one at this position."""
        given = (self.keywords[each] for each in keywords if each in self.keywords)
        return next(given, self.arguments[position] if position < len(self.arguments) else None)


class Project(Protocol):
    """Looks up names in other files. `steps` are those of an expression in `expressions`."""

    def value_of(self, path: str, steps: Sequence[str]) -> "FileNode | None":
        """Return the node that is assigned to a name."""

    def definition_of(self, path: str, steps: Sequence[str]) -> tuple[str, str] | None:
        """Return the file and the symbol that define a name. The symbol is "" for a module."""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def lines_of(node: Node) -> range:
    return range(line_of(node), node.end_point[0] + 2)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _field_pair(node: Node, table: Mapping[str, tuple[str, str]]) -> tuple[Node, Node] | None:
    fields = [node.child_by_field_name(each) for each in table.get(node.type, ())]
    return (fields[0], fields[1]) if fields and fields[0] and fields[1] else None


class RouteReader:
    """Reads one file's routes and requests. The tables map node types to their field names."""

    CALLS: ClassVar[Mapping[str, str]]  # What is called.
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]]  # The owner, and the member's name.
    BINDINGS: ClassVar[Mapping[str, tuple[str, str]]]  # The name, and its value.
    FUNCTIONS: ClassVar[tuple[str, ...]]

    def __init__(self, path: str, source: bytes, root: Node, project: Project) -> None:
        self.path, self.source, self.root, self.project = path, source, root, project
        self._scopes: dict[Node, dict[str, list[Node]]] = {}
        self._fields: dict[str, list[Node]] = memo()
        self._texts: dict[tuple[Node, int], str] = {}

    def declarations(self) -> Iterator[Route | Mount]:
        """Yield the file's routes and mounts."""
        raise NotImplementedError

    def find_requests(self) -> Iterator[Request | None]:
        """Yield the file's requests, or None for a call that turns out not to be one."""
        raise NotImplementedError

    @staticmethod
    def flow_class() -> "type[Flow] | None":
        """Return the class that follows the fields of requests and responses, if there is one."""
        return None

    def is_unmounted(self, router: Router, settings: Iterable["RouteReader"]) -> bool:
        """Return whether the files that set `ROOT_SETTING` all name other routers."""
        return False

    def find_middleware(self) -> Iterator[Middleware]:
        """Yield the file's middleware."""
        return iter(())

    @memoized
    def middleware(self) -> list[Middleware]:
        return list(self.find_middleware())

    def prefixed_groups(self) -> Iterator[Group]:
        """Yield the routers that are created with a prefix."""
        for call in self.calls("APIRouter|Blueprint|basePath"):
            if (group := self.group(call.node)).prefix:
                yield group

    @memoized
    def _declared(self) -> list[Route | Mount]:
        return list(self.declarations())

    @memoized
    def routes(self) -> list[Route]:
        return [each for each in self._declared if isinstance(each, Route)]

    @memoized
    def mounts(self) -> list[Mount]:
        return [each for each in self._declared if isinstance(each, Mount)]

    @memoized
    def requests(self) -> list[Request]:
        return list(filter(None, self.find_requests()))

    def find_tokens(self, pattern: str, within: tuple[int, int] | None = None) -> Iterator[Node]:
        """Yield the tokens that match. Searching the bytes is far quicker than walking the tree."""
        whole = re.compile(rf"(?:{pattern})(?![\w$])".encode())
        for found in whole.finditer(self.source, *(within or (0, len(self.source)))):
            leaf = self.root.descendant_for_byte_range(*found.span())
            if leaf and leaf.byte_range == found.span() and "string" not in leaf.type:
                yield leaf

    def calls(self, names: str) -> Iterator[Call]:
        """Yield the calls whose name matches the pattern `names`."""
        for leaf in self.find_tokens(rf"(?:{names})(?=\s*[(<])"):
            for node, _ in zip(ancestors(leaf), range(3), strict=False):
                if call := self.call(node):
                    arguments = node.child_by_field_name("arguments")
                    is_callee = arguments and leaf.end_byte <= arguments.start_byte
                    if is_callee and call.name == text_of(leaf):
                        yield call
                    break

    def route_call(self, line: int) -> Node | None:
        """Return the call that declares the route on a line."""
        start = sum(len(each) + 1 for each in self.source.split(b"\n", line)[: line - 1])
        within = (start, self.source.find(b"\n", start) % (len(self.source) + 1))
        for leaf in self.find_tokens(r"\w++(?=\s*+[(<])", within):
            calls = filter(None, map(self.call, islice(ancestors(leaf), 2)))
            if (call := next(calls, None)) and call.line == line:
                is_decorator = call.node.parent and call.node.parent.type == "decorator"
                if is_decorator or _ROUTE.fullmatch(call.name):
                    return call.node
        return None

    def call(self, node: Node) -> Call | None:
        """Split a node into the parts of a call, or return None if it is not one."""
        callee = (
            node.child_by_field_name(self.CALLS[node.type]) if node.type in self.CALLS else None
        )
        if callee is None:
            return None
        # With type arguments, the TypeScript grammar takes `await` for a part of the callee.
        callee = named_children(callee)[0] if callee.type == "await_expression" else callee
        receiver, name = _field_pair(callee, self.MEMBERS) or (
            node.child_by_field_name("object"),
            callee,
        )
        positional, keywords = [], {}
        for each in named_children(node.child_by_field_name("arguments")):
            if each.type == "keyword_argument":
                keywords[text_of(each.children[0])] = each.children[-1]
            else:
                positional.append(each)
        return Call(node, receiver, text_of(name), positional, keywords, line_of(name))

    def name_parts(self, node: Node) -> list[str]:
        """Return the names in `a.b.c`, or an empty list for any other expression."""
        if member := _field_pair(node, self.MEMBERS):
            owner = self.name_parts(member[0])
            return [*owner, text_of(member[1])] if owner else []
        return [text_of(node)] if node.type in ("identifier", "this") else []

    def entries(self, node: Node) -> dict[str, Node]:
        """Return the values of an object or dictionary literal, by key."""
        found = {}
        for each in named_children(node) if node.type in ("object", "dictionary") else ():
            key = each.children[0] if each.type == "pair" else each
            found[text_of(key).strip("\"'")] = each.child_by_field_name("value") or each
        return found

    def follow(self, node: Node, depth: int = 0) -> "FileNode":
        """Return the expression that a name stands for. A parameter stands for its function."""
        resolved = self._follow_once(node, depth + 1) if depth < _MAX_DEPTH else None
        return (
            resolved.reader.follow(resolved.node, depth + 1) if resolved else FileNode(self, node)
        )

    def _follow_once(self, node: Node, depth: int) -> "FileNode | None":
        if node.type in _WRAPPERS and named_children(node):
            return FileNode(self, named_children(node)[0])
        if node.type in ("identifier", "shorthand_property_identifier"):
            value = self._bound_value(node)
            return (
                FileNode(self, value)
                if value
                else self.project.value_of(self.path, [text_of(node)])
            )
        member, steps = _field_pair(node, self.MEMBERS), self.name_parts(node)
        if not member or not steps:
            return None
        if steps[0] in ("self", "this", "cls") and len(steps) == 2:
            if steps[1] not in self._fields:
                self._fields[steps[1]] = list(self.values_named(steps[1]))
            values = self._fields[steps[1]]
            return FileNode(self, values[0]) if len(values) == 1 else None
        if found := self.project.value_of(self.path, steps):
            return found
        reader, owner = self.follow(member[0], depth)
        value = reader.entries(owner).get(steps[-1])
        return FileNode(reader, value) if value else None

    def values_named(self, name: str, within: tuple[int, int] | None = None) -> Iterator[Node]:
        """Yield each value that is assigned to this name, and each function defined with it."""
        for leaf in self.find_tokens(rf"{re.escape(name)}(?![.,)])", within):
            named = leaf.parent if leaf.parent and leaf.parent.type in self.MEMBERS else leaf
            if (parent := named.parent) is None:
                continue
            if parent.type in self.FUNCTIONS and parent.child_by_field_name("name") == leaf:
                yield parent
            elif (pair := _field_pair(parent, self.BINDINGS)) and pair[0] == named:
                yield pair[1]
            elif leaf.type == "default" and (value := parent.child_by_field_name("value")):
                yield value

    def _bound_value(self, use: Node) -> Node | None:
        for scope in ancestors(use):
            is_scope = scope.type in (*self.FUNCTIONS, "class_body") or scope == self.root
            if is_scope and (values := self._names_in(scope).get(text_of(use))):
                earlier = [each for each in values if each.end_byte <= use.start_byte]
                return earlier[-1] if earlier else values[0]
        return None

    def _names_in(self, scope: Node) -> dict[str, list[Node]]:
        if scope in self._scopes:
            return self._scopes[scope]
        names = self._scopes[scope] = {}
        single = scope.child_by_field_name("parameter")  # As in `id => ...`.
        for each in [single] if single else named_children(scope.child_by_field_name("parameters")):
            names[re.split(r"\W", text_of(each))[0]] = [scope]
        stack = named_children(scope)[::-1]
        while stack:
            node = stack.pop()
            if pair := _field_pair(node, self.BINDINGS):
                names.setdefault(text_of(pair[0]), []).append(pair[1])
            elif node.type.endswith(_CONTAINERS) and node.type not in self.FUNCTIONS:
                stack += named_children(node)[::-1]
        return names

    def returned_value(self, call: Call, *, only: bool = False) -> "FileNode | None":
        """Return the expression that a called function returns at its end.

        With `only`, the function must do nothing else.
        """
        callee = call.node.child_by_field_name(self.CALLS[call.node.type])
        reader, function = self.follow(callee) if callee else (self, call.node)
        body = function.child_by_field_name("body") if function.type in reader.FUNCTIONS else None
        if body and not body.type.endswith(("block", "body")):  # An arrow function's expression.
            return FileNode(reader, body)
        statements = named_children(body)
        if statements and statements[0].type == "statement_list":
            statements = named_children(statements[0])
        *before, last = statements or [function]
        if only and any(
            named_children(each)[0].type != "string" for each in before if named_children(each)
        ):
            return None
        is_return = last.type == "return_statement" and named_children(last)
        return FileNode(reader, named_children(last)[0]) if is_return else None

    def group(self, node: Node, depth: int = 0) -> Group:
        """Return the router that an expression refers to, with its prefix."""
        reader, origin = self.follow(node)
        call = reader.call(origin) if depth < 10 * _MAX_DEPTH else None
        if call and (result := reader.group_from(call, depth + 1)):
            return result
        if call and (resolved := reader.returned_value(call)):
            return resolved.reader.group(resolved.node, depth + _MAX_DEPTH)
        return Group(reader.router_at(origin))

    def group_from(self, call: Call, depth: int) -> Group | None:
        """Return the router that a call creates or derives from another, if it does."""
        return None

    def router_at(self, node: Node) -> Router:
        return Router(self.path, line_of(node), f"{node.start_byte}-{node.end_byte}")

    def is_parameter(self, router: Router) -> bool:
        """Return whether a router of this file is one that a function is handed."""
        start, _, end = router.label.partition("-")
        node = self.root.descendant_for_byte_range(int(start), int(end)) if router.line else None
        return bool(node and node.type in self.FUNCTIONS)

    def text(self, node: Node | None, depth: int = 0) -> str:
        """Return the string that an expression gives, with a `HOLE` for each unknown part."""
        if node is None:
            return ""
        if depth >= _MAX_DEPTH:
            return HOLE
        reader, value = self.follow(node)
        if (value, depth) not in reader._texts:
            reader._texts[value, depth] = truncate(reader._text(value, depth + 1))
        return reader._texts[value, depth]

    def _text(self, node: Node, depth: int) -> str:
        inner = named_children(node)
        if node.type == "concatenated_string":
            return "".join(self._text(each, depth) for each in inner)
        if node.type.endswith(_STRINGS):
            return "".join(self._fragment(each, depth) for each in inner)
        operator = node.child_by_field_name("operator") if len(inner) == 2 else None
        if operator and operator.type in ("+", "%"):
            right = self.text(inner[1], depth) if operator.type == "+" else ""
            return self.text(inner[0], depth) + right
        call = self.call(node)
        if call and call.name in ("format", "Sprintf"):
            is_method = call.receiver and text_of(call.receiver) not in ("fmt", "String")
            return self.text(call.receiver if is_method else call.argument(0), depth)
        if call and call.name == "replace" and self.text(call.argument(0), depth)[:1] == "{":
            return self.text(call.receiver, depth)  # It fills a parameter, as `format` does.
        if call and call.name in ("URL", "urljoin"):
            return self.text(call.argument(1 if call.name == "urljoin" else 0), depth)
        resolved = self.returned_value(call, only=True) if call else None
        result = resolved.reader.text(resolved.node, depth) if resolved else HOLE
        # A result with no slash is one segment of the path, so it counts as a parameter.
        return result if "/" in result else HOLE

    def _fragment(self, node: Node, depth: int) -> str:
        if node.type in ("interpolation", "template_substitution"):
            return self.text(named_children(node)[0], depth) if named_children(node) else HOLE
        return "" if node.type in ("string_start", "string_end") else text_of(node)

    def method(self, node: Node | None) -> str:
        """Return the HTTP method in `"post"`, or in a constant such as `http.MethodPost`."""
        verb = self.text(node)
        if node and verb == HOLE and len(self.name_parts(node)) > 1:
            verb = self.name_parts(node)[-1].removeprefix("Method")
        return verb.upper() if verb.lower() in VERBS else ANY

    def is_client(self, receiver: Node) -> bool:
        """Return whether a receiver's name or origin suggests an HTTP client.

        A map has `get` too.
        """
        if _CLIENT.search(text_of(receiver)[-80:]):
            return True
        reader, origin = self.follow(receiver)
        call = reader.call(origin)
        callee = origin.child_by_field_name(reader.CALLS[origin.type]) if call else None
        return bool(callee and _CLIENT.search(text_of(callee)[-80:]))

    def request(self, method: str, url: Node | None, line: int, base: str = "") -> Request | None:
        """Build a request, or return None if the URL is not a path on our own host.

        A `base` of `HOLE` means that the client may have a base URL.
        """
        # A base may end in the slash, as in `${base}users`.
        text = re.sub(rf"^{HOLE}(?=[a-z])", f"{HOLE}/", self.text(url))
        if not text or ("/" not in text and not base.strip(HOLE)):
            return None
        is_whole = "://" in text or not base or (base == HOLE and text.startswith(f"{HOLE}/"))
        found = parse_url(text if is_whole else f"{base}/{text.lstrip('/')}")
        return Request(method, found, line) if found else None


class FileNode(NamedTuple):
    """A syntax node, with the reader of the file that it is in."""

    reader: RouteReader
    node: Node


class RouteReaders:
    """A cache of route readers for one snapshot, through which they resolve imported names."""

    def __init__(
        self, files: Files, source: Callable[[str], bytes], evaluator: Callable[[str], Evaluator]
    ) -> None:
        self._files, self._source, self._evaluator = files, source, evaluator
        self._readers: dict[str, RouteReader | None] = memo()

    def for_file(self, path: str) -> RouteReader | None:
        """Return a file's reader, or None if its language has none."""
        if path not in self._readers:
            self._readers[path] = self._open(path)
        return self._readers[path]

    def _open(self, path: str) -> RouteReader | None:
        reader_class = language_of(path).route_reader() if language_name(path) else None
        if reader_class is None:
            return None
        source = self._source(path)
        return reader_class(
            path, source, language_of(path).parse(source, extension_of(path)).root_node, self
        )

    def definition_of(self, path: str, steps: Sequence[str]) -> tuple[str, str] | None:
        evaluator = self._evaluator(path)
        value = evaluator.evaluate(path, STEP.join(steps))
        if value.kind == values.MODULE:
            value = evaluator.resolver.module_value(value)
        if value.kind == values.MODULE:
            return value.path, ""
        return (value.path, value.name) if value.kind == values.SYMBOL else None

    def value_of(self, path: str, steps: Sequence[str]) -> FileNode | None:
        defining_path, name = self.definition_of(path, steps) or ("", "")
        defined = self._files.outline(defining_path).definitions.get(name) if name else None
        reader = self.for_file(defining_path) if defined and defined.kind != "class" else None
        if not (reader and defined and defined.spans):
            return None
        start, _, end, _, _ = defined.spans[0]
        found = (
            value
            for word in (defined.short_name, "exports")  # `module.exports` is the default export.
            for value in reader.values_named(word, (start, end))
        )
        return next((FileNode(reader, value) for value in found), None)
