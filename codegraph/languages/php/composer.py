"""Where Composer's autoloader looks for classes."""

import json
from posixpath import dirname

from codegraph.languages.paths import joined
from codegraph.languages.protocol import Files


def autoload_roots(files: Files) -> list[tuple[str, str]]:
    """Each namespace prefix, with dots and ending in one, and a folder that it maps to."""
    roots = []
    for path in files.named("composer.json"):
        try:
            manifest = json.loads(files.text(path) or "")
        except (ValueError, RecursionError):
            continue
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
