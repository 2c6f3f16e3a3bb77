"""The workspace's methods that find what bears on a text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from codegraph.errors import UserError
from codegraph.model import Context, SearchReport
from codegraph.workspace.given import listed
from codegraph.workspace.place import Place
from codegraph.workspace.readings import TreeReading

if TYPE_CHECKING:
    from codegraph.search.finder import Finder
    from codegraph.search.vectors import Vectors


class SearchMethods:
    _place: Place

    def search(self, text: str, *, limit: int = 10, semantic: bool | None = None) -> SearchReport:
        """Symbols, traces, active rules and entities, the best first. Any text is valid.

        It also goes by meaning if `semantic`, or by default where that extra is installed. The
        first such search downloads a model.
        """
        if limit < 1:
            raise UserError(f"The limit is {limit}, but must be 1 or more.")

        def work(reading: TreeReading) -> SearchReport:
            finder = _finder(reading, _vectors(reading, semantic))
            best = finder.ranked(text, limit)[:limit]
            return SearchReport(results=tuple(finder.match(*each) for each in best))

        return self._place.on_tree(work)

    def context(
        self,
        targets: Sequence[str] = (),
        *,
        task: str = "",
        budget: int = 6000,
        semantic: bool = False,
    ) -> Context:
        """Text for a model's prompt, of at most `budget` characters."""
        from codegraph.briefing.context import Briefing

        if budget < 1:
            raise UserError(f"The budget is {budget}, but must be 1 or more.")

        def work(reading: TreeReading) -> Context:
            if problem := reading.do_without_broken_memory():
                self._place.warn(problem)
            nodes = [node for target in listed(targets) for node in reading.targets.find(target)]
            finder, rules = _finder(reading, _vectors(reading, semantic)), reading.rulebook.active()
            return Briefing(
                reading.linked, reading.traces, reading.brain, finder, rules, nodes, task
            ).within(budget)

        return self._place.on_tree(work)


def embed_all(reading: TreeReading) -> None:
    if vectors := _vectors(reading, True):
        vectors.catch_up(_finder(reading, vectors).embeddable(), however_many=True)


def _finder(reading: TreeReading, vectors: "Vectors | None") -> "Finder":
    from codegraph.index.story_words import StoryWords
    from codegraph.search.finder import Finder

    stories, rules = StoryWords(reading.indexer.store), reading.rulebook.active()
    return Finder(
        reading.traces, stories, rules, reading.brain.recorded.values(), vectors, reading.place.warn
    )


def _vectors(reading: TreeReading, wanted: bool | None) -> "Vectors | None":
    from codegraph.search import vectors
    from codegraph.search.embedding import DEFAULT_MODEL

    place = reading.place
    if provided := place.fittings.embedder:  # Whoever gave it wants it used, in every ranking.
        return vectors.Vectors(place.vectors, provided, reading.indexer.progress, place.warn)
    if wanted and not vectors.is_installed():
        raise UserError("Search by meaning is not installed.", hint=vectors.INSTALL)
    if wanted is False or not vectors.is_installed():
        return None
    model = place.repository.preference("embedding", "model")
    if model == "off" and not wanted:
        return None
    named = DEFAULT_MODEL if model in (None, "", "off") else str(model)
    return vectors.Vectors(place.vectors, named, reading.indexer.progress, place.warn)
