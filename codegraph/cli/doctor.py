"""`codegraph doctor`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from codegraph.cli.options import Action, add_common, show
from codegraph.doctor import diagnose
from codegraph.doctor.problems import Diagnosis
from codegraph.render.page import Page, Styled, dim

_COLOUR = {"error": "red", "note": "yellow"}


def doctor_command(parser: ArgumentParser) -> Action:
    add_common(parser, "", "--format json")

    def run(options: Namespace) -> int:
        found = diagnose(Path(options.folder).resolve(), options.agent)
        show(options, found, lambda page: _draw(page, found))
        return any(problem.level == "error" for problem in found.problems)

    return run


def _draw(page: Page, found: Diagnosis) -> None:
    for problem in found.problems:
        page.line(Styled(problem.level, (_COLOUR[problem.level], "bold")), ": ", problem.message)
        page.line("  ", problem.fix)
        page.gap()
    troubled = {problem.topic for problem in found.problems}
    sound = ", ".join(topic for topic in found.checked if topic not in troubled)
    page.line(dim(f"In order: {sound}.") if troubled else f"All is in order: {sound}.")
