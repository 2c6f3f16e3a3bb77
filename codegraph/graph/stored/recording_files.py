"""A snapshot's files that note each question put to them. `changes` knows when an answer differs.

The questions are as narrow as is worth it, so that an edit outdates few tasks: one name in a file
and not the file, and a definition's place or signature apart from the rest of it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from codegraph.graph.stored.reads import ReadLog, read_id
from codegraph.graph.stored.tables import Row, Table, Tables
from codegraph.index.files import Finder, IndexedFiles
from codegraph.languages.core.facts import UNREAD, Definition, Key, Outline, Use

CONTENT, EXISTS, MENTIONS, MEMBER, USES, LINE = "content", "is", "has", "member", "uses", "line"
STARTING, ENDING, NAMED, FOLDER, MENTIONING = "starting", "ending", "named", "folder", "mentioning"
STARS, SCOPE = "star_imports", "scope"
ALL = "*"  # In place of a name: the names of a mapping, or all their values.
BY_NAME = ("definitions", "bindings", "exports")
"""The fields of an outline whose entries are read one by one."""
DERIVED = Table("derived")
"""By a path, and a function's module and name with a word: what `derive` has answered."""
ASKED_TOGETHER = Table("asked together", is_read_whole=True)
"""By a name: the others with which `mentioning_both` was asked for it."""
APART = ("line", "spans", "signatures", "value")
"""The fields of a definition that are read apart from the rest, since they change often."""


def part_of_keys(role: str, namespace: str) -> str:
    """Return the name under which some of a file's keys are read, as if they were a field."""
    return f"keys {role} {namespace}"


def symbol_with_key(line_id: int) -> str:
    """Return the name under which the symbol on a line with a key is read."""
    return f"symbol at {line_id}"


class _Ids(dict[Any, int]):
    """The numbers of the reads that start with some words, by their last."""

    def __init__(self, *words: str) -> None:
        self._words = words

    def __missing__(self, last: object) -> int:
        found = self[last] = read_id(*self._words, str(last))
        return found


