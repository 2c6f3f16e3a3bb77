"""Cypher over a graph, by an embedded engine."""

__all__: list[str] = []
