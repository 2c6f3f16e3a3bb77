"""Builds the tree of Rust modules from the `mod` lines.

A module is a MODULE value whose `name` is its `mod` block, if any.
"""

from collections.abc import Iterator
from posixpath import basename, dirname

from codegraph.base.memo import memo
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import values
from codegraph.languages.core.paths import join_path
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.values import Value
from codegraph.languages.rust import constants

_FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")


def stem_of(path: str) -> str:
    """Return the name of the module that a file holds."""
    return basename(dirname(path)) if basename(path) == "mod.rs" else basename(path)[:-3]


class ModuleTree:
    """The parents and children of Rust's module files, found on demand."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._declarers: dict[str, list[tuple[str, str]]] = memo()

    def file_of(self, declarer: str, specifier: str) -> str | None:
        """Return the file that a `mod` line loads."""
        target, inline = constants.split_specifier(specifier)
        name, folder = target[1:].removeprefix("r#"), dirname(declarer)
        if target[0] == constants.FILE and not inline:
            return found if (found := join_path(folder, name)) in self._files else None
        endings = [name] if target[0] == constants.FILE else [f"{name}.rs", f"{name}/mod.rs"]
        for base in (declarer[:-3], folder):
            for ending in endings:
                found = join_path(join_path(base, inline.replace(".", "/")), ending)
                exists = found in self._files and found != declarer
                if exists and (base == folder) == self._owns_folder(declarer):
                    return found
        return None

    def _owns_folder(self, path: str) -> bool:
        """Return whether a file's child modules lie beside it, not in a folder named after it.

        That holds for a crate's root, a `mod.rs`, and a file that `#[path]` loads.
        """
        if basename(path) in _FOLDER_OWNERS:
            return True
        if declarers := self.declarers(path):
            return declarers[0][1].startswith(constants.FILE)
        return not self._files.has_folder(path[:-3])

    def declarers(self, path: str) -> list[tuple[str, str]]:
        """Return the `mod` lines that load a file, each as its file and its specifier."""
        if path not in self._declarers:
            self._declarers[path] = []  # Files may declare each other.
            stem = stem_of(path)
            self._declarers[path] = [
                (other, specifier)
                for other in self._files.mentioning(constants.loads_key(stem))
                for specifier in self._declared_in(other)
                if stem in specifier and self.file_of(other, specifier) == path
            ]
        return self._declarers[path]

    def _declared_in(self, path: str) -> Iterator[str]:
        specifiers = (ex.split_import(u.expression)[0] for u in self._files.outline(path).imports)
        return (each for each in specifiers if each.startswith((constants.MODULE, constants.FILE)))

    def ancestors(self, module: Value) -> list[Value]:
        """Return the module and its ancestors. They are inexact if several crates share a file."""
        chain = [module]
        while True:
            if module.name:
                module = module._replace(name=module.name.rpartition(".")[0])
            elif declarers := self.declarers(module.path):
                (path, specifier), is_certain = declarers[0], len(dict(declarers)) == 1
                if any(each.path == path for each in chain):
                    return chain
                module = Value(
                    values.MODULE,
                    path,
                    constants.split_specifier(specifier)[1],
                    is_certain and module.exact,
                )
            else:
                return chain
            chain.append(module)
