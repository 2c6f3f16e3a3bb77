"""Extracts the facts of blobs, and packs them as bytes for the store."""

import marshal
import os
import zlib
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

from codegraph.git.blobs import BlobReader, BlobTooLarge, UnreadableBlob
from codegraph.git.repository import Repository
from codegraph.git.snapshots import hash_algorithm_of, read_file
from codegraph.languages import LANGUAGE_OF_EXTENSION, language_for_extension
from codegraph.languages.core.confinement import Overrun, may_fork, run_confined
from codegraph.languages.core.facts import Definition, Outline, Use
from codegraph.languages.core.source import NotSource, as_source, is_minified
from codegraph.languages.keys import with_keys

_MARSHAL_VERSION = 4

Job = tuple[str, bytes | None]
"""A blob's key, and its content where git does not have it."""
_MAX_BATCH_SIZE = 32
_MIN_BATCHES = 24  # With fewer, one core would finish long before another.
_MIN_BYTES_TO_SHARE = 60_000  # Less is parsed sooner than a second child starts.
_USES_PER_PART = 300

UsesOfName = list[tuple[Any, ...]]


class DamagedFacts(Exception):
    """Raised when the bytes that are read are not those that were stored."""


class PackedFacts(NamedTuple):
    """One blob as the store keeps it. `skipped` is why it has no facts, or ""."""

    key: str
    skipped: str
    outline: bytes = b""
    uses: bytes = b""
    mentions: tuple[str, ...] = ()


_Batch = tuple[list[tuple[str, bytes]], list[PackedFacts]]
"""The key and content of each blob to parse, and the blobs that are skipped unread."""


def blob_key(blob: str, extension: str) -> str:
    """Return the key of a blob's facts. The same bytes have other facts in another language."""
    return f"{blob}.{extension}"


def pack(key: str, content: bytes) -> PackedFacts:
    """Extract and pack the facts of one blob."""
    return pack_all([(key, content)])[0]


def pack_all(blobs: Sequence[tuple[str, bytes]]) -> list[PackedFacts]:
    """Extract and pack the facts of each (key, content) pair.

    Parsing runs in a child process, so no blob can hang or crash this one.
    """
    _load_grammars(key for key, _ in blobs)
    return [
        PackedFacts(key, result.reason)
        if isinstance(result, Overrun)
        else PackedFacts._make(result)
        for (key, _), result in zip(blobs, run_confined(pack_in_process, blobs), strict=True)
    ]


def _load_grammars(keys: Iterable[str]) -> None:
    """Load the languages of these blobs, so that a child which is forked later has them too."""
    for extension in {key.partition(".")[2] for key in keys}.intersection(LANGUAGE_OF_EXTENSION):
        language_for_extension(extension).parse(b"", extension)


def pack_in_process(key: str, content: bytes) -> tuple[Any, ...]:
    """Extract one blob's facts in this process, and return the fields of `PackedFacts`."""
    from codegraph.languages.keys.source import KeySource

    extension = key.partition(".")[2]
    try:
        source = as_source(content)
        if is_minified(source, extension):
            raise NotSource("minified")
        outline, uses, mentions, _ = with_keys(KeySource(source, extension))
    except NotSource as reason:
        return tuple(PackedFacts(key, str(reason)))
    except RecursionError:
        return tuple(PackedFacts(key, "nested too deeply"))
    except (AssertionError, AttributeError, LookupError, ValueError) as error:
        # Error recovery can give a node any shape. One such file must not stop the rest.
        return tuple(PackedFacts(key, f"could not be understood ({type(error).__name__})"))
    definitions = [tuple(definition) for definition in outline.definitions.values()]
    plain = (definitions, [tuple(use) for use in outline.imports], *outline[2:])
    del outline  # `marshal` keeps a table of all the objects that have a second reference.
    return key, "", dump(plain), _pack_uses(uses), tuple(mentions)


def dump(value: Any) -> bytes:
    """Serialise a value. The checksum of zlib keeps damaged bytes away from `marshal`."""
    return zlib.compress(marshal.dumps(value, _MARSHAL_VERSION), zlib.Z_BEST_SPEED)


def load(data: bytes) -> Any:
    """Read what `dump` wrote, or raise `DamagedFacts`."""
    try:
        return marshal.loads(zlib.decompress(data))
    except zlib.error as error:
        raise DamagedFacts(error) from None


def unpack_outline(data: bytes) -> Outline:
    definitions, imports, *rest = load(data)
    by_name = {each[0]: tuple.__new__(Definition, each) for each in definitions}
    return Outline(by_name, tuple(tuple.__new__(Use, each) for each in imports), *rest)


