"""Code that reads a file as text sees every edit to it, even to prose or a comment."""

import re
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename, dirname, splitext

from codegraph.graph.file_kinds import is_documentation
from codegraph.graph.schema import Link
from codegraph.selection.suite import Place
from codegraph.selection.ways.way import Way

_READS = r"open\(|[Rr]ead(?:_?[A-Za-z]++)?\(|file_get_contents|doctest"
_LISTS = r"glob|Glob|[Ww]alk|listdir|iterdir|[Rr]ead_?[Dd]ir"
_RUNS_EXAMPLES = r"\b(?:testmod|DocTestSuite|DocTestFinder|run_docstring_examples)\("
# They read the README to describe the package, and no test runs them.
_BUILD_SCRIPTS = ("setup.py", "conf.py", "noxfile.py")


class FileReaders(Way):
    KIND = "read"

    def scan(self, path: str) -> list[str]:
        """Return which of the patterns for reading, listing and running examples a file has."""
        text = self.suite.text(path) if self.files.is_source(path) else ""
        if not re.search(_READS, text):
            return []
        return [_READS, *(each for each in (_LISTS, _RUNS_EXAMPLES) if re.search(each, text))]

    def _among(self, paths: Iterable[str], pattern: str) -> Iterator[str]:
        """Yield the files that read others, and have one of the patterns of `scan`."""
        return (path for path in paths if pattern in (self.scanned(path) or ()))

    def guess_for_text(self, edited: Sequence[str]) -> Iterable[Link]:
        scanned: set[tuple[str, str]] = set()
        for path in edited:
            places = [*self._naming(path), *self._showing_docstrings(path)]
            if (kind := (dirname(path), splitext(path)[1])) not in scanned:
                scanned.add(kind)
                places += self._scanning(*kind)
            yield from self.to_places(places, path, f"they may read the text of {path}")

    def _naming(self, path: str) -> Iterator[Place]:
        """Yield the places where code that reads files has a document's name in a string."""
        name = basename(path)
        code = self.files.parsed if is_documentation(path, self.files) else ()
        for each in self._among(code, _READS):
            if name in self.suite.text(each) and basename(each) not in _BUILD_SCRIPTS:
                yield from self.suite.search(rf"""["'`/]{re.escape(name)}["'`]""", [each])

    def _scanning(self, folder: str, extension: str) -> Iterator[Place]:
        """Yield the places where test code picks files of one kind, if it names their folder."""
        picks = rf"""(?:\*|["'`]){re.escape(extension)}["'`]"""
        for each in self._among(self.suite.test_code if extension else (), _LISTS):
            if extension in (text := self.suite.text(each)):
                words = set(re.findall(r"[\w-]+", text))
                if not folder or words.intersection(folder.split("/")):
                    yield from self.suite.search(picks, [each])

    def _showing_docstrings(self, path: str) -> Iterator[Place]:
        """Yield the places that use a module's docstring, or run the examples in its docstrings."""
        text = self.suite.text(path) if path.endswith(".py") else ""
        if "__doc__" in text:
            yield from self.suite.search(r"(?<![\w.])__doc__\b(?! *+=[^=])", [path])
        for each in self._among(self.suite.test_code if ">>>" in text else (), _RUNS_EXAMPLES):
            if "doctest" in self.suite.text(each):
                yield from self.suite.search(_RUNS_EXAMPLES, [each])
