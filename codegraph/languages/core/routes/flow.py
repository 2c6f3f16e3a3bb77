"""Follows values through code, to learn which fields an HTTP body has and who uses them.

The question is always asked backwards: what may this expression be? The answer is some `Value`s:
a part of a response, or the literal, type or class that describes an object. A list counts as its
items. Unlike the evaluator, this reads syntax trees, and looks at a function's callers.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple, Protocol

from tree_sitter import Node

from codegraph.base.memo import memo
from codegraph.languages.core.collector import named_children
from codegraph.languages.core.routes.declared import Request
from codegraph.languages.core.routes.reader import Call, RouteReader, line_of
from codegraph.languages.core.tokens import text_of

PARSED = "()"
"""The step of a `Reply` that parses its body, as `response.json()` does."""

_TYPE_BODIES = ("object_type", "interface_body", "class_body", "expression_statement")
_MAX_DEPTH, _MAX_WORK, _MAX_VALUES, _MAX_CALL_DEPTH, _MAX_STEPS = 90, 4000, 40, 6, 10


class Code(NamedTuple):
    """A syntax node, with its file's reader and the call in which it is evaluated."""

    reader: RouteReader
    node: Node
    frame: "Frame | None" = None

    def at(self, node: Node) -> "Code":
        return Code(self.reader, node, self.frame)

    def child(self, field: str) -> "Code | None":
        node = self.node.child_by_field_name(field)
        return self.at(node) if node else None

    @property
    def children(self) -> list["Code"]:
        return [self.at(each) for each in named_children(self.node)]

    @property
    def text(self) -> str:
        return text_of(self.node)

    @property
    def line(self) -> int:
        return line_of(self.node)


class Frame:
    """The arguments that one call gives a function, or one use gives a generic type."""

    def __init__(
        self, owner: Code, caller: Code, arguments: Sequence[Code], types: Sequence[Code] = ()
    ) -> None:
        self.owner, self.outer = owner.node, owner.frame
        self.arguments, self.types = arguments, types
        self.depth: int = caller.frame.depth + 1 if caller.frame else 1


class Reply(NamedTuple):
    """What is reached by taking some members, `steps`, from the result of a request in `path`."""

    path: str
    request: Request
    steps: tuple[str, ...] = ()


class Box(NamedTuple):
    """A library's wrapper, which has some values as its member `name`.

    If `may_be_bare`, the code may also get them without the wrapper.
    """

    name: str
    held: tuple["Value", ...]
    may_be_bare: bool = False


Value = Code | Reply | Box | None
"""None is a value of which nothing is known, and which may have any field."""
Values = tuple[Value, ...]


class Field(NamedTuple):
    """A field by the name that it has in JSON. `at` declares it, and `value` gives its content."""

    name: str
    at: Code
    value: Code | None = None
    is_required: bool = False

    @property
    def is_member(self) -> bool:
        """Whether a type or class declares it, and not a literal."""
        holder = self.at.node.parent
        return holder is not None and holder.type in _TYPE_BODIES


class FieldUse(NamedTuple):
    """A line that has the name of a field of one of the `owners`. `kind` is read, write or type."""

    line: int
    kind: str
    owners: Values


class Project(Protocol):
    """Looks across files for a `Flow`."""

    def declaration(self, path: str, steps: Sequence[str]) -> Code | None:
        """Return the name in the definition that a dotted name in a file refers to."""

    def target(self, path: str, name: Node) -> Code | None:
        """Return the name in the definition that the graph links a name to."""

    def references(self, path: str, name: Node) -> Iterable[Code]:
        """Yield the names in other files that may refer to the definition of this name."""


