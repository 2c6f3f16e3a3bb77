"""Serves one TypeScript program over standard input and output, with JSON-RPC as LSP frames it.

The program sends `request` and `close`. It gets `warn`, and the requests for its own models:
`observe`, `embedDocuments` and `embedQuery`.
"""

import asyncio
import gc
import json
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lsprotocol.converters import get_converter
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from codegraph.agents.middleware.backend import CheckoutBackend, Models
from codegraph.agents.middleware.requests import Reply, Request, read_request
from codegraph.agents.middleware.steps import Steps
from codegraph.agents.tools.toolbox import failure_message
from codegraph.base.errors import CodegraphError, TokenMismatch, TokenRefused, UserError
from codegraph.pool import WorkspacePool

_MAX_THREADS = 1000  # A request only waits in its thread, and its timeout must start at once.


class _Program:
    """The program at the other end, with its models."""

    def __init__(self, protocol: JsonRPCProtocol) -> None:
        self._protocol = protocol

    def warn(self, warning: str) -> None:
        self._protocol.notify("warn", [warning])

    def observe(self, instructions: str, data: str) -> str:
        return str(self._ask("observe", instructions, data))

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(self._ask("embedDocuments", texts))

    def embed_query(self, text: str) -> list[float]:
        return list(self._ask("embedQuery", text))

    def _ask(self, method: str, *arguments: object) -> Any:
        return self._protocol.send_request(method, list(arguments)).result()


class _Agent:
    """The program's one agent, which the first request opens."""

    def __init__(self, program: _Program) -> None:
        self._program, self._lock = program, threading.Lock()
        self._opened: tuple[CheckoutBackend, Steps] | None = None

    def answer(self, text: str) -> Reply:
        """Return a request's result or its error, in the form that the team server gives."""
        try:
            request = read_request(json.loads(text))
            return {"result": request.answer(self._open(request))}
        except TimeoutError:
            problem = "codegraph took longer than `timeout`. The work may still finish."
            return {"error": problem, "unfinished": True}
        except CodegraphError as error:
            return {"error": str(error), "invalid": _is_invalid(error)}
        except Exception as error:
            return {"error": failure_message(error)}

    def _open(self, request: Request) -> Steps:
        with self._lock:
            if self._opened is None:
                program, options = self._program, request.options
                observer, embedding = request.observer, request.embedding
                models = Models(
                    (observer, program.observe) if observer else None,
                    (embedding.name, program, embedding.dimensions) if embedding else None,
                )
                backend = CheckoutBackend(request.repository, options, models, program.warn)
                backend.admit()
                backend.start_indexing()
                self._opened = backend, Steps(backend, options)
            return self._opened[1]

    def close(self) -> None:
        """Finish the pending writes."""
        with self._lock:
            if self._opened:
                self._opened[0].close()


def _is_invalid(error: CodegraphError) -> bool:
    """Tell whether the fault lies in the request. A revoked token is no fault of the program's."""
    if isinstance(error, TokenRefused):
        return isinstance(error, TokenMismatch)
    return isinstance(error, UserError)


def serve() -> None:
    """Answer requests until standard input ends, as it does when the program dies."""
    server = JsonRPCServer(JsonRPCProtocol, get_converter)
    agent, threads = _Agent(_Program(server.protocol)), ThreadPoolExecutor(_MAX_THREADS)

    def register(method: str, work: Callable[[str], object]) -> None:
        async def handle(arguments: list[str]) -> object:
            return await asyncio.wrap_future(threads.submit(work, *arguments))

        server.feature(method)(handle)

    # A request comes as text, since pygls takes any object with a key `jsonrpc` for a message.
    register("request", agent.answer)
    register("close", lambda _: agent.close())
    # Ctrl-C reaches both processes, and the program may still have runs to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    with open(os.dup(1), "wb") as protocol:
        os.dup2(2, 1)  # A library that prints must not corrupt the messages.
        server.start_io(stdout=protocol)
    WorkspacePool.stop_child_processes()
