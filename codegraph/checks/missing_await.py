"""Finds calls of an async function whose result is used as if it had been awaited."""

from collections.abc import Iterator, Sequence
from functools import cache

from codegraph.base.regex import lazy_regex
from codegraph.checks.findings import RawFinding
from codegraph.graph.linker import Site
from codegraph.graph.schema import node_id
from codegraph.impact.diff import Diff
from codegraph.impact.file_version import FileVersion
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.values import Value

_AWAITABLE = lazy_regex(r"Promise|Thenable|Awaitable|Coroutine|Future|Task|Deferred|\b[Aa]ny\b")


def find_missing_awaits(diff: Diff, sites: Sequence[Site]) -> Iterator[RawFinding]:
    """Yield the calls that the change leaves without an `await` that they need."""
    version_of = cache(lambda path: FileVersion(diff.new.files, path))
    for path, use in sites:
        if use.kind != "call" or use.flags & facts.AWAITED or path in diff.unreadable_paths:
            continue
        called = diff.new.linker.target(path, use)
        node = node_id(called.path, called.name)
        definition = diff.new.definition(node) if called.kind == values.SYMBOL else None
        if not (definition and definition.flags & facts.ASYNC):
            continue
        # Loaded late, since few changes come this far.
        from codegraph.languages.core.awaiting import is_plainly_async, misuses_result

        is_built = diff.new.linker.evaluator(path).resolver.is_built(path)
        if called.others or not is_built or not is_plainly_async(definition):
            continue
        before = diff.old.definition(node)
        former = diff.old.files.uses(diff.former_path(path), use.name)
        is_old_call = any(_is_same_call(each, use) for each in former)
        if is_old_call and before and before.flags & facts.ASYNC:
            continue
        is_edited = diff.real_change(node_id(path, use.scope)) is not None
        gave_value = is_old_call and not is_edited and _gave_plain_value(diff, called)
        spellings = diff.new.files.outline(path).local_names(use.name)
        root = version_of(path).tree.root_node
        if misuses_result(path, root, use.line, spellings, was_plain=gave_value):
            yield RawFinding(
                kind="broken-call",
                level="warning",  # The code still runs, with a promise in place of the value.
                path=path,
                line=use.line,
                message=f"`{called.name}` is async, and the call to it is not awaited",
                subject=(use.scope, called.name, "await"),
                name=use.name,
                cause=diff.real_change(node),
            )


def _is_same_call(one: facts.Use, other: facts.Use) -> bool:
    return (one[:3], one.kind, one.flags) == (other[:3], other.kind, other.flags)


def _gave_plain_value(diff: Diff, called: Value) -> bool:
    """Return whether a function's result was, before the change, surely nothing to await."""
    before = diff.old.definition(node_id(called.path, called.name))
    if before is None:
        return False
    header = FileVersion(diff.old.files, called.path).header_tokens(called.name)
    is_declared = any(result for _, result in before.signatures)
    return (is_declared or before.value == ex.PLAIN) and not _AWAITABLE.search(" ".join(header))
