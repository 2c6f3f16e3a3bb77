"""A commit's change to a file, as fingerprints that can be found again."""

import marshal
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codegraph.git.history import Hunk
from codegraph.sources.prints import WIDTH, prints_of, tokens_of

_CONTEXT_TOKENS = 8
_LONG_RUN = 14


class Run(NamedTuple):
    """Neighbouring changed lines, with the unchanged ones around them."""

    before: list[str]
    removed: list[str]
    added: list[str]
    after: list[str]


class Piece(NamedTuple):
    """The fingerprints that a run brought: `inner` within the added lines, `rim` at their ends.

    `around` were there before and stayed, and tell one place from a like one. `dropped` went.
    """

    inner: tuple[int, ...]
    rim: tuple[int, ...]
    around: tuple[int, ...]
    dropped: tuple[int, ...]
    lines: int

    @property
    def brought(self) -> tuple[int, ...]:
        return self.inner + self.rim


def runs(hunks: Iterable[Hunk]) -> Iterator[Run]:
    for hunk in hunks:
        run = Run([], [], [], [])
        for line in hunk.lines:
            sign, text = line[0], line[1:]
            if sign == " ":
                (run.after if run.added or run.removed else run.before).append(text)
                continue
            if run.after:
                yield run
                run = Run(run.after, [], [], [])
            (run.added if sign == "+" else run.removed).append(text)
        if run.added or run.removed:
            yield run


def pieces_of(run: Run) -> Iterator[Piece]:
    removed, added = tokens_of(run.removed), tokens_of(run.added)
    if removed == added:
        return
    before, after = tokens_of(run.before)[-_CONTEXT_TOKENS:], tokens_of(run.after)[:_CONTEXT_TOKENS]
    old = set(prints_of(before + removed + after))
    new = prints_of(before + added + after)
    dropped = tuple(sorted(old.difference(new)))
    # A long run may hold several symbols, each of which can outlive the others.
    start, parts = len(before), _paragraphs(run.added)
    for number, part in enumerate(parts):
        end = start + len(tokens_of(part))
        inner = {each for each in new[start : max(start, end - WIDTH + 1)] if each not in old}
        touching = new[max(0, start - WIDTH + 1) : end]
        near = new[max(0, start - _CONTEXT_TOKENS) : end + _CONTEXT_TOKENS]
        rim = {each for each in touching if each not in old} - inner
        around = set(near) - inner - rim
        if inner or rim or (dropped and not number):
            brought = (tuple(sorted(inner)), tuple(sorted(rim)))
            yield Piece(*brought, tuple(sorted(around)), () if number else dropped, len(part))
        start = end


def _paragraphs(lines: list[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for line in lines:
        if len(lines) > _LONG_RUN and not line.strip() and len(tokens_of(parts[-1])) >= 12:
            parts.append([])
        parts[-1].append(line)
    return parts


def pack(pieces: Iterable[Piece]) -> bytes:
    return zlib.compress(marshal.dumps([tuple(piece) for piece in pieces], 4), 1)


def unpack(data: bytes) -> list[Piece]:
    return [tuple.__new__(Piece, piece) for piece in marshal.loads(zlib.decompress(data))]
