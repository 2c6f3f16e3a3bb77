"""From a change to the symbols that it changes, what they reach, and what breaks."""

__all__: list[str] = []
