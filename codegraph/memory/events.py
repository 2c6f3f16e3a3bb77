"""The log. An event's summary is read from what it cites, so forgetting leaves no text in it."""

from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory
from codegraph.model import Event

_WITHOUT_TARGET = {"import": "Imported memory", "import-reviews": "Imported reviews"}


def events(memory: Memory) -> list[Event]:
    """Newest first."""
    return [
        Event(
            id=entry.id,
            time=entry.created,
            agent=entry.owner,
            session=entry.payload["session"],
            action=entry.payload["action"],
            target=entry.payload["target"],
            summary=_summary(memory, entry),
        )
        for entry in reversed(memory.select(entries.EVENT))
    ]


def _summary(memory: Memory, entry: Entry) -> str:
    """Follows what is cited to the first entry that has words of its own."""
    for _ in range(3):
        cited = memory.get(entry.cites[0]) if entry.cites else None
        if cited is None:
            break
        if cited.kind == entries.TRACE:
            return str(cited.payload["intent"])
        if cited.kind == entries.DISMISSAL:
            return "{kind} in {place}: {reason}".format_map(cited.payload)
        if cited.kind == entries.VOTE:
            said = cited.payload
            return ": ".join(
                filter(None, ("success" if said["success"] else "failure", said["evidence"]))
            )
        if cited.kind == entries.RULING:
            return str(cited.payload["lesson"]["text"])
        if cited.kind in (entries.TOMBSTONE, entries.SUPPRESSION):
            return "(forgotten)"
        entry = cited
    return _WITHOUT_TARGET.get(entry.payload.get("action", ""), "")
