"""Finds the code that a correction was about: where it is today, and what it looked like then."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codegraph.base.text import indent_of
from codegraph.graph.schema import node_id, split_id
from codegraph.languages.core.conventions import Conventions, conventions_of
from codegraph.memory.payloads import ChangeRequest, StoredAnchor
from codegraph.traces.anchors import MAX_RECORDED_FINGERPRINTS, Locator
from codegraph.traces.fingerprints import (
    TOKENS_PER_FINGERPRINT,
    fingerprint_tokens,
    hash_lines,
    line_tokens,
    sample,
    tokens_of,
)
from codegraph.traces.pieces import defined_name

_MAX_LINES = 12
_MIN_SCORE, _CLEARLY_BETTER = 0.35, 0.4
_MAX_FINGERPRINTS = 64


class CommentedLines(NamedTuple):
    """The lines that a comment is on, with those above and the one below where known.

    `added` are the other lines that the reviewed change added with them.
    """

    path: str
    above: Sequence[str]
    lines: Sequence[str]
    below: Sequence[str] = ()
    added: Sequence[str] = ()


def in_hunk(path: str, hunk: str, length: int, *, is_on_old_side: bool) -> CommentedLines:
    """Take the commented lines from a review's hunk, which ends at the last of them."""
    header, *rows = hunk.replace("\r", "").rstrip("\n").split("\n")
    other_side = "+" if is_on_old_side else "-"
    rows = [row for row in rows if not row.startswith((other_side, "\\"))]
    heading = header.partition("@@")[2].partition("@@")[2][1:]
    above, lines = rows[:-length], rows[-length:]
    return CommentedLines(
        path,
        above=[heading, "", *(row[1:] for row in above)],
        lines=[row[1:] for row in lines],
        added=[row[1:] for row in above if row.startswith("+")],
    )


def in_file(path: str, lines: Sequence[str], first: int, last: int) -> CommentedLines:
    return CommentedLines(path, lines[: first - 1], lines[first - 1 : last], lines[last : last + 1])


def anchor_of(commented: CommentedLines, locator: Locator) -> StoredAnchor:
    """Anchor the comment to the symbol that has its lines today.

    If there is none, the anchor gets the name that the code had then, in case it is merged later.
    """
    conventions = conventions_of(commented.path)
    near, innermost = _surroundings(commented, conventions)
    outermost = next(
        (defined_name(t, conventions) for t in reversed(commented.above) if t[:1].isalpha()), ""
    )
    score, node, line = 0.0, "", None
    for home in locator.lineage(commented.path, forwards=True):
        if locator.files.is_source(home):
            place = _best_symbol(home, near, (outermost, innermost), locator)
            if place[0] > score + (_CLEARLY_BETTER if score >= _MIN_SCORE else 0):
                score, node, line = place
    if score >= _MIN_SCORE:
        return locator.build_anchor(node, line)
    fingerprints = sample(
        fingerprint_tokens(tokens_of(near, conventions)), MAX_RECORDED_FINGERPRINTS
    )
    node = node_id(locator.current_path(commented.path), innermost)
    return {"id": node, "prints": fingerprints, "line": [], "twins": [], "committed": True}


def _surroundings(commented: CommentedLines, conventions: Conventions) -> tuple[list[str], str]:
    """Return the commented lines with a few above them, and the enclosing definition's name."""
    own = [line for line in commented.lines if line.strip()]
    above = [line for line in commented.above if line.strip()]
    first = own[0] if own else above[-1] if above else ""
    if named := defined_name("".join(own[:1]), conventions):
        return own[:_MAX_LINES], named
    depth = indent_of(first) + first.lstrip().startswith((")", "}", "]"))
    for distance, line in enumerate(reversed(above), 1):
        if depth == 0:
            return [*above[len(above) - distance + 1 :], *own][-_MAX_LINES:], ""
        if indent_of(line) < depth and not line.lstrip().startswith((")", "}")):
            depth = indent_of(line)
            if defined_name(line, conventions):
                return [*above[-distance:], *own][-_MAX_LINES:], defined_name(line, conventions)
    return [*above, *own][-_MAX_LINES:], ""


