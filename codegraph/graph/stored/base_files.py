"""Reads, writes and prunes the files of the stored graph. A file is written once, and whole."""

import marshal
import mmap
import os
import struct
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from codegraph.base.files import replace_atomically
from codegraph.graph.stored.tables import Packed, Pages
from codegraph.index.store import checksum_of_sources

_MAX_BASES = 3  # Enough for a few worktrees on branches that are far apart.
_ABANDONED_SECONDS = 3600
# A file has its snapshot, its directory, the runs of its reads, and its pages. The header has the
# code's version, the file's size, and the length and checksum of each of the first three. A page
# has its own checksum, and is not even read unless it is needed.
_HEADER = struct.Struct("<8Q")


class Base(NamedTuple):
    """A stored graph. `blobs` is its snapshot, and `state` anything that `marshal` can write."""

    blobs: dict[str, str]
    state: Any
    reads: list[Packed]
    pages: Pages


class Nearest(NamedTuple):
    """A base, its file, and the paths in which another snapshot differs from it."""

    base: Base
    file: Path
    differing: list[str]


def read_nearest(index: Path, blobs: Mapping[str, str]) -> Nearest | None:
    """Return the base of an index that differs from a snapshot in the fewest files."""
    candidates = []
    for file in _bases_of(index):
        with _skipping_unusable(file):
            with file.open("rb") as stream:
                data = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            stored = marshal.loads(_section(data, 0))
            differing = sorted({path for path, _ in stored.items() ^ blobs.items()})
            candidates.append((differing, file, stored, data))
    for differing, file, stored, data in sorted(candidates, key=lambda each: len(each[0])):
        with _skipping_unusable(file):
            state, run_sizes, places, page_sizes = marshal.loads(_section(data, 1))
            reads = _cut(_section(data, 2), run_sizes)
            pages = _cut(data[len(data) - sum(page_sizes) :], page_sizes)
            with suppress(OSError):
                os.utime(file)  # Those that were not used for longest are deleted first.
            base = Base(stored, state, reads, dict(zip(places, pages, strict=True)))
            return Nearest(base, file, differing)
    return None


@contextmanager
def _skipping_unusable(file: Path) -> Iterator[None]:
    """Go on if a file cannot be read, and delete it if it is damaged or of other code."""
    with suppress(OSError):
        try:
            yield
        except (ValueError, struct.error):
            file.unlink()


def _section(data: memoryview, number: int) -> memoryview:
    version, size, *sections = _HEADER.unpack_from(data)
    start = _HEADER.size + sum(sections[: 2 * number : 2])
    length, checksum = sections[2 * number : 2 * number + 2]
    section = data[start : start + length]
    if (version, size, checksum) != (_version(), len(data), zlib.crc32(section)):
        raise ValueError
    return section


def _cut(data: memoryview, sizes: list[int]) -> list[Packed]:
    return [data[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]


@cache
def _version() -> int:
    """Return a checksum of the code that fills the tables, and is not in the index's version."""
    return checksum_of_sources(("base/memo.py", "base/wildcards.py", "selection"))


def _bases_of(index: Path) -> list[Path]:
    """Return the files of an index's bases, the most recently used first."""
    times = {}
    for file in index.parent.glob(f"{index.name}.graph-{'[0-9a-f]' * 8}"):
        with suppress(OSError):
            times[file] = file.stat().st_mtime
    return sorted(times, key=lambda file: -times[file])


def write(index: Path, base: Base, replaced: Path | None) -> Path | None:
    """Write a base and return its file, if the disk allows it. Delete those that are too many."""
    file, pages = index.with_name(f"{index.name}.graph-{os.urandom(4).hex()}"), base.pages
    directory = base.state, [*map(len, base.reads)], list(pages), [*map(len, pages.values())]
    sections = [marshal.dumps(base.blobs), marshal.dumps(directory), b"".join(base.reads)]
    size = _HEADER.size + sum(map(len, (*sections, *pages.values())))
    checks = (number for each in sections for number in (len(each), zlib.crc32(each)))
    header = _HEADER.pack(_version(), size, *checks)
    try:
        replace_atomically(file, b"".join((header, *sections, *pages.values())))
    except OSError:
        return None
    others = [each for each in _bases_of(index) if each not in (file, replaced)]
    for each in (*others[_MAX_BASES - 1 :], *filter(None, [replaced])):
        with suppress(OSError):
            each.unlink()
    for draft in index.parent.glob("*.graph-*.draft"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
    return file
