"""Reads Python's expressions: which name a piece of code uses, and what value it has."""

import builtins
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts
from codegraph.languages.core.collector import Scope, named_children
from codegraph.languages.python import orm_declarations, orm_queries, steps, string_uses
from codegraph.languages.python.annotations import PLAIN_TYPES, annotation
from codegraph.languages.python.call_site import CallSite
from codegraph.languages.python.grammar import last_name, string_value

if TYPE_CHECKING:
    from codegraph.languages.python import PythonExtractor


BUILTINS = frozenset(dir(builtins)) | {
    *("__builtins__", "__cached__", "__class__", "__file__", "__path__", "WindowsError"),
    *("copyright", "credits", "exit", "help", "license", "quit"),
}
_PLAIN_CALLS = PLAIN_TYPES | {"dict", "frozenset", "len", "list", "repr", "set", "sorted", "tuple"}
_WRITING = lazy_regex(rb"\.update|\.setdefault|\[[^\n]*\] *=[^=]")
_IMPORTING = ("import_module", "__import__", "importorskip")
_SPECIAL_CALLS = frozenset(
    (*_IMPORTING, "cast", "getattr", "hasattr", "setattr", "__setattr__", "super")
) | {
    "globals",
    "locals",
    "vars",
    "exec",
    "object",
    "isinstance",
    "assertIsInstance",
    "issubclass",
    "type",
}
_FRAMEWORK_CALLS = orm_queries.CALLS | orm_declarations.CALLS | string_uses.CALLS
_TYPE_GUARDS = ("is_", "_is_", "has_")
_OWN_CLASS = ("self", "cls", "self.__class__", "type(self)")
_NOT_POSITIONAL = frozenset(
    ("keyword_argument", "list_splat", "dictionary_splat", "comment", "line_continuation", "ERROR")
)
_DOT, _COLON = b".:"  # A single byte is found far sooner than a pattern fails.
_POSITIONS = ((), (0,), (0, 1))
_SPLATS = ("list_splat", "dictionary_splat")
_UNPACKING = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")


class _Comprehension(Scope):
    __slots__ = ()


def reference(
    extractor: "PythonExtractor",
    node: Node,
    kind: str = "reference",
    flags: int = 0,
    detail: Any = None,
) -> str:
    """Visit an expression, and record the name at its end as a use of this kind."""
    node_type = node.type
    if node_type == "identifier":
        name = extractor.source[node.start_byte : node.end_byte].decode()
        return extractor.name(name, node, kind, flags, detail)
    return (
        attribute(extractor, node, kind, flags, detail)
        if node_type == "attribute"
        else extractor.visit(node)
    )


def attribute(
    extractor: "PythonExtractor",
    node: Node,
    kind: str = "reference",
    flags: int = 0,
    detail: Any = None,
) -> str:
    first, last = node.child(0), node.child(node.child_count - 1)
    assert first and last
    first_type = first.type  # `reference` is inlined, because most names pass through here.
    if first_type == "identifier":
        name = extractor.source[first.start_byte : first.end_byte].decode()
        owner = extractor.name(name, first, "reference", facts.QUALIFIER, None)
    elif first_type == "attribute":
        owner = attribute(extractor, first, "reference", facts.QUALIFIER, None)
    else:
        owner = extractor.visit(first)
    value = extractor.use_member(owner, last, kind, flags, detail)
    if extractor.may_read_user and extractor.source.endswith(b"request.user", 0, node.end_byte):
        return steps.signed_in_user()
    return value


def identifier(extractor: "PythonExtractor", node: Node) -> str:
    return extractor.name(
        extractor.source[node.start_byte : node.end_byte].decode(), node, "reference"
    )


