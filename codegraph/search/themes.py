"""For a broad question: the communities among documents and entities."""

from collections.abc import Iterator
from typing import Any

import networkx

from codegraph.model.knowledge import Hop, Theme
from codegraph.search.passages import Passages
from codegraph.search.ways import SAYS
from codegraph.sources.documents.library import where
from codegraph.sources.documents.links import Spot
from codegraph.sources.documents.sentences import sentences
from codegraph.text import count, one_line, shortened

_MOST_THEMES, _MOST_MEMBERS, _MOST_HOPS = 8, 6, 2
_STATED, _LINKED, _MENTIONED = 3.0, 1.0, 0.2
_SHORTEST_SUMMARY, _LONGEST_SUMMARY = 40, 240


class Themes:
    def __init__(self, passages: Passages) -> None:
        self._passages, self._library = passages, passages.library
        self._graph = networkx.Graph()
        self._graph.add_nodes_from(self._library.documents)
        for one, other, weight, hop in self._edges():
            known = self._graph.get_edge_data(one, other, {"weight": 0, "hop": hop})
            self._graph.add_edge(one, other, weight=known["weight"] + weight, hop=known["hop"])

    def _edges(self) -> Iterator[tuple[str, str, float, Hop | None]]:
        library = self._library
        for fact in library.facts:
            yield fact.subject, fact.object, _STATED, library.as_hop(fact)
            yield from ((fact.source, end, _MENTIONED, None) for end in (fact.subject, fact.object))
        for source, said in library.documents.items():
            linked: dict[str, dict[str, Any]] = {}
            for link in said["links"]:
                spot = library.links.target(link, source)
                if spot and spot.source != source:
                    linked.setdefault(spot.source, link)
            for other, link in linked.items():
                one, at = library.title(source), where(source, link["line"])
                hop = Hop(from_=one, type=link["type"], to=library.title(other), source=at)
                # A table of contents says little of what belongs together.
                yield source, other, _LINKED / len(linked) ** 0.5, hop
            if "decision" in said:
                yield from (
                    (source, node, _MENTIONED, None) for node, _ in library.mentions(source)
                )

    def largest(self) -> Iterator[tuple[Theme, list[Hop]]]:
        """Each with the steps that show it."""
        graph = self._graph
        found = networkx.community.louvain_communities(graph, seed=0) if graph else []
        for members in sorted(map(sorted, found), key=lambda each: (-len(each), each))[
            :_MOST_THEMES
        ]:
            inside = set(members)
            weight = {
                node: round(sum(e["weight"] for o, e in graph[node].items() if o in inside), 6)
                for node in members
            }
            central = sorted(members, key=lambda node: -weight[node])
            yield self._theme(central, inside)

    def _theme(self, central: list[str], inside: set[str]) -> tuple[Theme, list[Hop]]:
        library = self._library
        documents = [node for node in central if node in library.documents]
        names = [
            library.title(n) if n in library.documents else library.name_of(n) for n in central
        ]
        edges = (e for n in central for o, e in sorted(self._graph[n].items()) if o in inside)
        hops = list(dict.fromkeys(e["hop"] for e in edges if e["hop"]))[:_MOST_HOPS]
        opening = self._opening(documents[0]) if documents else None
        others = len(central) - len(documents)
        sizes = [count(len(documents), "document")] * bool(documents)
        sizes += [count(others, "named thing")] * bool(others)
        shown = tuple(dict.fromkeys(names))[:_MOST_MEMBERS]
        summary = f"{', '.join(shown)} ({' and '.join(sizes)})."
        summary += f" {opening.to}" if opening else ""
        theme = Theme(
            name=library.title(documents[0]) if documents else names[0],
            summary=summary,
            size=len(central),
            members=shown,
        )
        return theme, [*filter(None, [opening]), *hops]

    def _opening(self, source: str) -> Hop | None:
        passages = (self._passages.every[at] for at in self._passages.of[Spot(source)])
        for text, line in (each for p in passages for each in sentences(p.text, p.line)):
            if len(text) >= _SHORTEST_SUMMARY:
                said = shortened(one_line(text), _LONGEST_SUMMARY)
                title = self._library.title(source)
                return Hop(from_=title, type=SAYS, to=said, source=where(source, line))
        return None
