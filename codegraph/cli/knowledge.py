"""The commands for documents, fetched issues and pages, entities, links and people."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from codegraph.base.errors import UserError
from codegraph.base.text import format_count
from codegraph.cli.options import (
    Action,
    add_common_options,
    add_limit_option,
    open_workspace,
    show,
    show_line,
)
from codegraph.cli.terminal import warn
from codegraph.render import knowledge


def ingest_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="Markdown, reStructuredText, text, or a folder"
    )
    parser.add_argument("--undo", metavar="BATCH", help="undo an earlier ingest")
    add_common_options(parser, "README.md docs", "--undo b-1a2b3c4d5e6f")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        if options.undo is None:
            report = workspace.ingest(options.paths)
            show(options, report, lambda page: knowledge.write_ingest(page, report))
        elif options.paths:
            raise UserError("--undo takes a batch, and no paths.")
        else:
            changed = workspace.undo_ingest(options.undo)
            message = f"Undid {options.undo}, which changed {format_count(changed, 'document')}."
            show_line(options, {"undone": options.undo, "documents": changed}, message)

    return run


def fetch_command(parser: ArgumentParser) -> Action:
    add = parser.add_argument
    add("connector", metavar="CONNECTOR", help="github, gitlab, web, or one that a package adds")
    add("resource", metavar="RESOURCE", help="a number, OWNER/NAME#NUMBER or a URL")
    add("--api-url", metavar="URL", help="https://HOST/api/v3, or /v4 for GitLab")
    add_common_options(
        parser,
        "github 123                  with $GITHUB_TOKEN, from this repository's remote",
        "gitlab 'group/name!45'      a merge request, with $GITLAB_TOKEN",
        "web https://example.com/design",
    )

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        item = workspace.fetch(options.connector, options.resource, api_url=options.api_url)
        show(options, item, lambda page: knowledge.write_fetched(page, item))

    return run


def refresh_command(parser: ArgumentParser) -> Action:
    add_common_options(parser, "")

    def run(options: Namespace) -> None:
        report = open_workspace(options).refresh()
        for url, reason in report.failed.items():
            warn(f"{url} stays as it was. {reason}")
        show(options, report, lambda page: knowledge.write_refresh(page, report))

    return run


def entity_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb", choices=("add", "find"), help="add a node, or list those that match"
    )
    parser.add_argument("words", nargs="*", metavar="WORD", help="add: LABEL NAME; find: any text")
    parser.add_argument(
        "--prop",
        action="append",
        type=_parse_property,
        metavar="K=V",
        help="for add: a property; repeatable",
    )
    parser.add_argument("--reason", metavar="TEXT", help="for add: why it matters")
    parser.add_argument("--label", help="for find: only those with this label")
    add_limit_option(parser, 20)
    add_common_options(parser, "add EdgeCase Monaco --prop code=MC", "find monaco")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        if options.verb == "find":
            report = workspace.entities(" ".join(options.words), label=options.label)
            show(
                options, report, lambda page: knowledge.write_entities(page, report, options.limit)
            )
        elif len(options.words) != 2:
            raise UserError("Use `codegraph entity add LABEL NAME`. Quote a name with spaces.")
        else:
            label, name = options.words
            properties = dict(options.prop or ())
            entity = workspace.add_entity(label, name, properties=properties, reason=options.reason)
            show(options, entity, lambda page: knowledge.write_entity(page, entity))

    return run


def _parse_property(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} must be written as KEY=VALUE")
    return key, value


def link_command(parser: ArgumentParser) -> Action:
    parser.add_argument("source", metavar="SOURCE", help="a file, a symbol, an entity or a trace")
    parser.add_argument("type", metavar="TYPE", help="DEPENDS_ON, IMPACTS, or one that you invent")
    parser.add_argument("target", metavar="TARGET", help="the other end, in the same forms")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why they are related")
    add_common_options(parser, 'rate IMPACTS report.sql --reason "They share the table of rates"')

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        link = workspace.link(options.source, options.type, options.target, reason=options.reason)
        show(options, link, lambda page: knowledge.write_link(page, link, ()))

    return run


def people_command(parser: ArgumentParser) -> Action:
    parser.usage = "%(prog)s [TEXT | merge A B | unmerge A B] [options]"
    help_text = "part of a name; or merge or unmerge, then two addresses, @logins or names"
    parser.add_argument("words", nargs="*", metavar="WORD", help=help_text)
    add_limit_option(parser, 20)
    add_common_options(
        parser, "", "ada", "merge ada@example.com @ada", "unmerge ada@example.com @ada"
    )

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        verb, *pair = options.words or [""]
        changes = {"merge": workspace.merge_people, "unmerge": workspace.unmerge_people}
        if verb in changes and len(pair) != 2:
            raise UserError(
                f"Name two people, as in `codegraph people {verb} ada@example.com @ada`.",
                hint="Put a name that has a space in quotes.",
            )
        is_change = verb in changes
        report = changes[verb](*pair) if is_change else workspace.people(" ".join(options.words))
        show(options, report, lambda page: knowledge.write_people(page, report, options.limit))

    return run


def schema_command(parser: ArgumentParser) -> Action:
    add_common_options(parser, "")

    def run(options: Namespace) -> None:
        found = open_workspace(options).schema()
        show(options, found, lambda page: knowledge.write_schema(page, found))

    return run
