"""`codegraph ingest` and `codegraph ask`."""

from argparse import ArgumentParser, Namespace

from codegraph.cli.options import Action, add_common, at_least, open_workspace, show
from codegraph.cli.search import add_matching, by_meaning
from codegraph.errors import UserError
from codegraph.render import knowledge
from codegraph.text import count


def ingest_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="Markdown, reStructuredText, text, or a folder"
    )
    parser.add_argument("--undo", metavar="BATCH", help="restore what was there before a batch")
    add_common(parser, "README.md docs", "--undo b-1a2b3c4d5e6f")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        if options.undo is None:
            report = workspace.ingest(options.paths)
            show(options, report, lambda page: knowledge.ingested(page, report))
        elif options.paths:
            raise UserError("--undo takes a batch, and no paths.")
        else:
            changed = workspace.undo_ingest(options.undo)
            said = f"Took back {options.undo}, which changes {count(changed, 'document')}."
            show(options, {"undone": options.undo, "documents": changed}, lambda p: p.line(said))

    return run


def ask_command(parser: ArgumentParser) -> Action:
    parser.add_argument("question", nargs="+", metavar="QUESTION")
    parser.add_argument(
        "--depth", type=at_least(1), default=2, metavar="N", help="hops; default: 2"
    )
    parser.add_argument(
        "--limit", type=at_least(1), default=10, metavar="N", help="sources; default: 10"
    )
    usually = "it goes by meaning too where the `semantic` extra and its model are on this machine"
    add_matching(parser, usually, "download the model if need be")
    add_common(
        parser,
        '"Who decided that billing uses the queue, and what breaks if we drop it?"',
        '"What are the main themes of the docs?"',
    )

    def run(options: Namespace) -> None:
        found = open_workspace(options).ask(
            " ".join(options.question),
            depth=options.depth,
            limit=options.limit,
            semantic=by_meaning(options),
        )
        show(options, found, lambda page: knowledge.answer(page, found))

    return run
