"""Decides which mined commits give a trace to one reader, and which are worth defending."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from codegraph.memory.entries import Entry, JudgementEntry
from codegraph.memory.payloads import JudgementPayload, SuppressionPayload
from codegraph.memory.sharing.gate import Memory
from codegraph.settings import TEAM
from codegraph.traces.anchors import Locator
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.dismissals import Dismissals, contains_change
from codegraph.traces.history import History
from codegraph.traces.rewrites import Rewrites
from codegraph.traces.votes import StoredVotes


class ShownCommits:
    """Applies the sharing policy, forgotten traces and reverts to the commits of one history."""

    def __init__(
        self, history: History, locator: Locator, memory: Memory, votes: StoredVotes
    ) -> None:
        self._history, self._locator, self._memory, self._votes = history, locator, memory, votes
        self.rewrites = Rewrites(history, memory.policy)

    @cached_property
    def _dismissals(self) -> Dismissals:
        return Dismissals(self._memory)

    def can_see(self, row: CommitRow) -> bool:
        """Return whether the sharing policy lets the reader see the commit's trace."""
        info = self._history.info(row)
        return self._memory.sees_commit(info.author, info.co_authors)

    def is_forgotten(self, row: CommitRow) -> bool:
        """Return whether the team or the commit's owner has forgotten its trace.

        Ownership is checked here because a server has no commits, and cannot tell who owns one.
        """

        def is_authorized(entry: Entry) -> bool:
            info = self._history.info(row)
            owner = self._memory.policy.commit_owner(info.author, info.co_authors)
            return entry.owner in (TEAM, owner)

        return any(
            self._is_about(e, row) and is_authorized(e) for e in self._dismissals.suppressions
        )

    def _is_about(
        self, entry: Entry[JudgementPayload | SuppressionPayload], row: CommitRow
    ) -> bool:
        """Return whether the entry names this commit's trace, even from before a rewrite."""
        return entry.payload["trace"] == row.trace or (
            contains_change(entry, self._history.fingerprints(row.hash))
            and self._is_orphaned(entry)
        )

    def _is_orphaned(self, entry: Entry[JudgementPayload | SuppressionPayload]) -> bool:
        """Return whether the commit that the entry names is no longer in the history."""
        named = self._history.tables.with_trace(entry.payload["trace"])
        return not any(self._history.reaches(row.hash) for row in named)

    @cached_property
    def _orphaned_votes(self) -> list[JudgementEntry]:
        firsts = (entries_on_commit[0] for entries_on_commit in self._votes.on_commits.values())
        return [each for each in firsts if "about" in each.payload and self._is_orphaned(each)]

    def vote_subjects(self, row: CommitRow) -> list[str]:
        """Return the ids under which votes on a commit are stored. New votes go under the first."""
        former = (e.payload["trace"] for e in self._orphaned_votes if self._is_about(e, row))
        return [*former, self._history.info(row).trace]

    def is_shown(self, row: CommitRow) -> bool:
        is_counted = (
            row.hash in self._history.order and row.hash not in self._locator.commits.ignored
        )
        return is_counted and self.can_see(row) and not self.is_forgotten(row)

    def shown_commit(self, row: CommitRow) -> CommitRow | None:
        """Return the commit whose trace is shown on this commit's lines, if there is one.

        A revert's lines show the reverted commit's trace, with the reason for the revert.
        """
        if row.hash not in self._history.order:
            return None
        reverted = (
            None if row.is_fix and row.reverts is None else self._history.find_reverted_by(row)
        )
        if reverted and self._history.find_reverted_by(reverted):
            # This restores a change, whose own trace is on these lines again.
            if not self._history.info(row).justification:
                return None
        elif reverted and self._history.find_revert_of(reverted) == row:
            if self.is_forgotten(reverted):
                return None
            if self.can_see(reverted):
                return reverted
        return row if self.has_decision(row) and self.is_shown(row) else None

    def has_decision(self, row: CommitRow) -> bool:
        return bool(
            row.has_decision or self.rewrites.find_rewritten(row) or self.closed_by_merges(row)
        )

    def closed_by_merges(self, row: CommitRow) -> list[str]:
        """Return the issues closed by the visible merges that brought the commit in."""
        closings = self._history.closing_merges_of(row.hash) if row.packed_info else ()
        seen = (each for each in closings if self._memory.sees_commit(each.author, each.co_authors))
        return [name for each in seen for name in each.issues]

    def is_listed(self, row: CommitRow) -> bool:
        """Return whether the reader is shown a trace of this commit itself."""
        is_shown = bool(row.packed_info) and self.is_shown(row)
        return is_shown and (self.has_decision(row) or bool(self._history.find_revert_of(row)))

    def is_guarded(self, row: CommitRow) -> bool:
        """Return whether undoing the commit deserves a warning, as for a fix or a revert."""
        info = self._history.info(row)
        return bool(
            row.is_fix
            or row.reverts is not None
            or any(kind == "blocker" for kind, _ in info.constraints)
            or info.trace in self._votes.on_commits
            or self.is_correction(row)
            or self._history.find_revert_of(row)
        )

    def is_correction(self, row: CommitRow) -> bool:
        is_declared = self._history.info(row).is_correction
        return row.reverts is None and bool(is_declared or self.rewrites.find_rewritten(row))

    def rewritten_commits(self, trace_id: str) -> Iterator[CommitRow]:
        """Yield the commits that a voted-on commit was rewritten into."""
        for vote in self._votes.on_commits.get(trace_id, ())[:1]:
            edits = chain(*map(self._history.tables.edits_in, vote.payload["places"]))
            for commit in sorted({commit for commit, _ in edits}):
                if self._is_about(vote, row := self._history.row(commit)):
                    yield row
