"""An import that leads nowhere may work under a test's own search path, or an unread alias."""

from collections.abc import Iterable, Iterator
from posixpath import splitext
from typing import NamedTuple

from codegraph.base.memo import memo
from codegraph.graph.schema import Link
from codegraph.languages import family_of
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.selection.suite import Suite
from codegraph.selection.ways.way import Way

_SEPARATORS = {"python": ".", "typescript": "/", "ruby": "/"}


class _Import(NamedTuple):
    order: int
    importer: str
    position: int
    module: values.Value


class UnresolvedImports(Way):
    KIND = "import"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._by_ending: dict[tuple[str, str], dict[str, list[_Import]]] = memo()

    def survey(self, path: str) -> list[tuple[str, int]]:
        """Return the imports that may mean a file: each importer, and the place among its own."""
        is_candidate = family_of(path) in _SEPARATORS and not self.suite.has_only_tests(path)
        return list(self._importers(path)) if is_candidate else []

    def guess_for_file(self, path: str, node: str) -> Iterable[Link]:
        for importer, position in self.surveyed(path) or ():
            line = self.files.outline(importer).imports[position].line
            reason = f"the import at {importer}:{line} is not resolved, and may mean {path}"
            users = (e for e in self.graph.with_members(importer) if e not in self.finished)
            yield from (self.link(each, node, reason) for each in users)

    def _importers(self, path: str) -> Iterator[tuple[str, int]]:
        stem = splitext(path)[0].removesuffix("/index").removesuffix("/__init__")
        parts = stem.split("/")
        by_ending = self._unresolved(family_of(path) or "", parts[-1])
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        found = {each.order: each for ending in endings for each in by_ending.get(ending, ())}
        for _, (_, importer, position, module) in sorted(found.items()):
            rules = self.graph.linker.evaluator(importer).resolver
            if not (module.kind == values.EXTERNAL and rules.is_available(importer, module)):
                yield importer, position

    def _unresolved(self, family: str, word: str) -> dict[str, list[_Import]]:
        """Return the unresolved imports of the files that import a word, by what they may mean.

        Hundreds of files may have one name, such as `models.py`, so they share this.
        """
        if (family, word) not in self._by_ending:
            by_ending: dict[str, list[_Import]] = {}
            importers = self.files.mentioning(facts.IMPORTS_KEY + word)
            imports = (
                (importer, module, use)
                for importer in importers
                if family_of(importer) == family
                for module, use in self.graph.linker.imports(importer)
                if not module.is_local
            )
            for order, (importer, module, use) in enumerate(imports):
                specifier, name = ex.split_import(use.expression)
                written = specifier.split(_SEPARATORS[family])
                position = self.files.outline(importer).imports.index(use)
                found = _Import(order, importer, position, module)
                for ending in {*_endings_meant(written), *_endings_meant([*written, name])}:
                    by_ending.setdefault(ending, []).append(found)
            self._by_ending[family, word] = by_ending
        return self._by_ending[family, word]


def _endings_meant(parts: list[str]) -> tuple[str, str]:
    """Return how the path that an import means may end, leaving out an alias such as `@core`."""
    if len(parts) > 1 and not parts[0][:1].isalnum():
        parts = parts[1:]
    written = "/".join(parts)
    return written, splitext(written)[0]
