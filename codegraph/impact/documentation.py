"""Which files are only there to be read by people."""

import re

from codegraph.languages import language_name

_PROSE = re.compile(r"\.(?:md|markdown|mdx|rst|adoc|asciidoc)$", re.IGNORECASE)
_NOTICE = re.compile(
    r"(?:^|/)(?:AUTHORS|CHANGE(?:S|LOG)|CODEOWNERS|CONTRIBUT\w+|COPYING|HISTORY|LICEN[CS]E|NEWS"
    r"|NOTICE|README|THANKS)(?:[.-][\w.-]+)?$"
)
_IN_MANUAL = re.compile(r"(?:^|/)(?:docs?|documentation)/")
_IN_TESTS = re.compile(r"(?:^|/)(?:tests?|__tests__|fixtures|testdata|__snapshots__)/")


def is_documentation(path: str) -> bool:
    if language_name(path) or (_IN_TESTS.search(path) and not _NOTICE.search(path)):
        return False
    return bool(_PROSE.search(path) or _NOTICE.search(path) or _IN_MANUAL.search(path))
