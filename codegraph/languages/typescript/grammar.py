"""Parsing TypeScript and JavaScript, and what in them is only appearance."""

import re
from functools import cache

from tree_sitter import Language, Node, Parser, Tree

from codegraph.languages.tokens import Syntax, text_of, unquoted

TYPED = ("ts", "tsx", "mts", "cts")
# Valid TypeScript that the grammar does not know. Each match is blanked, so no position moves.
_UNKNOWN_TO_GRAMMAR = re.compile(
    rb"""(?<=export\ )type(?=\s+\*)                                            # export type *
       | (?<=[<\s])(?:in\ out|in|out)(?=\ [A-Z]\w*(?:[,>\n]|\ extends|\ =))    # <in out T>
    """,
    re.VERBOSE,
)
# The grammar reads a generic call signature as type arguments of the line before it.
_SIGNATURE_AFTER_LINE = re.compile(rb"^([ \t]*)[ \t](?=<(?:[A-Z]|const |$))", re.MULTILINE)


@cache
def _language(dialect: str) -> Language:
    if dialect == "js":
        import tree_sitter_javascript

        return Language(tree_sitter_javascript.language())
    import tree_sitter_typescript as typed

    return Language(typed.language_tsx() if dialect == "tsx" else typed.language_typescript())


def parse(source: bytes, extension: str) -> Tree:
    dialect = "js" if extension not in TYPED else "tsx" if extension == "tsx" else "ts"
    tree = Parser(_language(dialect)).parse(source)
    if not tree.root_node.has_error:
        return tree
    # JavaScript with Flow's annotations is mostly valid TSX.
    parser = Parser(_language("tsx" if dialect == "js" else dialect))
    mended = _UNKNOWN_TO_GRAMMAR.sub(lambda found: b" " * len(found[0]), source)
    for attempt in (mended, _SIGNATURE_AFTER_LINE.sub(rb"\1;", mended)):
        retried = parser.parse(attempt)
        if not retried.root_node.has_error:
            return retried
    return tree


def syntax() -> Syntax:
    special = ("string", "number", "jsx_text", "import_statement", "export_statement")
    wrappers = ("parenthesized_expression", "parenthesized_type", "program", "empty_statement")
    # `x => x` is `(x) => x`, and a union may start with `|`.
    optional = ("formal_parameters", "required_parameter", "union_type", "|")
    return Syntax(
        frozenset((*special, "lexical_declaration", "variable_declaration", "jsx_expression", "|")),
        _spell,
        frozenset((*wrappers, *optional)),
    )


def _spell(node: Node) -> str | None:
    kind = node.type
    if kind == "string":
        content = unquoted(text_of(node)[1:-1])
        is_key = node.parent is not None and node.parent.child_by_field_name("key") == node
        return content if is_key and content else f'"{content}"'
    if kind == "number":
        return text_of(node).lower().replace("_", "")
    if kind == "jsx_text":
        return " ".join(text_of(node).split())
    if kind == "jsx_expression":
        return "" if all(child.is_extra for child in node.named_children) else None
    if kind == "|":
        return "" if node.parent is not None and node.parent.type == "union_type" else kind
    # Imports and lists of exports are compared by what they bind.
    if kind == "export_statement":
        lists = node.child_by_field_name("source") or any(
            child.type == "export_clause" for child in node.named_children
        )
        return "" if lists else None
    if kind == "import_statement":
        return ""
    is_top_level = node.parent is not None and node.parent.type == "program"
    held = [declarator.child_by_field_name("value") for declarator in node.named_children]
    return "" if is_top_level and all(value and required(value) for value in held) else None


def string_value(node: Node | None) -> str | None:
    if node is None or node.type not in ("string", "template_string"):
        return None
    if any(part.type == "template_substitution" for part in node.named_children):
        return None
    return text_of(node)[1:-1]


def required(node: Node) -> str | None:
    """The specifier, if this is `require("...")`, `import("...")`, or awaits the latter."""
    while node.type in ("await_expression", "parenthesized_expression") and node.named_child_count:
        node = node.named_children[-1]
    if node.type != "call_expression" or not is_loader(node.named_children[0]):
        return None
    given = [part for part in node.named_children[-1].named_children if not part.is_extra]
    return string_value(given[0]) if given else None


def is_loader(function: Node) -> bool:
    return function.type == "import" or (
        function.type == "identifier" and function.text == b"require"
    )
