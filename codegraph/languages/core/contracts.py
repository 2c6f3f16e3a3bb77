"""Contracts: the facts that say which methods a type demands of its subtypes, and which it has.

Each language's `overrides.py` records them, and `core/overrides.py` compares them across files.
"""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core.names import is_listed_in

if TYPE_CHECKING:
    from codegraph.languages.core.extractor import Extractor

# Flags of a contract.
ABSTRACT = 1  # It may leave required methods to its subtypes.
ABSTRACT_UNLESS_CREATED = 2  # Lacking a method is wrong only once code creates an instance.
PARTLY_SHOWN = 4  # It may have methods that are not listed, as by delegation.
INTERFACES_GIVE_NOTHING = 8  # All members of its `interfaces` are required, and none inherited.
SELF_CONTAINED = 16  # It implements its direct base alone, as Rust's `impl` does.
ANY_CASE = 32  # The case of a method's name does not matter.
UNENFORCED = 64  # The language accepts an override that does not fit.
IMPLEMENTED_ANYWHERE = 128  # Code may implement it without declaring a named subtype.
OVERRIDES_CLASSES_ONLY = 256  # A marked override never stands for a method of an interface.
# How an override must fit. With neither flag, it has the same parameter types.
TAKES_SAME_CALLS = 512  # It accepts every call that the base's method does.
NEEDS_NO_MORE = 1024  # It may ignore arguments, but not require more than it is given.

# Marks of a method.
REQUIRED = 1  # A concrete subtype must implement it.
OVERRIDES = 2  # The source says that it overrides something.

ANY_TYPE = ""
MAY_BE_ALIAS = "?"  # Starts the name of a type that may be another's under a second name.
RESULTS = "->"  # In `Method.types`, it comes before the results, where those must be the same too.

_SIMPLE_TYPE = lazy_regex(r"[*\[\].]*+(?:\w++\.)*+(\w++)(?:<.*>|\[.*\])?[?\[\]. ]*+")


class Method(NamedTuple):
    """One declaration of a method or property.

    `types` has the name of each parameter's type, in a language that compares them. It is None for
    a property, and for a method whose signature binds no override.
    """

    marks: int
    line: int
    types: tuple[str, ...] | None


class Contract(NamedTuple):
    """A type, or an implementation that has no name, such as an anonymous class.

    `interfaces` are those of its `bases` that cannot implement another base's method. `methods`
    holds plain tuples in the order of `Method`.
    """

    line: int
    flags: int
    bases: tuple[str, ...]
    interfaces: tuple[str, ...]
    methods: dict[str, list[tuple[Any, ...]]]

    def named(self, name: str) -> list[Method]:
        """Return the declarations of a method."""
        if self.flags & ANY_CASE:
            name = next((each for each in self.methods if each.lower() == name.lower()), name)
        return [tuple.__new__(Method, each) for each in self.methods.get(name, ())]

    def required_names(self) -> list[str]:
        """Return the methods that a subtype must implement, once for each such declaration."""
        return [name for name, found in self.methods.items() for m in found if m[0] & REQUIRED]

    def add(self, name: str, marks: int, at: Node, types: tuple[str, ...] | None) -> None:
        """Add a declaration, whose name stands at this node."""
        self.methods.setdefault(name, []).append((marks, at.start_point[0] + 1, types))


def add_contract(
    contracts: dict[str, tuple[Any, ...]],
    name: str,
    at: Node,
    flags: int,
    bases: tuple[str, ...],
    interfaces: tuple[str, ...] = (),
) -> Contract:
    """Add a contract to a file's facts, and return it so that its methods can be added."""
    if name in contracts:  # Which of several declarations counts is not known.
        flags |= PARTLY_SHOWN
    contract = Contract(at.start_point[0] + 1, flags, bases, interfaces, {})
    contracts[name] = tuple(contract)
    return contract


def unnamed(contracts: dict[str, tuple[Any, ...]], description: str) -> str:
    """Return a key for an implementation that is no symbol. It starts with a number and a space."""
    return f"{len(contracts)} {description}"


def type_name(extractor: "Extractor", written: Node | None, method: Node, built_in: str) -> str:
    """Return the last name in a written type, without its arguments and brackets.

    A type variable, and a type that is no plain name, is ANY_TYPE. `built_in` lists the types that
    have no second name, and is "*" in a language without aliases.
    """
    found = _SIMPLE_TYPE.fullmatch(extractor.text(written)) if written else None
    if found is None or extractor.local(found[1]) is not None:
        return ANY_TYPE
    name = found[1]
    header = extractor.source[method.start_byte : written.start_byte] if written else b""
    for each in method.named_children if b"<" in header else ():
        if each.type.startswith("type_parameter") and name in re.split(r"\W", extractor.text(each)):
            return ANY_TYPE
    return name if built_in == "*" or is_listed_in(name, built_in) else MAY_BE_ALIAS + name
