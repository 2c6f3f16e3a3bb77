"""Cuts a commit's change to a file into pieces: fingerprints that can be found again later."""

import marshal
import zlib
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from codegraph.base.text import indent_of
from codegraph.git.history import Hunk
from codegraph.languages.core.conventions import Conventions
from codegraph.traces.fingerprints import (
    TOKENS_PER_FINGERPRINT,
    fingerprint_tokens,
    line_tokens,
    literal_fingerprints,
    shape_fingerprints,
    tokens_of,
)

_CONTEXT_TOKENS = 8
_LONG_BLOCK_LINES = 14
_MAX_SHAPED_LINES = 8
_MIN_PARAGRAPH_TOKENS = 12  # A shorter paragraph joins the next one.


class ChangeBlock(NamedTuple):
    """A block of consecutive changed lines, with the unchanged lines around it.

    `heading` is the nearest line above that starts a definition. `start` is the number of the
    first added line in the newer file, `blob`, or of the line after the block if it adds none.
    """

    before: list[str]
    removed: list[str]
    added: list[str]
    after: list[str]
    heading: str
    start: int
    blob: str


class Piece(NamedTuple):
    """The fingerprints of one block of changed lines.

    `inner` are new and lie within the added lines. `boundary` are new and reach into the unchanged
    lines. `context` are the unchanged ones nearby, which tell this place from a similar one.
    `removed` are those that the change took away. `lines` counts the added lines, and `definition`
    names the enclosing definition, or is "". `shapes` are those of its new lines, which outlast
    the renaming of a variable.

    `start` is the piece's first line in `blob`, the commit's version of the file. A piece that adds
    no code has no line there, so `indent` keeps the depth of what it removed. Otherwise it is None.
    """

    inner: tuple[int, ...]
    boundary: tuple[int, ...]
    context: tuple[int, ...]
    removed: tuple[int, ...]
    lines: int
    definition: str
    shapes: tuple[int, ...]
    blob: str
    start: int
    indent: int | None

    @property
    def introduced(self) -> tuple[int, ...]:
        return self.inner + self.boundary


def change_blocks(hunks: Iterable[Hunk], conventions: Conventions) -> Iterator[ChangeBlock]:
    """Split hunks into blocks of consecutive changed lines."""
    for hunk in hunks:
        block, heading, number = None, hunk.section, hunk.start
        unchanged: list[str] = []
        for line in hunk.lines:
            sign = line[0]
            if sign == " ":
                unchanged.append(line[1:])
                number += 1
                continue
            if block is None or unchanged:
                if block:
                    yield block
                    heading = last_heading(conventions, heading, *block.before, *block.added)
                # The lines that follow one block are those before the next.
                block = ChangeBlock(unchanged, [], [], [], heading, number, hunk.blob)
                unchanged = block.after
            if sign == "+":
                block.added.append(line[1:])
                number += 1
            else:
                block.removed.append(line[1:])
        if block:
            yield block


@lru_cache(maxsize=50_000)
def defined_name(line: str, conventions: Conventions) -> str:
    """Return the name that the line defines, or ""."""
    found = conventions.heading.match(line[:200])
    name = next(filter(None, found.groups()), "") if found else ""
    return "" if name in conventions.keywords else name


def last_heading(conventions: Conventions, *lines: str) -> str:
    """Return the last of the lines that defines a name, or ""."""
    for line in reversed(lines):
        if defined_name(line, conventions):
            return line
    return ""


def _enclosing_name(heading: str, changed: list[str], conventions: Conventions) -> str:
    """Return the name that `heading` defines, if the changed lines are indented under it."""
    first = next((line for line in changed if line.strip()), "")
    return defined_name(heading, conventions) if indent_of(heading) < indent_of(first) else ""


def _removed_indent(block: ChangeBlock, conventions: Conventions) -> int:
    """Return the indentation of the first line of code that the block removes."""
    return next((indent_of(line) for line in block.removed if line_tokens(line, conventions)), 0)


