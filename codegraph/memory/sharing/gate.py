"""The gate through which all memory is read and written: a `Memory`, bound to one reader.

It filters before anything is ranked, counted or derived, so that a reader's output is the same
whether or not hidden entries exist.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload

from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.sqlite import file_lock
from codegraph.memory import entries, search_keys
from codegraph.memory.entries import Entry, JudgementEntry, Kind, Payload
from codegraph.memory.payloads import EventPayload
from codegraph.memory.sharing import prompts
from codegraph.memory.sharing.policy import Policy
from codegraph.memory.sqlite_store import MIGRATIONS, MemoryFile
from codegraph.memory.store import Cursors, Store
from codegraph.settings import TEAM

SEARCH_INDEX_VERSION = len(MIGRATIONS)  # When it rises, every store rebuilds its search index.


_Other = TypeVar("_Other", bound=entries.AnyPayload)


class Publication(NamedTuple):
    """A skill that another project of the tenant has published."""

    project: str
    name: str
    description: str
    text: str


class Memory:
    """Recorded memory as one reader sees it.

    With `audits` the reader sees everything, and may write nothing. `store` may be the path of a
    memory file, or None to read as if nothing were recorded.
    """

    def __init__(
        self,
        store: Store | Path | None,
        policy: Policy,
        reader: str,
        *,
        audits: bool,
        session: str | None = None,
    ) -> None:
        self._policy, self.reader = policy, reader
        self._store: Store | None = MemoryFile(store) if isinstance(store, Path) else store
        self._lock = store.with_suffix(".lock") if isinstance(store, Path) else None
        self._audits, self._session = audits, session
        self._known: dict[str, Entry | None] = {}
        self._visibility: dict[str, bool] = {}

    @property
    def policy(self) -> Policy:
        return self._policy

    @property
    def is_blank(self) -> bool:
        """Whether nothing was ever recorded. It may only save work, and never change an output."""
        store = self._store
        return store is None or (isinstance(store, MemoryFile) and not store.exists())

    def read_error(self) -> str | None:
        """Return why memory cannot be read now, or None. For commands that can do without it."""
        try:
            self.select(entries.UNDO)
        except CodegraphError as error:
            return error.message
        return None

    def require_accepted_token(self) -> None:
        """Raise `TokenRefused` if a server refuses the reader's token. An outage is no error."""

    def sees_commit(self, author: str, co_authors: Collection[str]) -> bool:
        return self._audits or self.policy.sees_commit(self.reader, author, co_authors)

    def sees_work_of(self, owner: str, *, is_private: bool) -> bool:
        """Tell whether the reader sees an owner's work in progress, which is that owner's item."""
        if self._audits or owner == self.reader:
            return True
        return not is_private and self.policy.denial_reason(self.reader, owner) is None

    @overload
    def select(self, kind: Kind[Payload], /) -> list[Entry[Payload]]: ...

    @overload
    def select(
        self, kind: Kind[Payload], other: Kind[_Other], /
    ) -> list[Entry[Payload] | Entry[_Other]]: ...

    @overload
    def select(self, *kinds: Kind[Any]) -> list[Entry]: ...

    def select(self, *kinds: Kind[Any]) -> list[Any]:
        """Return the entries of these kinds that are in force, or all entries, oldest first."""
        found = self._visible(self._store.select(kinds or None) if self._store else [])
        return [e for e in self._in_force(found) if not e.is_withdrawn] if kinds else found

    def _in_force(self, visible: list[Entry]) -> list[Entry]:
        """Leave out the votes and links that rest on a trace which is withdrawn, or forgotten."""

        def is_suspended(entry: Entry) -> bool:
            cited = filter(None, map(self._known.get, entry.cites))
            return any(each.is_withdrawn or each.kind == entries.TOMBSTONE for each in cited)

        return [entry for entry in visible if not (entry.is_dependent and is_suspended(entry))]

    def find_by_keys(self, keys: Iterable[str], limit: int | None = None) -> list[Entry]:
        """Return the entries under these keys, oldest first: at most `limit` for each key."""
        owners = self._owners if limit else None
        streams = self._store.find_by_keys(keys, owners, limit) if self._store else ()
        found = {
            entry.id: entry for stream in streams for entry in self._take_visible(stream, limit)
        }
        return sorted(found.values(), key=lambda entry: (entry.created, entry.id))

    def matching(
        self, queries: Iterable[str], limit: int, kind: Kind[Payload]
    ) -> list[Entry[Payload]]:
        """Return the `limit` most recently written entries that match each FTS5 query."""
        asked = list(queries)
        found = [*self._matching(asked, kind, limit), *self._matching_prompts(asked, kind, limit)]
        return kind.filter({entry.id: entry for entry in found}.values())

    def _matching(self, queries: list[str], kind: str, limit: int) -> list[Entry]:
        streams = self._store.matching(queries, kind, self._owners, limit) if self._store else ()
        return [entry for stream in streams for entry in self._take_visible(stream, limit)]

    def _matching_prompts(self, queries: list[str], kind: str, limit: int) -> list[Entry]:
        """Return the entries that match through a prompt that the reader may see."""
        owners, kind = None if self._audits else [self.reader], prompts.search_kind(kind)
        streams = self._store.matching(queries, kind, owners, limit) if self._store else ()
        return [entry for stream in streams for entry in self._take_visible(stream, limit)]

    def find_similar(self, text: str, limit: int, kind: Kind[Payload]) -> list[Entry[Payload]]:
        """Return entries that include the `limit` nearest in meaning to the text.

        A store without vectors returns all entries of the kind.
        """
        return self.select(kind)

    def keys_starting(self, *prefixes: str) -> list[str]:
        """Return the search keys with these prefixes, to look entries up by.

        Never show them: the entries under a key may all be hidden.
        """
        return self._store.keys_starting(prefixes) if self._store else []

    @cached_property
    def _owners(self) -> list[str] | None:
        """The owners whose entries may be visible. The others' entries need not be read."""
        return self._visible_owners()

    def _visible_owners(self) -> list[str] | None:
        owners = (key.removeprefix(search_keys.BY) for key in self.keys_starting(search_keys.BY))
        return [o for o in owners if self._audits or not self.policy.denial_reason(self.reader, o)]

    def _take_visible(self, stream: Iterator[Entry], limit: int | None) -> list[Entry]:
        """Take the first `limit` entries of a stream that are visible and in force."""
        found: list[Entry] = []
        while batch := list(islice(stream, limit and limit - len(found))):
            found += self._in_force(self._visible(batch))
        return found

    def _visible(self, found: list[Entry]) -> list[Entry]:
        self._known.update((entry.id, entry) for entry in found)
        self._load_cited(found)
        return self._as_shown([entry for entry in found if self._sees(entry)])

    def _as_shown(self, visible: list[Entry]) -> list[Entry]:
        """Return the entries with the reader's own prompts, and without other agents'."""
        if self._audits:
            return visible
        return [prompts.as_seen_by(self.reader, entry, self._known) for entry in visible]

    def _load_cited(self, found: list[Entry]) -> None:
        """Load all that the entries cite, a level at a time, to save requests to a server."""
        while wanted := {c for entry in found for c in entry.cites if c not in self._known}:
            self._load(wanted)
            found = list(filter(None, map(self._known.get, wanted)))

    def get(self, entry_id: str) -> Entry | None:
        """Return the entry with this id, or None if it is hidden or does not exist."""
        return self.get_all([entry_id]).get(entry_id)

    def get_all(self, ids: Collection[str]) -> dict[str, Entry]:
        self._load(ids)
        return {e.id: e for e in self._visible(list(filter(None, map(self._known.get, ids))))}

    def _sees_id(self, entry_id: str) -> bool:
        self._load([entry_id])
        entry = self._known[entry_id]
        return entry is not None and self._sees(entry)

    def last_evolved(self) -> str:
        """Return when `evolve` last ran, as far as the reader sees, or "" if never."""
        return "".join(entry.created for entry in self.find_by_keys([search_keys.EVOLVED], 1))

    def deciding_votes(self) -> Sequence[JudgementEntry]:
        """Return at least the votes and sightings on each promoted or pruned trace."""
        return self.select(entries.VOTE, entries.SIGHTING)

    def cursor(self, source: str) -> dict[str, Any]:
        """Return how far the reader has imported from a source."""
        return self._store.cursor(self.reader, source) if self._store else {}

    def _load(self, ids: Collection[str]) -> None:
        if wanted := [each for each in ids if each not in self._known]:
            self._known.update(dict.fromkeys(wanted))
            self._known.update((e.id, e) for e in (self._store.get(wanted) if self._store else ()))

    def _sees(self, entry: Entry) -> bool:
        if self._audits or entry.owner == self.reader:
            return True
        if entry.id not in self._visibility:
            # Hidden until decided, since imported entries could cite each other in a circle.
            self._visibility[entry.id] = False
            self._visibility[entry.id] = (
                self.policy.denial_reason(self.reader, entry.owner) is None
                and (entry.audience is None or self.reader in entry.audience)
                and (not entry.private or (entry.id, entry.owner) in self._shared)
                and all(map(self._sees_id, entry.cites))
                and self.sees_commit_of(entry)
            )
        return self._visibility[entry.id]

    def sees_commit_of(self, entry: Entry) -> bool:
        """Tell whether the reader sees the commit that the entry is about, if there is one."""
        authors = entries.commit_authors(entry)
        return authors is None or self.sees_commit(*authors)

    @cached_property
    def _shared(self) -> set[tuple[str, str]]:
        shares = self._store.select([entries.SHARE]) if self._store else []
        return {(cited, share.owner) for share in shares for cited in share.cites}

    def new(
        self,
        kind: Kind[Payload],
        payload: Payload,
        *,
        cites: Sequence[str] = (),
        audience: Sequence[str] | None = None,
    ) -> Entry[Payload]:
        """Make an entry that the reader owns, without writing it.

        A payload that is `about` a commit's authors is seen only by those who see that commit.
        """
        return Entry(
            id=entries.owned_id(kind[0], self.reader),
            kind=kind,
            owner=self.reader,
            audience=None if audience is None else tuple(sorted(set(audience))),
            # A share must be seen, or an export would lose it.
            private=self.policy.sharing(self.reader) == "isolated" and kind != entries.SHARE,
            created=entries.now(),
            payload=payload,
            cites=tuple(cites),
        )

    def require_writer(self) -> None:
        """Raise an error if this reader may not write."""
        self._writable()

    def _writable(self) -> Store:
        if self._audits:
            raise UserError("--all-agents is for reading. Nothing was written.")
        if self._store is None:
            raise CodegraphError("Recorded memory is unavailable. Nothing was written.")
        self.policy.refuse_typo(self.reader)
        return self._store

    def write(
        self,
        action: str,
        target: str | None,
        *written: Entry,
        cursors: Mapping[str, object] | None = None,
    ) -> list[Entry[EventPayload]]:
        """Store the entries with their event, all or none, and return that event.

        An event with a target is seen only by those who see the first entry.
        """
        self._writable()
        from codegraph.memory.secrets import redact  # A check writes nothing.

        session = redact(self._session or os.environ.get("CODEGRAPH_SESSION", ""))[:200] or None
        payload = EventPayload(action=action, target=target, session=session)
        cites = [entry.id for entry in written[:1] if target]
        event = [self.new(entries.EVENT, payload, cites=cites)] if written else []
        own = {(self.reader, source): cursor for source, cursor in (cursors or {}).items()}
        self._save([*written, *event], own)
        self._drop_cache()
        return event

    def _drop_cache(self) -> None:
        self._known.clear()
        self._visibility.clear()
        for name in ("_owners", "_shared"):
            vars(self).pop(name, None)

    def write_unlogged(self, *written: Entry) -> None:
        """Store entries without an event, as for observations."""
        self._save(written, {})

    def shared_readers_test(self, known: Iterable[Entry] = ()) -> Callable[[Entry, Entry], bool]:
        """Return a test of whether all who see a second entry also see a first, for expiry."""
        policy = self.policy.base_layer_only()
        self._known.update((entry.id, entry) for entry in known)

        @cache
        def view_of(reader: str) -> Memory:
            view = Memory(self._store, policy, reader, audits=False)
            view._known = self._known
            return view

        def counts(protector: Entry, item: Entry) -> bool:
            # Nobody is called "", so it stands for the agents that are not listed.
            readers = {TEAM, "", item.owner, *policy.listed, *(item.audience or ())}
            return all(v._sees(protector) for v in map(view_of, readers) if v._sees(item))

        return counts

    def _save(self, written: Sequence[Entry], cursors: Cursors) -> None:
        # Under a lock, or a `forget` between the read and the write would be undone.
        with file_lock(self._lock) if self._lock else nullcontext():
            self._reconcile_and_write(written, cursors)

    def _reconcile_and_write(self, written: Sequence[Entry], cursors: Cursors) -> None:
        self._drop_cache()  # It may be minutes old, and much may have been forgotten since.
        stored = self.get_all({each for entry in written for each in (entry.id, *entry.cites)})
        written = [e.as_tombstone() if e.depends_on_forgotten(stored) else e for e in written]
        replacing = [e for e in written if e.id in stored and e.supersedes(stored[e.id])]
        tombstones = self._tombstones_for_dependents(
            [e.id for e in replacing if e.kind == entries.TOMBSTONE]
        )
        erasing = {entry.id for entry in (*replacing, *tombstones)}
        self._writable().write([*tombstones, *written], erasing, cursors)

    def expire(self, days: float) -> list[Entry]:
        """Erase the expired entries of all owners, and return those that the reader saw."""
        from codegraph.memory.retention import find_expired

        store = self._writable()
        expired = find_expired(stored := store.select(), days, self.shared_readers_test(stored))
        visible = self._visible(expired)
        if expired:
            store.write([], {entry.id for entry in expired}, {})
        self._drop_cache()
        return visible

    def expire_on_this_machine(self) -> list[Entry]:
        """Apply the retention period to what is stored here. A server expires its own."""
        days = self.policy.retention_days
        return self.expire(days) if days else []

    def _tombstones_for_dependents(self, forgotten: list[str]) -> list[Entry]:
        """Return tombstones for all entries that depend on these, hidden ones included."""
        keys = [search_keys.CITES + each for each in forgotten]
        citing = [
            entry for stream in self._writable().find_by_keys(keys, None, None) for entry in stream
        ]
        tombstones = [entry.as_tombstone() for entry in citing if entry.is_dependent]
        return (
            tombstones + self._tombstones_for_dependents([entry.id for entry in tombstones])
            if tombstones
            else []
        )

    def published(self) -> list[Publication]:
        """Return the skills of the tenant's other projects. Only a server has any."""
        return []

    def publish(self, name: str, description: str, text: str, cites: Sequence[str]) -> None:
        """Publish a skill. It is withdrawn when any entry that it `cites` is forgotten."""
        raise _needs_server()

    def unpublish(self, name: str) -> None:
        raise _needs_server()


def _needs_server() -> UserError:
    return UserError(
        "Skills are published through a team server, and none is set.",
        hint="`codegraph skills export DIR` writes them to files.",
    )
