"""Go: an import names a folder, never a file."""

from typing import TYPE_CHECKING

from codegraph.languages.go.extract import GoExtractor
from codegraph.languages.go.rules import GoRules as rules
from codegraph.languages.kit.language import extractor_for, parser_for, syntax_for
from codegraph.languages.kit.language import never_expects_error as expects_error
from codegraph.languages.protocol import Files

if TYPE_CHECKING:
    from codegraph.languages.mentions import Vocabulary

__all__ = ["expects_error", "extract", "parse", "rules", "syntax"]

parse = parser_for("tree_sitter_go")
extract = extractor_for(GoExtractor, parse)
syntax = syntax_for(
    imports="import_declaration",
    verbatim="interpreted_string_literal raw_string_literal",
    wrappers="parenthesized_expression",
    directives=("//go:", "// +build", "//export ", "// Output:"),
)


def is_test(path: str, files: Files) -> bool:
    return path.endswith("_test.go")


def vocabulary() -> "Vocabulary":
    from codegraph.languages.conventions import CONVENTIONS
    from codegraph.languages.kit.mentions import vocabulary_for

    return vocabulary_for(GoExtractor, CONVENTIONS["go"].keywords, rules.builtins, "/")
