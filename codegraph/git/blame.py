"""Asks git which commit wrote a line."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from codegraph.git.repository import Repository


def commit_of_line(
    repository: Repository, path: str, line: int, ignored: Collection[str]
) -> str | None:
    """Return the commit that wrote a line of the working tree, looking past the `ignored` ones.

    Return None for a line that is not committed, or whose history the clone lacks.
    """
    commit = _blame(repository, ignored, f"-L{line},{line}", "--", path).partition(" ")[0]
    return commit if commit.strip("0") else None


def commits_by_text(
    repository: Repository, revision: str, path: str, ignored: Collection[str]
) -> dict[str, list[str]]:
    """Map the text of each line of a committed file to the commits that wrote it, top to bottom.

    By its text, a line is found again in an editor's buffer, where its number may differ.
    """
    found: dict[str, list[str]] = {}
    commit = ""
    for line in _blame(repository, ignored, revision, "--", path).split("\n"):
        if line.startswith("\t"):
            found.setdefault(line.strip(), []).append(commit)
            commit = ""
        elif not commit:
            commit = line.partition(" ")[0]
    return found


def _blame(repository: Repository, ignored: Collection[str], *arguments: str) -> str:
    # Git stops at a configured list that is missing or malformed, so it gets a clean one instead.
    with TemporaryDirectory() as folder:
        listing = Path(folder, "ignored")
        listing.write_bytes("".join(f"{each}\n" for each in sorted(ignored)).encode())
        output = repository.try_git(
            *("blame", "--porcelain", "--no-textconv"),
            *("--no-ignore-revs-file", f"--ignore-revs-file={listing}", *arguments),
        )
    return output or ""
