"""Finds the uses that were valid before a change, and are not after it.

`broken-reference` and `broken-call` decide which of them to report.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from codegraph.graph.graph import Graph
from codegraph.graph.linker import Site
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages.core import calls, facts, values
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.evaluator import Evaluator
from codegraph.languages.core.values import Value


class BrokenUse(NamedTuple):
    """A use of something that is missing, or a call whose arguments do not fit.

    `value` is what is missing, or what is called. Only a call has an `argument_mismatch`.
    """

    site: Site
    value: Value
    argument_mismatch: str | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        """The part that stays the same when broken code is only moved."""
        return self.site.use.name, self.argument_mismatch, self.site.use.kind


def find_broken_uses(diff: Diff, sites: Sequence[Site]) -> list[BrokenUse]:
    """Return the sites that the change breaks."""
    unreadable = diff.unreadable_paths
    found = (
        _check_use(diff.new, s) or _use_of_old_name(diff, s) or _removed_keyword(diff, s)
        for s in sites
        if s.path not in unreadable and diff.new.linker.evaluator(s.path).resolver.is_built(s.path)
    )
    broken_uses = list(filter(None, found))
    # The new text of an unreadable file is unknown, and may be just what makes a use valid.
    unseen = {word for path in unreadable for word in diff.written.outline(path).hidden_names}
    broken_uses = [
        broken
        for broken in broken_uses
        if broken.value.path not in unreadable
        and broken.value.name.rpartition(".")[2] not in unseen
    ]
    return list(_caused_by_change(diff, broken_uses))


def resolve_use(graph: Graph, path: str, use: facts.Use, *, of_module: bool = False) -> Value:
    """Return what a use means, or with `of_module` the module that it starts from."""
    evaluator = graph.linker.evaluator(path)
    if of_module:
        return evaluator.evaluate(path, use.expression.partition(ex.STEP)[0])
    return evaluator.target(path, use)


def _check_use(graph: Graph, site: Site) -> BrokenUse | None:
    path, use = site
    # Assigning to a bare name defines it.
    must_exist = not use.flags & facts.GUARDED and (
        not use.flags & facts.STORE or use.expression.endswith(ex.STEP + use.name)
    )
    if use.kind == "import" and must_exist:
        module = resolve_use(graph, path, use, of_module=True)
        if module.kind == values.MISSING:
            return BrokenUse(site, module)
        if module.kind == values.EXTERNAL:
            # What was a module of the project now reads as the name of a package.
            return BrokenUse(site, module._replace(via="module")) if module.path else None
    value = resolve_use(graph, path, use)
    # A missing module is reported at its import.
    is_whole = use.kind != "import" and use.name == facts.WHOLE_MODULE
    if value.kind == values.MISSING and must_exist and not is_whole:
        return (
            BrokenUse(site, value) if value.via == "member" or not use.flags & facts.STORE else None
        )
    if use.kind != "call" or use.flags & facts.MAY_MISMATCH:
        return None
    evaluator = graph.linker.evaluator(path)
    called = callee_of(evaluator, value)
    mismatch = call_mismatch(evaluator, called, use)
    return BrokenUse(site, called, mismatch) if mismatch else None


def callee_of(evaluator: Evaluator, value: Value) -> Value:
    """Return the function or class that a top-level alias stands for, or else the value itself."""
    if value.kind != values.SYMBOL or value.others:
        return value
    alias = evaluator.definition(value)
    is_simple = alias.kind == "variable" and not alias.owner and len(alias.spans) == 1
    if not is_simple or alias.flags & facts.UNCHECKED or not ex.is_name(alias.value):
        return value
    held = evaluator.held_value(value)
    return held if held.kind == values.SYMBOL else value


def call_mismatch(evaluator: Evaluator, called: Value, use: facts.Use) -> str | None:
    """Describe what is wrong with a call's arguments, or with the number of its results."""
    if called.kind == values.SHAPE and use.detail and use.expression == ex.SHAPE + called.name:
        parameters, _ = evaluator.files.outline(called.path).shapes[int(called.name)]
        return calls.argument_mismatch([parameters], use.detail)
    if called.kind != values.SYMBOL or called.others:
        return None
    mismatch = evaluator.resolver.argument_mismatch(called, use.detail) if use.detail else None
    return mismatch or calls.result_mismatch(evaluator.definition(called), use.flags)


def _removed_keyword(diff: Diff, site: Site) -> BrokenUse | None:
    """Find a keyword that names a removed field, where a library makes the class's constructor."""
    path, use = site
    if use.kind != "call" or not use.detail or not use.detail[1] or use.flags & facts.MAY_MISMATCH:
        return None
    old, new = diff.old.linker.evaluator(path), diff.new.linker.evaluator(path)
    was, now = old.target(diff.former_path(path), use), new.target(path, use)
    if now.kind != values.SYMBOL or was[:3] != now[:3] or new.definition(now).kind != "class":
        return None
    if new.constructor(now) or old.ancestry(was).external_bases != new.ancestry(now).external_bases:
        return None
    for keyword in use.detail[1]:
        field = old.member(was, keyword)
        is_field = field.kind == values.SYMBOL and old.definition(field).flags & facts.FIELD
        if is_field and not new.member(now, keyword).is_local:
            # The old name may live on as an alias.
            homes = {each.path for each in new.ancestry(now).classes}
            if not any(diff.new.files.mentions(each, facts.SETS_KEY + keyword) for each in homes):
                problem = f"passes `{keyword}`, which is no longer one of its fields"
                return BrokenUse(site, now.guessed(), problem)
    return None


