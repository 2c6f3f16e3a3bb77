"""Reads Python's functions and classes, with their decorators, parameters and bases."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts
from codegraph.languages.core.collector import Draft, Scope, named_child, named_children
from codegraph.languages.core.tokens import descendants, text_of
from codegraph.languages.python import models, overrides, uses
from codegraph.languages.python.annotations import annotation
from codegraph.languages.python.grammar import keyword_value, last_name, string_value, strings_in

if TYPE_CHECKING:
    from codegraph.languages.python import PythonExtractor


_DEF = lazy_regex(rb"def\b")
_MODE_OF_SPLAT = {"list_splat_pattern": facts.REST, "dictionary_splat_pattern": facts.KEYWORDS}
_PROPERTY_DECORATORS = frozenset(("getter", "setter", "deleter", "expression"))
_PLAIN_CLASS_DECORATORS = ("dataclass", "final", "runtime_checkable", "total_ordering", "unique")
_FLAG_OF_DECORATOR = {"staticmethod": facts.STATIC, "classmethod": facts.CLASS_METHOD}
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


class ParameterNode(NamedTuple):
    """A parameter as the source declares it. `mode` says how it is passed."""

    name: str
    mode: str
    node: Node
    type: Node | None
    default: Node | None

    def as_fact(self) -> facts.Parameter:
        return self.name, self.mode, self.is_required, ""

    @property
    def is_required(self) -> bool:
        return self.default is None and self.mode not in (facts.REST, facts.KEYWORDS)


def parse_parameters(parameter_list: Node | None) -> list[ParameterNode]:
    """Parse a parameter list."""
    found: list[ParameterNode] = []
    mode = facts.EITHER
    # Often there is just `self`, which is cheaper to get than a list.
    first = parameter_list and parameter_list.named_child_count == 1 and named_child(parameter_list)
    for node in [first] if first else named_children(parameter_list):
        node_type = node.type
        if node_type == "identifier":
            found.append(tuple.__new__(ParameterNode, (text_of(node), mode, node, None, None)))
        elif node_type == "positional_separator":
            found = [earlier._replace(mode=facts.POSITIONAL) for earlier in found]
        elif node_type == "keyword_separator":
            mode = facts.KEYWORD
        elif node.named_child_count:
            name = node if node_type in _MODE_OF_SPLAT else node.named_children[0]
            splat = _MODE_OF_SPLAT.get(name.type)
            type_and_default = node.child_by_field_name("type"), node.child_by_field_name("value")
            found.append(
                ParameterNode(text_of(name).lstrip("* "), splat or mode, node, *type_and_default)
            )
            mode = facts.KEYWORD if splat else mode
    return found


def record_fields(body: Node, decorator: Node | None) -> tuple[facts.Parameter, ...] | None:
    """Return the constructor parameters that a dataclass or named tuple makes from its own body.

    Return None if they are decided at run time.
    """
    found: list[facts.Parameter] = []
    keyword_only = decorator is not None and _is_true(keyword_value(decorator, "kw_only"))
    for statement in named_children(body):
        if statement.type in ("if_statement", "try_statement"):
            return None
        field = statement.named_children[0] if statement.type == "expression_statement" else None
        type_node = field.child_by_field_name("type") if field else None
        if field is None or type_node is None:
            continue
        withdrawn = (text_of(field.named_children[0]), facts.WITHDRAWN, False, "")
        if "ClassVar" in text_of(type_node):
            found.append(withdrawn)
            continue
        if text_of(type_node).endswith("KW_ONLY"):
            keyword_only = True
            continue
        default, by_keyword = field.child_by_field_name("right"), keyword_only
        if default is not None and default.type == "call" and last_name(default) == "field":
            if "**" in text_of(default):
                return None
            if (init := keyword_value(default, "init")) and not _is_true(init):
                found.append(withdrawn)
                continue
            if choice := keyword_value(default, "kw_only"):
                by_keyword = _is_true(choice)
            default = keyword_value(default, "default") or keyword_value(default, "default_factory")
        mode = facts.KEYWORD if by_keyword else facts.EITHER
        found.append((text_of(field.named_children[0]), mode, default is None, ""))
    return tuple(found)


def _is_true(node: Node | None) -> bool:
    return node is not None and node.type == "true"


def decorator_flags(source: bytes, function: Node, params: list[ParameterNode]) -> int:
    """Return the flags that say whether a function, as a decorator, leaves calls unchanged."""
    start, end = function.byte_range
    if source.rfind(b"return", start, end) < 0:
        return 0
    inner = _inner_functions(function) if len(_DEF.findall(source, start, end)) > 1 else {}
    if _is_transparent(function, params, inner):
        return facts.TRANSPARENT
    returned = _returned_names(function) if inner else set()
    decorators = [inner.get(name) for name in returned]
    if decorators and all(
        each and _is_transparent(each, _parameters_of(each), _inner_functions(each))
        for each in decorators
    ):
        return facts.TRANSPARENT_FACTORY
    return 0


def _parameters_of(function: Node) -> list[ParameterNode]:
    return parse_parameters(function.child_by_field_name("parameters"))


def _is_transparent(function: Node, params: list[ParameterNode], inner: dict[str, Node]) -> bool:
    """Return whether a decorator returns its argument, or a wrapper that only forwards to it."""
    taken = [p for p in params if p.name not in ("self", "cls")]
    if len(taken) != 1 or taken[0].mode == facts.KEYWORD:
        return False
    wrapped, last = taken[0].name, _returned_at_end(function)
    if not last or not (last == wrapped or last in inner):
        return False
    returned = _returned_names(function)
    if not all(n == wrapped or (n in inner and _forwards(inner[n], wrapped)) for n in returned):
        return False
    return not _assigns(function, {wrapped, *returned})


def _returned_at_end(function: Node) -> str:
    """Return the name that a function's last statement returns, or ""."""
    statements = named_children(function.named_children[-1])
    last = statements[-1] if statements else None
    return _returned_name(last) if last is not None and last.type == "return_statement" else ""


