"""Checks a change, and dismisses findings."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from codegraph.base import meanwhile
from codegraph.base.errors import UserError
from codegraph.git.listing import Blobs, Listing
from codegraph.git.snapshots import Snapshot
from codegraph.index.store import extractor_version
from codegraph.memory import entries
from codegraph.memory.payloads import DismissalPayload, EmptyPayload
from codegraph.model.changes import Change, CheckReport, Finding, SummaryMode
from codegraph.session import ChangeSession, PendingWrite, TreeSession, retry
from codegraph.session.context import RepoContext

# Every check needs these. They are imported while it waits for git, and the last for the parser.
_NEEDED_LATER = (
    *("impact.analysis", "impact.interfaces", "graph.keyed.paths", "graph.removed_endpoints"),
    *("graph.keyed.env", "graph.keyed.messages", "graph.keyed.attributes", "graph.keyed.dotted"),
    *("checks", "checks.broken_reference", "checks.broken_call", "checks.broken_route"),
    "checks.broken_override",
)


def check(
    context: RepoContext,
    change: Change,
    history_seconds: float | None,
    summary: SummaryMode,
    *,
    worktrees: bool,
) -> CheckReport:
    imports = (partial(import_module, f"codegraph.{name}") for name in _NEEDED_LATER)
    meanwhile.add(extractor_version, *imports)
    if change._uncommitted and context.repository.has_other_worktrees:
        change = change._replace(_revision=_with_uncommitted_edits(context, change._revision))
    return retry.on_change(run_checks)(
        context, change, history_seconds, summary, worktrees=worktrees
    )


@retry.on_tree
def _with_uncommitted_edits(session: TreeSession, revision: str) -> str:
    """Return a trial commit of the worktree that is on the branch, or else the revision."""
    session.skip_broken_memory()
    others = session.other_worktrees(Snapshot(Blobs(Listing())))
    return (others and others.commit_work_on(revision)) or revision


def run_checks(
    session: ChangeSession,
    history_seconds: float | None = None,
    summary: SummaryMode = "never",
    *,
    worktrees: bool = False,
    knows: Callable[[str], bool] | None = None,
) -> CheckReport:
    """Load the history and the memory that the checks need, and run them."""
    from codegraph.checks import check_change
    from codegraph.checks.context import CheckContext

    problem = session.skip_broken_memory()
    if history_seconds:
        session.mining_limit = session.mining_limit._replace(seconds=history_seconds)
    session.add_recorded_links()
    session.warn_of_broken_manifests()
    context = CheckContext(
        session.diff,
        session.check_settings,
        session.context.repository,
        session.memory,
        history=lambda: session.history,
        old_traces=lambda: session.old_traces,
        locators=lambda: session.locators,
        others=session.other_worktrees(session.diff.old.files.snapshot) if worktrees else None,
        knows=knows,
    )

    def complete(report: CheckReport) -> CheckReport:
        incomplete = (*report.incomplete, problem) if problem else report.incomplete
        return report._replace(conflicts=session.conflicts, incomplete=incomplete)

    keep = session.context.keep_partial_report
    return complete(check_change(context, summary, keep and (lambda each: keep(complete(each)))))


def dismiss(context: RepoContext, id: str, reason: str, change: Change | None) -> Finding:
    from codegraph.knowledge.new_entries import checked_text

    reason = checked_text(reason, "reason")
    context.memory().select(entries.DISMISSAL)  # Refuses a memory that cannot be used.
    changes = [change] if change else [Change.working(), Change.staged()]
    if not change and context.repository.find_commit("HEAD~"):
        changes.append(Change.diff("HEAD~..HEAD"))
    for candidate in changes:
        if prepared := _prepare_dismissal(context, candidate, id, reason):
            finding, write = prepared
            write.commit()
            return finding
    raise UserError(
        f"No open finding has the id {id!r}.",
        hint="`codegraph check --all` shows the ids. Name the same change here.",
    )


@retry.on_change
def _prepare_dismissal(
    session: ChangeSession, id: str, reason: str
) -> tuple[Finding, PendingWrite] | None:
    from codegraph.traces.dismissals import MAX_DISMISSAL_FINGERPRINTS
    from codegraph.traces.fingerprints import sample

    findings = run_checks(session, worktrees=True).findings
    finding = next((each for each in findings if each.id == id), None)
    if finding is None:
        return None
    fingerprints = session.history.fingerprints(finding.commit) if finding.commit else ()
    payload: DismissalPayload = {
        "finding": id,
        "reason": reason,
        "kind": finding.kind,
        "place": finding.path,
        "commit": finding.commit,
        "prints": sample(fingerprints, MAX_DISMISSAL_FINGERPRINTS),
    }
    entry = session.memory.new(entries.DISMISSAL, payload)
    return finding, PendingWrite(session, "dismiss", id, [entry])


def undismiss(context: RepoContext, id: str) -> None:
    from codegraph.traces.dismissals import Dismissals

    memory = context.memory()
    own = [
        entry.id
        for entry in Dismissals(memory).dismissals
        if entry.owner == memory.reader and id in (entry.id, entry.payload["finding"])
    ]
    if not own:
        raise UserError(f"{memory.reader} has not dismissed a finding with the id {id!r}.")
    undo = memory.new(entries.UNDO, EmptyPayload(), cites=own)
    memory.write("undismiss", id, undo)
