"""Finds things by their words and their meaning, and the paths that answer a question."""

__all__: list[str] = []
