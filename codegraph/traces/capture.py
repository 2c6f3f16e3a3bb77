"""Decides which automatically captured traces are worth storing."""

from collections.abc import Iterable
from typing import Protocol

from codegraph.base import words
from codegraph.memory import entries, search_keys
from codegraph.memory.entries import TraceEntry
from codegraph.memory.rule_definitions import Advice
from codegraph.memory.sharing.gate import Memory
from codegraph.model.traces import Trace

_ALWAYS_KEPT_TRACES = 20
_DUPLICATE_OVERLAP = 0.75
_MAX_COMPARED = 40


class _Lookup(Protocol):
    """The traces of a checkout, or of the team server."""

    @property
    def memory(self) -> Memory: ...

    def find_on_nodes(self, nodes: list[str], *, limit: int) -> list[Trace]: ...

    def from_entry(self, entry: TraceEntry) -> Trace: ...


def is_worth_keeping(traces: _Lookup, entry: TraceEntry) -> bool:
    """Return whether to store a trace that was captured automatically.

    While memory is nearly empty, every trace is stored. After that, it must give a reason that is
    not on record yet.
    """
    memory, payload = traces.memory, entry.payload
    if len(memory.find_by_keys([search_keys.TRACES], _ALWAYS_KEPT_TRACES)) < _ALWAYS_KEPT_TRACES:
        return True
    text = _reason_text(payload["justification"], (each["text"] for each in payload["constraints"]))
    reason = Advice.of(text)
    if reason.gist <= words.content_stems(f"{payload['intent']} {payload['action']}"):
        return False
    if nodes := [anchor["id"] for anchor in payload["anchors"]]:
        known = traces.find_on_nodes(nodes, limit=_MAX_COMPARED)
    else:
        similar = memory.matching(
            words.fts_queries(words.content_words(text)), _MAX_COMPARED, entries.TRACE
        )
        known = list(map(traces.from_entry, similar))
    earlier = (
        Advice.of(_reason_text(t.justification, (c.text for c in t.constraints))) for t in known
    )
    return not any(
        other.is_against == reason.is_against
        and len(reason.gist & other.gist) >= _DUPLICATE_OVERLAP * len(reason.gist)
        for other in earlier
    )


def _reason_text(justification: str | None, constraints: Iterable[str]) -> str:
    return " ".join((justification or "", *constraints))
