"""Turns source into tokens that ignore comments, layout, quote style and parentheses."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

_PUNCTUATION = frozenset(("(", ")", ",", ";"))
OPENS, CLOSES = "\0", "\1"


class Syntax(NamedTuple):
    """Says which parts of a language's syntax matter when code is compared.

    `token_of` is asked about the node types in `special`. It returns the node's one token, "" to
    leave it out, or None to look inside it. The types in `wrappers` add no meaning. `unparsed`
    takes a source, its extension and ranges, and returns tokens for what the tree omits. In a
    language whose blocks are indented, `empty_body` is a block that does nothing.
    """

    special: frozenset[str]
    token_of: Callable[[Node], str | None]
    wrappers: frozenset[str]
    unparsed: Callable[[bytes, str, Sequence[tuple[int, int]]], list[str]] | None = None
    empty_body: bytes = b""


def tokenize(root: Node, syntax: Syntax, ranges: Sequence[tuple[int, int]]) -> list[str]:
    """Return the tokens in these byte ranges.

    Marks for where each node opens and closes stand in for brackets and indentation.
    """
    return [token for start, end in ranges for token in _within(root, syntax, start, end)]


def _within(root: Node, syntax: Syntax, start: int, end: int) -> Iterator[str]:
    stack: list[Node | None] = [root.descendant_for_byte_range(start, end) or root]
    while stack:
        node = stack.pop()
        if node is None:
            yield CLOSES
            continue
        if node.end_byte <= start or node.start_byte >= end:
            continue
        kind = node.type
        token = syntax.token_of(node) if kind in syntax.special else None
        if token is not None:
            if token:
                yield token
        elif node.child_count:
            is_within = start <= node.start_byte and node.end_byte <= end
            if is_within and kind not in syntax.wrappers:
                yield OPENS + kind
                stack.append(None)
            stack += (node.children if is_within else _children_in(node, start, end))[::-1]
        elif kind not in _PUNCTUATION and kind not in syntax.wrappers and not node.is_extra:
            yield text_of(node)


def _children_in(node: Node, start: int, end: int) -> list[Node]:
    """Return the children in a byte range, without listing all: a file may have thousands."""
    cursor, found = node.walk(), []
    has_more = cursor.goto_first_child_for_byte(start) is not None
    while has_more and (child := cursor.node) and child.start_byte < end:
        found.append(child)
        has_more = cursor.goto_next_sibling()
    return found


def descendants(node: Node) -> list[Node]:
    """Return a node and all the named nodes below it."""
    found = [node]
    for each in found:
        found += each.named_children
    return found


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def unescape_quotes(content: str) -> str:
    """Unescape the quotes in a string's content, so that the quote style does not matter."""
    return content.replace('\\"', '"').replace("\\'", "'")
