"""Runs an agent's hook once, within a time limit."""

import os
import sys
import threading
import time
from collections.abc import Callable

from codegraph.agents.hooks.already_reported import ReportedItems
from codegraph.agents.hooks.changed_files import Baseline, stamp_uncommitted_files
from codegraph.agents.hooks.payloads import HookEvent
from codegraph.agents.hooks.worktrees import find_shell_worktrees, find_worktree
from codegraph.base.errors import UserError
from codegraph.git.repository import Repository
from codegraph.model import MINING_STAGE
from codegraph.settings import read_settings

_MAX_INDEXING_SECONDS = 1.5
_HISTORY_SECONDS = 1
_POSTPONED = "postponed"


def run_hook(event: HookEvent, agent: str | None, warn: Callable[[str], None]) -> None:
    """Handle an event and print the reply, if any. Exit the process if that takes too long."""
    started = time.monotonic()
    if event.kind in ("shell", "read") and not event.accepts_context:
        _postpone(event)
        return
    if event.kind == "shell":
        for worktree in filter(lambda each: _has_changed(each, event), find_shell_worktrees(event)):
            if _handle_in_worktree(event, worktree, agent, warn, started):
                return
        if not event.files:
            return
        event = event._replace(kind="read")
    repository = find_worktree(event)
    if repository is None:
        return
    reported = ReportedItems.for_event(event, repository)
    if event.kind == "read" and reported.has(_POSTPONED):
        reported.keep_only(_POSTPONED, ())
        shell_event = event._replace(kind="shell")
        if _has_changed(repository, event) and _handle_in_worktree(
            shell_event, repository, agent, warn, started
        ):
            return
    _handle_in_worktree(event, repository, agent, warn, started)


def _postpone(event: HookEvent) -> None:
    """Make the next read check what changed. An edit or a shell command does so anyway."""
    for repository in find_shell_worktrees(event):
        if _has_changed(repository, event):
            ReportedItems.for_event(event, repository).claim(_POSTPONED)


def _has_changed(repository: Repository, event: HookEvent) -> bool:
    current = stamp_uncommitted_files(repository)
    changes = Baseline(ReportedItems.for_event(event, repository).folder).changed_files(current)
    return bool(current if changes is None else changes)


def _handle_in_worktree(
    event: HookEvent,
    repository: Repository,
    agent: str | None,
    warn: Callable[[str], None],
    started: float,
) -> bool:
    """Handle the event in one worktree, and return whether the agent got a reply."""
    # Imported here, so that a shell command that changed nothing does not wait for them.
    from codegraph.agents.hooks import background
    from codegraph.agents.hooks.conversations import load_or_start_conversation
    from codegraph.agents.hooks.handler import EventHandler
    from codegraph.api import context_of

    conversation = load_or_start_conversation(event, repository, agent)
    handler = EventHandler(event, repository, conversation, lambda reply: print(reply, flush=True))
    try:
        seconds = min(read_settings(repository.root).timeout, threading.TIMEOUT_MAX)
    except UserError as error:
        handler.report_unchecked(error.message)
        raise

    def give_up(*reason: str) -> None:
        try:
            if handler.report_partial():
                warn("it took too long, so the check was cut short.")
            else:
                background.start_indexing(repository)
                handler.report_unchecked(*reason)
                warn("it took too long, and the index is catching up in the background.")
            sys.stderr.flush()
        finally:
            os._exit(0)  # The partial index is kept, and workers exit when their pipes close.

    def progress(stage: str, done: int, total: int) -> None:
        is_late = time.monotonic() - started > _MAX_INDEXING_SECONDS
        if is_late and done < total and stage != MINING_STAGE:  # Mining has a limit of its own.
            give_up()

    watchdog = threading.Timer(seconds, give_up, [f"It took over {seconds:g} s."])
    watchdog.start()
    try:
        workspace = conversation.open_workspace(repository, event.session, progress, warn)
        context_of(workspace).limit_mining(min(_HISTORY_SECONDS, seconds / 5))
        handler.handle(workspace)
    finally:
        watchdog.cancel()
        watchdog.join()  # If it has marked findings as told, it must get to print them.
    return handler.has_replied
