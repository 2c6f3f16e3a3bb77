"""Results as text for people, and in the formats of other tools. It reads no repository."""

__all__: list[str] = []
