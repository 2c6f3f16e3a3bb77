"""Resolves Python's names, and checks its calls."""

import builtins
from collections.abc import Iterable, Iterator
from posixpath import basename, dirname, splitext
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.memo import memo, memoized
from codegraph.languages.core import calls, facts, values
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.facts import Arguments, Definition, Parameter
from codegraph.languages.core.patches import is_patched
from codegraph.languages.core.protocol import ImpliedDependent, Resolver
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.python import models, testing
from codegraph.languages.python.manifests import requires
from codegraph.languages.python.modules import Modules, is_package
from codegraph.languages.python.uses import BUILTINS

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator
    from codegraph.languages.python.frameworks import Frameworks


class _StarNames(NamedTuple):
    """The names that star imports bring in, each with its file, and whether there may be more."""

    paths: dict[str, str]
    is_open: bool


_MAX_STAR_DEPTH = 50
_MODULE_ATTRIBUTES = frozenset((*dir(type(builtins)), *(n for n in BUILTINS if n[0] == "_")))
_ENUM_MEMBERS = frozenset(("name", "value", *dir(str), *dir(int)))
_HARMLESS_BASES = {"object", "abc.ABC", "typing.Generic", "typing.Protocol"}
_TRANSPARENT_DECORATORS = {
    *("classmethod", "staticmethod", "abc.abstractmethod", "dataclasses.dataclass"),
    *("contextlib.asynccontextmanager", "contextlib.contextmanager", "warnings.deprecated"),
    *("functools.cache", "functools.lru_cache", "functools.total_ordering"),
    *("typing.deprecated", "typing.final", "typing.no_type_check", "typing.overload"),
    "typing.override",
}


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _standard_name(external: Value) -> str:
    return external.name.replace("typing_extensions.", "typing.")


