"""Resolves names and checks calls in Ruby, and decides when a missing name is certain."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.languages import language_name
from codegraph.languages.core import calls, facts, names, values
from codegraph.languages.core.facts import Arguments, Definition, Parameter
from codegraph.languages.core.names import Name, normalize_name
from codegraph.languages.core.paths import count_shared_folders
from codegraph.languages.core.protocol import ImpliedDependent
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.ruby import runtime
from codegraph.languages.ruby.definitions import (
    AROUND_KEY,
    INCLUDES_KEY,
    MAY_DEFINE_KEY,
    OPENS_KEY,
    WRAPPED_KEY,
)
from codegraph.languages.ruby.modules import LoadPath, import_key, is_test_code
from codegraph.languages.ruby.uses import BASE, MODULE

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

_MAX_GUESSES = 3


class RubyResolver(PackageResolver):
    """Resolves Ruby names. A class that several files open is one class, kept in its main file."""

    constructors = ("initialize", "new")
    universal_members = runtime.UNIVERSAL
    overloads = False

    def __init__(self, evaluator: "Evaluator") -> None:
        super().__init__(evaluator)
        self.load_path = LoadPath(self.files)
        self._files_by_constant: dict[tuple[bool, str], list[str]] = memo()
        self._symbols_by_name: dict[str, list[Value]] = memo()
        self._searching: set[tuple[str, str]] = set()

    def can_see(self, path: str, other: str) -> bool:
        return language_name(other) == "ruby" and (is_test_code(path) or not is_test_code(other))

    def module(self, importer: str, specifier: str) -> Value:
        return self.load_path.find(importer, specifier)

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        return self.load_path.find(importer, specifier)

    def import_keys(self, path: str) -> Iterable[str]:
        return [import_key(path)]

    def import_settings(self) -> object:
        return self.load_path.roots

    def is_available(self, path: str, external: Value) -> bool:
        return not external.path or self.load_path.may_load(external.name)

    def is_called_implicitly(self, member: Definition) -> bool:
        return member.short_name in runtime.IMPLICIT or not member.short_name[:1].isidentifier()

    def files_defining(self, path: str, full_name: str) -> list[str]:
        """Return the files that define or reopen a constant."""
        key = (is_test_code(path), full_name)
        if key not in self._files_by_constant:
            self._files_by_constant[key] = self.visible_files(path, OPENS_KEY + full_name)
        return self._files_by_constant[key]

    def find_in_package(self, path: str, package: str, name: str) -> Value | None:
        full_name = f"{package}.{name}" if package else name
        defining_files = self.files_defining(path, full_name)
        if len(defining_files) > 1:
            named_after_it = [
                home for home in defining_files if import_key(home) == normalize_name(name)
            ]
            ranks = {
                home: self._rank(path, home, full_name) for home in named_after_it or defining_files
            }
            if path in defining_files:
                ranks[path] = self._rank(path, path, full_name)
            defining_files = [max(ranks, key=ranks.__getitem__)]
        return Value(values.SYMBOL, defining_files[0], full_name) if defining_files else None

    def _rank(self, path: str, home: str, full_name: str) -> tuple[int, ...]:
        """Rank a file as a constant's main file. One that only uses it as a namespace is last."""
        definitions = self.files.outline(home).definitions
        own = definitions.get(full_name)
        members = (d for d in definitions.values() if d.owner == full_name and d.kind == "method")
        has_content = bool(own and (own.bases or own.kind != "class" or any(members)))
        is_named = import_key(home) == normalize_name(full_name.rpartition(".")[2])
        is_own = has_content and home == path
        return (
            is_own,
            is_named,
            has_content,
            not is_test_code(home),
            count_shared_folders(path, home),
        )

    def _find_constant(self, path: str, package: str, name: str) -> Value | None:
        """Find a constant, or a namespace that an autoloader makes of a folder."""
        if found := self.find_in_package(path, package, name):
            return found
        full_name = f"{package}.{name}" if package else name
        is_implied = self.visible_files(path, AROUND_KEY + full_name)
        return Value(values.FOLDER, path, full_name) if is_implied else None

    def member(self, module: Value, name: str) -> Value:
        if found := self._find_constant(module.path, module.name, name):
            return found
        if not name[:1].isupper() or self._may_come_from_elsewhere(module.name, name):
            return UNKNOWN
        return Value(values.MISSING, "", f"{module.name}.{name}", via="package")

    def defining_type(self, owner: Value) -> Value | None:
        if owner.name in self.files.outline(owner.path).definitions:
            return owner
        found = self.find_in_package(owner.path, "", owner.name)
        return found if found and self.evaluator.definition(found).kind == "class" else None

    def lookup(self, path: str, name: str) -> Value:
        query = Name.from_root(name)
        if self.files.outline(path) is facts.UNREAD:
            return UNKNOWN
        if query.wanted == names.CALLABLE:
            return self._find_method(path, query)
        definitions = self.files.outline(path).definitions
        if query.wanted == names.ANY:  # A mention has no scope, so use the innermost class.
            classes = (each.name for each in definitions.values() if each.kind == "class")
            query = query._replace(scope=max(classes, key=lambda n: n.count("."), default=""))
        # `class A::B` does not open `A`, so only what this file opens is in scope.
        nesting = [each for each in names.dotted_prefixes(query.scope) if each in definitions]
        for scope in nesting:
            if found := self.find_in_package(path, scope, query.text):
                return found
        is_certain = True
        if nesting and definitions[nesting[0]].kind == "class" and query.wanted != BASE:
            found = self.evaluator.member(Value(values.SYMBOL, path, nesting[0]), query.text)
            if found.kind == values.SYMBOL:
                return found
            is_certain = found.kind == values.MISSING
        if query.text in runtime.CONSTANTS and self._is_only_patched(path, query.text):
            return Value(values.EXTERNAL, "", query.text, exact=False)
        if found := self.find_in_package(path, "", query.text) or self._find_in_top_level_includes(
            path, query.text
        ):
            return found
        for scope in (*nesting, ""):
            if found := self._find_constant(path, scope, query.text):
                return found.guessed()
        if query.text in self.files.outline(path).hidden_names or self._may_come_from_elsewhere(
            query.scope, query.text
        ):
            return UNKNOWN
        # A constant of this name elsewhere may be reachable at run time.
        is_certain &= not self._symbols_named(query.text)
        return Value(values.MISSING, path, query.text, is_certain, "name")

    def _find_in_top_level_includes(self, path: str, name: str) -> Value | None:
        """Find a constant in a module that some file includes at top level, and so everywhere."""
        for each in self._symbols_named(name):
            if self.visible_files(path, INCLUDES_KEY + each.name.rpartition(".")[0]):
                return self.find_in_package(path, "", each.name)
        return None

    def _is_only_patched(self, path: str, constant: str) -> bool:
        """Return whether a built-in class is only reopened.

        One with a new base is another class.
        """
        outlines = (self.files.outline(each) for each in self.files_defining(path, constant))
        return not any(
            constant in h.definitions and h.definitions[constant].bases for h in outlines
        )

    def _find_method(self, path: str, query: Name) -> Value:
        receiver = self.evaluator.evaluate(path, query.first)
        found = self.evaluator.member(receiver, query.text)
        is_in_type = receiver.kind in (values.SYMBOL, values.INSTANCE)
        if found.kind == values.SYMBOL:
            is_inherited = found.name.rpartition(".")[0] != receiver.name
            return found.guessed() if is_inherited and self._is_open(receiver) else found
        same_named = [
            each for each in self._symbols_named(query.text) if self.can_see(path, each.path)
        ]
        functions = self.nearest_files(
            path, [each.path for each in same_named if "." not in each.name]
        )
        if path in functions or (functions and query.text not in runtime.UNIVERSAL):
            home = path if path in functions else functions[0]
            is_certain = not is_in_type and (home == path or len(same_named) == 1)
            return Value(values.SYMBOL, home, query.text, is_certain)
        if query.text in runtime.UNIVERSAL:
            return Value(values.EXTERNAL, "", query.text, exact=False)
        likely = [each for each in same_named if self._may_be_called_on(path, receiver, each)]
        if 0 < len(likely) <= _MAX_GUESSES:
            return likely[0]._replace(exact=False, others=tuple(likely[1:]))
        if is_in_type or same_named or self._may_come_from_elsewhere("", query.text):
            return found if found.kind == values.MISSING and receiver.exact else UNKNOWN
        return Value(values.MISSING, path, query.text, False, "name")

    def _may_be_called_on(self, path: str, receiver: Value, method: Value) -> bool:
        """Return whether a bare call may mean this method.

        A base calls what its subclasses define, and a test what its helper modules do.
        """
        owner = Value(values.SYMBOL, method.path, method.name.rpartition(".")[0])
        if is_test_code(path) and is_test_code(method.path) and self._is_module(owner):
            return True
        if receiver.kind not in (values.SYMBOL, values.INSTANCE):
            return False
        return any(each.name == receiver.name for each in self.evaluator.ancestry(owner).classes)

    def _symbols_named(self, name: str) -> list[Value]:
        if name not in self._symbols_by_name:
            self._symbols_by_name[name] = [
                each
                for path in self.files.mentioning(facts.DEFINES_KEY + name)
                if language_name(path) == "ruby"
                for each in self.symbols_named_in(path, name)
            ]
        return self._symbols_by_name[name]

    def _is_module(self, owner: Value) -> bool:
        definition = self.files.outline(owner.path).definitions.get(owner.name)
        return definition is not None and MODULE in definition.fields

    def _class_definitions(self, owner: Value) -> Iterator[tuple[Value, Definition]]:
        for path in self.files_defining(owner.path, owner.name):
            if definition := self.files.outline(path).definitions.get(owner.name):
                yield Value(values.SYMBOL, path, owner.name), definition

    def member_in_other_file(self, owner: Value, name: str) -> Value | None:
        if name[:1].isupper() and (found := self._find_constant(owner.path, owner.name, name)):
            return found
        same_named = [
            each for each in self._symbols_named(name) if self.can_see(owner.path, each.path)
        ]
        own = {each.path: each for each in same_named if each.name == f"{owner.name}.{name}"}
        if own:
            return own[self.nearest_files(owner.path, list(own))[0]]
        if not same_named or (owner.name, name) in self._searching:
            return None
        self._searching.add((owner.name, name))
        try:
            others = (
                p
                for p, each in self._class_definitions(owner)
                if each.bases and p.path != owner.path
            )
            inherited = (self.evaluator.member(part, name) for part in others)
            return next((each.guessed() for each in inherited if each.is_local), None)
        finally:
            self._searching.remove((owner.name, name))

    def _is_open(self, cls: Value) -> bool:
        """Return whether a class may have methods that no definition shows."""
        ancestry = self.evaluator.ancestry(cls)
        return bool(ancestry.external_bases) or any(map(self._has_open_part, ancestry.classes))

    def _has_open_part(self, owner: Value) -> bool:
        short_name = owner.name.rpartition(".")[2]
        return bool(self.files.mentioning(f"{MAY_DEFINE_KEY}{short_name}.*")) or any(
            each.flags & facts.OPEN or (each.bases and part.path != owner.path)
            for part, each in self._class_definitions(owner)
        )

    def _may_come_from_elsewhere(self, scope: str, name: str) -> bool:
        top = scope.partition(".")[0]
        if self.files.mentioning(MAY_DEFINE_KEY + name) or top in runtime.CONSTANTS:
            return True
        # A class in a gem's namespace may be the gem's, and only patched here.
        is_patch = bool(top) and not self._is_own_namespace(top) and self.load_path.may_supply(top)
        return is_patch or (name[:1].isupper() and self.load_path.may_supply(name))

    def _is_own_namespace(self, top: str) -> bool:
        defining_files = self.files.mentioning(OPENS_KEY + top)
        in_roots = (h for h in defining_files if h.rpartition("/")[0] in self.load_path.roots)
        return any(import_key(home) == normalize_name(top) for home in in_roots)

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        if self._may_come_from_elsewhere(owner.name, name) or self._has_open_part(owner):
            return True
        if any(
            name in self.files.outline(part.path).hidden_names
            for part, _ in self._class_definitions(owner)
        ):
            return True
        return any(map(self._may_be_anywhere, self._symbols_named(name)))

    def _may_be_anywhere(self, found: Value) -> bool:
        """Return whether any class may have this member.

        A module can be mixed in from any file, and every class has what `Object` has.
        """
        owner = Value(values.SYMBOL, found.path, found.name.rpartition(".")[0])
        definition = self.evaluator.definition(found)
        if not owner.name or owner.name in runtime.CONSTANTS:
            return True
        return self._is_module(owner) and not definition.flags & facts.STATIC

    def implied_dependents(
        self, path: str, definition: Definition | None
    ) -> Iterable[ImpliedDependent]:
        """Link a reopening that has mixins to the class's main file. The whole class gets them."""
        if definition is None or definition.kind != "class" or not definition.bases:
            return ()
        key = import_key(definition.short_name)
        defining_files = (
            p for p in self.files_defining(path, definition.name) if import_key(p) == key
        )
        return [
            ImpliedDependent(f"{p}::{definition.name}", "member", "inferred")
            for p in defining_files
            if p != path
        ]

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        definition = self.evaluator.definition(target)
        cls = target.name if definition.kind == "class" else definition.owner
        if self.files.mentioning(WRAPPED_KEY + cls.rpartition(".")[2]):
            return None
        if definition.kind == "class":
            constructor = self.evaluator.constructor(target)
            if constructor is None or self.evaluator.member(target, "new").kind == values.SYMBOL:
                return None
            is_own = constructor.name == f"{target.name}.initialize"
            if not is_own and self._is_open(target):
                return None
            return self.argument_mismatch(constructor, arguments)
        owner = Value(values.SYMBOL, target.path, definition.owner)
        is_static = bool(definition.flags & facts.STATIC)
        is_other_side = is_static != (target.via == "class") and not self._is_module(owner)
        if definition.kind == "variable" or is_other_side or definition.flags & facts.UNCHECKED:
            return None
        if self._is_module(owner) and not is_static and definition.short_name in runtime.UNIVERSAL:
            return None
        # Another file may define it again, or prepend a module that does.
        overloads = [
            each
            for each in self._symbols_named(definition.short_name)
            if each.name == target.name
            or (self._may_be_anywhere(each) and definition.short_name != "initialize")
        ]
        if any(not self._signature_mismatch(each, arguments) for each in overloads):
            return None
        return self._signature_mismatch(target, arguments)

    def _signature_mismatch(self, called: Value, arguments: Arguments) -> str | None:
        signatures = self.evaluator.definition(called).signatures
        problems = [_signature_mismatch(parameters, arguments) for parameters, _ in signatures]
        return problems[0] if problems and all(problems) else None


def _signature_mismatch(parameters: tuple[Parameter, ...], arguments: Arguments) -> str | None:
    """Return why arguments do not fit a signature. Keywords may arrive as a last hash."""
    count, keywords = arguments
    # Required parameters are filled first, wherever they stand.
    ordered = sorted(parameters, key=lambda each: not each[2])
    positional = [each for each in ordered if each[1] in (facts.POSITIONAL, facts.REST)]
    as_hash = calls.argument_mismatch([positional], (count + bool(keywords), ()))
    if len(positional) == len(ordered):
        return as_hash
    required = sum(is_required for _, _, is_required, _ in positional)
    if keywords and count < required and not as_hash:
        return None
    return calls.argument_mismatch([ordered], arguments)
