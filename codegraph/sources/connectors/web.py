"""The connector for web pages."""

import json
from contextlib import suppress
from email.message import Message
from typing import Any

from codegraph.errors import UserError
from codegraph.forges.transport import is_sendable
from codegraph.model.fetching import FetchRequest, Resource
from codegraph.sources.connectors.addresses import Guard
from codegraph.sources.connectors.download import Page, checked_url, download
from codegraph.sources.connectors.markup import from_html
from codegraph.text import decode, one_line

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_HTML = ("text/html", "application/xhtml+xml")
_PLAIN = ("text/plain", "text/markdown", "text/x-markdown", "text/x-rst")
_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


def fetch(request: FetchRequest) -> Resource | None:
    url, held = checked_url(request.resource), _read_cursor(request.cursor)
    guard = Guard(was_public=bool(held.get("public")))
    conditions = {
        sent: held[got] for got, sent in _CONDITIONS.items() if is_sendable(held.get(got))
    }
    page = download(url, conditions, guard)
    if page is None:
        return None
    title, text = _read(page)
    if not text.strip():
        raise UserError(f"{url} has no text.", hint="A page that scripts build cannot be read.")
    cursor = {name: page.headers.get(name) for name in _CONDITIONS} | {"public": guard.was_public}
    return Resource(
        resource=str(url), url=str(url), title=title, text=text, cursor=json.dumps(cursor)
    )


def _read_cursor(cursor: str | None) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(held := json.loads(cursor or "{}"), dict):
            return held
    return {}


def _read(page: Page) -> tuple[str | None, str]:
    stated = Message()
    stated["content-type"] = page.headers.get("content-type", "text/html")
    kind, charset, text = stated.get_content_type(), stated.get_content_charset(), None
    if kind not in (*_HTML, *_PLAIN):
        raise UserError(f"{page.url} is {one_line(kind)[:80]}, and neither HTML nor text.")
    guessed = decode(page.content)
    if guessed is None:
        raise UserError(f"{page.url} is not text.")
    # A byte order mark outranks the header, and the header what the page says of itself.
    if page.content.startswith(_MARKS):
        text = guessed
    elif charset:
        with suppress(LookupError, ValueError):
            text = page.content.decode("cp1252" if charset == "iso-8859-1" else charset)
    if kind in _HTML:
        return from_html(text or page.content, page.url)
    return None, (text or guessed).replace("\r\n", "\n")
