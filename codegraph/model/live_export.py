"""The result of an export to a live graph database."""

from codegraph.base.record import Record


class ElementCounts(Record):
    """How many nodes or edges an export has, and what one run did to them."""

    total: int
    added: int
    changed: int
    removed: int


class DatabaseReport(Record):
    """What a run changed in a live database. `name` is each node's `codegraph_export`.

    `placeholders` counts the removed nodes that stay, emptied, because other data hangs on them.
    """

    name: str
    nodes: ElementCounts
    edges: ElementCounts
    placeholders: int
