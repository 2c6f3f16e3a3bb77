"""Builds the entries for votes and rulings, and runs `evolve`, which promotes and prunes traces."""

import re
from collections.abc import Iterator, Sequence

from codegraph.memory import entries
from codegraph.memory.entries import Entry, TraceEntry
from codegraph.memory.payloads import (
    EmptyPayload,
    ImplicitVote,
    JudgementPayload,
    RulingPayload,
    RulingStatus,
    SightingPayload,
    StoredRule,
    VotePayload,
)
from codegraph.memory.rule_definitions import RuleDefinition
from codegraph.memory.sharing.prompts import has_prompt
from codegraph.model.rules import Rule
from codegraph.model.skills import EvolveReport
from codegraph.model.traces import Trace, Vote
from codegraph.rules.corrections import parse_rule
from codegraph.rules.rulebook import Rulebook
from codegraph.rules.skills import skills_of
from codegraph.settings import TEAM
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.dismissals import MAX_DISMISSAL_FINGERPRINTS
from codegraph.traces.fingerprints import sample
from codegraph.traces.lookup import BaseTraces, Traces
from codegraph.traces.votes import VoteTally, votes_in_sighting, would_promote

_MAX_PATHS = 8


def new_vote(
    traces: Traces, found: TraceEntry | CommitRow, *, success: bool, evidence: str | None
) -> Entry[VotePayload]:
    """Make a vote on a trace, which is seen only by those who see that trace."""
    payload: VotePayload = {**_judgement(traces, found), "success": success, "evidence": evidence}
    return traces.memory.new(entries.VOTE, payload, cites=_citations(found))


def new_vote_on_entry(
    traces: BaseTraces, entry: TraceEntry, *, success: bool, evidence: str | None
) -> Entry[VotePayload]:
    """Make a vote on a recorded trace. Unlike `new_vote`, this needs no repository."""
    judgement = _judgement_of_entry(traces, entry)
    payload: VotePayload = {**judgement, "success": success, "evidence": evidence}
    return traces.memory.new(entries.VOTE, payload, cites=_citations(entry))


def new_ruling(
    traces: Traces, found: TraceEntry | CommitRow, status: RulingStatus
) -> Entry[RulingPayload]:
    """Make a ruling on the rule of one trace."""
    payload: RulingPayload = {**_judgement(traces, found), "status": status}
    return traces.memory.new(entries.RULING, payload, cites=_citations(found))


def make_rulings(traces: Traces, rule: Rule, status: RulingStatus) -> list[Entry[RulingPayload]]:
    """Build a ruling for each of the rule's traces, since a reader may see only some of them."""
    moment, written = entries.now(), []
    for found in filter(None, map(traces.find, rule.traces)):
        entry = new_ruling(traces, found, status)
        # A trace from a remote may check something else than the candidate that was shown.
        stated = RuleDefinition.from_stored(entry.payload["lesson"])
        entry.payload["lesson"] = stated._replace(id=rule.id, check=rule.check).to_stored()
        written.append(entry._replace(created=moment))
    return written


def _citations(found: TraceEntry | CommitRow) -> list[str]:
    return [found.id] if isinstance(found, Entry) else []


def _judgement(traces: Traces, found: TraceEntry | CommitRow) -> JudgementPayload:
    """Describe a trace and its rule, as a vote, a sighting or a ruling stores them."""
    if isinstance(found, Entry):
        return _judgement_of_entry(traces, found)
    trace = traces.from_commit(found)
    info, history = traces.history.info(found), traces.history
    # A fetched issue's words would reach those who may not see it, and outlast its expiry.
    trace = trace._replace(justification=info.justification)
    subject = traces.vote_subjects(found)[0]
    return JudgementPayload(
        lesson=_stored_rule(traces, subject, trace, None),
        of=trace.agent,
        trace=subject,
        prints=sample(history.fingerprints(found.hash), MAX_DISMISSAL_FINGERPRINTS),
        places=list(history.edits(found.hash)),
        about=(info.author, list(info.co_authors)),
    )


def _judgement_of_entry(traces: BaseTraces, entry: TraceEntry) -> JudgementPayload:
    trace = traces.from_entry(entry)
    if has_prompt(entry):  # Others see the rule, and must not see the prompt.
        trace = trace._replace(intent=trace.action)
    return JudgementPayload(
        lesson=_stored_rule(traces, entry.id, trace, entry.payload.get("lesson")),
        of=trace.agent,
        trace=entry.id,
        prints=[],
        places=[anchor["id"] for anchor in entry.payload["anchors"]],
    )


def _stored_rule(
    traces: BaseTraces, subject: str, trace: Trace, stated: StoredRule | None
) -> StoredRule:
    """Return a trace's rule. The first vote fixes it, so it keeps its id when the code moves."""
    earlier = [each for each in traces.votes.entries_on(subject) if each.is_trusted]
    if earlier:
        return earlier[0].payload["lesson"]
    return stated or _with_issues(_rule_of(trace), trace).to_stored()


