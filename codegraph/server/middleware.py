"""Serves the TypeScript SDK where it has no codegraph of its own, and so no code.

A request has the agent's side of the conversation. The SDK keeps all prompts on its own machine.
"""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from codegraph.agents.middleware.backend import ToolAnswer, completed
from codegraph.agents.middleware.requests import Reply, Request, read_request
from codegraph.agents.middleware.steps import Steps
from codegraph.base.errors import UserError
from codegraph.base.text import shorten
from codegraph.memory.entries import Entry
from codegraph.memory.store import MAX_BATCH_SIZE
from codegraph.model.search import Context
from codegraph.model.skills import EvolveReport
from codegraph.model.traces import Trace
from codegraph.operations import runs
from codegraph.rules.transcripts import Decision, Transcript, extract_decision
from codegraph.server import tools
from codegraph.server.access import Denied
from codegraph.server.memory import ServedMemory
from codegraph.server.trace_lookup import node_of
from codegraph.server.workspace import ServedWorkspace
from codegraph.session.embed_options import make_narrowing, refuse_team

# With no code to look a name up in, only the extension tells a file from a version or a URL.
_FILE = re.compile(r"[^:]*\.[A-Za-z]\w*(?:::.+)?")
_MAX_LISTED = 20 * MAX_BATCH_SIZE  # Ids or agents in one request, as in the other operations.
_MAX_COMPARED = 200


def answer_request(memory: ServedMemory, body: Mapping[str, Any]) -> Reply:
    """Answer one request of the SDK, in the caller's transaction."""
    request = read_request(body)
    options = request.options
    _admit(memory, request)
    narrowing = make_narrowing(options.context_sharing, options.allowed_agents)
    backend = _ServedBackend(memory.narrowed(narrowing), request.repository)
    return request.answer(Steps(backend, options))


def _admit(memory: ServedMemory, request: Request) -> None:
    """Refuse options that the token or the server cannot honour."""
    options, project = request.options, memory.caller.project
    refuse_team(memory.reader)
    for key, wanted, actual in (
        ("agent", options.agent and options.agent.strip().casefold(), memory.reader),
        ("tenant", options.tenant, project.tenant),
        ("project", options.project, project.name),
    ):
        if wanted not in (None, actual):
            named = shorten(str(wanted), 80)
            raise Denied(f"The token is for the {key} {actual!r}, and not for {named!r}.", 400)
    if len(options.allowed_agents or ()) > _MAX_LISTED:
        raise UserError(f"allowed_agents must be at most {_MAX_LISTED:,} names.")
    if request.observer or request.embedding:
        raise UserError(
            "`observer` and `embedding` need a local codegraph.",
            hint="Leave them out, or set CODEGRAPH_SERVER in place of the option `server`.",
        )


class _ServedBackend:
    """Implements `Backend` for one request. `root` is the agent's folder on its own machine."""

    tools = tools.TOOLS

    def __init__(self, memory: ServedMemory, root: str) -> None:
        self._memory, self._root = memory, root

    def build_context(
        self, task: str, names: Sequence[str], read: Sequence[str], budget: int
    ) -> Future[Context]:
        targets = _find_files(names, self._root)[: runs.MAX_TARGETS]
        return completed(tools.build_context(self._memory, targets, budget))

    def call_tool(
        self, name: str, arguments: Mapping[str, Any], session: str | None
    ) -> Future[ToolAnswer]:
        memory = self._memory.in_session(session)
        text, ids = tools.call_of(name, arguments)(memory)
        is_restricted = name in runs.SKILL_TOOLS and runs.skills_use_restricted(
            ServedWorkspace(memory), arguments.get("name")
        )
        return completed(ToolAnswer(text, ids, is_restricted))

    def extract_decision(self, run: Transcript) -> Decision | None:
        return extract_decision(run, observer=None)

    def record_run(
        self, run: Transcript, activity: runs.RunActivity, decision: Decision | None, session: str
    ) -> Future[runs.RecordedRun]:
        recorder = _ServedRecorder(self._memory.in_session(session), self._root)
        return completed(runs.record_run(recorder, run, activity, decision))

    def validate(self, trace: str, success: bool, evidence: str | None) -> Future[Trace]:
        workspace = ServedWorkspace(self._memory)
        return completed(workspace.validate(trace, success=success, evidence=evidence))

    def evolve(self) -> Future[EvolveReport]:
        return completed(ServedWorkspace(self._memory).evolve())


class _ServedRecorder:
    """Implements `runs.Recorder`. It takes the files that a run names on trust."""

    def __init__(self, memory: ServedMemory, root: str) -> None:
        self._memory, self._root, self.reader = memory, root, memory.reader

    def find_entries(self, ids: Sequence[str]) -> Mapping[str, Entry]:
        return self._memory.get_all(ids)

    def find_nodes(self, names: Sequence[str]) -> list[str]:
        return _find_files(names, self._root)[: runs.MAX_TOUCHED]

    def find_edited(self, activity: runs.RunActivity) -> list[str]:
        return self.find_nodes(activity.written)

    def has_restricted(self, ids: Sequence[str]) -> bool:
        distinct = list(set(ids))
        if len(distinct) > _MAX_LISTED:
            return True  # They are too many to look up, and private is the safe choice.
        return runs.has_restricted(ServedWorkspace(self._memory), distinct)

    def is_echo(self, decision: Decision, ids: Sequence[str]) -> bool:
        return runs.is_echo(ServedWorkspace(self._memory), decision, ids[-_MAX_COMPARED:])

    def isolate(self) -> None:
        self._memory = self._memory.narrowed(make_narrowing("isolated", None))

    def note(
        self, id: str, summary: str, query: str, targets: Sequence[str], retrieved: Sequence[str]
    ) -> None:
        workspace = ServedWorkspace(self._memory)
        workspace.note(
            summary, query="", targets=targets, retrieved=retrieved, action="run", entry_id=id
        )

    def capture_correction(self, prompt: str) -> None:
        """Do nothing, since the server is sent no prompt."""

    def capture(self, id: str, decision: Decision, targets: Sequence[str]) -> Trace | None:
        return ServedWorkspace(self._memory).capture(id, decision, targets)


def _find_files(names: Sequence[str], root: str) -> list[str]:
    """Return the names that have the form of a file or its symbol, as ids."""
    prefix, nodes = root.replace("\\", "/").rstrip("/") + "/", []
    for name in dict.fromkeys(names):
        with suppress(UserError):
            nodes.append(node_of(name.replace("\\", "/").removeprefix(prefix)))
    return list(dict.fromkeys(filter(_FILE.fullmatch, nodes)))
