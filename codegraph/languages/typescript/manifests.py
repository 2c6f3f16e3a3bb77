"""Reads `tsconfig.json` and `package.json` for the settings that decide where imports lead."""

import json
from collections.abc import Iterator
from posixpath import basename, dirname, normpath
from typing import Any, NamedTuple

from codegraph.base import globs
from codegraph.base.memo import memo, memoized
from codegraph.base.regex import lazy_regex
from codegraph.languages.core.documents import from_jsonc, from_yaml, load, strings, table
from codegraph.languages.core.paths import folders_above, join_path
from codegraph.languages.core.protocol import Files

DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRY_FIELDS = ("name", "main", "module", "source", "types", "typings", "exports", "imports")
_MAX_EXTENDS_DEPTH = 50
_CONFIG_DIR = "${configDir}"
_EXTENSION = lazy_regex(r"(?:\.vue|\.svelte)?(?:(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx|json))?$")


def import_key(specifier: str) -> str:
    """Return the last part of a specifier or a path, without its extension."""
    last = _EXTENSION.sub("", specifier.partition("?")[0].rstrip("/").rpartition("/")[2])
    return last if last.strip(".") else "."


def find_package_settings(files: Files, path: str, _word: str) -> list[str]:
    """Return, as JSON, the parts of a `package.json` that decide where imports lead.

    A new version or script leaves these as they are. A missing or broken file gives nothing.
    """
    text = files.text(path)
    content, problem = from_jsonc(text) if text else (None, "it is empty")
    if problem:
        return []
    package = table(content)
    settings = {key: package[key] for key in (*_ENTRY_FIELDS, "workspaces") if key in package}
    for listed in DEPENDENCY_TABLES:
        # Of a version, only a protocol such as `file:` matters.
        settings[listed] = {
            name: [version if ":" in version else "*" for version in strings(versions)]
            for name, versions in table(package, listed).items()
        }
    return [json.dumps(settings)]


class Config(NamedTuple):
    """A tsconfig with all that it extends. Every path in it is relative to the repository.

    If it `is_partial`, it extends one that a package or a build supplies.
    """

    base_url: str | None = None
    paths: tuple[tuple[str, tuple[str, ...]], ...] = ()
    paths_base: str = ""
    out_dir: str | None = None
    root_dir: str | None = None
    include: tuple[str, ...] | None = None
    root_dirs: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    is_partial: bool | None = None
    is_broken: bool | None = None  # It, or one that it extends, does not parse.


