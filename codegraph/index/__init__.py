"""The derived graph: facts cached by blob, and linked on demand for one snapshot."""

__all__: list[str] = []