class Flow:
    """Finds what the expressions of one language may be, in one snapshot."""

    SETTINGS: ClassVar[tuple[str, ...]] = ()
    """The members of a class that are no fields, but decide which fields a body has."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: dict[Code, Values] = memo()
        self._active: dict[Code, int] = {}  # What is being evaluated, with its depth.
        self._work = 0
        self._cut_at = _MAX_DEPTH  # The least depth to which a circle has led back.
        self._members: dict[Code, tuple[dict[str, Field], list[Value]]] = memo()
        self._requests: dict[RouteReader, dict[Node | None, Request]] = memo()

    def evaluate(self, code: Code) -> Iterable[Value]:
        """Yield what an expression, a type or a declared name may be."""
        raise NotImplementedError

    def parts(self, code: Code, *, is_request: bool) -> Iterable[Field | Value]:
        """Yield an object's own fields, and the values whose fields it has too."""
        raise NotImplementedError

    def admits(self, code: Code, name: str) -> bool:
        """Return whether an object takes over the field `name` from the values in its `parts`."""
        return True

    def type_name(self, code: Code) -> str:
        """Return the name of a class or type, or "" for any other value."""
        return ""

    def payload(self, route: Code, handler: Code | None, *, is_request: bool) -> Iterable[Value]:
        """Yield what a route takes as its body, or answers with.

        `route` is the call that declares it, and `handler` the name of a function that it adorns.
        """
        raise NotImplementedError

    def body(self, call: Code) -> Iterable[Value]:
        """Yield what a request sends."""
        return ()

    def uses(self, reader: RouteReader, name: str) -> Iterable[FieldUse]:
        """Yield the places in a file that name a field."""
        return ()

    def declared_types(self, call: Code) -> Iterable[tuple[tuple[str, ...], Values]]:
        """Yield the types that the code around a request gives its result, each with its steps."""
        return ()

    def values(self, *codes: Code | None) -> Values:
        """Return all that some expressions may be."""
        found = (value for code in codes if code for value in self._values(code))
        distinct = tuple(dict.fromkeys(found))
        return distinct if len(distinct) <= _MAX_VALUES else (*distinct[:_MAX_VALUES], None)

    def _values(self, code: Code) -> Values:
        if code in self._known:
            return self._known[code]
        self._work = self._work + 1 if self._active else 0
        is_too_far = len(self._active) > _MAX_DEPTH or self._work > _MAX_WORK
        if is_too_far or code in self._active:
            self._cut_at = -1 if is_too_far else min(self._cut_at, self._active[code])
            return (None,) if is_too_far else ()
        if code.frame and code.frame.depth > _MAX_CALL_DEPTH:
            return (None,)
        depth = self._active[code] = len(self._active)
        outer, self._cut_at = self._cut_at, depth
        try:
            found = tuple(self.evaluate(code))
        except (IndexError, RecursionError):  # Error recovery can give a node any shape.
            found = (None,)
        finally:
            del self._active[code]
        if self._is_final(depth, outer):
            self._known[code] = found
        return found

    def _is_final(self, depth: int, outer_cut: int) -> bool:
        """Return whether the result just found at a depth is the same for every question.

        It is not if a limit cut it short, or if a circle led back to what asked for it.
        """
        is_final, self._cut_at = self._cut_at >= depth, min(outer_cut, self._cut_at)
        return is_final

    def fields(self, values: Iterable[Value], *, is_request: bool) -> Iterator[Field | None]:
        """Yield the fields of some values, and None if they may have others."""
        queue: list[tuple[Value, tuple[Code, ...]]] = [(each, ()) for each in values]
        seen = set()
        for value, via in queue:
            if not isinstance(value, Code):
                yield None
            elif value not in seen:
                seen.add(value)
                for part in self.parts(value, is_request=is_request):
                    if not isinstance(part, Field):
                        queue.append((part, (*via, value)))
                    elif all(self.admits(each, part.name) for each in via):
                        yield part

    def _search(self, values: Iterable[Value], name: str) -> Iterator[tuple[Value, Values | Field]]:
        """Yield each value in which a member is looked up, with what it has by that name."""
        queue = list(values)
        for value in queue:
            inner: Sequence[Value] = ()
            if isinstance(value, Box):
                if value.name == name:
                    yield value, value.held
                elif value.may_be_bare:
                    inner = value.held
            elif isinstance(value, Code):
                own, included = self._members_of(value)
                yield value, own.get(name, ())
                if name not in own and self.admits(value, name):
                    inner = included
            elif value and len(value.steps) < _MAX_STEPS:
                yield value, (value._replace(steps=(*value.steps, name)),)
            queue += [each for each in inner if each not in queue and len(queue) < 4 * _MAX_VALUES]

    def _members_of(self, code: Code) -> tuple[dict[str, Field], list[Value]]:
        """Return an object's `parts`: its own fields by name, and the others."""
        if code in self._members:
            return self._members[code]
        depth = len(self._active)
        outer, self._cut_at = self._cut_at, depth
        parts = list(self.parts(code, is_request=False))
        own = {each.name: each for each in parts if isinstance(each, Field)}
        found = own, [each for each in parts if not isinstance(each, Field)]
        if self._is_final(depth, outer):
            self._members[code] = found
        return found

    def owners(self, values: Iterable[Value], name: str) -> Values:
        """Return the values that a member may come from, with their bases and spread objects."""
        return tuple(owner for owner, _ in self._search(values, name))

    def member(self, values: Iterable[Value], name: str) -> Values:
        """Return what a member of some values may be. It is empty if none is known to have it."""
        found: list[Value] = []
        for _, held in self._search(values, name):
            found += self.values(held.value) if isinstance(held, Field) else held
        return tuple(dict.fromkeys(found))

    def identity(self, code: Code) -> Hashable:
        """Return what tells a type from others. `Page<User>` is not `Page<Team>`."""
        arguments = self.values(*code.frame.types) if code.frame else ()
        return code.node, frozenset(each.node for each in arguments if isinstance(each, Code))

    def request_at(self, call: Code) -> Request | None:
        """Return the request that a call sends, if it does."""
        if call.reader not in self._requests:
            self._requests[call.reader] = {each.call: each for each in call.reader.requests}
        return self._requests[call.reader].get(call.node)

    def is_complete(self, literal: Code) -> bool:
        """Return whether a value is an object literal to which no later statement adds a key."""
        holder = literal.node.parent
        if literal.node.type not in ("object", "dictionary") or holder is None:
            return False
        if holder.type not in literal.reader.BINDINGS or holder.type == "pair":
            return True
        name = re.escape(text_of(named_children(holder)[0]))
        edit = rf"\b{name}(?:(?:\[[^\n\]]*+\]|\.\w++| \|) ?=(?!=)|\.(?:update|setd))|assign\({name}"
        return not re.search(edit, text_of(function_around(literal)))


