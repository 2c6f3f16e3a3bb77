"""Finds the commits that a change takes back: fixes that it undoes, and reverts.

It compares the fingerprints that the change removes and adds with those of each commit.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from codegraph.checks.guard_lines import fingerprints_of_tests
from codegraph.checks.lost_guards import LostGuards
from codegraph.checks.lost_settings import drops_lines, is_replaced
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages import language_name
from codegraph.languages.core.conventions import conventions_of
from codegraph.traces import pieces
from codegraph.traces.anchors import Locator
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.fingerprints import TextFingerprints, shape_fingerprints, tokens_of
from codegraph.traces.history import History
from codegraph.traces.lookup import Traces
from codegraph.traces.matching import MIN_SHARE, PieceMatch, surviving_share
from codegraph.traces.pieces import Piece
from codegraph.traces.reason_at import info_at
from codegraph.traces.versions import names_version

_MIN_SHARE_UNDONE = 0.8  # The share of a commit's fingerprints that must be undone.
_MIN_SHARE_RESTORED = 0.7  # The share of the fingerprints that it dropped that must come back.
_MIN_TO_REPEAT = 8  # Fingerprints that make dropped code recognisable anywhere.
_MIN_PART_SIZE = 5  # Fingerprints that make one part of a commit count by itself.
_SEAM = 2  # Inserting lines between two others breaks only this many fingerprints.
_MAX_FILES = 200
# Differing lines times all lines, which is what difflib's time follows.
_MAX_TO_ALIGN = 20_000_000


class UndoneCommit(NamedTuple):
    """A fix or a revert that the change undoes, and the place in the newer file.

    `reverted` is the commit that a revert took back, where that is known. `edited` are the
    fingerprints that the change removes from the file, or adds to it.
    """

    commit: CommitRow
    reverted: CommitRow | None
    path: str
    line: int
    edited: set[int]


class _Match(NamedTuple):
    """A commit that the change mirrors, and the place in the newer file.

    `fit` says how exactly, from 0 to 3.
    """

    fit: float
    row: CommitRow
    path: str
    symbol: str
    line: int


class _Difference(NamedTuple):
    """The fingerprints that an edit removes from a text, and those that it adds."""

    removed: Counter[int]
    added: Counter[int]

    @classmethod
    def between(cls, old: TextFingerprints, new: TextFingerprints) -> "_Difference":
        before, after = old.counts(), new.counts()
        return cls(before - after, after - before)


class _CommitFingerprints(NamedTuple):
    """The fingerprints that some pieces of a commit brought and dropped, on balance."""

    brought: set[int]
    dropped: set[int]

    @classmethod
    def of(cls, commit_pieces: list[Piece]) -> "_CommitFingerprints":
        brought = {each for piece in commit_pieces for each in piece.introduced}
        dropped = {each for piece in commit_pieces for each in piece.removed}
        return cls(brought - dropped, dropped - brought)


def find_undone_commits(diff: Diff, traces: Traces, after: Locator) -> list[UndoneCommit]:
    """Return the fixes and reverts that a change undoes, at most one for each symbol.

    `traces` are on the older side of the change, and `after` looks at the newer.
    """
    history = traces.history

    def rank(match: _Match) -> tuple[object, ...]:
        row = match.row
        return round(match.fit, 2), row.is_fix, history.info(row).time, row.hash

    found = []
    seen: set[object] = set()
    # One cause gives one finding, so only the commit that fits a symbol best counts.
    matcher = _Matcher(diff, history, traces.locator, after)
    for match in sorted(matcher.find(), key=rank, reverse=True):
        causes = {(match.path, match.symbol), match.row.hash}
        if seen.isdisjoint(causes) and (
            undone := _as_undone_commit(match, traces, matcher.edited_in(match.path))
        ):
            found.append(undone)
        seen |= causes
    return found


def _as_undone_commit(match: _Match, traces: Traces, edited: set[int]) -> UndoneCommit | None:
    """Return the fix or revert behind a match, or None if there is none or it was forgotten."""
    history, row = traces.history, match.row
    reverted = None if row.is_fix else history.find_reverted_by(row)
    if not row.is_fix and reverted is None and row.reverts is None:
        return None
    if reverted and history.find_reverted_by(reverted):
        # It put back what had been reverted, so to undo it is to undo the original.
        row, reverted = history.find_reverted_by(reverted) or row, None
        if not row.is_fix:
            return None
    if traces.is_forgotten(reverted or row) or traces.is_forgotten(row):
        return None
    return UndoneCommit(row, reverted, match.path, match.line, edited)


def quote_commit(traces: Traces, undone: UndoneCommit) -> str:
    """Return a commit's intent and reason as sentences, or "" if the reader may not see them."""
    row = undone.commit
    if not traces.can_see(row):
        return ""
    info = info_at(traces.history, row, undone.path, undone.edited)
    intent = info.intent if row.reverts is None else None
    reason = info.justification if info.reason_from != "test" else None
    return " ".join(text if text[-1] in ".!?…" else f"{text}." for text in (intent, reason) if text)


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


