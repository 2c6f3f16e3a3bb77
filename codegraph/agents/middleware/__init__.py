"""What the LangChain middleware does, in Python and in TypeScript alike. It imports no LangChain.

`steps` is the work around each model call and after a run. It reads `messages`, keeps its notes in
a `run_state`, and reaches memory through a `backend`: a checkout, or the team server. The Python
middleware calls `steps` itself. The TypeScript SDK sends `requests`, to `stdio` or to the server.
"""

__all__: list[str] = []
