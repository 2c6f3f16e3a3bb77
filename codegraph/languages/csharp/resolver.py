"""Resolves names and checks calls in C#."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from codegraph.base.memo import memo, memoized
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, names, values
from codegraph.languages.core.extensions import (
    EXTENSION,
    extension_key,
    find_extension,
    is_extension,
)
from codegraph.languages.core.facts import Arguments, Definition
from codegraph.languages.core.names import Name, word_set
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.csharp.manifests import Projects

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

# The key of the files that have global usings, and the binding that lists them.
GLOBAL_USING = "global using"


class CSharpResolver(PackageResolver):
    """Resolves C# names through namespaces, usings, partial types and extension methods."""

    sees_outer_packages = symbols_span_files = True
    build_files = (".csproj",)
    unread_languages = (".vb", ".fs", ".razor")
    runtime_packages = word_set("System Microsoft Windows")
    builtins = word_set(
        """Action ArgumentException ArgumentNullException Array Attribute CancellationToken Console
        Convert DateTime DateTimeOffset Dictionary Enum Environment Exception Func Guid IDisposable
        IEnumerable InvalidOperationException List Math Object String System Task TimeSpan Type
        nameof"""
    )
    # Includes the members of every enum and record.
    universal_members = word_set(
        """CompareTo Deconstruct Equals GetHashCode GetType HasFlag MemberwiseClone ReferenceEquals
        ToString"""
    )
    implicit_members = word_set(
        """CompareTo Deconstruct Dispose DisposeAsync Equals GetAwaiter GetEnumerator GetHashCode
        MoveNext ToString"""
    )
    element_methods = word_set(
        """Dequeue Find First FirstOrDefault GetValueOrDefault Last LastOrDefault Peek Pop Single
        SingleOrDefault"""
    )

    def __init__(self, evaluator: "Evaluator") -> None:
        super().__init__(evaluator)
        self._stars: dict[str, list[str]] = memo()

    @memoized
    def _projects(self) -> Projects:
        return Projects(self.files)

    def import_settings(self) -> object:
        return {folder: found for folder, found in self._projects.usings.items() if found}

    def external(self, importer: str, specifier: str) -> Value:
        # Source does not say which package has a namespace, so the namespace stands for it.
        package = "" if _is_system(specifier) else f"pkg:nuget/{specifier}"
        return Value(values.EXTERNAL, package, specifier)

    def is_available(self, path: str, external: Value) -> bool:
        return self._library_may_extend(external.name) or external.name in self.unread_names

    def _library_may_extend(self, dotted: str) -> bool:
        """Return whether a library may add to this namespace."""
        first = dotted.partition(".")[0]
        return first in self.runtime_packages or first in self._projects.vendors

    def is_empty_base(self, external: Value) -> bool:
        return external.name == "Object"

    def may_inherit(self, external: Value, name: str) -> bool:
        return external.name not in ("Object", "IDisposable")

    def find_in_package(self, path: str, package: str, name: str) -> Value | None:
        # A type in `System` is a polyfill for older runtimes, so removing it breaks nothing.
        return None if _is_system(package) else super().find_in_package(path, package, name)

    def may_share_name(self, homes: list[str]) -> bool:
        return True  # The parts of a partial type, or types with different type parameters.

    def has_package(self, path: str, dotted: str) -> bool:
        return not _is_system(dotted) and super().has_package(path, dotted)

    def module(self, importer: str, specifier: str) -> Value:
        if _is_system(specifier):
            return self.external(importer, specifier)
        # Inside a namespace, a using may start from it.
        relative = (
            f"{each}.{specifier}" for each in names.dotted_prefixes(self.package_of(importer))
        )
        for dotted in (specifier, *relative):
            if not dotted or self.has_package(importer, dotted):
                return Value(values.FOLDER, importer, dotted)
        found = super().module(importer, specifier)
        # Namespaces are capitalised as types are, so this may well be a library's.
        if found.kind == values.MISSING and found.via == "package":
            return self.external(importer, specifier)
        return self.external(importer, specifier) if found is UNKNOWN else found

    def member(self, module: Value, name: str) -> Value:
        found = super().member(module, name)
        is_unsure = not module.name or self._library_may_extend(module.name)
        return UNKNOWN if found.kind == values.MISSING and is_unsure else found

    def _global_bindings(self, path: str, binding: str, *, anywhere: bool = False) -> Iterator[str]:
        for home in self.visible_files(path, GLOBAL_USING):
            if anywhere or self.builds.folder_of(home) == self.builds.folder_of(path):
                yield from self.files.outline(home).bindings.get(binding, ())

    def star_imports(self, path: str) -> Iterable[str]:
        if path not in self._stars:
            from_projects = map(ex.imported, self._projects.usings_of(path))
            expressions = (
                *super().star_imports(path),
                *self._global_bindings(path, GLOBAL_USING),
                *from_projects,
            )
            self._stars[path] = list(dict.fromkeys(expressions))
        return self._stars[path]

    def lookup(self, path: str, name: str) -> Value:
        found, query = super().lookup(path, name), Name.from_root(name)
        if found.kind == values.SYMBOL:
            return found
        if found.kind == values.MISSING:
            for alias in self._global_bindings(path, f"{GLOBAL_USING} {query.text}", anywhere=True):
                return self.evaluator.evaluate(path, alias)
            # A project may link to another project's file of global usings.
            for star in self._global_bindings(path, GLOBAL_USING, anywhere=True):
                source = self.evaluator.evaluate(path, star)
                if self.evaluator.member(source, query.text).kind == values.SYMBOL:
                    return UNKNOWN
            if query.text in self.universal_members or self._has_other_spelling(path, query):
                return UNKNOWN
        return found

    def _has_other_spelling(self, path: str, name: Name) -> bool:
        """Return whether a type exists with the `Attribute` suffix added or removed.

        `[Audit]` means `AuditAttribute` or `Audit`.
        """
        short_name = name.text.removesuffix("Attribute")
        other = short_name if short_name != name.text else f"{short_name}Attribute"
        return name.wanted == names.TYPE and bool(
            self.visible_files(path, facts.DEFINES_KEY + other)
        )

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        if not self.files.mentioning(facts.DEFINES_KEY + name):
            return None
        twins = self.other_definitions(owner)
        inherited = (each for twin in twins for each in self.evaluator.ancestry(twin).classes)
        found = self._members(twins, name) or self._members(inherited, name)
        return values.merge_alternatives(found)

    def _members(self, owners: Iterable[Value], name: str) -> list[Value]:
        members = dict.fromkeys(each._replace(name=f"{each.name}.{name}") for each in owners)
        return [each for each in members if each.name in self.files.outline(each.path).definitions]

    def overload(self, called: Value, arguments: Arguments) -> Value:
        if called.via == EXTENSION:
            with_receiver = (arguments[0] + 1, arguments[1])
            fitting = [
                each
                for each in called.alternatives
                if not self._signature_mismatch(each, with_receiver)
            ]
            if not fitting:
                return called
            return fitting[0]._replace(exact=False, via=EXTENSION, others=tuple(fitting[1:]))
        found = super().overload(called, arguments)
        owner, _, name = found.name.rpartition(".")
        if owner and self._signature_mismatch(found, arguments):
            other = self.member_in_other_file(Value(values.SYMBOL, found.path, owner), name)
            return other._replace(exact=found.exact) if other else found
        return found

    def extension(self, path: str, receiver: Value, name: str, found: Value) -> Value:
        if receiver.kind == values.MISSING or (receiver.kind == values.EXTERNAL and receiver.name):
            return found  # The receiver is a library's type, not an instance of it.
        # The `?` of a type is not kept, so any value may be a `Nullable`.
        if found.kind == values.MISSING and name in ("Value", "HasValue", "GetValueOrDefault"):
            value = self.evaluator.held_value(receiver)
            if value.kind == values.INSTANCE and not value.exact:
                return value if name == "Value" else UNKNOWN
        return find_extension(self, self.extensions_in_scope, path, receiver, name, found)

    def extensions_in_scope(self, path: str, name: str) -> Iterable[Value]:
        sources = (self.evaluator.evaluate(path, star) for star in self.star_imports(path))
        opened = {
            "",
            *names.dotted_prefixes(self.package_of(path)),
            *(each.name for each in sources),
        }
        for home in self.visible_files(path, extension_key(name)):
            for each in self.symbols_named_in(home, name):
                definition = self.evaluator.definition(each)
                containers = {definition.owner, self.package_of(home, each.name)}
                if is_extension(definition) and opened & containers:
                    yield each

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        definition = self.evaluator.definition(target)
        is_class = definition.kind == "class"
        owner = target if is_class else Value(values.SYMBOL, target.path, definition.owner)
        if target.via == EXTENSION:
            return self._signature_mismatch(target, (arguments[0] + 1, arguments[1]))
        if not owner.name or any(
            map(self.other_definitions, self.evaluator.ancestry(owner).classes)
        ):
            return None
        # A call that fits no member may mean an extension, or an overload in a subclass.
        is_extended = self.visible_files(target.path, extension_key(definition.short_name))
        if is_extended and target.via != "class":
            return None
        return super().argument_mismatch(target, arguments)

    def is_called_implicitly(self, member: Definition) -> bool:
        return member.short_name in ("operator", "this") or super().is_called_implicitly(member)


def _is_system(dotted: str) -> bool:
    return dotted.partition(".")[0] == "System"
