"""From a file's bytes to source that is worth parsing."""

from codegraph.text import decode

_MINIFIED_BYTES = 4000
_MINIFIED_LINE = 400


class NotSource(Exception):
    """The message says why."""


def as_source(data: bytes) -> bytes:
    """UTF-8 with `\\n` line ends. Byte offsets in facts refer to this."""
    text = decode(data)
    if text is None:
        raise NotSource("binary")
    if len(text) > _MINIFIED_BYTES and len(text) / (text.count("\n") + 1) > _MINIFIED_LINE:
        raise NotSource("minified")
    return text.encode("utf-8", "replace")
