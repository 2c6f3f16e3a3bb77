"""Turns links into the plain values that tables hold, and back."""

from collections.abc import Iterable, Sequence
from typing import Any

from codegraph.graph.schema import DependsOn, Impacts, Link
from codegraph.graph.stored.lines import LineIds


def pack_links(links: Iterable[Link], lines: LineIds, target: str = "") -> list[tuple[Any, ...]]:
    """Return links as plain tuples. What most have in common, such as `target`, is left out."""
    id_of = lines.id_of
    return [
        (
            link.source,
            None if link.target == target else link.target,
            link.path,
            id_of(link.path, link.line),
            (isinstance(link, DependsOn), *link[2:4], *link[6:]),
        )
        for link in links
    ]


def unpack_links(rows: Iterable[Sequence[Any]], lines: LineIds, target: str = "") -> list[Link]:
    edited, new = lines.edited, tuple.__new__
    return [
        new(
            DependsOn if rest[0] else Impacts,
            (
                *(source, to or target, rest[1], rest[2], path),
                lines.line_of(path, line) if path in edited else line,
                *rest[3:],
            ),
        )
        for source, to, path, line, rest in rows
    ]
