"""Which of a grammar's node types play which part."""

from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import Any, NamedTuple

_NONE: Mapping[str, Any] = MappingProxyType({})


class Table(NamedTuple):
    """Each entry names node types, with spaces between. A node in none is looked through.

    Where an entry is a mapping, its values name the node's fields.
    """

    # Definitions, with the fields `name`, `body`, `parameters` and `type_parameters`.
    classes: str = ""
    interfaces: str = ""
    bases: str = ""  # The children of a type that list what it inherits.
    functions: str = ""
    constructors: str = ""
    lambdas: str = ""
    result: str = "type"  # The field with a function's result type.
    parameters: str = ""  # With the fields `name` and `type`.
    rest_parameters: str = ""
    default: str = "default_value"  # The field that makes a parameter optional.
    type_parameters: str = ""
    variables: str = ""  # With `type`, and `name` and `value` in itself or in each `declarator`.
    blocks: str = ""  # They open a scope.

    # Expressions.
    names: str = "identifier"
    type_names: str = "type_identifier"
    this: str = ""
    super: str = ""
    members: Mapping[str, tuple[str, str]] = _NONE  # Owner, name. "" is the first or last child.
    calls: Mapping[str, tuple[str, str]] = _NONE  # Receiver, if it has its own field; callee.
    creations: Mapping[str, str] = _NONE  # Type.
    spreads: str = ""  # Arguments that stand for any number.
    casts: Mapping[str, str] = _NONE  # Type.
    lists: Mapping[str, str] = _NONE  # An array type's element.
    items: Mapping[str, str] = _NONE  # What is indexed.
    wrappers: str = ""  # They mean what their first child does.
    literals: str = ""  # Values and types that the language has built in.
    skipped: str = ""  # They name nothing.

    constructor: str = "new"  # The name that every constructor gets.
    calls_skip_variables: bool = False  # `size()` never means a variable `size`.

    def handler_names(self) -> dict[str, str]:
        """For each node type, the method of `Extractor` that reads it."""
        listed = {
            "type_definition": f"{self.classes} {self.interfaces}",
            "function": f"{self.functions} {self.constructors}",
            "closure": self.lambdas,
            "variables": self.variables,
            "block": self.blocks,
            "reference": f"{self.names} {self.type_names} {' '.join(self.members)}",
            "this": self.this,
            "parent": self.super,
            "call": " ".join(self.calls),
            "creation": " ".join(self.creations),
            "cast": " ".join(self.casts),
            "list_type": " ".join(self.lists),
            "item": " ".join(self.items),
            "wrapper": self.wrappers,
            "skip": self.skipped,
        }
        return {kind: method for method, kinds in listed.items() for kind in kinds.split()}


@cache
def among(kind: str, entry: str) -> bool:
    return kind in entry.split()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
