"""`broken-call`: a call does not fit what it calls: its arguments, its results, or its `await`."""

from collections.abc import Iterator

from codegraph.checks.broken_uses import BrokenUse, call_mismatch, callee_of, earlier_meanings
from codegraph.checks.context import CheckContext
from codegraph.checks.findings import RawFinding
from codegraph.checks.missing_await import find_missing_awaits
from codegraph.graph.graph import Graph
from codegraph.graph.schema import node_id
from codegraph.impact.diff import Diff
from codegraph.languages.core import calls, values
from codegraph.languages.core.values import Value

KIND = "broken-call"


def find(context: CheckContext) -> Iterator[RawFinding]:
    for broken in context.broken_uses:
        if broken.argument_mismatch and (finding := _finding(context, broken)):
            yield finding
    yield from find_missing_awaits(context.diff, context.affected_uses)
    yield from (each for each in context.literal_findings if each.kind == KIND)


def _finding(context: CheckContext, broken: BrokenUse) -> RawFinding | None:
    """Return the finding for a call, unless it may well reach another definition."""
    diff, (path, use), called = context.diff, broken.site, broken.value
    if called.kind == values.SHAPE:  # A nested function, which is no symbol.
        called = callee = called._replace(name=use.name)
    else:
        # Where another definition may be the one that runs, only a call that used to fit counts.
        may_dispatch = _may_dispatch(diff.new, broken)
        is_doubtful = may_dispatch or not called.exact
        if is_doubtful and not _used_to_fit(diff, broken):
            # With declared types, an override takes the same arguments.
            may_differ = may_dispatch and not diff.new.files.outline(path).packages
            if may_differ or not context.prover.must_call(broken.site, called):
                return None
        evaluator = diff.new.linker.evaluator(path)
        is_class = evaluator.definition(called).kind == "class"
        callee = (evaluator.constructor(called) if is_class else None) or called
    return RawFinding(
        kind=KIND,
        level="error" if called.exact else "warning",
        path=path,
        line=use.line,
        message=f"the call to `{called.name}` {_describe(diff, broken, callee)}",
        subject=(use.scope, called.name),
        name=use.name,
        cause=diff.real_change(node_id(callee.path, callee.name)),
    )


def _describe(diff: Diff, broken: BrokenUse, callee: Value) -> str:
    """Say what is wrong with a call. One that was left as it was lacks the new parameters."""
    (path, use), mismatch = broken.site, broken.argument_mismatch or ""
    if callee.kind != values.SYMBOL:
        return mismatch
    before, now = (
        side.definition(node_id(callee.path, callee.name)) for side in (diff.old, diff.new)
    )
    if not (before and now and _used_to_fit(diff, broken)):
        return mismatch
    if path in diff.touched:
        old_text = diff.old.files.text(diff.former_path(path)) or ""
        if diff.new.files.quote(path, use.line) not in old_text:
            return mismatch
    return calls.with_new_parameters(mismatch, before, now)


def _used_to_fit(diff: Diff, broken: BrokenUse) -> bool:
    path, use = broken.site
    for graph, value in earlier_meanings(diff, broken.site):
        evaluator = graph.linker.evaluator(path)
        called = callee_of(evaluator, value)
        is_same = _is_same_callee(graph, called, broken.value)
        if is_same and not call_mismatch(evaluator, called._replace(others=()), use):
            return True
    return False


def _is_same_callee(graph: Graph, before: Value, now: Value) -> bool:
    """Return whether a call still means the same function.

    With declared types, a call that loses its overload falls to an inherited one.
    """
    is_declared = before.kind == values.SYMBOL and graph.files.outline(before.path).packages
    return before[:3] == now[:3] or bool(is_declared)


def _may_dispatch(graph: Graph, broken: BrokenUse) -> bool:
    """Return whether another definition may be the one that runs.

    `self` may be of a subclass that overrides, and `super()` may lead to a subclass's mixin.
    """
    (path, use), called = broken.site, broken.value
    if called.via == values.SUPER:
        subclasses = graph.subclasses(node_id(path, use.scope.rpartition(".")[0]))
        return any(
            (subclass := graph.definition(each)) and len(subclass.bases) > 1 for each in subclasses
        )
    return called.via == values.INSTANCE and bool(
        graph.overrides(node_id(called.path, called.name))
    )
