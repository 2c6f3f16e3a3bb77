"""The types of the graph's nodes and edges, and the ids of nodes.

Walks and stored links refer to a node by its id, a string, and `parse_node` gives the node.
"""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from codegraph.model.graph import Certainty, EdgeType

PACKAGE_PREFIX, ENTITY_PREFIX, ENDPOINT_PREFIX, ENV_PREFIX = "pkg:", "entity:", "http:", "env:"
FIELD_PREFIX = "field:"


class CodeFile(NamedTuple):
    """A file of the repository. Its id is its path."""

    path: str

    def symbol_id(self, name: str) -> str:
        """Return the id of one of its symbols, or its own id for top-level code ("")."""
        return node_id(self.path, name)


class Symbol(NamedTuple):
    """A function, class, member or variable. `name` includes its owners, as in `Cart.total`."""

    path: str
    name: str


class Dependency(NamedTuple):
    """A package from outside the repository, such as `pkg:axios`."""

    id: str


class APIEndpoint(NamedTuple):
    """An HTTP method and route, such as `http:GET /users/{id}`."""

    id: str


class APIField(NamedTuple):
    """A field of an endpoint's request or response, such as `field:GET /me response.name`."""

    id: str


class EnvVariable(NamedTuple):
    """An environment variable, such as `env:SMTP_HOST`."""

    id: str


CodeNode = CodeFile | Symbol | Dependency | APIEndpoint | APIField | EnvVariable

KEY_NODES: dict[str, type[APIEndpoint | APIField | EnvVariable]] = {
    ENDPOINT_PREFIX: APIEndpoint,
    FIELD_PREFIX: APIField,
    ENV_PREFIX: EnvVariable,
}
"""The types of the nodes that are keys, by the prefix of their ids."""
_KEY_PREFIXES = tuple(KEY_NODES)
_WITHOUT_FILE = (PACKAGE_PREFIX, ENTITY_PREFIX, *_KEY_PREFIXES)


class Link(NamedTuple):
    """Evidence that `source` relies on `target`, seen in `path` at `line`.

    `DependsOn` and `Impacts` give it a direction and make it an edge.

    If `passive`, a change to the target reaches the source and goes no further: the source only
    imports it, or only uses it when run as a program. If `exclusive`, an override is never meant.
    If `on_load`, it is a call that runs when the file is imported. `detail` is shown beside it.
    Two applications may declare a node with one id, so `home` is the file that declares the source.
    If `deferred`, the use is known to stand in a function's body.
    """

    source: str
    target: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None
    passive: bool = False
    exclusive: bool = False
    on_load: bool = False
    detail: str | None = None
    home: str = ""
    deferred: bool = False


class DependsOn(Link):
    """A DEPENDS_ON edge: the source imports, calls, refers to or inherits from the target.

    Each one implies an `Impacts` edge in the other direction.
    """

    __slots__ = ()
    TYPE: ClassVar[EdgeType] = "DEPENDS_ON"

    @property
    def start(self) -> str:
        return self.source

    @property
    def end(self) -> str:
        return self.target


class Impacts(Link):
    """An IMPACTS edge: a change to the target can break the source.

    The source need not name the target: it may override it, or call it over HTTP.
    """

    __slots__ = ()
    TYPE: ClassVar[EdgeType] = "IMPACTS"

    @property
    def start(self) -> str:
        return self.target

    @property
    def end(self) -> str:
        return self.source


def edge_type_of(kind: str) -> type[DependsOn] | type[Impacts]:
    """Return the type of edge that a kind of use makes."""
    is_named = kind in ("call", "reference", "import", "inherit", "lookup", "string")
    return DependsOn if is_named else Impacts


def node_id(path: str, symbol: str) -> str:
    """Return a symbol's id, or the file's if `symbol` is empty."""
    return f"{path}::{symbol}" if symbol else path


def split_id(node: str) -> tuple[str, str]:
    """Return the path and the symbol's name in an id. The name is empty for a file."""
    path, separator, symbol = node.rpartition("::")
    # A file's name may hold `::` too, but one that has symbols ends in an extension.
    is_symbol = (
        separator and "/" not in symbol and "." in path and path.rpartition(".")[2].isalnum()
    )
    return (path, symbol) if is_symbol else (node, "")


def path_of(node: str) -> str | None:
    """Return the path of a node's file, or None for a node that has no file."""
    return None if node.startswith(_WITHOUT_FILE) else split_id(node)[0]


def paths_of(nodes: Iterable[str]) -> list[str]:
    """Return what `split_id` gives first for each of many nodes, far sooner."""
    known: dict[str, bool] = {}
    paths = []
    for node in nodes:
        path, _, symbol = node.rpartition("::")
        if path not in known:
            known[path] = split_id(f"{path}::name")[0] == path
        paths.append(path if known[path] and "/" not in symbol else node)
    return paths


def is_key_node(node: str) -> bool:
    """Return whether a node is a key, which stands between its providers and its consumers."""
    return node.startswith(_KEY_PREFIXES)


def parse_node(node: str) -> CodeNode:
    """Return the node that an id stands for. The id must not be an entity's."""
    if node.startswith(PACKAGE_PREFIX):
        return Dependency(node)
    if is_key_node(node):
        return KEY_NODES[node[: node.index(":") + 1]](node)
    path, name = split_id(node)
    return Symbol(path, name) if name else CodeFile(path)


def label_of(node: str) -> str:
    """Return a node's label in exports and queries, which is the name of its type."""
    return type(parse_node(node)).__name__
