"""The brain map, and the answers of Cypher queries."""

from collections.abc import Mapping
from typing import Any

from codegraph.record import Record


class Entity(Record):
    """`properties` joins those of all owners, and the reader's own stand.

    `similar` are the ids and labels that one which was just added may be a second name for.
    """

    id: str
    label: str
    name: str
    properties: dict[str, str]
    properties_by: Mapping[str, Mapping[str, str]] = {}
    reasons: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()


class EntitiesReport(Record):
    entities: tuple[Entity, ...]


class Relationship(Record):
    """A link that was recorded."""

    source: str
    target: str
    type: str
    reason: str
    agent: str
    id: str


class Schema(Record):
    labels: dict[str, int]
    relationships: dict[str, int]


class QueryResult(Record):
    """If it is `truncated`, there are more rows than the limit."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    truncated: bool
