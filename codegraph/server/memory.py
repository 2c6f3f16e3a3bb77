"""The gate as the server runs it: for one caller, in one transaction."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from codegraph.base.errors import UserError
from codegraph.memory import entries, search_keys
from codegraph.memory.entries import Entry, JudgementEntry, Kind, Payload
from codegraph.memory.sharing.gate import Memory, Publication
from codegraph.memory.store import Cursors
from codegraph.server import published_skills
from codegraph.server.access import Denied, audit
from codegraph.server.database import Caller, Session, act_as, with_hidden_entries
from codegraph.server.semantic_search import SemanticSearch
from codegraph.server.store import PostgresStore
from codegraph.server.write_check import WriteCheck
from codegraph.settings import TEAM, AgentSettings
from codegraph.traces.votes import VoteTally

_MAX_NAMED = 8
_NEWEST_WITHOUT_MODEL = 200


class ServedMemory(Memory):
    """A project's memory as one caller sees it. `owners`, if set, restricts results to them."""

    owners: list[str] | None = None

    def __init__(
        self,
        session: Session,
        caller: Caller,
        semantic_search: SemanticSearch | None = None,
        label: str = "server",
    ) -> None:
        act_as(session, caller)
        self.caller, self._semantic_search = caller, semantic_search
        self._postgres = PostgresStore(session, caller)
        super().__init__(self._postgres, caller.policy, caller.agent, audits=False, session=label)

    def narrowed(
        self, narrowing: Callable[[AgentSettings], AgentSettings] | None
    ) -> "ServedMemory":
        """Return this memory under a stricter policy, which holds until the transaction ends."""
        caller = self.caller._replace(narrowing=narrowing)
        return self._reopened(caller, self._session) if narrowing else self

    def in_session(self, label: str | None) -> "ServedMemory":
        """Return this memory with the session that its events will name."""
        return self._reopened(self.caller, label)

    def _reopened(self, caller: Caller, label: str | None) -> "ServedMemory":
        session = self._postgres.session
        return ServedMemory(session, caller, self._semantic_search, label or "server")

    def _visible_owners(self) -> list[str] | None:
        return self.owners  # Row-level security leaves out the hidden ones.

    def page(self, kinds: Collection[str] | None, after: Sequence[str], limit: int) -> list[Entry]:
        """Return the first `limit` entries of `select` that come after a time and an id."""
        found: list[Entry] = []
        while rows := self._postgres.page(kinds, after, limit - len(found)):
            is_last = len(rows) < limit - len(found)
            visible = self._visible(rows)
            found += visible if kinds is None else self._in_force(visible)
            if is_last or len(found) == limit:
                break
            after = (rows[-1].created, rows[-1].id)
        return found

    def find_by_each_key(self, keys: Iterable[str], limit: int | None) -> list[list[Entry]]:
        return [
            self._take_visible(each, limit)
            for each in self._postgres.find_by_keys(keys, self._owners, limit)
        ]

    def matching_each(self, queries: Iterable[str], limit: int, kind: str) -> list[list[Entry]]:
        streams = self._postgres.matching(queries, kind, self._owners, limit)
        return [self._take_visible(each, limit) for each in streams]

    def _matching_prompts(self, queries: list[str], kind: str, limit: int) -> list[Entry]:
        return []  # A server indexes none.

    def keys_starting(self, *prefixes: str) -> list[str]:
        """Return only the keys with a visible entry, since the client receives them."""
        keys = super().keys_starting(*prefixes)
        found = self.find_by_each_key(keys, 1)
        return [key for key, visible in zip(keys, found, strict=True) if visible]

    def deciding_votes(self) -> Sequence[JudgementEntry]:
        """Return only the votes on promoted or pruned traces, to keep the response small."""
        votes = super().deciding_votes()
        decided = VoteTally(votes, self.last_evolved(), reader=self.reader).verdicts()
        return [entry for entry in votes if entry.payload["trace"] in decided]

    @property
    def has_semantic_search(self) -> bool:
        return bool(self._semantic_search and self._semantic_search.is_ready)

    def find_similar(self, text: str, limit: int, kind: Kind[Payload]) -> list[Entry[Payload]]:
        """Return the entries nearest in meaning first, or without a model the newest traces."""
        if self._semantic_search and self.has_semantic_search:
            nearest = self._semantic_search.nearest(self._postgres, text, kind, self._owners, limit)
            return kind.filter(self._take_visible(nearest, limit))
        if kind != entries.TRACE:
            return []
        return kind.filter(self.find_by_keys([search_keys.TRACES], _NEWEST_WITHOUT_MODEL))

    def receive(self, offered: Sequence[Entry], cursors: Cursors) -> None:
        """Check and store the entries that a client's gate has made, with their event."""
        self._save(offered, cursors)

    def _save(self, written: Sequence[Entry], cursors: Cursors) -> None:
        store, ids = self._postgres, [entry.id for entry in written]
        # An append that meets another under its id fails, and is begun again as a replacement.
        replaces = any(e.kind == entries.TOMBSTONE for e in written) or bool(store.ids_in_use(ids))
        store.lock(alone=replaces)
        self._drop_cache()
        write_check = WriteCheck(self, written, store.ids_in_use(ids) if replaces else set())
        accepted = write_check.accepted()
        replacing = [entry for entry in accepted if entry.id in write_check.existing]
        store.write(accepted, [entry.id for entry in replacing], cursors)
        if forgotten := [entry.id for entry in replacing if entry.kind == entries.TOMBSTONE]:
            with with_hidden_entries(store.session):
                tombstones = self._tombstones_for_dependents(forgotten)
                store.write(tombstones, [entry.id for entry in tombstones], {})
                published_skills.withdraw_citing(store, forgotten)
        if accepted:
            audit(store.session, self.caller, "write", _summary(accepted))

    def expire(self, days: float) -> list[Entry]:
        with with_hidden_entries(self._postgres.session):
            visible = super().expire(days)
        audit(self._postgres.session, self.caller, "expire", f"older than {days:g} days")
        return visible

    def published(self) -> list[Publication]:
        """Return the skills of other projects, which all but isolated agents may see."""
        is_isolated = self.policy.sharing(self.reader) == "isolated"
        return [] if is_isolated else published_skills.of_others(self._postgres, self.caller)

    def publish(self, name: str, description: str, text: str, cites: Sequence[str]) -> None:
        self._require_team()
        self._postgres.lock(alone=True)
        found = self.get_all(cites)
        for cited in cites:
            if cited not in found or found[cited].kind == entries.TOMBSTONE:
                raise Denied(f"Nothing has the id {cited!r}.", 404)
            if found[cited].audience is not None:
                raise Denied(f"The skill rests on {cited}, which is not for all to see.")
        published_skills.put(self._postgres, self.caller, name, description, text, cites)
        audit(self._postgres.session, self.caller, "publish", "a skill")

    def unpublish(self, name: str) -> None:
        self._require_team()
        if not published_skills.withdraw(self._postgres, name):
            raise UserError(f"This project has published no skill called {name[:80]!r}.")
        audit(self._postgres.session, self.caller, "unpublish", "a skill")

    def _require_team(self) -> None:
        if self.reader != TEAM:
            raise Denied(f"Only the team publishes a skill, and this is {self.reader}.")


class AdministeredMemory(Memory):
    """All of a project's memory, for whoever holds the database's URL."""

    def __init__(self, session: Session, caller: Caller) -> None:
        act_as(session, caller)
        self._postgres = PostgresStore(session, caller)
        super().__init__(self._postgres, caller.policy, TEAM, audits=False, session="admin")

    def lock(self) -> None:
        self._postgres.lock(alone=True)

    def _sees(self, entry: Entry) -> bool:
        return True

    def _as_shown(self, visible: list[Entry]) -> list[Entry]:
        return visible

    def _save(self, written: Sequence[Entry], cursors: Cursors) -> None:
        super()._save(written, cursors)
        forgotten = [entry.id for entry in written if entry.kind == entries.TOMBSTONE]
        published_skills.withdraw_citing(self._postgres, forgotten)


def _summary(written: Sequence[Entry]) -> str:
    if len(written) <= _MAX_NAMED:
        return ", ".join(f"{entry.kind} {entry.id}" for entry in written)
    return ", ".join(f"{n:,} {kind}" for kind, n in Counter(e.kind for e in written).items())