def _with_issues(definition: RuleDefinition, trace: Trace) -> RuleDefinition:
    """Add the issues behind a commit to its rule's text, which keeps them from expiring."""
    unnamed = [
        issue.name
        for issue in trace.issues
        if not re.search(rf"(?<![\w/]){re.escape(issue.name)}\b", definition.text)
    ]
    return (
        definition._replace(text=f"{definition.text} See {', '.join(unnamed)}.")
        if unnamed
        else definition
    )


def _rule_of(trace: Trace) -> RuleDefinition:
    """Return the rule that a trace becomes. Advice applies to the files that the trace is about."""
    if trace.source.kind == "correction" and (stated := parse_rule(trace.justification or "")):
        return stated
    texts = [trace.intent, trace.justification, *(each.text for each in trace.constraints)]
    for stated in filter(None, map(parse_rule, filter(None, () if trace.is_mined else texts))):
        if stated.check.is_set:
            return stated._replace(concepts=(*trace.concepts, *stated.concepts))
    parts = [
        trace.intent,
        None if trace.is_mined or trace.quotes else trace.action,
        trace.justification,
    ]
    sentences = [part.rstrip(". ") for part in parts if part]
    text = ". ".join(s for n, s in enumerate(sentences) if s not in " ".join(sentences[:n]))
    paths = sorted({anchor.path for anchor in trace.anchors})
    return RuleDefinition.of(
        text if text.endswith(("!", "?", "…")) else f"{text}.",
        paths=paths if len(paths) <= _MAX_PATHS else (),
        concepts=trace.concepts,
    )


def evolve(
    traces: BaseTraces, rulebook: Rulebook, sightings: Sequence[Entry] = ()
) -> tuple[EvolveReport, list[Entry]]:
    """Return what changes, and the entries to write. Only a checkout can give `sightings`.

    No outcome is stored, since one that rested on a hidden vote would reveal that vote. Only the
    run and the implicit votes are stored, and each reader derives its outcome from those.
    """
    memory, before = traces.memory, traces.votes
    marker = memory.new(entries.EVOLUTION, EmptyPayload())
    vote_entries = (entry for each in before.by_trace.values() for entry in each)
    after = VoteTally((*vote_entries, *sightings), marker.created, before.rejected, memory.reader)
    changes: dict[tuple[str | None, str | None], list[str]] = {}
    for subject in after.by_trace:
        old, new = (s.status if (s := b.verdict(subject)) else None for b in (before, after))
        if old != new and (trace := traces.get(subject)):
            changes.setdefault((old, new), []).append(trace.id)

    def changed(*ways: tuple[str | None, str | None]) -> tuple[str, ...]:
        return tuple(trace for way in ways for trace in changes.get(way, ()))

    rules = rulebook.decided_by(after).values()
    confirmed = {trace for rule in rules if rule.confirmed for trace in rule.traces}
    demoted = changed(("rule", None), ("rule", "anti-pattern"))
    skills = skills_of(rule for rule in rules if rule.status == "active")
    report = EvolveReport(
        promoted=changed((None, "rule"), ("anti-pattern", "rule")),
        pruned=changed((None, "anti-pattern"), ("rule", "anti-pattern")),
        demoted=tuple(trace for trace in demoted if trace not in confirmed),
        restored=changed(("anti-pattern", None)),
        skills=tuple(skill.name for skill in skills),
    )
    return report, [marker, *sightings]


def find_sightings(traces: Traces) -> Iterator[Entry]:
    """Yield a sighting for each change of implicit votes that may affect a trace's verdict."""
    memory, entries_by_trace = traces.memory, traces.votes.by_trace
    # Only a correction can be promoted by implicit votes alone.
    corrections = (e for e in memory.select(entries.TRACE) if "asked" in e.payload)
    unvoted = (e.id for e in corrections if e.payload["asked"]["was"])
    for subject in dict.fromkeys((*entries_by_trace, *unvoted)):
        found = traces.find(subject)
        if found is None:
            continue
        votes = [vote for vote in traces.build(found).votes if vote.voter is None]
        vote_entries = entries_by_trace.get(subject, [])
        # An agent's report of a revert does not count for others, so the team stores its own.
        sighted = {
            e.cites: None if memory.reader == TEAM != e.owner else votes_in_sighting(e)
            for e in entries.SIGHTING.filter(vote_entries)
        }
        # Each cites a vote, or it would reveal that vote to those who do not see it.
        citations: list[tuple[str, ...]] = [(e.id,) for e in vote_entries if e.kind == entries.VOTE]
        if would_promote(votes) or (subject,) in sighted:
            citations.append((subject,))
        for cites in citations:
            if sighted.get(cites, []) != votes:
                stored = list(map(_vote_payload, votes))
                payload: SightingPayload = {**_judgement(traces, found), "signs": stored}
                yield memory.new(entries.SIGHTING, payload, cites=cites)


def _vote_payload(vote: Vote) -> ImplicitVote:
    return {"kind": vote.kind, "success": vote.success, "evidence": vote.evidence}
