"""A checksum of all that derives what the index stores, so that no version is raised by hand."""

import os
import sys
import zlib
from collections.abc import Iterator
from functools import cache

from codegraph.languages import GRAMMARS

_DERIVING = (
    *("text.py", "words.py", "globs.py", "memory/secrets.py"),
    *("git", "index", "languages", "manifests", "routes", "sources"),
)


@cache
def extractor_version() -> str:
    package, checksum = os.path.dirname(os.path.dirname(__file__)), 0
    for name in _DERIVING:
        for source in _files(os.path.join(package, name)):
            with open(source, "rb", buffering=0) as file:
                checksum = zlib.crc32(file.read(), checksum)
    # An installer puts each package's version in the name of a folder beside it.
    homes = (each for each in sys.path if each.endswith("-packages") and os.path.isdir(each))
    installed = {name for home in homes for name in os.listdir(home)}
    parsers = (name for name in installed if name.partition("-")[0] in ("tree_sitter", *GRAMMARS))
    return f"{zlib.crc32(' '.join(sorted(parsers)).encode(), checksum):08x}"


def _files(path: str) -> Iterator[str]:
    if path.endswith((".py", ".attributes")):
        yield path
    elif "." not in (name := os.path.basename(path)) and name != "__pycache__":
        for inner in sorted(os.listdir(path)):
            yield from _files(os.path.join(path, inner))
