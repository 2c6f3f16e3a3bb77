"""The commands for memory as a whole: inspection, export, sharing, sync and retention."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import datetime, timedelta

from codegraph.api import context_of
from codegraph.base.errors import UserError
from codegraph.cli.options import (
    TARGET_HELP,
    Action,
    add_common_options,
    add_limit_option,
    open_workspace,
    show,
    show_line,
)
from codegraph.cli.terminal import write_json
from codegraph.render import memory

_DAYS_IN = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_SYNC_NOTES = """

Sync sends only what `team` and every shared agent may see. Anyone who can read the
remote can read it.
Rules arrive as candidates, unless you run: git config codegraph.sync.trust origin

Sending a `forget` drops the ref's history. If the host refuses that, recreate the ref:
  codegraph sync && git push origin :refs/codegraph/memory && codegraph sync"""


def show_command(parser: ArgumentParser) -> Action:
    parser.add_argument("id", metavar="ID", help="an id, a commit's hash or a document's path")
    add_common_options(parser, "a1b2c3d")

    def run(options: Namespace) -> None:
        found = open_workspace(options).show(options.id)
        show(options, found, lambda page: memory.write_item(page, found))

    return run


def log_command(parser: ArgumentParser) -> Action:
    parser.add_argument("target", nargs="?", metavar="TARGET", help=f"an id, or {TARGET_HELP}")
    parser.add_argument(
        "--since", type=_parse_time, metavar="WHEN", help="a date, or an age such as 3d"
    )
    parser.add_argument("--by", metavar="NAME", help="only what this agent wrote")
    parser.add_argument(
        "--session", metavar="ID", help="only what was written under this $CODEGRAPH_SESSION"
    )
    add_limit_option(parser, 25)
    add_common_options(parser, "", "src/auth --by qa --since 1w")

    def run(options: Namespace) -> None:
        report = open_workspace(options).log(
            options.target, since=options.since, by=options.by, session=options.session
        )
        show(options, report, lambda page: memory.write_log(page, report, options.limit))

    return run


def _parse_time(value: str) -> datetime:
    """Parse a date, `today`, `yesterday`, or an age such as `3d` or `2 weeks ago`."""
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    named = {"today": midnight, "yesterday": midnight - timedelta(days=1)}
    ago = re.fullmatch(r"(\d{1,5})[ .]*([a-z]+?)s?(?:[ .]ago)?", value.lower())
    days = [n for unit, n in _DAYS_IN.items() if ago and unit.startswith(ago[2])]
    try:
        if ago and len(days) == 1:
            return datetime.now() - timedelta(days=int(ago[1]) * days[0])
        return named.get(value.lower()) or datetime.fromisoformat(value)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(
            f"{value!r} is not a time such as 2026-01-31, 3d or '2 weeks ago'"
        ) from None


def memory_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb", choices=("export", "import"), help="print it as JSON Lines, or add an export"
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="the export to import")
    add_common_options(parser, "export > memory.jsonl", "import memory.jsonl")

    def run(options: Namespace) -> None:
        if (options.verb == "import") != (options.file is not None):
            raise UserError(
                "Use `codegraph memory export > FILE` or `codegraph memory import FILE`."
            )
        if options.verb == "export":
            write_json(open_workspace(options).export_memory())
        else:
            report = open_workspace(options).import_memory(options.file)
            show_line(
                options, report, f"Entries imported: {report.imported}. Skipped: {report.skipped}."
            )

    return run


def agents_command(parser: ArgumentParser) -> Action:
    parser.add_argument("verb", nargs="?", choices=("use",), help="name this worktree's agent")
    parser.add_argument("name", nargs="?", metavar="NAME", help="the agent; `team` for none")
    add_common_options(parser, "", "use refactorer")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        if options.verb is None:
            report = workspace.agents()
            show(options, report, lambda page: memory.write_agents(page, report))
        elif options.name is None:
            raise UserError("Name the agent, as in `codegraph agents use qa`.")
        else:
            workspace.use_agent(options.name)
            name = options.name.casefold()
            show_line(options, {"agent": name}, f"This worktree now reads and writes as {name}.")

    return run


def share_command(parser: ArgumentParser) -> Action:
    help_text = "the id of an item recorded in isolation, or an untracked document's id or path"
    parser.add_argument("id", metavar="ID", help=help_text)
    add_common_options(parser, "t-3fa9c1d2e0b4 --agent security", "notes.md")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        workspace.share(options.id)
        message = f"Shared {options.id}."
        if context_of(workspace).logins is None:  # A team server needs no sync.
            message += " The next `codegraph sync` sends it, if the sharing policy allows."
        show_line(options, {"shared": options.id}, message)

    return run


def sync_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "remote", nargs="?", metavar="REMOTE", help="a remote's name or a URL; default: origin"
    )
    parser.add_argument("--pull", action="store_true", help="only receive; send nothing")
    parser.add_argument("--dry-run", action="store_true", help="only list what would be sent")
    add_limit_option(parser, 20)
    add_common_options(parser, "", "--dry-run", "upstream --pull")
    parser.epilog = f"{parser.epilog}{_SYNC_NOTES}"

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        report = workspace.sync(options.remote, pull=options.pull, dry_run=options.dry_run)
        show(
            options,
            report,
            lambda page: memory.write_sync(
                page, report, options.limit, pull_only=options.pull, dry_run=options.dry_run
            ),
        )

    return run


def bookmark_command(parser: ArgumentParser) -> Action:
    help_text = (
        "a fetched item's id, URL or number, or an event's id; omit it to list the bookmarks"
    )
    parser.add_argument("id", nargs="?", metavar="ID", help=help_text)
    parser.add_argument("--undo", action="store_true", help="let it expire again")
    add_common_options(parser, "d-3fa9c1d2e0b4", "acme/shop#123 --undo", "")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        if options.id is not None:
            (workspace.unbookmark if options.undo else workspace.bookmark)(options.id)
        elif options.undo:
            raise UserError("Name the item, as in `codegraph bookmark ID --undo`.")
        report = workspace.bookmarks()
        show(options, report, lambda page: memory.write_bookmarks(page, report))

    return run


def expire_command(parser: ArgumentParser) -> Action:
    parser.add_argument("--dry-run", action="store_true", help="only list what would be erased")
    add_limit_option(parser, 10)
    add_common_options(parser, "--dry-run", "")

    def run(options: Namespace) -> None:
        report = open_workspace(options).expire(dry_run=options.dry_run)
        show(
            options,
            report,
            lambda page: memory.write_expiry(page, report, options.limit, options.dry_run),
        )

    return run
