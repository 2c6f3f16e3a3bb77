"""Resolves JavaScript's and TypeScript's names, and checks their calls."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.languages import extension_of, language_name
from codegraph.languages.core import calls, facts, values
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.facts import Arguments, Definition
from codegraph.languages.core.patches import is_patched
from codegraph.languages.core.protocol import Resolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.typescript.grammar import ADDS_KEY, MAY_BE_VOID, TYPED
from codegraph.languages.typescript.manifests import split_package
from codegraph.languages.typescript.modules import Modules
from codegraph.languages.typescript.runtime import GLOBALS, WEB_TYPES

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

_ERROR_MEMBERS = ("cause", "constructor", "message", "name", "prototype", "stack", "toString")
_MAX_ALIASES = 16
_AUTO_IMPORTERS = ("nuxt", "unplugin-auto-import")
_CALLED_BY_THE_RUNTIME = ("constructor", "then", "toJSON", "toString", "valueOf")


class TypeScriptResolver(Resolver):
    """Resolves JavaScript's and TypeScript's names in one snapshot."""

    constructors: tuple[str, ...] = ("constructor",)

    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self._files = evaluator.files
        self._modules = Modules(evaluator.files)
        self._exports: dict[str, tuple[dict[str, str], bool]] = memo()

    def module(self, importer: str, specifier: str) -> Value:
        return self._modules.find(importer, specifier)

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        return self._modules.find(importer, specifier)

    def lookup(self, path: str, name: str) -> Value:
        outline = self._files.outline(path)
        if name in outline.bindings:
            return self._evaluator.evaluate(path, outline.bindings[name][0])
        if name in outline.definitions:
            return Value(values.SYMBOL, path, name)
        if name in GLOBALS:
            return Value(values.EXTERNAL, "", name)
        if name in outline.hidden_names or WEB_TYPES.search(name):
            return UNKNOWN
        for other in self._files.mentioning(facts.GLOBAL_KEY + name):
            # Files without imports or exports share one scope, which modules see only as types.
            if name not in self._files.outline(other).definitions:
                return UNKNOWN
            if other.endswith(".d.ts") or not (outline.exports or outline.imports):
                return Value(values.SYMBOL, other, name, exact=False)
        is_vue = extension_of(path) == "vue"
        if is_vue and any(self._modules.projects.find_dependency(path, p) for p in _AUTO_IMPORTERS):
            return UNKNOWN
        # Vue's compiler and its plugins supply names of their own.
        return Value(values.MISSING, path, name, not is_vue, via="name")

    def module_value(self, module: Value) -> Value:
        """Return `x` for a module with `module.exports = x`, and otherwise the module."""
        for _ in range(8):
            exported = (self._files.outline(module.path).exports or {}).get(facts.WHOLE_MODULE)
            found = self._evaluator.evaluate(module.path, exported) if exported else UNKNOWN
            if found.kind != values.MODULE:
                return found if found.kind == values.SYMBOL else module
            module = found
        return module

    def member(self, module: Value, name: str) -> Value:
        if language_name(module.path) is None:  # Data or an asset: all of it is one thing.
            return module if name == facts.DEFAULT else UNKNOWN
        outline = self._files.outline(module.path)
        exports = outline.exports or {}
        if name in exports:
            return self._evaluator.evaluate(module.path, exports[name])
        origins, is_open = self._exported_names(module.path)
        if name in origins:
            return self.member(Value(values.MODULE, origins[name]), name)
        if facts.WHOLE_MODULE in exports:
            whole = self.module_value(module)
            if name == facts.DEFAULT:
                return whole
            if whole.kind == values.SYMBOL:
                return self._evaluator.member(whole, name)
            is_open |= bool(exports[facts.WHOLE_MODULE]) and not outline.star_imports
        # A declaration file exports all that it declares, and may describe CommonJS.
        declares = ".d." in module.path
        if declares and name in outline.definitions:
            return Value(values.SYMBOL, module.path, name)
        if is_open or name in outline.hidden_names or (declares and name == facts.DEFAULT):
            return UNKNOWN
        if any(other != module.path for other in self._files.mentioning(ADDS_KEY + name)):
            keys = (f"{ADDS_KEY}{name} to {key}" for key in self.import_keys(module.path))
            if any(map(self._files.mentioning, keys)):
                return UNKNOWN
            return Value(values.MISSING, module.path, name, via="member")
        # Only an ES module is sure to have no more than it shows.
        is_static = bool(origins) and facts.WHOLE_MODULE not in exports and not declares
        return Value(values.MISSING, module.path, name, via="export" if is_static else "member")

    def _exported_names(self, path: str) -> tuple[dict[str, str], bool]:
        """Map each name that a file exports to its origin, and say whether there may be more."""
        if path not in self._exports:
            origins: dict[str, str] = {}
            is_open, reached = False, [path]
            for current in reached:
                outline = self._files.outline(current)
                is_open |= outline.is_open or (current != path and bool(outline.syntax_errors))
                for name in outline.exports or ():
                    if current == path or name not in (facts.DEFAULT, facts.WHOLE_MODULE):
                        origins.setdefault(name, current)
                for star in outline.star_imports:
                    source = self.module(current, ex.split_import(star)[0])
                    if source.kind != values.MODULE:
                        is_open = True
                    elif source.path not in reached:
                        reached.append(source.path)
            self._exports[path] = origins, is_open
        return self._exports[path]

    def star_names(self, path: str) -> Iterable[str]:
        return self._exported_names(path)[0]

    def import_keys(self, path: str) -> Iterable[str]:
        return self._modules.import_keys(path)

    def import_settings(self) -> object:
        return self._modules.projects.layout()

    def is_available(self, path: str, external: Value) -> bool:
        name = split_package(external.path.removeprefix("pkg:npm/"))[0]
        return not name or self._modules.projects.find_dependency(path, name) is not None

    def is_built(self, path: str) -> bool:
        return "__testfixtures__/" not in path

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        """Return whether another declaration of the type may add this member."""
        short_name, mentioning = owner.name.rpartition(".")[2], self._files.mentioning
        if any(self._files.mentions(p, ADDS_KEY + short_name) for p in mentioning(ADDS_KEY + name)):
            return True
        parts = mentioning(facts.GLOBAL_KEY + short_name)
        return (owner.path in parts and len(parts) > 1) or is_patched(self._files, owner, name)

    def may_inherit(self, external: Value, name: str) -> bool:
        return external.name != "Error" or name in _ERROR_MEMBERS

    def is_called_implicitly(self, member: Definition) -> bool:
        return member.short_name in _CALLED_BY_THE_RUNTIME

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        evaluator = self._evaluator
        is_class = evaluator.definition(target).kind == "class"
        called = (evaluator.constructor(target) if is_class else None) or target
        definition = evaluator.definition(called)
        # JavaScript takes any number of arguments, so only TypeScript's signatures bind.
        if extension_of(called.path) not in TYPED or definition.flags & facts.UNCHECKED:
            return None
        if definition.kind == "class":
            ancestry = evaluator.ancestry(target)
            typed = all(extension_of(each.path) in TYPED for each in ancestry.classes)
            return calls.argument_mismatch([()], arguments) if ancestry.complete and typed else None
        # A static member and an instance's can share a name, and here an id.
        is_static = bool(definition.flags & facts.STATIC)
        if definition.kind not in ("function", "method") or is_static != (called.via == "class"):
            return None
        overloads = [parameters for parameters, _ in definition.signatures]
        if not calls.argument_mismatch(overloads, arguments):
            return None
        overloads = [
            tuple((*p[:2], p[2] and not self._may_be_void(called.path, p[3]), p[3]) for p in each)
            for each in overloads
        ]
        return calls.argument_mismatch(overloads, arguments)

    def _may_be_void(self, path: str, value: str) -> bool:
        """Return whether a type is an alias of `void`, which lets its argument be left out."""
        waiting = [(path, value)]
        for home, expression in waiting:
            for each in ex.choices(expression) if len(waiting) < _MAX_ALIASES else ():
                alias = self._evaluator.evaluate(home, each.rpartition(ex.STEP + ex.INSTANCE)[0])
                if alias.kind == values.SYMBOL:
                    definition = self._evaluator.definition(alias)
                    if definition.kind == "type" and MAY_BE_VOID in definition.fields:
                        return True
                    waiting.append((alias.path, definition.value))
        return False
