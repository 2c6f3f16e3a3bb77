"""The team server: the memory of many tenants and projects, in PostgreSQL, over HTTP."""

__all__: list[str] = []
