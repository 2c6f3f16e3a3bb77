"""Finds the types that a change leaves at odds with their bases, for `broken-override`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codegraph.checks.findings import RawFinding
from codegraph.graph.graph import Graph
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages import family_of
from codegraph.languages.core import contracts, facts, names, overrides, values
from codegraph.languages.core.overrides import LACKS, MISFITS, Problem, Type

_MAX_NAMED = 4
_Conversions = dict[tuple[str, str, str], int]  # Lines, by path, expected type and given value.


class _Found(NamedTuple):
    """A problem. `used_at` is where a type that names no interface is used as one."""

    problem: Problem
    used_at: str = ""


def find_broken_contracts(diff: Diff, paths: list[str], kind: str) -> Iterator[RawFinding]:
    """Yield a finding for each problem that the changes to these files bring about."""
    types, converting = _affected(diff, paths)
    before_change = _conversions(diff.old, paths)
    # Of an edited file's conversions, only the new ones count, unless a type in them changed.
    conversions = _conversions(diff.new, converting) | {
        each: line
        for each, line in _conversions(diff.new, paths).items()
        if each not in before_change
    }
    found = [each for each in _problems(diff.new, types, conversions) if _is_readable(diff, each)]
    if not found:
        return
    # A problem that only moves is old too, so every changed file is searched on the older side.
    moved = {(path, name) for path in diff.sources for name in _contracts(diff.old, path)}
    earlier: Counter[tuple[str, ...]] = Counter()
    for graph in filter(None, (diff.old, diff.merged)):
        before = _problems(graph, types | moved, _conversions(graph, {*converting, *diff.sources}))
        earlier |= Counter(_identity(each.problem) for each in before)

    alike: dict[tuple[object, ...], list[_Found]] = defaultdict(list)
    for each in found:
        problem = each.problem
        if earlier[_identity(problem)]:
            earlier[_identity(problem)] -= 1
        elif _matters(diff, problem):
            method = "" if problem.kind == LACKS else problem.method
            base = problem.base[:2] if problem.base else None
            alike[problem.owner.path, problem.line, method, base].append(each)
    yield from (_finding(diff, group, kind) for group in alike.values())


def _contracts(graph: Graph, path: str) -> list[str]:
    return list(graph.files.outline(path).contracts)


def _conversions(graph: Graph, paths: Iterable[str]) -> _Conversions:
    return {
        (path, expected, given): line
        for path in paths
        for expected, given, line in graph.files.outline(path).conversions
    }


def _type(graph: Graph, path: str, name: str) -> Type | None:
    return overrides.type_at(graph.linker.evaluator(path), path, name)


def _members(graph: Graph, path: str) -> dict[str, dict[str, object]]:
    """Return what a subtype can see of each member in a file, by its type and its name."""
    found: dict[str, dict[str, object]] = defaultdict(dict)
    outline = graph.files.outline(path)
    for each in outline.definitions.values():
        if each.owner in outline.contracts:
            methods = contracts.Contract(*outline.contracts[each.owner]).named(each.short_name)
            takes = [[p[:3] for p in parameters] for parameters, _ in each.signatures]
            found[each.owner][each.short_name] = takes, [(m.marks, m.types) for m in methods]
    return found


def _affected(diff: Diff, paths: list[str]) -> tuple[set[tuple[str, str]], set[str]]:
    """Return the types to check, by path and name, and the files whose conversions to check."""
    graph = diff.new
    types = {(path, name) for path in paths for name in _contracts(graph, path)}
    converting: set[str] = set()
    for base in dict.fromkeys(each for path in paths for each in _changed_bases(diff, path)):
        for path, name in map(split_id, (base, *graph.subclasses(base))):
            types.add((path, name))
            users = _users(graph, path, name)
            converting.update(users)
            types.update((p, each) for p in users for each in _contracts(graph, p) if " " in each)
    return types, converting


def _changed_bases(diff: Diff, path: str) -> Iterator[str]:
    """Yield the types that a file's change may set at odds with code in other files."""
    old, new = _members(diff.old, path), _members(diff.new, path)
    for name in dict.fromkeys((*_contracts(diff.old, path), *_contracts(diff.new, path))):
        before, after = _type(diff.old, path, name), _type(diff.new, path, name)
        altered = {each for each, shown in old[name].items() if new[name].get(each) != shown}
        if after and not after.is_unnamed:
            added = (after.contract.named(each) for each in new[name].keys() - old[name].keys())
            demands_more = any(m.marks & contracts.REQUIRED for each in added for m in each)
            if altered or demands_more or not before or before.contract[1:4] != after.contract[1:4]:
                yield node_id(path, name)
        # A type that loses a method stops fitting interfaces that it never names.
        for method in altered:
            for home in diff.new.files.mentioning(names.requires_key(method)):
                declaring = (f"{each}.{method}" for each in _contracts(diff.new, home))
                found = (node_id(home, each) for each in declaring)
                yield from (each.rpartition(".")[0] for each in found if each in diff.new)


