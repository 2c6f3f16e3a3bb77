"""Finds where the pieces of commits stand in one snapshot, and which commits stand on some code."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cache, cached_property, reduce
from typing import TYPE_CHECKING

from codegraph.base.text import decode
from codegraph.git import blame_ignores
from codegraph.git.blobs import UnreadableBlob
from codegraph.graph.schema import node_id
from codegraph.languages.core.conventions import conventions_of
from codegraph.languages.formats import mined_format_of
from codegraph.traces.fingerprints import TextFingerprints, shape_fingerprints, tokens_of
from codegraph.traces.former_files import edits_behind
from codegraph.traces.history import History
from codegraph.traces.matching import (
    MIN_MATCHES_ELSEWHERE,
    MIN_MATCHES_WITHOUT_CONTEXT,
    MIN_SHARE,
    MIN_SHARE_ELSEWHERE,
    Occurrences,
    PieceMatch,
    carry_over,
    match_piece,
    match_shapes,
    surviving_share,
)
from codegraph.traces.pieces import Piece
from codegraph.traces.scopes import Scope, Scopes

if TYPE_CHECKING:
    from codegraph.traces.anchors import Locator

_MARGIN_LINES = 6  # A piece's context reaches this far beyond its definition.
_MAX_EXCERPT_LINES = 300  # A longer definition is a class, and most of its file.
_MAX_KEPT_VERSIONS = 32

Span = tuple[int, int]
WrittenPiece = tuple[Piece, str]
"""A piece, with the file that it was written in."""
Candidates = dict[str, list[WrittenPiece]]
"""By commit, the pieces that may stand on some code."""


class CommitPlaces:
    """Finds the code of commits in the files that a `Locator` looks at.

    Fingerprints propose a place. The file as the commit left it then tells which definitions the
    commit changed, so that a neighbour or like code is not taken for its work.
    """

    def __init__(self, locator: "Locator", history: History) -> None:
        self._locator, self._history, self._files = locator, history, locator.files
        self._commits: dict[tuple[str, frozenset[int]], Candidates] = {}
        self._matches: dict[tuple[Piece, str], PieceMatch | None] = {}
        self._matches_in: dict[tuple[Piece, str, bool], PieceMatch | None] = {}
        self._spans: dict[tuple[str, str], list[Span]] = {}
        self._excerpts: dict[tuple[str, Span], TextFingerprints] = {}
        self._shapes: dict[tuple[str, Span], Occurrences] = {}
        self._scopes: dict[str, Scopes] = {}
        self._versions: dict[str, Scopes | None] = {}
        self._rewrites: dict[str, list[tuple[str, Piece]]] = {}

    @cached_property
    def ignored(self) -> set[str]:
        """Return the commits that `git blame` is told to look past."""
        listed = blame_ignores.listed_commits(
            self._files.text(blame_ignores.IGNORE_REVS_FILE) or ""
        )
        return listed | blame_ignores.configured_commits(self._history.repository)

    def commits_on(self, path: str, numbers: frozenset[int]) -> Candidates:
        """Return the commits that may stand on these lines. `match_on` confirms them."""
        if (path, numbers) not in self._commits:
            candidates: Candidates = {}
            for commit, piece, origin in self._find_commits(path, numbers) if numbers else ():
                candidates.setdefault(commit, []).append((piece, origin))
            self._commits[path, numbers] = candidates
        return self._commits[path, numbers]

    def is_mined(self, path: str) -> bool:
        return self._files.is_source(path) or bool(mined_format_of(path) and path in self._files)

    def fingerprints_on(self, path: str, line: int) -> set[int]:
        """Return all that a piece may match on one line: its fingerprints, and its shape."""
        lines = self._locator.lines(path)[line - 1 : line + 1]
        shapes = shape_fingerprints(lines, conventions_of(path))[:1]
        return {*self._locator.file_fingerprints(path).on_lines({line}), *shapes}

    def _find_commits(self, path: str, numbers: frozenset[int]) -> Iterator[tuple[str, Piece, str]]:
        text = self._locator.file_fingerprints(path)
        present, wanted = text.occurrences, text.on_lines(numbers)
        only_there = {each for each in wanted if numbers.issuperset(present[each])}

        @cache
        def spans_there(definition: str) -> list[Span]:
            spans = self._spans_named(path, definition)
            return [(a, b) for a, b in spans if not numbers.isdisjoint(range(a, b + 1))]

        def may_be_there(piece: Piece) -> bool:
            if not wanted.isdisjoint(piece.inner or piece.boundary):
                is_shared = only_there.isdisjoint(piece.introduced)
                if surviving_share(piece, wanted if is_shared else present.keys()) >= MIN_SHARE:
                    return True
            return bool(piece.shapes) and any(
                not self._shapes_in(path, span).keys().isdisjoint(piece.shapes)
                for span in spans_there(piece.definition)
            )

        for commit, origin, own in edits_behind(self._history, self._locator, path, wanted):
            for piece in filter(may_be_there, self.carried_over(commit, origin, own)):
                yield commit, piece, origin

    def carried_over(self, commit: str, origin: str, own: list[Piece]) -> list[Piece]:
        """Return a commit's pieces as ignored commits rewrote them. An ignored commit has none."""
        if commit in self.ignored:
            return []
        if origin not in self._rewrites:
            self._rewrites[origin] = self._find_rewrites(origin) if self.ignored else []
        if not self._rewrites[origin]:
            return own
        order = self._history.order
        later = [piece for by, piece in self._rewrites[origin] if order[by] < order.get(commit, 0)]
        return [reduce(carry_over, later, piece) for piece in own]

    def _find_rewrites(self, origin: str) -> list[tuple[str, Piece]]:
        """Return the pieces of the ignored commits in a file, oldest first."""
        paths = self._locator.lineage(origin, forwards=True, is_wanted=lambda _: False)
        found = [
            (commit, piece)
            for commit, path in self._ignored_edits
            if path in paths and commit in self._history.order
            for piece in self._history.edits(commit)[path]
        ]
        return sorted(found, key=lambda each: -self._history.order[each[0]])

    @cached_property
    def _ignored_edits(self) -> list[tuple[str, str]]:
        return self._history.tables.paths_edited_by(self.ignored)

    def matches_of(self, commit: str) -> list[PieceMatch]:
        """Return where each surviving piece of the commit is now."""
        return [
            match for piece, origin in self._pieces(commit) if (match := self.find(piece, origin))
        ]

    def match_on(
        self, piece: Piece, origin: str, path: str, nodes: Container[str]
    ) -> PieceMatch | None:
        """Return a piece's best match if that is on one of these nodes of a file.

        Most pieces are not, which this file alone shows, so no other is read for them.
        """
        paths = enumerate(self._paths_for(piece, origin))
        number = next((number for number, each in paths if each == path), None)
        here = None if number is None else self._match_in(piece, path, elsewhere=number > 0)
        is_there = here and any(node in nodes for node, _ in self.symbols_of(here))
        return here if is_there and self.find(piece, origin) == here else None

    def _pieces(self, commit: str) -> Iterator[tuple[Piece, str]]:
        for origin, own in self._history.edits(commit).items():
            for piece in self.carried_over(commit, origin, own):
                yield piece, origin

    def find(self, piece: Piece, origin: str) -> PieceMatch | None:
        """Find the best match for a piece, in the file `origin` or wherever its code moved."""
        if (piece, origin) not in self._matches:
            self._matches[piece, origin] = self._find(piece, origin) if piece.introduced else None
        return self._matches[piece, origin]

    def _find(self, piece: Piece, origin: str) -> PieceMatch | None:
        best = None
        for number, path in enumerate(self._paths_for(piece, origin)):
            match = self._match_in(piece, path, elsewhere=number > 0)
            if match and (best is None or match.share > best.share + 0.2):
                best = match
            if best and best.share >= 0.8:
                break
        return best

    def _paths_for(self, piece: Piece, origin: str) -> Iterator[str]:
        """Yield the files that a piece may be in today, the likeliest first."""

        def has_piece(moved: frozenset[int]) -> bool:
            return surviving_share(piece, moved) >= MIN_SHARE

        if self.is_mined(origin):
            yield origin  # Most pieces are found here, before any move is looked at.
        moved_to = self._locator.lineage(origin, forwards=True, is_wanted=has_piece)[1:]
        yield from filter(self.is_mined, moved_to)

    def _match_in(self, piece: Piece, path: str, *, elsewhere: bool) -> PieceMatch | None:
        key = piece, path, elsewhere
        if key not in self._matches_in:
            self._matches_in[key] = self._find_in(piece, path, elsewhere=elsewhere)
        return self._matches_in[key]

    def _find_in(self, piece: Piece, path: str, *, elsewhere: bool) -> PieceMatch | None:
        """Find a piece in one file, trying first the definitions named like its own."""
        spans = self._spans_named(path, piece.definition)
        if len(spans) > 1 and (then := self._version(piece, path)):
            homes, today = then.written_in(piece), self._today(path)
            spans = sorted(spans, key=lambda span: today.at(span[0]) not in homes)
        has_context = False
        for span in spans:
            inside = self._occurrences_in(piece, path, span)
            match = match_piece(piece, path, inside, elsewhere=elsewhere)
            if match := self._confirm(piece, match or self._match_renamed(piece, path, span)):
                return match
            has_context |= 2 * sum(each in inside for each in piece.context) >= len(piece.context)
        # If a small piece is gone from its context, a match elsewhere is only a lookalike.
        if has_context and len(piece.inner) < MIN_MATCHES_WITHOUT_CONTEXT:
            return None
        text = self._locator.file_fingerprints(path)
        if surviving_share(piece, text.present) < MIN_SHARE:
            return None
        match = match_piece(piece, path, text.occurrences, elsewhere=elsewhere)
        return self._confirm(piece, match)

    def _match_renamed(self, piece: Piece, path: str, span: Span) -> PieceMatch | None:
        """Find a piece in a definition whose variables may have been renamed since."""
        if not piece.shapes:
            return None
        conventions, shapes = conventions_of(path), self._shapes_in(path, span)
        if shapes.keys().isdisjoint(piece.shapes) or not (then := self._version(piece, path)):
            return None
        own = then.lines[piece.start - 1 : piece.start - 1 + piece.lines]
        today = self._locator.lines(path)[span[0] - 1 : span[1]]
        words = {each for each in tokens_of(own, conventions) if each.lstrip("$").isidentifier()}
        if words.issubset(tokens_of(today, conventions)):
            return None  # Nothing was renamed, so a line of this shape is about something else.
        written = (line for home in then.written_in(piece) for line in then.lines_in(home))
        return match_shapes(piece, path, shapes, shape_fingerprints(written, conventions))

    def _shapes_in(self, path: str, span: Span) -> Occurrences:
        if (path, span) not in self._shapes:
            lines = self._locator.lines(path)[span[0] - 1 : span[1]]
            numbered: dict[int, list[int]] = {}
            for number, shape in enumerate(
                shape_fingerprints(lines, conventions_of(path)), span[0]
            ):
                numbered.setdefault(shape, []).append(number)
            self._shapes[path, span] = numbered
        return self._shapes[path, span]

    def _confirm(self, piece: Piece, match: PieceMatch | None) -> PieceMatch | None:
        """Keep the lines of a match that are in a definition that its commit changed, or moved."""
        if match is None or not (then := self._version(piece, match.path)):
            return match
        homes, today = then.written_in(piece), self._today(match.path)
        counts: Counter[Scope] = Counter()
        for line, count in match.lines.items():
            counts[today.at(line)] += count
        kept = {
            scope
            for scope, count in counts.items()
            if scope in homes or _has_moved(piece, match.share, count, scope, then, today)
        }
        lines = Counter({n: count for n, count in match.lines.items() if today.at(n) in kept})
        # A match that lies mostly in other code is that code's. A seam lies on both sides.
        is_own = 2 * lines.total() >= match.lines.total() or (lines and not piece.inner)
        return match._replace(lines=lines) if is_own and lines else None

    def _spans_named(self, path: str, name: str) -> list[Span]:
        """Return the first and last line of each definition that has this name, or had it."""
        if (path, name) not in self._spans:
            definitions = self._files.outline(path).definitions
            named = self._locator.symbols_named(path, name) if name else ()
            spans = [(first, last) for n in named for *_, first, last in definitions[n].spans]
            self._spans[path, name] = spans
        return self._spans[path, name]

    def _occurrences_in(self, piece: Piece, path: str, span: Span) -> Occurrences:
        """Return where a piece's fingerprints stand in a definition, reading little beyond that."""
        first, last = span
        if last - first > _MAX_EXCERPT_LINES:
            skipped, text = 0, self._locator.file_fingerprints(path)
        else:
            skipped = max(0, first - 1 - _MARGIN_LINES)
            if (path, span) not in self._excerpts:
                lines = self._locator.lines(path)[skipped : last + _MARGIN_LINES]
                self._excerpts[path, span] = TextFingerprints(lines, conventions_of(path))
            text = self._excerpts[path, span]
        occurrences = text.occurrences
        return {
            each: inside
            for each in (*piece.introduced, *piece.context)
            if each in occurrences
            and (
                inside := [
                    n + skipped for n in occurrences[each] if first - 1 <= n + skipped <= last
                ]
            )
        }

    def _today(self, path: str) -> Scopes:
        if path not in self._scopes:
            self._scopes[path] = Scopes(self._locator.lines(path), conventions_of(path))
        return self._scopes[path]

    def _version(self, piece: Piece, path: str) -> Scopes | None:
        """Return the file as the piece's commit left it, or None if git no longer has that."""
        if piece.blob not in self._versions:
            try:
                text = decode(self._files.loader.reader.read(piece.blob))
            except UnreadableBlob:
                text = None
            if len(self._versions) >= _MAX_KEPT_VERSIONS:
                del self._versions[next(iter(self._versions))]
            lines = text.split("\n") if text else None
            self._versions[piece.blob] = Scopes(lines, conventions_of(path)) if lines else None
        return self._versions[piece.blob]

    def symbols_of(self, match: PieceMatch) -> Iterable[tuple[str, int]]:
        """Yield the id of each symbol that contains the match, with its first matching line."""
        lines_by_symbol: dict[str, list[int]] = {}
        for line in sorted(match.lines.elements()):
            lines_by_symbol.setdefault(self._locator.symbol_at(match.path, line), []).append(line)
        max_lines = max(map(len, lines_by_symbol.values()), default=0)
        for symbol, lines in lines_by_symbol.items():
            # A fingerprint or two can spill over from the line before or after.
            if len(lines) == max_lines or len(lines) > 2:
                yield node_id(match.path, symbol), lines[0]


