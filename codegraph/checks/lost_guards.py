"""Tells whether a change drops a guard that a fix added, whatever else the change adds.

A guard is lost if its lines are gone, what it protected stays, and no new line may do its work: in
the function itself, in a helper that the function now calls, or in a caller. Lines are compared by
their shapes, so renaming a variable changes nothing.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain, pairwise

from codegraph.checks.guard_lines import (
    Line,
    LineEdit,
    early_exits,
    inverted_exits,
    is_rewritten,
    names_in,
    read_lines,
    repeats,
    subjects_of,
)
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages import language_name
from codegraph.languages.core import facts
from codegraph.languages.core.conventions import conventions_of
from codegraph.traces.anchors import Locator
from codegraph.traces.fingerprints import fingerprint_tokens
from codegraph.traces.matching import PieceMatch
from codegraph.traces.pieces import Piece

_MIN_SHARE_GONE = 0.8
_MIN_SHARE_KEPT = 0.6  # With less of the rest left, the function was written anew.
_MAX_SEAM_FINGERPRINTS = 2  # Inserting lines between two others breaks only these.
_MAX_HELPERS = 10


class LostGuards:
    """Judges guards for one change. `before` and `after` look at its two sides."""

    def __init__(self, diff: Diff, before: Locator, after: Locator) -> None:
        self._diff, self._before, self._after = diff, before, after
        self._edits: dict[str, LineEdit] = {}

    def is_lost(self, node: str, piece: Piece, match: PieceMatch) -> bool:
        """Return whether a piece of a fix, which `match` found in `node`, is a guard that goes."""
        if not (guard := self._removed_guard(node, piece, match)):
            return False
        edit = self._edit(node)
        # Where the fix extended a line, as by one more condition, the old line does not replace it.
        restored = self._restored_lines(node, piece, guard)
        added = [line for line in edit.added if line not in restored]
        edit = edit._replace(kept=edit.kept + restored, added=added)
        body, others = edit.kept[1:], [line for line in edit.gone if line not in guard]
        if _size(body) < _MIN_SHARE_KEPT * _size([*body, *others]) - _size(guard):
            return False
        subjects = subjects_of(guard, edit)
        if subjects & names_in(others) and not subjects & names_in([*body, *edit.added]):
            return False  # What it protected goes with it.
        return not (
            self._is_rewritten(guard, node, edit)
            or self._arrives(guard, node)
            or self._retires_its_member(guard, node)
        )

    def lives_on(self, node: str, found: Sequence[tuple[Piece, PieceMatch]]) -> bool:
        """Return whether a fix's guard in `node` moves to a caller or a callee, or is rewritten."""
        guards = [guard for each in found if (guard := self._removed_guard(node, *each))]
        if not guards or any(self._arrives(guard, node, anywhere=False) for guard in guards):
            return bool(guards)
        # Where a fix replaced or extended lines, the new lines may be those, coming back.
        edit = self._edit(node)
        may_be_extended = set(chain(*guards)).difference(inverted_exits(edit))
        only_inserted = all(
            len(piece.removed) <= _MAX_SEAM_FINGERPRINTS
            and not any(_was_replaced(line, piece) for line in edit.added)
            for piece, _ in found
        ) and not any(new.is_cut_from(old) for new in edit.added for old in may_be_extended)
        return only_inserted and all(self._is_rewritten(guard, node, edit) for guard in guards)

    def goes_with_its_member(
        self, node: str, found: Sequence[tuple[Piece, PieceMatch]], fixed: Iterable[str]
    ) -> bool:
        """Return whether a fix's lines use a method or field that goes, and was not the fix's own.

        `fixed` are the files that the fix edited, by their paths then.
        """
        guard = [line for each in found for line in self._removed_guard(node, *each)]
        still_used = self._after.file_fingerprints(split_id(self._today(node))[0]).tokens
        homes = self._homes_of_removed(set(_members_used(guard)).difference(still_used))
        return bool(homes and homes - {*map(self._before.current_path, fixed), split_id(node)[0]})

    def _homes_of_removed(self, names: Collection[str]) -> set[str]:
        """Return the files from which the change removes a symbol with one of these names."""
        removed = (id for id, change in self._diff.changes.items() if change.change == "removed")
        return {split_id(id)[0] for id in removed if _short_name(id) in names}

    def _restored_lines(self, node: str, piece: Piece, guard: list[Line]) -> list[Line]:
        """Return the new lines that are the guard's own, as they were before the fix."""
        replaced = (line for line in self._edit(node).added if _was_replaced(line, piece))
        return [line for line in replaced if any(map(line.is_cut_from, guard))]

    def _today(self, node: str) -> str:
        return self._diff.changes[node].counterpart or node

    def _removed_guard(self, node: str, piece: Piece, match: PieceMatch) -> list[Line]:
        """Return a piece's lines if they are a guard, and leave a symbol that stays."""
        path, name = split_id(node)
        if not language_name(path) or self._today(node) not in self._diff.new:
            return []
        gone, kept, *_ = self._edit(node)
        # A match leaves out the lines that the piece has twice, and those may be its tests.
        occurrences = self._before.file_fingerprints(match.path).occurrences
        reach = range(max(match.lines) - piece.lines + 1, min(match.lines) + piece.lines)
        repeated = {n for each in piece.inner for n in occurrences.get(each, ()) if n in reach}
        numbers = match.lines.keys() | (repeated & {line.number for line in gone})
        if not piece.inner and piece.indent is None:
            # A bare exit has no fingerprint of its own, and is known by the lines beside it.
            exits_beside = (line.number for line in gone if line.only_leaves)
            beside = range(min(match.lines) - 2, max(match.lines) + 3)
            numbers = {number for number in exits_beside if number in beside} or numbers
        own = sorted(line for line in (*gone, *kept) if line.number in numbers)
        tests = {line for line in own if line.is_guarding}
        # Outside a definition, an inserted line is mostly an entry of some list.
        is_insertion = name and len(piece.removed) <= _MAX_SEAM_FINGERPRINTS
        if not tests and (not is_insertion or all(line.only_names_a_value for line in own[:1])):
            return []
        if not name and len(own) == 1 and own[0].tokens[-1] == ":":
            return []  # It has only imports under it, which come and go with their uses.
        guard = [line for line in gone if line.number in numbers]
        # A line such as `return` may also stand elsewhere, so the test that leads to it decides.
        is_gone = _size(guard) >= _MIN_SHARE_GONE * _size(own) or (tests and tests <= {*guard})
        exits = early_exits(sorted((*gone, *kept)), gone)
        if is_gone:
            # Of a tiny guard only the exit may match, but its test tells what it is about.
            return guard if tests else next((b for b in exits if {*guard} <= {*b}), guard)
        # One guard of several may go alone, or leave behind the lines that prepared for it.
        return [
            line for block in exits if _is_written_by(block[0], piece, numbers) for line in block
        ]

    def _is_rewritten(self, guard: list[Line], node: str, edit: LineEdit) -> bool:
        return is_rewritten(guard, edit, partial(self._helpers, self._today(node)))

    def _helpers(self, caller: str, name: str) -> Iterable[list[Line]]:
        """Yield the lines of each definition that a call by this name may reach."""
        defining = self._after.files.mentioning(facts.DEFINES_KEY + name)[:_MAX_HELPERS]
        for path in dict.fromkeys((split_id(caller)[0], *defining)):
            for symbol in self._after.symbols_named(path, name):
                yield _lines_of(self._after, node_id(path, symbol))

    def _arrives(self, guard: list[Line], node: str, *, anywhere: bool = True) -> bool:
        """Return whether a caller or a callee gains the guard, or a test in its place.

        A call may be indirect. So if `anywhere`, a whole copy of the guard counts in any symbol.
        """
        today = self._today(node)
        name, called = _short_name(today), names_in(self._edit(node).new)
        for other, change in self._diff.real_changes.items():
            if other in (node, today) or change.change == "removed" or not split_id(other)[1]:
                continue
            _, _, added, new = self._edit(other)
            is_related = _short_name(other) in called or name in names_in(new)
            tests = [line for line in added if line.is_guarding]
            if is_related and (repeats(guard, added) or names_in(tests) & names_in(guard)):
                return True
            is_copy = {line.shape for line in guard} <= {line.shape for line in added}
            if anywhere and is_copy and len(names_in(guard)) > 2:
                return True
        return False

    def _retires_its_member(self, guard: list[Line], node: str) -> bool:
        """Return whether the guard goes with a member that the change takes out of other code too.

        A flag that only its own file knows may be the fix's, so a test of that is still lost.
        """
        own = split_id(self._today(node))[0]
        uses = _members_used(guard)
        fields = set(uses).difference(self._after.file_fingerprints(own).tokens)
        if self._homes_of_removed(fields) - {own}:
            return True
        is_test = any(line.is_guarding for line in guard)
        for path in self._diff.mined_paths if fields else ():
            if path == own and is_test:
                continue
            old = self._before.file_fingerprints(self._diff.former_path(path)).tokens
            assigned = {b for a, b, c in zip(old, old[1:], old[2:], strict=False) if a + c == ".="}
            leaving = fields.intersection(assigned).difference(
                self._after.file_fingerprints(path).tokens
            )
            if any(path != own or old.count(field) > uses.count(field) for field in leaving):
                return True
        return False

    def _edit(self, node: str) -> LineEdit:
        if node not in self._edits:
            other = self._diff.changes[node].counterpart
            former, today = (node, other or node) if node in self._diff.old else (other, node)
            old = _lines_of(self._before, former) if former else []
            self._edits[node] = LineEdit.between(old, _lines_of(self._after, today))
        return self._edits[node]