def _users(graph: Graph, path: str, name: str) -> set[str]:
    """Return the files that may implement a type with no named class, or convert values to it."""
    found = _type(graph, path, name)
    if found is None or not found.contract.flags & contracts.IMPLEMENTED_ANYWHERE:
        return set()
    short_name = name.rpartition(".")[2]
    users = {path, *graph.files.mentioning(short_name)}
    if any(graph.files.mentions(path, names.requires_key(each)) for each in found.contract.methods):
        # A value is also converted where it is passed to a function, or put in a field.
        holders = {site.use.scope for site in graph.linker.sites(short_name, path)}
        for holder in holders - {""}:
            users.update(graph.files.mentioning(holder.rpartition(".")[2]))
    return {each for each in users if family_of(each) == family_of(path)}


def _problems(
    graph: Graph, types: set[tuple[str, str]], conversions: _Conversions
) -> Iterator[_Found]:
    for path, name in sorted(types):
        if owner := _type(graph, path, name):
            yield from map(_Found, overrides.find_problems(graph.linker.evaluator(path), owner))
    seen = set()
    for (path, expected, given), line in sorted(conversions.items()):
        evaluator = graph.linker.evaluator(path)
        wanted = evaluator.held_value(evaluator.evaluate(path, expected))
        if wanted.kind != values.INSTANCE or not evaluator.resolver.is_built(path):
            continue
        interface = overrides.certain_type(evaluator, wanted)
        if not interface or not interface.contract.flags & contracts.ABSTRACT:
            continue
        value = evaluator.held_value(evaluator.evaluate(path, given))
        if value.kind == values.INSTANCE and overrides.certain_type(evaluator, value):
            for problem in overrides.find_conversion_problems(evaluator, value, interface):
                if (key := (problem.owner.path, *_identity(problem))) not in seen:
                    seen.add(key)
                    yield _Found(problem, f"{path}:{line}")


def _label(owner: Type) -> str:
    return owner.name.partition(" ")[2] if owner.is_unnamed else f"`{owner.name}`"


def _identity(problem: Problem) -> tuple[str, ...]:
    return _label(problem.owner), problem.method, problem.kind


def _is_readable(diff: Diff, found: _Found) -> bool:
    """Return whether no unreadable file's new text may mend the problem."""
    problem = found.problem
    return all(
        path != problem.owner.path
        and (problem.base is None or path != problem.base.path)
        and problem.method not in diff.written.outline(path).hidden_names
        for path in diff.unreadable_paths
    )


def _matters(diff: Diff, problem: Problem) -> bool:
    """Return whether a problem is a mistake, in a language that allows it on purpose too."""
    owner, base, flags = problem.owner, problem.base, problem.owner.contract.flags
    before = _type(diff.old, diff.former_path(owner.path), owner.name)
    if problem.detail and base and flags & contracts.UNENFORCED:
        old_base = _type(diff.old, diff.former_path(base.path), base.name)
        if not all(each and each.contract.named(problem.method) for each in (before, old_base)):
            return False
        methods = (*owner.contract.named(problem.method), *base.contract.named(problem.method))
        change = diff.real_change(node_id(base.path, f"{base.name}.{problem.method}"))
        return any(each.marks for each in methods) or bool(change and change.change == "signature")
    is_stated = any(each.marks for each in owner.contract.named(problem.method))
    if flags & contracts.ABSTRACT_UNLESS_CREATED and (problem.kind == LACKS or not is_stated):
        is_leaf = not diff.new.subclasses(node_id(owner.path, owner.name))
        was_whole = before and not any(
            each.kind == LACKS
            for each in overrides.find_problems(diff.old.linker.evaluator(before.path), before)
        )
        return bool(was_whole and is_leaf) or _is_created(diff.new, owner)
    return True


def _is_created(graph: Graph, cls: Type) -> bool:
    return any(
        use.kind == "call"
        and not use.flags & facts.MAY_MISMATCH
        and not use.scope.startswith(f"{cls.name}.")
        and graph.linker.target(path, use)[:3] == cls.symbol[:3]
        for path, use in graph.linker.sites(cls.name.rpartition(".")[2], cls.path)
    )


def _finding(diff: Diff, group: list[_Found], kind: str) -> RawFinding:
    problem, used_at = group[0]
    owner, base, method = problem.owner, problem.base, problem.method
    if base is None:
        message = f"`{method}` of {_label(owner)} is marked as an override, but no base has it"
    elif problem.kind == MISFITS:
        message = f"`{method}` of {_label(owner)} does not fit `{base.name}.{method}`"
        message += f": a call through the base {problem.detail}" if problem.detail else ""
    else:
        lacking = [f"`{each.problem.method}`" for each in group]
        if len(lacking) > _MAX_NAMED:
            lacking[_MAX_NAMED - 1 :] = [f"{len(lacking) - _MAX_NAMED + 1} more"]
        message = f"{_label(owner)} lacks {', '.join(lacking)}, which `{base.name}` requires"
    if used_at:
        message += f" (it is used as that interface at {used_at})"
    holders = [node_id(each.path, each.name) for each in (base, owner) if each]
    if base is None and not owner.is_unnamed:
        holders = diff.new.ancestors(holders[0])[::-1]
    causes = (diff.real_change(f"{holder}.{method}") for holder in holders)
    return RawFinding(
        kind=kind,
        level="warning",
        path=owner.path,
        line=problem.line,
        message=message,
        subject=(_label(owner), method),
        name=owner.name.rpartition(".")[2] if problem.kind == LACKS else method,
        cause=next(filter(None, causes), None),
    )
