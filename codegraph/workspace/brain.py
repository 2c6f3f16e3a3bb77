"""The workspace's methods about entities and recorded links."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from codegraph import words
from codegraph.errors import UserError
from codegraph.index.ids import ENTITY_PREFIX, path_of
from codegraph.memory import entries, names
from codegraph.memory.entries import Entry
from codegraph.model import EntitiesReport, Entity, Relationship, Schema
from codegraph.text import one_line
from codegraph.workspace.given import kept
from codegraph.workspace.place import Place
from codegraph.workspace.readings import TreeReading

_LONGEST_NAME, _MOST_PROPERTIES = 200, 40


class BrainMethods:
    _place: Place

    def add_entity(
        self,
        label: str,
        name: str,
        *,
        properties: Mapping[str, str] | None = None,
        reason: str | None = None,
    ) -> Entity:
        """One label and name are one entity, whoever adds it. `similar` has near duplicates.

        The label `CodeFile` with a path gives that file's node, and adds nothing.
        """
        if names.label_key(label) == "codefile":
            return self._place.on_tree(lambda reading: _file_node(reading, name))
        name = one_line(kept(name, "name", _LONGEST_NAME))
        if len(properties or ()) > _MOST_PROPERTIES:
            raise UserError(f"An entity takes at most {_MOST_PROPERTIES} properties at a time.")
        given = {
            names.as_property(k): kept(v, f"property {k}") for k, v in (properties or {}).items()
        }
        why = None if reason is None else kept(reason, "reason")

        def work(reading: TreeReading) -> Entity:
            brain = reading.brain
            spelled = names.as_label(label, brain.labels)
            key = names.entity_id(spelled, name)
            similar = tuple(brain.like(Entity(id=key, label=spelled, name=name, properties={})))
            said = {
                "entity": key,
                "label": spelled,
                "name": name,
                "properties": given,
                "reason": why,
            }
            own = [e for e in brain.entries_of.get(key, ()) if e.owner == reading.memory.reader]
            reading.memory.require_writer()
            if not own or own[-1].payload != said:
                entry = reading.memory.new(entries.ENTITY, said)
                reading.memory.write("entity", entry.id, entry)
            return reading.fresh_brain().recorded[key]._replace(similar=similar)

        return self._place.on_tree(work)

    def entities(self, text: str = "", *, label: str | None = None) -> EntitiesReport:
        """Those with any of the words, or a part of their name, the best first.

        The label `Document` lists the documents.
        """
        wanted = words.gist(text)

        def fit(entity: Entity) -> int:
            told = " ".join((entity.label, *entity.properties.values(), *entity.reasons))
            is_part = text.strip().casefold() in entity.name.casefold() or text == entity.id
            return (
                3 * is_part
                + 2 * len(wanted & words.gist(entity.name))
                + len(wanted & words.gist(told))
            )

        def known(reading: TreeReading) -> list[Entity]:
            if names.label_key(label or "") == "document":
                return reading.library.as_entities()
            return list(reading.brain.entities.values())

        every = self._place.on_tree(known)
        labelled = (
            e for e in every if not label or names.label_key(e.label) == names.label_key(label)
        )
        found = sorted(filter(fit, labelled), key=lambda entity: (-fit(entity), entity.id))
        return EntitiesReport(entities=tuple(found))

    def link(self, source: str, type: str, target: str, *, reason: str) -> Relationship:
        """Between code, entities or traces. `DEPENDS_ON` and `IMPACTS` join impact chains."""
        why = kept(reason, "reason")

        def work(reading: TreeReading) -> Relationship:
            memory = reading.memory
            memory.require_writer()
            kind = names.as_relationship(type, (each.type for each in reading.brain.links))
            said: dict[str, Any] = {"type": kind, "reason": why, "anchors": []}
            cited: list[Entry] = []
            for end, given in (("source", source), ("target", target)):
                said[end], ground = _end(reading, given, kind)
                cited += filter(None, [ground])
                if ground is None and path_of(said[end]):
                    said["anchors"].append(reading.traces.locator.describe(said[end], None))
            if said["source"] == said["target"]:
                raise UserError(
                    f"Both ends are {said['source']}.", hint="Link two different things."
                )
            entry = memory.new(entries.LINK, said, cites=[each.id for each in cited])
            link = Relationship(
                source=said["source"],
                target=said["target"],
                type=kind,
                reason=why,
                agent=entry.owner,
                id=entry.id,
            )
            for known in reading.brain.links:
                if known == link._replace(id=known.id):
                    return known
            memory.write("link", entry.id, entry, *(e for e in cited if not memory.get(e.id)))
            return link

        return self._place.on_tree(work)

    def schema(self) -> Schema:
        """How many nodes have each label, and how many edges each type, as the reader sees them."""
        from codegraph.workspace.whole import whole_graph

        graph = self._place.on_tree(whole_graph)
        labels, types = Counter(n.label for n in graph.nodes), Counter(e.type for e in graph.edges)
        return Schema(
            labels=dict(sorted(labels.items())), relationships=dict(sorted(types.items()))
        )


def _file_node(reading: TreeReading, path: str) -> Entity:
    found = reading.targets.find(path)
    if len(found) != 1 or found[0] not in reading.graph.files:
        raise UserError(f"{path!r} is no file.", hint="CodeFile takes the path of one that exists.")
    return Entity(id=found[0], label="CodeFile", name=found[0], properties={"path": found[0]})


def _end(reading: TreeReading, given: str, kind: str) -> tuple[str, Entry | None]:
    """The node, and the entry that a reader must see to see a link to it."""
    memory, brain = reading.memory, reading.brain
    if (trace := memory.get(given)) and trace.kind == entries.TRACE:
        if kind in names.CHAINED:
            raise UserError(f"{kind} is between code and entities, and {given} is a trace.")
        return given, trace
    node, *more = reading.targets.find(given) or [""]
    if more or not node:
        raise UserError(f"{given!r} is a folder.", hint="Link one file or symbol.")
    if not node.startswith(ENTITY_PREFIX):
        if "::" in node and (twins := [e.id for e in brain.recorded.values() if e.name == given]):
            raise UserError(
                f"{given!r} is ambiguous.", hint=f"Name one of: {node}, {', '.join(twins)}"
            )
        return node, None
    if said := brain.entries_of.get(node):
        return node, min(
            said, key=lambda entry: (entry.owner != memory.reader, entry.owner != "team")
        )
    mined = brain.entities[node]
    payload: dict[str, Any] = {
        "entity": node,
        "label": mined.label,
        "name": mined.name,
        "properties": {},
        "reason": None,
    }
    return node, memory.new(entries.ENTITY, payload)