def _best_symbol(
    path: str, near: Sequence[str], names: tuple[str, str], locator: Locator
) -> tuple[float, str, int | None]:
    """Find the symbol of a file that best matches the lines. Return its score, id and line.

    Each line counts for the symbols that still have it, and the last lines count most. `names` are
    those of the outermost and the innermost definition that the lines were in.
    """
    outermost, innermost = names
    lines_by_fingerprint, conventions = (
        locator.file_fingerprints(path).occurrences,
        conventions_of(path),
    )
    scores: defaultdict[str, float] = defaultdict(float)
    last: Counter[int] = Counter()
    weights = [1 / (1 + distance) for distance in range(len(near))]
    for weight, line in zip(weights, reversed(near), strict=True):
        fingerprints = _fingerprints([line], conventions)
        for each in fingerprints:
            found = lines_by_fingerprint.get(each, ())
            for symbol in {locator.symbol_at(path, number) for number in found}:
                scores[symbol] += weight / len(fingerprints) / sum(weights)
            last.update(found if weight == 1 else ())
    for symbol in locator.symbols_named(path, innermost):
        # A hunk's heading may name the class where the method's own line is out of sight.
        is_bare = not any(other.startswith(f"{symbol}.") for other in scores)
        scores[symbol] += 0.5 * is_bare
    for symbol in scores:
        scores[symbol] += 0.15 * (bool(outermost) and symbol.partition(".")[0] == outermost)
    score, symbol = max(((score, symbol) for symbol, score in scores.items()), default=(0, ""))
    needed = len(_fingerprints(near[-1:], conventions)) / 2
    lines = (
        n
        for n, hits in last.most_common()
        if hits >= needed and locator.symbol_at(path, n) == symbol
    )
    return score, node_id(path, symbol), next(lines, None)


def _fingerprints(lines: Sequence[str], conventions: Conventions) -> list[int]:
    """Return the lines' fingerprints. An import, a comment or the like goes by its exact text."""
    bare = [line for line in lines if line.strip() and not line_tokens(line, conventions)]
    coded = fingerprint_tokens(tokens_of(lines, conventions))
    return [*coded, *hash_lines(bare if coded else filter(str.strip, lines))]


def request_fingerprints(
    places: Iterable[CommentedLines], suggestion: str | None, commit: str | None
) -> ChangeRequest:
    """Return the fingerprints that show later whether the commented lines were changed.

    `seams` span those lines and their neighbours, so they break when a line is inserted between.
    """
    found: dict[str, set[int]] = {
        k: set() for k in ("was", "seams", "around", "beside", "suggested")
    }
    for place in places:
        conventions = conventions_of(place.path)
        before, after = (
            tokens_of(place.above[-1:], conventions),
            tokens_of(place.below, conventions),
        )
        own = tokens_of(place.lines, conventions)
        found["was"].update(_fingerprints(place.lines, conventions))
        if own:
            joined = (
                before[1 - TOKENS_PER_FINGERPRINT :] + own + after[: TOKENS_PER_FINGERPRINT - 1]
            )
            found["seams"].update(set(fingerprint_tokens(joined)) - found["was"])
        near = (*place.above[-1:], *place.below)
        found["around"].update(each for line in near for each in _fingerprints([line], conventions))
        found["beside"].update(
            each for line in place.added for each in _fingerprints([line], conventions)
        )
        found["suggested"].update(_fingerprints((suggestion or "").split("\n"), conventions))
    found["suggested"] -= found["was"] | found["beside"]
    sampled = {key: sample(fingerprints, _MAX_FINGERPRINTS) for key, fingerprints in found.items()}
    return ChangeRequest(
        was=sampled["was"],
        seams=sampled["seams"],
        around=sampled["around"],
        beside=sampled["beside"],
        suggested=sampled["suggested"],
        commit=commit,
        answer=None,
    )


def find_corrected_lines(
    locator: Locator, node: str, line: int | None, forbid: str | None
) -> list[CommentedLines]:
    """Return the line that a correction names, or else the lines that use what it forbids."""
    path, name = split_id(node)
    lines = locator.lines(path) if locator.files.is_source(path) else []
    if line or not forbid:
        return [in_file(path, lines, line, line)] if line and lines else []
    return [
        CommentedLines(path, (), [text])
        for number, text in enumerate(lines, 1)
        if forbid in text and f"{locator.symbol_at(path, number)}.".startswith(name and f"{name}.")
    ]
