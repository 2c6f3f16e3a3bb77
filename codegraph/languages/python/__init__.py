"""Python: a module is a file, and its top-level names are its members."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from tree_sitter import Node

from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts
from codegraph.languages.core.collector import Collector, Draft, Handler
from codegraph.languages.python import definitions, statements, steps, uses
from codegraph.languages.python.grammar import parse, syntax
from codegraph.languages.python.modules import MOVES_MODULES_KEY, moves_modules
from codegraph.languages.python.resolver import PythonResolver
from codegraph.languages.python.testing import is_test

if TYPE_CHECKING:
    from codegraph.languages.core.mentions import Vocabulary
    from codegraph.languages.core.routes.reader import RouteReader

__all__ = ["expects_error", "is_test", "parse", "syntax"]

_MAX_QUERIED_NAMES = 20


class PythonExtractor(Collector):
    """Reads one Python file into facts."""

    literals = frozenset(
        ("integer", "float", "true", "false", "list", "dictionary", "set", "tuple")
    ) | {"concatenated_string", "comparison_operator", "not_operator"}
    handlers: ClassVar[Mapping[str, Handler]] = {
        "identifier": uses.identifier,
        "attribute": uses.attribute,
        "call": statements.call,
        "keyword_argument": uses.keyword_argument,
        "string": uses.string,
        "none": uses.none,
        "parenthesized_expression": Collector.inner_value,
        "await": Collector.awaited_value,
        "boolean_operator": uses.either,
        "conditional_expression": uses.either,
        "subscript": uses.subscript,
        "named_expression": uses.named_expression,
        "list_comprehension": uses.comprehension,
        "set_comprehension": uses.comprehension,
        "dictionary_comprehension": uses.comprehension,
        "generator_expression": uses.comprehension,
        "case_pattern": uses.case_pattern,
        "lambda": definitions.lambda_,
        "import_statement": statements.import_statement,
        "import_from_statement": statements.import_from_statement,
        "future_import_statement": statements.skip,
        "nonlocal_statement": statements.nonlocal_statement,
        "global_statement": statements.global_statement,
        "assignment": statements.assignment,
        "augmented_assignment": statements.augmented_assignment,
        "type_alias_statement": statements.type_alias_statement,
        "decorated_definition": definitions.decorated_definition,
        "function_definition": definitions.function_definition,
        "class_definition": definitions.class_definition,
        "return_statement": definitions.return_or_yield,
        "yield": definitions.return_or_yield,
        "block": statements.block,
        "for_statement": statements.for_statement,
        "match_statement": statements.match_statement,
        "if_statement": statements.if_statement,
        "try_statement": statements.try_statement,
        "with_statement": statements.with_statement,
        "as_pattern": statements.as_pattern,
    }

    # Methods that this language adds or overrides.
    name = uses.name
    reference = uses.reference

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.global_names = frozenset[str]()  # Those that the current function declares global.
        self.returning: Draft | None = None  # The function whose result is being inferred.
        self.queried = ex.UNKNOWN  # The query whose arguments are being read.
        self.unbound: set[tuple[str, str]] = set()  # Each symbol, with a name that it cannot find.
        self.may_read_user = b"request.user" in source and (
            b"from django" in source or b"from rest_framework" in source
        )
        self.read_strings: set[int] = set()  # Where the strings start that a call has explained.
        self._declared: dict[str, dict[str, str]] = {}

    def declare(
        self, symbol: str, declared: dict[str, str], node: Node, other_names: Sequence[str] = ()
    ) -> None:
        """Record what a framework is told about a symbol, and the names that it then has too."""
        self._declared.setdefault(symbol, {}).update(declared)
        name, itself = symbol.rpartition(".")[2], ex.DEFINITION + symbol
        if other_names:
            self._declared[symbol][facts.OTHER_NAMES] = " ".join(other_names)
        for other in other_names:
            self.record_use(name, itself, node, "export", facts.ALIAS, other)

    def note_queried_name(self, name: str) -> None:
        """Record a field that the current symbol queries, as a hint at the model that it means."""
        declared = self._declared.setdefault(self.symbol, {})
        names = declared.get(steps.QUERIED_NAMES, "").split()
        if name not in names and len(names) < _MAX_QUERIED_NAMES:
            declared[steps.QUERIED_NAMES] = " ".join((*names, name))

    def finish(self, root: Node) -> facts.Facts:
        found = super().finish(root)
        for symbol, declared in self._declared.items():
            if definition := found.outline.definitions.get(symbol):
                definition.fields.update(declared)
        return found


make_resolver = PythonResolver


def extract(source: bytes, extension: str) -> facts.Facts:
    extractor = PythonExtractor(source)
    extractor.is_open = b"modules[__name__]" in source  # It holds its own module, to add to it.
    if moves_modules(source):
        extractor.index_keys.add(MOVES_MODULES_KEY)
    return extractor.read(extractor.readable_tree(parse, extension, indented=True))


def vocabulary() -> "Vocabulary":
    # Loaded late, since only a repository with rules needs it.
    from codegraph.languages.python.mentions import VOCABULARY

    return VOCABULARY


def expects_error(lines: Sequence[str], line: int) -> bool:
    return False  # `type: ignore` silences a checker, but the call still fails when it runs.


def route_reader() -> "type[RouteReader]":
    # Loaded late, since most changes touch no route.
    from codegraph.languages.python.routes import PythonReader

    return PythonReader