class _Matcher:
    """Matches a change against earlier commits. `before` and `after` look at its two sides."""

    def __init__(self, diff: Diff, history: History, before: Locator, after: Locator) -> None:
        self._diff, self._history, self._before, self._after = diff, history, before, after
        self._real = diff.real_changes
        self._paths = _edited_files(diff)[:_MAX_FILES]
        self._differences: dict[str, _Difference] = {}
        self._edited_code: dict[str, set[int]] = {}
        self._removed_shapes: dict[str, set[int]] = {}
        self._removed_tests: dict[str, list[set[int]]] = {}
        self._guards = LostGuards(diff, before, after)

    def _difference(self, path: str) -> _Difference:
        if path not in self._differences:
            sides = _without_common_ends(*self._sides(path))
            old, new = (TextFingerprints(lines, conventions_of(path)) for lines in sides)
            self._differences[path] = _Difference.between(old, new)
            self._edited_code[path] = {*old.fingerprints, *old.literals}
            gone = Counter(sides[0]) - Counter(sides[1])
            self._removed_shapes[path] = set(shape_fingerprints(gone, conventions_of(path)))
            self._removed_tests[path] = fingerprints_of_tests(gone, conventions_of(path))
        return self._differences[path]

    def edited_in(self, path: str) -> set[int]:
        removed, added = self._difference(path)
        return {*removed, *added}

    def _sides(self, path: str) -> tuple[list[str], list[str]]:
        old, new = self._before.lines(self._diff.former_path(path)), self._after.lines(path)
        if language_name(path):
            return old, new
        # To update a version is routine, even one that a fix chose.
        edited = set(old) ^ set(new)
        versions = {line for line in edited if names_version(path, line)}
        old, new = (["" if line in versions else line for line in side] for side in (old, new))
        return old, new

    def find(self) -> Iterator[_Match]:
        places = self._before.commits
        for path in self._paths:
            former = self._diff.former_path(path)
            if not self._history.tables.has_guarded_edit(
                self._before.lineage(former, forwards=False)
            ):
                continue
            self._difference(path)
            sources = places.sources_of(former, self._edited_code[path])
            for commit, origin, data in self._history.tables.edits_in(sources, guarded=True):
                commit_pieces = pieces.unpack(data)
                if any(self._is_touched(piece, path) for piece in commit_pieces) and (
                    commit_pieces := places.carried_over(commit, origin, commit_pieces)
                ):
                    for undone in self._match_commit(commit, origin, commit_pieces, path):
                        if self._history.reaches(commit):
                            yield undone

    def _is_touched(self, piece: Piece, path: str) -> bool:
        """Return whether the edit removes some of a piece, or adds some of what that removed."""
        removed, added = self._difference(path)
        return not (
            removed.keys().isdisjoint(piece.introduced) and added.keys().isdisjoint(piece.removed)
        )

    def _is_near(self, piece: Piece, path: str) -> bool:
        """Return whether a piece may stand in the edited part of a file, under any names."""
        renamed = self._removed_shapes[path].intersection(piece.shapes)
        is_renamed = renamed and len(renamed) >= MIN_SHARE * len(piece.shapes)
        return bool(is_renamed) or surviving_share(piece, self._edited_code[path]) >= MIN_SHARE

    def _is_cut(self, piece: Piece, path: str) -> bool:
        """Return whether the edit removes so much of a piece that its place is worth finding."""
        (removed, added), code = self._difference(path), self._edited_code[path]
        if any(test.issubset(piece.inner) for test in self._removed_tests[path]):
            return True
        # A copy that is added elsewhere hides the loss, but then the old seam still comes back.
        return _share({*piece.removed}, added) >= _MIN_SHARE_RESTORED or any(
            2 * len(removed.keys() & part) >= len(code.intersection(part)) > len(part) / 5
            for part in (piece.inner, piece.boundary)
        )

    def _match_commit(
        self, commit: str, origin: str, commit_pieces: list[Piece], path: str
    ) -> Iterator[_Match]:
        former = self._diff.former_path(path)
        row, whole = self._history.row(commit), _CommitFingerprints.of(commit_pieces)
        if any(self._is_cut(piece, path) and self._is_near(piece, path) for piece in commit_pieces):
            yield from self._match_lost_code(row, origin, commit_pieces, path)
        if self._is_known_by_what_it_dropped(row, origin, commit_pieces, former):
            yield from self._match_returning_code(row, whole.dropped, path)

    def _match_lost_code(
        self, row: CommitRow, origin: str, commit_pieces: list[Piece], path: str
    ) -> Iterator[_Match]:
        former, (removed, added) = self._diff.former_path(path), self._difference(path)
        whole, places = _CommitFingerprints.of(commit_pieces), self._before.commits
        by_symbol: dict[str, list[tuple[Piece, PieceMatch, int]]] = {}
        for piece in commit_pieces:
            is_near = self._is_near(piece, path)
            if is_near and (spot := places.find(piece, origin)) and spot.path == former:
                for node, line in places.symbols_of(spot):
                    by_symbol.setdefault(node, []).append((piece, spot, line))
        for node, located in by_symbol.items():
            if node not in self._real or self._only_drops_removed_names(node):
                continue
            present = self._before.file_fingerprints(former).occurrences.keys()
            share = _share(whole.brought & present, removed)
            own = _CommitFingerprints.of([piece for piece, _, _ in located])
            fit = self._edit(node, path).fit(own, whole, is_whole=share >= _MIN_SHARE_UNDONE)
            old_line = located[0][2]
            if fit and self._guards.lives_on(node, [(piece, spot) for piece, spot, _ in located]):
                continue
            if not language_name(path):
                fit = self._fit_in_settings(fit, row, located, path)
            elif not fit and row.is_fix:
                lost = (
                    at for piece, spot, at in located if self._guards.is_lost(node, piece, spot)
                )
                old_line = next(lost, 0)
                fit = _MIN_SHARE_UNDONE if old_line else 0
            if fit:
                line = self._line(path, own.dropped & added.keys(), old_line)
                yield _Match(fit + share, row, path, split_id(node)[1], line)

    def _fit_in_settings(
        self, fit: float, row: CommitRow, located: list[tuple[Piece, PieceMatch, int]], path: str
    ) -> float:
        """Correct the `fit` for a file that is not code, where lines move without a call."""
        (old, new), conventions = self._sides(path), conventions_of(path)
        elsewhere = self._added_tokens(other for other in self._paths if other != path)
        if fit:
            own = [old[number - 1] for _, spot, _ in located for number in spot.lines]
            return 0 if is_replaced(own, elsewhere, conventions) else fit
        added = elsewhere | self._added_tokens([path])
        is_lost = row.is_fix and any(
            len(piece.removed) <= _SEAM
            and drops_lines(old, new, spot, conventions)
            and not is_replaced((old[number - 1] for number in spot.lines), added, conventions)
            for piece, spot, _ in located
        )
        return _MIN_SHARE_UNDONE if is_lost else 0

    def _added_tokens(self, paths: Iterable[str]) -> set[str]:
        """Return the tokens, in lower case, of the lines that the change adds to these files."""
        found: set[str] = set()
        for path in paths:
            old, new = self._sides(path)
            found.update(map(str.lower, tokens_of(set(new) - set(old), conventions_of(path))))
        return found

    def _is_known_by_what_it_dropped(
        self, row: CommitRow, origin: str, commit_pieces: list[Piece], former: str
    ) -> bool:
        """Return whether bringing back the commit's dropped code is enough to undo it.

        Some fixes only took code out. A revert is repeated by that code, whatever else stays.
        """
        brought, dropped = _CommitFingerprints.of(commit_pieces)
        if len(dropped) >= _MIN_TO_REPEAT:
            return not (brought and row.is_fix)
        # So little is also the seam of a moved block, or turns up by chance in a related file.
        only_removed = not brought and not any(piece.inner for piece in commit_pieces)
        return only_removed and self._before.current_path(origin) == former

    def _match_returning_code(
        self, row: CommitRow, dropped: set[int], path: str
    ) -> Iterator[_Match]:
        added = self._difference(path).added
        if _share(dropped, added) < _MIN_SHARE_UNDONE:
            return
        returning = (dropped & added.keys()) - self._leaving_other_files(path)
        line = self._line(path, returning, 1)
        symbol = self._after.files.outline(path).symbol_at(line)
        if (
            len(returning) >= _MIN_SHARE_UNDONE * len(dropped)
            and node_id(path, symbol) in self._real
        ):
            yield _Match(len(returning) / len(dropped), row, path, symbol, line)

    def _leaving_other_files(self, path: str) -> set[int]:
        others = (other for other in self._diff.mined_paths[:_MAX_FILES] if other != path)
        moved_here = self._diff.former_path(path)
        return {each for o in others if o != moved_here for each in self._difference(o).removed}

    def _coming_to_other_files(self, path: str) -> set[int]:
        return {each for o in self._paths if o != path for each in self._difference(o).added}

    def _only_drops_removed_names(self, node: str) -> bool:
        """Return whether top-level code only loses names of removed symbols, as in `__all__`."""
        path, name = split_id(node)
        if name or path not in self._diff.new.files:
            return False
        departed = _removed_tokens(
            self._before.file_fingerprints(path), self._after.file_fingerprints(path)
        )
        removed = (each.id for each in self._diff.changes.values() if each.change == "removed")
        return bool(departed) and departed.keys() <= {split_id(each)[1] for each in removed}

    def _edit(self, node: str, path: str) -> "_Edit":
        today = self._diff.changes[node].counterpart or node
        survives = today in self._diff.new
        return _Edit(
            old=_fingerprints(self._before, node),
            new=_fingerprints(self._after, today)
            if survives
            else TextFingerprints([], conventions_of("")),
            survives=survives,
            in_file=self._difference(path),
            elsewhere=lambda: self._coming_to_other_files(path),
        )

    def _line(self, path: str, returning: set[int], old_line: int) -> int:
        """Return the line of the newer file at which the commit is undone."""
        from difflib import SequenceMatcher

        old, new = self._sides(path)
        if len(set(old) ^ set(new)) * len(new) > _MAX_TO_ALIGN:
            return min(old_line, len(new))
        edits = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
        nearest = min(
            edits, key=lambda op: max(op[1] + 1 - old_line, old_line - op[2]), default=None
        )
        lines_by_fingerprint = self._after.file_fingerprints(path).occurrences
        lines = Counter(line for each in returning for line in lines_by_fingerprint.get(each, ()))
        for line in sorted(lines, key=lambda n: not (nearest and nearest[3] < n <= nearest[4])):
            if lines[line] > 1 and any(start < line <= end for _, _, _, start, end in edits):
                return line
        return max(1, min(nearest[3] + 1 if nearest else 1, len(new) - (new[-1] == "")))


