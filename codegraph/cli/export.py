"""`codegraph export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from codegraph.cli.options import Action, add_common, open_workspace, show
from codegraph.errors import UserError
from codegraph.render import databases, graphs
from codegraph.saving import save


def export_command(parser: ArgumentParser) -> Action:
    levels = ("file", "symbol", "all")
    parser.add_argument("--level", choices=levels, default="file", help="default: file")
    parser.add_argument("--output", metavar="DIR", help="the folder for the files of csv")
    examples = (
        "--format dot | dot -Tsvg > graph.svg",
        "--level symbol --format json",
        "--level all --format cypher > graph.cypher",
        "--level all --format csv --output graph",
    )
    add_common(parser, *examples, formats=("graphml", "dot", "mermaid", "cypher", "csv"))

    def run(options: Namespace) -> None:
        if (options.format == "csv") != bool(options.output):
            raise UserError(
                "--format csv writes several files, so it goes together with --output DIR.",
                hint="Every other format is printed.",
            )
        graph = open_workspace(options).export(options.level)
        if options.format == "json":
            show(options, graph, lambda page: None)
        elif options.format == "csv":
            _write(Path(options.folder, options.output), databases.tables(graph), options)
        else:
            home = databases if options.format == "cypher" else graphs
            sys.stdout.write(getattr(home, options.format)(graph))

    return run


def _write(folder: Path, files: dict[str, str], options: Namespace) -> None:
    for name, content in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            save(folder / name, content.encode())
        except OSError as error:
            raise UserError(f"{folder / name} cannot be written: {error.strerror}.") from None
    show(options, None, lambda page: page.write(f"Wrote {folder / name}" for name in files))
