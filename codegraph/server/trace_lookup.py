"""Looks up recorded traces on the server, which has no code: an anchor keeps its given id."""

import re
from collections.abc import Iterable, Sequence

from codegraph.base import words
from codegraph.base.errors import UserError
from codegraph.graph.schema import split_id
from codegraph.knowledge.new_entries import checked_text
from codegraph.memory import entries, search_keys
from codegraph.memory.entries import TraceEntry
from codegraph.memory.payloads import StoredAnchor, StoredSource
from codegraph.model.traces import Anchor, Constraint, Quote, Source, Trace
from codegraph.search import keywords
from codegraph.search.searchable_items import Findable
from codegraph.server.memory import ServedMemory
from codegraph.traces.lookup import BaseTraces
from codegraph.traces.votes import confidence

_CANDIDATES, _MAX_PER_PLACE, _MAX_PLACES = 30, 30, 200


class ServedTraces(BaseTraces):
    """The recorded traces that one reader sees on the server."""

    memory: ServedMemory

    def __init__(self, memory: ServedMemory) -> None:
        super().__init__(memory)

    def find(self, trace_id: str) -> TraceEntry | None:
        entry = self.memory.get(trace_id)
        return entry if entries.TRACE.matches(entry) else None

    def get(self, trace_id: str) -> Trace | None:
        entry = self.find(trace_id)
        return self.from_entry(entry) if entry else None

    def from_entry(self, entry: TraceEntry) -> Trace:
        payload, votes = entry.payload, self.votes.votes([entry.id], ())
        source = payload.get("source") or StoredSource(kind="recorded", ref=payload["head"])
        places = (anchor["id"] for anchor in payload["anchors"])
        return Trace(
            id=entry.id,
            intent=payload["intent"],
            constraints=tuple(Constraint(**each) for each in payload["constraints"]),
            action=payload["action"],
            justification=payload["justification"],
            concepts=tuple(payload["concepts"]),
            source=Source(**source),
            agent=entry.owner,
            status=self._status([entry.id], votes, entry.owner),
            confidence=confidence(votes),
            anchors=tuple(Anchor(id=node, path=split_id(node)[0], line=None) for node in places),
            created=entry.created,
            votes=tuple(votes),
            quotes=tuple(
                Quote(author=c["author"], text=c["body"]) for c in payload.get("thread", ())
            ),
            rule=payload["lesson"]["id"] if "lesson" in payload else None,
        )

    def at(self, targets: Iterable[str]) -> list[Trace]:
        """Return the traces on these files, folders or symbols, by confidence and then age."""
        keys: list[str] = []
        for target in map(_without_line, targets):
            within = (search_keys.ON + target + separator for separator in ("::", ".", "/"))
            named = self.memory.keys_starting(
                f"{search_keys.NAMED}{search_keys.short_name(target)} "
            )
            keys += [search_keys.ON + target, *self.memory.keys_starting(*within)]
            keys += (key for key in named if key.endswith((f"::{target}", f".{target}")))
        near = entries.TRACE.filter(self.memory.find_by_keys(keys[:_MAX_PLACES], _MAX_PER_PLACE))
        self.votes.prefetch(entry.id for entry in near)
        found = map(self.from_entry, near)
        return sorted(found, key=lambda trace: (trace.confidence, trace.created), reverse=True)

    def find_on_nodes(self, nodes: Iterable[str], *, limit: int | None = None) -> list[Trace]:
        return self.at(nodes)[:limit]

    def relevant_to(self, task: str) -> list[Trace]:
        """Return the traces for a task, taking keyword and semantic matches in turn."""
        if not (wanted := words.content_words(task)):
            return []
        pool = {
            e.id: e
            for e in self.memory.matching(words.fts_queries(wanted), _CANDIDATES, entries.TRACE)
        }
        items = [
            Findable(k, "Trace", search_keys.trace_search_text(e.payload)) for k, e in pool.items()
        ]
        by_words = [pool[d.id] for _, d in keywords.rank_items(items, words.stems(wanted))]
        by_meaning = (
            self.memory.find_similar(task, _CANDIDATES, entries.TRACE)
            if self.memory.has_semantic_search
            else []
        )
        in_turn = sorted((*enumerate(by_words), *enumerate(by_meaning)), key=lambda each: each[0])
        best = list({entry.id: entry for _, entry in in_turn}.values())[:_CANDIDATES]
        return list(map(self.from_entry, best))


def _without_line(target: str) -> str:
    return re.sub(r":\d+$", "", target.strip().removeprefix("./")).rstrip("/")


def node_of(target: str) -> str:
    """Return the id of a file or symbol. Only its form can be checked."""
    node = _without_line(checked_text(target, "target", 500))
    if node.startswith(("/", "..")) or "\n" in node or not re.search(r"[./]", split_id(node)[0]):
        raise UserError(
            f"The server has no code, and cannot look {node!r} up.",
            hint="Give a path from the repository's root, or path::Symbol.",
        )
    return node


def anchors_on(nodes: Sequence[str]) -> list[StoredAnchor]:
    if len(nodes) > _MAX_PLACES:
        raise UserError(f"The targets are {len(nodes)} places, and the most is {_MAX_PLACES}.")
    return list(map(anchor_on, dict.fromkeys(nodes)))


def anchor_on(node: str) -> StoredAnchor:
    return {"id": node, "prints": [], "line": [], "twins": [], "committed": True}
