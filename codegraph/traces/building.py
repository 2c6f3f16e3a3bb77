"""Builds the `Trace` of a mined commit or of a recorded entry, as one reader sees it today."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from codegraph.graph.schema import node_id, split_id
from codegraph.memory import entries
from codegraph.memory.entries import TraceEntry
from codegraph.memory.payloads import StoredSource
from codegraph.memory.sharing.gate import Memory
from codegraph.model.traces import Anchor, Constraint, GuardingTest, Quote, Source, Trace
from codegraph.traces.anchors import Locator
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.history import History
from codegraph.traces.implicit_votes import CommitEvidence, build_implicit_votes
from codegraph.traces.matching import PieceMatch
from codegraph.traces.mining.commit_info import CommitInfo
from codegraph.traces.recorded import RecordedTraces
from codegraph.traces.shown_commits import ShownCommits
from codegraph.traces.votes import StoredVotes, confidence

if TYPE_CHECKING:
    from codegraph.traces.issues import Issues


class TraceBuilder:
    """Builds traces on the snapshot that `locator` looks at."""

    def __init__(
        self,
        history: History,
        locator: Locator,
        memory: Memory,
        votes: StoredVotes,
        shown: ShownCommits,
    ) -> None:
        self._history, self._locator, self._memory = history, locator, memory
        self._votes, self._shown = votes, shown
        self.evidence = CommitEvidence(history, locator)
        self.recorded = RecordedTraces(history.repository, history, locator, memory)

    @cached_property
    def _issues(self) -> "Issues":
        from codegraph.traces.issues import Issues

        return Issues(self._history.repository, self._memory)

    def all_anchors(self, row: CommitRow) -> tuple[Anchor, ...]:
        """Return every place where a commit's code is now. It may read many files."""
        return self.anchors_of(self._locator.commits.matches_of(row.hash))

    def anchors_of(self, matches: Iterable[PieceMatch]) -> tuple[Anchor, ...]:
        """Return an anchor for each symbol that has one of the matches."""
        places = (each for match in matches for each in self._locator.commits.symbols_of(match))
        return anchors_at(places)

    def preview_anchors(self, row: CommitRow) -> tuple[Anchor, ...]:
        """Return one definition that a commit changed, without searching for its lines."""
        locator, file_anchors = self._locator, []
        for former, pieces in self._history.edits(row.hash).items():
            if (path := locator.current_path(former)) in locator.files:
                file_anchors.append(Anchor(id=path, path=path, line=None))
                for written in filter(None, dict.fromkeys(piece.definition for piece in pieces)):
                    if len(names := locator.symbols_named(path, written)) == 1:
                        line = locator.files.outline(path).definitions[names[0]].line
                        return (Anchor(id=node_id(path, names[0]), path=path, line=line),)
        return tuple(file_anchors[:1])

    def from_commit(
        self,
        row: CommitRow,
        find_anchors: Callable[[CommitRow], tuple[Anchor, ...]],
        *,
        info: CommitInfo | None = None,
        partial_revert: CommitRow | None = None,
        tests: tuple[GuardingTest, ...] | None = None,
    ) -> Trace:
        """Build a mined commit's trace, with its current votes and status."""
        info = info or self._history.info(row)
        # Reverting a revert does not count against it.
        revert = self._history.find_revert_of(row) if row.reverts is None else None
        revert, verb = (
            (partial_revert, "Partly reverted") if partial_revert else (revert, "Reverted")
        )
        constraints = list(info.constraints)
        if revert:
            revert_info = self._history.info(revert) if self._shown.can_see(revert) else None
            reason = revert_info and (
                revert_info.justification
                or (revert_info.intent if revert.reverts is None or partial_revert else None)
            )
            constraints.insert(
                0, ("blocker", f"{verb} in {revert.hash[:7]}{f': {reason}' if reason else '.'}")
            )
        reverts_unknown_commit = (
            row.reverts is not None and self._history.find_reverted_by(row) is None
        )
        tests = tuple(self.evidence.guarding_tests(info)) if tests is None else tests
        subjects = self._shown.vote_subjects(row)
        votes = self._votes.votes(subjects, build_implicit_votes(revert, tests))
        action, rewritten = info.action, self._shown.rewrites.find_rewritten(row)
        if rewritten:
            action = f"Rewrote lines that {rewritten.agent} wrote in {rewritten.commit[:7]}"
        named = dict(info.issues) | dict.fromkeys(self._shown.closed_by_merges(row), True)
        issues, justification, reason_from = (
            self._issues.issues_and_reason(info._replace(issues=list(named.items())))
            if named
            else ((), info.justification, info.reason_from)
        )
        owner = self._memory.policy.commit_owner(info.author, info.co_authors)
        return Trace(
            id=info.trace,
            intent=info.intent,
            constraints=tuple(Constraint(type=kind, text=text) for kind, text in constraints),
            action=action,
            justification=justification,
            concepts=tuple(info.concepts),
            source=Source(
                kind="correction" if self._shown.is_correction(row) else "commit", ref=row.hash
            ),
            agent=owner,
            status="anti-pattern"
            if reverts_unknown_commit
            else self._votes.status(subjects, votes, owner),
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

    def from_entry(self, entry: TraceEntry) -> Trace:
        """Build a recorded entry's trace, with its current anchors, votes and status."""
        payload, anchored = entry.payload, self.recorded.resolve_anchors(entry)
        # A correction is about wrong code, so that code's commit is no evidence on it.
        revert, tests = (None, []) if "asked" in payload else self.evidence.find_outcome(entry)
        followed = self.evidence.was_followed(entry, anchored)
        votes = self._votes.votes(
            [entry.id], build_implicit_votes(revert, tests, followed=followed)
        )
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
            status=self._votes.status([entry.id], votes, entry.owner),
            confidence=confidence(votes),
            anchors=sorted_anchors(
                {n: self._locator.line_of(a, n) for a, n in anchored if n}.items()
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


def anchors_at(places: Iterable[tuple[str, int]]) -> tuple[Anchor, ...]:
    """Return an anchor for each node, at the first of its lines."""
    return sorted_anchors(dict(sorted(places, reverse=True)).items())


def sorted_anchors(places: Iterable[tuple[str, int | None]]) -> tuple[Anchor, ...]:
    anchors = (Anchor(id=node, path=split_id(node)[0], line=line) for node, line in places)
    return tuple(sorted(anchors, key=lambda anchor: (anchor.path, anchor.line or 0, anchor.id)))