def name(
    extractor: "PythonExtractor",
    name: str,
    node: Node,
    kind: str,
    flags: int = 0,
    detail: Any = None,
) -> str:
    """Look a name up in the enclosing scopes, record the use, and return its expression."""
    scope = extractor.scope
    while scope.parent:
        value = scope.names.get(name)
        if value is not None and (scope is extractor.scope or not scope.is_class):
            if name in scope.imported:
                return extractor.use_imported(value, node, kind, flags, detail)
            if scope.prefix:
                extractor.record_use(name, value, node, kind, flags, detail)
            elif kind == "call" and value.startswith(ex.DEFINITION) and ex.STEP not in value:
                # `cls(...)` may build a subclass.
                extractor.record_use(
                    value[1:].rpartition(".")[2], ex.assumed(value), node, kind, 0, detail
                )
            elif kind == "call":
                extractor.call_local(name, value, node, flags, detail)
            return value or ex.UNKNOWN
        scope = scope.parent
    bound = extractor.bindings.get(name)
    if bound and len(bound) == 1 and name not in extractor.definitions:
        return extractor.use_imported(bound[0], node, kind, flags, detail)
    if name not in BUILTINS or not is_builtin(extractor, name):
        extractor.record_use(name, name, node, kind, flags, detail)
        if not bound and name not in extractor.definitions:
            extractor.unbound.add((extractor.symbol, name))
    return name


def note_local(extractor: "PythonExtractor", name: str) -> None:
    """Note that a function binds a name, which is then local also where it was read earlier."""
    if (extractor.symbol, name) in extractor.unbound:
        extractor.hidden_names.add(name)


def is_builtin(extractor: "PythonExtractor", name: str) -> bool:
    return name in BUILTINS and name not in extractor.definitions and name not in extractor.bindings


def bind(
    extractor: "PythonExtractor", target: Node, value: str, statement: Node | None = None
) -> None:
    """Assign to a pattern. `statement` is the source of a symbol that this defines."""
    node_type = target.type
    if node_type == "identifier":
        bind_name(extractor, extractor.text(target), value, target, statement or target)
    elif node_type == "attribute":
        _bind_attribute(extractor, target, value)
    elif node_type in _UNPACKING or node_type in ("list_splat_pattern", "parenthesized_expression"):
        value = orm_queries.first_of_pair(value)
        for inner in named_children(target):
            bind(extractor, inner, value, statement)
            value = ex.UNKNOWN
    else:
        written = extractor.text(target)
        extractor.is_open |= written.startswith("sys.modules[__name__")
        if ".__dict__[" in written:
            _mark_open(extractor, written.partition(".__dict__[")[0])
        extractor.visit(target)


def bind_name(
    extractor: "PythonExtractor", name: str, value: str, node: Node, statement: Node
) -> None:
    scope = extractor.scope
    if scope.prefix is None:
        note_local(extractor, name)
        if name not in extractor.global_names:
            extractor.bind_local(scope, name, ex.guess(value))
            if name in scope.declared and value:  # Nothing makes the new value keep to the type.
                scope.names[name] = ex.assumed(scope.names[name])
        elif rebound := extractor.definitions.get(name):
            rebound.flags |= facts.UNCHECKED
        return
    line = node.start_point[0] + 1
    draft = extractor.define(scope.prefix + name, "variable", statement, line, None)
    if name not in scope.declared:
        draft.add_value(value)
    bind_in_class(extractor, name)
    record_getattr(extractor, name)


def record_getattr(extractor: "PythonExtractor", name: str) -> None:
    """Mark the class or module as open if `name` is `__getattr__`, which can serve any name."""
    if name == "__getattr__" and extractor.scope.prefix:
        extractor.definitions[extractor.scope.symbol].flags |= facts.OPEN
    elif name == "__getattr__" and extractor.scope is extractor.top:
        extractor.is_open = True


def bind_in_class(extractor: "PythonExtractor", name: str) -> None:
    """Make a member visible to the code that follows it in the class body."""
    if extractor.scope.prefix:
        extractor.scope.names[name] = ex.step(ex.DEFINITION + extractor.scope.symbol, name)


