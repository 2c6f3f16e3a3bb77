"""What a manifest's changed versions reach: the code that imports those packages."""

import re
from collections.abc import Iterable, Iterator

from codegraph.impact.delta import Delta
from codegraph.index.files import IndexedFiles
from codegraph.index.graph import Graph
from codegraph.index.ids import PACKAGE_PREFIX
from codegraph.index.linker import Budget, Link
from codegraph.languages import facts, language_name
from codegraph.languages.paths import folders_above, joined
from codegraph.manifests import ecosystem_of
from codegraph.manifests.packages import Packages, languages_of
from codegraph.manifests.versions import Versions, versions

_FIXTURES = re.compile(r"(?:^|/)(?:_*fixtures_*|testdata|templates?)/")


def _is_lock(path: str) -> bool:
    """A tool writes it, and parsing one takes longer than a whole check."""
    return path.endswith((".lock", "-lock.json"))


def _read(files: IndexedFiles, path: str) -> Versions:
    text = files.text(path)
    return versions(path, text, ecosystem_of(path) or "") if text else Versions({}, None)


def broken_manifests(files: IndexedFiles, paths: Iterable[str]) -> Iterator[str]:
    """A warning for each. One among a test's data may be broken on purpose."""
    for path in filter(ecosystem_of, paths):
        is_checked = not (_FIXTURES.search(path) or _is_lock(path))
        if is_checked and (problem := _read(files, path).problem):
            yield f"{path} is broken, so it is read only in part: {problem}."


def upgraded_users(delta: Delta, manifest: str, budget: Budget | None) -> Iterator[Link]:
    if budget and _is_lock(manifest):
        budget.ran_out = True
        return
    ecosystem = ecosystem_of(manifest) or ""
    old, new = _read(delta.old.files, manifest), _read(delta.written, manifest)
    # What a broken file does not show may still be there.
    compared = old.wanted.keys() & new.wanted.keys() if new.problem else old.wanted.keys()
    changed = [each for each in sorted(compared) if old.wanted[each] != new.wanted.get(each)]
    packages, graph = Packages(ecosystem, changed), delta.new
    for path in _candidates(graph.files, manifest, packages, budget) if changed else ():
        imported = set(filter(None, map(packages.providing, graph.files.outline(path).imports)))
        if own := {p for p in imported if not _has_own_version(graph.files, path, manifest, p)}:
            yield from _uses(graph, path, manifest, Packages(ecosystem, own))


def _folder_of(manifest: str) -> str:
    folder = manifest.rpartition("/")[0]
    return re.sub(r"(?:^|/)(?:requirements|gradle)$", "", folder)


def _candidates(
    files: IndexedFiles, manifest: str, packages: Packages, budget: Budget | None
) -> list[str]:
    languages, folder = languages_of(ecosystem_of(manifest) or ""), _folder_of(manifest)
    paths: Iterable[str] = () if budget else files.parsed
    if budget:
        ends = {re.split(r"[/.]", name)[-1] for name in packages.names}
        keys = {*packages.names, *ends, *(each.replace("-", "_") for each in ends)}
        paths = {path for key in keys for path in files.mentioning(facts.IMPORTS_KEY + key)}
    inside = (path for path in sorted(paths) if not folder or path.startswith(f"{folder}/"))
    near = [path for path in inside if language_name(path) in languages]
    return budget.allow(near) if budget else near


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


def _uses(graph: Graph, path: str, manifest: str, packages: Packages) -> Iterator[Link]:
    nodes = set()
    for module, use in graph.linker.imports(path):
        if not module.is_local and packages.providing(use):
            nodes.add(module.path)
            yield Link(path, manifest, "version", "inferred", path, use.line, passive=True)
    for link in graph.links_from(path) if nodes else ():
        if link.target in nodes and link.target.startswith(PACKAGE_PREFIX):
            yield link._replace(target=manifest, kind="version", certainty="inferred")
