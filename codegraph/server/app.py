"""The routes: `/health`, `/v1/NAME` for codegraph's own clients, and `/mcp` for remote agents."""

import gzip
import json
import logging
import re
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any, TypeVar

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from codegraph import __version__
from codegraph.agents.mcp import RequestContext, build_server
from codegraph.base.errors import CodegraphError, UserError
from codegraph.memory.store import ServerOutage
from codegraph.server import process, tools
from codegraph.server.access import Denied, Limits, audit, authenticate
from codegraph.server.database import Caller, Database, Session, fetch_one
from codegraph.server.memory import ServedMemory
from codegraph.server.operations import OPERATIONS, RequestBody
from codegraph.server.semantic_search import SemanticSearch

T = TypeVar("T")

_QUIET_SECONDS = 10  # In an outage every request fails, and the log need not say so of each.
_SMALL_BYTES, _MAX_LARGE, _RECEIVING_SECONDS = 1_000_000, 2, 60
_BYTES_PER_VALUE = 8  # The least that one counts for, since `[],` takes 20 times its size parsed.
_MIN_GZIP_BYTES = 50_000
_log = logging.getLogger("codegraph")


class Service:
    """The HTTP application. Between requests it keeps only its connections and its model."""

    def __init__(self, url: str, limits: Limits, model: str | None) -> None:
        self._limits, self._semantic_search = limits, SemanticSearch(model) if model else None
        self._database = Database(url, limits.connections + 2)  # Two for background tasks.
        self._quiet_until = 0.0
        # Requests wait for a thread, and so never for a connection.
        self._threads = anyio.CapacityLimiter(limits.connections)
        self._large_requests = anyio.Semaphore(_MAX_LARGE)
        self._agents = StreamableHTTPSessionManager(
            build_server(tools.INSTRUCTIONS, lambda _: tools.TOOLS.values(), self._call_tool),
            json_response=True,
            stateless=True,
        )

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/health", self._health),
                Route("/v1/{operation}", self._operate, methods=["POST"]),
                Route("/mcp", self),
            ],
            exception_handlers={CodegraphError: _failure, ClientDisconnect: _disconnected},
            lifespan=self._running,
        )

    @asynccontextmanager
    async def _running(self, _: Starlette) -> AsyncIterator[None]:
        stopping = threading.Event()
        for task in (
            process.run_maintenance,
            *([self._semantic_search.run_embedding] if self._semantic_search else []),
        ):
            threading.Thread(target=task, args=(self._database, stopping), daemon=True).start()
        try:
            async with self._agents.run():
                yield
        finally:
            stopping.set()
            self._database.close()

    async def _transact(self, work: Callable[[Session], T]) -> T:
        try:
            return await anyio.to_thread.run_sync(self._database.run, work, limiter=self._threads)
        except ServerOutage as outage:
            if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + _QUIET_SECONDS
                _log.warning("%s %s", outage.message, outage.__cause__ or "")
            raise
        except CodegraphError:
            raise
        except Exception:
            _log.exception("A request failed.")
            # The database's own message could quote a row that the caller may not see.
            raise CodegraphError("Internal error. The server's log has the details.") from None

    async def _health(self, _: Request) -> Response:
        await self._transact(
            lambda session: fetch_one(session, "SELECT tables FROM codegraph_version")
        )
        is_semantic = bool(self._semantic_search and self._semantic_search.is_ready)
        return JSONResponse({"status": "ok", "version": __version__, "semantic": is_semantic})

    async def _caller(self, request: Request) -> Caller:
        origin = request.headers.get("origin")
        if origin is not None and not _is_own_origin(origin, request.headers.get("host", "")):
            raise Denied("The server takes no requests from another site's pages.", 403)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.casefold() != "bearer" or not token.strip():
            raise Denied("The request has no token.", 401)
        found = await self._transact(lambda s: authenticate(s, token.strip(), self._limits.rate))
        if isinstance(found, Denied):
            raise found
        return found

    async def _on_memory(
        self, caller: Caller, operation: str, step: Callable[[ServedMemory], T]
    ) -> T:
        """Run the step in one transaction. After a conflict it is rolled back and runs again."""
        try:
            return await self._transact(
                lambda s: step(ServedMemory(s, caller, self._semantic_search))
            )
        except Denied as denial:
            detail = f"{operation}: {denial.status}"
            with suppress(ServerOutage):
                await self._transact(lambda session: audit(session, caller, "refuse", detail))
            raise

    async def _operate(self, request: Request) -> Response:
        caller, name = await self._caller(request), request.path_params["operation"]
        if name not in OPERATIONS:
            raise Denied(f"The server, at version {__version__}, cannot do that. Upgrade it.", 404)
        use_gzip = "gzip" in request.headers.get("accept-encoding", "")

        def respond(memory: ServedMemory) -> Response:
            return _json_response(OPERATIONS[name](memory, RequestBody(body)), use_gzip=use_gzip)

        # A body waits in memory for a thread, so few large ones are let in at a time.
        size = request.headers.get("content-length", "")
        is_small = size.isdecimal() and int(size) <= _SMALL_BYTES
        async with nullcontext() if is_small else self._large_requests:
            body = await self._body(request)
            return await self._on_memory(caller, name, respond)

    async def _body(self, request: Request) -> bytes:
        body, values, max_bytes = bytearray(), 0, self._limits.megabytes * 1_000_000
        with anyio.move_on_after(_RECEIVING_SECONDS):
            async for chunk in request.stream():
                body += chunk
                values += sum(map(chunk.count, b",[{"))
                if max(len(body), values * _BYTES_PER_VALUE) > max_bytes:
                    raise Denied(
                        f"The server takes at most {self._limits.megabytes} MB at a time. Nothing "
                        "was written. Its administrator can import more, with `codegraph admin "
                        "import`.",
                        413,
                    )
            return bytes(body)
        raise Denied(f"The request took over {_RECEIVING_SECONDS} seconds to arrive.", 408)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve `/mcp`, with the caller stored in the request's scope."""
        scope["codegraph.caller"] = await self._caller(Request(scope))
        await self._agents.handle_request(scope, receive, send)

    async def _call_tool(
        self, context: RequestContext, name: str, arguments: Mapping[str, Any]
    ) -> str:
        assert context.request
        caller = context.request.scope["codegraph.caller"]
        text, _ = await self._on_memory(caller, "tool", tools.call_of(name, arguments))
        return text


