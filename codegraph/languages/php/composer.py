"""Where Composer's autoloader looks for classes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from posixpath import dirname

from codegraph.languages.paths import joined
from codegraph.languages.protocol import Files


def _manifests(files: Files) -> Iterator[tuple[str, object]]:
    for path in files.named("composer.json"):
        with suppress(ValueError, RecursionError):
            yield path, json.loads(files.text(path) or "")


def vendors(files: Files) -> set[str]:
    """Who makes the packages that are required, spelled as a namespace in lower case."""
    return {
        package.partition("/")[0].replace("-", "")
        for _, manifest in _manifests(files)
        for section in ("require", "require-dev")
        for package in _table(manifest, section)
    }


def autoload_roots(files: Files) -> list[tuple[str, str]]:
    """Each namespace prefix, with dots and ending in one, and a folder that it maps to."""
    roots = []
    for path, manifest in _manifests(files):
        for section in ("autoload", "autoload-dev"):
            for standard in ("psr-4", "psr-0"):
                for prefix, folders in _table(_table(manifest, section), standard).items():
                    dotted = prefix.strip("\\").replace("\\", ".")
                    inner = dotted.replace(".", "/") if standard == "psr-0" else ""
                    roots += [
                        (f"{dotted}.".lstrip("."), joined(joined(dirname(path), folder), inner))
                        for folder in (folders if isinstance(folders, list) else [folders])
                        if isinstance(folder, str)
                    ]
    return roots


def _table(holder: object, key: str) -> dict[str, object]:
    found = holder.get(key) if isinstance(holder, dict) else None
    return found if isinstance(found, dict) else {}