class _Edit(NamedTuple):
    """What the change does to one symbol. `elsewhere` gives what it adds to other files."""

    old: TextFingerprints
    new: TextFingerprints
    survives: bool
    in_file: _Difference
    elsewhere: Callable[[], set[int]]

    def fit(self, own: _CommitFingerprints, whole: _CommitFingerprints, *, is_whole: bool) -> float:
        """Return how exactly this takes back a commit's `own` part of the symbol, or 0.

        `is_whole` says that the rest of the commit leaves the file too.
        """
        here = _Difference.between(self.old, self.new)
        # Lines that the commit only reordered are in two pieces, and cancel out.
        brought, dropped = own.brought & whole.brought, own.dropped & whole.dropped
        present = brought & self.old.occurrences.keys()
        lost = len(self._not_moved(present & here.removed.keys()))
        share = lost / len(present) if present else _share(brought, self.in_file.removed)
        # One part of a larger commit counts if it is a whole thought, in a symbol that stays.
        is_enough = is_whole or (self.survives and len(present) >= _MIN_PART_SIZE)
        if share < _MIN_SHARE_UNDONE or not is_enough:
            return 0
        back = _share(dropped, here.added + self.in_file.added)
        # A guard that is put another way leaves its place as it was, but its tokens stay.
        growth = min(lost - len(dropped), len(whole.brought) - len(whole.dropped))
        restores = (
            back >= _MIN_SHARE_RESTORED
            and _removed_tokens(self.old, self.new).total() >= _MIN_SHARE_RESTORED * growth
        )
        # Where little of the commit was left, this is a redesign.
        was_intact = is_whole or 2 * len(present) > len(brought)
        return share + back if restores or (was_intact and self._deletes(lost, here)) else 0

    def _not_moved(self, gone: set[int]) -> set[int]:
        """Return the fingerprints that are really lost, and did not move into a helper."""
        if self.survives and not _calls_something_new(self.old, self.new):
            return gone
        return (gone & self.in_file.removed.keys()) - self.elsewhere()

    def _deletes(self, lost: int, here: _Difference) -> bool:
        """Return whether nothing replaces what is lost, and little else leaves the file."""
        if self.in_file.removed.total() > 2 * lost + 16:
            return False
        return (self.survives and not here.added) or _only_deletes(self.old, self.new, lost)


