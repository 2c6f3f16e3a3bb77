"""Finds the uses whose meaning a change may have altered. Only these are resolved again."""

from collections.abc import Iterable, Iterator
from functools import cache
from operator import itemgetter
from posixpath import basename, dirname

from codegraph.graph.graph import Graph
from codegraph.graph.linker import Site
from codegraph.graph.schema import node_id
from codegraph.impact.blind_spots import DefinedName
from codegraph.impact.diff import Diff
from codegraph.languages import language_name, language_of_manifest
from codegraph.languages.core import calls, facts, values
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.facts import Definition, Use

_APART_FROM_LINE = itemgetter(*(at for at, field in enumerate(Use._fields) if field != "line"))


def find_affected_uses(diff: Diff) -> list[Site]:
    """Return the uses in the newer snapshot that the change may affect, in order."""
    found: set[Site] = set()
    for path in diff.sources:
        found.update(find_new_uses(diff, path))
        if path in diff.old.files:
            for name, with_subclasses in _redefined_names(diff, path):
                found.update(_sites(diff, name, path, with_subclasses))
            for name in _rebound_names(diff, path):
                found.update(_without_namesakes(diff, _sites(diff, name, path, False)))
    for path in diff.paths:
        if path not in diff.new.files:
            importers = {site.path for site in diff.old.importers(path)}
            found.update(_imports_of(diff.new, importers))
            found.update(_imports_of_package(diff, path))
    found.update(_imports_under_new_layout(diff))
    return sorted(found, key=lambda site: (site.path, site.use.line, site.use[:3], site.use.kind))


def altered_names(diff: Diff) -> Iterator[DefinedName]:
    """Yield the names whose uses the change may break. A removed module has the name ""."""
    for path in diff.sources:
        if path in diff.old.files:
            rebound = ((name, False) for name in _rebound_names(diff, path))
            altered = _redefined_names(diff, path).union(rebound)
            yield from (DefinedName(name, path) for name, _ in altered)
            if path not in diff.new.files:
                yield DefinedName("", path)


def find_new_uses(diff: Diff, path: str) -> Iterator[Site]:
    """Yield the uses that the change adds to a file, or alters."""
    before = set(map(_APART_FROM_LINE, diff.old.files.all_uses(path)))
    # A nested function has no name to search for, so its calls are found by its shape.
    reshaped = diff.old.files.outline(path).shapes != diff.new.files.outline(path).shapes
    for use in diff.new.files.all_uses(path):
        is_reshaped = reshaped and use.kind == "call" and use.expression.startswith(ex.SHAPE)
        if is_reshaped or _APART_FROM_LINE(use) not in before:
            yield Site(path, use)


def _sites(diff: Diff, name: str, home: str, with_subclasses: bool) -> Iterator[Site]:
    def follow(site: Site) -> bool:
        now = diff.new.linker.target(*site)
        if site.use.kind == "inherit":
            return with_subclasses
        return now.path in diff.touched or now != diff.old.linker.target(*site)

    return diff.new.linker.sites(name, home, follow)


def _without_namesakes(diff: Diff, sites: Iterable[Site]) -> Iterator[Site]:
    """Leave out the uses that mean the same thing in an unedited file, before and after.

    When one file drops an import, thousands of others may still import that name for themselves.
    """

    @cache
    def is_unaffected(path: str, expression: str) -> bool:
        now = diff.new.linker.evaluator(path).evaluate(path, expression)
        if now.kind not in (values.SYMBOL, values.MODULE) or now.path in diff.touched:
            return False
        return not now.others and now == diff.old.linker.evaluator(path).evaluate(path, expression)

    return (
        s for s in sites if s.path in diff.touched or not is_unaffected(s.path, s.use.expression)
    )


def _imports_of(graph: Graph, paths: Iterable[str]) -> Iterator[Site]:
    return (Site(path, use) for path in paths for use in graph.files.outline(path).imports)


def _imports_of_package(diff: Diff, path: str) -> Iterator[Site]:
    """Yield the imports of a removed file's package.

    A package goes with its last file, and its imports name no file.
    """
    if package := diff.old.files.outline(path).packages.get(""):
        for last in {package.rpartition(".")[2], basename(dirname(path))}:
            yield from _imports_of(diff.new, diff.new.files.mentioning(facts.IMPORTS_KEY + last))


