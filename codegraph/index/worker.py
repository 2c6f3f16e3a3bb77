"""Extracts facts from blobs: in the calling process, or as a worker that `extraction` feeds."""

import gc
import marshal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from codegraph.git.blobs import BlobReader, TooLarge, Unreadable
from codegraph.git.repository import Repository
from codegraph.index.packing import Packed, pack

Job = tuple[str, bytes | None]
"""A blob's key, and its content where git does not have it."""


def extract(jobs: Iterable[Job], reader: BlobReader) -> list[Packed]:
    batch = []
    for key, content in jobs:
        try:
            batch.append(
                pack(key, reader.read(key.partition(".")[0]) if content is None else content)
            )
        except TooLarge as reason:
            batch.append(Packed(key, str(reason)))
        except Unreadable:
            continue  # It may be fetched later, so nothing is stored.
    return batch


def serve() -> None:
    """Answer batches until standard input closes, as it does when the parent dies."""
    gc.set_threshold(50_000)
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    root, environment = marshal.load(source)
    reader = BlobReader(Repository(Path(root), Path(), Path(), environment))
    with suppress(EOFError, BrokenPipeError):
        while True:
            batch = [tuple(packed) for packed in extract(marshal.load(source), reader)]
            # As one run of bytes, which the parent reads in one go.
            marshal.dump(marshal.dumps(batch), sink)
            sink.flush()
