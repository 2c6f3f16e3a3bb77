"""Lists the reads of `recording_files` whose answers differ between two snapshots."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

from codegraph.graph.stored import recording_files as reads
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.stored.tables import Tables
from codegraph.index.files import IndexedFiles
from codegraph.languages.core.facts import Definition, Outline, Use
from codegraph.languages.core.paths import folders_above

Read = tuple[str, ...]
"""The words of a read, as `read_id` takes them."""

# A base names the functions behind its derived answers. Only these are called, so that a file
# cannot choose what runs. The answer of any other counts as changed.
_FINDERS = (
    "codegraph.languages.core.patches patched_members",
    "codegraph.languages.python.manifests find_requirement",
    "codegraph.languages.python.manifests find_roots",
    "codegraph.languages.typescript.manifests find_package_settings",
    "codegraph.languages.typescript.tool_settings find_json_key",
    "codegraph.selection.ways.implicit_calls find_symbols",
    "codegraph.selection.ways.import_time find_variables",
    "codegraph.selection.ways.library_bases find_names",
)
_SCOPE = Use._fields.index("scope")


class Side:
    """One of the two snapshots. It needs only the files that differ."""

    def __init__(self, files: IndexedFiles, all_paths: Collection[str], lines: LineIds) -> None:
        self.files, self.all_paths, self.lines = files, all_paths, lines

    def state_of(self, path: str) -> object:
        return path in self.files, bool(self.files.key(path)), self.files.why_skipped(path)

    def has_folder(self, folder: str) -> bool:
        prefix = f"{folder}/"
        return any(path.startswith(prefix) for path in self.all_paths)

    def _placed(self, path: str, uses: Iterable[Use]) -> list[tuple[Any, ...]]:
        id_of = self.lines.id_of
        return [(*use[:3], id_of(path, use.line), *use[4:]) for use in uses]

    def uses_by(self, path: str) -> tuple[dict[str, list[Any]], ...]:
        """Return a file's uses by their names, by the ids of their lines, and by their scopes."""
        by_name: dict[str, list[Any]] = {}
        by_line: dict[str, list[Any]] = {}
        by_scope: dict[str, list[Any]] = {}
        for use in self._placed(path, self.files.all_uses(path)):
            by_scope.setdefault(use[_SCOPE], []).append(use)
            by_name.setdefault(use[0], []).append(use)
            by_line.setdefault(str(use[3]), []).append(use)
        return by_name, by_line, by_scope

    def fields_of(self, path: str) -> dict[str, object]:
        """Return the fields of a file's outline that are read whole."""
        outline, id_of = self.files.outline(path), self.lines.id_of
        fields: dict[str, object] = outline._asdict()
        del fields["definitions"], fields["bindings"]
        keys = [(*key[:2], id_of(path, key[2]), *key[3:]) for key in outline.keys]
        by_part: dict[str, list[Any]] = {}
        symbols = dict(enumerate(outline.symbols_by_line())) if keys else {}
        for key, placed in zip(self.files.keys(path), keys, strict=True):
            fields[reads.symbol_with_key(placed[2])] = symbols.get(key.line, "")
            by_part.setdefault(reads.part_of_keys(key.role, key.namespace), []).append(placed)
        return {**fields, **by_part} | {
            "exports": outline.exports is None,
            "imports": self._placed(path, outline.imports),
            "keys": keys,
            reads.STARS: outline.star_imports,
        }

    def fields_apart(self, path: str, definition: Definition | None) -> Sequence[object]:
        """Return a definition's fields in `APART`. Its bytes matter only along with the content."""
        if definition is None:
            return (None,) * len(reads.APART)
        id_of = self.lines.id_of
        spans = [(id_of(path, first), id_of(path, last)) for *_, first, last in definition.spans]
        return id_of(path, definition.line), spans, definition.signatures, definition.value


def changed_reads(old: Side, new: Side, paths: Sequence[str], tables: Tables) -> Iterator[Read]:
    """Yield the reads that the differences in some files give another answer.

    The derived answers in `tables` are brought up to date.
    """
    keys = {side.files.key(path) for side in (old, new) for path in paths}
    mentions = new.files.loader.store.mentions_of(keys - {""})
    folders: set[str] = set()
    for path in paths:
        yield path, reads.CONTENT
        if old.state_of(path) != new.state_of(path):
            yield path, reads.EXISTS
            yield reads.NAMED, path.rpartition("/")[2]
            for cut in range(len(path) + 1):
                yield from ((reads.STARTING, path[:cut]), (reads.ENDING, path[cut:]))
            folders.update(folders_above(path))
        before, after = (mentions.get(side.files.key(path), set()) for side in (old, new))
        for name in before ^ after:
            yield from ((reads.MENTIONING, name), (path, reads.MENTIONS, name))
            for other in tables.get(reads.ASKED_TOGETHER, name) or ():
                if other in before or other in after:
                    yield reads.MENTIONING, *sorted((name, other))
        yield from _derive_again(new.files, path, tables)
        yield from _changed_outline(old, new, path)
        kinds = reads.USES, reads.LINE, reads.SCOPE
        for read, *sides in zip(kinds, old.uses_by(path), new.uses_by(path), strict=True):
            yield from ((path, read, key) for key in _differing_keys(*sides))
    yield from ((reads.FOLDER, f) for f in folders if old.has_folder(f) != new.has_folder(f))


def _derive_again(files: IndexedFiles, path: str, tables: Tables) -> Iterator[Read]:
    for question in list(tables.get(reads.DERIVED, path) or ()):
        module, function, word = question.split(" ", 2)
        found = None
        if f"{module} {function}" in _FINDERS:
            found = files.derive(getattr(import_module(module), function), path, word)
        if tables.put(reads.DERIVED, path, question, found):
            yield path, reads.DERIVED.name, question


def _changed_outline(old: Side, new: Side, path: str) -> Iterator[Read]:
    yield from ((path, each) for each in _differing_keys(old.fields_of(path), new.fields_of(path)))
    before, after = old.files.outline(path), new.files.outline(path)
    for field in reads.BY_NAME:
        entries, new_entries = _entries(before, field), _entries(after, field)
        names = _differing_keys(entries, new_entries)
        yield from ((path, field, name) for name in names)
        if list(entries) != list(new_entries):
            yield from ((path, field, reads.ALL, "names"), (path, field, reads.ALL, reads.ALL))
        elif names:
            yield path, field, reads.ALL, reads.ALL
    for name in before.definitions.keys() | after.definitions.keys():
        was, now = before.definitions.get(name), after.definitions.get(name)
        if was is None or now is None:
            yield path, reads.MEMBER, name.rpartition(".")[2]
        values = old.fields_apart(path, was), new.fields_apart(path, now)
        fields = zip(reads.APART, *values, strict=True)
        yield from ((path, field, name) for field, first, second in fields if first != second)


def _entries(outline: Outline, field: str) -> Mapping[str, object]:
    if field != "definitions":
        return getattr(outline, field) or {}
    blank: dict[str, Any] = dict.fromkeys(reads.APART)
    return {name: each._replace(**blank) for name, each in outline.definitions.items()}


def _differing_keys(before: Mapping[Any, object], after: Mapping[Any, object]) -> list[Any]:
    return [key for key in before.keys() | after.keys() if before.get(key) != after.get(key)]
