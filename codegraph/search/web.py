"""The ways from one thing to the next: through documents, statements, traces, people and code."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from codegraph.index.graph import Graph
from codegraph.index.ids import ENTITY_PREFIX, path_of, split_id
from codegraph.index.linker import Budget, Link
from codegraph.model import Trace
from codegraph.model.knowledge import Hop
from codegraph.search.passages import Fit, Fits, Passages
from codegraph.search.question import Question
from codegraph.sources.brain import Brain
from codegraph.sources.documents.authors import Credit, credits_of
from codegraph.sources.documents.library import Fact, where
from codegraph.sources.documents.links import Spot, slug
from codegraph.sources.documents.predicates import NEEDS
from codegraph.sources.documents.sentences import Sentence, sentences, spans
from codegraph.sources.people import People
from codegraph.sources.traces import Traces
from codegraph.text import one_line, shortened

Node = int | str | Trace
"""A passage, the id of an entity or of code, or a trace."""

SAYS = "SAYS"
IMPACT = "?impact"  # Stands in a fit beside the words, as do a type and `_REASON`.
_REASON = "?reason"
_LONGEST_QUOTE = 400
_MOST_OF_A_KIND, _MOST_IN_A_SECTION, _MOST_SHARING = 4, 2, 8
_MOST_FILES, _MOST_USES = 60, 1500
# How much of a path's worth is left after each kind of step.
_BY_LINK, _BY_DEFINITION, _BY_MENTION, _BY_FACT, _BY_CODE, _BY_COMMIT = (
    0.92,
    0.92,
    0.8,
    0.97,
    0.9,
    0.8,
)
_ASIDE = 0.93  # For leaving a passage by another sentence than the one that fits.
_LAPSED = 0.85


class Way(NamedTuple):
    """`hops` lead `to` a node. A way out of a passage takes the place of its SAYS."""

    hops: tuple[Hop, ...]
    to: Node
    fit: Fit
    weight: float
    document: str | None = None


class Web:
    """As one question sees it: only the ways that may bear on it are followed."""

    def __init__(
        self,
        question: Question,
        passages: Passages,
        fits: Fits,
        graph: Graph,
        brain: Brain,
        traces: Traces,
        people: People,
    ) -> None:
        self._question, self._passages, self._fits = question, passages, fits
        self._graph, self._brain, self._traces, self._people = graph, brain, traces, people
        self._library = passages.library
        # What it is worth to be the kind of thing that is asked for.
        self._wanted = max(fits.rarity.values(), default=1)
        self._said: dict[int, Way] = {}
        self._from_thing: dict[str, list[Way]] = {}

    def ways(self, node: Node, have: Fit) -> Iterable[Way]:
        """`have` is what the path has found so far, so that the rest can be looked for."""
        if isinstance(node, int):
            return self._from_passage(node, have)
        if isinstance(node, Trace):
            return self._from_trace(node)
        if node not in self._from_thing:
            self._from_thing[node] = [*self._stated(node), *self._through_code(node)]
        return (*self._from_thing[node], *self._written_of(node, have))

    def name(self, node: str) -> str:
        entity = self._brain.recorded.get(node)
        return entity.name if entity else self._library.name_of(node)

    # Passages

    def _best_sentence(self, at: int) -> Sentence:
        passage = self._passages.every[at]
        every = list(sentences(passage.text, passage.line)) or [
            Sentence(passage.text, passage.line)
        ]
        return max(every, key=lambda each: sum(self._fits.of_text(each.text).values()))

    def _sentence_at(self, at: int, line: int, holding: str = "") -> str:
        passage = self._passages.every[at]
        here = [
            s.text for s in sentences(passage.text, passage.line) if s.line <= line <= s.last_line
        ]
        return _quoted(max(here or [passage.text], key=lambda text: holding in text))

    def to_passage(self, at: int) -> Way:
        if at not in self._said:
            passage, best = self._passages.every[at], self._best_sentence(at)
            name, source = self._passages.name(passage.spot), where(passage.source, best.line)
            hop = Hop(from_=name, type=SAYS, to=_quoted(best.text), source=source)
            fit = self._fits.of.get(at, {}) | self._as_reason(passage.source)
            self._said[at] = Way((hop,), at, fit, self._standing(passage.source), passage.source)
        return self._said[at]

    def _as_reason(self, source: str) -> Fit:
        is_wanted = self._question.asks_why and "decision" in self._library.documents[source]
        return {_REASON: self._wanted / 2} if is_wanted else {}

    def _standing(self, source: str) -> float:
        return 1 if self._library.links.status(source) in (None, "accepted") else _LAPSED

    def _best_of(self, candidates: Iterable[int], have: Fit, most: int) -> list[int]:
        def gain(at: int) -> float:
            fit = self._fits.of.get(at, {})
            return round(sum(max(0, worth - have.get(s, 0) / 1.2) for s, worth in fit.items()), 6)

        return sorted(candidates, key=lambda at: -gain(at))[:most]

    def _from_passage(self, at: int, have: Fit) -> Iterator[Way]:
        passage, best = self._passages.every[at], self._best_sentence(at)
        source, here = passage.source, self._passages.name(passage.spot)
        last_line = passage.line + passage.text.count("\n")

        def leaving(kind: str, to: str, line: int, holding: str = "") -> tuple[Hop, float]:
            text = (
                self._sentence_at(at, line, holding) if passage.line <= line <= last_line else None
            )
            hop = Hop(from_=here, type=kind, to=to, source=where(source, line), text=text)
            return hop, 1 if best.line <= line <= best.last_line else _ASIDE

        said = self._library.documents[source]
        for link in said["links"]:
            is_here = passage.line <= link["line"] <= last_line or link["type"] != "LINKS_TO"
            spot = self._library.links.target(link, source) if is_here else None
            if spot and spot != passage.spot:
                hop, weight = leaving(link["type"], self._passages.name(spot), link["line"])
                for there in self._best_of(self._passages.under(spot), have, _MOST_IN_A_SECTION):
                    way = self.to_passage(there)
                    yield way._replace(hops=(hop, *way.hops), weight=way.weight * weight * _BY_LINK)
        for name, line in self._names_in(at):
            hop, weight = leaving("MENTIONS", name, line, name)
            for way in self._about(name, have):
                if way.to != at:
                    yield way._replace(hops=(hop, *way.hops), weight=way.weight * weight)
        for node, line in self._code_in(at):
            hop, weight = leaving("MENTIONS", node, line, split_id(node)[1].rpartition(".")[2])
            yield Way((hop,), node, self._fits.of_text(node.rpartition("/")[2]), weight * _BY_FACT)

    def _names_in(self, at: int) -> Iterator[tuple[str, int]]:
        """Its code spans, the titles of other documents that it has, and what its section is of."""
        passage = self._passages.every[at]
        found = dict(reversed(list(spans(passage.text, passage.line))))
        for word in re.finditer(r"\b[A-Z]\w+", passage.text):
            if slug(word[0]) in self._titled:
                found.setdefault(word[0], passage.line + passage.text.count("\n", 0, word.start()))
        if described := self._passages.section(passage.spot)["describes"]:
            found.setdefault(described, self._best_sentence(at).line)
        return iter(found.items())

    def _code_in(self, at: int) -> Iterable[tuple[str, int]]:
        """All that a decision record names goes with each of its passages."""
        passage = self._passages.every[at]
        if not self._follows_code:
            return ()
        if "decision" in self._library.documents[passage.source]:
            named = list(self._library.mentions(passage.source))
        else:
            meant = (
                (self._library.code_in(passage.source, n), line) for n, line in self._names_in(at)
            )
            named = [(node, line) for node, line in meant if node]
        return dict(reversed(named)).items()

    @cached_property
    def _follows_code(self) -> bool:
        question = self._question
        asks_where = re.search(r"(?i)\b(?:code|functions?|class|files?|modules?)\b", question.text)
        return bool(question.asks_impact or question.asks_who or question.asks_why or asks_where)

    @cached_property
    def _titled(self) -> dict[str, Spot]:
        titles = ((said["title"], source) for source, said in self._library.documents.items())
        return {slug(title): Spot(source) for title, source in titles if " " not in title}

    @cached_property
    def _described(self) -> dict[str, list[tuple[str, Spot]]]:
        """By the last part of the name."""
        found: dict[str, list[tuple[str, Spot]]] = {}
        for source, said in self._library.documents.items():
            for at, section in enumerate(said["sections"]):
                if name := section["describes"]:
                    found.setdefault(name.rpartition(".")[2], []).append((name, Spot(source, at)))
        return found

    def _describing(self, name: str) -> list[Spot]:
        named = self._described.get(name.rpartition(".")[2], ())
        found = [
            s for own, s in named if f".{own}".endswith(f".{name}") or name.endswith(f".{own}")
        ]
        found += filter(None, [self._titled.get(slug(name))] * name[:1].isupper())
        return found if len(found) <= _MOST_IN_A_SECTION else []

    def _about(self, name: str, have: Fit, shown: str | None = None) -> Iterator[Way]:
        """To the passages that describe a name, and to the few others that have it."""
        describing = [at for spot in self._describing(name) for at in self._passages.under(spot)]
        sharing = self._passages.saying(name if shown else f"{name}`")
        is_telling = shown or len(sharing) <= _MOST_SHARING
        for kind, weight, found, most in (
            ("DESCRIBES", _BY_DEFINITION, describing, _MOST_IN_A_SECTION),
            ("MENTIONS", _BY_MENTION, sharing if is_telling else (), _MOST_OF_A_KIND),
        ):
            for at in self._best_of(found, have, most):
                way = self.to_passage(at)
                hop = way.hops[0]._replace(type=kind, to=shown or name, text=way.hops[0].to)
                if kind == "MENTIONS":
                    hop = self._at_mention(hop, at, name)
                yield way._replace(hops=(hop,), weight=way.weight * weight)

    def _at_mention(self, hop: Hop, at: int, name: str) -> Hop:
        passage = self._passages.every[at]
        every = sentences(passage.text, passage.line)
        naming = [each for each in every if name.casefold() in each.text.casefold()]
        if not naming or name.casefold() in (hop.text or "").casefold():
            return hop
        return hop._replace(
            source=where(passage.source, naming[0].line), text=_quoted(naming[0].text)
        )

    # Entities and code

    def _written_of(self, node: str, have: Fit) -> Iterator[Way]:
        path, symbol = split_id(node)
        if path_of(node) is None:
            return self._about(self.name(node), have, self.name(node))
        ways = self._about(symbol or path.rpartition("/")[2], have, node)
        return (way for way in ways if isinstance(way.to, int) and self._means(way.to, node))

    def _means(self, at: int, node: str) -> bool:
        source = self._passages.every[at].source
        return any(self._library.code_in(source, name) == node for name, _ in self._names_in(at))

    @cached_property
    def _facts_of(self) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self._library.facts:
            for end in (fact.subject, fact.object):
                found.setdefault(end, []).append(fact)
        return found

    def _as_asked(self, kind: str, *, is_backwards: bool) -> Fit:
        fit = {kind: self._wanted / 2} if kind in self._question.types else {}
        breaks = kind in NEEDS if is_backwards else kind == "IMPACTS"
        return fit | ({IMPACT: self._wanted} if breaks and self._question.asks_impact else {})

    def _stated(self, node: str) -> Iterator[Way]:
        for fact in self._facts_of.get(node, ()):
            held = self._passages.of[Spot(fact.source)]
            at = max(
                (a for a in held if self._passages.every[a].line <= fact.line), default=held[0]
            )
            hop, status = self._library.as_hop(fact), self._library.links.status(fact.source)
            text = f"({status}) " * (status not in (None, "accepted"))
            text += self._sentence_at(at, fact.line, hop.to)
            fit = self._fits.of_text(text) | self._as_reason(fact.source)
            fit |= self._as_asked(fact.type, is_backwards=node == fact.object)
            other = fact.object if node == fact.subject else fact.subject
            weight = _BY_FACT * self._standing(fact.source)
            yield Way((hop._replace(text=text),), other, fit, weight, fact.source)
        for link in self._brain.touching([node]):
            ends = {"from_": self.name(link.source), "to": self.name(link.target)}
            hop = Hop(**ends, type=link.type, source=link.id, text=_quoted(link.reason))
            fit = self._fits.of_text(" ".join((*ends.values(), link.type, link.reason)))
            fit |= self._as_asked(link.type, is_backwards=node == link.target)
            yield Way((hop,), link.target if node == link.source else link.source, fit, _BY_FACT)

    def _through_code(self, node: str) -> Iterator[Way]:
        if node.startswith(ENTITY_PREFIX) or node not in self._graph:
            return
        question = self._question
        if question.asks_why or question.asks_who:
            on_it = self._traces.on(self._graph.within(node), most=_MOST_SHARING)
            for trace in [t for t in on_it if t.source.kind != "document"][:_MOST_OF_A_KIND]:
                way = self.to_trace(trace)
                hop = way.hops[0]._replace(type="EXPLAINS", to=node, text=way.hops[0].to)
                yield way._replace(hops=(hop,))
        is_about_use = not question.types.isdisjoint(NEEDS)
        if question.asks_impact or is_about_use:
            budget = Budget(_MOST_FILES, _MOST_USES)
            inner = self._graph.within(node)[:_MOST_SHARING] if not split_id(node)[1] else [node]
            users = [link for each in inner for link in self._graph.dependents(each, budget)]
            yield from self._linked(node, users, "IMPACTS")
        if is_about_use and not question.asks_impact:
            yield from self._linked(node, self._graph.dependencies(node), "DEPENDS_ON")

    def _linked(self, node: str, links: Iterable[Link], kind: str) -> list[Way]:
        ways: dict[str, Way] = {}
        for link in links:
            other = link.source if kind == "IMPACTS" else link.target
            is_inside = other == node or other.startswith((f"{node}.", f"{node}::"))
            if link.path and link.certainty != "possible" and not is_inside:
                start = link.target if kind == "IMPACTS" else node
                hop = Hop(from_=start, type=kind, to=other, source=where(link.path, link.line))
                fit = self._fits.of_text(other.rpartition("/")[2])
                fit |= self._as_asked(kind, is_backwards=False)
                is_minor = link.kind == "import" or self._graph.is_test(link.path)
                way = Way((hop,), other, fit, _BY_CODE * (0.85 if is_minor else 1))
                ways.setdefault(other, way)
        ranked = sorted(
            ways.values(), key=lambda w: (-w.weight, -sum(w.fit.values()), w.hops[0].to)
        )
        return ranked[:_MOST_OF_A_KIND]

    # Traces and people

    def to_trace(self, trace: Trace) -> Way:
        told = " ".join(filter(None, (trace.justification, *(c.text for c in trace.constraints))))
        is_sourced = trace.is_mined or trace.source.kind == "review"
        name = "AVOID: " * (trace.status == "anti-pattern") + shortened(one_line(trace.intent), 100)
        source = (is_sourced and trace.source.ref) or trace.id
        hop = Hop(from_=name, type=SAYS, to=_quoted(told or trace.action), source=source)
        fit = self._fits.of_text(f"{trace.intent} {told}")
        if self._question.asks_why and trace.justification:
            fit[_REASON] = self._wanted / 2
        return Way((hop,), trace, fit, _BY_COMMIT if trace.is_mined else 1)

    def _from_trace(self, trace: Trace) -> Iterator[Way]:
        (said,) = self.to_trace(trace).hops
        for anchor in trace.anchors[:_MOST_IN_A_SECTION]:
            hop = said._replace(type="EXPLAINS", to=anchor.id, text=said.to)
            yield Way((hop,), anchor.id, self._fits.of_text(split_id(anchor.id)[1]), 1)

    def credits(self, behind: str | Trace) -> list[Hop]:
        """The people behind a document or a trace."""
        if isinstance(behind, str):
            said, name = self._library.documents[behind], self._library.title(behind)
            is_credited = said["people"] or "commit" in said or "origin" in said
            found = list(credits_of(said, self._people)) if is_credited else []
        else:
            (hop,) = self.to_trace(behind).hops
            name, found = hop.from_, self._behind(behind, hop.source)
        return [Hop(from_=c.name, type=c.type, to=name, source=c.source) for c in found]

    def _behind(self, trace: Trace, source: str) -> list[Credit]:
        if trace.is_mined:
            return [
                Credit(p.id, p.name, "AUTHORED", source) for p in self._people.of_commit(source)
            ]
        if trace.source.kind == "review":
            logins = (quote.author for quote in trace.quotes[:1] if quote.author)
            found = (p for login in logins for p in self._people.find(f"@{login}"))
            return [Credit(p.id, p.name, "REVIEWED", source) for p in found]
        return [Credit(trace.agent, trace.agent, "RECORDED", source)]


def _quoted(text: str) -> str:
    return shortened(one_line(text), _LONGEST_QUOTE)
