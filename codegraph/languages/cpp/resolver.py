"""Resolves names and checks calls in C and C++.

A name means its declarations that the file includes, and the definitions that go with them. A
missing name is never certain: a system header or a compiler flag may supply it.
"""

from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.languages.core import facts, names, values
from codegraph.languages.core.facts import Arguments, Definition
from codegraph.languages.core.names import Name
from codegraph.languages.core.protocol import ImpliedDependent
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.cpp import constants
from codegraph.languages.cpp.modules import Includes

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

_TYPES = ("class", "type")


class CppResolver(PackageResolver):
    """Resolves C and C++ names through includes and namespaces."""

    builtins = constants.NAMES
    external_instance = UNKNOWN  # An iterator or a smart pointer passes `->` on.

    def __init__(self, evaluator: "Evaluator") -> None:
        super().__init__(evaluator)
        self._includes = Includes(self.files)
        self._opened_namespaces: dict[str, list[str]] = memo()

    def module(self, importer: str, specifier: str) -> Value:
        if file := self._includes.resolve(importer, specifier):
            return Value(values.MODULE, file)
        if specifier.startswith(constants.QUOTED) and not self._includes.is_generated(specifier):
            return Value(values.MISSING, "", specifier[1:], exact=False, via="module")
        return self.external(importer, specifier)

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        return self.module(importer, specifier)

    def import_keys(self, path: str) -> Iterable[str]:
        return [basename(path)]

    def import_settings(self) -> object:
        return self._includes.folders

    def lookup(self, path: str, name: str) -> Value:
        query = Name.from_root(name)
        package, _, type_name = query.scope.partition(":")
        if query.wanted == constants.DECLARATION:
            return self._find_declaration(path, package, type_name, query.text)
        is_certain = True
        for owner in self._enclosing_types(path, package, type_name.strip(":"), query.first):
            found = self.evaluator.member(owner, query.text)
            if found.kind == values.SYMBOL:
                return found
            is_certain &= found.kind == values.MISSING
        if type_name:
            package = self._find_namespace(path, package, type_name) or package
        namespaces = [*names.dotted_prefixes(package), ""]
        for each in namespaces:
            if outer := self._find_visible(path, each, query):
                return outer
        for each in (*self._using_namespaces(path), *namespaces):
            if outer := self._find_visible(path, each, query, may_guess=each in namespaces):
                return outer
        if query.text in self.builtins:
            return Value(values.EXTERNAL, "", query.text)
        # If a base class is from a library, the name may be its member.
        return self._missing(path, query.text) if is_certain else UNKNOWN

    def _missing(self, path: str, name: str) -> Value:
        """Return MISSING for a name that was not found, or UNKNOWN if a macro may explain it."""
        if (
            name.isupper()
            or name.startswith("__")
            or self.visible_files(path, constants.may_define_key(name))
        ):
            return UNKNOWN
        if self.files.mentioning(constants.USING_ENUM) and any(
            self.evaluator.definition(each).kind == "variable" and "." in each.name
            for each in self.symbols_named(path, name)
        ):
            return UNKNOWN
        # Macros may open a namespace, so a symbol of this name in any namespace may be meant.
        for home in self.visible_files(path, facts.DEFINES_KEY + name):
            if name in self.files.outline(home).definitions:
                may_share = constants.is_header(path) or constants.is_header(home)
                if may_share or not self._is_private(Value(values.SYMBOL, home, name)):
                    return UNKNOWN
        return Value(values.MISSING, "", name, exact=False, via="type")

    def _enclosing_types(
        self, path: str, package: str, type_name: str, first: str
    ) -> Iterator[Value]:
        """Yield the types whose members need no qualifier, innermost first."""
        if first:
            yield self.evaluator.evaluate(path, first)
        for scope in names.dotted_prefixes(type_name):
            if home := self._find_type(path, package, scope):
                yield Value(values.INSTANCE, home.path, home.name)
            elif not self._find_namespace(path, package, scope):
                yield UNKNOWN

    def _find_namespace(self, path: str, package: str, qualifier: str) -> str:
        """Return the full name of the namespace that a qualifier means, or "" if it is none."""
        dotted = (
            f"{each}.{qualifier}".lstrip(".") for each in (*names.dotted_prefixes(package), "")
        )
        return next((each for each in dotted if self.has_package(path, each)), "")

    def _find_type(self, path: str, package: str, qualifier: str) -> Value | None:
        own = self.files.outline(path).definitions.get(qualifier)
        if own and own.kind == "class":
            return Value(values.SYMBOL, path, qualifier)
        first, *rest = qualifier.split(".")
        found = self.evaluator.evaluate(path, Name(first, names.TYPE, f"{package}:").root)
        for name in rest:
            found = self.evaluator.member(found, name)
        is_type = found.kind == values.SYMBOL and self.evaluator.definition(found).kind == "class"
        return Value(values.SYMBOL, found.path, found.name) if is_type else None

    def defining_type(self, owner: Value) -> Value | None:
        return self._find_type(owner.path, self.package_of(owner.path, owner.name), owner.name)

    def _using_namespaces(self, path: str) -> list[str]:
        """Return the namespaces of the `using namespace` lines that a file sees."""
        if path not in self._opened_namespaces:
            self._opened_namespaces[
                path
            ] = []  # Prevents recursion while their names are looked up.
            opened = [
                self.evaluator.evaluate(header, expression)
                for header in self._includes.closure(path)
                for expression in self.files.outline(header).bindings.get(constants.USING, ())
            ]
            self._opened_namespaces[path] = [
                each.name for each in opened if each.kind == values.FOLDER
            ]
        return self._opened_namespaces[path]

    def _in_namespace(self, path: str, package: str, name: str) -> list[Value]:
        """Return every declaration and definition of a namespace's member."""
        found = [
            Value(values.SYMBOL, home, name)
            for home in self.visible_files(path, names.declares_key(package, name))
            if name in self.files.outline(home).definitions
        ]
        last = package.rpartition(".")[2]
        for qualifier in {package, last} - {""}:
            defining_files = self.visible_files(path, names.extends_key(qualifier, name))
            found += [Value(values.SYMBOL, home, f"{qualifier}.{name}") for home in defining_files]
        return found

    def _find_visible(
        self, path: str, package: str, name: Name, *, may_guess: bool = False
    ) -> Value | None:
        """Find a namespace's member as a file sees it.

        With `may_guess`, also look in headers that the file does not include.
        """
        candidates = self._in_namespace(path, package, name.text)
        dotted = f"{package}.{name.text}".lstrip(".")
        # A type and a function can share a name, as `struct stat` and `stat()` do.
        types = [each for each in candidates if self.evaluator.definition(each).kind in _TYPES]
        candidates = types if name.wanted == names.TYPE else candidates
        included = self._includes.closure(path)
        visible = [each for each in candidates if each.path in included]
        own = [each for each in visible if each.path == path]
        if own and (self._is_private(own[0]) or own[0] in types):
            return own[0]
        if visible := [each for each in visible if each not in types] or visible:
            return self._merge(self._with_definitions(path, visible, candidates))
        for home in self.visible_files(path, names.declares_key(package, name.text)):
            bound = self.files.outline(home).bindings.get(name.text)
            if (
                bound
                and home in included
                and (aliased := self.evaluator.evaluate(home, bound[0])).is_local
            ):
                return aliased
        if self.has_package(path, dotted):
            return Value(values.FOLDER, path, dotted)
        if not may_guess or name.text in self.builtins:
            return None
        # A header may rely on what its includers have included before it.
        shared = [each for each in candidates if constants.is_header(each.path)]
        shared = shared or [each for each in types if len(types) == 1 and constants.is_header(path)]
        nearest = self.nearest_files(path, [each.path for each in shared])
        visible = [each for each in shared if each.path in nearest]
        return (
            self._merge(self._with_definitions(path, visible, candidates)).guessed()
            if visible
            else None
        )

    def _is_private(self, symbol: Value) -> bool:
        definition = self.evaluator.definition(symbol)
        return bool(definition.flags & facts.STATIC) and self._is_defined(symbol)

    def _is_defined(self, symbol: Value) -> bool:
        return constants.DEFINED in self.evaluator.definition(symbol).fields

    def _with_definitions(
        self, path: str, visible: list[Value], candidates: list[Value]
    ) -> list[Value]:
        """Add to the visible declarations the definitions that go with them.

        Several programs may define one name, so the definitions that include its header win.
        """
        declared = [each for each in visible if not self._is_defined(each)]
        prototypes = [
            each
            for each in declared
            if self.evaluator.definition(each).signatures or self._is_extern(each)
        ]
        defined = [each for each in visible if each not in declared]
        if not prototypes or any(each.path == path for each in defined):
            return defined + declared
        others = [
            e
            for e in candidates
            if e not in visible and self._is_defined(e) and not self._is_private(e)
        ]
        including = [
            e for e in others if any(d.path in self._includes.closure(e.path) for d in prototypes)
        ]
        nearest = self.nearest_files(path, [each.path for each in others])
        return defined + (including or [each for each in others if each.path in nearest]) + declared

    def _is_extern(self, symbol: Value) -> bool:
        definition = self.evaluator.definition(symbol)
        return definition.kind == "variable" and constants.MACRO not in definition.fields

    def _merge(self, found: list[Value]) -> Value:
        """Merge symbols into one value. Of several types, `#if` picks one, so that is inexact."""
        has_twins = len(found) > 1 and self.evaluator.definition(found[0]).kind in _TYPES
        return found[0]._replace(others=tuple(found[1:]), exact=not has_twins)

    def _find_declaration(self, path: str, package: str, type_name: str, name: str) -> Value:
        if type_name and (home := self._find_type(path, package, type_name)):
            return self.evaluator.member(home, name)
        package = self._find_namespace(path, package, type_name) if type_name else package
        included = self._includes.closure(path)
        found = [each for each in self._in_namespace(path, package, name) if each.path in included]
        declared = [each for each in found if each.path != path and not self._is_defined(each)]
        return self._merge(declared) if declared else UNKNOWN

    def member(self, module: Value, name: str) -> Value:
        if module.kind != values.FOLDER:
            return UNKNOWN
        found = self._find_visible(module.path, module.name, Name(name), may_guess=True)
        return found or (UNKNOWN if module.name == "std" else self._missing(module.path, name))

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        """Find a nested type that is declared in its owner and defined outside it."""
        out_of_line = self._out_of_line_definitions(owner, name)
        return next((e for e in out_of_line if self.evaluator.definition(e).kind == "class"), None)

    def _out_of_line_definitions(self, owner: Value, name: str) -> list[Value]:
        """Return the definitions of a member that are outside its type."""
        whole = f"{self.package_of(owner.path, owner.name)}.{owner.name}".lstrip(".").split(".")
        return [
            Value(values.SYMBOL, path, f"{qualifier}.{name}")
            for qualifier in (".".join(whole[start:]) for start in range(len(whole)))
            for path in self.visible_files(owner.path, names.extends_key(qualifier, name))
            if (home := self.defining_type(Value(values.SYMBOL, path, qualifier)))
            if home[:3] == owner[:3] or (path, qualifier) == owner[1:3]
        ]

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        if self.visible_files(owner.path, constants.may_define_key(name)):
            return True
        # `operator->` may forward to another type, and a macro may rename a member.
        ancestors = self.evaluator.ancestry(owner).classes
        if any(
            f"{each.name}.operator->" in self.files.outline(each.path).definitions
            for each in ancestors
        ):
            return True
        global_symbols = (
            self.evaluator.definition(each) for each in self._in_namespace(owner.path, "", name)
        )
        return any(constants.MACRO in each.fields for each in global_symbols)

    def overload(self, called: Value, arguments: Arguments) -> Value:
        """Link a call to both declarations and definitions, or to just one if it fits none."""
        first = called._replace(others=())
        definition = self.evaluator.definition(called)
        if self.argument_mismatch(first, arguments):
            is_c = not self.package_of(called.path, called.name) and called.path.endswith(
                (".c", ".h")
            )
            # In C++ a library may add overloads to a function, though not to a class.
            return first if is_c or definition.owner else first.guessed()
        if definition.kind != "method" or called.others:
            return called
        owner = Value(values.SYMBOL, called.path, definition.owner)
        out_of_line = [
            each
            for each in self._out_of_line_definitions(owner, definition.short_name)
            if each[:3] != called[:3]
        ]
        return called._replace(others=tuple(out_of_line))

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        problem = self._signature_mismatch(target, arguments)
        if problem is None:
            return None
        called = self.evaluator.definition(target)
        if self.visible_files(target.path, constants.may_define_key(called.short_name)):
            return None
        # A declaration may have the default arguments, and a macro may shadow the function.
        same_named = self.symbols_named(target.path, called.short_name)
        overloads = (each for each in same_named if self._may_be_overload(target, each))
        return (
            problem
            if all(self._signature_mismatch(each, arguments) for each in overloads)
            else None
        )

    def _may_be_overload(self, target: Value, same_named: Value) -> bool:
        called, other = map(self.evaluator.definition, (target, same_named))
        if constants.MACRO in other.fields:
            return True
        if called.owner:
            return other.owner.rpartition(".")[2] == called.owner.rpartition(".")[2]
        is_elsewhere = same_named.path != target.path and not constants.is_header(same_named.path)
        return not other.owner and not (other.flags & facts.STATIC and is_elsewhere)

    def is_called_implicitly(self, member: Definition) -> bool:
        return member.short_name in ("delete", "begin", "end") or member.short_name.startswith(
            "operator"
        )

    def implied_dependents(
        self, path: str, definition: Definition | None
    ) -> Iterable[ImpliedDependent]:
        """Link an out-of-line member to its declaration.

        Code that creates an object, or takes a method's address, names only the declaration.
        """
        if definition is None or not definition.owner:
            return
        home = self.defining_type(Value(values.SYMBOL, path, definition.owner))
        declared = f"{home.name}.{definition.short_name}" if home else ""
        if home and home.path != path and declared in self.files.outline(home.path).definitions:
            yield ImpliedDependent(f"{home.path}::{declared}", "member", "inferred")
