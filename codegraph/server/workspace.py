"""Implements `MemoryWorkspace` for the team server, which has memory and no code."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from codegraph.graph.schema import ENTITY_PREFIX, path_of, split_id
from codegraph.knowledge import new_entries
from codegraph.knowledge.entities import EntityGraph
from codegraph.knowledge.new_entries import checked_text, unknown_id
from codegraph.memory import entries
from codegraph.memory.entries import TraceEntry
from codegraph.memory.events import as_event
from codegraph.memory.payloads import TraceContent, TracePayload
from codegraph.memory.sharing.prompts import without_prompt
from codegraph.model.knowledge import EntitiesReport, Entity, Relationship
from codegraph.model.memory import Event
from codegraph.model.rules import ExplicitRule, Rule
from codegraph.model.skills import Correction, EvolveReport, SkillsReport
from codegraph.model.traces import Constraint, Quote, Trace, WhyReport
from codegraph.operations.activity import retrieval_entries
from codegraph.rules import corrected_code, lifecycle, listing
from codegraph.rules.corrections import apply_explicit_rule, checked_rule, parse_thread
from codegraph.rules.rulebook import Rulebook, applies_to
from codegraph.rules.skills import Skills
from codegraph.rules.transcripts import Decision
from codegraph.server.memory import ServedMemory
from codegraph.server.trace_lookup import ServedTraces, anchor_on, anchors_on, node_of
from codegraph.settings import Settings
from codegraph.traces.capture import is_worth_keeping


class ServedWorkspace:
    """The operations of a remote agent, for one call in one transaction."""

    def __init__(self, memory: ServedMemory) -> None:
        self.memory, self.traces = memory, ServedTraces(memory)
        self.entity_graph = EntityGraph(memory, lambda node: True, None)
        self.rulebook = Rulebook(Settings(), memory)

    def why(self, target: str) -> WhyReport:
        return self.report_on([target])

    def report_on(self, targets: Sequence[str], more: Iterable[Trace] = ()) -> WhyReport:
        """Return what memory has on the targets, and the `more` traces.

        Without targets, every active rule is included.
        """
        nodes = [checked_text(target, "target", 500) for target in targets]
        paths = [split_id(node)[0] for node in nodes]
        traces = {trace.id: trace for trace in (*self.traces.at(nodes), *more)}
        rules, links = (
            listing.active_rules(self.rulebook),
            self.entity_graph.links_touching(nodes),
        )
        return WhyReport(
            traces=tuple(traces.values()),
            rules=tuple(rule for rule in rules if not paths or applies_to(rule, paths)),
            links=tuple(links),
            entities=tuple(self.entity_graph.ends_of(links)),
        )

    def show(self, id: str) -> Trace:
        return self.traces.from_entry(self._find_trace(id))

    def _find_trace(self, id: str) -> TraceEntry:
        if (found := self.traces.find(id)) is None:
            raise unknown_id(id, "Give a recorded trace's id. The server has no commits.")
        return found

    def record(
        self,
        *,
        intent: str,
        action: str,
        justification: str,
        constraints: Sequence[Constraint] = (),
        targets: Sequence[str] = (),
        concepts: Sequence[str] = (),
        visible_to: Sequence[str] | None = None,
    ) -> Trace:
        payload = new_entries.decision_payload(intent, action, justification, constraints, concepts)
        return self._save_trace(
            "record", payload, targets, new_entries.checked_audience(self.memory, visible_to)
        )

    def capture(self, id: str, decision: Decision, targets: Sequence[str]) -> Trace | None:
        """Record the decision of a conversation, unless it adds nothing."""
        payload = new_entries.decision_payload(*decision)
        payload["source"] = {"kind": "conversation", "ref": None}
        entry = self._new_trace(payload, targets, None)._replace(id=id)
        if not is_worth_keeping(self.traces, entry):
            return None
        stored = without_prompt(entry)
        self.memory.write("capture", stored.id, stored)
        return self.show(stored.id)

    def correct(self, text: str, targets: Sequence[str], explicit: ExplicitRule) -> Correction:
        """Record a correction. Its rule is only a candidate, for any token."""
        quote = Quote(author=self.memory.reader, text=checked_text(text, "correction"))
        payload = parse_thread([quote], "Gave a correction", None).payload
        files = sorted(set(filter(None, (path_of(node_of(each)) for each in targets))))
        rule = apply_explicit_rule(payload, quote.text, checked_rule(quote.text, explicit), files)
        payload["lesson"] = rule.to_stored()
        asked = corrected_code.request_fingerprints([], None, None)
        new_entries.mark_as_correction(payload, quote, "correction", asked)
        trace = self._save_trace("correct", payload, targets, None)
        return Correction(trace=trace, rule=listing.rule_for(self.rulebook, rule.id))

    def unconfirmed_rules(self) -> list[Rule]:
        return listing.unconfirmed_rules(self.rulebook)

    def _save_trace(
        self, action: str, payload: TraceContent, targets: Sequence[str], audience: list[str] | None
    ) -> Trace:
        entry = self._new_trace(payload, targets, audience)
        self.memory.write(action, entry.id, entry)
        return self.traces.from_entry(entry)

    def _new_trace(
        self, payload: TraceContent, targets: Sequence[str], audience: list[str] | None
    ) -> TraceEntry:
        anchors = anchors_on(list(map(node_of, targets)))
        located: TracePayload = {**payload, "anchors": anchors, "branch": None, "head": None}
        return self.memory.new(entries.TRACE, located, audience=audience)

    def note(
        self,
        summary: str,
        *,
        query: str,
        targets: Sequence[str],
        retrieved: Sequence[str],
        action: str = "interaction",
        entry_id: str | None = None,
    ) -> Event:
        payload = new_entries.interaction_payload(summary, query, action)
        payload["targets"] = list(map(node_of, targets[: new_entries.MAX_TARGETS]))
        entry = self.memory.new(entries.INTERACTION, payload)
        entry = entry._replace(id=entry_id or entry.id)
        retrievals = retrieval_entries(self.memory, entry.id, retrieved)
        (event,) = self.memory.write(action, entry.id, entry, *retrievals)
        return as_event(self.memory, event, retrievals)

    def validate(self, id: str, *, success: bool, evidence: str | None = None) -> Trace:
        found = self._find_trace(id)
        evidence = checked_text(evidence, "evidence") if evidence else None
        vote = lifecycle.new_vote_on_entry(self.traces, found, success=success, evidence=evidence)
        self.memory.write("validate", id, vote)
        return ServedTraces(self.memory).from_entry(found)

    def evolve(self) -> EvolveReport:
        """Promote and prune by the stored votes. Only a checkout can see a new revert."""
        report, to_write = lifecycle.evolve(self.traces, self.rulebook)
        self.memory.write("evolve", None, *to_write)
        return report

    def entities(self, text: str, *, label: str) -> EntitiesReport:
        found = new_entries.match_entities(self.entity_graph.recorded.values(), text, label)
        return EntitiesReport(entities=tuple(found))

    def add_entity(
        self, label: str, name: str, *, properties: Mapping[str, str], reason: str
    ) -> Entity:
        return new_entries.save_entity(
            self.memory, self.entity_graph, label, name, properties, reason
        )

    def link(self, source: str, type: str, target: str, *, reason: str) -> Relationship:
        def find(given: str) -> str:
            return given if given.startswith(ENTITY_PREFIX) else node_of(given)

        writer = new_entries.LinkWriter(self.memory, self.entity_graph, find, anchor_on)
        return writer.save(source, type, target, reason)

    @cached_property
    def _skills(self) -> Skills:
        return Skills(self.rulebook.active(), self.memory)

    def skills(self) -> SkillsReport:
        return SkillsReport(skills=tuple(self._skills.list_all()))

    def skill(self, name: str) -> str:
        return self._skills.text(self._skills.get(name), self.traces)
