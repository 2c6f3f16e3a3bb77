"""Mines a long history in a detached process of low priority, so that no hook waits for it.

There is one such process for an index. It stands back while a command mines at full priority, and
ends once the index is gone. If it is killed, its finished batches stay, and the next hook starts
another.
"""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from codegraph.base import processes
from codegraph.base.sqlite import try_lock
from codegraph.git.blobs import BlobReader
from codegraph.git.repository import Repository, neutral_environment
from codegraph.index.indexer import Indexer
from codegraph.index.store import IndexOutdated, IndexStore
from codegraph.traces.backlog import mining_lock
from codegraph.traces.history import History, MiningLimit

_NICENESS = 10
_LOCK_SECONDS = 0.5


class _StandBack(Exception):
    """Raised between two batches if another process mines, or if the index is gone."""


def _running_lock(index_file: Path) -> Path:
    return index_file.with_name(f"{index_file.name}.background")


def _is_held(lock: Path, seconds: float = 0) -> bool:
    with try_lock(lock, seconds) as is_free:
        return not is_free


def ensure_running(repository: Repository, index_file: Path, head: str) -> bool:
    """Start the process unless it runs already, and return whether it may be relied on."""
    if not processes.may_leave_running():
        return False
    if not _is_held(_running_lock(index_file)):
        command = processes.python_command(mine_history, str(index_file), head)
        try:
            processes.start_detached(
                command, stdin=b"", cwd=repository.root, env=neutral_environment()
            )
        except OSError:
            return False
    return True


def mine_history(index: str, head: str) -> None:
    """Mine all that `head` reaches into an index that exists. It never creates one."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(_NICENESS)
    file, repository = Path(index), Repository.discover(Path.cwd())
    inode = file.stat().st_ino

    def is_there() -> bool:
        return file.exists() and file.stat().st_ino == inode

    def between_batches(stage: str, done: int, total: int) -> None:
        if not is_there() or _is_held(mining_lock(file)):
            raise _StandBack

    with try_lock(_running_lock(file), _LOCK_SECONDS) as is_alone:
        while is_alone and is_there():
            if _is_held(mining_lock(file), _LOCK_SECONDS) or not is_there():
                continue
            with suppress(_StandBack, IndexOutdated), closing(IndexStore(file)) as store:
                indexer = Indexer(repository, store, BlobReader(repository), between_batches)
                History(repository, indexer, head).catch_up(MiningLimit(is_background=True))
                return
