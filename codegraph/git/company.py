"""Which files the commits of some files touch. No content is read, so it is quick."""

from collections.abc import Collection, Sequence

from codegraph.git.repository import Repository

_MOST_NAMED = 100
# Without `--root` a first commit lists nothing, which suits: it adds files that share no reason.
_NAMES = ("diff-tree", "--stdin", "-r", "--no-renames", "--name-only", "-z", "--format=%x00%x01%H")


def files_touched(
    repository: Repository, hashes: Sequence[str], paths: Collection[str]
) -> list[list[str]]:
    """All the files of each commit among these that touches one of the paths, in their order."""
    if len(paths) <= _MOST_NAMED:
        hashes = list(_listed(repository, hashes, [f":(top,literal){path}" for path in paths]))
    return list(_listed(repository, hashes, []).values())


def _listed(repository: Repository, hashes: Sequence[str], only: list[str]) -> dict[str, list[str]]:
    wanted = "".join(f"{each}\n" for each in hashes).encode()
    # A clone without trees fails part of the way, and what came before still counts.
    _, output, _ = repository.start(*_NAMES, "--", *only).finish(wanted)
    commits: dict[str, list[str]] = {}
    files: list[str] = []
    for field in output.split("\0"):
        if field.startswith("\1"):
            files = commits[field[1:]] = []
        elif field.strip():
            files.append(field if files else field.removeprefix("\n"))
    return commits
