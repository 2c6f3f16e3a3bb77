"""The files of one snapshot, with the facts of source, templates, configuration and scripts."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from codegraph.base.text import decode
from codegraph.git.blobs import BlobTooLarge, UnreadableBlob
from codegraph.git.snapshots import Snapshot, why_unreadable
from codegraph.index.extraction import blob_key
from codegraph.index.fact_loader import FactLoader, Uses
from codegraph.languages import LANGUAGE_OF_EXTENSION, family_of, language_name
from codegraph.languages.core.facts import PROVIDES, Definition, Key, Outline, Use
from codegraph.languages.formats import DOTENV, format_of

_ENDINGS = tuple(f".{extension}" for extension in LANGUAGE_OF_EXTENSION)
_NOT_IN_CLONE = "not in this clone"
_NOT_OWN_CODE = ("installed package", "symbolic link", "submodule")
_MAX_RAW_BYTES = 50_000_000
_VENDORED = ("node_modules/", "site-packages/")

Finder = Callable[["IndexedFiles", str, str], list[str]]


def source_key(path: str, blob: str | None) -> str | None:
    """Return the key of a file's facts, or None if the file is not to be parsed."""
    reader = path.rpartition(".")[2] if path.endswith(_ENDINGS) else format_of(path)
    return blob_key(blob, reader) if blob and reader and not _why_not_parsed(path, blob) else None


def source_keys(blobs: Mapping[str, str | None]) -> dict[str, str]:
    """Return the key of each file to be parsed among `blobs`, by path."""
    return {path: key for path, blob in blobs.items() if (key := source_key(path, blob))}


def _why_not_parsed(path: str, blob: str) -> str | None:
    if _VENDORED[0] in path or _VENDORED[1] in path:
        return "installed package"
    return "minified" if path.endswith(".min.js") else why_unreadable(blob)