class _RecordingMapping(dict[str, Any]):
    """The definitions, bindings or exports of a file."""

    def __init__(self, entries: dict[str, Any], log: ReadLog, path: str, field: str) -> None:
        super().__init__(entries)
        self._note, self._ids = log.note, _Ids(path, field)
        self._names, self._all = read_id(path, field, ALL, "names"), read_id(path, field, ALL, ALL)

    def __contains__(self, name: object) -> bool:
        self._note(self._ids[name])
        return dict.__contains__(self, name)

    def __getitem__(self, name: str) -> Any:
        self._note(self._ids[name])
        return dict.__getitem__(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        self._note(self._ids[name])
        return dict.get(self, name, default)

    def __iter__(self) -> Iterator[str]:
        self._note(self._names)
        return dict.__iter__(self)

    def __len__(self) -> int:
        self._note(self._names)
        return dict.__len__(self)

    def keys(self) -> Any:
        self._note(self._names)
        return dict.keys(self)

    def values(self) -> Any:
        self._note(self._all)
        return dict.values(self)

    def items(self) -> Any:
        self._note(self._all)
        return dict.items(self)


class _RecordingDefinition(Definition):
    """A definition. Two more items follow its fields: the log's `note`, and ids by field."""

    __slots__ = ()


def _definition_field(field: str) -> property:
    position = Definition._fields.index(field)

    def read(definition: Any) -> Any:
        definition[-2](definition[-1][field][definition[0]])
        return definition[position]

    return property(read)


class _RecordingOutline(Outline):
    """An outline, with more attributes. `key_lines` has the id of each line that has a key."""

    note: Callable[[int], None]
    ids: _Ids
    plain: Outline
    stars: list[str]
    key_lines: dict[int, int]

    def symbol_at(self, line: int) -> str:
        line_id = self.key_lines.get(line)
        self.note(self.ids[CONTENT if line_id is None else symbol_with_key(line_id)])
        return self.plain.symbol_at(line)

    def symbols_by_line(self) -> list[str]:
        self.note(self.ids[CONTENT])
        return self.plain.symbols_by_line()

    @property
    def star_imports(self) -> list[str]:
        self.note(self.ids[STARS])
        return self.stars


def _outline_field(field: str) -> property:
    position = Outline._fields.index(field)

    def read(outline: Any) -> Any:
        outline.note(outline.ids[field])
        return outline[position]

    return property(read)


for _field in APART:
    setattr(_RecordingDefinition, _field, _definition_field(_field))
for _field in Outline._fields:
    if _field not in ("definitions", "bindings"):  # Of `exports`, this notes whether it is None.
        setattr(_RecordingOutline, _field, _outline_field(_field))


class RecordingFiles(IndexedFiles):
    """The same files as `plain`, with each read noted in a log.

    It has no `snapshot`, so a method that would read one unnoticed fails. `rows` has
    what `changes` needs to know of the questions.
    """

    def __init__(self, plain: IndexedFiles, log: ReadLog, tables: Tables) -> None:
        self._line_ids, self._tables = tables.lines, tables
        self.loader, self.broken_manifests = plain.loader, {}
        self._plain, self._log, self._note = plain, log, log.note
        self.rows: list[Row] = []
        self._asked: set[tuple[str, str]] = set()
        self._outlines = {}
        self._ids: dict[str, _Ids] = {}
        self._exists_ids: dict[str, int] = {}
        self._mentioning_ids = _Ids(MENTIONING)

    def _read(self, path: str, what: str) -> IndexedFiles:
        """Note a read of a file, and return the files that answer it."""
        if path not in self._ids:
            self._ids[path] = _Ids(path)
        self._note(self._ids[path][what])
        return self._plain

    def __contains__(self, path: str) -> bool:
        return path in self._read(path, EXISTS)

    def key(self, path: str) -> str:
        return self._read(path, CONTENT).key(path)

    def is_source(self, path: str) -> bool:
        return self._read(path, EXISTS).is_source(path)

    def has_facts(self, path: str) -> bool:
        return self._read(path, EXISTS).has_facts(path)

    def why_skipped(self, path: str) -> str | None:
        return self._read(path, EXISTS).why_skipped(path)

    @property
    def paths(self) -> list[str]:
        self._note(read_id(STARTING, ""))
        return self._plain.paths

    @property
    def parsed(self) -> list[str]:
        self._note(read_id(STARTING, ""))
        return self._plain.parsed

    def starting_with(self, prefix: str) -> Sequence[str]:
        self._note(read_id(STARTING, prefix))
        return self._plain.starting_with(prefix)

    def has_folder(self, folder: str) -> bool:
        self._note(read_id(FOLDER, folder))
        return self._plain.has_folder(folder)

    def ending_with(self, *endings: str) -> list[str]:
        for ending in endings:
            self._note(read_id(ENDING, ending))
        return self._plain.ending_with(*endings)

    def named(self, *names: str) -> list[str]:
        for name in names:
            self._note(read_id(NAMED, name))
        return self._plain.named(*names)

    def content(self, path: str) -> bytes | None:
        return self._read(path, CONTENT).content(path)

    def quotes(self, path: str) -> Sequence[str]:
        return self._read(path, CONTENT).quotes(path)

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = self._wrap(path, self._plain.outline(path))
            self._exists_ids[path] = read_id(path, EXISTS)
        self._note(self._exists_ids[path])
        return self._outlines[path]

    def _wrap(self, path: str, outline: Outline) -> Outline:
        if outline is UNREAD:  # Resolvers know it by its identity.
            return outline
        fields: dict[str, Any] = outline._asdict()
        more = self._note, {field: _Ids(path, field) for field in APART}
        fields["definitions"] = {
            name: tuple.__new__(_RecordingDefinition, each + more)
            for name, each in outline.definitions.items()
        }
        for field in BY_NAME:
            if fields[field] is not None:
                fields[field] = _RecordingMapping(fields[field], self._log, path, field)
        wrapped = tuple.__new__(_RecordingOutline, fields.values())
        wrapped.note, wrapped.ids, wrapped.stars = self._note, _Ids(path), outline.star_imports
        wrapped.plain = outline
        wrapped.key_lines = {key[2]: self._line_ids.id_of(path, key[2]) for key in outline.keys}
        return wrapped

    def members_named(self, path: str, name: str) -> list[Definition]:
        self._note(read_id(path, MEMBER, name))
        definitions = self.outline(path).definitions
        return [definitions[each.name] for each in self._plain.members_named(path, name)]

    def keys_in(self, path: str, role: str, namespaces: Sequence[str]) -> list[Key]:
        for namespace in namespaces:
            self._read(path, part_of_keys(role, namespace))
        return self._plain.keys_in(path, role, namespaces)

    def uses(self, path: str, name: str) -> list[Use]:
        self._note(read_id(path, USES, name))
        return self._plain.uses(path, name)

    def all_uses(self, path: str) -> list[Use]:
        return self._read(path, CONTENT).all_uses(path)

    def uses_on(self, path: str, line: int | None) -> list[Use]:
        self._note(read_id(path, LINE, str(self._line_ids.id_of(path, line))))
        return self._plain.uses_on(path, line)

    def uses_in(self, path: str, scope: str) -> list[Use]:
        self._note(read_id(path, SCOPE, scope))
        return self._plain.uses_in(path, scope)

    def mentioning(self, name: str) -> list[str]:
        self._note(self._mentioning_ids[name])
        return self._plain.mentioning(name)

    def some_mentioning(self, name: str) -> list[str]:
        return self._plain.mentioning(name)

    def mentioning_both(self, first: str, second: str) -> list[str]:
        self._note(read_id(MENTIONING, *sorted((first, second))))
        if (first, second) not in self._asked:
            self._asked.add((first, second))
            self.rows += ((ASKED_TOGETHER, first, second, 1), (ASKED_TOGETHER, second, first, 1))
        return self._plain.mentioning_both(first, second)

    def derive(self, find: Finder, path: str, word: str) -> list[str]:
        question = f"{find.__module__} {find.__name__} {word}"
        self._note(read_id(path, DERIVED.name, question))
        found: list[str] | None = (self._tables.peek(DERIVED, path) or {}).get(question)
        if found is not None:
            return found
        found = self._plain.derive(find, path, word)
        if (path, question) not in self._asked:
            self._asked.add((path, question))
            self.rows.append((DERIVED, path, question, found))
        return found

    def mentions(self, path: str, name: str) -> bool:
        self._note(read_id(path, MENTIONS, name))
        return self._plain.mentions(path, name)
