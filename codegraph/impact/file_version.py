"""One version of a source file, divided into the parts that belong to each symbol."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from codegraph.impact.abridged import Abridged, Range
from codegraph.index.files import IndexedFiles
from codegraph.languages import extension_of, language_of
from codegraph.languages.core.source import as_source
from codegraph.languages.core.tokens import tokenize

if TYPE_CHECKING:
    from tree_sitter import Tree


class FileVersion:
    """The source and tokens of a file's symbols.

    Symbols go by their qualified name, and the file's top-level code by "".
    """

    def __init__(self, files: IndexedFiles, path: str) -> None:
        self.path = path
        self.definitions = files.outline(path).definitions
        self._files = files
        self._wanted: Collection[str] | None = None

    def focus_on(self, names: Collection[str]) -> None:
        """Say which symbols' tokens will be asked for, so that other functions are not parsed."""
        outline = self._files.outline(self.path)
        if not (outline.syntax_errors or outline.blind_bodies):
            self._wanted = names

    def has(self, name: str) -> bool:
        """Return whether the file has a symbol, or for "" whether the file exists."""
        return name in self.definitions if name else self.path in self._files

    @cached_property
    def source(self) -> bytes:
        return as_source(self._files.content(self.path) or b"")

    @cached_property
    def tree(self) -> "Tree":
        return language_of(self.path).parse(self.source, extension_of(self.path))

    @cached_property
    def _abridged(self) -> "tuple[Abridged, Tree] | None":
        if self._wanted is None:
            return None
        language = language_of(self.path)
        short = Abridged(self.source, self.definitions, self._wanted, language.syntax().empty_body)
        tree = language.parse(short.source, extension_of(self.path))
        return None if tree.root_node.has_error else (short, tree)

    @cached_property
    def _member_ranges(self) -> dict[str, list[Range]]:
        by_owner: dict[str, list[Range]] = {"": []}
        for definition in self.definitions.values():
            for owner in {definition.owner, ""}:
                by_owner.setdefault(owner, []).extend(
                    (span[0], span[2]) for span in definition.spans
                )
        return {owner: sorted(ranges) for owner, ranges in by_owner.items()}

    @cached_property
    def variables(self) -> dict[str, list[str]]:
        """The variables of each class, enum or file, in order."""
        by_owner: dict[str, list[str]] = {}
        for each in sorted(self.definitions.values(), key=lambda definition: definition.spans[0]):
            owner = self.definitions.get(each.owner)
            if each.kind == "variable" and not (owner and owner.kind == "interface"):
                by_owner.setdefault(each.owner, []).append(each.name)
        return by_owner

    def _header(self, name: str) -> list[Range]:
        return (
            [span[:2] for span in self.definitions[name].spans if span[1] > span[0]] if name else []
        )

    def _body(self, name: str) -> list[Range]:
        whole = (
            [span[1:3] for span in self.definitions[name].spans]
            if name
            else [(0, len(self.source))]
        )
        return [
            gap
            for each in whole
            for gap in _without_ranges(each, self._member_ranges.get(name, ()))
        ]

    def text(self, name: str) -> list[bytes]:
        """Return a symbol's own source, without that of its members."""
        return [self.source[start:end] for start, end in (*self._header(name), *self._body(name))]

    def header_tokens(self, name: str) -> list[str]:
        return self._tokens(self._header(name))

    def body_tokens(self, name: str) -> list[str]:
        return self._tokens(self._body(name))

    def all_tokens(self, name: str) -> list[str]:
        """Return a symbol's tokens, with those of its members."""
        return self._tokens([(span[0], span[2]) for span in self.definitions[name].spans])

    def _tokens(self, ranges: list[Range]) -> list[str]:
        ranges = [(start, end) for start, end in ranges if self.source[start:end].strip()]
        if not ranges:
            return []
        syntax = language_of(self.path).syntax()
        if self._abridged and (moved := self._abridged[0].locate(ranges)):
            found = tokenize(self._abridged[1].root_node, syntax, moved)
        else:
            found = tokenize(self.tree.root_node, syntax, ranges)
        if syntax.unparsed:
            found += syntax.unparsed(self.source, extension_of(self.path), ranges)
        return found


def _without_ranges(whole: Range, holes: Iterable[Range]) -> list[Range]:
    position, end = whole
    gaps = []
    for start, stop in holes:
        if stop > position and start < end:
            if start > position:
                gaps.append((position, start))
            position = stop
    if end > position:
        gaps.append((position, end))
    return gaps
