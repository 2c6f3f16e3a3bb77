"""The code actions that the server offers, and the commands that they run."""

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from lsprotocol import types as lsp

from codegraph.api import Workspace
from codegraph.base.errors import UserError
from codegraph.base.text import digest
from codegraph.git.editor_snapshots import EditorSnapshots
from codegraph.lsp.client import Client
from codegraph.lsp.navigation import SHOW
from codegraph.lsp.positions import read_saved_text
from codegraph.lsp.project import Project
from codegraph.model.changes import Finding
from codegraph.operations.editor import EditorEngine
from codegraph.render.chains import short_name
from codegraph.render.editor import EditorText

T = TypeVar("T")

RECORD, DISMISS = "codegraph.record", "codegraph.dismiss"
_FIELDS = {"intent": "Intent", "action": "Action", "justification": "Why"}
_FIELD = re.compile(r"(?ms)^(Intent|Action|Why):(.*?)(?=^(?:Intent|Action|Why):|\Z)")
_DRAFT_POLLS = 7200
_DRAFT_POLL_SECONDS = 0.5


def build_code_actions(
    project: Project, path: str, span: lsp.Range, enclosing_symbol: str | None
) -> list[lsp.CodeAction]:
    """Return the code actions for a range, which is inside `enclosing_symbol` if that is given.

    Only a finding has quick fixes.
    """
    uri, actions = project.positions().uri(path), []

    def offer(title: str, command: str, fixes: lsp.Diagnostic | None, **arguments: str) -> None:
        actions.append(
            lsp.CodeAction(
                title=f"codegraph: {title}",
                kind=lsp.CodeActionKind.QuickFix if fixes else lsp.CodeActionKind.Empty,
                diagnostics=[fixes] if fixes else None,
                command=lsp.Command(
                    title=title, command=command, arguments=[{"uri": uri, **arguments}]
                ),
            )
        )

    for diagnostic in project.diagnostics.get(path, ()):
        if span.start.line <= diagnostic.range.start.line <= span.end.line and diagnostic.data:
            offer(
                f"Show the chain behind this {diagnostic.code}", SHOW, diagnostic, **diagnostic.data
            )
            offer(f"Dismiss this {diagnostic.code}", DISMISS, diagnostic, **diagnostic.data)
    if enclosing_symbol:
        name = short_name(enclosing_symbol)
        if not actions:
            offer(f"Show what {name} reaches", SHOW, None, target=enclosing_symbol)
        line = f"{path}:{span.start.line + 1}"
        offer(f"Record a decision on {name}", RECORD, None, target=line)
    return actions


class Commands:
    """The server's commands. Each takes one argument, and raises `UserError` if it is invalid."""

    def __init__(self, project: Project, client: Client) -> None:
        self._project, self._client = project, client

    async def _run(self, work: Callable[[EditorEngine, EditorSnapshots], T]) -> T:
        snapshots = self._project.snapshots()
        if snapshots is None:
            raise UserError("This repository is not indexed yet.")
        return await self._project.slow_worker.run(lambda engine: work(engine, snapshots))

    def _find_finding(self, arguments: Mapping[str, Any]) -> Finding:
        for finding in self._project.findings:
            if finding.id == arguments.get("finding"):
                return finding
        raise UserError("That finding no longer exists.")

    def _write_scratch_file(self, name: str, text: str) -> Path:
        file = self._project.worktree.scratch_dir / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="replace")
        return file

    async def show(self, arguments: Mapping[str, Any]) -> str:
        """Write a Markdown report on a finding or a symbol, open it, and return its text."""
        finding = self._find_finding(arguments) if "finding" in arguments else None
        worktree, report = self._project.worktree, self._project.report

        def link_to(path: str, line: int | None) -> str:
            relative = Path(os.path.relpath(worktree.root / path, worktree.scratch_dir)).as_posix()
            return quote(relative, errors="replace") + (f"#L{line}" if line else "")

        def write_report(engine: EditorEngine, snapshots: EditorSnapshots) -> str:
            target = str(arguments.get("target"))
            if finding:
                cause_exists = finding.cause and engine.symbols(snapshots, [finding.cause.id])
                enclosing = (
                    engine.enclosing_node(snapshots, finding.path, finding.line) or finding.path
                )
                target = finding.cause.id if finding.cause and cause_exists else enclosing
            if not (details := engine.symbol_details(snapshots, target)):
                raise UserError(f"{target} is not in the graph.")
            if finding and report:
                summary = report.summary
            else:
                summary = engine.likeliest_impact(snapshots, target)
            return EditorText(link_to).report(details, summary, finding)

        text = await self._run(write_report)
        if not self._client.show_document(
            (file := self._write_scratch_file("impact.md", text)).as_uri()
        ):
            self._client.show_message(f"The report is in {file}")
        return text

    async def dismiss(self, arguments: Mapping[str, Any]) -> None:
        """Dismiss a finding, and check again."""
        finding = self._find_finding(arguments)
        reason = str(arguments.get("reason") or "Dismissed in the editor")
        await self._run(
            lambda engine, snapshots: Workspace(engine.context_for(snapshots)).dismiss(
                finding.id, reason, change=snapshots.change
            )
        )
        self._project.schedule_check()
        self._client.show_message(
            f"Dismissed. `codegraph dismiss {finding.id} --undo` restores it."
        )

    async def record(self, arguments: Mapping[str, Any]) -> str | None:
        """Record a decision, and return the id of its trace.

        The protocol cannot ask for text. If none is given, open a draft, as git does for a commit
        message, and return None. The decision is then recorded when the draft is saved.
        """
        target = str(arguments.get("target", ""))
        if any(key in arguments for key in _FIELDS):
            return await self._record(
                target, {key: str(arguments.get(key) or "") for key in _FIELDS}
            )
        header = f"# A decision on {target}. Fill in all three, and save.\n\n"
        draft = self._write_scratch_file(
            f"decision-{digest(target, os.urandom(8).hex())[:6]}.txt",
            header + "".join(f"{label}: \n" for label in _FIELDS.values()),
        )
        if not self._client.show_document(draft.as_uri()):
            self._client.show_message(f"Fill in {draft}, and save it.")
        self._project.in_background(self._record_when_saved(target, draft))
        return None

    async def _record(self, target: str, fields: Mapping[str, str]) -> str:
        intent, action, why = (fields[key] for key in _FIELDS)
        trace = await self._run(
            lambda engine, snapshots: Workspace(engine.context_for(snapshots)).record(
                intent=intent, action=action, justification=why, targets=[target]
            )
        )
        self._project.schedule_check()
        self._client.show_message(f"Recorded as {trace.id}.")
        return trace.id

    async def _record_when_saved(self, target: str, draft: Path) -> None:
        previous = read_saved_text(draft)
        for _ in range(_DRAFT_POLLS):
            await asyncio.sleep(_DRAFT_POLL_SECONDS)
            text = read_saved_text(draft)
            fields = {label: value.strip() for label, value in _FIELD.findall(text or "")}
            if text != previous and all(map(fields.get, _FIELDS.values())):
                try:
                    await self._record(target, {k: fields[label] for k, label in _FIELDS.items()})
                except UserError as error:
                    self._client.show_message(f"{error} The draft is kept.", lsp.MessageType.Error)
                else:
                    draft.unlink(missing_ok=True)
                    return
            previous = text