def _bind_attribute(extractor: "PythonExtractor", target: Node, value: str) -> None:
    inner = target.named_children
    owner = extractor.reference(inner[0], "reference", facts.QUALIFIER)
    extractor.use_member(owner, inner[-1], "reference", facts.STORE, None)
    cls = owner.removesuffix(ex.STEP + ex.SELF)
    draft = extractor.definitions.get(cls.removeprefix(ex.DEFINITION))
    if draft is None or draft.kind != "class":
        return
    name = extractor.text(inner[-1])
    if name in ("__dict__", "__class__"):  # It replaces all that the object has.
        draft.flags |= facts.OPEN
    declared = extractor.definitions.get(f"{draft.name}.{name}")
    if declared and declared.kind in ("variable", "property"):
        declared.value = declared.value or value
    elif not (earlier := draft.fields.get(name)):
        draft.fields[name] = value
    elif value and value != earlier and not earlier.endswith(ex.INSTANCE):
        draft.fields[name] = ex.assumed(earlier)


def ordinary_call(extractor: "PythonExtractor", node: Node) -> str:
    """Read an ordinary call, and return an expression for its result."""
    # This is the hottest code of a first index, so its steps are not functions of their own.
    function, argument_list = node.child(0), node.child(node.child_count - 1)
    assert function and argument_list
    count = argument_list.named_child_count
    if argument_list.type != "argument_list":
        listed = [argument_list]
    elif count > 2:
        listed = argument_list.named_children
    else:  # Listing the children would also make a node of each bracket and comma.
        listed = [*map(argument_list.named_child, _POSITIONS[count])]
    keywords: tuple[str, ...] = ()
    argument_nodes, kinds, is_counted = [], [], not node.has_error
    for argument in listed:
        kind = argument.type
        if kind in _NOT_POSITIONAL:
            if kind == "keyword_argument":
                keywords += (extractor.text(argument.child(0) or argument),)
            elif kind in _SPLATS:
                is_counted = False
            elif argument.is_extra:
                continue
        argument_nodes.append(argument)
        kinds.append(kind)
    arguments = (len(kinds) - len(keywords), keywords) if is_counted else None
    flags = extractor.result_flags(node)
    is_member = function.type == "attribute"
    callee = (attribute if is_member else reference)(extractor, function, "call", flags, arguments)
    written = name = callee.rpartition(ex.STEP)[2]
    if name == ex.UNKNOWN and is_member:
        written = extractor.text(function.children[-1])
    reader = _FRAMEWORK_CALLS.get(written) if kinds or written != "get" else None
    is_on_dict = "__dict__" in callee
    if reader and not is_on_dict:
        site = CallSite(extractor, node, callee, written, (function, listed))
        if result := reader(site):
            return result
    if name in _SPECIAL_CALLS or is_on_dict:
        return _special_call(extractor, node, callee, name, argument_nodes)
    if len(kinds) == 1 and name.startswith(_TYPE_GUARDS):
        extractor.narrow(extractor.visit(argument_nodes[0]), node)
    elif kinds:
        handler_of = extractor.handlers.get
        for argument, kind in zip(argument_nodes, kinds):  # noqa: B905  Strictness is slow.
            if handler := handler_of(kind):
                handler(extractor, argument)
            elif argument.named_child_count:
                extractor.visit_all(argument.named_children)
    return ex.PLAIN if callee in _PLAIN_CALLS else ex.step(callee, ex.CALL)