def _inner_functions(function: Node) -> dict[str, Node]:
    found = {}
    for statement in function.named_children[-1].named_children:
        node = statement
        if node.type == "decorated_definition":
            *decorators, node = named_children(node)
            if any(last_name(named_child(each)) != "wraps" for each in decorators):
                continue
        if node.type == "function_definition":
            found[last_name(node.child_by_field_name("name"))] = node
    return found


def _returned_names(function: Node) -> set[str]:
    return {
        _returned_name(node) for node in _own_nodes(function) if node.type == "return_statement"
    }


def _own_nodes(function: Node) -> Iterator[Node]:
    """Yield the nodes of a function's body, but not those inside nested definitions."""
    stack = [function.named_children[-1]]
    while stack:
        node = stack.pop()
        yield node
        if node.type not in ("function_definition", "lambda", "class_definition"):
            stack += node.named_children


def _returned_name(statement: Node) -> str:
    """Return the name that a `return` gives, seen through `cast`, `update_wrapper` and `wraps`."""
    node = named_child(statement)
    while node is not None and node.type == "call":
        called, arguments = node.named_children[0], named_children(node.named_children[-1])
        if last_name(called) not in ("cast", "update_wrapper", "wraps") or not arguments:
            return ""
        node = arguments[-1] if last_name(called) == "cast" else arguments[0]
    return text_of(node) if node is not None and node.type == "identifier" else ""


def _assigns(function: Node, names: set[str]) -> bool:
    assignments = (node for node in _own_nodes(function) if node.type == "assignment")
    return any(text_of(node.named_children[0]) in names for node in assignments)


def _forwards(wrapper: Node, wrapped: str) -> bool:
    """Return whether a wrapper passes exactly its own arguments, untouched, to `wrapped`."""
    own = _parameters_of(wrapper)
    splats = {p.name for p in own if p.mode in (facts.REST, facts.KEYWORDS)}
    if len(splats) != 2 or any(p.default for p in own):
        return False
    expected = [(p.mode if p.name in splats else "") + p.name for p in own]
    nodes = descendants(wrapper.named_children[-1])
    calls = [n for n in nodes if n.type == "call" and text_of(n.named_children[0]) == wrapped]
    mentions = sum(n.type == "identifier" and text_of(n) in splats for n in nodes)
    passed = [
        [text_of(argument) for argument in named_children(call.named_children[-1])]
        for call in calls
    ]
    return bool(calls) and mentions == 2 * len(calls) and all(p == expected for p in passed)


