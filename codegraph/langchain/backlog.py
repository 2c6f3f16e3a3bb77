"""Keeps the runs that could not be recorded, and tries them again until memory is back.

The TypeScript SDK does the same in backlog.ts, since what it lacks may be codegraph itself.
"""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from codegraph.agents.middleware.steps import RunWrite
from codegraph.base.text import format_count, one_line
from codegraph.operations.runs import RecordedRun

MAX_RUNS = 500
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 60


class Backlog:
    """The unrecorded runs of one agent, oldest first. `report_loss` is told of any that is lost."""

    def __init__(self, report_loss: Callable[[str], None]) -> None:
        self._report_loss = report_loss
        self._writes: deque[RunWrite] = deque()
        self._changed = threading.Condition()
        self._sender: threading.Thread | None = None
        self._is_closed = self._is_memory_back = self._closes_at_exit = False

    def record(self, write: RunWrite, seconds: float) -> RecordedRun:
        """Record a run. If that fails or takes too long, keep the run and raise the error."""
        try:
            recorded = write().result(seconds)
        except Exception:
            self._keep(write)
            raise
        with self._changed:
            self._is_memory_back = bool(self._writes)
            self._changed.notify()
        return recorded

    def close(self) -> None:
        """Try once more, and report the runs that are lost."""
        with self._changed:
            self._is_closed, sender = True, self._sender
            self._changed.notify()
        if sender:
            sender.join()

    def _keep(self, write: RunWrite) -> None:
        with self._changed:
            if self._is_closed:
                return
            if len(self._writes) >= MAX_RUNS:
                self._report_loss(f"this run is lost, since {MAX_RUNS} others wait to be recorded.")
                return
            self._writes.append(write)
            if not self._sender:
                sender = threading.Thread(target=self._send_until_done, daemon=True)
                sender.start()
                self._sender = sender
            if not self._closes_at_exit:
                self._closes_at_exit = True
                # By the time of `atexit`, a thread pool takes no more jobs. This comes earlier.
                with suppress(RuntimeError):  # The program is exiting already.
                    threading._register_atexit(self.close)  # type: ignore[attr-defined]  # noqa: SLF001

    def _send_until_done(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._is_memory_back, pause)
                is_last, is_memory_back = self._is_closed, self._is_memory_back
                self._is_memory_back = False
            failure = self._send_all()
            with self._changed:
                if is_last and self._writes:
                    runs = format_count(len(self._writes), "run")
                    self._report_loss(f"{runs} could not be recorded: {one_line(str(failure))}")
                    self._writes.clear()
                if not self._writes:
                    self._sender = None
                    return
                if failure and is_memory_back:  # The fault is that run's, so the others go first.
                    self._writes.rotate(-1)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _send_all(self) -> Exception | None:
        """Record the runs up to the first that fails, and return its error."""
        while self._writes:
            try:
                self._writes[0]().result()
            except Exception as error:
                return error
            self._writes.popleft()
        return None
