"""Stores what each use links to, by the name that is used, so that a search opens no file."""

import marshal
import zlib
from collections.abc import Iterator
from typing import Any

from codegraph.base.memo import memo
from codegraph.graph.graph import Graph
from codegraph.graph.linker import Budget, Linker, Site, in_order, passes_name_on
from codegraph.graph.schema import Link, edge_type_of, node_id
from codegraph.graph.stored.links import pack_links, unpack_links
from codegraph.graph.stored.tables import Row, Table, Tables, freeze
from codegraph.graph.stored.tasks import TaskKind
from codegraph.languages import family_of
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Use

_USES = Table("uses")
"""By a key and a file: its uses, each with its links, or with whether it imports a module.

A key is one of the following words, and then a name or a path.
"""
_ALL, _PASSING_ON, _IMPORTING = "all ", "passing on ", "importing "
_KEYS_OF_FILE = Table("keys of file")  # With a checksum of the file's uses under each.
_MODULE_USES = Table("module uses")


class LinkUses(TaskKind):
    """Links the uses and the imports of each source file."""

    DOING, BATCH_SIZE = "Linking", 8

    def run(self, subject: str) -> Iterator[Row]:
        found = {key: freeze(uses) for key, uses in self._uses_by_key(subject).items()}
        checksums = {
            key: zlib.crc32(data) << 32 | zlib.adler32(data) for key, data in found.items()
        }
        stored = self.tables.get(_KEYS_OF_FILE, subject)
        before = marshal.loads(stored) if stored else {}
        for key in before.keys() | checksums.keys():
            if before.get(key) != checksums.get(key):
                yield _USES, key, subject, found.get(key)
        yield _KEYS_OF_FILE, subject, None, freeze(checksums) if checksums else None

    def _uses_by_key(self, path: str) -> dict[str, list[Any]]:
        files, linker, id_of = self.graph.files, self.graph.linker, self.tables.lines.id_of
        found: dict[str, list[Any]] = {}
        uses = files.all_uses(path)
        if not files.is_source(path):
            return found
        for use in uses:
            links = linker.links(path, use)
            ends = None if links is None else [(k.target, k.certainty, k[6:]) for k in links]
            row = (*use[:3], id_of(path, use.line), *use[4:]), ends
            found.setdefault(_ALL + use.name, []).append(row)
            if passes_name_on(use):
                found.setdefault(_PASSING_ON + use.name, []).append(row)
        for module, use in linker.imports(path):
            if module.kind == values.MODULE and module.path != path:
                fields = (*use[:3], id_of(path, use.line), *use[4:])
                is_whole = linker.binds_module(path, use)
                found.setdefault(_IMPORTING + module.path, []).append((fields, is_whole))
        return found


class ListModuleUses(TaskKind):
    """Lists the uses of each file as a whole module.

    All its top-level symbols rest on these, which most edits to its importers leave as they are.
    """

    AFTER = (LinkUses,)
    DOING, BATCH_SIZE = "Linking modules", 300

    def __init__(self, graph: Graph, tables: Tables) -> None:
        super().__init__(graph, tables)
        graph.searcher = StoredLinker(graph, tables, has_module_uses=False)

    def run(self, subject: str) -> Iterator[Row]:
        found = None
        if self.graph.files.has_facts(subject):
            found = freeze(pack_links(self.graph.uses_of_module(subject, None), self.tables.lines))
        yield _MODULE_USES, subject, None, found


class StoredLinker(Linker):
    """A linker that searches the stored uses. It evaluates with the linker of `graph`."""

    def __init__(self, graph: Graph, tables: Tables, *, has_module_uses: bool = True) -> None:
        super().__init__(graph.files)
        self._has_module_uses = has_module_uses
        self._evaluators, self._tables = graph.linker._evaluators, tables
        self._packed: dict[str, dict[str, bytes]] = memo()
        self._ends: dict[int, Any] = {}  # By the identity of a use that `_unpacked` holds.
        self._unpacked: dict[bytes, dict[str, list[Use]]] = {}

    def _stored(self, key: str) -> dict[str, bytes]:
        if (found := self._packed.get(key)) is None:
            found = self._packed[key] = self._tables.get(_USES, key) or {}
        return found

    def _unpack(self, path: str, data: bytes | None) -> list[Use]:
        if data is None:
            return []
        by_path = self._unpacked.setdefault(data, {})
        if path not in by_path:
            lines, uses = self._tables.lines, by_path.setdefault(path, [])
            for fields, ends in marshal.loads(data):
                uses.append(use := tuple.__new__(Use, fields))
                if path in lines.edited:
                    use = uses[-1] = use._replace(line=lines.line_of(path, use.line))
                self._ends[id(use)] = ends
        return by_path[path]

    def uses(self, path: str, name: str, *, only_passing_on: bool = False) -> list[Use]:
        key = (_PASSING_ON if only_passing_on else _ALL) + name
        return self._unpack(path, self._stored(key).get(path))

    def links(self, path: str, use: Use) -> list[Link] | None:
        if not (ends := self._ends[id(use)]):
            return None if ends is None else []
        source, edge, new = node_id(path, use.scope), edge_type_of(use.kind), tuple.__new__
        return [
            new(edge, (source, target, use.kind, certainty, path, use.line, *rest))
            for target, certainty, rest in ends
        ]

    def binds_module(self, path: str, use: Use) -> bool:
        found: bool | None = self._ends.get(id(use))
        return super().binds_module(path, use) if found is None else found

    def stored_uses_of_module(self, path: str) -> list[Link] | None:
        data = self._tables.get(_MODULE_USES, path) if self._has_module_uses else None
        return unpack_links(marshal.loads(data), self._tables.lines) if data else None

    def importers(self, path: str, budget: Budget | None = None) -> list[Site]:
        if budget:
            return super().importers(path, budget)
        stored = self._stored(_IMPORTING + path)
        importers = {
            importer
            for sample in (self.importing_languages(path, None) if stored else ())
            for key in self.evaluator(sample).resolver.import_keys(path)
            for importer in self.files.mentioning(facts.IMPORTS_KEY + key)
            if importer in stored and family_of(importer) == family_of(sample)
        }
        return in_order(Site(p, use) for p in importers for use in self._unpack(p, stored[p]))
