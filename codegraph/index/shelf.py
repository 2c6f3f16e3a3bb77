"""Where a snapshot's facts come from: the store, or drafts that are kept out of it."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any

from codegraph.git.blobs import BlobReader
from codegraph.index.packing import Packed, unpack_outline, unpack_uses
from codegraph.index.store import Store
from codegraph.languages.facts import UNREAD, Outline

Uses = dict[str, list[tuple[Any, ...]]]


class Stock:
    """Unpacked facts, by key. They never change, so threads may share them."""

    def __init__(self) -> None:
        self.outlines: dict[str, Outline] = {}
        self.uses: dict[str, Uses] = {}


class Shelf:
    """Shared by the snapshots of one read. `pulse` is called often, and may raise to end it."""

    def __init__(
        self,
        store: Store,
        reader: BlobReader,
        ids: Mapping[str, int],
        stock: Stock | None = None,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        self.store, self.reader, self.ids, self.pulse = store, reader, ids, pulse
        self.contents: dict[str, bytes] = {}
        self._stock = stock or Stock()

    def joined(self, other: "Shelf") -> "Shelf":
        """One that also has the other's stored blobs."""
        both = copy(self)
        both.ids = {**other.ids, **self.ids} if other.ids is not self.ids else self.ids
        return both

    def outline(self, key: str) -> Outline:
        self.pulse()
        found = self._stock.outlines.get(key)
        if found is None and (data := self.store.outline(self.ids.get(key, 0))):
            found = self._stock.outlines[key] = unpack_outline(data)
        return found or UNREAD

    def uses(self, key: str) -> Uses:
        self.pulse()
        found = self._stock.uses.get(key)
        if found is None and (data := self.store.uses(self.ids.get(key, 0))):
            found = self._stock.uses[key] = unpack_uses(data)
        return found or {}

    def mentioning(self, name: str) -> list[int]:
        return self.store.mentioning(name)

    def mentions_starting(self, prefix: str) -> Iterable[tuple[str, int]]:
        return self.store.mentions_starting(prefix)

    def skipped(self) -> dict[int, str]:
        return self.store.skipped()


class DraftShelf(Shelf):
    """Adds an editor's buffers. Each keystroke makes a blob, which is not worth storing."""

    def __init__(self, stored: Shelf, drafts: Iterable[Packed]) -> None:
        self._drafts = {-number: each for number, each in enumerate(drafts, 1)}
        ids = {**stored.ids, **{each.key: blob for blob, each in self._drafts.items()}}
        super().__init__(stored.store, stored.reader, ids, stored._stock, stored.pulse)
        read = [each for each in self._drafts.values() if not each.skipped]
        self._outlines = {each.key: unpack_outline(each.outline) for each in read}
        self._uses = {each.key: unpack_uses(each.uses) for each in read}

    def outline(self, key: str) -> Outline:
        return self._outlines.get(key) or super().outline(key)

    def uses(self, key: str) -> Uses:
        return self._uses.get(key) or super().uses(key)

    def mentioning(self, name: str) -> list[int]:
        drafted = (blob for blob, each in self._drafts.items() if name in each.mentions)
        return [*super().mentioning(name), *drafted]

    def mentions_starting(self, prefix: str) -> Iterable[tuple[str, int]]:
        drafted = ((name, blob) for blob, each in self._drafts.items() for name in each.mentions)
        return (
            *super().mentions_starting(prefix),
            *(e for e in drafted if e[0].startswith(prefix)),
        )

    def skipped(self) -> dict[int, str]:
        return super().skipped() | {b: e.skipped for b, e in self._drafts.items() if e.skipped}
