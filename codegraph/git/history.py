"""Reads commits and their patches, through plumbing that ignores the user's diff settings."""

import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codegraph.base.errors import CodegraphError
from codegraph.base.regex import lazy_regex
from codegraph.base.text import detect_encoding
from codegraph.git.blobs import MAX_FILE_BYTES
from codegraph.git.repository import GitProcess, Repository, as_bytes, as_text

MAX_PATCH_BYTES = 4_000_000
_MAX_MESSAGE = 20_000
_MAX_LINE, _MAX_NAME = 2000, 300
_MAX_TIME = 2**33
_CHUNK = 2**18
_TRAILER = lazy_regex(r"(?m)^[\w-]+: .*")
_ESCAPE = lazy_regex(rb"\\(?:([0-3][0-7]{2})|(.))")
_CONTROLS = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))
_DIFF = ("diff-tree", "--stdin", "--root", "--always", "-r", "-M", "-l2000", "--encoding=UTF-8")
_SECTION = (
    r"^(#+ .*|(Version|Release) .*|v?[0-9]+\.[0-9]+.*|(Bug ?[Ff]ixes|Fixe[sd]|Features|Added):?)$"
)
# Searching for these is a third of git's work, so each kind of file gets only its own.
_PYTHON_HEADING = r"^[ \t]*def [^(]*|^[ \t]*class [^(:]*|^[ \t]*async def [^(]*"
_SCRIPT_HEADING = (
    r"^([ \t]*(async )?(class|function) .*|(export|const|interface|enum|type) .*"
    r"|  [ ]?[ ]?((async|static|public|private|protected) )*[A-Za-z_#][A-Za-z0-9_]*\(.*\{)$"
)


class Commit(NamedTuple):
    """A commit. `files` has the status letter, former path and path of each file it touches."""

    hash: str
    is_root: bool
    name: str
    email: str
    time: int
    message: str
    files: list[tuple[str, str, str]]


class Hunk(NamedTuple):
    """One hunk of a patch.

    Each line starts with a space, `+` or `-`. `section` is what git puts after the `@@`, and
    `start` is the number of the first line in the newer file, and `blob` is that file.
    """

    section: str
    lines: list[str]
    start: int
    blob: str


def read_commits(repository: Repository, hashes: Sequence[str]) -> list[Commit]:
    """Read commits with the files that they touch, which costs far less than their patches."""
    options = ("--name-status", "-z", "--format=%x00%x01%H %P%x00%an%x00%ae%x00%at%x00%B")
    fields = map(as_text, _stream_records(repository, (*_DIFF, *options), hashes, b"\0"))
    commits: list[Commit] = []
    for field in fields:
        if field.startswith("\1"):
            commit_hash, *parents = field[1:].split()
            name, email, time = (next(fields)[:_MAX_NAME] for _ in range(3))
            timestamp = min(int(time), _MAX_TIME) if time.isdecimal() else 0
            message = _decode_legacy(abridge_message(next(fields)))
            commits.append(
                Commit(
                    commit_hash, not parents, _decode_legacy(name), email, timestamp, message, []
                )
            )
        elif status := field.strip()[:1]:
            former = next(fields)
            commits[-1].files.append((status, former, next(fields) if status in "RC" else former))
    return commits


