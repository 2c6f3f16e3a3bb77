"""The operations that `memory.server_store` and the SDK call as `POST /v1/NAME`, all in JSON."""

import json
from collections.abc import Callable
from typing import Any

from codegraph.base.errors import UserError
from codegraph.base.sqlite import escape_surrogates
from codegraph.memory.entries import AnyPayload, Entry, Kind
from codegraph.memory.export import MAX_ENTRY_BYTES
from codegraph.memory.sharing.policy import settings_to_json
from codegraph.memory.store import MAX_BATCH_SIZE
from codegraph.memory.validation import from_line
from codegraph.server.access import Denied
from codegraph.server.memory import ServedMemory
from codegraph.server.middleware import answer_request

PAGE = 1000
_MAX_CURSOR_BYTES = 100_000  # In bytes of JSON.
_MAX_TEXT_LENGTH, _MAX_TAKEN, _MAX_SIMILAR = 8000, 100_000, 1000


class RequestBody:
    """A request's JSON body. Its getters refuse a value of the wrong type or size."""

    def __init__(self, content: bytes) -> None:
        try:
            self._values = json.loads(content)
        except (ValueError, RecursionError):
            self._values = None
        if not isinstance(self._values, dict):
            raise UserError("The request is not a JSON object.")

    def value(self, key: str, kind: type) -> Any:
        if type(found := self._values.get(key)) is not kind:
            raise UserError(f"The request's {key} is missing, or of the wrong type.")
        return found

    def has(self, key: str) -> bool:
        return self._values.get(key) is not None

    def text(self, key: str) -> str:
        return _storable(self.value(key, str))

    def texts(self, key: str, limit: int = MAX_BATCH_SIZE) -> list[str]:
        found = self.value(key, list)
        if len(found) > limit or not all(isinstance(each, str) for each in found):
            raise UserError(f"The request's {key} must be at most {limit:,} texts.")
        return list(map(_storable, found))

    def limit(self, ceiling: int = _MAX_TAKEN) -> int:
        if (found := self.value("most", int)) < 1:
            raise UserError("The request's most must be 1 or more.")
        return int(min(found, ceiling))

    def whole(self) -> dict[str, Any]:
        """Return all of the body, with every text in it safe to store."""
        try:
            return dict(_with_storable_texts(self._values))
        except RecursionError:
            raise UserError("The request is nested too deeply.") from None

    def owners(self) -> list[str] | None:
        return self.texts("owners", 20 * MAX_BATCH_SIZE) if self.has("owners") else None


def _storable(text: str) -> str:
    return _escaped(text[:_MAX_TEXT_LENGTH])


def _escaped(text: str) -> str:
    """Make text safe for PostgreSQL, which has no NUL. No stored text holds one."""
    return escape_surrogates(text).replace("\0", "\\x00")


def _with_storable_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {_escaped(key): _with_storable_texts(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_storable_texts(each) for each in value]
    return _escaped(value) if isinstance(value, str) else value


def _open(memory: ServedMemory, body: RequestBody) -> object:
    caller = memory.caller
    return _select(memory, body) | {
        "tenant": caller.project.tenant,
        "project": caller.project.name,
        "agent": caller.agent,
        "policy": settings_to_json(caller.settings),
    }


def _select(memory: ServedMemory, body: RequestBody) -> dict[str, object]:
    kinds = body.texts("kinds", 100) if body.has("kinds") else None
    after = body.texts("after", 2) if body.has("after") else []
    found = memory.page(kinds, [*after, "", ""], PAGE)
    return {"entries": found, "more": len(found) == PAGE}


def _get(memory: ServedMemory, body: RequestBody) -> object:
    return list(memory.get_all(body.texts("ids")).values())


def _find_by_keys(memory: ServedMemory, body: RequestBody) -> object:
    memory.owners = body.owners()
    limit = body.limit() if body.has("most") else None
    return _encode_pages(memory.find_by_each_key(body.texts("asked"), limit))


def _matching(memory: ServedMemory, body: RequestBody) -> object:
    memory.owners = body.owners()
    return _encode_pages(memory.matching_each(body.texts("asked"), body.limit(), body.text("kind")))


def _encode_pages(pages: list[list[Entry]]) -> object:
    """Encode several pages of entries, sending each entry only once."""
    by_id = {entry.id: entry for page in pages for entry in page}
    return {"entries": list(by_id.values()), "ids": [[e.id for e in page] for page in pages]}


def _find_similar(memory: ServedMemory, body: RequestBody) -> object:
    memory.owners = body.owners()
    return memory.find_similar(
        body.text("text"), body.limit(_MAX_SIMILAR), Kind[AnyPayload](body.text("kind"))
    )


def _write(memory: ServedMemory, body: RequestBody) -> None:
    cursors = body.value("cursors", dict)
    is_plain = all(len(key) <= 200 and type(each) is dict for key, each in cursors.items())
    if not is_plain or len(json.dumps(cursors)) > _MAX_CURSOR_BYTES:
        raise UserError("The request's cursors are not as expected.")
    memory.receive(
        list(map(_entry, body.value("entries", list))),
        {(memory.reader, _storable(source)): cursor for source, cursor in cursors.items()},
    )


def _entry(line: object) -> Entry:
    try:
        if len(json.dumps(line)) > MAX_ENTRY_BYTES:
            raise Denied(f"An entry has over {MAX_ENTRY_BYTES:,} bytes. Nothing was written.", 413)
        return from_line(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The server refuses an entry: {error}. Nothing was written.") from None


def _publish(memory: ServedMemory, body: RequestBody) -> None:
    skill = (body.text("name"), body.text("description"), body.value("text", str))
    memory.publish(*skill, body.texts("cites", 20 * MAX_BATCH_SIZE))


OPERATIONS: dict[str, Callable[[ServedMemory, RequestBody], object]] = {
    "open": _open,
    "select": _select,
    "get": _get,
    "filed": _find_by_keys,
    "matching": _matching,
    "like": _find_similar,
    "deciding": lambda memory, _: memory.deciding_votes(),
    "keys": lambda memory, body: memory.keys_starting(*body.texts("prefixes")),
    "cursor": lambda memory, body: memory.cursor(body.text("source")),
    "write": _write,
    "expire": lambda memory, _: memory.expire(memory.caller.settings.retention_days),
    "published": lambda memory, _: memory.published(),
    "publish": _publish,
    "unpublish": lambda memory, body: memory.unpublish(body.text("name")),
    "sdk": lambda memory, body: answer_request(memory, body.whole()),
}
