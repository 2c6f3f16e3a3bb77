"""Wraps codegraph's tools as LangChain tools."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from codegraph.agents.middleware import messages
from codegraph.agents.middleware.backend import ToolAnswer
from codegraph.agents.middleware.steps import Steps
from codegraph.agents.tools.strict_mode import to_strict_mode
from codegraph.agents.tools.toolbox import failure_message
from codegraph.base.sqlite import escape_surrogates

_session: ContextVar[str | None] = ContextVar("codegraph_session", default=None)


@contextmanager
def in_session(session: str | None) -> Iterator[None]:
    """Set the session of what the tools write, for this thread or task only."""
    token = _session.set(session)
    try:
        yield
    finally:
        _session.reset(token)


def build_tools(steps: Steps) -> list[BaseTool]:
    """Return all of codegraph's tools as LangChain tools."""
    return [
        _Tool(
            steps,
            name=tool.name,
            description=tool.description,
            args_schema=to_strict_mode(tool.schema),
            response_format="content_and_artifact",
            handle_tool_error=True,
        )
        for tool in steps.backend.tools.values()
    ]


class _Tool(BaseTool):
    """One codegraph tool as a LangChain tool."""

    _steps: Steps = PrivateAttr()

    def __init__(self, steps: Steps, **fields: Any) -> None:
        super().__init__(**fields)
        self._steps = steps

    def _run(self, /, **arguments: Any) -> tuple[str, messages.Marks]:
        with _as_tool_exception():
            pending = self._steps.call_tool(self.name, arguments, _session.get())
            return _content_and_artifact(pending.result())

    async def _arun(self, /, **arguments: Any) -> tuple[str, messages.Marks]:
        with _as_tool_exception():
            pending = self._steps.call_tool(self.name, arguments, _session.get())
            return _content_and_artifact(await asyncio.wrap_future(pending))


def _content_and_artifact(answer: ToolAnswer) -> tuple[str, messages.Marks]:
    marks = messages.marks(answer.retrieved, is_restricted=answer.is_restricted)
    return escape_surrogates(answer.text), marks


@contextmanager
def _as_tool_exception() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ToolException(escape_surrogates(failure_message(error))) from error
