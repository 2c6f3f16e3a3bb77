"""Collects what the side panel quotes: source lines and traces."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from codegraph.base.text import shorten
from codegraph.index.files import IndexedFiles
from codegraph.model.traces import Anchor, Trace
from codegraph.traces.votes import is_reverted
from codegraph.view.content import TraceSummary

_MAX_LINE_LENGTH, _MAX_TEXT_LENGTH = 160, 700
_MAX_TRACES_PER_NODE = 6
# As git and Conventional Commits word it. In "Revert to X", X is what to keep.
_NAMED_REVERT = r'(?i)revert(?: (?=")|(?:\([^)]{0,40}\))?: (?!revert|back|to ))(.+)'


class SourceLines:
    """Source lines, shortened for display."""

    def __init__(self, files: IndexedFiles) -> None:
        self._files = files

    def at(self, path: str | None, line: int | None) -> str:
        if not path or not line:
            return ""
        return shorten(self._files.quote(path, line).strip(), _MAX_LINE_LENGTH)


class TracesByNode:
    """Groups traces by node, and summarises only those that are asked for."""

    def __init__(self, traces: Iterable[Trace], node_of: Callable[[Anchor], str]) -> None:
        self.summaries: list[TraceSummary] = []
        self._positions: dict[str, int] = {}
        self._by_node: dict[str, dict[str, Trace]] = defaultdict(dict)
        for trace in traces:
            for anchor in trace.anchors:
                self._by_node[node_of(anchor)].setdefault(trace.id, trace)

    def count_on(self, node: str) -> int:
        return len(self._by_node[node])

    def first_on(self, node: str) -> tuple[int, ...]:
        """Return the indexes in `summaries` of the node's first few traces."""
        first = list(self._by_node[node].values())[:_MAX_TRACES_PER_NODE]
        for trace in first:
            if trace.id not in self._positions:
                self._positions[trace.id] = len(self.summaries)
                self.summaries.append(_summarize(trace))
        return tuple(self._positions[trace.id] for trace in first)


def _summarize(trace: Trace) -> TraceSummary:
    labels = ["fix"] if trace.is_fix else []
    if trace.source.kind != "commit":
        labels.append(trace.source.kind)
    if trace.agent != "team":
        labels.append(trace.agent)
    if trace.unmerged:
        labels.append("unmerged")
    reason = trace.justification or ""
    texts = (trace.intent, reason, *(each.text for each in trace.constraints))
    return TraceSummary(
        name=(trace.source.ref or "")[:7] if trace.is_mined else trace.id,
        intent=shorten(trace.intent, _MAX_TEXT_LENGTH),
        justification=shorten(reason, _MAX_TEXT_LENGTH) or None,
        action=None if trace.source.kind == "commit" else shorten(trace.action, _MAX_TEXT_LENGTH),
        constraints=tuple(
            each._replace(text=shorten(each.text, _MAX_TEXT_LENGTH))
            for each in trace.constraints
            if each.text not in reason
        ),
        labels=(*labels, trace.created[:10]),
        avoid=_what_to_avoid(trace) if trace.status == "anti-pattern" else None,
        is_cut=any(len(text) > _MAX_TEXT_LENGTH for text in texts),
    )


def _what_to_avoid(trace: Trace) -> str:
    """Say what a warning is against: a revert warns of what it took back, and not of itself."""
    if any(each.text.startswith("Partly reverted") for each in trace.constraints):
        return "Part of this change was reverted. Do not bring that part back."
    if is_reverted(trace.votes):
        return "This change was made, and then reverted. Do not make it again."
    if not trace.is_mined or not all(vote.success for vote in trace.votes):
        return "Votes showed this decision to be wrong. Do not repeat it."
    named = re.match(_NAMED_REVERT, trace.intent)
    what = f": {shorten(named[1], _MAX_LINE_LENGTH)}" if named else "."
    return f"Do not bring back what this commit took out{what}"
