"""Which files are only there to be read by people."""

import re
from posixpath import dirname

from codegraph.impact.unsupported import unsupported_language
from codegraph.languages import language_name
from codegraph.languages.protocol import Files

_PROSE = r"(?i)\.(?:md|markdown|mdx|rst|adoc|asciidoc)$"
_NOTICE = (
    r"(?:^|/)(?:AUTHORS|CHANGE(?:S|LOG)|CODEOWNERS|CONTRIBUT\w+|COPYING|HISTORY|LICEN[CS]E|NEWS"
    r"|NOTICE|README|THANKS)(?:[.-][\w.-]+)?$"
)
_IN_MANUAL = r"(?:^|/)(?:docs?|documentation)/"
_READ_BY_CODE = (
    r"(?:^|/)(?:tests?|__tests__|fixtures|testdata|__snapshots__|templates|prompts)/|prompt[^/]*$"
)


def is_documentation(path: str, files: Files) -> bool:
    if language_name(path) or unsupported_language(path):
        return False
    if re.search(_NOTICE, path):
        return True
    # What lies in a Python package ships with it.
    if re.search(_READ_BY_CODE, path) or f"{dirname(path)}/__init__.py" in files:
        return False
    return bool(re.search(_PROSE, path) or re.search(_IN_MANUAL, path))
