"""Loads the facts of blobs, from the store or from an editor's unsaved drafts."""

from collections.abc import Callable, Collection, Iterable, Mapping

from codegraph.git.blobs import BlobReader
from codegraph.index.extraction import (
    PackedFacts,
    UsesInParts,
    UsesOfName,
    unpack_outline,
    unpack_uses,
)
from codegraph.index.store import IndexStore, PathAndKey
from codegraph.languages.core.facts import UNREAD, Outline

Uses = dict[str, UsesOfName] | UsesInParts


class FactCache:
    """A cache of unpacked facts, by key. Facts never change, so threads may share it."""

    def __init__(self) -> None:
        self.outlines: dict[str, Outline] = {}
        self.uses: dict[str, Uses] = {}
        self.skipped: dict[str, str] = {}


class FactLoader:
    """Loads facts from the store, for all the snapshots of one call.

    `pulse` is called often, and may raise to end the call. `lacking` are the source files whose
    content is not in this clone.
    """

    def __init__(
        self,
        store: IndexStore,
        reader: BlobReader,
        cache: FactCache | None = None,
        pulse: Callable[[], None] = lambda: None,
        lacking: Collection[PathAndKey] = (),
    ) -> None:
        self.store, self.reader, self.pulse, self.lacking = store, reader, pulse, lacking
        self.contents: dict[str, bytes] = {}
        self._cache = cache or FactCache()

    def outline(self, key: str) -> Outline:
        self.pulse()
        found = self._cache.outlines.get(key)
        if found is None and (data := self.store.outline(key)):
            found = self._cache.outlines[key] = unpack_outline(data)
        return found or UNREAD

    def uses(self, key: str) -> Uses:
        self.pulse()
        found = self._cache.uses.get(key)
        if found is None and (data := self.store.uses(key)):
            found = self._cache.uses[key] = unpack_uses(data)
        return found or {}

    def files_mentioning(self, name: str) -> Iterable[PathAndKey]:
        """Return the files that mention a name, in any snapshot."""
        return self.store.files_mentioning(name)

    def mentions(self, key: str, name: str) -> bool:
        return self.store.mentions(key, name)

    def mentions_starting(self, prefix: str) -> Iterable[tuple[str, str]]:
        """Return each name with this prefix, with the key of a blob that mentions it."""
        return self.store.mentions_starting(prefix)

    def why_skipped(self, key: str) -> str | None:
        """Return why a blob has no facts: "" if it has, and None if it is not stored."""
        known = self._cache.skipped
        if key not in known and (reason := self.store.why_skipped(key)) is not None:
            known[key] = reason
        return known.get(key)

    def skipped(self) -> Iterable[PathAndKey]:
        """Return the files without facts, in any snapshot."""
        return (*self.store.skipped(), *self.lacking)


class DraftLoader(FactLoader):
    """A loader that adds an editor's buffers, by path.

    Each keystroke makes a blob that is not worth storing.
    """

    def __init__(self, stored: FactLoader, drafts: Mapping[str, PackedFacts]) -> None:
        super().__init__(stored.store, stored.reader, stored._cache, stored.pulse, stored.lacking)
        self._drafts = drafts
        self._by_key = {each.key: each for each in drafts.values()}
        parsed = [each for each in drafts.values() if not each.skipped]
        self._outlines = {each.key: unpack_outline(each.outline) for each in parsed}
        self._uses = {each.key: unpack_uses(each.uses) for each in parsed}

    def outline(self, key: str) -> Outline:
        return self._outlines.get(key) or super().outline(key)

    def uses(self, key: str) -> Uses:
        return self._uses.get(key) or super().uses(key)

    def files_mentioning(self, name: str) -> Iterable[PathAndKey]:
        drafted = ((path, e.key) for path, e in self._drafts.items() if name in e.mentions)
        return [*super().files_mentioning(name), *drafted]

    def mentions(self, key: str, name: str) -> bool:
        draft = self._by_key.get(key)
        return name in draft.mentions if draft else super().mentions(key, name)

    def mentions_starting(self, prefix: str) -> Iterable[tuple[str, str]]:
        drafted = ((name, key) for key, each in self._by_key.items() for name in each.mentions)
        return (
            *super().mentions_starting(prefix),
            *(e for e in drafted if e[0].startswith(prefix)),
        )

    def why_skipped(self, key: str) -> str | None:
        return self._by_key[key].skipped if key in self._by_key else super().why_skipped(key)
