"""Fills the time in which a command waits for a child process with work that it needs later.

A check waits for git and for the parser several times, and most of its own time goes into imports.
"""

import threading
from collections import deque
from collections.abc import Callable

_tasks: deque[Callable[[], object]] = deque()


def _is_main_thread() -> bool:
    """Tell whether tasks may run here. Two threads that import at once can block each other."""
    return threading.current_thread() is threading.main_thread()


def add(*tasks: Callable[[], object]) -> None:
    """Queue tasks that only fill a cache, so that it does not matter when or whether they run."""
    if _is_main_thread():
        _tasks.extend(tasks)


def do_one() -> None:
    """Run the next task, during a short wait."""
    if _tasks and _is_main_thread():
        _tasks.popleft()()


def do_all() -> None:
    """Run all the tasks, during the last wait."""
    for _ in range(len(_tasks)):
        do_one()
