"""A file that could not be read may use anything whose name it has. Such a test always runs."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from posixpath import basename

from codegraph.base.text import decode
from codegraph.graph.queries import find_blind_spots
from codegraph.graph.schema import Link, split_id
from codegraph.languages import family_of
from codegraph.selection.ways.way import Way

_SYNTAX_ERROR = "syntax error"


class UnreadFiles(Way):
    KIND = "unread"

    def guess_for_any(self, changed: Sequence[str]) -> Iterable[Link]:
        for path in self.suite.unread:
            if path in self.suite.tests or self._words.get(path) == set():
                yield self.link(path, changed[0], self._reason(path))

    def watches(self, path: str) -> bool:
        return family_of(path) in self._words_by_family

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        home, name = split_id(node)
        word = name.rpartition(".")[2] or basename(home).partition(".")[0]
        if word not in self._words_by_family[family_of(home)]:
            return
        for path, words in self._words.items():
            if word in words and path != home and family_of(path) == family_of(home):
                users = self.graph.with_members(path)
                yield from (self.link(each, node, self._reason(path)) for each in users)

    def _reason(self, path: str) -> str:
        return f"{path} could not be read ({self.files.why_skipped(path) or _SYNTAX_ERROR})"

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        """The words of each unread file, or of the lines around its syntax errors."""
        texts = {
            path: decode(self.files.raw_content(path) or b"") or ""
            for path in self.suite.unread
            if self.files.why_skipped(path) != "minified"  # A bundle has its own copy of the code.
        }
        for spot in find_blind_spots(self.files):
            if spot.reason == _SYNTAX_ERROR and family_of(spot.path):
                texts[spot.path] = self._unparsed_text(spot.path)
        return {path: set(re.findall(r"[\w$]+", text)) for path, text in texts.items()}

    @cached_property
    def _words_by_family(self) -> dict[str | None, set[str]]:
        found: dict[str | None, set[str]] = {}
        for path, words in self._words.items():
            found.setdefault(family_of(path), set()).update(words)
        return found

    def _unparsed_text(self, path: str) -> str:
        """Return the words of a broken file that gave no use and no definition."""
        outline = self.files.outline(path)
        known = {use.name for use in self.files.all_uses(path)}
        known.update(each.short_name for each in outline.definitions.values())
        return " ".join(set(re.findall(r"[\w$]+", self.suite.text(path))) - known)
