"""Tells which definitions enclose a line, from indentation and headings alone.

Parsing a file as each of its commits left it would cost far more than the question that is asked.
Today's text is read in the same way, so a heading that is not recognised is missed on both sides.
"""

from collections.abc import Iterator, Sequence

from codegraph.base.regex import lazy_regex
from codegraph.base.text import indent_of
from codegraph.languages.core.conventions import Conventions
from codegraph.traces.fingerprints import line_tokens
from codegraph.traces.pieces import Piece, defined_name

Scope = tuple[str, ...]
"""The names of the definitions around a line, outermost first."""

_MAX_DECORATOR_LINES = 40
_DECORATORS = ("@", "#[")
# These stand as far left as the heading of the block that they are in, or further.
_CONTINUES_BLOCK = lazy_regex(r"\s*(?:[)\]}{]|(?:public|protected|private):|#(?!\[)|where\b)")
# A function at the top level that is assigned, or passed after a name: a route, a task, a getter.
_NAMED_CALLBACK = lazy_regex(
    r"(?:(?:var|let) )?(?:[\w$]++\.)*+([\w$]++) = (?:async )?(?:function\b|\(.*=> \{)"
    r"""|[\w$.]++[( ](?:[\w$.]++, )?["'`]([^"'`]++)["'`].*(?:\bfunction\b.*\{|=> \{| do\b)"""
)


class Scopes:
    """The scopes of one text. Lines count from 1."""

    def __init__(self, lines: Sequence[str], conventions: Conventions) -> None:
        self.lines, self.conventions = lines, conventions
        self._known: dict[int, Scope] = {}
        self._headings: dict[Scope, list[int]] = {}

    def at(self, number: int) -> Scope:
        """Return a line's scope. A heading and its decorators are inside what they define."""
        if number not in self._known:
            line = self.lines[number - 1]
            self._known[number] = (
                self._above(number, indent_of(line) + 1)
                if _CONTINUES_BLOCK.match(line)
                else self._above(number, indent_of(line)) + self._opened_by(number)
            )
        return self._known[number]

    def written_in(self, piece: Piece) -> set[Scope]:
        """Return the scopes that a piece changed, given that this is its commit's text."""
        if piece.indent is not None:
            return {self._above(min(piece.start, len(self.lines) + 1), piece.indent)}
        numbers = range(piece.start, min(piece.start + piece.lines, len(self.lines) + 1))
        code = [n for n in numbers if line_tokens(self.lines[n - 1], self.conventions)]
        return set(map(self.at, code or numbers))

    def top_level_block(self, number: int) -> range:
        """Return the lines of the outermost statement that a line is part of."""

        def starts_one(at: int) -> bool:
            line = self.lines[at - 1]
            return not line[:1].isspace() and self._is_statement(line)

        end = len(self.lines) + 1
        first = next(filter(starts_one, range(min(number, end - 1), 0, -1)), 1)
        return range(first, next(filter(starts_one, range(number + 1, end)), end))

    def has(self, scope: Scope) -> bool:
        return not scope or bool(self._headings_of(scope))

    def lines_in(self, scope: Scope) -> Iterator[str]:
        """Yield the lines of a definition, with those of its members."""
        if not scope:
            yield from self.lines
        for number in self._headings_of(scope) if scope else ():
            depth = indent_of(self.lines[number - 1])
            yield self.lines[number - 1]
            for line in self.lines[number:]:
                if indent_of(line) <= depth and self._is_statement(line):
                    break
                yield line

    def _headings_of(self, scope: Scope) -> list[int]:
        if scope not in self._headings:
            name = scope[-1]
            self._headings[scope] = [
                number
                for number, line in enumerate(self.lines, 1)
                if name in line and self._names(line)[-1:] == (name,) and self.at(number) == scope
            ]
        return self._headings[scope]

    def _above(self, number: int, indent: int) -> Scope:
        """Return the scope of the nearest statement above that is indented by less."""
        # A loop, since a file may nest deeper than Python may recurse.
        scope: Scope = ()
        parents = []
        for earlier in range(number - 1, 0, -1):
            if not indent:
                break
            line = self.lines[earlier - 1]
            if line[:indent].strip() and self._is_statement(line):
                if earlier in self._known:
                    scope = self._known[earlier]
                    break
                parents.append(earlier)
                indent = indent_of(line)
        for parent in reversed(parents):
            scope = self._known[parent] = scope + self._opened_by(parent)
        return scope

    def _is_statement(self, line: str) -> bool:
        return not _CONTINUES_BLOCK.match(line) and bool(line_tokens(line, self.conventions))

    def _opened_by(self, number: int) -> Scope:
        """Return the names that a line defines, or that the heading which it decorates does."""
        first = self.lines[number - 1]
        if not first.lstrip().startswith(_DECORATORS):
            return self._names(first)
        for line in self.lines[number - 1 : number + _MAX_DECORATOR_LINES]:
            is_level = indent_of(line) == indent_of(first) and self._is_statement(line)
            if is_level and (self._names(line) or not line.lstrip().startswith(_DECORATORS)):
                return self._names(line)
        return ()

    def _names(self, line: str) -> Scope:
        if not line[:1].isspace() and (callback := _NAMED_CALLBACK.match(line[:200])):
            return (callback[1] or callback[2],)
        owner = self.conventions.owner.match(line[:200])
        return tuple(filter(None, (owner and owner[1], defined_name(line, self.conventions))))
