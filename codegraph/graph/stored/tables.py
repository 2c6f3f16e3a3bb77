"""The tables of a stored graph. Each is cut into pages, which are unpacked when they are read."""

import marshal
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from codegraph.graph.stored.lines import LineIds
from codegraph.graph.stored.reads import read_id
from codegraph.index.store import IndexOutdated

_PAGES = 4096
_CHECKSUM_BYTES = 4


class Table(NamedTuple):
    """A mapping from strings to values that `marshal` can write.

    One that `is_read_whole` has a single page, which is not compressed.
    """

    name: str
    is_read_whole: bool = False


Row = tuple[Table, str, str | None, object]
"""The arguments of `Tables.put`."""

Packed = bytes | memoryview
Pages = dict[tuple[str, int], Packed]
"""Packed pages, by their table's name and their number."""


class Tables:
    """The pages of the base in a `file`, with what has been written since.

    While a task runs, `note` is told of each read. `lines` gives the ids that stand for lines.
    """

    def __init__(self, pages: Pages, lines: LineIds, file: Path | None = None) -> None:
        self.lines, self._file = lines, file
        self.note: Callable[[int], None] | None = None
        self._packed = pages
        self._unpacked: dict[tuple[str, int], dict[str, Any]] = {}
        self._written: dict[tuple[str, int], Table] = {}

    def _page(self, table: Table, place: tuple[str, int]) -> dict[str, Any]:
        if place not in self._unpacked:
            packed = self._packed.get(place)
            try:
                self._unpacked[place] = _unpack(table, packed) if packed else {}
            except zlib.error:
                # Only this base need go, and the call starts again. If it stays, the index goes.
                with suppress(OSError):
                    if self._file:
                        self._file.unlink(missing_ok=True)
                        raise IndexOutdated from None
                raise
        return self._unpacked[place]

    def whole(self, table: Table) -> dict[str, Any]:
        """Return all of a table that `is_read_whole`. It is not for tasks: no read is noted."""
        return self._page(table, (table.name, 0))

    def get(self, table: Table, key: str) -> Any:
        """Return a value, or None if there is none."""
        if self.note:
            self.note(read_id(table.name, key))
        return self.peek(table, key)

    def peek(self, table: Table, key: str) -> Any:
        """Return what `get` does, without noting the read."""
        return self._page(table, _place_of(table, key)).get(key)

    def put(self, table: Table, key: str, part: str | None, value: object) -> bool:
        """Write a value, or one `part` of a dictionary. None deletes. Return whether it differs."""
        page = self._page(table, place := _place_of(table, key))
        holder, name = (page, key) if part is None else (page.setdefault(key, {}), part)
        differs: bool = holder.get(name) != value
        if differs:
            self._written[place] = table
            holder[name] = value
        if value is None:
            holder.pop(name, None)
        if part is not None and not holder:
            del page[key]
        return differs

    def pack(self) -> Pages:
        """Return all pages, with what has been written."""
        for place, table in self._written.items():
            self._packed[place] = _pack(table, self._unpacked[place])
            if not table.is_read_whole:
                del self._unpacked[place]
        self._written = {}
        return self._packed


def _pack(table: Table, page: dict[str, Any]) -> bytes:
    data = marshal.dumps(page)
    return _checksum(data) + data if table.is_read_whole else zlib.compress(data, zlib.Z_BEST_SPEED)


def _unpack(table: Table, packed: Packed) -> Any:
    if not table.is_read_whole:
        return marshal.loads(zlib.decompress(packed))
    data = memoryview(packed)[_CHECKSUM_BYTES:]  # Megabytes, which are not copied.
    if _checksum(data) != packed[:_CHECKSUM_BYTES]:
        raise zlib.error("incorrect data check")
    return marshal.loads(data)


def _checksum(data: Packed) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _place_of(table: Table, key: str) -> tuple[str, int]:
    if table.is_read_whole:
        return table.name, 0
    return table.name, zlib.crc32(key.encode("utf-8", "surrogatepass")) % _PAGES


def freeze(value: Any) -> bytes:
    """Serialise a value so that equal ones give equal bytes, which later formats do not."""
    return marshal.dumps(value, 2)
