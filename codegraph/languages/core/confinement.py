"""Reads files in a child process that has limits on its time and its memory.

Only a separate process can enforce them. Some grammars crash on deep nesting, and a few kilobytes
of stray operators can make tree-sitter allocate gigabytes in one step that cannot be interrupted.
"""

import gc
import marshal
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import IO, Any, NamedTuple, TypeVar

from codegraph.base import meanwhile, processes
from codegraph.base.errors import CodegraphError

T = TypeVar("T")
File = tuple[str, bytes]
"""A file's name and its content."""

TOO_SLOW, CRASHED = "took too long to read", "crashed the parser or ran out of memory"
OVERRUNS = (TOO_SLOW, CRASHED)
"""The reasons to skip a file that depend on the machine, and not on the file alone."""

# The limit is on CPU time, so that a busy machine skips no more than an idle one.
_MIN_SECONDS, _SECONDS_PER_BYTE = 2.0, 10 / 1_000_000
_MAX_MEMORY_BYTES = 1_000_000_000
_MAX_FRAMES = 1000


class Overrun(NamedTuple):
    """The result for a file that exceeded a limit or crashed the child."""

    reason: str


def run_confined(task: Callable[[str, bytes], T], files: Sequence[File]) -> list[T | Overrun]:
    """Run a task on each file in a child process, and return the results in order.

    The task must be a module-level function whose result `marshal` can serialize.
    """
    results: list[T | Overrun] = []
    while len(results) < len(files):
        with _borrow_child() as child:
            results += child.run(task, files[len(results) :])
    return results


@contextmanager
def children_for_threads(count: int) -> Iterator[None]:
    """Keep a child ready for each of some threads. Until those start, one can still be forked."""
    try:
        with ExitStack() as borrowed:
            for _ in range(count):
                borrowed.enter_context(_borrow_child())
        yield
    finally:
        stop_idle_children()


class _Child:
    """A child process that serves requests until its input is closed."""

    def __init__(self) -> None:
        self.has_ended = False
        if may_fork():
            self._fork()
        else:
            self._spawn()
        meanwhile.do_one()
        if _receive(self._responses) is None:
            self.stop()
            raise CodegraphError("The process that parses files did not start.")

    def _fork(self) -> None:
        """Start the child by forking. A new interpreter would add a third to the hook's time."""
        (requests, request_writer), (responses, response_writer) = os.pipe(), os.pipe()
        with warnings.catch_warnings(action="ignore"):  # `may_fork` has checked the threads.
            pid = os.fork()
        if not pid:
            try:
                _detach_from_parent(requests, response_writer)
                _serve_requests(os.fdopen(requests, "rb"), os.fdopen(response_writer, "wb"))
            finally:
                os._exit(0)
        os.close(requests)
        os.close(response_writer)
        self._requests: IO[bytes] = os.fdopen(request_writer, "wb")
        self._responses: IO[bytes] = os.fdopen(responses, "rb")
        self._kill: Callable[[], None] = lambda: os.kill(pid, signal.SIGKILL)
        self._wait: Callable[[], int] = lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _spawn(self) -> None:
        # On Windows, nobody can delete the folder that a process is in.
        command = processes.python_command(serve)
        process = processes.start(command, cwd=sys.prefix, stderr=processes.DEVNULL)
        assert process.stdin and process.stdout
        self._requests, self._responses = process.stdin, process.stdout
        self._kill, self._wait = process.kill, process.wait

    def run(self, task: Callable[[str, bytes], T], files: Sequence[File]) -> Iterator[T | Overrun]:
        """Yield the task's result for each file.

        Stop at the first overrun, which ends the child.
        """
        jobs = [(*file, _MIN_SECONDS + len(file[1]) * _SECONDS_PER_BYTE) for file in files]
        with suppress(OSError):  # If it has ended, the lack of an answer says so.
            _send(self._requests, (task.__module__, task.__name__, jobs))
        meanwhile.do_all()
        for file in files:
            response = _receive(self._responses)
            if response is None:
                yield Overrun(_exit_reason(self._close()))
                return
            # A task that raised is run again here, for the error and its traceback.
            yield response[0] if response else task(*file)

    def is_alive(self) -> bool:
        with suppress(OSError):
            _send(self._requests, ())
        return _receive(self._responses) is not None

    def stop(self) -> None:
        if not self.has_ended:
            with suppress(ProcessLookupError):
                self._kill()
            self._close()

    def _close(self) -> int:
        self.has_ended = True
        self._responses.close()
        with suppress(OSError):
            self._requests.close()
        with suppress(ChildProcessError):  # Our caller may collect every child itself.
            return self._wait()
        return 0


