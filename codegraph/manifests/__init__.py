"""Manifests and build files, read as text: which versions of which packages they ask for."""

import re

__all__: list[str] = []

_NAMES = {
    "npm": r"package\.json|package-lock\.json|[jt]sconfig[\w.-]*\.json",
    "pypi": r"pyproject\.toml|setup\.(?:py|cfg)|Pipfile|(?:poetry|uv|pdm)\.lock"
    r"|[\w.-]*(?:requirements|constraints)[\w.-]*\.(?:txt|in)|requirements/[^/]*\.(?:txt|in)",
    "go": r"go\.mod",
    "maven": r"pom\.xml|build\.gradle(?:\.kts)?|[\w-]*\.versions\.toml",
    "cargo": r"Cargo\.(?:toml|lock)",
    "nuget": r"[^/]*\.csproj|Directory\.Packages\.props",
    "gem": r"Gemfile(?:\.lock)?",
    "composer": r"composer\.json",
}
_ENDINGS = (
    *(".json", ".toml", "setup.py", ".cfg", "file", ".lock", ".txt", ".in", ".mod", ".xml"),
    *(".gradle", ".kts", ".csproj", ".props"),
)


def ecosystem_of(path: str) -> str | None:
    """None for a file that is no manifest."""
    if not path.endswith(_ENDINGS) or "node_modules/" in path:
        return None
    return next((e for e, names in _NAMES.items() if re.search(f"(?:^|/)(?:{names})$", path)), None)
