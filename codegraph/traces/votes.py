"""Counts the votes that one reader sees into a trace's confidence and verdict.

`VoteCounter` does the counting. `VoteTally` gives it a list of votes, and `StoredVotes` reads them
from memory as they are needed. A sighting is an entry that stores the implicit votes that somebody
saw in the repository.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from codegraph.memory import entries, search_keys
from codegraph.memory.entries import Entry, JudgementEntry
from codegraph.memory.payloads import RulingPayload, SightingPayload
from codegraph.memory.rule_definitions import RuleDefinition
from codegraph.memory.sharing.gate import Memory
from codegraph.model.traces import Vote
from codegraph.settings import TEAM

# In hundredths, so that thresholds are met exactly.
_INITIAL_POINTS, _SUCCESS_POINTS, _FAILURE_POINTS = 50, 10, -15
_PROMOTED_AT, _PRUNED_AT = 70, 20
_MIN_HASH_LENGTH = 7
_MAX_QUERIES = 16  # A caller that asks this often is going through all traces.


class Verdict(NamedTuple):
    """The status that the last `evolve` gave a trace. `basis` is the latest entry it counted."""

    status: Literal["rule", "anti-pattern"]
    is_backed_by_team: bool
    basis: JudgementEntry

    @property
    def rule(self) -> RuleDefinition:
        return RuleDefinition.from_stored(self.basis.payload["lesson"])


def confidence(votes: Iterable[Vote]) -> float:
    """Return the confidence that these votes give, from 0 to 1."""
    return max(0, min(100, _points(votes))) / 100


def would_promote(votes: Sequence[Vote]) -> bool:
    """Return whether these votes are enough to make a trace a rule."""
    return _points(votes) >= _PROMOTED_AT and not is_reverted(votes)


def is_reverted(votes: Iterable[Vote]) -> bool:
    return any(vote.kind == "revert" for vote in votes)


def votes_in_sighting(entry: Entry[SightingPayload]) -> list[Vote]:
    """Return the implicit votes that a sighting stores."""
    return [Vote(voter=None, **implicit_vote) for implicit_vote in entry.payload["signs"]]


def rejected_ids(rulings: Iterable[Entry[RulingPayload]]) -> set[str]:
    """Return the ids of the rules that the team rejected, and of their traces.

    `rulings` come oldest first, and the latest on a rule wins.
    """
    given = [entry.payload for entry in rulings if entry.owner == TEAM and entry.is_trusted]
    latest = {payload["lesson"]["id"]: payload["status"] for payload in given}
    ids = ((payload["lesson"]["id"], payload["trace"]) for payload in given)
    return {each for pair in ids if latest[pair[0]] == "rejected" for each in pair}


def group_by_trace(vote_entries: Iterable[Entry]) -> dict[str, list[JudgementEntry]]:
    """Group votes and sightings by the id of their trace."""
    found: dict[str, list[JudgementEntry]] = {}
    for entry in filter(entries.is_judgement, vote_entries):
        found.setdefault(entry.payload["trace"], []).append(entry)
    return found


class VoteCounter(ABC):
    """Counts the votes on a trace for one reader. A subclass says where the votes come from.

    A `subject` is the id of a trace, as its votes store it.
    """

    def __init__(self, reader: str) -> None:
        self._reader = reader

    @abstractmethod
    def entries_on(self, subject: str) -> list[JudgementEntry]:
        """Return the votes and sightings on a trace, oldest first."""

    @property
    @abstractmethod
    def rejected(self) -> Collection[str]:
        """The ids of the rejected rules and of their traces, which no vote promotes."""

    @property
    @abstractmethod
    def last_evolved(self) -> str:
        """When `evolve` last ran, or "" if it never did."""

    def votes(self, subjects: Iterable[str], implicit: Sequence[Vote]) -> list[Vote]:
        """Return the votes that count now, starting with the repository's `implicit` ones."""
        vote_entries = (entry for subject in subjects for entry in self.entries_on(subject))
        return _count_votes(sorted(vote_entries, key=lambda entry: entry.created), implicit)

    def status(self, subjects: Iterable[str], votes: Sequence[Vote], owner: str) -> str:
        """Return the status of a trace that has these ids and votes."""
        if is_reverted(votes):
            return "anti-pattern"
        verdict = next(filter(None, (self.verdict(each, owner) for each in subjects)), None)
        if verdict:
            return verdict.status
        return "validated" if confidence(votes) > confidence(()) else "captured"

    def verdict(self, subject: str, owner: str | None = None) -> Verdict | None:
        """Return the trace's verdict as of the last `evolve`, if it has one.

        Pass a commit's `owner` where it is known. Otherwise the last voter's claim is used.
        """
        vote_entries = [
            entry for entry in self.entries_on(subject) if entry.created <= self.last_evolved
        ]
        if not vote_entries:
            return None
        sightings = entries.SIGHTING.filter(vote_entries)
        votes = _count_votes(vote_entries, votes_in_sighting(sightings[-1]) if sightings else ())
        by_team = {vote.success for vote in votes if vote.voter == TEAM}
        # Any report of a revert blocks promotion, but only a reliable one makes an anti-pattern.
        reliable = [each for each in sightings if self._is_reliable(each)]
        has_reliable_revert = bool(reliable) and is_reverted(votes_in_sighting(reliable[-1]))
        if would_promote(votes) and not has_reliable_revert:
            ids = (subject, vote_entries[-1].payload["lesson"]["id"])
            is_rejected = any(each in self.rejected for each in ids)
            return None if is_rejected else Verdict("rule", True in by_team, vote_entries[-1])
        may_prune = False in by_team or (owner or vote_entries[-1].payload["of"]) != TEAM
        points = _points(vote for vote in votes if vote.kind != "revert")
        if has_reliable_revert or (points <= _PRUNED_AT and may_prune):
            return Verdict("anti-pattern", False in by_team, vote_entries[-1])
        return None

    def _is_reliable(self, sighting: JudgementEntry) -> bool:
        """Return whether a sighting is reliable enough to make a trace an anti-pattern.

        A server cannot check what a client saw in the repository, or who owns a commit.
        """
        payload = sighting.payload
        is_from_owner = sighting.owner == payload["of"] and not entries.is_mined(payload["trace"])
        return is_from_owner or sighting.owner in (TEAM, self._reader)


