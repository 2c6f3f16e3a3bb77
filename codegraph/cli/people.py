"""The command that lists and merges people."""

from argparse import ArgumentParser, Namespace

from codegraph.cli.options import Action, add_common, add_limit, open_workspace, show
from codegraph.errors import UserError
from codegraph.render import people


def people_command(parser: ArgumentParser) -> Action:
    parser.usage = "%(prog)s [TEXT | merge A B | unmerge A B] [options]"
    described = "part of a name; or merge or unmerge, and two addresses, @logins or names"
    parser.add_argument("words", nargs="*", metavar="WORD", help=described)
    add_limit(parser, 20)
    add_common(parser, "", "ada", "merge ada@example.com @ada", "unmerge ada@example.com @ada")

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
        show(options, report, lambda page: people.people(page, report, options.limit))

    return run
