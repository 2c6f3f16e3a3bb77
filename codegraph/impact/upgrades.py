"""What a manifest's changed versions reach: the code that imports those packages."""

import re
from collections.abc import Iterable, Iterator

from codegraph.impact.delta import Delta
from codegraph.index.files import IndexedFiles
from codegraph.index.graph import Graph
from codegraph.index.ids import PACKAGE_PREFIX
from codegraph.index.linker import Budget, Link
from codegraph.languages import expressions as ex
from codegraph.languages import facts, language_name, values
from codegraph.languages.paths import folders_above, joined
from codegraph.manifests import ecosystem_of
from codegraph.manifests.packages import import_names, is_within, languages_of
from codegraph.manifests.versions import Versions, versions

_FIXTURES = re.compile(r"(?:^|/)(?:_*fixtures_*|testdata|templates?)/")


def _read(files: IndexedFiles, path: str) -> Versions:
    text = files.text(path)
    return versions(path, text, ecosystem_of(path) or "") if text else Versions({}, None)


def broken_manifests(files: IndexedFiles, paths: Iterable[str]) -> Iterator[str]:
    """A warning for each. One among a test's data may be broken on purpose."""
    for path in filter(ecosystem_of, paths):
        if not _FIXTURES.search(path) and (problem := _read(files, path).problem):
            yield f"{path} is broken, so it is read only in part: {problem}."


def upgraded_users(delta: Delta, manifest: str, budget: Budget | None) -> Iterator[Link]:
    ecosystem = ecosystem_of(manifest) or ""
    old, new = _read(delta.old.files, manifest), _read(delta.written, manifest)
    # What a broken file does not show may still be there.
    compared = old.wanted.keys() & new.wanted.keys() if new.problem else old.wanted.keys()
    changed = [each for each in sorted(compared) if old.wanted[each] != new.wanted.get(each)]
    for package in changed:
        names = import_names(ecosystem, package)
        for path in _candidates(delta.new, manifest, names, budget):
            if not _has_own_version(delta.new.files, path, manifest, package):
                yield from _uses(delta.new, path, manifest, names)


def _folder_of(manifest: str) -> str:
    folder = manifest.rpartition("/")[0]
    return re.sub(r"(?:^|/)(?:requirements|gradle)$", "", folder)


def _candidates(graph: Graph, manifest: str, names: set[str], budget: Budget | None) -> list[str]:
    ecosystem, files = ecosystem_of(manifest) or "", graph.files
    languages, folder = languages_of(ecosystem), _folder_of(manifest)
    paths: Iterable[str] = files.keys
    if budget:
        words = (re.split(r"[/.]", name)[-1].replace("-", "_") for name in names)
        keys = {*names, *words, *(name.rpartition("/")[2] for name in names)}
        paths = {path for key in keys for path in files.mentioning(facts.IMPORTS_KEY + key)}
    inside = (path for path in sorted(paths) if not folder or path.startswith(f"{folder}/"))
    near = [path for path in inside if language_name(path) in languages]
    return [
        path
        for path in (budget.allow(near) if budget else near)
        if any(_is_from(use, names, ecosystem) for use in files.outline(path).imports)
    ]


def _is_from(use: facts.Use, names: set[str], ecosystem: str) -> bool:
    specifier = use.expression.removeprefix(ex.IMPORT)
    is_path = ecosystem in ("npm", "go")
    return is_within(specifier.partition(ex.STEP)[0] if is_path else specifier, names, ecosystem)


def _has_own_version(files: IndexedFiles, path: str, manifest: str, package: str) -> bool:
    """A nearer manifest that asks for the package decides, unless it leaves that to this one."""
    for folder in folders_above(path):
        if folder == _folder_of(manifest):
            break
        nearer = joined(folder, manifest.rpartition("/")[2])
        asked = _read(files, nearer).wanted.get(package, ()) if nearer in files else ()
        if any(re.search(r"\d", each) for each in asked):
            return True
    return False


def _uses(graph: Graph, path: str, manifest: str, names: set[str]) -> Iterator[Link]:
    ecosystem = ecosystem_of(manifest) or ""
    packages = set()
    for module, use in graph.linker.imports(path):
        if not module.is_local and _is_from(use, names, ecosystem):
            packages.update([module.path] * (module.kind == values.EXTERNAL))
            yield Link(path, manifest, "version", "inferred", path, use.line, passive=True)
    named = [link for link in graph.links_from(path) if link.target in packages] if packages else []
    for link in named:
        if link.target.startswith(PACKAGE_PREFIX):
            yield link._replace(target=manifest, kind="version", certainty="inferred")
