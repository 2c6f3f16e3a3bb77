"""Runs a tool call for one reader."""

import json
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from itertools import chain
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from codegraph.briefing import lines
from codegraph.briefing.budget import filled
from codegraph.errors import UserError
from codegraph.model.changes import Change
from codegraph.model.search import Context
from codegraph.model.traces import Constraint, Trace
from codegraph.text import count, near_matches, one_line, printable, shortened
from codegraph.tools import answers
from codegraph.tools.answers import Answer
from codegraph.tools.catalogue import TOOLS, Tool
from codegraph.workspace import Workspace
from codegraph.workspace.desk import Desk
from codegraph.workspace.given import kept
from codegraph.workspace.relations import callers_over_http, recorded_links

_BUDGET, _MOST_BUDGET = 8000, 60_000
_MOST_RETRIEVED, _LONGEST_ERROR, _LONGEST_CALL = 100, 2000, 60_000
_LONGEST_BRANCH = 100  # Half the least budget.
_NAMING_CODE = ("target", "targets", "to", "source_id", "target_id")


class Toolbox:
    """`retrieved` are the latest ids that it told, which the next written interaction keeps."""

    def __init__(self, desk: Desk, *, only_core: bool = False) -> None:
        self._desk = desk
        self.tools = {tool.name: tool for tool in TOOLS if tool.is_core or not only_core}
        self.retrieved: list[str] = []

    def submit(
        self, name: str, given: Mapping[str, Any], session: str | None = None
    ) -> "Future[str]":
        """This, or the future, raises `UserError` with how to call again."""
        directory = given.get("directory")
        if not isinstance(directory, str | None) or "\0" in (directory or ""):
            raise UserError("`directory` must be the path of a worktree.")
        tool, arguments = checked(
            self.tools, name, {k: v for k, v in given.items() if k != "directory"}
        )
        budget = min(int(arguments.pop("budget", _BUDGET)), _MOST_BUDGET)
        named = [each for key in _NAMING_CODE for each in _as_list(arguments.get(key))]
        named += map(str, filter(None, [arguments.get("properties", {}).get("path")]))
        own = next((self._desk.root_of(each) for each in named if os.path.isabs(each)), None)

        def work(workspace: Workspace) -> str:
            branch = shortened(one_line(workspace.branch or "a detached HEAD"), _LONGEST_BRANCH)
            where = f"On {branch}. "
            calls = _Calls(workspace, self.retrieved, budget - len(where))
            text, ids = _worded(getattr(calls, tool.name)(**arguments), where, budget)
            self._desk.notice(workspace, named, ids)
            self.retrieved = list(dict.fromkeys([*self.retrieved, *ids]))[-_MOST_RETRIEVED:]
            return _cut(text, budget)

        return self._desk.submit(work, own or directory, session)


def checked(
    tools: Mapping[str, Tool], name: str, given: Mapping[str, Any]
) -> tuple[Tool, dict[str, Any]]:
    if name not in tools:
        near = near_matches(name, tools, cutoff=0.5) or tools
        raise UserError(f"There is no tool {name[:80]!r}.", hint=f"Use {', '.join(near)}.")
    tool = tools[name]
    properties = tool.schema["properties"]
    # Models send null for what they mean to leave out, and one text for a list of one.
    arguments = {
        key: _as_list(value)
        if isinstance(value, str) and "items" in properties.get(key, ())
        else value
        for key, value in given.items()
        if value is not None
    }
    if error := best_match(Draft202012Validator(tool.schema).iter_errors(arguments)):
        place = "".join(f"{each}: " for each in list(error.absolute_path)[:1])
        required = tool.schema.get("required", ())
        takes = ", ".join(key + " (required)" * (key in required) for key in properties)
        raise UserError(f"{place}{shortened(error.message, 300)}.", hint=f"{name} takes: {takes}.")
    if any("\0" in each for key in _NAMING_CODE for each in _as_list(arguments.get(key))):
        raise UserError("A path cannot hold a NUL character.", hint="Call again without it.")
    if (size := len(json.dumps(arguments))) > _LONGEST_CALL:
        raise UserError(f"The call has {size:,} characters, and the most is {_LONGEST_CALL:,}.")
    return tool, arguments


