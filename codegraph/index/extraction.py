"""Spreads extraction over every core.

The workers are plain subprocesses. `multiprocessing` would either fork a process that has threads,
or import the caller's main module again.
"""

import marshal
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue

from codegraph.errors import CodegraphError
from codegraph.git.repository import Repository
from codegraph.index.packing import Packed
from codegraph.index.worker import Job

_BATCH = 24
_MOST_WORKERS = 16
_START = "import sys; sys.path[:] = sys.argv[1:]; from codegraph.index.worker import serve; serve()"


def extract_in_parallel(jobs: Sequence[Job], repository: Repository) -> Iterator[list[Packed]]:
    batches = [list(jobs[start : start + _BATCH]) for start in range(0, len(jobs), _BATCH)]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    workers = [_Worker(repository) for _ in range(min(cores, len(batches), _MOST_WORKERS))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(batch: list[Job]) -> list[Packed]:
        worker = idle.get()
        try:
            return worker.extract(batch)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        for done in as_completed(threads.submit(run, batch) for batch in batches):
            yield done.result()
    finally:
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, repository: Repository) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _START, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._send((str(repository.root), dict(repository.environment)))

    def _send(self, message: tuple[str, dict[str, str]] | list[Job]) -> None:
        assert self._process.stdin
        self._process.stdin.write(marshal.dumps(message))
        self._process.stdin.flush()

    def extract(self, batch: list[Job]) -> list[Packed]:
        assert self._process.stdout and self._process.stderr
        try:
            self._send(batch)
            return [Packed(*row) for row in marshal.loads(marshal.load(self._process.stdout))]
        except (EOFError, OSError):
            said = self._process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CodegraphError(f"An indexing worker stopped: {said or 'it was killed'}") from None

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
