"""The commands that look things up: by words, by a question, for a task, or in Cypher."""

from argparse import ArgumentParser, Namespace

from codegraph.cli.options import (
    TARGET_HELP,
    Action,
    add_common_options,
    at_least,
    open_workspace,
    show,
)
from codegraph.render import knowledge, search


def search_command(parser: ArgumentParser) -> Action:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="any words; there are no operators")
    parser.add_argument(
        "--limit", type=at_least(1), default=10, metavar="N", help="how many results; default: 10"
    )
    title = "matching (default: also by meaning with the `semantic` extra; downloads a model once)"
    _add_matching_options(parser, title, "match by meaning too, or fail if the extra is missing")
    add_common_options(parser, "parse date", '"dates break on iPhones"')

    def run(options: Namespace) -> None:
        report = open_workspace(options).search(
            " ".join(options.text), limit=options.limit, semantic=_wants_semantic(options)
        )
        show(options, report, lambda page: search.write_matches(page, report))

    return run


def ask_command(parser: ArgumentParser) -> Action:
    parser.add_argument("question", nargs="+", metavar="QUESTION", help="in English")
    parser.add_argument(
        "--depth", type=at_least(1), default=2, metavar="N", help="follow N links; default: 2"
    )
    parser.add_argument(
        "--limit", type=at_least(1), default=10, metavar="N", help="use N sources; default: 10"
    )
    title = "matching (default: also by meaning, if the `semantic` extra and its model are here)"
    _add_matching_options(parser, title, "download the model if it is missing")
    add_common_options(
        parser,
        '"Who decided that billing uses the queue, and what breaks if we drop it?"',
        '"What are the main themes of the docs?"',
    )

    def run(options: Namespace) -> None:
        found = open_workspace(options).ask(
            " ".join(options.question),
            depth=options.depth,
            limit=options.limit,
            semantic=_wants_semantic(options),
        )
        show(options, found, lambda page: knowledge.write_answer(page, found))

    return run


def context_command(parser: ArgumentParser) -> Action:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=TARGET_HELP)
    parser.add_argument("--task", default="", metavar="TEXT", help="what is about to be done")
    parser.add_argument(
        "--budget",
        type=at_least(1),
        default=6000,
        metavar="CHARS",
        help="the most characters to print; default: 6000",
    )
    parser.add_argument("--semantic", action="store_true", help="match the task by meaning too")
    add_common_options(parser, 'parseDate --task "accept time zones"', "src/api --budget 2000")

    def run(options: Namespace) -> None:
        found = open_workspace(options).context(
            options.targets, task=options.task, budget=options.budget, semantic=options.semantic
        )
        show(options, found, lambda page: page.write(found.text.splitlines()))

    return run


def query_command(parser: ArgumentParser) -> Action:
    parser.add_argument("cypher", metavar="CYPHER", help="one read-only statement")
    parser.add_argument(
        "--limit",
        type=at_least(0),
        default=1000,
        metavar="N",
        help="how many rows; 0 gives all; default: 1000",
    )
    add_common_options(
        parser,
        "\"MATCH (f:CodeFile)-[:DEPENDS_ON]->(:Dependency {name: 'axios'}) RETURN DISTINCT f\"",
        '"MATCH (t:Trace)-[:EXPLAINS]->(s:Symbol) RETURN s.id, count(t) AS n ORDER BY n DESC"',
    )

    def run(options: Namespace) -> None:
        result = open_workspace(options).query(options.cypher, limit=options.limit)
        show(options, result, lambda page: search.write_table(page, result))

    return run


def _add_matching_options(parser: ArgumentParser, title: str, semantic_help: str) -> None:
    group = parser.add_argument_group(title).add_mutually_exclusive_group()
    group.add_argument("--keywords", action="store_true", help="match words only, which is faster")
    group.add_argument("--semantic", action="store_true", help=semantic_help)


def _wants_semantic(options: Namespace) -> bool | None:
    """Return True for `--semantic`, False for `--keywords`, and None if neither is given."""
    return bool(options.semantic) if options.semantic or options.keywords else None