def abridge_message(message: str) -> str:
    """Shorten a huge commit message. The trailers stay, as they say whose commit it is."""
    if len(message) <= _MAX_MESSAGE:
        return message
    subject, _, body = message.partition("\n\n")
    trailers = _TRAILER.findall(message[-_MAX_MESSAGE // 5 :])
    # They go before the body, where a code block that is cut off cannot swallow them.
    parts = (subject[:_MAX_LINE], "\n".join(trailers), body[:_MAX_MESSAGE])
    return "\n\n".join(parts)[:_MAX_MESSAGE]


def _decode_legacy(text: str) -> str:
    """Decode git's output again if it is not UTF-8, as old commits and files often are not."""
    if text.isascii():
        return text
    data = as_bytes(text)
    return data.decode(detect_encoding(data) or "utf-8", "replace")


def read_patches(
    repository: Repository, hashes: Sequence[str], wanted: Callable[[str], bool]
) -> Iterator[tuple[str, dict[str, list[Hunk]]]]:
    """Yield each commit's hunks by path, for the wanted paths. A huge patch is left out."""
    settings = (
        "core.quotePath=false",
        f"core.bigFileThreshold={MAX_FILE_BYTES}",
        f"core.attributesFile={Path(__file__).with_suffix('.attributes')}",
        f"diff.changelog.xfuncname={_SECTION}",
        f"diff.python.xfuncname={_PYTHON_HEADING}",
        f"diff.script.xfuncname={_SCRIPT_HEADING}",
        "diff.plain.xfuncname=^",
        "core.deltaBaseCacheLimit=32m",  # A batch is over before it gains from more memory.
        "diff.suppressBlankEmpty=false",
        "diff.indentHeuristic=true",
    )
    command = [word for setting in settings for word in ("-c", setting)]
    command += [*_DIFF, "--patch", "-U2", "--full-index", "--format=%x00%H"]
    # No line of a patch starts with a NUL, as each starts with its sign.
    for entry in _stream_records(repository, command, hashes, b"\n\0"):
        if len(entry) < MAX_PATCH_BYTES:
            yield parse_patch(as_text(entry).removeprefix("\0"), wanted)


def parse_patch(entry: str, wanted: Callable[[str], bool]) -> tuple[str, dict[str, list[Hunk]]]:
    """Parse a commit's hash and the patch that follows it."""
    commit_hash, *files = entry.split("\ndiff --git ")
    patches = {}
    for patch in files:
        header, *hunks = patch.split("\n@@ ")
        path = _parse_path(header)
        if path and hunks and wanted(path):
            blob = header.partition("\nindex ")[2].partition("..")[2].partition("\n")[0]
            patches[path] = [_parse_hunk(hunk, blob.partition(" ")[0]) for hunk in hunks]
    return commit_hash.strip(), patches


def _stream_records(
    repository: Repository, command: Sequence[str], hashes: Sequence[str], separator: bytes
) -> Iterator[bytes]:
    """Stream git's output as records. One that is over the size limit loses its middle."""
    # In the C locale git finds the hunks' headings faster, and alike for every user.
    environment = {**repository.environment, "LC_ALL": "C"}
    process, errors = GitProcess(command, repository.root, environment).process, []

    def feed_and_drain() -> None:
        assert process.stdin and process.stderr
        with suppress(OSError), process.stdin:
            process.stdin.write("".join(f"{each}\n" for each in hashes).encode())
        errors.append(as_text(process.stderr.read()).strip())

    # Either of the other pipes may fill while this one is read.
    thread = threading.Thread(target=feed_and_drain, daemon=True)
    thread.start()
    with process:
        assert process.stdout
        try:
            rest = b""
            while chunk := process.stdout.read(_CHUNK):
                *complete, rest = (rest + chunk).split(separator)
                yield from map(_cut_middle, complete)
                rest = _cut_middle(rest)
        finally:
            process.stdout.close()  # This ends git if the caller stopped early.
            thread.join()
    if process.returncode:
        raise CodegraphError(f"git cannot read the history: {''.join(errors)}")
    if rest:
        yield rest


def _cut_middle(record: bytes) -> bytes:
    half = MAX_PATCH_BYTES // 2
    return record if len(record) <= 2 * half else record[:half] + record[-half:]


def _parse_path(header: str) -> str | None:
    entries = [name for name in re.findall(r"\n(?:---|\+\+\+) (.*)", header) if name != "/dev/null"]
    if not entries:
        return None
    name: str = entries[-1].removesuffix("\t")
    if name.startswith('"'):
        name = as_text(_ESCAPE.sub(_unescape, as_bytes(name[1:-1])))
    return name[2:]


def _unescape(found: re.Match[bytes]) -> bytes:
    return bytes([int(found[1], 8) if found[1] else _CONTROLS.get(found[2][0], found[2][0])])


def _parse_hunk(text: str, blob: str) -> Hunk:
    header, *lines = _decode_legacy(text).replace("\r", "").replace("\ufeff", "").split("\n")
    body = [line[:_MAX_LINE] for line in lines if line and line[0] in " +-"]
    ranges, _, section = header.partition("@@")
    return Hunk(section[1:], body, int(ranges.partition("+")[2].partition(",")[0]), blob)


def read_merges(repository: Repository, hashes: Sequence[str], words: str) -> list[Commit]:
    """Read the commits whose messages match an extended regular expression, in any case."""
    command = ("rev-list", "--no-walk", "--stdin", "-i", "-E", f"--grep={words}")
    matching = repository.git(*command, stdin="".join(f"{each}\n" for each in hashes).encode())
    return read_commits(repository, matching.split()) if matching else []


def commits_merged_by(repository: Repository, merge: str, limit: int) -> list[str]:
    """List the commits that a merge brought in, or none if there are more than `limit`."""
    command = ("rev-list", "--no-merges", f"--max-count={limit + 1}", merge, f"^{merge}^", "--")
    found = (repository.try_git(*command) or "").split()
    return found if len(found) <= limit else []


def with_all_blobs(repository: Repository, hashes: Sequence[str]) -> list[str]:
    """Return the commits whose patches a partial clone has all the blobs for."""
    listed = "".join(f"{each}\n" for each in hashes)
    command = ("diff-tree", "--stdin", "--root", "--always", "-r", "--no-renames", "--no-abbrev")
    # Without trees it fails part of the way, and what came before still counts.
    _, changes, _ = repository.start(*command, "--format=%x00%H %P").finish(listed.encode())
    entries = {each.split()[0]: each for each in changes.split("\0")[1:]}
    with_parents = "\n".join(
        word for each in entries.values() for word in each.partition("\n")[0].split()
    )
    list_missing = ("rev-list", "--no-walk", "--objects", "--quiet", "--missing=print", "--stdin")
    _, absent, _ = repository.start(*list_missing).finish(with_parents.encode())
    missing = {line[1:] for line in absent.split()}
    return [commit for commit, entry in entries.items() if missing.isdisjoint(entry.split())]


class FileChange(NamedTuple):
    """One commit's change to a file. `blob` is the result, or None if it was deleted."""

    commit: str
    time: int
    blob: str | None


def file_histories(
    repository: Repository, paths: Collection[str], revisions: Sequence[str]
) -> dict[str, list[FileChange]]:
    """List each path's changes, newest first. `revisions` are as for `git log`."""
    histories: dict[str, list[FileChange]] = {path: [] for path in paths}
    pathspecs = "".join(
        f":(literal){p}\n" for p in paths if "\n" not in p and not p.startswith("../")
    )
    if not pathspecs:
        return histories
    # With -c, a merge counts for a file that differs from each parent's.
    command = ("log", "--raw", "-c", "--no-abbrev", "--no-renames", "-z", "--format=%x01%H %ct")
    overrides = ("--root", "--no-follow", "--no-show-signature", "-O/dev/null", "--ignore-missing")
    running = repository.start(*command, *overrides, *revisions, "--stdin")
    # A partial clone fails part of the way, and what came before still counts.
    _, output, _ = running.finish(as_bytes(f"--\n{pathspecs}"))
    for entry in output.split("\x01")[1:]:
        header, *fields = (field for field in entry.split("\0") if field.strip("\n"))
        commit, time = header.split()
        for modes_and_blobs, path in zip(fields[::2], fields[1::2], strict=False):
            blob = modes_and_blobs.split()[-2]
            if path in histories:
                histories[path].append(
                    FileChange(commit, int(time), blob if blob.strip("0") else None)
                )
    return histories
