"""Tells whether a change drops support for the version of a runtime that a fix was made for."""

from collections.abc import Iterator
from posixpath import basename

from codegraph.base.regex import lazy_regex
from codegraph.impact.diff import Diff

_Version = tuple[int, ...]

_NUMBER = r"(\d{1,4}(?:\.\d{1,4})?)"
_AT_LEAST = rf"""["']?\s*[:=]\s*["']?[>=~^ ]*{_NUMBER}"""
_PYTHON = ("python", lazy_regex(rf"(?m)(?:requires-python|python_requires|^python){_AT_LEAST}"))
# By a manifest's name: its runtime, and where it gives the oldest version of that.
_OLDEST = {
    "pyproject.toml": _PYTHON,
    "setup.cfg": _PYTHON,
    "setup.py": _PYTHON,
    "package.json": ("node", lazy_regex(rf'"node{_AT_LEAST}')),
    "composer.json": ("php", lazy_regex(rf'"php{_AT_LEAST}')),
    "Cargo.toml": ("rust", lazy_regex(rf"rust-version{_AT_LEAST}")),
    "go.mod": ("go", lazy_regex(rf"(?m)^go {_NUMBER}")),
}
_NAMED = lazy_regex(
    rf"(?i)\b(python|py|node|php|rust|go)(?:\.?js)?[ <=v]{{0,4}}{_NUMBER}"
    r"(?![\d.]{0,9}(?:\+| and (?:up|later|newer)))"
)


def is_for_dropped_runtime(words: str, diff: Diff) -> bool:
    """Return whether a fix's words name a version between the oldest supported before and after.

    The newer one counts too, as in "this does not exist until Python 3.9".
    """
    named = [(name.lower(), _parse(number)) for name, number in _NAMED.findall(words)]
    return any(
        runtime.startswith(name) and old[: len(version)] <= version <= new
        for runtime, old, new in (_raised_versions(diff) if named else ())
        for name, version in named
    )


def _raised_versions(diff: Diff) -> Iterator[tuple[str, _Version, _Version]]:
    for path in diff.paths:
        if basename(path) in _OLDEST:
            runtime, pattern = _OLDEST[basename(path)]
            old, new = (pattern.search(s.files.text(path) or "") for s in (diff.old, diff.new))
            if old and new and _parse(old[1]) < _parse(new[1]):
                yield runtime, _parse(old[1]), _parse(new[1])


def _parse(number: str) -> _Version:
    return tuple(map(int, number.split(".")))
