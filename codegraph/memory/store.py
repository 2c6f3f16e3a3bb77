"""The interface of a memory store: the SQLite file, PostgreSQL, or a server over HTTP."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from codegraph.base.errors import CodegraphError
from codegraph.memory.entries import Entry

Streams = Iterator[Iterator[Entry]]
Cursors = Mapping[tuple[str, str], object]
"""The position of each import, by owner and source."""

MAX_BATCH_SIZE = 500  # Keys, ids or queries in one request.


class ServerOutage(CodegraphError):
    """The server or its database does not answer."""


class Store(Protocol):
    """Storage that appends, erases and selects entries, and applies no sharing policy.

    `owners` is None for all owners. `limit` is how many entries of a stream will likely be read.
    """

    def select(self, kinds: Collection[str] | None = None) -> list[Entry]:
        """Return the entries of these kinds, or all entries, oldest first."""

    def get(self, ids: Collection[str]) -> list[Entry]: ...

    def find_by_keys(
        self, keys: Iterable[str], owners: Collection[str] | None, limit: int | None
    ) -> Streams:
        """Yield a stream of entries for each search key, newest first."""

    def matching(
        self, queries: Iterable[str], kind: str, owners: Collection[str] | None, limit: int
    ) -> Streams:
        """Yield a stream of entries for each full-text query, the last written first."""

    def keys_starting(self, prefixes: Iterable[str]) -> list[str]: ...

    def cursor(self, owner: str, source: str) -> dict[str, Any]: ...

    def write(self, entries: Sequence[Entry], erasing: Collection[str], cursors: Cursors) -> None:
        """Write all of the entries or none. An existing id is kept, unless it is in `erasing`."""


def batches(items: Iterable[str]) -> Iterator[list[str]]:
    """Split items into lists that are small enough for one request."""
    listed = list(items)
    return (
        listed[start : start + MAX_BATCH_SIZE] for start in range(0, len(listed), MAX_BATCH_SIZE)
    )


def paged_streams(
    fetch: Callable[[list[str], int | None], list[list[Entry]]],
    items: Iterable[str],
    limit: int | None,
) -> Streams:
    """Stream entries from a server, fetching the first `limit` of all streams in one request."""

    def stream(item: str, page: list[Entry], size: int | None) -> Iterator[Entry]:
        yielded: set[str] = set()
        while True:
            yield from (entry for entry in page if entry.id not in yielded)
            if size is None or len(page) < size:
                return
            yielded.update(entry.id for entry in page)
            size *= 4
            (page,) = fetch([item], size)

    for batch in batches(items):
        for item, page in zip(batch, fetch(batch, limit), strict=True):
            yield stream(item, page, limit)
