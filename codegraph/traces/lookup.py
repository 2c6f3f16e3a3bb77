"""Looks up the traces, mined and recorded, that one reader sees on one snapshot."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

from codegraph.graph.schema import split_id
from codegraph.memory import entries
from codegraph.memory.entries import Entry, TraceEntry
from codegraph.memory.sharing.gate import Memory
from codegraph.model import Progress
from codegraph.model.traces import Anchor, Trace, Vote
from codegraph.traces.anchors import Locator
from codegraph.traces.building import TraceBuilder, anchors_at
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.history import History
from codegraph.traces.ranking import Question, Ranking
from codegraph.traces.recorded import deduplicate_traces
from codegraph.traces.shown_commits import ShownCommits
from codegraph.traces.votes import StoredVotes


class BaseTraces(ABC):
    """The trace lookups that need only memory, and so also work on the team server."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    @cached_property
    def votes(self) -> StoredVotes:
        return StoredVotes(self.memory)

    @abstractmethod
    def get(self, trace_id: str) -> Trace | None:
        """Return the trace with this id, if the reader sees one."""

    @abstractmethod
    def from_entry(self, entry: TraceEntry) -> Trace:
        """Build a recorded entry's trace."""

    def _status(self, subjects: Sequence[str], votes: Sequence[Vote], owner: str) -> str:
        return self.votes.status(subjects, votes, owner)


class Traces(BaseTraces):
    """The traces that one reader sees on one snapshot."""

    def __init__(self, history: History, locator: Locator, memory: Memory) -> None:
        super().__init__(memory)
        self.history, self.locator = history, locator
        self.shown = ShownCommits(history, locator, memory, self.votes)
        self.builder = TraceBuilder(history, locator, memory, self.votes, self.shown)
        self.evidence, self.recorded = self.builder.evidence, self.builder.recorded
        self._mined: dict[str, Trace] = {}

    def can_see(self, row: CommitRow) -> bool:
        return self.shown.can_see(row)

    def is_forgotten(self, row: CommitRow) -> bool:
        return self.shown.is_forgotten(row)

    def vote_subjects(self, row: CommitRow) -> list[str]:
        return self.shown.vote_subjects(row)

    def find_on_nodes(
        self,
        nodes: Collection[str],
        line: int | None = None,
        *,
        mined: Callable[[CommitRow], bool] | None = bool,
        limit: int | None = None,
        max_mined: int | None = None,
    ) -> list[Trace]:
        """Return the traces on these nodes, most relevant first. See `Question` and `Ranking`."""
        return list(
            Ranking(self, Question(nodes, line, mined, limit)).with_first_commits(max_mined)
        )

    def find_on_line(self, node: str, line: int, limit: int) -> list[Trace]:
        """Return the node's traces that are on this exact line."""
        return list(Ranking(self, Question([node], line, limit=limit)).on_line())

    def mined_rows(self) -> list[CommitRow]:
        """Return one commit for each mined trace that the reader is shown."""
        with_decision = filter(self.shown.has_decision, self.history.tables.with_traces())
        return list(
            {
                row.trace: row for row in filter(None, map(self.shown.shown_commit, with_decision))
            }.values()
        )

    def fixes(self) -> list[CommitRow]:
        """Return the commits that fix a bug and whose own trace is shown."""
        rows = self.history.tables.with_traces()
        return [row for row in rows if row.is_fix and self.shown.shown_commit(row) == row]

    def corrections(self) -> list[CommitRow]:
        """Return the shown commits that answer a review, amend a commit or correct an agent."""
        rows = self.history.tables.with_traces()
        return [row for row in rows if self.shown.is_correction(row) and self.shown.is_listed(row)]

    def count(self) -> int:
        """Return how many traces the reader is shown, recorded and mined."""
        return len(self._recorded_entries()) + len(self.mined_rows())

    def all_traces(self, progress: Progress | None = None) -> list[Trace]:
        """Return all recorded traces, and the mined ones whose code still exists."""
        from codegraph.traces.stored_places import StoredPlaces

        stored, placed = StoredPlaces(self.history, self.locator), self._placing_commits()
        stored.find_all(placed.values(), progress)

        def find_anchors(row: CommitRow) -> tuple[Anchor, ...]:
            return anchors_at(stored.places(row.hash))

        mined = [
            self.builder.from_commit(row, find_anchors, tests=stored.guarding_tests(row))
            for row, commit in placed.items()
            if stored.places(commit)
        ]
        stored.save()
        return [*map(self.from_entry, self._recorded_entries()), *mined]

    def all_anchors(self, *, mined_in: Iterable[str]) -> set[str]:
        """Return the nodes that `all_traces` is anchored on, but of commits only in some files."""
        from codegraph.traces.stored_places import StoredPlaces

        anchored = map(self.recorded.resolve_anchors, self._recorded_entries())
        found = {node for anchors in anchored for _, node in anchors if node}
        paths = set(filter(self.locator.commits.is_mined, mined_in))
        origins, new = set[str](), paths
        while new:
            origins |= new
            new = {each for p in new for each in self.locator.lineage(p, forwards=False)} - origins
        if commits := {commit for p in origins for commit, _ in self.history.tables.edits_in(p)}:
            stored = StoredPlaces(self.history, self.locator)
            for commit in commits.intersection(self._placing_commits().values()):
                found.update(n for n, _ in stored.places(commit) if split_id(n)[0] in paths)
            stored.save()
        return found

    def _recorded_entries(self) -> Sequence[TraceEntry]:
        return deduplicate_traces(self.memory.select(entries.TRACE))

    def _placing_commits(self) -> dict[CommitRow, str]:
        """Map each mined trace to the commit whose lines show it: its revert, or else its own."""
        rows = self.mined_rows()
        near = self.history.tables.near_reverts([row.hash for row in rows if row.reverts is None])
        return {
            row: ((row.hash in near and self.history.find_revert_of(row)) or row).hash
            for row in rows
        }

    def find(self, trace_id: str) -> TraceEntry | CommitRow | None:
        """Find a trace by its id, by the id that it had when it was voted on, or by commit hash."""
        entry = self.memory.get(trace_id)
        if entry:
            return entry if entries.TRACE.matches(entry) and not entry.is_withdrawn else None
        tables = self.history.tables
        is_hash = len(trace_id) >= 7 and trace_id.isalnum() and trace_id.isascii()
        rows = tables.commits_with_prefix(trace_id) if is_hash else tables.with_trace(trace_id)
        return next(
            filter(self.shown.is_listed, chain(rows, self.shown.rewritten_commits(trace_id))), None
        )

    def get(self, trace_id: str) -> Trace | None:
        found = self.find(trace_id)
        return self.build(found) if found else None

    def build(self, found: TraceEntry | CommitRow) -> Trace:
        """Build the trace of a memory entry or of a mined commit."""
        return self.from_entry(found) if isinstance(found, Entry) else self.from_commit(found)

    def from_commit(self, row: CommitRow) -> Trace:
        """Build a mined commit's trace, with its current anchors, votes and status."""
        if row.hash not in self._mined:
            self._mined[row.hash] = self.builder.from_commit(row, self.builder.all_anchors)
        return self._mined[row.hash]

    def preview(self, found: TraceEntry | CommitRow) -> Trace:
        """Build a trace for a list of results. A commit's one anchor is a definition it changed.

        Finding a commit's lines in today's code would take most of a search's time.
        """
        if isinstance(found, Entry):
            return self.from_entry(found)
        return self.builder.from_commit(found, self.builder.preview_anchors)

    def from_entry(self, entry: TraceEntry) -> Trace:
        return self.builder.from_entry(entry)
