"""Walks from what a question names or says, and keeps the paths that cover most of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from codegraph.model import Trace
from codegraph.model.knowledge import Hop
from codegraph.search.passages import Fit, Fits, Passages
from codegraph.search.question import Question
from codegraph.search.web import SAYS, Node, Way, Web

_MEANING = "?meaning"
_FIRST_PASSAGES, _BEAM = 20, 8
_LEAST_COVERED = 0.35  # Of the question, for a text that it does not name to bear on it.
_LEAST_WORTH = 0.5  # Of the best path's.
_NO_GAIN = 0.85
_WORTH_OF_GUESS = 0.6
_SURE_MEANING = 0.45
_MOST_PEOPLE = 4


class Path(NamedTuple):
    """`behind` are the documents and traces that it rests on."""

    hops: tuple[Hop, ...]
    nodes: tuple[Node, ...]
    fit: Fit
    weight: float
    behind: tuple[str | Trace, ...] = ()

    @property
    def score(self) -> float:
        return round(self.weight * sum(self.fit.values()), 6)

    def then(self, way: Way) -> "Path":
        fit = self.fit | {key: max(worth, self.fit.get(key, 0)) for key, worth in way.fit.items()}
        gains = not self.hops or sum(fit.values()) > 1.02 * sum(self.fit.values())
        hops = self.hops[:-1] if self.hops and self.hops[-1].type == SAYS else self.hops
        behind = way.to if isinstance(way.to, Trace) else way.document
        return Path(
            (*hops, *way.hops),
            (*self.nodes, way.to),
            fit,
            self.weight * way.weight * (1 if gains else _NO_GAIN),
            (*self.behind, *filter(None, [behind])),
        )


_NOWHERE = Path((), (), {}, 1)


class Walk:
    def __init__(self, question: Question, passages: Passages, fits: Fits, web: Web) -> None:
        self._question, self._passages, self._fits, self._web = question, passages, fits, web
        self.named = list(question.named(passages.library))
        # "Shipping Service" is unknown as a whole, whatever is said of other services.
        names = (set(fits.terms.count(name)) for name in question.proper_names())
        self._unknown = {stem for name in names if name & fits.unknown for stem in name}

    def _covers(self, stems: Iterable[str]) -> bool:
        rarity = self._fits.rarity
        found = sum(rarity[s] for s in stems if s in rarity and s not in self._unknown)
        return bool(found) and found >= _LEAST_COVERED * sum(sorted(rarity.values())[-8:])

    def paths(
        self, traces: Iterable[Trace], meant: Sequence[tuple[float, Node]], depth: int
    ) -> list[Path]:
        """The best first. `meant` are near the question in meaning, each with its similarity."""
        found = [*self._by_words(traces), *self._by_meaning(meant)]
        frontier = [*self._by_name()]
        starts = len(frontier)
        for hop in range(depth):
            longer = [each for path in frontier for each in self._longer(path)]
            frontier = self._best([*longer, *([] if hop else found)])[: _BEAM + starts]
            found += longer
        sure: set[Node] = {node for node, _, is_sure in self.named if is_sure}
        sure |= {node for similarity, node in meant if similarity >= _SURE_MEANING}
        bearing = (p for p in found if p.hops and (p.nodes[0] in sure or self._covers(p.fit)))
        return self._best(bearing)

    def _by_name(self) -> Iterator[Path]:
        for node, name, is_sure in self.named:
            yield Path((), (node,), self._fits.of_text(name), 1 if is_sure else _WORTH_OF_GUESS)

    def _by_words(self, traces: Iterable[Trace]) -> Iterator[Path]:
        ways = (
            *map(self._web.to_passage, self._fits.best[:_FIRST_PASSAGES]),
            *map(self._web.to_trace, traces),
        )
        return (_NOWHERE.then(way) for way in ways)

    def _by_meaning(self, meant: Sequence[tuple[float, Node]]) -> Iterator[Path]:
        whole = sum(self._fits.rarity.values())
        for similarity, node in meant:
            fit = {_MEANING: whole * similarity**2 / 2}
            if not isinstance(node, str):
                web = self._web
                way = web.to_passage(node) if isinstance(node, int) else web.to_trace(node)
                yield Path((), (), fit, 1).then(way)
            elif not self.named:
                yield from self._longer(Path((), (node,), fit, 1))

    def _longer(self, path: Path) -> Iterator[Path]:
        for way in self._web.ways(path.nodes[-1], path.fit):
            is_back = any(
                hop.source == way.hops[-1].source and hop.to == way.hops[-1].to for hop in path.hops
            )
            if way.to not in path.nodes and not is_back:
                yield path.then(way)

    def _best(self, paths: Iterable[Path]) -> list[Path]:
        """One for each last step, the shortest of equals."""
        best: dict[object, Path] = {}
        for path in sorted(paths, key=lambda each: (-each.score, len(each.hops))):
            best.setdefault((path.nodes[-1], path.hops[-1].source), path)
        return list(best.values())

    def chosen(self, paths: Sequence[Path], most_sources: int) -> list[tuple[Hop, ...]]:
        """Each adds a source or a relationship, and none is the start of another."""
        kept: list[tuple[Hop, ...]] = []
        sources: set[str] = set()
        for path in paths:
            if path.score < _LEAST_WORTH * paths[0].score:
                break
            hops = self._with_people(path)
            new = {hop.source for hop in hops} - sources
            is_news = new or any(_relates(h) and all(h not in k for k in kept) for h in hops)
            if is_news and (not kept or len(sources | new) <= most_sources):
                sources |= new
                at = next((at for at, each in enumerate(kept) if _starts(hops, each)), len(kept))
                kept[at : at + 1] = [hops]
        return kept

    def _with_people(self, path: Path) -> tuple[Hop, ...]:
        """Where it is asked who, those behind its first record come first."""
        for behind in path.behind if self._question.asks_who else ():
            if credits := self._web.credits(behind)[:_MOST_PEOPLE]:
                first, record = path.hops[0], credits[0].to
                if any(hop.from_ == record for hop in path.hops) or behind != path.behind[0]:
                    is_first = first.from_ == record
                    return (*credits, *path.hops) if is_first else (*path.hops, *credits)
                named = Hop(from_=record, type="MENTIONS", to=first.from_, source=first.source)
                return (*credits, named, *path.hops)
        return path.hops


def _relates(hop: Hop) -> bool:
    return hop.type not in (SAYS, "MENTIONS", "DESCRIBES", "LINKS_TO", "EXPLAINS")


def _starts(hops: Sequence[Hop], shorter: Sequence[Hop]) -> bool:
    return len(shorter) <= len(hops) and all(
        one == other or (other.type == SAYS and one.source == other.source)
        for one, other in zip(hops, shorter, strict=False)
    )
