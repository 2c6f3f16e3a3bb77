"""The commands that read, record, vote on and forget decision traces."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from codegraph.cli.options import (
    TARGET_HELP,
    Action,
    add_common_options,
    add_limit_option,
    open_workspace,
    show,
    show_line,
)
from codegraph.model.traces import CONSTRAINT_TYPES, Constraint
from codegraph.render import traces

_ALREADY_PUSHED = (
    "Its text has already been pushed. `codegraph sync` takes it out of the ref and its history,",
    "and other clones forget it at their next sync. Treat a secret that was pushed as known.",
)


def why_command(parser: ArgumentParser) -> Action:
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    add_limit_option(parser, 5)
    add_common_options(parser, "src/dates.ts:12", "parseDate --limit 0")

    def run(options: Namespace) -> None:
        limit = 0 if options.format == "json" else options.limit
        report = open_workspace(options).why(options.target, limit=limit)
        show(options, report, lambda page: traces.write_why(page, report, options.limit))

    return run


def record_command(parser: ArgumentParser) -> Action:
    parser.add_argument("--intent", required=True, metavar="TEXT", help="what was to be achieved")
    parser.add_argument("--action", required=True, metavar="TEXT", help="what was done")
    parser.add_argument("--why", required=True, metavar="TEXT", help="why that way")
    add_repeatable = parser.add_argument_group("repeatable options").add_argument
    kinds = f"what shaped the decision; TYPE is one of: {', '.join(CONSTRAINT_TYPES)}"
    add_repeatable(
        "--constraint", action="append", type=_parse_constraint, metavar="TYPE:TEXT", help=kinds
    )
    add_repeatable("--on", action="append", metavar="TARGET", help="the code that it explains")
    add_repeatable("--concept", action="append", metavar="TEXT", help="a topic")
    add_repeatable(
        "--visible-to", action="append", metavar="NAME", help="let only these agents see it"
    )
    parser.add_argument(
        "--if-new", action="store_true", help="record it only if it adds a new reason"
    )
    example = '--intent "Exact totals" --action "Round once" --why "Rounding twice lost a cent"'
    add_common_options(parser, f"{example} --on Cart.total")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        trace = (workspace.capture if options.if_new else workspace.record)(
            intent=options.intent,
            action=options.action,
            justification=options.why,
            constraints=options.constraint or (),
            targets=options.on or (),
            concepts=options.concept or (),
            visible_to=options.visible_to,
        )
        if trace:
            show(options, trace, lambda page: traces.write_trace(page, trace, full=True))
        else:
            show_line(options, None, "Not recorded: it adds no new reason.")

    return run


def _parse_constraint(value: str) -> Constraint:
    kind, _, text = value.partition(":")
    if kind.strip().lower() not in CONSTRAINT_TYPES:
        starts = ", ".join(f"{each}:" for each in CONSTRAINT_TYPES)
        raise ArgumentTypeError(f"{value!r} must start with one of {starts}")
    return Constraint(type=kind.strip().lower(), text=text)


def validate_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "id", metavar="ID", help="an id as `why` or `log` shows it, or a commit's hash"
    )
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("--success", action="store_true", help="it proved right: confidence +0.1")
    group.add_argument("--failure", action="store_true", help="it proved wrong: confidence -0.15")
    parser.add_argument("--evidence", metavar="TEXT", help="what showed it; a repeat is ignored")
    add_common_options(parser, 'a1b2c3d --success --evidence "release 4.2 had no date bugs"')

    def run(options: Namespace) -> None:
        trace = open_workspace(options).validate(
            options.id, success=options.success, evidence=options.evidence
        )
        show(options, trace, lambda page: traces.write_details(page, trace))

    return run


def forget_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "id", metavar="ID", help="an id as `why` or `log` shows it, or a commit's hash"
    )
    add_common_options(parser, "a1b2c3d")

    def run(options: Namespace) -> None:
        is_pushed = open_workspace(options).forget(options.id)
        lines = [f"Forgot {options.id}."]
        if is_pushed:
            lines += _ALREADY_PUSHED
        result = {"forgotten": options.id, "pushed": is_pushed}
        show(options, result, lambda page: page.write(lines))

    return run