def _pack_uses(uses: dict[str, UsesOfName]) -> bytes:
    """Pack a file's uses. Those of a large file are cut into parts, after a table of contents.

    Most questions want one name's uses from each of many files, and unpack only that part.
    """
    parts: list[dict[str, UsesOfName]] = [{}]
    room = _USES_PER_PART
    for name, found in uses.items():
        if room <= 0:
            parts.append({})
            room = _USES_PER_PART
        parts[-1][name] = found
        room -= len(found)
    if len(parts) <= 2:
        return dump(uses)
    packed = list(map(dump, parts))
    contents = [(len(data), "\0".join(part)) for data, part in zip(packed, parts, strict=True)]
    return dump(contents) + b"".join(packed)


class UsesInParts:
    """The uses of a large file by name, each part unpacked when it is first asked for."""

    def __init__(self, data: bytes, contents: list[tuple[int, str]]) -> None:
        self._data = data
        self._ends = [*accumulate((size for size, _ in contents), initial=0)]
        self._names = [f"\0{names}\0" for _, names in contents]
        self._parts: dict[int, dict[str, UsesOfName]] = {}

    def _part(self, number: int) -> dict[str, UsesOfName]:
        if number not in self._parts:
            start, end = (len(self._data) - self._ends[-1] + e for e in self._ends[number:][:2])
            self._parts[number] = load(self._data[start:end])
        return self._parts[number]

    def get(self, name: str, default: tuple[()]) -> UsesOfName | tuple[()]:
        wanted = f"\0{name}\0"
        for number, names in enumerate(self._names):
            if wanted in names and (found := self._part(number).get(name)):
                return found
        return default

    def values(self) -> Iterable[UsesOfName]:
        return (uses for number in range(len(self._names)) for uses in self._part(number).values())


def unpack_uses(data: bytes) -> dict[str, UsesOfName] | UsesInParts:
    first: dict[str, UsesOfName] | list[tuple[int, str]] = load(data)  # It ignores what follows.
    return first if isinstance(first, dict) else UsesInParts(data, first)


def extract(jobs: Collection[Job], reader: BlobReader) -> list[PackedFacts]:
    """Read and pack the blobs of a few jobs. One that the clone lacks is left out."""
    if any(content is None for _, content in jobs):
        reader.start()
    _load_grammars(key for key, _ in jobs)
    readable, skipped = _read_batch(jobs, reader)
    readable.sort(key=lambda blob: -len(blob[1]))
    if sum(len(content) for _, content in readable[1:]) < _MIN_BYTES_TO_SHARE or not may_fork():
        return skipped + pack_all(readable)
    from codegraph.index.workers import in_confined_children

    packed = in_confined_children(pack_all, zip(readable), len(readable))
    return [*skipped, *chain.from_iterable(packed)]


def extract_on_all_cores(
    jobs: Sequence[Job], paths: Mapping[str, str], repository: Repository, reader: BlobReader
) -> Generator[list[PackedFacts], None, None]:
    """Yield what `extract` gives, in batches. `paths` has a path for each key."""
    from codegraph.index.workers import in_confined_children

    def with_content(key: str, content: bytes | None) -> Job:
        return key, _read_from_worktree(repository, paths[key], key) if content is None else content

    _load_grammars(key for key, _ in jobs)
    size = min(_MAX_BATCH_SIZE, len(jobs) // _MIN_BATCHES + 1)
    starts = range(0, len(jobs), size)
    batches = (
        _read_batch((with_content(*job) for job in jobs[at : at + size]), reader) for at in starts
    )
    return in_confined_children(_pack_batch, batches, len(starts))


def _read_batch(jobs: Iterable[Job], reader: BlobReader) -> _Batch:
    readable, skipped = [], []
    for key, content in jobs:
        try:
            blob = key.partition(".")[0]
            readable.append((key, reader.read(blob) if content is None else content))
        except BlobTooLarge as reason:
            skipped.append(PackedFacts(key, str(reason)))
        except UnreadableBlob:
            continue  # It may be fetched later, so nothing is stored.
    return readable, skipped


def _pack_batch(batch: _Batch) -> list[PackedFacts]:
    readable, skipped = batch
    return skipped + pack_all(readable)


def _read_from_worktree(repository: Repository, path: str, key: str) -> bytes | None:
    """Return the blob if the file on disk still has it. That is quicker than asking git."""
    wanted = key.partition(".")[0]
    blob, content = read_file(os.path.join(repository.root, path), hash_algorithm_of(wanted))
    return content if blob == wanted else None
