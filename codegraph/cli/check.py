"""`codegraph check`."""

import sys
from argparse import ArgumentParser, Namespace

from codegraph.cli.options import (
    Action,
    add_change,
    add_common,
    chosen_change,
    open_workspace,
    show,
    subject_words,
)
from codegraph.cli.terminal import warn
from codegraph.render import text

_FOR_CI = ("sarif", "github", "gitlab", "markdown")


def check_command(parser: ArgumentParser) -> Action:
    add_change(parser)
    parser.add_argument(
        "--fail-on",
        choices=("never", "error", "warning"),
        help="exit 1 for a finding at this level or above; default: [check] fail_on, or never",
    )
    parser.add_argument("--strict", action="store_true", help="exit 3 if not all was checked")
    parser.add_argument("--all", action="store_true", help="show every finding, not one screen")
    in_ci = "--diff origin/main...HEAD --fail-on error --format github"
    add_common(parser, "", "--staged", "--merge feature", in_ci, formats=_FOR_CI)

    def run(options: Namespace) -> int:
        report = open_workspace(options).check(chosen_change(options))
        if options.format in _FOR_CI:
            from codegraph.render import ci

            sys.stdout.write(getattr(ci, options.format)(report))
        else:
            flags = subject_words(options)
            show(options, report, lambda p: text.check(p, report, flags, everything=options.all))
            # Silence suits a script. A person who asked cannot tell it from a check of nothing.
            if options.format == "text" and sys.stderr.isatty() and not report.findings:
                warn(text.verdict(report))
        if options.strict and report.incomplete:
            warn(f"--strict, and the result is incomplete: {report.incomplete[0]}.")
            return 3
        return int(report.fails(options.fail_on))

    return run
