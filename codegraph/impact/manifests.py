"""Finds the broken manifests, and the code that a changed package version reaches."""

import re
from collections.abc import Iterable, Iterator, Sequence

from codegraph.graph.file_kinds import is_test_data
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Impacts, Link, node_id
from codegraph.impact.diff import Diff
from codegraph.index.files import IndexedFiles
from codegraph.languages import language_name
from codegraph.languages.core import facts, values
from codegraph.languages.core.documents import from_jsonc, from_toml, from_xml
from codegraph.languages.core.manifests import ecosystem_of, is_lock
from codegraph.languages.core.manifests.packages import (
    Packages,
    bare_names,
    import_names,
    languages_of,
)
from codegraph.languages.core.manifests.versions import Versions, read_versions
from codegraph.languages.core.names import import_prefix_key, normalize_name
from codegraph.languages.core.paths import folders_above, join_path
from codegraph.languages.core.resolver import PackageResolver
from codegraph.languages.core.values import Value


def versions_in(files: IndexedFiles, path: str) -> Versions:
    """Return the package versions that a manifest asks for."""
    text = files.text(path)
    return read_versions(path, text, ecosystem_of(path) or "") if text else Versions({}, None)


def _problem(files: IndexedFiles, path: str) -> str | None:
    return None if is_lock(path) else versions_in(files, path).problem


def broken_manifests(files: IndexedFiles, paths: Iterable[str]) -> Iterator[str]:
    """Yield a warning for each broken manifest, except in test data, where it may be meant."""
    for path in filter(ecosystem_of, paths):
        if not is_test_data(path) and (problem := _problem(files, path)):
            yield f"{path} is broken, so its content is not used: {problem}."


def resolution_gaps(files: IndexedFiles, changed: Sequence[str]) -> Iterator[str]:
    """Yield a reason for `incomplete` for each broken manifest that a resolver has needed."""
    for path, problem in sorted(files.broken_manifests.items()):
        # Every `package.json` is read for its name, but matters only to its own package.
        folder = path.removesuffix("package.json")
        matters = folder == path or any(each.startswith(folder) for each in changed)
        if matters and not is_test_data(path):
            yield f"imports were resolved without {path}, which does not parse ({problem})"


def differs_in_comments_only(old: IndexedFiles, new: IndexedFiles, manifest: str) -> bool:
    """Return whether two versions of a manifest say the same, but for comments and layout."""
    if is_lock(manifest) or _problem(old, manifest) or _problem(new, manifest):
        return False
    before, after = old.text(manifest), new.text(manifest)
    return bool(before and after) and _meaning(manifest, before) == _meaning(manifest, after)


def _meaning(path: str, text: str | None) -> object:
    """Return what a manifest says, in a form that can be compared. The order of its keys counts."""
    text = text or ""
    if path.endswith((".toml", ".json", "Pipfile")):
        document = (from_jsonc if path.endswith(".json") else from_toml)(text)
        return text if document.problem else repr(document.content)
    if path.endswith((".xml", ".csproj", ".props", ".config")):
        root = from_xml(text).content
        tree = root.iter() if root is not None else ()
        return [(e.tag, e.attrib, (e.text or "").strip(), len(e)) for e in tree] or text
    if '"""' in text or "'''" in text or "<<" in text:
        return text  # A line of a long string may look like a comment.
    mark = "//" if path.endswith((".mod", ".work", ".gradle")) else "#"
    # In a script, only a whole line is surely a comment.
    is_script = path.endswith((".gradle", ".gemspec", "Gemfile", ".cfg", ".yaml"))
    comment = rf"^\s*+{mark}.*" if is_script else rf"(?<!\S){mark}.*"
    return list(filter(None, (re.sub(comment, "", line).rstrip() for line in text.split("\n"))))


def newly_broken(old: IndexedFiles, new: IndexedFiles, manifests: Iterable[str]) -> list[str]:
    """Return the manifests that the change breaks, or adds broken."""
    return [path for path in manifests if _problem(new, path) and not _problem(old, path)]


def find_upgrade_links(diff: Diff, manifest: str, budget: Budget | None) -> Iterator[Link]:
    """Yield a link to the manifest from each use of a package whose version changed."""
    if budget and is_lock(manifest):
        budget.ran_out = True
        return
    upgrade = _Upgrade(diff, manifest)
    for path in upgrade.candidates(budget):
        yield from upgrade.users_in(path)


def folder_governed_by(manifest: str) -> str:
    """Return the folder whose files a manifest applies to."""
    return re.sub(r"(?:^|/)(?:requirements|gradle)$", "", manifest.rpartition("/")[0])


