"""What the middleware needs from memory, and how a checkout provides it."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from codegraph.agents.middleware.options import AgentOptions
from codegraph.agents.tools.catalogue import Tool
from codegraph.agents.tools.toolbox import Toolbox
from codegraph.api import Workspace, context_of
from codegraph.base.errors import TokenMismatch, TokenRefused
from codegraph.model.search import Context
from codegraph.model.skills import EvolveReport
from codegraph.model.traces import Trace
from codegraph.operations import runs
from codegraph.pool import WorkspacePool
from codegraph.rules.transcripts import Decision, Transcript, extract_decision
from codegraph.session import embed_options
from codegraph.session.context import EmbedOptions
from codegraph.session.logins import reader_for

T = TypeVar("T")


class ToolAnswer(NamedTuple):
    """A tool's text, and the ids that it shows.

    `is_restricted` says that, apart from those, it may rest on something that not all may see.
    """

    text: str
    retrieved: Sequence[str]
    is_restricted: bool


class Backend(Protocol):
    """One agent's memory. A method may raise an error itself, or through its future."""

    @property
    def tools(self) -> Mapping[str, Tool]: ...

    def build_context(
        self, task: str, names: Sequence[str], read: Sequence[str], budget: int
    ) -> Future[Context]:
        """Build the context for a task and the `names` that are code. Tools were given `read`."""

    def call_tool(
        self, name: str, arguments: Mapping[str, Any], session: str | None
    ) -> Future[ToolAnswer]: ...

    def extract_decision(self, run: Transcript) -> Decision | None: ...

    def record_run(
        self, run: Transcript, activity: runs.RunActivity, decision: Decision | None, session: str
    ) -> Future[runs.RecordedRun]: ...

    def validate(self, trace: str, success: bool, evidence: str | None) -> Future[Trace]: ...

    def evolve(self) -> Future[EvolveReport]: ...


class Models(NamedTuple):
    """The program's own models, each with its name. `embedding` ends with its dimensions."""

    observer: tuple[str, Callable[[str, str], str]] | None
    embedding: tuple[str, embed_options.EmbeddingProvider, int] | None


class CheckoutBackend:
    """The memory and the code of a repository on this machine. Its jobs run one at a time."""

    def __init__(
        self,
        repository: str | os.PathLike[str],
        options: AgentOptions,
        models: Models,
        warn: Callable[[str], None],
    ) -> None:
        agent = options.agent
        if agent is None:
            agent = reader_for(os.fspath(repository), None, "langchain")
        self._options, self._workspace = options, Workspace.open(repository, agent)
        embedded = _embed_options(options, models, warn)
        self._observer, self._warn = embedded.observer, warn
        # The cache shows each warning once, rather than at every model call.
        self._pool = WorkspacePool(
            repository, self._workspace.agent, embedded, lru_cache(100)(warn)
        )
        self.tools = Toolbox(self._pool).tools

    def admit(self) -> None:
        """Raise `UserError` if an option would make the agent's writes fail or go astray.

        A token that the server does not know only gives a warning: the agent can run without
        memory, and the tools about code work all the same.
        """
        options = self._options
        try:
            embed_options.admit_agent(context_of(self._workspace), options.tenant, options.project)
        except TokenMismatch:
            raise
        except TokenRefused as refusal:
            self._warn(f"the agent starts without memory: {refusal}")

    def start_indexing(self) -> None:
        """Get ready for the first model call."""
        self._pool.submit(Workspace.index)

    def close(self) -> None:
        self._pool.close()

    def build_context(
        self, task: str, names: Sequence[str], read: Sequence[str], budget: int
    ) -> Future[Context]:
        def work(workspace: Workspace) -> Context:
            context = runs.build_task_context(context_of(workspace), task, names, budget)
            self._pool.record_read(workspace, read, context.ids)
            return context

        return self._pool.submit(work)

    def call_tool(
        self, name: str, arguments: Mapping[str, Any], session: str | None
    ) -> Future[ToolAnswer]:
        # A toolbox remembers the ids that it showed, and runs can overlap, so each call has one.
        toolbox = Toolbox(self._pool)
        called = toolbox.submit(name, arguments, session)

        def finish(workspace: Workspace) -> ToolAnswer:
            text, skill = called.result(), arguments.get("name")
            is_restricted = runs.may_reveal_restricted(context_of(workspace), name, skill)
            return ToolAnswer(text, toolbox.retrieved, is_restricted)

        finished = self._pool.submit(finish)
        finished.add_done_callback(lambda _: called.cancel())  # If nobody waits any more.
        return finished

    def extract_decision(self, run: Transcript) -> Decision | None:
        # Not on the pool, where a slow observer would hold up every other run.
        return extract_decision(run, self._observer)

    def record_run(
        self, run: Transcript, activity: runs.RunActivity, decision: Decision | None, session: str
    ) -> Future[runs.RecordedRun]:
        def work(workspace: Workspace) -> runs.RecordedRun:
            recorder = runs.CheckoutRecorder(context_of(workspace))
            return runs.record_run(recorder, run, activity, decision)

        return self._pool.submit(work, session=session)

    def validate(self, trace: str, success: bool, evidence: str | None) -> Future[Trace]:
        return self._pool.submit(
            lambda workspace: workspace.validate(trace, success=success, evidence=evidence)
        )

    def evolve(self) -> Future[EvolveReport]:
        return self._pool.submit(Workspace.evolve)


def completed(value: T) -> Future[T]:
    """Return a future that has its value already."""
    future: Future[T] = Future()
    future.set_result(value)
    return future


def _embed_options(
    options: AgentOptions, models: Models, warn: Callable[[str], None]
) -> EmbedOptions:
    observer, embedding = models
    return EmbedOptions(
        narrowing=embed_options.make_narrowing(options.context_sharing, options.allowed_agents),
        tenant=options.tenant,
        project=options.project,
        observer=observer
        and embed_options.make_observer(*observer, options.observer_timeout, warn),
        # Even two slow calls must leave time for a keyword search.
        embedder=embedding and embed_options.make_embedder(*embedding, options.timeout / 3),
    )
