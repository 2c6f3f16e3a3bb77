"""Parses Python, and says which parts of its syntax are only formatting."""

from tree_sitter import Node, Tree

from codegraph.languages.core.parsing import grammar, parse_code
from codegraph.languages.core.tokens import Syntax, descendants, text_of, unescape_quotes

# The grammar does not know defaults for type parameters.
_WORKAROUNDS = (
    (rb"^[ \t]*(?:async def|def|class|type) \w+(\[[^\n()=]*=[^\n()]*?\])(?=[(:]| =)", b" "),
)
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")


def parse(source: bytes, extension: str) -> Tree:
    return parse_code(grammar("tree_sitter_python"), source, _WORKAROUNDS)


def syntax() -> Syntax:
    special = ("expression_statement", "string", "concatenated_string", "integer", "float")
    return Syntax(
        frozenset((*special, *_IMPORTS, "if_statement", "pass_statement", ",")),
        _token_of,
        frozenset(("parenthesized_expression", "module", "expression_statement")),
        empty_body=b"pass",
    )


def _token_of(node: Node) -> str | None:
    """Return a node's one token, "" to leave it out, or None to look inside it."""
    kind = node.type
    if kind == "expression_statement":
        first = node.named_children[0]
        is_docstring = first.type in ("string", "concatenated_string") and _token_of(first)
        lists_names = text_of(first).startswith("__all__")
        return "" if lists_names or (is_docstring and node.named_child_count == 1) else None
    if kind == "if_statement":
        condition, *rest = (part for part in node.named_children if not part.is_extra)
        inside = (part for block in rest for part in block.named_children if not part.is_extra)
        for_types = last_name(condition) == "TYPE_CHECKING"
        return "" if for_types and all(part.type in _IMPORTS for part in inside) else None
    if kind == ",":  # Only where it makes a tuple of one.
        parent = node.parent
        needed = {"tuple_pattern": 1, "subscript": 2}.get(parent.type if parent else "")
        return kind if parent and parent.named_child_count == needed else ""
    if kind in ("integer", "float"):
        return text_of(node).lower().replace("_", "")
    if kind in ("string", "concatenated_string"):
        strings = [node] if kind == "string" else node.named_children
        pieces = [piece for string in strings for piece in string.named_children]
        if any(piece.type == "interpolation" for piece in pieces):
            return None if kind == "concatenated_string" else _string_token(pieces)
        return _string_token(pieces)
    # Imports are compared by what they bind. A `pass` does nothing.
    return "" if kind == "pass_statement" or _is_top_level(node) else None


def _is_top_level(node: Node) -> bool:
    while node.parent and node.type not in ("function_definition", "class_definition"):
        node = node.parent
    return node.parent is None


def _string_token(pieces: list[Node]) -> str:
    """Return one token for the pieces of a string, whatever its quotes."""
    prefixes: set[str] = set()
    content = []
    for piece in pieces:
        if piece.type == "string_start":
            prefixes.update(text_of(piece).lower().strip("'\"u"))
        elif piece.type == "interpolation":
            content.append(text_of(piece).replace("'", '"'))
        elif piece.type != "string_end":
            content.append(unescape_quotes(text_of(piece)))
    return f'{"".join(sorted(prefixes))}"{"".join(content)}"'


def string_value(node: Node | None) -> str | None:
    """Return the text of a plain string literal, or None for any other node."""
    if node is None or node.type != "string":
        return None
    inner = node.named_children[1:-1]
    return None if any(p.type != "string_content" for p in inner) else "".join(map(text_of, inner))


def strings_in(node: Node) -> list[str]:
    return [value for part in descendants(node) if (value := string_value(part)) is not None]


def last_name(node: Node | None) -> str:
    """Return `c` for `c`, `a.b.c` and `a.b.c(...)`, and "" for any other node."""
    if node is not None and node.type == "call":
        node = node.child_by_field_name("function")
    if node is not None and node.type == "attribute":
        node = node.child_by_field_name("attribute")
    return text_of(node) if node is not None and node.type == "identifier" else ""


def keyword_value(call: Node, keyword: str) -> Node | None:
    """Return the value of a call's keyword argument."""
    arguments = call.child_by_field_name("arguments") if call.type == "call" else None
    for argument in arguments.named_children if arguments else ():
        if argument.type == "keyword_argument" and text_of(argument.children[0]) == keyword:
            return argument.child_by_field_name("value")
    return None
