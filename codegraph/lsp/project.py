"""Watches one worktree that is open in the editor, and checks it whenever something changes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from os.path import commonprefix
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types as lsp

from codegraph.api import Workspace
from codegraph.base.errors import CodegraphError
from codegraph.git.editor_snapshots import EditorSnapshots
from codegraph.lsp import diagnostics
from codegraph.lsp.client import Client
from codegraph.lsp.positions import PositionMapper, read_saved_text
from codegraph.lsp.workers import Worker
from codegraph.model.changes import CheckReport, Finding
from codegraph.operations.editor import EditorEngine, Worktree

T = TypeVar("T")

DEBOUNCE_SECONDS = 0.25
_POLL_SECONDS = 1.0
_POLL_PAUSE_FACTOR = 30  # The pause between polls, as a multiple of the last poll's duration.


class _Stamps(NamedTuple):
    """Values that change whenever git's state or the memory does, or other worktrees may have."""

    git: object = None
    memory: object = None
    others: object = None


class Project:
    """The state of one worktree: its unsaved buffers, latest findings and worker threads."""

    def __init__(self, worktree: Worktree, client: Client) -> None:
        self.worktree, self._client = worktree, client
        self.editor_uris: dict[str, str] = {}
        self.report: CheckReport | None = None
        self.findings: list[Finding] = []
        self.diagnostics: dict[str, list[lsp.Diagnostic]] = {}
        self.paths_ever_reported: set[str] = set()
        self.is_checked = asyncio.Event()
        self._buffers: dict[str, str] = {}  # Only those that differ from the disk.
        self._saved: set[str] = set()
        self._snapshots: EditorSnapshots | None = None
        self._typing_in: str | None = None  # The file whose last edit was one keystroke.
        self._stamps = _Stamps()
        self._last_error = ""
        self._woken = asyncio.Event()
        self._checking: asyncio.Future[Any] | None = None

        def create_engine(checkpoint: Callable[[], None]) -> EditorEngine:
            return EditorEngine(worktree, client.progress, client.warn_once, checkpoint)

        self.quick_worker = Worker(create_engine)
        self._check_worker = Worker(create_engine, [self.quick_worker])
        self.slow_worker = Worker(create_engine, [self.quick_worker, self._check_worker])
        self._tasks: set[asyncio.Future[object]] = set()
        self._preparing: asyncio.Future[object] | None = None
        self.in_background(self._watch())

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.is_checked.set()
        self._publish([], {})
        for worker in (self.quick_worker, self._check_worker, self.slow_worker):
            worker.close()

    def in_background(self, work: Awaitable[object]) -> asyncio.Future[object]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def record_usage(self, path: str) -> None:
        """Record that a file was opened.

        This waits for the first check, by when the history is read and the editor has its answers.
        """

        async def when_checked() -> None:
            await self.is_checked.wait()
            await self.query(self.slow_worker, lambda engine, *_: engine.record_read([path]))

        self.in_background(when_checked())

    def prepare_next_hover(self, work: Callable[[EditorEngine, EditorSnapshots], object]) -> None:
        """Do in the background what a hover had no time for, such as counting all users.

        Only one such job runs at a time, so that they do not pile up.
        """
        if self._preparing is None or self._preparing.done():
            job = self.query(self.slow_worker, lambda engine, snapshots, _: work(engine, snapshots))
            self._preparing = self.in_background(job)

    def snapshots(self) -> EditorSnapshots | None:
        """Return the snapshots to answer from, with the current buffers.

        Return None until the first index is done, and while the settings are invalid.
        """
        if self._snapshots and self._snapshots.buffers != self._buffers:
            self._snapshots = self._snapshots.with_buffers(self._buffers)
        return self._snapshots

    def positions(self) -> PositionMapper:
        return PositionMapper(
            self.worktree.root, dict(self._buffers), self.editor_uris, self._client.encoding
        )

    async def query(
        self, worker: Worker, work: Callable[[EditorEngine, EditorSnapshots, PositionMapper], T]
    ) -> T | None:
        """Run `work` on a worker. Return None on an error, or if the index is not ready."""
        snapshots, positions = self.snapshots(), self.positions()
        if snapshots is None:
            return None
        try:
            return await worker.run(lambda engine: work(engine, snapshots, positions))
        except (CodegraphError, OSError):
            self.schedule_check()  # The watch loop reports the error, once.
            return None

    def update_buffer(self, path: str, text: str) -> None:
        """Store a buffer's new text, and schedule a check."""
        before = self._buffers.get(path, saved := read_saved_text(self.worktree.root / path))
        if text != before:
            self._buffers[path] = text
            if text == saved:
                self._saved.add(path)
            else:
                self._saved.discard(path)
            is_typed = self._client.accepts_updates and _is_keystroke(before or "", text)
            self._typing_in = path if is_typed else None
            self.schedule_check()

    def release_buffer(self, path: str) -> None:
        """Go back to the file on disk, after a save or a close.

        The buffer is dropped at the next refresh, so that no diagnostic flickers.
        """
        self._saved.add(path)
        self._typing_in = None
        self.schedule_check()

    def schedule_check(self) -> None:
        """Schedule a check, and cancel the one that is running."""
        self.is_checked.clear()
        self._woken.set()
        if self._checking:
            self._checking.cancel()

    async def _watch(self) -> None:
        """Check after each edit, and poll for changes made outside the editor."""
        is_woken, pause, clock = True, _POLL_SECONDS, asyncio.get_running_loop().time
        while True:
            started = clock()
            try:
                if await self._refresh(is_polling=not is_woken) or is_woken:
                    await self._check()
                else:
                    pause = max(_POLL_SECONDS, min(10, _POLL_PAUSE_FACTOR * (clock() - started)))
                self._last_error = ""
            except Exception as error:  # Keep watching: the cause may be fixed by the next poll.
                self._report_failure(error)
            if not self._woken.is_set():
                self.is_checked.set()
            is_woken = await self._is_woken_within(_POLL_SECONDS if self._typing_in else pause)
            while is_woken and await self._is_woken_within(DEBOUNCE_SECONDS):
                pass

    async def _is_woken_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), seconds)
        is_woken = self._woken.is_set()
        self._woken.clear()
        return is_woken

    async def _refresh(self, *, is_polling: bool) -> bool:
        """Refresh the snapshots, and return whether a new check is needed.

        Between polls, git is run only if its state has changed or a file was saved.
        """
        before = self._stamps
        worktree = self.worktree
        stamps = _Stamps(worktree.git_stamp(), worktree.memory_stamp(), worktree.others_stamp())
        earlier, saved = self._snapshots and self._snapshots.saved, set(self._saved)
        needs_check = stamps.memory != before.memory or (is_polling and self._typing_in is not None)
        needs_check |= stamps.others != before.others
        if is_polling:
            self._typing_in = None
        if is_polling or saved or earlier is None or stamps != before:
            self._snapshots = await self._check_worker.run(
                lambda engine: engine.refresh_files(earlier)
            )
            for path in saved & self._saved:
                self._buffers.pop(path, None)
                self._saved.remove(path)
            if self._snapshots is not earlier or stamps.memory != before.memory:
                needs_check = True
                self._client.refresh_lenses()
        self._stamps = stamps
        return needs_check

    async def _check(self) -> None:
        snapshots, positions = self.snapshots(), self.positions()
        shown, typing = self.findings, self._typing_in
        if snapshots is None or self._woken.is_set():
            return

        def run_check(
            engine: EditorEngine,
        ) -> tuple[CheckReport, list[Finding], dict[str, list[lsp.Diagnostic]]]:
            workspace = Workspace(engine.context_for(snapshots))
            report = workspace.check(snapshots.change, worktrees=True)
            shown_ids = {finding.id for finding in shown}
            # A name or a call that is still being typed is wrong only once the typing stops.
            findings = [
                each
                for each in diagnostics.carry_over_findings(report, shown, positions)
                if each.id in shown_ids
                or not typing
                or typing not in (each.path, each.cause and each.cause.path)
            ]
            return report, findings, diagnostics.to_diagnostics(findings, report.summary, positions)

        checking = self._checking = asyncio.ensure_future(self._check_worker.run(run_check))
        try:
            await asyncio.wait([checking])
        finally:
            checking.cancel()
        if not checking.cancelled():
            self.report, findings, by_path = checking.result()
            self._publish(findings, by_path)

    def _report_failure(self, error: Exception) -> None:
        """Show an error unless it was just shown, and clear the diagnostics."""
        problem = (
            str(error) if isinstance(error, CodegraphError | OSError) else f"failed: {error!r}"
        )
        if problem != self._last_error:
            self._client.show_message(problem, lsp.MessageType.Error)
        self._last_error, self._snapshots, self.report = problem, None, None
        self._publish([], {})

    def _publish(self, findings: list[Finding], by_path: dict[str, list[lsp.Diagnostic]]) -> None:
        before, self.findings, self.diagnostics = self.diagnostics, findings, by_path
        changed = [path for path in {**before, **by_path} if before.get(path) != by_path.get(path)]
        self.paths_ever_reported.update(by_path)
        positions = self.positions()
        self._client.publish({positions.uri(path): by_path.get(path, []) for path in changed})


def _is_keystroke(before: str, after: str) -> bool:
    """Return whether one or two characters were added or removed.

    Two allows for a bracket that the editor closes by itself.
    """
    shorter, longer = sorted((before, after), key=len)
    extra = len(longer) - len(shorter)
    if not 0 < extra <= 2:
        return False
    start = len(commonprefix((shorter, longer)))  # noqa: RUF071
    return longer[start + extra :] == shorter[start:]
