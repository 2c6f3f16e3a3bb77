"""Stores each file's share of the whole graph's links, for exports, queries and counts."""

import marshal
from collections.abc import Iterator

from codegraph.graph.export import Level, levels_in, links_under
from codegraph.graph.schema import Link
from codegraph.graph.stored.dependents import pack_links, unpack_links
from codegraph.graph.stored.tables import Row, Table, Tables, freeze
from codegraph.graph.stored.tasks import TaskKind
from codegraph.model.graph import ExportLevel

_LISTED = Table("listed")  # By a level and a path.


class ListLinks(TaskKind):
    """Lists the links under each file, at each level."""

    DOING, BATCH_SIZE = "Linking", 8

    def run(self, subject: str) -> Iterator[Row]:
        graph = self.graph
        found = links_under(graph, subject) if graph.files.has_facts(subject) else {}
        for level in levels_in("all"):
            links = pack_links(found.get(level, ()), self.tables.lines)
            yield _LISTED, f"{level} {subject}", None, freeze(links) if links else None


def stored_links_under(tables: Tables, level: ExportLevel, path: str) -> dict[Level, list[Link]]:
    """Return what `links_under` gives for one level, or for all."""
    packed = {each: tables.get(_LISTED, f"{each} {path}") for each in levels_in(level)}
    return {
        each: unpack_links(marshal.loads(data), tables.lines) if data else []
        for each, data in packed.items()
    }
