"""Records the contracts of Python's classes: abstract methods, protocols and `@override`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from codegraph.languages.core import contracts
from codegraph.languages.core.collector import Draft, named_children
from codegraph.languages.python.grammar import last_name

if TYPE_CHECKING:
    from codegraph.languages.python import PythonExtractor

_FLAGS = contracts.TAKES_SAME_CALLS | contracts.UNENFORCED | contracts.ABSTRACT_UNLESS_CREATED
_KEEP_SIGNATURE = {"abstractmethod", "classmethod", "final", "override", "staticmethod"}
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__init_subclass__")


def read_class(extractor: "PythonExtractor", node: Node, draft: Draft, bases: list[str]) -> None:
    """Record a class's contract, to which `read_method` then adds its methods."""
    flags = _FLAGS | (contracts.ABSTRACT if is_protocol(bases) else 0)
    name = node.child_by_field_name("name") or node
    contracts.add_contract(extractor.contracts, draft.name, name, flags, tuple(bases))


def read_method(
    extractor: "PythonExtractor", node: Node, draft: Draft, decorators: list[str]
) -> None:
    owner, _, name = draft.name.rpartition(".")
    contract = tuple.__new__(contracts.Contract, extractor.contracts[owner])
    marks = contracts.OVERRIDES if "override" in decorators and not hasattr(object, name) else 0
    is_abstract = decorators and any(each.startswith("abstract") for each in decorators)
    is_stub = is_protocol(contract.bases) and "overload" not in decorators and _is_empty(node)
    # An abstract property's setter does not implement it.
    if is_abstract or is_stub or (decorators and _is_required(contract, name)):
        marks |= contracts.REQUIRED
    is_free = name in _CONSTRUCTORS or (name.startswith("__") and not name.endswith("__"))
    is_bound = not is_free and _KEEP_SIGNATURE.issuperset(decorators)
    contract.add(name, marks, node, () if is_bound else None)


def is_protocol(bases: Sequence[str]) -> bool:
    return any(each.endswith("Protocol") and each.startswith("@typing") for each in bases)


def _is_empty(function: Node) -> bool:
    """Return whether a function only stands for what subclasses will do."""
    result = function.child_by_field_name("return_type")
    last = named_children(function.child_by_field_name("body"))[-1:]
    inner = named_children(last[0])[:1] if last else []
    if last and last[0].type == "raise_statement":
        return bool(inner) and last_name(inner[0]) == "NotImplementedError"
    # Doing nothing is a fine default for a method that returns nothing.
    returns_value = result is not None and result.text != b"None"
    is_expression = bool(inner) and last[0].type == "expression_statement"
    return returns_value and is_expression and inner[0].type in ("ellipsis", "string")


def _is_required(contract: contracts.Contract, name: str) -> bool:
    return any(each.marks & contracts.REQUIRED for each in contract.named(name))
