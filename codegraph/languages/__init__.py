"""Languages: bytes to facts, and facts to what a name means. They know neither git nor storage."""

from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from codegraph.languages.protocol import Language

__all__: list[str] = []

_EXTENSIONS = {
    "python": ("py", "pyi", "pyw"),
    "typescript": ("ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"),
}
# The files that say where each language's imports lead.
_MANIFESTS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"),
    "typescript": ("package.json", "tsconfig*.json", "jsconfig.json", "pnpm-workspace.yaml"),
}
LANGUAGE_OF_EXTENSION = {ext: name for name, known in _EXTENSIONS.items() for ext in known}


def extension_of(path: str) -> str:
    return path[path.rfind(".") + 1 :] if "." in path else ""


@lru_cache(maxsize=100_000)
def language_name(path: str) -> str | None:
    return LANGUAGE_OF_EXTENSION.get(extension_of(path))


def language_reading(file_name: str) -> str | None:
    """The language that has this file as a manifest."""
    matches = (
        n for n, known in _MANIFESTS.items() if any(fnmatchcase(file_name, k) for k in known)
    )
    return next(matches, None)


@cache
def language_for(extension: str) -> "Language":
    return cast("Language", import_module(f"{__name__}.{LANGUAGE_OF_EXTENSION[extension]}"))


def language_of(path: str) -> "Language":
    return language_for(extension_of(path))
