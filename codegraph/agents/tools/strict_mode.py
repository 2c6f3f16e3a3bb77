"""Converts tools' schemas to suit OpenAI's strict mode, and their arguments back.

With a response format, LangChain sends every tool as strict. The model must then give every
argument, and no object may have keys that its schema does not list.
"""

from typing import Any

from codegraph.agents.tools.catalogue import Schema


def to_strict_mode(schema: Schema) -> Schema:
    """Convert a schema to strict mode.

    Optional values may be null, objects allow no other keys, and an object with free keys becomes a
    list of pairs. Where such an object is one of several forms, only the others are offered.
    """
    if "anyOf" in schema:
        forms = (each for each in schema["anyOf"] if not _is_free_object(each))
        return schema | {"anyOf": [to_strict_mode(each) for each in forms]}
    if "items" in schema:
        return schema | {"items": to_strict_mode(schema["items"])}
    if _is_free_object(schema):
        fields = {"key": {"type": "string"}, "value": {"type": "string"}}
        pair = {"type": "object", "properties": fields, "required": list(fields)}
        return to_strict_mode(schema | {"type": "array", "items": pair})
    if "properties" not in schema:
        return dict(schema)
    required = schema.get("required", ())
    properties = {
        name: to_strict_mode(each) if name in required else _nullable(to_strict_mode(each))
        for name, each in schema["properties"].items()
    }
    return schema | {"properties": properties, "additionalProperties": False}


def with_all_required(schema: Schema) -> Schema:
    """Mark every property as required, as LangChain does itself in Python but not in JavaScript."""
    if "anyOf" in schema:
        return schema | {"anyOf": list(map(with_all_required, schema["anyOf"]))}
    if "items" in schema:
        return schema | {"items": with_all_required(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {name: with_all_required(each) for name, each in schema["properties"].items()}
    return schema | {"properties": properties, "required": list(properties)}


def from_strict_mode(value: Any, schema: Schema) -> Any:
    """Convert a value back to the form of the original `schema`.

    A value that fits neither form is returned unchanged, for validation to reject.
    """
    if isinstance(value, list) and "items" in schema:
        return [from_strict_mode(each, schema["items"]) for each in value]
    if isinstance(value, list) and _is_free_object(schema) and all(map(_is_pair, value)):
        return {pair["key"]: pair["value"] for pair in value}
    if isinstance(value, dict) and "properties" in schema:
        return {
            name: from_strict_mode(each, schema["properties"].get(name, {}))
            for name, each in value.items()
            if each is not None
        }
    return value


def _nullable(schema: Schema) -> Schema:
    description = {"description": schema.pop("description")} if "description" in schema else {}
    return {"anyOf": [schema, {"type": "null"}], **description}


def _is_free_object(schema: Schema) -> bool:
    return schema.get("type") == "object" and "properties" not in schema


def _is_pair(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("key"), str) and "value" in value
