"""Resolves names and checks calls in Kotlin."""

from collections.abc import Iterable, Sequence

from codegraph.base.memo import memoized
from codegraph.languages import language_for_extension, language_name
from codegraph.languages.core import calls, facts, jvm, names, values
from codegraph.languages.core.extensions import (
    extension_key,
    find_extension,
    has_ordinary_member,
    is_extension,
)
from codegraph.languages.core.facts import Arguments, Definition, Parameter
from codegraph.languages.core.names import Name, word_set
from codegraph.languages.core.protocol import ImpliedDependent, Resolver
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import UNKNOWN, Value

TRAILING_LAMBDA = "{}"  # The keyword given to a lambda after the parentheses.
IN_LAMBDA = "lambda"  # As `Name.wanted`: any name, which an unknown receiver may also have.
BEFORE_DOT = "."  # Ends `Name.wanted` for a qualifier, which cannot be a function.


class KotlinResolver(PackageResolver):
    """Resolves Kotlin names, including extensions and what Java files define."""

    build_files = jvm.BUILD_FILES
    unread_languages = jvm.UNREAD_LANGUAGES
    symbols_span_files = True
    runtime_packages = word_set("java javax jdk kotlin sun")
    builtins = jvm.JAVA_LANG | word_set(
        """AbstractCollection AbstractList AbstractMap AbstractMutableList AbstractMutableMap
        AbstractMutableSet AbstractSet Annotation Any Array ArrayDeque ArrayList BooleanArray
        ByteArray Char CharArray Charsets ClosedRange Collection Comparator
        ConcurrentModificationException DoubleArray FloatArray Function HashMap HashSet Int IntArray
        IntRange Iterator JvmField JvmName JvmOverloads JvmStatic Lazy LinkedHashMap LinkedHashSet
        List ListIterator LongArray Map MutableList MutableMap MutableSet NoSuchElementException
        Nothing OptIn Pair RandomAccess Regex Repeatable Result Retention Sequence Set ShortArray
        Suppress TODO Target Throws Triple UInt ULong Unit Volatile
        also apply arrayOf arrayOfNulls assert buildList buildMap buildSet buildString byteArrayOf
        check checkNotNull emptyArray emptyList emptyMap emptySequence emptySet error
        generateSequence intArrayOf java kotlin lazy let listOf listOfNotNull mapOf maxOf minOf
        mutableListOf mutableMapOf mutableSetOf print println readLine readln repeat require
        requireNotNull run runCatching sequence sequenceOf setOf synchronized with"""
    )
    # Includes the members of every enum and data class, and the standard extensions of any type.
    universal_members = word_set(
        """also apply class compareTo copy entries equals hashCode invoke javaClass let name ordinal
        run runCatching serializer takeIf takeUnless to toString valueOf values"""
    )
    implicit_members = word_set(
        """close compareTo contains div equals get getValue hashCode hasNext invoke iterator minus
        next plus plusAssign provideDelegate rangeTo set setValue times toString"""
    )
    element_methods = word_set(
        "find first firstOrNull get getOrNull getValue last lastOrNull single singleOrNull"
    )

    @memoized
    def _java(self) -> Resolver:
        """Return the resolver for Java files, into which an evaluation may lead."""
        return language_for_extension("java").make_resolver(self.evaluator)

    def is_foreign(self, path: str) -> bool:
        return language_name(path) != "kotlin"

    def can_see(self, path: str, other: str) -> bool:
        return jvm.can_see(path, other)

    def is_built(self, path: str) -> bool:
        return jvm.is_built(path)

    def may_share_name(self, homes: list[str]) -> bool:
        return jvm.may_share_name(homes)

    def external(self, importer: str, specifier: str) -> Value:
        return jvm.external(specifier, self.runtime_packages)

    def names_in_other_languages(self, name: str) -> Iterable[tuple[str, str]]:
        return jvm.users_in("java", self.files, jvm.accessors_of(name))

    def _is_wanted_kind(self, found: Value, name: Name) -> bool:
        is_accessor = jvm.is_accessor(found, name) and self.is_foreign(found.path)
        return is_accessor or super()._is_wanted_kind(found, name)

    def may_inherit(self, external: Value, name: str) -> bool:
        return jvm.may_inherit(external, name)

    def nearest_files(self, path: str, homes: list[str]) -> list[str]:
        """Return all the files, this one first.

        Overloads are spread over files, and `actual` declarations over folders.
        """
        return sorted(homes, key=lambda home: home != path)

    def choose_symbol(self, path: str, name: str, homes: list[str]) -> Value | None:
        """Choose among the files that define a name. A function's overloads may span projects."""
        candidates = [Value(values.SYMBOL, home, name) for home in self.nearest_files(path, homes)]
        if len(candidates) > 1 and any(self._is_only_function(each, name) for each in candidates):
            return values.merge_alternatives(candidates)
        return super().choose_symbol(path, name, homes)

    def declared_name(self, owner: Value, name: str) -> str:
        """Return the Java getter that a property name means. It wins over a field of that name."""
        if not self.is_foreign(owner.path):
            return name
        definitions, prefix = self.files.outline(owner.path).definitions, f"{owner.name}."
        if (own := definitions.get(prefix + name)) and own.kind != "variable":
            return name
        members = (each.removeprefix(prefix) for each in definitions if each.startswith(prefix))
        getters = (each for each in members if each.startswith("get"))
        return next((each for each in getters if name in jvm.properties_of(each)[:1]), name)

    def lookup(self, path: str, name: str) -> Value:
        if language_name(path) == "java":
            return self._java.lookup(path, name)
        found = self._lookup_in_kotlin(path, name)
        # Whatever runs a script gives it receivers and imports, which may have any name.
        if path.endswith(".kts"):
            return UNKNOWN if found.kind == values.MISSING else found.guessed()
        return found

    def _lookup_in_kotlin(self, path: str, name: str) -> Value:
        query = Name.from_root(name)
        in_lambda = query.wanted.startswith(IN_LAMBDA)
        is_qualifier = query.wanted.endswith(BEFORE_DOT)
        query = query._replace(wanted=names.ANY) if in_lambda or is_qualifier else query
        found = super().lookup(path, query.root)
        if is_qualifier and found.kind == values.SYMBOL:
            non_functions = [
                each for each in found.alternatives if not self._is_only_function(each, query.text)
            ]
            if not non_functions:
                return UNKNOWN
            found = non_functions[0]._replace(others=tuple(non_functions[1:]))
        if self.is_type_name(query):
            return found
        if found.kind == values.MISSING:
            may_be_member = has_ordinary_member(self, path, query.text)
            if (may_be_member and (in_lambda or query.first)) or (
                query.text in self.universal_members
            ):
                return UNKNOWN
        # Where the arguments do not fit, the call may mean a function from outside.
        outline = self.files.outline(path)
        imported = (*outline.star_imports, *outline.bindings.get(query.text, ()))
        is_open = any(not self.evaluator.evaluate(path, each).is_local for each in imported)
        return found.guessed() if in_lambda or query.first or is_open else found

    def _is_only_function(self, symbol: Value, name: str) -> bool:
        definition = self.evaluator.definition(symbol)
        is_merged = definition.flags & (facts.UNCHECKED | facts.ALSO_FIELD)
        is_getter = definition.short_name != name and self.is_foreign(symbol.path)
        return definition.kind in ("function", "method") and not (is_merged or is_getter)

    def module(self, importer: str, specifier: str) -> Value:
        is_root = not specifier
        return Value(values.FOLDER, importer) if is_root else super().module(importer, specifier)

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        """Find a member in an `actual` class, which may have more than the `expect` one."""
        nested = f"{owner.name}.{name}"
        defining_files = (t.path for t in self.other_definitions(owner))
        home = next(
            (p for p in defining_files if nested in self.files.outline(p).definitions), None
        )
        return Value(values.SYMBOL, home, nested, exact=False) if home else None

    def extension(self, path: str, receiver: Value, name: str, found: Value) -> Value:
        found = find_extension(self, self.extensions_in_scope, path, receiver, name, found)
        if found.kind != values.MISSING or found.via != "member":
            return found
        # An import may bring a library's extension, or the project's under an alias.
        outline = self.files.outline(path)
        is_import = self.evaluator.held_value(receiver).kind == values.SYMBOL
        if name in outline.bindings and not is_import:
            return self.lookup_in_file(path, Name(name)) or UNKNOWN
        sees_all = all(
            self.evaluator.evaluate(path, each).is_local for each in outline.star_imports
        )
        return found if sees_all or is_import else found.guessed()

    def extensions_in_scope(self, path: str, name: str) -> Iterable[Value]:
        outline = self.files.outline(path)
        found = [*self.symbols_named_in(path, name)]
        for binding in outline.bindings.get(name, ()):
            found.append(self.evaluator.evaluate(path, binding))
        found.append(self.find_in_package(path, self.package_of(path), name) or UNKNOWN)
        for star in outline.star_imports:
            found.append(self.evaluator.member(self.evaluator.evaluate(path, star), name))
        candidates = (
            one for each in found if each.kind == values.SYMBOL for one in each.alternatives
        )
        plain = dict.fromkeys(Value(*each[:3]) for each in candidates)
        return [each for each in plain if is_extension(self.evaluator.definition(each))]

    def implied_dependents(
        self, path: str, definition: Definition | None
    ) -> Iterable[ImpliedDependent]:
        """Yield the files that may call an extension whose name is also a member's.

        On an unknown receiver, the name may mean either.
        """
        if not definition or definition.owner or not is_extension(definition):
            return ()
        name, own = definition.name, Value(values.SYMBOL, path, definition.name)
        users = self.visible_files(path, name) if has_ordinary_member(self, path, name) else ()
        in_scope = (each for each in users if own in self.extensions_in_scope(each, name))
        return [
            ImpliedDependent(each, "reference", "possible") for each in in_scope if each != path
        ]

    def overload(self, called: Value, arguments: Arguments) -> Value:
        fitting = [
            each for each in called.alternatives if not self._signature_mismatch(each, arguments)
        ]
        if called.others and fitting:
            return fitting[0]._replace(exact=called.exact, others=tuple(fitting[1:]))
        return super().overload(called, arguments)

    def _signature_mismatch(self, called: Value, arguments: Arguments) -> str | None:
        definition = self.evaluator.definition(called)
        constructors = [definition]
        if definition.kind == "class":
            definitions = self.files.outline(called.path).definitions
            if f"{called.name}.invoke" in definitions or definition.flags & facts.OPEN:
                return None
            constructors += filter(None, [definitions.get(f"{called.name}.new")])
        elif definition.kind not in ("function", "method"):
            return None
        if any(each.flags & (facts.UNCHECKED | facts.ALSO_FIELD) for each in constructors):
            return None
        signatures = [parameters for each in constructors for parameters, _ in each.signatures]
        problems = [_signature_mismatch(parameters, arguments) for parameters in signatures or [()]]
        return None if None in problems else problems[0]

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        """Return why a call does not fit, unless it fits another function of the same name."""
        definition = self.evaluator.definition(target)
        name = definition.short_name
        if name in self.builtins or name in self.universal_members:
            return None
        problem = self._signature_mismatch(target, arguments)
        if not problem or (definition.kind == "class" and self._may_invoke(target)):
            return None
        for other in self.symbols_named(target.path, name):
            each = self.evaluator.definition(other)
            is_overload = each.kind in ("function", "method") or not each.owner
            if is_overload and not self._signature_mismatch(other, arguments):
                return None
        return (
            problem if definition.kind == "class" else super().argument_mismatch(target, arguments)
        )

    def _may_invoke(self, cls: Value) -> bool:
        return bool(self.visible_files(cls.path, extension_key("invoke")))


def _signature_mismatch(parameters: Sequence[Parameter], arguments: Arguments) -> str | None:
    positional, keywords = arguments
    if any(passing == facts.REST and name in keywords for name, passing, _, _ in parameters):
        return None
    if TRAILING_LAMBDA in keywords:  # It fills the last parameter, skipping defaults.
        keywords = tuple(each for each in keywords if each != TRAILING_LAMBDA)
        positional, parameters = positional + (not parameters), parameters[:-1]
    return calls.argument_mismatch([parameters], (positional, keywords))
