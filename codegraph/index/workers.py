"""Spreads batches of work over every core.

`multiprocessing` would either fork a process that has threads, or import the caller's main module
again. So each core gets a thread, which waits for a plain child process.
"""

import gc
import marshal
import os
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from codegraph.base import meanwhile, processes
from codegraph.base.errors import CodegraphError
from codegraph.git.repository import Repository
from codegraph.languages.core.confinement import children_for_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_WORKERS = 16
# The threads go on with these while the caller stores results. More would only hold memory.
_BATCHES_AHEAD_PER_THREAD = 8


def in_confined_children(
    run: Callable[[Item], Result], batches: Iterable[Item], count: int
) -> Generator[Result, None, None]:
    """Call `run`, which hands its work to a confined child, on each of `count` batches.

    Yield each result as it is ready.
    """
    threads = _workers_for(count)
    with children_for_threads(threads):
        yield from _in_threads(run, batches, threads)


def in_parallel(
    task: Callable[[Repository, list[Item]], Result],
    items: Sequence[Item],
    batch_size: int,
    repository: Repository,
) -> Generator[Result, None, None]:
    """Run `task` on batches of the items, and yield each result as it is ready.

    Items and results must be values that `marshal` can write.
    """
    batches = [list(items[at : at + batch_size]) for at in range(0, len(items), batch_size)]
    setup = (task.__module__, task.__name__, str(repository.root), dict(repository.environment))
    workers = [_Worker(setup) for _ in range(_workers_for(len(batches)))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(batch: list[Item]) -> Any:
        worker = idle.get()
        try:
            return worker.ask(batch)
        finally:
            idle.put(worker)

    try:
        yield from _in_threads(run, batches, len(workers))
    finally:
        for worker in workers:
            worker.stop()


def _in_threads(
    run: Callable[[Item], Result], batches: Iterable[Item], count: int
) -> Generator[Result, None, None]:
    threads, pending = ThreadPoolExecutor(count or 1), set[Future[Result]]()
    try:
        for batch in batches:
            pending.add(threads.submit(run, batch))
            if len(pending) >= count * _BATCHES_AHEAD_PER_THREAD:
                done, pending = wait(pending, return_when=FIRST_COMPLETED)
                yield from (each.result() for each in done)
        meanwhile.do_all()
        yield from (each.result() for each in as_completed(pending))
    finally:
        threads.shutdown(cancel_futures=True)


def _workers_for(batches: int) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, batches, _MAX_WORKERS)


def serve() -> None:
    """Answer batches until standard input closes, as it does when the parent dies."""
    gc.set_threshold(50_000)
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError, BrokenPipeError):
        module, name, root, environment = marshal.load(source)
        task = getattr(import_module(module), name)
        repository = Repository(Path(root), Path(), Path(), environment)
        while True:
            # As one run of bytes, which the parent reads in one go.
            marshal.dump(marshal.dumps(task(repository, marshal.load(source))), sink)
            sink.flush()


class _Worker:
    def __init__(self, setup: object) -> None:
        self._process = processes.start(processes.python_command(serve))
        with suppress(OSError):  # If it has ended already, `ask` says why.
            self._send(setup)

    def _send(self, message: Any) -> None:
        assert self._process.stdin
        self._process.stdin.write(marshal.dumps(message))
        self._process.stdin.flush()

    def ask(self, batch: object) -> Any:
        assert self._process.stdout and self._process.stderr
        try:
            self._send(batch)
            return marshal.loads(marshal.load(self._process.stdout))
        except (EOFError, OSError):
            reason = processes.last_line(self._process.stderr.read()) or "it was killed"
            raise CodegraphError(f"An indexing worker stopped: {reason}") from None

    def stop(self) -> None:
        processes.kill(self._process)
