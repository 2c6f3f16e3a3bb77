"""A response's body, within limits on size and time."""

import time
import zlib

import httpx

from codegraph.errors import UserError
from codegraph.text import one_line

ACCEPTED = {"Accept-Encoding": "gzip"}


def read_body(response: httpx.Response, name: str, most_bytes: int, deadline: float) -> bytes:
    """Of a streamed response, called `name` in errors. The deadline is by `time.monotonic`."""
    coding = response.headers.get("content-encoding", "").strip().lower()
    if coding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise UserError(f"{response.url.host} sends {one_line(coding)[:40]}, and not gzip.")
    # httpx would unpack each chunk whole, however large it becomes.
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if coding not in ("", "identity") else None
    sent, body = 0, bytearray()
    for raw in response.iter_raw():
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("it takes too long")
        sent += len(raw)
        try:
            body += unpacker.decompress(raw, most_bytes + 1 - len(body)) if unpacker else raw
        except zlib.error as error:
            raise httpx.DecodingError(str(error)) from None
        if max(sent, len(body)) > most_bytes:
            raise UserError(f"{name} is larger than {most_bytes / 1e6:g} MB.")
    if unpacker and sent and not unpacker.eof:
        raise httpx.DecodingError("the page is cut off")
    return bytes(body)
