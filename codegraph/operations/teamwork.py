"""Tells an agent of the other worktrees' work, and of the reasons for the code that it edits."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from codegraph.checks.context import Listener
from codegraph.checks.findings import finding_id
from codegraph.impact.edit_reasons import Reason as Reason
from codegraph.impact.edit_reasons import find_reasons, find_removed_decisions
from codegraph.model.changes import CheckReport, Finding
from codegraph.model.search import Context
from codegraph.operations.checks import run_checks
from codegraph.session import ChangeSession, TreeSession, retry
from codegraph.teamwork.question import asks_about_others as asks_about_others
from codegraph.traces.dismissals import Dismissals


class EditReview(NamedTuple):
    """The check of an edit, and the reasons on the `nodes` that it is the first to touch."""

    report: CheckReport
    nodes: Sequence[str]
    reasons: Sequence[Reason]


@retry.on_change
def review_edit(
    session: ChangeSession, paths: Collection[str], knows: Callable[[str], bool]
) -> EditReview:
    """Check the change, and find the reasons for the code that was edited in `paths`.

    `knows` tells whether the agent has heard of a collision or a node already.
    """
    report = run_checks(session, worktrees=True, knows=knows)
    diff, old, new = session.diff, session.old_traces, session.new_traces
    # The traces on a file's top level are mostly about other lines than an edited import.
    edited = [
        node
        for node, change in diff.real_changes.items()
        if change.path in paths
        if node != change.path or not diff.old.files.outline(node).definitions
    ]
    nodes = [node for node in edited if not knows(node)]
    branch = cache(session.context.repository.branch)
    # Since the first edit of a node, another agent may have recorded a decision on it.
    recent = [
        each
        for each in find_reasons(old, new, {*edited} - {*nodes}, with_commits=False)
        if each.trace.agent != session.memory.reader or each.trace.branch != branch()
    ]
    removed = find_removed_decisions(diff, old, new, paths, branch)
    return EditReview(report, nodes, [*removed, *find_reasons(old, new, nodes), *recent])


@retry.on_tree
def find_changed_elsewhere(
    session: TreeSession, paths: Sequence[str], lines: range | None, knows: Callable[[str], bool]
) -> list[Finding]:
    """Return a finding for each symbol within these lines that another worktree has changed."""
    from codegraph.checks.collisions.same_symbol import find_changes_in

    others = session.other_worktrees(session.working_snapshot)
    if not others or "collides" in session.settings.ignore:
        return []
    files, listener = session.graph.files, Listener(session.memory, knows)
    raws = (raw for path in paths for raw in find_changes_in(listener, others, files, path, lines))
    found = (
        Finding(
            id=finding_id(raw, 1),
            kind=raw.kind,
            level=raw.level,
            path=raw.path,
            line=raw.line,
            message=raw.message,
        )
        for raw in raws
    )
    dismissals = Dismissals(session.memory)
    return [each for each in found if not dismissals.covers(each, lambda: session.history)]


@retry.on_tree
def describe_other_work(session: TreeSession, budget: int) -> Context:
    """Say who works in the other worktrees, on what, and to what end."""
    from codegraph.context.budget import fill_budget
    from codegraph.context.other_work import HEADING, other_work_items

    others = session.other_worktrees(session.working_snapshot)
    items = other_work_items(session.memory, others, session.graph.files)
    return fill_budget(items, [HEADING], budget)
