"""The `hook` command, which git hooks and coding agents' hooks call.

An error here never blocks the commit or the agent.
"""

import json
import os
import sys
import threading
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from codegraph.agents.hooks import HOSTS
from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.text import one_line
from codegraph.cli.terminal import ProgressBar, new_page, warn

if TYPE_CHECKING:
    from codegraph.model.changes import Change, CheckReport

_HISTORY_SECONDS = 2
_EPILOG = """\
An agent's hook reads the host's JSON on standard input. CODEGRAPH_SKIP=1 skips any hook.

Examples:
  codegraph hook git pre-commit
  codegraph hook agent claude < payload.json"""


def hook_command(parser: ArgumentParser) -> Callable[[Namespace], int]:
    parser.add_argument("caller", choices=("git", "agent"))
    parser.add_argument(
        "event",
        metavar="EVENT|HOST",
        help="for git: pre-commit, post-commit, post-applypatch, post-merge or post-rewrite; "
        f"for agent: {', '.join(HOSTS)}",
    )
    parser.add_argument(
        "details", nargs="*", metavar="ARGUMENT", help="the arguments that git passed"
    )
    parser.add_argument("--stop-status", type=int, default=1, help=SUPPRESS)
    parser.add_argument("--format", choices=("text", "json"), help=SUPPRESS)
    parser.add_argument("--agent", metavar="NAME", help="act as this agent")
    parser.epilog = _EPILOG
    if "agent" in sys.argv:
        parser.error = _warn_and_exit  # type: ignore[method-assign]

    def run(options: Namespace) -> int:
        if os.environ.get("CODEGRAPH_SKIP", "") not in ("", "0"):
            if options.caller == "agent":
                _read_stdin()  # A host reports a hook that leaves its input unread.
            return 0
        try:
            if options.caller == "agent":
                _answer_agent(options)
                return 0
            return options.stop_status if _should_stop(options) else 0
        except Exception as error:
            cause = error.message if isinstance(error, CodegraphError) else repr(error)
            warn(f"nothing was checked: {one_line(cause)}")
            return 0

    return run


def _warn_and_exit(message: str) -> NoReturn:
    """Report a usage error and exit with 0. argparse exits with 2, which blocks the agent."""
    warn(f"nothing was checked: {message}")
    sys.exit(0)


def _read_stdin() -> bytes:
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()


def _answer_agent(options: Namespace) -> None:
    """Read an agent's hook call from standard input, and print the reply."""
    from codegraph.agents.hooks.payloads import parse

    if options.event not in HOSTS:
        raise UserError(f"{options.event!r} is not one of: {', '.join(HOSTS)}.")
    if call := parse(options.event, _read_stdin(), Path(options.folder).absolute()):
        # Most calls are of no interest, and end before the workspace is imported.
        from codegraph.agents.hooks.run import run_hook

        run_hook(call, options.agent, warn)


def _change_to_check(options: Namespace) -> "Change | None":
    """Return the change that this git event should check, or None if there is none."""
    # Imported here, so that an import error is caught too and the commit still goes through.
    from codegraph.git import hook_events
    from codegraph.git.repository import Repository
    from codegraph.model.changes import Change

    is_from_launcher = options.stop_status != 1  # Only the launcher passes --stop-status.
    if is_from_launcher and options.event == "pre-commit":
        return Change.staged()  # Saves a run of git in the most common case.
    repository = Repository.discover(Path(options.folder))
    # The pre-commit tool passes git's arguments in the environment.
    argument = next(iter(options.details), os.environ.get("PRE_COMMIT_REWRITE_COMMAND"))
    change = hook_events.change_at(repository, options.event, argument)
    # Git sets this for its hooks, so a run by hand lacks it.
    is_plain_hook = "GIT_EXEC_PATH" in os.environ and not (options.format or options.agent)
    if change and is_plain_hook and not is_from_launcher:
        from codegraph.git import hooks

        if hooks.launcher_will_check(repository, options.event):
            return None  # Otherwise each finding would print twice.
    return change


def _should_stop(options: Namespace) -> bool:
    """Run the check for a git event, print it, and return whether to stop the commit."""
    change = _change_to_check(options)
    if change is None:
        return False

    from codegraph.api import Workspace, context_of
    from codegraph.settings import read_settings

    progress = ProgressBar()
    workspace = Workspace.open(options.folder, options.agent, progress=progress, warn=warn)
    settings, is_commit = read_settings(workspace.root), options.event == "pre-commit"
    seconds = min(settings.timeout, threading.TIMEOUT_MAX)
    is_quiet = settings.summary != "always"
    partial_reports: list[CheckReport] = []
    context = context_of(workspace)
    context.limit_mining(min(_HISTORY_SECONDS, seconds / 5))
    context.keep_partial_report = partial_reports.append

    def give_up() -> None:
        """Print what has been found so far, and exit."""
        is_stopped = False
        try:
            progress.clear()
            outcome = "nothing was checked"
            if partial_reports:
                outcome = "the check was cut short"
                is_stopped = _print_report(partial_reports[-1], change, options, is_cut_short=True)
                sys.stdout.flush()
            flags = " --staged" if is_stopped else _flags_after_commit(change)
            hint = f"`codegraph check{flags}` runs the check with no time limit"
            warn(f"{outcome}: it took over {seconds:g} s. {hint}.")
            sys.stderr.flush()
        finally:
            # The index keeps its progress, and the workers exit when their pipes close.
            os._exit(options.stop_status if is_stopped else 0)

    watchdog = threading.Timer(seconds, give_up)
    watchdog.start()
    try:
        report = workspace.check(change, summary=settings.summary if is_commit else "never")
    finally:
        watchdog.cancel()
        watchdog.join()  # If it has begun to print, it alone ends the run.
    return _print_report(report, change, options, is_quiet=is_quiet)


def _print_report(
    report: "CheckReport",
    change: "Change",
    options: Namespace,
    *,
    is_quiet: bool = False,
    is_cut_short: bool = False,
) -> bool:
    """Print a check's report, and return whether to stop the commit."""
    from codegraph.base.record import as_json
    from codegraph.render import text

    is_stopped = options.event == "pre-commit" and report.fails()
    # By the time anyone follows a hint, a commit that was not stopped has been made.
    flags = " --staged" if is_stopped else _flags_after_commit(change)
    page = new_page()
    if options.format == "json":
        page.line(json.dumps(as_json(report)))
        sys.stdout.write(str(page))
        return is_stopped
    page.agent = options.agent
    text.write_check(page, report, flags, is_quiet=is_quiet, is_cut_short=is_cut_short)
    if is_stopped:
        page.gap()
        page.line(f'Stopped by fail_on = "{report.fail_on}". CODEGRAPH_SKIP=1 commits anyway.')
    sys.stdout.write(str(page))
    return is_stopped


def _flags_after_commit(change: "Change") -> str:
    """Return the flags that select the change once it is committed."""
    from codegraph.model.changes import revision_of

    return f" --diff {revision_of(change) or 'HEAD~'}"
