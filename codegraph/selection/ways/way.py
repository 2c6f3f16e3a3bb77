"""The base of the ways. Each corrects the graph's links for one thing that the graph cannot see."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import Any, ClassVar

from codegraph.graph.schema import Impacts, Link, split_id
from codegraph.model.graph import Certainty
from codegraph.selection.suite import Place, Suite

Signs = dict[int, tuple[str, ...]]
"""The signs that the ways have found at one node, by each way's place in `WAYS`."""


class Way:
    """One way for a test to reach code. An instance serves one walk.

    A link to a file means that loading it is affected, so the walk goes on to its importers. A
    passive link only selects the file, if it is a test.

    What `refine`, `scan`, `survey` and `find_signs` return is stored. They cache only in a `memo`,
    and the last three return plain values. The guesses are made from these for each question.
    """

    KIND: ClassVar[str]  # Of its links.

    def __init__(self, suite: Suite) -> None:
        self.suite, self.graph, self.files = suite, suite.graph, suite.files
        # A guess is of no use if it selects a file that is reached, or leads to a finished node.
        self.reached: Container[str] = ()
        self.finished: Container[str] = ()
        self._scans: dict[str, Any] = {}

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        """Return the links from a node, with those that are sure added or taken away."""
        return links

    def scan(self, path: str) -> Any:
        """Return what the guesses need of a file's text. They get it from `scanned`."""

    def survey(self, path: str) -> Any:
        """Return what the guesses need to know of a file's users. They get it from `surveyed`.

        It must hold no line of another file, since it is kept when lines move.
        """

    def find_signs(self, node: str, links: Sequence[Link]) -> Iterable[str]:
        """Yield what `guess` needs to know of a node and its links.

        A member's links may come in parts, whose signs are put together. A part that it shares is
        asked about for only one of the members of its kind.
        """
        return ()

    def watches(self, path: str) -> bool:
        """Return whether `guess` is to get all the nodes of a file, even those without signs."""
        return False

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        """Yield links to what a node may reach, each with its reason."""
        return ()

    def guess_for_file(self, path: str, node: str) -> Iterable[Link]:
        """Yield guesses that hold for all of a file. `node` is the first in it that is reached."""
        return ()

    def guess_for_any(self, changed: Sequence[str]) -> Iterable[Link]:
        """Yield guesses that hold whatever a change reaches. `changed` has a node for each file."""
        return ()

    def guess_for_text(self, edited: Sequence[str]) -> Iterable[Link]:
        """Yield guesses for some edited files that hold even if no code in them has changed."""
        return ()

    def scanned(self, path: str) -> Any:
        """Return what `scan` does, from the stored graph if it has that."""
        if path not in self._scans:
            found = self.suite.stored.scans.get(path) if self.suite.stored else None
            self._scans[path] = self.scan(path) if found is None else found.get(type(self).__name__)
        return self._scans[path]

    def surveyed(self, path: str) -> Any:
        """Return what `survey` does, from the stored graph if it has that."""
        found = self.suite.stored.surveys.get(path) if self.suite.stored else None
        return self.survey(path) if found is None else found.get(type(self).__name__)

    def link(self, source: str, target: str, reason: str | None = None) -> Link:
        """Return a link. One with a reason is a guess, and the user is told if it adds a test."""
        certainty: Certainty = "possible" if reason else "inferred"
        return Impacts(source, target, self.KIND, certainty, None, None, detail=reason)

    def to_places(self, places: Iterable[Place], target: str, reason: str) -> Iterator[Link]:
        """Yield a guess for each of some places in the code."""
        for node, path, line, _ in places:
            if node not in self.finished:
                yield Impacts(node, target, self.KIND, "possible", path, line, detail=reason)

    def to_tests(self, paths: Iterable[str], target: str, reason: str | None) -> Iterator[Link]:
        """Yield links that select files, and lead no further."""
        new = filterfalse(self.reached.__contains__, paths) if reason else paths
        return (self.link(path, target, reason)._replace(passive=True) for path in new)


def find_signs(ways: Sequence[Way], node: str, links: Sequence[Link]) -> Signs:
    """Return the signs that all the ways find at a node."""
    return {
        place: tuple(sorted(signs))
        for place, way in enumerate(ways)
        if (found := way.find_signs(node, links)) and (signs := set(found))
    }


def merge_signs(parts: Iterable[Signs]) -> Signs:
    """Return the signs of a node, from those of the parts of its links."""
    merged: Signs = {}
    for part in parts:
        for way, signs in part.items():
            merged[way] = tuple(sorted({*merged[way], *signs})) if way in merged else signs
    return merged


def is_registration(link: Link) -> bool:
    """Return whether a link is the graph's guess that a decorated symbol's file calls it."""
    is_own_file = link.source == split_id(link.target)[0] != link.target
    return is_own_file and (link.kind, link.certainty) == ("reference", "possible")
