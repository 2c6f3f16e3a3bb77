"""Finds the commits that a change takes back: fixes that it undoes, and reverts.

It finds where the code of each suspect from `edited_code` stands, and what becomes of it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codegraph.checks.edited_code import (
    MIN_SHARE_UNDONE,
    CommitFingerprints,
    EditedCode,
    Suspect,
    share_among,
)
from codegraph.checks.lost_guards import LostGuards
from codegraph.checks.lost_settings import drops_lines, is_replaced
from codegraph.checks.symbol_edits import SymbolEdit, removed_tokens
from codegraph.graph.schema import node_id, split_id
from codegraph.languages import language_name
from codegraph.languages.core.conventions import conventions_of
from codegraph.traces.anchors import Locator
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.fingerprints import TextFingerprints, tokens_of
from codegraph.traces.history import History
from codegraph.traces.lookup import Traces
from codegraph.traces.matching import PieceMatch
from codegraph.traces.pieces import Piece
from codegraph.traces.reason_at import info_at

_MIN_TO_REPEAT = 8  # Fingerprints that make dropped code recognisable anywhere.
_SEAM = 2  # Inserting lines between two others breaks only this many fingerprints.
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


def find_undone_commits(
    suspects: Iterable[Suspect], edited: EditedCode, traces: Traces
) -> list[UndoneCommit]:
    """Return the fixes and reverts that a change undoes, at most one for each symbol.

    `traces` are on the older side of the change.
    """
    history = traces.history

    def rank(match: _Match) -> tuple[object, ...]:
        row = match.row
        return round(match.fit, 2), row.is_fix, history.info(row).time, row.hash

    found = []
    seen: set[object] = set()
    # One cause gives one finding, so only the commit that fits a symbol best counts.
    matcher = _Matcher(edited, history)
    matches = (match for suspect in suspects for match in matcher.match(suspect))
    for match in sorted(matches, key=rank, reverse=True):
        causes = {(match.path, match.symbol), match.row.hash}
        removed, added = edited.in_file(match.path).difference
        if seen.isdisjoint(causes) and (
            undone := _as_undone_commit(match, traces, {*removed, *added})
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


class _Matcher:
    """Matches a change against earlier commits."""

    def __init__(self, edited: EditedCode, history: History) -> None:
        self._edited, self._history, self._diff = edited, history, edited.diff
        self._before, self._after = edited.before, edited.after
        self._real = edited.diff.real_changes
        self._guards = LostGuards(edited.diff, edited.before, edited.after)

    def match(self, suspect: Suspect) -> list[_Match]:
        commit, origin, pieces, path, is_cut, returns = suspect
        row, former = self._history.row(commit), self._diff.former_path(path)
        found = [*self._match_lost_code(row, origin, pieces, path)] if is_cut else []
        if returns and self._is_known_by_what_it_dropped(row, origin, pieces, former):
            found += self._match_returning_code(row, CommitFingerprints.of(pieces).dropped, path)
        return found if found and self._history.reaches(commit) else []

    def _match_lost_code(
        self, row: CommitRow, origin: str, commit_pieces: list[Piece], path: str
    ) -> Iterator[_Match]:
        former, (removed, added) = (
            self._diff.former_path(path),
            self._edited.in_file(path).difference,
        )
        whole, places = CommitFingerprints.of(commit_pieces), self._before.commits
        by_symbol: dict[str, list[tuple[Piece, PieceMatch, int]]] = {}
        for piece in commit_pieces:
            is_near = self._edited.in_file(path).is_near(piece)
            if is_near and (spot := places.match_on(piece, origin, former, self._real)):
                for node, line in places.symbols_of(spot):
                    by_symbol.setdefault(node, []).append((piece, spot, line))
        for node, located in by_symbol.items():
            if node not in self._real or self._only_drops_removed_names(node):
                continue
            present = self._before.file_fingerprints(former).occurrences.keys()
            share = share_among(whole.brought & present, removed)
            own = CommitFingerprints.of([piece for piece, _, _ in located])
            fit = self._edit(node, path).fit(own, whole, is_whole=share >= MIN_SHARE_UNDONE)
            old_line = located[0][2]
            found = [(piece, spot) for piece, spot, _ in located]
            if fit and (
                self._guards.lives_on(node, found)
                or self._guards.goes_with_its_member(node, found, self._history.edits(row.hash))
            ):
                continue
            if not language_name(path):
                fit = self._fit_in_settings(fit, row, located, path)
            elif not fit and row.is_fix:
                lost = (
                    at for piece, spot, at in located if self._guards.is_lost(node, piece, spot)
                )
                old_line = next(lost, 0)
                fit = MIN_SHARE_UNDONE if old_line else 0
            if fit:
                line = self._line(path, own.dropped & added.keys(), old_line)
                yield _Match(fit + share, row, path, split_id(node)[1], line)

    def _fit_in_settings(
        self, fit: float, row: CommitRow, located: list[tuple[Piece, PieceMatch, int]], path: str
    ) -> float:
        """Correct the `fit` for a file that is not code, where lines move without a call."""
        (old, new), conventions = self._edited.in_file(path).sides, conventions_of(path)
        elsewhere = self._added_tokens(other for other in self._edited.paths if other != path)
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
        return MIN_SHARE_UNDONE if is_lost else 0

    def _added_tokens(self, paths: Iterable[str]) -> set[str]:
        """Return the tokens, in lower case, of the lines that the change adds to these files."""
        found: set[str] = set()
        for path in paths:
            old, new = self._edited.in_file(path).sides
            found.update(map(str.lower, tokens_of(set(new) - set(old), conventions_of(path))))
        return found

    def _is_known_by_what_it_dropped(
        self, row: CommitRow, origin: str, commit_pieces: list[Piece], former: str
    ) -> bool:
        """Return whether bringing back the commit's dropped code is enough to undo it.

        Some fixes only took code out. A revert is repeated by that code, whatever else stays.
        """
        brought, dropped = CommitFingerprints.of(commit_pieces)
        if len(dropped) >= _MIN_TO_REPEAT:
            return not (brought and row.is_fix)
        # So little is also the seam of a moved block, or turns up by chance in a related file.
        only_removed = not brought and not any(piece.inner for piece in commit_pieces)
        return only_removed and self._before.current_path(origin) == former

    def _match_returning_code(
        self, row: CommitRow, dropped: set[int], path: str
    ) -> Iterator[_Match]:
        added = self._edited.in_file(path).difference.added
        returning = (dropped & added.keys()) - self._edited.leaving_other_files(path)
        line = self._line(path, returning, 1)
        symbol = self._after.files.outline(path).symbol_at(line)
        if (
            len(returning) >= MIN_SHARE_UNDONE * len(dropped)
            and node_id(path, symbol) in self._real
        ):
            yield _Match(len(returning) / len(dropped), row, path, symbol, line)

    def _only_drops_removed_names(self, node: str) -> bool:
        """Return whether top-level code only loses names of removed symbols, as in `__all__`."""
        path, name = split_id(node)
        if name or path not in self._diff.new.files:
            return False
        departed = removed_tokens(
            self._before.file_fingerprints(path), self._after.file_fingerprints(path)
        )
        removed = (each.id for each in self._diff.changes.values() if each.change == "removed")
        return bool(departed) and departed.keys() <= {split_id(each)[1] for each in removed}

    def _edit(self, node: str, path: str) -> SymbolEdit:
        today = self._diff.changes[node].counterpart or node
        survives = today in self._diff.new
        return SymbolEdit(
            old=_fingerprints(self._before, node),
            new=_fingerprints(self._after, today)
            if survives
            else TextFingerprints([], conventions_of("")),
            survives=survives,
            in_file=self._edited.in_file(path).difference,
            elsewhere=lambda: self._edited.coming_to_other_files(path),
        )

    def _line(self, path: str, returning: set[int], old_line: int) -> int:
        """Return the line of the newer file at which the commit is undone."""
        from difflib import SequenceMatcher

        old, new = self._edited.in_file(path).sides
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


def _fingerprints(side: Locator, node: str) -> TextFingerprints:
    return side.node_fingerprints(node) if split_id(node)[1] else side.file_fingerprints(node)