def _fingerprints(side: Locator, node: str) -> TextFingerprints:
    return side.node_fingerprints(node) if split_id(node)[1] else side.file_fingerprints(node)


def _removed_tokens(old: TextFingerprints, new: TextFingerprints) -> Counter[str]:
    return Counter(old.tokens) - Counter(new.tokens)


def _share(fingerprints: set[int], among: Counter[int]) -> float:
    return len(fingerprints & among.keys()) / len(fingerprints) if fingerprints else 0


def _is_name(token: str, text: TextFingerprints) -> bool:
    return token.isidentifier() and token not in text.keywords


def _calls_something_new(old: TextFingerprints, new: TextFingerprints) -> bool:
    """Return whether a new name appears once, as a helper's does and a variable's does not."""
    known = set(old.tokens)
    return any(
        n == 1 and t not in known and _is_name(t, new) for t, n in Counter(new.tokens).items()
    )


def _only_deletes(old: TextFingerprints, new: TextFingerprints, lost: int) -> bool:
    """Return whether the symbol shrinks a little, and gains only new names for its variables."""
    gained = Counter(new.tokens) - Counter(old.tokens)
    if _calls_something_new(old, new) or not all(_is_name(t, new) for t in gained):
        return False
    return max(1, (lost - 2) / 2) <= len(old.tokens) - len(new.tokens) <= 1.5 * lost + 4


def _without_common_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Trim the lines that both sides start and end with, but for a margin around the edit."""
    margin, shortest = 40, min(len(old), len(new))
    start = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    end = next((n for n in range(shortest - start) if old[-1 - n] != new[-1 - n]), shortest - start)
    start, end = max(0, start - margin), max(0, end - margin)
    return old[start : len(old) - end], new[start : len(new) - end]
