"""From blobs to packed facts."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from codegraph.git.blobs import BlobReader, TooLarge, Unreadable
from codegraph.git.repository import Repository
from codegraph.git.snapshots import hash_name_of, read_file
from codegraph.index.packing import Packed, pack_all

Job = tuple[str, bytes | None]
"""A blob's key, and its content where git does not have it."""
PlacedJob = tuple[str, bytes | None, str]
"""With a path where it stands."""

_reader_of = cache(BlobReader)  # A worker has one for life. Git ends when its input does.


def extract(jobs: Iterable[Job], reader: BlobReader) -> list[Packed]:
    readable, skipped = [], []
    for key, content in jobs:
        try:
            blob = key.partition(".")[0]
            readable.append((key, reader.read(blob) if content is None else content))
        except TooLarge as reason:
            skipped.append(Packed(key, str(reason)))
        except Unreadable:
            continue  # It may be fetched later, so nothing is stored.
    return skipped + pack_all(readable)


def extract_in_worker(repository: Repository, jobs: list[PlacedJob]) -> list[tuple[Any, ...]]:
    found = (
        (key, _checked_out(repository, path, key) if data is None else data)
        for key, data, path in jobs
    )
    return [tuple(packed) for packed in extract(found, _reader_of(repository))]


def _checked_out(repository: Repository, path: str, key: str) -> bytes | None:
    """The blob, if the file on disk still has it. That is quicker than having git unpack it."""
    wanted = key.partition(".")[0]
    blob, content = read_file(repository.root / path, hash_name_of(wanted))
    return content if blob == wanted else None
