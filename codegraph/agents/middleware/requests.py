"""Answers the TypeScript SDK's requests. Each is one JSON object, whatever carries it.

Every request has the agent's options, and the SDK hands back the state that it was last given. So
any process can answer any request, and one that dies takes no run with it. The other side of this
module is sdk/typescript/src/protocol.ts.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import msgspec

from codegraph import __version__
from codegraph.agents.middleware import messages
from codegraph.agents.middleware.messages import Message
from codegraph.agents.middleware.options import AgentOptions
from codegraph.agents.middleware.run_state import Run, new_run, update_run, with_retrieved
from codegraph.agents.middleware.steps import Outcome, Steps, take_outcome
from codegraph.agents.tools.catalogue import Tool
from codegraph.agents.tools.strict_mode import to_strict_mode, with_all_required
from codegraph.base.errors import UserError
from codegraph.base.record import as_json
from codegraph.base.sqlite import escape_surrogates
from codegraph.base.text import shorten

PROTOCOL = 1  # It rises when an older SDK can no longer be answered.

Reply = dict[str, Any]


class Embedding(msgspec.Struct):
    name: str
    dimensions: int


class Request(msgspec.Struct, tag_field="method", kw_only=True):
    """What all requests have. `observer` and `embedding` describe models that the SDK can call."""

    options: AgentOptions
    repository: str
    observer: str | None = None
    embedding: Embedding | None = None

    def answer(self, steps: Steps) -> Reply:
        raise NotImplementedError


class _Describe(Request, tag="describe"):
    def answer(self, steps: Steps) -> Reply:
        return {"tools": describe_tools(steps.backend.tools.values())}


def describe_tools(tools: Iterable[Tool]) -> list[dict[str, Any]]:
    """Return the tools as the SDK shows them to a model."""
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "schema": with_all_required(to_strict_mode(tool.schema)),
        }
        for tool in tools
    ]


class _Start(msgspec.Struct):
    session: str
    started: float
    follows: str | None


class _Notes(msgspec.Struct):
    """The state of a conversation: its unfinished run, and whether its last one was private."""

    run: Run | None = None
    is_private: bool = False


class _InRun(Request):
    """A request from within a run, which may be the first that arrives of that run.

    `missed` are the messages with codegraph's marks from requests that failed. They may have been
    summarised away since.
    """

    start: _Start
    messages: Sequence[Message]
    missed: Sequence[Message]
    notes: _Notes = msgspec.field(default_factory=_Notes)

    def current_run(self) -> Run:
        start, run = msgspec.structs.astuple(self.start), self.notes.run
        if not run or (run["session"], run["started"], run["follows"]) != start:
            session, started, follows = start
            run = new_run(session, started, follows, run, is_private=self.notes.is_private)
        run = with_retrieved(run, messages.retrieved_ids(self.missed))
        run["is_guarded"] |= messages.has_restricted(self.missed)
        return update_run(run, self.messages)


class _BuildContext(_InRun, tag="context"):
    def answer(self, steps: Steps) -> Reply:
        run = self.current_run()
        pending = steps.request_context(run, self.messages)
        try:
            context = pending.result(self.options.timeout)
        finally:
            pending.cancel()  # After a timeout, drop the job if it has not started.
        return {
            "text": escape_surrogates(context.text),
            "marks": messages.marks(context.ids),
            "notes": {"run": with_retrieved(run, context.ids)},
        }


class _RecordRun(_InRun, tag="record", kw_only=True):
    """Records a run once, however often it is sent. The last try has no `timeout`."""

    key: str
    is_last_try: bool = False

    def answer(self, steps: Steps) -> Reply:
        write = steps.prepare_write(self.current_run(), self.messages, self.key)
        recorded = write().result(None if self.is_last_try else self.options.timeout)
        return {"trace": recorded.trace, "notes": {"is_private": recorded.is_private}}


class _CallTool(Request, tag="tool"):
    name: str
    arguments: dict[str, Any]
    session: str | None

    def answer(self, steps: Steps) -> Reply:
        pending = steps.call_tool(self.name, self.arguments, self.session)
        text, retrieved, is_restricted = pending.result(self.options.timeout)
        is_restricted |= messages.restricts_readers(self.name, self.arguments)
        return {
            "text": escape_surrogates(text),
            "marks": messages.marks(retrieved, is_restricted=is_restricted),
        }


class _Validate(Request, tag="validate"):
    trace: str
    success: bool
    evidence: str | None = None

    def answer(self, steps: Steps) -> Reply:
        pending = steps.backend.validate(self.trace, self.success, self.evidence)
        return {"trace": as_json(pending.result(self.options.timeout))}


class _Evolve(Request, tag="evolve"):
    outcome: Outcome
    unreported: dict[str, str] = msgspec.field(default_factory=dict)

    def answer(self, steps: Steps) -> Reply:
        report = steps.backend.evolve().result(self.options.timeout)
        unreported = dict(self.unreported)
        return {"names": take_outcome(report, self.outcome, unreported), "unreported": unreported}


_AnyRequest = _Describe | _BuildContext | _RecordRun | _CallTool | _Validate | _Evolve


def read_request(body: Mapping[str, Any]) -> Request:
    """Check a parsed request, and raise `UserError` if it is not valid."""
    if body.get("protocol") != PROTOCOL:
        raise UserError(
            f"This version of the SDK cannot talk to codegraph {__version__}.",
            hint="Upgrade the older of the two.",
        )
    try:
        request: Request = msgspec.convert(body, _AnyRequest)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The request is not valid: {shorten(str(error), 300)}.") from None
    # A misspelt `allowed_agents` would otherwise show the agent more than was meant.
    if unknown := body["options"].keys() - {field.name for field in fields(AgentOptions)}:
        raise UserError(f"There is no option {shorten(min(unknown), 80)!r}.")
    return request
