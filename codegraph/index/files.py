"""One snapshot's files, with the facts of those that are source."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from codegraph import globs
from codegraph.git.blobs import Unreadable
from codegraph.git.snapshots import Snapshot, why_unreadable
from codegraph.index.packing import blob_key
from codegraph.index.shelf import Shelf, Uses
from codegraph.languages import LANGUAGE_OF_EXTENSION, language_name
from codegraph.languages.facts import Outline, Use
from codegraph.text import decode

_LAST_CHARACTER = "\U0010ffff"
_ENDINGS = tuple(f".{extension}" for extension in LANGUAGE_OF_EXTENSION)
_VENDORED = ("node_modules/", "site-packages/")


def without(snapshot: Snapshot, exclude: Sequence[str]) -> Snapshot:
    if not exclude:
        return snapshot
    excluded = globs.matcher(exclude)
    return snapshot._replace(blobs={p: b for p, b in snapshot.blobs.items() if not excluded(p)})


def source_keys(blobs: Mapping[str, str]) -> dict[str, str]:
    """The key of each file that is to be parsed."""
    return {
        path: blob_key(blob, path.rpartition(".")[2])
        for path, blob in blobs.items()
        if path.endswith(_ENDINGS) and not _why_left_out(path, blob)
    }


def keys_of_each(snapshots: Sequence[Snapshot]) -> list[dict[str, str]]:
    """The sides of a change differ little, so all but the first are derived from it."""
    first, *others = snapshots
    keys = source_keys(first.blobs)
    return [keys, *(keys_beside(first, keys, other) for other in others)]


def keys_beside(known: Snapshot, known_keys: Mapping[str, str], other: Snapshot) -> dict[str, str]:
    keys, differing = dict(known_keys), known.differences(other)
    for path in differing:
        keys.pop(path, None)
    return keys | source_keys({p: other.blobs[p] for p in differing if p in other.blobs})


def _why_left_out(path: str, blob: str) -> str | None:
    if _VENDORED[0] in path or _VENDORED[1] in path:
        return "installed package"
    return "minified" if path.endswith(".min.js") else why_unreadable(blob)


class IndexedFiles:
    def __init__(self, snapshot: Snapshot, keys: Mapping[str, str], shelf: Shelf) -> None:
        self.snapshot = snapshot
        self.keys = keys
        self.shelf = shelf
        self._outlines: dict[str, Outline] = {}
        self._mentioning: dict[str, list[str]] = {}

    def with_files_of(self, other: "IndexedFiles", paths: Sequence[str]) -> "IndexedFiles":
        blobs = {**self.snapshot.blobs, **{path: other.snapshot.blobs[path] for path in paths}}
        keys = {**self.keys, **{path: other.keys[path] for path in paths}}
        unstored = {**self.snapshot.unstored, **other.snapshot.unstored}
        return IndexedFiles(Snapshot(blobs, unstored), keys, self.shelf.joined(other.shelf))

    def __contains__(self, path: str) -> bool:
        return path in self.snapshot.blobs

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.snapshot.blobs)

    def starting_with(self, prefix: str) -> Sequence[str]:
        paths = self.paths
        return paths[bisect_left(paths, prefix) : bisect_left(paths, prefix + _LAST_CHARACTER)]

    def has_folder(self, folder: str) -> bool:
        position = bisect_left(self.paths, f"{folder}/")
        following = self.paths[position] if position < len(self.paths) else ""
        return not folder or following.startswith(f"{folder}/")

    def named(self, *names: str) -> list[str]:
        ending = [path for path in self.paths if path.endswith(names)]
        return [p for p in ending if p.rpartition("/")[2] in names and _VENDORED[0] not in p]

    def content(self, path: str) -> bytes | None:
        blob = self.snapshot.blobs.get(path)
        if blob is None or why_unreadable(blob):
            return None
        if blob not in self.snapshot.unstored and blob not in self.shelf.contents:
            try:
                self.shelf.contents[blob] = self.shelf.reader.read(blob)
            except Unreadable:
                return None
        return self.snapshot.unstored.get(blob, self.shelf.contents.get(blob))

    def text(self, path: str) -> str | None:
        content = self.content(path)
        return None if content is None else decode(content)

    def _id(self, path: str) -> int:
        return self.shelf.ids.get(self.keys.get(path, ""), 0)

    def outline(self, path: str) -> Outline:
        outline = self._outlines.get(path)
        if outline is None:
            outline = self._outlines[path] = self.shelf.outline(self.keys.get(path, ""))
        return outline

    def _uses(self, path: str) -> Uses:
        return self.shelf.uses(self.keys.get(path, ""))

    def uses(self, path: str, name: str) -> list[Use]:
        return [tuple.__new__(Use, use) for use in self._uses(path).get(name, ())]

    def all_uses(self, path: str) -> list[Use]:
        return [tuple.__new__(Use, use) for uses in self._uses(path).values() for use in uses]

    @cached_property
    def _paths_of_id(self) -> dict[int, list[str]]:
        paths: dict[int, list[str]] = {}
        for path, key in self.keys.items():
            paths.setdefault(self.shelf.ids.get(key, 0), []).append(path)
        return paths

    def mentioning(self, key: str) -> list[str]:
        if key not in self._mentioning:
            paths = self._paths_of_id
            blobs = self.shelf.mentioning(key)
            self._mentioning[key] = sorted(p for blob in blobs for p in paths.get(blob, ()))
        return self._mentioning[key]

    def keys_starting(self, prefix: str) -> set[str]:
        filed = self.shelf.mentions_starting(prefix)
        return {key.removeprefix(prefix) for key, blob in filed if blob in self._paths_of_id}

    def why_skipped(self, path: str) -> str | None:
        """Why a source file has no facts, if it has none."""
        if path not in self or language_name(path) is None:
            return None
        if path not in self.keys:
            return _why_left_out(path, self.snapshot.blobs[path])
        return self._skipped.get(self._id(path)) if self._id(path) else "not in this clone"

    @cached_property
    def _skipped(self) -> dict[int, str]:
        return self.shelf.skipped()

    def sources(self) -> Iterator[str]:
        """The files that were parsed, in order."""
        return (path for path in sorted(self.keys) if not self.why_skipped(path))
