"""The commands of the brain map."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from codegraph.cli.options import Action, add_common, add_limit, open_workspace, show
from codegraph.errors import UserError
from codegraph.render import brain


def _property(written: str) -> tuple[str, str]:
    key, equals, value = written.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{written!r} must be written as KEY=VALUE")
    return key, value


def entity_command(parser: ArgumentParser) -> Action:
    parser.add_argument("verb", choices=("add", "find"))
    parser.add_argument("words", nargs="*", metavar="WORD", help="add: LABEL NAME; find: any text")
    parser.add_argument("--prop", action="append", type=_property, metavar="K=V", help="for add")
    parser.add_argument("--reason", metavar="TEXT", help="for add: why it matters")
    parser.add_argument("--label", help="for find: only those with this label")
    add_limit(parser, 20)
    add_common(parser, "add EdgeCase Monaco --prop code=MC", "find monaco")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        if options.verb == "find":
            report = workspace.entities(" ".join(options.words), label=options.label)
            show(options, report, lambda page: brain.entities(page, report, options.limit))
        elif len(options.words) != 2:
            raise UserError("Use `codegraph entity add LABEL NAME`. Quote a name with spaces.")
        else:
            label, name = options.words
            given = dict(options.prop or ())
            entity = workspace.add_entity(label, name, properties=given, reason=options.reason)
            show(options, entity, lambda page: brain.entity(page, entity))

    return run


def link_command(parser: ArgumentParser) -> Action:
    parser.add_argument("source", metavar="SOURCE", help="a file, a symbol, an entity or a trace")
    parser.add_argument("type", metavar="TYPE", help="DEPENDS_ON, IMPACTS, or one that you invent")
    parser.add_argument("target", metavar="TARGET")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why they are related")
    add_common(parser, 'rate IMPACTS report.sql --reason "They share the table of rates"')

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        made = workspace.link(options.source, options.type, options.target, reason=options.reason)
        show(options, made, lambda page: brain.link(page, made, ()))

    return run


def schema_command(parser: ArgumentParser) -> Action:
    add_common(parser, "")

    def run(options: Namespace) -> None:
        found = open_workspace(options).schema()
        show(options, found, lambda page: brain.schema(page, found))

    return run
