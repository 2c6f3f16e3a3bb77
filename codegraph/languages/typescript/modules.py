"""Resolves a JavaScript or TypeScript specifier to its file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename, dirname
from typing import Any

from codegraph.base.memo import memo, memoized
from codegraph.base.regex import lazy_regex
from codegraph.languages import extension_of
from codegraph.languages.core import values
from codegraph.languages.core.documents import strings, table
from codegraph.languages.core.paths import folders_above, join_path
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.typescript.aliases import Aliases, tool_aliases
from codegraph.languages.typescript.grammar import TYPED
from codegraph.languages.typescript.manifests import Config, Projects, import_key, split_package
from codegraph.languages.typescript.runtime import NODE_MODULES

_TYPED_FIRST = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json")
_PLAIN_FIRST = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".json", ".d.ts")
_SOURCES_OF = {
    "js": ("ts", "tsx", "d.ts", "jsx"),
    "jsx": ("tsx",),
    "mjs": ("mts", "d.mts"),
    "cjs": ("cts", "d.cts"),
}
_OUTPUT_EXTENSION = lazy_regex(r"(?:\.d)?\.[cm]?[jt]s$")
_OUTPUT_FOLDER = lazy_regex(r"(?:dist|lib|build|out|esm?|cjs)(?:/(?:esm?|cjs|types|src))?(?=/|$)")
_FOR_A_BUNDLER = lazy_regex(
    r"\.(?:(?:android|browser|ios|native|node|web)\.\w+|astro|civet|coffee|css|elm|less|mdx|res"
    r"|scss|svelte|wasm)"
)
_NUXT = (("nuxt", "app"), ("nuxt", "."))
_FRAMEWORK_ALIASES = {
    "$lib": (("", "src/lib"),),  # Only SvelteKit has such a name.
    "@": (*_NUXT, ("vue", "src")),
    "~": _NUXT,
}
_PACKAGE_NAME = lazy_regex(r"(?:@[\w.-]+/)?\w[\w.-]*")


class Modules:
    """Finds JavaScript and TypeScript modules in one snapshot, and caches the results."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.projects = Projects(files)
        self._found: dict[tuple[str, str], Value] = memo()

    def find(self, importer: str, specifier: str) -> Value:
        """Resolve a specifier as the file `importer` sees it."""
        key = (importer, specifier)
        if key not in self._found:
            self._found[key] = self._find(importer, specifier.partition("?")[0])
        return self._found[key]

    def _find(self, importer: str, specifier: str) -> Value:
        is_typescript = extension_of(importer) in TYPED
        if specifier.partition("/")[0] in (".", ".."):
            return self._relative(importer, specifier, is_typescript)
        aliased = list(self._aliased(importer, specifier))
        for stem in aliased:
            if found := self._file(stem, is_typescript) or self._folder(stem, is_typescript):
                return Value(values.MODULE, found)
        name, subpath = split_package(specifier)
        if name in NODE_MODULES or ":" in name:
            return Value(values.EXTERNAL, "", specifier)
        for stem in self._aliased_by_tools(importer, specifier):
            if found := self._file(stem, is_typescript) or self._folder(stem, is_typescript):
                # Only one tool may know the alias, so no error can rest on it.
                return Value(values.MODULE, found, exact=False)
        package_folder = self._package_folder(importer, name)
        if package_folder is not None:
            found = self._in_package(package_folder, specifier if name.startswith("#") else subpath)
            if found:
                return Value(values.MODULE, found)
            if not name.startswith("#") and self._has_unmapped_build(package_folder):
                return UNKNOWN
        elif _PACKAGE_NAME.fullmatch(name):
            return Value(values.EXTERNAL, f"pkg:npm/{name}", specifier)
        elif self.projects.config_for(importer).is_partial and not aliased:
            return UNKNOWN
        return Value(values.MISSING, "", specifier, via="module") if specifier else UNKNOWN

    def _relative(self, importer: str, specifier: str, is_typescript: bool) -> Value:
        stem = join_path(dirname(importer), specifier)
        is_folder = specifier.rpartition("/")[2] in ("", ".", "..")

        def at(location: str) -> str | None:
            return (None if is_folder else self._file(location, is_typescript)) or self._folder(
                location, is_typescript
            )

        if found := at(stem):
            return Value(values.MODULE, found)
        config = self.projects.config_for(importer)
        for found in filter(None, map(at, _alternative_stems(stem, config))):
            return Value(values.MODULE, found)
        # A bundler may add `.svelte`, `.css` or `.ios.js`.
        for completed in self._files.starting_with(f"{stem}.")[:20]:
            if _FOR_A_BUNDLER.fullmatch(completed, len(stem)):
                return Value(values.MODULE, completed, exact=False)
        if config.is_broken or self.projects.is_broken(join_path(stem, "package.json")):
            return UNKNOWN
        may_be_built = not all(map(self._files.has_folder, config.root_dirs))
        return Value(values.MISSING, "" if may_be_built else stem, specifier, via="module")

    def _file(self, stem: str, is_typescript: bool) -> str | None:
        base, _, extension = stem.rpartition(".")
        sources = [f"{base}.{source}" for source in _SOURCES_OF.get(extension, ())]
        candidates = [*sources, stem] if is_typescript else [stem, *sources]
        completed = (
            stem + end for end in (*(_TYPED_FIRST if is_typescript else _PLAIN_FIRST), ".vue")
        )
        return next((path for path in (*candidates, *completed) if path in self._files), None)

    def _folder(self, folder: str, is_typescript: bool) -> str | None:
        if join_path(folder, "package.json") in self._files and (main := self._main(folder)):
            return main
        return self._file(join_path(folder, "index"), is_typescript)

    def _aliased(self, importer: str, specifier: str) -> Iterator[str]:
        config = self.projects.config_for(importer)
        base = config.paths_base if config.base_url is None else config.base_url
        targets, captured = _best_match(dict(config.paths), specifier)
        for target in targets or ():
            yield join_path(base, target.replace("*", captured))
        if config.base_url is not None and specifier not in NODE_MODULES:
            yield join_path(base, specifier)
        # Frameworks put these in a generated config, which is not in the repository.
        alias, _, rest = specifier.partition("/")
        for framework, folder in _FRAMEWORK_ALIASES.get(alias, ()):
            if not framework or self.projects.find_dependency(importer, framework):
                around = self.projects.packages_around(importer)
                yield join_path(next(around, ""), f"{folder}/{rest}".rstrip("/"))

    @memoized
    def _tool_aliases(self) -> Mapping[str, Aliases]:
        return tool_aliases(self._files)

    def _aliased_by_tools(self, importer: str, specifier: str) -> Iterator[str]:
        """Yield the paths that Jest or a bundler gives to a name that is no declared package."""
        name = split_package(specifier)[0]
        if self.projects.find_dependency(importer, name) or self._package_folder(importer, name):
            return
        for folder in folders_above(importer):
            targets, captured = _best_match(self._tool_aliases.get(folder, {}), specifier)
            yield from (join_path("", each.replace("*", captured)) for each in targets or ())

    def _package_folder(self, importer: str, name: str) -> str | None:
        """Return the folder of a package by its name, if it is in this repository."""
        own = next(self.projects.packages_around(importer), None)
        if own is not None:
            package = self.projects.package(own)
            if name.startswith("#") or (package.get("name") == name and "exports" in package):
                return own
        folder, version = self.projects.find_dependency(importer, name) or ("", "")
        protocol, _, location = version.partition(":")
        if protocol in ("file", "link", "portal") and self._files.has_folder(
            join_path(folder, location)
        ):
            return join_path(folder, location)
        return self.projects.workspace_members.get(name)

    def _has_unmapped_build(self, folder: str) -> bool:
        """Return whether a package's entry is built from source that cannot be told."""
        package = self.projects.package(folder)
        entries = [*_targets(package.get("exports")), *strings(package.get("main"))]
        tops = (join_path("", entry).partition("/") for entry in entries)
        return self._in_package(folder, ".") is None and any(
            rest and top != "src" and not self._files.has_folder(join_path(folder, top))
            for top, _, rest in tops
        )

    def _in_package(self, folder: str, subpath: str) -> str | None:
        mapping = self._subpaths(folder)
        if subpath.startswith(".") and "exports" not in self.projects.package(folder):
            return self._main(folder) if subpath == "." else self._source_of(folder, subpath)
        targets, captured = _best_match(mapping, subpath)
        found = (self._source_of(folder, t.replace("*", captured)) for t in _targets(targets))
        return min(filter(None, found), key=lambda path: ".d." in path, default=None)

    def _subpaths(self, folder: str) -> dict[str, Any]:
        package = self.projects.package(folder)
        exports = package.get("exports")
        by_subpath = any(key.startswith(".") for key in table(exports))
        return (table(exports) if by_subpath else {".": exports}) | table(package.get("imports"))

    def _main(self, folder: str) -> str | None:
        package = self.projects.package(folder)
        fields = ("source", "module", "main", "types", "typings")
        entries = [entry for field in fields for entry in strings(package.get(field))]
        found = (self._source_of(folder, entry) for entry in (*entries, "index", "src/index"))
        return next(filter(None, found), None)

    def _source_of(self, folder: str, target: str) -> str | None:
        """Return the file that a package points at, or the source that it is built from."""
        path = join_path(folder, target)
        stem = _OUTPUT_EXTENSION.sub("", path)
        stems = []
        for config in self.projects.configs_in(folder):
            if config.out_dir and stem.startswith(f"{config.out_dir}/"):
                roots = [config.root_dir] if config.root_dir else [join_path(folder, "src"), folder]
                stems += [join_path(root, stem[len(config.out_dir) + 1 :]) for root in roots]
        inside = stem[len(folder) :].lstrip("/")
        output = _OUTPUT_FOLDER.match(inside)
        guessed = [join_path(folder, "src" + inside[output.end() :])] if output else []
        for each in (*stems, path, *guessed):
            if found := self._file(each, True) or self._file(join_path(each, "index"), True):
                return found
        return None

    def import_keys(self, path: str) -> set[str]:
        """Return every key that an import of this file can be indexed under."""
        keys = {import_key(path), *self._fixed_aliases.get(path, ())}
        suffixes = {each for config in self.projects.all_configs for each in config.suffixes}
        keys.update(import_key(path).removesuffix(each) for each in suffixes)
        if "index" in keys:
            keys |= {".", import_key(dirname(path))}
        if "lib" in keys:
            keys.add("$lib")
        segments = [*dirname(path).split("/"), import_key(path)]
        for pattern in self._reshaping_aliases:
            keys.update(import_key(pattern.replace("*", segment)) for segment in segments)
        return keys

    def _aliases(self) -> Iterator[tuple[str, str, list[str]]]:
        """Yield each alias of the repository: its pattern, its base folder and its targets."""
        for config in self.projects.all_configs:
            base = config.paths_base if config.base_url is None else config.base_url
            for pattern, targets in config.paths:
                yield pattern, base, list(targets)
        for aliases in self._tool_aliases.values():
            yield from ((pattern, "", targets) for pattern, targets in aliases.items())
        for folder in self.projects.package_folders:
            for subpath, target in self._subpaths(folder).items():
                if subpath != ".":
                    yield subpath, folder, list(_targets(target))

    @memoized
    def _fixed_aliases(self) -> Mapping[str, set[str]]:
        """The import keys, by file, of the aliases that do not contain that file's name."""
        keys: dict[str, set[str]] = defaultdict(set)
        for pattern, folder, targets in self._aliases():
            for target in targets:
                if "*" not in target:
                    found = self._source_of(folder, target) or self._main(join_path(folder, target))
                    keys[found or ""].add(import_key(pattern))
        for folder in self.projects.package_folders:
            names = (*strings(self.projects.package(folder).get("name")), basename(folder), ".")
            for entry in (self._in_package(folder, "."), self._main(folder)):
                keys[entry or ""].update(map(import_key, names))
        return keys

    @memoized
    def _reshaping_aliases(self) -> set[str]:
        """The wildcard aliases whose last segment differs from the name of the file."""
        return {
            pattern
            for pattern, _, targets in self._aliases()
            if "*" in pattern and {import_key(each) for each in (pattern, *targets)} != {"*"}
        }