class Projects:
    """The packages and tsconfig files of one snapshot, read on demand."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._documents: dict[str, dict[str, Any]] = memo()
        self._configs: dict[tuple[str, str], Config] = memo()
        self._near: dict[str, list[Config]] = memo()

    def document(self, path: str) -> dict[str, Any]:
        """Read a JSON file, which may have comments and trailing commas."""
        if path not in self._documents:
            files, is_package = self._files, basename(path) == "package.json"
            found = files.derive(find_package_settings, path, "") if is_package else []
            content = json.loads(found[0]) if found else load(files, path, from_jsonc)
            self._documents[path] = table(content)
        return self._documents[path]

    def is_broken(self, path: str) -> bool:
        """Return whether a JSON file exists and does not parse."""
        return not self.document(path) and path in self._files.broken_manifests

    def package(self, folder: str) -> dict[str, Any]:
        return self.document(join_path(folder, "package.json"))

    def packages_around(self, path: str) -> Iterator[str]:
        """Yield the folders above a path that have a `package.json`, nearest first."""
        return (f for f in folders_above(path) if join_path(f, "package.json") in self._files)

    @memoized
    def package_folders(self) -> list[str]:
        return [dirname(path) for path in self._files.named("package.json")]

    @memoized
    def workspace_members(self) -> dict[str, str]:
        """The folder of each package that a workspace lists, by the package's name."""
        patterns = []
        for folder in self.package_folders:
            listed = self.package(folder).get("workspaces")
            patterns += [(folder, p) for p in strings(table(listed).get("packages", listed))]
        for path in self._files.named("pnpm-workspace.yaml"):
            listed = table(load(self._files, path, from_yaml)).get("packages")
            patterns += [(dirname(path), each) for each in strings(listed)]
        included, excluded = (
            globs.matcher(
                [
                    f"/{join_path(f, p.lstrip('!'))}/package.json"
                    for f, p in patterns
                    if p.startswith("!") == negated
                ]
            )
            for negated in (False, True)
        )
        members = (
            dirname(p) for p in self._files.named("package.json") if included(p) and not excluded(p)
        )
        return {name: f for f in members for name in strings(self.package(f).get("name"))}

    def find_dependency(self, importer: str, name: str) -> tuple[str, str] | None:
        """Return the folder of the nearest package that depends on `name`, and the version."""
        for folder in self.packages_around(importer):
            for listed in DEPENDENCY_TABLES:
                for version in strings(table(self.package(folder).get(listed)).get(name)):
                    return folder, version
        return None

    def config_for(self, path: str) -> Config:
        """Return the nearest config that includes the file, or else the nearest."""
        folder = dirname(path)
        if folder not in self._near:
            self._near[folder] = [c for f in folders_above(path) for c in self.configs_in(f)]
        near = self._near[folder]
        if len(near) > 1:
            for config in near:
                if config.include is None or globs.matcher(config.include, ranges=False)(path):
                    return config
        return near[0] if near else Config()

    def configs_in(self, folder: str) -> list[Config]:
        """Return a folder's config, and those in the same folder that it references."""
        for name in ("tsconfig.json", "jsconfig.json"):
            path = join_path(folder, name)
            if path in self._files:
                references = self.document(path).get("references")
                listed = references if isinstance(references, list) else []
                targets = [each for item in listed for each in strings(table(item).get("path"))]
                found = [self._config_file(join_path(folder, each)) for each in targets]
                beside = [each for each in found if each and dirname(each) == folder]
                return [self._config(each) for each in (path, *beside)]
        return []

    def _config_file(self, stem: str) -> str | None:
        forms = (stem, f"{stem}.json", join_path(stem, "tsconfig.json"))
        return next((path for path in forms if path in self._files), None)

    def _config(self, path: str, top: str | None = None, depth: int = 0) -> Config:
        """Read a tsconfig with all that it extends.

        `top` is the folder of the config that extends it, for which `${configDir}` stands.
        """
        folder, document = dirname(path), self.document(path)
        key = path, folder if top is None else top
        if key in self._configs:
            return self._configs[key]
        if self.is_broken(path):
            return Config(is_partial=True, is_broken=True)
        config = self._configs[key] = Config()  # Configs can extend each other in a circle.
        for extended in strings(document.get("extends")):
            parent = self._extended(folder, extended) if depth < _MAX_EXTENDS_DEPTH else None
            inherited = (
                self._config(parent, key[1], depth + 1) if parent else Config(is_partial=True)
            )
            given = inherited._asdict().items()
            config = config._replace(**{k: v for k, v in given if v not in (None, ())})
        config = self._configs[key] = config._replace(**_settings(document, folder, key[1]))
        return config

    def _extended(self, folder: str, setting: str) -> str | None:
        if setting.startswith("."):
            return self._config_file(join_path(folder, setting))
        name, subpath = split_package(setting)
        package_folder = self.workspace_members.get(name)
        return (
            None
            if package_folder is None
            else self._config_file(normpath(join_path(package_folder, subpath)))
        )

    @memoized
    def all_configs(self) -> list[Config]:
        folders = {dirname(path) for path in self._files.named("tsconfig.json", "jsconfig.json")}
        return [config for folder in sorted(folders) for config in self.configs_in(folder)]

    def layout(self) -> object:
        """Return all the settings that decide where imports lead, for comparing two snapshots."""
        entries = {f: [self.package(f).get(k) for k in _ENTRY_FIELDS] for f in self.package_folders}
        return self.all_configs, entries, self.workspace_members


def _settings(document: dict[str, Any], folder: str, top: str) -> dict[str, Any]:
    """Return one tsconfig's own settings, keyed by the fields of `Config`."""

    def resolve_paths(setting: object) -> tuple[str, ...]:
        return tuple(
            join_path(top, each.replace(_CONFIG_DIR, "."))
            if each.startswith(_CONFIG_DIR)
            else join_path(folder, each)
            for each in strings(setting)
        )

    options, found = table(document, "compilerOptions"), dict[str, Any]()
    for field, option in (("base_url", "baseUrl"), ("out_dir", "outDir"), ("root_dir", "rootDir")):
        found.update((field, each) for each in resolve_paths(options.get(option)))
    if "rootDirs" in options:
        found["root_dirs"] = resolve_paths(options["rootDirs"])
    if "moduleSuffixes" in options:
        found["suffixes"] = tuple(filter(None, strings(options["moduleSuffixes"])))
    if "paths" in options:
        paths = table(options, "paths").items()
        found["paths"] = tuple(
            (k, tuple(each.replace(_CONFIG_DIR, ".") for each in strings(v))) for k, v in paths
        )
        found["paths_base"] = top if _CONFIG_DIR in str(options["paths"]) else folder
    if "include" in document or "files" in document:
        listed = (*resolve_paths(document.get("include")), *resolve_paths(document.get("files")))
        found["include"] = tuple(f"/{each or '**'}" for each in listed)
    return found


def split_package(specifier: str) -> tuple[str, str]:
    """Split a bare specifier into its package and its subpath, as `exports` writes it."""
    pieces = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(pieces[:length]), "/".join((".", *pieces[length:]))