_idle: dict[int, list[_Child]] = {}  # By the process that started them.


def stop_idle_children() -> None:
    """Stop the idle children now, so that they do not briefly outlive this process."""
    with suppress(IndexError):
        while True:
            _idle.get(os.getpid(), []).pop().stop()


@contextmanager
def _borrow_child() -> Iterator[_Child]:
    """Borrow an idle child or start one, so that no thread waits for another."""
    idle, child = _idle.setdefault(os.getpid(), []), None
    with suppress(IndexError):
        while not (candidate := idle.pop()).is_alive():
            candidate.stop()
        child = candidate
    child = child or _Child()
    try:
        yield child
    except BaseException:
        child.stop()
        raise
    if not child.has_ended:
        idle.append(child)


def may_fork() -> bool:
    """Return whether it is safe to fork.

    Another thread may hold a lock that the child needs. The hook's watchdog timer only sleeps.
    """
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    return hasattr(os, "fork") and all(isinstance(each, threading.Timer) for each in others)


def _exit_reason(status: int) -> str:
    if sys.platform == "win32":
        return TOO_SLOW if status == 1 else CRASHED
    if -status == signal.SIGPROF:
        return TOO_SLOW
    # tree-sitter does not check whether it got the memory that it asked for.
    if -status in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP):
        return CRASHED
    raise CodegraphError("The process that parses files was stopped from outside.")


def _send(pipe: IO[bytes], message: Any) -> None:
    marshal.dump(marshal.dumps(message), pipe)  # As one run of bytes, which is read in one go.
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    with suppress(EOFError, OSError):
        return marshal.loads(marshal.load(pipe))
    return None


def serve() -> None:
    """Serve requests from standard input. This is the entry point of a spawned child."""
    _serve_requests(sys.stdin.buffer, sys.stdout.buffer)


def _serve_requests(requests: IO[bytes], responses: IO[bytes]) -> None:
    _limit_this_process()
    _send(responses, ())
    while (request := _receive(requests)) is not None:
        if not request:
            _send(responses, ())
            continue
        module, name, jobs = request
        for *file, seconds in jobs:
            response: tuple[object, ...] = ()
            _set_time_limit(seconds)
            try:
                response = (getattr(import_module(module), name)(*file),)
            except MemoryError:
                os.abort()
            except Exception:
                pass
            _set_time_limit(0)
            _send(responses, response)


def _detach_from_parent(*keep: int) -> None:
    """Detach a forked child from its parent's files and objects.

    Inherited descriptors would keep the parent's pipes open, and collecting inherited garbage would
    close its connections.
    """
    gc.freeze()
    devnull = os.open(os.devnull, os.O_RDWR)
    for descriptor in {*map(int, os.listdir("/dev/fd"))}.difference(keep):
        with suppress(OSError):  # One above our limit is a tool's, such as a profiler's.
            os.dup2(devnull, descriptor)


def _limit_this_process() -> None:
    gc.set_threshold(50_000)
    frame, depth = sys._getframe(), 0
    while frame.f_back:
        frame, depth = frame.f_back, depth + 1
    sys.setrecursionlimit(depth + _MAX_FRAMES)  # Independent of the caller's depth.
    if sys.platform == "win32":
        return
    import resource

    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Only Linux has that file, and enforces this limit. A lower one that is set already stands.
    with suppress(OSError, ValueError), open("/proc/self/statm", "rb") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + _MAX_MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _set_time_limit(seconds: float) -> None:
    """Arrange for this process to be killed after some seconds. 0 cancels the timer."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
        return
    import faulthandler

    faulthandler.cancel_dump_traceback_later()
    if seconds:  # Wall-clock time, and exit status 1.
        faulthandler.dump_traceback_later(seconds * 3, exit=True)