def _lines_of(side: Locator, node: str) -> list[Line]:
    """Return the lines of code of a symbol, or those of a file that are in no symbol."""
    path, name = split_id(node)
    definitions, lines = side.files.outline(path).definitions, side.lines(path)
    within = [definitions[name]] if name in definitions else () if name else definitions.values()
    inside = {
        n for each in within for *_, first, last in each.spans for n in range(first, last + 1)
    }
    numbers = inside if name else set(range(1, len(lines) + 1)) - inside
    numbered = ((number, lines[number - 1]) for number in sorted(numbers) if number <= len(lines))
    return list(read_lines(numbered, conventions_of(path)))


def _members_used(lines: Iterable[Line]) -> list[str]:
    return [b for line in lines for a, b in pairwise(line.tokens) if a == "."]


def _is_written_by(line: Line, piece: Piece, numbers: Collection[int]) -> bool:
    """Return whether a piece, which matches the lines with these numbers, wrote all of a line."""
    return line.number in numbers and {*fingerprint_tokens(line.tokens)} <= {
        *piece.inner,
        *piece.context,
    }


def _was_replaced(line: Line, piece: Piece) -> bool:
    """Return whether a line has tokens in a row that the piece took away."""
    return not set(piece.removed).isdisjoint(fingerprint_tokens(line.tokens))


def _short_name(node: str) -> str:
    return split_id(node)[1].rpartition(".")[2]


def _size(lines: Iterable[Line]) -> int:
    return sum(len(line.tokens) for line in lines)
