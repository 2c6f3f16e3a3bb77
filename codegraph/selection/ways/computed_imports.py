"""An import whose whole name is computed may load any module that nothing else imports.

In a test it may load any module at all, as a test that imports each of a package's modules does.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname
from typing import Any

from codegraph.graph.file_kinds import example_folder_of
from codegraph.graph.queries import find_blind_spots
from codegraph.graph.schema import Link, node_id, path_of
from codegraph.languages import family_of
from codegraph.languages.core.manifests import ecosystem_of
from codegraph.selection.suite import Place, Suite
from codegraph.selection.ways.way import Way

# Calls that load code by a name or a path, by the name that the index lists them under.
_ENTRY_POINTS = ("entry_points", "iter_entry_points")
_LOADERS = {
    "python": (
        *("import_string", "spec_from_file_location", "run_path", "run_module"),
        *("walk_packages", "iter_modules", *_ENTRY_POINTS),
    ),
    "java": ("forName", "loadClass", "ServiceLoader"),
    "csharp": ("CreateInstance", "GetTypes", "GetExportedTypes"),
    "ruby": ("const_get", "constantize", "safe_constantize"),
    "php": ("ReflectionClass",),
}
# A framework or a tool runs these, and other ways account for them.
_NOT_FOR_A_LOADER = (
    r"(?:^|/)(?:(?:management/commands|migrations|templatetags)/"
    r"|(?:__main__|manage|setup|conftest|noxfile|[aw]sgi|admin|apps|urls)\.py$)"
)
_NAME_IN_STRING = r"""["'][\w./:()-]{1,199}+(?=["'])"""
_MANIFEST, _CODE = "manifest", "code"


class ComputedImports(Way):
    KIND = "load"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._places_naming: dict[str, list[Place]] = {}

    def scan(self, path: str) -> dict[str, list[tuple[Any, ...]]]:
        """Return the strings in test code that may name a module, by each of their words."""
        by_word: dict[str, list[tuple[Any, ...]]] = {}
        paths = [path] if self.suite.may_serve_tests(path) else []
        for node, _, line, text in self.suite.search(_NAME_IN_STRING, paths):
            string = re.match(_NAME_IN_STRING, text)
            found = node, line, text[: string.end() + 1] if string else ""
            for word in dict.fromkeys(re.findall(r"\w+", found[2])):
                by_word.setdefault(word, []).append(found)
        return by_word

    def survey(self, path: str) -> str:
        """Return who names a file: a manifest, other code, or nobody."""
        users = self._users_of(path) if self._is_for_a_loader(path) else ()
        return _MANIFEST if any(map(ecosystem_of, users)) else _CODE if users else ""

    def _is_for_a_loader(self, path: str) -> bool:
        is_code = bool(family_of(path)) and not self.suite.has_only_tests(path)
        return is_code and not re.search(_NOT_FOR_A_LOADER, path)

    def guess_for_file(self, path: str, node: str) -> Iterator[Link]:
        loaders = self._loaders.get(family_of(path) or "")
        if not loaders or not self._is_for_a_loader(path):
            return
        places, users = [e for e in loaders if e.node not in self.finished], self.surveyed(path)
        if users == _MANIFEST:  # It is named as an entry point.
            places = [each for each in places if each.text in _ENTRY_POINTS]
        elif users:
            in_tests = (each for each in places if self.suite.has_only_tests(each.path))
            places = [each for each in in_tests if each.text not in _ENTRY_POINTS]
        else:
            places = [e for e in places if e.text not in _ENTRY_POINTS and self._may_load(e, path)]
            if self._is_sample(path):
                reason = f"they may load {path} by its name"
                yield from self.to_places(self._naming(path), node, reason)
        for place in places:
            reason = f"{place.path}:{place.line} loads code by a computed name, perhaps {path}"
            yield from self.to_places([place], node, reason)

    def _is_sample(self, path: str) -> bool:
        return self.suite.is_test_code(path) or bool(example_folder_of(path, self.suite.files))

    def _may_load(self, loader: Place, path: str) -> bool:
        """Return whether a loader may be given a module. Only a test hands over a sample."""
        if not self.suite.is_test_code(loader.path):
            return not self._is_sample(path)
        if self.suite.has_only_tests(loader.path):
            return True
        # What all tests share is suspected only if it names the folder, or lies in it.
        example = example_folder_of(path, self.suite.files)
        folder = example.partition("/")[0] or basename(dirname(path))
        is_named = re.search(rf"""["'/.]{re.escape(folder)}["'/.]""", self.suite.text(loader.path))
        is_near = bool(is_named) or dirname(loader.path) == dirname(path)
        return is_near and self._is_sample(path)

    def _naming(self, path: str) -> list[Place]:
        """Return the places in test code where a module's name stands in a string."""
        stem = path.removesuffix("/__init__.py").rpartition("/")[2].partition(".")[0]
        if stem not in self._places_naming:
            word = max(re.findall(r"\w+", stem), key=len, default="")
            pattern = rf"""["'][\w./-]{{0,99}}\b{re.escape(stem)}\b[\w.:()]*+["']"""
            self._places_naming[stem] = [
                Place(node, each, line, string)
                for each, by_word in self._strings
                if word in by_word
                for node, line, string in by_word[word]
                if re.match(pattern, string)
            ]
        return self._places_naming[stem]

    @cached_property
    def _strings(self) -> list[tuple[str, dict[str, list[tuple[Any, ...]]]]]:
        return [(path, found) for path in self.suite.test_code if (found := self.scanned(path))]

    def _users_of(self, path: str) -> set[str]:
        """Return the other files that name a file or its symbols. Only a helper's tests count."""
        symbols = (name for name in self.files.outline(path).definitions if "." not in name)
        nodes = (path, *(node_id(path, name) for name in symbols))
        links = (link for node in nodes for link in self.graph.dependents(node) if link.line)
        users = {each for link in links if (each := path_of(link.source)) and each != path}
        is_helper = self.suite.is_test_code(path)
        code = (each for each in users if family_of(each) or ecosystem_of(each))
        return {each for each in code if is_helper or not self.suite.is_test_code(each)}

    @cached_property
    def _loaders(self) -> dict[str | None, list[Place]]:
        lines = [
            (spot.path, spot.line or 1, "")
            for spot in find_blind_spots(self.files)
            if spot.reason == "dynamic import"
        ]
        lines += [
            (path, use.line, name)
            for family, names in _LOADERS.items()
            for name in names
            for path in self.files.mentioning(name)
            if family_of(path) == family
            for use in self.files.uses(path, name)
            if use.kind != "import"
        ]
        found: dict[str | None, list[Place]] = {}
        for path, line, name in sorted(set(lines)):
            if any((k.namespace, k.line) == ("pattern", line) for k in self.files.keys(path)):
                continue  # The graph knows which files it may load.
            place = Place(node_id(path, self.files.outline(path).symbol_at(line)), path, line, name)
            found.setdefault(family_of(path), []).append(place)
        return found
