"""Lists the items that a reader may find. Hidden ones are left out, so they affect no score."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from codegraph.base import words
from codegraph.memory import entries
from codegraph.memory.entries import TraceEntry
from codegraph.memory.search_keys import SearchText, trace_search_text
from codegraph.model.knowledge import Entity
from codegraph.model.rules import Rule
from codegraph.traces.commit_search import CommitSearchIndex
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.lookup import Traces
from codegraph.traces.recorded import deduplicate_traces


class Findable(NamedTuple):
    """A trace, rule, entity, piece of code or passage, with the text that it is found by."""

    id: str
    label: str
    search_text: SearchText
    place: tuple[str, int] | None = None  # Of code, or of a document's passage.


def of_rule(rule: Rule) -> Findable:
    names = filter(None, (rule.forbid, rule.prefer, *rule.concepts))
    return Findable(rule.id, "Rule", SearchText(rule.text, " ".join(names)))


def of_entity(entity: Entity) -> Findable:
    body = " ".join((entity.label, *entity.properties.values(), *entity.reasons))
    return Findable(entity.id, entity.label, SearchText(entity.name, body))


class Candidates:
    """Finds the traces that are candidates for a search."""

    def __init__(self, traces: Traces, commit_words: CommitSearchIndex) -> None:
        self._traces, self._commit_words = traces, commit_words

    def traces_with(self, wanted: Sequence[str], limit: int) -> Iterator[Findable]:
        """Yield the newest `limit` traces for each of the words, and for their combinations."""
        queries = words.fts_queries(wanted)
        yield from map(
            _of_entry,
            deduplicate_traces(self._traces.memory.matching(queries, limit, entries.TRACE)),
        )
        commit_words, is_listed = self.commit_words(), cache(self._traces.shown.is_listed)
        rows = (islice(filter(is_listed, commit_words.matching(q)), limit) for q in queries)
        yield from map(self._of_commit, dict.fromkeys(chain.from_iterable(rows)))

    def commit_words(self) -> CommitSearchIndex:
        """Return the index of the commits' words, brought up to date."""
        self._commit_words.catch_up(
            lambda row: words.join_words(" ".join(self._of_commit(row).search_text))
        )
        return self._commit_words

    def traces_like(self, text: str, limit: int) -> Iterator[Findable]:
        """Yield all traces, except that a server gives only its `limit` nearest to the text."""
        yield from map(
            _of_entry,
            deduplicate_traces(self._traces.memory.find_similar(text, limit, entries.TRACE)),
        )
        rows = filter(self._traces.shown.is_listed, self._traces.history.tables.with_traces())
        yield from map(self._of_commit, rows)

    def _of_commit(self, row: CommitRow) -> Findable:
        commit = self._traces.history.info(row)
        texts = (commit.justification, commit.action, *(text for _, text in commit.constraints))
        body = " ".join(dict.fromkeys(filter(None, (*texts, *commit.concepts))))
        return Findable(commit.trace, "Trace", SearchText(commit.intent, body))


def _of_entry(entry: TraceEntry) -> Findable:
    return Findable(entry.id, "Trace", trace_search_text(entry.payload))
