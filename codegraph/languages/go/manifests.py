"""Maps import paths to folders, by `go.mod` and `go.work`. Lines that do not parse are skipped."""

import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from codegraph.base.memo import memoized
from codegraph.languages.core.paths import count_shared_folders, folders_above, join_path
from codegraph.languages.core.protocol import Files


class Manifest(NamedTuple):
    """A `go.mod` or `go.work` file.

    `replaced` maps module paths to folders. `used` are the folders of a workspace.
    """

    name: str
    required: tuple[str, ...]
    replaced: dict[str, str]
    used: tuple[str, ...]


def _directives(text: str) -> Iterator[list[str]]:
    """Yield the words of each directive. A line in a block gets the block's keyword first."""
    block: list[str] = []
    for line in text.splitlines():
        words = re.findall(r"""=>|[()]|[^\s"`()]+""", line.partition("//")[0])
        if words[-1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif len(whole := [*block, *(w for w in words if w not in "()")]) > 1:
            yield whole


def _parse_manifest(text: str, folder: str) -> Manifest:
    lines = list(_directives(text))
    return Manifest(
        next((words[1] for words in lines if words[0] == "module"), ""),
        tuple(words[1] for words in lines if words[0] == "require"),
        {
            words[1]: join_path(folder, words[-1])
            for words in lines
            if words[0] == "replace" and words[-2] == "=>" and words[-1].startswith(".")
        },
        tuple(join_path(folder, words[1]) for words in lines if words[0] == "use"),
    )


def _is_within(specifier: str, module: str) -> bool:
    # The slash keeps `acme/api` from claiming `acme/apiv2`.
    return bool(module) and f"{specifier}/".startswith(f"{module}/")


class Modules:
    """The Go modules and workspaces of a repository, by folder."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def _manifests(self, name: str) -> dict[str, Manifest]:
        paths = self._files.named(name)
        return {dirname(p): _parse_manifest(self._files.text(p) or "", dirname(p)) for p in paths}

    @memoized
    def modules(self) -> dict[str, Manifest]:
        return self._manifests("go.mod")

    @memoized
    def workspaces(self) -> dict[str, Manifest]:
        return self._manifests("go.work")

    def folders(self, importer: str, specifier: str) -> Iterator[str]:
        """Yield the folders where a package may be, the likeliest first."""
        if specifier.startswith("."):
            yield join_path(dirname(importer), specifier)
            return
        above = list(folders_above(importer))
        own = [folder for folder in above if folder in self.modules][:1]
        workspace = [self.workspaces[folder] for folder in above if folder in self.workspaces][:1]
        used = [folder for each in workspace for folder in each.used if folder in self.modules]
        roots = [(self.modules[folder].name, folder) for folder in (*own, *used)]
        for manifest in (*workspace, *(self.modules[folder] for folder in own)):
            roots += manifest.replaced.items()
        # A sibling module that is required by version is still this repository's code.
        siblings = sorted(
            self.modules, key=lambda folder: -count_shared_folders(f"{folder}/", importer)
        )
        roots += [(self.modules[folder].name, folder) for folder in siblings]
        for name, folder in sorted(roots, key=lambda root: -len(root[0])):
            if _is_within(specifier, name):
                yield join_path(folder, specifier[len(name) + 1 :])
        if "." in specifier.partition("/")[0] and not any(self.modules[f].name for f in own):
            # With no module path to go by, the import's end is taken for a folder.
            parts, root = specifier.split("/"), "".join(own)
            yield from (join_path(root, "/".join(parts[n:])) for n in range(1, min(4, len(parts))))

    def required_module(self, importer: str, specifier: str) -> str | None:
        """Return the declared dependency that has this package."""
        own = next((self.modules[f] for f in folders_above(importer) if f in self.modules), None)
        matching = (name for name in (own.required if own else ()) if _is_within(specifier, name))
        return max(matching, key=len, default=None)
