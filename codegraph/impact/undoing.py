"""`undoes-fix` and `repeats-reverted`: a change that takes back what a commit did on purpose."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from codegraph.impact.delta import Delta
from codegraph.impact.findings import Alarm
from codegraph.index.history import CommitRow
from codegraph.index.ids import node_id, split_id
from codegraph.sources import pieces
from codegraph.sources.anchors import Locator
from codegraph.sources.pieces import Piece
from codegraph.sources.prints import Printed
from codegraph.sources.traces import Traces

_GONE = 0.8
_BACK = 0.7
_LEAST_TO_REPEAT = 8
_MOST_FILES = 200


class _Undone(NamedTuple):
    """`fit` is how exactly the change mirrors the commit, from 0 to 2."""

    fit: float
    row: CommitRow
    path: str
    symbol: str
    line: int


def undone_commits(delta: Delta, traces: Traces, after: Locator) -> Iterator[Alarm]:
    """`traces` are on the older side of the change, and `after` looks at the newer."""
    search = _Search(delta, traces, after)
    places: set[tuple[str, str]] = set()
    commits: set[object] = set()
    # One finding for one cause: the commit that fits best speaks for its place.
    for undone in sorted(search.run(), key=search.rank, reverse=True):
        place, same_change = (undone.path, undone.symbol), undone.row.patch or undone.row.hash
        if place not in places and same_change not in commits:
            alarm = search.alarm(undone)
            places.add(place)
            commits.add(same_change)
            if alarm:
                yield alarm


class _Search:
    def __init__(self, delta: Delta, traces: Traces, after: Locator) -> None:
        self._delta, self._traces, self._history = delta, traces, traces.history
        self._before, self._after = traces.locator, after
        self._real = {node for node, entry in delta.changes.items() if entry.change != "cosmetic"}
        real_paths = {split_id(node)[0] for node in self._real}
        self._paths = [path for path in delta.sources if path in real_paths][:_MOST_FILES]
        self._differences: dict[str, tuple[Counter[int], Counter[int]]] = {}

    def _difference(self, path: str) -> tuple[Counter[int], Counter[int]]:
        """The fingerprints that leave the file, and those that come."""
        if path not in self._differences:
            old, new = _without_common_ends(self._before.lines(path), self._after.lines(path))
            before, after = Counter(Printed(old).prints), Counter(Printed(new).prints)
            self._differences[path] = before - after, after - before
        return self._differences[path]

    def run(self) -> Iterator[_Undone]:
        for path in self._paths:
            if path not in self._delta.old.files or path not in self._delta.new.files:
                continue  # Whoever deletes a whole file is not tidying away one odd line.
            lineage = self._before.lineage(path, forwards=False)
            for commit, origin, data in self._history.tables.edits_in(lineage, guarded=True):
                gone, come = self._difference(path)
                each = pieces.unpack(data)
                touched = (
                    not gone.keys().isdisjoint(p.brought) or not come.keys().isdisjoint(p.dropped)
                    for p in each
                )
                if any(touched) and (undone := self._undone(commit, origin, each, path)):
                    yield undone

    def _undone(self, commit: str, origin: str, every: list[Piece], path: str) -> _Undone | None:
        gone, come = self._difference(path)
        brought = {each for piece in every for each in piece.brought}
        dropped = {each for piece in every for each in piece.dropped}
        brought, dropped = brought - dropped, dropped - brought
        back = len(dropped & come.keys()) / len(dropped) if dropped else 0
        if back < _BACK and 2 * len(brought & gone.keys()) < _GONE * len(brought):
            return None

        # What moves to another file is not lost.
        arriving = {
            each for other in self._paths if other != path for each in self._difference(other)[1]
        }
        standing = brought & self._before.printed(path).lines.keys()
        lost = (standing & gone.keys()) - arriving
        share = len(lost) / len(standing) if standing else float(not brought)
        spots = [s for p in every if (s := self._before.find(p, origin)) and s.path == path]
        symbols = [split_id(n)[1] for spot in spots for n, _ in self._before.symbols(spot)]
        symbols = [name for name in symbols if node_id(path, name) in self._real]
        row = self._history.row(commit)

        restores = back >= _BACK and (bool(symbols) or not brought)
        is_undone = share >= _GONE and (
            restores or (bool(symbols) and self._only_deletes(path, lost, symbols))
        )
        repeats = not row.is_fix and back >= _GONE and len(dropped) >= _LEAST_TO_REPEAT
        if not (is_undone or repeats) or not self._history.reaches(commit):
            return None
        line = self._line(
            path, dropped & come.keys(), min((min(s.lines) for s in spots if s.lines), default=1)
        )
        symbol = self._after.files.outline(path).symbol_at(line)
        return _Undone(share + back, row, path, symbols[0] if symbols else symbol, line)

    def _only_deletes(self, path: str, lost: set[int], symbols: list[str]) -> bool:
        """A small net deletion: the symbols lose the fix, and little else happens to them."""
        before, after = Counter[int](), Counter[int]()
        for name in set(symbols):
            node = node_id(path, name)
            before.update(self._before.prints_of(node))
            renamed = self._delta.changes[node].counterpart or node
            after.update(self._after.prints_of(renamed) if renamed in self._delta.new else ())
        gone, come = len(before - after), len(after - before)
        elsewhere = len(self._difference(path)[1])
        return (
            gone <= 1.3 * len(lost) + 4 and come <= 0.25 * len(lost) + 2 and elsewhere <= len(lost)
        )

    def _line(self, path: str, returning: set[int], old_line: int) -> int:
        """Where it happens in the newer file."""
        from difflib import SequenceMatcher

        old, new = self._before.lines(path), self._after.lines(path)
        edits = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
        standing = self._after.printed(path).lines
        lines = Counter(line for each in returning for line in standing.get(each, ()))
        for line in sorted(lines):
            if lines[line] > 1 and any(start < line <= end for _, _, _, start, end in edits):
                return line
        nearest = min(
            edits, key=lambda op: max(op[1] + 1 - old_line, old_line - op[2]), default=None
        )
        return max(1, min(nearest[3] + 1 if nearest else 1, len(new) - (new[-1] == "")))

    def rank(self, undone: _Undone) -> tuple[object, ...]:
        row = undone.row
        return round(undone.fit, 2), row.is_fix, self._history.story(row).time, row.hash

    def alarm(self, undone: _Undone) -> Alarm | None:
        history, traces, row = self._history, self._traces, undone.row
        reverted = None if row.is_fix else history.takes_back(row)
        if not row.is_fix and reverted is None and row.reverts is None:
            return None
        if reverted and history.takes_back(reverted):
            # It put back what had been reverted, so to undo it is to undo the original.
            row, reverted = history.takes_back(reverted) or row, None
            if not row.is_fix:
                return None
        subject = reverted or row
        if traces.is_forgotten(subject) or traces.is_forgotten(row):
            return None
        story, is_seen = history.story(subject), traces.sees(subject)
        if row.is_fix:
            told = f": {self._told(row)}{self._guard(row)}" if is_seen else ""
            message = f"this undoes {row.hash[:7]}{told}"
        else:
            brings = f"{subject.hash[:7]}, which was" if reverted else "what was"
            tried = f'It was "{story.intent}".' if reverted and is_seen else ""
            told = " ".join(filter(None, (self._told(row), tried)))
            message = (
                f"this brings back {brings} reverted in {row.hash[:7]}{f': {told}' * bool(told)}"
            )
        return Alarm(
            kind="undoes-fix" if row.is_fix else "repeats-reverted",
            level="warning",
            path=undone.path,
            line=undone.line,
            message=message,
            subject=(story.trace,),
            trace=story.trace if is_seen else None,
            commit=subject.hash,
        )

    def _told(self, row: CommitRow) -> str:
        """The commit's own words, for a reader who may see them."""
        if not self._traces.sees(row):
            return ""
        story = self._history.story(row)
        reason = story.justification if story.reason_from != "test" else None
        said = [story.intent] * (row.reverts is None) + [reason or ""]
        sentences = [text if text[-1] in ".!?…" else f"{text}." for text in said if text]
        return " ".join(sentences)

    def _guard(self, row: CommitRow) -> str:
        story = self._history.story(row)
        before = list(self._traces.tests_of(story))
        if not before:
            return ""
        removed = [t for t in before if t.name not in (self._after.files.text(t.path) or "")]
        test = (removed or before)[0]
        name = test.name if test.name.isidentifier() else f'"{test.name}"'
        if removed:
            return f" Its test goes too: {name} in {test.path}."
        return f" Guarded by {name} in {test.path}:{test.line}."


def _without_common_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Most of a file is the same on both sides. Some of it stays, as the edit's surroundings."""
    margin, shortest = 40, min(len(old), len(new))
    start = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    end = next((n for n in range(shortest - start) if old[-1 - n] != new[-1 - n]), shortest - start)
    start, end = max(0, start - margin), max(0, end - margin)
    return old[start : len(old) - end], new[start : len(new) - end]
