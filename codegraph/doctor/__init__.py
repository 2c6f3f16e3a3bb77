"""`codegraph doctor`: finds problems in a set-up, and says how to fix them. It changes nothing."""

from collections.abc import Callable, Iterable
from pathlib import Path

from codegraph.base.errors import CodegraphError
from codegraph.doctor import agents, browser, data, hooks, installation, parsers
from codegraph.doctor.problems import Diagnosis, Fault, Problem
from codegraph.git.repository import Repository
from codegraph.memory.secrets import redact
from codegraph.session.context import RepoContext

_EXAMINATIONS: dict[str, Callable[[RepoContext], Iterable[Fault]]] = {
    "git": installation.git,
    "packages": installation.packages,
    "parsers": parsers.examine,
    "settings": data.settings,
    "hooks": hooks.examine,
    "agents": agents.examine,
    "browser": browser.examine,
    "data": data.folder,
    "memory": data.memory,
}


def diagnose(folder: Path, agent: str | None) -> Diagnosis:
    """Run every examination on the repository, and return the problems, errors first."""
    context = RepoContext(Repository.discover(folder), folder, agent)
    problems = [
        Problem(
            topic=topic,
            level="error" if fault.is_error else "note",
            message=redact(fault.message),
            fix=redact(fault.fix),
        )
        for topic, examine in _EXAMINATIONS.items()
        for fault in _run_examination(examine, context)
    ]
    problems.sort(key=lambda problem: problem.level)
    return Diagnosis(problems=tuple(problems), checked=tuple(_EXAMINATIONS))


def _run_examination(
    examine: Callable[[RepoContext], Iterable[Fault]], context: RepoContext
) -> Iterable[Fault]:
    """Yield one examination's faults. If it fails, that is a fault, and the others still run."""
    try:
        yield from examine(context)
    except CodegraphError as error:
        yield Fault(error.message, error.hint or "Fix that, and run `codegraph doctor` again.")
    except OSError as error:
        yield Fault(f"{error.filename}: {error.strerror}.", "Check that path and its permissions.")