class IndexedFiles:
    """The files of a snapshot, and their facts.

    Only `paths`, `parsed` and `sources` go through every file.
    """

    def __init__(self, snapshot: Snapshot, loader: FactLoader) -> None:
        self.snapshot = snapshot
        self.loader = loader
        self.broken_manifests: dict[str, str] = {}
        self.lacks_content = False
        self._keys: dict[str, str] = {}
        self._outlines: dict[str, Outline] = {}
        self._mentioning: dict[str, list[str]] = {}
        self._lines: dict[str, list[str]] = {}
        self._by_line: dict[str, dict[int | None, list[Use]]] = {}
        self._by_scope: dict[str, dict[str, list[Use]]] = {}
        self._derived: dict[tuple[Finder, str, str], list[str]] = {}
        self._starting: dict[str, list[str]] = {}

    def with_files_of(self, other: "IndexedFiles", paths: Sequence[str]) -> "IndexedFiles":
        """Return a copy in which `paths` have the content that they have in `other`."""
        blobs = self.snapshot.blobs.with_changes({p: other.snapshot.blobs.get(p) for p in paths})
        unstored = {**self.snapshot.unstored, **other.snapshot.unstored}
        return IndexedFiles(Snapshot(blobs, unstored, self.snapshot.drafts), self.loader)

    def __contains__(self, path: str) -> bool:
        return self.snapshot.blobs.get(path) is not None

    def key(self, path: str) -> str:
        """Return the key of a file's facts, or "" if the file is not to be parsed."""
        if path not in self._keys:
            self._keys[path] = source_key(path, self.snapshot.blobs.get(path)) or ""
        return self._keys[path]

    def is_source(self, path: str) -> bool:
        """Return whether a file is parsed as code, in one of the supported languages."""
        return path.endswith(_ENDINGS) and bool(self.key(path))

    def has_facts(self, path: str) -> bool:
        """Return whether a file was read: as code, or as a template, configuration or a script."""
        return bool(self.key(path)) and self.loader.why_skipped(self.key(path)) == ""

    @property
    def paths(self) -> list[str]:
        return self.snapshot.blobs.paths

    @cached_property
    def parsed(self) -> list[str]:
        """The source files in order, including those that turned out to have no facts."""
        return list(filter(self.is_source, self.paths))

    def has_more_sources_than(self, number: int) -> bool:
        sources = (path for path in self.snapshot.blobs.starting_with("") if self.is_source(path))
        return any(islice(sources, number, None))

    def starting_with(self, prefix: str) -> Sequence[str]:
        if prefix not in self._starting:
            self._starting[prefix] = sorted(self.snapshot.blobs.starting_with(prefix))
        return self._starting[prefix]

    def has_folder(self, folder: str) -> bool:
        return not folder or any(self.snapshot.blobs.starting_with(f"{folder}/"))

    def ending_with(self, *endings: str) -> list[str]:
        return sorted(p for p in self.snapshot.blobs.ending_with(endings) if _VENDORED[0] not in p)

    def named(self, *names: str) -> list[str]:
        """Return the paths whose file name is one of `names`."""
        return [p for p in self.ending_with(*names) if p.rpartition("/")[2] in names]

    def content(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is missing, unreadable or too large to parse."""
        blob = self.snapshot.blobs.get(path)
        if blob is None or why_unreadable(blob):
            return None
        if blob not in self.snapshot.unstored and blob not in self.loader.contents:
            try:
                self.loader.contents[blob] = self.loader.reader.read(blob)
            except UnreadableBlob as reason:
                self.lacks_content |= not isinstance(reason, BlobTooLarge)
                return None
        return self.snapshot.unstored.get(blob, self.loader.contents.get(blob))

    def raw_content(self, path: str) -> bytes | None:
        """Return a file's bytes even if it is too large to parse, or None if missing or huge."""
        blob, reader = self.snapshot.blobs[path], self.loader.reader
        try:
            if why_unreadable(blob):
                return reader.read_unstaged(path, _MAX_RAW_BYTES)
            return self.snapshot.unstored.get(blob) or reader.read(blob, _MAX_RAW_BYTES)
        except UnreadableBlob:
            return None

    def text(self, path: str) -> str | None:
        """Return a file's text. That of a `.env` file has only the names, and no values."""
        content = self.content(path)
        text = None if content is None else decode(content)
        if text and not language_name(path) and format_of(path) == DOTENV:
            from codegraph.languages.keys.dotenv import without_values

            return without_values(text)
        return text

    def quote(self, path: str, line: int) -> str:
        """Return one line of a file as `quotes` has it, or "" if it has no such line."""
        return "".join(self.quotes(path)[line - 1 : line])

    def quotes(self, path: str) -> Sequence[str]:
        """Return the lines of a file.

        The value that a setting or a script gives an environment variable is hidden.
        """
        if path not in self._lines:
            text, keys = self.text(path) or "", () if language_name(path) else self.keys(path)
            setters = {(k.word, k.line) for k in keys if (k.role, k.namespace) == (PROVIDES, "env")}
            if setters:
                from codegraph.languages.keys.env_values import lines_without_values

                is_yaml = format_of(path) == "yaml"
                self._lines[path] = lines_without_values(text, setters, is_yaml=is_yaml)
            else:
                self._lines[path] = text.split("\n")
        return self._lines[path]

    def outline(self, path: str) -> Outline:
        """Return what a file defines, imports and exports."""
        outline = self._outlines.get(path)
        if outline is None:
            outline = self._outlines[path] = self.loader.outline(self.key(path))
        return outline

    def members_named(self, path: str, name: str) -> list[Definition]:
        """Return the members with this name, of all the types in a file."""
        ending, definitions = f".{name}", self.outline(path).definitions
        return [definitions[each] for each in definitions if each.endswith(ending)]

    def keys(self, path: str) -> list[Key]:
        """Return the keys that a file provides and consumes."""
        return [tuple.__new__(Key, key) for key in self.outline(path).keys]

    def keys_in(self, path: str, role: str, namespaces: Sequence[str]) -> list[Key]:
        """Return a file's keys that have one role, in some namespaces."""
        return [key for key in self.keys(path) if key.role == role and key.namespace in namespaces]

    def _uses(self, path: str) -> Uses:
        return self.loader.uses(self.key(path))

    def uses(self, path: str, name: str) -> list[Use]:
        """Return a file's uses of one name."""
        return [tuple.__new__(Use, use) for use in self._uses(path).get(name, ())]

    def all_uses(self, path: str) -> list[Use]:
        return [tuple.__new__(Use, use) for uses in self._uses(path).values() for use in uses]

    def uses_on(self, path: str, line: int | None) -> list[Use]:
        """Return the uses on one line of a file."""
        if path not in self._by_line:
            by_line = self._by_line[path] = {}
            for use in self.all_uses(path):
                by_line.setdefault(use.line, []).append(use)
        return self._by_line[path].get(line, [])

    def uses_in(self, path: str, scope: str) -> list[Use]:
        """Return the uses in one symbol of a file, without those in its members."""
        if path not in self._by_scope:
            by_scope = self._by_scope[path] = {}
            for use in self.all_uses(path):
                by_scope.setdefault(use.scope, []).append(use)
        return self._by_scope[path].get(scope, [])

    def mentioning(self, name: str) -> list[str]:
        """Return the files that mention a name, in order."""
        if name not in self._mentioning:
            places = self.loader.files_mentioning(name)
            self._mentioning[name] = sorted({path for path, key in places if self.key(path) == key})
        return self._mentioning[name]

    def some_mentioning(self, name: str) -> list[str]:
        """Return files that mention a name, in which to look for proof that no other can undo.

        Unlike with `mentioning`, a stored result stays when other files start or stop doing so.
        """
        return self.mentioning(name)

    def mentioning_both(self, first: str, second: str) -> list[str]:
        """Return the files that mention two names, in order."""
        return sorted(set(self.mentioning(first)).intersection(self.mentioning(second)))

    def derive(self, find: Finder, path: str, word: str) -> list[str]:
        """Return what a module's function finds for a word in one file, reading no other file.

        What rests on this, and not on the file's text, is outdated only if the answer changes.
        """
        if (find, path, word) not in self._derived:
            self._derived[find, path, word] = find(self, path, word)
        return self._derived[find, path, word]

    def mentions(self, path: str, name: str) -> bool:
        return bool(self.key(path)) and self.loader.mentions(self.key(path), name)

    def keys_starting(self, prefix: str) -> set[str]:
        """Return the mentioned names that start with `prefix`, with the prefix removed."""
        keys, mentions = set(map(self.key, self.paths)), self.loader.mentions_starting(prefix)
        return {name.removeprefix(prefix) for name, key in mentions if key in keys}

    def why_skipped(self, path: str) -> str | None:
        """Return why a file that should have facts has none, or else None."""
        if path not in self or not (language_name(path) or format_of(path)):
            return None
        if not self.key(path):
            why = _why_not_parsed(path, self.snapshot.blobs[path])
            return why if language_name(path) or why not in _NOT_OWN_CODE else None
        reason = self.loader.why_skipped(self.key(path))
        return _NOT_IN_CLONE if reason is None else reason or None

    def is_unread(self, path: str) -> bool:
        """Return whether a file is the repository's own source, and has no facts."""
        return bool(language_name(path)) and self.why_skipped(path) not in (None, *_NOT_OWN_CODE)

    def unread_paths(self, families: Collection[str | None]) -> list[str]:
        """Return the unread files in these families of languages."""
        if not families:
            return []
        paths = {path for path, key in self.loader.skipped() if self.key(path) == key}
        # The store knows nothing of those that were never handed to a parser, nor of drafts.
        paths.update(self.ending_with(".min.js") if "typescript" in families else ())
        changes, drafts = self.snapshot.blobs.changes, self.snapshot.drafts
        paths.update(p for p, b in changes.items() if b and (why_unreadable(b) or b in drafts))
        return sorted(p for p in paths if family_of(p) in families and self.is_unread(p))

    def is_complete(self) -> bool:
        """Return whether the clone had all that was asked for.

        A partial one may fetch more later.
        """
        keys = filter(None, map(self.key, self.paths))
        return not self.lacks_content and None not in map(self.loader.why_skipped, keys)

    def sources(self) -> Iterator[str]:
        """Return the source files that have facts, in order."""
        return (path for path in self.parsed if not self.why_skipped(path))
