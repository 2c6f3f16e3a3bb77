"""Go initializes a whole package, and all that it imports, before the first test of a binary."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from posixpath import dirname

from codegraph.graph.schema import Link, split_id
from codegraph.languages.core import values
from codegraph.selection.ways.way import Way


class GoPackages(Way):
    KIND = "load"

    def watches(self, path: str) -> bool:
        return path.endswith(".go")

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        path, name = split_id(node)
        if name not in ("", "init"):
            return ()
        # What a test file sets up is in no other package's binary.
        folders = {dirname(path)} if path.endswith("_test.go") else self._loading(dirname(path))
        tests = (p for p in sorted(self.suite.tests) if p.endswith(".go") and dirname(p) in folders)
        return self.to_tests(tests, node, f"their packages load {path} before any test")

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        if not node.endswith((".go::init", ".go::_", ".go::TestMain")):
            return links
        # The graph leads from these to test files and blank importers, which are not loaded anew.
        return [
            each._replace(passive=True) if each.source.endswith(".go") else each for each in links
        ]

    def _loading(self, folder: str) -> set[str]:
        """Return a package's folder, and those of the packages whose tests load it."""
        built, tested = [folder], {folder}
        for each in built:
            for importer in self._importers.get(each, ()):
                tested.add(dirname(importer))
                if not importer.endswith("_test.go") and dirname(importer) not in built:
                    built.append(dirname(importer))
        return tested

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.files.ending_with(".go"):
            for folder in self._imported_folders(path):
                found.setdefault(folder, []).append(path)
        return found

    def _imported_folders(self, path: str) -> Iterator[str]:
        evaluator = self.graph.linker.evaluator(path)
        for use in self.files.outline(path).imports:
            package = evaluator.evaluate(path, use.expression)
            if package.kind == values.FOLDER:
                yield dirname(package.path)