def possible_importers(files: IndexedFiles, manifest: str, packages: Iterable[str]) -> list[str]:
    """Return the files under a manifest that the index says may name one of its packages."""
    ecosystem, keys = ecosystem_of(manifest) or "", set[str]()
    for package in packages:
        keys |= bare_names(ecosystem, package)
        for name in import_names(ecosystem, package):
            end = re.split(r"[/.]", name)[-1].replace("-", "_")
            keys.update(facts.IMPORTS_KEY + each for each in (name, end))
            keys.add(import_prefix_key(normalize_name(name)))
    paths = {path for key in keys for path in files.mentioning(key)}
    return sorted(path for path in paths if _governs(manifest, path))


def _governs(manifest: str, path: str) -> bool:
    folder = folder_governed_by(manifest)
    is_inside = not folder or path.startswith(f"{folder}/")
    return is_inside and language_name(path) in languages_of(ecosystem_of(manifest) or "")


class _Upgrade:
    def __init__(self, diff: Diff, manifest: str) -> None:
        self._graph, self._files, self._manifest = diff.new, diff.new.files, manifest
        self._ecosystem = ecosystem = ecosystem_of(manifest) or ""
        self._folder = folder_governed_by(manifest)
        old, new = versions_in(diff.old.files, manifest), versions_in(diff.written, manifest)
        # A broken file shows nothing, which does not mean that its packages were removed.
        compared = () if new.problem else old.wanted.keys()
        self._changed = {each for each in compared if old.wanted[each] != new.wanted.get(each)}
        self._kept = new.wanted.keys()
        self._packages = Packages(ecosystem, {*old.wanted, *new.wanted})
        self._bare = {
            n: each for each in sorted(self._changed) for n in bare_names(ecosystem, each)
        }

    def candidates(self, budget: Budget | None) -> list[str]:
        """Return the files that may use a changed package.

        Without a budget, that includes files for which another file does the import.
        """
        near = possible_importers(self._files, self._manifest, self._changed)
        if budget or not self._changed:
            return budget.allow(near) if budget else near
        governed = (path for path in self._files.parsed if _governs(self._manifest, path))
        return sorted({*near, *filter(self._imports_one, governed)})

    def _imports_one(self, path: str) -> bool:
        imported = (module for module, _ in self._graph.linker.imports(path))
        return any(self._upgraded(path, each) for each in (*imported, *self._star_imported(path)))

    def _star_imported(self, path: str) -> list[Value]:
        """Return the modules whose names a file may use with no sign of where each comes from."""
        linker = self._graph.linker
        if self._ecosystem == "gem":
            return [module for module, _ in linker.imports(path)]
        evaluator = linker.evaluator(path)
        rules = evaluator.resolver
        stars = rules.star_imports(path) if isinstance(rules, PackageResolver) else None
        written = self._files.outline(path).star_imports if stars is None else stars
        return [evaluator.evaluate(path, each) for each in written]

    def _upgraded(self, path: str, meant: Value) -> str | None:
        """Return the changed package that provides what a file means, if one does."""
        if meant.kind != values.EXTERNAL:
            return None
        changed = sorted(self._packages.find_providers(meant) & self._changed)
        return next((each for each in changed if not self._has_own_version(path, each)), None)

    def _has_own_version(self, path: str, package: str) -> bool:
        """Return whether a nearer manifest sets the package's version for a file."""
        name = self._manifest.rpartition("/")[2].replace("pnpm-workspace.yaml", "package.json")
        for folder in folders_above(path):
            if folder == self._folder:
                break
            asked = versions_in(self._files, join_path(folder, name)).wanted.get(package, ())
            if any(re.search(r"\d", each) and "catalog:" not in each for each in asked):
                return True
        return False

    def users_in(self, path: str) -> Iterator[Link]:
        def link(source: str, line: int | None, package: str, *, passive: bool = False) -> Link:
            detail = (
                f"new version of {package}" if package in self._kept else f"{package} is dropped"
            )
            return Impacts(
                source, self._manifest, "version", "inferred", path, line, passive, detail=detail
            )

        linker, line = self._graph.linker, None
        for module, use in linker.imports(path):
            if package := self._upgraded(path, module):
                line = line or use.line
                yield link(path, use.line, package, passive=True)
        for use in self._files.all_uses(path):
            meant = linker.target(path, use)
            package = self._upgraded(path, meant)
            if not package and use.name in self._bare and meant.kind != values.SYMBOL:
                named = self._bare[use.name]
                package = None if self._has_own_version(path, named) else named
            if package and use.kind != "import":
                is_script = bool(use.flags & facts.SCRIPT)
                yield link(node_id(path, use.scope), use.line, package, passive=is_script)
        starred = (self._upgraded(path, each) for each in self._star_imported(path))
        if package := next(filter(None, starred), None):
            yield link(path, line, package, passive=True)
            for node in self._graph.with_members(path)[1:]:
                yield link(node, line, package)._replace(certainty="possible")
