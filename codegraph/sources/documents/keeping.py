"""Documents as entries. An owner has one for each source, which a later state replaces."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from codegraph.memory import entries, filing
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory


def own_documents(memory: Memory, sources: Iterable[str]) -> dict[str, Entry]:
    """The reader's own, by source."""
    found = memory.filed(filing.DOCUMENT + source for source in sources)
    return {entry.payload["source"]: entry for entry in found if entry.owner == memory.reader}


def as_entries(
    memory: Memory, documents: Sequence[dict[str, Any]], batch: str | None = None
) -> list[Entry]:
    """What `read_document` gave, ready for `Memory.write`. A known source keeps its id."""
    sources = [said["source"] for said in documents]
    held = own_documents(memory, sources)
    ids = {source: entry.id for source, entry in held.items()}
    ids |= _unused_ids(memory, [source for source in sources if source not in held])
    return [
        memory.new(entries.DOCUMENT, said | {"batch": batch, "revised": entries.now()})._replace(
            id=ids[said["source"]]
        )
        for said in documents
    ]


def _unused_ids(memory: Memory, sources: list[str]) -> dict[str, str]:
    """Derived, so that two clones agree on them. A tombstone holds its id for ever."""
    ids: dict[str, str] = {}
    for attempt in count():
        if not sources:
            break
        ids |= {each: entries.owned_id("d", memory.reader, each, str(attempt)) for each in sources}
        taken = memory.get_all([ids[each] for each in sources])
        sources = [each for each in sources if ids[each] in taken]
    return ids
