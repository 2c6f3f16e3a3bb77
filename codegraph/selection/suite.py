"""The tests of one snapshot, by the languages' conventions and by the runners' settings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.memo import memo, memoized
from codegraph.graph.graph import Graph
from codegraph.graph.schema import node_id
from codegraph.index.files import IndexedFiles
from codegraph.languages import family_of, language_name
from codegraph.languages.core.facts import Definition
from codegraph.languages.core.source import as_source
from codegraph.selection.runners import all_runners

if TYPE_CHECKING:
    from codegraph.selection.stored_ways import StoredWays

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:\w+[-_.])?(?:[Tt]ests?|specs?)|__tests__|e2e|cypress|\w*testutils?)/"
    r"|(?:^|/)(?:conftest|test)\.py$"
)
# Where a file's content decides whether it is a test, the name of an unread one must do.
_TEST_NAME = r"(?:^|/)tests?(?:\.py$|/.*\.rs$)|(?:Tests?|Spec|IT|_test|_spec)\.\w+$"


class Place(NamedTuple):
    """A line of code, with the symbol or file that has it. `text` runs on from a match in it."""

    node: str
    path: str
    line: int
    text: str


class Suite:
    """The test files of a snapshot, their runners, and searches of the code's text."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.files = graph, graph.files
        self.stored: StoredWays | None = None
        self.runners = all_runners(graph)
        self._texts: dict[str, str] = memo()

    @memoized
    def examples(self) -> dict[str, str]:
        """The code of the examples that are run as tests, by the file that documents them."""
        return {path: code for each in self.runners.values() for path, code in each.examples()}

    @memoized
    def examples_by_word(self) -> dict[str, list[str]]:
        """The files with examples, by their language's family, a space and one of their words."""
        found: dict[str, list[str]] = {}
        for path, code in self.examples.items():
            for word in set(re.findall(r"\w+", code)):
                found.setdefault(f"{family_of(path) or 'python'} {word}", []).append(path)
        return found

    def has_examples(self) -> bool:
        return bool(self.examples)

    def examples_with(self, key: str) -> Sequence[str]:
        """Return one entry of `examples_by_word`."""
        return self.examples_by_word.get(key, ())

    @memoized
    def tests(self) -> frozenset[str]:
        """Every file that has tests, including those that could not be read."""
        by_settings = (path for each in self.runners.values() for path in each.more_tests())
        by_name = (path for path in self.unread if re.search(_TEST_NAME, path))
        by_convention = filter(self.graph.is_test, self.files.parsed)
        return frozenset((*by_convention, *by_name, *by_settings, *self.examples))

    @memoized
    def unread(self) -> list[str]:
        """The repository's own source files that have no facts."""
        return [p for p in self.files.paths if language_name(p) and self.files.is_unread(p)]

    def is_test(self, path: str) -> bool:
        return path in self.tests

    def may_serve_tests(self, path: str) -> bool:
        """Return whether a file is source that has tests, or that may help them."""
        return bool(language_name(path)) and (self.is_test(path) or self.is_test_code(path))

    def has_only_tests(self, path: str) -> bool:
        """Return whether a file is a test, and not code with some tests beside it."""
        is_mixed = path in self.examples or (family_of(path) == "rust" and "src/" in path)
        return path in self.tests and not is_mixed

    def is_test_code(self, path: str) -> bool:
        """Return whether a file is a test, or lies where their helpers do."""
        if self.has_only_tests(path) or _TEST_FOLDER.search(path):
            return True
        return "features/" in path and path.startswith(self._cucumber_folders)

    @memoized
    def _cucumber_folders(self) -> tuple[str, ...]:
        """The folders named `features` that hold scenarios. Many products have one for code."""
        found = (re.match(r"(?:.*/)?features/", p) for p in self.files.ending_with(".feature"))
        return tuple({each[0] for each in found if each})

    @memoized
    def test_code(self) -> list[str]:
        """The source files that have tests, or that may help them."""
        return list(filter(self.may_serve_tests, self.files.parsed))

    def tests_below(self, folder: str, family: str | None) -> list[str]:
        """Return the tests in a folder. With a family, those of other languages are left out."""
        prefix = f"{folder}/" if folder else ""
        inside = (path for path in sorted(self.tests) if path.startswith(prefix))
        return [path for path in inside if not family or family_of(path) in (family, None)]

    def text(self, path: str) -> str:
        """Return a file's text, or "" if it cannot be read."""
        if path not in self._texts:
            self._texts[path] = self.files.text(path) or ""
        return self._texts[path]

    def forget_texts(self) -> None:
        """Drop the texts that were read, to free their memory."""
        self._texts = memo()

    def source_of(self, path: str, definition: Definition, *, header: bool = False) -> str:
        """Return the source of a symbol, or only what comes before its body."""
        source = as_source(self.files.content(path) or b"")
        spans = (source[span[0] : span[1 if header else 2]] for span in definition.spans)
        return b"\n".join(spans).decode(errors="replace")

    def search(self, pattern: str, paths: Iterable[str]) -> Iterator[Place]:
        """Yield each place in some files where a regular expression matches."""
        for path in paths:
            yield from places_in(self.files, path, self.text(path), pattern)


def places_in(files: IndexedFiles, path: str, text: str, pattern: str) -> Iterator[Place]:
    """Yield each place in a file's text where a regular expression matches."""
    line, counted, symbols = 1, 0, None
    for found in re.finditer(pattern, text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        symbols = symbols or files.outline(path).symbols_by_line()
        node = node_id(path, symbols[line] if line < len(symbols) else "")
        yield Place(node, path, line, text[counted : found.end() + 200])
