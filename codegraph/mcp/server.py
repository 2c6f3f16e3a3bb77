"""Serves the tools over standard input and output."""

import asyncio
import gc
import os
import sys
from functools import cache
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from codegraph import __version__
from codegraph.tools.catalogue import INSTRUCTIONS
from codegraph.tools.toolbox import Toolbox, as_failure
from codegraph.workspace.desk import Desk
from codegraph.workspace.place import Fittings
from codegraph.workspace.readers import reader_for


def serve(folder: str, agent: str | None, *, only_core: bool) -> None:
    if folder == "." and os.path.isdir(given := os.environ.get("CLAUDE_PROJECT_DIR", "")):
        folder = given
    toolboxes: list[Toolbox] = []

    def toolbox(context: ServerRequestContext[Any]) -> Toolbox:
        """The first request fixes the reader."""
        if not toolboxes:
            client = context.session.client_params
            reader = reader_for(folder, agent, client.client_info.name if client else "")
            session = os.environ.get("CODEGRAPH_SESSION") or f"mcp-{os.urandom(4).hex()}"
            warn = cache(lambda warning: print(f"codegraph: {warning}", file=sys.stderr))
            desk = Desk(folder, reader, Fittings(session=session), warn)
            desk.submit(lambda workspace: workspace.index())  # So that the first call need not.
            toolboxes.append(Toolbox(desk, only_core=only_core))
        return toolboxes[0]

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(read_only_hint=True)
                if tool.is_read_only
                else types.ToolAnnotations(read_only_hint=False, destructive_hint=False),
            )
            for tool in toolbox(context).tools.values()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            answer = toolbox(context).submit(params.name, params.arguments or {})
            text, failed = await asyncio.wrap_future(answer), False
        except Exception as error:  # The server lives on, whatever one call meets.
            text, failed = as_failure(error), True
        text = text.encode("utf-8", "backslashreplace").decode()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    server = Server(
        "codegraph",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (requests, responses):
            await server.run(requests, responses, server.create_initialization_options())

    gc.freeze()
    asyncio.run(run())
