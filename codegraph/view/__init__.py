"""One offline page that shows a change, a target or the whole repository."""

__all__: list[str] = []
