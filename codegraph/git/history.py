"""Commits and their patches, through plumbing that no diff setting of the user's can change."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from codegraph.git.blobs import MAX_FILE_BYTES
from codegraph.git.repository import Repository, as_text

_DIFF = ("diff-tree", "--stdin", "--root", "--always", "-r", "-M", "-l2000", "--encoding=UTF-8")
_SECTION = (
    r"^(#+ .*|(Version|Release) .*|v?[0-9]+\.[0-9]+.*|(Bug ?[Ff]ixes|Fixe[sd]|Features|Added):?)$"
)
_DEFINITION = (
    r"^([ \t]*(async )?(def|class|function) .*|(export|const|interface|enum|type) .*"
    r"|  [ ]?[ ]?((async|static|public|private|protected) )*[A-Za-z_#][A-Za-z0-9_]*\(.*\{)$"
)


class Commit(NamedTuple):
    """`files` has the status letter, former path and path of each file that it touches."""

    hash: str
    is_root: bool
    name: str
    email: str
    time: int
    message: str
    files: list[tuple[str, str, str]]


class Hunk(NamedTuple):
    """Each line starts with a space, `+` or `-`. `section` is what git puts after the `@@`."""

    section: str
    lines: list[str]


def read_commits(repository: Repository, hashes: Sequence[str]) -> list[Commit]:
    """Commits with the files that they touch, which costs far less than their patches."""
    options = ("--name-status", "-z", "--format=%x00%x01%H %P%x00%an%x00%ae%x00%at%x00%B")
    fields = iter(_feed(repository, (*_DIFF, *options), hashes).split("\0"))
    commits: list[Commit] = []
    for field in fields:
        if field.startswith("\1"):
            own, *parents = field[1:].split()
            name, email, time, message = (next(fields) for _ in range(4))
            said = _mended(name), email, int(time or 0), _mended(message)
            commits.append(Commit(own, not parents, *said, []))
        elif status := field.strip()[:1]:
            former = next(fields)
            commits[-1].files.append((status, former, next(fields) if status in "RC" else former))
    return commits


def _mended(text: str) -> str:
    """Old commits are often Latin-1 without saying so."""
    raw = text.encode("utf-8", "surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def read_patches(
    repository: Repository, hashes: Sequence[str], wanted: Callable[[str], bool]
) -> Iterator[tuple[str, dict[str, list[Hunk]]]]:
    """Each commit's hunks by path, for the paths that are wanted."""
    settings = (
        "core.quotePath=false",
        f"core.bigFileThreshold={MAX_FILE_BYTES}",
        f"core.attributesFile={Path(__file__).with_suffix('.attributes')}",
        f"diff.changelog.xfuncname={_SECTION}",
        f"diff.source.xfuncname={_DEFINITION}",
        "diff.suppressBlankEmpty=false",
        "diff.indentHeuristic=true",
    )
    command = [word for setting in settings for word in ("-c", setting)]
    command += [*_DIFF, "--patch", "-U2", "--format=%x00%H"]
    # No line of a patch starts with a NUL, as each starts with its sign.
    for entry in ("\n" + _feed(repository, command, hashes)).split("\n\0")[1:]:
        own, *files = entry.split("\ndiff --git ")
        patches = {}
        for patch in files:
            header, *hunks = patch.split("\n@@ ")
            path = _path_in(header)
            if path and hunks and wanted(path):
                patches[path] = list(map(_hunk, hunks))
        yield own.strip(), patches


def _feed(repository: Repository, command: Sequence[str], hashes: Sequence[str]) -> str:
    return repository.git(*command, stdin="".join(f"{each}\n" for each in hashes).encode())


def _path_in(header: str) -> str | None:
    named = [name for name in re.findall(r"\n(?:---|\+\+\+) (.*)", header) if name != "/dev/null"]
    if not named:
        return None
    name: str = named[-1].removesuffix("\t")
    if name.startswith('"'):
        name = as_text(codecs.escape_decode(name[1:-1].encode("utf-8", "surrogateescape"))[0])
    return name[2:]


def _hunk(text: str) -> Hunk:
    header, *lines = _mended(text).replace("\r", "").replace("\ufeff", "").split("\n")
    return Hunk(
        header.partition("@@")[2][1:], [line for line in lines if line[:1] in " +-" and line]
    )


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    return repository.try_git("merge-base", "--is-ancestor", older, newer) is not None


def shallow_boundary(repository: Repository) -> frozenset[str]:
    """The commits whose parents were cut off. Each seems to add every file."""
    if not repository.is_shallow:
        return frozenset()
    return frozenset((repository.common_dir / "shallow").read_text(encoding="ascii").split())
