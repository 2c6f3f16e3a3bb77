"""Parses C or C++ without a preprocessor. Macros that the grammars trip on become comments."""

import re

from tree_sitter import Node, Tree

from codegraph.languages.cpp import marks
from codegraph.languages.kit.language import parser_for

_as_c, _as_cpp = parser_for("tree_sitter_c"), parser_for("tree_sitter_cpp")

_MACRO = rb"_*[A-Z][A-Z0-9]*_[A-Z0-9_]+\b"
_ARGUMENTS = rb"(?:\((?:[^()\n]|\([^()\n]*\))*\))"
_CPP_ONLY = re.compile(rb"^\s*(?:class\s+\w|namespace\b[\w: ]*\s*\{|template\s*<)|\w::\w", re.M)
# This one parses without an error, as a function.
_EXPORTED_CLASS = re.compile(
    rb"\b(?:class|struct) +(%b%b?) +\w+\s*(?:final\b|:|\{)" % (_MACRO, _ARGUMENTS)
)
_GAPS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rb'^#\s*if.*__cplusplus.*\n\s*(extern "C"\s*\{|\}.*)\s*^#\s*endif',
        # Before a declaration, after one, and in place of some.
        rb"^[ \t]*(?:(?:static|extern|inline) +)*(%b%b?)[ \t]+(?=[\w:]+[ *&<]+[\w*])"
        % (_MACRO, _ARGUMENTS),
        rb"^(?![ \t]*(?:#|return\b|case\b)).*?[\w)\]]\s+(?<!return )(%b%b?)(?=\s*[;{]| = )"
        % (_MACRO, _ARGUMENTS),
        rb"^[ \t]*(%b%b?)[ \t]*(?:/[/*].*)?\r?$" % (_MACRO, _ARGUMENTS),
        rb"^\w[\w *]*?[ *](%b|WINAPI|CALLBACK) +\w+\(" % _MACRO,
    )
]


def parse(source: bytes, extension: str) -> Tree:
    is_c = extension == "c" or (extension == "h" and not _CPP_ONLY.search(source))
    read = _as_c if is_c else _as_cpp
    source = source if is_c else _masked(source, _EXPORTED_CLASS, None)
    tree = read(source, extension)
    errors = _errors(tree.root_node)
    for gap in _GAPS:
        # The two halves of `extern "C"` go together, though the grammar trips on one.
        near = None if gap is _GAPS[0] else errors
        if errors and (text := _masked(source, gap, near)) != source:
            retried = read(text, extension)
            if _size(left := _errors(retried.root_node)) < _size(errors):
                source, tree, errors = text, retried, left
    if errors and is_c and extension == "h":
        other = _as_cpp(source, extension)
        return other if _size(_errors(other.root_node)) < _size(errors) else tree
    return tree


def _errors(root: Node) -> list[tuple[int, int]]:
    found, waiting = [], [root] if root.has_error else []
    while waiting:
        node = waiting.pop()
        inner = [child for child in node.children if child.has_error]
        found += [node.byte_range] * (node.is_error or not inner)
        waiting += inner
    return found


def _size(errors: list[tuple[int, int]]) -> int:
    return sum(end - start + 20 for start, end in errors)


def _masked(source: bytes, gap: re.Pattern[bytes], near: list[tuple[int, int]] | None) -> bytes:
    """No position moves. With `near`, only what stands close to one of these ranges is masked."""
    text = bytearray(source)
    for found in gap.finditer(source):
        start, end = found.span(1)
        if near is not None and not any(a - 200 < end and start < b + 200 for a, b in near):
            continue
        if found[1].startswith(b"}"):
            text[start] = ord(" ")
        elif end - start >= 5 and found[1].isascii() and not _is_in_comment(source, start, end):
            text[start:end] = marks.MASK + found[1][3:-2].replace(b"*/", b"  ") + b"*/"
    return bytes(text)


def _is_in_comment(source: bytes, start: int, end: int) -> bool:
    return source.rfind(b"/*", 0, end) > source.rfind(b"*/", 0, start)
