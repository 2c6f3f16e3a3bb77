"""Finds literals and components' props that have an unknown field or lack a required one."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from codegraph.base.regex import lazy_regex
from codegraph.checks.findings import RawFinding
from codegraph.graph.schema import node_id
from codegraph.impact.diff import Diff
from codegraph.index.files import IndexedFiles
from codegraph.languages import has_typed_literals, language_of
from codegraph.languages.core import facts
from codegraph.languages.core.facts import Definition, Outline, Use
from codegraph.languages.core.records import Problem, find_problems
from codegraph.languages.core.strict import StrictEvaluator

if TYPE_CHECKING:
    from codegraph.checks.context import CheckContext

_SHAPE_NUMBER = lazy_regex(r"&\d+")


def find_broken_literals(context: "CheckContext") -> Iterator[RawFinding]:
    """Yield the problems of literals that the change adds, or whose type it alters."""
    diff = context.diff
    edited = list(filter(has_typed_literals, diff.sources))
    literals: dict[str, list[Use]] = defaultdict(list)
    for path, use in context.affected_uses:
        if use.name == facts.LITERAL:
            literals[path].append(use)
    for path in {user for each in edited for user in _users_of_altered_types(diff, each)}:
        if path in diff.new.files and path not in diff.unreadable_paths:
            literals[path] = diff.new.files.uses(path, facts.LITERAL)
    evaluator = cache(StrictEvaluator)
    for path, uses in sorted(literals.items()):
        if not uses:
            continue
        make_resolver = language_of(path).make_resolver
        new, old = (evaluator(graph.files, make_resolver) for graph in (diff.new, diff.old))
        if not new.resolver.is_built(path):
            continue
        found = [(use, each) for use in uses for each in find_problems(new, path, use)]
        if not found:
            continue
        former = diff.former_path(path)
        before = _count_problems(old, diff.old.files, former)
        after = _count_problems(new, diff.new.files, path)
        for use, problem in found:
            is_new = after[problem.identity] > before[problem.identity]
            if is_new and problem.home not in diff.unreadable_paths:
                yield _finding(diff, path, use, problem)


def _count_problems(
    evaluator: StrictEvaluator, files: IndexedFiles, path: str
) -> Counter[tuple[str, bool]]:
    uses = files.uses(path, facts.LITERAL)
    return Counter(each.identity for use in uses for each in find_problems(evaluator, path, use))


def _finding(diff: Diff, path: str, use: Use, problem: Problem) -> RawFinding:
    field = node_id(problem.home, f"{problem.owner}.{problem.field}")
    return RawFinding(
        kind="broken-call" if problem.is_missing else "broken-reference",
        level="warning",  # A declared type gives an inferred edge.
        path=path,
        line=problem.line,
        message=problem.message,
        subject=(use.scope, problem.owner, problem.field),
        name=problem.field,
        cause=diff.real_change(field),
    )


def _users_of_altered_types(diff: Diff, path: str) -> Iterator[str]:
    """Yield the files that may have a literal of a type that the change alters in this file.

    An object literal need not name its type, so it is found by a key that the type had.
    """
    old, new = diff.old.files.outline(path), diff.new.files.outline(path)
    if new.packages:
        for name in {name for name, _ in _struct_fields(old) ^ _struct_fields(new)}:
            yield path
            yield from (site.path for site in diff.new.linker.sites(name.rpartition(".")[2], path))
        return
    keys: set[str] = set()
    names = {
        name
        for name, before in old.definitions.items()
        if (after := new.definitions.get(name)) and _types(before) != _types(after)
    }
    before_types, after_types = _fields_by_type(old), _fields_by_type(new)
    for owner, fields in before_types.items():
        now = after_types.get(owner, {})
        required = [name for name in fields if fields[name]]
        keys |= fields.keys() - now.keys()
        if not now or any(now[name] and not fields.get(name) for name in now):
            keys.update(required[:1] or fields)
            if not required:  # A literal may have no key at all.
                names |= {name for name in old.definitions if "." not in name}
    for name in names:
        short_name = name.rpartition(".")[2]
        keys.add(short_name)
        yield from (site.path for site in diff.new.linker.sites(short_name, path))
    for key in keys:
        yield from diff.new.files.mentioning(facts.LITERAL_KEY + key)


def _struct_fields(outline: Outline) -> set[tuple[str, str]]:
    definitions = outline.definitions.values()
    return {(each.owner, each.short_name) for each in definitions if each.flags & facts.REQUIRED}


def _types(definition: Definition) -> str:
    """Return the types that a definition gives to the literals that are written for it."""
    held = definition.value if definition.kind in ("variable", "type") else ""
    takes = [[each[3] for each in parameters] for parameters, _ in definition.signatures]
    return _SHAPE_NUMBER.sub("&", repr((takes, definition.bases, held)))


def _fields_by_type(outline: Outline) -> dict[object, dict[str, bool]]:
    """Return whether each field of each type is required. An unnamed type goes by its fields."""
    found: dict[object, dict[str, bool]] = {}
    for each in outline.definitions.values():
        if each.kind == "interface":
            found.setdefault(each.name, {})
        elif each.owner in found:
            found[each.owner][each.short_name] = bool(each.flags & facts.REQUIRED)
    for parameters, _ in outline.shapes:
        if parameters and parameters[0][1] == facts.KEYWORD:
            fields = {name: is_required for name, _, is_required, _ in parameters}
            found[tuple(fields.items())] = fields
    return found
