"""Finds the fixes and decisions on the symbols that an edit touches, and those it takes out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages.core.conventions import conventions_of
from codegraph.memory.payloads import StoredAnchor
from codegraph.model.traces import Trace
from codegraph.traces.anchors import Locator
from codegraph.traces.fingerprints import line_tokens
from codegraph.traces.lookup import Traces

_MAX_RECORDED = 30
_MIN_LOST_FINGERPRINTS = 5  # To replace one token loses three.
_MAX_COMPARED_LINES = 500


class Reason(NamedTuple):
    """A trace on the edited `node`. If `removed`, the edit takes out code that it explains."""

    trace: Trace
    node: str
    removed: bool = False


def find_reasons(
    old: Traces, new: Traces, nodes: Collection[str], *, with_commits: bool = True
) -> list[Reason]:
    """Return the traces that guard the nodes, most relevant first.

    Those of commits are looked for on the older side, since the edit may have reworded their code.
    """
    if not nodes:
        return []
    added = [node for node in nodes if not old.locator.exists(node)]
    mined = old.shown.is_guarded if with_commits else None
    traces = old.find_on_nodes({*nodes} - {*added}, mined=mined, limit=_MAX_RECORDED)
    traces += new.find_on_nodes(added, mined=None, limit=_MAX_RECORDED) if added else ()
    return [
        Reason(trace, node)
        for trace in {each.id: each for each in traces}.values()
        if (node := next((anchor.id for anchor in trace.anchors if anchor.id in nodes), None))
    ]


def find_removed_decisions(
    diff: Diff, old: Traces, new: Traces, paths: Collection[str], branch: Callable[[], str | None]
) -> Iterator[Reason]:
    """Yield the recorded decisions whose code in these files is gone."""
    nodes = {n for path in paths for side in (diff.old, diff.new) for n in side.with_members(path)}
    for entry in old.recorded.candidates_for(nodes, _MAX_RECORDED, old.votes.voted_traces_on):
        if "asked" in entry.payload or "thread" in entry.payload:
            continue  # A correction or a review is about code that was to go.
        for anchor, followed in old.recorded.resolve_anchors(entry):
            node = anchor["id"] if anchor["id"] in nodes else followed
            if node not in nodes or split_id(node)[0] in diff.unreadable_paths:
                continue
            payload = entry.payload
            # Code that was uncommitted then is in no snapshot, and only this checkout had it.
            was_here = not anchor["committed"] and payload["head"] == old.history.head
            if _loses_committed_line(diff, old.locator, new.locator, anchor, node) or (
                was_here
                and payload["branch"] == branch()
                and _loses_uncommitted_code(diff, old.locator, new.locator, anchor, node)
            ):
                trace = old.from_entry(entry)
                if trace.status != "anti-pattern":
                    yield Reason(trace, node, removed=True)
                break


def _loses_committed_line(
    diff: Diff, old: Locator, new: Locator, anchor: StoredAnchor, node: str
) -> bool:
    """Return whether a line that the anchor covers is gone, and was neither moved nor reworded."""
    path, name = split_id(node)
    if not old.exists(node) or not old.files.is_source(path):
        return False
    is_removed = (change := diff.changes.get(node)) is not None and change.change == "removed"
    if is_removed or not (name or anchor["line"]):
        return is_removed  # A decision on a whole file explains no one line of it.
    recorded = anchor["line"] or anchor["prints"]
    occurrences = old.file_fingerprints(path).occurrences
    covered = {line for each in recorded for line in occurrences.get(each, ())}
    own = [n for n in sorted(covered) if node_id(path, old.symbol_at(path, n)) == node]
    if anchor["line"]:
        own = [n for n in own if n == old.line_of(anchor, node)]
    before, after = _count_lines(old, diff.sources), _count_lines(new, diff.sources)
    removed = before - after
    added = [set(tokens) for tokens in after - before][:_MAX_COMPARED_LINES]
    # Another symbol may have lost a line that is just like one of this symbol's.
    is_edited = node in diff.real_changes
    return is_edited and any(
        len(tokens) > 1
        and tokens in removed
        and not any(2 * len(each.intersection(tokens)) > len({*tokens}) for each in added)
        for tokens in (line_tokens(old.lines(path)[n - 1], conventions_of(path)) for n in own)
    )


def _count_lines(side: Locator, paths: Collection[str]) -> Counter[tuple[str, ...]]:
    """Count the lines of some files by their tokens, so that layout and comments do not matter."""
    return Counter(
        line_tokens(line, conventions_of(path)) for path in paths for line in side.lines(path)
    )


def _loses_uncommitted_code(
    diff: Diff, old: Locator, new: Locator, anchor: StoredAnchor, node: str
) -> bool:
    """Return whether code that was never committed is gone. Only its fingerprints are left."""
    recorded = set(anchor["line"] or anchor["prints"])
    if not split_id(node)[1] and not anchor["line"]:
        return False
    before, now = ({*s.fingerprints_of(node)} if s.exists(node) else set() for s in (old, new))
    moved = (new.file_fingerprints(path).occurrences for path in diff.sources)
    lost = (recorded - before - now).difference(*moved)
    # A line that is reworded gains as many fingerprints as it loses.
    gained = now - before - {*anchor["prints"]}
    return len(lost) >= _MIN_LOST_FINGERPRINTS and 2 * len(gained) < len(lost)
