"""The commands that set codegraph up in a repository, remove it, and diagnose the set-up."""

import shutil
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from codegraph.agents.hooks import HOSTS, already_reported, background
from codegraph.agents.install import settings
from codegraph.api import Workspace, context_of
from codegraph.base import processes
from codegraph.base.errors import UserError
from codegraph.base.text import format_count
from codegraph.browser import clones
from codegraph.browser.install import opt_in, opt_out
from codegraph.cli.options import Action, add_common_options, open_workspace, show
from codegraph.doctor import diagnose
from codegraph.doctor.problems import Diagnosis
from codegraph.git import hooks
from codegraph.git.repository import Repository
from codegraph.operations import browsing, unsynced
from codegraph.operations.graph import count_files
from codegraph.render.terminal import Page, Styled, dim
from codegraph.settings import read_settings

_MAX_FILES_AT_INIT, _MAX_COMMITS_AT_INIT = 500, 1500  # Each is a few seconds' work.
_COLOUR = {"error": "red", "note": "yellow"}


def init_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "--agents",
        type=_parse_hosts,
        action="extend",
        default=[],
        metavar="HOSTS",
        help=f"also set up these coding agents: {','.join(HOSTS)}",
    )
    parser.add_argument(
        "--browser",
        action="store_true",
        help="also fetch the issues and pull requests that you read in the browser",
    )
    add_common_options(parser, "", "--agents claude,cursor", "--browser")

    def run(options: Namespace) -> None:
        repository = Repository.discover(Path(options.folder).resolve())
        hosts = list(dict.fromkeys(options.agents))
        edits = settings.plan_install(repository, hosts)
        workspace = open_workspace(options)
        read_settings(repository.root)  # Refuses bad settings before anything is installed.
        is_observed = options.browser or clones.is_opted_in(repository)
        project_url = browsing.project_url(repository) if is_observed else None
        done = [*hooks.install(repository), *settings.install(repository, hosts, edits)]
        done += opt_in(repository, project_url) if project_url else []
        files, indexed = _start_index(workspace)
        show(options, {"files": files, "done": done}, lambda page: page.write([indexed, *done]))

    return run


def _start_index(workspace: Workspace) -> tuple[int, str]:
    """Build the index, in the background if it is large. Return its files and a line to print."""
    context = context_of(workspace)
    files, unindexed = count_files(context)
    if unindexed > _MAX_FILES_AT_INIT and processes.may_leave_running():
        with suppress(OSError):
            background.start_indexing(context.repository)
            return files, (
                f"Indexing {files:,} files in the background. Until then a hook may run out of "
                "time; `codegraph index` waits for it."
            )
    context.limit_mining(None, _MAX_COMMITS_AT_INIT)
    files = workspace.index()
    return files, f"Indexed {format_count(files, 'file')}."


def _parse_hosts(value: str) -> list[str]:
    names = value.lower().replace(",", " ").split()
    for name in names or [value]:
        if name not in HOSTS:
            raise ArgumentTypeError(f"{name!r} is not one of: {', '.join(HOSTS)}")
    return names


def uninstall_command(parser: ArgumentParser) -> Action:
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--purge", action="store_true", help="delete recorded memory too")
    extent.add_argument("--browser", action="store_true", help="only stop observing in the browser")
    add_common_options(parser, "", "--purge", "--browser")

    def run(options: Namespace) -> None:
        repository = Repository.discover(Path(options.folder).resolve())
        if options.browser:
            stopped = opt_out(repository)
            said = stopped or ["The browser extension did not observe this clone."]
            show(options, {"done": stopped}, lambda page: page.write(said))
            return
        saved = _save_unsynced(repository, options) if options.purge else []
        done = [*hooks.uninstall(repository), *settings.uninstall(repository)]
        done += opt_out(repository) if clones.is_opted_in(repository) else []
        done += _purge(repository) if options.purge else _delete_derived(repository)
        done += saved
        lines = [*done] or ["codegraph was not set up here."]
        if (repository.data_dir / "memory.db").exists():
            lines.append("What you recorded is kept. `codegraph uninstall --purge` deletes it.")
        show(options, {"done": done}, lambda page: page.write(lines))

    return run


def _data_folders(repository: Repository) -> list[Path]:
    """Return the data folder that all worktrees share, and that of each linked worktree."""
    linked = repository.common_dir.glob("worktrees/*/codegraph")
    return [folder for folder in (repository.data_dir, *linked) if folder.exists()]


def _delete_derived(repository: Repository) -> list[str]:
    """Delete the data that can be rebuilt, and return the lines to print."""
    index = repository.data_dir / "index"
    if was_indexed := index.exists():
        shutil.rmtree(index)
    for folder in _data_folders(repository):
        shutil.rmtree(already_reported.conversations_dir(folder), ignore_errors=True)
        with suppress(OSError):
            folder.rmdir()  # Only if nothing was recorded.
    return ["Deleted the index."] if was_indexed else []


def _save_unsynced(repository: Repository, options: Namespace) -> list[str]:
    """Back up memory that has no other copy, and return the lines to print.

    Damaged data does not stop a purge.
    """
    try:
        backup = unsynced.back_up(repository)
    except UserError:
        return []
    if backup is None:
        return []
    amount = "Some memory was"
    with suppress(UserError):
        items = unsynced.count_never_synced(context_of(open_workspace(options)))
        if items:
            amount = f"{format_count(items, 'recorded item')} {'was' if items == 1 else 'were'}"
    return [
        f"{amount} never synced, so an export is kept in {backup}.",
        "`codegraph memory import FILE` brings it back. Delete the file if you do not need it.",
    ]


def _purge(repository: Repository) -> list[str]:
    """Delete all of codegraph's data, recorded memory included, and return the lines to print."""
    from codegraph.git import config, remote_ref  # GitPython is slow to import.

    folders = _data_folders(repository)
    for folder in folders:
        shutil.rmtree(folder)
    remote_ref.delete_local_copies(repository)
    config.remove_section(repository, "codegraph.fetched")
    return ["Deleted all of codegraph's data."] if folders else []


def doctor_command(parser: ArgumentParser) -> Action:
    add_common_options(parser, "", "--format json")

    def run(options: Namespace) -> int:
        diagnosis = diagnose(Path(options.folder).resolve(), options.agent)
        show(options, diagnosis, lambda page: _write_diagnosis(page, diagnosis))
        return any(problem.level == "error" for problem in diagnosis.problems)

    return run


def _write_diagnosis(page: Page, diagnosis: Diagnosis) -> None:
    for problem in diagnosis.problems:
        page.line(Styled(problem.level, (_COLOUR[problem.level], "bold")), ": ", problem.message)
        page.line("  ", problem.fix)
        page.gap()
    failed = {problem.topic for problem in diagnosis.problems}
    passed = ", ".join(topic for topic in diagnosis.checked if topic not in failed)
    page.line(dim(f"No problems in: {passed}.") if failed else f"All is in order: {passed}.")
