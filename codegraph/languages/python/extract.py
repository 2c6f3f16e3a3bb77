"""Python's statements: definitions, imports and assignments, read into facts."""

import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tree_sitter import Node

from codegraph.languages import expressions as ex
from codegraph.languages import facts
from codegraph.languages.collector import Draft, Scope, part_of, parts
from codegraph.languages.python import signatures
from codegraph.languages.python.annotations import annotation
from codegraph.languages.python.grammar import (
    keyword_value,
    last_name,
    parse,
    string_value,
    strings_in,
)
from codegraph.languages.python.names import Names
from codegraph.languages.python.signatures import Written
from codegraph.languages.tokens import descendants

_PROPERTIES = frozenset(("getter", "setter", "deleter", "expression"))
_PLAIN_CLASS_DECORATORS = ("dataclass", "final", "runtime_checkable", "total_ordering", "unique")
_BINDING = {"staticmethod": facts.STATIC, "classmethod": facts.CLASS_METHOD}
_BOUND_TO_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")
_MISSING_NAME = re.compile(r"\b(?:Import|ModuleNotFound|Attribute|Name)Error\b")
_EXPECTING = re.compile(r"\b(?:raises|assertRaises\w*|suppress)\(")
_MAIN_GUARD = re.compile(r"""__name__ *== *["']__main__["']""")


def extract(source: bytes, extension: str) -> facts.Facts:
    root = parse(source, extension).root_node
    extractor = _Extractor(source)
    extractor.visit_all(root.named_children)
    return extractor.finish(root)


def _guards(handler: str) -> int:
    """Which failures code expects, by the errors that it names."""
    misfit = facts.MAY_MISFIT * ("TypeError" in handler)
    return misfit | facts.GUARDED * bool(_MISSING_NAME.search(handler))