def decorated_definition(extractor: "PythonExtractor", node: Node) -> str:
    *decorators, definition = named_children(node)
    expressions = [each.named_children[0] for each in decorators if each.named_child_count]
    if definition.type == "function_definition":
        return function_definition(extractor, definition, expressions, node)
    if definition.type == "class_definition":
        return class_definition(extractor, definition, expressions, node)
    extractor.visit_all(node.named_children)
    return ex.UNKNOWN


def _declare(
    extractor: "PythonExtractor", node: Node, kind: str, whole: Node
) -> tuple[str, Draft | None]:
    """Start a definition, and return its name and draft. Inside a function there is no draft."""
    name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    name = extractor.text(name_node) if name_node else ""
    if extractor.scope.prefix is None or not name_node or not name:
        return name, None
    draft = extractor.define(
        extractor.scope.prefix + name, kind, whole, name_node.start_point[0] + 1, body
    )
    extractor.symbol = draft.name
    return name, draft


def _visit_decorators(
    extractor: "PythonExtractor", decorators: list[Node], draft: Draft | None
) -> None:
    for decorator in decorators:
        expression = extractor.reference(decorator, "call", 0, (1, ()))
        if draft:
            draft.decorators += (expression,)


def _enter_type_parameters(extractor: "PythonExtractor", node: Node) -> None:
    if listed := node.child_by_field_name("type_parameters"):
        for parameter in listed.named_children:
            name = re.match(r"\W*(\w*)", extractor.text(parameter))
            extractor.hidden_names.add(name[1] if name else "")


def function_definition(
    extractor: "PythonExtractor",
    node: Node,
    decorators: list[Node] | None = None,
    whole: Node | None = None,
) -> str:
    decorators = decorators or []
    decorator_names = [*map(last_name, decorators)]
    outer_symbol, outer_scope = extractor.symbol, extractor.scope
    kind = "method" if outer_scope.is_class else "function"
    if (
        decorator_names
        and outer_scope.is_class
        and any(
            each.endswith("property") or each in _PROPERTY_DECORATORS for each in decorator_names
        )
    ):
        kind = "property"
    name, draft = _declare(extractor, node, kind, whole or node)
    binding = 0
    if decorators:
        _visit_decorators(extractor, decorators, draft)
        binding = next(filter(None, map(_FLAG_OF_DECORATOR.get, decorator_names)), 0)
    _enter_type_parameters(extractor, node)
    if outer_scope.is_class and name in _IMPLICIT_CLASS_METHODS:
        binding = facts.CLASS_METHOD

    parameter_list = node.child_by_field_name("parameters")
    params = parse_parameters(parameter_list)
    scope = _parameter_scope(extractor, params)
    if outer_scope.is_class and params and params[0].mode != facts.REST and binding != facts.STATIC:
        scope.names[params[0].name] = scope.this if binding else ex.step(scope.this, ex.SELF)
    returns = node.child_by_field_name("return_type")
    annotated = annotation(extractor, returns) if returns else ""
    wants_fixtures = "fixture" in decorator_names or (name.startswith("test") and draft is not None)

    if draft:
        draft.flags |= binding
        if extractor.source.startswith(b"async", node.start_byte):
            draft.flags |= facts.ASYNC
        if parameter_list is None or parameter_list.has_error:
            draft.flags |= facts.UNCHECKED
        draft.signatures += ((tuple([p.as_fact() for p in params]), annotated),)
        draft.value = draft.value or annotated
        if not wants_fixtures:
            draft.flags |= decorator_flags(extractor.source, node, params)
        if "fixture" in decorator_names:
            _record_fixture(extractor, draft, decorators[decorator_names.index("fixture")])
        if name in ("__getattr__", "__getattribute__"):
            _record_getattr(extractor, node, params)
        if outer_scope.is_class:
            overrides.read_method(extractor, node, draft, decorator_names)
        uses.bind_in_class(extractor, name)
    elif decorators or outer_scope.is_class or name in outer_scope.names or node.has_error:
        _bind_inner(extractor, name, ex.UNKNOWN)
    else:
        shape = extractor.add_shape((tuple(p.as_fact() for p in params), ""))
        extractor.nested_functions.add(shape)
        _bind_inner(extractor, name, shape)
    extractor.symbol = outer_symbol

    def body() -> None:
        if wants_fixtures:
            _request_fixtures(extractor, params[1:] if outer_scope.is_class else params, decorators)
        extractor.returning, extractor.global_names = (None if returns else draft), frozenset()
        # A fresh node object, so that its cached children are freed once they are read.
        block = node.child(node.child_count - 1)
        extractor.visit_all(block.named_children if block else [])
        extractor.returning = None

    extractor.defer(scope, body)
    return ex.UNKNOWN