def literal_piece(block: ChangeBlock, conventions: Conventions) -> Piece | None:
    """Build a piece for a change only to indentation, brackets, quotes or imports."""
    old, new = (
        literal_fingerprints(block.removed, conventions),
        literal_fingerprints(block.added, conventions),
    )
    if old == new or len(block.added) + len(block.removed) > _LONG_BLOCK_LINES:
        return None
    context = fingerprint_tokens(
        tokens_of((*block.before, *block.added, *block.after), conventions)
    )
    definition = _enclosing_name(
        last_heading(conventions, block.heading, *block.before),
        block.added or block.removed,
        conventions,
    )
    return Piece(
        tuple(sorted(new - old)),
        (),
        tuple(context),
        tuple(sorted(old - new)),
        len(block.added),
        definition,
        (),
        block.blob,
        block.start,
        None if new else _removed_indent(block, conventions),
    )


def pieces_of(
    block: ChangeBlock, conventions: Conventions, removed_lines: Container[tuple[str, ...]]
) -> Iterator[Piece]:
    """Yield the pieces of a block: one, or one for each paragraph of a long block.

    `removed_lines` has the tokens of each line that the commit removes anywhere. A definition or a
    paragraph that is made of those was only moved, and the commit is not the reason for it.
    """
    removed, added = tokens_of(block.removed, conventions), tokens_of(block.added, conventions)
    if removed == added:
        return
    before, after = (
        tokens_of(block.before, conventions)[-_CONTEXT_TOKENS:],
        tokens_of(block.after, conventions)[:_CONTEXT_TOKENS],
    )
    old = set(fingerprint_tokens(before + removed + after))
    new = fingerprint_tokens(before + added + after)
    dropped = tuple(sorted(old.difference(new)))
    # A long block may hold several symbols, each of which can outlive the others.
    start, parts = len(before), _paragraphs(block.added, conventions)
    heading = last_heading(conventions, block.heading, *block.before)
    first_line = block.start
    for number, part in enumerate(parts):
        if number:
            heading = last_heading(conventions, heading, *parts[number - 1])
        end = start + len(tokens_of(part, conventions))
        inner = set(new[start : max(start, end - TOKENS_PER_FINGERPRINT + 1)]) - old
        boundary = set(new[max(0, start - TOKENS_PER_FINGERPRINT + 1) : end]) - old - inner
        lines = filter(None, (line_tokens(line, conventions) for line in part))
        if all(line in removed_lines for line in lines) and (
            len(parts) > 1 or last_heading(conventions, *part)
        ):
            inner = boundary = set()
        context = set(new[max(0, start - _CONTEXT_TOKENS) : end + _CONTEXT_TOKENS])
        if inner or boundary or (dropped and not number):
            definition = _enclosing_name(heading, part or block.removed, conventions)
            yield Piece(
                tuple(sorted(inner)),
                tuple(sorted(boundary)),
                tuple(sorted(context - inner - boundary)),
                () if number else dropped,
                len(part),
                definition,
                _new_shapes(block, conventions) if inner and definition else (),
                block.blob,
                first_line,
                None if end > start else _removed_indent(block, conventions),
            )
        start, first_line = end, first_line + len(part)


def _new_shapes(block: ChangeBlock, conventions: Conventions) -> tuple[int, ...]:
    """Return the shapes that a short block brings. A long one has enough else to be known by."""
    if len(block.added) > _MAX_SHAPED_LINES:
        return ()
    added = set(shape_fingerprints(block.added, conventions))
    removed = shape_fingerprints(block.removed, conventions) if any(added) else ()
    return tuple(sorted(added.difference(removed, (0,))))


def _paragraphs(lines: list[str], conventions: Conventions) -> list[list[str]]:
    """Split a long block at its blank lines."""
    if len(lines) <= _LONG_BLOCK_LINES:
        return [lines]
    parts: list[list[str]] = [[]]
    tokens = 0
    for line in lines:
        if tokens >= _MIN_PARAGRAPH_TOKENS and not line.strip():
            parts.append([])
            tokens = 0
        parts[-1].append(line)
        tokens += len(line_tokens(line, conventions))
    return parts


def pack(pieces: Iterable[Piece]) -> bytes:
    return zlib.compress(marshal.dumps([tuple(piece) for piece in pieces], 4), 1)


def unpack(data: bytes) -> list[Piece]:
    return [tuple.__new__(Piece, piece) for piece in marshal.loads(zlib.decompress(data))]
