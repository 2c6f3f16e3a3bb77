"""Opens the flow of each language, and resolves names across files for it."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from codegraph.base.memo import memo
from codegraph.graph.endpoints import Endpoints
from codegraph.graph.linker import Linker
from codegraph.graph.schema import node_id
from codegraph.languages.core import facts, values
from codegraph.languages.core.routes.flow import Code, Flow, words
from codegraph.languages.core.routes.reader import RouteReader, line_of
from codegraph.languages.core.tokens import text_of

_MAX_CALLING_FILES = 40


class Flows:
    """The flows of one snapshot."""

    def __init__(self, linker: Linker, endpoints: Endpoints) -> None:
        self._linker, self._files, self._readers = linker, linker.files, endpoints.readers
        self._flows: dict[type[Flow], Flow] = memo()
        self._symbols: dict[tuple[str, int], str] = memo()
        self._names: dict[tuple[str, str], Code | None] = memo()

    def open(self, path: str) -> tuple[Flow, RouteReader] | None:
        """Return a file's flow and reader, or None if its language has no flow."""
        self._files.loader.pulse()
        reader = self._readers.for_file(path) if path in self._files else None
        flow_class = reader.flow_class() if reader else None
        if reader is None or flow_class is None:
            return None
        if flow_class not in self._flows:
            self._flows[flow_class] = flow_class(self)
        return self._flows[flow_class], reader

    def symbol_of(self, code: Code) -> str:
        """Return the id of the symbol or file that holds some code."""
        path, line = code.reader.path, code.line
        if (path, line) not in self._symbols:
            self._symbols[path, line] = node_id(path, self._files.outline(path).symbol_at(line))
        return self._symbols[path, line]

    def name_of(self, path: str, symbol: str) -> Code | None:
        """Return the name in a symbol's definition."""
        if (path, symbol) not in self._names:
            self._names[path, symbol] = self._find_name(path, symbol)
        return self._names[path, symbol]

    def _find_name(self, path: str, symbol: str) -> Code | None:
        defined = self._files.outline(path).definitions.get(symbol)
        reader = self._readers.for_file(path) if defined and defined.spans else None
        if not (defined and reader):
            return None
        start, _, end, _, _ = defined.spans[-1]
        leaves = list(words(reader, defined.short_name, (start, end)))
        named = (each for each in leaves if line_of(each) == defined.line and _is_declared(each))
        leaf = next(named, leaves[0] if leaves else None)
        if leaf and defined.short_name == facts.DEFAULT:
            leaf = leaf.next_named_sibling
        return Code(reader, leaf) if leaf else None

    def declaration(self, path: str, steps: Sequence[str]) -> Code | None:
        found = self._readers.definition_of(path, steps)
        return self.name_of(*found) if found else None

    def target(self, path: str, name: Node) -> Code | None:
        for use in self._files.uses(path, text_of(name)):
            if use.line == line_of(name):
                value = self._linker.target(path, use)
                if value.kind == values.SYMBOL:
                    return self.name_of(value.path, value.name)
        return None

    def references(self, path: str, name: Node) -> Iterator[Code]:
        outline, word = self._files.outline(path), text_of(name)
        if not any(each.short_name == word for each in outline.definitions.values()):
            return
        lines: dict[str, set[int]] = {}
        for other, use in self._linker.sites(word, path):
            if other != path and use.kind not in ("import", "export"):
                lines.setdefault(other, set()).add(use.line)
        for other in list(lines)[:_MAX_CALLING_FILES]:
            if reader := self._readers.for_file(other):
                there = self._files.outline(other)
                aliases = {*there.local_names(word), *there.local_names(facts.DEFAULT)}
                leaves = (leaf for alias in sorted(aliases) for leaf in words(reader, alias))
                yield from (Code(reader, leaf) for leaf in leaves if line_of(leaf) in lines[other])


def _is_declared(leaf: Node) -> bool:
    return leaf.parent is not None and leaf in leaf.parent.children_by_field_name("name")
