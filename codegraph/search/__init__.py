"""Finds symbols, traces and rules by their words, and by their meaning."""

__all__: list[str] = []
