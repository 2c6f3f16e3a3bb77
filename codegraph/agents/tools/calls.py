"""Implements each tool as a method of the same name that calls the workspace."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol

from codegraph.agents.tools import answers
from codegraph.agents.tools.answers import Answer
from codegraph.agents.tools.code_answers import code_answer
from codegraph.api import Workspace, context_of
from codegraph.base.errors import UserError
from codegraph.base.text import format_count, one_line
from codegraph.context import lines
from codegraph.model.changes import Change
from codegraph.model.knowledge import EntitiesReport, Entity, Relationship
from codegraph.model.memory import Event
from codegraph.model.rules import ExplicitRule, RuleCheck
from codegraph.model.search import Context
from codegraph.model.skills import Correction, SkillsReport
from codegraph.model.traces import Constraint, Trace, WhyReport
from codegraph.operations.code import read_code
from codegraph.operations.graph import callers_over_http
from codegraph.operations.knowledge import recorded_links
from codegraph.operations.rules import correct, require_valid_rule

_MAX_COMMITS_IN_IMPACT = 10
_MAX_IMPACTED = 1000  # Far more than an answer has room for.


class MemoryWorkspace(Protocol):
    """The operations that the memory tools need. `Workspace` and the team server provide them."""

    def why(self, target: str) -> WhyReport: ...

    def show(self, id: str) -> object: ...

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
    ) -> Trace: ...

    def note(
        self, summary: str, *, query: str, targets: Sequence[str], retrieved: Sequence[str]
    ) -> Event: ...

    def validate(self, id: str, *, success: bool) -> Trace: ...

    def entities(self, text: str, *, label: str) -> EntitiesReport: ...

    def add_entity(
        self, label: str, name: str, *, properties: Mapping[str, str], reason: str
    ) -> Entity: ...

    def link(self, source: str, type: str, target: str, *, reason: str) -> Relationship: ...

    def skills(self) -> SkillsReport: ...

    def skill(self, name: str) -> str: ...


class MemoryToolCalls:
    """The tools that need memory alone, with one method for each."""

    def __init__(
        self,
        workspace: MemoryWorkspace,
        retrieved: list[str],
        correct: Callable[[str, Sequence[str], ExplicitRule], Correction],
    ) -> None:
        self._workspace, self._retrieved, self._correct = workspace, retrieved, correct

    def why(self, target: str) -> Answer:
        return answers.why_answer(self._workspace.why(target))

    def record_decision(
        self, constraints: Sequence[Mapping[str, str]] = (), **fields: Any
    ) -> Answer:
        typed = [Constraint(type=each["type"], text=each["text"]) for each in constraints]
        # Models send an empty list for an argument that they mean to leave out.
        trace = self._workspace.record(
            constraints=typed, **{k: v for k, v in fields.items() if v != []}
        )
        anchors = one_line(", ".join(anchor.id for anchor in trace.anchors[:5]))
        return Answer(
            f"Recorded as {trace.id}, on {anchors or 'no code: `targets` would name some'}."
        )

    def write_interaction(
        self,
        summary: str,
        query: str = "",
        targets: Sequence[str] = (),
        correction: str = "",
        rule: Mapping[str, Any] | None = None,
        trace: str = "",
        outcome: str = "",
    ) -> Answer:
        workspace = self._workspace
        if bool(trace) != bool(outcome):
            raise UserError("Give `trace` and `outcome` together, or neither.")
        # Validate everything before anything is written.
        if trace and not isinstance(workspace.show(trace), Trace):
            raise UserError(
                f"{trace} is not a trace.", hint="Give a trace's id, or its commit's hash."
            )
        explicit = _explicit_rule(rule) if rule else ExplicitRule()
        correction = correction or explicit.text or ""
        if rule and not correction:
            raise UserError("Give the `correction` that the rule is for, or the rule's `text`.")
        if correction:
            require_valid_rule(correction, explicit)
        event = workspace.note(summary, query=query, targets=targets, retrieved=self._retrieved)
        self._retrieved.clear()
        sentences = [f"Noted as {event.target}."]
        if correction:
            recorded = self._correct(correction, event.targets, explicit)
            sentences.append(f"The correction is {recorded.trace.id}.")
            sentences.append(f"Its rule {recorded.rule.id} is {recorded.rule.status}.")
            if not recorded.rule.check.is_set:
                sentences.append("It is advice: only with `rule` can it be checked.")
        if trace:
            voted = workspace.validate(trace, success=outcome == "success")
            sentences.append(f"{voted.id} now has the confidence {voted.confidence:g}.")
        return Answer(" ".join(sentences))

    def find_entities(self, text: str = "", label: str = "") -> Answer:
        found = self._workspace.entities(text, label=label).entities
        items = answers.entity_items(found, 1)
        return Answer(f"{len(found)} found.", tuple(items))

    def create_entity(self, label: str, properties: Mapping[str, Any], reason: str) -> Answer:
        values = {
            k: v if isinstance(v, str) else json.dumps(v)
            for k, v in properties.items()
            if v is not None
        }
        is_file = label.replace("_", "").casefold() == "codefile"
        name = (values.pop("path", None) if is_file else None) or values.pop("name", None)
        if name is None:
            raise UserError("`properties` lacks `name`.", hint='For example: {"name": "Monaco"}.')
        entity = self._workspace.add_entity(label, name, properties=values, reason=reason)
        summary = (
            f"The {entity.label} {lines.quoted(entity.name, 200)} has the id {one_line(entity.id)}"
        )
        if entity.similar:
            summary += f"\nIf one of these is the same thing, use it: {', '.join(entity.similar)}"
        return Answer(summary)

    def create_relationship(
        self, source_id: str, target_id: str, relationship_type: str, reason: str
    ) -> Answer:
        link = self._workspace.link(source_id, relationship_type, target_id, reason=reason)
        return Answer(one_line(f"Recorded as {link.id}: {link.source} {link.type} {link.target}"))

    def list_skills(self) -> Answer:
        skills = self._workspace.skills().skills
        texts = (f"{skill.name}: {skill.description}" for skill in skills)
        return Answer(
            f"{format_count(len(skills), 'skill')}.", tuple(answers.text_items("Skills", 1, texts))
        )

    def load_skill(self, name: str) -> Answer:
        return Answer(f"The skill:\n{self._workspace.skill(name)}")


def _explicit_rule(rule: Mapping[str, Any]) -> ExplicitRule:
    # Models send an empty string for a key that they mean to leave out.
    given = {key: value for key, value in rule.items() if value}
    return ExplicitRule(
        check=RuleCheck(*map(given.get, RuleCheck._fields)),
        prefer=given.get("prefer"),
        paths=given.get("paths", ()),
        text=given.get("text"),
        example=given.get("example", ""),
    )


class ToolCalls(MemoryToolCalls):
    """All the tools, including those that need the repository's code."""

    _workspace: Workspace

    def __init__(self, workspace: Workspace, retrieved: list[str], budget: int) -> None:
        super().__init__(workspace, retrieved, partial(correct, context_of(workspace)))
        self._budget = budget

    def impact(self, targets: Sequence[str] = (), exhaustive: bool = False) -> Answer:
        limit, commits = (0, 0) if exhaustive else (_MAX_IMPACTED, _MAX_COMMITS_IN_IMPACT)
        report = self._workspace.impact(targets, limit=limit, max_commits=commits)
        return answers.impact_answer(report, is_of_change=not targets, max_commits=commits)

    def check_change(
        self, staged: bool = False, base: str = "", merge: str = "", worktrees: bool = False
    ) -> Answer:
        changes = []
        if staged:
            changes.append(Change.staged())
        if base:
            changes.append(Change.base(base))
        if merge:
            changes.append(Change.merge(merge, uncommitted=True))
        if len(changes) > 1:
            raise UserError("Give at most one of staged, base and merge.")
        return answers.check_answer(self._workspace.check(*changes, worktrees=worktrees))

    def read_context(self, task: str = "", targets: Sequence[str] = ()) -> Context:
        return self._workspace.context(targets, task=task, budget=max(1, self._budget))

    def read_code(self, target: str) -> Answer:
        return code_answer(read_code(context_of(self._workspace), target), self._budget)

    def query_relationships(
        self, target: str, to: str = "", direction: str = "both", depth: int = 1
    ) -> Answer:
        if to:
            return self._describe_connection(target, to)
        workspace, related = self._workspace, {}
        for side, reverse in (("dependents", True), ("dependencies", False)):
            if direction in (side, "both"):
                found = workspace.deps(target, reverse=reverse, depth=int(depth)).deps
                related[side] = [each.chain for each in found]
        if "dependents" in related:
            related["dependents"][:0] = callers_over_http(context_of(workspace), target)
        summary = ", ".join(f"{side}: {len(each)}" for side, each in related.items()).capitalize()
        chains = (answers.chain_items(side.capitalize(), each) for side, each in related.items())
        links = answers.link_items(*recorded_links(context_of(workspace), target))
        return Answer(f"{summary}.", tuple(chain(*chains, links)))

    def _describe_connection(self, one: str, other: str) -> Answer:
        """Describe how two targets are connected, in either direction."""
        workspace = self._workspace
        forwards = workspace.path(one, other)
        found = forwards if forwards.found else workspace.path(other, one)
        links = recorded_links(context_of(workspace), one).links
        at_other_end = recorded_links(context_of(workspace), other).links if links else ()
        direct = [link for link in links if link in at_other_end]
        summary = "A change passes along this chain." if found.chain else forwards.reason
        items = (*answers.chain_items("Chain", [found.chain]), *answers.link_items(direct, ()))
        return Answer(summary or "One is part of the other.", items)

    def inspect_schema(self) -> Answer:
        schema = self._workspace.schema()
        labels, types = (
            (f"{k}: {n}" for k, n in each.items()) for each in (schema.labels, schema.relationships)
        )
        items = (
            *answers.text_items("Labels", 1, labels),
            *answers.text_items("Relationships", 1, types),
        )
        return Answer("Reuse these where one fits.", items)

    def query_graph(self, query: str) -> Answer:
        return answers.query_answer(self._workspace.query(query))
