"""Resolves a Python module's name to its file."""

import re
import sys
from posixpath import dirname, join

from codegraph.base.memo import memo, memoized
from codegraph.languages.core import values
from codegraph.languages.core.paths import BuildProjects, folders_above
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.python.manifests import BUILDS, Project, projects

_MODULE_SUFFIXES = ("/__init__.py", "/__init__.pyi", ".py", ".pyi")
_BUILT_FROM = (".pyx", ".c", ".cpp", ".rs", ".so", ".pyd", ".py.in")

MOVES_MODULES_KEY = "moves modules"  # The key of the files that tell Python where else to look.
_MOVES_MODULES = (
    rb"__path__(?:\[[^\]\n]{0,20}\]|: [^=\n]{0,40})? ?(?:\+?=(?!=)|\.(?:append|extend|insert))"
    rb"|sys\.(?:meta_path\.|modules(?:\.setdefault|\.update|\[[^\n]{0,200}\] ?=(?!=)))"
)


def moves_modules(source: bytes) -> bool:
    """Return whether a file may give its package modules that are not in the package's folder."""
    is_likely = b"__path__" in source or b"sys.m" in source
    return is_likely and re.search(_MOVES_MODULES, source) is not None


def is_package(path: str) -> bool:
    return path.rpartition("/")[2].startswith("__init__.")


class Modules:
    """Finds Python modules in one snapshot, and caches the results."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[tuple[str, str], Value] = memo()
        self._near_roots: dict[str, list[str]] = memo()
        self._builds = BuildProjects(files, BUILDS)

    @memoized
    def projects(self) -> list[Project]:
        return projects(self._files)

    def find(self, importer: str, specifier: str) -> Value:
        """Resolve a module's name as the file `importer` sees it."""
        folder, _, file_name = importer.rpartition("/")
        # All files of a folder see the same, except that `redis.py` does not import itself.
        if file_name != f"{specifier.partition('.')[0]}.py":
            importer = f"{folder}/*" if folder else "*"
        key = (importer, specifier)
        if key not in self._found:
            search = self._relative if specifier.startswith(".") else self._absolute
            self._found[key] = search(importer, specifier)
        return self._found[key]

    def submodule(self, package: Value, name: str) -> Value | None:
        if package.kind == values.FOLDER:
            separator = "" if package.name.endswith(".") else "."
            return self.find(package.path, f"{package.name}{separator}{name}")
        if not is_package(package.path):
            return None
        return self.find(package.path, f".{name}")

    def _relative(self, importer: str, specifier: str) -> Value:
        dotted = specifier.lstrip(".")
        above = list(folders_above(importer))[len(specifier) - len(dotted) - 1 :]
        if not above:
            return UNKNOWN
        stem = join(above[0], dotted.replace(".", "/")).rstrip("/")
        found = self._module_at(stem, importer, specifier, packages_only=not dotted)
        return found or self._missing(stem, specifier)

    def _absolute(self, importer: str, specifier: str) -> Value:
        top, relative = specifier.partition(".")[0], specifier.replace(".", "/")
        if top in sys.stdlib_module_names:
            # Only a script's own folder comes before the standard library.
            beside = self._file(join(dirname(importer), relative))
            if beside and beside != importer and not self._top_package(importer):
                return Value(values.MODULE, beside)
            return Value(values.EXTERNAL, "", specifier)
        folder = owner = None
        for root in self._roots_of(importer):
            found = self._module_at(join(root, relative), importer, specifier)
            if found and found.kind == values.MODULE and found.path != importer:
                is_near = root in self._roots_near(importer)
                return found if is_near else self._in_another_project(importer, relative)
            if self._file(join(root, top)) not in (None, importer):
                owner = root
                if self._file(join(root, top), packages_only=True) and not found:
                    break
            if found and found.kind == values.FOLDER:
                folder = folder or found
        if folder:
            return folder
        if owner is not None:
            return self._missing(join(owner, relative), specifier)
        return Value(values.EXTERNAL, f"pkg:pypi/{top}", specifier)

    def _in_another_project(self, importer: str, relative: str) -> Value:
        """Choose a module from another project. If several have it, the choice is a guess."""
        candidates = (self._file(join(root, relative)) for root in self._roots_of(importer))
        chosen, is_sure = self._builds.choose_files(
            importer, [path for path in candidates if path and path != importer]
        )
        first, *others = (
            Value(values.MODULE, each, exact=is_sure and not each.endswith(".pyi"))
            for each in chosen
        )
        return first._replace(others=() if is_sure else tuple(others))

    def _module_at(
        self, stem: str, importer: str, specifier: str, *, packages_only: bool = False
    ) -> Value | None:
        if path := self._file(stem, packages_only=packages_only):
            # A stub only describes what runs, and may be out of date.
            return Value(values.MODULE, path, exact=not path.endswith(".pyi"))
        inside = self._files.starting_with(f"{stem}/" if stem else "")
        if any(path.endswith((".py", ".pyi")) for path in inside):
            return Value(values.FOLDER, importer, specifier)
        return None

    def _file(self, stem: str, *, packages_only: bool = False) -> str | None:
        paths = (
            (stem + form).lstrip("/")
            for form in (_MODULE_SUFFIXES[:2] if packages_only else _MODULE_SUFFIXES)
        )
        return next((path for path in paths if path in self._files), None)

    def _missing(self, stem: str, specifier: str) -> Value:
        sources = (stem.removesuffix("_pb2") + ".proto", *(stem + form for form in _BUILT_FROM))
        # A module such as `six` can put submodules in place while it runs.
        made_by_parent = f"{dirname(stem)}.py" in self._files
        made_by_parent |= any(
            self._files.mentions(join(folder, "__init__.py"), MOVES_MODULES_KEY)
            for folder in folders_above(stem)
        )
        if made_by_parent or any(path in self._files for path in sources):
            return UNKNOWN
        return Value(values.MISSING, f"{stem}.py", specifier, via="module")

    def _top_package(self, path: str) -> str | None:
        packages = [f for f in folders_above(path) if f and f"{f}/__init__.py" in self._files]
        return packages[-1] if packages else None

    def _roots_of(self, importer: str) -> list[str]:
        """Return the folders where the file's absolute imports may start, likeliest first."""
        elsewhere = (root for project in self.projects for root in project.roots)
        return list(dict.fromkeys((*self._roots_near(importer), *elsewhere)))

    def _roots_near(self, importer: str) -> list[str]:
        folder = dirname(importer)
        if folder not in self._near_roots:
            above = list(folders_above(importer))
            plain = [f for f in above if join(f, "__init__.py") not in self._files]
            # A folder without `__init__.py` inside a package may be a namespace or hold scripts.
            own = dirname(self._top_package(importer) or importer)
            enclosing = [p for f in above for p in self.projects if p.folder == f]
            declared = (root for project in enclosing for root in project.roots)
            self._near_roots[folder] = [own, *declared, *plain]
        return self._near_roots[folder]
