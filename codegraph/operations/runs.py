"""Briefs an agent that runs inside a program, and records its run afterwards."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple, Protocol

from codegraph.base import words
from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.text import shorten
from codegraph.graph.schema import node_id, path_of
from codegraph.knowledge.entities import EntityGraph
from codegraph.languages.core import facts
from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.secrets import redact
from codegraph.memory.sharing.gate import Memory
from codegraph.model.changes import Change
from codegraph.model.search import Context
from codegraph.model.traces import Trace
from codegraph.operations.activity import note
from codegraph.operations.rules import capture_correction
from codegraph.operations.search import build_context
from codegraph.operations.traces import capture
from codegraph.rules.rulebook import Rulebook
from codegraph.rules.skills import skills_of
from codegraph.rules.transcripts import Decision, Transcript
from codegraph.session import ChangeSession, TreeSession, retry
from codegraph.session.context import RepoContext
from codegraph.session.embed_options import make_narrowing
from codegraph.traces.lookup import BaseTraces

MAX_TARGETS, MAX_TOUCHED = 6, 50
MAX_TEXT_LENGTH = 4000
SKILL_TOOLS = ("list_skills", "load_skill")
_ECHO_SHARE = 0.75  # A reason is an echo if this share of its words is in one retrieved item.


class RunActivity(NamedTuple):
    """What a run touched and was shown.

    `named` are its tools' arguments that may be code, and `written` those of them that the tools
    may have changed. `is_guarded` says that its words are known not to be for everyone.
    `shown_before` are the ids that its conversation was shown, in any turn. The ids of its entries
    are derived from `key`.
    """

    key: str
    started: float
    named: Sequence[str]
    written: Sequence[str]
    retrieved: Sequence[str]
    shown_before: Sequence[str]
    is_guarded: bool


class RecordedRun(NamedTuple):
    """The id of a run's trace if it got one, and whether the run was recorded in isolation."""

    trace: str | None
    is_private: bool


class Recorder(Protocol):
    """Where one run is recorded: in a checkout, or on the team server, which has no code."""

    reader: str

    def find_entries(self, ids: Sequence[str]) -> Mapping[str, Entry]: ...

    def find_nodes(self, names: Sequence[str]) -> list[str]:
        """Return the files and symbols among the names."""

    def find_edited(self, activity: RunActivity) -> list[str]: ...

    def has_restricted(self, ids: Sequence[str]) -> bool: ...

    def is_echo(self, decision: Decision, ids: Sequence[str]) -> bool: ...

    def isolate(self) -> None:
        """Make all that is written from now on private."""

    def note(
        self, id: str, summary: str, query: str, targets: Sequence[str], retrieved: Sequence[str]
    ) -> None: ...

    def capture_correction(self, prompt: str) -> None: ...

    def capture(self, id: str, decision: Decision, targets: Sequence[str]) -> Trace | None: ...


class MemoryView(Protocol):
    """One reader's memory with what is derived from it, as a session or the team server has it."""

    @property
    def memory(self) -> Memory: ...

    @property
    def traces(self) -> BaseTraces: ...

    @property
    def rulebook(self) -> Rulebook: ...

    @property
    def entity_graph(self) -> EntityGraph: ...


def build_task_context(
    context: RepoContext, task: str, names: Sequence[str], budget: int
) -> Context:
    """Build the context for a task. Of the `names`, the first that are code become its targets."""
    context.options = context.options._replace(searches_for_prompt=True)
    targets = _find_nodes(context, names, MAX_TARGETS) if names else []
    task = redact(task[: 2 * MAX_TEXT_LENGTH])  # It may go to an embedding provider.
    return build_context(context, targets, task, budget, semantic=False)