def _special_call(
    extractor: "PythonExtractor", node: Node, callee: str, name: str, argument_nodes: list[Node]
) -> str:
    if name == "cast" and len(argument_nodes) == 2:
        extractor.visit(argument_nodes[1])
        return annotation(extractor, argument_nodes[0])
    if (
        name in ("getattr", "hasattr")
        and len(argument_nodes) > 1
        and string_value(argument_nodes[1])
    ):
        owner = extractor.reference(argument_nodes[0], "reference", facts.QUALIFIER)
        extractor.visit_all(argument_nodes[2:])
        attribute = argument_nodes[1].named_children[1]
        return extractor.use_member(ex.guess(owner), attribute, "reference", facts.GUARDED, None)
    if name in ("isinstance", "assertIsInstance", "issubclass", "type") and argument_nodes:
        extractor.narrow(extractor.visit(argument_nodes[0]), node)
        extractor.visit_all(argument_nodes[1:])
        return ex.step(callee, ex.CALL)
    extractor.visit_all(argument_nodes)
    if name in ("setattr", "__setattr__", "object"):  # The last is `patch.object`.
        attributes = filter(None, map(string_value, argument_nodes[:2]))
        extractor.index_keys.update(facts.SETS_KEY + each for each in attributes)
    if callee == "setattr" and len(argument_nodes) > 1 and not string_value(argument_nodes[1]):
        _mark_setter(extractor, extractor.text(argument_nodes[0]))
    if callee == "super":
        return ex.step(extractor.scope.this, ex.SUPER)
    if name in _IMPORTING and argument_nodes:
        return _dynamic_import(extractor, node, argument_nodes)
    if callee in ("globals", "locals", "vars", "exec"):
        if extractor.scope.is_class:
            _mark_open(extractor, "cls")
        on_load = not extractor.context_flags & facts.DEFERRED
        extractor.is_open |= on_load or (callee == "globals" and _is_written_to(extractor, node))
    if callee in ("setattr", "vars") and argument_nodes:
        extractor.index_keys.add(callee)  # Built-in names are not indexed otherwise.
        _mark_open(extractor, extractor.text(argument_nodes[0]))
    elif f"{ex.STEP}__dict__{ex.STEP}" in callee or name == "__setattr__":
        _mark_open(extractor, "self")
    return ex.step(callee, ex.CALL)


def _is_written_to(extractor: "PythonExtractor", mapping: Node) -> bool:
    return _WRITING.match(extractor.source, mapping.end_byte) is not None


def _mark_open(extractor: "PythonExtractor", target: str) -> None:
    """Mark a class or the module as open: it may have members that the source does not show."""
    owner = extractor.scope.this[1:] if target in _OWN_CLASS else target
    if owner in extractor.definitions:
        extractor.definitions[owner].flags |= facts.OPEN
    elif "modules[" in target:
        extractor.is_open = True


def _mark_setter(extractor: "PythonExtractor", target: str) -> None:
    """Mark the current function as one that may give any attribute to another object."""
    function = extractor.definitions.get(extractor.scope.symbol)
    if function and function.kind in ("function", "method") and target not in _OWN_CLASS:
        function.flags |= facts.SETS_ANY
        extractor.index_keys.add(facts.SETS_ANY_KEY)


def _anchored(extractor: "PythonExtractor", relative: str, rest: list[Node]) -> str | None:
    """Return what a relative name means in the package that `import_module` is given."""
    if not rest:
        return None
    package = (
        rest[0].child_by_field_name("value") if rest[0].type == "keyword_argument" else rest[0]
    )
    # Only in a package's `__init__.py` does `__name__` name a package.
    if package and extractor.text(package) in ("__package__", "__name__", "__spec__.parent"):
        return relative
    name, parts = relative.lstrip("."), (string_value(package) or "").split(".")
    kept = parts[: max(0, len(parts) + 1 - (len(relative) - len(name)))]
    return ".".join(filter(None, (*kept, name))) if any(kept) else None


def _dynamic_import(extractor: "PythonExtractor", node: Node, argument_nodes: list[Node]) -> str:
    specifier = string_value(argument_nodes[0])
    if specifier and specifier.startswith("."):
        specifier = _anchored(extractor, specifier, argument_nodes[1:])
    if not specifier:
        extractor.blind_spots.append((node.start_point[0] + 1, "dynamic import"))
        return ex.UNKNOWN
    optional = last_name(node) == "importorskip"
    record_import(extractor, specifier, "", node, "", facts.GUARDED if optional else 0)
    return ex.UNKNOWN if last_name(node) == "__import__" else ex.imported(specifier)


