"""Converts the engine's values to JSON values, with the graph's ids in place of its own."""

import math
from datetime import date
from decimal import Decimal
from typing import Any

from codegraph.cypher.projection import Projection


def to_json_value(value: Any, projection: Projection) -> Any:
    if isinstance(value, dict):
        return _plain_mapping(value, projection)
    if isinstance(value, list | tuple):
        return [to_json_value(item, projection) for item in value]
    if isinstance(value, Decimal):  # Also what a sum of integers is.
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, str | int) else str(value)


def _plain_mapping(value: dict[Any, Any], projection: Projection) -> Any:
    if value.keys() == {"_NODES", "_RELS"}:
        nodes, steps = (
            to_json_value(value[part] or [], projection) for part in ("_NODES", "_RELS")
        )
        # The variable of `[r*1..3]` lacks the two ends, and in Cypher is a list of relationships.
        return {"nodes": nodes, "relationships": steps} if len(nodes) > len(steps) else steps
    if value.keys() >= {"_ID", "_LABEL"}:
        if value["_ID"] is None:
            return None
        if "_SRC" in value:
            return projection.edge_at(value["_LABEL"].rstrip(), value["_ID"]["offset"])
        return _node(value, projection)
    return {str(key).rstrip(" "): to_json_value(item, projection) for key, item in value.items()}


def _node(value: dict[str, Any], projection: Projection) -> dict[str, Any]:
    properties = projection.node_at(value["_ID"]["offset"])
    common = {name: properties.pop(name) for name in ("id", "label", "name", "path")}
    return {**common, "properties": dict(sorted(properties.items()))}
