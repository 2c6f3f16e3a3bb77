"""Results about the graph: nodes, edges, chains, and the index's status."""

from collections.abc import Mapping
from typing import Literal

from codegraph.base.record import Record

Certainty = Literal["resolved", "inferred", "possible"]
EdgeType = Literal["DEPENDS_ON", "IMPACTS", "DEFINES"]
ExportLevel = Literal["file", "symbol", "all"]


class Step(Record):
    """One link of a chain. `path` and `line` show the evidence.

    `detail` says more than `kind` where there is more to say, as in "new version of zod".
    """

    from_: str
    type: EdgeType
    to: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None
    detail: str | None = None


CERTAINTY_WORDS = {"inferred": "likely", "possible": "maybe"}
"""How text for people marks a link that is not `resolved`."""

LINK_LABELS = {
    "recorded": "recorded",
    "inherit": "inherits",
    "override": "override",
    "fixture": "fixture",
    "coverage": "ran it",
    "pattern": "loads it",
    "event": "sends its event",
    "message": "its message",
    "command": "runs the command",
    "examples": "includes the examples",
    "attribute": "named in an attribute",
    "lookup": "names the field",
    "string": "named in a string",
    "member": "its class",
    "template": "uses the template",
    "template-member": "reads it",
    "tag-library": "loads its tags",
    "tag": "as a template tag",
    "filter": "as a template filter",
    "template-test": "as a template test",
    "variable": "as a template variable",
    "url": "by its URL name",
    "env": "environment variable",
    "path": "names the file",
    "http": "over HTTP",
    "field": "over HTTP",
    "version": "new version",
    "co-change": "often changes with it",
}

Chain = tuple[Step, ...]


def describe_kind(kind: str, certainty: Certainty, detail: str | None) -> str | None:
    """Return a kind of link in plain words, or None for a call or a reference."""
    if kind == "member":
        return "its class may use it" if certainty == "possible" else "part of this class"
    return detail or ("import" if kind == "import" else LINK_LABELS.get(kind))


UNREAD_LANGUAGE = "is not read"  # After a language's name, as the reason of a blind spot.


class BlindSpot(Record):
    """A place that the analysis cannot see into, and the reason."""

    path: str
    line: int | None
    reason: str


class Related(Record):
    """A dependency or a dependent, and the chain that connects it to the target."""

    id: str
    path: str | None
    chain: Chain


class DepsReport(Record):
    """The dependencies or the dependents of a target."""

    deps: tuple[Related, ...]


class PathReport(Record):
    """The chain from one node to another, or the `reason` why none was found."""

    found: bool
    chain: Chain
    reason: str | None


class Skipped(Record):
    """A source file that was not indexed, and the reason."""

    path: str
    reason: str


class Unsupported(Record):
    """A language that codegraph does not read, and the number of its files."""

    language: str
    files: int


class Unsynced(Record):
    """Recorded memory that exists only in this clone."""

    items: int
    message: str
    next_step: str


class Status(Record):
    """The size of the graph and of memory, what is missing, and how many rules await a person."""

    files: int
    symbols: int
    edges: int
    traces: int
    skipped: tuple[Skipped, ...]
    unknown: tuple[BlindSpot, ...]
    unsupported: tuple[Unsupported, ...] = ()
    unsynced: tuple[Unsynced, ...] = ()
    candidates: int = 0


class Node(Record):
    """A node of an exported graph. `name` is set if the id means nothing to a person."""

    id: str
    label: str
    path: str | None
    name: str | None = None
    properties: Mapping[str, str | float] = {}


class Edge(Record):
    """An edge of an exported graph. `path` and `line` show the first evidence."""

    source: str
    target: str
    type: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None


class GraphExport(Record):
    """A whole graph, as lists of nodes and edges."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
