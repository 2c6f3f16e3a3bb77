"""Finds the paths of files and folders in scripts, configuration, templates and source.

A key is the last name in a path. Its detail is the path, and the way in which it is looked up.
"""

import re
from collections.abc import Iterator
from posixpath import basename, normpath
from typing import TYPE_CHECKING

from codegraph.languages.core.facts import CONSUMES, Key

if TYPE_CHECKING:
    from codegraph.languages.keys.source import KeySource

# The ways in which a path is looked up.
BESIDE = "beside"  # From the file's own folder.
ABOVE = "above"  # From that, or from a folder above it.
ANYWHERE = "anywhere"  # From those, or else as the end of exactly one path.
MENTIONED = "mentioned"  # Like ABOVE, but it may be mere text, so it does not count in a test.
STATIC = "static"  # Among the files that a web server hands out.

Found = tuple[int, str, str, tuple[str, ...]]
"""A line, the path on it, the way, and the working folders that the file names."""


def find_keys(file: "KeySource") -> Iterator[Key]:
    # Loaded late, so that a change to one kind of file does not pay for the other.
    if file.is_code or file.format == "template":
        from codegraph.languages.keys.paths_in_source import find_paths
    else:
        from codegraph.languages.keys.paths_in_scripts import find_paths

    for line, written, way, folders in find_paths(file):
        path = normpath(written)
        if re.search(r"\w", basename(path)):
            yield Key(f"path:{basename(path)}", CONSUMES, line, (path, way, folders))
