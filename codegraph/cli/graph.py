"""The commands that build, walk and export the graph of the code."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from codegraph.base.errors import UserError
from codegraph.base.files import write_atomically
from codegraph.base.text import format_count
from codegraph.cli.options import (
    TARGET_HELP,
    Action,
    add_change_options,
    add_common_options,
    at_least,
    open_workspace,
    selected_change,
    selection_arguments,
    show,
    show_line,
)
from codegraph.cli.terminal import warn
from codegraph.model.changes import RUNNERS
from codegraph.render import databases, graphs, selection, text
from codegraph.render.terminal import Page

_DEFAULT_LIMIT = 50


def impact_command(parser: ArgumentParser) -> Action:
    _add_target_options(parser)
    parser.add_argument(
        "--limit", type=at_least(0), metavar="N", help="show the N most impacted; 0 shows all"
    )
    add_common_options(parser, "", "User.save src/auth.ts:42", "--base main --depth 2")

    def run(options: Namespace) -> None:
        # The text leaves out tests and bare imports, and counts files, so it needs more nodes.
        default_limit = _DEFAULT_LIMIT if options.format == "json" else 1000
        # One more than the text shows tells whether there are more.
        is_whole = options.format == "json" or options.limit == 0
        max_commits = 0 if is_whole else (options.limit or text.BRIEF_TRACES) + 1
        report = open_workspace(options).impact(
            options.targets,
            change=selected_change(options),
            depth=options.depth,
            limit=default_limit if options.limit is None else options.limit,
            max_commits=max_commits,
        )

        def draw(page: Page) -> None:
            if options.targets or report.changed:
                text.write_impact(page, report, selection_arguments(options), limit=options.limit)
            else:
                page.line("Nothing has changed. Name a target, or compare with --base or --diff.")

        show(options, report, draw)

    return run


def tests_command(parser: ArgumentParser) -> Action:
    _add_target_options(parser)
    parser.add_argument(
        "--for",
        dest="runner",
        choices=RUNNERS,
        metavar="RUNNER",
        help=f"only this runner's tests, as its arguments for xargs: {', '.join(RUNNERS)}",
    )
    add_common_options(
        parser, "--for pytest | xargs -r pytest", "--base main", "src/utils/dates.ts"
    )

    def run(options: Namespace) -> None:
        report = open_workspace(options).tests(
            options.targets,
            change=selected_change(options),
            depth=options.depth,
            runner=options.runner,
        )
        for note in selection.notes(report, options.runner):
            warn(note)
        show(options, report, lambda page: page.write(selection.lines(report)))

    return run


def _add_target_options(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=TARGET_HELP)
    add_change_options(parser)
    parser.add_argument("--depth", type=at_least(1), metavar="N", help="follow at most N links")


def deps_command(parser: ArgumentParser) -> Action:
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("--reverse", action="store_true", help="show what depends on it")
    parser.add_argument(
        "--depth",
        type=at_least(1),
        default=1,
        metavar="N",
        help="follow at most N links; default: 1",
    )
    parser.add_argument(
        "--limit", type=at_least(0), default=30, metavar="N", help="show N lines; 0 shows all"
    )
    add_common_options(
        parser, "app/models.py::User", "User.save --reverse", "pkg:npm/axios --reverse"
    )

    def run(options: Namespace) -> None:
        reverse = options.reverse
        report = open_workspace(options).deps(options.target, reverse=reverse, depth=options.depth)
        show(
            options,
            report,
            lambda page: text.write_deps(page, report, reverse=reverse, limit=options.limit),
        )

    return run


def path_command(parser: ArgumentParser) -> Action:
    parser.add_argument("source", metavar="A", help=f"what changes: {TARGET_HELP}")
    parser.add_argument("target", metavar="B", help="what the change may reach")
    add_common_options(parser, "UserSchema web/Login.tsx")

    def run(options: Namespace) -> None:
        report = open_workspace(options).path(options.source, options.target)
        show(options, report, lambda page: text.write_path(page, report))

    return run


def status_command(parser: ArgumentParser) -> Action:
    add_common_options(parser, "", "--format json")

    def run(options: Namespace) -> None:
        report = open_workspace(options).status()
        show(options, report, lambda page: text.write_status(page, report))

    return run


def index_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "--rebuild", action="store_true", help="delete the index and build it again"
    )
    semantic_help = "also embed every trace for `search`; downloads a model once"
    parser.add_argument("--semantic", action="store_true", help=semantic_help)
    coverage_help = "let `tests` select by this run: coverage.py's data with contexts, or LCOV"
    parser.add_argument("--coverage", metavar="FILE", help=coverage_help)
    add_common_options(parser, "", "--rebuild", "--coverage .coverage")

    def run(options: Namespace) -> None:
        files = open_workspace(options).index(
            rebuild=options.rebuild, semantic=options.semantic, coverage=options.coverage
        )
        learned = " `tests` now selects by the coverage run." if options.coverage else ""
        show_line(options, {"files": files}, f"Indexed {format_count(files, 'file')}.{learned}")

    return run


def view_command(parser: ArgumentParser) -> Action:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=TARGET_HELP)
    add_change_options(parser)
    overview_help = "draw the whole repository; the default if no code has changed"
    parser.add_argument("--overview", action="store_true", help=overview_help)
    parser.add_argument("--depth", type=at_least(1), metavar="N", help="follow at most N links")
    output_help = "where to write the page; - for standard output"
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=output_help)
    add_common_options(
        parser,
        "--base main --output change.html",
        "User.save --output save.html",
        "--overview --output map.html",
    )

    def run(options: Namespace) -> None:
        html = open_workspace(options).view(
            options.targets,
            change=selected_change(options),
            overview=options.overview,
            depth=options.depth,
        )
        if options.output == "-":
            sys.stdout.write(html)
            return
        content = html.encode()
        size = len(content)
        try:
            write_atomically(Path(options.folder, options.output), content)
        except OSError as error:
            raise UserError(
                f"{options.output} cannot be written: {error.strerror}.",
                hint="Give --output a file in a folder that exists and that you may write to.",
            ) from None
        message = f"Wrote {options.output} ({size // 1000:,} kB). Open it in a browser."
        show_line(options, {"output": options.output, "bytes": size}, message)

    return run


def export_command(parser: ArgumentParser) -> Action:
    levels = ("file", "symbol", "all")
    parser.add_argument(
        "--level",
        choices=levels,
        help="files, symbols too, or memory too; default: file, or all with --to",
    )
    to_help = "update the Neo4j database at this URL; log in with NEO4J_USERNAME and NEO4J_PASSWORD"
    parser.add_argument("--to", metavar="URL", help=to_help)
    parser.add_argument("--output", metavar="DIR", help="the folder for --format csv")
    examples = (
        "--format dot | dot -Tsvg > graph.svg",
        "--level symbol --format json",
        "--level all --format cypher > graph.cypher",
        "--level all --format csv --output graph",
        "--to bolt://localhost:7687",
    )
    add_common_options(parser, *examples, formats=("graphml", "dot", "mermaid", "cypher", "csv"))

    def run(options: Namespace) -> None:
        if options.to is not None:
            _export_to_database(options)
            return
        if (options.format == "csv") != bool(options.output):
            raise UserError(
                "--format csv writes several files, so it must be used with --output DIR.",
                hint="Every other format goes to standard output, and takes no --output.",
            )
        graph = open_workspace(options).export(options.level or "file")
        if options.format == "json":
            show(options, graph, lambda page: None)
        elif options.format == "csv":
            _write_files(Path(options.folder, options.output), databases.tables(graph), options)
        else:
            renderer = databases if options.format == "cypher" else graphs
            sys.stdout.write(getattr(renderer, options.format)(graph))

    return run


def _export_to_database(options: Namespace) -> None:
    if options.output or options.format not in ("text", "json"):
        raise UserError("--to writes no files, so it takes no --output, and only text or json.")
    report = open_workspace(options).export_to(options.to, options.level or "all")
    show(options, report, lambda page: databases.write_report(page, report))


def _write_files(folder: Path, files: dict[str, str], options: Namespace) -> None:
    for name, content in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, content.encode())
        except OSError as error:
            raise UserError(f"{folder / name} cannot be written: {error.strerror}.") from None
    show(options, None, lambda page: page.write(f"Wrote {folder / name}" for name in files))
