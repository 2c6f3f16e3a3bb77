"""Exports memory as nodes and edges, beside those of the code."""

from collections.abc import Container, Iterable, Sequence

from codegraph.graph.schema import (
    KEY_NODES,
    CodeFile,
    Dependency,
    DependsOn,
    Impacts,
    label_of,
    path_of,
)
from codegraph.knowledge.documents.authors import credits_of
from codegraph.knowledge.documents.visible_documents import Library
from codegraph.knowledge.entities import EntityGraph, edge_case_entity
from codegraph.knowledge.people.identities import People
from codegraph.memory.names import entity_id
from codegraph.model.graph import Edge, GraphExport, Node
from codegraph.model.knowledge import Entity, Relationship
from codegraph.model.memory import Event
from codegraph.model.rules import Rule
from codegraph.model.skills import Skill
from codegraph.model.traces import Trace

# The costly parts of memory are left out for a query that cannot match them. Each edge that a part
# draws, or that ends at one of its nodes, has one of its types and an end with one of its labels.
TRACE_LABELS = ("Trace", "Commit", "Agent", "Person", "EdgeCase")
TRACE_TYPES = (
    *("MADE", "COMES_FROM", "EXPLAINS", "HANDLES", "SUPPORTS", "CLOSES"),
    *("AUTHORED", "REVIEWED", "DECIDED", "ASKED", "TOUCHED", "RETRIEVED"),
)
EVENT_LABELS = ("Event", "Query", "Session", "Agent", "Person")
EVENT_TYPES = ("DID", "LED_TO", "ASKED", "WORKED_IN", "CONTAINS", "TOUCHED", "RETRIEVED")
ANCHOR_LABELS = tuple(each.__name__ for each in (CodeFile, Dependency, *KEY_NODES.values()))
"""The labels of the nodes that may be in the graph only because a trace explains them."""


def links_to_edge_case(entities: EntityGraph) -> bool:
    """Return whether a recorded link ends at an edge case that only a trace can name."""
    ends = {end for link in entities.links for end in (link.source, link.target)}
    prefix = entity_id("EdgeCase", "")
    return any(end.startswith(prefix) for end in ends.difference(entities.recorded))