def record_run(
    recorder: Recorder, run: Transcript, activity: RunActivity, decision: Decision | None
) -> RecordedRun:
    """Log a run, and capture the rule in its query and its decision.

    What an earlier try has stored is left as it is, even if it has been forgotten since.
    """
    kinds = (entries.INTERACTION, entries.TRACE)
    note_id, trace_id = (entries.owned_id(k[0], recorder.reader, activity.key) for k in kinds)
    stored = recorder.find_entries([note_id, trace_id])
    touched, retrieved = recorder.find_nodes(activity.named), activity.retrieved
    shown = [*retrieved, *activity.shown_before]
    is_private = activity.is_guarded or recorder.has_restricted(shown)
    if is_private:
        # Nobody chose to publish these words, and they may repeat what not all may see.
        recorder.isolate()
    if trace_id in stored:
        return RecordedRun(trace_id, is_private)
    if note_id not in stored:
        summary = _redact_and_shorten(run.answer) or "Ended without an answer"
        recorder.note(note_id, summary, _redact_and_shorten(run.query), touched, retrieved)
    recorder.capture_correction(run.query)
    if not decision or (not run.writing_tools and recorder.is_echo(decision, retrieved)):
        return RecordedRun(None, is_private)
    targets = recorder.find_edited(activity) or touched[:MAX_TARGETS]
    trace = recorder.capture(trace_id, decision, targets)
    return RecordedRun(trace.id if trace else None, is_private)


class CheckoutRecorder:
    """Implements `Recorder`. It may narrow the context's sharing, so that must serve it alone."""

    def __init__(self, context: RepoContext) -> None:
        self._context, self.reader = context, context.reader

    def find_entries(self, ids: Sequence[str]) -> Mapping[str, Entry]:
        memory = self._context.memory()
        # This waits only briefly for a server that hangs, while other runs wait for their context.
        if problem := memory.read_error():
            raise CodegraphError(problem)
        return memory.get_all(ids)

    def find_nodes(self, names: Sequence[str]) -> list[str]:
        return _find_nodes(self._context, names, MAX_TOUCHED)

    def find_edited(self, activity: RunActivity) -> list[str]:
        return _find_edited(self._context, activity)

    def has_restricted(self, ids: Sequence[str]) -> bool:
        return retry.on_tree(has_restricted)(self._context, ids)

    def is_echo(self, decision: Decision, ids: Sequence[str]) -> bool:
        return retry.on_tree(is_echo)(self._context, decision, ids)

    def isolate(self) -> None:
        narrowing = make_narrowing("isolated", None)
        self._context.options = self._context.options._replace(narrowing=narrowing)

    def note(
        self, id: str, summary: str, query: str, targets: Sequence[str], retrieved: Sequence[str]
    ) -> None:
        note(
            self._context,
            summary,
            action="run",
            query=query,
            targets=targets,
            retrieved=retrieved,
            entry_id=id,
        )

    def capture_correction(self, prompt: str) -> None:
        capture_correction(self._context, prompt)

    def capture(self, id: str, decision: Decision, targets: Sequence[str]) -> Trace | None:
        return capture(
            self._context,
            **decision._asdict(),
            targets=targets,
            visible_to=None,
            from_conversation=True,
            entry_id=id,
        )


