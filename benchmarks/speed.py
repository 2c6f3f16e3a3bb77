"""Times codegraph against the floors in `floors.py`, in turn, on a clone of a Python repository.

python benchmarks/speed.py ~/src/django django/utils/text.py:450
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container
from pathlib import Path
from statistics import median

CODEGRAPH = [sys.executable, "-P", "-m", "codegraph"]
FLOORS = [sys.executable, "-I", str(Path(__file__).with_name("floors.py").resolve())]
IDENTITY = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
DIVERGED_FILES = 100


def run(command: list[str], folder: Path, statuses: Container[int] = (0,)) -> float:
    """Run a command that must end with one of the statuses, and return the seconds that it took."""
    started = time.perf_counter()
    status = subprocess.call(command, cwd=folder, stdout=subprocess.DEVNULL)
    if status not in statuses:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - started


def compare(
    name: str, ours: list[str], floor: list[str], rounds: int, prepare: Callable[[int], Path]
) -> None:
    """Time two commands in turn, and print the median ratio. `prepare` gives a round's folder."""
    pairs = []
    for number in range(rounds):
        folder = prepare(number)
        pairs.append((run(ours, folder), run(floor, folder)))
    report(name, pairs)


def report(name: str, pairs: list[tuple[float, float]]) -> None:
    """Print the median ratio of some times to their floors, and the median of each."""
    seconds, floor_seconds = (median(side) for side in zip(*pairs, strict=True))
    ratio = median(a / b for a, b in pairs)
    print(f"{name:32}{ratio:5.2f} x   {seconds:.3f} s against {floor_seconds:.3f} s", flush=True)


def delete_index(clone: Path) -> Path:
    shutil.rmtree(clone / ".git/codegraph", ignore_errors=True)
    return clone


def stage_an_edit(worktree: Path, location: str, number: int) -> Path:
    """Stage a new statement at PATH:LINE. It differs in each round, so no answer is cached."""
    path, _, line = location.rpartition(":")
    run(["git", "checkout", "-q", "HEAD", "--", path], worktree)
    lines = (worktree / path).read_text(encoding="utf-8").split("\n")
    below = lines[int(line) - 1]
    lines.insert(int(line) - 1, f"{below.removesuffix(below.lstrip())}id({number})")
    (worktree / path).write_text("\n".join(lines), encoding="utf-8")
    run(["git", "add", path], worktree)
    return worktree


def diverged_worktree(clone: Path, number: int) -> Path:
    """Create a worktree with a commit that changes many files."""
    worktree = clone.with_name(f"worktree-{number}")
    run(["git", "worktree", "add", "-q", "--detach", str(worktree)], clone)
    for source in sorted(worktree.rglob("*.py"))[number::7][:DIVERGED_FILES]:
        source.write_bytes(source.read_bytes() + b"\nBRANCH = %d\n" % number)
    run(["git", *IDENTITY, "commit", "-qam", "Diverge"], worktree)
    return worktree


def measure(clone: Path, location: str) -> None:
    index, check = [*CODEGRAPH, "index"], [*CODEGRAPH, "check", "--staged"]
    compare("first index", index, [*FLOORS, "index"], 3, lambda _: delete_index(clone))
    floor = [*FLOORS, "check"]
    compare(
        "check of a one-file edit", check, floor, 15, lambda n: stage_an_edit(clone, location, n)
    )
    worktrees = [diverged_worktree(clone, number) for number in range(3)]

    def in_turn(number: int) -> Path:
        return stage_an_edit(worktrees[number % 3], location, 100 + number)

    compare("the same, in three worktrees", check, floor, 15, in_turn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="it is cloned, and never changed")
    parser.add_argument("location", metavar="PATH:LINE", help="a statement in a function to edit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder) / "clone"
        run(["git", "clone", "-q", "--shared", options.repository, str(clone)], Path.cwd())
        measure(clone, options.location)


if __name__ == "__main__":
    main()
