"""Manifests and build files, read as text: which versions of which packages they ask for."""

import re

__all__: list[str] = []

_NAMES = {
    "npm": r"package\.json|package-lock\.json|yarn\.lock|pnpm-lock\.yaml|[jt]sconfig[\w.-]*\.json",
    "pypi": r"pyproject\.toml|setup\.(?:py|cfg)|Pipfile|(?:poetry|uv|pdm)\.lock"
    r"|[\w.-]*(?:requirements|constraints)[\w.-]*\.(?:txt|in)|requirements/[^/]*\.(?:txt|in)",
    "go": r"go\.(?:mod|work)",
    "maven": r"pom\.xml|build\.gradle(?:\.kts)?|[\w-]*\.versions\.toml",
    "cargo": r"Cargo\.(?:toml|lock)",
    "nuget": r"[^/]*\.csproj|Directory\.(?:Build|Packages)\.props|packages\.config",
    "gem": r"Gemfile(?:\.lock)?|[^/]*\.gemspec",
    "composer": r"composer\.(?:json|lock)",
    "c": r"compile_commands\.json",
}
_ANY_NAME = f"(?:[^/]*/)?(?:{'|'.join(f'(?P<{e}>{names})' for e, names in _NAMES.items())})$"
_ENDINGS = (
    *(".json", ".toml", "setup.py", ".cfg", "file", ".lock", ".txt", ".in", ".mod", ".xml"),
    *(".gradle", ".kts", ".csproj", ".props", ".work", ".gemspec", ".config", "lock.yaml"),
)


def ecosystem_of(path: str) -> str | None:
    """None for a file that is no manifest."""
    if not path.endswith(_ENDINGS) or "node_modules/" in path:
        return None
    found = re.match(_ANY_NAME, "/".join(path.split("/")[-2:]))
    return found.lastgroup if found else None


def is_lock(path: str) -> bool:
    """A tool writes it, and parsing one takes longer than a whole check."""
    return path.endswith((".lock", "-lock.json", "-lock.yaml"))
