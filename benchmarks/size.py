"""Replays a repository's last commits with only a check before each, and prints the index's size.

python benchmarks/size.py ~/src/flask [COMMITS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from codegraph import Change, Workspace
from speed import run

SECONDS_FOR_PRUNING = 5  # It runs in a process of its own.


def megabytes(folder: Path) -> float:
    return sum(each.stat().st_size for each in folder.glob(".git/codegraph/index/*")) / 1e6


def measure(source: str, count: int, folder: Path) -> None:
    run(["git", "clone", "-q", "--shared", source, "."], folder)
    listing = ["git", "rev-list", "--first-parent", "--reverse", f"-{count + 1}", "HEAD"]
    first, *commits = subprocess.check_output(listing, cwd=folder, text=True).split()
    run(["git", "reset", "-q", "--hard", first], folder)
    workspace = Workspace.open(folder)
    workspace.index()
    print(f"At first: {megabytes(folder):.2f} MB", flush=True)
    largest = 0.0
    for commit in commits:
        run(["git", "read-tree", "-m", "-u", commit], folder)
        workspace.check(Change.staged(), summary="never")
        run(["git", "reset", "-q", "--soft", commit], folder)
        largest = max(largest, megabytes(folder))
    time.sleep(SECONDS_FOR_PRUNING)
    print(f"After {len(commits)} commits: {megabytes(folder):.2f} MB, at most {largest:.2f} MB")
    workspace.index(rebuild=True)
    print(f"Rebuilt: {megabytes(folder):.2f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(str(Path(sys.argv[1]).resolve()), int((*sys.argv, 200)[2]), Path(scratch))
