"""Kotlin: a package holds functions and properties as well as types, in any of its files."""

import re
from typing import TYPE_CHECKING

from codegraph.languages.kit.jvm import has_tests
from codegraph.languages.kit.language import extractor_for, syntax_for
from codegraph.languages.kit.language import never_expects_error as expects_error
from codegraph.languages.kotlin.extract import KotlinExtractor
from codegraph.languages.kotlin.grammar import parse
from codegraph.languages.kotlin.rules import KotlinRules as rules
from codegraph.languages.protocol import Files

if TYPE_CHECKING:
    from codegraph.languages.mentions import Vocabulary

__all__ = ["expects_error", "extract", "parse", "rules", "syntax"]

_MAIN = re.compile(r"(?:^|/)src/(?:main|\w+Main)/")
_TEST_NAME = re.compile(r"[a-z](?:Tests?|Spec|IT)\.kt$")

extract = extractor_for(KotlinExtractor, parse)
syntax = syntax_for(
    imports="import line_comment block_comment",
    verbatim="string_literal multiline_string_literal character_literal",
    wrappers="parenthesized_expression",
)


def is_test(path: str, files: Files) -> bool:
    return not _MAIN.search(path) and has_tests(path, files, _TEST_NAME)


def vocabulary() -> "Vocabulary":
    from codegraph.languages.conventions import CONVENTIONS
    from codegraph.languages.kit.mentions import vocabulary_for

    return vocabulary_for(KotlinExtractor, CONVENTIONS["kotlin"].keywords, rules.builtins)
