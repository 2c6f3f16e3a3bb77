"""Follows some of a file's code back through moves, to the edits that may have written it."""

import math
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from codegraph.traces import pieces
from codegraph.traces.history import MAX_LINEAGE, History
from codegraph.traces.matching import MIN_MATCHES_ELSEWHERE

if TYPE_CHECKING:
    from codegraph.traces.anchors import Locator

# A move keeps its date when it is rebased onto newer commits.
_MAX_REBASE_SECONDS = 180 * 24 * 60 * 60


def edits_behind(
    history: History,
    locator: "Locator",
    path: str,
    fingerprints: Set[int],
    *,
    guarded: bool = False,
    among: Set[int] = frozenset(),
) -> Iterator[tuple[str, str, list[pieces.Piece]]]:
    """Yield the hash, path and pieces of each edit that may have written these fingerprints.

    If `guarded`, only fixes and possible reverts count. A move counts only if it brought one of the
    fingerprints `among` these, where any are given.
    """
    sources = _sources_of(history, locator, path, fingerprints, among)
    until = dict.fromkeys(sources, math.inf)
    for source in sources:
        if source != path and not locator.is_uncommitted(source):
            # What a file got after the code had left it did not come along.
            ends = (
                min(until[target], math.inf if is_rename else time + _MAX_REBASE_SECONDS)
                for target, time, is_rename in history.tables.last_moves_from(source)
                if target in until
            )
            until[source] = max(ends, default=math.inf)
        for commit, data in history.tables.edits_in(source, until[source], guarded=guarded):
            own = pieces.unpack(data)
            # A check also needs the pieces that only removed code, and weighs a commit as a whole.
            if guarded or source == path or (own := _with_any(own, sources[source])):
                yield commit, source, own


def _with_any(own: list[pieces.Piece], code: Set[int]) -> list[pieces.Piece]:
    return [each for each in own if each.shapes or not code.isdisjoint(each.inner or each.boundary)]


def _sources_of(
    history: History, locator: "Locator", path: str, fingerprints: Set[int], among: Set[int]
) -> dict[str, Set[int]]:
    """Map the path, then each file that code came from, to the fingerprints that came from there.

    Code that came by way of another file must have been part of both moves.
    """
    carried, waiting = {path: fingerprints}, [path]
    for target in waiting:
        # A rename brings all of a file, and an uncommitted move may have.
        whole = locator.lineage(target, forwards=False, is_wanted=lambda _: False)[1:]
        for source, moved in (*dict.fromkeys(whole).items(), *history.moves_into(target)):
            code = carried[target]
            if moved is not None:
                code = code & moved
                is_enough = len(code) >= min(
                    MIN_MATCHES_ELSEWHERE, len(fingerprints) / 2, len(moved)
                )
                if not is_enough or (among and among.isdisjoint(code)):
                    continue
            if source not in carried and len(carried) < MAX_LINEAGE:
                carried[source] = code
                waiting.append(source)
            elif source in carried and carried[source] is not code and not code <= carried[source]:
                carried[source] = {*carried[source], *code}
                waiting.append(source)
    return carried
