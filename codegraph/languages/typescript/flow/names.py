"""Finds what a name may hold: by its declaration, its assignments, and a function's callers."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from codegraph.base.memo import memo
from codegraph.base.regex import lazy_regex
from codegraph.languages import extension_of
from codegraph.languages.core.collector import named_children
from codegraph.languages.core.routes.flow import (
    Box,
    Code,
    Value,
    Values,
    descendants,
    frame_of,
    words,
)
from codegraph.languages.core.routes.reader import RouteReader, ancestors
from codegraph.languages.core.tokens import text_of
from codegraph.languages.typescript.flow import calls
from codegraph.languages.typescript.flow.nodes import (
    CLASSES,
    ELEMENTS,
    FUNCTIONS,
    key_of,
    type_arguments,
)
from codegraph.languages.typescript.grammar import parse_fragment
from codegraph.languages.typescript.markup import COMPONENTS, markup_of

if TYPE_CHECKING:
    from codegraph.languages.typescript.flow import JavaScriptFlow

_BLOCKS = ("program", "statement_block", "switch_case")
_NAMED = ("function_declaration", "interface_declaration", "type_alias_declaration", *CLASSES)
_GROUPS = ("export_statement", "lexical_declaration", "variable_declaration", "ambient_declaration")
_PARAMETERS = ("required_parameter", "optional_parameter")
_BOUND = ("identifier", "shorthand_property_identifier_pattern")
_COMPONENT_TYPES = lazy_regex(r"(?:React\.)?(?:FC|FunctionComponent|VFC)|NextPage|Component")
# The tables of Vuetify, Element and their like give each of their rows to a slot.
_ROW_NAMES = ("item", "row", "record")
_TABLE_ROWS = r""":(?:items|rows|data|data-source)=["']()"""
_MAX_CALLERS = 30


class Names:
    """Resolves the names of JavaScript code for a flow."""

    def __init__(self, flow: "JavaScriptFlow") -> None:
        self._flow = flow
        self._scopes: dict[Node, dict[str, list[Node]]] = {}
        self._states: dict[RouteReader, Values] = memo()
        self._markup: dict[RouteReader, dict[tuple[int, int], Node | None]] = memo()

    def _declared_in(self, scope: Node) -> dict[str, list[Node]]:
        if scope not in self._scopes:
            names = self._scopes[scope] = {}
            for leaf in _declared_names(scope):
                names.setdefault(text_of(leaf), []).append(leaf)
        return self._scopes[scope]

    def _declarations(self, code: Code) -> list[Code]:
        name, reader = code.text, code.reader
        scopes = list(ancestors(code.node))
        for scope in scopes:
            if leaves := self._declared_in(scope).get(name):
                frame = code.frame if scope.parent else None
                return [Code(reader, leaf, frame) for leaf in leaves]
        if scopes[-1:] != [reader.root] and (leaves := self._declared_in(reader.root).get(name)):
            return [Code(reader, leaf) for leaf in leaves]  # A component's markup sees its script.
        imported = self._flow.project.declaration(reader.path, [name])
        return [imported] if imported else []

    def declaration(self, code: Code) -> Code | None:
        """Return the name in the declaration that a name refers to."""
        return next(iter(self._declarations(code)), None)

    def values_of(self, code: Code) -> Values:
        """Return what a name may hold, in a use or in its declaration."""
        flow, parent = self._flow, code.at(code.node.parent or code.node)
        is_named = code.node in map(parent.node.child_by_field_name, ("name", "property"))
        if is_named and parent.node.type in (*_NAMED, *FUNCTIONS):
            if parent.node.type == "type_alias_declaration":
                return flow.values(parent.child("value"))
            is_getter = any(each.type == "get" for each in parent.node.children)
            return flow.returned(parent) if is_getter else (parent,)
        if parent.node.type == "type_parameter":
            return self._type_argument(parent)
        if is_named and parent.node.type.endswith(("field_definition", "property_signature")):
            given = flow.values(parent.child("type"), parent.child("value"))
            return (*given, *self._assigned_later(code, "this."))
        if code.node.type == "property_identifier":
            return flow.values(parent.child("value")) if parent.node.type == "pair" else (None,)
        declarations = self._declarations(code)
        if any(each.node == code.node for each in declarations):
            return (*self.assigned_to(code), *self._assigned_later(code, ""))
        is_markup = code.reader.root not in ancestors(code.node)
        if is_markup and (found := self._in_markup(code, is_declared=bool(declarations))):
            return found
        return flow.values(*declarations) or (None,)

    def _type_argument(self, parameter: Code) -> Values:
        listed = parameter.node.parent
        if listed is None or listed.parent is None:
            return ()
        frame, position = frame_of(parameter, listed.parent), named_children(listed)
        given = frame.types[position.index(parameter.node) :][:1] if frame else ()
        default = parameter.child("value")
        return self._flow.values(*given or (default.children if default else ()))

    def assigned_to(self, target: Code) -> Values:
        """Return what a declared name, or a pattern, is given where it stands."""
        flow, node = self._flow, target.node
        parent = target.at(node.parent or node)
        node_type = parent.node.type
        if node_type == "variable_declarator":
            return flow.values(parent.child("type"), parent.child("value"))
        if node_type in ("for_in_statement", "assignment_expression"):
            return flow.values(parent.child("right"))
        if node_type in ("object_pattern", "pair_pattern"):
            pattern = parent if node_type == "object_pattern" else _parent(parent)
            key = parent.child("key") or target.child("left") or target
            return flow.member(self.assigned_to(pattern), key_of(key.node) or "") or (None,)
        if node_type == "array_pattern":
            commas = [c for c in parent.node.children if c.type == ","]
            position = sum(each.start_byte < node.start_byte for each in commas)
            return _element(flow, self.assigned_to(parent), position)
        if node_type == "rest_pattern":
            return (parent,) if _parent(parent).node.type == "object_pattern" else (None,)
        if node_type in ("assignment_pattern", "object_assignment_pattern"):
            return self.assigned_to(parent)
        if node_type in _PARAMETERS:
            return (*flow.values(parent.child("type"), parent.child("value")), *self._given(parent))
        is_parameter = node_type == "formal_parameters" or node_type in FUNCTIONS
        return self._given(target) if is_parameter else (None,)

    def _assigned_later(self, name: Code, prefix: str) -> Values:
        """Return what is assigned or pushed to a variable, or to a field, after its declaration."""
        stops = CLASSES if prefix else _BLOCKS
        scope = next((each for each in ancestors(name.node) if each.type in stops), name.node)
        word = re.escape(prefix + name.text)  # It comes first, which keeps the search quick.
        pattern = rf"{word}(?<![\w$.]{word})(?:\.value)?(?: ?=(?![=>])|\.push\()"
        source, given = name.reader.source, []
        for found in re.compile(pattern.encode()).finditer(source, *scope.byte_range):
            token = scope.descendant_for_byte_range(found.end() - 1, found.end())
            holder = token.parent if token else None
            if holder and holder.type in ("assignment_expression", "arguments"):
                given += name.at(holder).children[-1:]
        return tuple(filter(None, self._flow.values(*given)))

    def _given(self, parameter: Code) -> Values:
        """Return the arguments for a parameter: of the call at hand, or else of every call."""
        listed = _parent(parameter)
        is_listed = listed.node.type == "formal_parameters"
        function = _parent(listed) if is_listed else listed
        position = named_children(listed.node).index(parameter.node) if is_listed else 0
        if frame := frame_of(parameter, function.node):
            return self._flow.values(*frame.arguments[position : position + 1])
        found = [*self._props(function)] if position == 0 else []
        for reference in self._references(function):
            found += self._passed(reference, position)
        return tuple(found) or (None,)

    def _props(self, function: Code) -> Values:
        """Return the type of a component's props, if it is declared as in `FC<Props>`."""
        annotation = _parent(function).child("type")
        generic = annotation.children[0] if annotation else None
        if generic and generic.children and _COMPONENT_TYPES.fullmatch(generic.children[0].text):
            return self._flow.values(*type_arguments(generic)[:1])
        return ()

    def _references(self, function: Code) -> Iterator[Code]:
        """Yield a function, and each expression that refers to it by name."""
        yield function
        holder = _parent(function)
        while holder.node.type == "arguments" and calls.keeps_function(_parent(holder)):
            holder = _parent(_parent(holder))
        name = function.child("name") or holder.child("name") or holder.child("key")
        if name is None:
            return
        own = (Code(name.reader, leaf) for leaf in words(name.reader, name.text))
        others = self._flow.project.references(name.reader.path, name.node)
        count = 0
        for leaf in dict.fromkeys((*own, *others)):
            use = _parent(leaf) if leaf.node.type == "property_identifier" else leaf
            if leaf.node == name.node or _parent(use).node.type not in (*calls.USERS, *ELEMENTS):
                continue
            if any(isinstance(v, Code) and v.node == function.node for v in self._flow.values(use)):
                yield use
                if (count := count + 1) == _MAX_CALLERS:
                    return

    def _passed(self, function: Code, position: int) -> Values:
        """Return an argument that a function gets at the place where it is named or written."""
        parent = _parent(function)
        if parent.node.type == "await_expression":
            parent = _parent(parent)
        if parent.node.type in ELEMENTS:
            return (parent,) if position == 0 else ()
        if call := parent.reader.call(parent.node):
            return self._flow.values(*map(parent.at, call.arguments[position : position + 1]))
        return calls.given_to_callback(self._flow, function, position)

    def component_state(self, options: Code) -> Values:
        """Return what the `setup` and `data` of a Vue component's options give."""
        makers = (self._flow.member([options], name) for name in ("setup", "data"))
        functions = (each for found in makers for each in found if isinstance(each, Code))
        return self._flow.returned(*functions)

    def markup_at(self, reader: RouteReader, offset: int) -> Node | None:
        """Return the parsed expression at an offset in a Vue or Svelte file's markup."""
        extension = extension_of(reader.path)
        if extension in COMPONENTS and reader not in self._markup:
            self._markup[reader] = dict.fromkeys(markup_of(reader.source, extension).expressions)
        parsed = self._markup.get(reader, {})
        for start, end in parsed:
            if start <= offset < end:
                code = reader.source[start:end]
                parsed[start, end] = parsed[start, end] or parse_fragment(
                    reader.source, start, code
                )
                return parsed[start, end]
        return None

    def _in_markup(self, code: Code, *, is_declared: bool) -> Values:
        """Return what a name in markup gets from a loop, a table, the props or the options."""
        flow, reader, name = self._flow, code.reader, re.escape(code.text)
        loop = rf"""v-for=["']\(?{name}\b[^"'\n]*?\s(?:in|of) ()|#each ()[^\n}}]*? as {name}\b"""
        if code.text in _ROW_NAMES and self._is_slot_property(code):
            loop += f"|{_TABLE_ROWS}"
        loops = list(re.compile(loop.encode()).finditer(reader.source, 0, code.node.start_byte))
        source = loops and self.markup_at(reader, loops[-1].end(loops[-1].lastindex or 0))
        if source and source not in ancestors(code.node):
            return flow.values(*Code(reader, source).children)
        if is_declared:
            return ()
        if reader not in self._states:
            self._states[reader] = self._markup_state(Code(reader, reader.root))
        return flow.member(self._states[reader], code.text)

    def _is_slot_property(self, code: Code) -> bool:
        """Return whether a slot above a name gives it, as `#item.title="{ item }"` does."""
        slot = rf"""(?:#|v-slot)[^\s=]{{0,80}}+=["']\{{[^{{}}]{{0,80}}\b{code.text}\b"""
        return bool(re.compile(slot.encode()).search(code.reader.source, 0, code.node.start_byte))

    def _markup_state(self, root: Code) -> Values:
        """Return the objects whose members a Vue component's markup sees by their bare names."""
        flow, reader = self._flow, root.reader
        state = [*flow.values(*(root.at(each.node) for each in reader.calls("defineProps")))]
        for options in descendants(reader.root, ("object",), ("object", *FUNCTIONS)):
            state += self.component_state(root.at(options))
        return tuple(state)


def _parent(code: Code) -> Code:
    return code.at(code.node.parent or code.node)


def _element(flow: "JavaScriptFlow", values: Values, position: int) -> Values:
    """Return the item at a position of some lists or tuples."""
    found: list[Value] = []
    for each in values:
        if isinstance(each, Code) and each.node.type == "array":
            found += flow.values(*each.children[position : position + 1])
        elif isinstance(each, Box) and each.name.isdigit():
            found += each.held if each.name == str(position) else ()
        else:
            found.append(each)
    return tuple(found)


def _declared_names(scope: Node) -> Iterator[Node]:
    """Yield the names that a block, a function, a loop or a generic type declares."""
    for each in named_children(scope.child_by_field_name("type_parameters")):
        yield each.children[0]
    if scope.type in FUNCTIONS:
        single = scope.child_by_field_name("parameter")
        for each in [single] if single else named_children(scope.child_by_field_name("parameters")):
            yield from _bound_by(each)
    elif scope.type == "for_in_statement":
        yield from _bound_by(scope.child_by_field_name("left"))
    elif scope.type in _BLOCKS:
        statements = scope.named_children
        for each in statements:
            if each.type in _GROUPS:
                statements += each.named_children
            elif each.type == "variable_declarator":
                yield from _bound_by(each.children[0])
            elif each.type in _NAMED and (name := each.child_by_field_name("name")):
                yield name


def _bound_by(pattern: Node | None) -> Iterator[Node]:
    if pattern is None:
        return
    if pattern.type in _BOUND:
        yield pattern
    elif pattern.type in ("object_pattern", "array_pattern", "rest_pattern"):
        for each in pattern.named_children:
            yield from _bound_by(each)
    else:
        inner = map(pattern.child_by_field_name, ("pattern", "left", "value"))
        yield from _bound_by(next(filter(None, inner), None))
