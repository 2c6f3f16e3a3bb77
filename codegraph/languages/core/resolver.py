"""The resolver for languages whose files share packages or namespaces."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from codegraph.base.memo import memo, memoized
from codegraph.languages import language_name
from codegraph.languages.core import calls, facts, names, values
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.facts import Arguments, Definition
from codegraph.languages.core.names import Name
from codegraph.languages.core.paths import BuildProjects, count_shared_folders
from codegraph.languages.core.protocol import Resolver
from codegraph.languages.core.values import PLAIN, UNKNOWN, Value

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

_KINDS_BY_WANTED = {
    names.TYPE: ("class", "interface", "type"),
    names.CALLABLE: ("function", "method"),
}
_MAX_UNREAD_FILES = 500
_DECLARED = (
    r"(?i)\b(?:class|enum|interface|message|module|namespace|object|package|struct|structure|trait"
    r"|type) +([\w.]+)"
)


class PackageResolver(Resolver):
    """Resolves names through enclosing types, the file, its package and its star imports.

    A package is a FOLDER value, which gets no edge: only its symbols do. A missing name is reported
    only if it existed before, since builds generate code.
    """

    constructors: tuple[str, ...] = ("new",)
    external_instance = PLAIN
    build_files: tuple[str, ...] = ()  # File name endings that mark a project's folder.
    unread_languages: tuple[str, ...] = ()  # The endings of other source whose types it can use.
    builtins: frozenset[str] = frozenset()
    runtime_packages: frozenset[str] = frozenset()  # By the first part of their names.
    implicit_members: frozenset[str] = frozenset()  # The runtime or its library calls these.
    implicit_this = True  # A bare name may be a member of a type around it.
    sees_outer_packages = False  # Code in `a.b` sees the names of `a`, as in C# and C++.
    methods_need_a_call = False  # A bare name that is not called never means a method.
    overloads = True  # A method adds to the inherited ones of its name, and hides none.
    symbols_span_files = False  # What a file defines may have parts or overloads in other files.

    def __init__(self, evaluator: "Evaluator") -> None:
        self.evaluator, self.files = evaluator, evaluator.files
        self.builds = BuildProjects(self.files, self.build_files)
        self._by_short_name: dict[str, dict[str, list[Value]]] = memo()

    def external(self, importer: str, specifier: str) -> Value:
        """Return the value of an import that leads out of the repository."""
        return Value(values.EXTERNAL, "", specifier)

    def can_see(self, path: str, other: str) -> bool:
        """Return whether a file can use what another defines."""
        return language_name(path) == language_name(other)

    def nearest_files(self, path: str, candidates: list[str]) -> list[str]:
        """Return the candidate files that share the most folders with `path`."""
        shared = {candidate: count_shared_folders(path, candidate) for candidate in candidates}
        best = max(shared.values(), default=0)
        return [candidate for candidate in candidates if shared[candidate] == best]

    def visible_files(self, path: str, key: str) -> list[str]:
        """Return the files that are indexed under a key and visible from `path`."""
        return [other for other in self.files.mentioning(key) if self.can_see(path, other)]

    @memoized
    def unread_names(self) -> set[str]:
        """The types and packages that files in the `unread_languages` may declare."""
        paths = self.files.ending_with(*self.unread_languages) if self.unread_languages else []
        found = {path.rpartition("/")[2].partition(".")[0] for path in paths}
        for path in paths[:_MAX_UNREAD_FILES]:
            found.update(re.findall(_DECLARED, self.files.text(path) or ""))
        return found

    def has_package(self, path: str, dotted: str) -> bool:
        """Return whether a package, or one below it, is visible from `path`."""
        return any(
            self.can_see(path, p) for p in self.files.mentioning(names.package_prefix_key(dotted))
        )

    def find_in_package(self, path: str, package: str, name: str) -> Value | None:
        """Find a package's top-level symbol. Its `others` are its definitions in other files."""
        return self.choose_symbol(
            path, name, self.visible_files(path, names.declares_key(package, name))
        )

    def choose_symbol(self, path: str, name: str, candidates: list[str]) -> Value | None:
        """Choose the symbol that `path` means, among files that define the same name."""
        candidates, is_sure = self.builds.choose_files(path, candidates)
        nearest = self.nearest_files(path, candidates)
        is_sure &= len(nearest) < 2 or self.may_share_name(nearest)
        return values.merge_alternatives(
            [Value(values.SYMBOL, candidate, name, is_sure) for candidate in nearest]
        )

    def may_share_name(self, paths: list[str]) -> bool:
        """Return whether one build can have all these files.

        If not, a name that they share is ambiguous.
        """
        return False

    def other_definitions(self, symbol: Value) -> list[Value]:
        """Find the same symbol in the package's other files, as for a partial type."""
        top = symbol.name.partition(".")[0]
        paths = self.visible_files(
            symbol.path, names.declares_key(self.package_of(symbol.path, top), top)
        )
        return [
            Value(values.SYMBOL, candidate, symbol.name)
            for candidate in paths
            if candidate != symbol.path and symbol.name in self.files.outline(candidate).definitions
        ]

    def symbols_named(self, path: str, name: str) -> list[Value]:
        """Find every symbol with this short name that the file can see."""
        paths = self.visible_files(path, facts.DEFINES_KEY + name)
        return [each for candidate in paths for each in self.symbols_named_in(candidate, name)]

    def symbols_named_in(self, path: str, name: str) -> list[Value]:
        """Return a file's symbols with this short name."""
        if path not in self._by_short_name:
            by_name: dict[str, list[Value]] = {}
            for each in self.files.outline(path).definitions.values():
                symbol = Value(values.SYMBOL, path, each.name)
                by_name.setdefault(each.short_name, []).append(symbol)
            self._by_short_name[path] = by_name
        return self._by_short_name[path].get(name, [])

    def package_of(self, path: str, symbol: str = "") -> str:
        packages = self.files.outline(path).packages
        return packages.get(symbol.partition(".")[0], packages.get("", ""))

    def lookup(self, path: str, name: str) -> Value:
        outline, bare_name = self.files.outline(path), Name.from_root(name)
        if outline is facts.UNREAD:
            return UNKNOWN
        is_sure = True
        for owner in self._implicit_owners(path, bare_name):
            found = self.evaluator.member(owner, bare_name.text)
            if found.kind == values.SYMBOL and not self._can_mean(owner, found, bare_name):
                # A method hides no inherited field of its name, nor a field a method.
                wanted = (e for e in self._inherited(found) if self._can_mean(owner, e, bare_name))
                found = next(wanted, UNKNOWN if self._may_have_namesake(owner, found) else found)
            if self._can_mean(owner, found, bare_name):
                return found if is_sure or self.is_type_name(bare_name) else found.guessed()
            is_sure &= found.kind in (values.MISSING, values.SYMBOL)
        if outer := self.lookup_in_file(path, bare_name) or self.lookup_in_package(path, bare_name):
            return outer
        # An external base may have any member, but a type's name is unlikely to come from one.
        via = "name" if is_sure else "type"
        is_sure |= self.is_type_name(bare_name)
        is_certain = not bare_name.first or self.is_type_name(bare_name)
        sees_all = True
        for star in self.star_imports(path):
            source = self.evaluator.evaluate(path, star)
            found = self.evaluator.member(source, bare_name.text)
            if self._is_wanted_kind(found, bare_name):
                return found
            sees_all &= source.is_local or not self.may_bring(star, bare_name)
        if bare_name.text in self.builtins:
            return Value(values.EXTERNAL, "", bare_name.text)
        if bare_name.wanted != names.CALLABLE and self.has_package(path, bare_name.text):
            return Value(values.FOLDER, path, bare_name.text)
        if not is_sure or bare_name.text in outline.hidden_names:
            return UNKNOWN
        if bare_name.text in self.unread_names:
            return UNKNOWN
        if not sees_all and not self.is_type_name(bare_name):
            return UNKNOWN
        return Value(values.MISSING, path, bare_name.text, is_certain and sees_all, via)

    def may_bring(self, star: str, name: Name) -> bool:
        """Return whether a star import of a library can bring in a name of this kind."""
        return True

    def is_type_name(self, name: Name) -> bool:
        is_capitalised = name.text[:1].isupper() and not name.text.isupper()
        return name.wanted == names.TYPE or (name.wanted == names.ANY and is_capitalised)

    def _implicit_owners(self, path: str, name: Name) -> Iterator[Value]:
        """Yield the values whose members need no qualifier, innermost first."""
        if name.scope.endswith(names.IN_BASE_LIST) and name.wanted == names.TYPE:
            around = name.scope.removesuffix(names.IN_BASE_LIST).rpartition(".")[0]
            name = name._replace(scope=around)
        if name.first:
            yield self.evaluator.evaluate(path, name.first)
        for scope in names.dotted_prefixes(name.scope) if self.implicit_this else ():
            enclosing_type = self.defining_type(Value(values.SYMBOL, path, scope))
            kind = enclosing_type and self.evaluator.definition(enclosing_type).kind
            if enclosing_type and kind in ("class", "interface"):
                yield Value(values.INSTANCE, enclosing_type.path, enclosing_type.name)

    def _can_mean(self, owner: Value, member: Value, name: Name) -> bool:
        """Return whether a bare name in the body of `owner` can mean this member."""
        if not self._is_wanted_kind(member, name):
            return False
        definition = self.evaluator.definition(member)
        is_own = (member.path, definition.owner) == (owner.path, owner.name)
        return is_own or not definition.flags & facts.PRIVATE

    def _may_have_namesake(self, owner: Value, member: Value) -> bool:
        """Return whether a type may have an unseen member with the same name as this one."""
        name, ancestry = member.name.rpartition(".")[2], self.evaluator.ancestry(owner)
        return any(
            each.kind != values.EXTERNAL or self.may_inherit(each, name)
            for each in ancestry.external_bases
        ) or any(self.evaluator.may_have_hidden_member(each, name) for each in ancestry.classes)

    def _is_wanted_kind(self, found: Value, name: Name) -> bool:
        if found.kind != values.SYMBOL:
            return False
        definition = self.evaluator.definition(found)
        if name.wanted in _KINDS_BY_WANTED:
            return definition.kind in _KINDS_BY_WANTED[name.wanted]
        is_only_method = definition.kind == "method" and not definition.flags & facts.ALSO_FIELD
        return not (is_only_method and self.methods_need_a_call)

    def lookup_in_file(self, path: str, name: Name) -> Value | None:
        """Find a name among the file's own definitions and named imports."""
        outline = self.files.outline(path)
        if name.text in outline.definitions:
            whole = self.lookup_in_package(path, name) if self.symbols_span_files else None
            return whole or Value(values.SYMBOL, path, name.text)
        bound = [self.evaluator.evaluate(path, e) for e in outline.bindings.get(name.text, ())]
        # A broken import is reported once, and not again at each use of its name.
        resolved = [each for each in bound if each.kind != values.MISSING]
        return values.merge_alternatives(resolved) or (UNKNOWN if bound else None)

    def lookup_in_package(self, path: str, name: Name) -> Value | None:
        """Find a name in the file's package, and in outer ones if the language allows that."""
        own = self.package_of(path, name.scope)
        for package in (*names.dotted_prefixes(own), "") if self.sees_outer_packages else (own,):
            if found := self.find_in_package(path, package, name.text):
                return found
            inner = f"{package}.{name.text}"
            if self.sees_outer_packages and self.has_package(path, inner):
                return Value(values.FOLDER, path, inner)
        return None

    def star_imports(self, path: str) -> Iterable[str]:
        """Return expressions for the packages and types that the file star-imports."""
        return self.files.outline(path).star_imports

    def module(self, importer: str, specifier: str) -> Value:
        """Resolve a dotted name to a package, or to a type in one."""
        if self.visible_files(importer, names.package_key(specifier)):
            return Value(values.FOLDER, importer, specifier)
        for package in names.dotted_prefixes(specifier)[1:]:
            if self.visible_files(importer, names.package_key(package)):
                top, *inner = specifier[len(package) + 1 :].split(".")
                found = self.member(Value(values.FOLDER, importer, package), top)
                for name in inner if found.kind == values.SYMBOL else ():
                    found = self.evaluator.member(found, name)
                    if found.kind != values.SYMBOL:
                        break
                # A missing name in lower case is more likely a library's package.
                if found.kind == values.SYMBOL or top[:1].isupper():
                    return found
        return self.external(importer, specifier)

    def member(self, module: Value, name: str) -> Value:
        if found := self.find_in_package(module.path, module.name, name):
            return found
        dotted = f"{module.name}.{name}"
        if self.has_package(module.path, dotted):
            return Value(values.FOLDER, module.path, dotted)
        if name in self.unread_names or dotted in self.unread_names:
            return UNKNOWN
        return Value(values.MISSING, "", dotted, via="package")

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        source = self.evaluator.evaluate(importer, ex.imported(specifier))
        if source.kind == values.FOLDER and name:
            source = self.member(source, name)
        return Value(values.MODULE, source.path) if source.kind == values.SYMBOL else source

    def import_keys(self, path: str) -> Iterable[str]:
        return {name.rpartition(".")[2] for name, d in self._defined(path) if d.kind != "method"}

    def _defined(self, path: str) -> Iterable[tuple[str, Definition]]:
        definitions = self.files.outline(path).definitions.items()
        return (
            (n, d) for n, d in definitions if not d.owner or d.kind in _KINDS_BY_WANTED[names.TYPE]
        )

    def star_names(self, path: str) -> Iterable[str]:
        return ()

    def defining_type(self, owner: Value) -> Value | None:
        if owner.name in self.files.outline(owner.path).definitions:
            return owner
        if "." in owner.name:
            return None
        bare_name = Name(owner.name, names.TYPE, owner.name)
        declaration = self.lookup_in_file(owner.path, bare_name) or self.lookup_in_package(
            owner.path, bare_name
        )
        return (
            declaration._replace(others=())
            if declaration and declaration.kind == values.SYMBOL
            else None
        )

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        nested, short = f"{owner.name}.{name}", owner.name.rpartition(".")[2]
        found = [
            Value(values.SYMBOL, path, f"{short}.{name}")
            for path in self.visible_files(owner.path, names.extends_key(short, name))
            if self._is_part_of(Value(values.SYMBOL, path, short), owner)
        ]
        if self.evaluator.definition(owner).flags & facts.PARTIAL:
            parts = (part._replace(name=nested) for part in self.other_definitions(owner))
            found += [each for each in parts if nested in self.files.outline(each.path).definitions]
        return values.merge_alternatives(found)

    def _is_part_of(self, part: Value, owner: Value) -> bool:
        defining_type = self.defining_type(part)
        if defining_type is None or defining_type[:3] == (values.SYMBOL, owner.path, owner.name):
            return defining_type is not None
        # Versions of a type for different platforms share the methods that a third file adds.
        versions = self.find_in_package(part.path, self.package_of(part.path, part.name), part.name)
        return defining_type.path != part.path and bool(
            versions and any(each.path == owner.path for each in versions.alternatives)
        )

    def overload(self, called: Value, arguments: Arguments) -> Value:
        """Return the nearest own or inherited method that the arguments fit."""
        if not self.overloads or not self._signature_mismatch(called, arguments):
            return called
        matching = (
            m for m in self._inherited(called) if not self._signature_mismatch(m, arguments)
        )
        return next(
            matching, called.guessed() if self._may_have_external_overload(called) else called
        )

    def _may_have_external_overload(self, method: Value) -> bool:
        """Return whether an external base class may have another overload."""
        definition = self.evaluator.definition(method)
        owner = Value(values.SYMBOL, method.path, definition.owner)
        outside = self.evaluator.ancestry(owner).external_bases if definition.owner else ()
        name = definition.short_name
        return any(e.kind != values.EXTERNAL or self.may_inherit(e, name) for e in outside)

    def _inherited(self, method: Value) -> Iterator[Value]:
        definition = self.evaluator.definition(method)
        owner = Value(values.SYMBOL, method.path, definition.owner)
        for base in self.evaluator.ancestry(owner).classes[1:] if definition.owner else ():
            nested = f"{base.name}.{definition.short_name}"
            if nested in self.files.outline(base.path).definitions:
                yield method._replace(path=base.path, name=nested)

    def _signature_mismatch(self, called: Value, arguments: Arguments) -> str | None:
        definition = self.evaluator.definition(called)
        if (
            definition.kind not in _KINDS_BY_WANTED[names.CALLABLE]
            or definition.flags & facts.UNCHECKED
        ):
            return None
        return calls.argument_mismatch([each for each, _ in definition.signatures], arguments)

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        definition = self.evaluator.definition(target)
        if definition.kind == "class":
            return self._constructor_mismatch(target, arguments)
        if self.overloads and definition.owner:
            ancestry = self.evaluator.ancestry(Value(values.SYMBOL, target.path, definition.owner))
            may_have_more = facts.OPEN | facts.PARTIAL
            if (
                (target.exact and self._may_have_external_overload(target))
                or definition.short_name in self.universal_members
                or any(self.evaluator.definition(c).flags & may_have_more for c in ancestry.classes)
                or self._fits_another_interface(target, arguments)
            ):
                return None
        return self._signature_mismatch(target, arguments)

    def _fits_another_interface(self, method: Value, arguments: Arguments) -> bool:
        """Return whether the call fits another interface's method of the same name.

        The receiver may inherit that one from a second base.
        """
        return self._is_interface_method(method) and any(
            self._is_interface_method(each) and not self._signature_mismatch(each, arguments)
            for each in self.symbols_named(method.path, method.name.rpartition(".")[2])
        )

    def _is_interface_method(self, method: Value) -> bool:
        owner = self.files.outline(method.path).definitions.get(method.name.rpartition(".")[0])
        return owner is not None and owner.kind == "interface"

    def _constructor_mismatch(self, cls: Value, arguments: Arguments) -> str | None:
        """Check a constructor call.

        Constructors are not inherited, and a record's is on its class.
        """
        definitions = self.files.outline(cls.path).definitions
        own = [definitions.get(f"{cls.name}.{name}") for name in self.constructors]
        constructors = [definitions[cls.name], *filter(None, own)]
        hidden = facts.OPEN | facts.PARTIAL | facts.UNCHECKED
        if not self.constructors or any(each.flags & hidden for each in constructors):
            return None
        overloads = [parameters for each in constructors for parameters, _ in each.signatures]
        return calls.argument_mismatch(overloads or [()], arguments)

    def import_settings(self) -> object:
        return None

    def is_available(self, path: str, external: Value) -> bool:
        first = external.name.replace("/", ".").partition(".")[0]
        return first in self.runtime_packages or external.name in self.unread_names

    def is_called_implicitly(self, member: Definition) -> bool:
        return member.short_name in self.implicit_members
