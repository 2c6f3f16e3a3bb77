"""The entry point: it finds the command, runs it, and turns errors into an exit status."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from codegraph import __version__
from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.text import close_matches, printable
from codegraph.context.commands import hints_for

# Under each heading: the command, the module that holds it, and what it does.
_COMMANDS = {
    "Start here": [
        ("init", "setup", "Index this repository, and check every commit from now on"),
        ("check", "check", "Say what a change breaks"),
        ("impact", "graph", "Show everything that a change or a symbol affects, and how"),
        ("why", "traces", "Say why a file, a symbol or a line is as it is"),
        ("tests", "graph", "List the tests that a change can affect"),
    ],
    "Explore the code": [
        ("search", "search", "Find code, decisions, rules and documents by any words"),
        ("ask", "search", "Answer a question from documents, history and code, with sources"),
        ("deps", "graph", "Show what something depends on, or what depends on it"),
        ("path", "graph", "Show how a change to one thing reaches another"),
        ("view", "graph", "Draw a change, a symbol or the repository as an HTML page"),
        ("people", "knowledge", "List who committed and reviewed, or merge duplicates"),
    ],
    "Decisions": [
        ("record", "traces", "Record a decision (a trace) on the code that it explains"),
        ("show", "memory", "Show one decision, rule or document in full"),
        ("log", "memory", "List what was recorded and what agents did"),
        ("forget", "traces", "Erase something recorded, or stop showing a commit as a reason"),
        ("validate", "traces", "Vote that a decision proved right, or wrong"),
    ],
    "Rules and findings": [
        ("correct", "rules", "State a rule or a correction for new code to follow"),
        ("rules", "rules", "List rules, or confirm or reject a proposed one"),
        ("dismiss", "check", "Silence one finding of `check`, with a reason"),
        ("reviews", "rules", "Learn from review comments on GitHub or GitLab"),
        ("evolve", "rules", "Turn decisions into rules or anti-patterns, by their votes"),
        ("skills", "rules", "List, show or export skills: groups of rules on one topic"),
    ],
    "Documents and issues": [
        ("ingest", "knowledge", "Read documents and decision records, for `ask` and `why`"),
        ("fetch", "knowledge", "Fetch one issue, pull request or web page"),
        ("refresh", "knowledge", "Update the fetched issues and pages"),
        ("bookmark", "memory", "Keep a fetched item or a logged event from expiring"),
        ("expire", "memory", "Erase fetched items and events that have long gone unused"),
    ],
    "The graph": [
        ("status", "graph", "Count what is in the graph, and list the skipped files"),
        ("query", "search", "Query the graph in Cypher"),
        ("schema", "knowledge", "List the graph's kinds of node and edge, with counts"),
        ("entity", "knowledge", "Add or find a node of your own, such as a table or a risk"),
        ("link", "knowledge", "Record a relationship that the code does not show"),
        ("export", "graph", "Write the whole graph, for other tools"),
        ("index", "graph", "Update the index now; other commands do so when they need to"),
    ],
    "Agents and sharing": [
        ("context", "search", "Print what a language model should know before a task"),
        ("agents", "memory", "Show which agent sees whose memory, or name this worktree's agent"),
        ("share", "memory", "Share an isolated agent's decision, or an untracked document"),
        ("sync", "memory", "Exchange recorded memory with the team, through git"),
        ("memory", "memory", "Export or import everything that was recorded"),
    ],
    "The team server": [
        ("serve", "server", "Run the team server, which keeps memory in PostgreSQL"),
        ("token", "server", "Create, list or revoke the server's tokens"),
        ("policy", "server", "Set which agent sees whose memory on the server"),
        ("admin", "server", "Read the server's audit log; export, import or expire its memory"),
    ],
    "Set-up": [
        ("demo", "demo", "Show the git hook at work in a sample repository"),
        ("doctor", "setup", "Find problems in the set-up, and say how to fix them"),
        ("uninstall", "setup", "Remove what `init` installed"),
        ("lsp", "stdio_servers", "Run the language server, for an editor"),
        ("mcp", "stdio_servers", "Run the MCP server, for a coding agent"),
        ("hook", "hook", "Run a hook; git and coding agents call this"),
    ],
}
_EPILOG = """\
`codegraph COMMAND --help` has a command's options and examples.
`codegraph help` says what each command does."""


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Return a help formatter for the terminal's width.

    If argparse looks the width up itself, it imports `shutil` and every compression module.
    """
    width = os.get_terminal_size().columns if os.isatty(1) else 0
    return argparse.RawDescriptionHelpFormatter(prog, width=(width or 80) - 2)


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **kwargs: Any) -> None:
        super().__init__(prog, formatter_class=_formatter, allow_abbrev=False, **kwargs)

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # The message may quote an untrusted file name.


def _describe_commands(in_full: bool) -> str:
    """List the commands by group. Unless `in_full`, all but the first group get only their names.

    The short form fits one screen, so the first commands do not scroll out of sight.
    """
    described = list(_COMMANDS) if in_full else list(_COMMANDS)[:1]
    sections = [
        f"{heading}:\n"
        + "\n".join(f"  {name:<11}{summary}" for name, _, summary in _COMMANDS[heading])
        for heading in described
    ]
    named = [
        f"{heading + ':':<22}" + ", ".join(name for name, _, _ in commands)
        for heading, commands in _COMMANDS.items()
        if heading not in described
    ]
    return "\n\n".join([*sections, "\n".join(named)]).rstrip()


