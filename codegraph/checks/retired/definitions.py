"""Picks the names whose definition a change takes away, without looking beyond the change."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from codegraph.checks.retired import kinds, roles
from codegraph.checks.retired.edits import WORD, Edit, distinctive_words
from codegraph.checks.retired.kinds import NameKind
from codegraph.checks.retired.text import MARK, Mention, Text
from codegraph.graph.file_kinds import example_folder_of, is_in_test_folder
from codegraph.graph.graph import Graph
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages import language_name
from codegraph.languages.core.facts import DEFINES_KEY, IMPORTS_KEY, Definition
from codegraph.model.changes import Changed

# A piece of a name beside a placeholder, as in `f"add-{kind}"`, `{{ kind }}-modal` or `&-title`.
_COMPUTED_START = r"""(?<![\w.-])([\w.-]{2,60}[_.-])(?:[$#]?\{|%[s(]|<%|["'] ?[+.~])"""
_COMPUTED_END = r"""(?:\}|&|%s|%>|[+.~] ?["'])([_.-][\w.-]{2,60})"""


class RetiredName(NamedTuple):
    """A name that `cause` no longer defines. `symbol` is its qualified name, if it had one.

    With a `folder`, the name means this only in the files below it.
    """

    name: str
    kind: NameKind
    cause: Changed
    new_name: str | None
    symbol: str = ""
    folder: str = ""

    def is_defined_by(self, text: Text, mention: Mention) -> bool:
        forms = (*self.kind.defined_by, *self.kind.kept_by)
        return any(form.matches(text, mention) for form in forms)


def is_test_file(graph: Graph, path: str) -> bool:
    return is_in_test_folder(path) or graph.is_test(path)


def find_retired_names(diff: Diff, edits: Sequence[Edit]) -> list[RetiredName]:
    """Return the names that lose a definition, and that the change gives no other meaning."""
    edits = [each for each in edits if not is_test_file(diff.new, each.path)]
    moved = frozenset[str]().union(*(each.removed for each in edits))
    written = "\n".join(line for each in edits for line in each.added - moved)
    # Whoever writes a name into another file knows that it still means something.
    known = set[str]().union(*(each.gained for each in edits)) & distinctive_words(written)
    starts, ends = (
        tuple({*re.findall(each, written)}) for each in (_COMPUTED_START, _COMPUTED_END)
    )

    def is_candidate(word: str) -> bool:
        is_computed = word.startswith(starts) or word.endswith(ends)
        return not (word in known or is_computed or re.fullmatch(kinds.SUPPLIED, word))

    return [
        retired
        for edit in edits
        if (words := set(filter(is_candidate, edit.lost | _renamed_members(diff, edit.path))))
        if not example_folder_of(edit.path, diff.old.files)
        for retired in _EditedFile(diff, edit).retired(words)
        if retired.name in edit.lost or retired.kind.needs_unknown_type
    ]


def _renamed_members(diff: Diff, path: str) -> set[str]:
    """Return the old names of a Python file's renamed members.

    An edited line may still have one, as in `"total_price": self.gross_price`.
    """
    changes = diff.changes.values() if path.endswith(".py") else ()
    renamed = (each.id for each in changes if each.path == path and each.change == "renamed")
    old = (split_id(node)[1] for node in renamed if node not in diff.new)
    return distinctive_words(" ".join(name.rpartition(".")[2] for name in old if "." in name))


def _uses_flask(graph: Graph) -> bool:
    """Return whether any file imports Flask, or Quart, which has the same `config`."""
    return any(graph.files.mentioning(IMPORTS_KEY + each) for each in ("flask", "quart"))


class _EditedFile:
    def __init__(self, diff: Diff, edit: Edit) -> None:
        self._diff, self._edit, self._path = diff, edit, edit.path
        self._old, self._new = (
            Text(edit.path, graph.files.text(edit.path) or "") for graph in (diff.old, diff.new)
        )

    def retired(self, words: set[str]) -> Iterator[RetiredName]:
        if self._old.role in (None, roles.LIBRARY):
            return
        symbols = list(self._symbols(words))
        words = words - {each.name for each in symbols if each.kind is kinds.TOP_LEVEL}
        found = {(each.name, each.kind): each for each in (*self._in_text(words), *symbols)}
        for each in found.values():
            if not any(each.is_defined_by(self._new, at) for at in self._new.mentions(each.name)):
                yield each

    def _symbols(self, words: set[str]) -> Iterator[RetiredName]:
        diff = self._diff
        for definition in diff.old.files.outline(self._path).definitions.values():
            name, cause = (
                definition.short_name,
                diff.changes.get(node_id(self._path, definition.name)),
            )
            if name not in words or not cause or cause.change not in ("removed", "renamed"):
                continue
            if self._overrides(definition):
                continue
            other = split_id(cause.counterpart or "")[1].rpartition(".")[2]
            line = "".join(self._old.lines[definition.line - 1 : definition.line])
            new_name = other or self._new_name(name, line)
            for kind in self._kinds_of(definition):
                yield RetiredName(name, kind, cause, new_name, definition.name)

    def _kinds_of(self, definition: Definition) -> list[NameKind]:
        """Return the kinds of name that a removed symbol retires."""
        graph, language = self._diff.new, language_name(self._path)
        homes = graph.files.mentioning(DEFINES_KEY + definition.short_name)
        homes = [each for each in homes if not is_test_file(graph, each)]
        # In Python, `order.total = 1` elsewhere looks like a definition, so this is always tried.
        is_lost = (homes or language == "python") and self._is_lost_to_class(definition, homes)
        own = [kinds.member_of(definition.owner.rpartition(".")[2], language)] if is_lost else []
        if homes:
            return own
        found = [kinds.MEMBER if definition.owner else kinds.TOP_LEVEL, *own]
        if definition.owner and language in ("ruby", "typescript"):
            found.append(kinds.HELPER)
        if language == "python" and definition.short_name.isupper() and _uses_flask(graph):
            found.append(kinds.CONFIG_KEY)
        return found

    def _is_lost_to_class(self, member: Definition, homes: Sequence[str]) -> bool:
        """Return whether a member's namesakes are all in classes that are unrelated to its own."""
        graph, cls = self._diff.new, node_id(self._path, member.owner)
        if not member.owner or cls not in graph:
            return False
        own = member.owner.rpartition(".")[2]
        others = [
            (node_id(path, each.owner), each.owner.rpartition(".")[2])
            for path in homes
            for each in graph.files.outline(path).definitions.values()
            if each.owner and each.short_name == member.short_name
        ]
        return not any(
            name == own
            or other in graph.ancestors(cls)
            or (other in graph and cls in graph.ancestors(other))
            for other, name in others
        )

    def _overrides(self, definition: Definition) -> bool:
        """Return whether a member overrides or wraps another of its name, which then lives on."""
        first, last = definition.spans[0][3:]
        source = "\n".join(self._old.lines[first - 1 : last])
        name = re.escape(definition.short_name)
        passes_on = rf"(?<!self)(?<!this)(?:\.|->|::){name}\b(?<!self\.{name})"
        signs = rf"(?i:\boverride\b)|\bsuper\b(?![.(]\)?\.?\w)|{passes_on}"
        body = source.partition(definition.short_name)
        return bool(definition.owner and re.search(signs, body[0] + body[2]))

    def _in_text(self, words: set[str]) -> Iterator[RetiredName]:
        """Yield the names that a line defines by its form alone."""
        old, removed = self._old, self._edit.removed
        forms = [
            (k, form) for k in kinds.TEXT_KINDS for form in k.defined_by if form.applies_to(old)
        ]
        if not (forms and words):
            return
        written = (self._diff.old.files.text(self._path) or "").split("\n")
        for number, (line, whole) in enumerate(zip(old.lines, written, strict=True), 1):
            for name in sorted(distinctive_words(line) & words) if whole.strip() in removed else ():
                if name.isupper() and old.role == roles.CONFIG:
                    continue  # An environment variable, which has a check of its own.
                marked = _with_mark(name, line)
                cause = Changed(
                    id=self._path,
                    path=self._path,
                    change="body" if self._path in self._diff.new.files else "removed",
                    line=min(number, len(self._new.lines)),
                )
                for kind, form in forms:
                    if not re.search(form.pattern, marked):
                        continue
                    new_name = self._new_name(name, line)
                    if new_name or not all(use.needs_rename for use in kind.used_by):
                        yield RetiredName(name, kind, cause, new_name)

    def _new_name(self, name: str, line: str) -> str | None:
        """Return the word that stands in a name's place, on a line that is otherwise the same."""
        return self._new_words.get(_with_mark(name, line).strip())

    @cached_property
    def _new_words(self) -> dict[str, str]:
        """The words that are new to the file, by their line with a mark in their place."""
        before = set(re.findall(WORD, "\n".join(self._old.lines)))
        return {
            _with_mark(word, line): word
            for line in sorted(
                {*map(str.strip, self._new.lines)} - {*map(str.strip, self._old.lines)}
            )
            for word in {*re.findall(WORD, line), *distinctive_words(line)} - before
        }


def _with_mark(name: str, line: str) -> str:
    """Do as `text.mark` does for a name that is known to be in the line, and compile no pattern."""
    if "." in name:
        return line.replace(name, MARK)
    return re.sub(WORD, lambda found: MARK if found[0] == name else found[0], line)
