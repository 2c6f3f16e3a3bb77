"""The workspace's methods about decision traces."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from codegraph import globs
from codegraph.config import TEAM
from codegraph.errors import UserError
from codegraph.index.ids import path_of
from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.policy import agent_name
from codegraph.memory.secrets import clean
from codegraph.model import (
    CONSTRAINT_TYPES,
    Change,
    Constraint,
    Entity,
    Event,
    Finding,
    ImportReport,
    LogReport,
    Rule,
    Trace,
    WhyReport,
)
from codegraph.sources.graph import edge_case_of, rules_in
from codegraph.sources.prints import sample
from codegraph.text import decode
from codegraph.workspace.code import check
from codegraph.workspace.place import ChangeReading, Place, TreeReading

_LONGEST_TEXT = 4000
_MOST_ITEMS = 200
_JUDGED_PRINTS = 64


class MemoryMethods:
    _place: Place

    def why(self, target: str) -> WhyReport:
        """The traces on a target, the most telling first, and the rules for its files."""

        def work(reading: TreeReading) -> WhyReport:
            found, place = reading.targets.find(target), reading.targets.place(target)
            nodes = found if place else [n for node in found for n in reading.graph.within(node)]
            paths = list(filter(None, map(path_of, found)))
            rules = rules_in(reading.settings)
            for gap in reading.history.gaps:
                self._place.warn(f"{gap}.")
            return WhyReport(
                traces=tuple(reading.traces.on(nodes, place[1] if place else None)),
                rules=tuple(
                    r for r in rules if not r.paths or any(map(globs.matcher(r.paths), paths))
                ),
            )

        return self._place.on_tree(work)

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
        """Keep a decision. `visible_to` narrows who sees it, and never widens that."""
        for constraint in constraints:
            if constraint.type not in CONSTRAINT_TYPES:
                hint = f"Use one of: {', '.join(CONSTRAINT_TYPES)}."
                raise UserError(f"{constraint.type!r} is not a type of constraint.", hint=hint)
        said = {
            "intent": _kept(intent, "intent"),
            "action": _kept(action, "action"),
            "justification": _kept(justification, "reason"),
            "constraints": [
                {"type": c.type, "text": _kept(c.text, "constraint")} for c in constraints
            ],
            "concepts": [_kept(concept, "concept") for concept in _listed(concepts)],
        }
        audience = None if visible_to is None else list(map(agent_name, _listed(visible_to)))

        def work(reading: TreeReading) -> Trace:
            for name in audience or ():
                reading.memory.policy.refuse_typo(name)
            lines: dict[str, int | None] = {}
            for target in _listed(targets):
                place = reading.targets.place(target)
                lines |= dict.fromkeys(reading.targets.find(target), place[1] if place else None)
            if len(lines) > _MOST_ITEMS:
                raise UserError(
                    f"The targets are {len(lines)} places, and the most is {_MOST_ITEMS}."
                )
            traces = reading.traces
            where = {
                "anchors": [traces.locator.describe(node, line) for node, line in lines.items()],
                "branch": self._place.repository.branch(),
                "head": reading.history.head,
            }
            entry = reading.memory.new(entries.TRACE, said | where, audience=audience)
            trace = traces.of_entry(entry)
            reading.memory.write("record", entry.id, entry)  # Last, as the work may be begun again.
            return trace

        return self._place.on_tree(work)

    def show(self, id: str) -> Trace | Rule | Entity:
        """A trace by its id or its commit's hash, a rule, or an edge case."""

        def work(reading: TreeReading) -> Trace | Rule | Entity:
            found = reading.traces.find(id)
            if found:
                traces = reading.traces
                return (
                    traces.of_entry(found) if isinstance(found, Entry) else traces.of_commit(found)
                )
            others: list[Rule | Entity] = [*rules_in(reading.settings)]
            if id.startswith("entity:"):
                others += filter(None, map(edge_case_of, reading.traces.every()))
            for other in others:
                if other.id == id:
                    return other
            raise unknown_id(id)

        return self._place.on_tree(work)

    def forget(self, id: str) -> None:
        """Erase a recorded trace, or dismiss a mined one. An agent may forget only its own."""

        def work(reading: TreeReading) -> None:
            memory, found = reading.memory, reading.memory.get(id)
            if found and found.kind in (entries.TRACE, entries.DISMISSAL):
                owner, written, target = found.owner, found.as_tombstone(), id
            elif (row := reading.traces.find(id)) and not isinstance(row, Entry):
                story = reading.history.story(row)
                owner, target = (
                    memory.policy.commit_owner(story.author, story.co_authors),
                    story.trace,
                )
                prints = sample(reading.history.prints(row.hash), _JUDGED_PRINTS)
                payload = {
                    "trace": target,
                    "prints": prints,
                    "about": [story.author, story.co_authors],
                }
                written = memory.new(entries.SUPPRESSION, payload)
            else:
                raise unknown_id(id)
            if memory.reader not in (TEAM, owner):
                raise UserError(f"{id} is {owner}'s, and an agent may forget only its own.")
            memory.write("forget", target, written)

        self._place.on_tree(work)

    def dismiss(self, id: str, reason: str, *, change: Change | None = None) -> Finding:
        """Silence one finding: for all if the reader is `team`, and otherwise for that agent.

        Without a change it is looked for in the working tree, the git index and the last commit.
        """
        why = _kept(reason, "reason")
        self._place.memory().select(entries.DISMISSAL)  # Refuses a memory that cannot be used.

        def work(reading: ChangeReading) -> Finding | None:
            finding = next((each for each in check(reading).findings if each.id == id), None)
            if finding:
                prints = reading.history.prints(finding.commit) if finding.commit else ()
                payload = {
                    "finding": id,
                    "reason": why,
                    "kind": finding.kind,
                    "place": finding.path,
                }
                entry = reading.memory.new(
                    entries.DISMISSAL,
                    {**payload, "commit": finding.commit, "prints": sample(prints, _JUDGED_PRINTS)},
                )
                reading.memory.write("dismiss", id, entry)
            return finding

        last_commit = [Change.diff("HEAD~..HEAD")] * bool(
            self._place.repository.find_commit("HEAD~")
        )
        for each in [change] if change else [Change.working(), Change.staged(), *last_commit]:
            if dismissed := self._place.on_change(each, work):
                return dismissed
        raise UserError(
            f"No open finding has the id {id!r}.",
            hint="`codegraph check --all` shows the ids. Name the same change here.",
        )

    def undismiss(self, id: str) -> None:
        """Take back the reader's own dismissal of a finding."""
        from codegraph.memory.judgements import Judgements

        memory = self._place.memory()
        own = [
            entry.id
            for entry in Judgements(memory).dismissals
            if entry.owner == memory.reader and id in (entry.id, entry.payload["finding"])
        ]
        if not own:
            raise UserError(f"{memory.reader} has not dismissed a finding with the id {id!r}.")
        memory.write("undismiss", id, memory.new(entries.UNDO, {}, cites=own))

    def log(
        self,
        target: str | None = None,
        *,
        since: datetime | None = None,
        by: str | None = None,
        session: str | None = None,
    ) -> LogReport:
        """What was written, newest first. `target` is code, or the id of a trace or finding."""
        from codegraph.memory.events import events

        found = events(self._place.memory())
        if target is not None and not any(event.target == target for event in found):

            def about_code(reading: TreeReading) -> set[str]:
                nodes = [
                    n for node in reading.targets.find(target) for n in reading.graph.within(node)
                ]
                dismissals = reading.memory.select(entries.DISMISSAL)
                dismissed = (
                    e.payload["finding"] for e in dismissals if e.payload["place"] in nodes
                )
                return {*(trace.id for trace in reading.traces.on(nodes, mined=False)), *dismissed}

            subjects = self._place.on_tree(about_code)
        else:
            subjects = {target or ""}
        earliest = entries.timestamp(since.timestamp())[:-1] if since and since.year > 1970 else ""

        def is_wanted(event: Event) -> bool:
            return (
                event.time >= earliest
                and (target is None or event.target in subjects)
                and (by is None or event.agent == agent_name(by))
                and (session is None or event.session == session)
            )

        return LogReport(events=tuple(filter(is_wanted, found)))

    def export_memory(self) -> str:
        """The recorded memory that the reader sees, as JSON Lines."""
        from codegraph.memory.exchange import export_lines

        return export_lines(self._place.memory())

    def import_memory(self, file: str | os.PathLike[str]) -> ImportReport:
        """Add what an export holds, all or none. What an agent imports becomes its own."""
        from codegraph.memory.exchange import import_lines

        tried = [self._place.folder / file, self._place.repository.root / file]
        try:
            text = decode(next(filter(Path.exists, tried), tried[0]).read_bytes())
        except OSError as error:
            raise UserError(f"{os.fspath(file)} cannot be read: {error.strerror}.") from None
        if text is None:
            raise UserError(f"{os.fspath(file)} is not text. Nothing was imported.")
        imported, skipped = import_lines(self._place.memory(), text, os.fspath(file))
        return ImportReport(imported=imported, skipped=skipped)


def unknown_id(id: str) -> UserError:
    """The same for a hidden id as for one that never was."""
    return UserError(f"Nothing has the id {id!r}.", hint="`codegraph why TARGET` shows the ids.")


def _listed(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _kept(text: str, what: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise UserError(
            f"The {what} has {len(text):,} characters, and the most is {_LONGEST_TEXT:,}."
        )
    if not (cleaned := clean(text).strip()):
        raise UserError(f"The {what} is empty.")
    return cleaned