def _top_parser(*, in_full: bool = False) -> _Parser:
    """Return the parser for the options before the command, whose help lists all commands."""
    parser = _Parser(
        "codegraph",
        usage="codegraph [-C DIR] COMMAND ...",
        description="Says what a change breaks, and why the code is as it is.\n\n"
        + _describe_commands(in_full),
        epilog=_EPILOG,
    )
    parser.add_argument("-C", dest="folder", metavar="DIR", default=".", help="run as if in DIR")
    parser.add_argument("--version", action="version", version=f"codegraph {__version__}")
    parser.add_argument(
        "--completion",
        choices=("bash", "zsh", "fish"),
        metavar="SHELL",
        help="print the tab completion script for bash, zsh or fish",
    )
    return parser


def _define_command(parser: argparse.ArgumentParser, name: str, module: str) -> Any:
    """Add the command's options to the parser, and return the function that runs it."""
    return getattr(import_module(f"codegraph.cli.{module}"), f"{name}_command")(parser)


def _complete() -> None:
    """Answer a shell that asks for completions of `$COMP_LINE`, and exit."""
    import argcomplete

    parser = _top_parser()
    subparsers = parser.add_subparsers(prog="codegraph")
    typed = os.environ.get("COMP_LINE", "").split()
    for commands in _COMMANDS.values():
        for name, module, summary in commands:
            subparser = subparsers.add_parser(name, help=summary)
            if name in typed:  # Importing every command would make each Tab slow.
                _define_command(subparser, name, module)
    argcomplete.autocomplete(parser, always_complete_options=False)


def _dispatch(arguments: Sequence[str]) -> int:
    """Parse the arguments, import the command's module, run it, and return its exit status."""
    known = {
        name: (module, summary)
        for commands in _COMMANDS.values()
        for name, module, summary in commands
    }
    folder, words = ".", arguments
    if not arguments or arguments[0] not in known:
        top = _top_parser()
        top.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
        parsed = top.parse_args(arguments)
        if parsed.completion:
            from argcomplete.shell_integration import shellcode

            print(shellcode(["codegraph"], shell=parsed.completion))
            return 0
        folder, words = parsed.folder, parsed.words
    if not words or words == ["help"]:
        _top_parser(in_full=bool(words)).print_help()
        return 0
    name, *rest = [words[1], "--help"] if words[0] == "help" else words
    if name not in known:
        similar = close_matches(name, known, limit=1, cutoff=0.6)
        hint = (
            f"Did you mean `codegraph {similar[0]}`?"
            if similar
            else "`codegraph --help` lists them."
        )
        raise UserError(f"{name!r} is not a command.", hint=hint)
    module, summary = known[name]
    parser = _Parser(f"codegraph {name}", description=f"{summary}.")
    parser.set_defaults(folder=folder)
    action = _define_command(parser, name, module)
    options = _parse(parser, rest)
    with hints_for(getattr(options, "agent", None)):
        return int(action(options) or 0)


def _parse(parser: _Parser, words: Sequence[str]) -> argparse.Namespace:
    """Parse a command's words, which may have options between its arguments."""
    if "--" in words:  # It must end the options, and the intermixed parser drops it.
        return parser.parse_args(words)
    # The intermixed parser is slow, since it formats the whole usage in advance.
    options, left_over = parser.parse_known_args(words)
    return parser.parse_intermixed_args(words) if left_over else options


def main(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. Errors are printed, not raised."""
    try:
        try:
            return _dispatch(arguments)
        except SystemExit as request:
            return int(request.code or 0)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        return 0  # The reader, such as `head`, has all that it wants.
    except KeyboardInterrupt:
        return 130
    except (CodegraphError, OSError) as error:
        print(printable(f"codegraph: {error}"), file=sys.stderr)
        return 2 if isinstance(error, UserError) else 3
    except Exception as error:
        if os.environ.get("CODEGRAPH_DEBUG"):
            import traceback

            traceback.print_exc()
        message = f"codegraph: Internal error: {type(error).__name__}: {error}"
        print(
            printable(message),
            "Set CODEGRAPH_DEBUG=1 to see the traceback.",
            sep="\n",
            file=sys.stderr,
        )
        return 3


def run() -> NoReturn:
    """Set up the process, run the command in `sys.argv`, and exit."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Paths from git are read as UTF-8, so those of the disk and of arguments must be too.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if "_ARGCOMPLETE" in os.environ:  # Set by the script that `--completion` prints.
        _complete()
    # A command builds many small objects and frees few, so frequent collections only cost time.
    # A check or a walk is over before a single one would pay.
    is_brief = sys.argv[1:2] in (["check"], ["hook"], ["impact"], ["tests"])
    gc.set_threshold(3_000_000 if is_brief else 200_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    status = main(sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)  # Everything is closed by now, and freeing a large graph takes a while.
