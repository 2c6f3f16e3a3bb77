"""Reads the code of one snapshot as fingerprints, and finds that of a recorded trace."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain, repeat

from codegraph.graph.schema import node_id, path_of, split_id
from codegraph.index.files import IndexedFiles
from codegraph.languages.core import facts
from codegraph.languages.core.conventions import conventions_of
from codegraph.memory.payloads import StoredAnchor
from codegraph.traces.commit_places import CommitPlaces
from codegraph.traces.fingerprints import TextFingerprints, sample
from codegraph.traces.history import History

_MIN_SHARE = 0.5
MAX_RECORDED_FINGERPRINTS = 200


class Locator:
    """Finds the code of traces in the files of one snapshot.

    `uncommitted` are the files that differ from the history's head: code may be moving among them.
    `commits` finds the code of mined traces.
    """

    def __init__(self, files: IndexedFiles, history: History, uncommitted: Collection[str]) -> None:
        self.files = files
        self._history = history
        self.uncommitted = uncommitted
        self._lines: dict[str, list[str]] = {}
        self._fingerprints: dict[str, TextFingerprints] = {}
        self._symbols: dict[str, list[str]] = {}
        self._lookalikes: dict[str, list[str]] = {}
        self._short_names: dict[str, dict[str, list[str]]] = {}
        self.commits = CommitPlaces(self, history)

    def file_fingerprints(self, path: str) -> TextFingerprints:
        if path not in self._fingerprints:
            self._fingerprints[path] = TextFingerprints(self.lines(path), conventions_of(path))
        return self._fingerprints[path]

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = (self.files.text(path) or "").split("\n")
        return self._lines[path]

    def lineage(
        self,
        path: str,
        *,
        forwards: bool,
        is_wanted: Callable[[frozenset[int]], bool] | None = None,
    ) -> list[str]:
        """Return the path, then where its code moved to, or came from. See `History.lineage`."""

        def uncommitted_peers(each: str) -> Collection[str]:
            return self.uncommitted if each in self.uncommitted else ()

        return list(
            self._history.lineage(
                path, forwards=forwards, also=uncommitted_peers, is_wanted=is_wanted
            )
        )

    def is_uncommitted(self, path: str) -> bool:
        return path in self.uncommitted

    def current_path(self, path: str) -> str:
        """Return the file's current path, or `path` itself if the file is gone."""
        return next(
            (each for each in self.lineage(path, forwards=True) if each in self.files), path
        )

    def node_fingerprints(self, node: str) -> TextFingerprints:
        """Return the fingerprints of a symbol with its members, or of a whole file."""
        path, name = split_id(node)
        if not name:
            return (
                self.file_fingerprints(path)
                if self.files.is_source(path)
                else TextFingerprints([], conventions_of(""))
            )
        if node not in self._fingerprints:
            lines, spans = self.lines(path), self.files.outline(path).definitions[name].spans
            own = [line for *_, first, last in spans for line in lines[first - 1 : last]]
            self._fingerprints[node] = TextFingerprints(own, conventions_of(path))
        return self._fingerprints[node]

    def fingerprints_of(self, node: str) -> list[int]:
        return self.node_fingerprints(node).fingerprints

    def build_anchor(self, node: str, line: int | None) -> StoredAnchor:
        """Build the anchor that a recorded trace stores to find its code again."""
        path = split_id(node)[0]
        occurrences = (
            self.file_fingerprints(path).occurrences if line and self.files.is_source(path) else {}
        )
        sampled = sample(self.fingerprints_of(node), MAX_RECORDED_FINGERPRINTS)
        if node not in self._lookalikes:
            every = (node_id(path, name) for name in self.files.outline(path).definitions)
            others = [other for other in every if sampled and path != node != other]
            self._lookalikes[node] = [
                o for o in others if share_present(sampled, self.fingerprints_of(o)) >= _MIN_SHARE
            ]
        return {
            "id": node,
            "prints": sampled,
            "line": sorted(each for each, lines in occurrences.items() if line in lines),
            "twins": self._lookalikes[node],
            "committed": path not in self.uncommitted,
        }

    def similarity(self, anchor: StoredAnchor, node: str) -> float:
        """Return the share of the anchor's recorded fingerprints that the node contains."""
        return share_present(anchor["prints"], self.fingerprints_of(node))

    def _symbols_by_line(self, path: str) -> list[str]:
        """Return the innermost symbol on each line, as `Outline.symbol_at` has it."""
        if path not in self._symbols:
            spans = [
                (end - start, name, first, last)
                for name, each in self.files.outline(path).definitions.items()
                for start, _, end, first, last in each.spans
            ]
            symbols = self._symbols[path] = [""] * (1 + max((s[3] for s in spans), default=0))
            for _, name, first, last in sorted(spans, reverse=True):
                symbols[first : last + 1] = [name] * (last + 1 - first)
        return self._symbols[path]

    def symbol_at(self, path: str, line: int) -> str:
        symbols = self._symbols_by_line(path)
        return symbols[line] if line < len(symbols) else ""

    def lines_of(self, path: str, symbols: Collection[str]) -> frozenset[int]:
        """Return the numbers of the symbols' own lines, without those of their members."""
        known, numbers = self._symbols_by_line(path), range(1, len(self.lines(path)) + 1)
        by_line = zip(numbers, chain(known[1:], repeat("")), strict=False)
        return frozenset(number for number, symbol in by_line if symbol in symbols)

    def symbols_named(self, path: str, short_name: str) -> list[str]:
        """Return the file's symbols that have this name, or had it before a rename."""
        renames = self._history.lineage(node_id(path, short_name), forwards=True)
        if path not in self._short_names:
            self._short_names[path] = {}
            for name, each in self.files.outline(path).definitions.items():
                self._short_names[path].setdefault(each.short_name, []).append(name)
        names = (split_id(node)[1] for node in renames) if short_name else ()
        return [name for each in names for name in self._short_names[path].get(each, ())]

    def exists(self, node: str) -> bool:
        path, name = split_id(node)
        if name:
            return name in self.files.outline(path).definitions
        return path in self.files or path_of(node) is None

    def follow(self, anchor: StoredAnchor) -> str | None:
        """Return the current id of a recorded anchor's code.

        A symbol that is gone falls back to its file, and to None if the file is gone too.
        """
        node = anchor["id"]
        path, name = split_id(node)
        if self.exists(node):
            return node
        files = self.lineage(path, forwards=True)
        candidates = [each for each in files if self.files.is_source(each)]
        short_name = name.rpartition(".")[2]
        names = {
            split_id(renamed)[1]
            for each in (files if name else ())
            for renamed in self._history.lineage(node_id(each, short_name), forwards=True)
        }
        elsewhere = self.files.mentioning(facts.DEFINES_KEY + short_name)[:20] if name else []
        ranked = []
        for candidate in dict.fromkeys((*candidates, *elsewhere)):
            for other in self.files.outline(candidate).definitions if name else [""]:
                if node_id(candidate, other) in anchor["twins"]:
                    continue  # This lookalike already existed when the trace was recorded.
                has_known_name = candidate in candidates and other.rpartition(".")[2] in names
                # The smaller symbol wins a tie, or a class would win over its own method.
                similarity = (
                    self.similarity(anchor, node_id(candidate, other)) if anchor["prints"] else 0
                )
                ranked.append(
                    (similarity + 0.5 * has_known_name, len(other), node_id(candidate, other))
                )
        score, _, best = max(ranked, default=(0, 0, None))
        return best if score >= _MIN_SHARE else path if path in self.files else None

    def line_of(self, anchor: StoredAnchor, node: str) -> int | None:
        """Return the current number of the recorded line, or else the symbol's own line."""
        path, name = split_id(node)
        outline = self.files.outline(path)
        occurrences = self.file_fingerprints(path).occurrences if anchor["line"] else {}
        lines = Counter(line for each in anchor["line"] for line in occurrences.get(each, ()))
        for line, matching in lines.most_common():
            if 2 * matching >= len(anchor["line"]) and outline.symbol_at(line) == name:
                return line
        return outline.definitions[name].line if name else None


def share_present(recorded: Collection[int], fingerprints: Iterable[int]) -> float:
    """Return the share of `recorded` that is among `fingerprints`, or 1 if it is empty."""
    return len(set(fingerprints).intersection(recorded)) / len(recorded) if recorded else 1
