"""Which file an `#include` means. Build files give hints, and the end of a path does the rest."""

import re
from collections import defaultdict
from functools import cached_property
from posixpath import basename, dirname

from codegraph.languages import expressions as ex
from codegraph.languages.cpp import library, marks
from codegraph.languages.paths import folders_shared, joined
from codegraph.languages.protocol import Files

_LISTED = re.compile(r"include_directories\s*\(([^)]*)|(?<![\w-])-I\s*(\S+)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$[{(](\w+)[})]/?")


class Includes:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[tuple[str, str], str | None] = {}
        self._direct: dict[str, list[str]] = {}
        self._reached: dict[str, dict[str, None]] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._files.starting_with(""):
            found[path.rpartition("/")[2]].append(path)
        return dict(found)

    @cached_property
    def folders(self) -> set[str]:
        """Those that CMake's files and makefiles put on the search path."""
        found = set()
        for name in ("CMakeLists.txt", "Makefile", "Makefile.am"):
            for path in self._by_name.get(name, ()):
                for listed, flagged in _LISTED.findall(self._files.text(path) or ""):
                    for word in re.findall(r'[^\s"<>:]+', listed or flagged):
                        is_from_top = bool(re.search(r"CMAKE_SOURCE_DIR|top_srcdir", word))
                        folder = "" if is_from_top else dirname(path)
                        is_source = "$" not in word or re.search(r"(?i)source_dir|srcdir", word)
                        found |= {joined(folder, _VARIABLE.sub("", word))} if is_source else set()
        return found

    def file(self, importer: str, specifier: str) -> str | None:
        key = (dirname(importer), specifier)
        if key not in self._found:
            self._found[key] = self._search(importer, specifier)
        return self._found[key]

    def _search(self, importer: str, specifier: str) -> str | None:
        header, is_quoted = specifier.removeprefix(marks.QUOTED), specifier[:1] == marks.QUOTED
        if is_quoted and (beside := joined(dirname(importer), header)) in self._files:
            return beside
        namesakes = self._by_name.get(basename(header), ())
        roots = [p[: -len(header)].rstrip("/") for p in namesakes if f"/{p}".endswith(f"/{header}")]
        if header.removesuffix(".h") in library.HEADERS or header.startswith("sys/"):
            roots = [root for root in roots if root in self.folders]
        elif not is_quoted and "/" not in header:
            roots = [root for root in roots if self._is_searched(root) or "." in header]

        def rank(root: str) -> tuple[bool, int, int]:
            return self._is_searched(root), folders_shared(f"{root}/", importer), -len(root)

        return joined(max(roots, key=rank), header) if roots else None

    def _is_searched(self, folder: str) -> bool:
        return folder in self.folders or basename(folder) in ("include", "inc")

    def is_generated(self, specifier: str) -> bool:
        name = basename(specifier.removeprefix(marks.QUOTED))
        return any(name + ending in self._by_name for ending in (".in", ".cmake", ".cmake.in"))

    def reached(self, path: str) -> dict[str, None]:
        """The file and all that it includes, the nearest first."""
        if path not in self._reached:
            found, order = {path: None}, [path]
            for each in order:
                fresh = [header for header in self._included(each) if header not in found]
                found.update(dict.fromkeys(fresh))
                order += fresh
            self._reached[path] = found
        return self._reached[path]

    def _included(self, path: str) -> list[str]:
        if path not in self._direct:
            imports = self._files.outline(path).imports
            found = (self.file(path, ex.split_import(use.expression)[0]) for use in imports)
            self._direct[path] = [each for each in found if each]
        return self._direct[path]