def function_around(code: Code) -> Node:
    """Return the innermost function that holds some code, or else its file."""
    node = code.node.parent
    while node and node.type not in code.reader.FUNCTIONS:
        node = node.parent
    return node or code.reader.root


def frame_of(code: Code, owner: Node) -> Frame | None:
    """Return the arguments that are known for the function or type `owner` around some code."""
    frame = code.frame
    while frame and frame.owner != owner:
        frame = frame.outer
    return frame


def descendants(node: Node, types: Sequence[str], stops: Sequence[str] = ()) -> Iterator[Node]:
    """Yield the nodes of some types below a node, in order. It does not look into `stops`."""
    stack = node.named_children[::-1]
    while stack:
        each = stack.pop()
        if each.type in types:
            yield each
        if each.type not in stops:
            stack += each.named_children[::-1]


def calls_within(code: Code, names: str) -> Iterator[Call]:
    """Yield the calls within some code whose name matches the pattern `names`."""
    for node in descendants(code.node, tuple(code.reader.CALLS)):
        if (call := code.reader.call(node)) and re.fullmatch(names, call.name):
            yield call


def words(reader: RouteReader, name: str, within: tuple[int, int] | None = None) -> Iterator[Node]:
    """Yield the tokens that are exactly `name`, also where it is all that a string holds."""
    pattern = re.compile(rf"{re.escape(name)}(?![\w$])".encode())
    for found in pattern.finditer(reader.source, *(within or (0, len(reader.source)))):
        leaf = reader.root.descendant_for_byte_range(*found.span())
        if leaf and leaf.byte_range == found.span():
            yield leaf


def string_of(node: Node | None) -> str | None:
    """Return the text of a plain string literal, or None for any other node."""
    if node is None or node.type != "string":
        return None
    pieces = [each for each in node.named_children if not each.type.endswith(("_start", "_end"))]
    return text_of(pieces[0]) if len(pieces) == 1 and pieces[0].type != "interpolation" else None
