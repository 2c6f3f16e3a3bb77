"""Memory on the team server. The server applies its policy, and the client can only narrow it."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from codegraph.base import words
from codegraph.base.errors import CodegraphError, TokenMismatch, TokenRefused
from codegraph.memory import entries, search_keys
from codegraph.memory.entries import Entry, JudgementEntry, Kind, Payload
from codegraph.memory.local_documents import WithLocalFile
from codegraph.memory.retention import DAY
from codegraph.memory.server_connection import BRIEF_SECONDS, Connection
from codegraph.memory.server_tokens import Login, agent_in
from codegraph.memory.sharing import prompts
from codegraph.memory.sharing.gate import Memory, Publication
from codegraph.memory.sharing.policy import Policy, settings_from_json
from codegraph.memory.sqlite_store import MemoryFile
from codegraph.memory.store import (
    Cursors,
    ServerOutage,
    Streams,
    batches,
    paged_streams,
)
from codegraph.memory.validation import as_line
from codegraph.settings import Settings

# These are few, and every check reads them, so they come with the first response.
_ALWAYS_READ = (entries.DISMISSAL, entries.UNDO, entries.SUPPRESSION, entries.RULING)
_MAX_SEARCHED_LOCALLY = 1000


class RemoteStore:
    """A `Store` on the team server, for one call. Given an `outage`, it only raises that."""

    def __init__(
        self, login: Login, reader: str, outage: ServerOutage | TokenRefused | None
    ) -> None:
        self._login, self._reader, self._outage = login, reader, outage
        self._selected: dict[str, list[Entry]] = {}
        self._settings: Settings | None = None

    @cached_property
    def connection(self) -> Connection:
        if self._outage:
            raise self._outage
        self._require_own(agent_in(self._login.token) or self._reader)
        return Connection(self._login)

    def _require_own(self, agent: str) -> None:
        if agent != self._reader:
            raise TokenMismatch(
                f"A token fixes the reader. This one is {agent}'s, and not {self._reader}'s.",
                hint=f"Set CODEGRAPH_TOKEN to one for {self._reader}, or add that to git config: "
                "git config --add codegraph.server.token TOKEN",
            )

    def settings(self) -> Settings:
        """Return the server's policy. The first call checks that the token fits the reader."""
        # No cached_property: before Python 3.12, all threads would wait for one's answer.
        if self._settings is None:
            self._settings = self._open()
        return self._settings

    def _open(self) -> Settings:
        opened = self.connection.read("open", kinds=_ALWAYS_READ)
        self._require_own(opened["agent"])
        for key in ("tenant", "project"):
            if (named := getattr(self._login, key)) not in (None, opened[key]):
                raise TokenMismatch(f"The token's {key} is {opened[key]!r}, and not {named!r}.")
        if not opened["more"]:
            self._remember(_ALWAYS_READ, _entries(opened["entries"]))
        return settings_from_json(opened["policy"])

    def request(self, operation: str, **arguments: object) -> Any:
        """Send a read to the server, and return its result."""
        self.settings()
        return self.connection.read(operation, **arguments)

    def cached_entries(self, operation: str) -> list[Entry]:
        """Return the entries that an operation gives, cached until the next write."""
        if operation not in self._selected:
            self._selected[operation] = _entries(self.request(operation))
        return self._selected[operation]

    def request_write(self, operation: str, **arguments: object) -> Any:
        """Send a write to the server, and return its result."""
        self.settings()
        self._selected.clear()
        return self.connection.write(operation, **arguments)

    def select(self, kinds: Collection[str] | None = None) -> list[Entry]:
        if kinds is None:
            return self._select_all_pages(None)
        self.settings()
        if new := [kind for kind in kinds if kind not in self._selected]:
            self._remember(new, self._select_all_pages(new))
        found = (entry for kind in set(kinds) for entry in self._selected[kind])
        return sorted(found, key=lambda entry: (entry.created, entry.id))

    def _remember(self, kinds: Iterable[str], found: list[Entry]) -> None:
        self._selected |= {kind: [e for e in found if e.kind == kind] for kind in kinds}

    def _select_all_pages(self, kinds: list[str] | None) -> list[Entry]:
        found: list[Entry] = []
        while True:
            after = [found[-1].created, found[-1].id] if found else None
            page = self.request("select", kinds=kinds, after=after)
            found += _entries(page["entries"])
            if not page["more"]:
                return found

    def get(self, ids: Collection[str]) -> list[Entry]:
        return [
            entry for batch in batches(ids) for entry in _entries(self.request("get", ids=batch))
        ]

    def find_by_keys(
        self, keys: Iterable[str], owners: Collection[str] | None, limit: int | None
    ) -> Streams:
        return self._streams("filed", keys, limit, owners=owners)

    def matching(
        self, queries: Iterable[str], kind: str, owners: Collection[str] | None, limit: int
    ) -> Streams:
        return self._streams("matching", queries, limit, owners=owners, kind=kind)

    def _streams(
        self, operation: str, items: Iterable[str], limit: int | None, **more: object
    ) -> Streams:
        def fetch(batch: list[str], size: int | None) -> list[list[Entry]]:
            answer = self.request(operation, asked=batch, most=size, **more)
            by_id = {entry.id: entry for entry in _entries(answer["entries"])}
            return [[by_id[each] for each in ids] for ids in answer["ids"]]

        return paged_streams(fetch, items, limit)

    def keys_starting(self, prefixes: Iterable[str]) -> list[str]:
        return [key for batch in batches(prefixes) for key in self.request("keys", prefixes=batch)]

    def cursor(self, owner: str, source: str) -> dict[str, Any]:
        return dict(self.request("cursor", source=source))

    def write(self, entries: Sequence[Entry], erasing: Collection[str], cursors: Cursors) -> None:
        """Send the entries without their prompts. The server decides what is erased."""
        by_source = {source: cursor for (_, source), cursor in cursors.items()}
        lines = [as_line(prompts.without_prompt(entry)) for entry in entries]
        self.request_write("write", entries=lines, cursors=by_source)