def as_failure(error: Exception) -> str:
    """What a model is told of a call that failed."""
    if isinstance(error, UserError):
        return shortened(sendable(printable(str(error))), _LONGEST_ERROR)
    said = shortened(one_line(str(error)), _LONGEST_ERROR // 2)
    return f"codegraph failed ({type(error).__name__}: {said}). Go on without this call."


def _as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def sendable(text: str) -> str:
    """A file's name need not be UTF-8, but what a model is sent must."""
    return text.encode("utf-8", "backslashreplace").decode()


def _worded(answer: Answer | Context, where: str, budget: int) -> tuple[str, Sequence[str]]:
    """With the ids that the text tells of."""
    if isinstance(answer, Context):
        return where + answer.text, answer.ids
    if not answer.items:
        return where + answer.lead, ()
    # Escapes take room, so they come before the items are measured.
    items = [item._replace(forms=tuple(map(sendable, item.forms))) for item in answer.items]
    headings = list(dict.fromkeys(item.heading for item in items))
    told = filled(items, headings, budget, sendable(where + answer.lead))
    return told.text, told.ids


def _cut(text: str, most: int) -> str:
    text = sendable(printable(text))
    ending = f"\n{len(text):,} characters in all. A higher `budget` shows more."
    return text if len(text) <= most else text[: most - len(ending)] + ending


class _Calls:
    """One method for each tool."""

    def __init__(self, workspace: Workspace, retrieved: list[str], budget: int) -> None:
        self._workspace, self._retrieved, self._budget = workspace, retrieved, budget

    def impact(self, targets: Sequence[str] = (), exhaustive: bool = False) -> Answer:
        report = self._workspace.impact(targets, limit=0, quick=not exhaustive)
        return answers.impact(report, is_of_change=not targets)

    def why(self, target: str) -> Answer:
        return answers.why(self._workspace.why(target))

    def check_change(self, staged: bool = False, base: str = "", merge: str = "") -> Answer:
        changes = [Change.staged()] * staged + [Change.base(base)] * bool(base)
        changes += [Change.merge(merge, uncommitted=True)] * bool(merge)
        if len(changes) > 1:
            raise UserError("Give at most one of staged, base and merge.")
        return answers.check(self._workspace.check(*changes))

    def read_context(self, task: str = "", targets: Sequence[str] = ()) -> Context:
        return self._workspace.context(targets, task=task, budget=max(1, self._budget))

    def record_decision(self, constraints: Sequence[Mapping[str, str]] = (), **said: Any) -> Answer:
        typed = [Constraint(type=each["type"], text=each["text"]) for each in constraints]
        # To a model, an empty list is a list that it had nothing for.
        trace = self._workspace.record(
            constraints=typed, **{k: v for k, v in said.items() if v != []}
        )
        places = one_line(", ".join(anchor.id for anchor in trace.anchors[:5]))
        return Answer(
            f"Recorded as {trace.id}, on {places or 'no code: `targets` would name some'}."
        )

    def query_relationships(
        self, target: str, to: str = "", direction: str = "both", depth: int = 1
    ) -> Answer:
        if to:
            return self._connection(target, to)
        workspace, related = self._workspace, {}
        for way, reverse in (("dependents", True), ("dependencies", False)):
            if direction in (way, "both"):
                found = workspace.deps(target, reverse=reverse, depth=int(depth)).deps
                related[way] = [each.chain for each in found]
        if "dependents" in related:
            related["dependents"][:0] = callers_over_http(workspace, target)
        lead = ", ".join(f"{way}: {len(each)}" for way, each in related.items()).capitalize()
        chains = (answers.chains(way.capitalize(), each) for way, each in related.items())
        links = answers.links(*recorded_links(workspace, target))
        return Answer(f"{lead}.", tuple(chain(*chains, links)))

    def _connection(self, one: str, other: str) -> Answer:
        workspace = self._workspace
        forwards = workspace.path(one, other)
        found = forwards if forwards.found else workspace.path(other, one)
        links = recorded_links(workspace, one).links
        at_other_end = recorded_links(workspace, other).links if links else ()
        direct = [link for link in links if link in at_other_end]
        lead = "A change passes along this chain." if found.chain else forwards.reason
        items = (*answers.chains("Chain", [found.chain]), *answers.links(direct, ()))
        return Answer(lead or "One is part of the other.", items)

    def write_interaction(
        self,
        summary: str,
        query: str = "",
        targets: Sequence[str] = (),
        correction: str = "",
        trace: str = "",
        outcome: str = "",
    ) -> Answer:
        workspace = self._workspace
        if bool(trace) != bool(outcome):
            raise UserError("Give `trace` and `outcome` together, or neither.")
        # All that can be refused is, before anything is written.
        if trace and not isinstance(workspace.show(trace), Trace):
            raise UserError(
                f"{trace} is no trace.", hint="Give the id of one, or its commit's hash."
            )
        if correction:
            kept(correction, "correction")
        event = workspace.note(summary, query=query, targets=targets, retrieved=self._retrieved)
        self._retrieved.clear()
        said = [f"Noted as {event.target}."]
        if correction:
            made = workspace.correct(correction, event.targets)
            waits = f" Its rule {made.rule.id} is {made.rule.status}." if made.rule else ""
            said.append(f"The correction is {made.trace.id}.{waits}")
        if trace:
            voted = workspace.validate(trace, success=outcome == "success")
            said.append(f"{voted.id} now has the confidence {voted.confidence:g}.")
        return Answer(" ".join(said))

    def inspect_schema(self) -> Answer:
        schema = self._workspace.schema()
        labels, types = (
            (f"{k}: {n}" for k, n in each.items()) for each in (schema.labels, schema.relationships)
        )
        items = (*answers.plain("Labels", 1, labels), *answers.plain("Relationships", 1, types))
        return Answer("Reuse these where one fits.", items)

    def query_graph(self, query: str) -> Answer:
        return answers.rows(self._workspace.query(query))

    def find_entities(self, text: str = "", label: str = "") -> Answer:
        found = self._workspace.entities(text, label=label).entities
        items = answers.listed("Entities", 1, map(lines.entity_forms, found))
        return Answer(f"{len(found)} found.", tuple(items))

    def create_entity(self, label: str, properties: Mapping[str, Any], reason: str) -> Answer:
        said = {
            k: v if isinstance(v, str) else json.dumps(v)
            for k, v in properties.items()
            if v is not None
        }
        is_file = label.replace("_", "").casefold() == "codefile"
        name = (said.pop("path", None) if is_file else None) or said.pop("name", None)
        if name is None:
            raise UserError("`properties` lacks `name`.", hint='Give as in {"name": "Monaco"}.')
        entity = self._workspace.add_entity(label, name, properties=said, reason=reason)
        lead = (
            f"The {entity.label} {lines.quoted(entity.name, 200)} has the id {one_line(entity.id)}"
        )
        if entity.similar:
            lead += f"\nIf one of these is the same thing, use it: {', '.join(entity.similar)}"
        return Answer(lead)

    def create_relationship(
        self, source_id: str, target_id: str, relationship_type: str, reason: str
    ) -> Answer:
        link = self._workspace.link(source_id, relationship_type, target_id, reason=reason)
        return Answer(one_line(f"Recorded as {link.id}: {link.source} {link.type} {link.target}"))

    def list_skills(self) -> Answer:
        skills = self._workspace.skills().skills
        texts = (f"{skill.name}: {skill.description}" for skill in skills)
        return Answer(f"{count(len(skills), 'skill')}.", tuple(answers.plain("Skills", 1, texts)))

    def load_skill(self, name: str) -> Answer:
        return Answer(f"The skill:\n{self._workspace.skill(name)}")