class ExportBuilder:
    """Builds what memory adds to the code's graph, whose nodes are `code`."""

    def __init__(self, code: Container[str]) -> None:
        self._code = code
        self._nodes: dict[str, Node] = {}
        self._edges: dict[tuple[str, str, str], Edge] = {}

    def graph(self) -> GraphExport:
        return GraphExport(nodes=tuple(self._nodes.values()), edges=tuple(self._edges.values()))

    def _has(self, id: str) -> bool:
        return id in self._nodes or id in self._code

    def _node(self, id: str, label: str, name: str, /, **properties: str | float | None) -> str:
        known = {key: value for key, value in properties.items() if value is not None}
        self._nodes[id] = Node(id=id, label=label, path=None, name=name, properties=known)
        return id

    def _code_node(self, id: str) -> str:
        """Add a node for code that the graph may lack, such as a non-source file."""
        if not self._has(id):
            label = CodeFile.__name__ if path_of(id) else label_of(id)
            self._nodes[id] = Node(id=id, label=label, path=path_of(id))
        return id

    def _edge(
        self,
        source: str,
        edge_type: str,
        target: str,
        kind: str = "recorded",
        at: tuple[str | None, int | None] = (None, None),
    ) -> None:
        if self._has(source) and self._has(target):
            edge = Edge(
                source=source,
                target=target,
                type=edge_type,
                kind=kind,
                certainty="inferred",
                path=at[0],
                line=at[1],
            )
            self._edges.setdefault((source, edge_type, target), edge)

    def _agent(self, name: str) -> str:
        return self._node(f"agent:{name}", "Agent", name)

    def _entity(self, entity: Entity) -> str:
        return self._node(entity.id, entity.label, entity.name, **entity.properties)

    def add_traces(self, traces: Iterable[Trace]) -> None:
        for trace in sorted(traces, key=lambda each: each.id):
            kind, ref = trace.source.kind, trace.source.ref
            fields = ("action", "justification", "status", "confidence", "agent", "created")
            self._node(
                trace.id,
                "Trace",
                trace.intent,
                intent=trace.intent,
                source=kind,
                **{k: getattr(trace, k) for k in fields},
            )
            self._edge(self._agent(trace.agent), "MADE", trace.id, kind)
            if trace.is_mined and ref:
                self._edge(
                    trace.id, "COMES_FROM", self._node(f"commit:{ref}", "Commit", ref[:7]), kind
                )
            case = trace.edge_case if trace.status != "anti-pattern" else None
            for anchor in trace.anchors:
                at = anchor.path, anchor.line
                self._edge(trace.id, "EXPLAINS", self._code_node(anchor.id), kind, at)
                if case:
                    self._edge(anchor.id, "HANDLES", self._entity(edge_case_entity(case)), kind, at)

    def add_anchors(self, anchors: Iterable[str]) -> None:
        """Add the nodes of code that `add_traces` would, without the traces."""
        for anchor in anchors:
            self._code_node(anchor)

    def add_rules(self, rules: Sequence[Rule], skills: Sequence[Skill]) -> None:
        for rule in rules:
            self._node(
                rule.id, "Rule", rule.text, forbid=rule.forbid, prefer=rule.prefer, agent=rule.agent
            )
            for trace in rule.traces:
                self._edge(trace, "SUPPORTS", rule.id)
        for skill in skills:
            node = self._node(
                f"skill:{skill.name}", "Skill", skill.name, description=skill.description
            )
            for bundled in skill.rules:
                self._edge(node, "BUNDLES", bundled)

    def add_entities(self, entities: Iterable[Entity], links: Iterable[Relationship]) -> None:
        for entity in entities:
            self._entity(entity)
        for link in links:
            source, target = self._code_node(link.source), self._code_node(link.target)
            self._edge(source, link.type, target)
            if link.type == DependsOn.TYPE:
                self._edge(target, Impacts.TYPE, source)

    def _person(self, id: str, name: str) -> str:
        return id if id in self._nodes else self._node(id, "Person", name)

    def add_people(self, people: People, traces: Iterable[Trace]) -> None:
        """Add the authors and reviewers of the traces. Call `add_traces` first."""
        for trace in sorted(traces, key=lambda each: each.id):
            kind, ref = trace.source.kind, trace.source.ref
            for person in people.of_commit(ref) if trace.is_mined and ref else ():
                self._edge(self._person(person.id, person.name), "AUTHORED", f"commit:{ref}", kind)
            for quote in trace.quotes if kind == "review" else ():
                for person in people.find(f"@{quote.author}"):
                    self._edge(self._person(person.id, person.name), "REVIEWED", trace.id, kind)

    def add_documents(self, library: Library, people: People, traces: Iterable[Trace]) -> None:
        ids = {source: entry.id for source, entry in library.entries.items()}
        for source, entry in library.entries.items():
            payload, status = entry.payload, library.status(source)
            self._node(
                entry.id,
                "Document",
                payload["title"],
                source=source,
                status=status,
                agent=entry.owner,
            )
        for entity in library.entities.values():
            self._entity(entity)
        for fact in library.facts:
            one, other = self._code_node(fact.subject), self._code_node(fact.object)
            at = fact.source, fact.line
            self._edge(one, fact.type, other, "document", at)
            if fact.type == DependsOn.TYPE:
                self._edge(other, Impacts.TYPE, one, "document", at)
            for end in (one, other):
                self._edge(ids[fact.source], "MENTIONS", end, "document", at)
        for source, payload in library.documents.items():
            for node, line in library.mentions(source):
                self._edge(
                    ids[source], "MENTIONS", self._code_node(node), "document", (source, line)
                )
            for link in payload["links"]:
                target = library.links.target(link, source) if link["type"] == "LINKS_TO" else None
                if target and target.source != source:
                    at = source, link["line"]
                    self._edge(ids[source], "LINKS_TO", ids[target.source], "document", at)
            for credit in credits_of(payload, people):
                self._edge(
                    self._person(credit.id, credit.name), credit.type, ids[source], "document"
                )
        for old, new in library.links.successors.items():
            self._edge(ids[old], "SUPERSEDED_BY", ids.get(new, ""), "document")
        for trace in traces:
            if trace.source.kind == "document":
                source = (trace.source.ref or "").rpartition(":")[0]
                self._edge(trace.id, "COMES_FROM", ids.get(source, ""), "document")
            for issue in trace.issues:
                edge_type = "CLOSES" if issue.closes else "COMES_FROM"
                self._edge(
                    f"commit:{trace.source.ref}", edge_type, ids.get(issue.url or "", ""), "commit"
                )

    def add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self._node(
                event.id,
                "Event",
                event.summary,
                action=event.action,
                time=event.time,
                agent=event.agent,
            )
            agent = self._agent(event.agent)
            self._edge(agent, "DID", event.id)
            within = [event.id]
            if event.query:
                query = self._node(f"query:{event.id}", "Query", event.query, time=event.time)
                self._edge(query, "LED_TO", event.id)
                within.append(query)
                if event.user:
                    self._edge(self._person(f"person:{event.user}", event.user), "ASKED", query)
            if event.session:
                session = self._node(f"session:{event.session}", "Session", event.session)
                self._edge(agent, "WORKED_IN", session)
                for each in within:
                    self._edge(session, "CONTAINS", each)
            for node in (*event.targets, event.target or ""):
                self._edge(event.id, "TOUCHED", node)
            for node in event.retrieved:
                self._edge(event.id, "RETRIEVED", node)
