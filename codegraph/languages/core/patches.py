"""Finds the members that code outside a class's body gives it while the program runs."""

import re

from codegraph.base.regex import lazy_regex
from codegraph.languages import family_of, language_of
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.values import Value

_PATCHING_WORDS = ("setattr", "prototype", "applyMixins", "defineProperty")
_PATCHING_CALL = lazy_regex(r"(?:setattr|assign|defineProperty|defineProperties|[mM]ixins?)\(\s*$")
_ASSIGNED = lazy_regex(r"(?:\.([\w$#]++)|\[[^\]\n]{1,80}\]) ?=(?!=)")
_PASSED = lazy_regex(r""",\s*+(?:["']([\w$#]++)["']|(?!["']))""")
_ANY = "*"


def is_patched(files: Files, owner: Value, name: str) -> bool:
    """Return whether some file may add a member to a class. What a test patches does not count."""
    short_name = owner.name.rpartition(".")[2]
    words = (name, *_PATCHING_WORDS)
    paths = [path for word in words for path in files.mentioning_both(short_name, word)]
    paths += [owner.path] if any(files.mentions(owner.path, word) for word in words) else []
    return any(
        {name, _ANY}.intersection(files.derive(patched_members, path, short_name))
        for path in dict.fromkeys(paths)
        if family_of(path) == family_of(owner.path) and not language_of(path).is_test(path, files)
    )


def patched_members(files: Files, path: str, class_name: str) -> list[str]:
    """Return the members that a file gives a class, with `_ANY` if it computes a name."""
    cls, text, members = re.escape(class_name), files.text(path) or "", set()
    # A pattern that starts with plain text is searched for many times faster.
    for named in re.finditer(rf"{cls}(?<!\w{cls})(?:\.prototype)?+(?=[.\[,])", text):
        if found := _ASSIGNED.match(text, named.end()) or (
            _PATCHING_CALL.search(text, max(0, named.start() - 80), named.start())
            and _PASSED.match(text, named.end())
        ):
            members.add(found[1] or _ANY)
    return sorted(members)
