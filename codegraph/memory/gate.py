"""The one gate. All memory is read and written through a `Memory`, which is bound to a reader.

It filters before anything is ranked, counted or derived, so that a reader's output is the same
whether or not hidden entries exist.
"""

import os
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from codegraph.errors import UserError
from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.policy import Policy
from codegraph.memory.secrets import clean
from codegraph.memory.store import MemoryFile


class Memory:
    """With `audits` the reader sees everything, and may write nothing.

    `file` is None to read as if nothing were recorded.
    """

    def __init__(self, file: Path | None, policy: Policy, reader: str, *, audits: bool) -> None:
        self.policy, self.reader = policy, reader
        self._file = MemoryFile(file) if file else None
        self._audits = audits
        self._known: dict[str, Entry | None] = {}
        self._verdicts: dict[str, bool] = {}

    def sees_commit(self, author: str, co_authors: Collection[str]) -> bool:
        return self._audits or self.policy.sees_commit(self.reader, author, co_authors)

    def select(self, *kinds: str) -> list[Entry]:
        """The entries of these kinds, or of all, oldest first."""
        found = self._file.select(kinds or None) if self._file else []
        self._known.update((entry.id, entry) for entry in found)
        self._load({cited for entry in found for cited in entry.cites})
        return [entry for entry in found if self._sees(entry)]

    def get(self, entry_id: str) -> Entry | None:
        """None for a hidden entry, as for one that does not exist."""
        self._load([entry_id])
        entry = self._known[entry_id]
        return entry if entry and self._sees(entry) else None

    def _load(self, ids: Collection[str]) -> None:
        if wanted := [each for each in ids if each not in self._known]:
            self._known.update(dict.fromkeys(wanted))
            self._known.update((e.id, e) for e in (self._file.get(wanted) if self._file else ()))

    def _sees(self, entry: Entry) -> bool:
        if self._audits or entry.owner == self.reader:
            return True
        if entry.id not in self._verdicts:
            self._verdicts[entry.id] = False  # Imported entries could cite each other in a circle.
            self._verdicts[entry.id] = (
                self.policy.objection(self.reader, entry.owner) is None
                and (entry.audience is None or self.reader in entry.audience)
                and (not entry.private or (entry.id, entry.owner) in self._shared)
                and all(map(self.get, entry.cites))
                and ("about" not in entry.payload or self.sees_commit(*entry.payload["about"]))
            )
        return self._verdicts[entry.id]

    @cached_property
    def _shared(self) -> set[tuple[str, str]]:
        shares = self._file.select([entries.SHARE]) if self._file else []
        return {(cited, share.owner) for share in shares for cited in share.cites}

    def new(
        self,
        kind: str,
        payload: dict[str, Any],
        *,
        cites: Sequence[str] = (),
        audience: Sequence[str] | None = None,
    ) -> Entry:
        """An entry of the reader's, not yet written.

        A payload that is `about` a commit's authors is seen only by those who see that commit.
        """
        return Entry(
            id=entries.new_id(kind[0]),
            kind=kind,
            owner=self.reader,
            audience=None if audience is None else tuple(sorted(set(audience))),
            # A share must be seen, or an export would lose it.
            private=self.policy.sharing(self.reader) == "isolated" and kind != entries.SHARE,
            created=entries.now(),
            payload=payload,
            cites=tuple(cites),
        )

    def write(self, action: str, target: str | None, *written: Entry) -> None:
        """Store the entries with their event, all or none.

        An event with a target is seen only by those who see the first entry.
        """
        if self._audits or self._file is None:
            raise UserError("--all-agents is for reading. Nothing was written.")
        self.policy.refuse_typo(self.reader)
        session = clean(os.environ.get("CODEGRAPH_SESSION", ""))[:200] or None
        payload = {"action": action, "target": target, "session": session}
        cites = [entry.id for entry in written[:1] if target]
        erasing = {e.id for e in written if e.kind == entries.TOMBSTONE and self.get(e.id)}
        self._file.write([*written, self.new(entries.EVENT, payload, cites=cites)], erasing)
        self._known.clear()
