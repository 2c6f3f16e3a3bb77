"""The browser extension, the native messaging host that it calls, and their installation."""

__all__: list[str] = []
