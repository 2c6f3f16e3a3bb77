"""From a file's bytes to source that is worth parsing."""

from codegraph.text import decode

_MINIFIED_BYTES = 4000
_MINIFIED_LINE = 400


class NotSource(Exception):
    """The message says why."""


def as_source(data: bytes) -> bytes:
    """UTF-8 with `\\n` line ends. Byte offsets in facts refer to this."""
    is_plain = data.isascii() and b"\0" not in data and b"\r" not in data
    source = data if is_plain else _normalised(data)
    if len(source) > _MINIFIED_BYTES and len(source) / (source.count(b"\n") + 1) > _MINIFIED_LINE:
        raise NotSource("minified")
    return source


def _normalised(data: bytes) -> bytes:
    text = decode(data)
    if text is None:
        raise NotSource("binary")
    return text.encode("utf-8", "replace")
