"""The middleware that adds context before each model call, and records a trace after the run.

It keeps no state of a run. That is all in the graph's state, so runs that overlap cannot mix, and
one that is interrupted can be resumed by another process.
"""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, NotRequired, cast

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
)
from langchain.agents.middleware.types import OmitFromInput, PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command

from codegraph.agents.middleware.messages import Marks, Message, marks
from codegraph.agents.middleware.run_state import Run, new_run, update_run, with_retrieved
from codegraph.agents.middleware.steps import NO_CONTEXT, Steps
from codegraph.base.sqlite import escape_surrogates
from codegraph.base.text import one_line, shorten
from codegraph.langchain.backlog import Backlog
from codegraph.langchain.tools import in_session
from codegraph.model.search import Context

ToolResult = ToolMessage | Command[Any]


class State(AgentState[Any]):
    """The agent's state, with the keys that codegraph adds."""

    codegraph_run: NotRequired[Annotated[Run | None, PrivateStateAttr]]
    codegraph_private: NotRequired[Annotated[bool, PrivateStateAttr]]  # For later turns too.
    codegraph_trace: NotRequired[Annotated[str | None, OmitFromInput]]


class ContextGraphMiddleware(AgentMiddleware[State, Any]):
    """Adds context to each model call, and records the run when it ends."""

    state_schema = State

    def __init__(self, steps: Steps, backlog: Backlog, warn: Callable[[str], None]) -> None:
        self._steps, self._backlog, self._warn = steps, backlog, warn

    def before_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        return {"codegraph_run": _new_run(state, runtime), "codegraph_trace": None}

    async def abefore_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        return self.before_agent(state, runtime)

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ExtendedModelResponse[Any]:
        run, context = _current_run(request.state, request.runtime), NO_CONTEXT
        with self._warn_on_error("this model call has no context"):
            conversation = _read_messages(request.state)
            run = update_run(run, conversation)
            pending = self._steps.request_context(run, conversation)
            try:
                context = pending.result(self._steps.options.timeout)
            finally:
                pending.cancel()  # After a timeout, drop the job if it has not started.
        return _with_retrieved_ids(handler(self._add_context(request, context)), run, context)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        run, context = _current_run(request.state, request.runtime), NO_CONTEXT
        with self._warn_on_error("this model call has no context"):
            conversation = _read_messages(request.state)
            run = update_run(run, conversation)
            pending = asyncio.wrap_future(self._steps.request_context(run, conversation))
            context = await asyncio.wait_for(pending, self._steps.options.timeout)
        return _with_retrieved_ids(await handler(self._add_context(request, context)), run, context)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        with in_session(_current_session(request.state)):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        with in_session(_current_session(request.state)):
            return await handler(request)

    def after_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        with self._warn_on_error("this run may not be recorded yet"):
            conversation = _read_messages(state)
            run = update_run(_current_run(state, runtime), conversation)
            write = self._steps.prepare_write(run, conversation, os.urandom(16).hex())
            recorded = self._backlog.record(write, self._steps.options.timeout)
            return {
                "codegraph_run": None,
                "codegraph_trace": recorded.trace,
                "codegraph_private": recorded.is_private,
            }
        return {}

    async def aafter_agent(self, state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    @contextmanager
    def _warn_on_error(self, outcome: str) -> Iterator[None]:
        """Turn any error into a warning that starts with `outcome`."""
        try:
            yield
        except Exception as error:  # No failure of codegraph may end the agent's run.
            cause = shorten(one_line(str(error)), 300)
            detail = f"{type(error).__name__}: {cause}" if cause else type(error).__name__
            self._warn(f"{outcome} ({detail}).")

    def _add_context(self, request: ModelRequest[Any], context: Context) -> ModelRequest[Any]:
        """Return the request with the context added to its system prompt.

        What changes from call to call comes last, so a provider can cache all before it.
        """
        options = self._steps.options
        role = options.agent_description and f"Your role: {options.agent_description}"
        domain = options.domain and f"Your domain: {options.domain}"
        parts = (options.base_system_prompt, role, domain, escape_surrogates(context.text))
        added, system_message = "\n\n".join(filter(None, parts)), request.system_message
        if not added:
            return request
        if system_message is None or not system_message.content:
            return request.override(system_message=SystemMessage(added))
        content = (
            f"{system_message.content}\n\n{added}"
            if isinstance(system_message.content, str)
            else [*system_message.content, {"type": "text", "text": f"\n\n{added}"}]
        )
        return request.override(
            system_message=system_message.model_copy(update={"content": content})
        )


def _new_run(state: Mapping[str, Any], runtime: Runtime[Any]) -> Run:
    thread = runtime.execution_info and runtime.execution_info.thread_id
    replies = (m for m in reversed(state["messages"]) if isinstance(m, AIMessage | ToolMessage))
    return new_run(
        session=str(thread or os.environ.get("CODEGRAPH_SESSION") or f"run-{os.urandom(6).hex()}"),
        started=time.time(),
        follows=next((reply.id for reply in replies), None),
        unfinished=state.get("codegraph_run"),
        is_private=state.get("codegraph_private", False),
    )


def _current_run(state: Mapping[str, Any], runtime: Runtime[Any]) -> Run:
    """Return the current run, or a new one if an earlier middleware skipped `before_agent`."""
    return state.get("codegraph_run") or _new_run(state, runtime)


def _current_session(state: Mapping[str, Any]) -> str | None:
    run: Run | None = state.get("codegraph_run")
    return run["session"] if run else None


def _read_messages(state: Mapping[str, Any]) -> list[Message]:
    return list(map(_read_message, state["messages"]))


def _read_message(message: BaseMessage) -> Message:
    if isinstance(message, ToolMessage):
        return Message(
            type="tool",
            id=message.id,
            text=str(message.text),
            marks=_marks_in(message.artifact),
            tool_call_id=message.tool_call_id,
            name=message.name,
            is_error=message.status == "error",
        )
    if isinstance(message, AIMessage):
        blocks = message.content_blocks
        return Message(
            type="ai",
            id=message.id,
            text=str(message.text),
            marks=_marks_in(message.response_metadata),
            reasoning=[b.get("reasoning", "") for b in blocks if b["type"] == "reasoning"],
            tool_calls=message.tool_calls,
        )
    return Message(
        type="human" if isinstance(message, HumanMessage) else message.type,
        id=message.id,
        text=str(message.text),
        marks=_marks_in(message.response_metadata),
        is_generated="lc_source" in message.additional_kwargs,
    )


def _marks_in(metadata: object) -> Marks:
    return cast(Marks, metadata if isinstance(metadata, dict) else {})


def _with_retrieved_ids(
    response: ModelResponse[Any], run: Run, context: Context
) -> ExtendedModelResponse[Any]:
    """Return the response with a record of the ids that the context showed."""
    if context.ids:  # Without a checkpointer, only the messages reach the next turn.
        for reply in response.result:
            reply.response_metadata = {**reply.response_metadata, **marks(context.ids)}
    updated = with_retrieved(run, context.ids)
    return ExtendedModelResponse(response, Command(update={"codegraph_run": updated}))