def _bind_inner(extractor: "PythonExtractor", name: str, value: str) -> None:
    uses.note_local(extractor, name)
    extractor.scope.names[name] = value
    extractor.scope.imported.discard(name)


def _parameter_scope(extractor: "PythonExtractor", params: list[ParameterNode]) -> Scope:
    scope = Scope(extractor.scope, extractor.symbol)
    for parameter in params:
        if parameter.default:
            extractor.visit(parameter.default)
        annotated = annotation(extractor, parameter.type) if parameter.type else ex.UNKNOWN
        if parameter.mode in (facts.REST, facts.KEYWORDS):
            annotated = ex.step(annotated, ex.LIST_OF) if parameter.mode == facts.REST else ex.PLAIN
        elif ex.is_known(annotated):
            scope.declared.add(parameter.name)
        scope.names[parameter.name] = annotated
    return scope


def _record_fixture(extractor: "PythonExtractor", draft: Draft, decorator: Node) -> None:
    autouse = keyword_value(decorator, "autouse")
    draft.flags |= facts.FIXTURE
    if autouse and autouse.type != "false":
        draft.flags |= facts.AUTOUSE
    if name := string_value(keyword_value(decorator, "name")):
        itself = ex.DEFINITION + draft.name
        extractor.bindings[ex.PROVIDED + name] = (itself,)
        extractor.record_use(
            draft.name.rpartition(".")[2], itself, decorator, "export", facts.ALIAS, name
        )


def _request_fixtures(
    extractor: "PythonExtractor", params: list[ParameterNode], decorators: list[Node]
) -> None:
    """Record the fixtures that a test's or a fixture's parameters ask for."""
    if not params:
        return
    parametrized = " ".join(
        extractor.text(named_child(decorator.named_children[-1]) or decorator)
        for decorator in decorators
        if decorator.type == "call" and last_name(decorator) == "parametrize"
    )
    for parameter in params:
        name = parameter.name
        if not parameter.is_required or name in re.findall(r"\w+", parametrized):
            continue
        own = extractor.definitions.get(f"{extractor.scope.this[1:]}.{name}")
        in_class = own is not None and own.flags & facts.FIXTURE and own.name != extractor.symbol
        fixture = ex.DEFINITION + own.name if own and in_class else ex.PROVIDED + name
        if name == extractor.symbol:  # A fixture that wraps the one of its name further out.
            fixture = ex.PROVIDED + fixture
        extractor.record_use(name, fixture, parameter.node, "fixture", facts.GUARDED)
        if name not in extractor.scope.declared:
            extractor.scope.names[name] = ex.step(fixture, ex.CALL)


def _record_getattr(extractor: "PythonExtractor", node: Node, params: list[ParameterNode]) -> None:
    """Record the names that a `__getattr__` serves: any, unless it only compares with literals."""
    if extractor.scope.is_class:
        extractor.definitions[extractor.scope.symbol].flags |= facts.OPEN
        return
    extractor.hidden_names.update(strings_in(node))
    for mention in descendants(node.named_children[-1]):
        if mention.type == "identifier" and params and extractor.text(mention) == params[0].name:
            extractor.is_open |= not _only_compared_or_reported(extractor, mention)


def _only_compared_or_reported(extractor: "PythonExtractor", mention: Node) -> bool:
    node = mention.parent
    if node is not None and node.type == "comparison_operator":
        return node.named_children[-1].type in ("string", "set", "tuple", "list")
    while node is not None and not node.type.endswith("statement"):
        node = node.parent
    reports = node is not None and last_name(named_child(node)) == "warn"
    return reports or (node is not None and node.type == "raise_statement")


