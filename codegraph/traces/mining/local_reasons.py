"""Decides which part of a commit each changelog line and comment speaks of.

A message speaks for the whole commit. What stands in the patch may be about one part of it alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from posixpath import splitext
from typing import NamedTuple

from codegraph.base import words
from codegraph.git.history import Hunk
from codegraph.traces.mining.evidence import ChangelogLine, Comment, numbered_lines
from codegraph.traces.mining.reasons import gives_a_reason
from codegraph.traces.pieces import Piece

_MAX_CODE_LENGTH = 20_000
_NEAR_LINES = 3
# Any changelog line and any code may have these stems.
_COMMON = frozenset(
    """add ad allow bug chang class const def els fals fix function get implement import new no none
    not now null remov return self set src support true updat us""".split()  # noqa: SIM905
)


class PatchNotes(NamedTuple):
    """The changelog lines and comments that speak of one piece."""

    path: str
    piece: Piece
    changelog: tuple[ChangelogLine, ...]
    comments: tuple[str, ...]


def notes_by_piece(
    intent: str,
    edits: Mapping[str, list[Piece]],
    patches: Mapping[str, list[Hunk]],
    changelog: Sequence[ChangelogLine],
    comments: Mapping[str, list[Comment]],
) -> Iterator[PatchNotes]:
    """Yield the notes of each piece. Its own comments, or else its file's, and never another's."""
    spoken_of = _match_changelog(intent, edits, patches, changelog) if changelog else {}
    for path, pieces in edits.items():
        for piece in pieces:
            in_file = comments.get(path, ())
            own = [each.text for each in in_file if _is_at(each, piece)]
            lines = tuple(spoken_of.get((path, piece.definition), ()))
            # A comment that only describes its code says nothing of other definitions.
            nearby = (
                each.text
                for each in in_file
                if gives_a_reason(each.text) or piece.definition in _definitions_at(each, pieces)
            )
            texts = tuple(own or nearby)
            yield PatchNotes(path, piece, lines, texts)


def _is_at(comment: Comment, piece: Piece) -> bool:
    return piece.start - _NEAR_LINES <= comment.line <= piece.start + piece.lines


def _definitions_at(comment: Comment, pieces: list[Piece]) -> set[str]:
    return {piece.definition for piece in pieces if _is_at(comment, piece)}


def _match_changelog(
    intent: str,
    edits: Mapping[str, list[Piece]],
    patches: Mapping[str, list[Hunk]],
    changelog: Sequence[ChangelogLine],
) -> dict[tuple[str, str], list[ChangelogLine]]:
    """Return the changelog lines for each path and definition that the commit changed."""
    subject, *entries = _stems([intent, *(line.text for line in changelog)])
    # The only entry, on the subject's own topic, describes the commit as a whole.
    if len(changelog) == 1 and entries[0] & subject:
        return {(path, each.definition): [*changelog] for path in edits for each in edits[path]}
    code: dict[tuple[str, str], str] = {}
    for path, pieces in edits.items():
        changed = [*numbered_lines(patches[path])]
        for piece in pieces:
            near = range(piece.start - _NEAR_LINES, piece.start + piece.lines + _NEAR_LINES)
            key = (path, piece.definition)
            code.setdefault(key, f"{splitext(path)[0].rpartition('/')[2]} {piece.definition}")
            code[key] += " " + " ".join(line for number, line in changed if number in near)
    parts = dict(zip(code, _stems(list(code.values())), strict=True))
    found: dict[tuple[str, str], list[ChangelogLine]] = {}
    for line, said in zip(changelog, entries, strict=True):
        shared = {key: len(said & own) for key, own in parts.items()}
        best = max(shared.values(), default=0)
        # Words in another script cannot be compared with code.
        is_for_all = not best and not line.text.isascii() and len(edits) == 1
        for key, count in shared.items():
            if is_for_all or 2 * count > best or (not best and said & subject):
                found.setdefault(key, []).append(line)
    # Of several entries, one that says the subject again describes what no other speaks of.
    restating = [
        line
        for line, said in zip(changelog, entries, strict=True)
        if 2 * len(said & subject) > max(len(subject), 2)
    ]
    return dict.fromkeys(parts, restating) | found if len(restating) == 1 else found


def _stems(texts: Sequence[str]) -> list[set[str]]:
    joined = [" ".join(words.content_words(text[:_MAX_CODE_LENGTH])) for text in texts]
    return [{s for s in each if len(s) > 1} - _COMMON for each in words.stems_of_each(joined)]
