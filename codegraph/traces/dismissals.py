"""Dismissed findings and forgotten traces, recognised even after history is rewritten."""

from collections.abc import Callable, Collection

from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.payloads import DismissalPayload, JudgementPayload, SuppressionPayload
from codegraph.memory.sharing.gate import Memory
from codegraph.model.changes import Finding
from codegraph.settings import TEAM
from codegraph.traces.history import History

MAX_DISMISSAL_FINGERPRINTS = 64
_SAME_CHANGE_SHARE = 0.8


def contains_change(
    entry: Entry[DismissalPayload | JudgementPayload | SuppressionPayload],
    fingerprints: Collection[int],
) -> bool:
    """Return whether a commit with these fingerprints contains the change that the entry is about.

    That holds after an amend, a rebase or a squash, which all change the hash. It also holds for a
    similar change elsewhere, so ask only once the original commit is gone.
    """
    recorded = entry.payload["prints"]
    return bool(recorded) and sum(
        each in fingerprints for each in recorded
    ) >= _SAME_CHANGE_SHARE * len(recorded)


class Dismissals:
    """The dismissals of findings and the suppressions of traces that apply to one reader."""

    def __init__(self, memory: Memory) -> None:
        found = memory.select(entries.DISMISSAL, entries.UNDO, entries.SUPPRESSION)
        # The team's dismissals apply to all who see them, and an agent's only to that agent.
        applicable = [entry for entry in found if entry.owner in (TEAM, memory.reader)]
        undone = {cited for e in applicable if e.kind == entries.UNDO for cited in e.cites}
        self.dismissals = [e for e in entries.DISMISSAL.filter(applicable) if e.id not in undone]
        # Only the team or a trace's owner can forget it, so that applies to all who see it.
        self.suppressions = entries.SUPPRESSION.filter(found)

    def covers(self, finding: Finding, history: Callable[[], History]) -> bool:
        """Return whether the finding was dismissed, even before its commit was rewritten."""

        def matches_rewritten(entry: Entry[DismissalPayload]) -> bool:
            payload = entry.payload
            is_same_place = (payload["kind"], payload["place"]) == (finding.kind, finding.path)
            if not (finding.commit and is_same_place):
                return False
            is_same_change = contains_change(entry, history().fingerprints(finding.commit))
            return is_same_change and not history().reaches(payload["commit"] or "")

        return any(
            each.payload["finding"] == finding.id or matches_rewritten(each)
            for each in self.dismissals
        )
