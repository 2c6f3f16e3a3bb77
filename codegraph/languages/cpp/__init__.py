"""C and C++, as one language: they share headers, and call each other."""

import re
from typing import TYPE_CHECKING

from codegraph.languages.cpp import marks
from codegraph.languages.cpp.declarations import CppExtractor
from codegraph.languages.cpp.grammar import parse
from codegraph.languages.cpp.rules import CppRules as rules
from codegraph.languages.kit.language import extractor_for, syntax_for
from codegraph.languages.kit.language import never_expects_error as expects_error
from codegraph.languages.protocol import Files

if TYPE_CHECKING:
    from codegraph.languages.mentions import Vocabulary

__all__ = ["expects_error", "extract", "parse", "rules", "syntax"]

_TEST_NAME = re.compile(r"(?:^|/)(?:test[-_][^/]*|[^/]*(?:[-_](?:unit)?tests?|Tests?))\.\w+$")
_TEST_FOLDER = re.compile(r"(?:^|/)(?:unit)?tests?/")

extract = extractor_for(CppExtractor, parse)
syntax = syntax_for(
    imports="",  # An include binds no name, and its place matters.
    verbatim="string_literal raw_string_literal char_literal",
    wrappers="parenthesized_expression",
    directives=(marks.MASK.decode(),),
)


def is_test(path: str, files: Files) -> bool:
    if marks.is_header(path):
        return False
    has_main = "main" in files.outline(path).definitions
    if _TEST_NAME.search(path) or (has_main and _TEST_FOLDER.search(path)):
        return True
    return path in files.mentioning(marks.HAS_TESTS)


def vocabulary() -> "Vocabulary":
    from codegraph.languages.conventions import CONVENTIONS
    from codegraph.languages.kit.mentions import vocabulary_for

    made = vocabulary_for(CppExtractor, CONVENTIONS["cpp"].keywords, rules.builtins)
    return made._replace(packages=marks.names_of_header)