def _use_of_old_name(diff: Diff, site: Site) -> BrokenUse | None:
    """Find a use of a renamed symbol's old name, or of a removed column, that no longer resolves.

    An unseen base class, library or plugin could still supply it, so the result is not exact.
    """
    path, use = site
    is_plain = use.kind in ("call", "reference") and not use.flags & facts.GUARDED
    if not is_plain and use.kind != "fixture":
        return None
    if resolve_use(diff.new, path, use) is not values.UNKNOWN:
        return None
    was = resolve_use(diff.old, diff.former_path(path), use)
    cause = was.kind == values.SYMBOL and diff.real_change(node_id(was.path, was.name))
    if not cause or was.name.rpartition(".")[2] != use.name:
        return None
    gone = BrokenUse(site, Value(values.MISSING, was.path, was.name, exact=False, via="type"))
    if _is_removed_column(diff, was):
        return None if _may_mean_another(diff, site, was) else gone
    if not cause.counterpart:
        return None
    to_path, to_symbol = split_id(cause.counterpart)
    if (to_path, to_symbol.rpartition(".")[0]) != (was.path, was.name.rpartition(".")[0]):
        return None
    if use.name in diff.new.files.outline(was.path).hidden_names or _may_mean_another(
        diff, site, was
    ):
        return None
    # PHP ignores case, and a method that the runtime calls may stand in for any other.
    now, rules = diff.new.definition(cause.counterpart), diff.new.linker.evaluator(path).resolver
    if not now or to_symbol.lower() == was.name.lower() or rules.is_called_implicitly(now):
        return None
    # A broken import is reported in place of the uses of its name.
    imports = (each for each in diff.new.files.outline(path).imports if each.name == use.name)
    if any(_check_use(diff.new, Site(path, each)) for each in imports):
        return None
    return gone


def _is_removed_column(diff: Diff, was: Value) -> bool:
    """Return whether a model loses a field, and gains no base class that may have it."""
    node = node_id(was.path, was.name)
    column = diff.old.definition(node)
    if not (column and column.flags & facts.COLUMN) or node in diff.new:
        return False
    before, after = (g.definition(node_id(was.path, column.owner)) for g in (diff.old, diff.new))
    return bool(before and after and before.bases == after.bases and not after.flags & facts.OPEN)


def _may_mean_another(diff: Diff, site: Site, was: Value) -> bool:
    """Return whether the use may now mean another symbol with the same name."""
    (path, use), graph = site, diff.new
    if not graph.files.mentioning(facts.DEFINES_KEY + use.name):
        return False
    owner, receiver = was.name.rpartition(".")[0], use.expression.rpartition(ex.STEP)[0]
    if not (owner and receiver and graph.definition(node_id(was.path, owner))):
        return True
    now = graph.linker.evaluator(path).evaluate(path, receiver)
    before = diff.old.linker.evaluator(path).evaluate(diff.former_path(path), receiver)
    if now.kind not in (values.INSTANCE, values.SYMBOL) or now[:3] != before[:3]:
        return True
    cls = node_id(now.path, now.name)
    family = {
        relative for each in (cls, *graph.subclasses(cls)) for relative in graph.ancestors(each)
    }
    return any(graph.definition(f"{relative}.{use.name}") for relative in family)


def _caused_by_change(diff: Diff, broken_uses: list[BrokenUse]) -> Iterator[BrokenUse]:
    """Leave out the uses that were broken already, even where the change moves them."""
    edited: dict[tuple[object, ...], list[BrokenUse]] = defaultdict(list)
    for broken in broken_uses:
        if broken.site.path in diff.touched and broken.value.kind != values.EXTERNAL:
            edited[broken.identity].append(broken)
        elif broken.value.kind == values.EXTERNAL or not _check_use(diff.old, broken.site):
            yield broken
    before = _broken_before(diff, {alike[0].site.use.name for alike in edited.values()})
    for identity, alike in edited.items():
        name, earlier = alike[0].site.use.name, before[identity]
        moved = [place for place in earlier if not _still_has(diff.new, place, name)]
        for broken in alike:
            place = (broken.site.path, broken.site.use.scope)
            if place in earlier:
                earlier.remove(place)
            elif moved:
                moved.pop()
            else:
                yield broken


def _broken_before(diff: Diff, names: set[str]) -> dict[tuple[object, ...], list[tuple[str, str]]]:
    """Return the path and scope of each old broken use of these names in the changed files."""
    places: dict[tuple[object, ...], list[tuple[str, str]]] = defaultdict(list)
    for path in diff.sources if names else ():
        for use in diff.old.files.all_uses(path):
            broken = _check_use(diff.old, Site(path, use)) if use.name in names else None
            if broken and broken.value.kind != values.EXTERNAL:
                places[broken.identity].append((path, use.scope))
    return places


def _still_has(graph: Graph, place: tuple[str, str], name: str) -> bool:
    return any(use.scope == place[1] for use in graph.files.uses(place[0], name))


def earlier_meanings(
    diff: Diff, site: Site, *, of_module: bool = False
) -> Iterable[tuple[Graph, Value]]:
    """Yield what a use meant, or would have meant, on each side that the change starts from."""
    yield (
        diff.old,
        resolve_use(diff.old, diff.former_path(site.path), site.use, of_module=of_module),
    )
    if diff.merged:
        yield diff.merged, resolve_use(diff.merged, *site, of_module=of_module)
