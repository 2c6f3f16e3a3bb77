"""One file, in the forms in which the readers of keys need it. Each form is made once."""

import re
from bisect import bisect_right
from collections.abc import Sequence, Sized
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from codegraph.languages import LANGUAGE_OF_EXTENSION, language_for_extension
from codegraph.languages.core import facts
from codegraph.languages.core.source import NotSource
from codegraph.languages.formats import MAX_BYTES

if TYPE_CHECKING:
    from codegraph.languages.core.routes.reader import RouteReader
    from codegraph.languages.keys.yaml_entries import Entry

# A quoted string ends with its line at the latest, which keeps the search linear.
_STRING_OR_COMMENT = r""""(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'|(?<!\S)(#.*)"""


class KeySource:
    """A file to find keys in. `extension` is that of a language, or the name of a format.

    `format` is the name of the language or the format.
    """

    def __init__(self, source: bytes, extension: str) -> None:
        self.source, self._extension = source, extension
        self.format = LANGUAGE_OF_EXTENSION.get(extension, extension)
        self.is_code = extension in LANGUAGE_OF_EXTENSION
        self.syntax_errors: list[int] = []
        self.blind_spots: list[tuple[int, str]] = []
        if self.is_code:
            self.facts = language_for_extension(extension).extract(source, extension)
        elif len(source) > MAX_BYTES:
            raise NotSource(f"larger than {MAX_BYTES // 1000} KB")
        else:
            self.facts = facts.Facts(facts.UNREAD._replace(is_open=False), {}, set())
        self.root = self.facts.root

    @cached_property
    def text(self) -> str:
        return self.source.decode()

    @cached_property
    def code(self) -> str:
        """The text, with spaces in the place of each comment that starts with `#`."""
        return without_comments(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return _starts(self.text.split("\n"))

    def line_at(self, offset: int) -> int:
        """Return the line of an offset in `text` or `code`."""
        return bisect_right(self._line_starts, offset)

    @cached_property
    def _line_starts_in_bytes(self) -> list[int]:
        return _starts(self.source.split(b"\n"))

    def line_at_byte(self, offset: int) -> int:
        """Return the line of an offset in `source`."""
        return bisect_right(self._line_starts_in_bytes, offset)

    @cached_property
    def reader(self) -> "RouteReader | None":
        """The reader of the file's calls and strings, if its language has one.

        It follows names within this file only.
        """
        language = language_for_extension(self._extension) if self.is_code else None
        reader_class = language.route_reader() if language else None
        if reader_class is None or self.root is None:
            return None
        return reader_class("", self.source, self.root, NoOtherFiles())

    @cached_property
    def entries(self) -> "list[Entry]":
        """The scalars of a YAML file. There are none if it does not parse."""
        if self.format != "yaml":
            return []
        # Loaded late, since the parser would slow every hook.
        from codegraph.languages.keys.yaml_entries import InvalidYaml, read_entries

        try:
            return read_entries(self.text)
        except InvalidYaml as error:
            if error.is_template:
                self.report_blind_spot(error.line, "YAML that a template builds")
            else:
                self.report_syntax_error(error.line)
            return []

    def report_blind_spot(self, line: int, reason: str) -> None:
        """Record a place whose keys are not known."""
        if (line, reason) not in self.blind_spots:
            self.blind_spots.append((line, reason))

    def report_syntax_error(self, line: int) -> None:
        """Record that the file does not parse, which makes it a blind spot."""
        if line not in self.syntax_errors:
            self.syntax_errors.append(line)


def _starts(lines: Sequence[Sized]) -> list[int]:
    return [*accumulate([len(line) + 1 for line in lines[:-1]], initial=0)]


def without_comments(text: str) -> str:
    """Return a text with spaces in the place of each comment that starts with `#`."""
    if "#" not in text:
        return text
    return re.sub(_STRING_OR_COMMENT, lambda m: " " * len(m[1]) if m[1] else m[0], text)


class NoOtherFiles:
    """A project in which no imported name is known, since facts depend on one file alone."""

    def value_of(self, path: str, steps: Sequence[str]) -> None:
        return None

    def definition_of(self, path: str, steps: Sequence[str]) -> None:
        return None
