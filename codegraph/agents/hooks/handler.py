"""Builds the reply to one hook event, and logs what the agent did."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from codegraph.agents.hooks import background, rule_news, wording
from codegraph.agents.hooks.already_reported import ReportedItems
from codegraph.agents.hooks.changed_files import Baseline, stamp_uncommitted_files
from codegraph.agents.hooks.conversations import Conversation
from codegraph.agents.hooks.payloads import HookEvent
from codegraph.agents.hooks.teamwork import TeamNotes
from codegraph.agents.hooks.worktrees import filter_named_paths, relative_paths
from codegraph.api import Workspace, context_of
from codegraph.base.errors import CodegraphError, UserError
from codegraph.git.repository import Repository
from codegraph.model.changes import Changed, CheckReport, Finding
from codegraph.operations.retention import UsageTracker, is_expiry_due
from codegraph.operations.traces import find_guards
from codegraph.session.logins import worktree_agent
from codegraph.teamwork.editors import Editors

_OPENING_BUDGET = 4000
_USAGE_WAIT_SECONDS = 0.3  # The host waits for the hook to end.
_MAX_TRACES = 4
_MAX_RULES = 5
_MAX_READ_FILES = 3
_MAX_LOGGED_FILES = 20
_STILL_INDEXING = (
    "The index is being built. All changes will be checked at the first edit after that."
)
# Topics of `ReportedItems`. The first four are forgotten when the model loses its context.
_OPENING, _KNOWN, _FINDING, _GAP, _LOGGED = "opening", "known", "finding", "gap", "logged"
_COMPACTED, _SUMMARY = "compacted", "summary"


class EventHandler:
    """The handler of one hook event in one worktree.

    `send` is called with the reply at most once, before anything slow is recorded.
    """

    def __init__(
        self,
        event: HookEvent,
        repository: Repository,
        conversation: Conversation,
        send: Callable[[str], None],
    ) -> None:
        self._event, self._repository, self._send = event, repository, send
        self._conversation, self._reader = conversation, conversation.reader
        self._reported = ReportedItems.for_event(event, repository)
        # This conversation's baseline says what to check. The shared one says whose edit it is.
        self._own_baseline = Baseline(self._reported.folder)
        self._shared_baseline = Baseline(ReportedItems(repository).folder)
        self.has_replied = False
        self._opening = ""
        self._opening_ids: Sequence[str] | None = None
        self._rule_lines: list[str] | None = None
        self._team = TeamNotes(event, self._reported, _KNOWN)
        self._answer: list[str] = []
        self._partial_reports: list[CheckReport] = []
        self._usage = UsageTracker(expiring=False)

    def handle(self, workspace: Workspace) -> None:
        """Reply to the event, then log it."""
        event, is_indexing = self._event, background.is_indexing(self._repository)
        summary = event.last_summary_offset()
        if event.is_context_lost or (summary and self._reported.claim(_SUMMARY, str(summary))):
            self._reported.forget(
                _OPENING, _KNOWN, _FINDING, _GAP, *rule_news.FORGOTTEN_WITH_CONTEXT
            )
            self._reported.claim(_COMPACTED)
        if event.kind == "start":
            self._reported.drop_old_conversations()
        # The opening context also goes out at a prompt, in case the hook missed the start, and at
        # any event after a compaction, which not every host follows with a start.
        is_opening = event.kind in ("start", "prompt") or self._reported.has(_COMPACTED)
        try:
            if not is_indexing:
                self._answer = self._team.answer_prompt(workspace)
            if is_opening and event.accepts_context and not is_indexing:
                self._prepare_opening(workspace)
            if event.kind == "edit":
                self._after_edit(workspace, is_indexing)
            elif event.kind == "shell":
                self._after_shell(workspace, is_indexing)
            elif event.kind == "read" and not is_indexing:
                self._prepare_rule_news(workspace, relative_paths(self._repository, event))
                self._after_read(workspace)
            self._prepare_rule_news(workspace)
        finally:
            self._reply([])
            self._record_prompt(workspace, is_indexing)
        if event.kind in ("start", "prompt"):
            self._skip_earlier_edits()
        self._usage.finish(_USAGE_WAIT_SECONDS)
        if event.kind == "start" and is_expiry_due(context_of(workspace)):
            background.expire_later(self._repository, workspace.agent)

    def report_unchecked(self, reason: str = _STILL_INDEXING) -> None:
        """Tell the agent that its edit was not checked, since silence would look like a pass."""
        is_edit = self._event.kind in ("edit", "shell")
        if is_edit and not self.has_replied and self._reported.claim(_GAP, reason):
            self._reply([wording.unchecked_line(reason, self._reader)])

    def report_partial(self) -> bool:
        """Tell the agent what an unfinished check has found, and return whether there is one."""
        if not self._partial_reports or self.has_replied:
            return False
        report = self._partial_reports[-1]
        findings = self._claim_findings([f for f in report.findings if f.kind != "collides"])
        self._reply([*wording.finding_lines(findings), *self._claim_gap_lines(report)])
        return True

    def _claim_findings(self, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings that the conversation has not been told, and mark them as told."""
        new_ids = {id for id in {f.id for f in findings} if self._reported.claim(_FINDING, id)}
        return [each for each in findings if each.id in new_ids]

    def _claim_gap_lines(self, report: CheckReport) -> list[str]:
        gaps = [reason for reason in report.incomplete if self._reported.claim(_GAP, reason)]
        return [wording.incomplete_line(reason, self._reader) for reason in gaps]

    def _reply(self, lines: Sequence[str]) -> None:
        note = wording.format_note([*lines, *(self._rule_lines or ()), *self._answer], self._reader)
        context = "\n\n".join(filter(None, (note, self._opening)))
        if context and not self.has_replied:
            self.has_replied = True
            self._send(self._event.format_reply(context))

    def _prepare_rule_news(self, workspace: Workspace, paths: Sequence[str] = ()) -> None:
        """Prepare the lines on new and unconfirmed rules, once, for the reply that is to come."""
        if self._rule_lines is None and not self.has_replied:
            self._rule_lines = []
            news = rule_news.RuleNews(self._event, self._reported, context_of(workspace))
            # The check reports broken settings and memory, and must not be lost to them here.
            with suppress(CodegraphError):
                self._rule_lines = news.lines(paths[:_MAX_LOGGED_FILES], self._opening_ids)

    def _record_usage(self, workspace: Workspace, paths: Iterable[str], ids: Iterable[str]) -> None:
        self._usage.record_read(context_of(workspace), paths, ids)

    def _prepare_opening(self, workspace: Workspace) -> None:
        """Prepare the opening context, unless the conversation already has it."""
        if self._reported.has(_OPENING):
            return
        context = workspace.context(budget=_OPENING_BUDGET)
        if not self._reported.claim(_OPENING):
            return
        for id in context.ids:
            self._reported.claim(_KNOWN, id)
        self._opening = wording.format_opening(context.text, self._reader)
        self._opening_ids = context.ids
        if self._event.kind in ("start", "prompt"):  # After a tool it goes out with the note.
            self._prepare_rule_news(workspace)
            self._reply([])
        self._record_usage(workspace, (), context.ids)
        if context.ids and self._reported.claim(_LOGGED, "start"):
            summary = f"Began {'a subtask' if self._event.subagent else 'a conversation'}"
            _log(workspace, summary, action="start", retrieved=context.ids)

    def _record_prompt(self, workspace: Workspace, is_indexing: bool) -> None:
        """Log the user's prompt, and record the correction in it, if any."""
        prompt = self._event.prompt.strip()
        if prompt and self._reported.claim(_LOGGED, f"prompt {self._event.turn} {prompt}"):
            _log(
                workspace,
                "Was given a prompt",
                action="prompt",
                query=wording.shorten_prompt(prompt),
            )
            if is_indexing:
                background.capture_later(
                    self._repository, self._conversation, self._event.session, prompt
                )
            else:
                workspace.capture_correction(prompt)

    def _after_read(self, workspace: Workspace) -> None:
        """Report the rules and traces that guard the files that were read."""
        paths = relative_paths(self._repository, self._event)[:_MAX_READ_FILES]
        lines = self._team.after_read(workspace, paths)
        retrieved: dict[str, list[str]] = {}
        for path in paths:
            try:
                report = find_guards(context_of(workspace), path, self._event.lines, _MAX_TRACES)
            except UserError:
                continue  # It is excluded from the graph.
            path_rules = [rule for rule in report.rules if rule.paths][:_MAX_RULES]
            # The limit came first, or each read of the file would report less important traces.
            rules = [rule for rule in path_rules if self._reported.claim(_KNOWN, rule.id)]
            traces = [trace for trace in report.traces if self._reported.claim(_KNOWN, trace.id)]
            lines += wording.guard_lines(path, rules, traces, report.more_traces)
            retrieved[path] = [*(rule.id for rule in rules), *(trace.id for trace in traces)]
        self._reply(lines)
        self._record_usage(workspace, retrieved, [id for ids in retrieved.values() for id in ids])
        for path, ids in retrieved.items():
            if ids:
                _log(workspace, f"Read {path}", action="read", targets=[path], retrieved=ids)

    def _skip_earlier_edits(self) -> None:
        """Save the current state, so that no shell command is blamed for earlier edits."""
        current = stamp_uncommitted_files(self._repository)
        self._shared_baseline.save(current)
        Editors(self._repository).forget_finished(current)
        if self._own_baseline.changed_files(current) is None:
            self._own_baseline.save(current)

    def _after_edit(self, workspace: Workspace, is_indexing: bool) -> None:
        paths = relative_paths(self._repository, self._event)
        if paths or not self._event.files:
            current = stamp_uncommitted_files(self._repository)
            self._shared_baseline.save(current)
            self._check(workspace, is_indexing, paths)
            if not is_indexing:
                self._own_baseline.save(current)

    def _after_shell(self, workspace: Workspace, is_indexing: bool) -> None:
        current = stamp_uncommitted_files(self._repository)
        changes = self._own_baseline.changed_files(current)
        named = filter_named_paths(current if changes is None else changes, self._event)
        if self._is_own_worktree(workspace):
            unattributed = self._shared_baseline.changed_files(current)
            candidates = named if unattributed is None else unattributed
            written = [path for path in candidates if path in current]
            self._shared_baseline.save(current)
            self._check(workspace, is_indexing, written)
        elif named:
            self._check(workspace, is_indexing, [path for path in named if path in current])
        if not is_indexing:
            self._own_baseline.save(current)

    def _is_own_worktree(self, workspace: Workspace) -> bool:
        """Return whether the worktree's uncommitted changes are this agent's.

        In another worktree they are someone else's, unless the command names the files.
        """
        root, home = self._repository.root, self._conversation.home
        if home is None and not any(map(root.is_relative_to, self._event.folders)):
            return False
        owner = worktree_agent(self._repository)
        return str(root) == home or (owner or "").casefold() in ("", workspace.agent)

    def _check(self, workspace: Workspace, is_indexing: bool, paths: Sequence[str]) -> None:
        """Report the new findings, and log the edit of `paths`."""
        Editors(self._repository).record(workspace.agent, paths)
        if is_indexing:
            self.report_unchecked()
            for path in self._claim_unlogged(paths, ()):
                _log(workspace, self._edit_summary(path, ()), action="edit")
            return
        context_of(workspace).keep_partial_report = self._partial_reports.append
        try:
            report, team_lines = self._team.after_edit(workspace, paths)
        except CodegraphError as error:
            self.report_unchecked(error.message)
            raise
        self._prepare_rule_news(workspace, paths)
        # A finding that was fixed is reported again if it comes back.
        self._reported.keep_only(_FINDING, (each.id for each in report.findings))
        new_findings, gap_lines = (
            self._claim_findings(report.findings),
            self._claim_gap_lines(report),
        )
        self._reply([*wording.finding_lines(new_findings), *gap_lines, *team_lines])
        changed = report.summary.changed
        retrieved = list(dict.fromkeys(each.trace for each in new_findings if each.trace))
        retrieved += self._team.told_traces
        for path in self._claim_unlogged(paths, changed):
            summary = self._edit_summary(path, changed)
            _log(workspace, summary, action="edit", targets=[path], retrieved=retrieved)

    def _claim_unlogged(self, paths: Sequence[str], changed: Sequence[Changed]) -> list[str]:
        """Return the files that the edit wrote or removed, and mark them as logged.

        Files that another copy of the hook has logged are left out.
        """
        root, folders = self._repository.root, tuple(f"{path}/" for path in paths)
        written = [path for path in paths if os.path.isfile(root / path)]
        touched = [each.path for each in changed if f"{each.path}/".startswith(folders)]

        def is_new(path: str) -> bool:
            state = (root / path).stat().st_mtime_ns if (root / path).exists() else None
            return self._reported.claim(_LOGGED, f"edit {path} {state}")

        return list(filter(is_new, list(dict.fromkeys((*written, *touched)))[:_MAX_LOGGED_FILES]))

    def _edit_summary(self, path: str, changed: Sequence[Changed]) -> str:
        if not (self._repository.root / path).exists():
            return f"Deleted {path}"
        return wording.edit_summary(path, changed)


def _log(workspace: Workspace, summary: str, **details: Any) -> None:
    """Log what the agent did. If memory cannot be written, warn and continue."""
    try:
        workspace.note(summary, **details)
    except CodegraphError as error:
        context_of(workspace).warn(f"this was not logged: {error.message}")
