"""Path patterns, read as in `.gitignore`."""

import re
from collections.abc import Callable, Sequence

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A pattern with no slash matches at any depth, and one that names a folder covers it.

    One that starts with `!` takes back what those before it matched.
    """
    if not patterns:
        return lambda path: False
    if negated := [at for at, pattern in enumerate(patterns) if pattern.startswith("!")]:
        last = negated[-1]
        before, spared = matcher(patterns[:last]), matcher([patterns[last].lstrip("!")])
        after = matcher(patterns[last + 1 :])
        return lambda path: after(path) or (before(path) and not spared(path))
    compiled = re.compile("|".join(map(_translate, patterns)), re.DOTALL)
    return lambda path: compiled.fullmatch(path) is not None


def _translate(pattern: str) -> str:
    pattern = pattern.replace("\\", "/").rstrip("/")
    anywhere = "" if "/" in pattern else _WILDCARDS["**/"]
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.removeprefix("./").lstrip("/"))
    return f"{anywhere}{''.join(_WILDCARDS.get(p) or re.escape(p) for p in parts)}(?:/.*)?"
