"""The base of all extractors: it walks a syntax tree, tracks scopes and collects facts."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, ClassVar

from tree_sitter import Node, Tree

from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts
from codegraph.languages.core.facts import Definition, Facts, Outline, Signature, Span, Use
from codegraph.languages.core.parsing import error_lines

Handler = Callable[[Any, Node], str]  # Takes the extractor and a node, and returns an expression.

_FIELDS = attrgetter(*Definition._fields)


class Draft:
    """A `Definition` that is still being filled in."""

    __slots__ = Definition._fields

    def __init__(self, name: str, kind: str, line: int) -> None:
        self.name, self.kind, self.line = name, kind, line
        self.spans: tuple[Span, ...] = ()
        self.signatures: tuple[Signature, ...] = ()
        self.value = ""
        self.bases: tuple[str, ...] = ()
        self.decorators: tuple[str, ...] = ()
        self.fields: dict[str, str] = {}
        self.flags = 0

    def add_value(self, value: str) -> None:
        """Add one more value that the symbol may hold."""
        self.value = ex.one_of(self.value, value)


class Scope:
    """A lexical scope. `names` maps each local name to an expression for its value, or to "".

    `symbol` is the symbol that the code here belongs to. `prefix` is not None where what is defined
    here is a symbol too, and starts its qualified name.
    """

    __slots__ = ("declared", "imported", "is_class", "names", "parent", "prefix", "symbol", "this")

    def __init__(self, parent: "Scope | None", symbol: str, prefix: str | None = None) -> None:
        self.parent, self.symbol, self.prefix = parent, symbol, prefix
        self.names: dict[str, str] = {}
        self.declared: set[str] = set()  # Their type is written down, so assignments keep it.
        self.imported: set[str] = set()
        self.is_class = False
        self.this: str = parent.this if parent else ex.UNKNOWN


class Collector:
    """Walks one tree. A handler takes a node and returns an expression for its value."""

    # CPython reads an object's attributes and methods slowly once its dictionary has 30 entries.
    __slots__ = (
        *("source", "top", "scope", "symbol", "context_flags", "definitions", "imports"),
        *("bindings", "exports", "star_exports", "hidden_names", "is_open", "shapes"),
        *("blind_spots", "packages", "contracts", "conversions", "blind_bodies", "index_keys"),
        *("_uses", "_unresolved_uses", "nested_functions", "_result_use", "_rebound", "_deferred"),
        "__dict__",
    )
    handlers: ClassVar[Mapping[str, Handler]]
    literals: ClassVar[frozenset[str]]

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.top = self.scope = Scope(None, "", prefix="")
        self.symbol = ""
        self.context_flags = 0  # Flags that every use here gets.
        self.definitions: dict[str, Draft] = {}
        self.imports: list[Use] = []
        self.bindings: dict[str, tuple[str, ...]] = {}
        self.exports: dict[str, str] | None = None
        self.star_exports: tuple[str, ...] | None = None
        self.hidden_names: set[str] = set()
        self.is_open = False
        self.shapes: list[Signature] = []
        self.blind_spots: list[tuple[int, str]] = []
        self.packages: dict[str, str] = {}
        self.contracts: dict[str, tuple[Any, ...]] = {}
        self.conversions: dict[tuple[str, str], int] = {}
        self.blind_bodies: tuple[tuple[int, int, int, tuple[str, ...]], ...] = ()
        self.index_keys: set[str] = set()  # Extra index keys for the file.
        self._uses: dict[tuple[Any, ...], None] = {}
        self._unresolved_uses: set[tuple[str, str]] = set()
        self.nested_functions: set[str] = set()  # Their shapes, which calls must fit.
        self._result_use = (0, 0)  # The id of a node, and the flags that it gets if it is a call.
        self._rebound: list[tuple[Scope, str, str]] = []
        self._deferred: deque[tuple[Scope, int, Callable[[], object]]] = deque()

    def readable_tree(
        self, parse: Callable[[bytes, str], Tree], extension: str, *, indented: bool = False
    ) -> Node:
        """Parse the source. If only function bodies have syntax errors, they alone are blind."""
        root = parse(self.source, extension).root_node
        if not root.has_error:
            return root
        from codegraph.languages.core.bodies import confine_errors

        found = confine_errors(
            self.source, root, lambda text: parse(text, extension), indented=indented
        )
        if found is None:
            return root
        self.blind_bodies = found.bodies
        self.hidden_names |= found.hidden_names
        return found.root

    def read(self, root: Node) -> Facts:
        """Walk the whole tree and return the file's facts."""
        self.visit_all(root.named_children)
        return self.finish(root)

    @contextmanager
    def replacing(self, **replacements: object) -> Iterator[None]:
        """Replace methods or `handlers` on this instance alone, for the length of the block.

        This lets another object watch or steer one walk, at no cost to the others. Each keyword
        must be the name of an existing attribute.
        """
        vars(self).update(replacements)
        try:
            yield
        finally:
            for name in replacements:
                delattr(self, name)

    def name(self, name: str, node: Node, kind: str, flags: int = 0, detail: Any = None) -> str:
        """Look a name up in the enclosing scopes, record the use, and return its expression."""
        raise NotImplementedError

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def visit(self, node: Node | None) -> str:
        """Record the uses in a node, and return an expression for its value."""
        if node is None:
            return ex.UNKNOWN
        kind = node.type
        handler = self.handlers.get(kind)
        if handler:
            return handler(self, node)
        if node.named_child_count:
            self.visit_all(node.named_children)
        return ex.PLAIN if kind in self.literals else ex.UNKNOWN

    def visit_all(self, nodes: list[Node]) -> None:
        # A loop, so that a long chain of operators or branches needs no deep stack.
        handler_of, remaining = self.handlers.get, iter(nodes)
        stack: list[Iterator[Node]] = []
        while True:
            for node in remaining:
                # Most statements wrap one child, which is far cheaper to get than a list.
                while not (handler := handler_of(node.type)) and node.named_child_count == 1:
                    node = node.named_child(0)
                if handler:
                    handler(self, node)
                elif node.named_child_count:
                    stack.append(remaining)
                    remaining = iter(node.named_children)
                    break
            else:
                if not stack:
                    return
                remaining = stack.pop()

    def inner_value(self, node: Node) -> str:
        """Return the value inside parentheses."""
        return self.visit(named_child(node))

    def awaited_value(self, node: Node) -> str:
        return self.visit_result(named_child(node), facts.AWAITED)

    def visit_result(self, node: Node | None, flags: int) -> str:
        """Visit an expression. If it is a call, `flags` say what is done with its result."""
        self._result_use = (node.id if node else 0, flags)
        return self.visit(node)

    def result_flags(self, call: Node) -> int:
        """Return the flags that `visit_result` has for a call. Ask before visiting its parts."""
        node, flags = self._result_use
        return flags if flags and node == call.id else 0

    def narrow(self, value: str, node: Node) -> None:
        """Record that code tests the type of a value, and so may use it as one of another type."""
        if ex.is_known(value):
            narrowed = value.removesuffix(ex.STEP + ex.GUESS)
            self.record_use(facts.NARROWED, ex.UNKNOWN, node, "note", 0, narrowed)

    def record_alias(self, alias: str, value: str, node: Node) -> None:
        """Record `alias = name`, so that a search for the name also finds the alias's uses."""
        original = value.rpartition(ex.STEP)[2]
        if original.isidentifier() and original != alias and ex.is_name(value):
            self.record_use(original, value, node, "export", facts.ALIAS, alias)

    def call_local(self, name: str, value: str, node: Node, flags: int, detail: Any) -> None:
        """Record a call of a local name, if that is a nested function or an alias of another."""
        held = value.removesuffix(ex.STEP + ex.GUESS)
        if held in self.nested_functions:
            self.record_use(name, held, node, "call", flags, detail)
        elif held != value and (original := held.rpartition(ex.STEP)[2]).isidentifier():
            self.record_use(original, value, node, "call", flags, detail)

    def visit_branch(self, nodes: list[Node]) -> None:
        """Visit code that may not run.

        Afterwards, a variable that it changed may hold either value.
        """
        outer, self._rebound = self._rebound, []
        self.visit_all(nodes)
        for scope, name, previous in self._rebound:
            scope.names[name] = ex.one_of(previous, scope.names[name])
        self._rebound = outer

    def defer(self, scope: Scope, work: Callable[[], object]) -> None:
        """Defer reading a function's body until the scopes around it are complete."""
        inherited = self.context_flags & (facts.SCRIPT | facts.MAY_MISMATCH)
        self._deferred.append((scope, inherited | facts.DEFERRED, work))

    def bind_local(self, scope: Scope, name: str, value: str) -> None:
        """Assign to a local variable. One with a declared type keeps that type."""
        previous = scope.names.get(name)
        if previous and (not value or name in scope.declared):
            return
        if previous and previous != value:
            self._rebound.append((scope, name, previous))
        scope.names[name] = value
        scope.imported.discard(name)

    def define(self, name: str, kind: str, whole: Node, line: int, body: Node | None) -> Draft:
        """Add a definition, or merge it into an earlier one of the same name.

        `whole` is the entire statement, with its decorators or `export`.
        """
        draft = self.definitions.get(name)
        if draft is None:
            draft = self.definitions[name] = Draft(name, kind, line)
        elif draft.kind != kind:
            draft.flags |= facts.UNCHECKED
            if kind in ("class", "function", "method") and draft.kind != "class":
                draft.kind = kind
        start = whole.start_byte
        lines = (whole.start_point[0] + 1, whole.end_point[0] + 1)
        draft.spans += ((start, body.start_byte if body else start, whole.end_byte, *lines),)
        return draft

    def add_shape(self, signature: Signature) -> str:
        """Record an unnamed function type, and return an expression for such a function."""
        self.shapes.append(signature)
        return f"{ex.SHAPE}{len(self.shapes) - 1}"

    def record_use(
        self, name: str, expression: str, node: Node, kind: str, flags: int = 0, detail: Any = None
    ) -> None:
        """Record a use in the current symbol, indexed under `name`."""
        line = node.start_point[0] + 1
        self._uses[
            name, expression, self.symbol, line, kind, flags | self.context_flags, detail
        ] = None

    def use_import(self, expression: str, node: Node, bound: str, flags: int = 0) -> None:
        """Record an import that binds the local name `bound`, or none if that is ""."""
        name = ex.split_import(expression)[1] or facts.WHOLE_MODULE
        line = node.start_point[0] + 1
        use = (name, expression, self.symbol, line, "import", flags | self.context_flags, bound)
        self.imports.append(tuple.__new__(Use, use))
        self._uses[use] = None

    def guard_imports_from(self, first: int) -> None:
        """Mark the imports from position `first` on as allowed to fail."""
        for position, use in enumerate(self.imports[first:], first):
            self._uses.pop(tuple(use), None)
            self.imports[position] = use._replace(flags=use.flags | facts.GUARDED)
            self._uses[tuple(self.imports[position])] = None

    def use_imported(self, expression: str, node: Node, kind: str, flags: int, detail: Any) -> str:
        """Record a use of an imported name, indexed under its original name and not its alias."""
        name = expression.partition(ex.STEP)[2]
        if name or not flags & facts.QUALIFIER:
            self.record_use(name or facts.WHOLE_MODULE, expression, node, kind, flags, detail)
        return expression

    def use_member(self, owner: str, node: Node, kind: str, flags: int, detail: Any) -> str:
        """Record a use of a member of `owner`, and return its expression."""
        if owner == ex.PLAIN:
            return ex.UNKNOWN
        # `text` and `record_use` are inlined, because a third of all uses pass through here.
        name = self.source[node.start_byte : node.end_byte].decode()
        expression = ex.step(owner, name)
        if expression != ex.UNKNOWN:
            line, flags = node.start_point[0] + 1, flags | self.context_flags
            self._uses[name, expression, self.symbol, line, kind, flags, detail] = None
        elif (name, self.symbol) not in self._unresolved_uses:
            # All that is known is the name, so once in each symbol is enough.
            self._unresolved_uses.add((name, self.symbol))
            self.record_use(name, f"{ex.UNKNOWN}{ex.STEP}{name}", node, kind, flags)
        return expression

    def finish(self, root: Node) -> Facts:
        """Read the deferred bodies, and build the facts."""
        while self._deferred:
            self.scope, self.context_flags, work = self._deferred.popleft()
            self.symbol = self.scope.symbol
            work()
        errors = () if self.blind_bodies else tuple(error_lines(root))
        for first, last, line, words in self.blind_bodies:
            self._distrust_lines(range(first, last + 1))
            self.blind_spots.append((line, "syntax error"))
            self.index_keys.update(facts.UNREAD_WORD_KEY + word for word in words)
        if errors:
            self.hidden_names.update(re.findall(r"[\w$]+", self.source.decode()))
        outline = Outline(
            {name: tuple.__new__(Definition, _FIELDS(d)) for name, d in self.definitions.items()},
            tuple(self.imports),
            self.bindings,
            self.exports,
            self.star_exports,
            frozenset(self.hidden_names),
            self.is_open,
            tuple(self.shapes),
            errors,
            tuple(sorted(set(self.blind_spots))),
            self.packages,
            self.contracts,
            tuple((*pair, line) for pair, line in self.conversions.items()),
            tuple(body[2:] for body in self.blind_bodies),
        )
        uses: dict[str, list[tuple[Any, ...]]] = {}
        for use in self._uses:
            if same_name := uses.get(use[0]):
                same_name.append(use)
            else:
                uses[use[0]] = [use]
        return Facts(outline, uses, set(self._index_keys(outline, uses)), root)

    def _distrust_lines(self, lines: range) -> None:
        """Keep the uses on these lines as edges, but let none of them count as broken."""
        excused = facts.GUARDED | facts.MAY_MISMATCH
        self._uses = dict.fromkeys(
            (*use[:5], use[5] | excused, use[6]) if use[3] in lines else use for use in self._uses
        )
        self.imports[:] = [
            use._replace(flags=use.flags | excused) if use.line in lines else use
            for use in self.imports
        ]
        self.conversions = {pair: n for pair, n in self.conversions.items() if n not in lines}

    def _index_keys(
        self, outline: Outline, uses: dict[str, list[tuple[Any, ...]]]
    ) -> Iterable[str]:
        # A symbol's own file is searched anyway, so its plain uses there need no entry.
        own = self.definitions.keys() - self.bindings.keys()
        for name, named_uses in uses.items():
            for _, expression, _, _, kind, _, _ in named_uses:
                if expression not in own or kind in ("export", "inherit"):
                    yield name
                    break
        passed_on = {use[0] for use in self._uses if use[5] & facts.ALIAS or use[4] == "inherit"}
        yield from (facts.PASSES_ON_KEY + name for name in passed_on)
        for name in self.definitions:
            yield facts.DEFINES_KEY + name.rpartition(".")[2]
        yield from self.index_keys
        if outline.syntax_errors or outline.blind_spots:
            yield facts.BLIND_SPOT_KEY


def named_children(node: Node | None) -> list[Node]:
    """Return a node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def named_child(node: Node, position: int = 0) -> Node | None:
    """Return the named child at a position, not counting comments."""
    if node and not position and node.named_child_count:
        first = node.named_child(0)
        if first and not first.is_extra:
            return first
    inner = named_children(node)
    return inner[position] if position < len(inner) else None
