"""Shows how each changed symbol or file was edited: its two signatures, and a diff."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from textwrap import dedent

from codegraph.base.text import format_count
from codegraph.graph.schema import split_id
from codegraph.impact.diff import Diff
from codegraph.impact.file_version import FileVersion
from codegraph.index.files import IndexedFiles
from codegraph.languages import language_name
from codegraph.languages.core.manifests import ecosystem_of
from codegraph.languages.formats import DOTENV, format_of, mined_format_of
from codegraph.memory.secrets import redact
from codegraph.model.changes import Changed
from codegraph.view.content import Edit

MAX_LINES_OF_EDIT, MAX_LINES_OF_PAGE = 80, 4000
_CONTEXT_LINES, _MAX_LINE_LENGTH, _MAX_SIGNATURE_LENGTH = 2, 240, 800
# Differing lines times all lines, which is what difflib's time follows.
_MAX_TO_ALIGN = 2_000_000

_Lines = list[tuple[int, str]]


class Edits:
    """The edits of one change. Those asked for first get the page's limited lines."""

    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._old, self._new = _Side(diff.old.files), _Side(diff.written)
        self._lines_left = MAX_LINES_OF_PAGE

    def of(self, changed: Changed) -> Edit:
        old_id = new_id = changed.id
        if changed.counterpart and self._new.has(changed.id):
            old_id = changed.counterpart
        elif changed.counterpart:
            new_id = changed.counterpart
        before, after = self._old.signature(old_id), self._new.signature(new_id)
        is_new_header = before and after and before != after
        differs = is_new_header and changed.change in ("signature", "renamed")
        edit = Edit(
            signatures=(_cut(before, _MAX_SIGNATURE_LENGTH), _cut(after, _MAX_SIGNATURE_LENGTH))
            if differs
            else None,
            is_new_file=changed.path not in self._diff.old.files,
        )
        if self._lines_left <= 0:
            return edit._replace(left_out="The page has no room for more diffs.")
        if not (self._old.can_quote(old_id) and self._new.can_quote(new_id)):
            return edit._replace(left_out="The page does not quote this file.")
        old, new = self._lines_to_compare(old_id, new_id)
        if old and new and len({*_texts(old)} ^ {*_texts(new)}) * len(new) > _MAX_TO_ALIGN:
            return edit._replace(left_out="The edit is too large to compare here.")
        lines = list(_unified(old, new))
        if not lines and not language_name(changed.path) and not changed.counterpart:
            return edit._replace(left_out="Only what the page hides differs, such as a value.")
        shown = lines[:MAX_LINES_OF_EDIT]
        self._lines_left -= len(shown)
        if len(shown) < len(lines):
            rest = format_count(len(lines) - len(shown), "more line")
            edit = edit._replace(left_out=f"The diff is cut: it has {rest}.")
        elif any(len(text) > _MAX_LINE_LENGTH for _, _, text in shown):
            edit = edit._replace(left_out="Long lines are cut.")
        # Settings often hold passwords. In code, the same patterns would hide ordinary names.
        clean = str if language_name(changed.path) else redact
        return edit._replace(
            lines=tuple((sign, at, _cut(clean(text), _MAX_LINE_LENGTH)) for sign, at, text in shown)
        )

    def _lines_to_compare(self, old_id: str, new_id: str) -> tuple[_Lines, _Lines]:
        """Leave out the members, which have edits of their own, unless no other line differs."""
        if self._old.has(old_id) and self._new.has(new_id):
            old, new = self._old.own_lines(old_id), self._new.own_lines(new_id)
            if _texts(old) != _texts(new):
                return old, new
        return self._old.all_lines(old_id), self._new.all_lines(new_id)


class _Side:
    """The numbered lines of the symbols and files on one side of a change."""

    def __init__(self, files: IndexedFiles) -> None:
        self._files = files

    def has(self, node: str) -> bool:
        path, name = split_id(node)
        return FileVersion(self._files, path).has(name)

    def can_quote(self, node: str) -> bool:
        """Return whether the file is absent, or of a kind whose secrets can be found and hidden."""
        files, path = self._files, split_id(node)[0]
        if path not in files:
            return True
        if language_name(path) or format_of(path) == DOTENV:
            return files.text(path) is not None
        if format_of(path):
            is_known = files.has_facts(path)
        else:
            is_known = bool(mined_format_of(path) or ecosystem_of(path))
        text = files.text(path) if is_known else None
        return text is not None and "PRIVATE KEY" not in text

    def signature(self, node: str) -> str:
        path, name = split_id(node)
        version = FileVersion(self._files, path)
        if name not in version.definitions:
            return ""
        headers = []
        for start, end, *_ in version.definitions[name].spans:
            before = version.source[version.source.rfind(b"\n", 0, start) + 1 : start]
            indent = before[: len(before) - len(before.lstrip())]
            headers.append(dedent((indent + version.source[start:end]).decode(errors="replace")))
        return "\n".join(filter(None, map(str.strip, headers)))

    def all_lines(self, node: str) -> _Lines:
        if not self.has(node):
            return []
        path, name = split_id(node)
        lines = self._files.quotes(path)
        numbers = self._numbers(path, name) if name else range(1, len(lines) + bool(lines[-1]))
        return [(at, lines[at - 1].rstrip()) for at in sorted(numbers) if at <= len(lines)]

    def own_lines(self, node: str) -> _Lines:
        path, name = split_id(node)
        prefix = f"{name}." if name else ""
        members = (m for m in self._files.outline(path).definitions if m.startswith(prefix))
        theirs = {at for member in members for at in self._numbers(path, member)}
        lines = self.all_lines(node)
        # The blank lines between members come and go with them.
        return [(at, text) for at, text in lines if text and at not in theirs] if theirs else lines

    def _numbers(self, path: str, name: str) -> set[int]:
        spans = self._files.outline(path).definitions[name].spans
        return {at for *_, first, last in spans for at in range(first, last + 1)}


def _unified(old: _Lines, new: _Lines) -> Iterator[tuple[str, int, str]]:
    """Yield the lines of a diff, as `Edit.lines` has them."""
    groups = SequenceMatcher(None, _texts(old), _texts(new)).get_grouped_opcodes(_CONTEXT_LINES)
    last = None
    for tag, old_start, old_end, new_start, new_end in (op for group in groups for op in group):
        kept = new[new_start:new_end]
        if kept and last is not None and kept[0][0] > last + 1 and tag == "equal":
            yield "gap", 0, ""
        if tag != "equal":
            yield from (("-", at, text) for at, text in old[old_start:old_end])
        yield from ((" " if tag == "equal" else "+", at, text) for at, text in kept)
        last = kept[-1][0] if kept else last


def _texts(lines: _Lines) -> list[str]:
    return [text for _, text in lines]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"