def _is_own_origin(origin: str, host: str) -> bool:
    """Tell whether a request comes from the server's own pages.

    Over plain HTTP a host name proves nothing, since DNS rebinding can point any name here.
    """
    is_address = re.fullmatch(r"(?:localhost|[\d.]+|\[[\da-f:.]+\])(?::\d+)?", host)
    return origin == f"https://{host}" or (origin == f"http://{host}" and bool(is_address))


def _json_response(result: object, *, use_gzip: bool) -> Response:
    content, headers = json.dumps({"result": result}, separators=(",", ":")).encode(), {}
    if use_gzip and len(content) > _MIN_GZIP_BYTES:
        content, headers = gzip.compress(content, 1), {"Content-Encoding": "gzip"}
    return Response(content, headers=headers, media_type="application/json")


async def _failure(_: Request, error: Exception) -> Response:
    status = (
        400 if isinstance(error, UserError) else 503 if isinstance(error, ServerOutage) else 500
    )
    headers: dict[str, str] = {}
    if isinstance(error, Denied):
        status = error.status
        if error.seconds:
            headers["Retry-After"] = str(error.seconds)
        if status == 401:
            headers["WWW-Authenticate"] = "Bearer"
    return Response(json.dumps({"error": str(error)}), status, headers, "application/json")


async def _disconnected(_: Request, error: Exception) -> Response:
    return Response(status_code=400)
