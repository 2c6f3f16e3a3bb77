"""`undoes-fix`: the change takes out what a bug fix put in."""

from collections.abc import Iterator

from codegraph.checks.context import CheckContext
from codegraph.checks.dropped_runtimes import is_for_dropped_runtime
from codegraph.checks.findings import RawFinding
from codegraph.checks.undone_commits import quote_commit
from codegraph.languages.core.conventions import conventions_of
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.guarding_tests import name_of_test

KIND = "undoes-fix"


def find(context: CheckContext) -> Iterator[RawFinding]:
    traces = context.traces
    for undone in context.undone_commits:
        fix = undone.commit
        if not fix.is_fix or _is_obsolete(context, fix) or _has_new_test(context, fix):
            continue
        trace, is_visible = traces.history.info(fix).trace, traces.can_see(fix)
        message = f"this undoes {fix.hash[:7]}"
        if is_visible:
            message += f": {quote_commit(traces, undone)}{_describe_test(context, fix)}"
        yield RawFinding(
            kind=KIND,
            level="warning",
            path=undone.path,
            line=undone.line,
            message=message,
            subject=(trace,),
            trace=trace if is_visible else None,
            commit=fix.hash,
        )


def _is_obsolete(context: CheckContext, fix: CommitRow) -> bool:
    """Return whether the fix was for a runtime that the change stops supporting."""
    if not context.traces.can_see(fix):  # Silence would tell what a hidden message says.
        return False
    info = context.traces.history.info(fix)
    reasons = (info.intent, info.justification, *(each for each, _, _ in info.local_reasons))
    return is_for_dropped_runtime("\n".join(filter(None, reasons)), context.diff)


def _has_new_test(context: CheckContext, fix: CommitRow) -> bool:
    """Return whether the change puts other tests in the place of all those that guard a fix.

    Its author has then seen them fail, and has written down what should happen instead.
    """
    traces = context.traces
    if not traces.can_see(fix):  # Silence would tell which tests a hidden commit has.
        return False
    tests = list(traces.evidence.guarding_tests(traces.history.info(fix)))
    for test in tests:
        old, new = (
            {name_of_test(line, conventions_of(test.path)) for line in side.lines(test.path)}
            for side in (traces.locator, context.after)
        )
        if test.name in new or new <= old | {""}:
            return False
    return bool(tests)


def _describe_test(context: CheckContext, fix: CommitRow) -> str:
    """Return a sentence on the test that came with a fix, or "" if it has none."""
    traces, files = context.traces, context.after.files
    tests = list(traces.evidence.guarding_tests(traces.history.info(fix)))
    if not tests:
        return ""
    removed = [test for test in tests if test.name not in (files.text(test.path) or "")]
    test = (removed or tests)[0]
    name = test.name if test.name.isidentifier() else f'"{test.name}"'
    if removed:
        return f" Its test goes too: {name} in {test.path}."
    return f" Guarded by {name} in {test.path}:{test.line}."