def class_definition(
    extractor: "PythonExtractor",
    node: Node,
    decorators: list[Node] | None = None,
    whole: Node | None = None,
) -> str:
    outer_symbol, outer_scope = extractor.symbol, extractor.scope
    name, draft = _declare(extractor, node, "class", whole or node)
    _visit_decorators(extractor, decorators or [], draft)
    _enter_type_parameters(extractor, node)
    base_list, body = node.child_by_field_name("superclasses"), node.named_children[-1]
    bases = [
        base for base_node in named_children(base_list) if (base := _base(extractor, base_node))
    ]

    if draft:
        overrides.read_class(extractor, node, draft, bases)
    extractor.scope = Scope(outer_scope, extractor.symbol, f"{draft.name}." if draft else None)
    extractor.scope.is_class = True
    # A class inside a function is not a symbol, so its first base is used in its place.
    stand_in = ex.assumed(bases[0]) if bases else ex.UNKNOWN
    extractor.scope.this = ex.DEFINITION + draft.name if draft else stand_in
    extractor.visit_all(body.named_children)
    extractor.scope, extractor.symbol = outer_scope, outer_symbol

    if draft is None:
        _bind_inner(extractor, name, stand_in)
        return ex.UNKNOWN
    if len(draft.spans) > 1:
        draft.flags |= facts.UNCHECKED
    draft.bases += tuple(bases)
    draft.flags |= models.class_flags(extractor.source, node) if bases else 0
    if any(last_name(each) not in _PLAIN_CLASS_DECORATORS for each in decorators or ()):
        draft.flags |= facts.OPEN | facts.UNCHECKED  # It may add members, or a constructor.
        extractor.is_open |= any(last_name(each) == "global_enum" for each in decorators or ())
    dataclass = next((d for d in decorators or () if last_name(d) == "dataclass"), None)
    if dataclass or any(base.endswith("NamedTuple") for base in bases):
        draft.flags |= facts.RECORD
        fields = record_fields(body, dataclass)
        if fields is None or (dataclass and keyword_value(dataclass, "init")):
            draft.flags |= facts.UNCHECKED
        draft.signatures = ((fields or (), ""),)
    if slots := extractor.definitions.get(f"{draft.name}.__slots__"):
        start, _, end, _, _ = slots.spans[0]
        for slot in re.findall(r"\w+", extractor.source[start:end].decode()):
            draft.fields.setdefault(slot, "")
    uses.bind_in_class(extractor, name)
    return ex.UNKNOWN


def _base(extractor: "PythonExtractor", node: Node) -> str:
    if node.type == "keyword_argument":
        # A metaclass can add members and change construction, as an unknown base can.
        value = extractor.visit(node)
        custom = extractor.text(node.children[0]) == "metaclass" and not value.endswith("ABCMeta")
        return ex.UNKNOWN if custom else ""
    if node.type == "subscript":
        node, *arguments = named_children(node)
        for argument in arguments:
            annotation(extractor, argument)
    return extractor.reference(node, "inherit") or ex.UNKNOWN


def lambda_(extractor: "PythonExtractor", node: Node) -> str:
    outer = extractor.scope
    params = _parameters_of(node)
    scope = _parameter_scope(extractor, params)
    if outer is extractor.top or outer.is_class:
        extractor.defer(scope, lambda: extractor.visit(node.named_children[-1]))
    else:
        extractor.scope = scope
        extractor.visit(node.named_children[-1])
        extractor.scope = outer
    return ex.UNKNOWN


def return_or_yield(extractor: "PythonExtractor", node: Node) -> str:
    """Read a `return` or a `yield`, and add its value to the function's result."""
    value = extractor.visit(arguments) if (arguments := named_child(node)) else ""
    if node.type == "yield" and (generator := extractor.definitions.get(extractor.symbol)):
        generator.flags &= ~facts.ASYNC  # It is iterated over, not awaited.
    if draft := extractor.returning:
        yields = node.type == "yield" and not draft.flags & facts.FIXTURE
        draft.add_value(ex.step(value, ex.LIST_OF) if yields else value)
    return ex.UNKNOWN
