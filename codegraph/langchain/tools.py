"""The toolbox's tools, in LangChain's form."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from codegraph.tools.fitting import sendable
from codegraph.tools.toolbox import Toolbox, as_failure
from codegraph.workspace.desk import Desk

RETRIEVED = "codegraph_retrieved"
"""The key, in a tool message's artifact, of the ids that its text tells of."""

_session: ContextVar[str | None] = ContextVar("codegraph_session", default=None)


@contextmanager
def in_session(session: str | None) -> Iterator[None]:
    """Labels what the tools write, in this thread or task alone."""
    token = _session.set(session)
    try:
        yield
    finally:
        _session.reset(token)


def tools_for(desk: Desk) -> list[BaseTool]:
    return [
        _Tool(
            desk,
            name=tool.name,
            description=tool.description,
            args_schema=deepcopy(tool.schema),
            response_format="content_and_artifact",
            handle_tool_error=True,
        )
        for tool in Toolbox(desk).tools.values()
    ]


class _Tool(BaseTool):
    """Each call has a toolbox of its own, since one remembers what it told and runs overlap."""

    _desk: Desk = PrivateAttr()

    def __init__(self, desk: Desk, **fields: Any) -> None:
        super().__init__(**fields)
        self._desk = desk

    def _run(self, /, **arguments: Any) -> tuple[str, dict[str, list[str]]]:
        toolbox = Toolbox(self._desk)
        with _failing_as_a_tool():
            return _answer(toolbox.submit(self.name, arguments, _session.get()).result(), toolbox)

    async def _arun(self, /, **arguments: Any) -> tuple[str, dict[str, list[str]]]:
        toolbox = Toolbox(self._desk)
        with _failing_as_a_tool():
            pending = toolbox.submit(self.name, arguments, _session.get())
            return _answer(await asyncio.wrap_future(pending), toolbox)


def _answer(text: str, toolbox: Toolbox) -> tuple[str, dict[str, list[str]]]:
    return sendable(text), {RETRIEVED: toolbox.retrieved}


@contextmanager
def _failing_as_a_tool() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ToolException(sendable(as_failure(error))) from error
