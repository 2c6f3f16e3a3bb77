"""One run of an agent's hook, within the time that an agent can be kept waiting."""

import os
import sys
import threading
import time
from collections.abc import Callable

from codegraph.config import read_settings
from codegraph.errors import UserError
from codegraph.hosts import background
from codegraph.hosts.attendant import Attendant
from codegraph.hosts.calls import Call
from codegraph.hosts.worktrees import worktree_of
from codegraph.workspace import Workspace
from codegraph.workspace.readers import reader_for

_INDEXING_SECONDS = 1.5


def answer(call: Call, agent: str | None, warn: Callable[[str], None]) -> None:
    """Prints the reply, if there is one. Ends the process if it takes too long."""
    started = time.monotonic()
    repository = worktree_of(call)
    if repository is None:
        return
    attendant = Attendant(call, repository, lambda reply: print(reply, flush=True))
    try:
        seconds = min(read_settings(repository.root).timeout, threading.TIMEOUT_MAX)
    except UserError as error:
        attendant.excuse(error.message)
        raise

    def give_up(*reason: str) -> None:
        try:
            background.start_indexing(repository)
            attendant.excuse(*reason)
            warn("it took too long, and the index is catching up in the background.")
            sys.stderr.flush()
        finally:
            os._exit(0)  # What was indexed so far is kept, and the workers end with their pipes.

    def progress(doing: str, done: int, total: int) -> None:
        if done < total and time.monotonic() - started > _INDEXING_SECONDS:
            give_up()

    watchdog = threading.Timer(seconds, give_up, [f"It took over {seconds:g} s."])
    watchdog.start()
    try:
        reader = reader_for(repository, agent, call.host)
        workspace = Workspace.open(
            repository.root, reader, session=call.session or None, progress=progress, warn=warn
        )
        attendant.attend(workspace)
    finally:
        watchdog.cancel()
