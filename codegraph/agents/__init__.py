"""The integration with coding agents: Claude Code, Cursor, Codex, Gemini CLI and VS Code.

`hooks` answers the events that an agent's host sends, such as a prompt or an edit. `tools` defines
the tools that a model can call, and `mcp` serves them. `install` adds the hooks and the MCP server
to each host's settings. `middleware` is what both LangChain SDKs do.
"""

__all__: list[str] = []
