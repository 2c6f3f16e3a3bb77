"""The work before each model call, in a tool call, after a run, and in the lifecycle."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Literal

from codegraph.agents.middleware import messages
from codegraph.agents.middleware.backend import Backend, ToolAnswer, completed
from codegraph.agents.middleware.messages import Message
from codegraph.agents.middleware.options import AgentOptions
from codegraph.agents.middleware.run_state import MAX_NAMES, Run, merge_unique
from codegraph.agents.tools.strict_mode import from_strict_mode
from codegraph.base.text import one_line
from codegraph.model.search import Context
from codegraph.model.skills import EvolveReport
from codegraph.operations import runs

NO_CONTEXT = Context(text="", omitted=0)

Outcome = Literal["promoted", "pruned", "skills"]
RunWrite = Callable[[], Future[runs.RecordedRun]]


class Steps:
    """The steps of one agent. It keeps no state of a run, so runs that overlap cannot mix."""

    def __init__(self, backend: Backend, options: AgentOptions) -> None:
        self.backend, self.options = backend, options

    def request_context(self, run: Run, conversation: Sequence[Message]) -> Future[Context]:
        """Start building the context for the next model call."""
        options = self.options
        if not options.budget:
            return completed(NO_CONTEXT)
        # "Now test it" is about the files of the turn before.
        earlier = messages.names_in_tool_calls(conversation)[::-1]
        names = [*run["named"][::-1], *messages.find_code_names(run["query"]), *earlier]
        task = run["query"] or options.agent_description or ""
        return self.backend.build_context(task, names[:MAX_NAMES], run["named"], options.budget)

    def call_tool(
        self, name: str, arguments: Mapping[str, Any], session: str | None
    ) -> Future[ToolAnswer]:
        """Start a tool call, whose arguments may have the form of strict mode."""
        if tool := self.backend.tools.get(name):
            arguments = from_strict_mode(arguments, tool.schema)
        return self.backend.call_tool(name, arguments, session)

    def prepare_write(self, run: Run, conversation: Sequence[Message], key: str) -> RunWrite:
        """Return a function that records the run's event, and its decision if it made one.

        However often it is called, a run with this random `key` is stored once.
        """
        transcript = messages.build_transcript(
            run["query"], messages.after(conversation, run["follows"])
        )
        decision = None if run["has_recorded"] else self.backend.extract_decision(transcript)
        if decision and (domain := one_line(self.options.domain or "").casefold()):
            decision = decision._replace(concepts=merge_unique(decision.concepts, [domain]))
        activity = runs.RunActivity(
            key=key,
            started=run["started"],
            named=run["named"][::-1],
            written=run["written"],
            retrieved=run["retrieved"],
            shown_before=messages.retrieved_ids(conversation),
            is_guarded=run["is_guarded"],
        )
        return partial(self.backend.record_run, transcript, activity, decision, run["session"])


def take_outcome(report: EvolveReport, outcome: Outcome, unreported: dict[str, str]) -> list[str]:
    """Return the skills' names, or the traces with this outcome that were not reported yet.

    One `evolve` promotes traces, prunes them and builds skills. What the caller did not ask for
    therefore waits in `unreported`, which is updated.
    """
    for trace in (*report.demoted, *report.restored):
        unreported.pop(trace, None)
    unreported |= dict.fromkeys(report.promoted, "promoted")
    unreported |= dict.fromkeys(report.pruned, "pruned")
    traces = [trace for trace, actual in unreported.items() if actual == outcome]
    for trace in traces:
        del unreported[trace]
    return list(report.skills) if outcome == "skills" else traces
