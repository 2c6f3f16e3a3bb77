"""Times the everyday commands against floors, on a clone of a Python repository with its history.

python benchmarks/commands.py ~/src/flask src/flask/app.py::Flask.wsgi_app "teardown runs twice"

Every time is given beside that of a floor, which is measured right after it. Memory needs Linux.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import median

from speed import CODEGRAPH, FLOORS, compare, delete_index, report, run

STARTING_UP = [*FLOORS, "check"]
READING_HISTORY = ["git", "log", "-p", "-U0", "-M"]
INDEX = [*CODEGRAPH, "index"]
ROUNDS = 3
QUERIES = {
    "files": "MATCH (a:CodeFile)-[:DEPENDS_ON]->(b:CodeFile)",
    "symbols": "MATCH (a:Symbol)-[:DEPENDS_ON]->(b:Symbol)",
    "traces": "MATCH (a:Trace)-[:EXPLAINS]->(b:Symbol)",
}
RANKING = "RETURN b.path, count(a) AS n ORDER BY n DESC LIMIT 5"

Questions = dict[str, list[str]]


def questions_about(symbol: str, task: str) -> Questions:
    """Return each question's command. `impact` is first, so it is the one that links the graph."""
    arguments = {name: [name, symbol] for name in ("impact", "tests", "why")}
    arguments["context"] = ["context", symbol, "--task", task]
    arguments["search"] = ["search", task, "--keywords"]
    for subject, pattern in QUERIES.items():
        arguments[f"query about {subject}"] = ["query", f"{pattern} {RANKING}"]
    return {name: [*CODEGRAPH, *each] for name, each in arguments.items()}


def editor_of(clone: Path, path: str) -> Callable[[int], Path]:
    """Return a function that gives a file a function which it never had, so nothing is cached."""
    original, numbers = (clone / path).read_bytes(), count()

    def edit(_: int) -> Path:
        (clone / path).write_bytes(original + b"\n\ndef added_%d():\n    pass\n" % next(numbers))
        return clone

    return edit


def time_first_runs(clone: Path, questions: Questions) -> None:
    print("The first index, against git log -p")
    index_seconds = run(INDEX, clone)
    report("  index", [(index_seconds, run(READING_HISTORY, clone))])
    print("The first time that each is asked, in this order, against that index")
    for name, command in questions.items():
        report(f"  {name}", [(run(command, clone), index_seconds)])


def time_real_commits(clone: Path, folder: str, number: int) -> None:
    """Stage each of the last commits to a folder on its indexed parent, and time the hook."""
    log = ["git", "rev-list", "--no-merges", "--min-parents=1", f"-{number}", "HEAD", "--", folder]
    pairs = []
    for commit in reversed(subprocess.check_output(log, cwd=clone, text=True).split()):
        run(["git", "checkout", "-q", "--force", "--detach", f"{commit}^"], clone)
        run(INDEX, clone)
        run(["git", "read-tree", "-m", "-u", commit], clone)
        # A real commit may have an error, for which the status is 1.
        seconds = run([*CODEGRAPH, "check", "--staged"], clone, statuses=(0, 1))
        pairs.append((seconds, run(STARTING_UP, clone)))
    if pairs:
        print(f"The hook on {len(pairs)} real commits, against parsing the staged files")
        report("  median", pairs)
        report("  worst", [max(pairs, key=lambda pair: pair[0] / pair[1])])


def peak_megabytes(command: list[str], folder: Path) -> int:
    """Return the peak proportional set size of a command together with its children."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        peak = max(peak, kilobytes_below(str(process.pid)))
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak // 1024


def kilobytes_below(pid: str) -> int:
    total, folder = 0, Path("/proc", pid)
    with suppress(OSError, IndexError):  # The process has ended meanwhile.
        total = int((folder / "smaps_rollup").read_text().partition("Pss:")[2].split()[0])
        for children in folder.glob("task/*/children"):
            total += sum(map(kilobytes_below, children.read_text().split()))
    return total


def measure_memory(clone: Path, questions: Questions, edit: Callable[[int], Path]) -> None:
    """Do it all again from no index, since watching a process slows it down."""
    print("Peak memory: the first time, and after a new edit")
    print(f"{'  index':32}{peak_megabytes(INDEX, delete_index(clone)):5} MB", flush=True)
    for name, command in questions.items():
        first = peak_megabytes(command, clone)
        later = median(peak_megabytes(command, edit(number)) for number in range(ROUNDS))
        print(f"  {name:30}{first:5} MB {later:5} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="it is cloned, and never changed")
    parser.add_argument("symbol", metavar="PATH::SYMBOL", help="a much-used Python function")
    parser.add_argument("task", help="the words for `context` and `search`")
    parser.add_argument("--commits", type=int, default=25, help="how many the hook checks")
    parser.add_argument("--folder", help="they change this; default: the symbol's top folder")
    options = parser.parse_args()
    path = options.symbol.partition("::")[0]
    questions = questions_about(options.symbol, options.task)
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        run(["git", "clone", "-q", "--shared", options.repository, str(clone)], Path.cwd())
        if (clone / ".git/shallow").exists():
            parser.error("the repository is shallow: run `git fetch --unshallow` in it")
        if not (path.endswith(".py") and (clone / path).is_file()):
            parser.error(f"{path} is not a Python file of the repository")
        edit = editor_of(clone, path)
        time_first_runs(clone, questions)
        print("Each question after a new edit, against starting up")
        for name, command in questions.items():
            compare(f"  {name}", command, STARTING_UP, ROUNDS, edit)
        if sys.platform == "linux":
            run(["git", "checkout", "-q", "--", path], clone)
            measure_memory(clone, questions, edit)
        time_real_commits(clone, options.folder or path.partition("/")[0], options.commits)


if __name__ == "__main__":
    main()