class RemoteMemory(Memory):
    """The gate for a clone that uses a team server.

    Prompts stay in `prompt_file`, and local documents in `local_file`. `on_write` is called after
    each write. With `searches_locally` a search fetches the newest entries, and sends none of its
    words.
    """

    def __init__(
        self,
        login: Login,
        policy: Policy,
        reader: str,
        *,
        session: str | None = None,
        outage: ServerOutage | TokenRefused | None = None,
        local_file: Path,
        prompt_file: Path | None = None,
        searches_locally: bool = False,
        on_write: Callable[[], None] = lambda: None,
    ) -> None:
        self._server, self._on_write = RemoteStore(login, reader, outage), on_write
        self._local = WithLocalFile(self._server, MemoryFile(local_file))
        self._local_file = local_file
        super().__init__(self._local, policy, reader, audits=False, session=session)
        # Unless the local policy is stricter, the server's filtering is enough.
        self._narrows = policy.visible_owners(reader) != (True, [])
        self._prompts = MemoryFile(prompt_file) if prompt_file else None
        self._searches_locally = searches_locally

    @property
    def policy(self) -> Policy:
        return self._policy.with_base_layer(self._server.settings())

    def read_error(self) -> str | None:
        """Return why the server cannot be read, or None.

        The caller can do without memory, so later requests have a short timeout.
        """
        try:
            self._open_briefly()
        except CodegraphError as error:
            return error.message
        return None

    def require_accepted_token(self) -> None:
        with suppress(ServerOutage):
            self._open_briefly()

    def _open_briefly(self) -> None:
        self._server.connection.timeout = BRIEF_SECONDS
        self._server.settings()

    def _visible_owners(self) -> list[str] | None:
        return super()._visible_owners() if self._narrows else None

    def _load_cited(self, found: list[Entry]) -> None:
        super()._load_cited([entry for entry in found if self._is_filtered_locally(entry)])

    def _sees(self, entry: Entry) -> bool:
        return not self._is_filtered_locally(entry) or super()._sees(entry)

    def _is_filtered_locally(self, entry: Entry) -> bool:
        return self._narrows or entry.id in self._local.ids

    def _save(self, written: Sequence[Entry], cursors: Cursors) -> None:
        sent, local, moved = self._local.split(written, self.reader)
        self._server.write(sent, (), cursors)
        if moved:
            self._local.file.write([], moved, {})
        if local:
            Memory(self._local_file, self.policy, self.reader, audits=False).write_unlogged(*local)
        if any(entry.kind == entries.TOMBSTONE for entry in sent):
            self._local.erase_orphans()
        self._on_write()
        if self._prompts and (prompted := list(filter(prompts.has_prompt, written))):
            self._prompts.write(prompted, (), {})
        self._erase_prompts([entry.id for entry in written if entry.kind == entries.TOMBSTONE])

    def _as_shown(self, seen: list[Entry]) -> list[Entry]:
        kinds = (entries.INTERACTION, entries.TRACE)
        own = [e.id for e in seen if e.owner == self.reader and e.kind in kinds]
        with_prompts = {e.id: e for e in self._prompts.get(own)} if own and self._prompts else {}
        return [with_prompts.get(entry.id, entry) for entry in seen]

    def _erase_prompts(self, ids: list[str]) -> None:
        if ids and self._prompts and (stored := self._prompts.get(ids)):
            self._prompts.write([], [entry.id for entry in stored], {})

    def expire_on_this_machine(self) -> list[Entry]:
        """Erase the prompts of the entries that were forgotten on the server, or expired there."""
        self._local.erase_orphans()
        stored = self._prompts.select() if self._prompts else []
        kinds = {entry.id: entry.kind for entry in self._server.get([e.id for e in stored])}
        cutoff = entries.timestamp(max(0, time.time() - self.policy.retention_days * DAY))
        # The server says nothing of a hidden entry either, so only the reader's own are erased.
        expired = (e for e in stored if e.owner == self.reader and e.created < cutoff)
        self._erase_prompts(
            [
                *(each for each, kind in kinds.items() if kind == entries.TOMBSTONE),
                *(entry.id for entry in expired if entry.id not in kinds),
            ]
        )
        return []

    def expire(self, days: float) -> list[Entry]:
        """Apply the server's retention period. A client may not erase what others wrote."""
        seen = self._visible(_entries(self._server.request_write("expire")))
        self._drop_cache()
        self.expire_on_this_machine()
        return seen

    def _newest(self, kind: str) -> list[Entry]:
        key = search_keys.TRACES if kind == entries.TRACE else search_keys.INTERACTIONS
        return self.find_by_keys([key], _MAX_SEARCHED_LOCALLY)[::-1]

    def _matching(self, queries: list[str], kind: str, limit: int) -> list[Entry]:
        if not self._searches_locally or not queries:
            return super()._matching(queries, kind, limit)
        stems = [
            (e, words.content_stems(" ".join(search_keys.search_text(e) or ())))
            for e in self._newest(kind)
        ]
        found: list[Entry] = []
        for wanted in filter(None, map(words.content_stems, queries)):
            found += islice((entry for entry, stored in stems if wanted <= stored), limit)
        return found

    def _matching_prompts(self, queries: list[str], kind: str, limit: int) -> list[Entry]:
        if self._prompts is None:
            return []
        found = self._prompts.matching(queries, prompts.search_kind(kind), [self.reader], limit)
        ids = [entry.id for stream in found for entry in islice(stream, limit)]
        return [entry for entry in self.get_all(ids).values() if entry.kind == kind]

    def find_similar(self, text: str, limit: int, kind: Kind[Payload]) -> list[Entry[Payload]]:
        if self._searches_locally:
            return kind.filter(self._newest(kind))
        arguments = {"text": text, "most": limit, "kind": kind, "owners": self._owners}
        found = self._visible(
            _entries(self._server.request("like", **arguments))
        ) + self._select_local(kind)
        return kind.filter(found)

    def _select_local(self, *kinds: str) -> list[Entry]:
        found = self._in_force(self._visible(self._local.select_local(kinds)))
        return [entry for entry in found if not entry.is_withdrawn]

    def deciding_votes(self) -> Sequence[JudgementEntry]:
        if self._narrows:  # Without some votes, other traces may be the promoted ones.
            return super().deciding_votes()
        found = self._server.cached_entries("deciding") + self._select_local(
            entries.VOTE, entries.SIGHTING
        )
        return list(filter(entries.is_judgement, found))

    def published(self) -> list[Publication]:
        if self.policy.sharing(self.reader) == "isolated":
            return []
        return [Publication(*each) for each in self._server.request("published")]

    def publish(self, name: str, description: str, text: str, cites: Sequence[str]) -> None:
        self._server.request_write(
            "publish", name=name, description=description, text=text, cites=cites
        )

    def unpublish(self, name: str) -> None:
        self._server.request_write("unpublish", name=name)


def _entries(rows: list[list[Any]]) -> list[Entry]:
    return list(map(entries.from_row, rows))
