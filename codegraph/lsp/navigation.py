"""Answers requests for hovers, code lenses, references and the call hierarchy."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from lsprotocol import types as lsp

from codegraph.git.editor_snapshots import EditorSnapshots
from codegraph.lsp.positions import PositionMapper
from codegraph.operations.editor import EditorEngine, Mention, Symbol, is_mined_text
from codegraph.render import editor

SlowWork = Callable[[EditorEngine, EditorSnapshots], object]

SHOW = "codegraph.show"
_LENS_SECONDS = 0.05  # After this, lenses are resolved only as they come into view.
_SYMBOL_KINDS = {
    "class": lsp.SymbolKind.Class,
    "enum": lsp.SymbolKind.Enum,
    "file": lsp.SymbolKind.File,
    "function": lsp.SymbolKind.Function,
    "interface": lsp.SymbolKind.Interface,
    "method": lsp.SymbolKind.Method,
    "namespace": lsp.SymbolKind.Namespace,
    "property": lsp.SymbolKind.Property,
    "type": lsp.SymbolKind.Interface,
}


class Navigator:
    """Answers navigation requests for one state of a worktree. Its methods run on a worker."""

    def __init__(
        self, engine: EditorEngine, snapshots: EditorSnapshots, positions: PositionMapper
    ) -> None:
        self._engine, self._snapshots, self._positions = engine, snapshots, positions

    def _symbol_at(self, path: str, position: lsp.Position) -> Symbol | None:
        word, earlier = self._positions.word_at(path, position)
        return (
            self._engine.symbol_at(self._snapshots, path, position.line + 1, word, earlier)
            if word
            else None
        )

    def hover(
        self, path: str, position: lsp.Position, *, markdown: bool
    ) -> tuple[lsp.Hover | None, SlowWork | None]:
        """Return the hover, and the work that would make the next one more complete."""
        symbol = self._symbol_at(path, position)
        details = (
            self._engine.symbol_details(self._snapshots, symbol.id, at_a_glance=True)
            if symbol
            else None
        )
        line_traces = self._engine.traces_on_line(self._snapshots, path, position.line + 1)
        self._engine.record_read([path, *([symbol.id] if symbol else [])])
        writer = editor.EditorText(self._positions.link_to if markdown else None)
        text = writer.hover(line_traces, details)
        later: SlowWork | None = None
        # In code, a commit alone is not worth a hover on every word.
        if not line_traces and (text or is_mined_text(path)):
            if not self._engine.has_blame(self._snapshots, path):
                later = partial(EditorEngine.read_blame, path=path)
            elif origin := self._engine.origin_of_line(self._snapshots, path, position.line + 1):
                text = f"{text}\n\n{writer.origin(origin, details)}".lstrip()
        if details and details.is_partial:
            later = partial(EditorEngine.symbol_details, node=details.symbol.id)
        kind = lsp.MarkupKind.Markdown if markdown else lsp.MarkupKind.PlainText
        return lsp.Hover(lsp.MarkupContent(kind, text)) if text else None, later

    def lenses(self, path: str) -> list[lsp.CodeLens]:
        """Return a file's code lenses, with as many resolved as time allows."""
        deadline, uri = time.monotonic() + _LENS_SECONDS, self._positions.uri(path)
        lenses = [
            lsp.CodeLens(self._name_range(symbol), data={"uri": uri, "target": symbol.id})
            for symbol in self._engine.symbols_with_lens(self._snapshots, path)
        ]
        return [self.resolve_lens(lens) if time.monotonic() < deadline else lens for lens in lenses]

    def resolve_lens(self, lens: lsp.CodeLens) -> lsp.CodeLens:
        """Fill in the title and the command of a lens, and return it."""
        target = str((lens.data or {})["target"])
        if details := self._engine.symbol_details(self._snapshots, target):
            title = editor.lens_title(details, self._engine.nearest_impact(self._snapshots, target))
            lens.command = lsp.Command(title=title, command=SHOW, arguments=[lens.data])
        return lens

    def references(
        self, path: str, position: lsp.Position, *, include_declaration: bool
    ) -> list[lsp.Location]:
        symbol = self._symbol_at(path, position)
        if symbol is None:
            return []
        users = {
            (each.path, each.line): each for each in self._engine.users(self._snapshots, symbol.id)
        }
        declaration = lsp.Location(self._positions.uri(symbol.path), self._name_range(symbol))
        uses = (
            lsp.Location(self._positions.uri(user.path), span)
            for user in users.values()
            for span in self._ranges(user)
        )
        return [declaration, *uses] if include_declaration else list(uses)

    def prepare_call_hierarchy(
        self, path: str, position: lsp.Position
    ) -> list[lsp.CallHierarchyItem]:
        symbol = self._symbol_at(path, position)
        return [self._hierarchy_item(symbol)] if symbol else []

    def incoming_calls(self, node: str) -> list[lsp.CallHierarchyIncomingCall]:
        calls = self._calls(self._engine.users(self._snapshots, node), lambda each: each.source)
        return [lsp.CallHierarchyIncomingCall(*call) for call in calls]

    def outgoing_calls(self, node: str) -> list[lsp.CallHierarchyOutgoingCall]:
        calls = self._calls(
            self._engine.dependencies(self._snapshots, node), lambda each: each.target
        )
        return [lsp.CallHierarchyOutgoingCall(*call) for call in calls]

    def _calls(
        self, mentions: list[Mention], other_end: Callable[[Mention], str]
    ) -> Iterator[tuple[lsp.CallHierarchyItem, list[lsp.Range]]]:
        """Yield each symbol at the other end of the mentions, with the ranges of its calls."""
        ranges: dict[str, list[lsp.Range]] = {}
        for mention in mentions:
            if not mention.is_import:
                ranges.setdefault(other_end(mention), []).extend(self._ranges(mention))
        for node, symbol in self._engine.symbols(self._snapshots, ranges).items():
            yield self._hierarchy_item(symbol), ranges[node]

    def _ranges(self, mention: Mention) -> list[lsp.Range]:
        return self._positions.ranges(mention.path, mention.line, *mention.spellings)

    def _name_range(self, symbol: Symbol) -> lsp.Range:
        return self._positions.ranges(symbol.path, symbol.line, [symbol.name.rpartition(".")[2]])[0]

    def _hierarchy_item(self, symbol: Symbol) -> lsp.CallHierarchyItem:
        return lsp.CallHierarchyItem(
            name=symbol.name or symbol.path.rpartition("/")[2],
            kind=_SYMBOL_KINDS.get(symbol.kind, lsp.SymbolKind.Variable),
            uri=self._positions.uri(symbol.path),
            range=self._positions.span(symbol.path, symbol.line, symbol.last_line),
            selection_range=self._name_range(symbol),
            detail=symbol.path,
            data=symbol.id,
        )
