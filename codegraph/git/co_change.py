"""Finds the files that usually change together. No content is read, so it is quick."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Sequence

from codegraph.git.repository import Repository
from codegraph.model.changes import Partner

# Without `--root` a first commit lists nothing. That is wanted, as its files are unrelated.
_LIST_FILES = (
    "diff-tree",
    "--stdin",
    "-r",
    "--no-renames",
    "--name-only",
    "-z",
    "--format=%x00%x01%H",
)


def files_touched(repository: Repository, hashes: Sequence[str]) -> list[list[str]]:
    """List the files of each commit, in the order given."""
    stdin = "".join(f"{each}\n" for each in hashes).encode()
    # A clone without trees fails part of the way, and what came before still counts.
    _, output, _ = repository.start(*_LIST_FILES).finish(stdin)
    commits: list[list[str]] = []
    files: list[str] = []
    for field in output.split("\0"):
        if field.startswith("\1"):
            commits.append(files := [])
        elif field.strip():
            files.append(field if files else field.removeprefix("\n"))
    return commits


RECENT_COMMITS = 2000

_MAX_FILES = 20  # A larger commit is usually a reformatting, a move or a new licence.
_MAX_COMMITS_PER_FILE = 40  # Only the newest count, as habits change.
_MIN_TOGETHER, _MIN_SHARE, _MAX_PARTNERS = 4, 0.6, 3


def find_partners(
    commits: Iterable[list[str]],
    paths: Collection[str],
    present: Container[str],
    changed: Container[str] | None,
) -> Iterator[Partner]:
    """Find the files that usually change together with each path.

    `commits` are lists of files, newest first. A partner is marked as missing unless it is in
    `changed`, which is None where there is no change to judge.
    """
    by_path: dict[str, list[list[str]]] = {path: [] for path in paths}
    for files in commits:
        for path in files if len(files) <= _MAX_FILES else ():
            if path in by_path and len(by_path[path]) < _MAX_COMMITS_PER_FILE:
                by_path[path].append(files)
    for path, path_commits in by_path.items():
        counts = Counter(o for files in path_commits for o in files if o != path and o in present)
        for other in sorted(counts, key=lambda each: (-counts[each], each))[:_MAX_PARTNERS]:
            if counts[other] >= max(_MIN_TOGETHER, _MIN_SHARE * len(path_commits)):
                missing = changed is not None and other not in changed
                yield Partner(
                    path=other,
                    of=path,
                    together=counts[other],
                    commits=len(path_commits),
                    missing=missing,
                )
