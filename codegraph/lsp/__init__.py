"""The language server: a thin surface over the workspace."""

__all__: list[str] = []
