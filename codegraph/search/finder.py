"""One ranking, from keywords and from meaning."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from codegraph import words
from codegraph.index.ids import split_id
from codegraph.index.story_words import StoryWords
from codegraph.model import Entity, Match, Rule
from codegraph.search import keywords
from codegraph.search.documents import Document, Documents, of_entity, of_rule
from codegraph.search.embedding import ModelUnavailable
from codegraph.search.vectors import Vectors
from codegraph.sources.traces import Traces
from codegraph.text import one_line

_CANDIDATES = 60
_LONGEST_QUERY = 4000
_FUSION = 20  # In reciprocal rank fusion, how little the first places count above the next.


class Finder:
    def __init__(
        self,
        traces: Traces,
        stories: StoryWords,
        rules: Sequence[Rule],
        entities: Iterable[Entity],
        vectors: Vectors | None,
        warn: Callable[[str], None],
    ) -> None:
        self._traces, self._documents = traces, Documents(traces, stories)
        self._few = [*map(of_rule, rules), *map(of_entity, entities)]
        self._vectors, self._warn = vectors, warn

    def embeddable(self) -> Iterator[Document]:
        """Names are found by their words. It is prose that has other ways to say a thing."""
        return chain(self._few, self._documents.every_trace())

    def ranked(self, text: str, most: int) -> list[tuple[float, Document]]:
        """At least the best `most`, where there are so many."""
        text, most = text[:_LONGEST_QUERY], max(most, _CANDIDATES)
        wanted = words.telling(text)
        if not wanted:
            return []
        stems, documents = keywords.stems_of(wanted), self._documents
        found = (*documents.traces_with(wanted, most), *documents.symbols_with(text, stems, most))
        pool = {document.id: document for document in (*found, *self._few)}
        by_words = keywords.ranked(list(pool.values()), stems)
        by_meaning = self._by_meaning(text, most)
        return _fused([d for _, d in by_words], by_meaning) if by_meaning else by_words

    def _by_meaning(self, text: str, most: int) -> list[Document]:
        if self._vectors is None:
            return []
        try:
            visible = self._vectors.catch_up(self.embeddable(), however_many=False)
            return self._vectors.nearest(text, visible, most)
        except ModelUnavailable as reason:
            self._warn(f"searching by keywords alone: {reason}.")
            return []

    def match(self, score: float, document: Document) -> Match:
        text, path, line = document.wording.title, None, None
        if document.label == "Symbol":
            path, text = split_id(document.id)
            line = self._traces.locator.files.outline(path).definitions[text].line
        elif document.label == "Trace" and (found := self._traces.find(document.id)):
            trace = self._traces.of(found)
            why = trace.justification if (trace.justification or "") not in text else None
            avoid = "AVOID: " * (trace.status == "anti-pattern")
            text = avoid + (f"{text.rstrip('.')}. {why}" if why else text)
            if trace.anchors:
                path, line = trace.anchors[0].path, trace.anchors[0].line
        return Match(
            id=document.id,
            label=document.label,
            text=one_line(text),
            score=round(score, 4),
            path=path,
            line=line,
        )


def _fused(by_words: list[Document], by_meaning: list[Document]) -> list[tuple[float, Document]]:
    def worth(ranking: list[Document]) -> dict[str, float]:
        return {each.id: _FUSION / (_FUSION + place) for place, each in enumerate(ranking)}

    said, meant = worth(by_words), worth(by_meaning)
    scored = {
        # A symbol has no vector, so its words speak for part of that too.
        each.id: (
            said.get(each.id, 0) * (1.5 if each.label == "Symbol" else 1) + meant.get(each.id, 0),
            each,
        )
        for each in (*by_words, *by_meaning)
    }
    return sorted(scored.values(), key=lambda each: (-each[0], each[1].id))
