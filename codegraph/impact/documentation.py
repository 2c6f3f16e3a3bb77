"""Which files are only there to be read by people."""

import re
from posixpath import dirname

from codegraph.impact.unsupported import unsupported_language
from codegraph.languages import language_name
from codegraph.languages.protocol import Files

_PROSE = re.compile(r"\.(?:md|markdown|mdx|rst|adoc|asciidoc)$", re.IGNORECASE)
_NOTICE = re.compile(
    r"(?:^|/)(?:AUTHORS|CHANGE(?:S|LOG)|CODEOWNERS|CONTRIBUT\w+|COPYING|HISTORY|LICEN[CS]E|NEWS"
    r"|NOTICE|README|THANKS)(?:[.-][\w.-]+)?$"
)
_IN_MANUAL = re.compile(r"(?:^|/)(?:docs?|documentation)/")
_READ_BY_CODE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|fixtures|testdata|__snapshots__|templates|prompts)/|prompt[^/]*$"
)


def is_documentation(path: str, files: Files) -> bool:
    if language_name(path) or unsupported_language(path):
        return False
    if _NOTICE.search(path):
        return True
    # What lies in a Python package ships with it.
    if _READ_BY_CODE.search(path) or f"{dirname(path)}/__init__.py" in files:
        return False
    return bool(_PROSE.search(path) or _IN_MANUAL.search(path))