def record_import(
    extractor: "PythonExtractor", specifier: str, name: str, node: Node, bound: str, flags: int
) -> str:
    extractor.index_keys.add(facts.IMPORTS_KEY + (specifier.rpartition(".")[2] or "."))
    if name:
        extractor.index_keys.add(facts.IMPORTS_KEY + name)  # It may be a submodule.
    expression = ex.imported(specifier, name)
    extractor.use_import(expression, node, bound, flags)
    return expression


def keyword_argument(extractor: "PythonExtractor", node: Node) -> str:
    return extractor.visit(node.named_child(node.named_child_count - 1))


def string(extractor: "PythonExtractor", node: Node) -> str:
    text = extractor.source[node.start_byte : node.end_byte]
    if text[0] not in b"'\"":  # Only with a prefix can it hold code.
        extractor.visit_all(node.named_children)
    elif (_DOT in text or _COLON in text) and (
        dotted := string_uses.DOTTED_LITERAL.fullmatch(text)
    ):
        string_uses.literal(extractor, node, dotted[1].decode())
    return ex.PLAIN


def none(extractor: "PythonExtractor", node: Node) -> str:
    return ""


def either(extractor: "PythonExtractor", node: Node) -> str:
    """Read `a or b` or `a if test else b`, which may have either value."""
    inner = named_children(node)
    if inner[0].type == "boolean_operator":
        extractor.visit_all(inner)
        return ex.UNKNOWN
    found = [extractor.visit(part) for part in inner]
    first, last = found[0], found[-1]
    return ex.guess(ex.one_of(first, last))


def subscript(extractor: "PythonExtractor", node: Node) -> str:
    value, *inside = node.named_children
    container = extractor.visit(value)
    extractor.visit_all(inside)
    return container if inside and inside[0].type == "slice" else ex.step(container, ex.ITEM)


def named_expression(extractor: "PythonExtractor", node: Node) -> str:
    value = extractor.visit(node.child_by_field_name("value"))
    inner = extractor.scope
    while isinstance(extractor.scope, _Comprehension) and extractor.scope.parent:
        extractor.scope = extractor.scope.parent  # `:=` binds outside them.
    bind(extractor, node.named_children[0], value)
    extractor.scope = inner
    return value


def comprehension(extractor: "PythonExtractor", node: Node) -> str:
    outer = extractor.scope
    extractor.scope = _Comprehension(outer, extractor.symbol)
    if outer.is_class:
        extractor.scope.names = dict.fromkeys(outer.names, ex.UNKNOWN)
    body, *clauses = named_children(node)
    for clause in clauses:
        if clause.type == "for_in_clause":
            loop_header(extractor, clause)
        else:
            extractor.visit(clause)
    extractor.visit(body)
    extractor.scope = outer
    return ex.PLAIN


def loop_header(extractor: "PythonExtractor", node: Node) -> None:
    sources = [extractor.visit(right) for right in node.children_by_field_name("right")]
    if left := node.child_by_field_name("left"):
        bind(extractor, left, ex.step(sources[0], ex.EACH) if sources else ex.UNKNOWN)


def case_pattern(extractor: "PythonExtractor", node: Node) -> str:
    for part in named_children(node):
        if part.type == "dotted_name":
            first, *rest = named_children(part)
            if rest or node.type == "class_pattern":
                found = extractor.reference(first, flags=facts.QUALIFIER if rest else 0)
                for member in rest:
                    found = extractor.use_member(found, member, "reference", 0, None)
            else:
                bind(extractor, first, ex.UNKNOWN)
        elif part.type != "identifier":
            case_pattern(extractor, part)
        elif node.type != "keyword_pattern":
            bind(extractor, part, ex.UNKNOWN)
    return ex.UNKNOWN
