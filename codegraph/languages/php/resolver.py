"""Resolves names and checks calls in PHP."""

from collections.abc import Iterable
from posixpath import basename, dirname

from codegraph.base.memo import memoized
from codegraph.base.regex import lazy_regex
from codegraph.languages.core import calls, facts, names, values
from codegraph.languages.core.facts import Arguments, Definition
from codegraph.languages.core.names import Name, word_set
from codegraph.languages.core.paths import join_path
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.php.manifests import autoload_roots, vendors

FILE = "./"  # Starts the specifier of an included file, as seen from the including one.
# The runtime's functions, which projects polyfill for older versions and later drop.
_RUNTIME_PREFIX = lazy_regex(
    r"(?:array|ctype|date|get|hash|iconv|is|json|mb|password|preg|random|spl|str|stream)_"
)


def may_define_key(package: str, name: str) -> str:
    """Return the index key for a name that may exist in another case, or be made at run time."""
    return f"loosely {package}.{name}".lower()


class PhpResolver(PackageResolver):
    """Resolves PHP names through namespaces and Composer's autoload rules."""

    implicit_this = False
    overloads = False
    constructors = ("__construct",)
    build_files = ("composer.json",)
    builtins = word_set(
        """ArrayAccess Attribute Closure Countable DateTime DateTimeImmutable Error Exception
        InvalidArgumentException Iterator IteratorAggregate JsonException JsonSerializable
        LogicException Override RuntimeException Stringable Throwable Traversable TypeError
        ValueError count date die eval exec exit microtime print_r sleep stdClass time usleep
        var_dump"""
    )
    universal_members = frozenset(("cases", "from", "tryFrom", "__construct"))
    implicit_members = word_set(
        """count current getIterator jsonSerialize key next offsetExists offsetGet offsetSet
        offsetUnset rewind valid"""
    )

    @memoized
    def _roots(self) -> list[tuple[str, str]]:
        return autoload_roots(self.files)

    @memoized
    def _vendors(self) -> set[str]:
        return vendors(self.files)

    def import_settings(self) -> object:
        return self._roots

    def _is_own_namespace(self, package: str) -> bool:
        """Return whether no library can have classes in this namespace."""
        is_declared = bool(self.files.mentioning(names.package_key(package)))
        if not self._roots:
            return is_declared
        # A vendor's other packages often use the same prefix.
        is_shared = package.partition(".")[0].lower() in self._vendors
        is_mapped = any(prefix and f"{package}.".startswith(prefix) for prefix, _ in self._roots)
        return is_mapped and (is_declared or not is_shared)

    def find_in_package(self, path: str, package: str, name: str) -> Value | None:
        """Find a namespace's symbol.

        Of several, prefer the one in this file, then an included, an autoloaded and the nearest
        one.
        """
        defining_files = self.visible_files(path, names.declares_key(package, name))
        if len(defining_files) > 1:
            dotted = f"{package}.{name}".lstrip(".")
            autoloaded = {
                join_path(folder, dotted.removeprefix(prefix).replace(".", "/") + ".php")
                for prefix, folder in self._roots
                if dotted.startswith(prefix)
            }
            specifiers = (use.expression[1:] for use in self.files.outline(path).imports)
            included = {join_path(dirname(path), s) for s in specifiers if s.startswith(FILE)}
            for preferred in ({path}, included, autoloaded):
                defining_files = [
                    each for each in defining_files if each in preferred
                ] or defining_files
        return self.choose_symbol(path, name, defining_files)

    def module(self, importer: str, specifier: str) -> Value:
        if specifier.startswith(FILE):
            path = join_path(dirname(importer), specifier)
            return Value(values.MODULE, path) if path in self.files else UNKNOWN
        if (
            not specifier
            or self._is_own_namespace(specifier)
            or self.has_package(importer, specifier)
        ):
            return Value(values.FOLDER, importer, specifier)
        # Source does not say which package has a namespace, so its first two parts stand for it.
        vendor = ".".join(specifier.split(".")[:2])
        return Value(values.EXTERNAL, f"pkg:composer/{vendor}", specifier)

    def is_available(self, path: str, external: Value) -> bool:
        return bool(self.files.named("composer.json"))

    def member(self, module: Value, name: str) -> Value:
        if module.kind == values.MODULE:
            return UNKNOWN
        if found := self.find_in_package(module.path, module.name, name):
            return found
        may_exist = self.files.mentioning(may_define_key(module.name, name))
        if may_exist or not module.name or not self._is_own_namespace(module.name):
            return UNKNOWN
        return Value(values.MISSING, "", f"{module.name}.{name}".replace(".", "\\"), via="package")

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        found = super().imported_module(importer, specifier, name)
        return UNKNOWN if found.kind == values.MISSING else found

    def import_keys(self, path: str) -> Iterable[str]:
        return {basename(path), *super().import_keys(path)}

    def lookup(self, path: str, name: str) -> Value:
        """Find a function or constant of the namespace in `scope`, or else any global name."""
        query = Name.from_root(name)
        packages = (query.scope.replace("\\", "."), "")
        for package in packages:
            if found := self.find_in_package(path, package, query.text):
                is_type = self.evaluator.definition(found).kind in ("class", "interface")
                if is_type == (query.wanted == names.TYPE):
                    return found
        if query.text in self.builtins or _RUNTIME_PREFIX.match(query.text):
            return Value(values.EXTERNAL, "", query.text)
        may_exist = any(
            self.files.mentioning(may_define_key(each, query.text)) for each in packages
        )
        if may_exist or query.text in self.files.outline(path).hidden_names:
            return UNKNOWN
        # An extension or a library may define any global name.
        return Value(values.MISSING, path, query.text, exact=False, via="name")

    def extension(self, path: str, receiver: Value, name: str, found: Value) -> Value:
        """Return UNKNOWN for a missing method that exists in another case, which PHP allows."""
        if found.kind == values.MISSING and found.via == "member":
            cls = Value(values.SYMBOL, found.path, found.name.rpartition(".")[0])
            for owner in self.evaluator.ancestry(cls).classes:
                nested = f"{owner.name}.{name}".lower()
                definitions = self.files.outline(owner.path).definitions.values()
                if any(d.kind == "method" and d.name.lower() == nested for d in definitions):
                    return UNKNOWN
        return found

    def overload(self, called: Value, arguments: Arguments) -> Value:
        """Return the inherited method that a call means, which a property does not hide."""
        if self.evaluator.definition(called).kind != "variable":
            return called
        return next(self._inherited(called), called)

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        """Return why a call does not fit. Arguments beyond the last parameter are allowed."""
        if self.evaluator.definition(target).kind == "class":
            constructor = self.evaluator.constructor(target)
            # A library's trait may have a constructor that comes first.
            is_open = self.evaluator.definition(target).flags & facts.OPEN
            if (
                not constructor
                or is_open
                or not self._is_effective_constructor(target, constructor)
            ):
                return None
            target = constructor
        definition = self.evaluator.definition(target)
        if definition.kind not in ("function", "method") or definition.flags & facts.UNCHECKED:
            return None
        extra = ("...", facts.REST, False, "")
        return calls.argument_mismatch(
            [(*each, extra) for each, _ in definition.signatures], arguments
        )

    def _is_effective_constructor(self, cls: Value, constructor: Value) -> bool:
        is_own = constructor.path == cls.path and constructor.name.startswith(f"{cls.name}.")
        return is_own or all(
            each.kind == values.EXTERNAL for each in self.evaluator.ancestry(cls).external_bases
        )

    def is_called_implicitly(self, member: Definition) -> bool:
        return member.short_name.startswith("__") or super().is_called_implicitly(member)
