"""Looks up the blob of each path in git's own listing of the index.

Going through every path in Python would be most of a check in a large repository. So the listing is
searched as it is, and any other state is kept as its few differences from it.
"""

import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import itemgetter
from typing import Any

from codegraph.base import globs
from codegraph.base.text import digest
from codegraph.git.repository import as_bytes, as_text

# An entry that has no content to read starts with one of these marks, not with a hash.
MARK_OF_MODE = {"120000": "@", "160000": "+"}
# A new part starts at each hash that begins with 00, so an edit moves no other boundary.
_PART_START = b"\0H 100644 00"
_SMALL_PART_START = b"\0H 100644 0"

Span = tuple[int, int]


class Listing:
    """The output of `git ls-files -z --stage -v`, searched in place.

    Its lines are sorted by path, and look like "H 100644 <hash> 0<tab><path>".
    """

    def __init__(self, output: bytes = b"") -> None:
        self.output = output
        self._lines = output.split(b"\0")
        self._lines.pop()
        self._path_start = output.find(b"\t") + 1
        self._path_of = itemgetter(slice(self._path_start, None))
        self._by_endings: dict[tuple[str, ...], list[str]] = {}

    def _position(self, path: bytes) -> int:
        return bisect_left(self._lines, path, key=self._path_of)

    def _parse(self, lines: Iterable[bytes]) -> dict[str, str]:
        blobs: dict[str, str] = {}
        for line in map(as_text, lines):
            fields, _, path = line.partition("\t")
            if fields[-1] != "3" or path not in blobs:  # In a conflict, our side counts.
                blobs[path] = MARK_OF_MODE.get(fields[2:8], "") + fields[9:-2]
        return blobs

    def get(self, path: str) -> str | None:
        wanted = as_bytes(path)
        start = end = self._position(wanted)
        while end < len(self._lines) and self._path_of(self._lines[end]) == wanted:
            end += 1
        return self._parse(self._lines[start:end]).get(path) if end > start else None

    def all_blobs(self) -> dict[str, str]:
        """Return the blob of every path."""
        return self._parse(self._lines)

    def starting_with(self, prefix: str) -> Iterator[str]:
        wanted = as_bytes(prefix)
        positions = range(self._position(wanted), self._position(wanted + b"\xff\xff"))
        return (as_text(self._path_of(self._lines[at])) for at in positions)

    def ending_with(self, endings: tuple[str, ...]) -> list[str]:
        if endings not in self._by_endings:
            matches = map(bytes.endswith, self._lines, repeat(tuple(map(as_bytes, endings))))
            lines = compress(self._lines, matches)
            self._by_endings[endings] = list(self._parse(lines))
        return self._by_endings[endings]

    def has_tag(self, *tags: bytes) -> bool:
        return self.output.startswith(tags) or any(b"\0" + tag in self.output for tag in tags)

    def tagged(self, *tags: bytes) -> list[str]:
        """Return the paths whose lines start with one of these status letters."""
        lines = self._lines if self.has_tag(*tags) else ()
        return list(self._parse(line for line in lines if line.startswith(tags)))

    def differing_paths(self, other: "Listing") -> Iterable[str]:
        """Return the paths whose lines differ between the two listings."""
        if self is other or self.output == other.output:
            return ()
        return self._parse({*self._lines} ^ {*other._lines})

    @cached_property
    def parts(self) -> dict[str, Span]:
        """The byte range of each run of lines, by its checksum. An edit changes only one run."""
        return self._cut(_PART_START, 0, len(self.output))

    def small_parts(self, part: Span) -> dict[str, Span]:
        """Cut one of the `parts` again, into runs that are a sixteenth as long."""
        return self._cut(_SMALL_PART_START, *part)

    def _cut(self, mark: bytes, start: int, stop: int) -> dict[str, Span]:
        output, found = self.output, {}
        while start < stop:
            end = output.find(mark, start, stop) + 1 or stop
            run = memoryview(output)[start:end]
            found[f"{zlib.crc32(run):x}-{zlib.adler32(run):x}-{len(run):x}"] = (start, end)
            start = end
        return found

    def blobs_in(self, part: Span) -> dict[str, str]:
        """Return the blob of each path in one run of lines."""
        return self._parse(self.output[part[0] : part[1] - 1].split(b"\0"))


class Blobs(Mapping[str, str]):
    """A mapping from paths to blobs: a listing, with changes, less the excluded paths.

    In `changes`, None means that the path is deleted.
    """

    def __init__(
        self,
        listing: Listing,
        changes: Mapping[str, str | None] | None = None,
        exclude: Sequence[str] = (),
    ) -> None:
        self.listing, self.changes, self.exclude = listing, changes or {}, exclude
        self.is_excluded = globs.matcher(exclude)
        self._cache: dict[str, str | None] = {}

    def with_changes(self, changes: Mapping[str, str | None]) -> "Blobs":
        """Return a copy with these further changes."""
        return Blobs(self.listing, {**self.changes, **changes}, self.exclude)

    def get(self, path: str, default: Any = None) -> Any:
        if path not in self._cache:
            blob = self.changes[path] if path in self.changes else self.listing.get(path)
            self._cache[path] = None if blob and self.is_excluded(path) else blob
        return self._cache[path] or default

    def __getitem__(self, path: str) -> str:
        blob: str | None = self.get(path)
        if blob is None:
            raise KeyError(path)
        return blob

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self.get(path) is not None

    @cached_property
    def paths(self) -> list[str]:
        """All paths, sorted."""
        merged = {**self.listing.all_blobs(), **self.changes}
        included = {
            path: blob for path, blob in merged.items() if blob and not self.is_excluded(path)
        }
        self._cache.update(included)
        return sorted(included)

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blobs) and not self.differences(other)

    def checksum(self) -> str:
        """Return a checksum. Two mappings with the same checksum are equal."""
        return digest(repr((list(self.listing.parts), sorted(self.changes.items()), self.exclude)))

    @cached_property
    def _added(self) -> list[str]:
        return sorted(path for path, blob in self.changes.items() if blob)

    def _merge_paths(self, listed: Iterable[str], added: Iterable[str]) -> Iterator[str]:
        for paths in ((path for path in listed if path not in self.changes), added):
            yield from (path for path in paths if not self.is_excluded(path))

    def starting_with(self, prefix: str) -> Iterator[str]:
        """Yield the paths with this prefix, in no particular order."""
        first, end = (bisect_left(self._added, each) for each in (prefix, f"{prefix}\U0010ffff"))
        return self._merge_paths(self.listing.starting_with(prefix), self._added[first:end])

    def ending_with(self, endings: tuple[str, ...]) -> Iterator[str]:
        """Yield the paths with one of these endings, in no particular order."""
        added = (path for path in self._added if path.endswith(endings))
        return self._merge_paths(self.listing.ending_with(endings), added)

    def differences(self, other: "Blobs") -> list[str]:
        """Return the paths whose blobs differ between the two, sorted."""
        candidates = {*self.changes, *other.changes, *self.listing.differing_paths(other.listing)}
        if self.exclude != other.exclude:
            candidates.update(self, other)
        return sorted(path for path in candidates if self.get(path) != other.get(path))
