"""What `tsconfig.json` and `package.json` say about where imports lead."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from posixpath import dirname, normpath
from typing import Any, NamedTuple

from codegraph import globs
from codegraph.languages.paths import folders_above, joined
from codegraph.languages.protocol import Files

DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRY_FIELDS = ("name", "main", "module", "source", "types", "typings", "exports", "imports")
_EXTENSION = re.compile(r"(?:\.vue|\.svelte)?(?:(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx|json))?$")
_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


def import_key(specifier: str) -> str:
    """The last part of a specifier or a path, without its extension."""
    last = _EXTENSION.sub("", specifier.partition("?")[0].rstrip("/").rpartition("/")[2])
    return last if last.strip(".") else "."


class Config(NamedTuple):
    """A tsconfig with all that it extends. Every path in it is relative to the repository."""

    base_url: str | None = None
    paths: tuple[tuple[str, tuple[str, ...]], ...] = ()
    paths_home: str = ""
    out_dir: str | None = None
    root_dir: str | None = None
    include: tuple[str, ...] | None = None


class Projects:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._documents: dict[str, dict[str, Any]] = {}
        self._configs: dict[str, Config] = {}
        self._near: dict[str, list[Config]] = {}

    def document(self, path: str) -> dict[str, Any]:
        """A JSON file, which may have comments and trailing commas. Empty if it cannot be read."""
        if path not in self._documents:
            self._documents[path] = table(_lenient_json(self._files.text(path) or ""))
        return self._documents[path]

    def package(self, folder: str) -> dict[str, Any]:
        return self.document(joined(folder, "package.json"))

    def packages_around(self, path: str) -> Iterator[str]:
        return (f for f in folders_above(path) if joined(f, "package.json") in self._files)

    @cached_property
    def package_folders(self) -> list[str]:
        return [dirname(path) for path in self._files.named("package.json")]

    @cached_property
    def workspace_members(self) -> dict[str, str]:
        """The folder of each package that a workspace lists, by the package's name."""
        patterns = []
        for folder in self.package_folders:
            listed = self.package(folder).get("workspaces")
            patterns += [(folder, p) for p in strings(table(listed).get("packages", listed))]
        for path in self._files.named("pnpm-workspace.yaml"):
            items = re.findall(r"""^\s*-\s*["']?([^\s"'#]+)""", self._files.text(path) or "", re.M)
            patterns += [(dirname(path), item) for item in items]
        wanted, refused = (
            globs.matcher(
                [
                    f"/{joined(f, p.lstrip('!'))}/package.json"
                    for f, p in patterns
                    if p.startswith("!") == no
                ]
            )
            for no in (False, True)
        )
        members = (
            dirname(p) for p in self._files.named("package.json") if wanted(p) and not refused(p)
        )
        return {name: f for f in members for name in strings(self.package(f).get("name"))}

    def version_wanted(self, importer: str, name: str) -> tuple[str, str] | None:
        """The nearest package that depends on this one, and what it asks for."""
        for folder in self.packages_around(importer):
            for listed in DEPENDENCY_TABLES:
                for version in strings(table(self.package(folder).get(listed)).get(name)):
                    return folder, version
        return None

    def config_for(self, path: str) -> Config:
        """The nearest config that includes the file, or else the nearest."""
        folder = dirname(path)
        if folder not in self._near:
            self._near[folder] = [c for f in folders_above(path) for c in self.configs_in(f)]
        near = self._near[folder]
        if len(near) > 1:
            for config in near:
                if config.include is None or globs.matcher(config.include)(path):
                    return config
        return near[0] if near else Config()

    def configs_in(self, folder: str) -> list[Config]:
        for name in ("tsconfig.json", "jsconfig.json"):
            path = joined(folder, name)
            if path in self._files:
                references = self.document(path).get("references")
                listed = references if isinstance(references, list) else []
                written = [each for item in listed for each in strings(table(item).get("path"))]
                found = [self._config_file(joined(folder, each)) for each in written]
                beside = [each for each in found if each and dirname(each) == folder]
                return [self._config(each) for each in (path, *beside)]
        return []

    def _config_file(self, stem: str) -> str | None:
        forms = (stem, f"{stem}.json", joined(stem, "tsconfig.json"))
        return next((path for path in forms if path in self._files), None)

    def _config(self, path: str) -> Config:
        if path in self._configs:
            return self._configs[path]
        config = self._configs[path] = Config()  # Configs can extend each other in a circle.
        folder, document = dirname(path), self.document(path)
        for extended in strings(document.get("extends")):
            if parent := self._extended(folder, extended):
                inherited = self._config(parent)._asdict()
                config = config._replace(
                    **{k: v for k, v in inherited.items() if v not in (None, ())}
                )
        options = table(document.get("compilerOptions"))
        for field, option in (
            ("base_url", "baseUrl"),
            ("out_dir", "outDir"),
            ("root_dir", "rootDir"),
        ):
            for written in strings(options.get(option)):
                changed: dict[str, Any] = {field: joined(folder, written)}
                config = config._replace(**changed)
        if "paths" in options:
            paths = tuple((k, tuple(strings(v))) for k, v in table(options["paths"]).items())
            config = config._replace(paths=paths, paths_home=folder)
        if "include" in document or "files" in document:
            listed = (*strings(document.get("include")), *strings(document.get("files")))
            config = config._replace(include=tuple(f"/{joined(folder, p) or '**'}" for p in listed))
        self._configs[path] = config
        return config

    def _extended(self, folder: str, written: str) -> str | None:
        if written.startswith("."):
            return self._config_file(joined(folder, written))
        name, subpath = split_package(written)
        home = self.workspace_members.get(name)
        return None if home is None else self._config_file(normpath(joined(home, subpath)))

    @cached_property
    def every_config(self) -> list[Config]:
        folders = {dirname(path) for path in self._files.named("tsconfig.json", "jsconfig.json")}
        return [config for folder in sorted(folders) for config in self.configs_in(folder)]

    def layout(self) -> object:
        entries = {f: [self.package(f).get(k) for k in _ENTRY_FIELDS] for f in self.package_folders}
        return self.every_config, entries, self.workspace_members


def _lenient_json(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, RecursionError):
        return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    return None


def split_package(specifier: str) -> tuple[str, str]:
    """A bare specifier's package, and the subpath as `exports` writes it."""
    pieces = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(pieces[:length]), "/".join((".", *pieces[length:]))


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]
