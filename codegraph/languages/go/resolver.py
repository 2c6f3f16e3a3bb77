"""Resolves names and checks calls in Go."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from posixpath import dirname
from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, names, values
from codegraph.languages.core.facts import Arguments, Definition
from codegraph.languages.core.names import Name, word_set
from codegraph.languages.core.protocol import ImpliedDependent
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import Value
from codegraph.languages.go.manifests import Modules

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

IGNORED_KEY = "go build ignore"  # The key of the files that a constraint keeps out of every build.
_SKIPPED_BY_GO = lazy_regex(r"(?:^|/)(?:testdata/|[_.])")


def stringer_key(type_name: str) -> str:
    """Return the index key of a file that has a generator write a type's `String` method."""
    return f"go stringer {type_name}"


class GoResolver(PackageResolver):
    """Resolves Go names. A file sees the others in its folder, and the packages it imports."""

    constructors = ()
    implicit_this = overloads = False
    builtins = word_set(
        """any append bool byte cap clear close comparable complex complex64 complex128 copy delete
        error float32 float64 imag int int8 int16 int32 int64 len make max min new nil panic print
        println real recover rune string uint uint8 uint16 uint32 uint64
        uintptr"""
    )
    runtime_packages = word_set(
        """bufio bytes context crypto encoding errors flag fmt io ioutil log maps math net os path
        reflect regexp runtime slices sort strconv strings sync syscall testing time
        unsafe"""
    )
    implicit_members = word_set(
        """Close Error Format Is Len Less MarshalJSON MarshalText Read RoundTrip Scan ServeHTTP
        String Swap UnmarshalJSON UnmarshalText Unwrap Write"""
    )

    def __init__(self, evaluator: "Evaluator") -> None:
        super().__init__(evaluator)
        self._modules = Modules(self.files)
        self._packages: dict[str, Value | None] = memo()

    def can_see(self, path: str, other: str) -> bool:
        return other.endswith(".go") and path.rpartition("/")[0] == other.rpartition("/")[0]

    def is_built(self, path: str) -> bool:
        return not _SKIPPED_BY_GO.search(path) and not self.files.mentions(path, IGNORED_KEY)

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        return name == "String" and bool(self.visible_files(owner.path, stringer_key(owner.name)))

    def may_share_name(self, homes: list[str]) -> bool:
        return True  # Build tags choose among them.

    def _files_in(self, folder: str) -> list[str]:
        below = self.files.starting_with(f"{folder}/") if folder else self.files.ending_with(".go")
        return [path for path in below if path.endswith(".go") and dirname(path) == folder]

    def _package_in(self, folder: str) -> Value | None:
        """Return a folder's package, as one of its files sees it.

        Generators and tests in the folder have other package names.
        """
        if folder not in self._packages:
            paths = [path for path in self._files_in(folder) if not path.endswith("_test.go")]
            found = Counter(filter(None, map(self.package_of, paths)))
            name = max(found, key=lambda each: (each != "main", found[each]), default="")
            self._packages[folder] = Value(values.FOLDER, paths[0], name) if paths else None
        return self._packages[folder]

    def module(self, importer: str, specifier: str) -> Value:
        packages = map(self._package_in, self._modules.folders(importer, specifier))
        return next(filter(None, packages), None) or self.external(importer, specifier)

    def external(self, importer: str, specifier: str) -> Value:
        is_own = next(self._modules.folders(importer, specifier), None) is not None
        if "." not in specifier.partition("/")[0] and not is_own:
            return Value(values.EXTERNAL, "", specifier)
        module = self._modules.required_module(importer, specifier) or "/".join(
            specifier.split("/")[:3]
        )
        return Value(values.EXTERNAL, f"pkg:golang/{module}", specifier)

    def lookup_in_file(self, path: str, name: Name) -> Value | None:
        if found := super().lookup_in_file(path, name):
            return found
        # A package may be named unlike its folder.
        imports = (use for use in self.files.outline(path).imports if use.detail)
        packages = (self.evaluator.evaluate(path, use.expression) for use in imports)
        found = next((package for package in packages if _may_be_named(package, name.text)), None)
        return found and (self.lookup_in_package(path, name) or found)

    def has_package(self, path: str, dotted: str) -> bool:
        return False  # Only an import brings a package into scope.

    def is_type_name(self, name: Name) -> bool:
        return True  # Nothing is inherited into a scope, so all names are alike.

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        """Return a package, or its files where the import binds no name that would lead to them."""
        package, imports = self.module(importer, specifier), self.files.outline(importer).imports
        if package.kind != values.FOLDER or not any(
            not use.detail and use.expression == ex.imported(specifier) for use in imports
        ):
            return package
        files = (
            Value(values.MODULE, path)
            for path in self._files_in(dirname(package.path))
            if self.package_of(path) == package.name and not path.endswith("_test.go")
        )
        return values.merge_alternatives(list(files)) or package

    def import_keys(self, path: str) -> Iterable[str]:
        folder = dirname(path)
        module = self._modules.modules.get(folder)
        return {each.rpartition("/")[2] for each in (folder, module.name if module else folder)}

    def import_settings(self) -> object:
        manifests = (*self._modules.modules.items(), *self._modules.workspaces.items())
        return [(folder, each.name, each.replaced, each.used) for folder, each in manifests]

    def is_available(self, path: str, external: Value) -> bool:
        is_required = self._modules.required_module(path, external.name) is not None
        return is_required or (not external.path and super().is_available(path, external))

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        # `Type.Method(receiver)` takes one more argument.
        return None if target.via == "class" else super().argument_mismatch(target, arguments)

    def implied_dependents(
        self, path: str, definition: Definition | None
    ) -> Iterable[ImpliedDependent]:
        if definition is None:
            return ()
        if definition.name in ("init", "TestMain", "_"):
            return self._affected_by_init(path)
        return self._interface_methods(path, definition) if definition.kind == "method" else ()

    def _affected_by_init(self, path: str) -> Iterator[ImpliedDependent]:
        """Yield what a package's initialization affects: its tests, and its blank importers."""
        folder = dirname(path)
        for other in self._files_in(folder):
            if other.endswith("_test.go") and other != path:
                yield ImpliedDependent(other, "fixture", "inferred")
        for other in self.files.mentioning(facts.IMPORTS_KEY + folder.rpartition("/")[2]):
            blank = (use for use in self.files.outline(other).imports if not use.detail)
            loaded = (self.module(other, ex.split_import(use.expression)[0]) for use in blank)
            if other.endswith(".go") and any(p == self._package_in(folder) for p in loaded):
                yield ImpliedDependent(other, "import", "inferred")

    def _interface_methods(self, path: str, method: Definition) -> Iterator[ImpliedDependent]:
        """Yield the interface methods that a method implements.

        A type implements each interface whose methods it has, without saying so.
        """
        owner = self.defining_type(Value(values.SYMBOL, path, method.owner))
        if owner is None or self.evaluator.definition(owner).kind == "interface":
            return
        for other in self.files.mentioning(names.requires_key(method.short_name)):
            definitions = self.files.outline(other).definitions
            for name, each in definitions.items():
                wanted = definitions.get(f"{name}.{method.short_name}")
                if each.kind == "interface" and wanted and _arity(wanted) == _arity(method):
                    required = (d.short_name for d in definitions.values() if d.owner == name)
                    found = (self.evaluator.member(owner, member) for member in required)
                    if all(member.kind != values.MISSING for member in found):
                        yield ImpliedDependent(f"{other}::{wanted.name}", "override", "inferred")


def _may_be_named(package: Value, name: str) -> bool:
    """Return whether a package may have this name.

    An external package's name is not known, but is usually a word in the last part of its path.
    """
    return name in re.split(r"[.-]", package.name.rpartition("/")[2])


def _arity(method: Definition) -> list[int]:
    return [len(parameters) for parameters, _ in method.signatures[:1]]
