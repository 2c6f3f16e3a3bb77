"""Shortens a file to the functions that a comparison looks at, so that less of it is parsed."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple

from codegraph.languages.core.facts import Definition

Range = tuple[int, int]


class _Cut(NamedTuple):
    """Bytes that are left out, with what stands in their place."""

    start: int
    end: int
    filler: bytes


class Abridged:
    """A source in which each run of unwanted functions is one function with an empty body.

    `empty_body` is for a language without braces, as `Syntax` gives it.
    """

    def __init__(
        self,
        source: bytes,
        definitions: Mapping[str, Definition],
        wanted: Collection[str],
        empty_body: bytes,
    ) -> None:
        cuts = self._cuts = _find_cuts(source, definitions, wanted, empty_body)
        self._ends = [cut.end for cut in cuts]
        self._shifts = [*accumulate((c.end - c.start - len(c.filler) for c in cuts), initial=0)]
        starts = [0, *self._ends]
        kept = (source[at : cut.start] + cut.filler for at, cut in zip(starts, cuts, strict=False))
        self.source = b"".join(kept) + source[starts[-1] :]

    def locate(self, ranges: Iterable[Range]) -> list[Range] | None:
        """Return where ranges of the whole source stand now, or None if a part was left out."""
        found = []
        for start, end in ranges:
            passed = bisect_right(self._ends, start)
            if passed < len(self._cuts) and self._cuts[passed].start < end:
                return None
            found.append((start - self._shifts[passed], end - self._shifts[passed]))
        return found


def _find_cuts(
    source: bytes, definitions: Mapping[str, Definition], wanted: Collection[str], empty_body: bytes
) -> list[_Cut]:
    needed = {*wanted, *(name.rpartition(".")[0] for name in definitions)}
    spans = sorted(
        (*span[:3], each.owner)
        for each in definitions.values()
        if each.kind in ("function", "method", "property") and each.name not in needed
        for span in each.spans
    )
    cuts: list[_Cut] = []
    last_end, last_owner = 0, None
    for start, body, end, owner in spans:
        has_braces = source.startswith(b"{", body) and source.endswith(b"}", 0, end)
        # A comment's indentation may not be that of its block.
        is_plain = not source.startswith(b"#", body) if empty_body else has_braces
        if not (is_plain and last_end <= start < body < end):
            continue
        if owner == last_owner and source[last_end:start].isspace():
            cuts[-1] = _Cut(cuts[-1].start, end, cuts[-1].filler)
        else:
            cuts.append(_Cut(body, end, empty_body or b"{}"))
        last_end, last_owner = end, owner
    return cuts
