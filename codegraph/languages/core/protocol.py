"""The interfaces between a language and the rest of the engine."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from codegraph.languages.core.facts import Arguments, Definition, Facts, Outline, Parameter
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.model.graph import Certainty

if TYPE_CHECKING:
    from tree_sitter import Tree

    from codegraph.languages.core.evaluator import Evaluator
    from codegraph.languages.core.mentions import Vocabulary
    from codegraph.languages.core.routes.reader import RouteReader
    from codegraph.languages.core.tokens import Syntax


class Files(Protocol):
    """One snapshot of the repository."""

    broken_manifests: dict[str, str]  # The problem of each one that a resolver could not parse.

    def __contains__(self, path: str) -> bool: ...

    def has_folder(self, folder: str) -> bool: ...

    def starting_with(self, prefix: str) -> Sequence[str]: ...

    def ending_with(self, *endings: str) -> list[str]: ...

    def named(self, *names: str) -> list[str]:
        """Return the paths of the files with one of these base names."""

    def text(self, path: str) -> str | None: ...

    def outline(self, path: str) -> Outline: ...

    def members_named(self, path: str, name: str) -> list[Definition]:
        """Return the members with this name, of all the types in a file."""

    def mentioning(self, key: str) -> list[str]:
        """Return the paths of the files that are indexed under a key."""

    def mentioning_both(self, first: str, second: str) -> list[str]:
        """Return the paths of the files that are indexed under two keys."""

    def derive(
        self, find: Callable[["Files", str, str], list[str]], path: str, word: str
    ) -> list[str]:
        """Return what a function finds for a word in one file, reading no other file."""

    def mentions(self, path: str, key: str, /) -> bool:
        """Return whether a file is indexed under a key."""


class ImpliedDependent(NamedTuple):
    """A file, or a symbol by its id, that depends on something by convention alone."""

    path: str
    kind: str
    certainty: Certainty


class Resolver(Protocol):
    """A language's way of resolving names, for one snapshot. Subclasses get the defaults."""

    constructors: tuple[str, ...]
    tests_beside_code: bool = False  # A file with tests also has code that others call.
    universal_members: frozenset[str] = frozenset()  # Every type has them.
    element_methods: frozenset[str] = frozenset()  # They return what a list or map holds.
    external_instance: Value = UNKNOWN  # A value of a type from outside the repository.

    def defining_type(self, owner: Value) -> Value | None:
        """Return the type's definition, for a file that defines only members of that type."""
        return None

    def declared_name(self, owner: Value, name: str) -> str:
        """Return the name that a type in another language has for the member `name`."""
        return name

    def names_in_other_languages(self, name: str) -> Iterable[tuple[str, str]]:
        """Return each name and file where another language may use a symbol of this name."""
        return ()

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        """Find a member that another file adds to this type."""
        return None

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        """Return whether a macro or another file may give this type a member that does not show."""
        return False

    def extension(self, path: str, receiver: Value, name: str, found: Value) -> Value:
        """Resolve `receiver.name` in this file, when the receiver's type has no such symbol."""
        return found

    def framework_member(self, base: Value, name: str, found: Value) -> Value:
        """Resolve `base.name` where a framework supplies it. `found` is what the source gives."""
        return found

    def framework_step(self, path: str, base: Value, step: str) -> Value:
        """Follow a step of the language's own, such as the name of a field in a query."""
        return UNKNOWN

    def framework_value(self, variable: Value) -> Value | None:
        """Return what a variable holds, where a framework replaces what is assigned to it."""
        return None

    def overload(self, called: Value, arguments: Arguments) -> Value:
        """Return the overload that a call with these arguments selects."""
        return called

    def passed_parameters(self, method: Definition) -> tuple[Parameter, ...]:
        """Return the parameters that a method's callers fill."""
        return method.signatures[0][0]

    def is_built(self, path: str) -> bool:
        """Return whether a file must be valid. Sample input for tests may be wrong on purpose."""
        return True

    def lookup(self, path: str, name: str) -> Value:
        """Resolve a name in the top-level scope of a file."""

    def module(self, importer: str, specifier: str) -> Value:
        """Resolve an import's specifier."""

    def member(self, module: Value, name: str) -> Value:
        """Resolve a name in a module or a package."""

    def module_value(self, module: Value) -> Value:
        """Return what a module stands for when it is called or passed as a value."""
        return module

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        """Return the module that an import statement loads."""

    def import_keys(self, path: str) -> Iterable[str]:
        """Return every key that an import of this file can be indexed under."""

    def star_names(self, path: str) -> Iterable[str]:
        """Return the names that a star import of this file brings in."""

    def import_settings(self) -> object:
        """Return the settings that decide where imports lead, as a value that can be compared."""

    def is_available(self, path: str, external: Value) -> bool:
        """Return whether the runtime or a declared dependency provides an external value."""

    def is_empty_base(self, external: Value) -> bool:
        """Return whether an external base class adds no members and calls none."""
        return False

    def may_inherit(self, external: Value, name: str) -> bool:
        """Return whether an external base class may have this member."""
        return True

    def is_called_implicitly(self, member: Definition) -> bool:
        """Return whether the language itself calls this member."""

    def implied_dependents(
        self, path: str, definition: Definition | None
    ) -> Iterable[ImpliedDependent]:
        """Return what depends on a symbol by convention, or on the file if `definition` is None."""
        return ()

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        """Describe what is wrong with a call's arguments. Return None unless that is certain."""


class Language(Protocol):
    """The functions that each language's module provides."""

    def parse(self, source: bytes, extension: str) -> "Tree": ...

    def extract(self, source: bytes, extension: str) -> Facts: ...

    def syntax(self) -> "Syntax":
        """Return the description of which tokens matter when code is compared."""

    def vocabulary(self) -> "Vocabulary":
        """Return what is needed to find mentions of forbidden names."""

    def make_resolver(self, evaluator: "Evaluator") -> Resolver: ...

    def route_reader(self) -> "type[RouteReader] | None":
        """Return the class that reads a file's HTTP routes and requests, if there is one."""

    def is_test(self, path: str, files: Files) -> bool: ...

    def expects_error(self, lines: Sequence[str], line: int) -> bool:
        """Return whether the source tells its own compiler to expect an error on this line."""
