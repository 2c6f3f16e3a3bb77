"""Compares the two sides of a change, symbol by symbol."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from posixpath import basename

from codegraph.base.errors import UserError
from codegraph.git.snapshots import Snapshot
from codegraph.graph.file_kinds import is_documentation
from codegraph.graph.graph import Graph
from codegraph.graph.keyed import patterns
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.file_version import FileVersion
from codegraph.impact.renames import UnmatchedSymbols, find_renames
from codegraph.index.files import IndexedFiles, source_key
from codegraph.languages import language_name
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.manifests import ecosystem_of
from codegraph.languages.formats import mined_format_of
from codegraph.model.changes import Changed, ChangeKind
from codegraph.model.graph import BlindSpot

MAX_CHANGED_SOURCES = 5000


class ChangeTooLarge(UserError):
    """Raised for a change that would take minutes and gigabytes to compare."""


def changed_paths(old: Snapshot, new: Snapshot) -> list[str]:
    """Return the paths that differ, or raise `ChangeTooLarge`.

    A file that moves counts on both sides.
    """
    paths = old.differences(new)
    code = filter(language_name, paths)
    sources = sum(bool(source_key(p, new.blobs.get(p) or old.blobs.get(p))) for p in code)
    if sources > MAX_CHANGED_SOURCES:
        raise ChangeTooLarge(
            f"The change has {sources:,} source files, and the most is {MAX_CHANGED_SOURCES:,}.",
            hint="Check it in parts, or put generated and vendored code under `exclude`.",
        )
    return paths


class Diff:
    """The two sides of a change, `old` and `new`, and `merged`, the other parent of a merge.

    `written` has the newer files as they are. Where the change leaves a file unreadable or a
    manifest broken, `new` shows it as it was, so that a half-typed line never makes symbols look
    removed.

    `unreadable_paths` are all the source files that cannot be read now, and `frozen_paths` are
    those of them that could be read before.
    """

    def __init__(self, before: Graph, after: Graph, merged: Graph | None) -> None:
        old, new = before.files, after.files
        self.paths = changed_paths(old.snapshot, new.snapshot)
        self.touched = frozenset(self.paths)
        self.written = new
        self.unreadable = [spot for path in self.paths if (spot := _unreadable(old, new, path))]
        self.unreadable_paths = {spot.path for spot in self.unreadable}
        self.frozen_paths = {
            path for path in self.unreadable_paths if old.outline(path) is not facts.UNREAD
        }
        self.old, self.merged = before, merged
        restored = sorted(self.frozen_paths)
        if manifests := list(filter(ecosystem_of, self.paths)):
            # Loaded late, with the parsers of all their formats.
            from codegraph.impact.manifests import newly_broken

            restored = [*restored, *newly_broken(old, new, manifests)]
        if restored:
            after = Graph(new.with_files_of(old, restored))
        self.new = after.without_earlier_gaps()
        self.top_level_changed: set[str] = set()
        """The files whose top-level code changed. `changes` fills it."""
        self._compared: dict[str, dict[str, Changed]] = {}

    @cached_property
    def sources(self) -> list[str]:
        """The changed files whose facts can be compared."""
        return [
            path for path in self.paths if language_name(path) and path not in self.unreadable_paths
        ]

    @cached_property
    def mined_paths(self) -> list[str]:
        """The `sources`, then the changed templates, scripts, SQL and configuration."""
        others = (path for path in self.paths if path not in self.unreadable_paths)
        return [*self.sources, *filter(mined_format_of, others)]

    @cached_property
    def changes(self) -> dict[str, Changed]:
        """How each symbol or file changed, by id."""
        entries = (entry for path in self.paths for entry in self._changes_in(path).values())
        return {entry.id: self._with_counterpart(entry) for entry in entries}

    @cached_property
    def real_changes(self) -> dict[str, Changed]:
        """The changes that are not cosmetic, by id."""
        return {node: entry for node, entry in self.changes.items() if entry.change != "cosmetic"}

    def real_change(self, node: str) -> Changed | None:
        """Return one of `real_changes`, without comparing every file of a large change."""
        entry = self._change(node)
        return entry if entry and entry.change != "cosmetic" else None

    def _change(self, node: str) -> Changed | None:
        # Both a path and a symbol's name may hold the separator.
        for path in filter(self.touched.__contains__, accumulate(node.split("::"), node_id)):
            if entry := self._changes_in(path).get(node):
                return self._with_counterpart(entry)
        return None

    def _with_counterpart(self, entry: Changed) -> Changed:
        other = entry.change in ("removed", "added") and self._counterparts.get(entry.id)
        return entry._replace(change="renamed", counterpart=other) if other else entry

    def _changes_in(self, path: str) -> dict[str, Changed]:
        """Return how a file and its symbols changed, by id, with no regard to renames."""
        if path not in self._compared:
            before, after = FileVersion(self.old.files, path), FileVersion(self.written, path)
            found = {}
            for name, kind in self._compare(before, after):
                version = before if kind == "removed" or path in self.frozen_paths else after
                line = version.definitions[name].line if name else None
                node = node_id(path, name)
                found[node] = Changed(id=node, path=path, change=kind, line=line)
            self._compared[path] = found
        return self._compared[path]

    @cached_property
    def _counterparts(self) -> dict[str, str]:
        """The other id of each symbol or file that is renamed or moved, by its old and new id."""
        removed: list[UnmatchedSymbols] = []
        added: list[UnmatchedSymbols] = []
        sides = (("removed", self.old.files, removed), ("added", self.written, added))
        for path in self.paths:
            old, new = (files.outline(path).definitions for _, files, _ in sides)
            if old.keys() == new.keys():
                continue
            symbols = [each for each in self._changes_in(path).values() if each.id != path]
            for kind, files, unmatched in sides:
                if names := [s.id.removeprefix(f"{path}::") for s in symbols if s.change == kind]:
                    unmatched.append(UnmatchedSymbols(files, path, names))
        renames = find_renames(removed, added, self.copies)
        pairs = (renames | self._moved_files(renames)).items()
        return {node: other for pair in pairs for node, other in (pair, pair[::-1])}

    def _compare(self, before: FileVersion, after: FileVersion) -> Iterator[tuple[str, ChangeKind]]:
        path = before.path
        if path not in self.old.files or path not in self.written:
            kind: ChangeKind = "added" if path in self.written else "removed"
            yield from ((name, kind) for name in ("", *before.definitions, *after.definitions))
        elif path in self.frozen_paths:
            yield "", "body"
            source = b"" if self.written.why_skipped(path) else after.source
            for name in before.definitions:
                if not all(part.strip() in source for part in before.text(name)):
                    yield name, "body"
        elif (
            not language_name(path)
            or path in self.unreadable_paths
            or self.old.files.why_skipped(path)
        ):
            yield "", "cosmetic" if self._is_only_for_people(path) else "body"
            self.top_level_changed.add(path)
        else:
            yield from self._compare_symbols(before, after)

    def _is_only_for_people(self, path: str) -> bool:
        """Return whether a change is to prose that no code loads, or to a manifest's comments."""
        if ecosystem_of(path) and not language_name(path):
            from codegraph.impact.manifests import differs_in_comments_only

            return differs_in_comments_only(self.old.files, self.written, path)
        return is_documentation(path, self.written) and not (
            self.new.importers(path) or self.new.keyed.of(patterns.Kind).loaders_of(path)
        )

    def _compare_symbols(
        self, before: FileVersion, after: FileVersion
    ) -> Iterator[tuple[str, ChangeKind]]:
        kinds: dict[str, ChangeKind] = {}
        shared = ("", *(before.definitions.keys() & after.definitions.keys()))
        edited = {name for name in shared if before.text(name) != after.text(name)}
        before.focus_on(edited)
        after.focus_on(edited)
        for name in dict.fromkeys(("", *after.definitions, *before.definitions)):
            if name and name not in before.definitions:
                kinds[name] = "added"
            elif name and name not in after.definitions:
                kinds[name] = "removed"
            elif kind := _compare_symbol(before, after, name, is_edited=name in edited):
                kinds[name] = kind
        if kinds.get("") == "body" or self._side_effects_differ(before.path):
            self.top_level_changed.add(before.path)
        if self._bindings(self.old, before.path) != self._bindings(self.new, before.path):
            kinds[""] = "body"
        # The blank lines around a new member are no change to its class or file.
        owners = {name.rpartition(".")[0] for name in kinds if name}
        for name, kind in kinds.items():
            if kind != "cosmetic" or (name not in owners and (name or not owners)):
                yield name, kind
        if not kinds:
            yield "", "cosmetic"

    @staticmethod
    def _bindings(graph: Graph, path: str) -> object:
        outline = graph.files.outline(path)
        imports = {
            (use.expression, use.detail, use.flags) for use in outline.imports if not use.scope
        }
        defined = outline.definitions
        # Exporting a symbol under its own name is part of that symbol.
        exports = {k: v for k, v in (outline.exports or {}).items() if k != v or k not in defined}
        return imports, exports, set(outline.star_exports or ())

    def _side_effects_differ(self, path: str) -> bool:
        old, new = (
            {u.expression for u in g.files.outline(path).imports} for g in (self.old, self.new)
        )
        return _has_effect(self.old, path, old - new) or _has_effect(self.new, path, new - old)

    @cached_property
    def copies(self) -> dict[str, str]:
        """The new path of each file that moved with all its bytes, by its old path."""
        old, new = self.old.files, self.written
        added_by_blob: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            if path not in old and path in new:
                added_by_blob[new.snapshot.blobs[path]].append(path)
        copies = {}
        for path in self.paths:
            if (
                path not in new
                and path in old
                and (free := added_by_blob.get(old.snapshot.blobs[path]))
            ):
                copies[path] = next((p for p in free if basename(p) == basename(path)), free[0])
                free.remove(copies[path])
        return copies

    def _moved_files(self, renames: dict[str, str]) -> dict[str, str]:
        """Pair each removed file with an added one that has its bytes, or most of its symbols."""
        moved, taken = dict(self.copies), set(self.copies.values())
        flows = Counter((split_id(old)[0], split_id(to)[0]) for old, to in renames.items())
        for (path, to), symbols in flows.items():
            is_most = 2 * symbols > len(self.old.files.outline(path).definitions)
            if (
                is_most
                and path not in self.written
                and to not in self.old.files
                and to not in taken
            ):
                moved[path] = to
                taken.add(to)
        return moved

    def former_path(self, path: str) -> str:
        """Return the path that a file had before the change."""
        entry = self._change(path) if path not in self.old.files else None
        return entry.counterpart if entry and entry.counterpart else path


