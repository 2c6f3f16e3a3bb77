"""The whole graph of a snapshot, put together from the files' shares as far as it is read."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress, count
from operator import itemgetter
from typing import Any

from codegraph.graph.schema import CodeFile, DependsOn, Impacts, Link, label_of, path_of
from codegraph.graph.shares import Part, best_of
from codegraph.graph.stored.lines import LineIds
from codegraph.model.graph import ExportLevel
from codegraph.model.graph_tables import EdgeColumns, Shape

DEFINES = "DEFINES"

GroupKey = tuple[Part, str, str]
"""A part of a file's share, and the labels of the sources and targets of some of its links."""

Group = tuple[list[Any], ...]
"""Links as columns: the distinct sources, targets and details, then each link's position in those
three, and the id of its line.
"""

_PATH, _IS_DEPENDENCY = 2, 3  # Positions in a link's details.
_DEFINITIONS: tuple[Part, ...] = ("definitions",)
_PARTS: dict[ExportLevel, tuple[Part, ...]] = {
    "symbol": ("symbol",),
    "file": ("file",),
    "all": ("symbol", "file"),
}


def pack_groups(share: Mapping[Part, list[Link]], lines: LineIds) -> dict[GroupKey, Group]:
    """Group one file's share by the labels of its links' ends."""
    label, grouped = cache(label_of), dict[GroupKey, list[Link]]()
    for part, links in share.items():
        for link in sorted(links, key=itemgetter(0, 1, 2)):
            grouped.setdefault((part, label(link.source), label(link.target)), []).append(link)
    return {key: _pack(links, lines) for key, links in grouped.items()}


def _pack(links: Sequence[Link], lines: LineIds) -> Group:
    sources, targets, details = tables = dict[str, int](), dict[str, int](), dict[Any, int]()
    positions = (
        [sources.setdefault(link.source, len(sources)) for link in links],
        [targets.setdefault(link.target, len(targets)) for link in links],
        [details.setdefault(_details_of(link), len(details)) for link in links],
    )
    return *map(list, tables), *positions, [lines.id_of(link.path, link.line) for link in links]


def _details_of(link: Link) -> tuple[Any, ...]:
    return *link[2:5], isinstance(link, DependsOn), *link[6:]


def _link(source: str, target: str, details: tuple[Any, ...], line: int | None) -> Link:
    edge = DependsOn if details[_IS_DEPENDENCY] else Impacts
    return tuple.__new__(edge, (source, target, *details[:3], line, *details[4:]))


class WholeGraph:
    """All nodes and edges of a snapshot: one link for each source, target and kind.

    `paths` are the files that have facts, in order. `keys` has the groups of each, and `load`
    gives one group. This is the `CodeTables` of a query.
    """

    def __init__(
        self,
        paths: Sequence[str],
        keys: Mapping[str, Iterable[GroupKey]],
        load: Callable[[str, GroupKey], Group],
        lines: LineIds,
    ) -> None:
        self.paths, self._load, self._lines = paths, cache(load), lines
        self._groups: dict[tuple[str, str], list[tuple[str, GroupKey]]] = {}
        for path in paths:
            for key in keys.get(path, ()):
                self._groups.setdefault(key[1:], []).append((path, key))
        self._ids: dict[str, set[str]] = {}
        self._label_of = cache(label_of)

    def label_of(self, node: str) -> str:
        return self._label_of(node)

    def path_of(self, node: str) -> str | None:
        return path_of(node)

    def __contains__(self, node: object) -> bool:
        return isinstance(node, str) and node in self.ids(self._label_of(node))

    def labels(self) -> Collection[str]:
        return {CodeFile.__name__, *chain.from_iterable(self._groups)}

    def ids(self, label: str) -> Collection[str]:
        if label not in self._ids:
            found = self._ids[label] = set(self.paths if label == CodeFile.__name__ else ())
            for labels, groups in self._groups.items():
                for end in (end for end in (0, 1) if labels[end] == label):
                    found.update(*(self._load(*group)[end] for group in groups))
        return self._ids[label]

    def shapes(self) -> Collection[Shape]:
        found = set()
        for (source, target), groups in self._groups.items():
            parts = {key[0] for _, key in groups}
            if "definitions" in parts:
                found.add(Shape(DEFINES, source, target))
            if parts != {"definitions"}:
                found.add(Shape(DependsOn.TYPE, source, target))
                found.add(Shape(Impacts.TYPE, target, source))
        return found

    def edges(self, shape: Shape) -> EdgeColumns:
        if shape.type == DEFINES:
            return self._merge(_DEFINITIONS, shape.source, shape.target)
        if shape.type == Impacts.TYPE:
            links = self._merge(_PARTS["all"], shape.target, shape.source)
            return links._replace(sources=links.targets, targets=links.sources)
        links = self._merge(_PARTS["all"], shape.source, shape.target)
        return _filter(links, list(map(itemgetter(_IS_DEPENDENCY), links.details)))

    def links(self, level: ExportLevel) -> Iterator[Link]:
        """Yield the links at a level of detail."""
        return self._links_in(_PARTS[level])

    def definitions(self) -> Iterator[Link]:
        """Yield a link from each file or class to each symbol that it defines."""
        return self._links_in(_DEFINITIONS)

    def count_links(self) -> int:
        return sum(len(self._merge(_PARTS["all"], *labels).sources) for labels in self._groups)

    def _links_in(self, parts: Collection[Part]) -> Iterator[Link]:
        for labels in self._groups:
            yield from map(_link, *self._merge(parts, *labels))

    def _merge(self, parts: Collection[Part], source: str, target: str) -> EdgeColumns:
        """Join the groups between two labels. Only a few links take a step in Python."""
        columns: tuple[list[Any], ...] = [], [], [], []
        groups_of_source, edited = Counter[str](), self._lines.edited
        for path, key in self._groups.get((source, target), ()):
            if key[0] in parts:
                group = self._load(path, key)
                sources, _, details, _, _, positions, lines = group
                groups_of_source.update(sources)
                for at in range(3):
                    columns[at].extend(map(group[at].__getitem__, group[at + 3]))
                if edited and any(each[_PATH] in edited for each in details):
                    paths = (details[position][_PATH] for position in positions)
                    lines = list(map(self._lines.line_of, paths, lines))
                columns[3].extend(lines)
        shared = {source for source, groups in groups_of_source.items() if groups > 1}
        return _without_repeats(EdgeColumns(*columns), shared)


def _without_repeats(links: EdgeColumns, sources: Collection[str]) -> EdgeColumns:
    """Keep the best of each link that several groups have. Only those from `sources` may repeat."""
    if not sources:
        return links
    may_repeat = list(map(sources.__contains__, links.sources))
    rows, found = compress(count(), may_repeat), map(_link, *_filter(links, may_repeat))
    candidates = dict(zip(rows, found, strict=True))
    best, is_kept = set(map(id, best_of(candidates.values()))), [True] * len(links.sources)
    for row, link in candidates.items():
        is_kept[row] = id(link) in best
    return _filter(links, is_kept)


def _filter(links: EdgeColumns, is_kept: Sequence[bool]) -> EdgeColumns:
    if all(is_kept):
        return links
    return EdgeColumns._make(list(compress(column, is_kept)) for column in links)
