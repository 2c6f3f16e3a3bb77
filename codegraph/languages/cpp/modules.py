"""Finds the file that an `#include` means, by the build files or else by the end of its path."""

from posixpath import basename, dirname

from codegraph.base.memo import memo, memoized
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.paths import count_shared_folders, folders_above, join_path
from codegraph.languages.core.protocol import Files
from codegraph.languages.cpp import constants
from codegraph.languages.cpp.manifests import include_folders

_USUAL_FOLDERS = ("include", "inc")


class Includes:
    """The include graph of a repository, resolved on demand."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[tuple[str, str], str | None] = memo()
        self._by_name: dict[str, dict[str, list[str]]] = memo()
        self._direct: dict[str, list[str]] = memo()
        self._closures: dict[str, dict[str, None]] = memo()

    @memoized
    def folders(self) -> set[str]:
        return include_folders(self._files)

    def _files_named(self, name: str) -> list[str]:
        """Return the files with this base name.

        Files are indexed lazily, one extension at a time.
        """
        ending = name[name.rfind(".") :] if "." in name else name
        if ending not in self._by_name:
            by_name: dict[str, list[str]] = {}
            for path in self._files.ending_with(ending):
                by_name.setdefault(path.rpartition("/")[2], []).append(path)
            self._by_name[ending] = by_name
        return self._by_name[ending].get(name, [])

    def resolve(self, importer: str, specifier: str) -> str | None:
        """Return the repository's file that an include means, if any."""
        key = (dirname(importer), specifier)
        if key not in self._found:
            self._found[key] = self._search(importer, specifier)
        return self._found[key]

    def _search(self, importer: str, specifier: str) -> str | None:
        header = specifier.removeprefix(constants.QUOTED)
        is_quoted = specifier.startswith(constants.QUOTED)
        if is_quoted and (beside := join_path(dirname(importer), header)) in self._files:
            return beside
        is_standard = header.removesuffix(".h") in constants.HEADERS or header.startswith("sys/")
        usual = (
            join_path(above, each) for above in folders_above(importer) for each in _USUAL_FOLDERS
        )
        searched = self.folders if is_standard else self.folders.union(usual)
        roots = [root for root in searched if join_path(root, header) in self._files]
        if not (roots or is_standard or (header in constants.CPP_HEADERS and not is_quoted)):
            ending = (
                p for p in self._files_named(basename(header)) if f"/{p}".endswith(f"/{header}")
            )
            roots = [path[: -len(header)].rstrip("/") for path in ending]
            if not (is_quoted or "/" in header or "." in header):
                roots = [root for root in roots if basename(root) in _USUAL_FOLDERS]

        def rank(root: str) -> tuple[bool, int, int]:
            is_searched = root in self.folders or basename(root) in _USUAL_FOLDERS
            return is_searched, count_shared_folders(f"{root}/", importer), -len(root)

        return join_path(max(sorted(roots), key=rank), header) if roots else None

    def is_generated(self, specifier: str) -> bool:
        """Return whether the build makes this header from a template."""
        name = basename(specifier.removeprefix(constants.QUOTED))
        return any(self._files_named(name + ending) for ending in (".in", ".cmake", ".cmake.in"))

    def closure(self, path: str) -> dict[str, None]:
        """Return the file and all that it includes, directly or not, the nearest first."""
        if path not in self._closures:
            found, order = {path: None}, [path]
            for each in order:
                new_headers = [
                    header for header in self._direct_includes(each) if header not in found
                ]
                found.update(dict.fromkeys(new_headers))
                order += new_headers
            self._closures[path] = found
        return self._closures[path]

    def _direct_includes(self, path: str) -> list[str]:
        if path not in self._direct:
            imports = self._files.outline(path).imports
            found = (self.resolve(path, ex.split_import(use.expression)[0]) for use in imports)
            self._direct[path] = [each for each in found if each]
        return self._direct[path]