class VoteTally(VoteCounter):
    """Counts a given list of votes and sightings, which come oldest first."""

    def __init__(
        self,
        vote_entries: Iterable[Entry],
        last_evolved: str,
        rejected: Collection[str] = (),
        reader: str = TEAM,
    ) -> None:
        super().__init__(reader)
        self._last_evolved, self._rejected = last_evolved, rejected
        self.by_trace = group_by_trace(vote_entries)

    def entries_on(self, subject: str) -> list[JudgementEntry]:
        return self.by_trace.get(subject, [])

    @property
    def rejected(self) -> Collection[str]:
        return self._rejected

    @property
    def last_evolved(self) -> str:
        return self._last_evolved

    def only_trusted(self) -> "VoteTally":
        """Return a tally without the votes that came from an untrusted remote."""
        vote_entries = (
            entry for each in self.by_trace.values() for entry in each if entry.is_trusted
        )
        return VoteTally(vote_entries, self.last_evolved, self.rejected, self._reader)

    def verdicts(self) -> dict[str, Verdict]:
        return {subject: found for subject in self.by_trace if (found := self.verdict(subject))}


class StoredVotes(VoteCounter):
    """Counts votes that it reads from memory on demand. Only `by_trace` reads all of them."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory.reader)
        self._memory = memory
        self._loaded: dict[str, list[JudgementEntry]] = {}
        self._queries = 0

    @cached_property
    def by_trace(self) -> dict[str, list[JudgementEntry]]:
        return group_by_trace(self._memory.select(entries.VOTE, entries.SIGHTING))

    @cached_property
    def on_commits(self) -> dict[str, list[JudgementEntry]]:
        """Return the votes on all mined traces, by trace id.

        They are read at once, since a rewritten commit's votes are found by comparing it with each.
        """
        return group_by_trace(self._memory.find_by_keys([search_keys.VOTED_COMMITS]))

    @cached_property
    def rejected(self) -> Collection[str]:
        return rejected_ids(self._memory.select(entries.RULING))

    @cached_property
    def last_evolved(self) -> str:
        return self._memory.last_evolved()

    def entries_on(self, subject: str) -> list[JudgementEntry]:
        if entries.is_mined(subject):
            return self.on_commits.get(subject, [])
        self.prefetch([subject])
        return self._loaded[subject]

    def prefetch(self, subjects: Iterable[str]) -> None:
        """Load the votes on these recorded traces in one query."""
        if wanted := [each for each in subjects if each not in self._loaded]:
            self._queries += 1
            if self._queries > _MAX_QUERIES:
                found = self.by_trace
            else:
                found = group_by_trace(
                    self._memory.find_by_keys(search_keys.VOTED + each for each in wanted)
                )
            self._loaded |= {each: found.get(each, []) for each in wanted}

    def voted_traces_on(self, nodes: Iterable[str]) -> list[entries.TraceEntry]:
        """Return the recorded traces on these nodes that somebody has voted on."""
        vote_entries = self._memory.find_by_keys(search_keys.VOTED_AT + node for node in nodes)
        found = self._memory.get_all(group_by_trace(vote_entries)).values()
        return entries.TRACE.filter(found)

    def verdicts(self) -> dict[str, Verdict]:
        vote_entries = self._memory.deciding_votes() if self.last_evolved else ()
        return VoteTally(vote_entries, self.last_evolved, self.rejected, self._reader).verdicts()


def _points(votes: Iterable[Vote]) -> int:
    return _INITIAL_POINTS + sum(
        _SUCCESS_POINTS if vote.success else _FAILURE_POINTS for vote in votes
    )


def _count_votes(vote_entries: Iterable[Entry], implicit: Sequence[Vote]) -> list[Vote]:
    """Return the votes that count, without duplicates.

    A voter's later vote replaces the earlier one. Of two votes with the same evidence, the team's
    counts, or else the first.
    """
    counted: dict[tuple[str, str], Vote] = {}
    for entry in vote_entries:
        if entries.VOTE.matches(entry):
            success, evidence = entry.payload["success"], entry.payload["evidence"]
            key = ("", _normalize(evidence)) if evidence else (entry.owner, "")
            if key not in counted or entry.owner in (TEAM, counted[key].voter):
                counted[key] = Vote(
                    kind="vote", voter=entry.owner, success=success, evidence=evidence
                )
    return [
        *implicit,
        *(v for v in counted.values() if not any(_duplicates(v, s) for s in implicit)),
    ]


def _normalize(evidence: str) -> str:
    return " ".join(evidence.casefold().split())


def _duplicates(vote: Vote, implicit_vote: Vote) -> bool:
    """Return whether the vote cites the revert or test that an implicit vote already counts."""
    given, known = _normalize(vote.evidence or ""), _normalize(implicit_vote.evidence or "")
    is_hash = (
        implicit_vote.kind == "revert"
        and len(given) >= _MIN_HASH_LENGTH
        and known.startswith(given)
    )
    return vote.success == implicit_vote.success and bool(given) and (given == known or is_hash)
