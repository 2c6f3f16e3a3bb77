"""Resolves names and checks calls in Java."""

import re
from collections.abc import Iterable
from posixpath import basename

from codegraph.base.memo import memoized
from codegraph.languages import language_for_extension, language_name
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, jvm, names, values
from codegraph.languages.core.extensions import is_extension
from codegraph.languages.core.facts import Arguments
from codegraph.languages.core.names import Name, is_listed_in, word_set
from codegraph.languages.core.protocol import Resolver
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.java.runtime import MEMBERS

_MARKER_INTERFACES = ("Cloneable", "java.io.Serializable")


class JavaResolver(PackageResolver):
    """Resolves Java names, including those that Kotlin files define."""

    build_files = jvm.BUILD_FILES
    unread_languages = jvm.UNREAD_LANGUAGES
    methods_need_a_call = True
    runtime_packages = word_set("java javax jdk sun")
    builtins = jvm.JAVA_LANG
    # Includes the members of every enum and annotation.
    universal_members = word_set(
        """annotationType clone compareTo describeConstable equals finalize getClass
        getDeclaringClass hashCode name notify notifyAll ordinal toString valueOf values wait"""
    )
    implicit_members = word_set(
        """close compareTo equals hashCode iterator readObject readResolve toString writeObject
        writeReplace"""
    )
    element_methods = word_set(
        """get getFirst getLast getOrDefault next orElse orElseGet orElseThrow peek poll pop
        computeIfAbsent"""
    )

    @memoized
    def _kotlin(self) -> Resolver:
        """Return the resolver for Kotlin files, into which an evaluation may lead."""
        return language_for_extension("kt").make_resolver(self.evaluator)

    @memoized
    def _members_from_aspects(self) -> set[tuple[str, str]]:
        """The types and members that AspectJ files may declare, as in `void Cart.total()`."""
        texts = (self.files.text(path) or "" for path in self.files.ending_with(".aj"))
        return {found for text in texts for found in re.findall(r"\b(\w++)\.(?=(\w+))", text)}

    def may_bring(self, star: str, name: Name) -> bool:
        is_package = ex.split_import(star)[0].rpartition(".")[2].islower()
        return not (is_package and name.wanted == names.CALLABLE)

    def is_foreign(self, path: str) -> bool:
        return language_name(path) != "java"

    def can_see(self, path: str, other: str) -> bool:
        return jvm.can_see(path, other)

    def is_built(self, path: str) -> bool:
        return jvm.is_built(path)

    def may_share_name(self, homes: list[str]) -> bool:
        return jvm.may_share_name(homes)

    def external(self, importer: str, specifier: str) -> Value:
        return jvm.external(specifier, self.runtime_packages)

    def names_in_other_languages(self, name: str) -> Iterable[tuple[str, str]]:
        return jvm.users_in("kotlin", self.files, jvm.properties_of(name))

    def _is_wanted_kind(self, found: Value, name: Name) -> bool:
        is_accessor = jvm.is_accessor(found, name) and self.is_foreign(found.path)
        return is_accessor or super()._is_wanted_kind(found, name)

    def lookup(self, path: str, name: str) -> Value:
        if language_name(path) == "kotlin":
            return self._kotlin.lookup(path, name)
        found = super().lookup(path, name)
        if found.kind == values.MISSING and not found.exact:
            # A star import of a library hides what it brings, but these types are known.
            stars = (ex.split_import(each)[0] for each in self.star_imports(path))
            known = (f"{package}.{found.name}" for package in stars)
            return next((self.external(path, each) for each in known if each in MEMBERS), found)
        return found

    def is_empty_base(self, external: Value) -> bool:
        return external.name in _MARKER_INTERFACES

    def may_inherit(self, external: Value, name: str) -> bool:
        if external.name in MEMBERS:
            return is_listed_in(name, MEMBERS[external.name])
        return jvm.may_inherit(external, name)

    def declared_name(self, owner: Value, name: str) -> str:
        if not self.is_foreign(owner.path):
            return name
        definitions = self.files.outline(owner.path).definitions
        if f"{owner.name}.{name}" in definitions:
            return name
        properties = (
            (each, definitions.get(f"{owner.name}.{each}")) for each in jvm.properties_of(name)
        )
        return next(
            (
                each
                for each, definition in properties
                if definition and definition.kind == "variable"
            ),
            name,
        )

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        if name == "INSTANCE" and self.is_foreign(owner.path):  # A Kotlin `object`.
            return Value(values.INSTANCE, owner.path, owner.name)
        return super().member_in_other_file(owner, name)

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        """Return whether an aspect, Kotlin's compiler or `@JvmName` may supply this member."""
        if (owner.name.rpartition(".")[2], name) in self._members_from_aspects:
            return True
        return self.is_foreign(owner.path) and (
            name.startswith(("component", "copy", "getEntries"))
            or bool(self.visible_files(owner.path, jvm.jvm_name_key(name)))
        )

    def find_in_package(self, path: str, package: str, name: str) -> Value | None:
        return super().find_in_package(path, package, name) or self._facade(path, package, name)

    def _facade(self, path: str, package: str, name: str) -> Value | None:
        """Find the class that has a Kotlin file's top-level functions.

        Its package stands for it.
        """
        defining_files = self.visible_files(path, jvm.jvm_name_key(name))
        if name.endswith("Kt"):
            package_files = self.visible_files(path, names.package_key(package))
            defining_files += [
                p for p in package_files if basename(p).lower() == f"{name[:-2].lower()}.kt"
            ]
        exists = name[:1].isupper() and package in map(self.package_of, defining_files)
        return Value(values.FOLDER, path, package) if exists else None

    def lookup_in_package(self, path: str, name: Name) -> Value | None:
        """Find a type in the file's package.

        Kotlin's top-level functions and properties are reached only through their facade class.
        """
        found = super().lookup_in_package(path, name)
        if found and found.kind == values.SYMBOL and self.is_foreign(found.path):
            kinds = ((each, self.evaluator.definition(each).kind) for each in found.alternatives)
            return next((each for each, kind in kinds if kind in ("class", "interface")), None)
        return found

    def member(self, module: Value, name: str) -> Value:
        found = super().member(module, name)
        if found.kind != values.MISSING:
            return found
        properties = (
            self.find_in_package(module.path, module.name, each) for each in jvm.properties_of(name)
        )
        is_renamed = self.visible_files(module.path, jvm.jvm_name_key(name))
        return next(filter(None, properties), UNKNOWN if is_renamed else found)

    def overload(self, called: Value, arguments: Arguments) -> Value:
        """Choose a method. A field of the same name is none, and hides none."""
        definition = self.evaluator.definition(called)
        if definition.kind != "variable" or self.is_foreign(called.path):
            return super().overload(called, arguments)
        inherited = self._inherited(called)
        if method := next((m for m in inherited if self.evaluator.definition(m).signatures), None):
            return super().overload(method, arguments)
        name, owner = definition.short_name, Value(values.SYMBOL, called.path, definition.owner)
        may_exist = name in self.universal_members or self._may_have_external_overload(called)
        classes = self.evaluator.ancestry(owner).classes
        if may_exist or any(self.evaluator.may_have_hidden_member(c, name) for c in classes):
            return called
        return Value(values.MISSING, called.path, f"{called.name}()", called.exact, "member")

    def _signature_mismatch(self, called: Value, arguments: Arguments) -> str | None:
        definition = self.evaluator.definition(called)
        if not self.is_foreign(called.path):
            return super()._signature_mismatch(called, arguments)
        name, definitions = definition.short_name, self.files.outline(called.path).definitions
        siblings = (f"{definition.owner}.{each}".lstrip(".") for each in jvm.properties_of(name))
        passings = {
            passing for parameters, _ in definition.signatures for _, passing, _, _ in parameters
        }
        if (
            definition.flags & facts.ALSO_FIELD
            or facts.REST in passings
            or self.visible_files(called.path, jvm.jvm_name_key(name))
            or any(each in definitions for each in siblings)
        ):
            return None
        # Java passes a receiver and a continuation as arguments. Only some overloads may take them.
        max_hidden = is_extension(definition) + (jvm.CONTINUATION in definition.fields)
        hidden_counts = range(0 if len(definition.signatures) > 1 else max_hidden, max_hidden + 1)
        variants = [(max(0, arguments[0] - each), arguments[1]) for each in hidden_counts]
        problem = super()._signature_mismatch
        problems = [problem(called, each) for each in variants]
        return None if None in problems else problems[0]