def _imports_under_new_layout(diff: Diff) -> Iterator[Site]:
    """Yield all of a language's imports if an alias or a source root changed."""
    for language in {language_of_manifest(basename(path)) for path in diff.paths} - {None}:
        paths = [path for path in diff.new.files.parsed if language_name(path) == language]
        if paths:
            old, new = (
                g.linker.evaluator(paths[0]).resolver.import_settings()
                for g in (diff.old, diff.new)
            )
            yield from _imports_of(diff.new, paths if old != new else ())


def _rebound_names(diff: Diff, path: str) -> set[str]:
    """Return the names that a file no longer imports, exports or supplies as it did."""
    old, new = diff.old.files.outline(path), diff.new.files.outline(path)
    names = {
        name
        for before, after in ((old.bindings, new.bindings), (old.exports or {}, new.exports or {}))
        for name in before
        if before[name] != after.get(name)
    }
    if (old.star_imports, old.star_exports, old.is_open) != (
        new.star_imports,
        new.star_exports,
        new.is_open,
    ):
        still_exported = (
            diff.new.linker.evaluator(path).resolver.star_names(path)
            if path in diff.new.files
            else ()
        )
        names |= set(diff.old.linker.evaluator(path).resolver.star_names(path)) - set(
            still_exported
        )
    names |= old.hidden_names - new.hidden_names if not old.syntax_errors else set()
    names |= {name for name, home in old.packages.items() if new.packages.get(name) != home} - {""}
    return names


def _redefined_names(diff: Diff, path: str) -> set[tuple[str, bool]]:
    """Return the names whose definition in a file changed in a way that matters to their uses.

    Each comes with whether uses of its subclasses count too, as they do for a constructor.
    """
    old, new = diff.old.files.outline(path), diff.new.files.outline(path)
    rules = diff.old.linker.evaluator(path).resolver
    altered: set[tuple[str, bool]] = set()
    for name in old.definitions.keys() | new.definitions.keys():
        before, after = old.definitions.get(name), new.definitions.get(name)
        definition = before or after
        if before and after:
            lost = before.fields.keys() - after.fields.keys()
            altered |= {(field, False) for field in lost if field.isidentifier()}
        if definition is None or _has_same_contract(before, after):
            continue
        owner, short_name = definition.owner, definition.short_name
        # It comes or goes with its class, unless that lives on in another file of the package.
        if (owner in old.definitions) != (owner in new.definitions) and not (
            before and old.packages and diff.new.linker.owner(path, before)
        ):
            continue
        if short_name in rules.constructors or _is_constructor_field(before, after):
            altered.add((owner.rpartition(".")[2], True))
        if before or (owner and diff.new.overridden_member(path, definition)):
            altered.add((short_name, definition.kind == "class" and after is not None))
        if before and after and before.bases != after.bases:
            altered |= {(member, False) for member in _inherited(diff, node_id(path, name))}
    return altered


def _is_constructor_field(before: Definition | None, after: Definition | None) -> bool:
    """Return whether the change to a member may break the calls of its class."""
    if after is None:
        return bool(before and before.flags & facts.FIELD)
    return bool(after.flags & facts.FIELD and after.flags & facts.REQUIRED)


def _has_same_contract(before: Definition | None, after: Definition | None) -> bool:
    # Most definitions of an edited file differ at most in where they stand.
    has_only_moved = before and after and before.kind == after.kind and before[4:] == after[4:]
    return bool(has_only_moved) or _contract(before) == _contract(after)


def _contract(definition: Definition | None) -> object:
    """Return the parts of a definition that decide whether a use of it is valid."""
    if definition is None:
        return None
    takes = [[each[:3] for each in parameters] for parameters, _ in definition.signatures]
    flags = definition.flags & ~(facts.TRANSPARENT | facts.TRANSPARENT_FACTORY)
    results = calls.count_results(definition)
    return definition.kind, takes, results, definition.bases, definition.decorators, flags


def _inherited(diff: Diff, cls: str) -> set[str]:
    """Return the names of the members that a class inherits on only one side of the change."""
    before, after = (
        {member for base in graph.ancestors(cls)[1:] for member in graph.with_members(base)[1:]}
        for graph in (diff.old, diff.new)
    )
    return {member.rpartition(".")[2] for member in before ^ after}
