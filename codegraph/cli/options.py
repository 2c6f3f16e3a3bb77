"""Options, argument types and output helpers that the commands share."""

import json
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import cache

from codegraph.api import Workspace
from codegraph.base.record import as_json
from codegraph.cli.terminal import ProgressBar, new_page, warn, write_json
from codegraph.model.changes import Change
from codegraph.render.terminal import Page

Action = Callable[[Namespace], int | None]

TARGET_HELP = "a file, a folder, a symbol's name, path::Symbol or path:line"


def add_common_options(
    parser: ArgumentParser, *examples: str, formats: tuple[str, ...] = ()
) -> None:
    """Add `--format`, `--agent` and `--all-agents`, and the examples for `--help`."""
    parser.add_argument(
        "--format", choices=("text", "json", *formats), default="text", help="default: text"
    )
    parser.add_argument(
        "--agent", metavar="NAME", help="act as this agent, seeing only what it may see"
    )
    parser.add_argument("--all-agents", action="store_true", help="read every agent's memory")
    if examples:
        parser.epilog = "Examples:\n" + "\n".join(
            f"  {parser.prog} {each}".rstrip() for each in examples
        )


def add_change_options(parser: ArgumentParser) -> None:
    """Add the options that say which change to look at."""
    section = parser.add_argument_group("the change (default: the working tree against HEAD)")
    group = section.add_mutually_exclusive_group()
    group.add_argument("--staged", action="store_true", help="the git index against HEAD")
    group.add_argument("--diff", metavar="REVS", help="REV, A..B or A...B, as for `git diff`")
    group.add_argument(
        "--base", metavar="REV", help="the working tree against its merge base with REV"
    )
    group.add_argument("--merge", metavar="REV", help="what merging REV would do")


def selected_change(options: Namespace) -> Change | None:
    """Return the change that the options name, or None for the default."""
    for form in (Change.diff, Change.base, Change.merge):
        revision = getattr(options, form.__name__)
        if revision is not None:
            return form(revision)
    return Change.staged() if options.staged else None


def selection_arguments(options: Namespace) -> str:
    """Return the targets and change options as typed, after a space, for use in a hint."""
    words = list(getattr(options, "targets", ()))
    if options.staged:
        words.append("--staged")
    for form in ("diff", "base", "merge"):
        if revision := getattr(options, form):
            words += [f"--{form}", revision]
    return f" {shlex.join(words)}".rstrip()


def at_least(minimum: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers of `minimum` or more."""

    def number(value: str) -> int:
        if not value.isdecimal() or int(value) < minimum:
            raise ArgumentTypeError(f"{value!r} is not a whole number of {minimum} or more")
        return int(value)

    return number


def add_limit_option(parser: ArgumentParser, default: int) -> None:
    help_text = f"how many to show as text; 0 shows all; default: {default}"
    parser.add_argument("--limit", type=at_least(0), default=default, metavar="N", help=help_text)


def open_workspace(options: Namespace) -> Workspace:
    return Workspace.open(
        options.folder,
        options.agent,
        all_agents=options.all_agents,
        progress=ProgressBar(),
        warn=cache(warn),
    )


def show(options: Namespace, result: object, draw: Callable[[Page], object]) -> None:
    """Print the result as JSON, or as the text that `draw` writes, according to `--format`."""
    if options.format == "json":
        # Indenting is for people, and makes the encoder several times slower.
        indent = 2 if sys.stdout.isatty() else None
        write_json(json.dumps(as_json(result), indent=indent, ensure_ascii=bool(indent)) + "\n")
    else:
        page = new_page()
        page.agent = getattr(options, "agent", None)
        draw(page)
        sys.stdout.write(str(page))


def show_line(options: Namespace, result: object, message: str) -> None:
    """Print the result as JSON, or the message as one line of text."""
    show(options, result, lambda page: page.line(message))