def _unreadable(old: IndexedFiles, new: IndexedFiles, path: str) -> BlindSpot | None:
    if reason := new.why_skipped(path):
        return BlindSpot(path=path, line=None, reason=f"not read: {reason}")
    errors = new.outline(path).syntax_errors
    # As many errors as before are most likely syntax that the grammar does not know.
    if len(errors) > len(old.outline(path).syntax_errors):
        return BlindSpot(path=path, line=errors[0], reason="syntax error")
    # A key that seems to be gone may only have been blanked with its body.
    if bodies := new.outline(path).blind_bodies:
        before, after = (
            {k.name for k in f.keys(path) if k.role == facts.PROVIDES} for f in (old, new)
        )
        if before - after:
            return BlindSpot(path=path, line=bodies[0][0], reason="syntax error")
    return None


def _compare_symbol(
    before: FileVersion, after: FileVersion, name: str, *, is_edited: bool
) -> ChangeKind | None:
    old, new = before.definitions.get(name), after.definitions.get(name)
    if old and new and old.flags & facts.RECORD and old.signatures != new.signatures:
        return "signature"
    if _variables_were_reordered(before, after, name):
        return "body"
    if not is_edited:
        return None
    if before.header_tokens(name) != after.header_tokens(name):
        return "signature"
    return "cosmetic" if before.body_tokens(name) == after.body_tokens(name) else "body"


def _variables_were_reordered(before: FileVersion, after: FileVersion, owner: str) -> bool:
    """Return whether the order of an owner's variables changed.

    That order numbers an enum's members, and decides what each can be made from.
    """
    old, new = before.variables.get(owner, ()), after.variables.get(owner, ())
    if old == new:
        return False
    both = {*old} & {*new}
    return [name for name in old if name in both] != [name for name in new if name in both]


def _has_effect(graph: Graph, path: str, imports: set[str]) -> bool:
    """Return whether one of the imports is unused, and so is there for its side effects."""
    if not imports:
        return False
    outline = graph.files.outline(path)
    uses = (use.expression for use in graph.files.all_uses(path) if use.kind != "import")
    used = {*uses, *(outline.exports or {}).values()}
    dotted = "\n".join(used).replace(ex.STEP, ".")
    return any(
        graph.linker.evaluator(path).evaluate(path, use.expression).kind == values.MODULE
        for use in outline.imports
        if use.expression in imports and not use.scope and not use.flags & facts.STAR
        if use.expression.replace(ex.STEP, ".") not in dotted
    )
