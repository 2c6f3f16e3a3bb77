"""A batch of documents as the entries that write it, and as those that take it back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from codegraph.memory import entries, filing
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory
from codegraph.sources.anchors import Locator
from codegraph.sources.documents.keeping import as_entries
from codegraph.sources.documents.library import Library, where
from codegraph.sources.documents.links import Links
from codegraph.sources.recorded import record_of

EMPTY = "b-0"  # The batch that changed nothing.
_MOST_ANCHORS = 40


def as_gone(said: Mapping[str, Any]) -> dict[str, Any]:
    """In place of a document whose file was deleted. A tombstone could not be taken back."""
    nothing: dict[str, Any] = {"sections": [], "links": [], "statements": [], "people": []}
    return {"source": said["source"], "title": "", "digest": "", "gone": True, **nothing}


class Batches:
    """Of the reader's own documents."""

    def __init__(self, memory: Memory, library: Library, locator: Callable[[], Locator]) -> None:
        self._memory, self._library, self._locator = memory, library, locator
        self.own = {e.payload["source"]: e for e in library.held if e.owner == memory.reader}

    def adding(
        self, batch: str, documents: Sequence[dict[str, Any]], dates: Mapping[str, str]
    ) -> list[Entry]:
        """`dates` say when records were written, by source. Their new traces are of that time."""
        written = as_entries(self._memory, documents, batch)
        editions = []
        for entry in written:
            held = self.own.get(entry.payload["source"])
            editions.append(self._edition(batch, entry.id, held and held.payload, held or entry))
        return [*self._settled({e.payload["source"]: e for e in written}, dates), *editions]

    def _edition(self, batch: str, document: str, before: object, like: Entry) -> Entry:
        said = {"batch": batch} | ({"before": before} if before else {})
        edition = self._memory.new(entries.EDITION, said, cites=[document])
        return edition._replace(private=edition.private or like.private)

    def undoing(self, batch: str) -> list[Entry]:
        """Empty for a batch that the reader has not got. What later ones wrote stays."""
        memory, changed, written = self._memory, {}, []
        editions = [e for e in memory.filed([filing.BATCH + batch]) if e.owner == memory.reader]
        by_id = {entry.id: entry for entry in self.own.values()}
        later = {
            each.cites[0]: each
            for each in memory.filed(filing.CITES + edition.cites[0] for edition in editions)
            if each.kind == entries.EDITION and each.payload.get("before", {}).get("batch") == batch
        }
        for edition in editions:
            held, before = by_id.get(edition.cites[0]), edition.payload.get("before")
            written.append(edition.as_tombstone())
            if held and (heir := later.get(held.id)):
                replacement = self._edition(heir.payload["batch"], held.id, before, edition)
                written += (heir.as_tombstone(), replacement)
            elif held and held.payload["batch"] == batch:
                restored = before and before | {"revised": entries.now()}
                changed[held.payload["source"]] = (
                    held._replace(payload=restored, private=edition.private)
                    if restored
                    else held.as_tombstone()
                )
        return [*self._settled(changed, {}), *written] if written else []

    def forgetting(self, documents: Sequence[Entry]) -> list[Entry]:
        """With their traces, whoever owns them. Their editions fall by themselves."""
        citing = self._memory.filed(filing.CITES + entry.id for entry in documents)
        traces = [entry for entry in citing if entry.kind == entries.TRACE]
        own = {s: entry.as_tombstone() for s, entry in self.own.items() if entry in documents}
        fallen = [entry.as_tombstone() for entry in (*documents, *traces)]
        return list({entry.id: entry for entry in (*fallen, *self._settled(own, {}))}.values())

    def _settled(self, changed: Mapping[str, Entry], dates: Mapping[str, str]) -> list[Entry]:
        """The changed documents, and what must change for each decision to have its trace."""
        after = {**self.own, **changed}
        records = {s: entry for s, entry in after.items() if "decision" in entry.payload}
        links = Links({source: entry.payload for source, entry in records.items()})
        traces = self._traces() if records or changed else {}
        written = [trace.as_tombstone() for s, trace in traces.items() if s not in records]
        for source, document in records.items():
            held, before = traces.get(source), self.own.get(source)
            if not held and before and "decision" in before.payload:
                continue  # Its trace was forgotten, and stays so.
            said = self._trace(document.payload, links, after)
            said["anchors"] = (
                held.payload["anchors"]
                if held and source not in changed
                else list(self._anchors(document.payload["decision"]["names"]))
            )
            if not held or said | {"revised": held.payload.get("revised")} != held.payload:
                trace = self._trace_entry(said, document, held, is_first=not before)
                created = held.created if held else dates.get(source, trace.created)
                written.append(trace._replace(created=created))
        return [*changed.values(), *written]

    def _traces(self) -> dict[str, Entry]:
        found = self._memory.filed([filing.DECISIONS])
        return {record_of(e): e for e in found if e.owner == self._memory.reader}

    def _trace_entry(
        self, said: dict[str, Any], document: Entry, held: Entry | None, *, is_first: bool
    ) -> Entry:
        """It keeps its id, and so its votes."""
        trace = self._memory.new(
            entries.TRACE, said | {"revised": entries.now()}, cites=[document.id]
        )
        trace = trace._replace(private=document.private, audience=document.audience)
        if held:
            return trace._replace(id=held.id)
        return (
            trace._replace(id=entries.owned_id("t", trace.owner, document.id))
            if is_first
            else trace
        )

    def _trace(
        self, said: Mapping[str, Any], links: Links, documents: Mapping[str, Entry]
    ) -> dict[str, Any]:
        decision, source = said["decision"], said["source"]
        status, constraints = links.status(source) or "", decision["constraints"]
        if successor := links.successors.get(source):
            title = successor in documents and documents[successor].payload.get("title")
            by = f'"{title}" ({successor})' if title else successor
            constraints = [{"type": "pivot", "text": f"Superseded by {by}."}, *constraints]
        return {
            "intent": f"{status.capitalize()}: " * (status != "accepted") + said["title"],
            "action": decision["action"],
            "justification": decision["justification"],
            "constraints": constraints,
            "concepts": [],
            "branch": None,
            "head": None,
            "source": {"kind": "document", "ref": where(source, decision["line"])},
        }

    def _anchors(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        for node in self._library.code.named_by(names)[:_MOST_ANCHORS]:
            yield self._locator().describe(node, None)
