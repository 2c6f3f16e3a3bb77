"""Stores each file's share of the whole graph's links, for exports, queries and counts."""

import marshal
from collections.abc import Iterator, Sequence

from codegraph.graph.shares import share_of
from codegraph.graph.stored.tables import Row, Table, Tables, freeze
from codegraph.graph.stored.tasks import TaskKind
from codegraph.graph.whole import Group, GroupKey, WholeGraph, pack_groups

_KEYS = Table("groups of file", is_read_whole=True)
_GROUPS = Table("groups")  # By a group's key and its file.


class ListLinks(TaskKind):
    """Lists the links under each file, in groups that can be read apart."""

    DOING, BATCH_SIZE = "Linking", 8

    def run(self, subject: str) -> Iterator[Row]:
        share = share_of(self.graph, subject) if self.graph.files.has_facts(subject) else {}
        groups = pack_groups(share, self.tables.lines)
        for key in {*groups, *(self.tables.get(_KEYS, subject) or ())}:
            yield _GROUPS, _name(subject, key), None, freeze(groups[key]) if key in groups else None
        yield _KEYS, subject, None, list(groups) or None


def stored_whole_graph(tables: Tables, paths: Sequence[str]) -> WholeGraph:
    """Return the graph of the files that have facts, from tables that `ListLinks` has updated."""

    def load(path: str, key: GroupKey) -> Group:
        group: Group = marshal.loads(tables.get(_GROUPS, _name(path, key)))
        return group

    return WholeGraph(paths, tables.whole(_KEYS), load, tables.lines)


def _name(path: str, key: GroupKey) -> str:
    return " ".join((*key, path))
