"""The workspace's method that answers Cypher."""

from codegraph.workspace.place import Place


class QueryMethods:
    _place: Place
