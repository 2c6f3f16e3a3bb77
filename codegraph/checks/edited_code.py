"""Reads a change as fingerprints, and picks the earlier commits that it may take back.

Every check of a file with fixes comes here, so the tests are quick, and nothing is loaded that only
a closer look needs.
"""

from collections import Counter
from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple

from codegraph.impact.diff import Diff
from codegraph.languages import language_name
from codegraph.languages.core.conventions import Conventions, conventions_of
from codegraph.traces.anchors import Locator
from codegraph.traces.fingerprints import (
    CONDITIONS,
    TextFingerprints,
    line_tokens,
    shape_fingerprints,
)
from codegraph.traces.former_files import edits_behind
from codegraph.traces.history import History
from codegraph.traces.matching import MIN_SHARE, surviving_share
from codegraph.traces.pieces import Piece

MIN_SHARE_UNDONE = 0.8  # The share of a commit's fingerprints that must be undone.
MIN_SHARE_RESTORED = 0.7  # The share of the fingerprints that it dropped that must come back.
_MAX_FILES = 200


class Difference(NamedTuple):
    """The fingerprints that an edit removes from a text, and those that it adds."""

    removed: Counter[int]
    added: Counter[int]

    @classmethod
    def between(cls, old: TextFingerprints, new: TextFingerprints) -> "Difference":
        before, after = old.counts(), new.counts()
        return cls(before - after, after - before)


class CommitFingerprints(NamedTuple):
    """The fingerprints that some pieces of a commit brought and dropped, on balance."""

    brought: set[int]
    dropped: set[int]

    @classmethod
    def of(cls, commit_pieces: list[Piece]) -> "CommitFingerprints":
        brought = {each for piece in commit_pieces for each in piece.introduced}
        dropped = {each for piece in commit_pieces for each in piece.removed}
        return cls(brought - dropped, dropped - brought)


class Suspect(NamedTuple):
    """A fix or a possible revert that the edit of `path` may take back, with its `pieces` there.

    `is_cut` says that much of a piece goes, and `returns` that most of what it dropped comes back.
    """

    commit: str
    origin: str
    pieces: list[Piece]
    path: str
    is_cut: bool
    returns: bool


class FileEdit:
    """The edit of one file. `code` are the older side's fingerprints in and around the edit."""

    def __init__(self, path: str, old: list[str], new: list[str]) -> None:
        self._conventions = conventions_of(path)
        if not language_name(path):
            from codegraph.traces.versions import names_version

            # To update a version is routine, even one that a fix chose.
            versions = {line for line in set(old) ^ set(new) if names_version(path, line)}
            old, new = (["" if line in versions else line for line in side] for side in (old, new))
        self.sides = old, new
        self._edited_lines = _without_common_ends(old, new)
        before, after = (TextFingerprints(each, self._conventions) for each in self._edited_lines)
        self.difference = Difference.between(before, after)
        self.code = {*before.fingerprints, *before.literals}
        self.removed, self._added = map(set, self.difference)

    @cached_property
    def _gone_lines(self) -> Counter[str]:
        return Counter(self._edited_lines[0]) - Counter(self._edited_lines[1])

    @cached_property
    def _removed_shapes(self) -> set[int]:
        old = self._edited_lines[0]
        pairs = (old[at : at + 2] for at, line in enumerate(old) if line in self._gone_lines)
        return {shape_fingerprints(pair, self._conventions)[0] for pair in pairs}

    @cached_property
    def _shapes_of_lost_tests(self) -> set[int]:
        """The shapes of the tests that go, and that no new line has."""
        old, new = self._edited_lines
        gone = _shapes_of_tests(old, self._gone_lines, self._conventions)
        come = _shapes_of_tests(new, set(new) - set(old), self._conventions) if gone else set()
        return gone - come

    @cached_property
    def _removed_tests(self) -> list[set[int]]:
        if not self._gone_lines:
            return []
        from codegraph.checks.guard_lines import fingerprints_of_tests

        return fingerprints_of_tests(self._gone_lines, self._conventions)

    def touches(self, piece: Piece) -> bool:
        """Return whether the edit removes some of a piece, or adds some of what that removed."""
        return not (
            self.removed.isdisjoint(piece.inner)
            and self.removed.isdisjoint(piece.boundary)
            and self._added.isdisjoint(piece.removed)
        )

    def cuts_renamed(self, piece: Piece) -> bool:
        """Return whether a test goes that may be the piece's, with its variables renamed since."""
        return bool(piece.shapes) and not self._shapes_of_lost_tests.isdisjoint(piece.shapes)

    def is_near(self, piece: Piece) -> bool:
        """Return whether a piece may stand in the edited part of the file, under any names."""
        renamed = self._removed_shapes.intersection(piece.shapes)
        is_renamed = renamed and len(renamed) >= MIN_SHARE * len(piece.shapes)
        return bool(is_renamed) or surviving_share(piece, self.code) >= MIN_SHARE

    def cuts(self, piece: Piece) -> bool:
        """Return whether the edit removes so much of a piece that its place is worth finding."""
        if self.touches(piece) and (
            # A copy that is added elsewhere hides the loss, but then the old seam still comes back.
            share_among({*piece.removed}, self._added) >= MIN_SHARE_RESTORED
            or any(
                2 * len(self.removed.intersection(part))
                >= len(self.code.intersection(part))
                > len(part) / 5
                for part in (piece.inner, piece.boundary)
            )
        ):
            return True
        if self.cuts_renamed(piece):
            return True
        may_have_test = self._removed_tests and not self.code.isdisjoint(piece.inner)
        return bool(may_have_test) and any(map({*piece.inner}.issuperset, self._removed_tests))

    def brings_back(self, pieces: list[Piece]) -> bool:
        """Return whether the edit adds most of what these pieces dropped."""
        if all(self._added.isdisjoint(piece.removed) for piece in pieces):
            return False
        return share_among(CommitFingerprints.of(pieces).dropped, self._added) >= MIN_SHARE_UNDONE