def _alternative_stems(stem: str, config: Config) -> list[str]:
    """Return the other paths that `rootDirs` and `moduleSuffixes` allow for an import."""
    containing = (root for root in config.root_dirs if not root or stem.startswith(f"{root}/"))
    own = max(containing, key=len, default=None)
    inside = stem[len(own or "") :].lstrip("/")
    stems = [join_path(root, inside) for root in config.root_dirs] if own is not None else [stem]
    return [each + suffix for each in stems for suffix in ("", *config.suffixes)]


def _best_match(mapping: Mapping[str, Any], specifier: str) -> tuple[Any, str]:
    """Return the value of the exact key or the longest pattern, and what `*` matched."""
    if specifier in mapping:
        return mapping[specifier], ""
    for pattern in sorted(mapping, key=lambda key: (-key.find("*"), -len(key))):
        prefix, star, suffix = pattern.partition("*")
        if star and specifier.startswith(prefix) and specifier[len(prefix) :].endswith(suffix):
            return mapping[pattern], specifier[len(prefix) : len(specifier) - len(suffix)]
    return None, ""


def _targets(value: object) -> Iterable[str]:
    """Return every file that an entry of `exports` may mean, in the order of its conditions."""
    if isinstance(value, str):
        return [value]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [target for each in inner for target in _targets(each)]
