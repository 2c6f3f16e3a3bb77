"""Looks up and ranks the traces, mined and recorded, that one reader sees on one snapshot."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from codegraph.git.repository import Repository
from codegraph.graph.schema import node_id, split_id
from codegraph.memory import entries
from codegraph.memory.entries import Entry, JudgementEntry, TraceEntry
from codegraph.memory.payloads import (
    JudgementPayload,
    StoredSource,
    SuppressionPayload,
)
from codegraph.memory.sharing.gate import Memory
from codegraph.model.traces import Anchor, Constraint, Quote, Source, Trace, Vote
from codegraph.settings import TEAM
from codegraph.traces.anchors import Locator
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.dismissals import Dismissals, contains_change
from codegraph.traces.history import History
from codegraph.traces.implicit_votes import CommitEvidence, build_implicit_votes
from codegraph.traces.matching import PieceMatch
from codegraph.traces.mining.commit_info import CommitInfo
from codegraph.traces.reason_at import info_at
from codegraph.traces.recorded import RecordedTraces, deduplicate_traces, origin_of
from codegraph.traces.rewrites import Rewrites
from codegraph.traces.votes import StoredVotes, confidence, is_reverted

if TYPE_CHECKING:
    from codegraph.traces.issues import Issues

_REASON_WEIGHTS = {
    "message": 2,
    "issue": 2,
    "changelog": 1.8,
    "comment": 1.8,
    "test": 1.4,
    None: 1,
}
_RECORDED_WEIGHT, _REVIEW_WEIGHT = 6.0, 2.0


class _Rank(NamedTuple):
    """The sort key of a trace. The greatest is the most relevant.

    `explains_line` scores how well it explains the line asked about, and is 0 if it does not.
    """

    explains_line: float
    weight: float
    created: str
    id: str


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
        if is_reverted(votes):
            return "anti-pattern"
        verdict = next(filter(None, (self.votes.verdict(s, owner) for s in subjects)), None)
        if verdict:
            return verdict.status
        return "validated" if confidence(votes) > confidence(()) else "captured"


class Traces(BaseTraces):
    """The traces that one reader sees on one snapshot."""

    def __init__(
        self, repository: Repository, history: History, locator: Locator, memory: Memory
    ) -> None:
        super().__init__(memory)
        self.history, self.locator = history, locator
        self._repository = repository
        self.evidence = CommitEvidence(history, locator)
        self.recorded = RecordedTraces(repository, history, locator, memory)
        self._rewrites = Rewrites(history, memory.policy)
        self._mined: dict[str, Trace] = {}

    @cached_property
    def dismissals(self) -> Dismissals:
        return Dismissals(self.memory)

    @cached_property
    def _issues(self) -> "Issues":
        from codegraph.traces.issues import Issues

        return Issues(self._repository, self.memory)

    def can_see(self, row: CommitRow) -> bool:
        """Return whether the sharing policy lets the reader see the commit's trace."""
        info = self.history.info(row)
        return self.memory.sees_commit(info.author, info.co_authors)

    def is_forgotten(self, row: CommitRow) -> bool:
        """Return whether the team or the commit's owner has forgotten its trace.

        Ownership is checked here because a server has no commits, and cannot tell who owns one.
        """

        def is_authorized(entry: Entry) -> bool:
            info = self.history.info(row)
            owner = self.memory.policy.commit_owner(info.author, info.co_authors)
            return entry.owner in (TEAM, owner)

        return any(
            self._is_about(e, row) and is_authorized(e) for e in self.dismissals.suppressions
        )

    def _is_about(
        self, entry: Entry[JudgementPayload | SuppressionPayload], row: CommitRow
    ) -> bool:
        """Return whether the entry names this commit's trace, even from before a rewrite."""
        return entry.payload["trace"] == row.trace or (
            contains_change(entry, self.history.fingerprints(row.hash)) and self._is_orphaned(entry)
        )

    def _is_orphaned(self, entry: Entry[JudgementPayload | SuppressionPayload]) -> bool:
        """Return whether the commit that the entry names is no longer in the history."""
        named = self.history.tables.with_trace(entry.payload["trace"])
        return not any(self.history.reaches(row.hash) for row in named)

    @cached_property
    def _orphaned_votes(self) -> list[JudgementEntry]:
        firsts = (entries_on_commit[0] for entries_on_commit in self.votes.on_commits.values())
        return [each for each in firsts if "about" in each.payload and self._is_orphaned(each)]

    def vote_subjects(self, row: CommitRow) -> list[str]:
        """Return the ids under which votes on a commit are stored. New votes go under the first."""
        former = (e.payload["trace"] for e in self._orphaned_votes if self._is_about(e, row))
        return [*former, self.history.info(row).trace]

    def _is_shown(self, row: CommitRow) -> bool:
        is_counted = row.hash in self.history.order and row.hash not in self.locator.commits.ignored
        return is_counted and self.can_see(row) and not self.is_forgotten(row)

    def _shown_commit(self, row: CommitRow) -> CommitRow | None:
        """Return the commit whose trace is shown on this commit's lines, if there is one.

        A revert's lines show the reverted commit's trace, with the reason for the revert.
        """
        if row.hash not in self.history.order:
            return None
        reverted = (
            None if row.is_fix and row.reverts is None else self.history.find_reverted_by(row)
        )
        if reverted and self.history.find_reverted_by(reverted):
            # This restores a change, whose own trace is on these lines again.
            if not self.history.info(row).justification:
                return None
        elif reverted and self.history.find_revert_of(reverted) == row:
            if self.is_forgotten(reverted):
                return None
            if self.can_see(reverted):
                return reverted
        return row if self._has_decision(row) and self._is_shown(row) else None

    def _has_decision(self, row: CommitRow) -> bool:
        return bool(
            row.has_decision or self._rewrites.find_rewritten(row) or self._closed_by_merges(row)
        )

    def _closed_by_merges(self, row: CommitRow) -> list[str]:
        """Return the issues closed by the visible merges that brought the commit in."""
        closings = self.history.closing_merges_of(row.hash) if row.packed_info else ()
        seen = (each for each in closings if self.memory.sees_commit(each.author, each.co_authors))
        return [name for each in seen for name in each.issues]

    def is_listed(self, row: CommitRow) -> bool:
        """Return whether the reader is shown a trace of this commit itself."""
        is_shown = bool(row.packed_info) and self._is_shown(row)
        return is_shown and (self._has_decision(row) or bool(self.history.find_revert_of(row)))

    def find_on_nodes(
        self,
        nodes: Collection[str],
        line: int | None = None,
        *,
        mined: Callable[[CommitRow], bool] | None = bool,
        limit: int | None = None,
    ) -> list[Trace]:
        """Return the traces on these nodes, most relevant first. Those that explain `line` lead.

        Of a node's recorded traces that nobody voted on, only the newest `limit` are read. `mined`
        filters the commits before the costly search for their code, and None leaves all out.
        """
        return [trace for _, trace in self._rank_traces(nodes, line, mined, limit)]

    def is_guarded(self, row: CommitRow) -> bool:
        """Return whether undoing the commit deserves a warning, as for a fix or a revert."""
        info = self.history.info(row)
        return bool(
            row.is_fix
            or row.reverts is not None
            or any(kind == "blocker" for kind, _ in info.constraints)
            or info.trace in self.votes.on_commits
            or self._is_correction(row)
            or self.history.find_revert_of(row)
        )

    def find_on_line(self, node: str, line: int, limit: int) -> list[Trace]:
        """Return the node's traces that are on this exact line."""
        return [t for rank, t in self._rank_traces([node], line, bool, limit) if rank.explains_line]

    def _rank_traces(
        self,
        nodes: Collection[str],
        line: int | None,
        mined: Callable[[CommitRow], bool] | None,
        limit: int | None,
    ) -> Iterable[tuple[_Rank, Trace]]:
        wanted = set(nodes)
        paths = dict.fromkeys(split_id(node)[0] for node in nodes)
        found: dict[str, tuple[_Rank, Trace]] = {}
        candidates = [*self._recorded_on(wanted, line, limit)]
        candidates += [
            each for path in paths if mined for each in self._mined_on(path, wanted, line, mined)
        ]
        for rank, trace, duplicate_key in sorted(
            candidates, key=lambda each: each[0], reverse=True
        ):
            found.setdefault(duplicate_key, (rank, trace))
        return found.values()

    def _mined_on(
        self, path: str, wanted: set[str], line: int | None, accepts: Callable[[CommitRow], bool]
    ) -> Iterator[tuple[_Rank, Trace, str]]:
        """Yield the rank, trace and deduplication key of each commit on the wanted nodes."""
        places = self.locator.commits
        symbols = [name for each, name in map(split_id, wanted) if each == path]
        for commit, candidates in places.commits_on(path, symbols).items():
            row = self._shown_commit(self.history.row(commit))
            matches = [
                match
                for match in (places.matches_in(path, candidates) if row and accepts(row) else ())
                if any(n in wanted for n, _ in places.symbols_of(match))
            ]
            if row is None or not matches:
                continue
            trace, info = self._trace_at(row, matches, line), self.history.info(row)
            surviving = max(match.share for match in matches)
            weight = _REASON_WEIGHTS[trace.reason_from] + bool(info.constraints)
            weight *= (
                3
                if trace.status == "anti-pattern"
                else (1 + row.is_fix) * _confidence_factor(trace)
            )
            # A small change is about this code, while a large one only passes through it.
            focus = 1 / math.log2(4 + info.size)
            on_line = max(match.lines[line or 0] * match.share**2 for match in matches)
            explains = on_line and (1 + math.log(1 + on_line)) * weight * focus
            recency = f"{trace.created} {10**9 - self.history.order[row.hash]}"
            # A change that was cherry-picked onto a merged branch is in the history twice.
            duplicate_key = f"{row.patch} {info.intent}" if row.patch else trace.id
            yield (
                _Rank(explains, round(weight * surviving * focus, 3), recency, trace.id),
                trace,
                duplicate_key,
            )

    def _trace_at(self, row: CommitRow, matches: Sequence[PieceMatch], line: int | None) -> Trace:
        """Build a commit's trace for the place that it matches, or for `line` if it is there."""
        history = self.history
        # A partial revert's lines show the commit that it names as one to avoid. No others do.
        reverted = history.find_reverted_by(row) if row.reverts else None
        if (
            reverted
            and history.is_partial(reverted, row)
            and self._is_shown(reverted)
            and not history.find_revert_of(row)
        ):
            return self._build_mined(reverted, self._anchors, partial_revert=row)
        if not history.info(row).local_reasons:
            return self.from_commit(row)
        path, numbers = matches[0].path, {n for match in matches for n in match.lines}
        numbers = {line} if line in numbers else numbers
        occurrences = self.locator.file_fingerprints(path).occurrences
        code = {each for each, at in occurrences.items() if not numbers.isdisjoint(at)}
        return self._build_mined(row, self._anchors, info=info_at(history, row, path, code))

    def _recorded_on(
        self, wanted: set[str], line: int | None, limit: int | None
    ) -> Iterator[tuple[_Rank, Trace, str]]:
        """Yield the rank, trace and deduplication key of each entry on the wanted nodes."""
        candidates = self.recorded.candidates_for(wanted, limit, self.votes.voted_traces_on)
        self.votes.prefetch(entry.id for entry in candidates)
        for entry in candidates:
            anchored = [
                (a, node)
                for a, node in self.recorded.resolve_anchors(entry)
                if node and node in wanted
            ]
            if anchored:
                trace = self.from_entry(entry)
                is_review = trace.source.kind == "review"
                weight = _RECORDED_WEIGHT
                if is_review:
                    weight = _REVIEW_WEIGHT * (1 + bool(trace.justification))
                weight *= 1.5 if trace.status == "anti-pattern" else _confidence_factor(trace)
                explains = any(
                    a["line"] and self.locator.line_of(a, n) == line for a, n in anchored
                )
                on_line = (weight if is_review else math.inf) if explains else 0
                # An agent and the team may both have imported one thread or record.
                rank = _Rank(
                    on_line, weight + (entry.owner == TEAM) / 1000, entry.created, entry.id
                )
                yield rank, trace, origin_of(entry)

    def mined_rows(self) -> list[CommitRow]:
        """Return one commit for each mined trace that the reader is shown."""
        with_decision = filter(self._has_decision, self.history.tables.with_traces())
        return list(
            {
                row.trace: row for row in filter(None, map(self._shown_commit, with_decision))
            }.values()
        )

    def fixes(self) -> list[CommitRow]:
        """Return the commits that fix a bug and whose own trace is shown."""
        rows = self.history.tables.with_traces()
        return [row for row in rows if row.is_fix and self._shown_commit(row) == row]

    def corrections(self) -> list[CommitRow]:
        """Return the shown commits that answer a review, amend a commit or correct an agent."""
        rows = self.history.tables.with_traces()
        return [row for row in rows if self._is_correction(row) and self.is_listed(row)]

    def _is_correction(self, row: CommitRow) -> bool:
        is_declared = self.history.info(row).is_correction
        return row.reverts is None and bool(is_declared or self._rewrites.find_rewritten(row))

    def count(self) -> int:
        """Return how many traces the reader is shown, recorded and mined."""
        return len(deduplicate_traces(self.memory.select(entries.TRACE))) + len(self.mined_rows())

    def all_traces(self) -> list[Trace]:
        """Return all recorded traces, and the mined ones whose code still exists."""
        recorded = map(self.from_entry, deduplicate_traces(self.memory.select(entries.TRACE)))
        mined = (self.from_commit(row) for row in self.mined_rows())
        return [*recorded, *(trace for trace in mined if trace.anchors)]

    def find(self, trace_id: str) -> TraceEntry | CommitRow | None:
        """Find a trace by its id, by the id that it had when it was voted on, or by commit hash."""
        entry = self.memory.get(trace_id)
        if entry:
            return entry if entries.TRACE.matches(entry) and not entry.is_withdrawn else None
        tables = self.history.tables
        is_hash = len(trace_id) >= 7 and trace_id.isalnum() and trace_id.isascii()
        rows = tables.commits_with_prefix(trace_id) if is_hash else tables.with_trace(trace_id)
        return next(filter(self.is_listed, chain(rows, self._rewritten_commits(trace_id))), None)

    def _rewritten_commits(self, trace_id: str) -> Iterator[CommitRow]:
        """Yield the commits that a voted-on commit was rewritten into."""
        for vote in self.votes.on_commits.get(trace_id, ())[:1]:
            for commit, _, _ in self.history.tables.edits_in(vote.payload["places"], guarded=False):
                if self._is_about(vote, row := self.history.row(commit)):
                    yield row

    def get(self, trace_id: str) -> Trace | None:
        found = self.find(trace_id)
        return self.build(found) if found else None

    def build(self, found: TraceEntry | CommitRow) -> Trace:
        """Build the trace of a memory entry or of a mined commit."""
        return self.from_entry(found) if isinstance(found, Entry) else self.from_commit(found)

    def from_commit(self, row: CommitRow) -> Trace:
        """Build a mined commit's trace, with its current anchors, votes and status."""
        if row.hash not in self._mined:
            self._mined[row.hash] = self._build_mined(row, self._anchors)
        return self._mined[row.hash]

    def preview(self, found: TraceEntry | CommitRow) -> Trace:
        """Build a trace for a list of results. A commit's one anchor is a definition it changed.

        Finding a commit's lines in today's code would take most of a search's time.
        """
        if isinstance(found, Entry):
            return self.from_entry(found)
        return self._build_mined(found, self._changed_definition)

    def _changed_definition(self, row: CommitRow) -> tuple[Anchor, ...]:
        locator, file_anchors = self.locator, []
        for former, pieces in self.history.edits(row.hash).items():
            if (path := locator.current_path(former)) in locator.files:
                file_anchors.append(Anchor(id=path, path=path, line=None))
                for written in filter(None, dict.fromkeys(piece.definition for piece in pieces)):
                    if len(names := locator.symbols_named(path, written)) == 1:
                        line = locator.files.outline(path).definitions[names[0]].line
                        return (Anchor(id=node_id(path, names[0]), path=path, line=line),)
        return tuple(file_anchors[:1])

    def _build_mined(
        self,
        row: CommitRow,
        find_anchors: Callable[[CommitRow], tuple[Anchor, ...]],
        *,
        info: CommitInfo | None = None,
        partial_revert: CommitRow | None = None,
    ) -> Trace:
        info = info or self.history.info(row)
        # Reverting a revert does not count against it.
        revert = self.history.find_revert_of(row) if row.reverts is None else None
        revert, verb = (
            (partial_revert, "Partly reverted") if partial_revert else (revert, "Reverted")
        )
        constraints = list(info.constraints)
        if revert:
            revert_info = self.history.info(revert) if self.can_see(revert) else None
            reason = revert_info and (
                revert_info.justification
                or (revert_info.intent if revert.reverts is None or partial_revert else None)
            )
            constraints.insert(
                0, ("blocker", f"{verb} in {revert.hash[:7]}{f': {reason}' if reason else '.'}")
            )
        reverts_unknown_commit = (
            row.reverts is not None and self.history.find_reverted_by(row) is None
        )
        tests, subjects = tuple(self.evidence.guarding_tests(info)), self.vote_subjects(row)
        votes = self.votes.votes(subjects, build_implicit_votes(revert, tests))
        action, rewritten = info.action, self._rewrites.find_rewritten(row)
        if rewritten:
            action = f"Rewrote lines that {rewritten.agent} wrote in {rewritten.commit[:7]}"
        named = dict(info.issues) | dict.fromkeys(self._closed_by_merges(row), True)
        issues, justification, reason_from = (
            self._issues.issues_and_reason(info._replace(issues=list(named.items())))
            if named
            else ((), info.justification, info.reason_from)
        )
        owner = self.memory.policy.commit_owner(info.author, info.co_authors)
        return Trace(
            id=info.trace,
            intent=info.intent,
            constraints=tuple(Constraint(type=kind, text=text) for kind, text in constraints),
            action=action,
            justification=justification,
            concepts=tuple(info.concepts),
            source=Source(
                kind="correction" if self._is_correction(row) else "commit", ref=row.hash
            ),
            agent=owner,
            status="anti-pattern"
            if reverts_unknown_commit
            else self._status(subjects, votes, owner),
            confidence=confidence(votes),
            anchors=find_anchors(revert or row),
            created=entries.timestamp(info.time),
            reason_from=reason_from,
            issues=issues,
            is_fix=bool(row.is_fix),
            edge_case=info.edge_case,
            tests=tests,
            votes=tuple(votes),
        )

    def _anchors(self, row: CommitRow) -> tuple[Anchor, ...]:
        places = (
            place
            for match in self.locator.commits.matches_of(row.hash)
            for place in self.locator.commits.symbols_of(match)
        )
        first_lines = dict(sorted(places, reverse=True))
        return _sorted_anchors(first_lines.items())

    def from_entry(self, entry: TraceEntry) -> Trace:
        """Build a recorded entry's trace, with its current anchors, votes and status."""
        payload, anchored = entry.payload, self.recorded.resolve_anchors(entry)
        # A correction is about wrong code, so that code's commit is no evidence on it.
        revert, tests = (None, []) if "asked" in payload else self.evidence.find_outcome(entry)
        followed = self.evidence.was_followed(entry, anchored)
        votes = self.votes.votes([entry.id], build_implicit_votes(revert, tests, followed=followed))
        source = payload.get("source") or StoredSource(kind="recorded", ref=payload["head"])
        return Trace(
            id=entry.id,
            intent=payload["intent"],
            constraints=tuple(
                Constraint(type=c["type"], text=c["text"]) for c in payload["constraints"]
            ),
            action=payload["action"],
            justification=payload["justification"],
            concepts=tuple(payload["concepts"]),
            source=Source(kind=source["kind"], ref=source["ref"]),
            agent=entry.owner,
            status=self._status([entry.id], votes, entry.owner),
            confidence=confidence(votes),
            anchors=_sorted_anchors(
                {n: self.locator.line_of(a, n) for a, n in anchored if n}.items()
            ),
            created=entry.created,
            tests=tuple(tests),
            branch=payload["branch"],
            unmerged=self.recorded.is_unmerged(entry),
            visible_to=entry.audience,
            votes=tuple(votes),
            followed=followed,
            quotes=tuple(
                Quote(author=c["author"], text=c["body"]) for c in payload.get("thread", ())
            ),
            observer=payload.get("observer"),
            rule=payload["lesson"]["id"] if "lesson" in payload else None,
        )


def _confidence_factor(trace: Trace) -> float:
    return 0.5 + trace.confidence


def _sorted_anchors(places: Iterable[tuple[str, int | None]]) -> tuple[Anchor, ...]:
    anchors = (Anchor(id=node, path=split_id(node)[0], line=line) for node, line in places)
    return tuple(sorted(anchors, key=lambda anchor: (anchor.path, anchor.line or 0, anchor.id)))
