"""Runs slow work in a detached process, so that nobody waits for a large repository."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from codegraph.agents.hooks.conversations import Conversation
from codegraph.api import Workspace, context_of
from codegraph.base import processes
from codegraph.git.repository import Repository, neutral_environment
from codegraph.operations.retention import expire_daily

_HEARTBEAT_TIMEOUT_SECONDS = 30  # An indexer with no heartbeat for this long was killed.


def _heartbeat_file(repository: Repository) -> Path:
    return repository.data_dir / "index" / "building"


def is_indexing(repository: Repository) -> bool:
    try:
        age = time.time() - _heartbeat_file(repository).stat().st_mtime
        return age < _HEARTBEAT_TIMEOUT_SECONDS
    except OSError:
        return False


def start_indexing(repository: Repository) -> None:
    if is_indexing(repository):
        return
    _heartbeat_file(repository).parent.mkdir(parents=True, exist_ok=True)
    _heartbeat_file(repository).touch()
    _start_job(repository, _index_job)


def capture_later(
    repository: Repository, conversation: Conversation, session: str, prompt: str
) -> None:
    """Record a prompt's correction in the background, since that has to wait for the index."""
    _start_job(repository, _capture_job, json.dumps([conversation, session, prompt]))


def expire_later(repository: Repository, reader: str) -> None:
    """Run the daily expiry of memory in the background."""
    _start_job(repository, _expire_job, reader)


def _start_job(repository: Repository, job: Callable[[], None], stdin: str = "") -> None:
    # A host waits until the hook's pipes are closed, and may kill the hook's process group.
    processes.start_detached(
        processes.python_command(job),
        stdin=stdin.encode(),
        cwd=repository.root,
        env=neutral_environment(),
    )


def _index_job() -> None:
    heartbeat = _heartbeat_file(Repository.discover(Path.cwd()))

    def progress(stage: str, done: int, total: int) -> None:
        if not heartbeat.parent.exists():
            sys.exit()  # `uninstall` has deleted the index, and it must not come back.
        with suppress(OSError):
            heartbeat.touch()

    progress("", 0, 0)
    try:
        workspace = Workspace.open(progress=progress)
        context_of(workspace).limit_mining(None)  # No edit is checked until this job ends.
        workspace.index()
    finally:
        heartbeat.unlink(missing_ok=True)


def _capture_job() -> None:
    conversation, session, prompt = json.load(sys.stdin)
    workspace = Conversation(*conversation).open_workspace(Repository.discover(Path.cwd()), session)
    workspace.capture_correction(prompt)


def _expire_job() -> None:
    expire_daily(context_of(Workspace.open(agent=sys.stdin.read())))
