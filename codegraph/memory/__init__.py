"""Recorded memory, and the one gate through which a reader sees it."""

__all__: list[str] = []