def _redact_and_shorten(text: str) -> str:
    return shorten(redact(text[: 2 * MAX_TEXT_LENGTH]).strip(), MAX_TEXT_LENGTH // 2)


@retry.on_tree
def _find_nodes(session: TreeSession, names: Iterable[str], limit: int) -> list[str]:
    return list(dict.fromkeys(islice(_resolve_names(session, dict.fromkeys(names)), limit)))


def _resolve_names(session: TreeSession, names: Iterable[str]) -> Iterator[str]:
    """Yield the node of each name that is a file or a symbol."""
    folders = (session.context.folder, session.context.repository.root)
    for name in names:
        # Most names are not code, and a refusal would search the whole graph for near matches.
        path = name.partition("::")[0].rstrip("0123456789").removesuffix(":")
        is_file = any(os.path.isfile(folder / p) for folder in folders for p in (name, path))
        owner, _, last = name.rpartition(".")
        defining = session.graph.files.mentioning(facts.DEFINES_KEY + last)
        if not is_file and not defining:
            continue
        # In `tax.rate` the first part is a module, which no symbol's name holds.
        modules = (f for f in defining if owner and PurePath(f).stem == owner.rpartition(".")[2])
        for target in (name, *(node_id(module, last) for module in modules)):
            with suppress(UserError):
                yield from filter(path_of, session.targets.find(target)[:1])
                break


def _find_edited(context: RepoContext, footprint: RunActivity) -> list[str]:
    """Find the uncommitted symbols of the files that the run wrote, or else those files."""
    nodes = _find_nodes(context, footprint.written, MAX_TOUCHED)
    root, paths = context.repository.root, dict.fromkeys(filter(None, map(path_of, nodes)))
    written = [path for path in paths if (root / path).stat().st_mtime >= footprint.started]
    if not written:
        return []
    # The old name of a renamed symbol is a change too.
    changed = _find_changed_nodes(context, Change.working(), written)
    return _keep_existing(context, changed)[:MAX_TOUCHED]


@retry.on_change
def _find_changed_nodes(session: ChangeSession, paths: list[str]) -> list[str]:
    changes = session.diff.changes.values()
    symbols = [c for c in changes if c.id != c.path and c.change not in ("cosmetic", "removed")]
    by_file = ([c.id for c in symbols if c.path == path] or [path] for path in paths)
    return [node for nodes in by_file for node in nodes]


@retry.on_tree
def _keep_existing(session: TreeSession, nodes: list[str]) -> list[str]:
    return [node for node in nodes if node in session.graph]


def may_reveal_restricted(context: RepoContext, tool: str, skill: str | None) -> bool:
    """Tell whether a tool whose answer names no ids may have used an item that not all may see."""
    if tool == "query_graph":  # A row may be computed from anything that the reader sees.
        return _sees_restricted(context)
    return tool in SKILL_TOOLS and retry.on_tree(skills_use_restricted)(context, skill)


@retry.on_tree
def _sees_restricted(session: TreeSession) -> bool:
    ids = [entry.id for entry in session.memory.select() if entry.kind != entries.RETRIEVAL]
    return has_restricted(session, ids)


def skills_use_restricted(session: MemoryView, name: str | None) -> bool:
    """Tell whether the named skill, or with no name any skill, rests on something restricted."""
    skills = skills_of(session.rulebook.active())
    rules = [rule for skill in skills if name in (None, skill.name) for rule in skill.rules]
    return has_restricted(session, rules)


def has_restricted(session: MemoryView, ids: Sequence[str]) -> bool:
    """Tell whether any of these items, or anything that they rest on, is hidden from someone."""
    memory, rules = session.memory, session.rulebook.decided
    named = [*(rules[id] for id in ids if id in rules), *session.rulebook.candidates(ids)]
    traces = [trace for rule in named for trace in rule.traces]
    items = [
        *memory.get_all([*ids, *traces]).values(),
        *(entry for id in ids for entry in session.entity_graph.entries_of.get(id, ())),
    ]
    # An entry such as a link is visible only together with what it cites.
    visited = {entry.id for entry in items}
    while cited := {id for entry in items for id in entry.cites} - visited:
        visited |= cited
        items += memory.get_all(cited).values()
    shared = {id for share in memory.select(entries.SHARE) for id in share.cites}
    return any(e.audience is not None or (e.private and e.id not in shared) for e in items)


def is_echo(session: MemoryView, decision: Decision, ids: Sequence[str]) -> bool:
    """Tell whether the decision's reason only repeats an item that the agent was shown."""
    reason = words.content_stems(
        decision.justification or " ".join(c.text for c in decision.constraints)
    )
    shown = filter(None, map(session.traces.get, ids))
    texts = [f"{trace.intent} {trace.action} {trace.justification or ''}" for trace in shown]
    texts += [rule.text for rule in session.rulebook.active() if rule.id in ids]
    return any(
        len(reason & words.content_stems(text)) >= _ECHO_SHARE * len(reason) for text in texts
    )
