"""Gathers what is relevant to some targets and a task, and gives each item a priority."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from codegraph.base.text import one_line
from codegraph.context import activity, chains, lines
from codegraph.context.budget import Item, discount_by_rank, fill_budget
from codegraph.context.commands import with_agent
from codegraph.graph.graph import Graph
from codegraph.graph.schema import path_of
from codegraph.impact import analysis
from codegraph.index.declarations import declarations_in
from codegraph.knowledge.entities import EntityGraph
from codegraph.memory.entries import Entry
from codegraph.memory.names import OWN_LABELS, OWN_TYPES
from codegraph.model.changes import ImpactSummary
from codegraph.model.knowledge import Answer
from codegraph.model.rules import Rule
from codegraph.model.search import Context
from codegraph.model.traces import Trace
from codegraph.rules.comparison import with_contradictions
from codegraph.rules.rulebook import applies_to
from codegraph.rules.skills import Skills
from codegraph.search.code.ranking import CodeMatch
from codegraph.search.finder import Finder
from codegraph.settings import TEAM
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.lookup import Traces

_RULES, _AVOID, _REASONS = "Rules", "Tried before, and failed", "Why the code is so"
_IMPACT, _CODE = "What a change reaches", "Code that may bear on the task"
_SKILLS, _SCHEMA = "Skills (load one with load_skill, or `codegraph skills show`)", "Schema"
_RELATIONSHIPS, _DONE = "Known relationships", "What was done before"
_DOCUMENTS = "What the documents say"
_HEADINGS = (
    _CODE,
    _RULES,
    _AVOID,
    _REASONS,
    _DOCUMENTS,
    _IMPACT,
    _RELATIONSHIPS,
    _DONE,
    _SKILLS,
    _SCHEMA,
)
_MAX_PER_NODE, _MAX_NEIGHBOURS, _MAX_ACTIVITIES = 30, 8, 3
_MAX_FOR_TASK, _MAX_ENTITIES, _MAX_TESTS = 12, 5, 6
_MAX_CODE, _MAX_COMMITS, _MAX_ON_TARGETS = 10, 4, 20
_LISTED_CHAINS = chains.ChainLimits(direct=8, alike=2, far=0)
_ANY_TASK = re.compile(r"(?i)\b(?:add|change|fix|implement|make|new|support|update|use)\b")
_RELEVANT, _LIKELY = 0.4, 0.75  # Of the best match's score. Only likely code is quoted.


class ContextBuilder:
    """The context for one task.

    `nodes` are the targets. `task` may be empty, and `answer` is what the documents say about it.
    `documents` are keyed by their sources.
    """

    def __init__(
        self,
        graph: Graph,
        traces: Traces,
        entities: EntityGraph,
        finder: Finder,
        rules: Sequence[Rule],
        nodes: Sequence[str],
        task: str,
        answer: Answer | None,
        documents: Mapping[str, Entry],
    ) -> None:
        self._answer, self._documents = answer, documents
        self._graph, self._traces, self._finder = graph, traces, finder
        self._rules, self._nodes = with_contradictions(rules), nodes
        self._entities, self._task = entities, task
        self._own = dict.fromkeys(inner for node in nodes for inner in graph.with_members(node))
        self._paths = list(filter(None, map(path_of, nodes)))
        topic = _ANY_TASK.sub(" ", task)
        is_placed = bool(nodes) or activity.is_about_the_past(task)
        code = [] if is_placed else finder.code.rank(topic, _MAX_CODE)
        self._code = [each for each in code if each.score >= _RELEVANT * code[0].score]
        ranked = finder.rank(topic, 0)
        self._matches = [each for each in ranked if each[0] >= _RELEVANT * ranked[0][0]]
        self._relevance = {document.id: score / ranked[0][0] for score, document in ranked}

    def build(self, budget: int) -> Context:
        """Return the context that fits in `budget` characters."""
        near = analysis.summarize_nodes(self._graph, self._nodes)
        groups = self._trace_groups(near)
        rules = self._relevant_rules([trace for _, group in groups for trace in group])
        items = (
            *self._rule_items(rules),
            *self._trace_items(groups, rules),
            *(_answer_items(self._answer, self._documents) if self._answer else ()),
            *_impact_items(near),
            *self._code_items(),
            *self._skill_items(),
            *self._entity_items(),
            *self._activity_items(),
            *self._schema_items(),
        )
        reader = self._traces.memory.reader
        agent = None if reader == TEAM else reader
        headings = [with_agent(heading, agent) for heading in _HEADINGS]
        return fill_budget([item.for_agent(agent) for item in items], headings, budget)

    def _relevant_rules(self, traces: Iterable[Trace]) -> list[Rule]:
        """Return the relevant rules, without those whose trace was reverted after its promotion."""
        wanted = {document.id for _, document in self._matches}
        reverted = {trace.id for trace in traces if trace.status == "anti-pattern"}
        return [
            rule
            for rule in self._rules
            if not self._paths or applies_to(rule, self._paths) or rule.id in wanted
            if rule.confirmed or not reverted.issuperset(rule.traces)
        ]

    def _rule_items(self, rules: Sequence[Rule]) -> Iterator[Item]:
        def priority(rule: Rule) -> float:
            is_placed = bool(rule.paths) and applies_to(rule, self._paths)
            # Search knows a candidate only by its traces.
            ids = rule.traces if rule.status == "candidate" else (rule.id,)
            relevance = max((self._relevance.get(id, 0) for id in ids), default=0)
            return 4 + 7 * rule.enforced + 4 * is_placed + 8 * relevance

        for rank, rule in enumerate(sorted(rules, key=lambda rule: -priority(rule))):
            yield Item(
                _RULES, discount_by_rank(priority(rule), rank), lines.rule_forms(rule), rule.id
            )

    def _trace_groups(self, near: ImpactSummary) -> list[tuple[float, list[Trace]]]:
        """Return groups of traces, each with its priority.

        The groups are the traces on the targets, those that match the task, and those on what the
        targets reach. With no target and no match, recent anti-patterns are used.
        """
        own, traces = self._own, self._traces
        reached = [node.id for node in near.impacted if node.id != node.path][:_MAX_NEIGHBOURS]
        on_targets = traces.find_on_nodes(own, limit=_MAX_PER_NODE, max_mined=_MAX_ON_TARGETS)
        on_targets.sort(key=lambda trace: -round(self._relevance.get(trace.id, 0), 1))
        has_subject = own or self._relevance or self._code
        return [
            (10, on_targets),
            (5 if own else 9, self._traces_for_task()),
            (
                2,
                traces.find_on_nodes(reached, limit=_MAX_PER_NODE, max_mined=_MAX_COMMITS)[
                    :_MAX_COMMITS
                ],
            ),
            (3, [] if has_subject else self._load_traces(self._recent_anti_patterns())),
        ]

    def _traces_for_task(self) -> list[Trace]:
        """Return the traces that match the task.

        A long history always has commits with some of a task's words. So beyond the best match, a
        commit must have been reverted, or have changed the files that the task is likely about.
        """
        traces, history = self._traces, self._traces.history
        likely = self._paths or [c.path for c in self._code if self._is_likely(c)]
        paths = {each for path in likely for each in traces.locator.lineage(path, forwards=False)}
        named = [each.id for _, each in self._matches if each.label == "Trace"]
        chosen, commits = [], 0
        for rank, found in enumerate(filter(None, map(traces.find, named[:_MAX_PER_NODE]))):
            if isinstance(found, CommitRow):
                edited = (path for _, path in history.tables.paths_edited_by([found.hash]))
                is_near = not (rank and paths) or not paths.isdisjoint(edited)
                if commits == _MAX_COMMITS or not (is_near or history.find_revert_of(found)):
                    continue
                trace = traces.from_commit(found)
                if not trace.anchors and trace.status != "anti-pattern":
                    continue  # Its code is gone, so it explains none of today's.
                commits += 1
            chosen.append(found)
        return list(map(traces.build, chosen[:_MAX_FOR_TASK]))

    def _trace_items(
        self, groups: Iterable[tuple[float, list[Trace]]], rules: Sequence[Rule]
    ) -> Iterator[Item]:
        # A trace that became a rule is shown as that rule, and one that was rejected not at all.
        shown = {trace for rule in rules for trace in rule.traces}
        shown.update(self._traces.votes.rejected)
        for priority, group in groups:
            for rank, trace in enumerate(t for t in group if shown.isdisjoint((t.id, t.rule))):
                shown.add(trace.id)
                is_avoided = trace.status == "anti-pattern"
                value = discount_by_rank(priority * (1.3 if is_avoided else 1), rank)
                forms = lines.trace_forms(trace, self._own)
                yield Item(_AVOID if is_avoided else _REASONS, value, forms, trace.id)

    def _recent_anti_patterns(self) -> Iterator[str]:
        verdicts = reversed(self._traces.votes.verdicts().items())
        yield from islice((s for s, each in verdicts if each.status != "rule"), _MAX_FOR_TASK)

    def _load_traces(self, ids: Iterable[str]) -> list[Trace]:
        return list(map(self._traces.build, filter(None, map(self._traces.find, ids))))

    def _entity_items(self) -> Iterator[Item]:
        entities = self._entities
        named = [entities.recorded[d.id] for _, d in self._matches if d.id in entities.recorded]
        links = entities.links_touching(
            (*self._own, *(entity.id for entity in named[:_MAX_ENTITIES]))
        )
        for rank, entity in enumerate(named[:_MAX_ENTITIES]):
            yield Item(
                _RELATIONSHIPS, discount_by_rank(5, rank), lines.entity_forms(entity), entity.id
            )
        for rank, link in enumerate(reversed(links)):
            yield Item(_RELATIONSHIPS, discount_by_rank(6, rank), lines.link_forms(link), link.id)

    def _activity_items(self) -> Iterator[Item]:
        lineage = self._traces.locator.lineage
        paths = {each for path in self._paths for each in lineage(path, forwards=False)}
        done = activity.recent(self._traces.memory, paths, self._task)
        is_asked = activity.is_about_the_past(self._task)
        for rank, entry in enumerate(done[: _MAX_FOR_TASK if is_asked else _MAX_ACTIVITIES]):
            priority = discount_by_rank(15 if is_asked else 3, rank)
            yield Item(_DONE, priority, lines.activity_forms(entry), entry.id)
        if is_asked and not done:
            yield Item(_DONE, 15, ("- Nothing of that is recorded.",))

    def _schema_items(self) -> Iterator[Item]:
        if self._code and not (self._entities.recorded or self._entities.links):
            return  # The task is about code, and there are no recorded labels to reuse.
        labels = dict.fromkeys((*OWN_LABELS, "EdgeCase", *self._entities.labels))
        types = dict.fromkeys((*OWN_TYPES, *(link.type for link in self._entities.links)))
        yield Item(_SCHEMA, 1, (f"Nodes: {', '.join(labels)}. Edges: {', '.join(types)}.",))

    def _is_likely(self, match: CodeMatch) -> bool:
        return match.score >= _LIKELY * self._code[0].score

    def _code_items(self) -> Iterator[Item]:
        files = self._graph.files
        signatures = {
            (path, each.name): each.signature
            for path in {match.path for match in self._code if match.name}
            for each in declarations_in(files, path)
            if each.kind in ("function", "method", "class")
        }
        for rank, match in enumerate(self._code):
            signature = signatures.get((match.path, match.name))
            forms = lines.code_forms(match, signature, self._finder.code.best_line(match))
            yield Item(
                _CODE, discount_by_rank(10, rank), forms if self._is_likely(match) else forms[-1:]
            )

    def _skill_items(self) -> Iterator[Item]:
        def relevance(rules: Sequence[str]) -> float:
            return max((self._relevance.get(rule, 0) for rule in rules), default=0)

        skills = Skills(self._rules, self._traces.memory).list_all()
        for rank, skill in enumerate(sorted(skills, key=lambda s: -relevance(s.rules))):
            forms = (f"- {skill.name}: {skill.description}", f"- {skill.name}")
            yield Item(_SKILLS, discount_by_rank(3 + 3 * relevance(skill.rules), rank), forms)


def _answer_items(answer: Answer, documents: Mapping[str, Entry]) -> Iterator[Item]:
    for rank, theme in enumerate(answer.themes):
        yield Item(_DOCUMENTS, discount_by_rank(9, rank), lines.theme_forms(theme))
    for rank, path in enumerate(() if answer.themes else answer.paths):
        # Showing a fetched item to an agent keeps it from expiring.
        fetched = (documents[hop.source].id for hop in path[::-1] if hop.source in documents)
        yield Item(_DOCUMENTS, discount_by_rank(9, rank), lines.path_forms(path), next(fetched, ""))
    if answer.note and answer.paths:
        yield Item(_DOCUMENTS, 4, (f"- {answer.note}",))


def _impact_items(near: ImpactSummary) -> Iterator[Item]:
    tests = [test.path for test in near.tests]
    with_symbols = {node.path for node in near.impacted if node.id != node.path}
    users = [n for n in near.impacted if n.path not in tests and n.id not in with_symbols]
    yield from chains.chain_items(_IMPACT, 7, (node.chain for node in users), _LISTED_CHAINS)
    if tests:
        forms = (one_line(f"- Tests to run first: {', '.join(tests[:n])}") for n in (_MAX_TESTS, 1))
        yield Item(_IMPACT, 5, tuple(forms))
    if near.partial:
        yield Item(_IMPACT, 6.9, ("- It reaches more than is listed: `codegraph impact` has all.",))