class PythonResolver(Resolver):
    """Resolves Python's names in one snapshot."""

    constructors: tuple[str, ...] = ("__init__", "__new__")

    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self._files = evaluator.files
        self._modules = Modules(evaluator.files)
        self._star_names: dict[str, _StarNames] = memo()

    @memoized
    def frameworks(self) -> "Frameworks":
        # Loaded late, since most questions need no framework.
        from codegraph.languages.python.frameworks import Frameworks

        return Frameworks(self._evaluator)

    def framework_member(self, base: Value, name: str, found: Value) -> Value:
        if found.kind == values.SYMBOL:
            is_special = found.via == "class" and bool(self._evaluator.definition(found).fields)
        elif base.kind == values.EXTERNAL:
            is_special = base.name.startswith(("django.conf.", "django.contrib.auth.models.User"))
        elif base.kind in (values.SYMBOL, values.INSTANCE, values.SUPER):
            is_special = not self._evaluator.ancestry(base).complete
        else:
            is_special = base.kind == values.COLLECTION and bool(base.via)
        return self.frameworks.member(base, name, found) if is_special else found

    def framework_step(self, path: str, base: Value, step: str) -> Value:
        return self.frameworks.follow(path, base, step)

    def framework_value(self, variable: Value) -> Value | None:
        return self.frameworks.models.held_by(variable)

    def module(self, importer: str, specifier: str) -> Value:
        return self._modules.find(importer, specifier)

    def lookup(self, path: str, name: str) -> Value:
        if name.startswith(ex.PROVIDED):
            return testing.find_fixture(self._evaluator, path, name[1:])
        found = self._top_level(path, name)
        if found:
            return found
        if name in BUILTINS:
            return Value(values.EXTERNAL, "", name)
        # Importing `.sub` in a package binds `sub` there.
        submodule = self._modules.submodule(Value(values.MODULE, path), name)
        if submodule and submodule.is_local:
            return submodule
        return self._missing_name(path, name, "name")

    def member(self, module: Value, name: str) -> Value:
        found = self._top_level(module.path, name) if module.kind == values.MODULE else None
        if found and found is not UNKNOWN and found.kind != values.MISSING:
            return found
        submodule = self._modules.submodule(module, name)
        if submodule and (submodule.kind != values.MISSING or module.kind == values.FOLDER):
            return submodule
        return found or self._missing_name(module.path, name, "export")

    def _top_level(self, path: str, name: str) -> Value | None:
        outline = self._files.outline(path)
        meanings = [Value(values.SYMBOL, path, name)] if name in outline.definitions else []
        for binding in outline.bindings.get(name, ()):
            meanings.append(self._resolve_binding(path, name, binding))
        defined = outline.definitions.get(name)
        if outline.star_imports and (
            not meanings or (defined and _precedes_star(defined, outline))
        ):
            origin = self._from_stars(path).paths.get(name, path)
            if origin != path:
                meanings.append(self._evaluator.evaluate(origin, name))
        if not meanings:
            return None
        if len(meanings) == 1:
            return meanings[0]
        # Which one applies is decided at run time. A fallback such as `x = None` comes last.
        local = sorted((m for m in dict.fromkeys(meanings) if m.is_local), key=self._is_variable)
        if not local:
            return meanings[0].guessed()
        if len(set(meanings)) == 1:
            return local[0]
        return local[0]._replace(exact=False, others=tuple(local[1:]))

    def _resolve_binding(self, path: str, name: str, binding: str) -> Value:
        specifier, imported_name = ex.split_import(binding)
        source = self.module(path, specifier)
        if imported_name and source.kind == values.MODULE and source.path == path:
            # `from . import sub` in the package itself.
            submodule = self._modules.submodule(source, imported_name)
            if submodule and (imported_name == name or submodule.is_local):
                return submodule
        return self._evaluator.evaluate(path, binding)

    def _is_variable(self, value: Value) -> bool:
        return value.kind == values.SYMBOL and self._evaluator.definition(value).kind == "variable"

    def _missing_name(self, path: str, name: str, via: str) -> Value:
        outline = self._files.outline(path)
        hidden = outline.is_open or name in outline.hidden_names or self._from_stars(path).is_open
        return (
            UNKNOWN
            if hidden or name in _MODULE_ATTRIBUTES
            else Value(values.MISSING, path, name, via=via)
        )

    def _from_stars(self, path: str) -> _StarNames:
        if path not in self._star_names:
            self._star_names[path] = self._gather_stars(path, {path: _StarNames({}, False)})
        return self._star_names[path]

    def _gather_stars(
        self, path: str, visited: dict[str, _StarNames], depth: int = 0
    ) -> _StarNames:
        if depth > _MAX_STAR_DEPTH:
            return _StarNames({}, True)
        origins: dict[str, str] = {}
        is_open = False
        for star in self._files.outline(path).star_imports:
            source = self.module(path, ex.split_import(star)[0])
            if source.kind != values.MODULE:
                is_open |= source.kind != values.FOLDER
                continue
            if source.path not in visited:
                # Mark it first, since star imports can form a cycle.
                visited[source.path] = _StarNames({}, False)
                visited[source.path] = self._star_exports(source.path, visited, depth + 1)
            exported = visited[source.path].paths.items()
            origins |= {
                name: origin
                for name, origin in exported
                if name not in origins or not self._imports_from(origin, name, path)
            }
            is_open |= visited[source.path].is_open
        return _StarNames(origins, is_open)

    def _imports_from(self, path: str, name: str, source: str) -> bool:
        """Return whether a file imports the name from `source`, and so adds nothing to it."""
        bindings = self._files.outline(path).bindings.get(name, ())
        return any(self.module(path, ex.split_import(each)[0]).path == source for each in bindings)

    def _star_exports(
        self, path: str, visited: dict[str, _StarNames], depth: int = 0
    ) -> _StarNames:
        """Return the names that a star import of this file brings in."""
        outline = self._files.outline(path)
        inherited, is_open = self._gather_stars(path, visited, depth)
        own = (name for name in (*outline.definitions, *outline.bindings) if "." not in name)
        origins = {**dict.fromkeys(self._loaded_submodules(path), path), **inherited}
        origins |= dict.fromkeys(own, path)
        if outline.star_exports is not None:
            return _StarNames(
                {name: origins.get(name, path) for name in outline.star_exports}, False
            )
        public = {name: origin for name, origin in origins.items() if not name.startswith("_")}
        return _StarNames(public, is_open or outline.is_open or bool(outline.syntax_errors))

    def _loaded_submodules(self, path: str) -> Iterator[str]:
        """Yield a package's submodules, any of which may be loaded before a star import runs."""
        if is_package(path):
            prefix = path.removesuffix(basename(path))
            for inside in self._files.starting_with(prefix):
                if inside.endswith(".py") and inside != path:
                    yield inside.removeprefix(prefix).partition("/")[0].removesuffix(".py")

    def star_names(self, path: str) -> Iterable[str]:
        return {
            *self._star_exports(path, {path: _StarNames({}, False)}).paths,
            *self._from_stars(path).paths,
        }

    def imported_module(self, importer: str, specifier: str, name: str) -> Value:
        source = self.module(importer, specifier)
        if name and source.kind in (values.MODULE, values.FOLDER):
            submodule = self._modules.submodule(source, name)
            if submodule and submodule.kind == values.MODULE:
                return submodule
        return source

    def import_keys(self, path: str) -> Iterable[str]:
        if is_package(path):
            return (basename(dirname(path)), ".")
        return (splitext(basename(path))[0],)

    def import_settings(self) -> object:
        return self._modules.projects

    def is_available(self, path: str, external: Value) -> bool:
        return not external.path or requires(self._files, external.name.partition(".")[0])

    def is_empty_base(self, external: Value) -> bool:
        return _standard_name(external) in _HARMLESS_BASES

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        return is_patched(self._files, owner, name)

    def may_inherit(self, external: Value, name: str) -> bool:
        if name.startswith("_") and name.endswith("_"):
            return True
        if external.name.startswith("enum."):
            return name in _ENUM_MEMBERS
        if external.name in BUILTINS:
            return hasattr(getattr(builtins, external.name, None), name)
        of_model = models.may_inherit(external, name)
        return not self.is_empty_base(external) if of_model is None else of_model

    def is_called_implicitly(self, member: Definition) -> bool:
        return _is_dunder(member.short_name) or bool(member.flags & facts.AUTOUSE)

    def implied_dependents(
        self, path: str, definition: Definition | None
    ) -> Iterable[ImpliedDependent]:
        yield from testing.tests_using_conftest(self._files, path, definition)
        if definition is None and is_package(path):
            # Importing any module of a package runs the package first.
            for inside in self._files.starting_with(path.removesuffix(basename(path))):
                if inside.endswith(".py") and inside != path:
                    yield ImpliedDependent(inside, "import", "inferred")

    def argument_mismatch(self, target: Value, arguments: Arguments) -> str | None:
        definition = self._evaluator.definition(target)
        if definition.kind == "class":
            mismatch = models.constructor_mismatch(self._evaluator, target, arguments)
            return mismatch or self._constructor_mismatch(target, arguments)
        if definition.kind not in ("function", "method") or not self._is_as_written(target):
            return None
        overloads = [parameters for parameters, _ in definition.signatures]
        on_instance = target.via in (values.INSTANCE, values.SUPER)
        if definition.short_name == "__new__" and target.via == values.INSTANCE:
            return None  # In a metaclass `self` is a class, which has a `__new__` of its own.
        if definition.short_name == "__new__" or definition.flags & facts.STATIC:
            return calls.argument_mismatch(overloads, arguments)
        if definition.kind == "method" and (on_instance or definition.flags & facts.CLASS_METHOD):
            overloads = [_without_receiver(parameters) for parameters in overloads]
        return calls.argument_mismatch(overloads, arguments)

    def passed_parameters(self, method: Definition) -> tuple[Parameter, ...]:
        parameters = method.signatures[0][0]
        return parameters if method.flags & facts.STATIC else _without_receiver(parameters)

    def _constructor_mismatch(self, cls: Value, arguments: Arguments) -> str | None:
        evaluator = self._evaluator
        ancestry = evaluator.ancestry(cls)
        if any(ex.UNKNOWN in evaluator.definition(each).bases for each in ancestry.classes):
            return None  # A metaclass decides what a call does.
        for position, owner in enumerate(ancestry.classes):
            definition = evaluator.definition(owner)
            members = self._files.outline(owner.path).definitions
            if not self._is_as_written(owner) or f"{owner.name}.__new__" in members:
                return None
            if f"{owner.name}.__init__" in members:
                init = Value(values.SYMBOL, owner.path, f"{owner.name}.__init__")
                return self.argument_mismatch(init._replace(via=values.INSTANCE), arguments)
            if definition.flags & facts.RECORD:
                return self._record_mismatch(ancestry.classes[position:], arguments)
            # An unknown first base may have the constructor. One further on comes too late.
            if definition.bases and not evaluator.ancestry(owner).complete:
                first = evaluator.evaluate(owner.path, definition.bases[0])
                if first.kind != values.SYMBOL:
                    return None
        has_subclass_hook = evaluator.member(cls, "__init_subclass__").kind == values.SYMBOL
        return (
            calls.argument_mismatch([()], arguments)
            if ancestry.complete and not has_subclass_hook
            else None
        )

    def _record_mismatch(self, classes: tuple[Value, ...], arguments: Arguments) -> str | None:
        own_bases = self._evaluator.definition(classes[0]).bases
        is_tuple = len(own_bases) == 1 and own_bases[0].endswith("NamedTuple")
        if not is_tuple and not self._evaluator.ancestry(classes[0]).complete:
            return None
        fields: dict[str, Parameter] = {}
        with_default: set[str] = set()  # Any attribute of that name, inherited too, is a default.
        for owner in reversed(classes):
            definition = self._evaluator.definition(owner)
            if not self._is_as_written(owner):
                return None
            own = definition.signatures[0][0] if definition.flags & facts.RECORD else ()
            members = self._files.outline(owner.path).definitions.values()
            bare = {name for name, _, required, _ in own if required}
            with_default |= {
                each.short_name
                for each in members
                if each.owner == owner.name and (each.short_name not in bare or len(each.spans) > 1)
            }
            for name, mode, required, type_expression in own:
                fields[name] = (name, mode, required and name not in with_default, type_expression)
        parameters = [field for field in fields.values() if field[1] != facts.WITHDRAWN]
        return calls.argument_mismatch([parameters], arguments)

    def _is_as_written(self, target: Value) -> bool:
        """Return whether callers see the signature as it is written, despite any decorators."""
        definition = self._evaluator.definition(target)
        if definition.flags & facts.UNCHECKED:
            return False
        return all(self._is_transparent(target.path, each) for each in definition.decorators)

    def _is_transparent(self, path: str, decorator: str) -> bool:
        named = decorator.removesuffix(ex.STEP + ex.CALL)
        found = self._evaluator.evaluate(path, named)
        if found.kind == values.EXTERNAL:
            return _standard_name(found) in _TRANSPARENT_DECORATORS
        if found.kind != values.SYMBOL or found.others:
            return False
        needed = facts.TRANSPARENT if named == decorator else facts.TRANSPARENT_FACTORY
        return bool(self._evaluator.definition(found).flags & needed)


def _precedes_star(definition: Definition, outline: facts.Outline) -> bool:
    imports = outline.imports if outline.star_imports else ()
    return any(use.flags & facts.STAR and use.line > definition.line for use in imports)


def _without_receiver(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    return parameters if parameters and parameters[0][1] == facts.REST else parameters[1:]
