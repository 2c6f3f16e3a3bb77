"""Which of the traces that nobody asked for are worth keeping."""

from codegraph import words
from codegraph.memory import filing
from codegraph.memory.entries import Entry
from codegraph.model import Trace
from codegraph.sources.traces import Traces

DISCOVERY_TRACES = 20
_SAID_BEFORE = 0.75
_LEAST_NEW_WORDS = 2
_MOST_COMPARED = 40


def is_worth_keeping(traces: Traces, entry: Entry) -> bool:
    """While memory is nearly empty, all is. Later it must give a reason, and not an old one."""
    memory = traces.memory
    if len(memory.filed([filing.TRACES], DISCOVERY_TRACES)) < DISCOVERY_TRACES:
        return True
    said = entry.payload
    reasons = (said["justification"] or "", *(each["text"] for each in said["constraints"]))
    reason = words.gist(" ".join(reasons))
    if len(reason - words.gist(f"{said['intent']} {said['action']}")) < _LEAST_NEW_WORDS:
        return False
    if nodes := [anchor["id"] for anchor in said["anchors"]]:
        known = list(map(_told, traces.on(nodes, most=_MOST_COMPARED)))
    else:
        queries = words.queries(words.telling(" ".join(reasons)))
        known = [
            " ".join(filing.wording_of_trace(e.payload))
            for e in memory.matching(queries, _MOST_COMPARED)
        ]
    return not any(len(reason & words.gist(text)) >= _SAID_BEFORE * len(reason) for text in known)


def _told(trace: Trace) -> str:
    constraints = (each.text for each in trace.constraints)
    return " ".join((trace.intent, trace.action, trace.justification or "", *constraints))
