"""The commands for corrections, reviews, rules and skills."""

import sys
from argparse import ArgumentParser, Namespace

from codegraph.base.errors import UserError
from codegraph.cli.options import (
    Action,
    add_common_options,
    add_limit_option,
    open_workspace,
    show,
    show_line,
)
from codegraph.render import rules


def correct_command(parser: ArgumentParser) -> Action:
    parser.add_argument("text", metavar="TEXT", help="what was wrong, and what to do")
    add_repeatable = parser.add_argument_group("repeatable options").add_argument
    add_repeatable("--on", action="append", metavar="TARGET", help="the code that it is about")
    add_repeatable(
        "--concept", action="append", metavar="TEXT", help="a topic, which groups rules into skills"
    )
    add_rule_option = parser.add_argument_group("to state the rule explicitly").add_argument
    add_rule_option(
        "--forbid", metavar="NAME", help="a package or a name that added code must not use"
    )
    add_rule_option("--prefer", metavar="NAME", help="what to use instead")
    add_rule_option("--calls", metavar="NAME", help="a function whose calls need an argument")
    add_rule_option("--require", metavar="NAME", help="that keyword argument, or option")
    add_rule_option("--language", metavar="NAME", help="the language of the pattern")
    add_rule_option(
        "--pattern", help="an ast-grep pattern that added code must not match, or its rule as JSON"
    )
    add_rule_option("--path", action="append", metavar="GLOB", help="where it applies; repeatable")
    explicit_example = '"Our clock can be frozen in tests" --forbid time.time --prefer clock.now'
    pattern_example = "'Compare with `is`' --language python --pattern '$A == None'"
    add_common_options(
        parser, '"We don\'t use axios here, use fetch"', explicit_example, pattern_example
    )

    def run(options: Namespace) -> None:
        correction = open_workspace(options).correct(
            options.text,
            options.on or (),
            forbid=options.forbid,
            calls=options.calls,
            require=options.require,
            language=options.language,
            pattern=options.pattern,
            prefer=options.prefer,
            paths=options.path or (),
            concepts=options.concept or (),
        )
        show(options, correction, lambda page: rules.write_correction(page, correction))

    return run


def reviews_command(parser: ArgumentParser) -> Action:
    parser.add_argument("verb", choices=("import",), help="record each review thread as a decision")
    parser.add_argument("files", nargs="*", metavar="FILE", help="saved responses of the API")
    parser.add_argument("--github", metavar="OWNER/NAME", help="fetch them, with $GITHUB_TOKEN")
    parser.add_argument("--gitlab", metavar="PROJECT", help="fetch them, with $GITLAB_TOKEN")
    parser.add_argument("--api-url", metavar="URL", help="https://HOST/api/v3, or /v4 for GitLab")
    parser.add_argument("--again", action="store_true", help="fetch old comments again too")
    add_common_options(parser, "import --github pallets/flask", "import comments.json")

    def run(options: Namespace) -> None:
        sources = (options.files or None, options.github, options.gitlab)
        if sum(each is not None for each in sources) != 1 or (options.files and options.api_url):
            raise UserError(
                "Give either files, or one of --github OWNER/NAME and --gitlab PROJECT."
            )
        workspace = open_workspace(options)
        if options.files:
            report = workspace.import_reviews(options.files)
        else:
            report = workspace.fetch_reviews(
                github=options.github,
                gitlab=options.gitlab,
                api_url=options.api_url,
                again=options.again,
            )
        show(options, report, lambda page: rules.write_review_import(page, report))

    return run


def rules_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb",
        nargs="?",
        choices=("confirm", "reject"),
        help="enforce a proposed rule, or turn it down",
    )
    parser.add_argument("id", nargs="?", metavar="ID", help="a rule's id")
    parser.add_argument("--all", action="store_true", help="include candidate and rejected rules")
    parser.add_argument("--write", action="store_true", help="on confirm, add to codegraph.toml")
    add_limit_option(parser, 20)
    add_common_options(parser, "--all", "confirm r-3fa9c1d2e0b4 --write")

    def run(options: Namespace) -> None:
        if (options.verb and options.id is None) or (options.write and options.verb != "confirm"):
            raise UserError(
                "Use `codegraph rules confirm ID [--write]` or `codegraph rules reject ID`."
            )
        workspace = open_workspace(options)
        if options.verb is None:
            report = workspace.rules(all=options.all)
            show(
                options,
                report,
                lambda page: rules.write_rules(page, report, options.limit, options.all),
            )
            return
        if options.verb == "confirm":
            rule = workspace.confirm_rule(options.id, write=options.write)
        else:
            rule = workspace.reject_rule(options.id)
        show(options, rule, lambda page: rules.write_rule_decision(page, rule, options.write))

    return run


def evolve_command(parser: ArgumentParser) -> Action:
    add_common_options(parser, "")

    def run(options: Namespace) -> None:
        workspace = open_workspace(options)
        report = workspace.evolve()
        show(options, report, lambda page: rules.write_evolution(page, report, workspace.show))

    return run


def skills_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb",
        nargs="?",
        choices=("show", "export", "publish", "unpublish"),
        help="publish shares a skill with the team server's other projects",
    )
    parser.add_argument(
        "subject", nargs="?", metavar="NAME|DIR", help="a skill, or for export a folder"
    )
    add_common_options(parser, "", "show tax", "export .agents/skills", "publish tax")

    def run(options: Namespace) -> None:
        workspace, subject = open_workspace(options), options.subject
        if options.verb and subject is None:
            wanted = "DIR" if options.verb == "export" else "NAME"
            raise UserError(f"Use `codegraph skills {options.verb} {wanted}`.")
        if options.verb == "publish":
            message = f"Published {subject} to the tenant's other projects."
            show_line(options, workspace.publish_skill(subject), message)
        elif options.verb == "unpublish":
            workspace.unpublish_skill(subject)
            show_line(options, {"name": subject}, f"Unpublished {subject}.")
        elif options.verb != "show":
            report = workspace.export_skills(subject) if options.verb else workspace.skills()
            show(options, report, lambda page: rules.write_skills(page, report, subject))
        elif options.format == "json":
            show(options, {"name": subject, "text": workspace.skill(subject)}, print)
        else:
            sys.stdout.write(workspace.skill(subject))

    return run
