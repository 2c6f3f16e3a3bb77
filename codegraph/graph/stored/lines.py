"""Gives each line an id that it keeps when an edit moves it, so that stored links need no update.

Any matching of old lines to new ones is sound as long as it keeps their order, because a fact on a
line without a match counts as changed. A good matching only saves work.
"""

from collections.abc import Mapping
from typing import TypeVar

from codegraph.index.files import IndexedFiles

Line = TypeVar("Line", int, int | None)

_LINE_BITS = 24
_MAX_LINES_TO_COMPARE = 4000  # The search for runs in common takes quadratic time at worst.


class LineIds:
    """The ids of the lines of one snapshot.

    An id is the number that a line had when it was first seen, with the count of its file's edits
    until then. `edited` has that count for each edited file, and the ids of its older lines.
    """

    def __init__(self, edited: dict[str, tuple[int, dict[int, int]]]) -> None:
        self.edited = edited
        self._lines: dict[str, dict[int, int]] = {}

    def id_of(self, path: str | None, line: Line) -> Line:
        if not line or path not in self.edited:
            return line
        edits, older = self.edited[path]
        return older.get(line) or edits << _LINE_BITS | line

    def line_of(self, path: str | None, line_id: Line) -> Line:
        if not line_id or path not in self.edited:
            return line_id
        if path not in self._lines:
            self._lines[path] = {each: line for line, each in self.edited[path][1].items()}
        return self._lines[path].get(line_id) or line_id % (1 << _LINE_BITS)

    def after(self, moves: Mapping[str, Mapping[int, int]]) -> "LineIds":
        """Return the ids after an edit to some files. Each has the new place of its old lines."""
        edited = dict(self.edited)
        for path, moved in moves.items():
            edits = edited[path][0] + 1 if path in edited else 1
            edited[path] = edits, {new: self.id_of(path, old) for old, new in moved.items()}
        return LineIds(edited)


def match_lines(old: IndexedFiles, new: IndexedFiles, path: str) -> dict[int, int]:
    """Return the new place of each of a file's lines that has the same names as before."""
    (old_lines, before), (new_lines, after) = (_names_by_line(each, path) for each in (old, new))
    shortest, head, tail = min(len(before), len(after)), 0, 0
    while head < shortest and before[head] == after[head]:
        head += 1
    while head + tail < shortest and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    runs = [(0, 0, head), (len(before) - tail, len(after) - tail, tail)]
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    if all(0 < len(each) <= _MAX_LINES_TO_COMPARE for each in middles):
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, *middles).get_matching_blocks()
        runs += ((head + first, head + second, size) for first, second, size in blocks)
    return {old_lines[i + n]: new_lines[j + n] for i, j, size in runs for n in range(size)}


def _names_by_line(files: IndexedFiles, path: str) -> tuple[list[int], list[frozenset[str]]]:
    """Return the lines that have facts, in order, and the names on each."""
    outline, names = files.outline(path), dict[int, set[str]]()
    for use in (*files.all_uses(path), *outline.imports):
        names.setdefault(use.line, set()).add(f"{use.scope} {use.name}")
    for each in outline.definitions.values():
        for line in (each.line, *(line for span in each.spans for line in span[3:])):
            names.setdefault(line, set()).add(each.name)
    for key in files.keys(path):
        names.setdefault(key.line, set()).add(key.name)
    lines = sorted(filter(None, names))
    return lines, [frozenset(names[line]) for line in lines]