class EditedCode:
    """The edits of one change. `before` and `after` look at its two sides.

    `paths` are the edited files that are searched.
    """

    def __init__(self, diff: Diff, history: History, before: Locator, after: Locator) -> None:
        self.diff, self.before, self.after, self._history = diff, before, after, history
        self.paths = _edited_files(diff)[:_MAX_FILES]
        self._files: dict[str, FileEdit] = {}

    def in_file(self, path: str) -> FileEdit:
        if path not in self._files:
            old, new = self.before.lines(self.diff.former_path(path)), self.after.lines(path)
            self._files[path] = FileEdit(path, old, new)
        return self._files[path]

    def suspects(self) -> Iterator[Suspect]:
        """Yield the commits that are worth a closer look."""
        places = self.before.commits
        for path in self.paths:
            former = self.diff.former_path(path)
            if not self._history.may_be_undone_in(former):
                continue
            edit = self.in_file(path)
            edits = edits_behind(
                self._history, self.before, former, edit.code, guarded=True, among=edit.removed
            )
            for commit, origin, own in edits:
                if any(map(edit.touches, own)) or any(map(edit.cuts_renamed, own)):
                    pieces = places.carried_over(commit, origin, own)
                    is_cut = any(edit.cuts(piece) and edit.is_near(piece) for piece in pieces)
                    if (returns := edit.brings_back(pieces)) or is_cut:
                        yield Suspect(commit, origin, pieces, path, is_cut, returns)

    def leaving_other_files(self, path: str) -> set[int]:
        own = (path, self.diff.former_path(path))
        others = (other for other in self.diff.mined_paths[:_MAX_FILES] if other not in own)
        return set().union(*(self.in_file(other).difference.removed for other in others))

    def coming_to_other_files(self, path: str) -> set[int]:
        others = (other for other in self.paths if other != path)
        return set().union(*(self.in_file(other).difference.added for other in others))


def _edited_files(diff: Diff) -> list[str]:
    """Return the edited files that stay. To delete a whole file is not to tidy a fix away."""
    real = {entry.path for entry in diff.real_changes.values()} - set(diff.copies.values())
    return [path for path in diff.mined_paths if path in real and path in diff.new.files]


def describe_unsearched_files(diff: Diff) -> list[str]:
    """Say, for `incomplete`, if too many files were edited to search them all."""
    edited = len(_edited_files(diff))
    if edited <= _MAX_FILES:
        return []
    return [f"only {_MAX_FILES} of {edited:,} edited files were searched for undone fixes"]


def share_among(fingerprints: set[int], among: Container[int]) -> float:
    return sum(map(among.__contains__, fingerprints)) / len(fingerprints) if fingerprints else 0


def _shapes_of_tests(lines: list[str], among: Container[str], conventions: Conventions) -> set[int]:
    return {
        shape_fingerprints(lines[at : at + 2], conventions)[0]
        for at, line in enumerate(lines)
        if line in among and not CONDITIONS.isdisjoint(line_tokens(line, conventions))
    }


def _without_common_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Trim the lines that both sides start and end with, but for a margin around the edit."""
    margin, shortest = 40, min(len(old), len(new))
    start = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    end = next((n for n in range(shortest - start) if old[-1 - n] != new[-1 - n]), shortest - start)
    start, end = max(0, start - margin), max(0, end - margin)
    return old[start : len(old) - end], new[start : len(new) - end]
