"""The ids of nodes."""

PACKAGE_PREFIX, ENTITY_PREFIX = "pkg:", "entity:"


def node_id(path: str, symbol: str) -> str:
    """The symbol's id, or the file's where `symbol` is empty."""
    return f"{path}::{symbol}" if symbol else path


def split_id(node: str) -> tuple[str, str]:
    path, joined, symbol = node.rpartition("::")
    return (path, symbol) if joined and "/" not in symbol else (node, "")


def path_of(node: str) -> str | None:
    return None if node.startswith((PACKAGE_PREFIX, ENTITY_PREFIX)) else split_id(node)[0]
