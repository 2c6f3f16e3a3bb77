"""The checks of a change, with one module for each kind of finding.

To add a kind, write a module that fits `Check`, and describe it in `FINDING_KINDS`.
"""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Protocol, cast

from codegraph.checks import stale_reference
from codegraph.checks.context import CheckContext
from codegraph.checks.findings import RawFinding, finalize_findings
from codegraph.impact import blind_spots
from codegraph.impact.affected_uses import altered_names
from codegraph.impact.analysis import summarize_change
from codegraph.impact.diff import Diff
from codegraph.impact.interfaces import alters_used_interface
from codegraph.model.changes import FINDING_KINDS, CheckReport, Finding, ImpactSummary, SummaryMode


class Check(Protocol):
    """A module that finds one kind of finding, and is named for it."""

    KIND: str

    def find(self, context: CheckContext) -> Iterator[RawFinding]: ...


def _always(context: CheckContext) -> bool:
    return True


# Each kind, with a cheap question: can there be such a finding? If not, its module is not loaded.
CHECKS: dict[str, Callable[[CheckContext], object]] = {
    **dict.fromkeys(FINDING_KINDS, _always),
    "collides": lambda context: context.others,
    "undoes-fix": lambda context: context.undone_commits,
    "repeats-reverted": lambda context: context.undone_commits,
    "breaks-rule": lambda context: context.settings.rules or not context.memory.is_blank,
}
_HISTORY_KINDS = ("undoes-fix", "repeats-reverted")
_HISTORY_UNCHECKED = "history was not checked, so the change may undo a fix"
_UNREAD_UNCHECKED = "files that cannot be read were not searched for the changed names"


def load_check(kind: str) -> Check:
    """Import the module that finds one kind of finding."""
    return cast(Check, import_module(f"{__name__}.{kind.replace('-', '_')}"))


def check_change(
    context: CheckContext,
    summary: SummaryMode,
    keep_partial: Callable[[CheckReport], None] | None = None,
) -> CheckReport:
    """Run every check, and report the findings with what could not be checked.

    `keep_partial` is given the report so far after each kind of finding, for a caller that may run
    out of time. Its `incomplete` names what is still to do.
    """
    diff, raw_findings = context.diff, list[RawFinding]()
    report = CheckReport(
        findings=(),
        unknown=(),
        incomplete=(),
        fail_on=context.settings.fail_on,
        summary=ImpactSummary(changed=(), impacted=(), tests=(), partial=True),
    )
    waiting = [kind for kind in CHECKS if kind not in _HISTORY_KINDS]
    while waiting:
        if found := _run(context, [waiting.pop(0)]):
            raw_findings += found
            report = report._replace(findings=_reported(context, raw_findings))
        if keep_partial:
            keep_partial(report._replace(incomplete=_describe_waiting(context, waiting)))
    users = blind_spots.find_unread_users(diff.new, altered_names(diff), diff.old)
    unknown = (*blind_spots.opaque_changes(diff), *(user.as_blind_spot() for user in users))
    gaps = (
        *_describe_unchecked_edits(diff, users),
        *blind_spots.describe_unread_users(users),
        *context.leftovers.gaps,
        *context.gaps,
        *blind_spots.manifest_gaps(diff.new, diff.paths),
    )
    report = report._replace(
        unknown=tuple(dict.fromkeys(unknown)),
        incomplete=(_HISTORY_UNCHECKED, *gaps),
        summary=_summarize(context, "never"),
    )
    if keep_partial:
        keep_partial(report)
    if undone := _run(context, _HISTORY_KINDS):
        report = report._replace(findings=_reported(context, raw_findings + undone))
    report = report._replace(incomplete=(*gaps, *context.history_gaps()))
    if keep_partial:
        keep_partial(report)
    mode = "always" if report.findings and summary == "auto" else summary
    return report._replace(summary=_summarize(context, mode))


def _describe_waiting(context: CheckContext, kinds: list[str]) -> tuple[str, ...]:
    """Say what a check that ends here leaves out."""
    names = ", ".join(kind for kind in kinds if kind != "collides" or context.others)
    code = f"the change was not checked for {names}" if names else _UNREAD_UNCHECKED
    return code, _HISTORY_UNCHECKED


def _run(context: CheckContext, kinds: Iterable[str]) -> list[RawFinding]:
    checks = (load_check(kind) for kind in kinds if CHECKS[kind](context))
    return [raw for check in checks for raw in check.find(context)]


def _reported(context: CheckContext, raw_findings: list[RawFinding]) -> tuple[Finding, ...]:
    """Return the findings that are neither repeats, silenced nor dismissed."""
    distinct = stale_reference.without_repeats(raw_findings)
    if not (found := finalize_findings(distinct, context.diff, context.settings.ignore)):
        return ()
    from codegraph.traces.dismissals import Dismissals

    dismissals = Dismissals(context.memory)
    return tuple(each for each in found if not dismissals.covers(each, lambda: context.history))


def _summarize(context: CheckContext, mode: SummaryMode) -> ImpactSummary:
    """Return the change's summary. Where `mode` does not want one, no chain is searched for."""
    change = (context.diff, context.affected_uses)
    if mode == "always" or (mode == "auto" and alters_used_interface(*change)):
        return summarize_change(*change)
    changed = tuple(context.diff.changes.values())
    return ImpactSummary(changed=changed, impacted=(), tests=(), partial=True)


def _describe_unchecked_edits(diff: Diff, users: list[blind_spots.UnreadUser]) -> Iterator[str]:
    """Yield a sentence for each edited file that cannot be read, unless `users` covers it."""
    files, covered = diff.written, {user.path for user in users if user.words}
    named = {(user.path, user.line) for user in users}
    for spot in blind_spots.edited_blind_bodies(diff):
        if (spot.path, spot.line) not in named:
            yield f"the block at {spot.path}:{spot.line} was not checked ({spot.reason})"
    for spot in diff.unreadable:
        if spot.path in covered:
            continue
        # A bundle that was never read is nobody's edit.
        is_hand_written = files.is_unread(spot.path) and not blind_spots.is_bundle(files, spot.path)
        if spot.line or spot.path in diff.frozen_paths or is_hand_written:
            where = f" on line {spot.line}" if spot.line else ""
            yield f"{spot.path} was not checked ({spot.reason}{where})"
