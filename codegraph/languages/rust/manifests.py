"""Reads Cargo's packages, and the crates that their code can name."""

from posixpath import dirname
from typing import Any, NamedTuple

from codegraph.base.memo import memoized
from codegraph.languages.core.documents import from_toml, load, table
from codegraph.languages.core.paths import folders_above, join_path
from codegraph.languages.core.protocol import Files

_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


class Package(NamedTuple):
    """A `Cargo.toml`.

    `crate` is its library's name in code, and `library` that library's root file. `dependencies`
    maps crate names to package names.
    """

    name: str
    crate: str
    library: str
    dependencies: dict[str, str]
    shared: dict[str, str]  # What a workspace offers to its members, in the same form.


def _dependencies(*sections: Any) -> dict[str, str]:
    tables = [table(section, key) for section in sections for key in _DEPENDENCIES]
    return {
        name.replace("-", "_"): str(table(entries, name).get("package", name))
        for entries in tables
        for name in entries
    }


def _parse_package(manifest: object, folder: str) -> Package:
    name, library = str(table(manifest, "package").get("name", "")), table(manifest, "lib")
    return Package(
        name,
        str(library.get("name", name)).replace("-", "_"),
        join_path(folder, str(library.get("path", "src/lib.rs"))),
        _dependencies(manifest, *table(manifest, "target").values()),
        _dependencies(table(manifest, "workspace")),
    )


class Crates:
    """The Cargo packages of a repository, by folder."""

    def __init__(self, files: Files) -> None:
        self._files = files

    @memoized
    def packages(self) -> dict[str, Package]:
        paths = self._files.named("Cargo.toml")
        return {
            dirname(p): _parse_package(load(self._files, p, from_toml), dirname(p)) for p in paths
        }

    def packages_above(self, path: str) -> list[Package]:
        """Return the file's own package, and then the workspaces above it."""
        return [self.packages[each] for each in folders_above(path) if each in self.packages]

    def package_named(self, path: str, crate: str) -> str | None:
        """Return the package that this file's code means by the name of a crate."""
        above = self.packages_above(path)
        if not above:
            return None
        if crate in above[0].dependencies:
            renamed = (each.shared[crate] for each in above if crate in each.shared)
            return next(renamed, above[0].dependencies[crate])
        needed = {above[0].name, *above[0].dependencies.values()}
        matching = (p.name for p in self.packages.values() if p.crate == crate and p.name in needed)
        return next(matching, None)

    def names_of(self, library: str) -> set[str]:
        """Return the names that code uses for the crate with this root file."""
        own = {p.name: p.crate for p in self.packages.values() if p.library == library}
        dependencies = (
            n for p in self.packages.values() for n in (p.dependencies | p.shared).items()
        )
        return (
            {*own.values(), *(crate for crate, name in dependencies if name in own)}
            if own
            else set()
        )