def _may_be_renamed(home: Scope, scope: Scope, then: Scopes, today: Scopes) -> bool:
    """Return whether a definition that is gone may be the new one, by another name or owner."""
    if today.has(home) or home[-1:] == scope[-1:]:
        return not today.has(home)
    # If only its class was renamed, it still stands beside the new one.
    if len(home) != len(scope) or today.has(scope[:-1] + home[-1:]):
        return False
    old, new = (
        set(TextFingerprints(list(text.lines_in(each)), text.conventions).fingerprints)
        for text, each in ((then, home), (today, scope))
    )
    return 4 * len(old & new) >= min(len(old), len(new))


def _has_moved(
    piece: Piece, share: float, matches: int, scope: Scope, then: Scopes, today: Scopes
) -> bool:
    """Return whether code that matches a piece, in a scope that it did not change, is its own."""
    if not then.has(scope):
        # The definition is new. It is the old one by another name, or code was taken out into it.
        homes = then.written_in(piece)
        was_renamed = any(_may_be_renamed(home, scope, then, today) for home in homes)
        return was_renamed or (share >= MIN_SHARE_ELSEWHERE and matches >= MIN_MATCHES_ELSEWHERE)
    if share < MIN_SHARE_ELSEWHERE or matches < MIN_MATCHES_WITHOUT_CONTEXT:
        return False
    before = TextFingerprints(list(then.lines_in(scope)), then.conventions)
    return 2 * len(set(before.fingerprints).intersection(piece.inner)) < matches