class _Extractor(Names):
    _returning: Draft | None = None  # The function whose result is being inferred.

    def import_statement(self, node: Node) -> str:
        for item in node.children_by_field_name("name"):
            dotted, alias = self._imported_name(item)
            expression = self.record_import(dotted, "", item, alias or dotted.split(".")[0], 0)
            top = dotted.split(".")[0]
            self._bind_import(alias or top, expression if alias else ex.imported(top))
        return ex.UNKNOWN

    def import_from_statement(self, node: Node) -> str:
        specifier = "".join(self.text(node.named_children[0]).replace("\\", "").split())
        if node.named_children[-1].type == "wildcard_import":
            self.record_import(specifier, "", node, "", facts.STAR)
        for item in node.children_by_field_name("name"):
            name, alias = self._imported_name(item)
            flags = facts.ALIAS if alias not in ("", name) and self.scope is self.top else 0
            expression = self.record_import(specifier, name, item, alias or name, flags)
            self._bind_import(alias or name, expression)
        return ex.UNKNOWN

    def _imported_name(self, item: Node) -> tuple[str, str]:
        if item.type == "aliased_import":
            return self.text(item.named_children[0]), self.text(item.named_children[-1])
        return self.text(item), ""

    def _bind_import(self, name: str, expression: str) -> None:
        self.note_fallback(name)
        if self.scope is self.top:
            self.bindings[name] = tuple(dict.fromkeys((*self.bindings.get(name, ()), expression)))
            return
        self.scope.names[name] = expression
        self.scope.imported.add(name)
        if self.scope.prefix:
            self.definitions[self.scope.symbol].fields[name] = expression

    def assignment(self, node: Node) -> str:
        targets, written, right = [], node.child_by_field_name("type"), node
        while right.type == "assignment":
            targets.append(right.named_children[0])
            following = right.child_by_field_name("right")
            if following is None:
                break
            right = following
        source = None if right.type == "assignment" else right
        outer, value = self.symbol, ""
        # Each symbol that the statement defines depends on all that it names.
        for symbol in self._symbols_defined_by(targets) or [outer]:
            self.symbol = symbol
            value = self.visit(source) if source else ""
            if written:
                promised = annotation(self, written)
                value = value if promised == ex.UNKNOWN or "Alias" in promised else promised
        self.symbol = outer
        for target in targets:
            if self.scope is self.top and self.text(target) == "__all__":
                self._list_names(source, ())
                continue
            if written and target.type == "identifier":
                self.scope.declared.discard(self.text(target))
            self.bind(target, value, node)
            if written and target.type == "identifier":
                self.scope.declared.add(self.text(target))
        return value

    def _symbols_defined_by(self, targets: list[Node]) -> list[str]:
        prefix = self.scope.prefix
        if prefix is None:
            return []
        names = (each for t in targets for each in (parts(t) if "pattern" in t.type else [t]))
        written = (self.text(name) for name in names if name.type == "identifier")
        return [prefix + name for name in written if name != "__all__"]

    def augmented_assignment(self, node: Node) -> str:
        left, *_, right = node.named_children
        if self.scope is self.top and self.text(left) == "__all__":
            self._list_names(right, self.listed)
        else:
            self.visit_all([left, right])
        return ex.UNKNOWN

    def _list_names(self, source: Node | None, earlier: tuple[str, ...] | None) -> None:
        """`__all__` counts only while all of it is written out."""
        literal = source is not None and source.type in ("list", "tuple", "expression_list")
        items = [string_value(item) for item in parts(source)] if source and literal else [None]
        known = earlier is not None and None not in items
        self.listed = (*(earlier or ()), *filter(None, items)) if known else None
        if source and not known:
            self.visit(source)

    def call(self, node: Node) -> str:
        if self.source.startswith(b"__all__.", node.start_byte):
            self._list_names(part_of(node.named_children[-1]), self.listed)
            return ex.UNKNOWN
        if self.source.startswith(b"pytest.mark.usefixtures", node.start_byte):
            for name in strings_in(node):
                self.use(name, ex.PROVIDED + name, node, "fixture", facts.GUARDED)
        outer = self.context
        if b"aises" in self.source[node.start_byte : node.start_byte + 24]:
            self.context |= _guards(
                self.text(node)
            )  # As in `assertRaises(TypeError, lambda: ...)`.
        value = super().call(node)
        self.context = outer
        return value

    def decorated_definition(self, node: Node) -> str:
        *decorators, definition = parts(node)
        written = [each.named_children[0] for each in decorators if each.named_child_count]
        if definition.type == "function_definition":
            return self.function_definition(definition, written, node)
        if definition.type == "class_definition":
            return self.class_definition(definition, written, node)
        self.visit_all(node.named_children)
        return ex.UNKNOWN

    def _declare(self, node: Node, kind: str, whole: Node) -> tuple[str, Draft | None]:
        """Start a definition. It is a symbol unless a function holds it."""
        named, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name = self.text(named) if named else ""
        if self.scope.prefix is None or not named or not name:
            return name, None
        draft = self.define(self.scope.prefix + name, kind, whole, named.start_point[0] + 1, body)
        self.symbol = draft.name
        return name, draft

    def _decorate(self, decorators: list[Node], draft: Draft | None) -> None:
        for decorator in decorators:
            expression = self.reference(decorator, "call", 0, (1, ()))
            if draft:
                draft.decorators += (expression,)

    def _enter_type_parameters(self, node: Node) -> None:
        if listed := node.child_by_field_name("type_parameters"):
            for parameter in listed.named_children:
                name = re.match(r"\W*(\w*)", self.text(parameter))
                self.unseen.add(name[1] if name else "")

    def function_definition(
        self, node: Node, decorators: list[Node] | None = None, whole: Node | None = None
    ) -> str:
        decorators = decorators or []
        marks = [last_name(decorator) for decorator in decorators]
        outer, around = self.symbol, self.scope
        kind = "method" if around.is_class else "function"
        if around.is_class and any(m.endswith("property") or m in _PROPERTIES for m in marks):
            kind = "property"
        name, draft = self._declare(node, kind, whole or node)
        self._decorate(decorators, draft)
        self._enter_type_parameters(node)
        binding = next((_BINDING[mark] for mark in marks if mark in _BINDING), 0)
        binding = facts.CLASS_METHOD if around.is_class and name in _BOUND_TO_CLASS else binding

        listed = node.child_by_field_name("parameters")
        taken = signatures.parameters(listed)
        scope = self._parameter_scope(taken)
        if around.is_class and taken and taken[0].way != facts.REST and binding != facts.STATIC:
            scope.names[taken[0].name] = scope.this if binding else ex.step(scope.this, ex.SELF)
        returns = node.child_by_field_name("return_type")
        promised = annotation(self, returns) if returns else ""
        wants_fixtures = "fixture" in marks or (name.startswith("test") and draft is not None)

        if draft:
            draft.flags |= binding | facts.UNCHECKED * (listed is None or listed.has_error)
            draft.signatures += ((tuple(p.as_fact() for p in taken), promised),)
            draft.value = draft.value or promised
            if not wants_fixtures:
                draft.flags |= signatures.decorator_flags(node)
            if "fixture" in marks:
                self._offer_fixture(draft, decorators[marks.index("fixture")])
            if name in ("__getattr__", "__getattribute__"):
                self._serve_any_name(node, taken)
            self.show_in_class(name)
        else:
            self._bind_inner(name, ex.UNKNOWN)
        self.symbol = outer

        def body() -> None:
            if wants_fixtures:
                self._request_fixtures(taken[around.is_class :], decorators)
            self._returning, self.global_names = (None if returns else draft), frozenset()
            self.visit_all(node.named_children[-1].named_children)
            self._returning = None

        self.later(scope, body)
        return ex.UNKNOWN

    def _bind_inner(self, name: str, value: str) -> None:
        self.scope.names[name] = value
        self.scope.imported.discard(name)

    def _parameter_scope(self, taken: list[Written]) -> Scope:
        scope = Scope(self.scope, self.symbol)
        for parameter in taken:
            self.visit(parameter.default)
            promised = annotation(self, parameter.type) if parameter.type else ex.UNKNOWN
            if parameter.way in (facts.REST, facts.KEYWORDS):
                promised = (
                    ex.step(promised, ex.LIST_OF) if parameter.way == facts.REST else ex.PLAIN
                )
            elif ex.is_known(promised):
                scope.declared.add(parameter.name)
            scope.names[parameter.name] = promised
        return scope

    def _offer_fixture(self, draft: Draft, decorator: Node) -> None:
        autouse = keyword_value(decorator, "autouse")
        draft.flags |= facts.FIXTURE | facts.AUTOUSE * bool(autouse and autouse.type != "false")
        if name := string_value(keyword_value(decorator, "name")):
            itself = ex.DEFINITION + draft.name
            self.bindings[ex.PROVIDED + name] = (itself,)
            self.use(draft.name.rpartition(".")[2], itself, decorator, "export", facts.ALIAS, name)

    def _request_fixtures(self, taken: list[Written], decorators: list[Node]) -> None:
        filled = " ".join(
            self.text(part_of(decorator.named_children[-1]) or decorator)
            for decorator in decorators
            if decorator.type == "call" and last_name(decorator) == "parametrize"
        )
        for parameter in taken:
            name = parameter.name
            if not parameter.as_fact()[2] or name in re.findall(r"\w+", filled):
                continue
            own = self.definitions.get(f"{self.scope.this[1:]}.{name}")
            in_class = own is not None and own.flags & facts.FIXTURE and own.name != self.symbol
            fixture = ex.DEFINITION + own.name if own and in_class else ex.PROVIDED + name
            if name == self.symbol:  # A fixture that wraps the one of its name further out.
                fixture = ex.PROVIDED + fixture
            self.use(name, fixture, parameter.node, "fixture", facts.GUARDED)
            if name not in self.scope.declared:
                self.scope.names[name] = ex.step(fixture, ex.CALL)

    def _serve_any_name(self, node: Node, taken: list[Written]) -> None:
        """`__getattr__` can serve any name, unless it only compares with ones written out."""
        if self.scope.is_class:
            self.definitions[self.scope.symbol].flags |= facts.OPEN
            return
        self.unseen.update(strings_in(node))
        for mention in descendants(node.named_children[-1]):
            if mention.type == "identifier" and taken and self.text(mention) == taken[0].name:
                self.is_open |= not self._only_compared_or_reported(mention)

    def _only_compared_or_reported(self, mention: Node) -> bool:
        node = mention.parent
        if node is not None and node.type == "comparison_operator":
            return node.named_children[-1].type in ("string", "set", "tuple", "list")
        while node is not None and not node.type.endswith("statement"):
            node = node.parent
        reports = node is not None and last_name(part_of(node)) == "warn"
        return reports or (node is not None and node.type == "raise_statement")

    def class_definition(
        self, node: Node, decorators: list[Node] | None = None, whole: Node | None = None
    ) -> str:
        outer, around = self.symbol, self.scope
        name, draft = self._declare(node, "class", whole or node)
        self._decorate(decorators or [], draft)
        self._enter_type_parameters(node)
        listed, body = node.child_by_field_name("superclasses"), node.named_children[-1]
        bases = [
            base for written in (parts(listed) if listed else ()) if (base := self._base(written))
        ]

        self.scope = Scope(around, self.symbol, f"{draft.name}." if draft else None)
        self.scope.is_class = True
        # A class inside a function is no symbol, so it stands for its first base.
        stand_in = ex.guess(bases[0]) if bases else ex.UNKNOWN
        self.scope.this = ex.DEFINITION + draft.name if draft else stand_in
        self.visit_all(body.named_children)
        self.scope, self.symbol = around, outer

        if draft is None:
            self._bind_inner(name, stand_in)
            return ex.UNKNOWN
        draft.flags |= facts.UNCHECKED * (len(draft.spans) > 1)
        draft.bases += tuple(bases)
        if any(last_name(each) not in _PLAIN_CLASS_DECORATORS for each in decorators or ()):
            draft.flags |= facts.OPEN | facts.UNCHECKED  # It may add members, or a constructor.
        dataclass = next((d for d in decorators or () if last_name(d) == "dataclass"), None)
        if dataclass or any(base.endswith("NamedTuple") for base in bases):
            draft.flags |= facts.RECORD
            draft.flags |= facts.UNCHECKED * bool(dataclass and keyword_value(dataclass, "init"))
            fields = signatures.record_fields(body, dataclass)
            draft.flags |= facts.UNCHECKED * (fields is None)
            draft.signatures = ((fields or (), ""),)
        if slots := self.definitions.get(f"{draft.name}.__slots__"):
            start, _, end, _, _ = slots.spans[0]
            for slot in re.findall(r"\w+", self.source[start:end].decode()):
                draft.fields.setdefault(slot, "")
        self.show_in_class(name)
        return ex.UNKNOWN

    def _base(self, written: Node) -> str:
        if written.type == "keyword_argument":
            # A metaclass can add members and change construction, as an unknown base can.
            value = self.visit(written)
            custom = self.text(written.children[0]) == "metaclass" and not value.endswith("ABCMeta")
            return ex.UNKNOWN if custom else ""
        if written.type == "subscript":
            written, *arguments = parts(written)
            for argument in arguments:
                annotation(self, argument)
        return self.reference(written, "inherit") or ex.UNKNOWN

    def lambda_(self, node: Node) -> str:
        outer = self.scope
        taken = signatures.parameters(node.child_by_field_name("parameters"))
        scope = self._parameter_scope(taken)
        if outer is self.top or outer.is_class:
            self.later(scope, lambda: self.visit(node.named_children[-1]))
        else:
            self.scope = scope
            self.visit(node.named_children[-1])
            self.scope = outer
        return ex.UNKNOWN

    def type_alias_statement(self, node: Node) -> str:
        name, *parameters = re.findall(r"\w+", self.text(node.named_children[0])) or [""]
        self.unseen.update(parameters)
        outer = self.symbol
        if self.scope.prefix is not None:
            self.symbol = self.scope.prefix + name
        value = annotation(self, node.named_children[-1])
        self.symbol = outer
        self.bind_name(name, value, node, node)
        return ex.UNKNOWN

    def result(self, node: Node) -> str:
        """`return`, and the `yield` of a fixture."""
        value = self.visit(given) if (given := part_of(node)) else ""
        if draft := self._returning:
            yields = node.type == "yield" and not draft.flags & facts.FIXTURE
            draft.hold(ex.step(value, ex.LIST_OF) if yields else value)
        return ex.UNKNOWN

    def block(self, node: Node) -> str:
        self.visit_branch(node.named_children)
        return ex.UNKNOWN

    def for_statement(self, node: Node) -> str:
        self.loop_header(node)
        self.visit_all([part for part in node.named_children if part.type in _BODIES])
        return ex.UNKNOWN

    def if_statement(self, node: Node) -> str:
        condition = self.text(node.named_children[0])
        if self.scope is self.top and _MAIN_GUARD.fullmatch(condition):
            return self._visit_with(facts.SCRIPT, node.named_children)
        probes = "hasattr(" in condition or "version_info" in condition
        return self._visit_with(facts.GUARDED * probes, node.named_children)

    def try_statement(self, node: Node) -> str:
        body, *clauses = parts(node)
        caught = [
            self.text(clause).partition(":")[0]
            for clause in clauses
            if clause.type == "except_clause"
        ]
        self._visit_with(_guards(" ".join(caught)), [body])
        self.visit_all(clauses)
        return ex.UNKNOWN

    def with_statement(self, node: Node) -> str:
        *header, body = node.named_children
        self.visit_all(header)
        written = self.source[node.start_byte : body.start_byte].decode()
        guards = _guards(written) if _EXPECTING.search(written) else 0
        return self._visit_with(guards, body.named_children)

    def _visit_with(self, flags: int, nodes: list[Node]) -> str:
        outer = self.context
        self.context |= flags
        self.visit_all(nodes)
        self.context = outer
        return ex.UNKNOWN

    def as_pattern(self, node: Node) -> str:
        source, target = node.named_children[0], node.named_children[-1]
        value = self.visit(source)
        parent = node.parent
        caught = parent is not None and parent.type == "except_clause"
        value = ex.step(value, ex.INSTANCE if caught else ex.ENTER)
        self.bind(part_of(target) or target, value)
        return ex.UNKNOWN

    def global_statement(self, node: Node) -> str:
        names = {self.text(name) for name in node.named_children}
        self.global_names |= names
        self.unseen |= names
        for name in node.named_children:
            self.reference(name, flags=facts.STORE)
        return ex.UNKNOWN

    def nothing(self, node: Node) -> str:
        return ex.UNKNOWN

    literals = frozenset(
        ("integer", "float", "true", "false", "list", "dictionary", "set", "tuple")
    ) | {"concatenated_string", "comparison_operator", "not_operator"}
    handlers: ClassVar[Mapping[str, Callable[[Any, Node], str]]] = {
        "identifier": Names.reference,
        "attribute": Names.reference,
        "call": call,
        "keyword_argument": Names.keyword_argument,
        "string": Names.string,
        "none": Names.none,
        "parenthesized_expression": Names.inner_value,
        "await": Names.inner_value,
        "boolean_operator": Names.either,
        "conditional_expression": Names.either,
        "subscript": Names.subscript,
        "named_expression": Names.named_expression,
        "list_comprehension": Names.comprehension,
        "set_comprehension": Names.comprehension,
        "dictionary_comprehension": Names.comprehension,
        "generator_expression": Names.comprehension,
        "case_pattern": Names.case_pattern,
        "lambda": lambda_,
        "import_statement": import_statement,
        "import_from_statement": import_from_statement,
        "future_import_statement": nothing,
        "nonlocal_statement": nothing,
        "global_statement": global_statement,
        "assignment": assignment,
        "augmented_assignment": augmented_assignment,
        "type_alias_statement": type_alias_statement,
        "decorated_definition": decorated_definition,
        "function_definition": function_definition,
        "class_definition": class_definition,
        "return_statement": result,
        "yield": result,
        "block": block,
        "for_statement": for_statement,
        "if_statement": if_statement,
        "try_statement": try_statement,
        "with_statement": with_statement,
        "as_pattern": as_pattern,
    }


_BODIES = ("block", "else_clause")
