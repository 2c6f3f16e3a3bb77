"""Reads Python's statements: imports, assignments and control flow."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts
from codegraph.languages.core.collector import named_child, named_children
from codegraph.languages.python import models, orm_declarations, string_uses, uses
from codegraph.languages.python.annotations import annotation, is_alias
from codegraph.languages.python.grammar import string_value, strings_in

if TYPE_CHECKING:
    from codegraph.languages.python import PythonExtractor


_MISSING_NAME = lazy_regex(r"\b(?:Import|ModuleNotFound|Attribute|Name)Error\b")
_EXPECTING = lazy_regex(r"(?:[Rr]aises\w{0,30}|\bsuppress)\(")
_DECLARING_CALLS = (b"__all__.", b"pytest.mark.usefixtures", b"request.getfixturevalue(")
_BODIES = ("block", "else_clause")
_MAIN_GUARD = lazy_regex(r"""__name__ *== *["']__main__["']""")


def _expected_failures(handler: str) -> int:
    """Return the use flags for the failures that code expects, from the errors that it names."""
    flags = facts.MAY_MISMATCH if "TypeError" in handler else 0
    if _MISSING_NAME.search(handler):
        flags |= facts.GUARDED
    return flags


def import_statement(extractor: "PythonExtractor", node: Node) -> str:
    for item in node.children_by_field_name("name"):
        dotted, alias = _imported_name(extractor, item)
        expression = uses.record_import(
            extractor, dotted, "", item, alias or dotted.split(".")[0], 0
        )
        top = dotted.split(".")[0]
        _bind_import(extractor, alias or top, expression if alias else ex.imported(top))
    return ex.UNKNOWN


def import_from_statement(extractor: "PythonExtractor", node: Node) -> str:
    specifier = "".join(extractor.text(node.named_children[0]).replace("\\", "").split())
    if node.named_children[-1].type == "wildcard_import":
        uses.record_import(extractor, specifier, "", node, "", facts.STAR)
    for item in node.children_by_field_name("name"):
        name, alias = _imported_name(extractor, item)
        flags = facts.ALIAS if alias not in ("", name) and extractor.scope is extractor.top else 0
        expression = uses.record_import(extractor, specifier, name, item, alias or name, flags)
        _bind_import(extractor, alias or name, expression)
    return ex.UNKNOWN


def _imported_name(extractor: "PythonExtractor", item: Node) -> tuple[str, str]:
    if item.type == "aliased_import":
        return extractor.text(item.named_children[0]), extractor.text(item.named_children[-1])
    return extractor.text(item), ""


def _bind_import(extractor: "PythonExtractor", name: str, expression: str) -> None:
    uses.record_getattr(extractor, name)
    if extractor.scope is extractor.top:
        extractor.bindings[name] = tuple(
            dict.fromkeys((*extractor.bindings.get(name, ()), expression))
        )
        return
    uses.note_local(extractor, name)
    extractor.scope.names[name] = expression
    extractor.scope.imported.add(name)
    if extractor.scope.prefix:
        extractor.definitions[extractor.scope.symbol].fields[name] = expression


def assignment(extractor: "PythonExtractor", node: Node) -> str:
    scope = extractor.scope
    if scope.prefix is None and not scope.is_class and node.child_count == 3:
        # Most are `a = b` in a function, which define no symbol.
        target, source = node.child(0), node.child_by_field_name("right")
        is_plain = source and source.type not in ("assignment", "subscript")
        if target and is_plain and not extractor.symbol.endswith("_APPS"):
            value = extractor.visit(source)
            uses.bind(extractor, target, value, node)
            return value
    targets, type_node, right = [], node.child_by_field_name("type"), node
    while right.type == "assignment":
        targets.append(right.named_children[0])
        following = right.child_by_field_name("right")
        if following is None:
            break
        right = following
    source = None if right.type == "assignment" else right
    outer, value = extractor.symbol, ""
    # Each symbol that the statement defines depends on all that it names.
    for symbol in _symbols_defined_by(extractor, targets) or [outer]:
        extractor.symbol = symbol
        if source and is_alias(source):
            value = annotation(extractor, source)
        else:
            value = extractor.visit(source) if source else ""
        if source and extractor.scope.is_class and extractor.scope.prefix:
            orm_declarations.class_attribute(extractor, symbol.rpartition(".")[2], source, value)
        elif source and symbol.endswith("_APPS"):
            string_uses.list_of_apps(extractor, source)
        if type_node:
            annotated = annotation(extractor, type_node)
            value = value if annotated == ex.UNKNOWN or "Alias" in annotated else annotated
    extractor.symbol = outer
    for target in targets:
        if extractor.scope is extractor.top and extractor.text(target) == "__all__":
            _record_all(extractor, source, ())
            continue
        if type_node and target.type == "identifier":
            extractor.scope.declared.discard(extractor.text(target))
        uses.bind(extractor, target, value, node)
        if type_node and target.type == "identifier":
            extractor.scope.declared.add(extractor.text(target))
        if extractor.scope.is_class and target.type == "identifier":
            models.record_field(extractor, extractor.text(target), type_node, source)
        elif extractor.scope is extractor.top and source and target.type == "identifier":
            extractor.record_alias(extractor.text(target), value, source)
    return value


def _symbols_defined_by(extractor: "PythonExtractor", targets: list[Node]) -> list[str]:
    prefix = extractor.scope.prefix
    if prefix is None:
        return []
    names = (each for t in targets for each in (named_children(t) if "pattern" in t.type else [t]))
    identifiers = (extractor.text(name) for name in names if name.type == "identifier")
    return [prefix + name for name in identifiers if name != "__all__"]


def augmented_assignment(extractor: "PythonExtractor", node: Node) -> str:
    left, *_, right = node.named_children
    if extractor.scope is extractor.top and extractor.text(left) == "__all__":
        _record_all(extractor, right, extractor.star_exports)
    else:
        extractor.visit_all([left, right])
    return ex.UNKNOWN


def _record_all(
    extractor: "PythonExtractor", source: Node | None, earlier: tuple[str, ...] | None
) -> None:
    """Record an assignment to `__all__`. It counts only while all of it is literal strings."""
    extractor.hidden_names.add("__all__")
    literal = source is not None and source.type in ("list", "tuple", "expression_list")
    items = (
        [string_value(item) for item in named_children(source)] if source and literal else [None]
    )
    known = earlier is not None and None not in items
    extractor.star_exports = (*(earlier or ()), *filter(None, items)) if known else None
    if source and not known:
        extractor.visit(source)


def call(extractor: "PythonExtractor", node: Node) -> str:
    """Read a call, including those that change `__all__`, request a fixture or expect an error."""
    start = node.start_byte
    prefix = extractor.source[start : start + 24]
    if prefix.startswith(_DECLARING_CALLS) and (value := _declaring_call(extractor, node, prefix)):
        return value
    if prefix.find(b"aises") < 0:  # Matches both `raises` and `assertRaises`.
        return uses.ordinary_call(extractor, node)
    outer = extractor.context_flags
    # As in `assertRaises(TypeError, lambda: ...)`.
    extractor.context_flags |= _expected_failures(extractor.text(node))
    value = uses.ordinary_call(extractor, node)
    extractor.context_flags = outer
    return value


def _declaring_call(extractor: "PythonExtractor", node: Node, prefix: bytes) -> str | None:
    """Read a call that changes `__all__` or requests a fixture.

    Return None if it must also be read as an ordinary call.
    """
    first = named_child(node.named_children[-1])
    if prefix.startswith(b"__all__."):
        _record_all(extractor, first, extractor.star_exports)
        return ex.UNKNOWN
    if prefix.startswith(b"pytest."):
        for name in strings_in(node):
            extractor.record_use(name, ex.PROVIDED + name, node, "fixture", facts.GUARDED)
        return None
    # A call on the result of `getfixturevalue` starts the same way.
    is_itself = node.children[0].end_byte < node.start_byte + len(prefix)
    if is_itself and (named := string_value(first)):
        extractor.record_use(named, ex.PROVIDED + named, node, "fixture", facts.GUARDED)
        return ex.step(ex.PROVIDED + named, ex.CALL)
    return None


def type_alias_statement(extractor: "PythonExtractor", node: Node) -> str:
    name, *parameters = re.findall(r"\w+", extractor.text(node.named_children[0])) or [""]
    extractor.hidden_names.update(parameters)
    outer = extractor.symbol
    if extractor.scope.prefix is not None:
        extractor.symbol = extractor.scope.prefix + name
    value = annotation(extractor, node.named_children[-1])
    extractor.symbol = outer
    uses.bind_name(extractor, name, value, node, node)
    return ex.UNKNOWN


def block(extractor: "PythonExtractor", node: Node) -> str:
    extractor.visit_branch(node.named_children)
    return ex.UNKNOWN


def match_statement(extractor: "PythonExtractor", node: Node) -> str:
    *subjects, body = named_children(node)
    for subject in subjects:
        extractor.narrow(extractor.visit(subject), subject)
    return extractor.visit(body)


def for_statement(extractor: "PythonExtractor", node: Node) -> str:
    uses.loop_header(extractor, node)
    extractor.visit_all([part for part in node.named_children if part.type in _BODIES])
    return ex.UNKNOWN


def if_statement(extractor: "PythonExtractor", node: Node) -> str:
    condition = extractor.text(node.named_children[0])
    if extractor.scope is extractor.top and _MAIN_GUARD.fullmatch(condition):
        return _visit_with(extractor, facts.SCRIPT, node.named_children)
    is_feature_test = "hasattr(" in condition or "version_info" in condition
    return _visit_with(extractor, facts.GUARDED if is_feature_test else 0, node.named_children)


def try_statement(extractor: "PythonExtractor", node: Node) -> str:
    body, *clauses = named_children(node)
    caught = [
        extractor.text(clause).partition(":")[0]
        for clause in clauses
        if clause.type == "except_clause"
    ]
    _visit_with(extractor, _expected_failures(" ".join(caught)), [body])
    extractor.visit_all(clauses)
    return ex.UNKNOWN


def with_statement(extractor: "PythonExtractor", node: Node) -> str:
    *header, body = node.named_children
    extractor.visit_all(header)
    header_text = extractor.source[node.start_byte : body.start_byte].decode()
    guards = _expected_failures(header_text) if _EXPECTING.search(header_text) else 0
    return _visit_with(extractor, guards, body.named_children)


def _visit_with(extractor: "PythonExtractor", flags: int, nodes: list[Node]) -> str:
    outer = extractor.context_flags
    extractor.context_flags |= flags
    extractor.visit_all(nodes)
    extractor.context_flags = outer
    return ex.UNKNOWN


def as_pattern(extractor: "PythonExtractor", node: Node) -> str:
    source, target = node.named_children[0], node.named_children[-1]
    value = extractor.visit(source)
    parent = node.parent
    caught = parent is not None and parent.type == "except_clause"
    value = ex.step(value, ex.INSTANCE if caught else ex.ENTER)
    uses.bind(extractor, named_child(target) or target, value)
    return ex.UNKNOWN


def nonlocal_statement(extractor: "PythonExtractor", node: Node) -> str:
    """Let a nested function that another may replace take any arguments."""
    for name in map(extractor.text, node.named_children):
        scope = extractor.scope
        while scope.parent and name not in scope.names:
            scope = scope.parent
        shape = scope.names.get(name, "").partition(ex.STEP)[0]
        if shape in extractor.nested_functions:
            anything = (("", facts.REST, False, ""), ("", facts.KEYWORDS, False, ""))
            extractor.shapes[int(shape[1:])] = (anything, "")
    return ex.UNKNOWN


def global_statement(extractor: "PythonExtractor", node: Node) -> str:
    names = {extractor.text(name) for name in node.named_children}
    extractor.global_names |= names
    extractor.hidden_names |= names
    for name in node.named_children:
        extractor.reference(name, flags=facts.STORE)
    return ex.UNKNOWN


def skip(extractor: "PythonExtractor", node: Node) -> str:
    return ex.UNKNOWN
