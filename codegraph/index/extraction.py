"""From blobs to packed facts."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from codegraph.git.blobs import BlobReader, TooLarge, Unreadable
from codegraph.git.repository import Repository
from codegraph.index.packing import Packed, pack

Job = tuple[str, bytes | None]
"""A blob's key, and its content where git does not have it."""


def extract(jobs: Iterable[Job], reader: BlobReader) -> list[Packed]:
    batch = []
    for key, content in jobs:
        try:
            blob = key.partition(".")[0]
            batch.append(pack(key, reader.read(blob) if content is None else content))
        except TooLarge as reason:
            batch.append(Packed(key, str(reason)))
        except Unreadable:
            continue  # It may be fetched later, so nothing is stored.
    return batch


def extract_in_worker(repository: Repository, jobs: list[Job]) -> list[tuple[Any, ...]]:
    with closing(BlobReader(repository)) as reader:
        return [tuple(packed) for packed in extract(jobs, reader)]
